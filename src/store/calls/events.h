/* The events of a new run of kind `calls`, spooled by thread and time until all have been read.
 *
 * async.c then pairs the async events, and clocks.c finds time 0. The rest runs on two threads:
 *
 *     worker:  pairing.c -> nesting.c -> numbering.c  =batches=>  caller:  rows.c
 *
 * A record's group is its lane and its key its time. A whole event's rank is its duration negated,
 * so that the longer comes first. The payload is the CPU time and the overhead, if any, and then
 * the attributes.
 */
#pragma once

#include "base/spool.h"
#include "store/run/catalog.h"
#include "store/run/event.h"

/* The times that one lane's events cover. */
struct profdb_timeline {
    bool seen;
    int64_t first_time, last_time;
    int64_t whole_start, whole_end; /* of its latest whole event */
};

/* What a source file's events show of the program that wrote it. */
struct profdb_source_stats {
    bool below_microseconds; /* some time is not a whole number of microseconds */
    bool has_overhead;
    int64_t parents_first;  /* how often a whole event is followed by its child */
    int64_t children_first; /* how often one is followed by its parent */
    int64_t origin;         /* the time on its clock that is the run's time 0 */
};

struct profdb_events {
    struct profdb_catalog *catalog;
    const char *folder;
    struct profdb_spool *unpaired; /* begins, ends and annotations */
    struct profdb_spool *wholes;
    struct profdb_spool *async; /* by source; a profdb_async_header, the id, the attributes */
    PROFDB_ARRAY(struct profdb_timeline) timelines; /* of each lane */
    PROFDB_ARRAY(struct profdb_source_stats) stats; /* of each source */
    PROFDB_ARRAY(enum profdb_call_kind)
    call_kinds; /* by function; those past its end are unspecified */
    int64_t call_count;
    int64_t earliest; /* the time of the first event; set with the origins */
    bool has_cpu, has_net, has_wholes;
};

struct profdb_async_header {
    uint32_t owner; /* of the process's async lanes */
    uint32_t id_length;
};

/* Where a call's end comes from. One that the input does not state is only an upper bound. */
enum profdb_ending {
    PROFDB_ENDING_STATED,
    PROFDB_ENDING_OF_CALLER,
    PROFDB_ENDING_OF_THREAD,
};

/* A call with both its ends. */
struct profdb_span {
    uint32_t function;
    uint32_t level; /* if it was a begin and an end, its depth among such, from 1; else 0 */
    int64_t start;
    int64_t end;
    int64_t cpu; /* time used; PROFDB_UNKNOWN if not recorded */
    struct profdb_text attrs;
    enum profdb_ending ending;
    bool follows_whole; /* see PROFDB_TAG_FOLLOWS_WHOLE */
};

profdb_error *profdb_events_init(struct profdb_events *events, struct profdb_catalog *catalog,
                                 const char *folder);
void profdb_events_cleanup(struct profdb_events *events);

/* Gives back their disk space and memory, once the calls are stored. */
void profdb_events_free_spools(struct profdb_events *events);

profdb_error *profdb_events_add(struct profdb_events *events, const struct profdb_event *event);
profdb_error *profdb_events_add_async(struct profdb_events *events,
                                      const struct profdb_event *event, struct profdb_text id);

/* Pairs the async events, and adds them as whole events on lanes of their own. */
profdb_error *profdb_events_place_async(struct profdb_events *events);

/* Sets each source's origin, once all events have been added. */
profdb_error *profdb_events_find_origins(struct profdb_events *events);

/* Spools a span, to come back by group and then by `order`. */
profdb_error *profdb_span_spool(struct profdb_spool *spool, uint32_t group, int64_t order,
                                const struct profdb_span *span);
struct profdb_span profdb_span_decode(const struct profdb_record *record);

/* The bits of a record's tag. */
enum {
    PROFDB_TAG_TYPE = 3,
    PROFDB_TAG_HAS_CPU = 4,
    PROFDB_TAG_FOLLOWS_WHOLE = 8,  /* the file has it after a whole event that starts no earlier */
    PROFDB_TAG_FUNCTION_SHIFT = 4, /* holds the function plus one, so that NONE is 0 */
};

static inline bool profdb_events_have_overhead(const struct profdb_events *events, uint32_t lane)
{
    return events->has_net &&
           events->stats.items[events->catalog->lanes.items[lane].source].has_overhead;
}

/* Any overhead is left at the front of the attributes. */
static inline struct profdb_event profdb_events_decode(const struct profdb_record *record)
{
    int64_t cpu = PROFDB_UNKNOWN;
    bool has_cpu = record->tag & PROFDB_TAG_HAS_CPU;
    struct profdb_text attrs =
        has_cpu ? profdb_record_split(record, &cpu, sizeof cpu) : record->payload;
    return (struct profdb_event){
        .type = (enum profdb_event_type)(record->tag & PROFDB_TAG_TYPE),
        .thread = record->group,
        .function = (record->tag >> PROFDB_TAG_FUNCTION_SHIFT) - 1,
        .has_cpu = has_cpu,
        .time = record->key,
        .duration = record->rank == INT64_MIN ? PROFDB_UNKNOWN : -record->rank,
        .cpu = cpu,
        .attrs = attrs,
    };
}
