/* Lets one program hold many cases: its first argument names the one to run. */
#include <stdlib.h>
#include <string.h>

#define UNTRACED __attribute__((no_instrument_function))
#define INLINED static inline __attribute__((always_inline))
#define CALLED static __attribute__((noinline))

#define CASE(name)                               \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
    name()

/* Written to, so that no function is optimised away. */
static __thread volatile int work;

CALLED void leaf(void)
{
    work = 1;
}
