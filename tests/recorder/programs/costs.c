/* Calls whose true times are known, on a clock that each reading moves. */
#include "cases.h"

#include <profdb/trace.h>

#include "stopped_clock.h"

CALLED void trivial(void)
{
    leaf();
}

CALLED void marked(int size)
{
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_INTEGER("size", size);
    spend(size);
}

CALLED void many(void)
{
    for (int i = 0; i < 50000; i++)
        trivial();
    spend(3);
    marked(0);
}

CALLED void slow(void)
{
    spend(40);
    marked(2);
}

int main(void)
{
    many();
    slow();
}
