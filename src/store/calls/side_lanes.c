#include "store/calls/side_lanes.h"

static profdb_error *add_lane(struct profdb_side_lanes *lanes, int64_t until)
{
    PROFDB_TRY(profdb_catalog_add_lane(lanes->events->catalog, lanes->thread, &lanes->latest));
    PROFDB_TRY(PROFDB_EXTEND(&lanes->heap, lanes->heap.count + 1));
    struct profdb_busy_lane *heap = lanes->heap.items;
    size_t place = lanes->heap.count - 1;
    for (; place && heap[(place - 1) / 2].until > until; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = (struct profdb_busy_lane){until, lanes->latest};
    return NULL;
}

static void reuse_first_lane(struct profdb_side_lanes *lanes, int64_t until)
{
    struct profdb_busy_lane *heap = lanes->heap.items;
    size_t place = 0, count = lanes->heap.count;
    lanes->latest = heap[0].lane;
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1].until < heap[child].until;
        if (heap[child].until >= until)
            break;
        heap[place] = heap[child];
    }
    heap[place] = (struct profdb_busy_lane){until, lanes->latest};
}

profdb_error *profdb_side_lanes_claim(struct profdb_side_lanes *lanes,
                                      const struct profdb_span *span)
{
    if (!lanes->spool)
        PROFDB_TRY(profdb_spool_new(lanes->events->folder, &lanes->spool));
    if (!lanes->heap.count || lanes->heap.items[0].until > span->start)
        return add_lane(lanes, span->end);
    reuse_first_lane(lanes, span->end);
    return NULL;
}

profdb_error *profdb_side_lanes_add(struct profdb_side_lanes *lanes, const struct profdb_span *span)
{
    return profdb_events_spool_span(lanes->events, lanes->spool, lanes->latest, span->start, span);
}

void profdb_side_lanes_cleanup(struct profdb_side_lanes *lanes)
{
    profdb_spool_free(lanes->spool);
    free(lanes->heap.items);
}
