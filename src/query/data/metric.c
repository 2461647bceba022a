#include "query/data/metric.h"

#include "query/data/decimal_places.h"
#include "query/data/known_names.h"
#include "sql/runs.h"

#include <inttypes.h>

void profdb_metric_cleanup(struct profdb_metric *metric)
{
    free(metric->name);
    free(metric->unit);
}

static char *copy_of(struct profdb_text text)
{
    return strndup(text.length ? text.data : "", text.length);
}

profdb_error *profdb_metric_set(struct profdb_metric *metric, struct profdb_text name,
                                struct profdb_text unit)
{
    profdb_metric_cleanup(metric);
    metric->name = copy_of(name);
    metric->unit = copy_of(unit);
    metric->scale = profdb_unit_scale(unit);
    metric->fraction_digits = profdb_unit_fraction_digits(unit);
    return metric->name && metric->unit ? NULL : profdb_error_no_memory();
}

/* The metric is named after the key, so a `name` that repeats it is no conflict. */
static profdb_error *find_summed(profdb *db, struct profdb_run *run, const char *name,
                                 const char *sum, struct profdb_metric *metric)
{
    struct profdb_text key = profdb_text_of(sum);
    profdb_text_strip_prefix(&key, "$.");
    if (name && !profdb_text_is(key, name))
        return PROFDB_BAD_USAGE("`metric` and `sum` both say what to measure; give one of them");
    if (run->kind != PROFDB_RUN_CALLS)
        return NULL;
    struct profdb_decimal_places places;
    PROFDB_TRY(profdb_decimal_places_find(db, run->id, key.data, &places));
    metric->source = PROFDB_METRIC_OF_KEY;
    metric->rounded = places.rounded;
    run->fraction_digits = places.count;
    run->lacks_sum = places.no_numbers;
    return profdb_metric_set(metric, key, profdb_text_of(profdb_unit_of_counts(places.count)));
}

static enum profdb_metric_source source_of(const struct profdb_run *run, struct profdb_text name)
{
    return run->kind != PROFDB_RUN_CALLS  ? PROFDB_METRIC_OF_STACKS
           : profdb_text_is(name, "wall") ? PROFDB_METRIC_OF_WALL
           : profdb_text_is(name, "net")  ? PROFDB_METRIC_OF_NET
           : profdb_text_is(name, "cpu")  ? PROFDB_METRIC_OF_CPU
                                          : PROFDB_METRIC_OF_STACKS;
}

profdb_error *profdb_metric_find(profdb *db, struct profdb_run *run, const char *name,
                                 const char *sum, struct profdb_metric *metric)
{
    if (run->beside_calls)
        *run = (struct profdb_run){run->id, .kind = PROFDB_RUN_CALLS};
    if (sum)
        return find_summed(db, run, name, sum, metric);
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(db, profdb_sql_runs_metrics, &stmt, profdb_sql_integer(run->id)));
    while (PROFDB_TRY_ROW(db, stmt)) {
        struct profdb_text stored = profdb_sql_column_text(stmt, 0);
        if (name && !profdb_text_is(stored, name))
            continue;
        PROFDB_TRY(profdb_metric_set(metric, stored, profdb_sql_column_text(stmt, 2)));
        metric->source = source_of(run, stored);
        run->beside_calls =
            run->kind == PROFDB_RUN_CALLS && metric->source == PROFDB_METRIC_OF_STACKS;
        if (run->beside_calls)
            run->kind = PROFDB_RUN_STACKS;
        run->metric = sqlite3_column_int64(stmt, 1);
        run->fraction_digits = metric->fraction_digits;
        break;
    }
    return NULL;
}

profdb_error *profdb_metric_in_common(profdb *db, const struct profdb_run_set *runs,
                                      const char **name)
{
    if (runs->count < 2)
        return NULL;
    bool has_net = false, has_wall = false;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_metrics, &stmt));
    for (size_t i = 0; i < runs->count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(runs->items[i].id)));
        if (!PROFDB_TRY_ROW(db, stmt))
            continue;
        has_net |= profdb_text_is(profdb_sql_column_text(stmt, 0), "net");
        has_wall |= profdb_text_is(profdb_sql_column_text(stmt, 0), "wall");
    }
    if (has_net && has_wall)
        *name = "wall";
    return NULL;
}

