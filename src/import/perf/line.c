#include "import/perf/line.h"

#include "base/number.h"
#include "import/frame.h"

enum {
    LONGEST_COMMAND = 15, /* bytes that the kernel keeps of a thread's name */
    TIME_DECIMALS = 6,    /* or 9, with --ns */
    ADDRESS_WIDTH = 16,   /* columns that perf pads an address to */
};

/* ---- Headers ---- */

static bool is_integer(struct profdb_text text)
{
    int64_t value;
    return profdb_number_integer(text, &value);
}

static bool is_cpu(struct profdb_text word)
{
    return profdb_text_strip_prefix(&word, "[") && profdb_text_strip_suffix(&word, "]") &&
           is_integer(word);
}

/* Reads "COMMAND PID/TID [CPU] MODE" from the right, since the command can hold anything. */
static void parse_task(struct profdb_text task, struct profdb_perf_header *header)
{
    struct profdb_text before, word = profdb_last_word(task, &before);
    if (word.length == 1 && strchr("KUHGg", *word.data) && profdb_text_trim(before).length)
        task = before;
    if (is_cpu(profdb_last_word(task, &before)))
        task = before;
    word = profdb_last_word(task, &before);
    struct profdb_text pid = {0}, tid = word;
    if ((!profdb_text_split(word, "/", &pid, &tid) || is_integer(pid)) && is_integer(tid)) {
        header->pid = pid;
        header->tid = tid;
        task = before;
    }
    header->command = profdb_text_trim(task);
}

/* Whether a word is a sample's time. One with fewer decimals than perf's must follow a thread id.
 */
static bool is_time(struct profdb_text line, struct profdb_text word)
{
    struct profdb_text seconds, decimals;
    if (!profdb_is_digit(*word.data) || !profdb_text_strip_suffix(&word, ":") ||
        !profdb_text_split(word, ".", &seconds, &decimals) || !profdb_number_is_decimal(word))
        return false;
    if (decimals.length >= TIME_DECIMALS)
        return true;
    struct profdb_perf_header task = {0};
    parse_task(profdb_text_between(line.data, word.data), &task);
    return task.tid.length;
}

/* A command such as "pool 2 7.5: a" holds what looks like a time, so the search goes on until it
 * has found one beyond the longest command. */
static struct profdb_text find_time(struct profdb_text line)
{
    line = profdb_text_trim(line);
    struct profdb_text time = {0};
    for (struct profdb_text rest = line, word; (word = profdb_text_word(&rest)).length;) {
        if (!is_time(line, word))
            continue;
        time = word;
        if (line.length - rest.length > LONGEST_COMMAND)
            break;
    }
    return time;
}

/* Takes the next word off `rest` if it ends in a colon, and gives it without. */
static struct profdb_text take_event(struct profdb_text *rest)
{
    struct profdb_text after = *rest, word = profdb_text_word(&after);
    if (!profdb_text_strip_suffix(&word, ":"))
        return (struct profdb_text){0};
    *rest = after;
    return word;
}

bool profdb_perf_timed_header(struct profdb_text line, struct profdb_perf_header *header)
{
    struct profdb_text word = find_time(line);
    if (!word.length)
        return false;
    struct profdb_text rest = profdb_text_between(word.data + word.length, line.data + line.length);
    *header = (struct profdb_perf_header){.time = {word.data, word.length - 1}};
    parse_task(profdb_text_between(line.data, word.data), header);
    struct profdb_text after = rest;
    word = profdb_text_word(&after);
    /* With no event between them, only its width tells a period from an address. */
    struct profdb_text ahead = after;
    if (is_integer(word) &&
        (take_event(&ahead).length || rest.length - after.length < ADDRESS_WIDTH)) {
        header->period = word;
        rest = after;
    }
    header->event = take_event(&rest);
    header->rest = profdb_text_trim(rest);
    return true;
}

/* Without a time, only its width tells a period from a thread id. */
void profdb_perf_untimed_header(struct profdb_text line, struct profdb_perf_header *header)
{
    *header = (struct profdb_perf_header){0};
    struct profdb_text task = line, rest = line, before;
    while (rest.length && !(header->event = take_event(&rest)).length)
        profdb_text_word(&rest);
    if (header->event.length)
        task = profdb_text_between(line.data, header->event.data);
    header->rest = profdb_text_trim(rest);
    struct profdb_text word = profdb_last_word(task, &before);
    before = profdb_text_trim(before);
    const char *start = before.length ? before.data + before.length : line.data;
    if (is_integer(word) && word.data + word.length - start >= 10) {
        header->period = word;
        task = before;
    }
    parse_task(task, header);
}

/* ---- Frames ---- */

