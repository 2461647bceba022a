#include "query/result.h"

#include "base/array.h"
#include "base/buffer.h"
#include "store/handle.h"

#include <stdio.h>

/* The columns that profdb_row repeats. */
enum member {
    NAME,
    FILE_NAME,
    LIBRARY,
    LINE,
    ID,
    DEPTH,
    CALLS,
    SELF,
    TOTAL,
    ESTIMATED,
    OTHERS
};

static const char *const member_names[] = {"name",  "file",      "library", "line",
                                           "id",    "depth",     "calls",   "self",
                                           "total", "estimated", "others"};

/* A value of an appended row. Its text is an offset into the result's `texts`. */
struct cell {
    enum profdb_type type;
    union {
        int64_t integer;
        double real;
        size_t text;
    };
};

struct profdb_result {
    struct profdb_summary summary;
    PROFDB_ARRAY(char *) strings; /* all that the summary points to */
    PROFDB_ARRAY(const char *) notes;
    struct profdb_column *columns;
    size_t members[PROFDB_COUNT(member_names)]; /* the column of each */

    PROFDB_ARRAY(struct cell) cells;
    struct profdb_buffer texts;
    PROFDB_ARRAY(bool) last_sibling; /* one for each appended row */
    PROFDB_ARRAY(size_t) branch;     /* the latest appended row at each depth */
    size_t next_row;

    struct profdb_stream stream;
    union profdb_vector *vectors; /* NULL until a stream of them is read */
    size_t vector_row, vector_rows;
    void *owned;
    void (*free_owned)(void *owned);
    struct profdb_task task;
    const char *folder;
    profdb *locked;
    bool begun, ended;

    struct profdb_value *values; /* with one more, always null, for columns that do not exist */
    struct profdb_row row;
};

/* Takes a string from malloc, or NULL where that failed, and frees it with the result. */
static profdb_error *keep(profdb_result *result, char *string)
{
    profdb_error *err = string ? PROFDB_PUSH(&result->strings, string) : profdb_error_no_memory();
    if (err)
        free(string);
    return err;
}

static profdb_error *copy_string(profdb_result *result, const char *string, const char **copy)
{
    if (string) {
        char *made = strdup(string);
        PROFDB_TRY(keep(result, made));
        *copy = made;
    }
    return NULL;
}

/* The column count where there is none of that name. */
static size_t find_column(const profdb_result *result, const char *name)
{
    size_t column = 0;
    while (column < result->summary.column_count && strcmp(result->columns[column].name, name) != 0)
        column++;
    return column;
}

static profdb_error *copy_columns(profdb_result *result, const struct profdb_summary *summary)
{
    PROFDB_TRY(PROFDB_ALLOCATE(result->columns, summary->column_count));
    PROFDB_TRY(PROFDB_ALLOCATE(result->values, summary->column_count));
    for (size_t i = 0; i < summary->column_count; i++) {
        result->columns[i] = summary->columns[i];
        PROFDB_TRY(copy_string(result, summary->columns[i].name, &result->columns[i].name));
    }
    result->summary.columns = result->columns;
    result->summary.column_count = summary->column_count;
    for (size_t i = 0; i < PROFDB_COUNT(member_names); i++)
        result->members[i] = find_column(result, member_names[i]);
    if (!summary->is_tree)
        result->members[DEPTH] = summary->column_count;
    return NULL;
}

profdb_error *profdb_result_new(const struct profdb_summary *summary, profdb_result **result)
{
    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(
        PROFDB_NEW(made, .summary.total = summary->total, .summary.old_total = summary->old_total,
                   .summary.regressions = summary->regressions, .summary.is_tree = summary->is_tree,
                   .summary.per_call = summary->per_call, .summary.row_count = PROFDB_UNKNOWN));
    PROFDB_TRY(copy_string(made, summary->command, &made->summary.command));
    PROFDB_TRY(copy_string(made, summary->keys, &made->summary.keys));
    PROFDB_TRY(copy_string(made, summary->report, &made->summary.report));
    PROFDB_TRY(copy_string(made, summary->metric, &made->summary.metric));
    PROFDB_TRY(copy_string(made, summary->unit, &made->summary.unit));
    PROFDB_TRY(copy_columns(made, summary));
    for (size_t i = 0; i < summary->note_count; i++)
        PROFDB_TRY(profdb_result_note(made, "%s", summary->notes[i]));
    *result = PROFDB_MOVE(made);
    return NULL;
}

