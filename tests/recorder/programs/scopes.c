/* The macros, in C. */
#include "cases.h"

#include <errno.h>
#include <profdb/trace.h>
#include <setjmp.h>

static jmp_buf landing;

static void step(int size)
{
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_INTEGER("size", size);
    if (size < 0)
        longjmp(landing, 1);
}

CALLED void nested(void)
{
    PROFDB_TRACE_FUNCTION();
    {
        PROFDB_TRACE_SCOPE("load");
        step(1);
    }
    step(2);
}

CALLED void jumping(void)
{
    PROFDB_TRACE_FUNCTION();
    if (!setjmp(landing)) {
        PROFDB_TRACE_SCOPE("attempt");
        step(-1);
    }
    step(2);
}

CALLED void values(void)
{
    errno = EDOM;
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_INTEGER("least", INT64_MIN + 1);
    PROFDB_TRACE_INTEGER("most", UINT64_MAX);
    PROFDB_TRACE_INTEGER("zero", 7);
    PROFDB_TRACE_INTEGER("zero", 0);
    PROFDB_TRACE_REAL("real", 0.25);
    PROFDB_TRACE_TEXT("text", "say \"é\"\n");
    PROFDB_TRACE_TEXT("null", NULL);
    PROFDB_TRACE_TEXT_N("part", "abcdef", 3);
    if (errno != EDOM)
        abort();
}

CALLED void long_text(void)
{
    static char text[100000];
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_TEXT_N("text", memset(text, 'x', sizeof text), sizeof text);
}

CALLED void many(void)
{
    PROFDB_TRACE_FUNCTION();
    for (int i = 0; i < 20000; i++)
        step(i);
}

/* The hook and the scope are of the same function only if they share their line. */
#define ON_ONE_LINE(name)                  \
    CALLED void name(void)                 \
    {                                      \
        PROFDB_TRACE_FUNCTION();           \
        PROFDB_TRACE_INTEGER("status", 0); \
        step(1);                           \
        exit(0);                           \
    }

ON_ONE_LINE(quitting)

int main(int argc, char **argv)
{
    CASE(nested);
    CASE(jumping);
    CASE(values);
    CASE(long_text);
    CASE(many);
    CASE(quitting);
    CASE(leaf);
}
