/* The `backtrace` report: one call's stack, innermost first, with its figures as recorded. */
#include "query/answers.h"
#include "query/reports/no_match.h"
#include "query/rows/call_listing.h"
#include "query/scan/percentiles.h"
#include "query/scan/scan.h"
#include "sql/calls.h"

#include <inttypes.h>

struct listed_frame {
    int64_t id, last;
    int64_t self, total;
    bool hidden;
};

struct backtrace {
    struct profdb_question *question;
    struct profdb_call_listing *rows;
    struct profdb_id_cursor calls;
    struct profdb_path_reader paths;
    struct profdb_lane lane;
    int64_t run;
    PROFDB_ARRAY(struct listed_frame) frames; /* innermost first */
};

static void profdb_backtrace_cleanup(struct backtrace *trace)
{
    profdb_id_cursor_cleanup(&trace->calls);
    profdb_path_reader_cleanup(&trace->paths);
    free(trace->frames.items);
    profdb_call_listing_free(trace->rows);
    profdb_question_free(trace->question);
}

static profdb_error *read_frame(struct backtrace *trace, int64_t id, struct profdb_call *call,
                                struct profdb_frame *frame)
{
    uint32_t path;
    PROFDB_TRY(profdb_call_read(&trace->calls, &trace->lane, id, call));
    PROFDB_TRY(profdb_path_reader_find(&trace->paths, call->path, &path));
    *frame =
        (struct profdb_frame){.function = trace->paths.snapshot->paths.items[path].function,
                              .described = true,
                              .attrs = call->attrs,
                              .thread = trace->lane.id,
                              .id = id,
                              .callers = trace->paths.snapshot->paths.items[path].depth,
                              .recorded = {call->duration, call->self, call->cpu, call->start}};
    return NULL;
}

/* Lists the call and its callers. What is hidden may depend on what a call inherits, so that is
 * decided from the outermost in. */
static profdb_error *find_frames(struct backtrace *trace, int64_t id)
{
    struct profdb_question *question = trace->question;
    struct profdb_call call;
    for (; id != PROFDB_UNKNOWN; id = call.parent) {
        PROFDB_TRY(profdb_call_read(&trace->calls, &trace->lane, id, &call));
        struct listed_frame frame = {.id = id, .last = call.last};
        profdb_call_costs(&call, &question->dataset.metric, &frame.self, &frame.total);
        PROFDB_TRY(PROFDB_PUSH(&trace->frames, frame));
    }
    PROFDB_TRY(profdb_percentiles_find(question));
    for (size_t i = question->hide.count ? trace->frames.count : 0; i-- > 0;) {
        struct profdb_frame frame;
        PROFDB_TRY(read_frame(trace, trace->frames.items[i].id, &call, &frame));
        frame.depth = (uint32_t)(trace->frames.count - 1 - i);
        PROFDB_TRY(profdb_question_enter(question, &frame));
        trace->frames.items[i].hidden = profdb_selectors_match(&question->hide, &frame);
    }
    return profdb_question_check(question);
}

/* Gives the frames their costs under `sum`, from the calls beneath the outermost. */
static profdb_error *add_up_attribute(struct backtrace *trace)
{
    struct profdb_question whole = *trace->question;
    whole.dataset.lanes.items = &trace->lane;
    whole.dataset.lanes.count = 1;
    whole.dataset.windowed = false;
    PROFDB_AUTO(scan) struct profdb_scan scan = profdb_scan_of(&whole);
    PROFDB_TRY(profdb_matcher_add_functions(&scan.matcher, whole.sum.holders, 1));
    struct listed_frame *first = trace->frames.items, *root = &PROFDB_LAST(&trace->frames),
                        *at = root;
    for (struct listed_frame *each = first; each <= root; each++)
        each->self = each->total = 0;
    struct profdb_found_call call = {.id = root->id - 1};
    struct profdb_frame frame = {0};
    for (bool begun = PROFDB_TRY_NEXT(profdb_scan_next_lane, &scan);
         begun && PROFDB_TRY_NEXT(profdb_scan_find, &scan, call.id + 1, root->last, 1, &call);) {
        while (at > first && at[-1].id <= call.id && call.id <= at[-1].last)
            at--;
        while (call.id > at->last)
            at++;
        PROFDB_TRY(profdb_scan_describe(&scan, &call, &frame));
        PROFDB_TRY(profdb_number_add(&at->total, frame.self));
        at->self = call.id == at->id ? frame.self : at->self;
    }
    for (at = first; at < root; at++)
        PROFDB_TRY(profdb_number_add(&at[1].total, at->total));
    return NULL;
}

/* Adds the call as the next row, or to the others. */
static profdb_error *add_frame(struct backtrace *trace, struct listed_frame listed)
{
    struct profdb_call_listing *rows = trace->rows;
    struct profdb_call call;
    struct profdb_frame frame;
    if (rows->to_show == rows->question->cut.limit) {
        rows->others.total = PROFDB_UNKNOWN; /* the outermost frame's includes the rest */
        return profdb_figures_add(&rows->others,
                                  &(struct profdb_figures){1, listed.self, listed.total});
    }
    PROFDB_TRY(read_frame(trace, listed.id, &call, &frame));
    int64_t fields[PROFDB_CALL_FIELDS] = {call.id,        call.parent,  frame.callers,
                                          frame.function, frame.thread, call.start,
                                          call.duration,  listed.self,  listed.total};
    return profdb_call_listing_add(rows, (struct profdb_rank){.tie = rows->to_show++}, fields,
                                   call.attrs);
}

