/* The file that our own recorder writes. trace/layout.h describes it.
 *
 * Calls that are open when a process exits or execs end there. If it died instead, they are counted
 * as a repair, and each thread's innermost one gets the attribute unfinished=true.
 */
#include "import/recorder/fibers.h"
#include "import/recorder/fields.h"
#include "import/recorder/overhead.h"

#include <inttypes.h>
#include <stdio.h>

#define UNFINISHED "{\"unfinished\":true}"

struct process {
    int64_t exit_time; /* 0 if it never called exit */
    uint64_t image;    /* as PROFDB_TRACE_IMAGE gives it; 0 in version 1 */
    uint32_t earlier;  /* the index of the last one with its pid, or PROFDB_NONE */
    bool replaced;     /* by an exec */
};

/* One thread of one process. It has a second stream if a signal handler interrupted the first. */
struct thread {
    uint32_t process; /* an index */
    struct profdb_moment last;
    bool marked; /* one of its calls has been given the attribute "unfinished" */
};

struct stream {
    struct profdb_recorded_calls own; /* those on the thread's own stack */
    uint32_t thread;                  /* an index; PROFDB_NONE before the stream's first record */
    uint32_t sink_thread;
    uint32_t fiber, turn; /* as its last SWITCH gave them */
    bool has_cpu;
    struct profdb_moment now;   /* of its current record */
    struct profdb_moment given; /* up to when its time has been given to some stack */
    struct profdb_overhead overhead;
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_recorded_sites sites;
    struct profdb_recorded_fibers fibers;
    PROFDB_ARRAY(struct process) processes;
    PROFDB_ARRAY(struct thread) threads;
    PROFDB_ARRAY(struct stream) streams;
    struct profdb_map process_by_id;
    struct profdb_map process_by_pid; /* the latest */
    struct profdb_map thread_by_pair; /* of its process and the sink's thread */
    struct profdb_map stream_by_id;
    struct profdb_buffer attrs;
    struct profdb_calibrations calibrations;
    bool has_calls;
    bool cut_short;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    for (size_t i = 0; i < reader->streams.count; i++)
        profdb_recorded_calls_cleanup(&reader->streams.items[i].own);
    free(reader->streams.items);
    free(reader->threads.items);
    free(reader->processes.items);
    profdb_map_cleanup(&reader->process_by_id);
    profdb_map_cleanup(&reader->process_by_pid);
    profdb_map_cleanup(&reader->thread_by_pair);
    profdb_map_cleanup(&reader->stream_by_id);
    profdb_buffer_cleanup(&reader->attrs);
    profdb_recorded_fibers_cleanup(&reader->fibers);
    profdb_recorded_sites_cleanup(&reader->sites);
}

/* Gives a step, with the time since the last, to the stack that the stream is running on. */
static inline profdb_error *take_step(struct reader *reader, struct stream *stream,
                                      struct profdb_recorded_step *step)
{
    step->thread = stream->sink_thread;
    step->has_cpu = stream->has_cpu;
    step->time = stream->now.time;
    step->elapsed = (struct profdb_moment){stream->now.time - stream->given.time,
                                           stream->now.cpu - stream->given.cpu,
                                           stream->now.overhead - stream->given.overhead};
    stream->given = stream->now;
    return stream->fiber
               ? profdb_recorded_fibers_add(&reader->fibers, stream->fiber, stream->turn, step)
               : profdb_recorded_calls_apply(&stream->own, step);
}

#define TAKE_STEP(...) \
    take_step(reader, stream, &(struct profdb_recorded_step){.action = __VA_ARGS__})

static profdb_error *find_process(struct reader *reader, uint64_t id, uint64_t pid, uint32_t *index)
{
    PROFDB_TRY(profdb_map_number(&reader->process_by_id, id, index));
    if (*index < reader->processes.count)
        return NULL;
    uint32_t earlier = profdb_map_get(&reader->process_by_pid, pid);
    PROFDB_TRY(PROFDB_PUSH(&reader->processes, (struct process){.earlier = earlier}));
    return profdb_map_put(&reader->process_by_pid, pid, *index);
}

