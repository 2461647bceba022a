#include "query/kept/attribute_columns.h"

#include "base/attrs.h"
#include "base/limits.h"
#include "base/number.h"
#include "query/data/known_names.h"
#include "query/kept/seen_types.h"

enum {
    SEEN_KEY = PROFDB_SEEN_LARGE << 1 /* a call has the key, though perhaps with the value null */
};

void profdb_attribute_columns_cleanup(struct profdb_attribute_columns *columns)
{
    profdb_intern_cleanup(&columns->keys);
    free(columns->seen.items);
}

static profdb_error *add_key(struct profdb_attribute_columns *columns, struct profdb_text key,
                             unsigned seen)
{
    uint32_t index;
    PROFDB_TRY(profdb_intern_add(&columns->keys, key, &index));
    if (index >= PROFDB_MAX_ATTRIBUTE_COLUMNS)
        return PROFDB_PAST_LIMIT("the calls have more keys than the limit of %d columns; name the "
                                 "attributes that you need",
                                 PROFDB_MAX_ATTRIBUTE_COLUMNS);
    PROFDB_TRY(PROFDB_EXTEND(&columns->seen, (size_t)index + 1));
    columns->seen.items[index] |= seen;
    return NULL;
}

profdb_error *profdb_attribute_columns_choose(struct profdb_attribute_columns *columns,
                                              const struct profdb_keep_options *options)
{
    for (const char *const *given = options->attributes; given && *given; given++) {
        struct profdb_text key = profdb_text_of(*given);
        if (profdb_text_starts(key, "^") || profdb_text_starts(key, "@"))
            return PROFDB_BAD_USAGE("'%s' is not an attribute of a call's own, so it can have no "
                                    "column; for an attribute of that name, write '$.%s'",
                                    *given, *given);
        profdb_text_strip_prefix(&key, "$.");
        PROFDB_TRY(add_key(columns, key, 0));
    }
    columns->named = columns->seen.count;
    columns->all = options->all_attributes;
    return NULL;
}

void profdb_attribute_columns_put(const struct profdb_attribute_columns *columns,
                                  struct profdb_buffer *out)
{
    profdb_message_put(out, columns->all);
    profdb_message_put_size(out, columns->named);
    profdb_message_put_size(out, columns->seen.count);
    for (uint32_t i = 0; i < columns->seen.count; i++) {
        profdb_message_put_text(out, profdb_intern_text(&columns->keys, i));
        profdb_message_put(out, columns->seen.items[i]);
    }
}

profdb_error *profdb_attribute_columns_take(struct profdb_attribute_columns *columns,
                                            struct profdb_message *message)
{
    columns->all = profdb_message_take(message);
    columns->named = profdb_message_take_count(message);
    for (size_t left = profdb_message_take_count(message); left; left--) {
        struct profdb_text key = profdb_message_take_text(message);
        PROFDB_TRY(add_key(columns, key, (unsigned)profdb_message_take(message)));
    }
    return profdb_message_check(message);
}

/* ---- Values ---- */

/* The caller must set `text` if the type has one. */
static struct profdb_value value_of(struct profdb_text json)
{
    struct profdb_value value = {.type = PROFDB_JSON};
    bool has_fraction = false;
    for (size_t i = 0; i < json.length && json.data[0] != '"' && !has_fraction; i++)
        has_fraction = profdb_is_one_of(json.data[i], ".eE");
    if (profdb_text_starts(json, "\""))
        value.type = PROFDB_TEXT;
    else if (profdb_number_integer(json, &value.integer))
        value.type = PROFDB_INTEGER;
    else if (has_fraction && profdb_number_real(json, &value.real))
        value.type = PROFDB_REAL;
    else if (profdb_text_is(json, "true") || profdb_text_is(json, "false"))
        value = profdb_value_boolean(json.data[0] == 't');
    else if (profdb_text_is(json, "null"))
        value.type = PROFDB_NULL;
    return value;
}

/* Visits the values of the named keys, which may be objects, and then any that are wanted too. */
static profdb_error *visit_values(const struct profdb_attribute_columns *columns,
                                  struct profdb_text attrs, struct profdb_buffer *scratch,
                                  profdb_attrs_visitor *visit, void *context)
{
    struct profdb_text json;
    for (uint32_t i = 0; attrs.length && i < columns->named; i++) {
        struct profdb_text key = profdb_intern_text(&columns->keys, i);
        if (profdb_attrs_find(attrs, key, &json))
            PROFDB_TRY(visit(context, key, json));
    }
    profdb_buffer_clear(scratch);
    return attrs.length && columns->all ? profdb_attrs_walk(attrs, scratch, visit, context) : NULL;
}

