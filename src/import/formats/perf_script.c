/* The text that `perf script` prints: a header for each sample, then its frames, innermost first.
 *
 *     till one 27834 [002]  1013.941623:    2004008 cpu-clock:u:
 *                 1160 burn+0x47 (/srv/shop/libprice.so)
 *
 * Every field of either line is optional. Without a call graph, the one frame ends the header.
 */
#include "base/json_writer.h"
#include "base/number.h"
#include "import/head.h"
#include "import/perf/stacks.h"
#include "import/sampled.h"

struct reader {
    struct profdb_sink *sink;
    struct profdb_perf_stacks stacks;
    bool timed;        /* headers have had times, so a line without one is no header */
    int64_t samples;   /* how many had a stack */
    int64_t stackless; /* how many had none */
    bool call_graphs;  /* the latest sample with a stack had it on lines of its own */
    int64_t first_time, latest_time; /* of those samples */
    /* The open sample. */
    struct profdb_buffer header_line;
    struct profdb_perf_header header; /* within that line, which is empty between samples */
    bool ended;                       /* an empty line or other fields followed its frames */
    bool tabbed;                      /* its frames have kept their tabs */
    bool has_frame;                   /* its latest frame waits here for any source line */
    struct profdb_perf_frame frame;
    struct profdb_buffer frame_texts;
    struct profdb_buffer source_line; /* of a sample that has no call graph */
    struct profdb_buffer attrs, metric;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_perf_stacks_cleanup(&reader->stacks);
    profdb_buffer_cleanup(&reader->header_line);
    profdb_buffer_cleanup(&reader->frame_texts);
    profdb_buffer_cleanup(&reader->source_line);
    profdb_buffer_cleanup(&reader->attrs);
    profdb_buffer_cleanup(&reader->metric);
}

/* ---- Samples ---- */

static profdb_error *find_thread(struct reader *reader, struct profdb_sample *sample)
{
    const struct profdb_perf_header *header = &reader->header;
    PROFDB_TRY(profdb_sink_thread(reader->sink, header->pid, header->tid, &sample->thread));
    if (!header->command.length)
        return NULL;
    if (header->tid.length)
        return profdb_sink_name_thread(reader->sink, sample->thread, header->command);
    profdb_buffer_clear(&reader->attrs);
    bool not_utf8 = profdb_json_put_text(&reader->attrs, "comm", header->command);
    profdb_json_end_object(&reader->attrs);
    PROFDB_TRY(profdb_buffer_check(&reader->attrs));
    sample->attrs = profdb_buffer_text(&reader->attrs);
    return profdb_sink_repair(reader->sink, PROFDB_REPAIR_NOT_UTF8, not_utf8);
}

static profdb_error *add_cost(struct reader *reader, struct profdb_sample *sample,
                              struct profdb_text metric, const char *unit, int64_t cost)
{
    PROFDB_TRY(profdb_sink_metric(reader->sink, metric, profdb_text_of(unit), &sample->metric));
    sample->self = cost;
    return profdb_perf_stacks_add(&reader->stacks, *sample);
}

/* A processor with several kinds of core counts an event once for each kind, as "cpu_core/cycles/u"
 * and "cpu_atom/cycles/u". This adds to their sum, which is named as on other processors. */
static profdb_error *add_to_all_cores(struct reader *reader, struct profdb_sample *sample,
                                      int64_t period)
{
    struct profdb_text pmu, event, modifiers;
    if (!profdb_text_split(reader->header.event, "/", &pmu, &event) ||
        !profdb_text_split_last(event, "/", &event, &modifiers) || !event.length ||
        !(profdb_text_starts(pmu, "cpu_") || profdb_text_starts(pmu, "armv") ||
          profdb_text_starts(pmu, "apple_")))
        return NULL;
    profdb_buffer_set(&reader->metric, event);
    if (modifiers.length && *modifiers.data != ':' && !profdb_text_contains(event, ":"))
        profdb_buffer_put(&reader->metric, ':');
    profdb_buffer_append(&reader->metric, modifiers);
    PROFDB_TRY(profdb_buffer_check(&reader->metric));
    return add_cost(reader, sample, profdb_buffer_text(&reader->metric), "count", period);
}

/* perf prints samples in order of time. With --deltatime it prints the gaps between them instead,
 * which start at 0 and soon fall. One sample without a time makes the run keep none. */
