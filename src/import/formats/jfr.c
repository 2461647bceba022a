/* JDK Flight Recorder's files, from the JDK or async-profiler: a series of chunks, each with its
 * own types and constants. Those come after the events that use them, so a chunk is spooled first.
 *
 * In import/jfr/, `types` reads the metadata and values, and `pools` makes threads and stacks.
 */
#include "base/byte_order.h"
#include "base/json_writer.h"
#include "base/limits.h"
#include "base/spool.h"
#include "import/jfr/pools.h"
#include "import/sampled.h"

enum {
    HEADER_SIZE = 68,
    LONGEST_INTEGER = 9,
    METADATA_EVENT = 0,
    CHECKPOINT_EVENT = 1,
};

/* The order in which a chunk's spooled events are read. */
enum stage {
    CONSTANTS,
    EVENTS,
};

enum cost {
    COUNT,     /* its weight if it has one, or 1 */
    BYTES,     /* its weight if it has one, or its size */
    TIME,      /* its duration */
    PARK_TIME, /* likewise, but it is a wait for a lock only if its class is one */
};

static const struct kind {
    const char *event, *metric;
    enum cost cost;
} kinds[] = {
    {"jdk.ExecutionSample", "samples", COUNT},
    {"jdk.NativeMethodSample", "native_samples", COUNT},
    {"jdk.CPUTimeSample", "cpu_time_samples", COUNT},
    {"profiler.WallClockSample", "wall_samples", COUNT},
    {"jdk.ObjectAllocationSample", "allocated", BYTES},
    {"jdk.ObjectAllocationInNewTLAB", "allocated_by_tlab", BYTES},
    {"jdk.ObjectAllocationOutsideTLAB", "allocated_by_tlab", BYTES},
    {"profiler.Malloc", "allocated_by_malloc", BYTES},
    {"jdk.JavaMonitorEnter", "lock_wait", TIME},
    {"jdk.ThreadPark", "parked", PARK_TIME},
    {"jdk.JavaMonitorWait", "monitor_wait", TIME},
};

struct chunk {
    struct profdb_sink *sink;
    int64_t size, start_ns, start_ticks, ticks_a_second;
    bool is_unfinished; /* its writer had not closed it */
    struct profdb_spool *spool;
    struct profdb_map event_types; /* the ids of those that occur */
    struct profdb_jfr_types types;
    struct profdb_jfr_pools pools;
    PROFDB_ARRAY(const struct kind *) kinds; /* for each type, or NULL */
    struct profdb_buffer attrs, text;
};

static void profdb_chunk_cleanup(struct chunk *chunk)
{
    profdb_spool_free(chunk->spool);
    profdb_map_cleanup(&chunk->event_types);
    profdb_jfr_pools_cleanup(&chunk->pools);
    profdb_jfr_types_cleanup(&chunk->types);
    free(chunk->kinds.items);
    profdb_buffer_cleanup(&chunk->attrs);
    profdb_buffer_cleanup(&chunk->text);
}

/* ---- Events ---- */

static profdb_error *to_nanoseconds(const struct chunk *chunk, __int128 ticks, int64_t from,
                                    int64_t *time)
{
    __int128 exact = from + ticks * 1000000000 / chunk->ticks_a_second;
    *time = (int64_t)exact;
    return *time == exact && *time != PROFDB_UNKNOWN ? NULL : profdb_number_overflow();
}

/* Idle threads park too, on conditions and queues. */
static bool is_lock(struct profdb_text class)
{
    return profdb_text_strip_prefix(&class, "java.util.concurrent.") &&
           (profdb_text_starts(class, "locks.Reentrant") ||
            profdb_text_starts(class, "locks.StampedLock") ||
            profdb_text_starts(class, "Semaphore"));
}

static profdb_error *put_text(struct chunk *chunk, const char *key)
{
    if (!chunk->text.length)
        return NULL;
    return profdb_sink_repair(
        chunk->sink, PROFDB_REPAIR_NOT_UTF8,
        profdb_json_put_text(&chunk->attrs, key, profdb_buffer_text(&chunk->text)));
}

