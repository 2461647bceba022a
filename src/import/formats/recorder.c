/* The file that our own recorder writes. trace/layout.h describes it.
 *
 * Calls that are open when a process exits or execs end there. If it died instead, they are counted
 * as a repair, and each thread's innermost one gets the attribute unfinished=true.
 */
#include "base/json_writer.h"
#include "base/varint.h"
#include "import/recorder/calls.h"

#include <inttypes.h>
#include <stdio.h>

#define REPAIR_LONG_TEXT "text of more than 64 KiB: kept its start"
#define UNFINISHED "{\"unfinished\":true}"

/* Some 146 years, which leaves room to add to. */
#define LATEST_TIME (UINT64_C(1) << 62)

struct process {
    int64_t exit_time; /* 0 if it never called exit */
    bool replaced;     /* by an exec */
};

/* One thread of one process. It has a second stream if a signal handler interrupted the first. */
struct thread {
    uint32_t process; /* an index */
    struct profdb_moment last;
    bool marked; /* one of its calls has been given the attribute "unfinished" */
};

struct stream {
    struct profdb_recorded_calls calls;
    uint32_t thread; /* an index; PROFDB_NONE before the stream's first record */
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_recorded_sites sites;
    PROFDB_ARRAY(struct process) processes;
    PROFDB_ARRAY(struct thread) threads;
    PROFDB_ARRAY(struct stream) streams;
    struct profdb_map process_by_id;
    struct profdb_map process_by_pid; /* the latest */
    struct profdb_map thread_by_pair; /* of its process and the sink's thread */
    struct profdb_map stream_by_id;
    struct profdb_buffer attrs;
    bool has_calls;
    bool cut_short;
};

/* What is left of a chunk. Reading past its end gives zeros, and sets `overrun`. */
struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    for (size_t i = 0; i < reader->streams.count; i++)
        free(reader->streams.items[i].calls.open.items);
    free(reader->streams.items);
    free(reader->threads.items);
    free(reader->processes.items);
    profdb_map_cleanup(&reader->process_by_id);
    profdb_map_cleanup(&reader->process_by_pid);
    profdb_map_cleanup(&reader->thread_by_pair);
    profdb_map_cleanup(&reader->stream_by_id);
    profdb_buffer_cleanup(&reader->attrs);
    profdb_recorded_sites_cleanup(&reader->sites);
}

static inline uint64_t take_number(struct cursor *cursor)
{
    uint64_t number = 0;
    cursor->overrun |= !profdb_varint_get(&cursor->at, cursor->end, &number);
    return number;
}

static struct profdb_text take_text(struct cursor *cursor)
{
    uint64_t length = take_number(cursor);
    if (length > (size_t)(cursor->end - cursor->at)) {
        cursor->overrun = true;
        length = 0;
    }
    cursor->at += length;
    return (struct profdb_text){(const char *)cursor->at - length, (size_t)length};
}

static profdb_error *find_process(struct reader *reader, uint64_t id, uint64_t pid, uint32_t *index)
{
    PROFDB_TRY(profdb_map_number(&reader->process_by_id, id, index));
    if (*index < reader->processes.count)
        return NULL;
    uint32_t earlier = profdb_map_get(&reader->process_by_pid, pid);
    if (earlier != PROFDB_NONE)
        reader->processes.items[earlier].replaced = true;
    PROFDB_TRY(PROFDB_PUSH(&reader->processes, (struct process){0}));
    return profdb_map_put(&reader->process_by_pid, pid, *index);
}

static profdb_error *read_start(struct reader *reader, struct stream *stream, struct cursor *cursor)
{
    uint64_t id = take_number(cursor), pid = take_number(cursor), tid = take_number(cursor);
    stream->calls.has_cpu = take_number(cursor);
    struct profdb_text program = take_text(cursor);
    if (cursor->overrun)
        return NULL;

    char pid_text[24], tid_text[24];
    snprintf(pid_text, sizeof pid_text, "%" PRIu64, pid);
    snprintf(tid_text, sizeof tid_text, "%" PRIu64, tid);
    PROFDB_TRY(profdb_sink_thread(reader->sink, profdb_text_of(pid_text), profdb_text_of(tid_text),
                                  &stream->calls.thread));
    PROFDB_TRY(profdb_sink_name_process(reader->sink, profdb_text_of(pid_text), program));

    uint32_t process, thread;
    PROFDB_TRY(find_process(reader, id, pid, &process));
    PROFDB_TRY(profdb_map_number(&reader->thread_by_pair,
                                 profdb_map_pair(process, stream->calls.thread), &thread));
    if (thread == reader->threads.count)
        PROFDB_TRY(PROFDB_PUSH(&reader->threads, (struct thread){.process = process}));
    stream->thread = thread;
    return NULL;
}