static profdb_error *read_time(struct reader *reader, struct profdb_sample *sample)
{
    struct profdb_text time = reader->header.time;
    if (!profdb_number_scaled(time, 9, &sample->time))
        return PROFDB_BAD_INPUT("the time %.*s is too large", PROFDB_SHOW(time));
    if (reader->first_time == PROFDB_UNKNOWN)
        reader->first_time = reader->latest_time = sample->time;
    bool is_gap = reader->first_time == 0 && sample->time < reader->latest_time;
    reader->latest_time = sample->time;
    if (is_gap)
        return profdb_sink_routine(reader->sink,
                                   "time that is a gap, as with --deltatime: left out", 1);
    sample->timing = PROFDB_SAMPLE_INSTANT;
    return NULL;
}

static profdb_error *add_sample(struct reader *reader)
{
    const struct profdb_perf_header *header = &reader->header;
    struct profdb_sample sample = {.calls = PROFDB_UNKNOWN};
    if (header->time.length)
        PROFDB_TRY(read_time(reader, &sample));
    PROFDB_TRY(find_thread(reader, &sample));
    PROFDB_TRY(profdb_perf_stacks_close(&reader->stacks));
    int64_t period = 1;
    bool has_period = profdb_number_integer(header->period, &period);
    if (period < 0)
        return PROFDB_BAD_INPUT("the period %.*s is negative", PROFDB_SHOW(header->period));
    bool clock = profdb_text_starts(header->event, "cpu-clock") ||
                 profdb_text_starts(header->event, "task-clock");
    PROFDB_TRY(add_to_all_cores(reader, &sample, period));
    if (header->event.length || has_period)
        PROFDB_TRY(add_cost(reader, &sample,
                            header->event.length ? header->event : profdb_text_of("period"),
                            clock && has_period ? "ns" : "count", period));
    reader->samples++;
    return add_cost(reader, &sample, profdb_text_of("samples"), "count", 1);
}

static profdb_error *close_sample(struct reader *reader)
{
    struct profdb_perf_frame frame;
    if (profdb_perf_stacks_has_frames(&reader->stacks)) {
        reader->call_graphs = true;
    } else if (profdb_perf_only_frame(reader->header.rest, &frame)) {
        reader->call_graphs = false;
        profdb_perf_source_line(profdb_buffer_text(&reader->source_line), &frame);
        PROFDB_TRY(profdb_perf_stacks_push(&reader->stacks, &frame));
    }
    if (profdb_perf_stacks_has_frames(&reader->stacks))
        PROFDB_TRY(add_sample(reader));
    else if (profdb_text_starts(reader->header.rest, "PERF_RECORD_"))
        PROFDB_TRY(profdb_sink_routine(reader->sink, "record that is not a sample: left out", 1));
    else if (reader->header.time.length || (reader->header.event.length && reader->samples))
        reader->stackless++;
    else if (reader->header_line.length)
        PROFDB_TRY(profdb_sink_repair(reader->sink, "line that is in no sample: skipped", 1));
    profdb_perf_stacks_clear(&reader->stacks);
    reader->header = (struct profdb_perf_header){0};
    profdb_buffer_clear(&reader->header_line);
    profdb_buffer_clear(&reader->source_line);
    return profdb_buffer_check(&reader->source_line);
}

static profdb_error *open_sample(struct reader *reader, struct profdb_text line)
{
    PROFDB_TRY(close_sample(reader));
    profdb_buffer_append(&reader->header_line, line);
    PROFDB_TRY(profdb_buffer_check(&reader->header_line));
    line = profdb_buffer_text(&reader->header_line);
    if (profdb_perf_timed_header(line, &reader->header))
        reader->timed = true;
    else if (!reader->timed || profdb_text_starts(line, "PERF_RECORD_"))
        profdb_perf_untimed_header(line, &reader->header);
    else
        return PROFDB_BAD_INPUT("'%.*s' is neither a sample's header nor a frame",
                                PROFDB_SHOW(line));
    if (profdb_text_starts(line, "PERF_RECORD_"))
        reader->header.rest = line;
    else if (profdb_text_starts(reader->header.event, "PERF_RECORD_"))
        reader->header.rest = reader->header.event;
    return NULL;
}

/* perf closes a call graph with an empty line. A file without the last one was either trimmed by an
 * editor or cut between two lines, and then the sample lacks its outermost frames. */
