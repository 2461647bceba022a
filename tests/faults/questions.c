#include "faults/questions.h"

#include <string.h>

static const char *previous(const char *run)
{
    return (const char *[]){"1", "3", "5"}[(*run - '2') / 2];
}

static profdb_error *compare(profdb *db, struct profdb_query query, bool tree,
                             profdb_result **result)
{
    struct profdb_diff_options options = {sizeof options, previous(query.run), query.run, tree,
                                          .fail_above = "10%"};
    query.run = NULL;
    return profdb_report_diff(db, &query, &options, result);
}

static profdb_error *diff(profdb *db, const struct profdb_query *query, profdb_result **result)
{
    return compare(db, *query, false, result);
}

static profdb_error *diff_trees(profdb *db, const struct profdb_query *query,
                                profdb_result **result)
{
    return compare(db, *query, true, result);
}

static profdb_error *diff_selections(profdb *db, const struct profdb_query *query,
                                     profdb_result **result)
{
    return profdb_report(db, "diff", query, result);
}

static profdb_error *runs(profdb *db, const struct profdb_query *query, profdb_result **result)
{
    (void)query;
    return profdb_report_runs(db, NULL, result);
}

static profdb_error *sql(profdb *db, const struct profdb_query *query, profdb_result **result)
{
    return profdb_report_sql(db, query->selector, result);
}

#define REPORT(kinds, report, ...)                                                        \
    {                                                                                     \
#report " " #__VA_ARGS__, kinds, profdb_report_##report, .query = { __VA_ARGS__ } \
    }
#define OTHER(kinds, report, ...)                                         \
    {                                                                     \
#report " " #__VA_ARGS__, kinds, report, .query = { __VA_ARGS__ } \
    }
#define EXPORT(kinds, as, ...)                                                             \
    {                                                                                      \
#as " " #__VA_ARGS__, kinds, .query = {__VA_ARGS__ }, .format = PROFDB_EXPORT_##as \
    }

static const char *const only_f[] = {"f", NULL}, *const only_g[] = {"g", NULL};
static const char *const small_n[] = {"n<2", NULL};

const struct question questions[] = {
    REPORT("csg", top, 0),
    REPORT("csg", top, .selector = "f", .limit = 1),
    REPORT("csg", top, .by = PROFDB_BY_LIBRARY),
    REPORT("csg", top, .exclude = only_g),
    REPORT("c", top, .selector = "function=f and n=1", .thread = "1"),
    REPORT("c", top, .from = "15us", .to = "35us", .metric = "cpu"),
    REPORT("cs", top, .from = "15us", .to = "35us"),
    REPORT("c", top, .thread = "async"),
    REPORT("csg", tree, 0),
    REPORT("csg", tree, .selector = "function~f*", .fold_recursion = true, .min = "10%"),
    REPORT("csg", tree, .hide = only_f, .by = PROFDB_BY_FILE),
    REPORT("c", tree, .split = "n", .exclude = small_n, .depth = 2),
    REPORT("cs", tree, .selector = "g", .under = only_f),
    REPORT("csg", callers, .selector = "g"),
    REPORT("csg", callers, .selector = "g", .flat = true),
    REPORT("c", callers, .selector = "duration>5us", .fold_recursion = true),
    REPORT("c", breakdown, .selector = "f"),
    REPORT("c", breakdown, .selector = "f", .key = "n"),
    REPORT("c", breakdown, .selector = "f", .key = "n", .buckets = 2),
    REPORT("c", calls, .selector = "f"),
    REPORT("c", calls, .selector = "g", .under = small_n, .limit = 1),
    REPORT("c", backtrace, .selector = "g"),
    REPORT("c", backtrace, .selector = "8197"),
    REPORT("c", backtrace, .selector = "g", .sum = "n"),
    REPORT("c", top, .selector = "^n=1", .sum = "n", .merge_templates = true),
    REPORT("c", explain, .selector = "function~*"),
    REPORT("c", growth, .selector = "g", .key = "@self", .limit = 1),
    REPORT("c", repeats, .within = "main"),
    OTHER("c", diff_selections, .selector = "f", .new_selector = "n=1"),
    REPORT("csg", graph, 0),
    REPORT("csg", graph, .selector = "f"),
    REPORT("csg", history, 0),
    REPORT("csg", history, .selector = "f", .exclude = only_g),
    OTHER("csg", diff, 0),
    OTHER("csg", diff_trees, .selector = "f"),
    OTHER("c", runs, 0),
    OTHER("c", sql, .selector = "SELECT *, 1.5, x'00' FROM calls"),
    OTHER("c", sql, .selector = "SELECT * FROM profdb_tree('f')"),
    OTHER("c", sql, .selector = "SELECT * FROM ancestors JOIN descendants USING (call)"),
    OTHER("c", sql, .selector = "SELECT * FROM path_ancestors"),
    OTHER("c", sql, .selector = "SELECT * FROM calls_by_function WHERE function = 'f'"),
    {"calls as CSV", "c", profdb_report_calls, {.selector = "f"}, .layout = PROFDB_LAYOUT_CSV},
    {"calls as JSON", "c", profdb_report_calls, {.selector = "f"}, .layout = PROFDB_LAYOUT_JSON},
    EXPORT("csg", JSON, 0),
    EXPORT("csg", CALLGRIND, 0),
    EXPORT("csg", FOLDED, 0),
    EXPORT("csg", PPROF, 0),
    EXPORT("c", CHROME, 0),
    EXPORT("c", CSV, .selector = "f"),
    EXPORT("csg", DOT, 0),
    EXPORT("csg", SVG, 0),
    EXPORT("csg", HTML, 0),
    {0},
};

profdb_error *ask(profdb *db, const struct question *question, char kind, FILE *out)
{
    struct profdb_query query = question->query;
    query.size = sizeof query;
    query.run = kind == 'c' ? "2" : kind == 's' ? "4" : "6";
    if (!question->report) {
        struct profdb_export_options options = {sizeof options, question->format, .stream = out};
        if (question->format == PROFDB_EXPORT_HTML)
            options.base = previous(query.run);
        return profdb_export(db, &query, &options);
    }
    profdb_result *result;
    PROFDB_TRY(question->report(db, &query, &result));
    struct profdb_render_options options = {sizeof options, question->layout, .width = 80};
    profdb_error *err = profdb_render(result, &options, out);
    profdb_result_free(result);
    return err;
}
