/* longjmp, and frames that could be mistaken for it. */
#include "cases.h"

#include <profdb/trace.h>
#include <setjmp.h>

static jmp_buf landing;

CALLED void jump(void)
{
    longjmp(landing, 1);
}

CALLED void middle(void)
{
    jump();
}

CALLED void large(void)
{
    volatile char buffer[8192];
    buffer[work] = 0;
    work = (unsigned char)buffer[work];
    leaf();
}

CALLED void to_larger_frame(void)
{
    if (!setjmp(landing))
        middle();
    PROFDB_TRACE_INTEGER("landed", 1);
    large();
}

CALLED void in_a_loop(void)
{
    for (volatile int i = 0; i < 2; i++)
        if (!setjmp(landing))
            middle();
}

CALLED void first(void)
{
    longjmp(landing, 1);
}

CALLED void second(void)
{
    longjmp(landing, 2);
}

CALLED void from_a_table(void)
{
    static void (*volatile const table[])(void) = {first, second, leaf};
    for (volatile int i = 0; i < 3; i++)
        if (!setjmp(landing))
            table[i]();
}

CALLED void descend(int levels)
{
    if (levels == 2 && setjmp(landing))
        return;
    if (!levels)
        jump();
    descend(levels - 1);
    leaf();
}

CALLED void within_recursion(void)
{
    descend(3);
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* Its frame reaches below those that were jumped out of. */
UNTRACED CALLED void library_code(int (*volatile callback)(const void *, const void *),
                                  int *numbers)
{
    volatile char unwritten[4096];
    unwritten[0] = (char)callback(&numbers[0], &numbers[1]);
    work = (unsigned char)unwritten[0];
}

CALLED void then_a_callback(void)
{
    static int numbers[] = {2, 1};
    if (!setjmp(landing))
        middle();
    library_code(compare, numbers);
}

INLINED void fill(volatile char *bytes, int count)
{
    for (int i = 0; i < count; i++)
        bytes[i] = 0;
    leaf();
}

CALLED void many(int a, int b, int c, int d, int e, int f, int g, int h)
{
    work = a + b + c + d + e + f + g + h;
    leaf();
}

CALLED void no_jump(void)
{
    volatile char bytes[512 + work];
    fill(bytes, (int)sizeof bytes);
    many(work, work, work, work, work, work, work, work);
}

/* Leaves copies of return addresses where the next frames will be. */
CALLED void litter(int levels, int b, int c, int d, int e, int f, int g, int h)
{
    jmp_buf unused;
    volatile char bytes[64 + 40 * levels];
    bytes[0] = (char)(b + c + d + e + f + g + h + setjmp(unused));
    work = bytes[0] & 0;
    if (!levels)
        jump();
    if (levels != 2 || !setjmp(landing))
        litter(levels - 1, work, work, work, work, work, work, work);
    leaf();
}

CALLED void among_stale_copies(void)
{
    for (int levels = 3; levels >= 2; levels--)
        litter(levels, work, work, work, work, work, work, work);
}

int main(int argc, char **argv)
{
    CASE(to_larger_frame);
    CASE(in_a_loop);
    CASE(from_a_table);
    CASE(within_recursion);
    CASE(then_a_callback);
    CASE(no_jump);
    CASE(among_stale_copies);
}
