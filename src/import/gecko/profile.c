#include "import/gecko/profile.h"

#include "base/number.h"

enum {
    MOST_NESTING = 8,    /* of processes */
    MOST_POSITIONS = 32, /* in a row */
    NO_COLUMN = PROFDB_GECKO_COLUMNS,
};

static const struct {
    const char *table, *name;
    int power;    /* of ten, that its numbers are multiplied by */
    int position; /* from 1, that it has always had in a raw row, or 0 */
} columns[] = {
    [PROFDB_GECKO_SAMPLE_STACK] = {"samples", "stack", 0, 1},
    [PROFDB_GECKO_SAMPLE_TIME] = {"samples", "time", 6, 2},
    [PROFDB_GECKO_SAMPLE_TIME_DELTA] = {"samples", "timeDeltas", 6, 0},
    [PROFDB_GECKO_SAMPLE_WEIGHT] = {"samples", "weight", 6, 0},
    [PROFDB_GECKO_SAMPLE_CPU] = {"samples", "threadCPUDelta", 0, 0},
    [PROFDB_GECKO_STACK_PREFIX] = {"stackTable", "prefix", 0, 1},
    [PROFDB_GECKO_STACK_PREFIX_OFFSET] = {"stackTable", "prefixOffset", 0, 0},
    [PROFDB_GECKO_STACK_FRAME] = {"stackTable", "frame", 0, 2},
    [PROFDB_GECKO_FRAME_LOCATION] = {"frameTable", "location", 0, 1},
    [PROFDB_GECKO_FRAME_FUNCTION] = {"frameTable", "func", 0, 0},
    [PROFDB_GECKO_FRAME_LINE] = {"frameTable", "line", 0, 0},
    [PROFDB_GECKO_FRAME_LIBRARY] = {"frameTable", "lib", 0, 0},
    [PROFDB_GECKO_FRAME_FLAGS] = {"frameTable", "flags", 0, 0},
    [PROFDB_GECKO_FUNCTION_FLAGS] = {"funcTable", "flags", 0, 0},
    [PROFDB_GECKO_FUNCTION_NAME] = {"funcTable", "name", 0, 0},
    [PROFDB_GECKO_FUNCTION_FILE] = {"funcTable", "fileName", 0, 0},
    [PROFDB_GECKO_FUNCTION_SOURCE] = {"funcTable", "source", 0, 0},
    [PROFDB_GECKO_FUNCTION_LINE] = {"funcTable", "lineNumber", 0, 0},
    [PROFDB_GECKO_FUNCTION_COLUMN] = {"funcTable", "columnNumber", 0, 0},
    [PROFDB_GECKO_FUNCTION_RESOURCE] = {"funcTable", "resource", 0, 0},
    [PROFDB_GECKO_RESOURCE_LIBRARY] = {"resourceTable", "lib", 0, 0},
    [PROFDB_GECKO_SOURCE_FILE] = {"sources", "filename", 0, 0},
};

struct reader {
    struct profdb_gecko_profile *profile;
    struct profdb_json *json;
    struct profdb_gecko_tables *tables; /* that are being read */
    struct profdb_gecko_thread *thread; /* NULL outside one */
};

static void free_tables(struct profdb_gecko_tables *tables)
{
    for (size_t i = 0; i < PROFDB_GECKO_COLUMNS; i++)
        free(tables->columns[i].items);
}

void profdb_gecko_profile_cleanup(struct profdb_gecko_profile *profile)
{
    for (size_t i = 0; i < profile->threads.count; i++)
        free_tables(&profile->threads.items[i].tables);
    free_tables(&profile->shared);
    free(profile->threads.items);
    free(profile->processes.items);
    profdb_intern_cleanup(&profile->texts);
    profdb_spool_free(profile->samples);
}

/* Enters the next value if it is of this type, and else passes over it. */
static bool enter(struct profdb_json *json, enum profdb_json_type type)
{
    bool matches = profdb_json_peek(json) == type;
    (!matches                    ? profdb_json_skip
     : type == PROFDB_JSON_ARRAY ? profdb_json_array
                                 : profdb_json_object)(json);
    return matches;
}

static profdb_error *read_text(struct reader *reader, uint32_t *text)
{
    return profdb_intern_add(&reader->profile->texts, profdb_json_scalar(reader->json), text);
}

/* ---- Tables ---- */

static size_t column_named(const char *table, struct profdb_text name)
{
    for (size_t i = 0; i < PROFDB_COUNT(columns); i++)
        if (strcmp(columns[i].table, table) == 0 && profdb_text_is(name, columns[i].name))
            return i;
    return NO_COLUMN;
}

