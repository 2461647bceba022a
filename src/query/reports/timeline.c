/* The `timeline` report: each thread's calls in order of time, as far as they are wide enough to
 * see.
 *
 * The window is divided into `buckets`. A call that is at least as long as one has a row, and so
 * have its callers, which are longer. Between those, the shorter calls are counted by their ids,
 * without being read. So the work follows the number of rows, and not that of calls. Samples give
 * their cost in each bucket instead.
 */
#include "base/limits.h"
#include "query/answers.h"
#include "query/rewrite/walk.h"
#include "query/scan/scan.h"
#include "sql/runs.h"

enum {
    USUAL_BUCKETS = 50,
    BUCKETS_IN_GROUP = 4, /* that one row of short calls may span */
};

enum column {
    DEPTH,
    NAME,
    SOURCE,
    LINE,
    LIBRARY,
    ID,
    START,
    DURATION,
    CALLS,
    TOTAL,
    ATTRS,
    SELECTED,
    OTHERS,
    COLUMNS
};

static const struct profdb_column columns[COLUMNS] = {
    PROFDB_COLUMN("depth", INTEGER),  PROFDB_COLUMN("name", TEXT),
    PROFDB_COLUMN("file", TEXT),      PROFDB_COLUMN("line", INTEGER),
    PROFDB_COLUMN("library", TEXT),   PROFDB_COLUMN("id", INTEGER),
    PROFDB_FIGURE("start", TIME),     PROFDB_FIGURE("duration", TIME),
    PROFDB_FIGURE("calls", COUNT),    PROFDB_FIGURE("total", COST),
    PROFDB_COLUMN("attrs", JSON),     PROFDB_COLUMN("selected", BOOLEAN),
    PROFDB_COLUMN("others", BOOLEAN),
};

struct open_call {
    int64_t last, end;
    int64_t depth; /* of the rows beneath it */
    bool in_scope;
};

struct timeline {
    struct profdb_question *question;
    int64_t from, to, width; /* the window, and one bucket of it */
    struct profdb_scan scan;
    struct profdb_floor floor;
    PROFDB_ARRAY(struct open_call) open; /* the first stands for the thread */
    PROFDB_ARRAY(int64_t) under_until;   /* for each `under`, the last id beneath a match */
    int64_t next, now;                   /* the first call, and the time, after the rows so far */
    struct profdb_buffer attrs;
    profdb_result *result;
};

static void profdb_timeline_cleanup(struct timeline *timeline)
{
    profdb_scan_cleanup(&timeline->scan);
    free(timeline->open.items);
    free(timeline->under_until.items);
    profdb_buffer_cleanup(&timeline->attrs);
    profdb_result_free(timeline->result);
}

/* The rest of the values are null. */
static profdb_error *append_row(struct timeline *timeline, struct profdb_value *values,
                                int64_t depth, int64_t start, int64_t end)
{
    values[DEPTH] = profdb_value_integer(depth);
    values[START] = profdb_value_integer(start);
    values[DURATION] = profdb_value_integer(end - start);
    return profdb_result_append(timeline->result, values);
}

static profdb_error *append_thread(struct timeline *timeline, const struct profdb_lane *lane,
                                   int64_t calls)
{
    profdb *db = timeline->question->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    PROFDB_TRY(PROFDB_SELECT(db, profdb_sql_runs_thread_name, &stmt, profdb_sql_integer(lane->id)));
    if (PROFDB_TRY_ROW(db, stmt))
        profdb_buffer_append_utf8(&name, profdb_sql_column_text(stmt, 0));
    PROFDB_TRY(profdb_buffer_check(&name));
    struct profdb_value values[COLUMNS] = {
        [NAME] = profdb_value_text(name.length ? name.data : "(thread)"),
        [CALLS] = profdb_value_integer(calls)};
    return append_row(timeline, values, 0, timeline->from, timeline->to);
}

/* ---- Single calls ---- */

