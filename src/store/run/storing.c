#include "store/run/storing.h"

#include "base/number.h"
#include "sql/store.h"

profdb_error *profdb_storing_last_id(profdb *db, const char *sql, int64_t *id)
{
    PROFDB_TRY(profdb_sql_number(db, sql, id));
    if (*id == PROFDB_UNKNOWN)
        *id = 0;
    return *id < 0 || *id >> 48 ? profdb_database_damaged(db, "an id is out of range") : NULL;
}

profdb_error *profdb_storing_begin(struct profdb_storing *storing, struct profdb_catalog *catalog,
                                   struct profdb_task *task)
{
    profdb *db = storing->db;
    storing->catalog = catalog;
    storing->task = task;
    for (size_t i = 0; i < catalog->metrics.count; i++)
        storing->totals[i] = PROFDB_UNKNOWN;
    storing->function_totals =
        (struct profdb_bulk){.db = db, .sql = profdb_sql_store_insert_function_total};
    storing->group_totals =
        (struct profdb_bulk){.db = db, .sql = profdb_sql_store_insert_group_total};
    PROFDB_TRY(PROFDB_ALLOCATE(storing->function_rows, catalog->functions.all.count));
    PROFDB_TRY(profdb_storing_last_id(db, profdb_sql_store_last_metric, &storing->first_metric));
    storing->first_metric++;
    PROFDB_TRY(profdb_storing_last_id(db, profdb_sql_store_last_thread, &storing->last_thread));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_store_find_function, &storing->find_function));
    return profdb_sql_prepare(db, profdb_sql_store_insert_function, &storing->insert_function);
}

void profdb_storing_cleanup(struct profdb_storing *storing)
{
    free(storing->function_rows);
    sqlite3_finalize(storing->find_function);
    sqlite3_finalize(storing->insert_function);
    profdb_bulk_cleanup(&storing->function_totals);
    profdb_bulk_cleanup(&storing->group_totals);
}

static profdb_error *find_or_insert(struct profdb_storing *storing, uint32_t function, int64_t *row)
{
    profdb *db = storing->db;
    struct profdb_identity identity =
        profdb_function_table_get(&storing->catalog->functions, function);
    struct profdb_sql_value values[] = {
        profdb_sql_text(identity.name), profdb_sql_optional(identity.file),
        profdb_sql_integer(identity.line ? identity.line : PROFDB_UNKNOWN),
        profdb_sql_optional(identity.library)};
    PROFDB_TRY(profdb_sql_bind(db, storing->find_function, values, PROFDB_COUNT(values)));
    PROFDB_TRY(profdb_sql_first(db, storing->find_function, row));
    if (*row != PROFDB_UNKNOWN)
        return NULL;
    PROFDB_TRY(profdb_sql_run(db, storing->insert_function, values, PROFDB_COUNT(values)));
    *row = sqlite3_last_insert_rowid(db->sqlite);
    return NULL;
}

profdb_error *profdb_storing_function(struct profdb_storing *storing, uint32_t function,
                                      int64_t *row)
{
    int64_t *known = &storing->function_rows[function];
    if (!*known)
        PROFDB_TRY(find_or_insert(storing, function, known));
    *row = *known;
    return NULL;
}

int64_t profdb_storing_thread(struct profdb_storing *storing, uint32_t thread)
{
    struct profdb_new_lane *lane = &storing->catalog->lanes.items[thread];
    if (!lane->row)
        lane->row = ++storing->last_thread;
    return lane->row;
}

profdb_error *profdb_storing_rollup(struct profdb_storing *storing, uint32_t metric,
                                    enum profdb_level level, uint32_t group,
                                    const struct profdb_rollup *rollup)
{
    int64_t metric_row = profdb_storing_metric(storing, metric), function;
    if (level != PROFDB_BY_FUNCTION)
        return PROFDB_BULK_ADD(
            &storing->group_totals, profdb_sql_integer(storing->run),
            profdb_sql_integer(metric_row),
            profdb_sql_text(profdb_text_of(level == PROFDB_BY_FILE ? "file" : "library")),
            profdb_sql_text(profdb_intern_text(&storing->catalog->functions.texts, group)),
            profdb_sql_integer(rollup->calls), profdb_sql_integer(rollup->self),
            profdb_sql_integer(rollup->total), profdb_sql_integer(rollup->estimated));
    PROFDB_TRY(profdb_number_add(&storing->calls[metric], rollup->calls));
    PROFDB_TRY(profdb_storing_function(storing, group, &function));
    return PROFDB_BULK_ADD_INTEGERS(&storing->function_totals, storing->run, metric_row, function,
                                    rollup->calls, rollup->outermost, rollup->self, rollup->total,
                                    rollup->estimated);
}

