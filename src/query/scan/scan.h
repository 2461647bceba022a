/* Goes through a dataset's lanes, and gives the calls that match some filters, in pre-order. Every
 * question about single calls reads them through this.
 *
 *     PROFDB_AUTO(scan) struct profdb_scan scan = profdb_scan_of(question);
 *     PROFDB_TRY(profdb_matcher_add(&scan.matcher, selector, NULL, SELECTED));
 *     while (PROFDB_TRY_NEXT(profdb_scan_next_lane, &scan))
 *         for (id = 0; PROFDB_TRY_NEXT(profdb_scan_find, &scan, id, INT64_MAX, SELECTED, &call);)
 *             id = call.id + 1;
 *
 * Only calls that the window touches come. Those that it clips always do, whatever they match.
 */
#pragma once

#include "query/question/question.h"
#include "query/scan/matcher.h"
#include "query/scan/window.h"

struct profdb_found_call {
    int64_t id;
    int64_t last; /* of the calls beneath it; its own id if there are none */
    uint32_t path;
    uint32_t marks;       /* at least the wanted ones that it has */
    int64_t clipped_self; /* PROFDB_UNKNOWN unless the window clips it */
    /* Where it is, until the next call is found. NULL has it read from table `call`. */
    struct profdb_call_list *list;
    uint32_t index;
};

struct profdb_scan {
    const struct profdb_question *question;
    const struct profdb_dataset *dataset;
    struct profdb_task *task;
    bool with_starts; /* the caller may set it, if it needs them itself */
    struct profdb_matcher matcher;
    size_t next_match;
    struct profdb_window window; /* on the current lane */
    size_t lanes_begun;
    int64_t earlier_calls; /* in the lanes before the current one */
};

struct profdb_scan profdb_scan_of(const struct profdb_question *question);
void profdb_scan_cleanup(struct profdb_scan *scan);

bool profdb_scan_next_lane(struct profdb_scan *scan, profdb_error **error);

/* Tells the task, now and then, that the lane's calls before this one are done. */
profdb_error *profdb_scan_note_progress(struct profdb_scan *scan, int64_t id);

/* Says whether the lane has a call from `first` to `last` with any of the wanted marks, and gives
 * the first. `first` must never fall within a lane. */
bool profdb_scan_find(struct profdb_scan *scan, int64_t first, int64_t last, uint32_t wanted,
                      struct profdb_found_call *call, profdb_error **error);

/* A call's self and total cost, which takes less than to describe it. This and the next are not
 * for a metric that is an attribute. */
profdb_error *profdb_scan_costs(struct profdb_scan *scan, const struct profdb_found_call *call,
                                int64_t *self, int64_t *total);

/* Adds the number and the self costs of the calls that a find would give, from `*first` on. It
 * stops before any call that is clipped, and advances `*first` past those that it has dealt with.
 */
profdb_error *profdb_scan_add_up(struct profdb_scan *scan, int64_t *first, int64_t last,
                                 uint32_t wanted, struct profdb_figures *sums);

/* Makes a described frame's attributes a plain text in `storage`, which outlasts further reading.
 */
profdb_error *profdb_scan_keep_attrs(struct profdb_frame *frame, struct profdb_buffer *storage);

/* Fills in all of a frame but its depth. */
profdb_error *profdb_scan_describe(struct profdb_scan *scan, const struct profdb_found_call *call,
                                   struct profdb_frame *frame);
