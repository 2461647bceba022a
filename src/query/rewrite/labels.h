/* Labels: what a row of a profile stands for. That is a function, file or library, and under
 * `split` one value of a key. They are numbered from 0, and not every number is in use.
 */
#pragma once

#include "query/question/question.h"

enum {
    PROFDB_LABEL_COLUMNS = 4 /* at most */
};

/* Set `question`, and zero the rest. */
struct profdb_labels {
    struct profdb_question *question;
    struct profdb_intern
        splits; /* for each split label: the bytes of the plain one, then the value */
    struct profdb_buffer value, text;
};

void profdb_labels_cleanup(struct profdb_labels *labels);

size_t profdb_labels_count(const struct profdb_labels *labels);

/* A function's label, where nothing is split. At function level it is the function's number, or
 * that of its family of templates. */
static inline uint32_t profdb_labels_plain(const struct profdb_labels *labels, uint32_t function)
{
    const struct profdb_question *question = labels->question;
    if (question->query.by == PROFDB_BY_FUNCTION)
        return question->families.of_function ? question->families.of_function[function] : function;
    const struct profdb_function_entry *entry = &question->functions->all.items[function];
    return question->query.by == PROFDB_BY_FILE ? entry->file : entry->library;
}

/* A frame's label, which under `split` depends on its value too. */
profdb_error *profdb_labels_find(struct profdb_labels *labels, const struct profdb_frame *frame,
                                 uint32_t *label);

/* Turns a plain label into that of one value. */
profdb_error *profdb_labels_split(struct profdb_labels *labels, struct profdb_text value,
                                  uint32_t *label);

/* Makes a label plain, and gives its value, whose `data` is NULL if it was plain already. */
struct profdb_text profdb_labels_unsplit(const struct profdb_labels *labels, uint32_t *label);

/* Orders by name, then by whatever else tells labels apart. */
int profdb_labels_compare(const struct profdb_labels *labels, uint32_t a, uint32_t b);

/* Writes `name`, and at function level `file`, `line` and `library`. Says how many that is.
 * `columns` may be NULL. */
size_t profdb_labels_columns(const struct profdb_labels *labels, struct profdb_column *columns);

/* A result with those columns, and then the summary's. */
profdb_error *profdb_labels_result(const struct profdb_labels *labels,
                                   struct profdb_summary summary, profdb_result **result);

/* Writes a label's values for its columns, which last until the next call. */
profdb_error *profdb_labels_values(struct profdb_labels *labels, uint32_t label,
                                   struct profdb_value *values);
