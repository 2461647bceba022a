/* The source that gives single calls, as few of them as the plan and the walk allow.
 *
 * It goes from one sought call to the next, and the frames between them come from their paths.
 * Where the walk wants everything beneath a call, that is one range of ids.
 */
#include "query/source/marks.h"
#include "query/source/open_stack.h"
#include "query/source/source.h"

struct open_call {
    int64_t id, last;
    uint32_t depth;
};

struct call_source {
    struct profdb_frame_source base;
    const struct profdb_snapshot *snapshot;
    struct profdb_call_plan plan;
    struct profdb_scan scan;
    bool whole_lanes; /* neither a selector nor `under` narrows the scope */

    int64_t next;      /* no earlier call is wanted */
    int64_t all_until; /* every call up to this one is wanted */
    PROFDB_ARRAY(struct open_call) open;
    struct profdb_open_stack stack;

    struct profdb_found_call call; /* the latest */
    struct profdb_frame frame;
    struct profdb_buffer attrs;
};

static bool find_in_lane(struct call_source *source, profdb_error **error)
{
    uint32_t wanted = source->scan.matcher.marks;
    if (source->next > source->all_until)
        wanted &= ~(uint32_t)PROFDB_MARK_ANY;
    else if (!source->plan.floor)
        wanted = PROFDB_MARK_ANY;
    return profdb_scan_find(&source->scan, source->next, INT64_MAX, wanted, &source->call, error);
}

/* Acts on what the walk wants beneath the latest call, and says whether there is another. */
static profdb_error *find_call(struct call_source *source, enum profdb_descent descent, bool *found)
{
    *found = false;
    if (source->scan.lanes_begun) {
        source->next = (descent == PROFDB_DESCEND_NONE ? source->call.last : source->call.id) + 1;
        if (descent == PROFDB_DESCEND_ALL)
            source->all_until = MAX(source->all_until, source->call.last);
        *found = PROFDB_TRY_NEXT(find_in_lane, source);
    }
    while (!*found && PROFDB_TRY_NEXT(profdb_scan_next_lane, &source->scan)) {
        source->next = 0;
        source->all_until = source->whole_lanes ? INT64_MAX : -1;
        source->open.count = 0;
        profdb_open_stack_truncate(&source->stack, 0);
        *found = PROFDB_TRY_NEXT(find_in_lane, source);
    }
    return NULL;
}

static profdb_error *open_call(struct call_source *source)
{
    const struct profdb_found_call *call = &source->call;
    while (source->open.count && PROFDB_LAST(&source->open).last < call->id)
        profdb_open_stack_truncate(&source->stack, source->open.items[--source->open.count].depth);
    PROFDB_TRY(PROFDB_PUSH(
        &source->open,
        (struct open_call){call->id, call->last, source->snapshot->paths.items[call->path].depth}));
    return source->plan.with_callers
               ? profdb_open_stack_plan(&source->stack, source->snapshot, call->path)
               : NULL;
}

static profdb_error *describe_call(struct call_source *source)
{
    struct profdb_frame *frame = &source->frame;
    PROFDB_TRY(profdb_scan_describe(&source->scan, &source->call, frame));
    if (!source->plan.in_full)
        return NULL;
    const struct open_call *open = &PROFDB_LAST(&source->open);
    bool follows_caller = source->open.count > 1 && open[-1].depth + 1 == open->depth;
    frame->callers = open->depth;
    frame->parent = follows_caller ? open[-1].id : PROFDB_UNKNOWN;
    return profdb_scan_keep_attrs(frame, &source->attrs);
}

static profdb_error *next_frame(struct profdb_frame_source *base, enum profdb_descent descent,
                                const struct profdb_frame **frame)
{
    struct call_source *source = (struct call_source *)base;
    *frame = NULL;
    if (!source->stack.ahead.count) {
        bool found;
        PROFDB_TRY(find_call(source, descent, &found));
        if (!found)
            return NULL;
        PROFDB_TRY(open_call(source));
    }
    if (source->plan.with_callers) {
        const struct profdb_path_entry *path =
            profdb_open_stack_push(&source->stack, source->snapshot);
        profdb_frame_reset(&source->frame, path->depth, path->function);
    } else {
        source->frame.depth = (uint32_t)source->open.count - 1;
    }
    *frame = &source->frame;
    return source->stack.ahead.count ? NULL : describe_call(source);
}

static void free_source(struct profdb_frame_source *base)
{
    struct call_source *source = (struct call_source *)base;
    profdb_scan_cleanup(&source->scan);
    profdb_open_stack_cleanup(&source->stack);
    profdb_buffer_cleanup(&source->attrs);
    free(source->open.items);
    free(source);
}

/* The calls that must be found wherever they are: those that can start the scope, and those that
 * can change what is selected beneath them. Where totals come from durations, excluded and hidden
 * calls must be found too, to take their time off. */
static profdb_error *choose_sought(struct call_source *source,
                                   const struct profdb_question *question)
{
    struct profdb_scan *scan = &source->scan;
    const struct profdb_call_plan *plan = &source->plan;
    PROFDB_TRY(profdb_matcher_add(&scan->matcher, NULL, plan->floor, PROFDB_MARK_ANY));
    if (question->selector)
        PROFDB_TRY(profdb_matcher_add(&scan->matcher, question->selector, plan->floor,
                                      PROFDB_MARK_SELECTED));
    PROFDB_TRY(
        profdb_scan_seek_all(scan, &question->under, !question->selector, PROFDB_MARK_UNDER));
    PROFDB_TRY(
        profdb_scan_seek_all(scan, &question->exclude, plan->by_duration, PROFDB_MARK_EXCLUDED));
    PROFDB_TRY(profdb_scan_seek_all(scan, &question->hide, plan->by_duration, PROFDB_MARK_HIDDEN));
    if (question->within)
        PROFDB_TRY(profdb_matcher_add(&scan->matcher, question->within, NULL, PROFDB_MARK_UNDER));
    if (plan->functions)
        PROFDB_TRY(
            profdb_matcher_add_functions(&scan->matcher, plan->functions, PROFDB_MARK_SPLIT));
    return profdb_scan_seek_keys(scan, PROFDB_MARK_KEY_HOLDER |
                                           (plan->above ? PROFDB_MARK_SPLIT : 0U) |
                                           (plan->only_sought ? PROFDB_MARK_SUMMED : 0U));
}

profdb_error *profdb_call_source_open(const struct profdb_question *question,
                                      const struct profdb_call_plan *plan,
                                      struct profdb_frame_source **source)
{
    struct call_source *made;
    PROFDB_TRY(PROFDB_NEW(made, .base = {next_frame, free_source}, .snapshot = question->snapshot,
                          .plan = *plan, .scan = profdb_scan_of(question),
                          .whole_lanes =
                              !question->selector && !question->under.count && !plan->only_sought));
    *source = &made->base;
    made->scan.with_starts |= plan->in_full;
    return choose_sought(made, question);
}