/* Finds a call's run and lane, and says whether there is such a call. */
static profdb_error *locate(struct backtrace *trace, int64_t id, bool *found)
{
    profdb *db = trace->calls.db;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(db, profdb_sql_calls_lane, &stmt, profdb_sql_integer(id)));
    if (!(*found = PROFDB_TRY_ROW(db, stmt)))
        return NULL;
    trace->run = sqlite3_column_int64(stmt, 0);
    trace->lane = (struct profdb_lane){.id = sqlite3_column_int64(stmt, 1),
                                       .first_call = sqlite3_column_int64(stmt, 2),
                                       .last_call = sqlite3_column_int64(stmt, 3)};
    if (trace->lane.first_call < 0 || id < trace->lane.first_call || id > trace->lane.last_call)
        return profdb_database_damaged(db, "a call is outside its thread");
    return NULL;
}

/* A number is an id if there is such a call, which also says which run is meant. Otherwise `*id`
 * is unknown, and the selector is looked up as usual. */
static profdb_error *open_question(struct backtrace *trace, struct profdb_query query, int64_t *id)
{
    PROFDB_AUTO(array) struct profdb_run_set own = {0};
    bool is_number = profdb_number_integer(profdb_text_of(query.selector), id), found = false;
    if (is_number)
        PROFDB_TRY(locate(trace, *id, &found));
    if (found) {
        query.selector = NULL;
        PROFDB_TRY(profdb_run_set_latest(trace->calls.db, trace->run, 1, &own));
    } else {
        *id = PROFDB_UNKNOWN;
    }
    struct profdb_run_choice choice = {.run = query.run ? NULL : own.items};
    profdb_error *err = profdb_question_open(trace->calls.db, &query, choice.run ? &choice : NULL,
                                             &trace->question);
    if (found || !is_number || profdb_error_code(err) != PROFDB_ERROR_NOT_FOUND)
        return err;
    profdb_error_free(err);
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                            "no call has the id %s; `calls` lists the ids of a run that has them",
                            query.selector);
}

static profdb_error *check_id(const struct backtrace *trace, int64_t id)
{
    struct profdb_question *question = trace->question;
    if (question->query.thread || question->dataset.windowed || question->under.count ||
        question->exclude.count)
        return PROFDB_BAD_USAGE("an id already picks one call; leave out `thread`, `from`, `to`, "
                                "`under` and `exclude`");
    question->dataset.async_left_out = false;
    if (profdb_run_set_has(&question->dataset.runs, trace->run))
        return NULL;
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                            "call %" PRId64 " is in run %" PRId64 "; leave out `run`", id,
                            trace->run);
}

static profdb_error *find_slowest(struct backtrace *trace, int64_t *id)
{
    bool found = false;
    PROFDB_TRY(profdb_slowest_call(trace->question, id));
    PROFDB_TRY(locate(trace, *id, &found));
    return found ? NULL : profdb_no_match_error(trace->question);
}

static profdb_error *choose_call(struct backtrace *trace, const struct profdb_query *query,
                                 int64_t *id)
{
    PROFDB_TRY(open_question(trace, *query, id));
    trace->paths.snapshot = trace->question->snapshot;
    return *id == PROFDB_UNKNOWN ? find_slowest(trace, id) : check_id(trace, *id);
}

profdb_error *profdb_make_backtrace(profdb *db, const struct profdb_query *query,
                                    profdb_result **result)
{
    if (!query->selector)
        return PROFDB_BAD_USAGE("backtrace needs a call; give an id from `calls`, or a selector");
    PROFDB_AUTO(backtrace) struct backtrace trace = {.calls = profdb_call_cursor(db)};
    int64_t id = PROFDB_UNKNOWN;
    PROFDB_TRY(choose_call(&trace, query, &id));
    PROFDB_TRY(profdb_call_listing_new(trace.question, INT64_MAX, &trace.rows));
    PROFDB_TRY(find_frames(&trace, id));
    if (!trace.frames.count)
        return profdb_no_match_error(trace.question);
    if (query->sum)
        PROFDB_TRY(add_up_attribute(&trace));
    int64_t visible = 0;
    for (size_t i = 0; i < trace.frames.count; i++)
        visible += !trace.frames.items[i].hidden;
    trace.question->cut.limit = profdb_cut_shown(trace.question->cut.limit, visible);
    for (size_t i = 0; i < trace.frames.count; i++)
        if (!trace.frames.items[i].hidden)
            PROFDB_TRY(add_frame(&trace, trace.frames.items[i]));
    PROFDB_TRY(
        profdb_call_listing_stream(trace.rows, "backtrace", trace.frames.items[0].total, result));
    profdb_question_give(&trace.question, *result);
    return NULL;
}
