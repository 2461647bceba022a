#include "query/rewrite/walk.h"

/* A frame of the source that is still open. */
struct open_frame {
    struct profdb_figures figures;
    int64_t nested; /* the total of the outermost selected frames beneath it */
    int64_t within; /* as in struct profdb_step */
    uint32_t function;
    bool has_innermost; /* it has a recorded cost that is in no selected frame beneath it */
    bool hidden;
    bool selected;
    bool in_scope;
    bool given; /* the caller of the walk gets steps for it */
};

struct profdb_walk {
    struct profdb_question *question;
    unsigned flags;
    struct profdb_plan plan;

    PROFDB_ARRAY(struct open_frame)
    frames;                   /* the first is not a real frame, but the parent of roots */
    size_t given;             /* how many of those were given as steps */
    size_t *under_matched_at; /* for each `under`, the outermost match in `frames`, or 0 */
    size_t unders_unmatched;
    bool selected_any;

    const struct profdb_frame *waiting; /* read from the source, but not yet entered */
    bool ended;                         /* the source has no more frames */
    enum profdb_descent descent;
    uint32_t excluded_depth; /* deeper frames are beneath an excluded one; or UINT32_MAX */
    struct profdb_step step;
};

static void match_unders(struct profdb_walk *walk, const struct profdb_frame *frame)
{
    const struct profdb_selectors *under = &walk->question->under;
    for (size_t i = 0; walk->unders_unmatched && i < under->count; i++) {
        if (!walk->under_matched_at[i] && profdb_selector_matches(under->items[i], frame)) {
            walk->under_matched_at[i] = walk->frames.count;
            walk->unders_unmatched--;
        }
    }
}

static void unmatch_unders(struct profdb_walk *walk)
{
    for (size_t i = 0; i < walk->question->under.count; i++) {
        if (walk->under_matched_at[i] == walk->frames.count) {
            walk->under_matched_at[i] = 0;
            walk->unders_unmatched++;
        }
    }
}

/* Tells the source what it may skip. */
static enum profdb_descent choose_descent(const struct profdb_walk *walk, bool in_scope)
{
    bool all = walk->question->selector ? in_scope : !walk->unders_unmatched;
    return all && !walk->plan.only_sought ? PROFDB_DESCEND_ALL : PROFDB_DESCEND_SOUGHT;
}

static void set_step(struct profdb_walk *walk, const struct open_frame *open,
                     const struct profdb_frame *frame)
{
    walk->step.frame = frame;
    walk->step.depth = frame ? walk->given++ : --walk->given;
    walk->step.function = open->function;
    walk->step.within = open->within;
    walk->step.selected = open->selected;
    walk->step.in_scope = open->in_scope;
}

static profdb_error *enter(struct profdb_walk *walk, const struct profdb_frame *frame, bool *given)
{
    struct profdb_question *question = walk->question;
    PROFDB_TRY(PROFDB_RESERVE(&walk->frames, walk->frames.count + 1));
    struct open_frame *parent = &PROFDB_LAST(&walk->frames), *open = parent + 1;
    /* Table `cost` has no row for a stack that was never sampled itself, so its self cost is 0. */
    bool sampled = question->dataset.kind == PROFDB_RUN_STACKS;
    int64_t self = sampled && frame->self == PROFDB_UNKNOWN ? 0 : frame->self, total = self;
    if (walk->plan.by_duration && frame->described) {
        /* The parent's duration includes this call's. That is taken off here, and leave() adds back
         * whatever is not excluded. */
        total = frame->total;
        PROFDB_TRY(profdb_number_add(&parent->figures.total, -profdb_number_or_zero(total)));
    }
    PROFDB_TRY(profdb_question_enter(question, frame));
    if (profdb_selectors_match(&question->exclude, frame)) {
        walk->excluded_depth = frame->depth;
        walk->descent = PROFDB_DESCEND_NONE;
        return NULL;
    }
    match_unders(walk, frame);
    open->figures = (struct profdb_figures){frame->calls, self, total};
    open->nested = PROFDB_UNKNOWN;
    open->has_innermost = total != PROFDB_UNKNOWN;
    open->function = frame->function;
    open->within =
        question->within && frame->described && profdb_selector_matches(question->within, frame)
            ? frame->id
            : parent->within;
    open->hidden = profdb_selectors_match(&question->hide, frame);
    open->selected = !open->hidden && !walk->unders_unmatched &&
                     (!question->selector || profdb_selector_matches(question->selector, frame));
    walk->selected_any |= open->selected;
    open->in_scope = open->selected || parent->in_scope;
    open->given = !open->hidden && (open->selected || walk->flags & PROFDB_WALK_ABOVE ||
                                    (open->in_scope && walk->flags & PROFDB_WALK_BENEATH));
    walk->frames.count++;
    walk->descent = choose_descent(walk, open->in_scope);
    if ((*given = open->given))
        set_step(walk, open, frame);
    return NULL;
}

