/* The `diff` report: old against new. */
#include "query/compare/diff_rows.h"
#include "query/compare/gate.h"
#include "query/compare/sides.h"
#include "query/result.h"

static profdb_error *refuse(const char *message)
{
    return profdb_error_new(PROFDB_ERROR_USAGE, "%s", message);
}

static profdb_error *check_options(const struct profdb_query *query,
                                   const struct profdb_diff_options *options)
{
    if (query->run)
        return refuse("diff takes no --run; name the old and the new side instead");
    if (!options->tree && (query->depth || query->fold_recursion))
        return refuse("--depth and --fold-recursion shape a tree; add --tree");
    if (options->noise && !options->fail_above)
        return refuse("--noise is the floor of a gate; add --fail-above");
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

profdb_error *profdb_report_diff(profdb *db, const struct profdb_query *query,
                                 const struct profdb_diff_options *options, profdb_result **result)
{
    struct profdb_query asked;
    struct profdb_diff_options diff;
    PROFDB_AUTO(gate) struct profdb_gate gate = {0};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&asked, query));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&diff, options));
    PROFDB_TRY(check_options(&asked, &diff));
    if (diff.fail_above)
        PROFDB_TRY(profdb_gate_parse(&diff, &gate));

    PROFDB_AUTO(transaction) struct profdb_transaction reading = {0};
    PROFDB_AUTO(sides) struct profdb_sides sides = {0};
    PROFDB_AUTO(comparison)
    struct profdb_comparison comparison = {.db = db, .runs = sides.runs, .is_tree = diff.tree};
    PROFDB_TRY(profdb_transaction_read(db, &reading));
    PROFDB_TRY(profdb_sides_resolve(db, &diff, &sides));
    PROFDB_TRY(profdb_comparison_load(&comparison, &asked));
    if (diff.fail_above)
        PROFDB_TRY(apply_gate(&gate, &comparison, asked));

    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(profdb_diff_rows(&comparison, &asked, gate.regressions, &made));
    PROFDB_TRY(profdb_result_add_notes(made, &sides.notes));
    PROFDB_TRY(profdb_result_add_notes(made, &comparison.notes));
    PROFDB_TRY(profdb_result_add_notes(made, &gate.notes));
    *result = PROFDB_MOVE(made);
    return NULL;
}