static profdb_error *read_start(struct reader *reader, struct stream *stream,
                                struct profdb_fields *fields)
{
    uint64_t id = profdb_fields_number(fields), pid = profdb_fields_number(fields),
             tid = profdb_fields_number(fields);
    stream->has_cpu = profdb_fields_number(fields);
    struct profdb_text program = profdb_fields_text(fields);
    if (fields->overrun)
        return NULL;

    char pid_text[24], tid_text[24];
    snprintf(pid_text, sizeof pid_text, "%" PRIu64, pid);
    snprintf(tid_text, sizeof tid_text, "%" PRIu64, tid);
    PROFDB_TRY(profdb_sink_thread(reader->sink, profdb_text_of(pid_text), profdb_text_of(tid_text),
                                  &stream->sink_thread));
    PROFDB_TRY(profdb_sink_name_process(reader->sink, profdb_text_of(pid_text), program));

    uint32_t process, thread;
    PROFDB_TRY(find_process(reader, id, pid, &process));
    PROFDB_TRY(profdb_map_number(&reader->thread_by_pair,
                                 profdb_map_pair(process, stream->sink_thread), &thread));
    if (thread == reader->threads.count)
        PROFDB_TRY(PROFDB_PUSH(&reader->threads, (struct thread){.process = process}));
    stream->thread = thread;
    stream->given = stream->now;
    stream->own.lane = stream->sink_thread;
    stream->own.lane_is_used = reader->processes.items[process].earlier != PROFDB_NONE;
    return NULL;
}

static profdb_error *read_module(struct reader *reader, struct profdb_fields *fields)
{
    struct profdb_recorded_module module;
    uint64_t id = profdb_fields_number(fields);
    module.path = profdb_fields_text(fields);
    module.build_id = profdb_fields_text(fields);
    module.size = profdb_fields_number(fields);
    module.modified = profdb_fields_number(fields);
    return fields->overrun ? NULL : profdb_recorded_sites_add_module(&reader->sites, id, &module);
}

static profdb_error *read_site(struct reader *reader, enum profdb_trace_type type,
                               struct profdb_fields *fields)
{
    struct profdb_recorded_place place = {.type = type};
    uint64_t id = profdb_fields_number(fields);
    place.module = profdb_fields_number(fields);
    place.address = profdb_fields_number(fields);
    place.caller = place.address + (uint64_t)profdb_unzigzag(profdb_fields_number(fields));
    if (type == PROFDB_TRACE_HOOK_SITE) {
        place.function_module = profdb_fields_number(fields);
        place.function = profdb_fields_number(fields);
    } else if (type == PROFDB_TRACE_SCOPE_SITE) {
        place.scope.name = profdb_fields_text(fields);
        place.signature = profdb_fields_text(fields);
        place.scope.file = profdb_fields_text(fields);
        place.scope.line = (uint32_t)profdb_fields_number(fields);
    }
    return fields->overrun ? NULL : profdb_recorded_sites_add(&reader->sites, id, &place);
}

static profdb_error *find_site(const struct reader *reader, uint64_t id, uint32_t *site)
{
    *site = profdb_map_get(&reader->sites.site_by_id, id);
    return *site == PROFDB_NONE ? PROFDB_BAD_INPUT("site %" PRIu64 " was never described", id)
                                : NULL;
}

static inline profdb_error *read_enter(struct reader *reader, struct stream *stream,
                                       enum profdb_recorded_action action, uint64_t id,
                                       bool inlined, uint32_t fork)
{
    uint32_t site;
    PROFDB_TRY(find_site(reader, id, &site));
    reader->has_calls = true;
    bool is_scope = reader->sites.sites.items[site].type == PROFDB_TRACE_SCOPE_SITE;
    /* A leave does not say of which kind its call is, so any difference is counted here. */
    const uint64_t *costs = stream->overhead.costs;
    uint64_t around = costs[PROFDB_TRACE_COST_AROUND_HOOK];
    uint64_t scope = costs[PROFDB_TRACE_COST_IN_SCOPE] + costs[PROFDB_TRACE_COST_AROUND_SCOPE];
    profdb_overhead_add_ps(&stream->overhead,
                           is_scope ? scope - MIN(scope, around) : costs[PROFDB_TRACE_COST_IN_HOOK],
                           action == PROFDB_STEP_ENTER);
    return TAKE_STEP(action, .site = site, .fork = fork, .inlined = inlined);
}

