#include "query/data/run_set.h"

#include "query/data/known_names.h"
#include "sql/runs.h"

#include <inttypes.h>

/* The ways to read the spelling of some runs. A spelling that starts with a prefix says which. */
static const struct reading {
    const char *prefix;
    const char *sql;
} readings[] = {
    {"id:", profdb_sql_runs_by_id},
    {"name:", profdb_sql_runs_by_name},
    {"label:", profdb_sql_runs_by_label},
};

static profdb_error *add_runs(profdb *db, const char *sql, struct profdb_sql_value wanted,
                              struct profdb_run_set *runs)
{
    static const char *const kinds[] = {"calls", "stacks", "graph"};
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(db, sql, &stmt, wanted));
    while (PROFDB_TRY_ROW(db, stmt)) {
        struct profdb_run run = {.id = sqlite3_column_int64(stmt, 0)};
        while (!profdb_text_is(profdb_sql_column_text(stmt, 1), kinds[run.kind])) {
            if (run.kind == PROFDB_RUN_GRAPH)
                return profdb_database_damaged(db, "a run is of no known kind");
            run.kind++;
        }
        PROFDB_TRY(PROFDB_PUSH(runs, run));
    }
    return NULL;
}

static profdb_error *no_such_run(profdb *db, const char *wanted)
{
    PROFDB_AUTO(intern) struct profdb_intern choices = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    PROFDB_TRY(profdb_known_names_query(&choices, db, profdb_sql_runs_choices, PROFDB_UNKNOWN));
    PROFDB_TRY(profdb_known_names_write(&choices, &list));
    if (!list.length)
        return profdb_error_new(PROFDB_ERROR_NOT_FOUND, "%s holds no runs; import a profile first",
                                db->path);
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                            "no run has the id, name or label '%s'; the runs are %s", wanted,
                            list.data);
}

profdb_error *profdb_run_set_latest(profdb *db, int64_t last_id, struct profdb_run_set *runs)
{
    return add_runs(db, profdb_sql_runs_latest, profdb_sql_integer(last_id), runs);
}

profdb_error *profdb_run_set_all(profdb *db, struct profdb_run_set *runs)
{
    PROFDB_TRY(add_runs(db, profdb_sql_runs_by_id, profdb_sql_text(profdb_text_of("all")), runs));
    return runs->count ? NULL : no_such_run(db, "");
}

static int compare_runs(const void *left, const void *right)
{
    const struct profdb_run *a = left, *b = right;
    return PROFDB_ORDER(a->id, b->id);
}

bool profdb_run_set_has(const struct profdb_run_set *runs, int64_t id)
{
    return runs->count && bsearch(&(struct profdb_run){.id = id}, runs->items, runs->count,
                                  sizeof *runs->items, compare_runs);
}

bool profdb_run_set_includes(const struct profdb_run_set *runs, const struct profdb_run_set *some)
{
    for (size_t i = 0; i < some->count; i++)
        if (!profdb_run_set_has(runs, some->items[i].id))
            return false;
    return true;
}

/* The prefix may be repeated, so that `id:id:2` finds run 2 even beside a run named "id:2". */
static profdb_error *add_reading(profdb *db, const struct reading *reading, struct profdb_text text,
                                 struct profdb_run_set *runs)
{
    for (bool more = true; more && !runs->count;
         more = profdb_text_strip_prefix(&text, reading->prefix) && text.length)
        PROFDB_TRY(add_runs(db, reading->sql, profdb_sql_text(text), runs));
    return NULL;
}

static void describe_reading(const struct reading *reading, const char *wanted,
                             const struct profdb_run_set *runs, struct profdb_buffer *out)
{
    profdb_buffer_printf(out, "%s%s%s for ", out->length ? ", or " : "", reading->prefix, wanted);
    if (runs->count == 1)
        profdb_buffer_printf(out, "run %" PRId64, runs->items[0].id);
    else
        profdb_buffer_printf(out, "%zu runs", runs->count);
}

profdb_error *profdb_run_set_resolve(profdb *db, const char *wanted, struct profdb_run_set *runs)
{
    if (!wanted)
        PROFDB_TRY(profdb_run_set_latest(db, INT64_MAX, runs));
    PROFDB_AUTO(buffer) struct profdb_buffer meanings = {0};
    bool ambiguous = false;
    for (size_t i = 0; wanted && i < PROFDB_COUNT(readings); i++) {
        PROFDB_AUTO(array) struct profdb_run_set found = {0};
        PROFDB_TRY(add_reading(db, &readings[i], profdb_text_of(wanted), &found));
        if (!found.count)
            continue;
        describe_reading(&readings[i], wanted, &found, &meanings);
        if (runs->count) {
            ambiguous |= found.count != runs->count || !profdb_run_set_includes(runs, &found);
        } else {
            *runs = found;
            found.items = NULL;
        }
    }
    PROFDB_TRY(profdb_buffer_check(&meanings));
    if (ambiguous)
        return PROFDB_BAD_USAGE("'%s' could mean different runs; write %s", wanted, meanings.data);
    return runs->count ? NULL : no_such_run(db, wanted ? wanted : "");
}

const struct profdb_run *profdb_run_set_least_detailed(const struct profdb_run_set *runs)
{
    const struct profdb_run *least_detailed = runs->items;
    for (size_t i = 1; i < runs->count; i++)
        if (runs->items[i].kind > least_detailed->kind)
            least_detailed = &runs->items[i];
    return least_detailed;
}

profdb_error *profdb_run_lacks(const struct profdb_run *run, const char *what)
{
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "run %" PRId64 " records only the cost of each %s, so it has no %s; "
                            "import a trace of every call, such as `profdb record` makes",
                            run->id, run->kind == PROFDB_RUN_GRAPH ? "caller and callee" : "stack",
                            what);
}
