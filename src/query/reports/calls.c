/* The `calls` report: single calls, slowest first. */
#include "query/answers.h"
#include "query/rewrite/walk.h"
#include "query/rows/call_rows.h"
#include "query/rows/ranking.h"

enum {
    INNERMOST = PROFDB_CALL_FIELDS, /* a further field */
    FIELDS,
};

struct open_call {
    int64_t fields[FIELDS];
    size_t attrs; /* where they start in `open_attrs` */
};

struct listing {
    struct profdb_call_rows rows;
    struct profdb_ranking ranking;
    PROFDB_ARRAY(struct open_call) open;
    struct profdb_buffer open_attrs;
    bool nested; /* some selected call is beneath another */

    /* The calls not yet shown. Their total counts the cost for which they are innermost. */
    struct profdb_figures rest;
    int64_t shown;
    struct profdb_standing last_shown;
};

static void free_listing(void *context)
{
    struct listing *listing = context;
    if (!listing)
        return;
    profdb_ranking_cleanup(&listing->ranking);
    free(listing->open.items);
    profdb_buffer_cleanup(&listing->open_attrs);
    profdb_call_rows_cleanup(&listing->rows);
    free(listing);
}

PROFDB_DEFINE_CLEANUP(listing, struct listing *, free_listing)

static bool sorts_by_self(const struct listing *listing)
{
    return listing->rows.question->query.sort == PROFDB_SORT_SELF;
}

static struct profdb_standing standing_of(const struct listing *listing, const int64_t *fields)
{
    return (struct profdb_standing){
        fields[sorts_by_self(listing) ? PROFDB_CALL_SELF : PROFDB_CALL_TOTAL],
        fields[PROFDB_CALL_ID]};
}

static profdb_error *enter(struct listing *listing, const struct profdb_visit *visit)
{
    struct open_call call = {.fields = {[PROFDB_CALL_ID] = visit->id,
                                        [PROFDB_CALL_FUNCTION] = visit->function,
                                        [PROFDB_CALL_THREAD] = visit->thread,
                                        [PROFDB_CALL_START] = visit->start,
                                        [PROFDB_CALL_DURATION] = visit->duration},
                             .attrs = listing->open_attrs.length};
    listing->nested |= listing->open.count > 0;
    profdb_buffer_append(&listing->open_attrs, visit->attrs);
    PROFDB_TRY(profdb_buffer_check(&listing->open_attrs));
    return PROFDB_PUSH(&listing->open, call);
}

static profdb_error *leave(struct listing *listing, const struct profdb_step *step)
{
    struct open_call *call = &listing->open.items[--listing->open.count];
    struct profdb_buffer *attrs = &listing->open_attrs;
    call->fields[PROFDB_CALL_SELF] = step->figures.self;
    call->fields[PROFDB_CALL_TOTAL] = step->figures.total;
    call->fields[INNERMOST] = step->innermost;
    struct profdb_packed row = {
        call->fields, FIELDS, {attrs->data + call->attrs, attrs->length - call->attrs}};
    PROFDB_TRY(profdb_ranking_add(&listing->ranking, standing_of(listing, call->fields), &row));
    profdb_buffer_truncate(attrs, call->attrs);
    return profdb_figures_add(&listing->rest,
                              &(struct profdb_figures){1, step->figures.self, step->innermost});
}

static profdb_error *gather(struct listing *listing, int64_t *total)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(listing->rows.question, PROFDB_WALK_CALLS, &walk));
    PROFDB_TRY(PROFDB_RESERVE(&listing->open, 1));
    const struct profdb_step *step;
    profdb_error *err;
    while (profdb_walk_next(walk, &step, &err))
        PROFDB_TRY(step->visit ? enter(listing, step->visit) : leave(listing, step));
    PROFDB_TRY(err);
    *total = profdb_walk_total(walk);
    profdb_cut_settle(&listing->rows.question->cut, *total);
    return profdb_ranking_sort(&listing->ranking);
}

struct cover {
    int64_t id;
    int64_t beneath; /* the cost in or beneath the calls that were cut, so far */
};

/* In order of total, every call beneath one that is cut is cut too. In order of self it may be
 * shown, so the cost of the others as a group takes another walk. */
