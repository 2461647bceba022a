/* `breakdown` without a key: the attribute keys that the selected calls have. */
#include "query/reports/key_list.h"

#include "base/attrs.h"
#include "query/answers.h"
#include "query/options.h"
#include "query/rewrite/walk.h"
#include "query/scan/call_reader.h"
#include "sql/stacks.h"

void profdb_key_usages_cleanup(struct profdb_key_usages *counts)
{
    profdb_intern_cleanup(&counts->keys);
    free(counts->usages.items);
    profdb_buffer_cleanup(&counts->key);
    profdb_buffer_cleanup(&counts->plain);
}

profdb_error *profdb_key_usages_add(struct profdb_key_usages *counts, struct profdb_text key,
                                    int64_t calls, int64_t numeric)
{
    uint32_t id;
    PROFDB_TRY(profdb_intern_add(&counts->keys, key, &id));
    if (id == counts->usages.count)
        return PROFDB_PUSH(&counts->usages, (struct profdb_key_usage){id, calls, numeric});
    PROFDB_TRY(profdb_number_add(&counts->usages.items[id].calls, calls));
    return profdb_number_add(&counts->usages.items[id].numeric, numeric);
}

static profdb_error *count_member(void *context, struct profdb_text key, struct profdb_text value)
{
    struct profdb_key_usages *counts = context;
    profdb_buffer_clear(&counts->plain);
    bool numeric = profdb_template_placeholder(value) >= 0 ||
                   profdb_number_is_decimal(profdb_attrs_plain(value, &counts->plain));
    PROFDB_TRY(profdb_buffer_check(&counts->plain));
    return profdb_key_usages_add(counts, key, counts->calls,
                                 numeric || counts->calls == PROFDB_UNKNOWN ? counts->calls : 0);
}

static profdb_error *count_attrs(struct profdb_key_usages *counts, struct profdb_text attrs,
                                 int64_t calls)
{
    counts->calls = calls;
    profdb_buffer_clear(&counts->key);
    return profdb_attrs_walk(attrs, &counts->key, count_member, counts);
}

/* Table `attribute` has the answer where whole functions are selected, in whole runs. */
static bool is_stored(const struct profdb_question *question)
{
    return question->dataset.kind == PROFDB_RUN_CALLS && question->dataset.every_lane &&
           !profdb_question_is_per_call(question) && !question->under.count &&
           !question->exclude.count && !question->hide.count;
}

/* The table counts the calls that were inherited at a fork too. */
static profdb_error *take_off_inherited(const struct profdb_question *question,
                                        struct profdb_key_usages *counts)
{
    PROFDB_AUTO(id_cursor) struct profdb_id_cursor rows = profdb_call_cursor(question->db);
    PROFDB_AUTO(path_reader) struct profdb_path_reader paths = {.snapshot = question->snapshot};
    for (size_t i = 0; i < question->dataset.lanes.count; i++) {
        const struct profdb_lane *lane = &question->dataset.lanes.items[i];
        for (int64_t id = lane->first_call; id < lane->first_call + lane->inherited; id++) {
            struct profdb_call call;
            uint32_t path;
            PROFDB_TRY(profdb_call_read(&rows, lane, id, &call));
            PROFDB_TRY(profdb_path_reader_find(&paths, call.path, &path));
            if (!question->selector ||
                question->selector->admits[question->snapshot->paths.items[path].function])
                PROFDB_TRY(count_attrs(counts, call.attrs, -1));
        }
    }
    return NULL;
}

static profdb_error *count_stored(const struct profdb_question *question,
                                  struct profdb_key_usages *counts)
{
    profdb *db = question->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_stacks_keys, &stmt));
    for (size_t i = 0; i < question->dataset.runs.count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(question->dataset.runs.items[i].id)));
        while (PROFDB_TRY_ROW(db, stmt)) {
            uint32_t function;
            PROFDB_TRY(profdb_snapshot_function(question->snapshot, sqlite3_column_int64(stmt, 1),
                                                &function));
            if (!question->selector || question->selector->admits[function])
                PROFDB_TRY(profdb_key_usages_add(counts, profdb_sql_column_text(stmt, 0),
                                                 sqlite3_column_int64(stmt, 2),
                                                 sqlite3_column_int64(stmt, 3)));
        }
    }
    return take_off_inherited(question, counts);
}

static profdb_error *count_walked(struct profdb_question *question,
                                  struct profdb_key_usages *counts)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame && step->frame->attrs.length)
            PROFDB_TRY(
                count_attrs(counts, step->frame->attrs,
                            question->dataset.uncounted ? PROFDB_UNKNOWN : step->frame->calls));
    }
    return NULL;
}

static int compare_usages(const void *left, const void *right, void *keys)
{
    const struct profdb_key_usage *a = left, *b = right;
    return PROFDB_ORDER(b->calls, a->calls)
               ?: profdb_text_compare(profdb_intern_text(keys, a->key),
                                      profdb_intern_text(keys, b->key));
}

static profdb_error *append_rows(const struct profdb_key_usages *counts, int64_t limit,
                                 profdb_result *result)
{
    int64_t count = (int64_t)counts->usages.count;
    limit = profdb_cut_shown(limit, count);
    for (int64_t i = 0; i < count && i < limit; i++) {
        const struct profdb_key_usage *usage = &counts->usages.items[i];
        PROFDB_TRY(PROFDB_APPEND(
            result, profdb_value_text(profdb_intern_text(&counts->keys, usage->key).data),
            profdb_value_integer(usage->calls), profdb_value_integer(usage->numeric),
            profdb_value_boolean(false)));
    }
    if (!count)
        return profdb_result_note(result, "the selected calls have no attributes");
    if (count <= limit)
        return NULL;
    struct profdb_others_name name;
    return PROFDB_APPEND(result, profdb_value_text(profdb_cut_others_name(&name, count - limit)),
                         profdb_value_text(NULL), profdb_value_text(NULL),
                         profdb_value_boolean(true));
}

profdb_error *profdb_key_usages_check(const struct profdb_query *query)
{
    return profdb_options_refuse(query, "buckets sort min merge_templates",
                                 "breakdown without a key");
}

profdb_error *profdb_key_usages_count(struct profdb_question *question,
                                      struct profdb_key_usages *counts)
{
    return is_stored(question) ? count_stored(question, counts) : count_walked(question, counts);
}

profdb_error *profdb_key_usages_result(const struct profdb_question *question,
                                       struct profdb_key_usages *counts, profdb_result **result)
{
    static const struct profdb_column columns[] = {
        PROFDB_COLUMN("name", TEXT), PROFDB_FIGURE("calls", COUNT), PROFDB_FIGURE("numeric", COUNT),
        PROFDB_COLUMN("others", BOOLEAN)};
    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_SORT_WITH(&counts->usages, compare_usages, &counts->keys);
    struct profdb_summary summary = {.report = "keys",
                                     .total = PROFDB_UNKNOWN,
                                     .columns = columns,
                                     .column_count = PROFDB_COUNT(columns)};
    PROFDB_TRY(profdb_question_notes(question, summary, &made));
    PROFDB_TRY(append_rows(counts, question->cut.limit, made));
    *result = PROFDB_MOVE(made);
    return NULL;
}

profdb_error *profdb_answer_keys(struct profdb_question *question, profdb_result **result)
{
    PROFDB_AUTO(key_usages) struct profdb_key_usages counts = {0};
    PROFDB_TRY(profdb_key_usages_check(&question->query));
    PROFDB_TRY(profdb_key_usages_count(question, &counts));
    return profdb_key_usages_result(question, &counts, result);
}
