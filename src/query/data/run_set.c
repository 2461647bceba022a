#include "query/data/run_set.h"

#include "base/number.h"
#include "query/data/known_names.h"
#include "sql/runs.h"

#include <inttypes.h>

/* The ways to read the spelling of some runs. A spelling that starts with a prefix says which. */
static const struct reading {
    const char *prefix;
    const char *sql; /* NULL for ids */
} readings[] = {
    {"id:", NULL},
    {"name:", profdb_sql_runs_by_name},
    {"label:", profdb_sql_runs_by_label},
};

static profdb_error *add_rows(profdb *db, sqlite3_stmt *stmt, struct profdb_run_set *runs)
{
    static const char *const kinds[] = {"calls", "stacks", "graph"};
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

static profdb_error *add_by_numbers(profdb *db, const char *sql, int64_t first, int64_t second,
                                    struct profdb_run_set *runs)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(
        PROFDB_SELECT(db, sql, &stmt, profdb_sql_integer(first), profdb_sql_integer(second)));
    return add_rows(db, stmt, runs);
}

profdb_error *profdb_run_set_latest(profdb *db, int64_t last_id, int64_t count,
                                    struct profdb_run_set *runs)
{
    return add_by_numbers(db, profdb_sql_runs_latest, last_id, count, runs);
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

/* Only plain digits are an id, so that a run named "01" is not taken for run 1. */
static bool read_id(struct profdb_text text, int64_t *id)
{
    text = profdb_text_trim(text);
    return text.length && text.data[0] > '0' && profdb_number_integer(text, id);
}

/* Adds the runs of "7", "3..9", "3..", "latest" or "all". A range may pass over deleted runs. */
static profdb_error *add_id_item(profdb *db, struct profdb_text item, struct profdb_run_set *runs)
{
    struct profdb_text from = item, to = item;
    int64_t first = 0, last = INT64_MAX;
    if (profdb_text_is(item, "latest"))
        return profdb_run_set_latest(db, INT64_MAX, 1, runs);
    bool is_open = profdb_text_split(item, "..", &from, &to) && !to.length;
    return profdb_text_is(item, "all") || (read_id(from, &first) && (is_open || read_id(to, &last)))
               ? add_by_numbers(db, profdb_sql_runs_by_id, first, last, runs)
               : NULL;
}

/* Leaves the set empty unless every item of the list has a run. */
static profdb_error *add_ids(profdb *db, struct profdb_text list, struct profdb_run_set *runs)
{
    for (bool more = true; more;) {
        struct profdb_text item = list, rest = {0};
        more = profdb_text_split(list, ",", &item, &rest);
        list = profdb_text_trim(rest);
        size_t before = runs->count;
        PROFDB_TRY(add_id_item(db, item, runs));
        if (runs->count == before) {
            runs->count = 0;
            return NULL;
        }
    }
    PROFDB_SORT(runs, compare_runs);
    size_t count = runs->count;
    runs->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!runs->count || PROFDB_LAST(runs).id != runs->items[i].id)
            runs->items[runs->count++] = runs->items[i];
    return NULL;
}

static profdb_error *add_by_text(profdb *db, const char *sql, struct profdb_text text,
                                 struct profdb_run_set *runs)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(db, sql, &stmt, profdb_sql_text(text)));
    return add_rows(db, stmt, runs);
}