profdb_error *profdb_metric_net_note(profdb *db, const struct profdb_run_set *runs,
                                     struct profdb_buffer *note)
{
    double wall = 0, taken = 0;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_overhead, &stmt));
    for (size_t i = 0; i < runs->count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(runs->items[i].id)));
        if (PROFDB_TRY_ROW(db, stmt)) {
            wall += sqlite3_column_double(stmt, 0);
            taken += sqlite3_column_double(stmt, 1);
        }
    }
    bool in_ms = taken >= 1e7;
    profdb_buffer_printf(note, PROFDB_NET_NOTE ": the recorder's own time, %.0f %s or %.0f%% of ",
                         taken / (in_ms ? 1e6 : 1e3), in_ms ? "ms" : "µs",
                         wall > 0 ? 100 * taken / wall : 0);
    if (runs->count == 1)
        profdb_buffer_printf(note, "run %" PRId64, runs->items->id);
    else
        profdb_buffer_puts(note, "the runs");
    profdb_buffer_puts(note, ", is taken off; --metric wall keeps it");
    return profdb_buffer_check(note);
}

profdb_error *profdb_metric_missing(profdb *db, const struct profdb_run *run, const char *name,
                                    const char *sum)
{
    if (sum)
        return profdb_run_lacks(run, "single calls whose attributes `sum` could add up");
    PROFDB_AUTO(intern) struct profdb_intern choices = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    PROFDB_TRY(profdb_known_names_query(&choices, db, profdb_sql_runs_metrics, run->id));
    PROFDB_TRY(profdb_known_names_write(&choices, &list));
    if (!name || !list.length)
        return profdb_database_damaged(db, "a run has no metric");
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND, "run %" PRId64 " has no metric '%s'; it has %s",
                            run->id, name, list.data);
}

profdb_error *profdb_metric_note_lacking(const struct profdb_metric *metric,
                                         const struct profdb_run_set *runs,
                                         struct profdb_intern *notes)
{
    PROFDB_AUTO(intern) struct profdb_intern ids = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    for (size_t i = 0; i < runs->count && profdb_intern_count(&ids) <= PROFDB_MOST_KNOWN_NAMES; i++)
        if (runs->items[i].lacks_sum)
            PROFDB_TRY(profdb_intern_printf(&ids, "%" PRId64, runs->items[i].id));
    if (!profdb_intern_count(&ids))
        return NULL;
    PROFDB_TRY(profdb_known_names_write(&ids, &list));
    return profdb_intern_printf(
        notes, "no number for '%s' was recorded in %s %s, so it counts as 0 there", metric->name,
        profdb_intern_count(&ids) == 1 ? "run" : "runs", list.data);
}

bool profdb_metric_merge(struct profdb_metric *merged, struct profdb_metric *other)
{
    bool both_counts = merged->fraction_digits >= 0 && other->fraction_digits >= 0;
    if (merged->name && (strcmp(merged->name, other->name) != 0 ||
                         (!both_counts && strcmp(merged->unit, other->unit) != 0)))
        return false;
    merged->rounded = other->rounded |= merged->rounded;
    if (!merged->name || other->fraction_digits > merged->fraction_digits) {
        struct profdb_metric replaced = *merged;
        *merged = *other;
        *other = replaced;
    }
    return true;
}

profdb_error *profdb_metric_convert(const struct profdb_metric *metric,
                                    const struct profdb_run *run, int64_t *cost)
{
    for (int digits = run->fraction_digits; digits < metric->fraction_digits; digits++)
        PROFDB_TRY(profdb_number_multiply(cost, 10));
    return NULL;
}

profdb_error *profdb_metric_names(profdb *db, const struct profdb_run_set *runs,
                                  struct profdb_intern *names)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_AUTO(intern) struct profdb_intern seen = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(size_t) run_counts = {0};
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_metrics, &stmt));
    uint32_t id;
    for (size_t i = runs->count; i-- > 0;) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(runs->items[i].id)));
        while (PROFDB_TRY_ROW(db, stmt)) {
            PROFDB_TRY(profdb_intern_add(&seen, profdb_sql_column_text(stmt, 0), &id));
            PROFDB_TRY(PROFDB_EXTEND(&run_counts, (size_t)id + 1));
            run_counts.items[id]++;
        }
    }
    for (uint32_t i = 0; i < run_counts.count; i++)
        if (run_counts.items[i] == runs->count)
            PROFDB_TRY(profdb_intern_add(names, profdb_intern_text(&seen, i), &id));
    return NULL;
}
