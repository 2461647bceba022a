#include "query/scan/scan.h"

#include "base/attrs.h"
#include "query/scan/percentiles.h"

struct profdb_scan profdb_scan_of(const struct profdb_question *question)
{
    return (struct profdb_scan){
        .question = question,
        .dataset = &question->dataset,
        .task = &question->db->task,
        .with_starts = question->has_start,
        .matcher.cursor = profdb_stripe_cursor(question->snapshot),
        .window = {.dataset = &question->dataset,
                   .cursor = profdb_stripe_cursor(question->snapshot)},
    };
}

void profdb_scan_cleanup(struct profdb_scan *scan)
{
    profdb_matcher_cleanup(&scan->matcher);
    profdb_window_cleanup(&scan->window);
}

/* ---- Lanes ---- */

static profdb_error *begin_lane(struct profdb_scan *scan)
{
    struct profdb_progress *progress = &scan->task->progress;
    if (scan->lanes_begun) {
        scan->earlier_calls += profdb_lane_calls(scan->window.lane);
    } else {
        *progress = (struct profdb_progress){.stage = PROFDB_STAGE_ANSWERING};
        PROFDB_TRY(profdb_dataset_calls(scan->dataset, &progress->total));
        PROFDB_TRY(profdb_percentiles_find(scan->question));
    }
    PROFDB_TRY(profdb_task_poll(scan->task));
    return profdb_window_place(&scan->window, &scan->dataset->lanes.items[scan->lanes_begun++]);
}

bool profdb_scan_next_lane(struct profdb_scan *scan, profdb_error **error)
{
    bool more = scan->lanes_begun < scan->dataset->lanes.count;
    *error =
        scan->lanes_begun ? profdb_scan_note_progress(scan, scan->window.lane->last_call) : NULL;
    if (more && !*error)
        *error = begin_lane(scan);
    return more && !*error;
}

profdb_error *profdb_scan_note_progress(struct profdb_scan *scan, int64_t id)
{
    int64_t done = scan->earlier_calls + id - scan->window.lane->first_call;
    if (done < scan->task->progress.done + PROFDB_BLOCK_SIZE / 2)
        return NULL;
    scan->task->progress.done = done;
    return profdb_task_report(scan->task);
}

/* ---- Calls ---- */

static const struct profdb_path_entry *entry_of(const struct profdb_scan *scan, uint32_t path)
{
    return &scan->matcher.cursor.context.paths.snapshot->paths.items[path];
}

static profdb_error *describe_row(struct profdb_scan *scan, const struct profdb_found_call *found,
                                  struct profdb_frame *frame)
{
    struct profdb_call call;
    PROFDB_TRY(
        profdb_call_read(&scan->window.cursor.context.calls, scan->window.lane, found->id, &call));
    frame->recorded = (struct profdb_recorded){call.duration, call.self, call.cpu, call.start};
    if (found->clipped_self != PROFDB_UNKNOWN)
        profdb_window_clip(&scan->window, found->clipped_self, &call);
    frame->calls = call.id - scan->window.lane->first_call >= scan->window.lane->inherited;
    profdb_call_costs(&call, &scan->dataset->metric, &frame->self, &frame->total);
    frame->attrs = call.attrs;
    frame->template_id = 0;
    frame->id = call.id;
    frame->start = call.start;
    frame->duration = call.duration;
    return NULL;
}

profdb_error *profdb_scan_describe(struct profdb_scan *scan, const struct profdb_found_call *call,
                                   struct profdb_frame *frame)
{
    frame->function = entry_of(scan, call->path)->function;
    frame->described = true;
    frame->thread = scan->window.lane->id;
    const struct profdb_metric *metric = &scan->dataset->metric;
    PROFDB_TRY(call->list ? profdb_call_list_read(call->list, call->index, metric,
                                                  scan->with_starts, frame)
                          : describe_row(scan, call, frame));
    if (metric->source != PROFDB_METRIC_OF_KEY)
        return NULL;
    frame->total = PROFDB_UNKNOWN;
    /* What an inherited call has copied is added up once, in the parent. */
    struct profdb_text attrs = frame->attrs;
    if (!frame->calls)
        frame->attrs = profdb_attrs_set_by_child(attrs);
    PROFDB_TRY(
        profdb_key_scaled(&scan->question->sum, frame, metric->fraction_digits, &frame->self));
    frame->attrs = attrs;
    return NULL;
}

profdb_error *profdb_scan_keep_attrs(struct profdb_frame *frame, struct profdb_buffer *storage)
{
    if (!frame->attrs.length)
        return NULL;
    profdb_buffer_clear(storage);
    profdb_template_fill(frame->attrs, frame->integers, storage);
    frame->attrs = profdb_buffer_text(storage);
    frame->template_id = 0;
    return profdb_buffer_check(storage);
}

profdb_error *profdb_scan_costs(struct profdb_scan *scan, const struct profdb_found_call *call,
                                int64_t *self, int64_t *total)
{
    if (call->list) {
        struct profdb_pack *pack = &call->list->pack;
        const struct profdb_metric *metric = &scan->dataset->metric;
        PROFDB_TRY(profdb_pack_value(pack, profdb_metric_self_column(metric), call->index, self));
        return profdb_pack_value(pack, profdb_metric_total_column(metric), call->index, total);
    }
    struct profdb_frame frame;
    PROFDB_TRY(describe_row(scan, call, &frame));
    *self = frame.self;
    *total = frame.total;
    return NULL;
}

