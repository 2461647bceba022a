/* The `diff` report: old against new. */
#include "query/answers.h"
#include "query/compare/diff_rows.h"
#include "query/compare/gate.h"
#include "query/compare/sides.h"

static profdb_error *check_options(const struct profdb_query *query)
{
    if (!query->tree && (query->depth || query->fold_recursion))
        return PROFDB_BAD_USAGE("`depth` and `fold_recursion` shape a tree; add `tree`");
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
    PROFDB_TRY(profdb_comparison_load(&flat, &query));
    return profdb_gate_apply(gate, &flat);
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
    PROFDB_TRY(profdb_sides_resolve(db, query, &sides));
    PROFDB_TRY(profdb_comparison_load(&comparison, query));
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
