#include "store/calls/rows.h"

#include "sql/store.h"
#include "store/calls/batch_table.h"
#include "store/calls/nesting.h"
#include "store/packs/pack_rows.h"

struct inserter {
    struct profdb_events *events;
    struct profdb_path_rows *paths;
    profdb *db;
    int64_t first_id;
    struct profdb_call_range range;
    sqlite3_stmt *insert, *finish;
    struct profdb_bulk index;
    struct profdb_pack_rows packs;
    struct profdb_channel channel;
    struct profdb_batch batches[PROFDB_BATCH_COUNT];
    struct profdb_numbering numbering; /* used only by the worker while it runs */
};

static void profdb_inserter_cleanup(struct inserter *inserter)
{
    profdb_error_free(profdb_channel_finish(&inserter->channel));
    profdb_numbering_cleanup(&inserter->numbering);
    for (size_t i = 0; i < PROFDB_BATCH_COUNT; i++) {
        struct profdb_batch *batch = &inserter->batches[i];
        free(batch->new_paths.items);
        free(batch->calls.items);
        free(batch->late.items);
        free(batch->index.items);
        profdb_buffer_cleanup(&batch->bytes);
        profdb_new_packs_cleanup(&batch->packs);
    }
    sqlite3_finalize(inserter->insert);
    inserter->db->new_calls = NULL;
    sqlite3_finalize(inserter->finish);
    profdb_bulk_cleanup(&inserter->index);
    profdb_pack_rows_cleanup(&inserter->packs);
}

static struct profdb_text bytes_of(const struct profdb_batch *batch,
                                   struct profdb_batch_bytes bytes)
{
    return (struct profdb_text){profdb_buffer_string(&batch->bytes) + bytes.offset, bytes.length};
}

/* Inserts a thread's rows at a time. SQLite numbers each after the last, so only the run's first
 * is given its id. */
static profdb_error *insert_calls(struct inserter *inserter, const struct profdb_batch *batch)
{
    const struct profdb_batch_call *rows = batch->calls.items;
    for (size_t first = 0, end; first < batch->calls.count; first = end) {
        bool starts_run = batch->first_id + (int64_t)first == inserter->first_id;
        for (end = first + 1;
             !starts_run && end < batch->calls.count && rows[end].thread == rows[first].thread;)
            end++;
        inserter->range = (struct profdb_call_range){rows + first, rows + end, batch->bytes.data,
                                                     inserter->paths->ids.items};
        PROFDB_TRY(PROFDB_RUN(inserter->db, inserter->insert,
                              profdb_sql_integer(starts_run ? inserter->first_id : PROFDB_UNKNOWN),
                              profdb_sql_integer(rows[first].thread)));
    }
    return NULL;
}

/* Gives the packs the file's ids for their paths and functions, and inserts them. */
static profdb_error *insert_packs(struct inserter *inserter, struct profdb_new_packs *packs)
{
    for (size_t i = 0; i < packs->paths.count; i++)
        packs->paths.items[i] = inserter->paths->ids.items[packs->paths.items[i]];
    for (size_t i = 0; i < packs->packs.count; i++) {
        int64_t *list = &packs->packs.items[i].list, function;
        if (*list < PROFDB_LIST_FUNCTION)
            continue;
        PROFDB_TRY(profdb_storing_function(inserter->paths->storing,
                                           (uint32_t)(*list - PROFDB_LIST_FUNCTION), &function));
        *list = PROFDB_LIST_FUNCTION + function;
    }
    return profdb_pack_rows_insert(&inserter->packs, packs);
}

static profdb_error *store_batch(struct inserter *inserter, struct profdb_batch *batch)
{
    struct profdb_storing *storing = inserter->paths->storing;
    for (size_t i = 0; i < batch->new_paths.count; i++)
        PROFDB_TRY(profdb_path_rows_add(inserter->paths, &batch->new_paths.items[i]));
    PROFDB_TRY(insert_calls(inserter, batch));
    for (size_t i = 0; i < batch->late.count; i++) {
        const struct profdb_call_outcome *outcome = &batch->late.items[i].outcome;
        PROFDB_TRY(PROFDB_RUN(
            inserter->db, inserter->finish, profdb_sql_integer(outcome->costs.descendant_count),
            profdb_sql_integer(outcome->costs.duration), profdb_sql_integer(outcome->costs.self),
            profdb_sql_integer(outcome->costs.cpu), profdb_sql_integer(outcome->costs.self_cpu),
            profdb_sql_integer(outcome->costs.net), profdb_sql_integer(outcome->costs.self_net),
            profdb_sql_optional(bytes_of(batch, outcome->attrs)),
            profdb_sql_integer(batch->late.items[i].id)));
    }
    for (size_t i = 0; i < batch->index.count; i++) {
        const struct profdb_index_row *row = &batch->index.items[i];
        int64_t function;
        PROFDB_TRY(profdb_storing_function(storing, row->function, &function));
        PROFDB_TRY(PROFDB_BULK_ADD(&inserter->index, profdb_sql_integer(row->block),
                                   profdb_sql_integer(function), profdb_sql_integer(row->first),
                                   profdb_sql_integer(row->last),
                                   profdb_sql_blob(bytes_of(batch, row->gaps))));
    }
    storing->task->progress.done += (int64_t)batch->calls.count;
    return insert_packs(inserter, &batch->packs);
}

