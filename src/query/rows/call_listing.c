#include "query/rows/call_listing.h"

#include "sql/runs.h"

enum {
    MOST_ATTRS_BYTES = 1 << 20 /* no more rows join a vector that has so many */
};

enum column {
    ID,
    NAME,
    SOURCE,
    LINE,
    LIBRARY,
    THREAD,
    START,
    DURATION,
    SELF,
    TOTAL,
    ATTRS,
    OTHERS,
    PARENT,
    DEPTH
};

static const struct profdb_column columns[] = {
    [ID] = PROFDB_COLUMN("id", INTEGER),         [NAME] = PROFDB_COLUMN("name", TEXT),
    [SOURCE] = PROFDB_COLUMN("file", TEXT),      [LINE] = PROFDB_COLUMN("line", INTEGER),
    [LIBRARY] = PROFDB_COLUMN("library", TEXT),  [THREAD] = PROFDB_COLUMN("thread", TEXT),
    [START] = PROFDB_FIGURE("start", TIME),      [DURATION] = PROFDB_FIGURE("duration", TIME),
    [SELF] = PROFDB_FIGURE("self", COST),        [TOTAL] = PROFDB_FIGURE("total", COST),
    [ATTRS] = PROFDB_COLUMN("attrs", JSON),      [OTHERS] = PROFDB_COLUMN("others", BOOLEAN),
    [PARENT] = PROFDB_COLUMN("parent", INTEGER), [DEPTH] = PROFDB_COLUMN("depth", INTEGER),
};

/* One reading of the rows. */
struct reading {
    struct profdb_call_listing *rows;
    struct profdb_spool_reader *calls; /* NULL until the first row */
    int64_t given;
    struct profdb_buffer attrs;
    struct profdb_others_name others_name;
};

profdb_error *profdb_call_listing_new(const struct profdb_question *question, int64_t limit,
                                      struct profdb_call_listing **rows)
{
    PROFDB_TRY(PROFDB_NEW(
        *rows, .sorter = {.db = question->db, .limit = limit}, .others = PROFDB_NO_FIGURES,
        .parents.cursor = profdb_stripe_cursor(question->snapshot), .references = 1));
    (*rows)->question = question;
    return PROFDB_EXTEND(&(*rows)->own_function, question->functions->all.count);
}

void profdb_call_listing_free(struct profdb_call_listing *rows)
{
    if (!rows || --rows->references)
        return;
    profdb_row_sorter_cleanup(&rows->sorter);
    profdb_stripe_cursor_cleanup(&rows->parents.cursor);
    profdb_function_table_cleanup(&rows->functions);
    free(rows->own_function.items);
    profdb_intern_cleanup(&rows->thread_names);
    profdb_map_cleanup(&rows->name_by_thread);
    free(rows);
}

/* ---- Adding calls ---- */

static profdb_error *number_thread(struct profdb_call_listing *rows, int64_t *thread)
{
    uint32_t name = profdb_map_get(&rows->name_by_thread, (uint64_t)*thread);
    if (name == PROFDB_NONE) {
        profdb *db = rows->question->db;
        PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
        PROFDB_TRY(
            PROFDB_SELECT(db, profdb_sql_runs_thread_name, &stmt, profdb_sql_integer(*thread)));
        if (!PROFDB_TRY_ROW(db, stmt))
            return profdb_database_damaged(db, "a call has no thread");
        PROFDB_TRY(profdb_intern_add(&rows->thread_names, profdb_sql_column_text(stmt, 0), &name));
        PROFDB_TRY(profdb_map_put(&rows->name_by_thread, (uint64_t)*thread, name));
    }
    *thread = name;
    return NULL;
}

static profdb_error *number_function(struct profdb_call_listing *rows, int64_t *function)
{
    uint32_t *own = &rows->own_function.items[*function];
    if (!*own) {
        struct profdb_identity identity =
            profdb_function_table_get(rows->question->functions, (uint32_t)*function);
        PROFDB_TRY(profdb_function_table_add(&rows->functions, &identity, own));
        ++*own;
    }
    *function = *own - 1;
    return NULL;
}

