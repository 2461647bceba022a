/* The `diff` report: which runs are compared, and the gate that finds regressions. */
#include "query/compare/diff_rows.h"
#include "query/result.h"
#include "sql/compare/previous_run.sql.h"
#include "sql/compare/run.sql.h"

#include <profdb/compare.h>

#include <inttypes.h>

enum {
    PERCENT_DIGITS = 6, /* the gate is held in millionths of a percent */
    NAMED_REGRESSIONS = 10
};

static const int64_t hundred_percent = 100000000;

struct gate {
    int64_t allowed; /* growth; PROFDB_UNKNOWN where there is no gate */
    int64_t regressions;
    struct profdb_intern notes;
};

static void profdb_gate_cleanup(struct gate *gate)
{
    profdb_intern_cleanup(&gate->notes);
}

static profdb_error *refuse(const char *message)
{
    return profdb_error_new(PROFDB_ERROR_USAGE, "%s", message);
}

static profdb_error *check_options(const struct profdb_query *query,
                                   const struct profdb_diff_options *options, struct gate *gate)
{
    if (query->run)
        return refuse("diff takes no --run; name the old and the new side instead");
    if (!options->tree && (query->depth || query->fold_recursion))
        return refuse("--depth and --fold-recursion shape a tree; add --tree");
    if (options->noise && !options->fail_above)
        return refuse("--noise is the floor of a gate; add --fail-above");

    struct profdb_text percent = profdb_text_of(options->fail_above);
    gate->allowed = PROFDB_UNKNOWN;
    if (options->fail_above &&
        !(profdb_text_strip_suffix(&percent, "%") &&
          profdb_number_scaled(profdb_text_trim(percent), PERCENT_DIGITS, &gate->allowed) &&
          gate->allowed >= 0))
        return profdb_error_new(PROFDB_ERROR_USAGE,
                                "--fail-above takes a percentage, such as 10%%, not '%s'",
                                options->fail_above);
    return NULL;
}

static profdb_error *resolve_previous(profdb *db, int64_t run, struct profdb_run_set *previous)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_compare_previous_run, &stmt));
    PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(run)));
    profdb_error *err;
    if (!profdb_sql_row(db, stmt, &err))
        return err ? err
                   : profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                                      "there is no run before run %" PRId64
                                      " to compare it with; import another into %s",
                                      run, db->path);
    const char *id = (const char *)sqlite3_column_text(stmt, 0);
    return id ? profdb_run_set_resolve(db, id, previous) : profdb_error_no_memory();
}

static profdb_error *resolve_sides(profdb *db, const struct profdb_diff_options *options,
                                   struct profdb_run_set *sides)
{
    PROFDB_TRY(profdb_run_set_resolve(db, options->new_run, &sides[PROFDB_NEW]));
    if (options->old_run)
        return profdb_run_set_resolve(db, options->old_run, &sides[PROFDB_OLD]);
    return resolve_previous(db, sides[PROFDB_NEW].items[0].id, &sides[PROFDB_OLD]);
}

static profdb_error *describe_side(profdb *db, const struct profdb_run_set *side,
                                   struct profdb_buffer *out)
{
    if (side->count > 1) {
        profdb_buffer_printf(out, "the median of %zu runs", side->count);
        return NULL;
    }
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_compare_run, &stmt));
    PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(side->items[0].id)));
    profdb_error *err;
    if (profdb_sql_row(db, stmt, &err)) {
        profdb_buffer_printf(out, "run %" PRId64 " (", side->items[0].id);
        profdb_buffer_append_utf8(out, profdb_sql_column_text(stmt, 1));
        profdb_buffer_put(out, ')');
    }
    return err;
}

static profdb_error *note_sides(profdb *db, const struct profdb_run_set *sides,
                                profdb_result *result)
{
    PROFDB_AUTO(buffer) struct profdb_buffer old = {0}, now = {0};
    PROFDB_TRY(describe_side(db, &sides[PROFDB_OLD], &old));
    PROFDB_TRY(describe_side(db, &sides[PROFDB_NEW], &now));
    PROFDB_TRY(profdb_buffer_check(old.failed ? &old : &now));
    return profdb_result_note(result, "old is %s; new is %s", profdb_buffer_string(&old),
                              profdb_buffer_string(&now));
}

static profdb_error *copy_notes(const struct profdb_intern *notes, profdb_result *result)
{
    for (uint32_t i = 0; i < profdb_intern_count(notes); i++)
        PROFDB_TRY(profdb_result_note(result, "%s", profdb_intern_text(notes, i).data));
    return NULL;
}

static bool has_regressed(const struct profdb_compared *node, int64_t allowed, int64_t floor)
{
    int64_t old = profdb_compared_cost(node, PROFDB_OLD), growth = profdb_compared_change(node);
    return growth > 0 && growth >= floor &&
           (long double)growth * hundred_percent > (long double)allowed * (old < 0 ? -old : old);
}

