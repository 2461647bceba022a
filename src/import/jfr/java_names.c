#include "import/jfr/java_names.h"

static void append_plain_class(struct profdb_buffer *out, struct profdb_text name)
{
    struct profdb_text suffix;
    bool is_lambda = profdb_text_split(name, "$$Lambda", &name, &suffix);
    if (!profdb_text_split(name, "+0x", &name, &suffix) &&
        !profdb_text_split(name, "/0x", &name, &suffix))
        profdb_text_split(name, ".0x", &name, &suffix);
    for (size_t i = 0; i < name.length; i++)
        profdb_buffer_put(out, (char)(name.data[i] == '/' ? '.' : name.data[i]));
    profdb_buffer_puts(out, is_lambda ? "$$Lambda" : "");
}

/* Takes one type off a descriptor. */
static void append_type(struct profdb_buffer *out, struct profdb_text *rest, bool with_package)
{
    static const char letters[] = "BCDFIJSZ";
    static const char *const primitives[] = {"byte", "char", "double", "float",
                                             "int",  "long", "short",  "boolean"};
    size_t dimensions = 0;
    while (profdb_text_strip_prefix(rest, "["))
        dimensions++;
    if (!rest->length)
        return;
    char letter = *profdb_text_take(rest, 1).data;
    struct profdb_text name, package;
    if (profdb_is_one_of(letter, letters)) {
        profdb_buffer_puts(out, primitives[strchr(letters, letter) - letters]);
    } else if (profdb_text_field(rest, ';', &name)) {
        if (!with_package)
            profdb_text_split_last(name, "/", &package, &name);
        append_plain_class(out, name);
    }
    for (; dimensions; dimensions--)
        profdb_buffer_puts(out, "[]");
}

void profdb_java_append_class(struct profdb_buffer *out, struct profdb_text name)
{
    if (profdb_text_starts(name, "["))
        append_type(out, &name, true);
    else
        append_plain_class(out, name);
}

void profdb_java_append_parameters(struct profdb_buffer *out, struct profdb_text descriptor)
{
    struct profdb_text result;
    profdb_text_strip_prefix(&descriptor, "(");
    profdb_text_split(descriptor, ")", &descriptor, &result);
    profdb_buffer_put(out, '(');
    for (const char *comma = ""; descriptor.length; comma = ", ") {
        profdb_buffer_puts(out, comma);
        append_type(out, &descriptor, false);
    }
    profdb_buffer_put(out, ')');
}
