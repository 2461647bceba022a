/* Takes a file and line out of the names that producers pack them into. */
#include "base/number.h"
#include "import/format.h"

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

/* Cuts "BEFORE(INSIDE)" at the parenthesis that matches the last. */
static bool split_parentheses(struct profdb_text text, struct profdb_text *before,
                              struct profdb_text *inside)
{
    if (!profdb_text_strip_suffix(&text, ")"))
        return false;
    for (size_t at = text.length, depth = 1; at-- > 0;) {
        depth += text.data[at] == ')';
        if (text.data[at] == '(' && --depth == 0) {
            *before = (struct profdb_text){text.data, at};
            *inside = (struct profdb_text){text.data + at + 1, text.length - at - 1};
            return true;
        }
    }
    return false;
}

bool profdb_frame_unpack_sampled(struct profdb_text packed, struct profdb_identity *frame)
{
    struct profdb_identity found = {0};
    struct profdb_text inside, place, column;
    if (!split_parentheses(packed, &found.name, &inside) || !found.name.length ||
        !profdb_text_split_last(inside, ":", &place, &column) ||
        !read_line_number(column, &found.line) || !read_place(place, &found))
        return false;
    *frame = (struct profdb_identity){.name = profdb_text_trim(found.name), .file = found.file};
    return true;
}

struct profdb_identity profdb_frame_unpack(struct profdb_text packed)
{
    struct profdb_identity frame = {0};
    struct profdb_text before, inside;
    if (split_parentheses(packed, &before, &inside)) {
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