/* Leaves the event's class in `text`. A sample of the wall clock may be of a sleeping thread. */
static profdb_error *write_attrs(struct chunk *chunk, const struct profdb_jfr_record *event)
{
    profdb_buffer_clear(&chunk->attrs);
    profdb_buffer_clear(&chunk->text);
    PROFDB_TRY(
        profdb_jfr_append_name(&chunk->pools, event->fields[PROFDB_JFR_STATE], &chunk->text));
    if (profdb_text_is(profdb_buffer_text(&chunk->text), "STATE_SLEEPING"))
        profdb_json_put_boolean(&chunk->attrs, "sleeping", true);
    profdb_buffer_clear(&chunk->text);
    PROFDB_TRY(
        profdb_jfr_append_class(&chunk->pools, event->fields[PROFDB_JFR_CLASS], &chunk->text));
    PROFDB_TRY(put_text(chunk, "class"));
    profdb_json_end_object(&chunk->attrs);
    return profdb_buffer_check(&chunk->attrs);
}

static profdb_error *find_cost(struct chunk *chunk, const struct kind *kind,
                               const struct profdb_jfr_value *fields, struct profdb_sample *sample)
{
    bool is_time = kind->cost == TIME || kind->cost == PARK_TIME;
    sample->timing = is_time ? PROFDB_SAMPLE_LASTING : PROFDB_SAMPLE_INSTANT;
    if (is_time)
        PROFDB_TRY(to_nanoseconds(chunk, fields[PROFDB_JFR_DURATION].number, 0, &sample->self));
    else if (fields[PROFDB_JFR_WEIGHT].type != PROFDB_NONE)
        sample->self = fields[PROFDB_JFR_WEIGHT].number;
    else
        sample->self = kind->cost == BYTES ? fields[PROFDB_JFR_SIZE].number : 1;
    if (sample->self < 0) {
        sample->self = 0;
        PROFDB_TRY(profdb_sink_repair(chunk->sink, "event with a negative cost: given none", 1));
    }
    bool on_lock = kind->cost == PARK_TIME && is_lock(profdb_buffer_text(&chunk->text));
    return profdb_sampled_metric(chunk->sink, on_lock ? "lock_wait" : kind->metric,
                                 is_time               ? "ns"
                                 : kind->cost == BYTES ? "bytes"
                                                       : "count",
                                 &sample->metric);
}

static profdb_error *add_event(struct chunk *chunk, const struct profdb_record *record)
{
    uint32_t type = profdb_map_get(&chunk->types.by_id, record->tag);
    if (type == PROFDB_NONE)
        return profdb_sampled_undefined("type", record->tag, false);
    if (!chunk->kinds.items[type])
        return profdb_sink_routine(chunk->sink, "event of another type: not a sample", 1);
    struct profdb_text bytes = record->payload;
    struct profdb_jfr_record event;
    struct profdb_sample sample = {.calls = PROFDB_UNKNOWN};
    PROFDB_TRY(profdb_jfr_read(&chunk->types, type, &bytes, &event));
    PROFDB_TRY(profdb_jfr_stack(&chunk->pools, event.fields[PROFDB_JFR_STACK], &sample));
    if (sample.path == PROFDB_NONE)
        return profdb_sampled_add(chunk->sink, &sample);
    PROFDB_TRY(profdb_jfr_thread(&chunk->pools, event.fields[PROFDB_JFR_THREAD], &sample.thread));
    PROFDB_TRY(to_nanoseconds(chunk,
                              (__int128)event.fields[PROFDB_JFR_START].number - chunk->start_ticks,
                              chunk->start_ns, &sample.time));
    PROFDB_TRY(write_attrs(chunk, &event));
    sample.attrs = profdb_buffer_text(&chunk->attrs);
    PROFDB_TRY(find_cost(chunk, chunk->kinds.items[type], event.fields, &sample));
    return profdb_sink_sample(chunk->sink, &sample);
}

/* Execution samples are the default metric, whichever event comes first. */
static profdb_error *find_kinds(struct chunk *chunk)
{
    PROFDB_TRY(PROFDB_EXTEND(&chunk->kinds, chunk->types.all.count));
    for (uint32_t type = 0, metric; type < chunk->types.all.count; type++) {
        for (size_t i = 0; i < PROFDB_COUNT(kinds); i++)
            if (profdb_text_is(profdb_jfr_type_name(&chunk->types, type), kinds[i].event))
                chunk->kinds.items[type] = &kinds[i];
        if (chunk->kinds.items[type] == kinds &&
            profdb_map_get(&chunk->event_types, chunk->types.all.items[type].id) != PROFDB_NONE)
            PROFDB_TRY(profdb_sampled_metric(chunk->sink, kinds->metric, "count", &metric));
    }
    return NULL;
}

/* ---- Chunks ---- */

static bool has_mark(struct profdb_text bytes)
{
    return !memcmp(bytes.data, "FLR", MIN(bytes.length, sizeof "FLR"));
}

