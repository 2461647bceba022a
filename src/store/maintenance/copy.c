/* Functions and paths are found or added as in any import. The rows of each run are then copied as
 * they are, but for the ids in them, which are recognised by the names of their columns. */
#include "store/maintenance/copy.h"

#include "sql/copy.h"
#include "sql/store.h"
#include "store/database_path.h"
#include "store/packs/pack_rows.h"
#include "store/run/paths.h"
#include "store/sink.h"
#include "store/upgrade.h"

#include <profdb/maintenance.h>

enum {
    MAX_COLUMNS = 16
};

enum id_kind {
    FUNCTION,
    PATH,
    METRIC,
    THREAD,
    RUN, /* the kinds before this one are numbered in a map */
    CALL,
    BLOCK,
    NO_ID,
};

/* The copying of all the files. */
struct job {
    profdb *db;
    struct profdb_task task;
    struct profdb_buffer name, labels;
    int64_t first_run, last_run; /* made in one transaction, so no other run is between */
};

/* The copying of one file. */
struct copying {
    struct job *job;
    profdb *source;
    struct profdb_catalog catalog;
    struct profdb_storing storing;
    struct profdb_paths paths;
    struct profdb_path_rows path_rows;
    struct profdb_map numbers[RUN]; /* for each kind, from the source's ids to 0, 1, 2... */
    int64_t call_shift;             /* a whole number of blocks */
};

static void profdb_job_cleanup(struct job *job)
{
    profdb_buffer_cleanup(&job->name);
    profdb_buffer_cleanup(&job->labels);
}

static void profdb_copying_cleanup(struct copying *copying)
{
    for (int kind = 0; kind < RUN; kind++)
        profdb_map_cleanup(&copying->numbers[kind]);
    profdb_path_rows_cleanup(&copying->path_rows);
    profdb_paths_cleanup(&copying->paths);
    profdb_storing_cleanup(&copying->storing);
    profdb_catalog_cleanup(&copying->catalog);
}

/* ---- Functions and paths ---- */

static uint32_t number_in(const struct copying *copying, enum id_kind kind, sqlite3_stmt *stmt,
                          int column)
{
    return profdb_map_get(&copying->numbers[kind],
                          (uint64_t)profdb_sql_column_integer(stmt, column));
}

static profdb_error *read_functions(profdb *source, sqlite3_stmt *stmt, void *context)
{
    struct copying *copying = context;
    while (PROFDB_TRY_ROW(source, stmt)) {
        struct profdb_identity identity = {.name = profdb_sql_column_text(stmt, 1),
                                           .file = profdb_sql_column_text(stmt, 2),
                                           .line = sqlite3_column_int64(stmt, 3),
                                           .library = profdb_sql_column_text(stmt, 4)};
        uint32_t function;
        PROFDB_TRY(profdb_catalog_function(&copying->catalog, &identity, &function));
        PROFDB_TRY(profdb_map_put(&copying->numbers[FUNCTION],
                                  (uint64_t)sqlite3_column_int64(stmt, 0), function));
    }
    return NULL;
}

/* The check has found that every function exists, and that parents come first. */
static profdb_error *read_paths(profdb *source, sqlite3_stmt *stmt, void *context)
{
    struct copying *copying = context;
    while (PROFDB_TRY_ROW(source, stmt)) {
        uint32_t path, function = number_in(copying, FUNCTION, stmt, 2);
        if (function == PROFDB_NONE)
            return profdb_database_damaged(source, "a path has no function");
        PROFDB_TRY(profdb_paths_child(&copying->paths, number_in(copying, PATH, stmt, 1), function,
                                      &path));
        PROFDB_TRY(
            profdb_map_put(&copying->numbers[PATH], (uint64_t)sqlite3_column_int64(stmt, 0), path));
    }
    return NULL;
}

/* ---- Rows ---- */

