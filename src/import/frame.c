#include "import/frame.h"

#include "base/number.h"

/* Tells a place from "Lock (held:3)" or "Meeting (10:30)". */
static bool is_file_name(struct profdb_text text)
{
    return !profdb_number_is_decimal(text) &&
           (profdb_text_contains(text, ".") || profdb_text_contains(text, "/") ||
            profdb_text_contains(text, "\\") || profdb_text_starts(text, "<"));
}

static bool read_line_number(struct profdb_text text, int64_t *line)
{
    return text.length && profdb_is_digit(*text.data) && profdb_number_integer(text, line);
}

static bool read_place(struct profdb_text place, struct profdb_identity *frame)
{
    struct profdb_text line;
    return profdb_text_split_last(place, ":", &frame->file, &line) &&
           read_line_number(line, &frame->line) && is_file_name(frame->file);
}

bool profdb_frame_split_parentheses(struct profdb_text text, struct profdb_text *before,
                                    struct profdb_text *inside)
{
    if (!profdb_text_strip_suffix(&text, ")"))
        return false;
    const char *open = text.data + text.length;
    /* Each step goes back to an opening parenthesis, and counts the closing ones that it passes. */
    for (size_t depth = 1; depth; depth--) {
        const char *end = open;
        open = memrchr(text.data, '(', (size_t)(end - text.data));
        if (!open)
            return false;
        for (const char *at = open; (at = memchr(at, ')', (size_t)(end - at))); at++)
            depth++;
    }
    *before = profdb_text_between(text.data, open);
    *inside = profdb_text_between(open + 1, text.data + text.length);
    return true;
}

bool profdb_frame_take_line(struct profdb_text *text, int64_t *line)
{
    struct profdb_text before, number;
    if (!profdb_text_split_last(*text, ":", &before, &number) ||
        !profdb_number_integer(number, line))
        return false;
    *text = before;
    return true;
}

bool profdb_frame_unpack_sampled(struct profdb_text packed, struct profdb_identity *frame)
{
    struct profdb_identity found = {0};
    struct profdb_text inside, place, column;
    if (!profdb_frame_split_parentheses(packed, &found.name, &inside) || !found.name.length ||
        !profdb_text_split_last(inside, ":", &place, &column) ||
        !read_line_number(column, &found.line) || !read_place(place, &found))
        return false;
    *frame = (struct profdb_identity){profdb_text_trim(found.name), found.file, .line = found.line};
    return true;
}

struct profdb_identity profdb_frame_unpack(struct profdb_text packed)
{
    struct profdb_identity frame = {0};
    struct profdb_text before, inside;
    if (profdb_frame_split_parentheses(packed, &before, &inside)) {
        frame.name = before;
        if (profdb_text_strip_suffix(&frame.name, " ") && read_place(inside, &frame))
            return frame;
        frame.name = inside;
        if (inside.length && read_place(before, &frame))
            return frame;
    }
    if (profdb_text_split_last(packed, "): ", &before, &frame.name) && frame.name.length &&
        profdb_text_split_last(before, "(", &frame.file, &inside) &&
        read_line_number(inside, &frame.line) && is_file_name(frame.file))
        return frame;
    return (struct profdb_identity){.name = packed};
}

struct profdb_text profdb_last_word(struct profdb_text text, struct profdb_text *before)
{
    text = profdb_text_trim(text);
    size_t start = text.length;
    while (start && !profdb_is_space(text.data[start - 1]))
        start--;
    *before = (struct profdb_text){text.data, start};
    return (struct profdb_text){text.data + start, text.length - start};
}

struct profdb_text profdb_frame_without_offset(struct profdb_text symbol)
{
    struct profdb_text name, offset, size;
    uint64_t number;
    if (!profdb_text_split_last(symbol, "+0x", &name, &offset))
        return symbol;
    profdb_text_split(offset, "/0x", &offset, &size);
    return profdb_number_hex(offset, &number) ? name : symbol;
}

struct profdb_text profdb_frame_without_any_offset(struct profdb_text symbol)
{
    struct profdb_text name, offset;
    int64_t number;
    symbol = profdb_frame_without_offset(symbol);
    bool has_offset = profdb_text_split_last(symbol, "+", &name, &offset) && name.length &&
                      !strchr("+ ", name.data[name.length - 1]) &&
                      profdb_number_integer(offset, &number);
    return has_offset ? name : symbol;
}