profdb_error *profdb_call_listing_add(struct profdb_call_listing *rows, struct profdb_rank rank,
                                      const int64_t *fields, struct profdb_text attrs)
{
    if (profdb_row_sorter_drops(&rows->sorter, rank))
        return NULL;
    int64_t stored[PROFDB_CALL_FIELDS], *parent = &stored[PROFDB_CALL_PARENT];
    memcpy(stored, fields, sizeof stored);
    PROFDB_TRY(number_thread(rows, &stored[PROFDB_CALL_THREAD]));
    PROFDB_TRY(number_function(rows, &stored[PROFDB_CALL_FUNCTION]));
    if (*parent == PROFDB_UNKNOWN && fields[PROFDB_CALL_DEPTH])
        PROFDB_TRY(profdb_parent_find(&rows->parents, fields[PROFDB_CALL_ID], parent));
    /* The distance to the caller takes fewer bytes than its id. */
    *parent = *parent == PROFDB_UNKNOWN ? 0 : fields[PROFDB_CALL_ID] - *parent;
    return profdb_row_sorter_add(&rows->sorter, rank,
                                 &(struct profdb_sorted_row){stored, PROFDB_CALL_FIELDS, attrs});
}

/* ---- Reading rows ---- */

static profdb_error *take_call(struct reading *reading, struct profdb_sorted_row *call)
{
    const struct profdb_record *record;
    do {
        if (!reading->calls || !PROFDB_TRY_NEXT(profdb_spool_reader_next, reading->calls, &record))
            return profdb_error_new(PROFDB_ERROR_SYSTEM, "a temporary file lost rows");
        profdb_row_decode(record->payload, call);
    } while (!profdb_cut_keeps(&(struct profdb_cut){.least = reading->rows->least},
                               call->numbers[PROFDB_CALL_TOTAL]));
    return NULL;
}

static struct profdb_text unless_empty(const struct profdb_intern *texts, uint32_t text)
{
    struct profdb_text found = profdb_intern_text(texts, text);
    return (struct profdb_text){found.length ? found.data : NULL, found.length};
}

/* Its attributes get only their length, since the buffer that holds them may yet move. */
static void fill_call(struct reading *reading, const struct profdb_sorted_row *call,
                      union profdb_vector *vectors, size_t row)
{
    const int64_t *fields = call->numbers;
    const struct profdb_function_table *functions = &reading->rows->functions;
    const struct profdb_function_entry *entry = &functions->all.items[fields[PROFDB_CALL_FUNCTION]];
    int64_t id = fields[PROFDB_CALL_ID], distance = fields[PROFDB_CALL_PARENT];
    vectors[ID].integers[row] = id;
    vectors[NAME].texts[row] = profdb_intern_text(&functions->texts, entry->name);
    vectors[SOURCE].texts[row] = unless_empty(&functions->texts, entry->file);
    vectors[LINE].integers[row] = entry->line ?: PROFDB_UNKNOWN;
    vectors[LIBRARY].texts[row] = unless_empty(&functions->texts, entry->library);
    vectors[THREAD].texts[row] =
        unless_empty(&reading->rows->thread_names, (uint32_t)fields[PROFDB_CALL_THREAD]);
    vectors[START].integers[row] = fields[PROFDB_CALL_START];
    vectors[DURATION].integers[row] = fields[PROFDB_CALL_DURATION];
    vectors[SELF].integers[row] = fields[PROFDB_CALL_SELF];
    vectors[TOTAL].integers[row] = fields[PROFDB_CALL_TOTAL];
    vectors[ATTRS].texts[row] = (struct profdb_text){NULL, call->text.length};
    vectors[OTHERS].integers[row] = false;
    vectors[PARENT].integers[row] = distance ? id - distance : PROFDB_UNKNOWN;
    vectors[DEPTH].integers[row] = fields[PROFDB_CALL_DEPTH];
    if (!call->text.length)
        return;
    profdb_buffer_append(&reading->attrs, call->text);
    profdb_buffer_put(&reading->attrs, '\0');
}

