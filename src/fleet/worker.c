/* A worker, which reads files or adds up pieces for one round. */
#include "fleet/protocol/fingerprint.h"
#include "fleet/rounds/rounds.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_SUMMING_SLOTS = 16 /* the coordinator adds up a piece from each */
};

struct profdb_worker {
    struct profdb_member member;
    struct profdb_open_options options;
    bool has_read, has_added, has_sent;
    size_t next_piece;
};

/* All that is held while a file is asked. */
struct asking {
    struct profdb_asked_file file;
    struct profdb_transaction reading;
    struct profdb_buffer runs;
};

static void profdb_asking_cleanup(struct asking *asking)
{
    free(asking->file.functions);
    profdb_question_free(asking->file.question);
    profdb_transaction_cleanup(&asking->reading);
    profdb_close(asking->file.db);
    profdb_buffer_cleanup(&asking->runs);
}

void profdb_worker_free(profdb_worker *worker)
{
    if (!worker)
        return;
    profdb_member_cleanup(&worker->member);
    profdb_close(worker->member.db);
    free(worker);
}

PROFDB_DEFINE_CLEANUP(worker, profdb_worker *, profdb_worker_free)

profdb_error *profdb_worker_new(struct profdb_bytes request,
                                const struct profdb_open_options *options, profdb_worker **worker)
{
    PROFDB_AUTO(worker) profdb_worker *made = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(made, 0));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&made->options, options));
    made->options.size = sizeof made->options;
    made->options.mode = PROFDB_READ;
    struct profdb_task task = {made->options.on_progress, made->options.context,
                               .progress.stage = PROFDB_STAGE_ANSWERING};
    PROFDB_TRY(profdb_database_empty(&task, &made->member.db));
    PROFDB_TRY(profdb_member_begin(&made->member, request, profdb_rounds));
    *worker = PROFDB_MOVE(made);
    return NULL;
}

/* ---- Asking a file ---- */

static profdb_error *replaced(void)
{
    return profdb_error_new(PROFDB_ERROR_DATABASE,
                            "it was replaced or lost a run after the question began; ask again");
}

/* Temporary files go to this machine's own disk, and not beside a file on a shared one. */
static profdb_error *open_file(const profdb_worker *worker, const char *path, struct asking *asking)
{
    const struct profdb_request *request = &worker->member.request;
    struct profdb_asked_file *file = &asking->file;
    PROFDB_TRY(profdb_open(path, &worker->options, &file->db));
    free(file->db->folder);
    if (!(file->db->folder = strdup(worker->member.db->folder)))
        return profdb_error_no_memory();
    PROFDB_TRY(profdb_transaction_read(file->db, &asking->reading));
    const struct profdb_fleet_file *chosen = &request->files.items[file->number];
    int64_t fingerprint = 0;
    for (size_t i = 0; i < chosen->run_count; i++) {
        int64_t run = request->runs.items[chosen->first_run + i];
        profdb_buffer_printf(&asking->runs, "%s%" PRId64, i ? "," : "id:", run);
        PROFDB_TRY(profdb_fingerprint_add_run(file->db, run, &fingerprint));
    }
    if (fingerprint != chosen->fingerprint)
        return replaced();
    file->query = request->query;
    file->query.run = asking->runs.data;
    file->query.last = 0;
    file->query.metric = request->metric.name;
    file->query.min = NULL;
    return profdb_buffer_check(&asking->runs);
}

static profdb_error *number_functions(const struct profdb_vocabulary *vocabulary,
                                      struct profdb_asked_file *file)
{
    const struct profdb_function_table *own = file->question->functions;
    PROFDB_TRY(PROFDB_ALLOCATE(file->functions, own->all.count));
    for (uint32_t i = 0; i < own->all.count; i++) {
        struct profdb_identity function = profdb_function_table_get(own, i);
        file->functions[i] = profdb_function_table_find(&vocabulary->functions, &function);
        if (file->functions[i] == PROFDB_NONE)
            return replaced();
    }
    return NULL;
}

static profdb_error *open_question(const struct profdb_member *member, const char *narrowing,
                                   struct profdb_asked_file *file)
{
    const struct profdb_request *request = &member->request;
    struct profdb_run_choice choice = {
        .vocabulary = &request->vocabulary, .narrowing = narrowing, .may_lack_thread = true};
    PROFDB_TRY(profdb_question_open(file->db, &file->query, &choice, &file->question));
    struct profdb_dataset *dataset = &file->question->dataset;
    PROFDB_TRY(profdb_metric_set(&dataset->metric, profdb_text_of(request->metric.name),
                                 profdb_text_of(request->metric.unit)));
    dataset->metric.rounded = request->metric.rounded;
    dataset->kind = request->kind;
    dataset->uncounted = request->uncounted;
    PROFDB_TRY(number_functions(&request->vocabulary, file));
    return profdb_round_set_percentiles(member, file);
}