static profdb_error *measure_others(struct listing *listing)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(struct cover) open = {0};
    struct profdb_question *question = listing->rows.question;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_CALLS, &walk));
    PROFDB_TRY(PROFDB_PUSH(&open, (struct cover){0}));
    const struct profdb_step *step;
    profdb_error *err;
    while (profdb_walk_next(walk, &step, &err)) {
        if (step->visit) {
            PROFDB_TRY(PROFDB_PUSH(&open, (struct cover){.id = step->visit->id}));
            continue;
        }
        struct cover call = open.items[--open.count];
        bool cut = !profdb_cut_keeps(&question->cut, step->figures.total) ||
                   profdb_standing_beats(listing->last_shown,
                                         (struct profdb_standing){step->figures.self, call.id});
        PROFDB_TRY(profdb_number_add(&PROFDB_LAST(&open).beneath,
                                     cut ? step->figures.total : call.beneath));
    }
    listing->rest.total = open.items[0].beneath;
    return err;
}

static int64_t negated(int64_t figure)
{
    return figure == PROFDB_UNKNOWN ? figure : -figure;
}

static profdb_error *show(struct listing *listing, const struct profdb_packed *call,
                          struct profdb_value *values)
{
    struct profdb_figures share = {-1, negated(call->numbers[PROFDB_CALL_SELF]),
                                   negated(call->numbers[INNERMOST])};
    PROFDB_TRY(profdb_figures_add(&listing->rest, &share));
    listing->shown++;
    listing->last_shown = standing_of(listing, call->numbers);
    return profdb_call_rows_fill(&listing->rows, call->numbers, call->text, values);
}

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct listing *listing = context;
    const struct profdb_cut *cut = &listing->rows.question->cut;
    row->ended = listing->rest.calls <= 0;
    if (row->ended)
        return NULL;
    int64_t fields[FIELDS];
    struct profdb_packed call = {.numbers = fields, .count = FIELDS};
    profdb_error *err = NULL;
    while (listing->shown < cut->limit && profdb_ranking_next(&listing->ranking, &call, &err)) {
        row->last_sibling = listing->rest.calls == 1;
        if (profdb_cut_keeps(cut, fields[PROFDB_CALL_TOTAL]))
            return show(listing, &call, row->values);
    }
    PROFDB_TRY(err);
    if (listing->nested && listing->shown && sorts_by_self(listing))
        PROFDB_TRY(measure_others(listing));
    profdb_call_rows_fill_others(&listing->rows, &listing->rest, row->values);
    listing->rest.calls = 0;
    row->last_sibling = true;
    return NULL;
}

profdb_error *profdb_answer_calls(struct profdb_question **question, profdb_result **result)
{
    const struct profdb_question *asked = *question;
    PROFDB_TRY(profdb_question_allow(asked, "calls", PROFDB_OPTIONS_OF_ROWS));
    if (asked->query.sort == PROFDB_SORT_CALLS)
        return profdb_error_new(PROFDB_ERROR_USAGE,
                                "each row of calls is one call; sort by total or self");
    PROFDB_AUTO(listing) struct listing *listing = malloc(sizeof *listing);
    if (!listing)
        return profdb_error_no_memory();
    /* Sorted by self, the first rows may be too small by total, and so not count to the limit. */
    bool leaders_suffice = !asked->query.min || asked->query.sort != PROFDB_SORT_SELF;
    *listing = (struct listing){
        .rows.question = PROFDB_MOVE(*question),
        .ranking = {.folder = asked->db->folder,
                    .limit = leaders_suffice ? asked->cut.limit : INT64_MAX},
        .rest = PROFDB_NO_FIGURES,
    };
    int64_t total;
    PROFDB_TRY(gather(listing, &total));
    PROFDB_TRY(profdb_call_rows_result(&listing->rows, "calls", total, result));
    profdb_result_stream(*result,
                         (struct profdb_stream){next_row, free_listing, PROFDB_MOVE(listing)});
    return NULL;
}

profdb_error *profdb_slowest_call(struct profdb_question *question, int64_t *id)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(int64_t) open = {0};
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_CALLS, &walk));
    PROFDB_TRY(PROFDB_RESERVE(&open, 1));
    struct profdb_standing best = {PROFDB_UNKNOWN, INT64_MAX};
    const struct profdb_step *step;
    profdb_error *err;
    while (profdb_walk_next(walk, &step, &err)) {
        if (step->visit) {
            PROFDB_TRY(PROFDB_PUSH(&open, step->visit->id));
            continue;
        }
        struct profdb_standing standing = {step->figures.total, open.items[--open.count]};
        if (profdb_standing_beats(standing, best))
            best = standing;
    }
    *id = best.tie == INT64_MAX ? PROFDB_UNKNOWN : best.tie;
    return err;
}
