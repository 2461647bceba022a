#include "base/template_names.h"

#include <ctype.h>

bool profdb_name_opens_list(struct profdb_text before, char bracket)
{
    if (!before.length || (bracket != '<' && bracket != '('))
        return false;
    if (profdb_text_ends(before, "operator") || profdb_text_ends(before, "operator<"))
        return bracket == '(';
    char last = before.data[before.length - 1];
    return isalnum((unsigned char)last) || strchr("_>)]", last) ||
           (bracket == '(' && strchr("<=+-*/!&|", last));
}

size_t profdb_name_list_end(struct profdb_text name, size_t start)
{
    char open = name.data[start], close = open == '<' ? '>' : ')';
    long groups = 0;
    for (size_t at = start, depth = 0; at < name.length; at++) {
        /* Within parentheses, as in "x<(1>2)>", the signs compare. */
        if (open == '<' && (name.data[at] == '(' || groups))
            groups += (name.data[at] == '(') - (name.data[at] == ')');
        else if (name.data[at] == open)
            depth++;
        else if (name.data[at] == close && name.data[at - 1] != '-' && !--depth)
            return at;
    }
    return 0;
}

/* An operator's own arguments come after its sign, as in "operator==<int>" and "operator<< <int>".
 */
static bool opens_template(struct profdb_text before)
{
    if (profdb_name_opens_list(before, '<'))
        return true;
    size_t length = before.length;
    while (before.length && strchr("<=+-*/%^!&|~, ", before.data[before.length - 1]))
        before.length--;
    return profdb_text_ends(before, "operator") && length > before.length &&
           !profdb_text_ends((struct profdb_text){before.data, length}, "operator<");
}

struct profdb_text profdb_name_without_bindings(struct profdb_text name)
{
    if (!profdb_text_ends(name, "]"))
        return name;
    size_t opened = 0, closed = 0;
    for (size_t at = 0; at < name.length; at++) {
        struct profdb_text rest = {name.data + at, name.length - at};
        opened += name.data[at] == '(';
        closed += name.data[at] == ')';
        if (closed && closed == opened && profdb_text_starts(rest, " ["))
            return profdb_text_contains(rest, " = ") ? (struct profdb_text){name.data, at} : name;
    }
    return name;
}

void profdb_name_drop_template_arguments(struct profdb_buffer *name)
{
    profdb_buffer_truncate(name, profdb_name_without_bindings(profdb_buffer_text(name)).length);
    size_t kept = 0;
    bool balanced = true;
    for (size_t at = 0; at < name->length; at++) {
        struct profdb_text before = {name->data, kept};
        char byte = name->data[at];
        if (balanced && byte == '<' && opens_template(before)) {
            size_t end = profdb_name_list_end(profdb_buffer_text(name), at);
            balanced = end;
            at = end ? end - 1 : at;
        }
        name->data[kept++] = byte;
    }
    profdb_buffer_truncate(name, kept);
}