static profdb_error *find_attrs(const struct profdb_summary *summary, size_t *column)
{
    for (*column = 0; *column < summary->column_count; ++*column)
        if (!strcmp(summary->columns[*column].name, "attrs"))
            return NULL;
    return PROFDB_BAD_USAGE("the rows of %s have no attributes; those of calls do",
                            summary->report);
}

static profdb_error *note_value(void *context, struct profdb_text key, struct profdb_text json)
{
    struct profdb_attribute_columns *columns = context;
    uint32_t index = profdb_intern_find(&columns->keys, key);
    unsigned seen = SEEN_KEY | profdb_seen_type(value_of(json));
    if (index == PROFDB_NONE)
        return add_key(columns, key, seen);
    columns->seen.items[index] |= seen;
    return NULL;
}

profdb_error *profdb_attribute_columns_note(struct profdb_attribute_columns *columns,
                                            const profdb_result *kept, struct profdb_task *task)
{
    PROFDB_AUTO(result) profdb_result *rows = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer scratch = {0};
    size_t attrs;
    PROFDB_TRY(find_attrs(profdb_result_summary(kept), &attrs));
    PROFDB_TRY(profdb_result_copy(kept, &rows));
    for (PROFDB_EACH_ROW(row, rows)) {
        PROFDB_TRY(profdb_task_poll(task));
        PROFDB_TRY(visit_values(columns, profdb_text_of(row->values[attrs].text), &scratch,
                                note_value, columns));
    }
    return NULL;
}

const char *profdb_attribute_columns_absent(const struct profdb_attribute_columns *columns)
{
    for (uint32_t i = 0; i < columns->named; i++)
        if (!columns->seen.items[i])
            return profdb_intern_text(&columns->keys, i).data;
    return NULL;
}

profdb_error *profdb_attribute_absent_error(const char *key, const struct profdb_intern *known)
{
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    PROFDB_TRY(profdb_known_names_write(known, &list));
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND, "no selected call has the attribute '%s'%s%s",
                            key, list.length ? "; the keys are " : "", profdb_buffer_string(&list));
}

/* ---- The wider rows ---- */

struct reading {
    struct profdb_attribute_columns columns; /* in the order of the result's */
    profdb_result *rows;
    size_t attrs;                /* the column of `rows` that has them */
    struct profdb_value *added;  /* the new columns of the row that is being filled */
    struct profdb_buffer *texts; /* one for each of those */
    struct profdb_buffer key, plain;
};

static void free_reading(void *context)
{
    struct reading *reading = context;
    for (size_t i = 0; reading->texts && i < reading->columns.seen.count; i++)
        profdb_buffer_cleanup(&reading->texts[i]);
    free(reading->texts);
    profdb_attribute_columns_cleanup(&reading->columns);
    profdb_result_free(reading->rows);
    profdb_buffer_cleanup(&reading->key);
    profdb_buffer_cleanup(&reading->plain);
    free(reading);
}

static profdb_error *fill_value(void *context, struct profdb_text key, struct profdb_text json)
{
    struct reading *reading = context;
    uint32_t index = profdb_intern_find(&reading->columns.keys, key);
    if (index == PROFDB_NONE)
        return NULL;
    struct profdb_value *value = &reading->added[index];
    *value = value_of(json);
    if (value->type != PROFDB_TEXT && value->type != PROFDB_JSON)
        return NULL;
    struct profdb_buffer *text = &reading->texts[index];
    profdb_buffer_clear(text);
    profdb_buffer_clear(&reading->plain);
    profdb_buffer_append_utf8(text, profdb_attrs_plain(json, &reading->plain));
    value->text = profdb_buffer_string(text);
    return profdb_buffer_check(&reading->plain) ?: profdb_buffer_check(text);
}

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct reading *reading = context;
    const struct profdb_row *own;
    PROFDB_TRY(profdb_result_next(reading->rows, &own));
    if ((row->ended = !own))
        return NULL;
    size_t count = profdb_result_summary(reading->rows)->column_count;
    memcpy(row->values, own->values, count * sizeof *row->values);
    row->last_sibling = own->last_sibling;
    reading->added = row->values + count;
    return visit_values(&reading->columns, profdb_text_of(own->values[reading->attrs].text),
                        &reading->key, fill_value, reading);
}

