#include "store/run/stable_name.h"

#include "base/array.h"

#include <ctype.h>

/* Removes the prefix and the digits after it, if there are at least `least` of them. */
static bool skip_number(struct profdb_text *text, const char *prefix, size_t least)
{
    struct profdb_text rest = *text;
    if (!profdb_text_strip_prefix(&rest, prefix))
        return false;
    bool hex = profdb_text_ends(profdb_text_of(prefix), "0x");
    size_t digits = 0;
    while (digits < rest.length &&
           (hex ? isxdigit((unsigned char)rest.data[digits]) : profdb_is_digit(rest.data[digits])))
        digits++;
    if (digits < least)
        return false;
    *text = (struct profdb_text){rest.data + digits, rest.length - digits};
    return true;
}

/* The JVM numbers its generated classes in the order in which it needs them, and adds an address
 * or a hash. Each profiler has its own separators for these. */
static void skip_class_numbers(struct profdb_text *rest)
{
    static const char *const prefixes[] = {"/0x", ".0x", "+0x", "_0x", "$", "/", "."};
    for (size_t i = 0; i < PROFDB_COUNT(prefixes);)
        i = skip_number(rest, prefixes[i], 1) ? 0 : i + 1;
}

static bool ends_generated_class(struct profdb_text before)
{
    return profdb_text_ends(before, "$$Lambda") || profdb_text_ends(before, "LambdaForm$MH") ||
           profdb_text_ends(before, "LambdaForm$DMH") || profdb_text_ends(before, "LambdaForm$BMH");
}

/* Removes a varying part from the start of `rest`, and says whether there was one. */
static bool skip_varying(struct profdb_text before, bool python_repr, struct profdb_text *rest)
{
    size_t length = rest->length;
    if (ends_generated_class(before)) {
        skip_class_numbers(rest);
        return rest->length < length;
    }
    if (skip_number(rest, " at 0x", 4))
        return python_repr;
    if (skip_number(rest, ":0x", 8)) /* an anonymous class or object of Ruby */
        return profdb_text_starts(*rest, ">");
    /* Any other hidden class of the JVM is followed by its method. */
    return skip_number(rest, "/0x", 16) &&
           (profdb_text_starts(*rest, ".") || profdb_text_starts(*rest, "::"));
}

void profdb_stable_name(struct profdb_text name, struct profdb_buffer *stable)
{
    bool python_repr =
        profdb_text_contains(name, "<") &&
        (profdb_text_contains(name, " object ") || profdb_text_contains(name, "<function ") ||
         profdb_text_contains(name, "<cyfunction "));
    const char *kept = name.data, *end = name.data + name.length;
    for (const char *at = kept + 1; at < end; at++) {
        struct profdb_text rest = profdb_text_between(at, end);
        if (isalnum((unsigned char)*at) ||
            !skip_varying(profdb_text_between(name.data, at), python_repr, &rest))
            continue;
        profdb_buffer_append(stable, profdb_text_between(kept, at));
        kept = rest.data;
        at = kept - 1;
    }
    profdb_buffer_append(stable, profdb_text_between(kept, end));
}
