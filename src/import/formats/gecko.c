/* The Firefox Profiler's JSON: raw, as Firefox writes it, or processed, as the profiler's page and
 * samply do. In import/gecko/, `profile` reads the tables, and `stacks` names their frames. */
#include "base/number.h"
#include "import/gecko/stacks.h"
#include "import/head.h"
#include "import/sampled.h"

enum {
    MILLION = 1000000
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_gecko_profile profile;
    struct profdb_gecko_stacks stacks;
    struct profdb_sample sample;
    int64_t time; /* of the thread's latest sample, since its process began */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_gecko_stacks_cleanup(&reader->stacks);
    profdb_gecko_profile_cleanup(&reader->profile);
}

static struct profdb_text text_of(const struct reader *reader, uint32_t text)
{
    return profdb_intern_text(&reader->profile.texts, text);
}

static profdb_error *add_cost(struct reader *reader, const char *metric, const char *unit,
                              int64_t cost)
{
    if (cost < 0)
        return PROFDB_BAD_INPUT("a sample is negative, as in a comparison of two profiles; import "
                                "each of them, and use 'profdb diff'");
    reader->sample.self = cost;
    PROFDB_TRY(profdb_sampled_metric(reader->sink, metric, unit, &reader->sample.metric));
    return profdb_sink_sample(reader->sink, &reader->sample);
}

static profdb_error *add_weight(struct reader *reader, struct profdb_text type, int64_t millionths)
{
    if (millionths == PROFDB_UNKNOWN)
        return add_cost(reader, "samples", "count", 1);
    if (profdb_text_is(type, "tracing-ms"))
        return add_cost(reader, "wall", "ns", millionths);
    PROFDB_TRY(profdb_sink_repair(reader->sink, "weight with a fraction: rounded down",
                                  millionths % MILLION != 0));
    bool of_bytes = profdb_text_is(type, "bytes");
    return add_cost(reader, of_bytes ? "bytes" : "samples", of_bytes ? "bytes" : "count",
                    millionths / MILLION);
}

/* Each sample has the CPU time since the one before. On Windows, that is in cycles. */
static profdb_error *add_cpu(struct reader *reader, struct profdb_text unit, int64_t used)
{
    int power;
    if (used <= 0 || !unit.length)
        return NULL;
    if (!profdb_number_time_unit(unit, &power))
        return add_cost(reader, "cycles", "count", used);
    PROFDB_TRY(profdb_number_multiply(&used, (int64_t)profdb_powers_of_ten[power]));
    return add_cost(reader, "cpu", "ns", used);
}

static profdb_error *add_sample(struct reader *reader, const struct profdb_gecko_thread *thread,
                                const int64_t *cells)
{
    const struct profdb_gecko_process *process = &reader->profile.processes.items[thread->process];
    struct profdb_sample *sample = &reader->sample;
    int64_t time = cells[PROFDB_GECKO_SAMPLE_TIME], delta = cells[PROFDB_GECKO_SAMPLE_TIME_DELTA];
    if (time != PROFDB_UNKNOWN)
        reader->time = time;
    else
        PROFDB_TRY(profdb_number_add(&reader->time, delta));
    bool has_time = time != PROFDB_UNKNOWN || delta != PROFDB_UNKNOWN;
    sample->timing = has_time ? PROFDB_SAMPLE_INSTANT : PROFDB_SAMPLE_UNTIMED;
    sample->time = process->start;
    PROFDB_TRY(profdb_number_add(&sample->time, reader->time));
    PROFDB_TRY(profdb_gecko_stack(&reader->stacks, cells[PROFDB_GECKO_SAMPLE_STACK], sample));
    if (sample->path == PROFDB_NONE)
        return profdb_sampled_add(reader->sink, sample);
    PROFDB_TRY(add_weight(reader, text_of(reader, thread->weight_type),
                          cells[PROFDB_GECKO_SAMPLE_WEIGHT]));
    return add_cpu(reader, text_of(reader, process->cpu_unit), cells[PROFDB_GECKO_SAMPLE_CPU]);
}

/* Threads without ids are numbered from 1, to keep them apart. */
static profdb_error *start_thread(struct reader *reader, uint32_t index)
{
    const struct profdb_gecko_thread *thread = &reader->profile.threads.items[index];
    struct profdb_text pid = text_of(reader, thread->pid), tid = text_of(reader, thread->tid);
    uint32_t *found = &reader->sample.thread;
    PROFDB_TRY(tid.length
                   ? profdb_sink_thread(reader->sink, pid, tid, found)
                   : profdb_sink_numbered_thread(reader->sink, PROFDB_UNKNOWN, index + 1, found));
    PROFDB_TRY(profdb_sink_name_thread(reader->sink, *found, text_of(reader, thread->name)));
    profdb_gecko_stacks_use(&reader->stacks, &thread->tables);
    reader->time = 0;
    return profdb_sink_name_process(reader->sink, pid, text_of(reader, thread->process_name));
}

/* A thread's tables come after its samples, so one that the file ends in is left out. */
static profdb_error *add_thread(struct reader *reader, uint32_t index)
{
    const struct profdb_gecko_thread *thread = &reader->profile.threads.items[index];
    struct profdb_spool *spool = reader->profile.samples;
    PROFDB_TRY(start_thread(reader, index));
    for (const struct profdb_record *next; (next = profdb_spool_peek_group(spool, index));) {
        int64_t cells[PROFDB_GECKO_SAMPLE_CPU + 1], row = next->key;
        for (size_t i = 0; i < PROFDB_COUNT(cells); i++)
            cells[i] = PROFDB_UNKNOWN;
        for (; (next = profdb_spool_peek_group(spool, index)) && next->key == row;
             profdb_spool_pop(spool))
            profdb_record_split(next, &cells[next->rank], sizeof *cells);
        if (thread->is_whole)
            PROFDB_TRY(add_sample(reader, thread, cells));
    }
    return profdb_spool_check(spool);
}

static profdb_error *read_gecko(const struct profdb_source *source)
{
    PROFDB_AUTO(json) struct profdb_json json = {.input = source->input};
    PROFDB_AUTO(reader)
    struct reader reader = {source->sink,
                            .stacks = {.sink = source->sink, .profile = &reader.profile},
                            .sample.calls = PROFDB_UNKNOWN};
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(source->sink), &reader.profile.samples));
    PROFDB_TRY(profdb_gecko_read(&reader.profile, &json));
    PROFDB_TRY(profdb_sampled_finish_json(source, &json));
    reader.stacks.cut = json.ended_early;
    PROFDB_TRY(profdb_spool_sort(reader.profile.samples));
    for (uint32_t i = 0; i < reader.profile.threads.count; i++)
        PROFDB_TRY(add_thread(&reader, i));
    if (json.ended_early && !profdb_sink_has_samples(source->sink))
        return PROFDB_BAD_INPUT("the file ends before the tables that name its samples");
    return NULL;
}

static enum profdb_match recognise(struct profdb_text head)
{
    bool has_meta = profdb_head_has_key(head, "meta") &&
                    (profdb_text_contains(head, "\"stackwalk\"") ||
                     profdb_text_contains(head, "\"preprocessedProfileVersion\""));
    bool has_libraries =
        profdb_head_has_key(head, "libs") && profdb_text_contains(head, "\"breakpadId\"");
    bool has_tables =
        profdb_head_has_key(head, "threads") && profdb_text_contains(head, "\"stackTable\"");
    return has_meta || has_libraries || has_tables ? PROFDB_MATCH_CERTAIN : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_gecko = {
    .name = "gecko", .title = "Firefox Profiler", .recognise = recognise, .read = read_gecko};