static profdb_error *read_attribute(struct reader *reader, struct stream *stream,
                                    struct profdb_fields *fields)
{
    uint64_t id = profdb_fields_number(fields), inlined = profdb_fields_number(fields);
    size_t text_bytes;
    PROFDB_TRY(profdb_fields_attribute(fields, reader->sink, &reader->attrs, &text_bytes));
    if (fields->overrun)
        return NULL;
    uint32_t site;
    PROFDB_TRY(find_site(reader, id, &site));
    profdb_overhead_add(&stream->overhead, PROFDB_TRACE_COST_OF_ATTRIBUTE, 1);
    profdb_overhead_add(&stream->overhead, PROFDB_TRACE_COST_OF_BYTE, text_bytes);
    return TAKE_STEP(PROFDB_STEP_ANNOTATE, .site = site, .inlined = inlined,
                     .attrs = profdb_buffer_text(&reader->attrs));
}

static profdb_error *end_thread(struct reader *reader, struct stream *stream)
{
    PROFDB_TRY(TAKE_STEP(PROFDB_STEP_PASS));
    PROFDB_TRY(profdb_recorded_calls_end(&stream->own));
    profdb_recorded_calls_cleanup(&stream->own);
    stream->fiber = 0;
    return NULL;
}

/* Reads a record whose fields are all numbers. */
static profdb_error *read_numbers(struct reader *reader, struct stream *stream, uint64_t type,
                                  struct profdb_fields *fields, size_t count)
{
    uint64_t numbers[PROFDB_TRACE_COSTS] = {0};
    for (size_t i = 0; i < count; i++)
        numbers[i] = profdb_fields_number(fields);
    if (fields->overrun)
        return NULL;
    uint32_t site;
    switch (type) {
    case PROFDB_TRACE_UNWIND:
        return TAKE_STEP(PROFDB_STEP_UNWIND, .depth = (uint32_t)MIN(numbers[0], UINT32_MAX));
    case PROFDB_TRACE_INHERIT:
        return read_enter(reader, stream, PROFDB_STEP_INHERIT, numbers[0], numbers[1],
                          (uint32_t)numbers[2]);
    case PROFDB_TRACE_FORK:
        return TAKE_STEP(PROFDB_STEP_FORK, .fork = (uint32_t)numbers[0]);
    case PROFDB_TRACE_SWITCH:
        PROFDB_TRY(TAKE_STEP(PROFDB_STEP_PASS));
        stream->fiber = (uint32_t)numbers[0];
        stream->turn = (uint32_t)numbers[1];
        return NULL;
    case PROFDB_TRACE_LATE_END:
        /* The thread that began the scope may describe its site later in the file. */
        site = profdb_map_get(&reader->sites.site_by_id, numbers[0]);
        return site == PROFDB_NONE ? NULL : TAKE_STEP(PROFDB_STEP_LATE_END, .site = site);
    case PROFDB_TRACE_CALIBRATION:
        memcpy(stream->overhead.costs, numbers, sizeof numbers);
        profdb_calibrations_add(&reader->calibrations, numbers);
        return NULL;
    case PROFDB_TRACE_IMAGE:
        reader->processes.items[reader->threads.items[stream->thread].process].image = numbers[0];
        return NULL;
    case PROFDB_TRACE_PAUSE:
        reader->calibrations.pauses += (double)numbers[0];
        profdb_overhead_add_ps(&stream->overhead, PROFDB_PS_IN_A_NS, numbers[0]);
        return NULL;
    default:
        return PROFDB_BAD_INPUT("a record has the unknown type %" PRIu64, type);
    }
}