static profdb_error *read_module(struct reader *reader, struct cursor *cursor)
{
    struct profdb_recorded_module module;
    uint64_t id = take_number(cursor);
    module.path = take_text(cursor);
    module.build_id = take_text(cursor);
    module.size = take_number(cursor);
    module.modified = take_number(cursor);
    return cursor->overrun ? NULL : profdb_recorded_sites_add_module(&reader->sites, id, &module);
}

static profdb_error *read_site(struct reader *reader, enum profdb_trace_type type,
                               struct cursor *cursor)
{
    struct profdb_recorded_place place = {.type = type};
    uint64_t id = take_number(cursor);
    place.module = take_number(cursor);
    place.address = take_number(cursor);
    place.caller = place.address + (uint64_t)profdb_unzigzag(take_number(cursor));
    if (type == PROFDB_TRACE_HOOK_SITE) {
        place.function_module = take_number(cursor);
        place.function = take_number(cursor);
    } else if (type == PROFDB_TRACE_SCOPE_SITE) {
        place.scope.name = take_text(cursor);
        place.signature = take_text(cursor);
        place.scope.file = take_text(cursor);
        place.scope.line = (uint32_t)take_number(cursor);
    }
    return cursor->overrun ? NULL : profdb_recorded_sites_add(&reader->sites, id, &place);
}

static profdb_error *find_site(const struct reader *reader, uint64_t id, uint32_t *site)
{
    *site = profdb_map_get(&reader->sites.site_by_id, id);
    return *site == PROFDB_NONE ? PROFDB_BAD_INPUT("site %" PRIu64 " was never described", id)
                                : NULL;
}

/* Cuts a text that the recorder marked as too long, between characters. */
static profdb_error *shorten(struct reader *reader, struct profdb_text *text)
{
    if (text->length <= PROFDB_TRACE_MAX_TEXT)
        return NULL;
    text->length = PROFDB_TRACE_MAX_TEXT;
    for (int i = 0; i < 3 && (text->data[text->length] & 0xc0) == 0x80; i++)
        text->length--;
    return profdb_sink_repair(reader->sink, REPAIR_LONG_TEXT, 1);
}

static profdb_error *append_value(struct reader *reader, uint64_t type, uint64_t number,
                                  struct profdb_text text)
{
    double real;
    switch (type) {
    case PROFDB_TRACE_VALUE_NULL:
        profdb_buffer_puts(&reader->attrs, "null");
        return NULL;
    case PROFDB_TRACE_VALUE_POSITIVE:
    case PROFDB_TRACE_VALUE_NEGATIVE:
        profdb_buffer_printf(&reader->attrs, "%s%" PRIu64,
                             type == PROFDB_TRACE_VALUE_NEGATIVE ? "-" : "", number);
        return NULL;
    case PROFDB_TRACE_VALUE_REAL:
        memcpy(&real, &number, sizeof real);
        profdb_json_put_real(&reader->attrs, NULL, real);
        return NULL;
    case PROFDB_TRACE_VALUE_TEXT:
        PROFDB_TRY(shorten(reader, &text));
        return profdb_sink_repair(reader->sink, PROFDB_REPAIR_NOT_UTF8,
                                  profdb_json_quote(&reader->attrs, text));
    default:
        return PROFDB_BAD_INPUT("an attribute has the unknown type %" PRIu64, type);
    }
}

static profdb_error *read_attribute(struct reader *reader, struct stream *stream,
                                    struct cursor *cursor)
{
    uint64_t id = take_number(cursor), inlined = take_number(cursor);
    struct profdb_text key = take_text(cursor), text = {0};
    uint64_t type = take_number(cursor), number = 0;
    if (type == PROFDB_TRACE_VALUE_TEXT)
        text = take_text(cursor);
    else
        number = take_number(cursor);
    if (cursor->overrun)
        return NULL;

    uint32_t site;
    PROFDB_TRY(find_site(reader, id, &site));
    PROFDB_TRY(shorten(reader, &key));
    profdb_buffer_clear(&reader->attrs);
    profdb_json_put_key(&reader->attrs, key);
    PROFDB_TRY(append_value(reader, type, number, text));
    profdb_json_end_object(&reader->attrs);
    PROFDB_TRY(profdb_buffer_check(&reader->attrs));
    return profdb_recorded_calls_annotate(&stream->calls, site, inlined,
                                          profdb_buffer_text(&reader->attrs));
}