/* Takes " (OBJECT)" off the end. The symbol and the object can both hold parentheses. */
static struct profdb_text take_object(struct profdb_text *text)
{
    struct profdb_text before, object;
    if (!profdb_frame_split_parentheses(*text, &before, &object) ||
        (before.length && before.data[before.length - 1] != ' '))
        return (struct profdb_text){0};
    *text = profdb_text_trim(before);
    return object;
}

bool profdb_perf_frame(struct profdb_text line, struct profdb_perf_frame *frame)
{
    *frame = (struct profdb_perf_frame){0};
    if (!profdb_number_hex(profdb_text_word(&line), &frame->address))
        return false;
    frame->symbol = profdb_text_trim(line);
    frame->object = take_object(&frame->symbol);
    frame->inlined = profdb_text_is(frame->object, "inlined");
    if (frame->inlined || profdb_text_is(frame->object, "[unknown]"))
        frame->object = (struct profdb_text){0};
    frame->symbol = profdb_frame_without_offset(frame->symbol);
    if (!frame->symbol.length)
        frame->symbol = profdb_text_of("[unknown]");
    return true;
}

void profdb_perf_source_line(struct profdb_text line, struct profdb_perf_frame *frame)
{
    struct profdb_text remark;
    line = profdb_text_trim(line);
    frame->inlined |= profdb_text_strip_suffix(&line, " (inlined)") && !frame->object.length;
    profdb_text_split_last(line, " (discriminator ", &line, &remark);
    if (profdb_frame_take_line(&line, &frame->line) && !profdb_text_starts(line, "??"))
        frame->file = line;
}

static bool ends_in_object(struct profdb_text line)
{
    return take_object(&line).length;
}

/* Whether a word starts the labelled fields after a frame, or the target of a branch. */
static bool ends_frame(struct profdb_text word)
{
    return profdb_text_is(word, "insn:") || profdb_text_is(word, "ilen:") ||
           profdb_text_is(word, "IPC:") || profdb_text_is(word, "=>") ||
           profdb_text_starts(word, "ABI:");
}

/* Whether a word is a page size or an entry of a branch stack. */
static bool is_unlabelled_field(struct profdb_text word)
{
    if (profdb_text_starts(word, "0x"))
        return profdb_text_contains(word, "/0x");
    return profdb_text_is(word, "N/A") ||
           (word.length > 1 && strchr("BKMGT", word.data[word.length - 1]) &&
            is_integer((struct profdb_text){word.data, word.length - 1}));
}

bool profdb_perf_is_trailer(struct profdb_text line)
{
    uint64_t physical_address;
    struct profdb_text word = profdb_text_word(&line);
    if (profdb_number_hex(word, &physical_address))
        word = profdb_text_word(&line);
    return ends_frame(word) || is_unlabelled_field(word);
}

bool profdb_perf_is_whole(struct profdb_text line)
{
    for (struct profdb_text rest = line, word; (word = profdb_text_word(&rest)).length;)
        if (ends_frame(word))
            return true;
    return ends_in_object(profdb_text_trim(line));
}

/* The address of the data with its own symbol, a weight and more may come before the address of
 * the code, and other numbers after it. So the frame starts at the last address with a symbol. */
bool profdb_perf_only_frame(struct profdb_text rest, struct profdb_perf_frame *frame)
{
    const char *start = NULL, *end = NULL;      /* of the frame */
    const char *address = NULL, *closed = NULL; /* where the last address starts, and object ends */
    const char *first = NULL, *previous = rest.data;
    bool after_address = false;
    for (struct profdb_text word; (word = profdb_text_word(&rest)).length && !ends_frame(word);
         previous = word.data + word.length) {
        uint64_t number;
        first = first ? first : word.data;
        /* A symbol such as "add" is a number too, but is neither padded nor as long. */
        bool may_be_address = word.data == first ||
                              word.data + word.length - previous >= ADDRESS_WIDTH ||
                              (word.length >= 6 && (after_address || previous == closed) &&
                               !profdb_text_starts(rest, " ("));
        if (may_be_address && profdb_number_hex(word, &number)) {
            address = word.data;
            after_address = true;
            continue;
        }
        if (address && !is_unlabelled_field(word)) {
            start = address;
            end = word.data + word.length;
            closed = profdb_text_ends(word, ")") ? end : closed;
        }
        after_address = false;
    }
    if (!start)
        return address && address == first && profdb_perf_frame(profdb_text_of("0"), frame);
    if (closed && closed > start && ends_in_object(profdb_text_between(start, closed)))
        end = closed;
    struct profdb_text found = profdb_text_between(start, end);
    /* A tracepoint's own fields may hold a padded number, but no object follows that. */
    uint64_t number;
    rest = profdb_text_between(first, end);
    return (profdb_number_hex(profdb_text_word(&rest), &number) || ends_in_object(found)) &&
           profdb_perf_frame(found, frame);
}
