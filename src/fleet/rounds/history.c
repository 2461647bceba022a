/* Joins the files' histories. A run's id is its place among all the chosen runs, file by file. */
#include "query/compare/history.h"

#include "fleet/rounds/file_records.h"
#include "fleet/rounds/rounds.h"
#include "query/kept/stored_rows.h"

enum {
    DATABASE = PROFDB_HISTORY_COLUMNS,
    RUN,
    COLUMNS
};

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    const struct profdb_request *request = &member->request;
    PROFDB_AUTO(result) profdb_result *history = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer record = {0};
    file->query.limit = 0;
    PROFDB_TRY(profdb_history_of_file(file->db, &file->query, &request->vocabulary, &history));
    PROFDB_TRY(profdb_findings_add_notes(&member->findings, history));
    member->findings.selected_any = true;
    int64_t factor = profdb_unit_factor(profdb_text_of(profdb_result_summary(history)->unit),
                                        profdb_text_of(request->metric.unit));
    for (PROFDB_EACH_ROW(row, history)) {
        for (size_t i = 0; i < PROFDB_HISTORY_COLUMNS; i++) {
            struct profdb_value value = row->values[i];
            if (profdb_history_columns[i].measure == PROFDB_MEASURE_COST && factor > 1)
                PROFDB_TRY(profdb_number_multiply(&value.integer, factor));
            profdb_value_put(&record, value);
        }
    }
    return profdb_file_records_add(member->state, file->number, &record);
}

/* Counts the rows in `*count`, and appends those after the first `cut` to a result, if one is
 * given. */
static profdb_error *read_rows(const struct profdb_member *member, int64_t cut,
                               profdb_result *result, int64_t *count)
{
    const struct profdb_file_records *records = member->state;
    const struct profdb_request *request = &member->request;
    *count = 0;
    for (size_t i = 0; i < records->all.count; i++) {
        struct profdb_message record = profdb_file_records_at(records, i);
        size_t number = records->all.items[i].file;
        const struct profdb_fleet_file *file = &request->files.items[number];
        for (size_t run = file->first_run; profdb_message_has_more(&record);) {
            struct profdb_value values[COLUMNS];
            for (size_t column = 0; column < PROFDB_HISTORY_COLUMNS; column++)
                values[column] = profdb_value_take(&record);
            values[DATABASE] =
                profdb_value_text(profdb_intern_text(member->paths, (uint32_t)number).data);
            values[RUN] = values[PROFDB_HISTORY_ID];
            while (run + 1 < file->first_run + file->run_count &&
                   request->runs.items[run] != values[RUN].integer)
                run++;
            values[PROFDB_HISTORY_ID] = profdb_value_integer((int64_t)run + 1);
            if (++*count > cut && result)
                PROFDB_TRY(profdb_result_append(result, values));
        }
        PROFDB_TRY(profdb_message_check(&record));
    }
    return NULL;
}

static profdb_error *end(struct profdb_member *member)
{
    struct profdb_column columns[COLUMNS] = {
        [DATABASE] = PROFDB_COLUMN("database", TEXT), [RUN] = PROFDB_COLUMN("run", INTEGER)};
    memcpy(columns, profdb_history_columns, sizeof profdb_history_columns);
    struct profdb_summary summary = {
        .report = "history", .total = PROFDB_UNKNOWN, .columns = columns, .column_count = COLUMNS};
    PROFDB_AUTO(result) profdb_result *result = NULL;
    int64_t count, limit = member->question->cut.limit;
    profdb_file_records_sort(member->state);
    PROFDB_TRY(read_rows(member, 0, NULL, &count));
    PROFDB_TRY(profdb_question_result(member->question, summary, &result));
    PROFDB_TRY(profdb_history_note_left_out(result, member->request.runs.count - (size_t)count));
    PROFDB_TRY(profdb_history_note_cut(result, limit, (size_t)count));
    PROFDB_TRY(read_rows(member, count - limit, result, &count));
    return profdb_member_answer(member, PROFDB_MOVE(result));
}

const struct profdb_round profdb_round_history = {sizeof(struct profdb_file_records),
                                                  false,
                                                  NULL,
                                                  read_file,
                                                  profdb_file_records_take,
                                                  profdb_file_records_send,
                                                  end,
                                                  profdb_file_records_cleanup};