/* A pid or tid is stored as an integer if that prints the same, so "007" stays text. */
static struct profdb_sql_value id_value(struct profdb_text id)
{
    int64_t number;
    bool plain = profdb_text_is(id, "0") || (id.length && *id.data != '0' && *id.data != '+');
    return plain && profdb_number_integer(id, &number) ? profdb_sql_integer(number)
                                                       : profdb_sql_optional(id);
}

static profdb_error *store_threads(struct profdb_storing *storing)
{
    const struct profdb_catalog *catalog = storing->catalog;
    PROFDB_AUTO(bulk)
    struct profdb_bulk rows = {.db = storing->db, .sql = profdb_sql_store_insert_thread};
    for (size_t i = 0; i < catalog->lanes.count; i++) {
        const struct profdb_new_lane *lane = &catalog->lanes.items[i];
        if (!lane->row)
            continue;
        uint32_t process =
            profdb_map_get(&catalog->process_names, profdb_map_pair(lane->source, lane->pid));
        PROFDB_TRY(PROFDB_BULK_ADD(
            &rows, profdb_sql_integer(lane->row), profdb_sql_integer(storing->run),
            profdb_sql_integer(lane->source ? lane->source : PROFDB_UNKNOWN),
            id_value(profdb_catalog_text(catalog, lane->pid)),
            id_value(profdb_catalog_text(catalog, lane->tid)),
            profdb_sql_optional(profdb_catalog_text(catalog, lane->name)),
            profdb_sql_optional(profdb_catalog_text(catalog, process)),
            profdb_sql_integer(lane->number), profdb_sql_integer(lane->async),
            profdb_sql_integer(lane->first_call), profdb_sql_integer(lane->last_call),
            profdb_sql_integer(lane->inherited ? lane->inherited : PROFDB_UNKNOWN)));
    }
    return profdb_bulk_flush(&rows);
}

profdb_error *profdb_storing_finish(struct profdb_storing *storing)
{
    struct profdb_catalog *catalog = storing->catalog;
    struct profdb_sql_value run = profdb_sql_integer(storing->run);
    for (uint32_t i = 0; i < catalog->sources.count; i++) {
        struct profdb_catalog_source source = catalog->sources.items[i];
        PROFDB_TRY(PROFDB_EXECUTE(
            storing->db, profdb_sql_store_insert_source, run, profdb_sql_integer(i + 1),
            profdb_sql_text(profdb_catalog_text(catalog, source.path)),
            profdb_sql_text(profdb_catalog_text(catalog, source.format)),
            profdb_sql_optional(profdb_catalog_text(catalog, source.calibration))));
    }
    for (uint32_t i = 0; i < catalog->metrics.count; i++) {
        struct profdb_catalog_metric metric = catalog->metrics.items[i];
        PROFDB_TRY(PROFDB_EXECUTE(storing->db, profdb_sql_store_insert_metric,
                                  profdb_sql_integer(profdb_storing_metric(storing, i)), run,
                                  profdb_sql_text(profdb_catalog_text(catalog, metric.name)),
                                  profdb_sql_text(profdb_catalog_text(catalog, metric.unit)),
                                  profdb_sql_integer(storing->totals[i])));
    }
    for (uint32_t i = 0; i < catalog->repairs.all.count; i++) {
        struct profdb_repair *repair = &catalog->repairs.all.items[i];
        repair->what = profdb_intern_text(&catalog->repairs.descriptions, i).data;
        PROFDB_TRY(PROFDB_EXECUTE(storing->db, profdb_sql_store_insert_repair, run,
                                  profdb_sql_text(profdb_text_of(repair->what)),
                                  profdb_sql_integer(repair->count),
                                  profdb_sql_integer(repair->routine)));
    }
    PROFDB_TRY(store_threads(storing));
    PROFDB_TRY(profdb_bulk_flush(&storing->function_totals));
    return profdb_bulk_flush(&storing->group_totals);
}
