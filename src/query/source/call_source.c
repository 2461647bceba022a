/* The source that reads single calls, as few of them as the plan and the walk allow.
 *
 * It jumps from one sought call to the next through the index, and the frames between them come
 * from their paths. Where the walk wants everything beneath a call, that is one range of ids.
 */
#include "query/source/call_index.h"
#include "query/source/open_stack.h"
#include "query/source/source.h"
#include "query/source/subtree_sums.h"
#include "query/source/window.h"
#include "sql/calls.h"

struct open_call {
    int64_t last;
    uint32_t depth;
};

struct call_source {
    struct profdb_frame_source base;
    const struct profdb_dataset *dataset;
    struct profdb_call_plan plan;
    bool by_cpu;
    struct profdb_id_cursor calls, costs;
    struct profdb_call_index index;
    struct profdb_window window;
    struct profdb_path_reader paths;
    struct profdb_open_stack stack;

    struct profdb_subtree_sums sums;
    size_t sums_given; /* how many of those have been given as frames */

    struct profdb_progress *progress;
    int64_t earlier_calls; /* in the lanes before the current one */
    size_t lanes_begun;
    int64_t next;                        /* no earlier call is wanted */
    int64_t all_until;                   /* every call up to this one is wanted */
    PROFDB_ARRAY(struct open_call) open; /* of those that were read in detail */

    struct profdb_call call; /* the latest; unless in detail, only its id, path and self */
    int64_t full_duration;   /* its own, which is known only if it was read in detail */
    uint32_t path;
    struct profdb_frame frame;
};

static int64_t calls_of(const struct profdb_lane *lane)
{
    return lane && lane->last_call >= lane->first_call ? lane->last_call - lane->first_call + 1 : 0;
}

static profdb_error *begin_lane(struct call_source *source)
{
    source->earlier_calls += calls_of(source->window.lane);
    const struct profdb_lane *lane = &source->dataset->lanes.items[source->lanes_begun++];
    source->next = lane->first_call;
    source->all_until = source->plan.sought ? -1 : lane->last_call;
    source->open.count = 0;
    profdb_open_stack_truncate(&source->stack, 0);
    /* In a damaged file the range may be huge and empty, and searching it would never end. */
    if (lane->first_call <= lane->last_call)
        PROFDB_TRY(profdb_id_cursor_find(&source->costs, lane->last_call));
    return profdb_window_place(&source->window, lane);
}

/* Sets `*id` to the next call wanted in this lane, or to PROFDB_UNKNOWN. */
static profdb_error *find_in_lane(struct call_source *source, int64_t *id)
{
    struct profdb_window *window = &source->window;
    while (window->under_way.count) {
        *id = window->under_way.items[--window->under_way.count];
        if (*id >= source->next)
            return NULL;
    }
    *id = MAX(source->next, window->first);
    if (*id > source->all_until && source->plan.sought)
        PROFDB_TRY(profdb_call_index_seek(&source->index, id, window->last));
    if (*id > window->last)
        *id = PROFDB_UNKNOWN;
    return NULL;
}

static profdb_error *find_call(struct call_source *source, int64_t *id)
{
    *id = PROFDB_UNKNOWN;
    if (source->lanes_begun)
        PROFDB_TRY(find_in_lane(source, id));
    while (*id == PROFDB_UNKNOWN && source->lanes_begun < source->dataset->lanes.count) {
        PROFDB_TRY(begin_lane(source));
        PROFDB_TRY(find_in_lane(source, id));
    }
    return NULL;
}

static profdb_error *read_in_detail(struct call_source *source, int64_t id)
{
    bool from_index = id > source->all_until && id >= source->window.first;
    PROFDB_TRY(from_index ? profdb_call_index_fetch(&source->index, id)
                          : profdb_id_cursor_find(&source->calls, id));
    PROFDB_TRY(profdb_call_decode(from_index ? &source->index.calls : &source->calls,
                                  source->window.lane, &source->call));
    source->full_duration = source->call.duration;
    if (source->dataset->windowed)
        PROFDB_TRY(profdb_window_clip(&source->window, &source->call));
    return profdb_path_reader_find(&source->paths, source->call.path, &source->path);
}

static profdb_error *read_call(struct call_source *source, int64_t id)
{
    if (id > source->all_until || !source->plan.detailed)
        return read_in_detail(source, id);
    PROFDB_TRY(profdb_id_cursor_find(&source->costs, id));
    source->call.id = id;
    source->call.path = sqlite3_column_int64(source->costs.stmt, 1);
    source->call.self = sqlite3_column_int64(source->costs.stmt, 2);
    source->full_duration = PROFDB_UNKNOWN;
    PROFDB_TRY(profdb_path_reader_find(&source->paths, source->call.path, &source->path));
    bool detailed =
        source->plan.detailed[source->paths.snapshot->paths.items[source->path].function];
    return detailed ? read_in_detail(source, id) : NULL;
}

/* Acts on what the walk wants beneath the latest call. */
static profdb_error *descend(struct call_source *source, enum profdb_descent descent)
{
    struct profdb_call *call = &source->call;
    bool summed = descent == PROFDB_DESCEND_ALL && source->plan.sums_suffice;
    if (descent == PROFDB_DESCEND_NONE || summed) {
        if (source->full_duration == PROFDB_UNKNOWN)
            PROFDB_TRY(profdb_call_read(&source->calls, source->window.lane, call->id, call));
        source->next = call->last + 1;
    } else if (descent == PROFDB_DESCEND_ALL && call->id > source->all_until) {
        source->all_until = call->last;
    }
    return summed ? profdb_subtree_sums_read(&source->sums, &source->paths, call) : NULL;
}

