/* For -static -Wl,--wrap=malloc: the first traced call is a signal handler that has interrupted
 * malloc, which aborts where the C library's would deadlock. */
#include "cases.h"

#include <signal.h>

static volatile sig_atomic_t allocating;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t size);

UNTRACED void *__wrap_malloc(size_t size)
{
    if (allocating)
        abort();
    return __real_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void handler(int number)
{
    (void)number;
    leaf();
}

UNTRACED int main(void)
{
    signal(SIGUSR1, handler);
    allocating = 1;
    raise(SIGUSR1);
    allocating = 0;
}
