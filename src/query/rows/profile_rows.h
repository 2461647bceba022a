/* The rows and columns of `top`, `tree` and `callers`, on every kind of run. Each row is a label
 * with its calls, self and total.
 *
 *     profdb_profile_init(&profile, labels, PROFDB_PROFILE_TREE, sizeof(struct row));
 *     profile.list.expand = add_children;
 *     PROFDB_TRY(profdb_profile_add(&profile, &root.base));
 *     PROFDB_TRY(profdb_profile_result(&profile, total, &result));
 */
#pragma once

#include "query/rewrite/labels.h"
#include "query/rows/row_list.h"

enum profdb_profile_kind {
    PROFDB_PROFILE_TOP,
    PROFDB_PROFILE_FLAT_CALLERS,
    PROFDB_PROFILE_TREE,
    PROFDB_PROFILE_CALLERS,
};

/* A row of the two flat kinds. */
struct profdb_flat_row {
    struct profdb_pending_row base;
    int64_t outermost; /* calls with no call of the same label above them */
};

struct profdb_profile {
    struct profdb_row_list list;
    struct profdb_labels *labels;
    enum profdb_profile_kind kind;
};

/* Sets up the list, but for its `expand` and `admit`. Its `merge` adds rows up, which is right in a
 * tree. The totals of flat rows overlap, so a flat report replaces it. */
void profdb_profile_init(struct profdb_profile *profile, struct profdb_labels *labels,
                         enum profdb_profile_kind kind, size_t row_size);
profdb_error *profdb_profile_merge(struct profdb_row_list *list, const void *rows, size_t count,
                                   void *others);

/* For a report that has its own `write`: writes a row's label, and moves past those columns. */
profdb_error *profdb_profile_write_label(const struct profdb_profile *profile,
                                         const struct profdb_pending_row *row, const char *others,
                                         struct profdb_value **values);

/* Whether a row is below the question's `min`: by its total or, if it has none, its self cost. */
bool profdb_profile_is_small(const struct profdb_cut *cut, const struct profdb_figures *figures);

/* Adds a row, marking it if it is below `min`. */
profdb_error *profdb_profile_add(struct profdb_profile *profile, struct profdb_pending_row *row);

/* Makes the result, with its columns and the question's notes, but no rows yet. */
profdb_error *profdb_profile_result(const struct profdb_profile *profile, int64_t total,
                                    profdb_result **result);

/* Each writes `estimated`, `calls_estimated`, `self_estimated` and `others`, which end the rows of
 * runs of kind `graph`. */
enum {
    PROFDB_MARK_COLUMNS = 4
};
void profdb_mark_columns(struct profdb_column *columns);
void profdb_mark_values(struct profdb_value *values, const struct profdb_marked_figures *row,
                        bool others);