static profdb_error *open_call(struct call_source *source, int64_t id)
{
    while (source->open.count && PROFDB_LAST(&source->open).last < id)
        profdb_open_stack_truncate(&source->stack, source->open.items[--source->open.count].depth);
    source->next = id + 1;
    source->progress->done = source->earlier_calls + id - source->window.lane->first_call;
    PROFDB_TRY(read_call(source, id));
    if (source->full_duration != PROFDB_UNKNOWN)
        PROFDB_TRY(PROFDB_PUSH(
            &source->open,
            (struct open_call){source->call.last,
                               source->paths.snapshot->paths.items[source->path].depth}));
    if (!source->plan.with_callers)
        return NULL;
    return profdb_open_stack_plan(&source->stack, source->paths.snapshot, source->path);
}

static void describe_call(struct call_source *source)
{
    const struct profdb_call *call = &source->call;
    struct profdb_frame *frame = &source->frame;
    if (source->sums_given) {
        frame->calls = source->sums.entries.items[source->sums_given - 1].calls;
        frame->self = source->sums.entries.items[source->sums_given - 1].self;
        return;
    }
    frame->calls = 1;
    frame->self = source->by_cpu ? call->self_cpu : call->self;
    if (source->full_duration == PROFDB_UNKNOWN)
        return;
    frame->attrs = call->attrs;
    frame->full_duration = source->full_duration;
    frame->id = call->id;
    frame->thread = source->window.lane->id;
    frame->start = call->start;
    frame->duration = call->duration;
    frame->cpu = call->cpu;
}

/* Chooses the next call, or the next sum of calls, and says whether there is one. */
static profdb_error *move_on(struct call_source *source, enum profdb_descent descent, bool *found)
{
    *found = true;
    if (source->lanes_begun && !source->sums_given)
        PROFDB_TRY(descend(source, descent));
    if (source->sums_given < source->sums.entries.count)
        return profdb_open_stack_plan(&source->stack, source->paths.snapshot,
                                      source->sums.entries.items[source->sums_given++].path);
    source->sums_given = source->sums.entries.count = 0;
    int64_t id;
    PROFDB_TRY(find_call(source, &id));
    *found = id != PROFDB_UNKNOWN;
    return *found ? open_call(source, id) : NULL;
}

static profdb_error *next_frame(struct profdb_frame_source *base, enum profdb_descent descent,
                                const struct profdb_frame **frame)
{
    struct call_source *source = (struct call_source *)base;
    *frame = NULL;
    if (!source->stack.ahead.count) {
        bool found;
        PROFDB_TRY(move_on(source, descent, &found));
        if (!found)
            return NULL;
    }
    if (source->plan.with_callers) {
        const struct profdb_path_entry *path =
            profdb_open_stack_push(&source->stack, source->paths.snapshot);
        profdb_frame_reset(&source->frame, path->depth, path->function);
    } else {
        profdb_frame_reset(&source->frame, (uint32_t)source->open.count - 1,
                           source->paths.snapshot->paths.items[source->path].function);
    }
    if (!source->stack.ahead.count)
        describe_call(source);
    *frame = &source->frame;
    return NULL;
}

static void free_source(struct profdb_frame_source *base)
{
    struct call_source *source = (struct call_source *)base;
    profdb_id_cursor_cleanup(&source->calls);
    profdb_id_cursor_cleanup(&source->costs);
    profdb_call_index_cleanup(&source->index);
    profdb_window_cleanup(&source->window);
    profdb_path_reader_cleanup(&source->paths);
    profdb_open_stack_cleanup(&source->stack);
    profdb_subtree_sums_cleanup(&source->sums);
    free(source->open.items);
    free(source);
}

profdb_error *profdb_call_source_open(const struct profdb_question *question,
                                      const struct profdb_call_plan *plan,
                                      struct profdb_frame_source **source)
{
    struct call_source *made;
    PROFDB_TRY(PROFDB_NEW(
        made, .base = {next_frame, free_source}, .dataset = &question->dataset, .plan = *plan,
        .progress = &question->db->task.progress,
        .by_cpu = question->dataset.metric.source == PROFDB_METRIC_OF_CPU,
        .calls = profdb_call_cursor(question->db),
        .costs = {.db = question->db, .sql = profdb_sql_calls_costs_from},
        .window = {.dataset = &question->dataset, .calls = profdb_call_cursor(question->db)},
        .paths.snapshot = question->snapshot));
    *source = &made->base;
    /* Reading only a call's path and self wall time is not enough for CPU time or for a window. Nor
     * is it without the callers, since a call's depth then comes from the ranges of open calls. */
    if (made->by_cpu || question->dataset.windowed || !plan->with_callers) {
        made->plan.detailed = NULL;
        made->plan.sums_suffice = false;
    }
    *made->progress = (struct profdb_progress){.stage = PROFDB_STAGE_ANSWERING};
    for (size_t i = 0; i < question->dataset.lanes.count; i++)
        PROFDB_TRY(
            profdb_number_add(&made->progress->total, calls_of(&question->dataset.lanes.items[i])));
    return plan->sought ? profdb_call_index_open(&made->index, question->snapshot, plan->sought)
                        : NULL;
}
