#include "query/rewrite/labels.h"

#include "base/limits.h"

void profdb_labels_cleanup(struct profdb_labels *labels)
{
    profdb_intern_cleanup(&labels->splits);
    profdb_buffer_cleanup(&labels->value);
    profdb_buffer_cleanup(&labels->text);
}

static bool by_function(const struct profdb_labels *labels)
{
    return labels->question->query.by == PROFDB_BY_FUNCTION;
}

static const struct profdb_function_table *functions_of(const struct profdb_labels *labels)
{
    const struct profdb_question *question = labels->question;
    return question->families.of_function ? &question->families.table : question->functions;
}

static uint32_t plain_count(const struct profdb_labels *labels)
{
    const struct profdb_function_table *functions = functions_of(labels);
    return (uint32_t)(by_function(labels) ? functions->all.count
                                          : profdb_intern_count(&functions->texts));
}

size_t profdb_labels_count(const struct profdb_labels *labels)
{
    return plain_count(labels) + profdb_intern_count(&labels->splits);
}

profdb_error *profdb_labels_find(struct profdb_labels *labels, const struct profdb_frame *frame,
                                 uint32_t *label)
{
    const struct profdb_question *question = labels->question;
    *label = profdb_labels_plain(labels, frame->function);
    if (!question->query.split)
        return NULL;
    PROFDB_TRY(profdb_key_canonical(&question->split, frame, &labels->value));
    return labels->value.length
               ? profdb_labels_split(labels, profdb_key_plain(profdb_buffer_text(&labels->value)),
                                     label)
               : NULL;
}

profdb_error *profdb_labels_split(struct profdb_labels *labels, struct profdb_text value,
                                  uint32_t *label)
{
    const struct profdb_question *question = labels->question;
    profdb_buffer_clear(&labels->text);
    profdb_buffer_write(&labels->text, label, sizeof *label);
    profdb_buffer_append(&labels->text, value);
    PROFDB_TRY(profdb_buffer_check(&labels->text));
    PROFDB_TRY(profdb_intern_add(&labels->splits, profdb_buffer_text(&labels->text), label));
    if (*label >= PROFDB_MAX_SPLITS || labels->splits.bytes.length > PROFDB_MAX_SPLIT_BYTES)
        return PROFDB_PAST_LIMIT("'%s' has too many values to split by (the limit is %d, or %d "
                                 "MB); narrow the selection, or use breakdown",
                                 profdb_buffer_string(&question->split.name), PROFDB_MAX_SPLITS,
                                 PROFDB_MAX_SPLIT_BYTES >> 20);
    *label += plain_count(labels);
    return NULL;
}

struct profdb_text profdb_labels_unsplit(const struct profdb_labels *labels, uint32_t *label)
{
    if (*label < plain_count(labels))
        return (struct profdb_text){0};
    struct profdb_text key = profdb_intern_text(&labels->splits, *label - plain_count(labels));
    memcpy(label, profdb_text_take(&key, sizeof *label).data, sizeof *label);
    return key;
}

struct parts {
    struct profdb_function_entry entry; /* for a group, only `name` is set */
    struct profdb_text value;           /* its data is NULL unless the label is split */
};

static struct parts parts_of(const struct profdb_labels *labels, uint32_t label)
{
    struct parts parts = {.value = profdb_labels_unsplit(labels, &label)};
    if (by_function(labels))
        parts.entry = functions_of(labels)->all.items[label];
    else
        parts.entry.name = label;
    return parts;
}

static int compare_texts(const struct profdb_labels *labels, uint32_t a, uint32_t b)
{
    const struct profdb_intern *texts = &functions_of(labels)->texts;
    return a == b ? 0
                  : profdb_text_compare(profdb_intern_text(texts, a), profdb_intern_text(texts, b));
}

int profdb_labels_compare(const struct profdb_labels *labels, uint32_t a, uint32_t b)
{
    struct parts left = parts_of(labels, a), right = parts_of(labels, b);
    int order = compare_texts(labels, left.entry.name, right.entry.name);
    if (!order)
        order = profdb_text_compare(left.value, right.value);
    if (!order)
        order = compare_texts(labels, left.entry.file, right.entry.file);
    if (!order)
        order = PROFDB_ORDER(left.entry.line, right.entry.line);
    if (!order)
        order = compare_texts(labels, left.entry.library, right.entry.library);
    return order ? order : PROFDB_ORDER(a, b);
}

size_t profdb_labels_columns(const struct profdb_labels *labels, struct profdb_column *columns)
{
    static const struct profdb_column all[PROFDB_LABEL_COLUMNS] = {
        PROFDB_COLUMN("name", TEXT), PROFDB_COLUMN("file", TEXT), PROFDB_COLUMN("line", INTEGER),
        PROFDB_COLUMN("library", TEXT)};
    size_t count = by_function(labels) ? PROFDB_LABEL_COLUMNS : 1;
    for (size_t i = 0; columns && i < count; i++)
        columns[i] = all[i];
    return count;
}

profdb_error *profdb_labels_result(const struct profdb_labels *labels,
                                   struct profdb_summary summary, profdb_result **result)
{
    PROFDB_AUTO(memory) struct profdb_column *columns = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(columns, PROFDB_LABEL_COLUMNS + summary.column_count));
    size_t count = profdb_labels_columns(labels, columns);
    memcpy(columns + count, summary.columns, summary.column_count * sizeof *columns);
    summary.columns = columns;
    summary.column_count += count;
    return profdb_question_result(labels->question, summary, result);
}

profdb_error *profdb_labels_values(struct profdb_labels *labels, uint32_t label,
                                   struct profdb_value *values)
{
    const struct profdb_function_table *functions = functions_of(labels);
    struct parts parts = parts_of(labels, label);
    const char *name = profdb_function_table_text(functions, parts.entry.name);
    if (!name)
        name = "(unknown)";
    if (parts.value.data) {
        profdb_buffer_clear(&labels->text);
        profdb_buffer_printf(&labels->text, "%s[%s=", name,
                             profdb_buffer_string(&labels->question->split.name));
        profdb_buffer_append_utf8(&labels->text, parts.value);
        profdb_buffer_put(&labels->text, ']');
        PROFDB_TRY(profdb_buffer_check(&labels->text));
        name = labels->text.data;
    }
    values[0] = profdb_value_text(name);
    if (by_function(labels)) {
        values[1] = profdb_value_text(profdb_function_table_text(functions, parts.entry.file));
        values[2] = profdb_value_line(parts.entry.line);
        values[3] = profdb_value_text(profdb_function_table_text(functions, parts.entry.library));
    }
    return NULL;
}