static enum id_kind kind_of_column(struct profdb_text table, const char *column)
{
    static const struct {
        const char *name;
        enum id_kind kind;
    } ids[] = {{"function", FUNCTION}, {"caller", FUNCTION}, {"callee", FUNCTION}, {"path", PATH},
               {"metric", METRIC},     {"thread", THREAD},   {"run", RUN},         {"call", CALL},
               {"first_call", CALL},   {"last_call", CALL},  {"block", BLOCK}};
    struct profdb_text name = strcmp(column, "id") == 0 ? table : profdb_text_of(column);
    for (size_t i = 0; i < PROFDB_COUNT(ids); i++)
        if (profdb_text_is(name, ids[i].name))
            return ids[i].kind;
    return NO_ID;
}

/* Metrics and threads are numbered as they are met, which is in their own tables. */
static profdb_error *renumber(struct copying *copying, enum id_kind kind, int64_t *id)
{
    struct profdb_map *numbers = &copying->numbers[kind];
    if ((kind == FUNCTION || kind == PATH) && profdb_map_get(numbers, (uint64_t)*id) == PROFDB_NONE)
        return profdb_database_damaged(copying->source, "a function or a path is missing");
    uint32_t number;
    PROFDB_TRY(profdb_map_number(numbers, (uint64_t)*id, &number));
    if (kind == FUNCTION)
        return profdb_storing_function(&copying->storing, number, id);
    *id = kind == PATH     ? copying->path_rows.ids.items[number]
          : kind == METRIC ? copying->storing.first_metric + number
                           : copying->storing.last_thread + 1 + number;
    return NULL;
}

static profdb_error *read_value(struct copying *copying, sqlite3_stmt *stmt, int column,
                                enum id_kind kind, struct profdb_sql_value *value)
{
    *value = (struct profdb_sql_value){.type = sqlite3_column_type(stmt, column)};
    if (value->type == SQLITE_FLOAT)
        return profdb_database_damaged(copying->source, "a thread's id is a fraction");
    if (value->type == SQLITE_TEXT || value->type == SQLITE_BLOB)
        value->bytes = profdb_sql_column_text(stmt, column);
    if (value->type != SQLITE_INTEGER)
        return NULL;
    value->integer = sqlite3_column_int64(stmt, column);
    if (kind < RUN)
        return renumber(copying, kind, &value->integer);
    if (kind == RUN)
        value->integer = copying->job->last_run;
    else if (kind == CALL)
        value->integer += copying->call_shift;
    else if (kind == BLOCK)
        value->integer += copying->call_shift / PROFDB_BLOCK_SIZE;
    return NULL;
}

/* Makes the INSERT for the rows of one query of profdb_sql_copy_rows, given its first row. The
 * table's name is ours, and the columns go by position, so no text of the source is pasted. */
static profdb_error *plan_insert(struct copying *copying, sqlite3_stmt *stmt,
                                 struct profdb_buffer *sql, enum id_kind kinds[MAX_COLUMNS])
{
    struct profdb_text table = profdb_sql_column_text(stmt, 0);
    if (sqlite3_column_count(stmt) > MAX_COLUMNS)
        return profdb_database_damaged(copying->source, "a table has columns that are not ours");
    profdb_buffer_printf(sql, "INSERT OR FAIL INTO %.*s VALUES ", PROFDB_SHOW(table));
    for (int i = 1; i < sqlite3_column_count(stmt); i++) {
        const char *column = sqlite3_column_name(stmt, i);
        if (!column)
            return profdb_error_no_memory();
        kinds[i] = kind_of_column(table, column);
        profdb_buffer_puts(sql, i == 1 ? "(?" : ",?");
    }
    /* A file of format 1 lacks the last columns of some tables. */
    PROFDB_AUTO(stmt) sqlite3_stmt *ours = NULL;
    int64_t columns;
    PROFDB_TRY(PROFDB_SELECT(copying->storing.db, profdb_sql_copy_column_count, &ours,
                             profdb_sql_text(table)));
    PROFDB_TRY(profdb_sql_first(copying->storing.db, ours, &columns));
    for (int i = sqlite3_column_count(stmt); i <= columns && copying->source->format == 1; i++)
        profdb_buffer_puts(sql, ",NULL");
    profdb_buffer_put(sql, ')');
    return profdb_buffer_check(sql);
}