static profdb_error *read_other(struct reader *reader, struct stream *stream, uint64_t type,
                                struct profdb_fields *fields)
{
    switch (type) {
    case PROFDB_TRACE_START:
        return read_start(reader, stream, fields);
    case PROFDB_TRACE_NAME: {
        struct profdb_text name = profdb_fields_text(fields);
        return fields->overrun ? NULL
                               : profdb_sink_name_thread(reader->sink, stream->sink_thread, name);
    }
    case PROFDB_TRACE_MODULE:
        return read_module(reader, fields);
    case PROFDB_TRACE_HOOK_SITE:
    case PROFDB_TRACE_SCOPE_SITE:
    case PROFDB_TRACE_ATTRIBUTE_SITE:
        return read_site(reader, (enum profdb_trace_type)type, fields);
    case PROFDB_TRACE_ATTRIBUTE:
        return read_attribute(reader, stream, fields);
    case PROFDB_TRACE_UNWIND:
    case PROFDB_TRACE_LATE_END:
    case PROFDB_TRACE_PAUSE:
    case PROFDB_TRACE_IMAGE:
    case PROFDB_TRACE_FORK:
        return read_numbers(reader, stream, type, fields, 1);
    case PROFDB_TRACE_SWITCH:
        return read_numbers(reader, stream, type, fields, 2);
    case PROFDB_TRACE_INHERIT:
        return read_numbers(reader, stream, type, fields, 3);
    case PROFDB_TRACE_CALIBRATION:
        return read_numbers(reader, stream, type, fields, PROFDB_TRACE_COSTS);
    case PROFDB_TRACE_THREAD_END:
        return end_thread(reader, stream);
    case PROFDB_TRACE_PROCESS_END:
        reader->processes.items[reader->threads.items[stream->thread].process].exit_time =
            stream->now.time;
        return NULL;
    default:
        return PROFDB_BAD_INPUT("a record has the unknown type %" PRIu64, type);
    }
}

static inline void advance(struct stream *stream, int64_t time, int64_t cpu)
{
    time = MAX(time, stream->now.time);
    stream->now.overhead += profdb_overhead_take(&stream->overhead, time - stream->now.time);
    stream->now.time = time;
    stream->now.cpu = MAX(cpu, stream->now.cpu);
}

/* `clocks` is the chunk's header, whose times this advances. */
static profdb_error *read_record(struct reader *reader, struct stream *stream,
                                 struct profdb_trace_chunk *clocks, struct profdb_fields *fields)
{
    uint64_t head = profdb_fields_number(fields),
             cpu = stream->has_cpu ? profdb_fields_number(fields) : 0;
    uint64_t kind = head & ((1 << PROFDB_TRACE_KIND_BITS) - 1);
    uint64_t operand = kind == PROFDB_TRACE_LEAVE ? 0 : profdb_fields_number(fields);
    if (fields->overrun)
        return NULL;
    if ((stream->thread == PROFDB_NONE) !=
        (kind == PROFDB_TRACE_OTHER && operand == PROFDB_TRACE_START))
        return PROFDB_BAD_INPUT("a thread's records do not begin with its description, once");
    clocks->time += head >> PROFDB_TRACE_KIND_BITS;
    clocks->cpu += cpu;
    if (clocks->time > PROFDB_LATEST_TIME || clocks->cpu > PROFDB_LATEST_TIME)
        return PROFDB_BAD_INPUT("a time is out of range");
    advance(stream, (int64_t)clocks->time, (int64_t)clocks->cpu);

    if (kind == PROFDB_TRACE_OTHER)
        return read_other(reader, stream, operand, fields);
    if (kind != PROFDB_TRACE_LEAVE)
        return read_enter(reader, stream, PROFDB_STEP_ENTER, operand,
                          kind == PROFDB_TRACE_ENTER_INLINE, 0);
    profdb_overhead_add(&stream->overhead, PROFDB_TRACE_COST_AROUND_HOOK, 1);
    return TAKE_STEP(PROFDB_STEP_LEAVE);
}

/* Reads the records of the chunk that the input's window starts with. */
static profdb_error *read_chunk(struct reader *reader, struct profdb_input *input,
                                struct profdb_trace_chunk chunk)
{
    uint32_t index;
    PROFDB_TRY(profdb_map_number(&reader->stream_by_id, chunk.stream, &index));
    if (index == reader->streams.count)
        PROFDB_TRY(PROFDB_PUSH(
            &reader->streams, (struct stream){.own.sites = &reader->sites, .thread = PROFDB_NONE}));
    struct stream *stream = &reader->streams.items[index];

