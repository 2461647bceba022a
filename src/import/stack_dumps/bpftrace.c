/* The maps that bpftrace prints. A stack among an entry's keys has a line for each frame.
 *
 *     @[
 *         vfs_write+571
 *     ,
 *         write+20
 *         main+140
 *     , shop]: 3
 */
#include "base/number.h"
#include "import/head.h"
#include "import/stack_dumps/layouts.h"

#include <ctype.h>
#include <stdio.h>

struct reader {
    struct profdb_dump_entry *entry;
    struct profdb_buffer map; /* the name of the open entry's map, with its @; else empty */
    int position;             /* of the key that is being read, from 1 */
    bool has_stack;           /* if only an empty one, which prints as an empty key */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_buffer_cleanup(&reader->map);
}

/* Takes "@NAME[" off the line, and gives the name. */
static bool take_map(struct profdb_text *line, struct profdb_text *name)
{
    profdb_text_strip_prefix(line, "^C"); /* as a terminal shows it */
    if (!profdb_text_starts(*line, "@"))
        return false;
    size_t length = 1;
    while (length < line->length &&
           (isalnum((unsigned char)line->data[length]) || line->data[length] == '_'))
        length++;
    if (length == line->length || line->data[length] != '[')
        return false;
    *name = profdb_text_take(line, length);
    profdb_text_take(line, 1);
    return true;
}

/* A histogram's entry has nothing after its colon. */
static bool split_value(struct profdb_text line, struct profdb_text *keys,
                        struct profdb_text *value)
{
    return profdb_text_split_last(line, "]:", keys, value) &&
           (!value->length || *value->data == ' ');
}

bool profdb_dump_is_bpftrace(struct profdb_text head)
{
    bool is_open = false;
    for (struct profdb_text line, name, keys, value; profdb_head_line(&head, &line);) {
        line = profdb_text_trim(line);
        if (take_map(&line, &name))
            is_open = !split_value(line, &keys, &value);
        else if (is_open && line.length && profdb_is_one_of(*line.data, ",]"))
            return true;
    }
    return false;
}

/* Newer versions put "@FILE:LINE" after a name. */
static profdb_error *read_frame(struct reader *reader, struct profdb_text line)
{
    struct profdb_text name, place;
    int64_t number;
    profdb_text_strip_prefix(&line, "[inlined] ");
    if (profdb_text_split_last(line, "@", &name, &place) &&
        profdb_frame_take_line(&place, &number)) {
        line = name;
        if (!reader->entry->frames.count)
            reader->entry->sample.line = number;
    }
    return profdb_dump_verbose_frame(reader->entry, line);
}

/* The keys that are not stacks have no names, so they are called by their positions. */
static profdb_error *read_keys(struct reader *reader, struct profdb_text keys)
{
    profdb_dump_end_stack(reader->entry);
    struct profdb_text key;
    for (int commas = 0; profdb_text_field(&keys, ',', &key); commas = 1) {
        char name[16];
        reader->position += commas;
        snprintf(name, sizeof name, "key%d", reader->position);
        if ((key = profdb_text_trim(key)).length)
            PROFDB_TRY(profdb_dump_key(reader->entry, name, key));
        reader->has_stack |= !key.length;
    }
    return NULL;
}

/* Each map is a metric. A script keeps its own state in maps too, but those have no stacks. */
static profdb_error *finish(struct reader *reader, struct profdb_text value)
{
    struct profdb_dump_entry *entry = reader->entry;
    struct profdb_text name = profdb_buffer_text(&reader->map);
    int64_t count;
    profdb_text_take(&name, 1);
    if (!entry->frames.count && !reader->has_stack)
        return profdb_sink_routine(entry->sink, "entry of a map without a stack: left out", 1);
    if (!profdb_number_integer(value, &count))
        return profdb_sink_repair(
            entry->sink, "stack whose value is not one number, such as a histogram: skipped", 1);
    PROFDB_TRY(profdb_sink_metric(entry->sink, name.length ? name : profdb_text_of("samples"),
                                  profdb_text_of("count"), &entry->sample.metric));
    PROFDB_TRY(profdb_dump_mark_empty(entry));
    return profdb_dump_finish(entry, count);
}

static profdb_error *read_line(struct reader *reader, struct profdb_text line)
{
    struct profdb_text name, value;
    if (take_map(&line, &name)) {
        if (reader->entry->frames.count)
            return PROFDB_BAD_INPUT("the entry before this one has no value");
        profdb_dump_discard(reader->entry);
        profdb_buffer_set(&reader->map, name);
        PROFDB_TRY(profdb_buffer_check(&reader->map));
        reader->position = 1;
        reader->has_stack = false;
        reader->entry->sample.line = 0;
    } else if (!reader->map.length || !line.length) {
        return NULL;
    } else if (!profdb_is_one_of(*line.data, ",]")) {
        return read_frame(reader, line);
    }
    struct profdb_text keys = line;
    bool is_last = split_value(line, &keys, &value);
    PROFDB_TRY(read_keys(reader, is_last ? keys : line));
    if (!is_last)
        return NULL;
    PROFDB_TRY(finish(reader, profdb_text_trim(value)));
    profdb_dump_discard(reader->entry);
    profdb_buffer_clear(&reader->map);
    return NULL;
}

profdb_error *profdb_dump_read_bpftrace(struct profdb_dump_entry *entry, struct profdb_input *input)
{
    PROFDB_AUTO(reader) struct reader reader = {entry, .position = 1};
    for (struct profdb_text line; profdb_input_line(input, &line);)
        PROFDB_TRY(read_line(&reader, profdb_text_trim(line)));
    return NULL;
}
