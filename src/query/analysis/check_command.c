#include "query/analysis/check_command.h"

#include "query/options.h"

static void append_arguments(const struct profdb_question *question, struct profdb_check check,
                             struct profdb_buffer *command)
{
    profdb_options_append_word(command, profdb_text_of(question->db->path));
    for (const char *const *argument = check.arguments; *argument; argument++)
        profdb_options_append_word(command, profdb_text_of(*argument));
}

static void append_options(const struct profdb_question *question, struct profdb_check check,
                           struct profdb_buffer *command)
{
    struct profdb_query query = question->query;
    query.min = NULL;
    query.limit = 0;
    if (check.options)
        profdb_buffer_printf(command, " %s", check.options);
    if (check.under && query.selector) {
        profdb_buffer_puts(command, " --under");
        profdb_options_append_word(command, profdb_text_of(query.selector));
    }
    profdb_options_append(command, &query, check.report);
}

profdb_error *profdb_check_command(const struct profdb_question *question,
                                   struct profdb_check check, struct profdb_buffer *command)
{
    bool looks_like_option = question->db->path[0] == '-';
    for (const char *const *argument = check.arguments; *argument; argument++)
        looks_like_option |= **argument == '-';
    profdb_buffer_printf(command, "profdb %s", check.report);
    if (looks_like_option) {
        append_options(question, check, command);
        profdb_buffer_puts(command, " --");
        append_arguments(question, check, command);
    } else {
        append_arguments(question, check, command);
        append_options(question, check, command);
    }
    return profdb_buffer_check(command);
}