static void append_stable_name(struct profdb_buffer *out, struct profdb_text name)
{
    static const char *const v8_kinds[] = {"JS:", "LazyCompile:", "Function:", "Eval:", "Script:"};
    /* DTrace puts the module before a backquote. */
    struct profdb_text module, symbol = name;
    profdb_text_split_last(name, "`", &module, &symbol);
    uint64_t address;
    if (!name.length || (profdb_text_starts(symbol, "0x") && profdb_number_hex(symbol, &address))) {
        profdb_buffer_write(out, name.data, name.length - symbol.length);
        profdb_buffer_puts(out, "[unknown]");
        return;
    }
    for (size_t i = 0; i < PROFDB_COUNT(v8_kinds); i++) {
        struct profdb_text rest = name;
        if (profdb_text_strip_prefix(&rest, v8_kinds[i]) && rest.length &&
            strchr("~^+*", *rest.data)) {
            profdb_buffer_puts(out, v8_kinds[i]);
            name = (struct profdb_text){rest.data + 1, rest.length - 1};
            break;
        }
    }
    profdb_buffer_append(out, name);
}

/* perf names JIT-compiled code "/tmp/perf-PID.map", "jitted-PID-N.so" or "[JIT] tid PID". */
static struct profdb_text stable_library(struct profdb_text library)
{
    struct profdb_text folder, name = library;
    profdb_text_split_last(library, "/", &folder, &name);
    bool jit = (profdb_text_strip_prefix(&name, "perf-") && profdb_text_ends(name, ".map")) ||
               (profdb_text_strip_prefix(&name, "jitted-") && profdb_text_ends(name, ".so")) ||
               profdb_text_strip_prefix(&name, "[JIT] tid ");
    return jit && name.length && profdb_is_digit(*name.data) ? profdb_text_of("[JIT]") : library;
}

profdb_error *profdb_frame_add_native(struct profdb_sink *sink, const struct profdb_identity *frame,
                                      uint32_t *function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    append_stable_name(&name, frame->name);
    PROFDB_TRY(profdb_buffer_check(&name));
    struct profdb_identity stable = *frame;
    stable.name = profdb_buffer_text(&name);
    stable.library = stable_library(frame->library);
    return profdb_sink_function(sink, &stable, function);
}

/* One line can define several functions of one name, above all in minified code. Whether a name
 * gets its column must depend on that function alone, or it would differ from run to run. So the
 * column is left out only where such a namesake is unlikely to come earlier in the line. */
static bool needs_column(struct profdb_text name, int64_t column)
{
    bool may_be_minified = name.length <= 2;
    return column > (!name.length ? 0 : may_be_minified ? 20 : 80);
}

profdb_error *profdb_frame_add_script(struct profdb_sink *sink, struct profdb_identity frame,
                                      int64_t column, uint32_t *function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    profdb_buffer_append(&name, frame.name.length ? frame.name : profdb_text_of("(anonymous)"));
    if (needs_column(frame.name, column))
        profdb_buffer_printf(&name, " (column %lld)", (long long)column);
    PROFDB_TRY(profdb_buffer_check(&name));
    frame.name = profdb_buffer_text(&name);
    return profdb_sink_function(sink, &frame, function);
}

profdb_error *profdb_frame_add_python(struct profdb_sink *sink, struct profdb_text class,
                                      struct profdb_identity frame, uint32_t *function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    if (class.length) {
        profdb_buffer_append(&name, class);
        profdb_buffer_put(&name, '.');
        profdb_buffer_append(&name, frame.name);
        PROFDB_TRY(profdb_buffer_check(&name));
        frame.name = profdb_buffer_text(&name);
    }
    frame.line = MAX(frame.line, 0);
    return profdb_sink_function(sink, &frame, function);
}

struct profdb_identity profdb_frame_of_python_command(void)
{
    return (struct profdb_identity){profdb_text_of("<module>"), profdb_text_of("<string>"),
                                    .line = 1};
}
