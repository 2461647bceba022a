#include "query/groups/value_groups.h"

#include "base/chunk_file.h"
#include "query/groups/others.h"
#include "query/groups/value_order.h"

enum {
    MOST_IN_VALUE_ORDER =
        1 << 15 /* groups; to put more in that order takes several sorts on disk */
};

/* What is needed only while the groups are made. */
struct grouping {
    struct profdb_value_groups *groups;
    profdb *db;
    struct profdb_group_table *table;

    bool is_logging; /* `log` has every call so far, which spares the others a second walk */
    struct profdb_chunk_file log;
    struct profdb_chunk_list logged;
    struct profdb_buffer bytes;
};

static void profdb_grouping_cleanup(struct grouping *grouping)
{
    profdb_group_table_free(grouping->table);
    profdb_chunk_file_cleanup(&grouping->log);
    free(grouping->logged.items);
    profdb_buffer_cleanup(&grouping->bytes);
}

void profdb_value_groups_cleanup(struct profdb_value_groups *groups)
{
    profdb_spool_free(PROFDB_MOVE(groups->chosen));
    profdb_row_sorter_cleanup(&groups->rows);
}

/* ---- Reading the calls ---- */

static profdb_error *add_chunk(void *context, struct profdb_text chunk)
{
    struct grouping *grouping = context;
    PROFDB_TRY(profdb_group_table_add(grouping->table, chunk));
    /* The log is worth a file only once it is certain that there will be others. */
    grouping->is_logging &=
        profdb_chunk_file_has_room(&grouping->log, chunk.length) ||
        profdb_group_table_exceeds(grouping->table, grouping->groups->calls.question->cut.limit);
    return grouping->is_logging ? profdb_chunk_file_append(&grouping->log, &grouping->logged, chunk)
                                : NULL;
}

static profdb_error *replay(void *source, profdb_chunk_consumer *consume, void *context)
{
    struct grouping *grouping = source;
    if (!grouping->is_logging)
        return profdb_valued_calls_walk(&grouping->groups->calls, consume, context);
    for (size_t i = 0; i < grouping->logged.count; i++) {
        PROFDB_TRY(profdb_task_report(&grouping->db->task));
        PROFDB_TRY(
            profdb_chunk_file_read(&grouping->log, grouping->logged.items[i], &grouping->bytes));
        PROFDB_TRY(consume(context, profdb_buffer_text(&grouping->bytes)));
    }
    return NULL;
}

/* ---- Sorting the groups ---- */

struct chooser {
    struct profdb_value_groups *groups;
    struct profdb_cut cut;
    struct profdb_leaders leaders;
    struct profdb_buffer canonical, bytes;
};

static void profdb_chooser_cleanup(struct chooser *chooser)
{
    free(chooser->leaders.items);
    profdb_buffer_cleanup(&chooser->canonical);
    profdb_buffer_cleanup(&chooser->bytes);
}

/* A group that ties with the last leader is wanted too, as the order of ties is not yet known. So
 * is one whose rank depends on percentiles that are still to be found. */
static profdb_error *choose_group(void *context, struct profdb_group_value value,
                                  const struct profdb_group_sums *sums, bool *wanted)
{
    const struct profdb_figures *figures = &sums->figures;
    struct chooser *chooser = context;
    struct profdb_value_groups *groups = chooser->groups;
    groups->count++;
    *wanted = false;
    if (!profdb_cut_keeps(&chooser->cut, figures->total))
        return NULL;
    groups->shown += groups->shown < chooser->cut.limit;
    *wanted = groups->ranks_by_single_calls && sums->timed != 1;
    if (*wanted)
        return NULL;
    int64_t statistics[PROFDB_STATISTICS] = {figures->calls, figures->self, figures->total};
    for (size_t i = PROFDB_STATISTIC_MIN; i < PROFDB_STATISTICS; i++)
        statistics[i] = sums->time;
    struct profdb_rank rank = groups->rank(groups->calls.context, value, statistics);
    bool leads;
    *wanted = !profdb_leaders_precede(&chooser->leaders, chooser->cut.limit, rank);
    return *wanted ? profdb_leaders_offer(&chooser->leaders, chooser->cut.limit, rank, &leads)
                   : NULL;
}

/* FNV-1a, which has nothing in common with profdb_text_hash. */
static uint32_t second_hash(struct profdb_text text)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (uint8_t)text.data[i]) * 16777619U;
    return hash;
}

static profdb_error *add_chosen(struct profdb_value_groups *groups, struct profdb_text value,
                                struct profdb_text row)
{
    if (!groups->chosen)
        PROFDB_TRY(profdb_spool_new(groups->calls.question->db->folder, &groups->chosen));
    return profdb_spool_add(groups->chosen,
                            &(struct profdb_record){.group = second_hash(value),
                                                    .key = (int64_t)profdb_text_hash(value),
                                                    .payload = row});
}

