/* Sorts a report's rows, cuts them, and adds one "others" row for what each parent loses. A
 * lone row is not cut: if it has children, it is the others row for itself and them, as "parse …".
 *
 *     struct profdb_row_list list = {sizeof(struct row), &question->cut, .write = write_row, ...};
 *     PROFDB_TRY(profdb_row_list_add(&list, &row.base));          for each root
 *     profdb_result_stream(result, (struct profdb_stream){profdb_row_list_next, free_all, .context
 * = &list});
 *
 * Rows come in pre-order. A row's children are asked for only when it is given, so a tree is never
 * built beyond its cut. A flat report is a tree of roots. A report puts the list first in its own
 * struct, which its callbacks then find from the list.
 */
#pragma once

#include "query/question/question.h"

/* The first member of a report's own struct for a row. */
struct profdb_pending_row {
    struct profdb_marked_figures marked; /* by which it is sorted */
    uint32_t label;                      /* what it stands for, in the report's own numbers */
    uint32_t depth;                      /* set by the list */
    bool too_small;                      /* it goes to the others */
    bool pinned;                         /* it never goes to the others */
};

/* Set the members down to `name`, and zero the rest. */
struct profdb_row_list {
    size_t row_size;
    struct profdb_cut *cut;
    enum profdb_sort sort;
    struct profdb_task *task;
    /* Orders two rows whose figures are equal. */
    int (*break_tie)(const struct profdb_row_list *list, const void *a, const void *b);
    /* Adds a row's children, and may complete its figures. NULL for a flat report. */
    profdb_error *(*expand)(struct profdb_row_list *list, void *row);
    /* May refuse a row that the cut would keep, along with its later siblings. May be NULL. */
    bool (*admit)(struct profdb_row_list *list, const void *row);
    /* Fills a zeroed row from an array of those that were cut. */
    profdb_error *(*merge)(struct profdb_row_list *list, const void *rows, size_t count,
                           void *others);
    /* Writes a row's values. `others` is NULL, or the name of a row that `merge` made. */
    profdb_error *(*write)(struct profdb_row_list *list, const void *row, const char *others,
                           struct profdb_value *values);
    /* Gives a row's name, until the next call. Only a tree that takes `branch` needs it. */
    profdb_error *(*name)(struct profdb_row_list *list, const void *row, const char **name);

    struct profdb_buffer
        pending;   /* the rows not yet given, the next last; siblings stand together */
    size_t sorted; /* how many of those are in order */
    struct profdb_buffer current;
    uint32_t depth; /* of the rows being added */
    int64_t given;
    int64_t branch_total;
    struct profdb_others_name others_name;
    struct profdb_buffer lone_name;
};

void profdb_row_list_cleanup(struct profdb_row_list *list);

/* Copies a root or, from `expand`, a child. */
profdb_error *profdb_row_list_add(struct profdb_row_list *list, struct profdb_pending_row *row);

/* The `next` of a struct profdb_stream, whose context is the list. */
profdb_error *profdb_row_list_next(void *context, struct profdb_streamed_row *row);

/* Appends all the rows to a result at once. */
profdb_error *profdb_row_list_append(struct profdb_row_list *list, profdb_result *result);

/* Negative if row `a` comes before row `b`. Rows that are too small come last. */
int profdb_row_list_compare(const void *a, const void *b, void *context);
