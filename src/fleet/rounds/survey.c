/* The first round, which finds each file's runs, and what they all must agree on: the metric, and
 * the functions and keys by which a selector is read. Whatever is wrong with the question itself
 * comes to light at its end.
 */
#include "fleet/protocol/fingerprint.h"
#include "fleet/rounds/file_records.h"
#include "fleet/rounds/offers.h"
#include "fleet/rounds/rounds.h"
#include "query/reports/breakdown.h"
#include "query/reports/key_list.h"
#include "query/source/plan.h"
#include "sql/runs.h"
#include "sql/stacks.h"

struct survey {
    struct profdb_file_records records;
    struct profdb_vocabulary vocabulary;
};

static void cleanup(void *state)
{
    struct survey *survey = state;
    profdb_file_records_cleanup(&survey->records);
    profdb_vocabulary_cleanup(&survey->vocabulary);
}

/* ---- One file ---- */

static profdb_error *add_names(struct profdb_vocabulary *vocabulary, profdb *db,
                               const struct profdb_run_set *runs)
{
    PROFDB_AUTO(snapshot) struct profdb_snapshot *snapshot = NULL;
    PROFDB_AUTO(stmt) sqlite3_stmt *keys = NULL;
    PROFDB_TRY(profdb_snapshot_load(db, runs, NULL, &snapshot));
    for (uint32_t i = 0; i < snapshot->functions.all.count; i++) {
        struct profdb_identity function = profdb_function_table_get(&snapshot->functions, i);
        PROFDB_TRY(profdb_function_table_add(&vocabulary->functions, &function, &(uint32_t){0}));
    }
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_stacks_keys, &keys));
    for (size_t i = 0; i < runs->count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, keys, profdb_sql_integer(runs->items[i].id)));
        while (PROFDB_TRY_ROW(db, keys)) {
            int64_t count = sqlite3_column_int64(keys, 2), numeric = sqlite3_column_int64(keys, 3);
            PROFDB_TRY(profdb_vocabulary_add_key(
                vocabulary, profdb_sql_column_text(keys, 0),
                (struct profdb_key_values){numeric > 0, numeric <= 0 || numeric < count}));
        }
    }
    return NULL;
}

static profdb_error *put_runs(profdb *db, const struct profdb_run_set *runs,
                              struct profdb_buffer *record)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *range = NULL;
    int64_t first = INT64_MAX, last = 0, fingerprint = 0;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_calls, &range));
    profdb_message_put_size(record, runs->count);
    for (size_t i = 0; i < runs->count; i++) {
        profdb_message_put(record, runs->items[i].id);
        PROFDB_TRY(profdb_fingerprint_add_run(db, runs->items[i].id, &fingerprint));
        PROFDB_TRY(PROFDB_BIND(db, range, profdb_sql_integer(runs->items[i].id)));
        if (PROFDB_TRY_ROW(db, range)) {
            first = MIN(first, sqlite3_column_int64(range, 0));
            last = MAX(last, sqlite3_column_int64(range, 1));
        }
    }
    profdb_message_put(record, first);
    profdb_message_put(record, last);
    profdb_message_put(record, fingerprint);
    return NULL;
}

/* A file that lacks the runs or the thread adds nothing, and that is an error only if all do. */
static profdb_error *put_lack(profdb_error *error, struct profdb_buffer *record)
{
    PROFDB_AUTO(error) profdb_error *err = error;
    enum profdb_code code = profdb_error_code(err);
    if (err && code != PROFDB_ERROR_NOT_FOUND && code != PROFDB_ERROR_UNAVAILABLE)
        return PROFDB_MOVE(err);
    profdb_message_put_text(record, profdb_text_of(err ? profdb_error_message(err) : ""));
    return NULL;
}

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    struct survey *survey = member->state;
    const struct profdb_query *query = &member->request.query;
    PROFDB_AUTO(array) struct profdb_run_set runs = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer record = {0};
    profdb_error *lack =
        profdb_run_set_choose(file->db, query->run, query->last ?: INT64_MAX, &runs);
    if (lack)
        runs.count = 0;
    PROFDB_TRY(put_lack(lack ?: profdb_thread_require(file->db, query->thread, &runs), &record));
    PROFDB_TRY(put_runs(file->db, &runs, &record));
    PROFDB_TRY(profdb_offers_put(file->db, query, &runs, &record));
    PROFDB_TRY(add_names(&survey->vocabulary, file->db, &runs));
    return profdb_file_records_add(&survey->records, file->number, &record);
}

