/* What one writer's packets leave for its later ones: interned names, defaults and running sums.
 *
 *     PROFDB_TRY(profdb_perfetto_interned_data(sequence, bytes));
 *     PROFDB_TRY(profdb_perfetto_text(sequence, PROFDB_INTERNED_NAME, iid, &text));
 *
 * A writer clears this state from time to time, so that a ring buffer can lose its start.
 */
#pragma once

#include "base/intern.h"
#include "import/protobuf.h"

enum profdb_interned_kind {
    PROFDB_INTERNED_CATEGORY,
    PROFDB_INTERNED_NAME,
    PROFDB_INTERNED_KEY,
    PROFDB_INTERNED_LOCATION, /* its text is the whole SourceLocation message */
    PROFDB_INTERNED_STRING,
    PROFDB_INTERNED_KINDS,
};

struct profdb_perfetto_sequence {
    uint32_t id;
    bool is_whole; /* no packet has been lost since the state was last cleared */
    struct profdb_intern texts;
    struct profdb_map interned[PROFDB_INTERNED_KINDS]; /* from an id to one of `texts` */
    struct profdb_map
        functions; /* from the texts of a name and a category to the sink's function */
    uint64_t default_clock, default_track;
    profdb_protobuf_numbers default_counters;
    int64_t thread_time; /* the sum of an incremental counter of CPU time, in its own unit */
    /* Chrome before 2020 describes a sequence's thread, and counts microseconds from there. */
    bool has_thread;
    int64_t pid, tid, time_us, thread_time_us;
};

void profdb_perfetto_sequence_clear(struct profdb_perfetto_sequence *sequence);
void profdb_perfetto_sequence_cleanup(struct profdb_perfetto_sequence *sequence);

/* Each reads the message of that name. */
profdb_error *profdb_perfetto_interned_data(struct profdb_perfetto_sequence *sequence,
                                            struct profdb_text bytes);
profdb_error *profdb_perfetto_packet_defaults(struct profdb_perfetto_sequence *sequence,
                                              struct profdb_text bytes);

/* Gives a number in `texts`. */
profdb_error *profdb_perfetto_lookup(const struct profdb_perfetto_sequence *sequence,
                                     enum profdb_interned_kind kind, uint64_t id, uint32_t *text);
profdb_error *profdb_perfetto_text(const struct profdb_perfetto_sequence *sequence,
                                   enum profdb_interned_kind kind, uint64_t id,
                                   struct profdb_text *text);
