/* Makes many empty calls, and prints the nanoseconds of wall time that each took. Built with
 * -finstrument-functions, that is what a tracer adds to a call.
 *
 *     call_cost [CALLS]
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    CALLS_IN_A_ROUND = 4
};

static volatile long counter;

__attribute__((noinline)) static void leaf(void)
{
    counter++;
}

__attribute__((noinline)) static void branch(void)
{
    leaf();
    leaf();
    leaf();
    counter++;
}

__attribute__((no_instrument_function)) static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 4000000;
    if (calls < CALLS_IN_A_ROUND) {
        fprintf(stderr, "usage: %s [CALLS]\n", argv[0]);
        return 2;
    }
    double start = now_ns();
    for (long round = 0; round < calls / CALLS_IN_A_ROUND; round++)
        branch();
    printf("%.1f\n", (now_ns() - start) / (double)counter);
    return 0;
}
