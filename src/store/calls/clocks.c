/* Finds which of a run's files share a clock, and so where each has the run's time 0.
 *
 * Files are taken to share one unless more than a year lies between them. That tells a
 * clock that counts from 1970 from one that counts from the start of a machine or a program.
 */
#include "store/calls/events.h"

static const int64_t longest_gap = INT64_C(365) * 24 * 60 * 60 * 1000000000;

struct extent {
    bool seen;
    int64_t first, last;
    uint32_t source;
};

static int compare_starts(const void *a, const void *b)
{
    const struct extent *left = a, *right = b;
    return PROFDB_ORDER(left->first, right->first);
}

static void measure_sources(const struct profdb_events *events, struct extent *extents)
{
    for (size_t lane = 0; lane < events->timelines.count; lane++) {
        const struct profdb_timeline *timeline = &events->timelines.items[lane];
        if (!timeline->seen)
            continue;
        uint32_t source = events->catalog->lanes.items[lane].source;
        struct extent *extent = &extents[source];
        if (!extent->seen)
            *extent = (struct extent){true, timeline->first_time, timeline->last_time, source};
        extent->first = MIN(extent->first, timeline->first_time);
        extent->last = MAX(extent->last, timeline->last_time);
    }
}

profdb_error *profdb_events_find_origins(struct profdb_events *events)
{
    size_t count = events->stats.count;
    PROFDB_AUTO(memory) struct extent *extents = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(extents, count));
    measure_sources(events, extents);
    qsort(extents, count, sizeof *extents, compare_starts);

    struct extent clock = {0}; /* of the files so far that share the latest clock */
    int64_t moved = 0;
    for (const struct extent *file = extents; file < extents + count; file++) {
        if (!file->seen)
            continue;
        if (!clock.seen)
            events->earliest = file->first;
        if (!clock.seen || file->first - clock.last > longest_gap)
            clock = *file;
        clock.last = MAX(clock.last, file->last);
        events->stats.items[file->source].origin = clock.first;
        moved += clock.first != events->earliest;
    }
    return profdb_repairs_add(
        &events->catalog->repairs,
        "file on a different clock, over a year from the others: counted from its own first event",
        moved);
}