static profdb_error *end_thread(struct stream *stream)
{
    int64_t running = 0;
    PROFDB_TRY(profdb_recorded_calls_stop(&stream->calls, (struct profdb_text){0}, &running));
    free(PROFDB_MOVE(stream->calls.open.items));
    stream->calls.open.capacity = 0;
    return NULL;
}

static profdb_error *read_other(struct reader *reader, struct stream *stream, uint64_t type,
                                struct cursor *cursor)
{
    switch (type) {
    case PROFDB_TRACE_START:
        return read_start(reader, stream, cursor);
    case PROFDB_TRACE_NAME: {
        struct profdb_text name = take_text(cursor);
        return cursor->overrun ? NULL
                               : profdb_sink_name_thread(reader->sink, stream->calls.thread, name);
    }
    case PROFDB_TRACE_MODULE:
        return read_module(reader, cursor);
    case PROFDB_TRACE_HOOK_SITE:
    case PROFDB_TRACE_SCOPE_SITE:
    case PROFDB_TRACE_ATTRIBUTE_SITE:
        return read_site(reader, (enum profdb_trace_type)type, cursor);
    case PROFDB_TRACE_ATTRIBUTE:
        return read_attribute(reader, stream, cursor);
    case PROFDB_TRACE_UNWIND: {
        uint64_t depth = take_number(cursor);
        return cursor->overrun ? NULL : profdb_recorded_calls_unwind(&stream->calls, depth);
    }
    case PROFDB_TRACE_THREAD_END:
        return end_thread(stream);
    case PROFDB_TRACE_PROCESS_END:
        reader->processes.items[reader->threads.items[stream->thread].process].exit_time =
            stream->calls.now.time;
        return NULL;
    default:
        return PROFDB_BAD_INPUT("a record has the unknown type %" PRIu64, type);
    }
}

static void advance(struct profdb_moment *moment, struct profdb_moment later)
{
    moment->time = MAX(later.time, moment->time);
    moment->cpu = MAX(later.cpu, moment->cpu);
}

/* `clocks` is the chunk's header, whose times this advances. */
static profdb_error *read_record(struct reader *reader, struct stream *stream,
                                 struct profdb_trace_chunk *clocks, struct cursor *cursor)
{
    uint64_t head = take_number(cursor), cpu = stream->calls.has_cpu ? take_number(cursor) : 0;
    uint64_t kind = head & ((1 << PROFDB_TRACE_KIND_BITS) - 1);
    uint64_t operand = kind == PROFDB_TRACE_LEAVE ? 0 : take_number(cursor);
    if (cursor->overrun)
        return NULL;
    if ((stream->thread == PROFDB_NONE) !=
        (kind == PROFDB_TRACE_OTHER && operand == PROFDB_TRACE_START))
        return PROFDB_BAD_INPUT("a thread's records do not begin with its description, once");
    clocks->time += head >> PROFDB_TRACE_KIND_BITS;
    clocks->cpu += cpu;
    if (clocks->time > LATEST_TIME || clocks->cpu > LATEST_TIME)
        return PROFDB_BAD_INPUT("a time is out of range");
    advance(&stream->calls.now,
            (struct profdb_moment){(int64_t)clocks->time, (int64_t)clocks->cpu});

    if (kind == PROFDB_TRACE_LEAVE)
        return profdb_recorded_calls_leave(&stream->calls);
    if (kind == PROFDB_TRACE_OTHER)
        return read_other(reader, stream, operand, cursor);
    uint32_t site;
    PROFDB_TRY(find_site(reader, operand, &site));
    reader->has_calls = true;
    return profdb_recorded_calls_enter(&stream->calls, site, kind == PROFDB_TRACE_ENTER_INLINE);
}

/* Reads the records of the chunk that the input's window starts with. */
static profdb_error *read_chunk(struct reader *reader, struct profdb_input *input,
                                struct profdb_trace_chunk chunk)
{
    uint32_t index;
    PROFDB_TRY(profdb_map_number(&reader->stream_by_id, chunk.stream, &index));
    if (index == reader->streams.count)
        PROFDB_TRY(
            PROFDB_PUSH(&reader->streams, (struct stream){{.sites = &reader->sites}, PROFDB_NONE}));
    struct stream *stream = &reader->streams.items[index];

    bool whole = profdb_input_need(input, chunk.used);
    struct cursor cursor = {(const uint8_t *)input->at + sizeof chunk,
                            (const uint8_t *)(whole ? input->at + chunk.used : input->end), false};
    while (cursor.at < cursor.end && !cursor.overrun)
        PROFDB_TRY(read_record(reader, stream, &chunk, &cursor));
    if (cursor.overrun && whole)
        return PROFDB_BAD_INPUT("a record runs past the end of its chunk");
    if (stream->thread != PROFDB_NONE)
        advance(&reader->threads.items[stream->thread].last, stream->calls.now);
    return NULL;
}

