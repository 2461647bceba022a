/* The `calls` report: single calls, slowest first.
 *
 * Where the figures of the others can be had in a cheaper way, the walk skips every call that is
 * smaller than the worst of those that it has found so far.
 */
#include "query/answers.h"
#include "query/reports/every_call.h"
#include "query/rewrite/walk.h"
#include "query/rows/call_listing.h"
#include "query/scan/tally.h"

/* How the selected calls are counted and added up. */
enum counting {
    BY_WALK,   /* which then gives every one */
    BY_STACKS, /* from the sums of their stacks, before the walk */
    BY_TALLY,  /* after it */
};

struct open_call {
    int64_t fields[PROFDB_CALL_FIELDS];
    size_t attrs; /* where they start in `open_attrs` */
};

struct listing {
    struct profdb_question *question;
    struct profdb_call_listing *rows;
    PROFDB_ARRAY(struct open_call) open;
    struct profdb_buffer open_attrs;
    bool nested; /* some selected call is beneath another */
    enum counting counting;
    int64_t total;
    int64_t without_self, without_total; /* how many of the others have no such cost recorded */
    struct profdb_rank last_shown;
    PROFDB_ARRAY(int64_t) shown; /* their ids, if the tally needs them */
};

static void profdb_listing_cleanup(struct listing *listing)
{
    free(listing->open.items);
    free(listing->shown.items);
    profdb_buffer_cleanup(&listing->open_attrs);
    profdb_call_listing_free(listing->rows);
}

static bool sorts_by_self(const struct listing *listing)
{
    return listing->question->query.sort == PROFDB_SORT_SELF;
}

static struct profdb_rank rank_of(const struct listing *listing, const int64_t *fields)
{
    return (struct profdb_rank){
        fields[sorts_by_self(listing) ? PROFDB_CALL_SELF : PROFDB_CALL_TOTAL],
        fields[PROFDB_CALL_ID]};
}

/* A frame that only leads to others has no id. */
static int64_t id_of(const struct profdb_frame *frame)
{
    return frame->described ? frame->id : PROFDB_UNKNOWN;
}

/* A walk that skips cannot tell this. It is right if every call beneath a selected one is selected,
 * or none is, and otherwise a tally replaces what follows from it. */
static int64_t innermost_of(const struct listing *listing, const struct profdb_step *step)
{
    if (listing->counting != BY_STACKS)
        return step->innermost;
    return listing->question->selector ? step->figures.total : step->figures.self;
}

