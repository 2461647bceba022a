#include "query/analysis/check_command.h"

#include "query/options.h"

profdb_error *profdb_check_command(const struct profdb_question *question, const char *report,
                                   const char *const *arguments, bool under,
                                   struct profdb_buffer *command)
{
    struct profdb_query query = question->query;
    query.min = NULL;
    query.limit = 0;
    profdb_buffer_printf(command, "profdb %s", report);
    profdb_options_append_word(command, profdb_text_of(question->db->path));
    for (; *arguments; arguments++)
        profdb_options_append_word(command, profdb_text_of(*arguments));
    if (under && query.selector) {
        profdb_buffer_puts(command, " --under");
        profdb_options_append_word(command, profdb_text_of(query.selector));
    }
    profdb_options_append(command, &query, report);
    return profdb_buffer_check(command);
}
