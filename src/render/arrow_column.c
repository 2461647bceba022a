#include "render/arrow_column.h"

#include "render/render.h"

void profdb_arrow_column_cleanup(struct profdb_arrow_column *column)
{
    for (size_t i = 0; i < PROFDB_ARROW_PARTS; i++)
        profdb_buffer_cleanup(&column->parts[i]);
    profdb_buffer_cleanup(&column->scratch);
}

const char *profdb_arrow_format(enum profdb_type type)
{
    return type >= PROFDB_TEXT      ? "u"
           : type == PROFDB_INTEGER ? "l"
           : type == PROFDB_REAL    ? "g"
                                    : "b";
}

static size_t bytes_of(const struct profdb_arrow_column *column, enum profdb_arrow_part part,
                       size_t rows)
{
    if (part == PROFDB_ARROW_VALID || column->type == PROFDB_BOOLEAN)
        return (rows + 7) / 8;
    return column->type == PROFDB_TEXT ? (rows + 1) * sizeof(int32_t) : rows * sizeof(int64_t);
}

profdb_error *profdb_arrow_column_begin(struct profdb_arrow_column *column, enum profdb_type type,
                                        size_t most_rows)
{
    column->type = MIN(type, PROFDB_TEXT);
    column->null_count = 0;
    profdb_buffer_clear(&column->parts[PROFDB_ARROW_TEXTS]);
    for (enum profdb_arrow_part part = PROFDB_ARROW_VALID; part <= PROFDB_ARROW_VALUES; part++) {
        size_t bytes = bytes_of(column, part, most_rows);
        profdb_buffer_clear(&column->parts[part]);
        if (!profdb_buffer_reserve(&column->parts[part], bytes))
            return profdb_error_no_memory();
        memset(column->parts[part].data, part == PROFDB_ARROW_VALID ? 0xff : 0, bytes);
    }
    return NULL;
}

static inline void flip_bit(const struct profdb_buffer *bits, size_t row)
{
    ((uint8_t *)bits->data)[row / 8] ^= (uint8_t)(1U << row % 8);
}

static inline void set_null(struct profdb_arrow_column *column, size_t row)
{
    flip_bit(&column->parts[PROFDB_ARROW_VALID], row);
    column->null_count++;
}

static void set_nulls(struct profdb_arrow_column *column, size_t row, const bool *is_null,
                      size_t count)
{
    if (row % 8 == 0 && count % 8 == 0 && !memchr(is_null, false, count)) {
        memset(column->parts[PROFDB_ARROW_VALID].data + row / 8, 0, count / 8);
        column->null_count += (int64_t)count;
    } else if (memchr(is_null, true, count)) {
        for (size_t i = 0; i < count; i++)
            if (is_null[i])
                set_null(column, row + i);
    }
}

static void set_texts(struct profdb_arrow_column *column, size_t row,
                      const struct profdb_text *texts, size_t count)
{
    struct profdb_buffer *bytes = &column->parts[PROFDB_ARROW_TEXTS];
    int32_t *ends = (int32_t *)(void *)column->parts[PROFDB_ARROW_VALUES].data + row + 1;
    bool is_null[PROFDB_VECTOR_ROWS] = {0};
    size_t end = bytes->length;
    for (size_t i = 0; i < count; i++) {
        is_null[i] = !texts[i].data;
        ends[i] = (int32_t)(end += texts[i].length);
    }
    set_nulls(column, row, is_null, count);
    if (end == bytes->length || !profdb_buffer_reserve(bytes, end - bytes->length))
        return;
    char *at = bytes->data + bytes->length;
    for (size_t i = 0; i < count; i++)
        if (texts[i].data)
            at = mempcpy(at, texts[i].data, texts[i].length);
    bytes->length = end;
}

void profdb_arrow_column_set_vector(struct profdb_arrow_column *column, size_t row,
                                    const union profdb_vector *vector, size_t count)
{
    if (column->type == PROFDB_TEXT) {
        set_texts(column, row, vector->texts, count);
        return;
    }
    const struct profdb_buffer *values = &column->parts[PROFDB_ARROW_VALUES];
    bool is_null[PROFDB_VECTOR_ROWS] = {0};
    for (size_t i = 0; i < count; i++)
        is_null[i] = vector->integers[i] == PROFDB_UNKNOWN;
    set_nulls(column, row, is_null, count);
    if (column->type == PROFDB_INTEGER)
        memcpy(values->data + row * sizeof(int64_t), vector->integers, count * sizeof(int64_t));
    for (size_t i = 0; column->type == PROFDB_BOOLEAN && i < count; i++)
        if (vector->integers[i] > 0)
            flip_bit(values, row + i);
}

void profdb_arrow_column_set(struct profdb_arrow_column *column, size_t row,
                             const struct profdb_value *value)
{
    const struct profdb_buffer *values = &column->parts[PROFDB_ARROW_VALUES];
    if (column->type == PROFDB_TEXT) {
        profdb_buffer_clear(&column->scratch);
        bool is_written = value->type != PROFDB_NULL && value->type < PROFDB_TEXT;
        if (is_written)
            profdb_render_value(&column->scratch, value);
        const char *string = is_written                   ? profdb_buffer_string(&column->scratch)
                             : value->type == PROFDB_NULL ? NULL
                                                          : value->text;
        set_texts(column, row, &(struct profdb_text){string, string ? strlen(string) : 0}, 1);
    } else if (value->type == PROFDB_NULL) {
        set_null(column, row);
    } else if (column->type == PROFDB_REAL) {
        double real = value->type == PROFDB_REAL ? value->real : (double)value->integer;
        memcpy(values->data + row * sizeof real, &real, sizeof real);
    } else if (column->type == PROFDB_INTEGER) {
        memcpy(values->data + row * sizeof value->integer, &value->integer, sizeof value->integer);
    } else if (value->integer) {
        flip_bit(values, row);
    }
}

profdb_error *profdb_arrow_column_end(struct profdb_arrow_column *column, size_t rows)
{
    for (enum profdb_arrow_part part = PROFDB_ARROW_VALID; part <= PROFDB_ARROW_VALUES; part++)
        column->parts[part].length = bytes_of(column, part, rows);
    return profdb_buffer_check(&column->scratch)
               ?: profdb_buffer_check(&column->parts[PROFDB_ARROW_TEXTS]);
}
