/* What makes the recorder's slow paths safe wherever a program calls it from.
 *
 *     PROFDB_TRACE_CRITICAL_SECTION();
 *     PROFDB_TRACE_LOCKED(&mutex);
 *
 * A hook may be running in a signal handler, or in the program's own malloc. So it calls nothing
 * that allocates or that takes one of the C library's locks. It takes its own locks only with
 * signals blocked, so no handler can find one held by the code that it interrupted.
 */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

#define PROFDB_TRACE_TLS __thread __attribute__((tls_model("initial-exec")))
#define PROFDB_TRACE_INLINE static inline __attribute__((always_inline))
#define PROFDB_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps stores in order, as a signal handler on this thread sees them. */
#define PROFDB_TRACE_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* While this is set, the hooks do nothing on this thread. */
extern PROFDB_TRACE_TLS bool profdb_trace_in_critical_section;

struct profdb_trace_critical {
    sigset_t signals;
    int cancel_state;
    int saved_errno;
    bool was_inside;
};

/* Until the end of the block no signal handler runs, the thread cannot be cancelled, and calls
 * back into the program go unrecorded. Then errno is put back. Every slow path is one. */
#define PROFDB_TRACE_CRITICAL_SECTION()                                                        \
    __attribute__((cleanup(profdb_trace_critical_end))) struct profdb_trace_critical section_; \
    profdb_trace_critical_begin(&section_)

void profdb_trace_critical_begin(struct profdb_trace_critical *section);
void profdb_trace_critical_end(const struct profdb_trace_critical *section);

/* Holds a mutex until the end of the block, which must be in a critical section. */
#define PROFDB_TRACE_LOCKED(mutex)                                                    \
    __attribute__((cleanup(profdb_trace_unlock))) pthread_mutex_t *locked_ = (mutex); \
    pthread_mutex_lock(locked_)

void profdb_trace_unlock(pthread_mutex_t *const *mutex);

/* The type of a descriptor that is closed at the end of its block, without a change to errno. */
#define PROFDB_TRACE_DESCRIPTOR __attribute__((cleanup(profdb_trace_close))) int

void profdb_trace_close(const int *descriptor);
