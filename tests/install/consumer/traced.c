/* Records three calls. */
#include <profdb/trace.h>

static void step(int number)
{
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_INTEGER("number", number);
}

int main(void)
{
    for (int number = 0; number < 3; number++)
        step(number);
    return 0;
}