profdb_error *profdb_result_note(profdb_result *result, const char *format, ...)
{
    char *note;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&note, format, arguments);
    va_end(arguments);
    if (length < 0)
        return profdb_error_no_memory();
    PROFDB_TRY(keep(result, note));
    PROFDB_TRY(PROFDB_PUSH(&result->notes, note));
    result->summary.notes = result->notes.items;
    result->summary.note_count = result->notes.count;
    return NULL;
}

profdb_error *profdb_result_add_notes(profdb_result *result, const struct profdb_intern *notes)
{
    for (uint32_t i = 0; i < profdb_intern_count(notes); i++)
        PROFDB_TRY(profdb_result_note(result, "%s", profdb_intern_text(notes, i).data));
    return NULL;
}

static bool has_text(enum profdb_type type)
{
    return type == PROFDB_TEXT || type == PROFDB_JSON;
}

/* A row is its parent's last child until another follows at its depth. */
static profdb_error *place_in_tree(profdb_result *result, const struct profdb_value *values)
{
    size_t column = result->members[DEPTH];
    size_t depth = 0;
    if (column < result->summary.column_count)
        depth = (size_t)values[column].integer;
    if (depth < result->branch.count) {
        result->last_sibling.items[result->branch.items[depth]] = false;
        result->branch.count = depth;
    }
    PROFDB_TRY(PROFDB_PUSH(&result->branch, result->last_sibling.count));
    return PROFDB_PUSH(&result->last_sibling, true);
}

profdb_error *profdb_result_append(profdb_result *result, const struct profdb_value *values)
{
    for (size_t i = 0; i < result->summary.column_count; i++) {
        struct cell cell = {.type = values[i].type, .integer = values[i].integer};
        if (cell.type == PROFDB_REAL) {
            cell.real = values[i].real;
        } else if (has_text(cell.type)) {
            cell.text = result->texts.length;
            profdb_buffer_write(&result->texts, values[i].text, strlen(values[i].text) + 1);
        }
        PROFDB_TRY(PROFDB_PUSH(&result->cells, cell));
    }
    PROFDB_TRY(profdb_buffer_check(&result->texts));
    return place_in_tree(result, values);
}

void profdb_result_stream(profdb_result *result, struct profdb_stream stream)
{
    result->stream = stream;
}

static void clear_values(profdb_result *result)
{
    memset(result->values, 0, result->summary.column_count * sizeof *result->values);
}

profdb_error *profdb_result_append_stream(profdb_result *result, struct profdb_stream stream)
{
    for (struct profdb_streamed_row row = {.values = result->values}; !row.ended;
         clear_values(result)) {
        PROFDB_TRY(stream.next(stream.context, &row));
        if (!row.ended)
            PROFDB_TRY(profdb_result_append(result, row.values));
    }
    return NULL;
}

void profdb_result_own(profdb_result *result, void *owned, void (*free_owned)(void *owned))
{
    result->owned = owned;
    result->free_owned = free_owned;
}

void profdb_result_set_origin(profdb_result *result, const profdb *db)
{
    result->task = db->task;
    result->folder = db->folder;
}

struct profdb_result_state profdb_result_state(profdb_result *result)
{
    return (struct profdb_result_state){&result->stream, result->folder, &result->task,
                                        result->begun};
}

profdb_error *profdb_result_copy(const profdb_result *result, profdb_result **copy)
{
    if (result->summary.row_count == PROFDB_UNKNOWN)
        return PROFDB_BAD_USAGE("the result can be read only once; keep it first");
    return profdb_result_of_copy(&result->summary, &result->stream, copy);
}

profdb_error *profdb_result_of_copy(const struct profdb_summary *summary,
                                    const struct profdb_stream *stream, profdb_result **result)
{
    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(profdb_result_new(summary, &made));
    PROFDB_TRY(stream->copy(stream->context, &made->stream));
    made->summary.row_count = stream->count;
    *result = PROFDB_MOVE(made);
    return NULL;
}

void profdb_result_set_locked(profdb_result *result, profdb *db)
{
    result->locked = db;
}

profdb *profdb_result_locked(const profdb_result *result)
{
    return result->locked;
}

const struct profdb_summary *profdb_result_summary(const profdb_result *result)
{
    return &result->summary;
}

