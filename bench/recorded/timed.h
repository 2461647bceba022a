/* The main function of each program here. It prints the nanoseconds that run() took.
 *
 * Nothing is inlined, so a build with -finstrument-functions makes the same calls as one without.
 */
#include <stdio.h>
#include <time.h>

#define CALLED static __attribute__((noinline))

CALLED void run(void);

int main(void)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    run();
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%lld\n", (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec);
}