    bool whole = profdb_input_need(input, chunk.used);
    struct profdb_fields fields = {(const uint8_t *)input->at + sizeof chunk,
                                   (const uint8_t *)(whole ? input->at + chunk.used : input->end),
                                   false};
    while (fields.at < fields.end && !fields.overrun)
        PROFDB_TRY(read_record(reader, stream, &chunk, &fields));
    if (fields.overrun && whole)
        return PROFDB_BAD_INPUT("a record runs past the end of its chunk");
    if (stream->thread != PROFDB_NONE)
        profdb_moment_raise(&reader->threads.items[stream->thread].last, stream->now);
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

/* A later recorder with the same pid shows an exec, unless it is another copy in one program. */
static void find_execs(struct reader *reader)
{
    for (size_t i = reader->processes.count; i--;) {
        const struct process *later = &reader->processes.items[i];
        if (later->earlier == PROFDB_NONE)
            continue;
        struct process *earlier = &reader->processes.items[later->earlier];
        earlier->replaced = later->replaced || !later->image || later->image != earlier->image;
    }
}

/* Ends the calls that are still open. `complete` says that the file recorded the whole run. */
static profdb_error *stop_streams(struct reader *reader, bool complete)
{
    for (size_t i = 0; i < reader->streams.count; i++) {
        struct stream *stream = &reader->streams.items[i];
        if (!stream->own.open.count && !stream->fiber)
            continue;
        struct thread *thread = &reader->threads.items[stream->thread];
        const struct process *process = &reader->processes.items[thread->process];
        bool died = !process->exit_time && !process->replaced;
        advance(stream, MAX(thread->last.time, complete ? process->exit_time : 0),
                thread->last.cpu);
        const char *attrs = died && complete && !thread->marked ? UNFINISHED : NULL;
        thread->marked = true;
        PROFDB_TRY(TAKE_STEP(died || !complete ? PROFDB_STEP_BREAK_OFF : PROFDB_STEP_PASS,
                             .attrs = profdb_text_of(attrs)));
        PROFDB_TRY(profdb_recorded_calls_end(&stream->own));
    }
    return profdb_recorded_fibers_replay(&reader->fibers);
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
    if (!profdb_trace_knows_version(header.version))
        return PROFDB_BAD_INPUT(
            "it comes from another version of the recorder, or a machine of another byte order; "
            "import it with the profdb that came with that");

    PROFDB_AUTO(reader) struct reader reader = {.sink = source->sink, .sites.source = source};
    reader.fibers.sites = &reader.sites;
    if (header.version > 1)
        PROFDB_TRY(profdb_sink_expect_overhead(reader.sink));
    PROFDB_TRY(read_chunks(&reader, source->input, header.end));
    if (!reader.cut_short && at_header(source->input))
        return PROFDB_BAD_INPUT("a second recording follows the first; give each as its own file");
    if (!reader.has_calls)
        return PROFDB_BAD_INPUT("the recording has no calls; compile the program with "
                                "-finstrument-functions, or use the macros with -DPROFDB_TRACE");
    if (header.failure)
        PROFDB_TRY(report_failure(&reader, header.failure));
    else if (reader.cut_short && !source->input->stream_cut)
        PROFDB_TRY(profdb_sink_repair(reader.sink, PROFDB_REPAIR_CUT_SHORT, 1));
    PROFDB_TRY(profdb_calibrations_store(&reader.calibrations, reader.sink));
    find_execs(&reader);
    PROFDB_TRY(stop_streams(&reader, !header.failure && !reader.cut_short));
    PROFDB_TRY(profdb_coroutines_release(&reader.sites.coroutines, reader.sink));
    return profdb_call_filter_report(&reader.sites.filter, source);
}

const struct profdb_format profdb_format_recorder = {.name = "recorder",
                                                     .title = "profdb's own recorder",
                                                     .binary = true,
                                                     .recognise = recognise,
                                                     .read = read_recording};
