/* The aggregations that DTrace prints: a line for each frame, and then the count. Any other key is
 * on the line above the frames, or before the count. An empty line parts two stacks of one entry.
 *
 *       shop
 *                   libprice.so`burn+0x2c
 *                   shop`main+0x57
 *                    10
 */
#include "base/number.h"
#include "import/head.h"
#include "import/stack_dumps/layouts.h"

enum {
    FRAME_INDENT = 14
};

static bool is_indented_as_frame(struct profdb_text line)
{
    size_t columns = 0;
    for (size_t i = 0; i < line.length && profdb_is_space(line.data[i]); i++)
        columns += line.data[i] == '\t' ? 8 : 1;
    return columns == FRAME_INDENT;
}

/* Pasted text may have lost its indentation, but only Java's frames need that to be known. */
static bool is_frame(struct profdb_text line)
{
    struct profdb_text text = profdb_text_trim(line);
    return profdb_text_contains(text, "`") || profdb_text_starts(text, "0x") ||
           is_indented_as_frame(line);
}

bool profdb_dump_is_dtrace(struct profdb_text head)
{
    bool after_frame = false;
    for (struct profdb_text line, before; profdb_head_line(&head, &line);) {
        int64_t count;
        if (!profdb_text_trim(line).length)
            continue;
        bool ends_in_count = profdb_number_integer(profdb_last_word(line, &before), &count);
        bool has_module = profdb_text_contains(line, "`");
        if (after_frame && ends_in_count && !has_module)
            return true;
        after_frame =
            !ends_in_count && (has_module || (is_indented_as_frame(line) && is_frame(line) &&
                                              profdb_text_contains(line, "0x")));
    }
    return false;
}

static profdb_error *read_line(struct profdb_dump_entry *entry, struct profdb_text line,
                               bool *after_empty)
{
    struct profdb_text text = profdb_text_trim(line), key, module = {0}, symbol;
    int64_t count;
    bool follows_key = !entry->frames.count && !*after_empty;
    if ((*after_empty = !text.length)) {
        profdb_dump_end_stack(entry);
        return NULL;
    }
    if (!profdb_number_integer(text, &count) && is_frame(line)) {
        if (!entry->frames.count && !follows_key)
            profdb_dump_discard(entry);
        profdb_text_split(text, "`", &module, &symbol);
        return profdb_dump_frame(entry, text, module);
    }
    bool has_count = profdb_number_integer(profdb_last_word(text, &key), &count);
    if (!entry->frames.count && (!has_count || key.length)) {
        profdb_dump_discard(entry);
        return profdb_dump_key(entry, "key1", text);
    }
    if (!has_count)
        return PROFDB_BAD_INPUT("a stack is followed by '%.*s', and not by a count",
                                PROFDB_SHOW(text));
    if (key.length)
        PROFDB_TRY(
            profdb_dump_key(entry, entry->attrs.length ? "key2" : "key1", profdb_text_trim(key)));
    return profdb_dump_finish(entry, count);
}

profdb_error *profdb_dump_read_dtrace(struct profdb_dump_entry *entry, struct profdb_input *input)
{
    PROFDB_TRY(profdb_sampled_metric(entry->sink, "samples", "count", &entry->sample.metric));
    bool after_empty = true;
    for (struct profdb_text line; profdb_input_line(input, &line);)
        PROFDB_TRY(read_line(entry, line, &after_empty));
    return NULL;
}
