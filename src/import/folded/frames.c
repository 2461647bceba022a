#include "import/folded/frames.h"

#include "base/array.h"
#include "base/number.h"
#include "import/frame.h"

/* Tells "app.py" and "<frozen site>" from a thread's id or a list of parameters. */
static bool has_extension(struct profdb_text text)
{
    if (profdb_text_starts(text, "<"))
        return profdb_text_ends(text, ">");
    return profdb_text_contains(text, ".") && !profdb_text_contains(text, ", ") &&
           !profdb_text_ends(text, ".") && !profdb_number_is_decimal(text);
}

/* A script need have no extension. Without a folder too, it looks like the "db" of "db:query:1". */
static bool is_script(struct profdb_text file, bool any_script)
{
    return has_extension(file) || (any_script && file.length > 1) ||
           (!profdb_text_contains(file, " ") && !profdb_text_contains(file, "://") &&
            (profdb_text_contains(file, "/") || profdb_text_contains(file, "\\")));
}

/* Austin starts a stack with "P1;T0:1;" and Python's own sampler with "tid:1;". */
static bool is_python_stack(struct profdb_text stack)
{
    struct profdb_text id, rest;
    return profdb_text_split(stack, ";", &id, &rest) &&
           (profdb_text_strip_prefix(&id, "tid:") ||
            (profdb_text_strip_prefix(&id, "P") && profdb_text_starts(rest, "T"))) &&
           profdb_number_is_decimal(id);
}

/* Tells "shop/Cart.find" and "shop.Cart.find(I)V" from "example.com" and "Cart.java". */
static bool is_java_method(struct profdb_text name)
{
    static const char *const extensions[] = {"c",    "cc",    "cpp",   "cs", "go",  "h",  "hpp",
                                             "java", "js",    "jsx",   "kt", "php", "py", "rb",
                                             "rs",   "scala", "swift", "ts", "tsx"};
    struct profdb_text class, method, other;
    profdb_text_split(name, "(", &name, &other);
    if (profdb_text_contains(name, " ") || !profdb_text_split_last(name, ".", &class, &method))
        return false;
    profdb_text_split_last(class, "/", &other, &class);
    profdb_text_split_last(class, ".", &other, &class);
    for (size_t i = 0; i < PROFDB_COUNT(extensions); i++)
        if (profdb_text_is(method, extensions[i]))
            return false;
    return class.length && *class.data >= 'A' && *class.data <= 'Z';
}

/* py-spy writes "name (file)" where it has no line, rbspy "name - file:line", and Austin and
 * Python's own sampler "file:name:line". */
static struct profdb_identity unpack(struct profdb_text packed, bool any_script)
{
    struct profdb_identity frame = profdb_frame_unpack(packed);
    struct profdb_text name, file;
    if (frame.file.length)
        return frame;
    if (profdb_text_ends(packed, ")") && profdb_text_split_last(packed, " (", &name, &file) &&
        profdb_text_strip_suffix(&file, ")") && has_extension(file))
        return (struct profdb_identity){.name = name, .file = file};
    int64_t line;
    if (!profdb_frame_take_line(&packed, &line))
        return frame;
    if (profdb_text_split_last(packed, " - ", &name, &file) && has_extension(file) &&
        !profdb_text_contains(file, ".py:"))
        return (struct profdb_identity){name, file, .line = line};
    if (profdb_text_split_last(packed, ":", &file, &name) && is_script(file, any_script) &&
        !profdb_text_ends(file, ":") && name.length && !strchr("0123456789/\\", *name.data))
        return (struct profdb_identity){name, file, .line = line};
    return frame;
}

struct profdb_identity profdb_folded_unpack(struct profdb_text packed)
{
    return unpack(packed, false);
}

/* Undoes what our own exports do to a semicolon, and to the start of a name. */
static void unescape(struct profdb_buffer *out, struct profdb_text name)
{
    static const char *const starts[][2] = {{"\\x20", " "}, {"\\x23 ", "# "}, {"\\x2f/ ", "// "}};
    for (size_t i = 0; i < PROFDB_COUNT(starts) && !out->length; i++)
        if (profdb_text_strip_prefix(&name, starts[i][0]))
            profdb_buffer_puts(out, starts[i][1]);
    for (struct profdb_text before; profdb_text_split(name, "\\x3b", &before, &name);) {
        profdb_buffer_append(out, before);
        profdb_buffer_put(out, ';');
    }
    profdb_buffer_append(out, name);
}

/* Takes off the mark that colours a frame in a flame graph, and gives the mark to keep. Whether a
 * method was inlined, interpreted or compiled differs from one sample to the next. */
static const char *take_mark(struct profdb_text *name)
{
    if (profdb_text_strip_suffix(name, "_[k]"))
        return "_[k]";
    if (profdb_text_strip_suffix(name, "_[i]"))
        return profdb_text_contains(*name, ".") || profdb_text_contains(*name, "/") ? "_[j]" : "";
    bool java = profdb_text_strip_suffix(name, "_[j]") || profdb_text_strip_suffix(name, "_[0]") ||
                profdb_text_strip_suffix(name, "_[1]");
    return java ? "_[j]" : "";
}

profdb_error *profdb_folded_frame(struct profdb_sink *sink, struct profdb_text stack,
                                  struct profdb_text written, struct profdb_folded_frame *found)
{
    PROFDB_AUTO(buffer) struct profdb_buffer plain = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    unescape(&plain, written);
    PROFDB_TRY(profdb_buffer_check(&plain));
    struct profdb_identity frame = unpack(profdb_buffer_text(&plain), is_python_stack(stack));
    const char *mark = take_mark(&frame.name);
    struct profdb_text method = frame.name;
    int64_t line;
    found->line = frame.line;
    frame.line = 0;
    if (profdb_frame_take_line(&method, &line) &&
        (strcmp(mark, "_[j]") == 0 || is_java_method(method))) {
        frame.name = method;
        found->line = line;
    }
    profdb_buffer_append(&name, profdb_frame_without_any_offset(frame.name));
    profdb_buffer_puts(&name, mark);
    PROFDB_TRY(profdb_buffer_check(&name));
    frame.name = profdb_buffer_text(&name);
    return profdb_frame_add_native(sink, &frame, &found->function);
}
