/* Sorting the steps of fibers, and replaying each fiber on a lane that is free. */
#include "import/recorder/fibers.h"

#include "base/heap.h"
#include "base/spool.h"

#define STEP_HEAD offsetof(struct profdb_recorded_step, attrs)

struct used_lane {
    int64_t until;
    uint32_t lane;
};

struct profdb_fiber_lanes {
    PROFDB_ARRAY(struct used_lane) heap; /* the first to be free is first */
};

void profdb_recorded_fibers_cleanup(struct profdb_recorded_fibers *fibers)
{
    profdb_spool_free(fibers->steps);
    for (size_t i = 0; i < fibers->lanes.count; i++)
        free(fibers->lanes.items[i].heap.items);
    free(fibers->lanes.items);
    profdb_recorded_calls_cleanup(&fibers->calls);
}

profdb_error *profdb_recorded_fibers_add(struct profdb_recorded_fibers *fibers, uint32_t fiber,
                                         uint32_t turn, const struct profdb_recorded_step *step)
{
    if (!fibers->steps)
        PROFDB_TRY(
            profdb_spool_new(profdb_sink_folder(fibers->sites->source->sink), &fibers->steps));
    profdb_spool_prefix(fibers->steps, (struct profdb_text){(const char *)step, STEP_HEAD});
    return profdb_spool_add(
        fibers->steps,
        &(struct profdb_record){.group = fiber, .key = turn, .payload = step->attrs});
}

static bool is_free_sooner(struct used_lane a, struct used_lane b)
{
    return a.until < b.until;
}

/* Inherited calls must be the first of their lane. */
static profdb_error *claim_lane(struct profdb_recorded_fibers *fibers,
                                const struct profdb_recorded_step *step)
{
    PROFDB_TRY(PROFDB_EXTEND(&fibers->lanes, (size_t)step->thread + 1));
    struct profdb_fiber_lanes *lanes = &fibers->lanes.items[step->thread];
    if (step->action == PROFDB_STEP_INHERIT || !lanes->heap.count ||
        lanes->heap.items[0].until >= step->time)
        return profdb_sink_lane(fibers->sites->source->sink, step->thread, &fibers->calls.lane);
    fibers->calls.lane = lanes->heap.items[0].lane;
    lanes->heap.items[0] = PROFDB_LAST(&lanes->heap);
    lanes->heap.count--;
    PROFDB_HEAP_SIFT_DOWN(lanes->heap.items, lanes->heap.count, 0, is_free_sooner);
    return NULL;
}

static profdb_error *replay_fiber(struct profdb_recorded_fibers *fibers, uint32_t fiber)
{
    struct profdb_recorded_calls *calls = &fibers->calls;
    *calls = (struct profdb_recorded_calls){
        .sites = fibers->sites, .open = calls->open, .attrs = calls->attrs};
    uint32_t thread = PROFDB_NONE;
    for (const struct profdb_record *record;
         (record = profdb_spool_peek_group(fibers->steps, fiber));
         profdb_spool_pop(fibers->steps)) {
        struct profdb_recorded_step step;
        step.attrs = profdb_record_split(record, &step, STEP_HEAD);
        if (thread == PROFDB_NONE && step.action != PROFDB_STEP_PASS) {
            thread = step.thread;
            PROFDB_TRY(claim_lane(fibers, &step));
        }
        PROFDB_TRY(profdb_recorded_calls_apply(calls, &step));
    }
    if (thread == PROFDB_NONE)
        return NULL;
    PROFDB_TRY(profdb_recorded_calls_end(calls));
    struct profdb_fiber_lanes *lanes = &fibers->lanes.items[thread];
    PROFDB_TRY(PROFDB_PUSH(&lanes->heap, (struct used_lane){calls->now.time, calls->lane}));
    PROFDB_HEAP_SIFT_UP(lanes->heap.items, lanes->heap.count - 1, is_free_sooner);
    return NULL;
}

profdb_error *profdb_recorded_fibers_replay(struct profdb_recorded_fibers *fibers)
{
    if (!fibers->steps)
        return NULL;
    PROFDB_TRY(profdb_spool_sort(fibers->steps));
    for (const struct profdb_record *record; (record = profdb_spool_peek(fibers->steps));)
        PROFDB_TRY(replay_fiber(fibers, record->group));
    return profdb_spool_check(fibers->steps);
}
