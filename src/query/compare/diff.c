/* The `diff` report: old against new. */
#include "query/answers.h"
#include "query/compare/diff_rows.h"
#include "query/compare/gate.h"
#include "query/compare/selections.h"
#include "query/options.h"

static profdb_error *check_options(const struct profdb_query *query)
{
    if (!query->tree && (query->depth || query->branch || query->fold_recursion))
        return PROFDB_BAD_USAGE("`depth`, `branch` and `fold_recursion` shape a tree; add `tree`");
    if (query->noise && !query->fail_above)
        return PROFDB_BAD_USAGE("`noise` is the floor of a gate; add `fail_above`");
    return NULL;
}

/* The gate judges functions even where a tree is shown: moving a call is no regression. */
static profdb_error *apply_gate(struct profdb_gate *gate, struct profdb_comparison *shown,
                                struct profdb_query query)
{
    if (!shown->is_tree)
        return profdb_gate_apply(gate, shown);
    PROFDB_AUTO(comparison) struct profdb_comparison flat = {.db = shown->db, .runs = shown->runs};
    query.fold_recursion = false;
    PROFDB_TRY(profdb_comparison_load(&flat, &query, NULL));
    return profdb_gate_apply(gate, &flat);
}

static profdb_error *load_runs(struct profdb_comparison *comparison,
                               const struct profdb_query *query, struct profdb_sides *sides)
{
    PROFDB_TRY(profdb_options_refuse(query, "run", "a diff of an old and a new side of runs"));
    PROFDB_TRY(profdb_sides_resolve(comparison->db, query, sides));
    return profdb_comparison_load(comparison, query, NULL);
}

static profdb_error *load_selections(struct profdb_comparison *comparison,
                                     const struct profdb_query *query, struct profdb_sides *sides)
{
    PROFDB_AUTO(selections) struct profdb_selections selections = {0};
    PROFDB_TRY(profdb_selections_resolve(comparison->db, query, &selections, sides));
    const char *selectors[] = {selections.selectors[PROFDB_OLD].data,
                               selections.selectors[PROFDB_NEW].data};
    PROFDB_TRY(profdb_comparison_load(comparison, query, selectors));
    return profdb_selections_divide(&selections, comparison);
}

profdb_error *profdb_make_diff(profdb *db, const struct profdb_query *query, profdb_result **result)
{
    PROFDB_AUTO(gate) struct profdb_gate gate = {0};
    PROFDB_TRY(check_options(query));
    if (query->fail_above)
        PROFDB_TRY(profdb_gate_parse(query, &gate));

    PROFDB_AUTO(sides) struct profdb_sides sides = {0};
    PROFDB_AUTO(comparison)
    struct profdb_comparison comparison = {.db = db, .runs = sides.runs, .is_tree = query->tree};
    PROFDB_TRY(query->old_selector || query->new_selector
                   ? load_selections(&comparison, query, &sides)
                   : load_runs(&comparison, query, &sides));
    if (query->fail_above)
        PROFDB_TRY(apply_gate(&gate, &comparison, *query));

    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(profdb_diff_rows(&comparison, query, gate.regressions, &made));
    PROFDB_TRY(profdb_result_add_notes(made, &sides.notes));
    PROFDB_TRY(profdb_result_add_notes(made, &comparison.notes));
    PROFDB_TRY(profdb_result_add_notes(made, &gate.notes));
    *result = PROFDB_MOVE(made);
    return NULL;
}