static profdb_error *copy_rows(profdb *source, sqlite3_stmt *stmt, void *context)
{
    struct copying *copying = context;
    if (!PROFDB_TRY_ROW(source, stmt))
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer sql = {0};
    enum id_kind kinds[MAX_COLUMNS] = {0};
    PROFDB_TRY(plan_insert(copying, stmt, &sql, kinds));

    PROFDB_AUTO(bulk) struct profdb_bulk bulk = {.db = copying->storing.db, .sql = sql.data};
    int columns = sqlite3_column_count(stmt);
    bool are_calls = kinds[1] == CALL;
    do {
        struct profdb_sql_value values[MAX_COLUMNS];
        for (int i = 1; i < columns; i++)
            PROFDB_TRY(read_value(copying, stmt, i, kinds[i], &values[i]));
        PROFDB_TRY(profdb_bulk_add(&bulk, values + 1, (size_t)columns - 1));
        copying->job->task.progress.done += are_calls;
        PROFDB_TRY(profdb_task_poll(&copying->job->task));
    } while (PROFDB_TRY_ROW(source, stmt));
    return profdb_bulk_flush(&bulk);
}

/* ---- Runs ---- */

/* Moves a run's range of calls to blocks that were never used. */
static profdb_error *place_calls(struct copying *copying, int64_t *first, int64_t *last)
{
    profdb *db = copying->storing.db;
    int64_t block;
    PROFDB_TRY(profdb_storing_last_id(db, profdb_sql_store_next_block, &block));
    copying->call_shift = (block << PROFDB_BLOCK_BITS) + 1 - *first;
    *first += copying->call_shift;
    *last += copying->call_shift;
    return PROFDB_EXECUTE(db, profdb_sql_store_set_next_block,
                          profdb_sql_integer((*last >> PROFDB_BLOCK_BITS) + 1));
}

static profdb_error *copy_run(struct copying *copying, sqlite3_stmt *run)
{
    struct job *job = copying->job;
    int64_t first = profdb_sql_column_integer(run, 7), last = profdb_sql_column_integer(run, 8);
    if (first != PROFDB_UNKNOWN)
        PROFDB_TRY(place_calls(copying, &first, &last));
    PROFDB_TRY(PROFDB_EXECUTE(job->db, profdb_sql_copy_insert_run,
                              profdb_sql_text(job->name.length ? profdb_buffer_text(&job->name)
                                                               : profdb_sql_column_text(run, 1)),
                              profdb_sql_text(profdb_sql_column_text(run, 2)),
                              profdb_sql_text(profdb_sql_column_text(run, 3)),
                              profdb_sql_text(profdb_sql_column_text(run, 4)),
                              profdb_sql_text(profdb_buffer_text(&job->labels)),
                              profdb_sql_integer(profdb_sql_column_integer(run, 5)),
                              profdb_sql_integer(profdb_sql_column_integer(run, 6)),
                              profdb_sql_integer(first), profdb_sql_integer(last)));
    job->last_run = sqlite3_last_insert_rowid(job->db->sqlite);
    if (!job->first_run)
        job->first_run = job->last_run;
    PROFDB_TRY(profdb_sql_for_each(copying->source, profdb_sql_copy_rows,
                                   sqlite3_column_int64(run, 0), copy_rows, copying));
    if (copying->source->format > 1)
        PROFDB_TRY(profdb_sql_for_each(copying->source, profdb_sql_copy_samples,
                                       sqlite3_column_int64(run, 0), copy_rows, copying));
    /* Packs hold ids of paths and functions, so they are made again. */
    if (first != PROFDB_UNKNOWN)
        PROFDB_TRY(profdb_pack_stored_calls(job->db, first, last, job->db, &job->task, false));
    return profdb_task_report(&job->task);
}