static void next_appended(profdb_result *result, struct profdb_streamed_row *row)
{
    row->ended = result->next_row == result->last_sibling.count;
    if (row->ended)
        return;
    size_t count = result->summary.column_count;
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &result->cells.items[result->next_row * count + i];
        row->values[i].type = cell->type;
        if (cell->type == PROFDB_REAL)
            row->values[i].real = cell->real;
        else if (has_text(cell->type))
            row->values[i].text = result->texts.data + cell->text;
        else
            row->values[i].integer = cell->integer;
    }
    row->last_sibling = result->last_sibling.items[result->next_row++];
}

static const char *text_member(const profdb_result *result, enum member member)
{
    const struct profdb_value *value = &result->values[result->members[member]];
    return value->type == PROFDB_TEXT ? value->text : NULL;
}

static int64_t integer_member(const profdb_result *result, enum member member)
{
    const struct profdb_value *value = &result->values[result->members[member]];
    return value->type == PROFDB_INTEGER ? value->integer : PROFDB_UNKNOWN;
}

static bool boolean_member(const profdb_result *result, enum member member)
{
    const struct profdb_value *value = &result->values[result->members[member]];
    return value->type == PROFDB_BOOLEAN && value->integer;
}

static void fill_members(profdb_result *result, bool last_sibling)
{
    int64_t depth = integer_member(result, DEPTH);
    result->row = (struct profdb_row){
        .values = result->values,
        .name = text_member(result, NAME),
        .file = text_member(result, FILE_NAME),
        .library = text_member(result, LIBRARY),
        .line = integer_member(result, LINE),
        .id = integer_member(result, ID),
        .depth = depth == PROFDB_UNKNOWN ? 0 : depth,
        .calls = integer_member(result, CALLS),
        .self = integer_member(result, SELF),
        .total = integer_member(result, TOTAL),
        .estimated = boolean_member(result, ESTIMATED),
        .others = boolean_member(result, OTHERS),
        .last_sibling = last_sibling,
    };
}

static profdb_error *next_of_vectors(profdb_result *result, struct profdb_streamed_row *row)
{
    if (!result->vectors)
        PROFDB_TRY(PROFDB_ALLOCATE(result->vectors, result->summary.column_count));
    if (result->vector_row == result->vector_rows) {
        result->vector_row = 0;
        PROFDB_TRY(result->stream.next_vectors(result->stream.context, result->vectors,
                                               &result->vector_rows));
    }
    row->ended = !result->vector_rows;
    row->last_sibling = ++result->next_row == (size_t)result->stream.count;
    for (size_t i = 0, at = result->vector_row++; !row->ended && i < result->summary.column_count;
         i++) {
        enum profdb_type type = result->columns[i].type;
        const union profdb_vector *vector = &result->vectors[i];
        if (has_text(type) ? !vector->texts[at].data : vector->integers[at] == PROFDB_UNKNOWN)
            continue;
        row->values[i].type = type;
        if (has_text(type))
            row->values[i].text = vector->texts[at].data;
        else
            row->values[i].integer = vector->integers[at];
    }
    return NULL;
}

profdb_error *profdb_result_next(profdb_result *result, const struct profdb_row **row)
{
    struct profdb_streamed_row next = {.values = result->values};
    profdb_error *err = result->ended ? NULL : profdb_task_poll(&result->task);
    result->begun = true;
    clear_values(result);
    if (result->ended || err)
        next.ended = true;
    else if (result->stream.next_vectors)
        err = next_of_vectors(result, &next);
    else if (result->stream.next)
        err = result->stream.next(result->stream.context, &next);
    else
        next_appended(result, &next);

    result->ended = err || next.ended;
    if (result->ended)
        clear_values(result);
    else
        fill_members(result, next.last_sibling);
    if (!err)
        *row = result->ended ? NULL : &result->row;
    return err;
}

struct profdb_value profdb_result_value(const profdb_result *result, const char *column)
{
    return result->values[find_column(result, column)];
}

void profdb_result_free(profdb_result *result)
{
    if (!result)
        return;
    if (result->stream.free)
        result->stream.free(result->stream.context);
    if (result->owned)
        result->free_owned(result->owned);
    for (size_t i = 0; i < result->strings.count; i++)
        free(result->strings.items[i]);
    free(result->strings.items);
    free(result->notes.items);
    free(result->columns);
    free(result->cells.items);
    profdb_buffer_cleanup(&result->texts);
    free(result->last_sibling.items);
    free(result->branch.items);
    free(result->vectors);
    free(result->values);
    free(result);
}
