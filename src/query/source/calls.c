/* The source that reads single calls, as few of them as the plan and the walk allow.
 *
 * It jumps from one sought call to the next through the index, and the frames between them come
 * from their paths. Where the walk wants everything beneath a call, that is one range of ids.
 */
#include "sql/calls.h"
#include "query/source/call_index.h"
#include "query/source/digest.h"
#include "query/source/source.h"
#include "query/source/window.h"

struct open_call {
    int64_t last;
    uint32_t depth;
};

struct call_source {
    struct profdb_frame_source base;
    const struct profdb_dataset *dataset;
    struct profdb_call_plan plan;
    bool by_cpu;
    struct profdb_cursor calls, costs;
    struct profdb_call_index index;
    struct profdb_window window;
    struct profdb_path_table paths;
    struct profdb_lineage lineage;

    struct profdb_digest digest;
    size_t digested; /* entries given so far */

    size_t lanes_begun;
    int64_t next;                        /* no earlier call is wanted */
    int64_t all_until;                   /* every call up to this one is wanted */
    PROFDB_ARRAY(struct open_call) open; /* of those that were read in detail */

    struct profdb_call call; /* the latest; unless in detail, only its id, path and self */
    int64_t full_duration;   /* its own, which is known only if it was read in detail */
    uint32_t path;
    struct profdb_visit visit;
};

static profdb_error *begin_lane(struct call_source *source)
{
    const struct profdb_lane *lane = &source->dataset->lanes.items[source->lanes_begun++];
    source->next = lane->first_call;
    source->all_until = source->plan.sought ? -1 : lane->last_call;
    source->open.count = 0;
    profdb_lineage_close(&source->lineage, 0);
    /* A range that is not there could take the index years to search. */
    if (lane->first_call <= lane->last_call)
        PROFDB_TRY(profdb_cursor_find(&source->costs, lane->last_call));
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
    *id = source->next > window->first ? source->next : window->first;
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
                          : profdb_cursor_find(&source->calls, id));
    PROFDB_TRY(profdb_call_decode(from_index ? &source->index.calls : &source->calls,
                                  source->window.lane, &source->call));
    source->full_duration = source->call.duration;
    if (source->dataset->windowed)
        PROFDB_TRY(profdb_window_clip(&source->window, &source->call));
    return profdb_path_table_find(&source->paths, source->call.path, &source->path);
}

static profdb_error *read_call(struct call_source *source, int64_t id)
{
    if (id > source->all_until || !source->plan.detailed)
        return read_in_detail(source, id);
    PROFDB_TRY(profdb_cursor_find(&source->costs, id));
    source->call.id = id;
    source->call.path = sqlite3_column_int64(source->costs.stmt, 1);
    source->call.self = sqlite3_column_int64(source->costs.stmt, 2);
    source->full_duration = PROFDB_UNKNOWN;
    PROFDB_TRY(profdb_path_table_find(&source->paths, source->call.path, &source->path));
    bool detailed = source->plan.detailed[source->paths.all.items[source->path].function];
    return detailed ? read_in_detail(source, id) : NULL;
}

/* Acts on what the walk wants beneath the latest call. */
static profdb_error *descend(struct call_source *source, enum profdb_descent descent)
{
    struct profdb_call *call = &source->call;
    bool digest = descent == PROFDB_DESCEND_ALL && source->plan.digested;
    if (descent == PROFDB_DESCEND_NONE || digest) {
        if (source->full_duration == PROFDB_UNKNOWN)
            PROFDB_TRY(profdb_call_read(&source->calls, source->window.lane, call->id, call));
        source->next = call->last + 1;
    } else if (descent == PROFDB_DESCEND_ALL && call->id > source->all_until) {
        source->all_until = call->last;
    }
    return digest ? profdb_digest_make(&source->digest, &source->paths, call) : NULL;
}

static profdb_error *open_call(struct call_source *source, int64_t id)
{
    while (source->open.count && PROFDB_LAST(&source->open).last < id)
        profdb_lineage_close(&source->lineage, source->open.items[--source->open.count].depth);
    source->next = id + 1;
    PROFDB_TRY(read_call(source, id));
    if (source->full_duration != PROFDB_UNKNOWN)
        PROFDB_TRY(PROFDB_PUSH(
            &source->open,
            (struct open_call){source->call.last, source->paths.all.items[source->path].depth}));
    if (!source->plan.with_callers)
        return NULL;
    return profdb_lineage_aim(&source->lineage, &source->paths, source->path);
}

