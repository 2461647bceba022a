/* Each function is an eponymous virtual table, whose hidden columns are its arguments. A scan runs
 * the report, and finds each of its own columns in the result by name. */
#include "extension/functions.h"

#include "base/buffer.h"
#include "query/result.h"
#include "sql/extension.h"

#include <profdb/report.h>

enum {
    MAX_COLUMNS = 20,
    MAX_ARGUMENTS = 3,
};

struct function {
    const char *name; /* that of the report, after "profdb_" */
    bool takes_key;
    const char *columns; /* `position` and `parent` are made here; the rest are the report's */
};

#define FUNCTION "name,file,line,library,"
#define TREE "position,parent,depth," FUNCTION "calls,self,total,estimated,others"
#define CALLS "position,id," FUNCTION "thread,start,duration,self,total,attrs,others,parent,depth"

static const struct function functions[] = {
    {"profdb_top", false, "position," FUNCTION "calls,outermost,self,total,estimated,others"},
    {"profdb_tree", false, TREE},
    {"profdb_callers", false, TREE},
    {"profdb_breakdown", true,
     "position,name,value,low,high,calls,numeric,self,total,min,mean,p50,p95,p99,max,others"},
    {"profdb_calls", false, CALLS},
    {"profdb_backtrace", false, CALLS},
    {"profdb_diff", false,
     "position,parent,depth," FUNCTION
     "old_calls,calls,old_self,self,old_total,total,change,estimated,others,regressed,spread"},
    {"profdb_explain", false, "position,selector,calls,mean,rest_mean,excess,callee,estimated"},
    {"profdb_growth", true,
     "position," FUNCTION "exponent,fit,total,projected,shape,low,high,estimated,others"},
    {"profdb_repeats", false, "position," FUNCTION "calls,distinct,repeated,total,others"},
};

struct table {
    sqlite3_vtab base;
    sqlite3 *sqlite;
    profdb *owner;
    profdb *borrowed; /* where there is no owner; it keeps what it has read between statements */
    const struct function *function;
    struct profdb_text columns[MAX_COLUMNS];
    int column_count; /* the arguments follow */
    int argument_count;
};

struct cursor {
    sqlite3_vtab_cursor base;
    char *arguments[MAX_ARGUMENTS]; /* the selector, any key, then the options; NULL if left out */
    bool asked;                     /* the arguments are those of a scan that began well */
    profdb_result *result;
    int sources[MAX_COLUMNS];    /* each column's place in the result, or -1 */
    PROFDB_ARRAY(int64_t) above; /* the positions of the latest row and its ancestors, by depth */
    int64_t position;            /* from 1 */
    bool ended;
    struct profdb_value row[MAX_COLUMNS];
    /* The inner side of a join is scanned again and again. From its second scan it is replayed. */
    bool replaying;
    PROFDB_ARRAY(struct profdb_value) kept; /* row after row, with texts of their own */
};

static struct table *table_of(const struct cursor *cursor)
{
    return (struct table *)cursor->base.pVtab;
}

/* Takes the error. */
static int status_of(struct table *table, profdb_error *error)
{
    PROFDB_AUTO(error) profdb_error *err = error;
    if (!err)
        return SQLITE_OK;
    if (profdb_error_code(err) == PROFDB_ERROR_MEMORY)
        return SQLITE_NOMEM;
    sqlite3_free(table->base.zErrMsg);
    table->base.zErrMsg =
        sqlite3_mprintf("%s: %s", table->function->name, profdb_error_message(err));
    switch (profdb_error_code(err)) {
    case PROFDB_ERROR_CANCELLED:
        return SQLITE_INTERRUPT;
    case PROFDB_ERROR_SYSTEM:
        return SQLITE_IOERR;
    default:
        return SQLITE_ERROR;
    }
}

/* ---- Tables ---- */

static int connect_table(sqlite3 *sqlite, void *context, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message)
{
    (void)argc, (void)message;
    const struct function *function = functions;
    while (strcmp(function->name, argv[0]) != 0) /* the name that its module was given */
        function++;
    PROFDB_AUTO(buffer) struct profdb_buffer declaration = {0};
    profdb_buffer_puts(&declaration, "CREATE TABLE x(");
    for (struct profdb_text rest = profdb_text_of(function->columns), name;
         profdb_text_field(&rest, ',', &name);)
        profdb_buffer_printf(&declaration, "\"%.*s\", ", (int)name.length, name.data);
    profdb_buffer_printf(&declaration, "%s HIDDEN, %s options HIDDEN)",
                         strstr(function->columns, "selector") ? "selection" : "selector",
                         function->takes_key ? "key HIDDEN," : "");
    PROFDB_AUTO(memory) struct table *table = calloc(1, sizeof *table);
    if (!table || declaration.failed)
        return SQLITE_NOMEM;
    int status = sqlite3_declare_vtab(sqlite, declaration.data);
    if (status != SQLITE_OK)
        return status;
    sqlite3_vtab_config(sqlite, SQLITE_VTAB_DIRECTONLY);

    table->sqlite = sqlite;
    table->owner = context;
    table->function = function;
    table->argument_count = 2 + function->takes_key;
    struct profdb_text names = profdb_text_of(function->columns);
    while (profdb_text_field(&names, ',', &table->columns[table->column_count]))
        table->column_count++;
    *out = &PROFDB_MOVE(table)->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    profdb_close(((struct table *)table)->borrowed);
    free(table);
    return SQLITE_OK;
}