static profdb_error *copy_runs(profdb *source, sqlite3_stmt *stmt, void *context)
{
    if (!PROFDB_TRY_ROW(source, stmt))
        return PROFDB_BAD_INPUT("%s holds no runs", source->path);
    do
        PROFDB_TRY(copy_run(context, stmt));
    while (PROFDB_TRY_ROW(source, stmt));
    return NULL;
}

/* ---- Files ---- */

/* The check of a file is reported as the start of storing it. */
static bool report_check(void *context, const struct profdb_progress *progress)
{
    struct profdb_task *task = context;
    task->progress.total = progress->total;
    PROFDB_AUTO(error) profdb_error *cancelled = profdb_task_report(task);
    return !cancelled;
}

static profdb_error *refuse_itself(const profdb *db, const char *path)
{
    struct stat other;
    if (stat(path, &other) != 0 || !profdb_database_is_file(db, &other))
        return NULL;
    return PROFDB_BAD_USAGE("%s is the database itself; name another file to copy runs from", path);
}

static profdb_error *copy_file(struct job *job, const char *path)
{
    PROFDB_TRY(refuse_itself(job->db, path));
    struct profdb_open_options open_options = job->db->options;
    open_options.size = sizeof open_options;
    open_options.mode = PROFDB_READ;
    PROFDB_AUTO(database) profdb *source = NULL;
    PROFDB_TRY(profdb_open(path, &open_options, &source));
    PROFDB_AUTO(transaction) struct profdb_transaction reading = {0};
    PROFDB_TRY(profdb_transaction_read(source, &reading));

    PROFDB_AUTO(copying)
    struct copying copying = {.job = job, .source = source, .storing.db = job->db};
    job->task.progress = (struct profdb_progress){.stage = PROFDB_STAGE_STORING};
    struct profdb_maintenance_options checking = {sizeof checking, report_check, &job->task};
    PROFDB_TRY(profdb_check(source, &checking));

    PROFDB_TRY(profdb_sql_for_each(source, profdb_sql_copy_functions, 0, read_functions, &copying));
    PROFDB_TRY(profdb_sql_for_each(source, profdb_sql_copy_paths, 0, read_paths, &copying));
    PROFDB_TRY(profdb_storing_begin(&copying.storing, &copying.catalog, &job->task));
    PROFDB_TRY(profdb_path_rows_begin(&copying.path_rows, &copying.storing));
    PROFDB_TRY(profdb_path_rows_finish(&copying.path_rows, &copying.paths));
    return profdb_sql_for_each(source, profdb_sql_copy_runs, 0, copy_runs, &copying);
}

profdb_error *profdb_copy_runs(profdb *db, const char *const *paths,
                               const struct profdb_import_options *options, int64_t *last_run)
{
    struct profdb_import_options given = {0};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&given, options));
    PROFDB_AUTO(job)
    struct job job = {db, .task = {.on_progress = given.on_progress, .context = given.context}};
    db->run_begun = true;
    profdb_buffer_append_utf8(&job.name, profdb_text_of(given.name));
    PROFDB_TRY(profdb_buffer_check(&job.name));
    PROFDB_TRY(profdb_labels_to_json(given.labels, &job.labels));

    PROFDB_AUTO(transaction) struct profdb_transaction change = {0};
    PROFDB_TRY(profdb_transaction_write(db, &change));
    PROFDB_TRY(profdb_upgrade_within(db, &job.task));
    for (; *paths; paths++)
        PROFDB_TRY(copy_file(&job, *paths));
    PROFDB_TRY(profdb_transaction_commit(&change));
    for (int64_t run = job.first_run; given.on_copy && run && run <= job.last_run; run++)
        given.on_copy(given.context, run);
    if (last_run)
        *last_run = job.last_run;
    return NULL;
}
