#include "query/rewrite/walk.h"

#include "query/source/plan.h"

/* A frame of the source that is still open. */
struct frame {
    struct profdb_figures figures;
    int64_t nested; /* the total of the outermost selected frames beneath it */
    uint32_t function;
    bool hidden;
    bool selected;
    bool in_scope;
    bool reported; /* as a step */
};

struct profdb_walk {
    struct profdb_question *question;
    unsigned flags;
    struct profdb_plan plan;

    PROFDB_ARRAY(struct frame) frames; /* the first stands above the roots */
    size_t reported;                   /* how many of them were */
    size_t *under_since;               /* for each `under`, the frame that matched it; 0 if none */
    size_t unders_unmet;
    bool selected_any;

    const struct profdb_visit *waiting; /* read, but not yet entered */
    bool ended;                         /* the source has */
    enum profdb_descent descent;
    uint32_t excluded_depth; /* while frames beneath an excluded one may come; else UINT32_MAX */
    struct profdb_step step;
};

static bool matches(struct profdb_selector *selector, const struct profdb_visit *visit)
{
    return profdb_selector_matches(selector, visit->function, visit->full_duration, visit->attrs);
}

static bool any_matches(const struct profdb_selectors *list, const struct profdb_visit *visit)
{
    for (size_t i = 0; i < list->count; i++)
        if (matches(list->items[i], visit))
            return true;
    return false;
}

static void meet_unders(struct profdb_walk *walk, const struct profdb_visit *visit)
{
    const struct profdb_selectors *under = &walk->question->under;
    for (size_t i = 0; walk->unders_unmet && i < under->count; i++) {
        if (!walk->under_since[i] && matches(under->items[i], visit)) {
            walk->under_since[i] = walk->frames.count;
            walk->unders_unmet--;
        }
    }
}

static void forget_unders(struct profdb_walk *walk)
{
    for (size_t i = 0; i < walk->question->under.count; i++) {
        if (walk->under_since[i] == walk->frames.count) {
            walk->under_since[i] = 0;
            walk->unders_unmet++;
        }
    }
}

static enum profdb_descent choose_descent(const struct profdb_walk *walk,
                                          const struct profdb_visit *visit, bool in_scope)
{
    const struct profdb_question *question = walk->question;
    if (!question->selector)
        return walk->unders_unmet ? PROFDB_DESCEND_SOUGHT : PROFDB_DESCEND_ALL;
    if (in_scope && !walk->plan.by_duration)
        return PROFDB_DESCEND_ALL;
    bool too_short = visit->full_duration != PROFDB_UNKNOWN &&
                     visit->full_duration < question->selector->least_duration;
    if (too_short && (!in_scope || !(question->exclude.count || question->hide.count)))
        return PROFDB_DESCEND_NONE;
    return PROFDB_DESCEND_SOUGHT;
}

static void report(struct profdb_walk *walk, const struct frame *frame,
                   const struct profdb_visit *visit)
{
    walk->step.visit = visit;
    walk->step.depth = visit ? walk->reported++ : --walk->reported;
    walk->step.function = frame->function;
    walk->step.selected = frame->selected;
    walk->step.in_scope = frame->in_scope;
}

static profdb_error *enter(struct profdb_walk *walk, const struct profdb_visit *visit,
                           bool *reported)
{
    struct profdb_question *question = walk->question;
    PROFDB_TRY(PROFDB_RESERVE(&walk->frames, walk->frames.count + 1));
    struct frame *parent = &PROFDB_LAST(&walk->frames), *frame = parent + 1;
    /* A sampled stack that only leads to others has no row, and no cost of its own. */
    bool sampled = question->dataset.kind == PROFDB_RUN_STACKS;
    int64_t self = sampled && visit->self == PROFDB_UNKNOWN ? 0 : visit->self, total = self;
    if (walk->plan.by_duration && visit->full_duration != PROFDB_UNKNOWN) {
        /* Its callers' durations include it. What is left of it goes back to them as it ends. */
        total = visit->duration;
        PROFDB_TRY(profdb_number_add(&parent->figures.total, -total));
    }
    if (any_matches(&question->exclude, visit)) {
        walk->excluded_depth = visit->depth;
        walk->descent = PROFDB_DESCEND_NONE;
        return NULL;
    }
    meet_unders(walk, visit);
    frame->figures = (struct profdb_figures){visit->calls, self, total};
    frame->nested = PROFDB_UNKNOWN;
    frame->function = visit->function;
    frame->hidden = any_matches(&question->hide, visit);
    frame->selected = !frame->hidden && !walk->unders_unmet &&
                      (!question->selector || matches(question->selector, visit));
    walk->selected_any |= frame->selected;
    frame->in_scope = frame->selected || parent->in_scope;
    frame->reported = !frame->hidden && (frame->selected || walk->flags & PROFDB_WALK_ABOVE ||
                                         (frame->in_scope && walk->flags & PROFDB_WALK_BENEATH));
    walk->frames.count++;
    walk->descent = choose_descent(walk, visit, frame->in_scope);
    if ((*reported = frame->reported))
        report(walk, frame, visit);
    return NULL;
}