/* The plan's number has a bit for each argument that was given. */
static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    struct table *table = (struct table *)base;
    int given = 0;
    for (int argument = 0; argument < table->argument_count; argument++) {
        int usable = -1;
        bool named = false;
        for (int i = 0; i < plan->nConstraint; i++) {
            const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
            if (constraint->iColumn != table->column_count + argument ||
                constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
                continue;
            named = true;
            usable = constraint->usable ? i : usable;
        }
        if (!named)
            continue;
        if (usable < 0)
            return SQLITE_CONSTRAINT; /* it comes from a table that this order reads later */
        plan->aConstraintUsage[usable].argvIndex = ++given;
        plan->aConstraintUsage[usable].omit = true;
        plan->idxNum |= 1 << argument;
    }
    /* It is costly to start, so SQLite should put it outermost in a join. */
    plan->estimatedCost = 1e9;
    plan->estimatedRows = 100;
    return SQLITE_OK;
}

/* ---- Cursors ---- */

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    struct cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *out = &cursor->base;
    return SQLITE_OK;
}

static void forget_answer(struct cursor *cursor)
{
    profdb_result_free(PROFDB_MOVE(cursor->result));
    for (size_t i = 0; i < cursor->kept.count; i++)
        free((char *)cursor->kept.items[i].text);
    cursor->kept.count = cursor->above.count = 0;
    cursor->asked = cursor->replaying = false;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    forget_answer(cursor);
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        free(cursor->arguments[i]);
    free(cursor->above.items);
    free(cursor->kept.items);
    free(cursor);
    return SQLITE_OK;
}

static bool takes_list(const char *name)
{
    const struct profdb_option *option;
    for (size_t i = 0; (option = profdb_option_at(NULL, i)); i++)
        if (strcmp(option->name, name) == 0)
            return option->type == PROFDB_OPTION_LIST;
    return false;
}

static profdb_error *set_options(profdb *db, const char *json, struct profdb_query *query)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_extension_options, &stmt));
    PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_text(profdb_text_of(json))));
    while (PROFDB_TRY_ROW(db, stmt)) {
        if (sqlite3_column_type(stmt, 0) != SQLITE_TEXT)
            return PROFDB_BAD_USAGE(
                "the options must be a JSON object, such as '{\"run\": 2, \"by\": \"file\"}'");
        bool is_null = sqlite3_column_type(stmt, 1) == SQLITE_NULL,
             in_list = sqlite3_column_int(stmt, 3);
        const char *name = (const char *)sqlite3_column_text(stmt, 0);
        const char *value = (const char *)sqlite3_column_text(stmt, 1);
        if (!name || (!value && !is_null))
            return profdb_error_no_memory();
        if (value || !in_list)
            PROFDB_TRY(profdb_query_set(query, name, value));
        if (sqlite3_column_int(stmt, 2) || (in_list && !takes_list(name)))
            return PROFDB_BAD_USAGE("`%s` takes %s", name,
                                    takes_list(name) ? "a string, or a list of them" : "one value");
    }
    return NULL;
}

static profdb_error *run_report(struct cursor *cursor)
{
    struct table *table = table_of(cursor);
    const struct function *function = table->function;
    if (!table->owner)
        PROFDB_TRY(profdb_database_borrow(table->sqlite, &table->borrowed));
    profdb *db = table->owner ? table->owner : table->borrowed;
    __attribute__((cleanup(profdb_query_clear))) struct profdb_query query = {.size = sizeof query};
    const char *options = cursor->arguments[table->argument_count - 1];
    if (options)
        PROFDB_TRY(set_options(db, options, &query));
    if (cursor->arguments[0])
        query.selector = cursor->arguments[0];
    if (function->takes_key && cursor->arguments[1])
        query.key = cursor->arguments[1];
    PROFDB_TRY(profdb_report(db, function->name + strlen("profdb_"), &query, &cursor->result));

    const struct profdb_summary *summary = profdb_result_summary(cursor->result);
    for (int column = 0; column < table->column_count; column++) {
        cursor->sources[column] = -1;
        for (size_t i = 0; i < summary->column_count; i++)
            if (profdb_text_is(table->columns[column], summary->columns[i].name))
                cursor->sources[column] = (int)i;
    }
    return NULL;
}