/* The prefix may be repeated, so that `id:id:2` finds run 2 even beside a run named "id:2". */
static profdb_error *add_reading(profdb *db, const struct reading *reading, struct profdb_text text,
                                 struct profdb_run_set *runs)
{
    for (bool more = true; more && !runs->count;
         more = profdb_text_strip_prefix(&text, reading->prefix) && text.length)
        PROFDB_TRY(reading->sql ? add_by_text(db, reading->sql, text, runs)
                                : add_ids(db, text, runs));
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

/* Leaves the set empty if no reading finds a run. */
static profdb_error *read_spelling(profdb *db, const char *wanted, struct profdb_run_set *runs)
{
    PROFDB_AUTO(buffer) struct profdb_buffer meanings = {0};
    bool ambiguous = false;
    for (size_t i = 0; i < PROFDB_COUNT(readings); i++) {
        PROFDB_AUTO(array) struct profdb_run_set found = {0};
        PROFDB_TRY(add_reading(db, &readings[i], profdb_text_of(wanted), &found));
        if (!found.count)
            continue;
        describe_reading(&readings[i], wanted, &found, &meanings);
        if (runs->count) {
            ambiguous |= found.count != runs->count || !profdb_run_set_includes(runs, &found);
        } else {
            free(runs->items);
            *runs = found;
            found.items = NULL;
        }
    }
    PROFDB_TRY(profdb_buffer_check(&meanings));
    if (ambiguous)
        return PROFDB_BAD_USAGE("'%s' could mean different runs; write %s", wanted, meanings.data);
    return NULL;
}

/* Keeps the runs that one part of a spelling with `and` names. The first part fills the set. */
static profdb_error *narrow(profdb *db, struct profdb_text part, struct profdb_run_set *runs)
{
    PROFDB_AUTO(buffer) struct profdb_buffer wanted = {0};
    PROFDB_AUTO(array) struct profdb_run_set named = {0};
    profdb_buffer_append(&wanted, profdb_text_trim(part));
    PROFDB_TRY(profdb_buffer_check(&wanted));
    PROFDB_TRY(read_spelling(db, profdb_buffer_string(&wanted), &named));
    if (!named.count)
        return no_such_run(db, profdb_buffer_string(&wanted));
    struct profdb_run_set earlier = *runs;
    *runs = (struct profdb_run_set){named.items, 0, named.capacity};
    for (size_t i = 0; i < named.count; i++)
        if (!earlier.count || profdb_run_set_has(&earlier, named.items[i].id))
            runs->items[runs->count++] = named.items[i];
    named = earlier;
    return runs->count ? NULL
                       : profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                                          "no run is '%s' and also what comes before it; "
                                          "`profdb runs` shows their labels",
                                          wanted.data);
}

profdb_error *profdb_run_set_resolve(profdb *db, const char *wanted, struct profdb_run_set *runs)
{
    PROFDB_TRY(wanted ? read_spelling(db, wanted, runs)
                      : profdb_run_set_latest(db, INT64_MAX, 1, runs));
    if (runs->count)
        return NULL;
    struct profdb_text rest = profdb_text_of(wanted ?: "");
    for (struct profdb_text part, after; profdb_text_split(rest, " and ", &part, &after);
         rest = after)
        PROFDB_TRY(narrow(db, part, runs));
    return narrow(db, rest, runs);
}

void profdb_run_set_keep_last(struct profdb_run_set *runs, int64_t count)
{
    if (count <= 0 || (uint64_t)count >= runs->count)
        return;
    memmove(runs->items, runs->items + runs->count - (size_t)count,
            (size_t)count * sizeof *runs->items);
    runs->count = (size_t)count;
}

profdb_error *profdb_run_set_choose(profdb *db, const char *wanted, int64_t last,
                                    struct profdb_run_set *runs)
{
    if (!wanted && last) {
        PROFDB_TRY(profdb_run_set_latest(db, INT64_MAX, last, runs));
        return runs->count ? NULL : no_such_run(db, "");
    }
    PROFDB_TRY(profdb_run_set_resolve(db, wanted, runs));
    profdb_run_set_keep_last(runs, last);
    return NULL;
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
    if (run->beside_calls)
        return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                "this metric of run %" PRId64 " is sampled, so it has no %s; "
                                "leave out `metric`",
                                run->id, what);
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "run %" PRId64 " records only the cost of each %s, so it has no %s; "
                            "import a trace of every call, such as `profdb record` makes",
                            run->id, run->kind == PROFDB_RUN_GRAPH ? "caller and callee" : "stack",
                            what);
}