static profdb_error *ask(profdb_worker *worker, size_t file, const char *path)
{
    struct profdb_member *member = &worker->member;
    PROFDB_AUTO(asking) struct asking asking = {.file.number = file};
    PROFDB_TRY(open_file(worker, path, &asking));
    if (member->round->asks_question)
        PROFDB_TRY(open_question(member, NULL, &asking.file));
    return member->round->read(member, &asking.file);
}

static profdb_error *check_file(const profdb_worker *worker, size_t file)
{
    return file < worker->member.request.files.count
               ? NULL
               : PROFDB_BAD_USAGE("the fleet has no file number %zu", file);
}

/* Workers tend to start at multiples of one number, which a remainder would not spread. */
static size_t slot_of(size_t file, size_t slots)
{
    return (size_t)(profdb_text_hash(PROFDB_BYTES(file)) % slots);
}

profdb_error *profdb_worker_read(profdb_worker *worker, size_t file, const char *path)
{
    struct profdb_member *member = &worker->member;
    PROFDB_TRY(check_file(worker, file));
    if (worker->has_added || worker->has_sent)
        return PROFDB_BAD_USAGE("a worker reads no file after it has added or given a piece");
    if (!worker->has_read)
        member->slot = slot_of(file, MIN(member->request.slots, MOST_SUMMING_SLOTS));
    worker->has_read = true;
    bool has_failed = member->findings.faults.count && !member->request.skip;
    if (has_failed || !profdb_request_asks(&member->request, file))
        return NULL;
    profdb_error *err = ask(worker, file, path);
    enum profdb_code code = profdb_error_code(err);
    member->findings.files++;
    if (code == PROFDB_OK || code == PROFDB_ERROR_MEMORY || code == PROFDB_ERROR_CANCELLED)
        return err;
    return profdb_findings_add_fault(&member->findings, file, err);
}

static profdb_error *list_calls(profdb_worker *worker, size_t file, const char *path,
                                const char *ids, profdb_result **result)
{
    PROFDB_AUTO(asking) struct asking asking = {.file.number = file};
    PROFDB_TRY(open_file(worker, path, &asking));
    PROFDB_TRY(open_question(&worker->member, ids, &asking.file));
    return profdb_round_list_calls(&worker->member, &asking.file, result);
}

profdb_error *profdb_worker_calls(profdb_worker *worker, size_t file, const char *path,
                                  int64_t first, int64_t last, profdb_result **result)
{
    const struct profdb_request *request = &worker->member.request;
    PROFDB_TRY(check_file(worker, file));
    if (request->round != PROFDB_ROUND_CALLS || !profdb_request_asks(request, file))
        return PROFDB_BAD_USAGE("the request does not ask %s for its single calls", path);
    char ids[64];
    snprintf(ids, sizeof ids, "@id>=%" PRId64 " and @id<=%" PRId64, first, last);
    return profdb_error_naming(list_calls(worker, file, path, ids, result), path);
}

/* ---- Pieces ---- */

profdb_error *profdb_worker_add(profdb_worker *worker, struct profdb_bytes piece)
{
    if (worker->has_read || worker->has_sent)
        return PROFDB_BAD_USAGE("a worker adds no piece after it has read a file or given a piece");
    worker->has_added = true;
    return profdb_member_add(&worker->member, piece);
}

profdb_error *profdb_worker_next(profdb_worker *worker, size_t *slot, struct profdb_bytes *piece)
{
    struct profdb_member *member = &worker->member;
    if (!worker->has_sent && (worker->has_read || worker->has_added))
        PROFDB_TRY(profdb_member_send_all(member));
    worker->has_sent = true;
    if (worker->next_piece == member->pieces.count) {
        *piece = (struct profdb_bytes){0};
        return NULL;
    }
    PROFDB_TRY(profdb_chunk_file_read(&member->outbox, member->pieces.items[worker->next_piece],
                                      &member->piece));
    *slot = member->slots.items[worker->next_piece++];
    *piece = (struct profdb_bytes){member->piece.data, member->piece.length};
    return NULL;
}
