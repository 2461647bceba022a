/* Gives the recorder a clock that only the program moves. Each reading takes READING_NS, which is
 * then all that recording costs. The recorder leaves the processor's counter alone if the clock
 * stands still while it sleeps, as the first readings do. */
#include <time.h>

#ifndef READING_NS
#define READING_NS 0
#endif

static long long clock_ns = 1000000000;
static volatile int clock_is_running;

UNTRACED __attribute__((constructor)) static void start_clock(void)
{
    clock_is_running = 1;
}

UNTRACED int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    (void)clock_id;
    long long ns = __atomic_add_fetch(&clock_ns, clock_is_running * READING_NS, __ATOMIC_RELAXED);
    struct timespec now = {ns / 1000000000, ns % 1000000000};
    *tp = now;
    return 0;
}

UNTRACED static inline void spend(int ms)
{
    __atomic_add_fetch(&clock_ns, ms * 1000000LL, __ATOMIC_RELAXED);
}
