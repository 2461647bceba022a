#include "import/folded/frames.h"

#include "base/array.h"
#include "base/number.h"
#include "import/sampled.h"

/* Gives the end of the JVM's spelling of a type, such as "I" or "[Lshop/Item;", or NULL. */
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

/* Tells "app.py" and "<frozen site>" from a thread's id or a list of parameters. */
static bool is_file_name(struct profdb_text text)
{
    if (profdb_text_starts(text, "<"))
        return profdb_text_ends(text, ">");
    return profdb_text_contains(text, ".") && !profdb_text_contains(text, ", ") &&
           !profdb_text_ends(text, ".") && !profdb_number_is_decimal(text);
}

/* Takes ":LINE" off the end, and says whether it was there. */
static bool take_line(struct profdb_text *text)
{
    struct profdb_text before, line;
    int64_t number;
    if (!profdb_text_split_last(*text, ":", &before, &line) ||
        !profdb_number_integer(line, &number))
        return false;
    *text = before;
    return true;
}

/* py-spy writes "name (file)" where it has no line, rbspy "name - file:line", and Austin and
 * Python's own sampler "file:name:line". */
struct profdb_identity profdb_folded_unpack(struct profdb_text packed)
{
    struct profdb_identity frame = profdb_frame_unpack(packed);
    struct profdb_text name, file;
    if (frame.file.length)
        return (struct profdb_identity){.name = frame.name, .file = frame.file};
    if (profdb_text_ends(packed, ")") && profdb_text_split_last(packed, " (", &name, &file) &&
        profdb_text_strip_suffix(&file, ")") && is_file_name(file))
        return (struct profdb_identity){.name = name, .file = file};
    if (!take_line(&packed))
        return frame;
    if (profdb_text_split_last(packed, " - ", &name, &file) && is_file_name(file) &&
        !profdb_text_contains(file, ".py:"))
        return (struct profdb_identity){.name = name, .file = file};
    if (profdb_text_split_last(packed, ":", &file, &name) && is_file_name(file) &&
        !profdb_text_ends(file, ":") && name.length && !strchr("0123456789/\\", *name.data))
        return (struct profdb_identity){.name = name, .file = file};
    return frame;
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

profdb_error *profdb_folded_function(struct profdb_sink *sink, struct profdb_text written,
                                     uint32_t *function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer plain = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    unescape(&plain, written);
    PROFDB_TRY(profdb_buffer_check(&plain));
    struct profdb_identity frame = profdb_folded_unpack(profdb_buffer_text(&plain));
    const char *mark = take_mark(&frame.name);
    if (strcmp(mark, "_[j]") == 0)
        take_line(&frame.name);
    profdb_buffer_append(&name, profdb_without_offset(frame.name));
    profdb_buffer_puts(&name, mark);
    PROFDB_TRY(profdb_buffer_check(&name));
    frame.name = profdb_buffer_text(&name);
    return profdb_sampled_function(sink, &frame, function);
}
