/* A recorder: a stream, with the stack whose calls it is writing and the sites that it has seen.
 *
 * A signal handler may longjmp out of a busy recorder. So a call joins the stack after its record
 * is whole, and leaves it before: the file always has at least the calls that the stack has.
 */
#pragma once

#include "trace/stack.h"

struct profdb_trace_recorder {
    profdb_trace_slot busy; /* the stack pointer of the code that is using it, or NULL */
    struct profdb_trace_stream stream;
    struct profdb_trace_stack stack; /* the one that is running */
    struct profdb_trace_sites sites;
    uint32_t scopes;  /* how many it has begun */
    uint32_t process; /* the id of the process that began its stream */
    uint32_t fork;    /* the id of its last FORK record, for a child to read; 0 if it wrote none */
    bool of_handler;  /* it serves signal handlers that interrupt the thread's first recorder */
    bool has_switched;
    struct profdb_trace_stack
        own; /* the thread's own: its bounds, and its calls while a fiber runs */
    struct profdb_trace_recorder *previous, *next; /* among all of the process */
};

/* The thread's first recorder, or NULL until it has started, and after a fork. */
extern PROFDB_TRACE_TLS struct profdb_trace_recorder *profdb_trace_first_recorder;

/* Gives a recorder without a stream, or NULL. */
struct profdb_trace_recorder *profdb_trace_recorder_new(struct profdb_trace_bounds bounds,
                                                        bool has_cpu);
void profdb_trace_recorder_free(struct profdb_trace_recorder *recorder);

/* Ends the calls above `depth`, which were left without a call of their exit hooks. */
void profdb_trace_unwind(struct profdb_trace_recorder *recorder, size_t depth);

/* Records which stack is running. If its calls began before a fork, it records those too.
 * `fork` is the id of that fork if this stack made it, and else 0. */
void profdb_trace_announce_stack(struct profdb_trace_recorder *recorder, uint32_t fork);
