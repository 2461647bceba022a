#include "support/trace_text.h"

#include <string.h>

const char *double_quoted(struct fixture *fixture, const char *text)
{
    char *copy = (char *)format_text(fixture, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

const char *calls_text(struct fixture *fixture)
{
    return query_text(fixture,
                      "SELECT printf('%s%s %g-%g%s', substr('........', 1, depth), function,"
                      "  start / 1e3, (start + duration) / 1e3, '@' || nullif(lane, 0)) "
                      "FROM calls JOIN thread ON thread.id = calls.thread "
                      "WHERE calls.run = (SELECT max(id) FROM run) ORDER BY calls.id");
}