/* Where selected calls nest, the total of the others takes a tally beneath those that are shown. */
static profdb_error *try_stacks(struct listing *listing, bool can_tally)
{
    struct profdb_question *question = listing->question;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    struct profdb_figures all = PROFDB_NO_FIGURES;
    PROFDB_TRY(profdb_walk_open(question, 0, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        listing->nested |= step->depth > 0;
        if (!step->frame)
            PROFDB_TRY(profdb_figures_add(&all, &(struct profdb_figures){step->figures.calls,
                                                                         step->figures.self,
                                                                         step->innermost}));
    }
    if (question->selected_none ||
        (question->selector && listing->nested && (!can_tally || sorts_by_self(listing))))
        return NULL;
    listing->counting = BY_STACKS;
    listing->rows->others = all;
    listing->total = profdb_walk_total(walk);
    profdb_cut_set_total(&question->cut, listing->total);
    return NULL;
}

static profdb_error *choose_counting(struct listing *listing)
{
    const struct profdb_question *question = listing->question;
    bool can_skip, can_tally;
    PROFDB_TRY(profdb_plan_can_skip(question, &can_skip));
    if (!can_skip)
        return NULL;
    PROFDB_TRY(profdb_plan_needs_no_walk(question, &can_tally));
    /* An inherited call has a row here, but stacks do not count it. */
    if ((!question->selector || !question->selector->per_call) && !question->dataset.has_inherited)
        PROFDB_TRY(try_stacks(listing, can_tally));
    /* A `min` in percent needs the total before any call is chosen. */
    if (listing->counting == BY_WALK && can_tally && question->selector && !question->cut.share &&
        (question->cut.limit < INT64_MAX || question->cut.least))
        listing->counting = BY_TALLY;
    return NULL;
}

static profdb_error *enter(struct listing *listing, const struct profdb_frame *frame)
{
    struct open_call call = {.fields = {[PROFDB_CALL_ID] = id_of(frame),
                                        [PROFDB_CALL_FUNCTION] = frame->function,
                                        [PROFDB_CALL_THREAD] = frame->thread,
                                        [PROFDB_CALL_START] = frame->start,
                                        [PROFDB_CALL_DURATION] = frame->duration,
                                        [PROFDB_CALL_PARENT] = frame->parent,
                                        [PROFDB_CALL_DEPTH] = frame->callers},
                             .attrs = listing->open_attrs.length};
    listing->nested |= listing->open.count > 0;
    profdb_buffer_append(&listing->open_attrs, frame->attrs);
    PROFDB_TRY(profdb_buffer_check(&listing->open_attrs));
    return PROFDB_PUSH(&listing->open, call);
}

static void count_missing(struct listing *listing, const int64_t *fields, int64_t change)
{
    listing->without_self += fields[PROFDB_CALL_SELF] == PROFDB_UNKNOWN ? change : 0;
    listing->without_total += fields[PROFDB_CALL_TOTAL] == PROFDB_UNKNOWN ? change : 0;
}

static profdb_error *leave(struct listing *listing, const struct profdb_step *step)
{
    struct open_call *call = &listing->open.items[--listing->open.count];
    struct profdb_buffer *attrs = &listing->open_attrs;
    if (call->fields[PROFDB_CALL_ID] == PROFDB_UNKNOWN)
        return NULL;
    call->fields[PROFDB_CALL_SELF] = step->figures.self;
    call->fields[PROFDB_CALL_TOTAL] = step->figures.total;
    call->fields[PROFDB_CALL_INNERMOST] = innermost_of(listing, step);
    struct profdb_text own = {attrs->data + call->attrs, attrs->length - call->attrs};
    PROFDB_TRY(
        profdb_call_listing_add(listing->rows, rank_of(listing, call->fields), call->fields, own));
    profdb_buffer_truncate(attrs, call->attrs);
    if (listing->counting != BY_WALK)
        return NULL;
    count_missing(listing, call->fields, 1);
    return profdb_figures_add(&listing->rows->others,
                              &(struct profdb_figures){1, step->figures.self, step->innermost});
}

static profdb_error *open_walk(const struct listing *listing, unsigned flags,
                               struct profdb_walk **walk)
{
    return profdb_walk_open(
        listing->question,
        flags | PROFDB_WALK_CALLS | (listing->counting != BY_WALK ? PROFDB_WALK_LARGEST : 0), walk);
}

static profdb_error *gather(struct listing *listing)
{
    struct profdb_question *question = listing->question;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(open_walk(listing, 0, &walk));
    PROFDB_TRY(PROFDB_RESERVE(&listing->open, 1));
    if (listing->counting != BY_WALK)
        profdb_walk_set_floor(walk, PROFDB_SORT_TOTAL, question->cut.least);
    for (PROFDB_EACH_STEP(step, walk)) {
        PROFDB_TRY(step->frame ? enter(listing, step->frame) : leave(listing, step));
        /* A call that has not come yet has a greater id, so it loses a tie. */
        int64_t worst = profdb_row_sorter_worst(&listing->rows->sorter);
        if (listing->counting != BY_WALK && worst >= question->cut.least && worst < INT64_MAX)
            profdb_walk_set_floor(walk, question->query.sort, worst + 1);
    }
    if (listing->counting != BY_WALK) {
        question->selected_none = false;
        return NULL;
    }
    listing->total = profdb_walk_total(walk);
    profdb_cut_set_total(&question->cut, listing->total);
    return NULL;
}

static bool is_listed(const void *context, int64_t id, int64_t self, int64_t total)
{
    const struct listing *listing = context;
    struct profdb_rank rank = {sorts_by_self(listing) ? self : total, id};
    return listing->rows->to_show && profdb_cut_keeps(&listing->question->cut, total) &&
           !profdb_rank_precedes(listing->last_shown, rank);
}

static profdb_error *tally_others(struct listing *listing)
{
    struct profdb_tally tally = {.is_listed = is_listed, .context = listing};
    PROFDB_TRY(profdb_tally_calls(listing->question, &tally));
    PROFDB_TRY(profdb_figures_add(&listing->rows->others, &tally.all));
    listing->rows->others.total = tally.unlisted_total;
    listing->total = tally.all.total;
    listing->question->selected_none = !tally.all.calls;
    return NULL;
}

static bool tallies_shown(const struct listing *listing)
{
    return listing->counting == BY_STACKS && listing->question->selector && listing->nested;
}

static profdb_error *tally_shown(struct listing *listing)
{
    int64_t cost;
    PROFDB_SORT(&listing->shown, profdb_compare_integers);
    PROFDB_TRY(
        profdb_tally_listed(listing->question, listing->shown.items, listing->shown.count, &cost));
    listing->rows->others.total = listing->total;
    return profdb_number_add(&listing->rows->others.total, -cost);
}

struct open_frame {
    int64_t id;
    int64_t shown_alone; /* the cost so far beneath it that is beneath no call that was cut */
};

/* In order of total, every call beneath one that is cut is cut too. In order of self, or where an
 * attribute may be negative, it may be shown. The cost of the others then takes another walk. */
static profdb_error *measure_others(struct listing *listing)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(struct open_frame) open = {0};
    PROFDB_TRY(open_walk(listing, listing->counting != BY_WALK ? PROFDB_WALK_ABOVE : 0, &walk));
    profdb_walk_set_floor(walk, PROFDB_SORT_SELF, listing->last_shown.score);
    PROFDB_TRY(PROFDB_PUSH(&open, (struct open_frame){0}));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            PROFDB_TRY(PROFDB_PUSH(&open, (struct open_frame){.id = id_of(step->frame)}));
            continue;
        }
        struct open_frame frame = open.items[--open.count];
        if (step->selected) {
            if (frame.id == PROFDB_UNKNOWN ||
                !is_listed(listing, frame.id, step->figures.self, step->figures.total))
                continue;
            PROFDB_TRY(profdb_number_add(&frame.shown_alone, innermost_of(listing, step)));
        }
        PROFDB_TRY(profdb_number_add(&PROFDB_LAST(&open).shown_alone, frame.shown_alone));
    }
    listing->rows->others.total = listing->total;
    return profdb_number_add(&listing->rows->others.total, -open.items[0].shown_alone);
}

