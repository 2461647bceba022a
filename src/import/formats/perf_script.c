/* The text that `perf script` prints: a header for each sample, then its frames, innermost first.
 *
 *     till one 27834 [002]  1013.941623:    2004008 cpu-clock:u:
 *                 1160 burn+0x47 (/srv/shop/libprice.so)
 *
 * Every field of either line is optional. Without a call graph, the one frame ends the header.
 */
#include "base/array.h"
#include "base/attrs.h"
#include "base/number.h"
#include "import/head.h"
#include "import/sampled.h"

struct header {
    struct profdb_text command, pid, tid, period, event;
    struct profdb_text rest; /* a frame, or a tracepoint's fields */
    bool timed;
};

struct frame {
    uint64_t address;
    struct profdb_text symbol, object;
};

struct reader {
    struct profdb_sink *sink;
    bool timed;        /* headers have had times, so a line without one is no header */
    int64_t samples;   /* that had a stack */
    int64_t stackless; /* and that had none */
    /* The open sample. */
    struct profdb_buffer header_line;
    struct header header; /* within that line, which is empty between samples */
    bool ended;           /* the last line was empty */
    PROFDB_ARRAY(uint32_t) stack;
    /* Symbols with no object, a line each. Inlined ones get that of the frame they are part of. */
    struct profdb_buffer inlined;
    uint64_t inlined_address;
    struct profdb_buffer attrs;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_buffer_cleanup(&reader->header_line);
    free(reader->stack.items);
    profdb_buffer_cleanup(&reader->inlined);
    profdb_buffer_cleanup(&reader->attrs);
}

/* ---- Lines ---- */

static bool is_integer(struct profdb_text text)
{
    int64_t value;
    return profdb_number_integer(text, &value);
}

static bool is_time(struct profdb_text word)
{
    return word.length && profdb_is_digit(*word.data) && profdb_text_strip_suffix(&word, ":") &&
           profdb_text_contains(word, ".") && profdb_number_is_decimal(word);
}

static bool is_cpu(struct profdb_text word)
{
    return profdb_text_strip_prefix(&word, "[") && profdb_text_strip_suffix(&word, "]") &&
           is_integer(word);
}

/* Reads "COMMAND PID/TID [CPU] MODE" from the right, since the command can hold anything. */
static void parse_task(struct profdb_text task, struct header *header)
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

/* Takes the next word off `rest` if it ends in a colon, and gives it without. */
static struct profdb_text take_event(struct profdb_text *rest)
{
    struct profdb_text after = *rest, word = profdb_text_word(&after);
    if (!profdb_text_strip_suffix(&word, ":"))
        return (struct profdb_text){0};
    *rest = after;
    return word;
}

static bool parse_timed_header(struct profdb_text line, struct header *header)
{
    struct profdb_text rest = line, word;
    do
        word = profdb_text_word(&rest);
    while (word.length && !is_time(word));
    if (!word.length)
        return false;
    *header = (struct header){.timed = true};
    parse_task(profdb_text_between(line.data, word.data), header);
    struct profdb_text after = rest;
    word = profdb_text_word(&after);
    /* With no event between them, only its width tells a period from an address. */
    struct profdb_text ahead = after;
    if (is_integer(word) && (take_event(&ahead).length || rest.length - after.length < 16)) {
        header->period = word;
        rest = after;
    }
    header->event = take_event(&rest);
    header->rest = profdb_text_trim(rest);
    return true;
}

