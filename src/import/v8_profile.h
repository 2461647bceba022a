/* One of V8's CPU profiles: a tree of nodes, the node of each sample, and the time before each.
 *
 *     PROFDB_TRY(profdb_v8_new(sink, &profile));
 *     PROFDB_TRY(profdb_v8_read(profile, &json));    once for a .cpuprofile, or for each chunk
 *     PROFDB_TRY(profdb_v8_store(profile, thread, &covered));
 *
 * A sample lasts until the next in time, and the last until endTime.
 */
#pragma once

#include "base/json.h"
#include "store/sink.h"

struct profdb_v8;

/* A stretch of a thread's time, in ns. A zeroed one is empty. */
struct profdb_v8_span {
    int64_t from, to;
};

profdb_error *profdb_v8_new(struct profdb_sink *sink, struct profdb_v8 **profile);
void profdb_v8_free(struct profdb_v8 *profile);
PROFDB_DEFINE_CLEANUP(v8, struct profdb_v8 *, profdb_v8_free)

/* Reads an object that holds the profile, or its next part. The caller checks the parser. */
profdb_error *profdb_v8_read(struct profdb_v8 *profile, struct profdb_json *json);

/* The same for a sampling heap profile, which has the same tree, with bytes in its nodes. */
profdb_error *profdb_v8_read_heap(struct profdb_v8 *profile, struct profdb_json *json);

/* Fails unless each sample has its time, or the input was cut short after some sample. */
profdb_error *profdb_v8_check(const struct profdb_v8 *profile, bool cut_short);

bool profdb_v8_has_samples(const struct profdb_v8 *profile);

/* Hands the samples to the sink, once. Two profilers may watch a thread at the same time, so what
 * lies in `covered` is left out; `covered` then takes in this profile. */
profdb_error *profdb_v8_store(struct profdb_v8 *profile, uint32_t thread,
                              struct profdb_v8_span *covered);
