#include "store/calls/side_lanes.h"

#include "base/heap.h"

static bool is_free_sooner(struct profdb_busy_lane a, struct profdb_busy_lane b)
{
    return a.until < b.until;
}

profdb_error *profdb_side_lanes_claim(struct profdb_side_lanes *lanes,
                                      const struct profdb_span *span)
{
    if (!lanes->spool)
        PROFDB_TRY(profdb_spool_new(lanes->events->folder, &lanes->spool));
    if (lanes->heap.count && lanes->heap.items[0].until <= span->start) {
        lanes->latest = lanes->heap.items[0].lane;
        lanes->heap.items[0].until = span->end;
        PROFDB_HEAP_SIFT_DOWN(lanes->heap.items, lanes->heap.count, 0, is_free_sooner);
        return NULL;
    }
    PROFDB_TRY(profdb_catalog_add_lane(lanes->events->catalog, lanes->thread, &lanes->latest));
    PROFDB_TRY(PROFDB_PUSH(&lanes->heap, (struct profdb_busy_lane){span->end, lanes->latest}));
    PROFDB_HEAP_SIFT_UP(lanes->heap.items, lanes->heap.count - 1, is_free_sooner);
    return NULL;
}

void profdb_side_lanes_cleanup(struct profdb_side_lanes *lanes)
{
    profdb_spool_free(lanes->spool);
    free(lanes->heap.items);
}