static int64_t negated(int64_t figure)
{
    return figure == PROFDB_UNKNOWN ? figure : -figure;
}

/* Every call starts among the others. This takes out those that get a row of their own. */
static profdb_error *apply_cut(struct listing *listing)
{
    struct profdb_call_listing *rows = listing->rows;
    const struct profdb_cut *cut = &rows->question->cut;
    if (listing->counting != BY_TALLY && !cut->least && rows->others.calls <= cut->limit) {
        rows->to_show = MAX(rows->others.calls, 0);
        rows->others.calls = 0;
        return NULL;
    }
    int64_t fields[PROFDB_CALL_FIELDS];
    struct profdb_sorted_row call = {.numbers = fields, .count = PROFDB_CALL_FIELDS};
    PROFDB_TRY(profdb_row_sorter_sort(&rows->sorter));
    while (rows->to_show < cut->limit &&
           PROFDB_TRY_NEXT(profdb_row_sorter_next, &rows->sorter, &call)) {
        PROFDB_TRY(profdb_task_poll(&listing->question->db->task));
        if (!profdb_cut_keeps(cut, fields[PROFDB_CALL_TOTAL]))
            continue;
        struct profdb_figures share = {-1, negated(fields[PROFDB_CALL_SELF]),
                                       negated(fields[PROFDB_CALL_INNERMOST])};
        PROFDB_TRY(profdb_figures_add(&rows->others, &share));
        count_missing(listing, fields, -1);
        if (tallies_shown(listing))
            PROFDB_TRY(PROFDB_PUSH(&listing->shown, fields[PROFDB_CALL_ID]));
        rows->to_show++;
        listing->last_shown = rank_of(listing, fields);
    }
    if (listing->counting == BY_TALLY)
        return tally_others(listing);
    if (listing->without_self == rows->others.calls)
        rows->others.self = PROFDB_UNKNOWN;
    if (listing->without_total == rows->others.calls) {
        rows->others.total = PROFDB_UNKNOWN;
        return NULL;
    }
    bool some_of_each = rows->to_show && rows->others.calls > 0;
    if (some_of_each && tallies_shown(listing))
        return tally_shown(listing);
    bool any_order = sorts_by_self(listing) || listing->question->query.sum;
    return some_of_each && listing->nested && any_order ? measure_others(listing) : NULL;
}