/* Gives rows to the short calls up to `last`, unless all of them lie within one bucket. */
static profdb_error *add_short_calls(struct timeline *timeline, int64_t last, int64_t until)
{
    struct profdb_window *window = &timeline->scan.window;
    const struct open_call *open = &PROFDB_LAST(&timeline->open);
    if (MIN(until, timeline->to) - MAX(timeline->now, timeline->from) < timeline->width ||
        open->depth > timeline->question->cut.depth)
        return NULL;
    last = MIN(last, window->last);
    for (int64_t first = MAX(timeline->next, window->first), end; first <= last; first = end) {
        struct profdb_call opening, closing;
        struct profdb_others_name name;
        PROFDB_TRY(profdb_task_poll(timeline->scan.task));
        PROFDB_TRY(profdb_window_read(window, first, &opening));
        PROFDB_TRY(profdb_window_first_starting(
            window, first + 1, last, opening.start + BUCKETS_IN_GROUP * timeline->width, &end));
        PROFDB_TRY(profdb_window_read(window, end - 1, &closing));
        struct profdb_value values[COLUMNS] = {
            [NAME] = profdb_value_text(profdb_cut_others_name(&name, end - first)),
            [CALLS] = profdb_value_integer(end - first),
            [SELECTED] = profdb_value_boolean(open->in_scope),
            [OTHERS] = profdb_value_boolean(true)};
        PROFDB_TRY(
            append_row(timeline, values, open->depth, opening.start,
                       MAX(opening.start + opening.duration, closing.start + closing.duration)));
    }
    return NULL;
}

static profdb_error *close_before(struct timeline *timeline, int64_t id)
{
    for (; timeline->open.count && PROFDB_LAST(&timeline->open).last < id; timeline->open.count--) {
        const struct open_call *open = &PROFDB_LAST(&timeline->open);
        PROFDB_TRY(add_short_calls(timeline, open->last, open->end));
        timeline->next = open->last + 1;
        timeline->now = open->end;
    }
    return NULL;
}

static bool is_selected(struct timeline *timeline, const struct profdb_frame *frame, int64_t last)
{
    const struct profdb_question *question = timeline->question;
    bool is_under_all = true;
    for (size_t i = 0; i < question->under.count; i++) {
        int64_t *until = &timeline->under_until.items[i];
        if (*until < frame->id && profdb_selector_matches(question->under.items[i], frame))
            *until = last;
        is_under_all &= *until >= frame->id;
    }
    return is_under_all &&
           (!question->selector || profdb_selector_matches(question->selector, frame));
}

static profdb_error *append_call(struct timeline *timeline, const struct profdb_frame *frame,
                                 const struct open_call *open)
{
    const struct profdb_function_table *functions = timeline->question->functions;
    const struct profdb_function_entry *entry = &functions->all.items[frame->function];
    struct profdb_value values[COLUMNS] = {
        [NAME] = profdb_value_text(profdb_intern_text(&functions->texts, entry->name).data),
        [SOURCE] = profdb_value_text(profdb_function_table_text(functions, entry->file)),
        [LINE] = profdb_value_line(entry->line),
        [LIBRARY] = profdb_value_text(profdb_function_table_text(functions, entry->library)),
        [ID] = profdb_value_integer(frame->id),
        [ATTRS] = profdb_value_json(frame->attrs.length ? frame->attrs.data : NULL),
        [SELECTED] = profdb_value_boolean(open->in_scope),
    };
    return append_row(timeline, values, open->depth - 1, frame->recorded.start, open->end);
}