static profdb_error *send(struct profdb_member *member)
{
    struct survey *survey = member->state;
    PROFDB_TRY(profdb_vocabulary_put(&survey->vocabulary, profdb_file_records_write(member)));
    return profdb_member_send(member);
}

static profdb_error *add(struct profdb_member *member, size_t slot, struct profdb_message *piece)
{
    struct survey *survey = member->state;
    PROFDB_TRY(profdb_file_records_take(member, slot, piece));
    return profdb_vocabulary_take(&survey->vocabulary, piece);
}

/* ---- All of them ---- */

/* Moves the runs into the request, and leaves each record with only its offers. */
static profdb_error *take_runs(struct profdb_member *member)
{
    struct profdb_file_records *records = member->state;
    struct profdb_request *request = &member->request;
    struct profdb_text first_lack = {0};
    size_t lacking = 0, first_file = 0;
    for (size_t i = 0; i < records->all.count; i++) {
        struct profdb_message record = profdb_file_records_at(records, i);
        struct profdb_file_record *place = &records->all.items[i];
        struct profdb_fleet_file *file = &request->files.items[place->file];
        struct profdb_text lack = profdb_message_take_text(&record);
        file->first_run = request->runs.count;
        file->run_count = profdb_message_take_count(&record);
        /* Where some files have the runs, it is the thread that is lacking. */
        if (!first_lack.length || (file->run_count && !request->runs.count)) {
            first_lack = lack;
            first_file = place->file;
        }
        lacking += lack.length > 0;
        for (size_t run = 0; run < file->run_count; run++)
            PROFDB_TRY(PROFDB_PUSH(&request->runs, profdb_message_take(&record)));
        file->first_call = profdb_message_take(&record);
        file->last_call = profdb_message_take(&record);
        file->fingerprint = profdb_message_take(&record);
        PROFDB_TRY(profdb_message_check(&record));
        place->offset += place->length - record.rest.length;
        place->length = record.rest.length;
    }
    if (!lacking || lacking < records->all.count)
        return NULL;
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND, "no file of the fleet can answer; in %s, %s",
                            profdb_intern_text(member->paths, (uint32_t)first_file).data,
                            first_lack.data);
}

/* Notes a fault for each file that has runs, and is not among those that agree. */
static profdb_error *find_strays(struct profdb_member *member, const struct profdb_offers *agreed)
{
    const struct profdb_file_records *records = member->state;
    const struct profdb_query *query = &member->request.query;
    for (size_t i = 0, next = 0; i < records->all.count; i++) {
        size_t file = records->all.items[i].file;
        bool agrees = next < agreed->count && agreed->items[next].file == file;
        next += agrees;
        if (agrees || !member->request.files.items[file].run_count)
            continue;
        PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
        profdb_buffer_puts(&text, "it has ");
        PROFDB_TRY(profdb_offers_describe(profdb_file_records_at(records, i), &text));
        if (agreed->count)
            profdb_buffer_printf(&text, ", but the fleet is measured by %s (%s%s)",
                                 agreed->items->name.data, agreed->items->unit.data,
                                 agreed->items->kind == PROFDB_RUN_GRAPH ? ", as a call graph"
                                                                         : "");
        else
            profdb_buffer_printf(&text, ", and no file has %s in all its runs",
                                 query->sum ?: query->metric ?: "one metric");
        PROFDB_TRY(profdb_buffer_check(&text));
        PROFDB_TRY(profdb_findings_add_fault(
            &member->findings, file, profdb_error_new(PROFDB_ERROR_UNAVAILABLE, "%s", text.data)));
    }
    return NULL;
}