/* A column that the result lacks. */
static struct profdb_value derived_value(const struct cursor *cursor, struct profdb_text column,
                                         const struct profdb_row *row)
{
    if (profdb_text_is(column, "position"))
        return profdb_value_integer(cursor->position);
    if (profdb_text_is(column, "parent") && row->depth > 0)
        return profdb_value_integer(cursor->above.items[row->depth - 1]);
    if (profdb_text_is(column, "estimated"))
        return profdb_value_boolean(row->estimated);
    return profdb_value_text(NULL);
}

static profdb_error *read_row(struct cursor *cursor)
{
    const struct table *table = table_of(cursor);
    const struct profdb_row *row;
    PROFDB_TRY(profdb_result_next(cursor->result, &row));
    cursor->position++;
    cursor->ended = !row;
    if (!row)
        return NULL;
    PROFDB_TRY(PROFDB_EXTEND(&cursor->above, (size_t)row->depth + 1));
    cursor->above.items[row->depth] = cursor->position;
    for (int i = 0; i < table->column_count; i++)
        cursor->row[i] = cursor->sources[i] < 0 ? derived_value(cursor, table->columns[i], row)
                                                : row->values[cursor->sources[i]];
    return NULL;
}

static profdb_error *keep_rows(struct cursor *cursor)
{
    PROFDB_TRY(read_row(cursor));
    while (!cursor->ended) {
        for (int i = 0; i < table_of(cursor)->column_count; i++) {
            struct profdb_value value = cursor->row[i];
            bool has_text = value.type == PROFDB_TEXT || value.type == PROFDB_JSON;
            PROFDB_TRY(PROFDB_RESERVE(&cursor->kept, cursor->kept.count + 1));
            value.text = has_text ? strdup(value.text) : NULL;
            if (has_text && !value.text)
                return profdb_error_no_memory();
            cursor->kept.items[cursor->kept.count++] = value;
        }
        PROFDB_TRY(read_row(cursor));
    }
    cursor->replaying = true;
    return NULL;
}

static profdb_error *advance(struct cursor *cursor)
{
    if (!cursor->replaying)
        return read_row(cursor);
    size_t read = (size_t)cursor->position++ * (size_t)table_of(cursor)->column_count;
    cursor->ended = read == cursor->kept.count;
    return NULL;
}

/* Clears `asked` if any argument differs from that of the previous scan. */
static profdb_error *read_arguments(struct cursor *cursor, int given, sqlite3_value **values)
{
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        sqlite3_value *value = given & 1 << i ? *values++ : NULL;
        bool present = value && sqlite3_value_type(value) != SQLITE_NULL;
        const char *text = present ? (const char *)sqlite3_value_text(value) : NULL;
        PROFDB_AUTO(memory) char *old = cursor->arguments[i];
        const char *new = cursor->arguments[i] = text ? strdup(text) : NULL;
        if (present && !new)
            return profdb_error_no_memory();
        cursor->asked &= old && new ? strcmp(old, new) == 0 : old == new;
    }
    return NULL;
}

static profdb_error *start_scan(struct cursor *cursor, int given, sqlite3_value **values)
{
    PROFDB_TRY(read_arguments(cursor, given, values));
    bool repeated = cursor->asked;
    if (!repeated || !cursor->replaying) {
        forget_answer(cursor);
        cursor->position = 0;
        PROFDB_TRY(run_report(cursor));
        if (repeated)
            PROFDB_TRY(keep_rows(cursor));
    }
    cursor->asked = true;
    cursor->position = 0;
    return advance(cursor);
}

static int filter(sqlite3_vtab_cursor *base, int given, const char *plan, int count,
                  sqlite3_value **values)
{
    (void)plan, (void)count;
    struct cursor *cursor = (struct cursor *)base;
    return status_of(table_of(cursor), start_scan(cursor, given, values));
}

static int next(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    return status_of(table_of(cursor), advance(cursor));
}

static int has_ended(sqlite3_vtab_cursor *base)
{
    return ((struct cursor *)base)->ended;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    int width = table_of(cursor)->column_count;
    const struct profdb_value *row =
        cursor->replaying ? &cursor->kept.items[(cursor->position - 1) * width] : cursor->row;
    struct profdb_value value =
        column < width ? row[column] : profdb_value_text(cursor->arguments[column - width]);
    if (value.type == PROFDB_INTEGER || value.type == PROFDB_BOOLEAN)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == PROFDB_REAL)
        sqlite3_result_double(context, value.real);
    else if (value.type != PROFDB_NULL)
        sqlite3_result_text(context, value.text, -1, SQLITE_TRANSIENT);
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = ((struct cursor *)base)->position;
    return SQLITE_OK;
}

int profdb_extension_add_functions(sqlite3 *sqlite, profdb *owner)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = plan_scan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = filter,
        .xNext = next,
        .xEof = has_ended,
        .xColumn = give_column,
        .xRowid = give_rowid,
    };
    int status = SQLITE_OK;
    for (size_t i = 0; i < PROFDB_COUNT(functions) && status == SQLITE_OK; i++)
        status = sqlite3_create_module(sqlite, functions[i].name, &module, owner);
    return status;
}
