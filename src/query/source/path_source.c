/* The source that gives one frame for each path, from the costs in the snapshot. */
#include "query/source/source.h"

struct path_source {
    struct profdb_frame_source base;
    const struct profdb_snapshot *snapshot;
    uint32_t current; /* PROFDB_NONE before the first */
    struct profdb_frame frame;
};

static uint32_t successor(const struct profdb_snapshot *snapshot, uint32_t path,
                          enum profdb_descent descent)
{
    const struct profdb_path_cost *costs = snapshot->costs.items;
    if (path == PROFDB_NONE)
        return snapshot->first_root;
    if (descent != PROFDB_DESCEND_NONE && costs[path].first_child != PROFDB_NONE)
        return costs[path].first_child;
    while (path != PROFDB_NONE && costs[path].next_sibling == PROFDB_NONE)
        path = snapshot->paths.items[path].parent;
    return path == PROFDB_NONE ? PROFDB_NONE : costs[path].next_sibling;
}

static profdb_error *next_path(struct profdb_frame_source *base, enum profdb_descent descent,
                               const struct profdb_frame **frame)
{
    struct path_source *source = (struct path_source *)base;
    const struct profdb_snapshot *snapshot = source->snapshot;
    uint32_t path = source->current = successor(snapshot, source->current, descent);
    *frame = path == PROFDB_NONE ? NULL : &source->frame;
    if (!*frame)
        return NULL;
    profdb_frame_reset(&source->frame, snapshot->paths.items[path].depth,
                       snapshot->paths.items[path].function);
    source->frame.calls = snapshot->costs.items[path].calls;
    source->frame.self = snapshot->costs.items[path].self;
    return NULL;
}

static void free_source(struct profdb_frame_source *source)
{
    free(source);
}

profdb_error *profdb_path_source_open(const struct profdb_question *question,
                                      struct profdb_frame_source **source)
{
    struct path_source *made;
    PROFDB_TRY(
        PROFDB_NEW(made, {next_path, free_source}, question->snapshot, .current = PROFDB_NONE));
    *source = &made->base;
    return profdb_snapshot_load_costs(question->snapshot, &question->dataset);
}
