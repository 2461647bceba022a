/* Counting the calls of coroutines, and holding attributes until the counts can be trusted. */
#include "import/recorder/coroutine.h"

#include "base/spool.h"

void profdb_coroutines_cleanup(struct profdb_coroutines *coroutines)
{
    free(coroutines->scopes.items);
    free(coroutines->last_suspended.items);
    profdb_spool_free(coroutines->held);
}

static void note_lane(struct profdb_scope_calls *calls, uint32_t lane)
{
    if (!calls->has_lane)
        calls->lane = lane;
    calls->has_lane = true;
    calls->has_several_lanes |= calls->lane != lane;
}

void profdb_coroutines_begin(struct profdb_coroutines *coroutines, uint32_t function, uint32_t lane)
{
    coroutines->scopes.items[function].live++;
    note_lane(&coroutines->scopes.items[function], lane);
    note_lane(&coroutines->all, lane);
}

void profdb_coroutines_suspend(struct profdb_coroutines *coroutines, uint32_t function)
{
    coroutines->scopes.items[function].suspended++;
    coroutines->all.suspended++;
}

void profdb_coroutines_end_open(struct profdb_coroutines *coroutines, uint32_t function)
{
    coroutines->scopes.items[function].live--;
}

/* An end on another lane may be read before its time, so that call stays counted. */
void profdb_coroutines_end_suspended(struct profdb_coroutines *coroutines, uint32_t function,
                                     uint32_t lane)
{
    struct profdb_scope_calls *calls = &coroutines->scopes.items[function];
    if (!calls->suspended || calls->lane != lane)
        return;
    calls->live--;
    calls->suspended--;
    coroutines->all.suspended--;
}

profdb_error *profdb_coroutines_hold(struct profdb_coroutines *coroutines, struct profdb_sink *sink,
                                     uint32_t function, uint32_t lane, int64_t time,
                                     struct profdb_text attrs)
{
    if (!coroutines->held)
        PROFDB_TRY(profdb_spool_new(profdb_sink_folder(sink), &coroutines->held));
    profdb_spool_prefix(coroutines->held, PROFDB_BYTES(function));
    return profdb_spool_add(coroutines->held,
                            &(struct profdb_record){.group = lane, .key = time, .payload = attrs});
}

static bool began_only_on(const struct profdb_scope_calls *calls, uint32_t lane)
{
    return !calls->has_lane || (calls->lane == lane && !calls->has_several_lanes);
}

profdb_error *profdb_coroutines_release(struct profdb_coroutines *coroutines,
                                        struct profdb_sink *sink)
{
    if (!coroutines->held)
        return NULL;
    PROFDB_TRY(profdb_spool_sort(coroutines->held));
    for (const struct profdb_record *record; (record = profdb_spool_peek(coroutines->held));
         profdb_spool_pop(coroutines->held)) {
        uint32_t function;
        struct profdb_event event = {.type = PROFDB_EVENT_ANNOTATE,
                                     .thread = record->group,
                                     .function = PROFDB_NONE,
                                     .time = record->key,
                                     .attrs =
                                         profdb_record_split(record, &function, sizeof function)};
        const struct profdb_scope_calls *calls =
            function == PROFDB_NONE ? &coroutines->all : &coroutines->scopes.items[function];
        PROFDB_TRY(began_only_on(calls, event.thread)
                       ? profdb_sink_event(sink, &event)
                       : profdb_sink_repair(sink, PROFDB_REPAIR_NO_OWNER, 1));
    }
    return profdb_spool_check(coroutines->held);
}