static profdb_error *set_cell(struct reader *reader, size_t column, size_t row, int64_t value)
{
    if (column <= PROFDB_GECKO_SAMPLE_CPU)
        return profdb_spool_add(
            reader->profile->samples,
            &(struct profdb_record){(uint32_t)reader->profile->threads.count - 1, 0, (int64_t)row,
                                    (int64_t)column, PROFDB_BYTES(value)});
    while (reader->tables->columns[column].count <= row)
        PROFDB_TRY(PROFDB_PUSH(&reader->tables->columns[column], PROFDB_UNKNOWN));
    reader->tables->columns[column].items[row] = value;
    return NULL;
}

static profdb_error *read_cell(struct reader *reader, size_t column, size_t row)
{
    struct profdb_json *json = reader->json;
    if (column == NO_COLUMN) {
        profdb_json_skip(json);
        return NULL;
    }
    int64_t value;
    if (column >= PROFDB_GECKO_STRINGS) {
        uint32_t text;
        PROFDB_TRY(read_text(reader, &text));
        value = text;
    } else {
        value = profdb_json_scaled(json, columns[column].power);
    }
    return json->error ? NULL : set_cell(reader, column, row, value);
}

static profdb_error *read_column(struct reader *reader, size_t column)
{
    if (!enter(reader->json, PROFDB_JSON_ARRAY))
        return NULL;
    for (size_t row = 0; profdb_json_element(reader->json); row++)
        PROFDB_TRY(read_cell(reader, column, row));
    return NULL;
}

static profdb_error *read_rows(struct reader *reader, const size_t *by_position)
{
    struct profdb_json *json = reader->json;
    profdb_json_array(json);
    for (size_t row = 0; profdb_json_element(json); row++) {
        profdb_json_array(json);
        for (size_t at = 0; profdb_json_element(json); at++)
            PROFDB_TRY(read_cell(reader, at < MOST_POSITIONS ? by_position[at] : NO_COLUMN, row));
    }
    return NULL;
}

/* Sorting a file's keys puts the rows before their schema. They are then read by the usual one. */
static profdb_error *read_schema(struct reader *reader, const char *table, bool has_rows,
                                 size_t *by_position)
{
    for (size_t at = 0; at < MOST_POSITIONS; at++)
        by_position[at] = NO_COLUMN;
    for (PROFDB_EACH_MEMBER(name, reader->json)) {
        size_t column = column_named(table, name);
        int64_t position = profdb_json_scaled(reader->json, 0);
        if (column == NO_COLUMN || position < 0 || position >= MOST_POSITIONS ||
            reader->json->error)
            continue;
        if (has_rows && columns[column].position && columns[column].position != position + 1)
            return PROFDB_BAD_INPUT("%s has an unusual schema, which comes after its data", table);
        by_position[position] = column;
    }
    return NULL;
}

static profdb_error *read_table(struct reader *reader, const char *table)
{
    size_t by_position[MOST_POSITIONS];
    for (size_t at = 0; at < MOST_POSITIONS; at++)
        by_position[at] = NO_COLUMN;
    for (size_t i = 0; i < PROFDB_COUNT(columns); i++)
        if (columns[i].position && strcmp(columns[i].table, table) == 0)
            by_position[columns[i].position - 1] = i;
    bool has_rows = false;
    for (PROFDB_EACH_MEMBER(key, reader->json)) {
        size_t column = column_named(table, key);
        if (column != NO_COLUMN) {
            PROFDB_TRY(read_column(reader, column));
        } else if (profdb_text_is(key, "schema")) {
            PROFDB_TRY(read_schema(reader, table, has_rows, by_position));
        } else if (profdb_text_is(key, "data")) {
            has_rows = true;
            PROFDB_TRY(read_rows(reader, by_position));
        } else if (profdb_text_is(key, "weightType") && reader->thread) {
            PROFDB_TRY(read_text(reader, &reader->thread->weight_type));
        } else {
            profdb_json_skip(reader->json);
        }
    }
    return NULL;
}

