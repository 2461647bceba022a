/* The `calls` report: single calls, slowest first. */
#include "query/answers.h"
#include "query/rewrite/walk.h"
#include "query/rows/call_listing.h"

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
    struct profdb_rank last_shown;
};

static void profdb_listing_cleanup(struct listing *listing)
{
    free(listing->open.items);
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

static profdb_error *enter(struct listing *listing, const struct profdb_frame *frame)
{
    struct open_call call = {.fields = {[PROFDB_CALL_ID] = frame->id,
                                        [PROFDB_CALL_FUNCTION] = frame->function,
                                        [PROFDB_CALL_THREAD] = frame->thread,
                                        [PROFDB_CALL_START] = frame->start,
                                        [PROFDB_CALL_DURATION] = frame->duration},
                             .attrs = listing->open_attrs.length};
    listing->nested |= listing->open.count > 0;
    profdb_buffer_append(&listing->open_attrs, frame->attrs);
    PROFDB_TRY(profdb_buffer_check(&listing->open_attrs));
    return PROFDB_PUSH(&listing->open, call);
}

static profdb_error *leave(struct listing *listing, const struct profdb_step *step)
{
    struct open_call *call = &listing->open.items[--listing->open.count];
    struct profdb_buffer *attrs = &listing->open_attrs;
    call->fields[PROFDB_CALL_SELF] = step->figures.self;
    call->fields[PROFDB_CALL_TOTAL] = step->figures.total;
    call->fields[PROFDB_CALL_INNERMOST] = step->innermost;
    struct profdb_text own = {attrs->data + call->attrs, attrs->length - call->attrs};
    PROFDB_TRY(
        profdb_call_listing_add(listing->rows, rank_of(listing, call->fields), call->fields, own));
    profdb_buffer_truncate(attrs, call->attrs);
    return profdb_figures_add(&listing->rows->others,
                              &(struct profdb_figures){1, step->figures.self, step->innermost});
}

static profdb_error *gather(struct listing *listing, int64_t *total)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(listing->question, PROFDB_WALK_CALLS, &walk));
    PROFDB_TRY(PROFDB_RESERVE(&listing->open, 1));
    for (PROFDB_EACH_STEP(step, walk))
        PROFDB_TRY(step->frame ? enter(listing, step->frame) : leave(listing, step));
    *total = profdb_walk_total(walk);
    profdb_cut_set_total(&listing->question->cut, *total);
    return NULL;
}

struct cut_cost {
    int64_t id;
    int64_t beneath; /* the cost in or beneath the calls that were cut, so far */
};

/* In order of total, every call beneath one that is cut is cut too. In order of self it may be
 * shown, so the cost of the others as a group takes another walk. */
static profdb_error *measure_others(struct listing *listing)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(struct cut_cost) open = {0};
    struct profdb_question *question = listing->question;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_CALLS, &walk));
    PROFDB_TRY(PROFDB_PUSH(&open, (struct cut_cost){0}));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            PROFDB_TRY(PROFDB_PUSH(&open, (struct cut_cost){.id = step->frame->id}));
            continue;
        }
        struct cut_cost call = open.items[--open.count];
        bool cut = !profdb_cut_keeps(&question->cut, step->figures.total) ||
                   profdb_rank_precedes(listing->last_shown,
                                        (struct profdb_rank){step->figures.self, call.id});
        PROFDB_TRY(profdb_number_add(&PROFDB_LAST(&open).beneath,
                                     cut ? step->figures.total : call.beneath));
    }
    listing->rows->others.total = open.items[0].beneath;
    return NULL;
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
    if (!cut->least && rows->others.calls <= cut->limit) {
        rows->to_show = MAX(rows->others.calls, 0);
        rows->others.calls = 0;
        return NULL;
    }
    int64_t fields[PROFDB_CALL_FIELDS];
    struct profdb_packed call = {.numbers = fields, .count = PROFDB_CALL_FIELDS};
    PROFDB_TRY(profdb_row_sorter_sort(&rows->sorter));
    while (rows->to_show < cut->limit &&
           PROFDB_TRY_NEXT(profdb_row_sorter_next, &rows->sorter, &call)) {
        PROFDB_TRY(profdb_task_poll(&listing->question->db->task));
        if (!profdb_cut_keeps(cut, fields[PROFDB_CALL_TOTAL]))
            continue;
        struct profdb_figures share = {-1, negated(fields[PROFDB_CALL_SELF]),
                                       negated(fields[PROFDB_CALL_INNERMOST])};
        PROFDB_TRY(profdb_figures_add(&rows->others, &share));
        rows->to_show++;
        listing->last_shown = rank_of(listing, fields);
    }
    bool some_of_each = rows->to_show && rows->others.calls > 0;
    return some_of_each && listing->nested && sorts_by_self(listing) ? measure_others(listing)
                                                                     : NULL;
}

profdb_error *profdb_answer_calls(struct profdb_question *question, profdb_result **result)
{
    if (question->query.sort == PROFDB_SORT_CALLS)
        return PROFDB_BAD_USAGE("each row of calls is one call; sort by total or self");
    /* Sorted by self, the first rows may be too small by total, and so not count to the limit. */
    bool first_suffice = !question->query.min || question->query.sort != PROFDB_SORT_SELF;
    PROFDB_AUTO(listing) struct listing listing = {.question = question};
    PROFDB_TRY(profdb_call_listing_new(question, first_suffice ? question->cut.limit : INT64_MAX,
                                       &listing.rows));
    int64_t total;
    PROFDB_TRY(gather(&listing, &total));
    PROFDB_TRY(apply_cut(&listing));
    return profdb_call_listing_stream(&listing.rows, "calls", total, result);
}

profdb_error *profdb_slowest_call(struct profdb_question *question, int64_t *id)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(int64_t) open = {0};
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_CALLS, &walk));
    PROFDB_TRY(PROFDB_RESERVE(&open, 1));
    struct profdb_rank best = {PROFDB_UNKNOWN, INT64_MAX};
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            PROFDB_TRY(PROFDB_PUSH(&open, step->frame->id));
            continue;
        }
        struct profdb_rank rank = {step->figures.total, open.items[--open.count]};
        if (profdb_rank_precedes(rank, best))
            best = rank;
    }
    *id = best.tie == INT64_MAX ? PROFDB_UNKNOWN : best.tie;
    return NULL;
}