static profdb_error *choose_metric(struct profdb_member *member, struct profdb_offers *agreed)
{
    const struct profdb_file_records *records = member->state;
    struct profdb_request *request = &member->request;
    for (size_t i = 0; i < records->all.count; i++) {
        struct profdb_message record = profdb_file_records_at(records, i);
        PROFDB_TRY(profdb_offers_take(agreed, records->all.items[i].file, &record));
    }
    for (size_t i = 0; i < agreed->count; i++)
        request->has_net |=
            agreed->items[i].first_in && profdb_text_is(agreed->items[i].name, "net");
    PROFDB_TRY(profdb_offers_choose(agreed, request->query.sum ? NULL : request->query.metric,
                                    request->report == PROFDB_FLEET_HISTORY));
    request->kind = PROFDB_RUN_GRAPH;
    for (size_t i = 0; i < agreed->count; i++) {
        const struct profdb_offer *offer = &agreed->items[i];
        if (!i || profdb_unit_fraction_digits(offer->unit) > request->metric.fraction_digits)
            PROFDB_TRY(profdb_metric_set(&request->metric, offer->name, offer->unit));
        request->metric.rounded |= offer->rounded;
        request->uncounted |= offer->uncounted;
        request->beside_calls |= offer->beside_calls;
        request->kind = MIN(request->kind, offer->kind);
    }
    return find_strays(member, agreed);
}

/* Calls and samples add up by their stacks, but not by their attributes or times. */
static profdb_error *settle_kind(struct profdb_member *member, const struct profdb_offers *agreed)
{
    struct profdb_request *request = &member->request;
    size_t sampled = 0;
    for (size_t i = 0; i < agreed->count; i++)
        sampled += agreed->items[i].kind == PROFDB_RUN_STACKS;
    if (!sampled || request->kind != PROFDB_RUN_CALLS || request->report == PROFDB_FLEET_HISTORY)
        return NULL;
    if (request->report <= PROFDB_FLEET_CALLERS && !profdb_question_is_per_call(member->question)) {
        request->kind = PROFDB_RUN_STACKS;
        return NULL;
    }
    bool keeps_calls = request->report == PROFDB_FLEET_CALLS || 2 * sampled <= agreed->count;
    for (size_t i = 0; i < agreed->count; i++)
        if ((agreed->items[i].kind == PROFDB_RUN_STACKS) == keeps_calls)
            PROFDB_TRY(profdb_findings_add_fault(
                &member->findings, agreed->items[i].file,
                profdb_error_new(
                    PROFDB_ERROR_UNAVAILABLE,
                    "it has %s, which this question cannot merge with the %s of others",
                    keeps_calls ? "samples" : "single calls",
                    keeps_calls ? "single calls" : "samples")));
    return NULL;
}

static bool groups_by_id(const struct profdb_question *question)
{
    for (size_t i = 0; i < question->more_keys.count; i++)
        if (question->more_keys.items[i].kind == PROFDB_KEY_ID)
            return true;
    return question->key.kind == PROFDB_KEY_ID || question->split.kind == PROFDB_KEY_ID;
}

static profdb_error *check_question(const struct profdb_member *member)
{
    const struct profdb_request *request = &member->request;
    if (groups_by_id(member->question))
        return PROFDB_BAD_USAGE("each file has ids of its own, so a fleet cannot group by @id; "
                                "`calls` lists single calls");
    if (request->report == PROFDB_FLEET_CALLS)
        return profdb_plan_require_calls(member->question);
    if (request->report != PROFDB_FLEET_BREAKDOWN)
        return NULL;
    if (request->kind == PROFDB_RUN_GRAPH)
        return profdb_run_lacks(member->question->dataset.runs.items, "attributes");
    return request->query.key ? profdb_breakdown_check(member->question)
                              : profdb_key_usages_check(&request->query);
}

static profdb_error *end(struct profdb_member *member)
{
    struct survey *survey = member->state;
    PROFDB_AUTO(array) struct profdb_offers agreed = {0};
    profdb_file_records_sort(&survey->records);
    PROFDB_TRY(take_runs(member));
    PROFDB_TRY(choose_metric(member, &agreed));
    if (member->findings.faults.count)
        return NULL;
    profdb_vocabulary_cleanup(&member->request.vocabulary);
    member->request.vocabulary = survey->vocabulary;
    survey->vocabulary = (struct profdb_vocabulary){0};
    PROFDB_TRY(profdb_member_open_question(member));
    PROFDB_TRY(settle_kind(member, &agreed));
    PROFDB_TRY(check_question(member));
    profdb_member_choose_round(member);
    return NULL;
}

const struct profdb_round profdb_round_survey = {
    sizeof(struct survey), .read = read_file, .add = add,
    .send = send,          .end = end,        .cleanup = cleanup};
