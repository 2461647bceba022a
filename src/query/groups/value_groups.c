#include "query/groups/value_groups.h"

#include "base/chunk_file.h"
#include "query/groups/group_table.h"
#include "query/groups/others.h"
#include "query/groups/value_order.h"

/* What is needed only while the groups are made. */
struct grouping {
    struct profdb_value_groups *groups;
    profdb *db;
    struct profdb_cut cut;
    struct profdb_group_table *table;

    bool is_logging; /* `log` has every call so far, which spares the others a second walk */
    struct profdb_chunk_file log;
    struct profdb_chunk_list logged;

    struct profdb_leaders leaders;
    struct profdb_spool
        *waiting; /* the chosen groups, if they are reordered before they are ranked */
    struct profdb_buffer canonical, bytes;
};

static void profdb_grouping_cleanup(struct grouping *grouping)
{
    profdb_group_table_free(grouping->table);
    profdb_chunk_file_cleanup(&grouping->log);
    free(grouping->logged.items);
    free(grouping->leaders.items);
    profdb_spool_free(grouping->waiting);
    profdb_buffer_cleanup(&grouping->canonical);
    profdb_buffer_cleanup(&grouping->bytes);
}

void profdb_value_groups_cleanup(struct profdb_value_groups *groups)
{
    profdb_row_sorter_cleanup(&groups->rows);
}

/* ---- Reading the calls ---- */

static profdb_error *add_chunk(void *context, struct profdb_text chunk)
{
    struct grouping *grouping = context;
    PROFDB_TRY(profdb_group_table_add(grouping->table, chunk));
    /* The log is worth a file only once it is certain that there will be others. */
    grouping->is_logging &= profdb_chunk_file_has_room(&grouping->log, chunk.length) ||
                            profdb_group_table_exceeds(grouping->table, grouping->cut.limit);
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

/* A group that ties with the last leader is wanted too, as the order of ties is not yet known. So
 * is one whose rank depends on percentiles that are still to be found. */
static profdb_error *choose_group(void *context, struct profdb_group_value value,
                                  const struct profdb_group_sums *sums, bool *wanted)
{
    const struct profdb_figures *figures = &sums->figures;
    struct grouping *grouping = context;
    struct profdb_value_groups *groups = grouping->groups;
    groups->count++;
    *wanted = false;
    if (!profdb_cut_keeps(&grouping->cut, figures->total))
        return NULL;
    groups->shown += groups->shown < grouping->cut.limit;
    *wanted = groups->ranks_by_single_calls && sums->timed != 1;
    if (*wanted)
        return NULL;
    int64_t statistics[PROFDB_STATISTICS] = {figures->calls, figures->self, figures->total};
    for (size_t i = PROFDB_STATISTIC_MIN; i < PROFDB_STATISTICS; i++)
        statistics[i] = sums->time;
    struct profdb_rank rank = groups->rank(groups->calls.context, value, statistics);
    bool leads;
    *wanted = !profdb_leaders_precede(&grouping->leaders, grouping->cut.limit, rank);
    return *wanted ? profdb_leaders_offer(&grouping->leaders, grouping->cut.limit, rank, &leads)
                   : NULL;
}

static profdb_error *add_row(struct profdb_value_groups *groups,
                             const struct profdb_sorted_row *row)
{
    struct profdb_rank rank =
        groups->rank(groups->calls.context, profdb_group_value_of(row->text), row->numbers);
    return profdb_row_sorter_add(&groups->rows, rank, row);
}

/* FNV-1a, which has nothing in common with profdb_text_hash. */
static uint32_t second_hash(struct profdb_text text)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (uint8_t)text.data[i]) * 16777619U;
    return hash;
}

static profdb_error *take_group(void *context, struct profdb_group_value value, int64_t *statistics)
{
    struct grouping *grouping = context;
    struct profdb_sorted_row row = {statistics, PROFDB_STATISTICS,
                                    profdb_group_value_canonical(value, &grouping->canonical)};
    PROFDB_TRY(profdb_buffer_check(&grouping->canonical));
    if (!grouping->waiting)
        return add_row(grouping->groups, &row);
    PROFDB_TRY(profdb_row_encode(&row, &grouping->bytes));
    struct profdb_record record = {.group = second_hash(row.text),
                                   .key = (int64_t)profdb_text_hash(row.text),
                                   .payload = profdb_buffer_text(&grouping->bytes)};
    return profdb_spool_add(grouping->waiting, &record);
}

static profdb_error *add_waiting_rows(struct grouping *grouping)
{
    int64_t statistics[PROFDB_STATISTICS];
    struct profdb_sorted_row row = {.numbers = statistics, .count = PROFDB_STATISTICS};
    for (PROFDB_EACH_RECORD(record, grouping->waiting)) {
        PROFDB_TRY(profdb_task_poll(&grouping->db->task));
        profdb_row_decode(record->payload, &row);
        PROFDB_TRY(add_row(grouping->groups, &row));
    }
    profdb_spool_free(PROFDB_MOVE(grouping->waiting));
    return NULL;
}

static profdb_error *sort_groups(struct grouping *grouping)
{
    struct profdb_group_visitor visitor = {choose_group, take_group, grouping};
    if (grouping->groups->ties_by_value || profdb_group_table_is_large(grouping->table))
        PROFDB_TRY(profdb_spool_new(grouping->db->folder, &grouping->waiting));
    PROFDB_TRY(profdb_group_table_visit(grouping->table, &grouping->db->task, &visitor));
    profdb_group_table_free(PROFDB_MOVE(grouping->table));
    if (grouping->groups->ties_by_value)
        PROFDB_TRY(profdb_value_order_sort(
            grouping->db, grouping->groups->calls.question->more_keys.count, &grouping->waiting));
    if (grouping->waiting)
        PROFDB_TRY(add_waiting_rows(grouping));
    return profdb_row_sorter_sort(&grouping->groups->rows);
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
    groups->rows = (struct profdb_row_sorter){.db = question->db, .limit = cut->limit};
    PROFDB_AUTO(grouping)
    struct grouping grouping = {groups, question->db, *cut,
                                .is_logging = cut->limit < INT64_MAX || cut->least || cut->share,
                                .log.folder = question->db->folder};
    PROFDB_TRY(profdb_group_table_new(question->db->folder, of_single_calls, &grouping.table));
    PROFDB_TRY(profdb_valued_calls_walk(&groups->calls, add_chunk, &grouping));
    profdb_cut_set_total(&grouping.cut, groups->calls.total);
    PROFDB_TRY(sort_groups(&grouping));
    if (groups->count != groups->shown + 1)
        return groups->count > groups->shown ? measure_others(&grouping, of_single_calls) : NULL;
    /* A lone group is not cut, but it has been dropped by now. */
    question->cut = PROFDB_NO_CUT;
    groups->count = groups->shown = 0;
    profdb_row_sorter_cleanup(&groups->rows);
    return profdb_value_groups_make(groups);
}
