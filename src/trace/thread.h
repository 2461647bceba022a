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
 */
#pragma once

#include "trace/recorder.h"

/* Constructed before the program's own objects, and destroyed after. */
#define PROFDB_TRACE_FIRST_PRIORITY 101

/* Set once it is known that this thread will record nothing more. */
extern PROFDB_TRACE_TLS bool profdb_trace_thread_stopped;

/* The slow path of profdb_trace_acquire. */
struct profdb_trace_recorder *profdb_trace_find_recorder(profdb_trace_slot pointer,
                                                         const void *caller);

/* NULL if nothing is to be recorded. `pointer` and `caller` are the stack pointer and the return
 * address of the function being traced, as profdb_trace_stack_interrupts takes them. */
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