static profdb_error *leave(struct profdb_walk *walk, bool *reported)
{
    struct frame *frame = &walk->frames.items[--walk->frames.count], *parent = frame - 1;
    forget_unders(walk);
    PROFDB_TRY(profdb_number_add(&parent->figures.total, frame->figures.total));
    PROFDB_TRY(
        profdb_number_add(&parent->nested, frame->selected ? frame->figures.total : frame->nested));
    if (frame->hidden)
        return profdb_number_add(&parent->figures.self, frame->figures.self);
    if (!(*reported = frame->reported))
        return NULL;
    report(walk, frame, NULL);
    walk->step.figures = frame->figures;
    if (walk->question->dataset.uncounted)
        walk->step.figures.calls = PROFDB_UNKNOWN;
    walk->step.innermost = frame->figures.total;
    return frame->nested == PROFDB_UNKNOWN
               ? NULL
               : profdb_number_add(&walk->step.innermost, -frame->nested);
}

static profdb_error *read_ahead(struct profdb_walk *walk)
{
    struct profdb_frame_source *source = walk->plan.source;
    do
        PROFDB_TRY(source->next(source, walk->descent, &walk->waiting));
    while (walk->waiting && walk->waiting->depth > walk->excluded_depth);
    walk->excluded_depth = UINT32_MAX;
    walk->ended = !walk->waiting;
    return NULL;
}

static profdb_error *check_selectors(const struct profdb_selectors *list)
{
    for (size_t i = 0; i < list->count; i++)
        PROFDB_TRY(profdb_selector_check(list->items[i]));
    return NULL;
}

static profdb_error *finish(struct profdb_walk *walk)
{
    struct profdb_question *question = walk->question;
    int64_t orphaned = walk->frames.items[0].figures.self;
    question->hid_roots =
        !question->selector && !question->under.count && orphaned != PROFDB_UNKNOWN && orphaned;
    question->selected_none = !walk->selected_any;
    if (question->selector)
        PROFDB_TRY(profdb_selector_check(question->selector));
    PROFDB_TRY(check_selectors(&question->under));
    PROFDB_TRY(check_selectors(&question->exclude));
    return check_selectors(&question->hide);
}

static profdb_error *advance(struct profdb_walk *walk, bool *reported)
{
    while (!*reported) {
        if (!walk->waiting && !walk->ended)
            PROFDB_TRY(read_ahead(walk));
        if (walk->frames.count - 1 > (walk->ended ? 0 : walk->waiting->depth))
            PROFDB_TRY(leave(walk, reported));
        else if (walk->ended)
            return finish(walk);
        else
            PROFDB_TRY(enter(walk, PROFDB_MOVE(walk->waiting), reported));
    }
    return NULL;
}

bool profdb_walk_next(struct profdb_walk *walk, const struct profdb_step **step,
                      profdb_error **error)
{
    bool reported = false;
    *error = advance(walk, &reported);
    *step = &walk->step;
    return reported && !*error;
}

int64_t profdb_walk_total(const struct profdb_walk *walk)
{
    int64_t total = walk->frames.items[0].nested;
    return total == PROFDB_UNKNOWN ? 0 : total;
}

profdb_error *profdb_walk_open(struct profdb_question *question, unsigned flags,
                               struct profdb_walk **walk)
{
    PROFDB_AUTO(walk) struct profdb_walk *made = malloc(sizeof *made);
    if (!made)
        return profdb_error_no_memory();
    *made = (struct profdb_walk){
        .question = question,
        .flags = flags,
        .under_since = calloc(question->under.count + 1, sizeof *made->under_since),
        .unders_unmet = question->under.count,
        .excluded_depth = UINT32_MAX,
    };
    if (!made->under_since)
        return profdb_error_no_memory();
    PROFDB_TRY(PROFDB_PUSH(&made->frames,
                           (struct frame){.figures = PROFDB_NO_FIGURES, .nested = PROFDB_UNKNOWN}));
    PROFDB_TRY(profdb_plan_make(question, flags, &made->plan));
    *walk = PROFDB_MOVE(made);
    return NULL;
}

void profdb_walk_free(struct profdb_walk *walk)
{
    if (!walk)
        return;
    profdb_plan_cleanup(&walk->plan);
    free(walk->frames.items);
    free(walk->under_since);
    free(walk);
}
