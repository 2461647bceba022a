/* Relating the processor's counter to the system's clock. */
#include "trace/clock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    READING_LASTS_NS = 200000,
    READING_TAKES_NS = 200, /* at most, unless it is interrupted */
    TRIES = 8,
};

struct profdb_trace_counter profdb_trace_counter;

/* The kernel leaves a counter that it finds to drift, or to differ between processors. */
static bool kernel_trusts_counter(void)
{
    char name[32] = "";
    PROFDB_TRACE_DESCRIPTOR file = open(
        "/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    return file >= 0 && read(file, name, sizeof name - 1) > 0 &&
           strcmp(name, PROFDB_TRACE_CLOCK_SOURCE) == 0;
}

/* Reads both at one moment: of several tries, it keeps the one that was interrupted least. */
static struct profdb_trace_clock read_both(void)
{
    struct profdb_trace_clock best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        uint64_t before = PROFDB_TRACE_TICKS();
        uint64_t time = profdb_trace_system_clock(CLOCK_MONOTONIC);
        uint64_t after = PROFDB_TRACE_TICKS();
        if (after - before < shortest) {
            shortest = after - before;
            best = (struct profdb_trace_clock){after, time};
        }
    }
    return best;
}

/* The rate is measured for as long as a reading lasts, so it errs by no more than a reading. */
void profdb_trace_clock_prepare(void)
{
    if (!kernel_trusts_counter())
        return;
    struct profdb_trace_clock first = read_both();
    /* It sleeps, as a library such as libfaketime may have stopped the clock. */
    nanosleep(&(struct timespec){.tv_nsec = READING_LASTS_NS}, NULL);
    struct profdb_trace_clock last = read_both();
    if (last.time <= first.time || last.ticks <= first.ticks)
        return;
    double rate = (double)(last.time - first.time) / (double)(last.ticks - first.ticks);
    profdb_trace_counter = (struct profdb_trace_counter){(uint64_t)(rate * 0x1p32),
                                                         (uint64_t)(READING_LASTS_NS / rate)};
}

/* A reading that was interrupted is not kept, so the next event takes another. The ticks are stored
 * last, so the same holds if a signal handler jumps out of this. */
uint64_t profdb_trace_clock_renew(struct profdb_trace_clock *clock)
{
    uint64_t before = PROFDB_TRACE_TICKS();
    uint64_t time = profdb_trace_system_clock(CLOCK_MONOTONIC);
    uint64_t after = PROFDB_TRACE_TICKS();
    if (after - before <= profdb_trace_counter.most_ticks / (READING_LASTS_NS / READING_TAKES_NS)) {
        clock->time = time;
        PROFDB_TRACE_FENCE();
        clock->ticks = after;
    }
    return time;
}
