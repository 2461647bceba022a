#include "query/rows/profile_rows.h"

enum {
    MOST_COLUMNS = 1 + PROFDB_LABEL_COLUMNS + 6 + PROFDB_MARK_COLUMNS
};

void profdb_mark_columns(struct profdb_column *columns)
{
    columns[0] = (struct profdb_column)PROFDB_COLUMN("estimated", BOOLEAN);
    columns[1] = (struct profdb_column)PROFDB_COLUMN("calls_estimated", BOOLEAN);
    columns[2] = (struct profdb_column)PROFDB_COLUMN("self_estimated", BOOLEAN);
    columns[3] = (struct profdb_column)PROFDB_COLUMN("others", BOOLEAN);
}

void profdb_mark_values(struct profdb_value *values, const struct profdb_marked_figures *row,
                        bool others)
{
    values[0] = profdb_value_boolean(row->calls_estimated || row->total_estimated);
    values[1] = profdb_value_boolean(row->calls_estimated);
    values[2] = profdb_value_boolean(row->self_estimated);
    values[3] = profdb_value_boolean(others);
}

static bool is_tree(const struct profdb_profile *profile)
{
    return profile->kind == PROFDB_PROFILE_TREE || profile->kind == PROFDB_PROFILE_CALLERS;
}

static bool has_estimates(const struct profdb_profile *profile)
{
    return profile->labels->question->dataset.kind == PROFDB_RUN_GRAPH;
}

profdb_error *profdb_profile_result(const struct profdb_profile *profile, int64_t total,
                                    profdb_result **result)
{
    static const char *const reports[] = {"top", "callers", "tree", "callers"};
    bool is_top = profile->kind == PROFDB_PROFILE_TOP;
    struct profdb_column columns[MOST_COLUMNS] = {PROFDB_COLUMN("depth", INTEGER)};
    size_t count = is_tree(profile);
    count += profdb_labels_columns(profile->labels, columns + count);
    columns[count++] = (struct profdb_column)PROFDB_FIGURE("calls", COUNT);
    if (is_top)
        columns[count++] = (struct profdb_column)PROFDB_FIGURE("outermost", COUNT);
    columns[count++] = (struct profdb_column)PROFDB_FIGURE("self", COST);
    columns[count++] = (struct profdb_column)PROFDB_FIGURE("total", COST);
    if (is_top) {
        columns[count++] = (struct profdb_column)PROFDB_FIGURE("self_per_call", COST);
        columns[count++] = (struct profdb_column)PROFDB_FIGURE("total_per_call", COST);
    }
    columns[count] = (struct profdb_column)PROFDB_COLUMN("others", BOOLEAN);
    if (has_estimates(profile))
        profdb_mark_columns(columns + count);
    struct profdb_summary summary = {
        .report = reports[profile->kind],
        .total = total,
        .is_tree = is_tree(profile),
        .columns = columns,
        .column_count = count + (has_estimates(profile) ? PROFDB_MARK_COLUMNS : 1)};
    return profdb_question_result(profile->labels->question, summary, result);
}

profdb_error *profdb_profile_write_label(const struct profdb_profile *profile,
                                         const struct profdb_pending_row *row, const char *others,
                                         struct profdb_value **values)
{
    if (others)
        **values = profdb_value_text(others);
    else
        PROFDB_TRY(profdb_labels_values(profile->labels, row->label, *values));
    *values += profdb_labels_columns(profile->labels, NULL);
    return NULL;
}

static profdb_error *write_row(struct profdb_row_list *list, const void *pending,
                               const char *others, struct profdb_value *value)
{
    const struct profdb_profile *profile = (struct profdb_profile *)list;
    const struct profdb_pending_row *row = pending;
    const struct profdb_figures *figures = &row->marked.figures;
    bool is_top = profile->kind == PROFDB_PROFILE_TOP;
    int64_t outermost = is_top ? ((const struct profdb_flat_row *)row)->outermost : PROFDB_UNKNOWN;
    if (is_tree(profile))
        *value++ = profdb_value_integer(row->depth);
    PROFDB_TRY(profdb_profile_write_label(profile, row, others, &value));
    *value++ = profdb_value_integer(figures->calls);
    if (is_top)
        *value++ = profdb_value_integer(outermost);
    *value++ = profdb_value_integer(figures->self);
    *value++ = profdb_value_integer(figures->total);
    if (is_top) {
        *value++ = profdb_value_integer(profdb_mean(figures->self, figures->calls));
        *value++ = profdb_value_integer(profdb_mean(figures->total, outermost));
    }
    *value = profdb_value_boolean(others);
    if (has_estimates(profile))
        profdb_mark_values(value, &row->marked, others);
    return NULL;
}

static profdb_error *name_row(struct profdb_row_list *list, const void *row, const char **name)
{
    struct profdb_value values[PROFDB_LABEL_COLUMNS];
    PROFDB_TRY(profdb_labels_values(((struct profdb_profile *)list)->labels,
                                    ((const struct profdb_pending_row *)row)->label, values));
    *name = values[0].text;
    return NULL;
}

static int compare_labels(const struct profdb_row_list *list, const void *a, const void *b)
{
    const struct profdb_pending_row *left = a, *right = b;
    return profdb_labels_compare(((const struct profdb_profile *)list)->labels, left->label,
                                 right->label);
}

profdb_error *profdb_profile_merge(struct profdb_row_list *list, const void *rows, size_t count,
                                   void *others)
{
    struct profdb_marked_figures *sum = &((struct profdb_pending_row *)others)->marked;
    sum->figures = PROFDB_NO_FIGURES;
    for (size_t i = 0; i < count; i++) {
        const struct profdb_pending_row *row =
            (const void *)((const char *)rows + i * list->row_size);
        PROFDB_TRY(profdb_marked_figures_add(sum, &row->marked));
    }
    /* The others row has no children, so all of its total is self, and totals still add up. */
    if (((struct profdb_profile *)list)->kind == PROFDB_PROFILE_TREE) {
        sum->figures.self = sum->figures.total;
        sum->self_estimated = sum->total_estimated;
    }
    return NULL;
}

void profdb_profile_init(struct profdb_profile *profile, struct profdb_labels *labels,
                         enum profdb_profile_kind kind, size_t row_size)
{
    struct profdb_question *question = labels->question;
    enum profdb_sort sort = question->query.sort;
    if (sort == PROFDB_SORT_DEFAULT && kind == PROFDB_PROFILE_TOP)
        sort = PROFDB_SORT_SELF;
    *profile = (struct profdb_profile){{row_size, &question->cut, sort, &question->db->task,
                                        compare_labels, .merge = profdb_profile_merge,
                                        .write = write_row, .name = name_row},
                                       labels,
                                       kind};
}

bool profdb_profile_is_small(const struct profdb_cut *cut, const struct profdb_figures *figures)
{
    return !profdb_cut_keeps(cut,
                             figures->total == PROFDB_UNKNOWN ? figures->self : figures->total);
}

profdb_error *profdb_profile_add(struct profdb_profile *profile, struct profdb_pending_row *row)
{
    row->too_small |= profdb_profile_is_small(profile->list.cut, &row->marked.figures);
    return profdb_row_list_add(&profile->list, row);
}