/* Says whether the calls beneath it are wanted. */
static profdb_error *add_call(struct timeline *timeline, const struct profdb_found_call *call,
                              struct profdb_frame *frame, bool *descend)
{
    const struct profdb_question *question = timeline->question;
    PROFDB_TRY(profdb_scan_keep_attrs(frame, &timeline->attrs));
    PROFDB_TRY(close_before(timeline, call->id));
    PROFDB_TRY(add_short_calls(timeline, call->id - 1, frame->recorded.start));
    struct open_call open = PROFDB_LAST(&timeline->open);
    frame->depth = (uint32_t)timeline->open.count - 1;
    PROFDB_TRY(profdb_question_enter(question, frame));
    open.last = call->last;
    open.end = frame->recorded.start + frame->recorded.duration;
    *descend =
        open.depth <= question->cut.depth && !profdb_selectors_match(&question->exclude, frame);
    timeline->next = (*descend ? call->id : call->last) + 1;
    timeline->now = *descend ? frame->recorded.start : open.end;
    if (!*descend)
        return NULL;
    bool selected = is_selected(timeline, frame, call->last);
    if (!profdb_selectors_match(&question->hide, frame)) {
        open.in_scope |= selected;
        open.depth++;
        PROFDB_TRY(append_call(timeline, frame, &open));
    }
    return PROFDB_PUSH(&timeline->open, open);
}

static profdb_error *add_lane_of_calls(struct timeline *timeline)
{
    const struct profdb_question *question = timeline->question;
    struct profdb_scan *scan = &timeline->scan;
    const struct profdb_lane *lane = scan->window.lane;
    int64_t first_counted = MAX(scan->window.first, lane->first_call + lane->inherited);
    PROFDB_TRY(append_thread(timeline, lane, MAX(scan->window.last - first_counted + 1, 0)));
    PROFDB_TRY(PROFDB_PUSH(&timeline->open,
                           (struct open_call){lane->last_call, timeline->to, 1,
                                              !question->selector && !question->under.count}));
    for (size_t i = 0; i < timeline->under_until.count; i++)
        timeline->under_until.items[i] = -1;
    timeline->next = timeline->now = 0;
    struct profdb_found_call call;
    struct profdb_frame frame = {0};
    for (int64_t id = 0; PROFDB_TRY_NEXT(profdb_scan_find, scan, id, INT64_MAX, 1, &call);) {
        bool descend = false;
        PROFDB_TRY(profdb_scan_describe(scan, &call, &frame));
        /* The scan also gives the short calls that the window clips. */
        if (frame.recorded.duration >= timeline->width)
            PROFDB_TRY(add_call(timeline, &call, &frame, &descend));
        id = (descend ? call.id : call.last) + 1;
    }
    return close_before(timeline, INT64_MAX);
}

static profdb_error *add_calls(struct timeline *timeline)
{
    timeline->floor = (struct profdb_floor){PROFDB_PACK_DURATION, .least = timeline->width};
    timeline->scan.with_starts = true;
    PROFDB_TRY(PROFDB_EXTEND(&timeline->under_until, timeline->question->under.count));
    PROFDB_TRY(profdb_matcher_add(&timeline->scan.matcher, NULL, &timeline->floor, 1));
    while (PROFDB_TRY_NEXT(profdb_scan_next_lane, &timeline->scan))
        PROFDB_TRY(add_lane_of_calls(timeline));
    return profdb_question_check(timeline->question);
}

/* ---- Samples ---- */

static profdb_error *add_bucket(struct timeline *timeline, struct profdb_question *bucket)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(bucket, 0, &walk));
    for (PROFDB_EACH_STEP(step, walk))
        ;
    struct profdb_value values[COLUMNS] = {[NAME] = profdb_value_text("(samples)"),
                                           [TOTAL] = profdb_value_integer(profdb_walk_total(walk)),
                                           [SELECTED] = profdb_value_boolean(true)};
    return profdb_walk_total(walk)
               ? append_row(timeline, values, 1, bucket->dataset.from, bucket->dataset.to)
               : NULL;
}

static profdb_error *add_samples(struct timeline *timeline)
{
    const struct profdb_dataset *dataset = &timeline->question->dataset;
    struct profdb_question bucket = *timeline->question;
    bucket.dataset.lanes.count = 1;
    for (size_t i = 0; i < dataset->lanes.count; i++) {
        bucket.dataset.lanes.items = &dataset->lanes.items[i];
        PROFDB_TRY(append_thread(timeline, &dataset->lanes.items[i], PROFDB_UNKNOWN));
        for (bucket.dataset.to = timeline->from; bucket.dataset.to < timeline->to;) {
            bucket.dataset.from = bucket.dataset.to;
            bucket.dataset.to += MIN(timeline->width, timeline->to - bucket.dataset.from);
            PROFDB_TRY(add_bucket(timeline, &bucket));
        }
    }
    return NULL;
}

