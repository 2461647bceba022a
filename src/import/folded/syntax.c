#include "import/folded/syntax.h"

#include "base/number.h"
#include "import/frame.h"

/* Gives the end of a type in the JVM's notation, such as "I" or "[Lshop/Item;", or NULL. */
static const char *skip_jvm_type(const char *at, const char *end)
{
    while (at < end && *at == '[')
        at++;
    if (at == end || !*at || !strchr("BCDFIJSZVL", *at))
        return NULL;
    if (*at != 'L')
        return at + 1;
    while (at < end && !strchr("; ()", *at))
        at++;
    return at < end && *at == ';' ? at + 1 : NULL;
}

/* Gives the end of the JVM's signature that starts at the parenthesis `at`, or NULL. */
static const char *skip_jvm_signature(const char *at, const char *end)
{
    for (at++; at && at < end && *at != ')';)
        at = skip_jvm_type(at, end);
    at = at && at < end ? skip_jvm_type(at + 1, end) : NULL;
    if (!at || at == end || at[-1] != ';')
        return at;
    /* Where the next frame follows at once, the return type's semicolon serves as the separator. */
    struct profdb_text after = profdb_text_between(at, end);
    return *at == ';' || *at == ':' || profdb_text_starts(after, "_[") ? at : at - 1;
}

const char *profdb_folded_separator(struct profdb_text stack)
{
    const char *end = stack.data + stack.length;
    for (const char *from = stack.data, *at; (at = memchr(from, ';', (size_t)(end - from)));) {
        const char *open = memrchr(from, '(', (size_t)(at - from));
        const char *signature_end = open ? skip_jvm_signature(open, end) : NULL;
        struct profdb_text after = profdb_text_between(at + 1, end);
        /* No producer puts a space after its separator, and perf's maps have "Lshop/Cart;::put". */
        if (signature_end && signature_end > at)
            from = signature_end;
        else if (profdb_text_starts(after, " ") ||
                 (*stack.data == 'L' && profdb_text_starts(after, "::")))
            from = at + 1;
        else
            return at;
    }
    return NULL;
}

/* Whether the stack was typed as "main; parse", and is not one frame with "; " in its name. */
static bool is_spaced(struct profdb_text stack)
{
    struct profdb_text first, rest;
    if (profdb_folded_separator(stack) || !profdb_text_split(stack, "; ", &first, &rest))
        return false;
    bool located_as_one =
        profdb_frame_unpack(stack).file.length && !profdb_frame_unpack(first).file.length;
    return !located_as_one && !profdb_text_starts(stack, "thread (");
}

bool profdb_folded_parse(struct profdb_text text, struct profdb_folded_line *line)
{
    line->count = profdb_last_word(text, &line->stack);
    line->stack = profdb_text_trim(line->stack);
    line->spaced = is_spaced(line->stack);
    return profdb_number_is_decimal(line->count);
}

struct profdb_text profdb_folded_take_frame(struct profdb_folded_line *line)
{
    const char *start = line->stack.data, *end = start + line->stack.length;
    const char *separator = line->spaced ? memchr(start, ';', line->stack.length)
                                         : profdb_folded_separator(line->stack);
    line->stack = profdb_text_between(separator ? separator + 1 : end, end);
    return profdb_text_trim(profdb_text_between(start, separator ? separator : end));
}

bool profdb_folded_is_comment(struct profdb_text text)
{
    struct profdb_folded_line line;
    return profdb_text_starts(text, "# ") || profdb_text_starts(text, "// ") ||
           (profdb_text_starts(text, "#") && !profdb_folded_parse(text, &line));
}