static profdb_error *check_last_sample(struct reader *reader, bool *cut_short)
{
    if (!profdb_perf_stacks_has_frames(&reader->stacks)) {
        *cut_short = reader->call_graphs && reader->header_line.length &&
                     !profdb_text_starts(reader->header.rest, "PERF_RECORD_");
        return NULL;
    }
    struct profdb_perf_symbol last;
    PROFDB_TRY(profdb_perf_stacks_outermost(&reader->stacks, &last));
    *cut_short = last.seen && !last.outermost;
    if (*cut_short)
        return NULL;
    return (last.outermost ? profdb_sink_routine : profdb_sink_repair)(
        reader->sink, "last sample without its empty line, as if the file ends early: kept", 1);
}

/* ---- Lines ---- */

/* Whether a line is a whole sample, which has no call graph. */
static bool is_one_line_sample(struct profdb_text line)
{
    struct profdb_perf_header header;
    struct profdb_perf_frame frame;
    if (!profdb_perf_timed_header(line, &header))
        profdb_perf_untimed_header(line, &header);
    return profdb_perf_only_frame(header.rest, &frame) && frame.object.length;
}

/* -F +srcline prints "  app.c:12" or "  app[4011a0]" under a frame. */
static bool is_source_line(struct profdb_text line)
{
    return profdb_text_strip_prefix(&line, "  ") && line.length && !profdb_is_space(*line.data);
}

/* -F +srccode prints "|12       total += price;" after a sample. The code can look like anything.
 */
static bool is_source_code(struct profdb_text line)
{
    return line.length >= 9 && line.data[0] == '|' && profdb_is_digit(line.data[1]) &&
           profdb_number_is_decimal(profdb_text_trim((struct profdb_text){line.data + 1, 8}));
}

/* The decoder of Intel PT and other hardware traces reports what it lost among the samples. */
static bool is_trace_error(struct profdb_text line)
{
    return profdb_text_starts(profdb_text_trim(line), "instruction trace error ");
}

/* Pasting can remove the tab before a frame, or turn it into spaces. A command such as "cc" looks
 * like an address too, so the line must stand under a header and not be one itself. */
static bool may_be_frame(const struct reader *reader, struct profdb_text line)
{
    struct profdb_perf_header header;
    struct profdb_perf_frame frame;
    if (reader->header.time.length)
        return !is_one_line_sample(line);
    profdb_perf_untimed_header(line, &header);
    return reader->header_line.length && !header.event.length &&
           (reader->header.event.length ||
            !profdb_perf_frame(profdb_buffer_text(&reader->header_line), &frame));
}

/* Whether a line holds the fields that perf prints after a call graph. That may be just a physical
 * address, which differs from a frame only in that it has no tab. */
static bool is_trailer(const struct reader *reader, struct profdb_text line)
{
    uint64_t address;
    return profdb_perf_stacks_has_frames(&reader->stacks) &&
           (profdb_perf_is_trailer(line) ||
            (reader->tabbed && profdb_number_hex(profdb_text_trim(line), &address)));
}

static profdb_error *push_frame(struct reader *reader)
{
    bool has_frame = reader->has_frame;
    reader->has_frame = false;
    return has_frame ? profdb_perf_stacks_push(&reader->stacks, &reader->frame) : NULL;
}

/* Keeps a copy of the frame, whose texts point into the line. */
static profdb_error *hold_frame(struct reader *reader, struct profdb_perf_frame frame, bool tabbed)
{
    profdb_buffer_set(&reader->frame_texts, frame.symbol);
    profdb_buffer_append(&reader->frame_texts, frame.object);
    PROFDB_TRY(profdb_buffer_check(&reader->frame_texts));
    frame.symbol.data = profdb_buffer_string(&reader->frame_texts);
    frame.object.data = frame.symbol.data + frame.symbol.length;
    reader->frame = frame;
    reader->has_frame = true;
    reader->ended = false;
    reader->tabbed = tabbed;
    return NULL;
}