static profdb_error *note_regression(struct gate *gate, const struct profdb_comparison *flat,
                                     uint32_t index)
{
    const struct profdb_compared *node = &flat->nodes.items[index];
    int64_t old = profdb_compared_cost(node, PROFDB_OLD);
    PROFDB_AUTO(buffer) struct profdb_buffer note = {0};
    if (gate->regressions == NAMED_REGRESSIONS + 1) {
        profdb_buffer_puts(&note, "! others have grown too");
    } else if (old > 0) {
        double tenths = 1000.0 * (double)profdb_compared_change(node) / (double)old + 0.5;
        int64_t rounded = tenths < 1e18 ? (int64_t)tenths : INT64_MAX;
        profdb_buffer_printf(&note, "! %s has grown by %" PRId64 ".%" PRId64 "%%",
                             profdb_comparison_name(flat, index), rounded / 10, rounded % 10);
    } else {
        profdb_buffer_printf(&note, "! %s has grown from nothing",
                             profdb_comparison_name(flat, index));
    }
    uint32_t id;
    PROFDB_TRY(profdb_buffer_check(&note));
    return profdb_intern_add(&gate->notes, profdb_buffer_text(&note), &id);
}

/* A run that does not record its whole cost took at least that of its costliest function. */
static int64_t old_run_cost(const struct profdb_comparison *flat)
{
    int64_t cost = flat->old_run_total;
    for (size_t i = 0; flat->old_run_total == PROFDB_UNKNOWN && i < flat->nodes.count; i++)
        if (flat->nodes.items[i].sides[PROFDB_OLD].total > cost)
            cost = flat->nodes.items[i].sides[PROFDB_OLD].total;
    return cost;
}

/* Marks what has regressed in a comparison of flat profiles. */
static profdb_error *apply_gate(struct gate *gate, struct profdb_comparison *flat,
                                const char *noise)
{
    struct profdb_cut floor;
    profdb_error *err =
        profdb_cut_parse(&(struct profdb_query){.min = noise ? noise : "1%"}, flat->unit, &floor);
    if (profdb_error_code(err) == PROFDB_ERROR_USAGE) {
        profdb_error_free(err);
        return profdb_error_new(PROFDB_ERROR_USAGE,
                                "--noise takes a percentage or a cost in %s, not '%s'", flat->unit,
                                noise);
    }
    PROFDB_TRY(err);
    profdb_cut_settle(&floor, old_run_cost(flat));
    for (uint32_t i = 0; i < flat->nodes.count; i++) {
        struct profdb_compared *node = &flat->nodes.items[i];
        node->regressed = has_regressed(node, gate->allowed, floor.least);
        if (node->regressed && ++gate->regressions <= NAMED_REGRESSIONS + 1)
            PROFDB_TRY(note_regression(gate, flat, i));
    }
    return NULL;
}

/* The gate judges functions even where a tree is shown: moving a call is no regression. */
static profdb_error *judge(struct gate *gate, struct profdb_comparison *shown,
                           struct profdb_query query, const char *noise)
{
    if (!shown->is_tree)
        return apply_gate(gate, shown, noise);
    PROFDB_AUTO(comparison) struct profdb_comparison flat = {.db = shown->db, .runs = shown->runs};
    query.fold_recursion = false;
    PROFDB_TRY(profdb_comparison_load(&flat, &query));
    return apply_gate(gate, &flat, noise);
}

static void profdb_sides_cleanup(struct profdb_run_set (*sides)[PROFDB_SIDES])
{
    free((*sides)[PROFDB_OLD].items);
    free((*sides)[PROFDB_NEW].items);
}

profdb_error *profdb_report_diff(profdb *db, const struct profdb_query *query,
                                 const struct profdb_diff_options *options, profdb_result **result)
{
    struct profdb_query asked;
    struct profdb_diff_options diff;
    PROFDB_AUTO(gate) struct gate gate = {0};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&asked, query));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&diff, options));
    PROFDB_TRY(check_options(&asked, &diff, &gate));

    PROFDB_AUTO(transaction) struct profdb_transaction reading = {0};
    PROFDB_AUTO(sides) struct profdb_run_set sides[PROFDB_SIDES] = {0};
    PROFDB_AUTO(comparison)
    struct profdb_comparison comparison = {.db = db, .runs = sides, .is_tree = diff.tree};
    PROFDB_TRY(profdb_transaction_read(db, &reading));
    PROFDB_TRY(resolve_sides(db, &diff, sides));
    PROFDB_TRY(profdb_comparison_load(&comparison, &asked));
    if (gate.allowed != PROFDB_UNKNOWN)
        PROFDB_TRY(judge(&gate, &comparison, asked, diff.noise));

    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(profdb_diff_rows(&comparison, &asked, gate.regressions, &made));
    PROFDB_TRY(note_sides(db, sides, made));
    PROFDB_TRY(copy_notes(&comparison.notes, made));
    PROFDB_TRY(copy_notes(&gate.notes, made));
    *result = PROFDB_MOVE(made);
    return NULL;
}