static profdb_error *take_clipped(struct profdb_scan *scan, struct profdb_found_call *call)
{
    const struct profdb_clipped_call *clipped = &PROFDB_LAST(&scan->window.clipped);
    struct profdb_frame frame = {0};
    *call = (struct profdb_found_call){clipped->id, clipped->last, .clipped_self = clipped->self};
    PROFDB_TRY(
        profdb_path_reader_find(&scan->window.cursor.context.paths, clipped->path, &call->path));
    if (!scan->matcher.marks)
        return NULL;
    PROFDB_TRY(profdb_scan_describe(scan, call, &frame));
    call->marks = profdb_matcher_marks_of(&scan->matcher, &frame);
    return NULL;
}

static profdb_error *take_match(struct profdb_scan *scan, const struct profdb_match *match,
                                struct profdb_found_call *call)
{
    struct profdb_pack *pack = &match->list->pack;
    *call =
        (struct profdb_found_call){match->id, .marks = match->marks, .clipped_self = PROFDB_UNKNOWN,
                                   .list = match->list, .index = match->index};
    int64_t descendants;
    PROFDB_TRY(profdb_pack_value(pack, PROFDB_PACK_DESCENDANTS, match->index, &descendants));
    PROFDB_TRY(
        profdb_call_last(pack->reader->db, scan->window.lane, match->id, descendants, &call->last));
    return profdb_call_list_path_of(match->list, match->index, &call->path);
}

/* Makes the batch hold this call and these marks. A batch that lacks only marks keeps its own too,
 * since the caller is likely to want them again. */
static profdb_error *require_batch(struct profdb_scan *scan, int64_t id, uint32_t wanted)
{
    struct profdb_matcher *matcher = &scan->matcher;
    bool holds = matcher->first <= id && id <= matcher->last;
    if (holds && !(wanted & ~matcher->wanted))
        return NULL;
    scan->next_match = 0;
    PROFDB_TRY(profdb_scan_note_progress(scan, id));
    return profdb_matcher_fill(matcher, id, holds ? wanted | matcher->wanted : wanted);
}

/* Leaves `*found` alone if there is none. */
static profdb_error *find_match(struct profdb_scan *scan, int64_t first, int64_t last,
                                uint32_t wanted, const struct profdb_match **found)
{
    const struct profdb_matches *matches = &scan->matcher.matches;
    for (; wanted && first <= last; first = scan->matcher.last + 1) {
        PROFDB_TRY(require_batch(scan, first, wanted));
        for (; scan->next_match < matches->count; scan->next_match++) {
            const struct profdb_match *match = &matches->items[scan->next_match];
            if (match->id > last)
                return NULL;
            if (match->id >= first && match->marks & wanted) {
                *found = match;
                return NULL;
            }
        }
    }
    return NULL;
}

/* Lowers `*last` to before the next clipped call, and says whether it had to. */
static bool stop_before_clipped(struct profdb_window *window, int64_t first, int64_t *last)
{
    while (window->clipped.count && PROFDB_LAST(&window->clipped).id < first)
        window->clipped.count--;
    bool stops = window->clipped.count && PROFDB_LAST(&window->clipped).id <= *last;
    *last = MIN(stops ? PROFDB_LAST(&window->clipped).id - 1 : *last, window->last);
    return stops;
}

bool profdb_scan_find(struct profdb_scan *scan, int64_t first, int64_t last, uint32_t wanted,
                      struct profdb_found_call *call, profdb_error **error)
{
    bool meets_clipped = stop_before_clipped(&scan->window, first, &last);
    const struct profdb_match *match = NULL;
    *error = find_match(scan, MAX(first, scan->window.first), last, wanted, &match);
    if (*error || !(match || meets_clipped))
        return false;
    *error = match ? take_match(scan, match, call) : take_clipped(scan, call);
    return !*error;
}

/* Adds up the batch's matches from the next one on. */
static profdb_error *add_up_batch(struct profdb_scan *scan, int64_t last, uint32_t wanted,
                                  struct profdb_figures *sums)
{
    const struct profdb_matches matches = scan->matcher.matches;
    enum profdb_pack_column column = profdb_metric_self_column(&scan->dataset->metric);
    uint64_t calls = 0, self = 0;
    size_t next = scan->next_match;
    for (; next < matches.count && matches.items[next].id <= last; next++) {
        const struct profdb_match *match = &matches.items[next];
        if (!(match->marks & wanted))
            continue;
        int64_t own;
        PROFDB_TRY(profdb_pack_value(&match->list->pack, column, match->index, &own));
        self += (uint64_t)profdb_number_or_zero(own);
        calls++;
    }
    scan->next_match = next;
    return profdb_figures_add(sums, &(struct profdb_figures){(int64_t)calls, (int64_t)self, 0});
}

profdb_error *profdb_scan_add_up(struct profdb_scan *scan, int64_t *first, int64_t last,
                                 uint32_t wanted, struct profdb_figures *sums)
{
    stop_before_clipped(&scan->window, *first, &last);
    for (int64_t id = MAX(*first, scan->window.first); id <= last; id = scan->matcher.last + 1) {
        const struct profdb_match *match = NULL;
        PROFDB_TRY(find_match(scan, id, last, wanted, &match));
        if (!match)
            break;
        PROFDB_TRY(add_up_batch(scan, last, wanted, sums));
    }
    *first = MAX(*first, last + 1);
    return NULL;
}