static profdb_error *read_line(struct reader *reader, struct profdb_text line)
{
    struct profdb_perf_header header;
    struct profdb_perf_frame frame;
    bool tabbed = line.length && *line.data == '\t';
    if (reader->has_frame && is_source_line(line) && !profdb_perf_frame(line, &frame))
        profdb_perf_source_line(line, &reader->frame);
    PROFDB_TRY(push_frame(reader));
    if (is_source_code(line))
        return profdb_sink_routine(reader->sink, "sampled source code: left out", 1);
    if (!tabbed && profdb_perf_timed_header(line, &header) && !is_trace_error(line)) {
        reader->ended = false;
        return open_sample(reader, line);
    }
    /* Where there are times, the next one ends the sample, so stray empty lines do no harm. */
    if (!profdb_text_trim(line).length || (!tabbed && is_trailer(reader, line))) {
        reader->ended = true;
        return reader->header.time.length ? NULL : close_sample(reader);
    }
    if (*line.data == '#')
        return NULL;
    if (!tabbed && is_trace_error(line))
        return profdb_sink_routine(reader->sink, "gap in a hardware trace: left out", 1);
    if (profdb_perf_frame(line, &frame) && (tabbed || may_be_frame(reader, line)))
        return hold_frame(reader, frame, tabbed);
    if (is_source_line(line) && !is_one_line_sample(line)) {
        reader->stacks.has_source_lines = true;
        profdb_buffer_set(&reader->source_line, line);
        return NULL;
    }
    if (tabbed)
        return PROFDB_BAD_INPUT("the frame '%.*s' does not start with an address",
                                PROFDB_SHOW(profdb_text_trim(line)));
    reader->ended = false;
    return open_sample(reader, line);
}

static profdb_error *read_perf_script(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {
        .first_time = PROFDB_UNKNOWN, .sink = source->sink, .stacks.sink = source->sink};
    bool cut_short = false;
    for (struct profdb_text line; !cut_short && profdb_input_line(source->input, &line);) {
        /* perf ends every line, but an editor may not. */
        cut_short =
            source->input->line_unended && !profdb_perf_is_whole(line) && !is_source_code(line);
        if (!cut_short)
            PROFDB_TRY(read_line(&reader, line));
    }
    PROFDB_TRY(push_frame(&reader));
    cut_short |= source->input->stream_cut;
    if (!cut_short && !reader.ended)
        PROFDB_TRY(check_last_sample(&reader, &cut_short));
    PROFDB_TRY(profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, cut_short));
    /* What a cut sample lacks is its outermost frames, so the rest would be misplaced. */
    if (!cut_short || reader.ended ||
        (!reader.call_graphs && !profdb_perf_stacks_has_frames(&reader.stacks)))
        PROFDB_TRY(close_sample(&reader));
    PROFDB_TRY(profdb_perf_stacks_finish(&reader.stacks));
    if (reader.stackless && !reader.samples)
        return PROFDB_BAD_INPUT("no sample has a frame; record with 'perf record -g'");
    return profdb_sink_routine(source->sink, PROFDB_ROUTINE_EMPTY_STACK, reader.stackless);
}

static enum profdb_match recognise(struct profdb_text head)
{
    /* On a large machine, --header alone can fill the head. */
    if (profdb_text_starts(head, "# ========") && profdb_text_contains(head, "# perf version"))
        return PROFDB_MATCH_CERTAIN;
    int others = 0;
    bool under_event = false;
    for (struct profdb_text line; others < 8 && profdb_head_line(&head, &line);) {
        struct profdb_perf_header header;
        struct profdb_perf_frame frame;
        if (!profdb_text_trim(line).length || *line.data == '#' || is_trace_error(line))
            continue;
        if (profdb_perf_timed_header(line, &header) &&
            ((header.event.length && header.tid.length) ||
             profdb_text_starts(header.rest, "PERF_RECORD_")))
            return PROFDB_MATCH_LIKELY;
        if (*line.data == ' ' && is_one_line_sample(line))
            return PROFDB_MATCH_LIKELY;
        /* An address fills 16 columns after the tab. */
        if (*line.data == '\t' && line.length > 17 && line.data[17] == ' ' &&
            line.data[16] != ' ' && profdb_perf_frame((struct profdb_text){line.data, 17}, &frame))
            return PROFDB_MATCH_LIKELY;
        bool has_object = profdb_perf_frame(line, &frame) &&
                          (frame.inlined || profdb_text_starts(frame.object, "/") ||
                           profdb_text_starts(frame.object, "["));
        if (under_event && has_object)
            return PROFDB_MATCH_LIKELY;
        under_event = profdb_text_ends(profdb_text_trim(line), ":");
        others++;
    }
    return PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_perf_script = {.name = "perf-script",
                                                        .title = "perf script output",
                                                        .recognise = recognise,
                                                        .read = read_perf_script};