/* Without a time, only its width tells a period from a thread id. */
static void parse_untimed_header(struct profdb_text line, struct header *header)
{
    *header = (struct header){0};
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

/* Takes " (OBJECT)" off the end. The symbol and the object can both hold parentheses. */
static struct profdb_text take_object(struct profdb_text *text)
{
    int depth = 0;
    for (size_t at = profdb_text_ends(*text, ")") ? text->length : 0; at-- > 0;) {
        depth += (text->data[at] == ')') - (text->data[at] == '(');
        if (depth)
            continue;
        if (at && text->data[at - 1] != ' ')
            break;
        struct profdb_text object = {text->data + at + 1, text->length - at - 2};
        *text = profdb_text_trim((struct profdb_text){text->data, at});
        return object;
    }
    return (struct profdb_text){0};
}

static bool parse_frame(struct profdb_text line, struct frame *frame)
{
    if (!profdb_number_hex(profdb_text_word(&line), &frame->address))
        return false;
    frame->symbol = profdb_text_trim(line);
    frame->object = take_object(&frame->symbol);
    if (profdb_text_is(frame->object, "inlined") || profdb_text_is(frame->object, "[unknown]"))
        frame->object = (struct profdb_text){0};
    struct profdb_text name, offset;
    uint64_t number;
    if (profdb_text_split_last(frame->symbol, "+0x", &name, &offset) &&
        profdb_number_hex(offset, &number))
        frame->symbol = name;
    if (!frame->symbol.length)
        frame->symbol = profdb_text_of("[unknown]");
    return true;
}

/* The frame that ends a header. The address of the data may come before that of the code. */
static bool parse_only_frame(struct profdb_text rest, struct frame *frame)
{
    struct profdb_text second = rest;
    profdb_text_word(&second);
    struct frame later;
    if (!parse_frame(rest, frame))
        return false;
    second = profdb_text_trim(second);
    struct profdb_text after = second;
    if (profdb_text_word(&after).length >= 6 && parse_frame(second, &later) &&
        !profdb_text_starts(profdb_text_trim(after), "("))
        *frame = later;
    return true;
}

/* Whether a line is a whole sample, which has no call graph. */
static bool is_one_line_sample(struct profdb_text line)
{
    struct header header;
    struct frame frame;
    if (!parse_timed_header(line, &header))
        parse_untimed_header(line, &header);
    return parse_only_frame(header.rest, &frame) && frame.object.length;
}

/* ---- Samples ---- */

static profdb_error *push(struct reader *reader, struct profdb_text symbol,
                          struct profdb_text object)
{
    uint32_t function;
    PROFDB_TRY(profdb_sink_function(
        reader->sink, &(struct profdb_frame){.name = symbol, .library = object}, &function));
    PROFDB_TRY(profdb_sampled_check_depth(reader->stack.count));
    return PROFDB_PUSH(&reader->stack, function);
}

static profdb_error *push_inlined(struct reader *reader, struct profdb_text object)
{
    PROFDB_TRY(profdb_buffer_check(&reader->inlined));
    struct profdb_text rest = profdb_buffer_text(&reader->inlined), symbol;
    while (rest.length && profdb_text_field(&rest, '\n', &symbol))
        PROFDB_TRY(push(reader, symbol, object));
    profdb_buffer_clear(&reader->inlined);
    return NULL;
}

static profdb_error *add_frame(struct reader *reader, const struct frame *frame)
{
    if (frame->address != reader->inlined_address)
        PROFDB_TRY(push_inlined(reader, (struct profdb_text){0}));
    if (frame->object.length) {
        PROFDB_TRY(push_inlined(reader, frame->object));
        return push(reader, frame->symbol, frame->object);
    }
    reader->inlined_address = frame->address;
    profdb_buffer_append(&reader->inlined, frame->symbol);
    profdb_buffer_put(&reader->inlined, '\n');
    return NULL;
}

static profdb_error *find_thread(struct reader *reader, struct profdb_sample *sample)
{
    const struct header *header = &reader->header;
    PROFDB_TRY(profdb_sink_thread(reader->sink, header->pid, header->tid, &sample->thread));
    if (!header->command.length)
        return NULL;
    if (header->tid.length)
        return profdb_sink_name_thread(reader->sink, sample->thread, header->command);
    profdb_buffer_clear(&reader->attrs);
    profdb_attrs_key(&reader->attrs, profdb_text_of("comm"));
    bool mended = profdb_attrs_quote(&reader->attrs, header->command);
    profdb_attrs_close(&reader->attrs);
    PROFDB_TRY(profdb_buffer_check(&reader->attrs));
    sample->attrs = profdb_buffer_text(&reader->attrs);
    return profdb_sink_repair(reader->sink, PROFDB_REPAIR_NOT_UTF8, mended);
}

static profdb_error *add_cost(struct reader *reader, struct profdb_sample *sample,
                              struct profdb_text metric, const char *unit, int64_t cost)
{
    PROFDB_TRY(profdb_sink_metric(reader->sink, metric, profdb_text_of(unit), &sample->metric));
    sample->self = cost;
    return profdb_sink_sample(reader->sink, sample);
}

static profdb_error *add_sample(struct reader *reader)
{
    const struct header *header = &reader->header;
    struct profdb_sample sample = {.path = PROFDB_NONE, .calls = PROFDB_UNKNOWN};
    PROFDB_TRY(find_thread(reader, &sample));
    for (size_t i = reader->stack.count; i-- > 0;)
        PROFDB_TRY(
            profdb_sink_path(reader->sink, sample.path, reader->stack.items[i], &sample.path));
    int64_t period = 1;
    bool weighed = profdb_number_integer(header->period, &period);
    if (period < 0)
        return PROFDB_BAD_INPUT("the period %.*s is negative", PROFDB_SHOW(header->period));
    bool clock = profdb_text_starts(header->event, "cpu-clock") ||
                 profdb_text_starts(header->event, "task-clock");
    if (header->event.length || weighed)
        PROFDB_TRY(add_cost(reader, &sample,
                            header->event.length ? header->event : profdb_text_of("period"),
                            clock && weighed ? "ns" : "count", period));
    reader->samples++;
    return add_cost(reader, &sample, profdb_text_of("samples"), "count", 1);
}

static profdb_error *close_sample(struct reader *reader)
{
    struct frame frame;
    PROFDB_TRY(push_inlined(reader, (struct profdb_text){0}));
    if (!reader->stack.count && parse_only_frame(reader->header.rest, &frame))
        PROFDB_TRY(push(reader, frame.symbol, frame.object));
    if (reader->stack.count)
        PROFDB_TRY(add_sample(reader));
    else if (profdb_text_starts(reader->header.rest, "PERF_RECORD_"))
        PROFDB_TRY(profdb_sink_routine(reader->sink, "record that is not a sample: left out", 1));
    else if (reader->header.timed || (reader->header.event.length && reader->samples))
        reader->stackless++;
    else if (reader->header_line.length)
        PROFDB_TRY(profdb_sink_repair(reader->sink, "line that is in no sample: skipped", 1));
    reader->stack.count = 0;
    reader->header = (struct header){0};
    profdb_buffer_clear(&reader->header_line);
    return NULL;
}

static profdb_error *open_sample(struct reader *reader, struct profdb_text line)
{
    PROFDB_TRY(close_sample(reader));
    profdb_buffer_append(&reader->header_line, line);
    PROFDB_TRY(profdb_buffer_check(&reader->header_line));
    line = profdb_buffer_text(&reader->header_line);
    if (parse_timed_header(line, &reader->header))
        reader->timed = true;
    else if (!reader->timed || profdb_text_starts(line, "PERF_RECORD_"))
        parse_untimed_header(line, &reader->header);
    else
        return PROFDB_BAD_INPUT("'%.*s' is neither a sample's header nor a frame",
                                PROFDB_SHOW(line));
    if (profdb_text_starts(line, "PERF_RECORD_"))
        reader->header.rest = line;
    else if (profdb_text_starts(reader->header.event, "PERF_RECORD_"))
        reader->header.rest = reader->header.event;
    return NULL;
}

/* -F +srcline prints "  app.c:12" or "  app[4011a0]" under a frame. */
static bool is_source_line(struct profdb_text line)
{
    return profdb_text_strip_prefix(&line, "  ") && line.length && !profdb_is_space(*line.data);
}

static profdb_error *read_line(struct reader *reader, struct profdb_text line)
{
    struct header header;
    struct frame frame;
    /* Where there are headers, the next one ends the sample, so stray empty lines do no harm. */
    if (!profdb_text_trim(line).length) {
        reader->ended = true;
        return reader->header.timed ? NULL : close_sample(reader);
    }
    reader->ended = false;
    if (*line.data == '#' && !parse_timed_header(line, &header))
        return NULL;
    bool tabbed = *line.data == '\t';
    if (!tabbed &&
        (*line.data != ' ' || parse_timed_header(line, &header) || is_one_line_sample(line)))
        return open_sample(reader, line);
    /* An editor may have turned the tabs before frames into spaces. */
    if ((tabbed || reader->header.timed) && parse_frame(line, &frame))
        return add_frame(reader, &frame);
    if (is_source_line(line))
        return profdb_sink_routine(reader->sink, "sampled source line: left out", 1);
    if (tabbed)
        return PROFDB_BAD_INPUT("the frame '%.*s' does not start with an address",
                                PROFDB_SHOW(profdb_text_trim(line)));
    return open_sample(reader, line);
}

static profdb_error *read_perf_script(const struct profdb_source *source)
{
    if (profdb_input_need(source->input, 8) && !memcmp(source->input->at, "PERFILE2", 8))
        return PROFDB_BAD_INPUT("perf.data is not read directly; "
                                "run 'perf script -i FILE | profdb import DB -'");
    PROFDB_AUTO(reader) struct reader reader = {.sink = source->sink};
    bool cut_short = false;
    for (struct profdb_text line; !cut_short && profdb_input_line(source->input, &line);) {
        /* perf ends every line, but an editor may not. A whole frame ends with its object. */
        struct profdb_text trimmed = profdb_text_trim(line);
        cut_short = source->input->line_unended && trimmed.length && !take_object(&trimmed).length;
        if (!cut_short)
            PROFDB_TRY(read_line(&reader, line));
    }
    cut_short |= source->input->gzip_cut;
    PROFDB_TRY(profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, cut_short));
    /* What a cut sample lacks is its outermost frames, so the rest would be misplaced. */
    if (!cut_short || reader.ended || (reader.header.rest.length && !reader.stack.count))
        PROFDB_TRY(close_sample(&reader));
    if (reader.stackless && !reader.samples)
        return PROFDB_BAD_INPUT("no sample has a frame; record with 'perf record -g'");
    return profdb_sink_routine(source->sink, PROFDB_ROUTINE_EMPTY_STACK, reader.stackless);
}