static profdb_error *fill_calls(struct reading *reading, union profdb_vector *vectors, size_t *rows)
{
    int64_t fields[PROFDB_CALL_FIELDS] = {0};
    struct profdb_sorted_row call = {.numbers = fields, .count = PROFDB_CALL_FIELDS};
    size_t most = (size_t)MIN(reading->rows->to_show - reading->given, PROFDB_VECTOR_ROWS),
           count = 0;
    if (!reading->calls && reading->rows->sorter.spool)
        PROFDB_TRY(profdb_spool_reader_new(reading->rows->sorter.spool, &reading->calls));
    profdb_buffer_clear(&reading->attrs);
    for (; count < most && reading->attrs.length < MOST_ATTRS_BYTES; count++) {
        PROFDB_TRY(take_call(reading, &call));
        fill_call(reading, &call, vectors, count);
    }
    PROFDB_TRY(profdb_buffer_check(&reading->attrs));
    for (size_t i = 0, offset = 0; offset < reading->attrs.length; i++) {
        struct profdb_text *attrs = &vectors[ATTRS].texts[i];
        attrs->data = attrs->length ? reading->attrs.data + offset : NULL;
        offset += attrs->length + (attrs->length > 0);
    }
    *rows = count;
    return NULL;
}

static void fill_others(struct reading *reading, union profdb_vector *vectors)
{
    const struct profdb_figures *others = &reading->rows->others;
    for (size_t i = 0; i < PROFDB_COUNT(columns); i++) {
        if (columns[i].type >= PROFDB_TEXT)
            vectors[i].texts[0] = (struct profdb_text){0};
        else
            vectors[i].integers[0] = PROFDB_UNKNOWN;
    }
    vectors[NAME].texts[0] =
        profdb_text_of(profdb_cut_others_name(&reading->others_name, others->calls));
    vectors[SELF].integers[0] = others->self;
    vectors[TOTAL].integers[0] = others->total;
    vectors[OTHERS].integers[0] = true;
}

static int64_t count_rows(const struct profdb_call_listing *rows)
{
    return rows->to_show + (rows->others.calls > 0);
}

static profdb_error *next_vectors(void *context, union profdb_vector *vectors, size_t *rows)
{
    struct reading *reading = context;
    *rows = reading->given < count_rows(reading->rows);
    if (reading->given < reading->rows->to_show)
        PROFDB_TRY(fill_calls(reading, vectors, rows));
    else
        fill_others(reading, vectors);
    reading->given += (int64_t)*rows;
    return NULL;
}

static void free_reading(void *context)
{
    struct reading *reading = context;
    profdb_spool_reader_free(reading->calls);
    profdb_buffer_cleanup(&reading->attrs);
    profdb_call_listing_free(reading->rows);
    free(reading);
}

static profdb_error *copy_reading(void *context, struct profdb_stream *copy)
{
    struct reading *made;
    PROFDB_TRY(PROFDB_NEW(made, .rows = ((struct reading *)context)->rows));
    made->rows->references++;
    *copy = (struct profdb_stream){NULL,         free_reading,           made,
                                   copy_reading, count_rows(made->rows), next_vectors};
    return NULL;
}

profdb_error *profdb_call_listing_stream(struct profdb_call_listing *rows, const char *report,
                                         int64_t total, profdb_result **result)
{
    struct profdb_summary summary = {.report = report,
                                     .total = total,
                                     .columns = columns,
                                     .column_count = PROFDB_COUNT(columns)};
    profdb_stripe_cursor_cleanup(&rows->parents.cursor);
    rows->parents = (struct profdb_parent_finder){0};
    rows->least = rows->question->cut.least;
    PROFDB_AUTO(result) profdb_result *made = NULL;
    struct profdb_stream stream;
    PROFDB_TRY(profdb_row_sorter_sort(&rows->sorter));
    PROFDB_TRY(profdb_question_result(rows->question, summary, &made));
    PROFDB_TRY(copy_reading(&(struct reading){.rows = rows}, &stream));
    profdb_result_stream(made, stream);
    *result = PROFDB_MOVE(made);
    return NULL;
}
