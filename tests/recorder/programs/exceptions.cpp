/* Exceptions. clang calls no exit hook as it unwinds. */
#include "cases.h"

#include <profdb/trace.h>

struct Guard {
    __attribute__((noinline)) ~Guard()
    {
        leaf();
    }
};

CALLED void fail()
{
    throw 1;
}

CALLED void guarded()
{
    Guard guard;
    fail();
}

CALLED void through_frames()
{
    try {
        guarded();
    } catch (int) {
        leaf();
    }
}

INLINED void check(int value)
{
    if (value >= 0)
        throw value;
}

INLINED void validate(int value)
{
    leaf();
    check(value);
}

CALLED void out_of_inlined()
{
    for (int i = 0; i < 2; i++) {
        try {
            validate(work);
        } catch (int) {
            PROFDB_TRACE_INTEGER("caught", i);
        }
        leaf();
    }
}

INLINED void forgiving()
{
    try {
        fail();
    } catch (int) {
    }
    leaf();
}

CALLED void into_inlined()
{
    forgiving();
    leaf();
}

CALLED void descend(int levels)
{
    if (!levels)
        fail();
    try {
        if (levels)
            descend(levels - 1);
    } catch (int) {
        if (levels < 2)
            throw;
    }
    leaf();
}

CALLED void within_recursion()
{
    descend(3);
}

// NOLINTNEXTLINE(bugprone-exception-escape): every case catches what it throws
int main(int argc, char **argv)
{
    CASE(through_frames);
    CASE(out_of_inlined);
    CASE(into_inlined);
    CASE(within_recursion);
}
