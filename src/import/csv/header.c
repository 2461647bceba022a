#include "import/csv/header.h"

#include "base/limits.h"
#include "base/number.h"
#include "import/format.h"

#include <ctype.h>
#include <stdio.h>

#define PUNCTUATION " _-./()[]"

/* The names of each role's column, the preferred one first. Letter case and punctuation do not
 * count, so "threadid" is also "Thread ID". A column that another is preferred to is an attribute.
 */
static const char *const column_names[PROFDB_CSV_ATTRIBUTE][8] = {
    [PROFDB_CSV_START] = {"start", "begin", "started", "ts"},
    [PROFDB_CSV_END] = {"end", "stop", "finish", "ended", "finished"},
    [PROFDB_CSV_DURATION] = {"duration", "dur", "elapsed"},
    [PROFDB_CSV_LINE] = {"line"},
    [PROFDB_CSV_ID] = {"id"},
    [PROFDB_CSV_CPU] = {"cpuns"},
    [PROFDB_CSV_PARENT] = {"parent"},
    [PROFDB_CSV_INHERITED] = {"inheritedatfork"},
    [PROFDB_CSV_DEPTH] = {"depth"},
    [PROFDB_CSV_FUNCTION] = {"function", "name", "functionname", "func", "funcname", "method",
                             "methodname"},
    [PROFDB_CSV_THREAD] = {"thread", "threadname"},
    [PROFDB_CSV_FILE] = {"file"},
    [PROFDB_CSV_LIBRARY] = {"library"},
    [PROFDB_CSV_ATTRS] = {"attrs"},
    [PROFDB_CSV_TID] = {"tid", "threadid"},
    [PROFDB_CSV_PID] = {"pid", "processid", "process", "processname"},
};

enum {
    NO_UNIT = -1
};

static struct profdb_text trim_bytes(struct profdb_text text, const char *bytes)
{
    while (text.length && strchr(bytes, text.data[text.length - 1]))
        text.length--;
    for (; text.length && strchr(bytes, *text.data); text.length--)
        text.data++;
    return text;
}

/* Takes the word off the text, if that starts with its letters, and any punctuation with it. */
static bool take_word(struct profdb_text *text, const char *word)
{
    struct profdb_text rest = *text;
    for (; *word; word++) {
        if (!rest.length || tolower((unsigned char)*rest.data) != *word)
            return false;
        rest = trim_bytes((struct profdb_text){rest.data + 1, rest.length - 1}, PUNCTUATION);
    }
    *text = rest;
    return true;
}

/* A time may go on with its unit: "start_ms", "Start time (ms)" or "startMs", but not "ends". */
static bool matches_name(struct profdb_text name, unsigned role, const char *candidate, int *power)
{
    struct profdb_text rest = name;
    *power = NO_UNIT;
    if (!take_word(&rest, candidate))
        return false;
    if (role >= PROFDB_CSV_TIMES || name.length == strlen(candidate) + 1)
        return !rest.length;
    if (!take_word(&rest, "timestamp") && !take_word(&rest, "time"))
        take_word(&rest, "at");
    take_word(&rest, "in");
    return !rest.length || profdb_number_time_unit(rest, power);
}

static bool names_role(struct profdb_text name, enum profdb_csv_role role)
{
    int power;
    for (const char *const *candidate = column_names[role]; *candidate; candidate++)
        if (matches_name(name, role, *candidate, &power))
            return true;
    return false;
}

static int score_with(struct profdb_text line, char separator)
{
    bool function = false, start = false, end = false;
    for (struct profdb_text cell; profdb_text_field(&line, separator, &cell);) {
        cell = trim_bytes(cell, " \t\"#");
        function |= names_role(cell, PROFDB_CSV_FUNCTION);
        start |= names_role(cell, PROFDB_CSV_START);
        end |= names_role(cell, PROFDB_CSV_END) || names_role(cell, PROFDB_CSV_DURATION);
    }
    return function + start + end;
}

int profdb_csv_header_score(struct profdb_text line, char *separator)
{
    int best = 0;
    for (const char *candidate = ",\t;|"; *candidate; candidate++) {
        int score = score_with(line, *candidate);
        if (score > best) {
            best = score;
            *separator = *candidate;
        }
    }
    return best;
}

/* A column without a name, such as the index that pandas writes, is named by its place. */
static profdb_error *add_column(struct profdb_csv_header *header, struct profdb_text name)
{
    size_t column = profdb_intern_count(&header->names);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "column%zu", column + 1);
    uint32_t id;
    PROFDB_TRY(
        profdb_intern_add(&header->names, name.length ? name : profdb_text_of(numbered), &id));
    if (id != column)
        return PROFDB_BAD_INPUT("two columns are named \"%.*s\"; rename one", PROFDB_SHOW(name));
    return PROFDB_PUSH(&header->roles, PROFDB_CSV_ATTRIBUTE);
}

static const char *name_of(const struct profdb_csv_header *header, size_t column)
{
    return profdb_intern_text(&header->names, (uint32_t)column).data;
}

