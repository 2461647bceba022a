#include "query/question/selector_text.h"

#include "query/question/name_lookup.h"
#include "query/question/selector_syntax.h"

#include <inttypes.h>

void profdb_selector_append_literal(struct profdb_buffer *out, struct profdb_text literal)
{
    bool is_plain = literal.length;
    for (size_t i = 0; i < literal.length; i++)
        is_plain &= !profdb_is_space(literal.data[i]) && !strchr("\"'()=!<>~", literal.data[i]);
    profdb_buffer_puts(out, is_plain ? "" : "\"");
    for (size_t i = 0; i < literal.length; i++) {
        if (!is_plain && (literal.data[i] == '"' || literal.data[i] == '\\'))
            profdb_buffer_put(out, '\\');
        profdb_buffer_put(out, literal.data[i]);
    }
    profdb_buffer_puts(out, is_plain ? "" : "\"");
}

profdb_error *profdb_selector_append_operand(struct profdb_buffer *out,
                                             const struct profdb_snapshot *snapshot,
                                             const char *selector)
{
    PROFDB_AUTO(memory) bool *found = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(found, snapshot->functions.all.count));
    struct profdb_text text = profdb_text_trim(profdb_text_of(selector));
    bool is_one_term = profdb_syntax_term(text, false).length == text.length;
    if (profdb_names_find_any(snapshot, text, found))
        profdb_selector_append_literal(out, text);
    else
        profdb_buffer_printf(out, is_one_term ? "%s" : "(%s)", selector);
    return profdb_buffer_check(out);
}

profdb_error *profdb_selector_append_function(struct profdb_buffer *out,
                                              const struct profdb_snapshot *snapshot,
                                              uint32_t function)
{
    PROFDB_AUTO(memory) bool *found = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(found, snapshot->functions.all.count));
    struct profdb_text name = profdb_function_table_get(&snapshot->functions, function).name;
    bool is_found = profdb_names_find_any(snapshot, name, found) && found[function];
    found[function] = false;
    if (is_found && !memchr(found, true, snapshot->functions.all.count))
        profdb_buffer_append(out, name);
    else
        profdb_buffer_printf(out, "#%" PRId64, snapshot->function_ids.items[function]);
    return profdb_buffer_check(out);
}
