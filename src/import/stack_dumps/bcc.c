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
    bool off_cpu; /* the counts are microseconds */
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
    return (profdb_text_starts(line, "Sampling ") || profdb_text_starts(line, "Tracing ")) &&
           (profdb_text_contains(line, " stack") || profdb_text_contains(line, "Ctrl-C"));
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

/* With -v, a frame is "#N ADDRESS NAME (OBJECT)", or some of that. */
static profdb_error *read_frame(struct reader *reader, struct profdb_text line)
{
    struct profdb_text rest = line, name, object = {0};
    uint64_t address;
    if (*line.data == '#')
        profdb_text_word(&rest);
    struct profdb_text word = profdb_text_word(&rest);
    if (word.length >= 6 && profdb_number_hex(word, &address) && rest.length) {
        line = profdb_text_trim(rest);
        if (profdb_frame_split_parentheses(line, &name, &word) && profdb_text_ends(name, " ")) {
            line = name;
            object = word;
        }
    }
    return profdb_dump_frame(reader->entry, unquoted(line), object);
}

static profdb_error *finish(struct reader *reader, int64_t count)
{
    struct profdb_dump_entry *entry = reader->entry;
    PROFDB_TRY(profdb_sampled_metric(entry->sink, reader->off_cpu ? "off_cpu" : "samples",
                                     reader->off_cpu ? "ns" : "count", &entry->sample.metric));
    PROFDB_TRY(profdb_number_multiply(&count, reader->off_cpu ? 1000 : 1));
    return profdb_dump_finish(entry, count);
}

static profdb_error *read_line(struct reader *reader, struct profdb_text line)
{
    struct profdb_dump_entry *entry = reader->entry;
    struct profdb_text command, id;
    int64_t count;
    if (is_title(line)) {
        if (profdb_text_contains(line, "blocked time"))
            return PROFDB_BAD_INPUT("each entry has the stacks of a waker too; print them with -f");
        reader->off_cpu = profdb_text_contains(line, "off-CPU");
        profdb_dump_discard(entry);
        return NULL;
    }
    if (profdb_text_starts(line, "WARNING: ") && profdb_text_contains(line, "stack traces"))
        return profdb_sink_repair(entry->sink, "recording in which bcc lost stacks: read the rest",
                                  1);
    if (!line.length || profdb_text_is(line, "--") || profdb_text_is(line, "^C") ||
        profdb_text_is(line, "Detaching...") || profdb_text_starts(line, "$ ") ||
        profdb_text_starts(line, "# "))
        return NULL;
    if (profdb_number_integer(line, &count))
        return finish(reader, count);
    if (entry->attrs.length)
        return PROFDB_BAD_INPUT("a task is followed by '%.*s', and not by a count",
                                PROFDB_SHOW(line));
    if (!split_task(line, &command, &id))
        return read_frame(reader, line);
    PROFDB_TRY(profdb_dump_key(entry, "comm", unquoted(command)));
    return profdb_dump_key(entry, reader->off_cpu ? "tid" : "pid", id);
}

profdb_error *profdb_dump_read_bcc(struct profdb_dump_entry *entry, struct profdb_input *input)
{
    struct reader reader = {entry, false};
    for (struct profdb_text line; profdb_input_line(input, &line);)
        PROFDB_TRY(read_line(&reader, profdb_text_trim(line)));
    return NULL;
}
