#include "fleet/protocol/request.h"

#include "query/options.h"

void profdb_request_cleanup(struct profdb_request *request)
{
    profdb_query_clear(&request->query);
    free(request->files.items);
    free(request->runs.items);
    profdb_vocabulary_cleanup(&request->vocabulary);
    profdb_metric_cleanup(&request->metric);
    for (size_t i = 0; i < PROFDB_DETAILS; i++)
        profdb_buffer_cleanup(&request->details[i]);
    *request = (struct profdb_request){0};
}

static void put_files(const struct profdb_request *request, struct profdb_buffer *out)
{
    profdb_message_put_size(out, request->files.count);
    for (size_t i = 0; i < request->files.count; i++) {
        const struct profdb_fleet_file *file = &request->files.items[i];
        profdb_message_put(out, file->skipped);
        profdb_message_put(out, file->first_call);
        profdb_message_put(out, file->last_call);
        profdb_message_put(out, file->fingerprint);
        profdb_message_put_size(out, file->run_count);
        for (size_t run = 0; run < file->run_count; run++)
            profdb_message_put(out, request->runs.items[file->first_run + run]);
    }
}

static profdb_error *take_files(struct profdb_request *request, struct profdb_message *message)
{
    for (size_t left = profdb_message_take_count(message); left; left--) {
        struct profdb_fleet_file file = {profdb_message_take(message),
                                         .first_run = request->runs.count};
        file.first_call = profdb_message_take(message);
        file.last_call = profdb_message_take(message);
        file.fingerprint = profdb_message_take(message);
        file.run_count = profdb_message_take_count(message);
        for (size_t run = 0; run < file.run_count; run++)
            PROFDB_TRY(PROFDB_PUSH(&request->runs, profdb_message_take(message)));
        PROFDB_TRY(PROFDB_PUSH(&request->files, file));
    }
    return NULL;
}

profdb_error *profdb_request_put(const struct profdb_request *request, struct profdb_buffer *out)
{
    profdb_message_put(out, request->report);
    profdb_options_put(&request->query, out);
    profdb_message_put_size(out, request->slots);
    profdb_message_put(out, request->skip);
    profdb_message_put_size(out, request->number);
    profdb_message_put(out, request->round);
    put_files(request, out);
    PROFDB_TRY(profdb_vocabulary_put(&request->vocabulary, out));
    profdb_message_put_text(out, profdb_text_of(request->metric.name));
    profdb_message_put_text(out, profdb_text_of(request->metric.unit));
    profdb_message_put(out, request->metric.rounded);
    profdb_message_put(out, request->kind);
    profdb_message_put(out, request->uncounted);
    profdb_message_put(out, request->beside_calls);
    profdb_message_put(out, request->has_net);
    for (size_t i = 0; i < PROFDB_DETAILS; i++) {
        PROFDB_TRY(profdb_buffer_check(&request->details[i]));
        profdb_message_put_text(out, profdb_buffer_text(&request->details[i]));
    }
    return NULL;
}

profdb_error *profdb_request_take(struct profdb_request *request, struct profdb_message *message)
{
    request->report =
        (enum profdb_fleet_report)profdb_message_take_index(message, PROFDB_FLEET_REPORTS);
    request->query.size = sizeof request->query;
    PROFDB_TRY(profdb_options_take(&request->query, message));
    request->slots = profdb_message_take_index(message, SIZE_MAX);
    request->skip = profdb_message_take(message);
    request->number = profdb_message_take_index(message, SIZE_MAX);
    request->round = (enum profdb_round_kind)profdb_message_take_index(message, PROFDB_ROUNDS);
    PROFDB_TRY(take_files(request, message));
    PROFDB_TRY(profdb_vocabulary_take(&request->vocabulary, message));
    struct profdb_text name = profdb_message_take_text(message);
    PROFDB_TRY(profdb_metric_set(&request->metric, name, profdb_message_take_text(message)));
    request->metric.rounded = profdb_message_take(message);
    request->kind = (enum profdb_run_kind)profdb_message_take_index(message, PROFDB_RUN_GRAPH + 1);
    request->uncounted = profdb_message_take(message);
    request->beside_calls = profdb_message_take(message);
    request->has_net = profdb_message_take(message);
    for (size_t i = 0; i < PROFDB_DETAILS; i++) {
        profdb_buffer_set(&request->details[i], profdb_message_take_text(message));
        PROFDB_TRY(profdb_buffer_check(&request->details[i]));
    }
    return profdb_message_check(message);
}
