/* CLOCK_MONOTONIC, for less than the C library's price.
 *
 *     uint64_t ns = profdb_trace_clock_now(&clock);
 *
 * Where the kernel keeps its own time by the processor's counter, the time is a recent reading of
 * the system's clock plus the ticks since. A new reading is taken once the last is 200 µs old, so
 * errors in the counter's rate do not add up, and all threads and processes agree.
 */
#pragma once

#include "trace/critical.h"

#include <stdint.h>
#include <time.h>

/* The last reading of the system's clock. A zeroed one is ready. */
struct profdb_trace_clock {
    uint64_t ticks;
    uint64_t time;
};

extern __attribute__((visibility("hidden"))) struct profdb_trace_counter {
    uint64_t rate;       /* ns a tick, times 2^32 */
    uint64_t most_ticks; /* for which a reading serves; 0 if the counter is not used */
} profdb_trace_counter;

/* Decides whether to use the counter, and measures its rate. */
void profdb_trace_clock_prepare(void);

/* Reads the system's clock, and notes the reading. */
uint64_t profdb_trace_clock_renew(struct profdb_trace_clock *clock);

PROFDB_TRACE_INLINE uint64_t profdb_trace_system_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Each counter comes with the name that the kernel gives it as a clock source. */
#if defined(__x86_64__)
#define PROFDB_TRACE_CLOCK_SOURCE "tsc\n"
#define PROFDB_TRACE_TICKS() __builtin_ia32_rdtsc()
#elif defined(__aarch64__)
#define PROFDB_TRACE_CLOCK_SOURCE "arch_sys_counter\n"
#define PROFDB_TRACE_TICKS()                                   \
    ({                                                         \
        uint64_t ticks_;                                       \
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks_)); \
        ticks_;                                                \
    })
#else
#define PROFDB_TRACE_CLOCK_SOURCE "none"
#define PROFDB_TRACE_TICKS() 0
#endif

/* It may go back by some nanoseconds at a new reading. */
PROFDB_TRACE_INLINE uint64_t profdb_trace_clock_now(struct profdb_trace_clock *clock)
{
    if (PROFDB_UNLIKELY(!profdb_trace_counter.most_ticks))
        return profdb_trace_system_clock(CLOCK_MONOTONIC);
    uint64_t ticks = PROFDB_TRACE_TICKS() - clock->ticks;
    if (PROFDB_UNLIKELY(ticks >= profdb_trace_counter.most_ticks))
        return profdb_trace_clock_renew(clock);
    return clock->time + (ticks * profdb_trace_counter.rate >> 32);
}