static bool is_export(const struct profdb_csv_header *header)
{
    static const char *const names[] = {"id",     "thread",  "function", "file",
                                        "line",   "library", "start_ns", "duration_ns",
                                        "cpu_ns", "depth",   "attrs"};
    unsigned found = 0;
    for (uint32_t column = 0; column < header->roles.count; column++)
        for (unsigned i = 0; i < PROFDB_COUNT(names); i++)
            if (profdb_text_is_nocase(profdb_intern_text(&header->names, column), names[i]))
                found |= 1U << i;
    return found == (1U << PROFDB_COUNT(names)) - 1;
}

static bool has_end(const struct profdb_csv_header *header)
{
    return header->columns[PROFDB_CSV_END] != SIZE_MAX ||
           header->columns[PROFDB_CSV_DURATION] != SIZE_MAX;
}

/* Beside a column named "duration", one named "stop" may be anything, so it is not taken. */
static bool is_wanted(const struct profdb_csv_header *header, unsigned role, size_t preference)
{
    if (role == PROFDB_CSV_END || role == PROFDB_CSV_DURATION)
        return !preference || !has_end(header);
    if (role == PROFDB_CSV_TID || role == PROFDB_CSV_PID)
        return !header->is_export && header->columns[role] == SIZE_MAX;
    if (role == PROFDB_CSV_ATTRS || (role >= PROFDB_CSV_ID && role <= PROFDB_CSV_DEPTH))
        return header->is_export;
    return header->columns[role] == SIZE_MAX;
}

static profdb_error *assign_role(struct profdb_csv_header *header, unsigned role,
                                 const char *candidate)
{
    for (uint32_t column = 0; column < header->roles.count; column++) {
        int power;
        if (!matches_name(profdb_intern_text(&header->names, column), role, candidate, &power))
            continue;
        if (header->columns[role] != SIZE_MAX)
            return PROFDB_BAD_INPUT(
                "columns \"%.80s\" and \"%.80s\" both give the %s; rename or remove one",
                name_of(header, header->columns[role]), name_of(header, column),
                *column_names[role]);
        header->columns[role] = column;
        header->roles.items[column] = role;
        if (role < PROFDB_CSV_TIMES)
            header->powers[role] = power;
    }
    return NULL;
}

static profdb_error *assign_units(struct profdb_csv_header *header, const char *time_unit)
{
    int given = NO_UNIT;
    if (time_unit && !profdb_number_time_unit(profdb_text_of(time_unit), &given))
        return PROFDB_BAD_USAGE("\"%.80s\" is not a time unit; use ns, us, ms or s", time_unit);
    for (unsigned role = 0; role < PROFDB_CSV_TIMES; role++) {
        if (header->columns[role] == SIZE_MAX || header->powers[role] != NO_UNIT)
            continue;
        header->powers[role] = given;
        if (given == NO_UNIT)
            return PROFDB_BAD_INPUT("column \"%.80s\" has no time unit; name it %s_ns, _us, _ms or "
                                    "_s, or give `time_unit`",
                                    name_of(header, header->columns[role]), *column_names[role]);
    }
    return NULL;
}

profdb_error *profdb_csv_header_read(struct profdb_csv_header *header,
                                     const struct profdb_csv_row *row, const char *time_unit)
{
    if (row->cells.count > PROFDB_MAX_CSV_COLUMNS)
        return PROFDB_PAST_LIMIT("the header is past the limit of %d columns",
                                 PROFDB_MAX_CSV_COLUMNS);
    size_t *columns = header->columns;
    for (unsigned role = 0; role < PROFDB_CSV_ATTRIBUTE; role++)
        columns[role] = SIZE_MAX;
    for (size_t i = 0; i < row->cells.count; i++) {
        struct profdb_text name = row->cells.items[i];
        if (i == 0)
            profdb_text_strip_prefix(&name, "#");
        PROFDB_TRY(add_column(header, profdb_text_trim(name)));
    }
    header->is_export = is_export(header);
    header->separator = row->separator;
    for (size_t preference = 0; preference < PROFDB_COUNT(*column_names); preference++)
        for (unsigned role = 0; role < PROFDB_CSV_ATTRIBUTE; role++)
            if (column_names[role][preference] && is_wanted(header, role, preference))
                PROFDB_TRY(assign_role(header, role, column_names[role][preference]));

    const char *missing = columns[PROFDB_CSV_FUNCTION] == SIZE_MAX ? "function or name"
                          : columns[PROFDB_CSV_START] == SIZE_MAX  ? "start"
                          : !has_end(header)                       ? "end or duration"
                                                                   : NULL;
    if (missing)
        return PROFDB_BAD_INPUT("the header has no column named %s; a table of calls needs, for "
                                "example, function,start_ms,duration_ms",
                                missing);
    return assign_units(header, time_unit);
}

void profdb_csv_header_cleanup(struct profdb_csv_header *header)
{
    profdb_intern_cleanup(&header->names);
    free(header->roles.items);
}
