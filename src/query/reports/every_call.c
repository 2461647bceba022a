#include "query/reports/every_call.h"

#include "query/rows/call_listing.h"
#include "query/scan/scan.h"

struct open_call {
    int64_t id, last;
    uint32_t depth;
};

struct lister {
    struct profdb_scan scan;
    struct profdb_call_listing *rows;
    PROFDB_ARRAY(struct open_call) open; /* the selected calls above the latest */
    struct profdb_buffer attrs;
    int64_t total;
};

static void profdb_lister_cleanup(struct lister *lister)
{
    profdb_scan_cleanup(&lister->scan);
    profdb_call_listing_free(lister->rows);
    free(lister->open.items);
    profdb_buffer_cleanup(&lister->attrs);
}

static profdb_error *add_call(struct lister *lister, const struct profdb_found_call *call)
{
    const struct profdb_question *question = lister->scan.question;
    struct profdb_frame frame;
    PROFDB_TRY(profdb_scan_describe(&lister->scan, call, &frame));
    PROFDB_TRY(profdb_scan_keep_attrs(&frame, &lister->attrs));
    while (lister->open.count && PROFDB_LAST(&lister->open).last < call->id)
        lister->open.count--;
    uint32_t depth = question->snapshot->paths.items[call->path].depth;
    bool follows_caller = lister->open.count && PROFDB_LAST(&lister->open).depth + 1 == depth;
    const int64_t fields[PROFDB_CALL_FIELDS] = {
        [PROFDB_CALL_ID] = call->id,
        [PROFDB_CALL_PARENT] = follows_caller ? PROFDB_LAST(&lister->open).id : PROFDB_UNKNOWN,
        [PROFDB_CALL_DEPTH] = depth,
        [PROFDB_CALL_FUNCTION] = frame.function,
        [PROFDB_CALL_THREAD] = frame.thread,
        [PROFDB_CALL_START] = frame.start,
        [PROFDB_CALL_DURATION] = frame.duration,
        [PROFDB_CALL_SELF] = frame.self,
        [PROFDB_CALL_TOTAL] = frame.total};
    if (!lister->open.count)
        PROFDB_TRY(profdb_number_add(&lister->total, frame.total));
    PROFDB_TRY(PROFDB_PUSH(&lister->open, (struct open_call){call->id, call->last, depth}));
    lister->rows->to_show++;
    int64_t score = question->query.sort == PROFDB_SORT_SELF ? frame.self : frame.total;
    return profdb_call_listing_add(lister->rows, (struct profdb_rank){score, call->id}, fields,
                                   frame.attrs);
}

profdb_error *profdb_answer_every_call(struct profdb_question *question, profdb_result **result)
{
    PROFDB_AUTO(lister) struct lister lister = {.scan = profdb_scan_of(question)};
    lister.scan.with_starts = true;
    PROFDB_TRY(profdb_call_listing_new(question, INT64_MAX, &lister.rows));
    PROFDB_TRY(profdb_matcher_add(&lister.scan.matcher, question->selector, NULL, 1));
    while (PROFDB_TRY_NEXT(profdb_scan_next_lane, &lister.scan)) {
        struct profdb_found_call call = {.id = -1};
        lister.open.count = 0;
        while (PROFDB_TRY_NEXT(profdb_scan_find, &lister.scan, call.id + 1, INT64_MAX, 1, &call))
            if (call.marks)
                PROFDB_TRY(add_call(&lister, &call));
    }
    question->selected_none = !lister.rows->to_show;
    PROFDB_TRY(profdb_question_check(question));
    return profdb_call_listing_stream(lister.rows, "calls", lister.total, result);
}
