/* The notes on `net`, which leaves the recorder's time out, and on `cpu` and `wall`, which keep it.
 */
#include "query/data/recorder_note.h"

#include "sql/recorded.h"
#include "sql/runs.h"

#define CPU_NOTE "cpu includes the recorder's own time"
#define TAKEN_OFF_NOTE PROFDB_NET_NOTE ": the recorder's own time is taken off"

/* The most ns that the recorder added to a call, in the runs that have CPU time; 0 if none has. */
static profdb_error *find_cost_of_call(profdb *db, const struct profdb_run_set *runs, double *most)
{
    *most = 0;
    if (db->format < 2)
        return NULL;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_recorded_cost_of_call, &stmt));
    for (size_t i = 0; i < runs->count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(runs->items[i].id)));
        if (PROFDB_TRY_ROW(db, stmt))
            *most = MAX(*most, sqlite3_column_double(stmt, 0));
    }
    return NULL;
}

static profdb_error *note_net(profdb *db, const struct profdb_run_set *runs,
                              struct profdb_buffer *note)
{
    double most;
    PROFDB_TRY(profdb_metric_net_note(db, runs, note));
    PROFDB_TRY(find_cost_of_call(db, runs, &most));
    if (most > 0)
        profdb_buffer_printf(
            note, ". With --cpu it is %.0f ns a call, so small functions may still rank too high",
            most);
    return profdb_buffer_check(note);
}

/* The recorder seldom waits, so its wall time stands for its CPU time. */
static profdb_error *note_cpu(profdb *db, const struct profdb_run_set *runs,
                              struct profdb_buffer *note)
{
    double most, taken = 0;
    PROFDB_TRY(find_cost_of_call(db, runs, &most));
    if (most <= 0)
        return NULL;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_overhead, &stmt));
    for (size_t i = 0; i < runs->count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(runs->items[i].id)));
        if (PROFDB_TRY_ROW(db, stmt))
            taken += sqlite3_column_double(stmt, 1);
    }
    bool in_ms = taken >= 1e7;
    profdb_buffer_printf(note,
                         CPU_NOTE ", about %.0f ns a call and %.0f %s in all, which is nearly all "
                                  "of a small function's figure; rank those without --cpu",
                         most, taken / (in_ms ? 1e6 : 1e3), in_ms ? "ms" : "µs");
    return profdb_buffer_check(note);
}

static profdb_error *note_wall(profdb *db, const struct profdb_run_set *runs,
                               struct profdb_buffer *note)
{
    const char *fallback = NULL;
    PROFDB_TRY(profdb_metric_in_common(db, runs, &fallback));
    if (fallback)
        profdb_buffer_puts(note, PROFDB_NO_NET_NOTE);
    return profdb_buffer_check(note);
}

profdb_error *profdb_recorder_note(profdb *db, const struct profdb_metric *metric,
                                   const struct profdb_run_set *runs, struct profdb_buffer *note)
{
    if (metric->source == PROFDB_METRIC_OF_NET)
        return note_net(db, runs, note);
    if (metric->source == PROFDB_METRIC_OF_WALL)
        return note_wall(db, runs, note);
    if (metric->source == PROFDB_METRIC_OF_CPU)
        return note_cpu(db, runs, note);
    /* Stacks that were gathered or exported from recordings keep only the metric's name. */
    if (metric->scale == PROFDB_SCALE_TIME && !strcmp(metric->name, "net"))
        profdb_buffer_puts(note, TAKEN_OFF_NOTE);
    return profdb_buffer_check(note);
}

bool profdb_is_recorder_note(const char *note)
{
    return profdb_text_starts(profdb_text_of(note), PROFDB_NET_NOTE) ||
           profdb_text_starts(profdb_text_of(note), CPU_NOTE);
}

const char *profdb_recorder_note_in_general(const char *note)
{
    if (profdb_text_starts(profdb_text_of(note), PROFDB_NET_NOTE))
        return TAKEN_OFF_NOTE "; --metric wall keeps it";
    return profdb_is_recorder_note(note) ? CPU_NOTE : note;
}
