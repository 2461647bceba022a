/* Makes a new run from the names, events and samples that a reader hands to it.
 *
 *     PROFDB_TRY(profdb_sink_thread(sink, pid, tid, &event.thread));
 *     PROFDB_TRY(profdb_sink_function(sink, &identity, &event.function));
 *     PROFDB_TRY(profdb_sink_event(sink, &event));
 *
 * Ids count from 0, and mean something only to this sink. Texts are copied, checked against the
 * limits and made UTF-8 here. The first event, sample or vertex fixes the run's kind. The database
 * is not touched before the commit.
 */
#pragma once

#include "base/identity.h"
#include "base/task.h"
#include "store/run/event.h"
#include "store/run/repairs.h"

#include <profdb/import.h>

struct profdb_sink;

profdb_error *profdb_sink_new(profdb *db, const struct profdb_import_options *options,
                              struct profdb_sink **sink);

/* Fails, leaving the sink as it was, while a result is still reading through the same handle. */
profdb_error *profdb_sink_may_commit(const struct profdb_sink *sink);

/* Afterwards the sink can only be freed, whether or not this succeeded. */
profdb_error *profdb_sink_commit(struct profdb_sink *sink, int64_t *run);
void profdb_sink_free(struct profdb_sink *sink);
PROFDB_DEFINE_CLEANUP(sink, struct profdb_sink *, profdb_sink_free)

/* Adds "KEY=VALUE" strings, ended by NULL, to the JSON object in `json`, which may be empty. */
profdb_error *profdb_labels_to_json(const char *const *labels, struct profdb_buffer *json);

/* Starts the next file, which has threads of its own. */
profdb_error *profdb_sink_source(struct profdb_sink *sink, const char *path, const char *format);

/* Where a reader's own spools go. */
const char *profdb_sink_folder(const struct profdb_sink *sink);

/* Starts the stage of reading a file or folder, and gives the task that reports its progress. */
struct profdb_task *profdb_sink_start_reading(struct profdb_sink *sink, const char *path);

/* Counts a repair, or under `strict` refuses it: see store/run/repairs.h. */
profdb_error *profdb_sink_repair(struct profdb_sink *sink, const char *what, int64_t count);

/* Likewise for valid input that is left out as a matter of course, which `strict` allows. */
profdb_error *profdb_sink_routine(struct profdb_sink *sink, const char *what, int64_t count);

/* Records that the profiled program failed, unless its status, as a shell gives it, is 0. */
profdb_error *profdb_sink_exit_status(struct profdb_sink *sink, int status);

/* ---- Names ---- */

profdb_error *profdb_sink_function(struct profdb_sink *sink, const struct profdb_identity *identity,
                                   uint32_t *function);

/* A thread of the current file. Either id may be empty; those that are integers are stored so. */
profdb_error *profdb_sink_thread(struct profdb_sink *sink, struct profdb_text pid,
                                 struct profdb_text tid, uint32_t *thread);

/* A new lane beside a thread or lane, which takes events as a thread does. */
profdb_error *profdb_sink_lane(struct profdb_sink *sink, uint32_t beside, uint32_t *lane);

profdb_error *profdb_sink_name_thread(struct profdb_sink *sink, uint32_t thread,
                                      struct profdb_text name);
bool profdb_sink_has_name(const struct profdb_sink *sink, uint32_t thread);
profdb_error *profdb_sink_name_process(struct profdb_sink *sink, struct profdb_text pid,
                                       struct profdb_text name);

/* The same as two of those, for ids that are numbers. Either may be PROFDB_UNKNOWN. */
profdb_error *profdb_sink_numbered_thread(struct profdb_sink *sink, int64_t pid, int64_t tid,
                                          uint32_t *thread);
profdb_error *profdb_sink_name_numbered_process(struct profdb_sink *sink, int64_t pid,
                                                struct profdb_text name);

/* A metric of a `stacks` or `graph` run. The first declared is the run's default. Give times in
 * "ns", and call other units "bytes" or "count" where they are. */
profdb_error *profdb_sink_metric(struct profdb_sink *sink, struct profdb_text name,
                                 struct profdb_text unit, uint32_t *metric);

/* ---- Runs of kind `calls`: events, in any order ---- */

profdb_error *profdb_sink_event(struct profdb_sink *sink, const struct profdb_event *event);

/* Says, before the current file's first event, that its begins and ends have an `overhead`: a clock
 * of the time that recording has taken. The run's default metric is then `net`, which leaves that
 * time out. The file must have no whole or async events. */
profdb_error *profdb_sink_expect_overhead(struct profdb_sink *sink);

/* Keeps a JSON object of how that overhead was found, with the current file. */
profdb_error *profdb_sink_calibration(struct profdb_sink *sink, struct profdb_text json);

/* Says that one more of a lane's first calls, each inside the last, began in the process that it
 * was forked from. Such a call has costs, but is not counted again. */
void profdb_sink_inherit(struct profdb_sink *sink, uint32_t lane);

profdb_error *profdb_sink_call_kind(struct profdb_sink *sink, uint32_t function,
                                    enum profdb_call_kind kind);

/* A begin or end of an async span, which nests only with others of the same `id` in the process of
 * the event's thread. An end that finds no begin there takes one from another process of its file.
 */
profdb_error *profdb_sink_async_event(struct profdb_sink *sink, const struct profdb_event *event,
                                      struct profdb_text id);

/* ---- Runs of kind `stacks`: samples, in any order ---- */

/* Lets the rest of the current file give samples although the run has calls, as a DevTools trace
 * does. The run stays of kind `calls`, and the samples' `wall` is stored as `sampled_wall`. */
void profdb_sink_allow_samples(struct profdb_sink *sink);

/* The stack `parent` with one more frame. A root's parent is PROFDB_NONE. */
profdb_error *profdb_sink_path(struct profdb_sink *sink, uint32_t parent, uint32_t function,
                               uint32_t *path);

/* Samples are added up by stack. They are also kept singly if every one of them has a time. */
profdb_error *profdb_sink_sample(struct profdb_sink *sink, const struct profdb_sample *sample);

bool profdb_sink_has_samples(const struct profdb_sink *sink);

/* ---- Runs of kind `graph`: see store/run/graph.h ---- */

/* The run's graph, made on first use. The sink owns it, and stores it at the commit. */
struct profdb_graph;
profdb_error *profdb_sink_graph(struct profdb_sink *sink, struct profdb_graph **graph);
