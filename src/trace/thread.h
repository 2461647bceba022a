/* Each thread's recorder, from its first call to its end, across fork and under signal handlers.
 *
 *     struct profdb_trace_recorder *recorder = profdb_trace_acquire(pointer, caller);
 *     if (recorder) {
 *         ...
 *         profdb_trace_release(recorder);
 *     }
 *
 * A handler that finds the recorder busy gets another, with a stream of its own. The importer
 * merges a thread's streams by time, which puts the handler's calls in their place.
 *
 * A handler may also longjmp out of a busy recorder. So a call joins the stack after its record is
 * whole, and leaves it before: the file always has at least the calls that the stack has.
 */
#pragma once

#include "trace/stack.h"

struct profdb_trace_recorder {
    profdb_trace_slot busy; /* the stack pointer of the code that is using it, or NULL */
    struct profdb_trace_stream stream;
    struct profdb_trace_stack stack;
    struct profdb_trace_sites sites;
    uint64_t last_scope;
    bool forked; /* its stream is still the parent process's */
};

/* The thread's first recorder, or NULL until it has started, and after a fork. */
extern PROFDB_TRACE_TLS struct profdb_trace_recorder *profdb_trace_first_recorder;

/* Set once it is known that this thread will record nothing more. */
extern PROFDB_TRACE_TLS bool profdb_trace_thread_stopped;

/* The slow path of profdb_trace_acquire. */
struct profdb_trace_recorder *profdb_trace_find_recorder(profdb_trace_slot pointer,
                                                         const void *caller);

/* NULL if nothing is to be recorded. `pointer` and `caller` are the stack pointer and the return
 * address of the function being traced. */
PROFDB_TRACE_INLINE struct profdb_trace_recorder *profdb_trace_acquire(profdb_trace_slot pointer,
                                                                       const void *caller)
{
    struct profdb_trace_recorder *recorder = profdb_trace_first_recorder;
    if (PROFDB_UNLIKELY(!recorder || recorder->busy || recorder->stream.stopped)) {
        recorder = profdb_trace_thread_stopped ? NULL : profdb_trace_find_recorder(pointer, caller);
        if (!recorder)
            return NULL;
    }
    recorder->busy = pointer;
    PROFDB_TRACE_FENCE();
    return recorder;
}

PROFDB_TRACE_INLINE void profdb_trace_release(struct profdb_trace_recorder *recorder)
{
    PROFDB_TRACE_FENCE();
    recorder->busy = NULL;
}

/* Ends the calls above `depth`, which were left without a call of their exit hooks. */
void profdb_trace_unwind(struct profdb_trace_recorder *recorder, size_t depth);

PROFDB_TRACE_INLINE bool profdb_trace_write_enter(struct profdb_trace_stream *stream,
                                                  const struct profdb_trace_call *call)
{
    uint8_t *at = profdb_trace_record(
        stream, call->inlined ? PROFDB_TRACE_ENTER_INLINE : PROFDB_TRACE_ENTER, PROFDB_VARINT_MAX);
    if (at)
        profdb_trace_commit(stream, profdb_varint_put(at, call->site));
    return at;
}
