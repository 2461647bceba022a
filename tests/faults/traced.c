/* A program whose recording is imported under faults: it has hooks, a scope and an attribute. */
#include <profdb/trace.h>

__attribute__((noinline)) static int count_down(int left)
{
    PROFDB_TRACE_SCOPE("step");
    PROFDB_TRACE_INTEGER("left", left);
    return left ? count_down(left - 1) : 0;
}

int main(void)
{
    return count_down(2);
}