static profdb_error *read_header(struct chunk *chunk, const char *header)
{
    uint64_t major = profdb_big_endian(header + 4, 2);
    if (major != 1 && major != 2)
        return PROFDB_BAD_INPUT(
            "version %d of the format is not read; record with OpenJDK 8u262 or "
            "later",
            (int)major);
    chunk->size = (int64_t)profdb_big_endian(header + 8, 8);
    chunk->start_ns = (int64_t)profdb_big_endian(header + 32, 8);
    chunk->start_ticks = (int64_t)profdb_big_endian(header + 48, 8);
    chunk->ticks_a_second = (int64_t)profdb_big_endian(header + 56, 8);
    chunk->is_unfinished = header[64];
    if (chunk->size < HEADER_SIZE || chunk->ticks_a_second <= 0)
        return PROFDB_BAD_INPUT("a chunk's header is damaged");
    return NULL;
}

/* Takes the next event, which starts with its size and type. `*left` is what the chunk has left. */
static profdb_error *spool_event(struct chunk *chunk, struct profdb_input *input, int64_t *left,
                                 bool *cut)
{
    int64_t size, type;
    *cut = !profdb_input_need(input, (size_t)MIN(*left, LONGEST_INTEGER));
    if (*cut)
        return NULL;
    struct profdb_text bytes = profdb_text_between(input->at, input->end);
    PROFDB_TRY(profdb_jfr_integer(&bytes, &size));
    if (size < 2 || size > *left)
        return PROFDB_BAD_INPUT("an event is damaged: its size does not fit its chunk");
    if (size > PROFDB_MAX_RECORD)
        return profdb_record_too_long();
    *cut = !profdb_input_take(input, (size_t)size, &bytes);
    if (*cut)
        return NULL;
    *left -= size;
    PROFDB_TRY(profdb_jfr_integer(&bytes, &size));
    PROFDB_TRY(profdb_jfr_integer(&bytes, &type));
    if (type == METADATA_EVENT)
        return profdb_jfr_metadata(&chunk->types, bytes);
    PROFDB_TRY(profdb_map_put(&chunk->event_types, (uint64_t)type, 0));
    struct profdb_record record = {type == CHECKPOINT_EVENT ? CONSTANTS : EVENTS, (uint32_t)type,
                                   .payload = bytes};
    return profdb_spool_add(chunk->spool, &record);
}

/* A chunk that ends early has lost its constants, so none of its events can be read. */
static profdb_error *read_chunk(const struct profdb_source *source, bool *cut)
{
    struct profdb_input *input = source->input;
    PROFDB_AUTO(chunk)
    struct chunk chunk = {source->sink, .pools = {.sink = source->sink, .types = &chunk.types}};
    struct profdb_text header;
    *cut = !profdb_input_need(input, HEADER_SIZE);
    if (!has_mark(profdb_text_between(input->at, input->end)))
        return PROFDB_BAD_INPUT("the recording is damaged: no chunk starts here");
    if (!profdb_input_take(input, HEADER_SIZE, &header))
        return NULL;
    PROFDB_TRY(read_header(&chunk, header.data));
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(source->sink), &chunk.spool));
    for (int64_t left = chunk.size - HEADER_SIZE; left && !*cut;)
        PROFDB_TRY(spool_event(&chunk, input, &left, cut));
    if (*cut)
        return NULL;
    PROFDB_TRY(find_kinds(&chunk));
    for (PROFDB_EACH_RECORD(record, chunk.spool))
        PROFDB_TRY(record->group == CONSTANTS ? profdb_jfr_checkpoint(&chunk.pools, record->payload)
                                              : add_event(&chunk, record));
    /* A JVM that was killed may leave the events since its last flush after the chunk. */
    *cut = chunk.is_unfinished &&
           !(profdb_input_need(input, 4) && has_mark(profdb_text_between(input->at, input->end)));
    return NULL;
}

static profdb_error *read_jfr(const struct profdb_source *source)
{
    bool cut = false;
    while (!cut && profdb_input_need(source->input, 1))
        PROFDB_TRY(read_chunk(source, &cut));
    if (cut && !profdb_sink_has_samples(source->sink))
        return PROFDB_BAD_INPUT("the file ends before the constants that name its samples");
    return profdb_source_count_cut(source, cut);
}

static enum profdb_match recognise(struct profdb_text head)
{
    return head.length >= sizeof "FLR" && has_mark(head) ? PROFDB_MATCH_CERTAIN : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_jfr = {
    .name = "jfr", .title = "JFR", .binary = true, .recognise = recognise, .read = read_jfr};