profdb_error *profdb_answer_calls(struct profdb_question *question, profdb_result **result)
{
    if (question->query.sort == PROFDB_SORT_CALLS)
        return PROFDB_BAD_USAGE("each row of calls is one call; sort by total or self");
    bool needs_no_walk;
    PROFDB_TRY(profdb_plan_needs_no_walk(question, &needs_no_walk));
    if (needs_no_walk && question->cut.limit == INT64_MAX && !question->cut.least &&
        !question->cut.share)
        return profdb_answer_every_call(question, result);
    /* Sorted by self, or before negative totals, the first rows may be too small for `min`, and so
     * not count to the limit. */
    bool first_suffice =
        !question->query.min || (question->query.sort != PROFDB_SORT_SELF && !question->query.sum);
    PROFDB_AUTO(listing) struct listing listing = {.question = question};
    PROFDB_TRY(profdb_call_listing_new(question, first_suffice ? question->cut.limit : INT64_MAX,
                                       &listing.rows));
    PROFDB_TRY(choose_counting(&listing));
    PROFDB_TRY(gather(&listing));
    PROFDB_TRY(apply_cut(&listing));
    /* A lone call is not cut, but it has been dropped by now. */
    if (listing.rows->others.calls == 1) {
        question->cut = PROFDB_NO_CUT;
        return profdb_answer_calls(question, result);
    }
    return profdb_call_listing_stream(listing.rows, "calls", listing.total, result);
}

profdb_error *profdb_slowest_call(struct profdb_question *question, int64_t *id)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(int64_t) open = {0};
    bool can_skip;
    PROFDB_TRY(profdb_plan_can_skip(question, &can_skip));
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_CALLS | (can_skip ? PROFDB_WALK_LARGEST : 0),
                                &walk));
    PROFDB_TRY(PROFDB_RESERVE(&open, 1));
    struct profdb_rank best = {PROFDB_UNKNOWN, INT64_MAX};
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            PROFDB_TRY(PROFDB_PUSH(&open, id_of(step->frame)));
            continue;
        }
        struct profdb_rank rank = {step->figures.total, open.items[--open.count]};
        if (rank.tie != PROFDB_UNKNOWN && profdb_rank_precedes(rank, best)) {
            best = rank;
            profdb_walk_set_floor(walk, PROFDB_SORT_TOTAL, MIN(best.score, INT64_MAX - 1) + 1);
        }
    }
    *id = best.tie == INT64_MAX ? PROFDB_UNKNOWN : best.tie;
    return NULL;
}