static profdb_error *read_libraries(struct reader *reader)
{
    if (!enter(reader->json, PROFDB_JSON_ARRAY))
        return NULL;
    for (size_t row = 0; profdb_json_element(reader->json); row++)
        for (PROFDB_EACH_MEMBER(key, reader->json))
            PROFDB_TRY(read_cell(reader,
                                 profdb_text_is(key, "name")     ? PROFDB_GECKO_LIBRARY_NAME
                                 : profdb_text_is(key, "path")   ? PROFDB_GECKO_LIBRARY_PATH
                                 : profdb_text_is(key, "codeId") ? PROFDB_GECKO_LIBRARY_BUILD_ID
                                                                 : NO_COLUMN,
                                 row));
    return NULL;
}

/* Reads a member of a thread, or of what threads share, if it is a table. */
static profdb_error *read_any_table(struct reader *reader, struct profdb_text key)
{
    if (profdb_text_is(key, "stringTable") || profdb_text_is(key, "stringArray"))
        return read_column(reader, PROFDB_GECKO_STRINGS);
    if (profdb_text_is(key, "libs"))
        return read_libraries(reader);
    for (size_t i = reader->thread ? 0 : PROFDB_GECKO_STACK_PREFIX; i < PROFDB_COUNT(columns); i++)
        if (profdb_text_is(key, columns[i].table))
            return read_table(reader, columns[i].table);
    profdb_json_skip(reader->json);
    return NULL;
}

/* ---- Threads and processes ---- */

static profdb_error *read_thread(struct reader reader, uint32_t process)
{
    PROFDB_TRY(
        PROFDB_PUSH(&reader.profile->threads, (struct profdb_gecko_thread){.process = process}));
    struct profdb_gecko_thread *thread = reader.thread = &PROFDB_LAST(&reader.profile->threads);
    reader.tables = &thread->tables;
    for (PROFDB_EACH_MEMBER(key, reader.json)) {
        uint32_t *text = profdb_text_is(key, "name")          ? &thread->name
                         : profdb_text_is(key, "processName") ? &thread->process_name
                         : profdb_text_is(key, "pid")         ? &thread->pid
                         : profdb_text_is(key, "tid")         ? &thread->tid
                                                              : NULL;
        PROFDB_TRY(text ? read_text(&reader, text) : read_any_table(&reader, key));
    }
    thread->is_whole = !reader.json->error;
    return NULL;
}

static profdb_error *read_meta(struct reader *reader, struct profdb_gecko_process *process)
{
    struct profdb_json *json = reader->json;
    for (PROFDB_EACH_MEMBER(key, json)) {
        if (profdb_text_is(key, "startTime"))
            process->start = profdb_number_or_zero(profdb_json_scaled(json, 6));
        else if (!profdb_text_is(key, "sampleUnits"))
            profdb_json_skip(json);
        else if (enter(json, PROFDB_JSON_OBJECT))
            while (profdb_json_member(json, &key))
                PROFDB_TRY(profdb_text_is(key, "threadCPUDelta")
                               ? read_text(reader, &process->cpu_unit)
                               : read_cell(reader, NO_COLUMN, 0));
    }
    return NULL;
}

static profdb_error *read_process(struct reader *reader, int depth)
{
    struct profdb_json *json = reader->json;
    if (depth > MOST_NESTING)
        return PROFDB_PAST_LIMIT("processes are nested more than %d deep", MOST_NESTING);
    uint32_t process = (uint32_t)reader->profile->processes.count;
    PROFDB_TRY(PROFDB_EXTEND(&reader->profile->processes, (size_t)process + 1));
    for (PROFDB_EACH_MEMBER(key, json)) {
        bool are_threads = profdb_text_is(key, "threads");
        if (are_threads || profdb_text_is(key, "processes")) {
            for (bool is_array = enter(json, PROFDB_JSON_ARRAY);
                 is_array && profdb_json_element(json);)
                PROFDB_TRY(are_threads ? read_thread(*reader, process)
                                       : read_process(reader, depth + 1));
        } else if (profdb_text_is(key, "meta")) {
            PROFDB_TRY(read_meta(reader, &reader->profile->processes.items[process]));
        } else if (profdb_text_is(key, "libs") && !depth) {
            PROFDB_TRY(read_libraries(reader));
        } else if (!profdb_text_is(key, "shared")) {
            profdb_json_skip(json);
        } else {
            for (profdb_json_object(json); profdb_json_member(json, &key);)
                PROFDB_TRY(read_any_table(reader, key));
        }
    }
    return NULL;
}

profdb_error *profdb_gecko_read(struct profdb_gecko_profile *profile, struct profdb_json *json)
{
    PROFDB_TRY(profdb_intern_add(&profile->texts, profdb_text_of(""), NULL));
    return read_process(&(struct reader){profile, json, &profile->shared, NULL}, 0);
}
