/* What bcc's profile, offcputime and stackcount print: frames, the task, and then the count.
 *
 *     vfs_write
 *     write
 *     main
 *     -                shop (4101)
 *         2
 */
#include "base/number.h"
#include "import/head.h"
#include "import/stack_dumps/layouts.h"

struct reader {
    struct profdb_dump_entry *entry;
    bool off_cpu;      /* the counts are microseconds */
    bool is_indented;  /* as printed, so that a line at the margin is a message */
    bool awaits_count; /* the task has followed the frames */
};

/* "-  COMMAND (ID)", or stackcount's "COMMAND [ID]". */
static bool split_task(struct profdb_text line, struct profdb_text *command, struct profdb_text *id)
{
    int64_t number;
    bool has_dash = profdb_text_strip_prefix(&line, "- ") || profdb_text_strip_prefix(&line, "-\t");
    return profdb_text_strip_suffix(&line, has_dash ? ")" : "]") &&
           profdb_text_split_last(line, has_dash ? " (" : " [", command, id) &&
           profdb_number_integer(*id, &number);
}

static bool is_title(struct profdb_text line)
{
    return profdb_text_starts(line, "Sampling at ") ||
           profdb_text_starts(line, "Tracing off-CPU") ||
           (profdb_text_starts(line, "Tracing ") && profdb_text_contains(line, "Ctrl-C"));
}

static bool has_indented_count(struct profdb_text head)
{
    int64_t count;
    for (struct profdb_text line; profdb_head_line(&head, &line);)
        if (profdb_number_integer(profdb_text_trim(line), &count))
            return profdb_is_space(*line.data);
    return false;
}

/* Pasted text may have lost its indentation, and then only these are known not to be frames. */
static bool is_message(const struct reader *reader, struct profdb_text line)
{
    if (reader->is_indented)
        return !profdb_is_space(*line.data);
    line = profdb_text_trim(line);
    bool is_time = line.length == 8 && line.data[2] == ':' && line.data[5] == ':';
    return is_title(line) || is_time || profdb_text_starts(line, "WARNING: ") ||
           profdb_text_is(line, "^C") || profdb_text_is(line, "Detaching...") ||
           profdb_text_contains(line, "off-CPU time");
}

bool profdb_dump_is_bcc(struct profdb_text head)
{
    bool after_task = false;
    for (struct profdb_text line, command, id; profdb_head_line(&head, &line);) {
        int64_t count;
        if (!(line = profdb_text_trim(line)).length)
            continue;
        if (is_title(line) || (after_task && profdb_number_integer(line, &count)))
            return true;
        after_task = split_task(line, &command, &id);
    }
    return false;
}

/* Some versions print Python's b'NAME'. */
static struct profdb_text unquoted(struct profdb_text text)
{
    struct profdb_text inside = text = profdb_text_trim(text);
    return profdb_text_strip_prefix(&inside, "b'") && profdb_text_strip_suffix(&inside, "'")
               ? inside
               : text;
}

static profdb_error *finish(struct reader *reader, int64_t count)
{
    struct profdb_dump_entry *entry = reader->entry;
    PROFDB_TRY(profdb_sampled_metric(entry->sink, reader->off_cpu ? "off_cpu" : "samples",
                                     reader->off_cpu ? "ns" : "count", &entry->sample.metric));
    PROFDB_TRY(profdb_number_multiply(&count, reader->off_cpu ? 1000 : 1));
    PROFDB_TRY(profdb_dump_mark_empty(entry));
    reader->awaits_count = false;
    return profdb_dump_finish(entry, count);
}

static profdb_error *read_message(struct reader *reader, struct profdb_text line)
{
    if (profdb_text_contains(line, "blocked time"))
        return PROFDB_BAD_INPUT("each entry has the stacks of a waker too; print them with -f");
    reader->off_cpu |= profdb_text_contains(line, "off-CPU");
    return profdb_sink_repair(
        reader->entry->sink, "recording in which bcc lost stacks: read the rest",
        profdb_text_starts(line, "WARNING: ") && profdb_text_contains(line, "stack traces"));
}

static profdb_error *read_line(struct reader *reader, struct profdb_text line)
{
    struct profdb_dump_entry *entry = reader->entry;
    struct profdb_text text = profdb_text_trim(line), command, id;
    int64_t count;
    if (!text.length || profdb_text_is(text, "--"))
        return NULL;
    if (is_message(reader, line))
        return read_message(reader, text);
    if (profdb_number_integer(text, &count))
        return finish(reader, count);
    bool is_task = split_task(text, &command, &id);
    if (reader->awaits_count || (is_task && entry->attrs.length))
        return PROFDB_BAD_INPUT("a task is followed by '%.*s', and not by a count",
                                PROFDB_SHOW(text));
    if (is_task) {
        reader->awaits_count = entry->frames.count;
        PROFDB_TRY(profdb_dump_key(entry, "comm", unquoted(command)));
        return profdb_dump_key(entry, reader->off_cpu ? "tid" : "pid", id);
    }
    if (*text.data == '#') /* -v numbers the frames */
        profdb_text_word(&text);
    return profdb_dump_verbose_frame(entry, unquoted(text));
}

profdb_error *profdb_dump_read_bcc(struct profdb_dump_entry *entry, struct profdb_input *input)
{
    struct reader reader = {entry, .is_indented = has_indented_count(profdb_format_head(input))};
    for (struct profdb_text line; profdb_input_line(input, &line);)
        PROFDB_TRY(read_line(&reader, line));
    return NULL;
}