static profdb_error *nest_events(void *context)
{
    struct inserter *inserter = context;
    return profdb_nesting_run(inserter->events, &inserter->numbering);
}

static profdb_error *store_batches(struct inserter *inserter)
{
    struct profdb_channel *channel = &inserter->channel;
    PROFDB_TRY(profdb_channel_start(channel, PROFDB_BATCH_COUNT, nest_events, inserter));
    for (size_t slot;;) {
        PROFDB_TRY(profdb_task_report(inserter->paths->storing->task));
        if (!profdb_channel_await(channel))
            continue;
        if (!profdb_channel_take(channel, &slot))
            break;
        PROFDB_TRY(store_batch(inserter, &inserter->batches[slot]));
        profdb_channel_release(channel);
    }
    PROFDB_TRY(profdb_channel_finish(channel));
    return profdb_bulk_flush(&inserter->index);
}

profdb_error *profdb_calls_prepare(struct profdb_events *events)
{
    uint32_t metric;
    PROFDB_TRY(profdb_events_place_async(events));
    PROFDB_TRY(profdb_spool_sort(events->unpaired));
    PROFDB_TRY(profdb_spool_sort(events->wholes));
    struct profdb_catalog *catalog = events->catalog;
    struct profdb_text ns = profdb_text_of("ns");
    catalog->default_metric = (uint32_t)catalog->metrics.count;
    if (events->has_net)
        PROFDB_TRY(profdb_catalog_metric(catalog, profdb_text_of("net"), ns, &metric));
    PROFDB_TRY(profdb_catalog_metric(catalog, profdb_text_of("wall"), ns, &metric));
    return events->has_cpu ? profdb_catalog_metric(catalog, profdb_text_of("cpu"), ns, &metric)
                           : NULL;
}

profdb_error *profdb_calls_store(struct profdb_events *events, struct profdb_costs *costs,
                                 struct profdb_path_rows *paths)
{
    struct profdb_storing *storing = paths->storing;
    profdb *db = storing->db;
    int64_t block;
    PROFDB_TRY(profdb_storing_last_id(db, profdb_sql_store_next_block, &block));
    PROFDB_AUTO(inserter)
    struct inserter inserter = {
        .events = events,
        .paths = paths,
        .db = db,
        .first_id = block * PROFDB_BLOCK_SIZE + 1,
        .index = {.db = db, .sql = profdb_sql_store_insert_call_index},
        .packs.db = db,
        .numbering = {.storing = storing,
                      .costs = costs,
                      .channel = &inserter.channel,
                      .batches = inserter.batches,
                      .has_net = events->has_net,
                      .has_cpu = events->has_cpu,
                      .next_id = block * PROFDB_BLOCK_SIZE + 1},
    };
    int64_t last_stored;
    PROFDB_TRY(profdb_storing_last_id(db, profdb_sql_store_last_call, &last_stored));
    if (last_stored >= inserter.first_id)
        return profdb_database_damaged(db, "a call has an id that no run was given");
    db->new_calls = &inserter.range;
    PROFDB_TRY(profdb_batch_table_create(db));
    PROFDB_TRY(profdb_sql_prepare(db,
                                  events->has_cpu || events->has_net
                                      ? profdb_sql_store_insert_calls_in_full
                                      : profdb_sql_store_insert_calls,
                                  &inserter.insert));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_store_finish_call, &inserter.finish));
    storing->task->progress.total = events->call_count;
    PROFDB_TRY(store_batches(&inserter));

    int64_t last_id = inserter.numbering.next_id - 1;
    PROFDB_TRY(PROFDB_EXECUTE(db, profdb_sql_store_set_next_block,
                              profdb_sql_integer(last_id / PROFDB_BLOCK_SIZE + 1)));
    return PROFDB_EXECUTE(db, profdb_sql_store_set_run_calls, profdb_sql_integer(events->earliest),
                          profdb_sql_integer(inserter.numbering.latest_end),
                          profdb_sql_integer(inserter.first_id), profdb_sql_integer(last_id),
                          profdb_sql_integer(storing->run));
}