static profdb_error *leave(struct profdb_walk *walk, bool *given)
{
    struct open_frame *open = &walk->frames.items[--walk->frames.count], *parent = open - 1;
    unmatch_unders(walk);
    PROFDB_TRY(profdb_number_add(&parent->figures.total, open->figures.total));
    PROFDB_TRY(
        profdb_number_add(&parent->nested, open->selected ? open->figures.total : open->nested));
    parent->has_innermost |= open->has_innermost && !open->selected;
    if (open->hidden)
        return profdb_number_add(&parent->figures.self, open->figures.self);
    if (!(*given = open->given))
        return NULL;
    set_step(walk, open, NULL);
    walk->step.figures = open->figures;
    if (walk->question->dataset.uncounted)
        walk->step.figures.calls = PROFDB_UNKNOWN;
    walk->step.innermost = open->has_innermost ? open->figures.total : PROFDB_UNKNOWN;
    return open->nested == PROFDB_UNKNOWN || !open->has_innermost
               ? NULL
               : profdb_number_add(&walk->step.innermost, -open->nested);
}

static profdb_error *read_ahead(struct profdb_walk *walk)
{
    struct profdb_frame_source *source = walk->plan.source;
    PROFDB_TRY(profdb_task_poll(&walk->question->db->task));
    do
        PROFDB_TRY(source->next(source, walk->descent, &walk->waiting));
    while (walk->waiting && walk->waiting->depth > walk->excluded_depth);
    walk->excluded_depth = UINT32_MAX;
    walk->ended = !walk->waiting;
    return NULL;
}

static profdb_error *finish(struct profdb_walk *walk)
{
    struct profdb_question *question = walk->question;
    int64_t hidden_root_self = walk->frames.items[0].figures.self;
    question->hid_roots = !question->selector && !question->under.count &&
                          hidden_root_self != PROFDB_UNKNOWN && hidden_root_self;
    question->selected_none = !walk->selected_any;
    return profdb_question_check(question);
}

static profdb_error *advance(struct profdb_walk *walk, bool *given)
{
    while (!*given) {
        if (!walk->waiting && !walk->ended)
            PROFDB_TRY(read_ahead(walk));
        if (walk->frames.count - 1 > (walk->ended ? 0 : walk->waiting->depth))
            PROFDB_TRY(leave(walk, given));
        else if (walk->ended)
            return finish(walk);
        else
            PROFDB_TRY(enter(walk, PROFDB_MOVE(walk->waiting), given));
    }
    return NULL;
}

bool profdb_walk_next(struct profdb_walk *walk, const struct profdb_step **step,
                      profdb_error **error)
{
    bool given = false;
    *error = advance(walk, &given);
    *step = &walk->step;
    return given && !*error;
}

void profdb_walk_skip(struct profdb_walk *walk)
{
    walk->excluded_depth = walk->step.frame->depth;
    walk->descent = PROFDB_DESCEND_NONE;
}

void profdb_walk_set_floor(struct profdb_walk *walk, enum profdb_sort sort, int64_t least)
{
    profdb_plan_set_floor(&walk->plan, walk->question, sort, least);
}

void profdb_walk_keep_share(struct profdb_walk *walk, double share)
{
    walk->plan.floor.kept_share = share;
}

int64_t profdb_walk_total(const struct profdb_walk *walk)
{
    return profdb_number_or_zero(walk->frames.items[0].nested);
}

static profdb_error *open_walk(struct profdb_question *question, unsigned flags,
                               const bool *functions, struct profdb_walk **walk)
{
    PROFDB_AUTO(walk) struct profdb_walk *made = NULL;
    PROFDB_TRY(PROFDB_NEW(made, .question = question, .flags = flags, .plan.functions = functions,
                          .unders_unmatched = question->under.count, .excluded_depth = UINT32_MAX));
    PROFDB_TRY(PROFDB_ALLOCATE(made->under_matched_at, question->under.count));
    PROFDB_TRY(PROFDB_PUSH(&made->frames, (struct open_frame){.figures = PROFDB_NO_FIGURES,
                                                              .nested = PROFDB_UNKNOWN,
                                                              .within = PROFDB_UNKNOWN}));
    PROFDB_TRY(profdb_plan_make(question, flags, &made->plan));
    *walk = PROFDB_MOVE(made);
    return NULL;
}

profdb_error *profdb_walk_open(struct profdb_question *question, unsigned flags,
                               struct profdb_walk **walk)
{
    return open_walk(question, flags, NULL, walk);
}

profdb_error *profdb_walk_open_seeking(struct profdb_question *question, const bool *functions,
                                       struct profdb_walk **walk)
{
    return open_walk(question, PROFDB_WALK_BENEATH | PROFDB_WALK_ATTRS, functions, walk);
}

void profdb_walk_free(struct profdb_walk *walk)
{
    if (!walk)
        return;
    profdb_plan_cleanup(&walk->plan);
    free(walk->frames.items);
    free(walk->under_matched_at);
    free(walk);
}
