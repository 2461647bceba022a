/* `top` and `callers --flat` on runs of kind `graph`. Both are flat profiles: `top` of the selected
 * calls and all beneath them, and `callers --flat` of their ancestors.
 */
#include "query/answers.h"
#include "query/graph/network_scope.h"

struct flat {
    struct profdb_profile profile;
    struct profdb_scope scope;
    bool callers;                          /* the report is `callers --flat` */
    struct profdb_attribution attribution; /* only for that report */
    PROFDB_ARRAY(struct profdb_flat_row) rows;
};

static void profdb_flat_cleanup(struct flat *flat)
{
    profdb_row_list_cleanup(&flat->profile.list);
    profdb_scope_cleanup(&flat->scope);
    profdb_attribution_cleanup(&flat->attribution);
    free(flat->rows.items);
}

/* Totals each label. If `cut` is not NULL, it instead totals the labels marked there as one
 * group. */
static profdb_error *add_up(const struct flat *flat, const struct profdb_network *network,
                            const bool *cut, struct profdb_totals *totals)
{
    totals->count = cut ? 1 : profdb_labels_count(&flat->scope.labels);
    PROFDB_TRY(profdb_scope_label(&flat->scope, network, !flat->callers, &totals->group_of));
    for (size_t v = 1; cut && v < network->vertices.count; v++)
        if (totals->group_of[v] != PROFDB_NONE)
            totals->group_of[v] = cut[totals->group_of[v]] ? 0 : PROFDB_NONE;
    return profdb_totals_compute(totals, network);
}

static profdb_error *add_scope_rows(struct flat *flat, const bool *cut)
{
    PROFDB_AUTO(totals) struct profdb_totals totals = {0};
    PROFDB_TRY(add_up(flat, &flat->scope.network, cut, &totals));
    for (uint32_t label = 0; label < totals.count; label++) {
        const struct profdb_group_total *row = &totals.rows[label];
        if (row->present)
            PROFDB_TRY(PROFDB_PUSH(
                &flat->rows,
                (struct profdb_flat_row){{profdb_scope_figures(&flat->scope, row), .label = label},
                                         row->outermost}));
    }
    return NULL;
}

/* Each of a caller's three figures is its total in the network for that figure. */
static profdb_error *add_caller_rows(struct flat *flat, const bool *cut)
{
    PROFDB_AUTO(totals) struct profdb_totals totals = {0}, calls = {0}, selves = {0};
    PROFDB_TRY(add_up(flat, &flat->attribution.of[PROFDB_FIGURE_TOTAL], cut, &totals));
    PROFDB_TRY(add_up(flat, &flat->attribution.of[PROFDB_FIGURE_CALLS], cut, &calls));
    PROFDB_TRY(add_up(flat, &flat->attribution.of[PROFDB_FIGURE_SELF], cut, &selves));
    const struct profdb_group_total *selection = &flat->scope.selection;
    for (uint32_t label = 0; label < totals.count; label++) {
        struct profdb_group_total row = totals.rows[label];
        if (!row.present)
            continue;
        row.calls = row.entries =
            selection->calls == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : calls.rows[label].total;
        row.calls_exact = row.entries_exact = calls.rows[label].total_exact;
        row.self = selection->self == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : selves.rows[label].total;
        row.self_exact = selves.rows[label].total_exact;
        PROFDB_TRY(PROFDB_PUSH(
            &flat->rows,
            (struct profdb_flat_row){{profdb_scope_figures(&flat->scope, &row), .label = label},
                                     PROFDB_UNKNOWN}));
    }
    return NULL;
}

static profdb_error *add_rows(struct flat *flat, const bool *cut)
{
    return flat->callers ? add_caller_rows(flat, cut) : add_scope_rows(flat, cut);
}

/* Totals the labels that were cut as one group, so that cost beneath two of them counts once. */
static profdb_error *merge_rows(struct profdb_row_list *list, const void *rows, size_t count,
                                void *others)
{
    struct flat *flat = (struct flat *)list;
    PROFDB_AUTO(memory) bool *cut = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(cut, profdb_labels_count(&flat->scope.labels)));
    struct profdb_marked_figures sum = {.figures = PROFDB_NO_FIGURES};
    for (const struct profdb_flat_row *row = rows; count--; row++) {
        cut[row->base.label] = true;
        sum.calls_estimated |= row->base.marked.calls_estimated;
        PROFDB_TRY(profdb_number_add(&sum.figures.calls, row->base.marked.figures.calls));
    }
    PROFDB_TRY(add_rows(flat, cut));
    struct profdb_flat_row *merged = &PROFDB_LAST(&flat->rows);
    /* By file or library, the group's own count would miss the calls between its labels. */
    if (!flat->callers) {
        merged->base.marked.figures.calls = sum.figures.calls;
        merged->base.marked.calls_estimated = sum.calls_estimated;
    }
    *(struct profdb_flat_row *)others = *merged;
    return NULL;
}

static profdb_error *answer(struct profdb_question *question, bool callers, profdb_result **result)
{
    if (question->query.fold_recursion)
        return profdb_run_lacks(question->dataset.runs.items, "stacks to fold for a flat profile");
    PROFDB_AUTO(flat) struct flat flat = {.callers = callers};
    PROFDB_TRY(profdb_scope_open(&flat.scope, question, callers ? "callers" : NULL));
    PROFDB_TRY(callers ? profdb_scope_attribute(&flat.scope, &flat.attribution)
                       : profdb_scope_mark_beneath(&flat.scope));
    PROFDB_TRY(add_rows(&flat, NULL));
    profdb_profile_init(&flat.profile, &flat.scope.labels,
                        callers ? PROFDB_PROFILE_FLAT_CALLERS : PROFDB_PROFILE_TOP,
                        sizeof *flat.rows.items);
    flat.profile.list.merge = merge_rows;
    for (size_t i = 0; i < flat.rows.count; i++)
        PROFDB_TRY(profdb_profile_add(&flat.profile, &flat.rows.items[i].base));

    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(profdb_profile_result(&flat.profile, flat.scope.selection.total, &made));
    PROFDB_TRY(profdb_scope_note(&flat.scope, made));
    PROFDB_TRY(profdb_row_list_append(&flat.profile.list, made));
    *result = PROFDB_MOVE(made);
    return NULL;
}

profdb_error *profdb_graph_answer_top(struct profdb_question *question, profdb_result **result)
{
    return answer(question, false, result);
}

profdb_error *profdb_graph_answer_flat_callers(struct profdb_question *question,
                                               profdb_result **result)
{
    return answer(question, true, result);
}