static profdb_error *take_group(void *context, struct profdb_group_value value, int64_t *statistics)
{
    struct chooser *chooser = context;
    struct profdb_sorted_row row = {statistics, PROFDB_STATISTICS,
                                    profdb_group_value_canonical(value, &chooser->canonical)};
    PROFDB_TRY(profdb_buffer_check(&chooser->canonical));
    PROFDB_TRY(profdb_row_encode(&row, &chooser->bytes));
    return add_chosen(chooser->groups, row.text, profdb_buffer_text(&chooser->bytes));
}

profdb_error *profdb_value_groups_choose(struct profdb_value_groups *groups,
                                         struct profdb_group_table *table)
{
    struct profdb_question *question = groups->calls.question;
    PROFDB_AUTO(chooser) struct chooser chooser = {groups, .cut = question->cut};
    profdb_cut_set_total(&chooser.cut, groups->calls.total);
    return profdb_group_table_visit(
        table, &question->db->task,
        &(struct profdb_group_visitor){choose_group, take_group, &chooser});
}

profdb_error *profdb_value_groups_add(struct profdb_value_groups *groups, struct profdb_text row)
{
    int64_t statistics[PROFDB_STATISTICS];
    struct profdb_sorted_row decoded = {.numbers = statistics, .count = PROFDB_STATISTICS};
    profdb_row_decode(row, &decoded);
    return add_chosen(groups, decoded.text, row);
}

profdb_error *profdb_value_groups_sort(struct profdb_value_groups *groups)
{
    const struct profdb_question *question = groups->calls.question;
    groups->rows = (struct profdb_row_sorter){.db = question->db, .limit = question->cut.limit};
    if (!groups->chosen)
        return NULL;
    if (groups->ties_by_value || groups->count <= MOST_IN_VALUE_ORDER)
        PROFDB_TRY(
            profdb_value_order_sort(question->db, question->more_keys.count, &groups->chosen));
    int64_t statistics[PROFDB_STATISTICS];
    struct profdb_sorted_row row = {.numbers = statistics, .count = PROFDB_STATISTICS};
    for (PROFDB_EACH_RECORD(record, groups->chosen)) {
        PROFDB_TRY(profdb_task_poll(&question->db->task));
        profdb_row_decode(record->payload, &row);
        struct profdb_rank rank =
            groups->rank(groups->calls.context, profdb_group_value_of(row.text), statistics);
        PROFDB_TRY(profdb_row_sorter_add(&groups->rows, rank, &row));
    }
    profdb_spool_free(PROFDB_MOVE(groups->chosen));
    return profdb_row_sorter_sort(&groups->rows);
}

static profdb_error *measure_others(struct grouping *grouping, bool of_single_calls)
{
    struct profdb_value_groups *groups = grouping->groups;
    PROFDB_AUTO(others)
    struct profdb_others others = {
        replay, grouping, .statistics = {grouping->db->folder, .of_single_calls = of_single_calls}};
    int64_t statistics[PROFDB_STATISTICS];
    struct profdb_sorted_row row = {.numbers = statistics, .count = PROFDB_STATISTICS};
    for (int64_t i = 0; i < groups->shown; i++) {
        PROFDB_TRY(profdb_row_sorter_take(&groups->rows, &row));
        PROFDB_TRY(profdb_others_leave_out(&others, profdb_group_value_of(row.text)));
    }
    PROFDB_TRY(profdb_others_measure(&others, &grouping->db->task, groups->others));
    return profdb_row_sorter_sort(&groups->rows);
}

profdb_error *profdb_value_groups_make(struct profdb_value_groups *groups)
{
    struct profdb_question *question = groups->calls.question;
    const struct profdb_cut *cut = &question->cut;
    bool of_single_calls = question->dataset.kind == PROFDB_RUN_CALLS;
    PROFDB_AUTO(grouping)
    struct grouping grouping = {groups, question->db,
                                .is_logging = cut->limit < INT64_MAX || cut->least || cut->share,
                                .log.folder = question->db->folder};
    PROFDB_TRY(profdb_group_table_new(question->db->folder, of_single_calls, &grouping.table));
    PROFDB_TRY(profdb_valued_calls_walk(&groups->calls, add_chunk, &grouping));
    PROFDB_TRY(profdb_value_groups_choose(groups, grouping.table));
    profdb_group_table_free(PROFDB_MOVE(grouping.table));
    PROFDB_TRY(profdb_value_groups_sort(groups));
    if (groups->count != groups->shown + 1)
        return groups->count > groups->shown ? measure_others(&grouping, of_single_calls) : NULL;
    /* A lone group is not cut, but it has been dropped by now. */
    question->cut = PROFDB_NO_CUT;
    groups->count = groups->shown = 0;
    profdb_row_sorter_cleanup(&groups->rows);
    groups->rows = (struct profdb_row_sorter){0};
    return profdb_value_groups_make(groups);
}