static void describe_call(struct call_source *source)
{
    const struct profdb_call *call = &source->call;
    struct profdb_visit *visit = &source->visit;
    if (source->digested) {
        visit->calls = source->digest.entries.items[source->digested - 1].calls;
        visit->self = source->digest.entries.items[source->digested - 1].self;
        return;
    }
    visit->calls = 1;
    visit->self = source->by_cpu ? call->self_cpu : call->self;
    if (source->full_duration == PROFDB_UNKNOWN)
        return;
    visit->attrs = call->attrs;
    visit->full_duration = source->full_duration;
    visit->id = call->id;
    visit->thread = source->window.lane->id;
    visit->start = call->start;
    visit->duration = call->duration;
    visit->cpu = call->cpu;
}

/* Chooses the next call or entry of a digest, and says whether there is one. */
static profdb_error *move_on(struct call_source *source, enum profdb_descent descent, bool *found)
{
    *found = true;
    if (source->lanes_begun && !source->digested)
        PROFDB_TRY(descend(source, descent));
    if (source->digested < source->digest.entries.count)
        return profdb_lineage_aim(&source->lineage, &source->paths,
                                  source->digest.entries.items[source->digested++].path);
    source->digested = source->digest.entries.count = 0;
    int64_t id;
    PROFDB_TRY(find_call(source, &id));
    *found = id != PROFDB_UNKNOWN;
    return *found ? open_call(source, id) : NULL;
}

static profdb_error *next_frame(struct profdb_frame_source *base, enum profdb_descent descent,
                                const struct profdb_visit **visit)
{
    struct call_source *source = (struct call_source *)base;
    *visit = NULL;
    if (!source->lineage.ahead.count) {
        bool found;
        PROFDB_TRY(move_on(source, descent, &found));
        if (!found)
            return NULL;
    }
    if (source->plan.with_callers) {
        const struct profdb_path_entry *path =
            profdb_lineage_advance(&source->lineage, &source->paths);
        profdb_visit_reset(&source->visit, path->depth, path->function);
    } else {
        profdb_visit_reset(&source->visit, (uint32_t)source->open.count - 1,
                           source->paths.all.items[source->path].function);
    }
    if (!source->lineage.ahead.count)
        describe_call(source);
    *visit = &source->visit;
    return NULL;
}

static void free_source(struct profdb_frame_source *base)
{
    struct call_source *source = (struct call_source *)base;
    profdb_cursor_cleanup(&source->calls);
    profdb_cursor_cleanup(&source->costs);
    profdb_call_index_cleanup(&source->index);
    profdb_window_cleanup(&source->window);
    profdb_path_table_cleanup(&source->paths);
    profdb_lineage_cleanup(&source->lineage);
    profdb_digest_cleanup(&source->digest);
    free(source->open.items);
    free(source);
}

profdb_error *profdb_source_calls(const struct profdb_question *question,
                                  const struct profdb_call_plan *plan,
                                  struct profdb_frame_source **source)
{
    struct call_source *made = malloc(sizeof *made);
    if (!made)
        return profdb_error_no_memory();
    *made = (struct call_source){
        .base = {next_frame, free_source},
        .dataset = &question->dataset,
        .plan = *plan,
        .by_cpu = profdb_dataset_is_cpu(&question->dataset),
        .calls = profdb_call_cursor(question->db),
        .costs = {.db = question->db, .sql = profdb_sql_calls_costs_from},
        .window = {.dataset = &question->dataset, .calls = profdb_call_cursor(question->db)},
        .paths.functions = &question->functions,
    };
    if (made->by_cpu || question->dataset.windowed || !plan->with_callers) {
        made->plan.detailed = NULL;
        made->plan.digested = false;
    }
    PROFDB_AUTO(source) struct profdb_frame_source *base = &made->base;
    if (plan->sought)
        PROFDB_TRY(profdb_call_index_open(&made->index, &question->functions, plan->sought));
    *source = PROFDB_MOVE(base);
    return NULL;
}