static profdb_error *copy_reading(void *context, struct profdb_stream *copy)
{
    const struct reading *model = context;
    struct reading *made;
    PROFDB_TRY(PROFDB_NEW(made, .columns.named = model->columns.named,
                          .columns.all = model->columns.all, .attrs = model->attrs));
    *copy = (struct profdb_stream){next_row, free_reading, made, copy_reading,
                                   .count = profdb_result_summary(model->rows)->row_count};
    for (uint32_t i = 0; i < model->columns.seen.count; i++)
        PROFDB_TRY(add_key(&made->columns, profdb_intern_text(&model->columns.keys, i), 0));
    PROFDB_TRY(PROFDB_ALLOCATE(made->texts, model->columns.seen.count));
    return profdb_result_copy(model->rows, &made->rows);
}

static int compare_keys(const void *a, const void *b, void *keys)
{
    return profdb_text_compare(profdb_intern_text(keys, *(const uint32_t *)a),
                               profdb_intern_text(keys, *(const uint32_t *)b));
}

static profdb_error *put_in_order(const struct profdb_attribute_columns *columns,
                                  struct profdb_attribute_columns *ordered)
{
    PROFDB_AUTO(memory) uint32_t *order = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(order, columns->seen.count));
    for (uint32_t i = 0; i < columns->seen.count; i++)
        order[i] = i;
    qsort_r(order + columns->named, columns->seen.count - columns->named, sizeof *order,
            compare_keys, (void *)&columns->keys);
    for (size_t i = 0; i < columns->seen.count; i++)
        PROFDB_TRY(add_key(ordered, profdb_intern_text(&columns->keys, order[i]),
                           columns->seen.items[order[i]]));
    ordered->named = columns->named;
    ordered->all = columns->all;
    return NULL;
}

/* SQL engines take names that differ only in letter case for one name. A fleet adds `database`. */
static bool is_taken(const struct profdb_intern *names, struct profdb_text name)
{
    for (uint32_t i = 0; i < profdb_intern_count(names); i++)
        if (profdb_text_is_nocase(name, profdb_intern_text(names, i).data))
            return true;
    return !name.length || profdb_text_is_nocase(name, "database");
}

static profdb_error *add_name(struct profdb_intern *names, struct profdb_text key)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    for (size_t marks = 0; !name.failed && (!marks || is_taken(names, profdb_buffer_text(&name)));
         marks++) {
        profdb_buffer_clear(&name);
        for (size_t i = 0; i < marks; i++)
            profdb_buffer_puts(&name, "$.");
        profdb_buffer_append_utf8(&name, key);
    }
    PROFDB_TRY(profdb_buffer_check(&name));
    return profdb_intern_add(names, profdb_buffer_text(&name), NULL);
}

profdb_error *profdb_attribute_columns_add(const struct profdb_attribute_columns *columns,
                                           const profdb_result *kept, profdb_result **wider)
{
    struct profdb_summary summary = *profdb_result_summary(kept);
    size_t own = summary.column_count;
    PROFDB_AUTO(attribute_columns) struct profdb_attribute_columns ordered = {0};
    PROFDB_AUTO(intern) struct profdb_intern names = {0};
    PROFDB_AUTO(memory) struct profdb_column *all = NULL;
    PROFDB_TRY(put_in_order(columns, &ordered));
    PROFDB_TRY(PROFDB_ALLOCATE(all, own + ordered.seen.count));
    memcpy(all, summary.columns, own * sizeof *all);
    for (size_t i = 0; i < own; i++)
        PROFDB_TRY(add_name(&names, profdb_text_of(all[i].name)));
    for (uint32_t i = 0; i < ordered.seen.count; i++)
        PROFDB_TRY(add_name(&names, profdb_intern_text(&ordered.keys, i)));
    for (size_t i = 0; i < ordered.seen.count; i++)
        all[own + i] = (struct profdb_column){
            profdb_intern_text(&names, (uint32_t)(own + i)).data, PROFDB_MEASURE_NONE,
            profdb_type_holding(ordered.seen.items[i] & ~(unsigned)SEEN_KEY, PROFDB_NULL)};

    struct reading model = {ordered, .rows = (profdb_result *)kept};
    PROFDB_TRY(find_attrs(&summary, &model.attrs));
    summary.columns = all;
    summary.column_count += ordered.seen.count;
    struct profdb_stream stream = {
        .context = &model, .copy = copy_reading, .count = summary.row_count};
    return profdb_result_of_copy(&summary, &stream, wider);
}
