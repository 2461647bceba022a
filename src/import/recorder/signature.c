/* Just enough of C++'s declarator syntax to see where a function's name starts. */
#include "import/recorder/signature.h"

#include "base/template_names.h"

static bool starts_operator(struct profdb_text signature, size_t at)
{
    struct profdb_text rest = {signature.data + at, signature.length - at};
    return (!at || profdb_is_one_of(signature.data[at - 1], ": *&")) &&
           profdb_text_strip_prefix(&rest, "operator") && rest.length &&
           profdb_is_one_of(rest.data[0], " ()[<>=!+-*/%^&|~,\"");
}

static bool opens_parameters(struct profdb_text signature, size_t at)
{
    struct profdb_text before = {signature.data, at};
    return signature.data[at] == '(' && at && !profdb_is_one_of(signature.data[at - 1], ": *&") &&
           !profdb_text_ends(before, "decltype");
}

/* The name follows the last space that is outside brackets and before the parameters. */
static size_t find_name(struct profdb_text signature)
{
    size_t start = 0, depth = 0;
    for (size_t at = 0; at < signature.length; at++) {
        char c = signature.data[at];
        if (!depth && (opens_parameters(signature, at) || starts_operator(signature, at)))
            return start;
        if (profdb_is_one_of(c, "<({["))
            depth++;
        else if (depth && profdb_is_one_of(c, ">)}]"))
            depth--;
        else if (!depth && profdb_is_one_of(c, " *&"))
            start = at + 1;
    }
    return 0;
}

void profdb_signature_append_name(struct profdb_buffer *name, struct profdb_text signature)
{
    if (!signature.length)
        return;
    struct profdb_text rest = profdb_text_between(signature.data + find_name(signature),
                                                  signature.data + signature.length);
    struct profdb_text before, tagged, tag;
    while (profdb_text_split(rest, "[abi:", &before, &tagged) &&
           profdb_text_split(tagged, "]", &tag, &rest))
        profdb_buffer_append(name, before);
    profdb_buffer_append(name, rest);
}

size_t profdb_signature_find_parameters(struct profdb_text name)
{
    struct profdb_text head = profdb_name_without_bindings(name);
    size_t depth = 0;
    for (size_t at = head.length; at--;) {
        depth += head.data[at] == ')';
        if (depth && head.data[at] == '(' && !--depth)
            return at;
    }
    return name.length;
}

size_t profdb_signature_find_arguments(struct profdb_text name)
{
    size_t depth = 0;
    for (size_t at = name.length; at--;) {
        depth += name.data[at] == '>';
        if (!depth)
            break;
        if (name.data[at] == '<' && !--depth)
            return at;
    }
    return name.length;
}

bool profdb_signature_has_name(struct profdb_text name, struct profdb_text bare)
{
    for (size_t at = 0; bare.length && at + bare.length <= name.length; at++) {
        size_t end = at + bare.length;
        if ((!at || name.data[at - 1] == ':') &&
            (end == name.length || profdb_is_one_of(name.data[end], "(<")) &&
            memcmp(name.data + at, bare.data, bare.length) == 0)
            return true;
    }
    return false;
}