static profdb_error *read_chunks(struct reader *reader, struct profdb_input *input, uint64_t end)
{
    struct profdb_text skipped;
    for (size_t size = PROFDB_TRACE_BLOCK; profdb_input_take(input, size, &skipped);) {
        struct profdb_trace_chunk chunk;
        /* A process that is still running may have added more, but not all of it. */
        if ((uint64_t)profdb_input_offset(input) >= end)
            return NULL;
        if (!profdb_input_need(input, sizeof chunk))
            break;
        memcpy(&chunk, input->at, sizeof chunk);
        size = chunk.mark ? chunk.size : PROFDB_TRACE_BLOCK;
        if (!chunk.mark)
            continue;
        if (chunk.mark != PROFDB_TRACE_CHUNK_MARK || size > PROFDB_TRACE_MAX_CHUNK ||
            size % PROFDB_TRACE_BLOCK || chunk.used < sizeof chunk || chunk.used > size)
            return PROFDB_BAD_INPUT("the header of a chunk is damaged");
        PROFDB_TRY(read_chunk(reader, input, chunk));
    }
    reader->cut_short = true;
    return NULL;
}

/* Ends the calls that are still open. `complete` says that the file recorded the whole run. */
static profdb_error *stop_streams(struct reader *reader, bool complete)
{
    int64_t unfinished = 0, finished = 0;
    for (size_t i = 0; i < reader->streams.count; i++) {
        struct stream *stream = &reader->streams.items[i];
        if (!stream->calls.open.count)
            continue;
        struct thread *thread = &reader->threads.items[stream->thread];
        const struct process *process = &reader->processes.items[thread->process];
        bool died = !process->exit_time && !process->replaced;
        advance(&stream->calls.now, thread->last);
        advance(&stream->calls.now,
                (struct profdb_moment){.time = complete ? process->exit_time : 0});
        const char *attrs = died && complete && !thread->marked ? UNFINISHED : NULL;
        thread->marked = true;
        PROFDB_TRY(profdb_recorded_calls_stop(&stream->calls, profdb_text_of(attrs),
                                              died || !complete ? &unfinished : &finished));
    }
    return profdb_sink_repair(reader->sink, PROFDB_REPAIR_LEFT_OPEN, unfinished);
}

static profdb_error *report_failure(struct reader *reader, uint32_t failure)
{
    char what[160], reason[64];
    snprintf(what, sizeof what, "recording that stopped early (%s): kept the calls until then",
             strerror_r((int)failure, reason, sizeof reason));
    return profdb_sink_repair(reader->sink, what, 1);
}

static enum profdb_match recognise(struct profdb_text head)
{
    return profdb_text_starts(head, PROFDB_TRACE_MAGIC) ? PROFDB_MATCH_CERTAIN : PROFDB_MATCH_NO;
}

static bool at_header(struct profdb_input *input)
{
    return profdb_input_need(input, sizeof(struct profdb_trace_header)) &&
           recognise(profdb_text_between(input->at, input->end));
}

static profdb_error *read_recording(const struct profdb_source *source)
{
    struct profdb_trace_header header;
    if (!at_header(source->input))
        return PROFDB_BAD_INPUT("it does not start with the recorder's header");
    memcpy(&header, source->input->at, sizeof header);
    if (header.version != PROFDB_TRACE_VERSION)
        return PROFDB_BAD_INPUT(
            "it comes from another version of the recorder, or a machine of another byte order; "
            "import it with the profdb that came with that");

    PROFDB_AUTO(reader) struct reader reader = {.sink = source->sink, .sites.source = source};
    PROFDB_TRY(read_chunks(&reader, source->input, header.end));
    if (!reader.cut_short && at_header(source->input))
        return PROFDB_BAD_INPUT("a second recording follows the first; give each as its own file");
    if (!reader.has_calls)
        return PROFDB_BAD_INPUT("the recording has no calls; compile the program with "
                                "-finstrument-functions, or use the macros with -DPROFDB_TRACE");
    if (header.failure)
        PROFDB_TRY(report_failure(&reader, header.failure));
    else if (reader.cut_short && !source->input->gzip_cut)
        PROFDB_TRY(profdb_sink_repair(reader.sink, PROFDB_REPAIR_CUT_SHORT, 1));
    return stop_streams(&reader, !header.failure && !reader.cut_short);
}

const struct profdb_format profdb_format_recorder = {.name = "recorder",
                                                     .title = "profdb's own recorder",
                                                     .binary = true,
                                                     .recognise = recognise,
                                                     .read = read_recording};