static enum profdb_match recognise(struct profdb_text head)
{
    if (profdb_text_starts(head, "PERFILE2"))
        return PROFDB_MATCH_CERTAIN;
    /* On a large machine, --header alone can fill the head. */
    if (profdb_text_starts(head, "# ========") && profdb_text_contains(head, "# perf version"))
        return PROFDB_MATCH_CERTAIN;
    int others = 0;
    for (struct profdb_text line; others < 8 && profdb_head_line(&head, &line);) {
        struct header header;
        struct frame frame;
        if (!profdb_text_trim(line).length || *line.data == '#')
            continue;
        if (parse_timed_header(line, &header) && ((header.event.length && is_integer(header.tid)) ||
                                                  profdb_text_starts(header.rest, "PERF_RECORD_")))
            return PROFDB_MATCH_LIKELY;
        if (*line.data == ' ' && is_one_line_sample(line))
            return PROFDB_MATCH_LIKELY;
        /* An address fills 16 columns after the tab. */
        if (*line.data == '\t' && line.length > 17 && line.data[17] == ' ' &&
            line.data[16] != ' ' && parse_frame((struct profdb_text){line.data, 17}, &frame))
            return PROFDB_MATCH_LIKELY;
        others++;
    }
    return PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_perf_script = {.name = "perf-script",
                                                        .title = "perf script output",
                                                        .recognise = recognise,
                                                        .read = read_perf_script};
