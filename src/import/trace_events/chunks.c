#include "import/trace_events/chunks.h"

#include "import/v8_profile.h"

void profdb_trace_chunks_cleanup(struct profdb_trace_chunks *chunks)
{
    profdb_intern_cleanup(&chunks->ids);
    free(chunks->threads.items);
    profdb_spool_free(chunks->spool);
}

static bool is_named(const struct profdb_trace_event *event, const char *name)
{
    return profdb_text_is(profdb_trace_text(event, PROFDB_TRACE_NAME), name);
}

bool profdb_trace_is_chunk(const struct profdb_trace_event *event, char phase)
{
    if (!event->args.length)
        return false;
    if (phase == 'P')
        return is_named(event, "Profile") || is_named(event, "ProfileChunk");
    return (phase == 'I' || phase == 'i') && is_named(event, "CpuProfile");
}

profdb_error *profdb_trace_chunks_keep(struct profdb_trace_chunks *chunks,
                                       const struct profdb_trace_chunk *chunk)
{
    struct profdb_record record = {.key = chunk->time, .payload = chunk->args};
    PROFDB_TRY(profdb_intern_add(&chunks->ids, chunk->profile, &record.group));
    /* Chunks come from the profiler's own thread; only "Profile" is on the one that it watches. */
    if (record.group == chunks->threads.count || chunk->is_first) {
        PROFDB_TRY(PROFDB_EXTEND(&chunks->threads, (size_t)record.group + 1));
        chunks->threads.items[record.group] = chunk->thread;
    }
    if (!chunks->spool)
        PROFDB_TRY(profdb_spool_new(profdb_sink_folder(chunks->names->sink), &chunks->spool));
    chunks->count++;
    return profdb_spool_add(chunks->spool, &record);
}

profdb_error *profdb_trace_chunks_add(struct profdb_trace_chunks *chunks,
                                      const struct profdb_trace_event *event)
{
    PROFDB_AUTO(buffer) struct profdb_buffer id = {0};
    profdb_buffer_append(&id, profdb_trace_text(event, PROFDB_TRACE_PID));
    profdb_buffer_put(&id, '\0');
    profdb_buffer_append(&id, profdb_trace_text(event, PROFDB_TRACE_ID));
    if (is_named(event, "CpuProfile")) /* whole, so it shares its profile with no other event */
        profdb_buffer_write(&id, &chunks->count, sizeof chunks->count);
    PROFDB_TRY(profdb_buffer_check(&id));
    struct profdb_trace_chunk chunk = {profdb_buffer_text(&id), is_named(event, "Profile"),
                                       .time = event->times[PROFDB_TRACE_START],
                                       .args = profdb_buffer_text(&event->args)};
    PROFDB_TRY(profdb_trace_thread(chunks->names, event, &chunk.thread));
    return profdb_trace_chunks_keep(chunks, &chunk);
}

static profdb_error *read_chunk(struct profdb_v8 *profile, struct profdb_text args)
{
    PROFDB_AUTO(input) struct profdb_input *input = NULL;
    PROFDB_TRY(profdb_input_of_text(args, &input));
    PROFDB_AUTO(json) struct profdb_json json = {.input = input};
    PROFDB_TRY(profdb_v8_read(profile, &json));
    return profdb_json_check(&json);
}

/* Takes one profile's chunks off the spool. */
static profdb_error *store_profile(struct profdb_trace_chunks *chunks, uint32_t group,
                                   struct profdb_v8_span *covered)
{
    PROFDB_AUTO(v8) struct profdb_v8 *profile = NULL;
    PROFDB_TRY(profdb_v8_new(chunks->names->sink, &profile));
    for (const struct profdb_record *chunk; (chunk = profdb_spool_peek_group(chunks->spool, group));
         profdb_spool_pop(chunks->spool))
        PROFDB_TRY(read_chunk(profile, chunk->payload));
    PROFDB_TRY(profdb_spool_check(chunks->spool));
    PROFDB_TRY(profdb_v8_check(profile, false));
    if (!profdb_v8_has_samples(profile))
        return NULL;
    return profdb_v8_store(profile, chunks->threads.items[group], covered);
}

profdb_error *profdb_trace_chunks_finish(struct profdb_trace_chunks *chunks, bool beside_calls)
{
    if (!chunks->count)
        return NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(struct profdb_v8_span) covered = {0}; /* by thread */
    PROFDB_TRY(profdb_spool_sort(chunks->spool));
    for (uint32_t group = 0; group < chunks->threads.count; group++) {
        uint32_t thread = chunks->threads.items[group];
        PROFDB_TRY(PROFDB_EXTEND(&covered, (size_t)thread + 1));
        PROFDB_AUTO(error) profdb_error *err = store_profile(chunks, group, &covered.items[thread]);
        if (err && (!beside_calls || profdb_error_code(err) != PROFDB_ERROR_INPUT))
            return PROFDB_MOVE(err);
        PROFDB_TRY(profdb_sink_repair(chunks->names->sink,
                                      "CPU profile that lacks some of its parts: left out",
                                      err != NULL));
        while (profdb_spool_peek_group(chunks->spool, group))
            profdb_spool_pop(chunks->spool);
    }
    return NULL;
}