/* ---- The window and the threads ---- */

static profdb_error *choose_window(struct timeline *timeline)
{
    const struct profdb_question *question = timeline->question;
    const struct profdb_dataset *dataset = &question->dataset;
    int64_t buckets = question->query.buckets ?: USUAL_BUCKETS, end = 0, duration;
    if (buckets > PROFDB_MAX_BUCKETS)
        return PROFDB_BAD_USAGE("`buckets` must be from 1 to %d", PROFDB_MAX_BUCKETS);
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(question->db, profdb_sql_runs_duration, &stmt));
    for (size_t i = 0; i < dataset->runs.count; i++) {
        PROFDB_TRY(PROFDB_BIND(question->db, stmt, profdb_sql_integer(dataset->runs.items[i].id)));
        PROFDB_TRY(profdb_sql_first(question->db, stmt, &duration));
        end = MAX(end, MIN(duration, INT64_MAX / 8));
    }
    timeline->from = MIN(dataset->from, end);
    timeline->to = MIN(dataset->to, end + 1);
    timeline->width = MAX((timeline->to - timeline->from + buckets - 1) / buckets, 1);
    return NULL;
}

static int compare_lanes(const void *left, const void *right, void *by_calls)
{
    const struct profdb_lane *a = left, *b = right;
    return (by_calls ? PROFDB_ORDER(profdb_lane_calls(b), profdb_lane_calls(a)) : 0)
               ?: PROFDB_ORDER(a->first_call, b->first_call) ?: PROFDB_ORDER(a->id, b->id);
}

static profdb_error *choose_threads(struct timeline *timeline)
{
    struct profdb_dataset *dataset = &timeline->question->dataset;
    size_t count = dataset->lanes.count;
    if ((uint64_t)timeline->question->cut.limit >= count)
        return NULL;
    PROFDB_SORT_WITH(&dataset->lanes, compare_lanes, dataset);
    dataset->lanes.count = (size_t)timeline->question->cut.limit;
    PROFDB_SORT_WITH(&dataset->lanes, compare_lanes, NULL);
    return profdb_result_note(
        timeline->result, "these are %zu of %zu threads%s", dataset->lanes.count, count,
        dataset->kind == PROFDB_RUN_CALLS ? ": those with the most calls" : "");
}

profdb_error *profdb_make_timeline(profdb *db, const struct profdb_query *query,
                                   profdb_result **result)
{
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    /* A window, even of all time, refuses the runs that have no times. */
    struct profdb_query windowed = *query;
    windowed.from = query->from ?: "0";
    PROFDB_TRY(profdb_question_open(db, &windowed, NULL, &question));
    PROFDB_AUTO(timeline) struct timeline timeline = {question, .scan = profdb_scan_of(question)};
    PROFDB_TRY(choose_window(&timeline));
    struct profdb_summary summary = {.report = "timeline",
                                     .total = PROFDB_UNKNOWN,
                                     .is_tree = true,
                                     .columns = columns,
                                     .column_count = COLUMNS};
    bool of_calls = question->dataset.kind == PROFDB_RUN_CALLS;
    if (of_calls && query->metric)
        return PROFDB_BAD_USAGE(
            "a timeline of single calls shows their wall time; leave out `metric`");
    PROFDB_TRY((of_calls ? profdb_question_notes : profdb_question_result)(question, summary,
                                                                           &timeline.result));
    PROFDB_TRY(choose_threads(&timeline));
    PROFDB_TRY(of_calls ? add_calls(&timeline) : add_samples(&timeline));
    *result = PROFDB_MOVE(timeline.result);
    return NULL;
}
