#include "import/csv/header.h"

#include "base/limits.h"
#include "base/number.h"
#include "import/format.h"

#include <stdio.h>
#include <strings.h>

static const char *const role_names[PROFDB_CSV_ATTRIBUTE] = {
    "start", "end",     "duration", "function", "thread", "file",
    "line",  "library", "id",       "cpu_ns",   "depth",  "attrs",
};

enum {
    NO_UNIT = -1
};

static struct profdb_text without_ends(struct profdb_text text, const char *bytes)
{
    while (text.length && strchr(bytes, text.data[text.length - 1]))
        text.length--;
    for (; text.length && strchr(bytes, *text.data); text.length--)
        text.data++;
    return text;
}

static bool take_word(struct profdb_text *text, const char *word)
{
    size_t length = strlen(word);
    if (text->length < length || strncasecmp(text->data, word, length) != 0)
        return false;
    *text =
        without_ends((struct profdb_text){text->data + length, text->length - length}, " _-./()[]");
    return true;
}

/* "start", "start_ms", "Start time (ms)" or "startMs", but not "start_line" or "ends". */
static bool is_time(struct profdb_text name, const char *word, int *power)
{
    struct profdb_text rest = name;
    if (!take_word(&rest, word) || (name.length == strlen(word) + 1 && rest.length))
        return false;
    take_word(&rest, "time");
    take_word(&rest, "in ");
    *power = NO_UNIT;
    return !rest.length || profdb_number_time_unit(rest, power);
}

static enum profdb_csv_role role_of(struct profdb_text name, int *power)
{
    for (unsigned role = 0; role <= PROFDB_CSV_LIBRARY; role++)
        if (role < PROFDB_CSV_TIMES ? is_time(name, role_names[role], power)
                                    : profdb_text_is_nocase(name, role_names[role]))
            return role;
    return PROFDB_CSV_ATTRIBUTE;
}

static int score_with(struct profdb_text line, char separator)
{
    bool function = false, start = false, end = false;
    for (struct profdb_text cell; profdb_text_field(&line, separator, &cell);) {
        int power;
        cell = without_ends(cell, " \t\"#");
        enum profdb_csv_role role = role_of(cell, &power);
        function |= role == PROFDB_CSV_FUNCTION || profdb_text_is_nocase(cell, "name");
        start |= role == PROFDB_CSV_START;
        end |= role == PROFDB_CSV_END || role == PROFDB_CSV_DURATION;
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
static profdb_error *add_name(struct profdb_csv_header *header, struct profdb_text name)
{
    size_t column = profdb_intern_count(&header->names);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "column%zu", column + 1);
    uint32_t id;
    PROFDB_TRY(
        profdb_intern_add(&header->names, name.length ? name : profdb_text_of(numbered), &id));
    if (id != column)
        return PROFDB_BAD_INPUT("two columns are named \"%.*s\"; rename one", PROFDB_SHOW(name));
    return NULL;
}

static profdb_error *add_column(struct profdb_csv_header *header, struct profdb_text name)
{
    PROFDB_TRY(add_name(header, name));
    int power = NO_UNIT;
    enum profdb_csv_role role = role_of(name, &power);
    if (role != PROFDB_CSV_ATTRIBUTE) {
        if (header->columns[role] != SIZE_MAX)
            return PROFDB_BAD_INPUT(
                "columns \"%.80s\" and \"%.*s\" both give the %s; rename or remove one",
                profdb_intern_text(&header->names, (uint32_t)header->columns[role]).data,
                PROFDB_SHOW(name), role_names[role]);
        header->columns[role] = header->roles.count;
    }
    if ((int)role < PROFDB_CSV_TIMES)
        header->powers[role] = power;
    return PROFDB_PUSH(&header->roles, role);
}

static size_t find_column(const struct profdb_csv_header *header, const char *name)
{
    for (uint32_t i = 0; i < header->roles.count; i++)
        if (profdb_text_is_nocase(profdb_intern_text(&header->names, i), name))
            return i;
    return SIZE_MAX;
}

static void claim(struct profdb_csv_header *header, enum profdb_csv_role role, const char *name)
{
    header->columns[role] = find_column(header, name);
    if (header->columns[role] != SIZE_MAX)
        header->roles.items[header->columns[role]] = role;
}

/* Our exports are known by having all of their columns. */
static bool is_export(const struct profdb_csv_header *header)
{
    for (unsigned role = PROFDB_CSV_FUNCTION; role < PROFDB_CSV_ATTRIBUTE; role++)
        if (find_column(header, role_names[role]) == SIZE_MAX)
            return false;
    return find_column(header, "start_ns") != SIZE_MAX &&
           find_column(header, "duration_ns") != SIZE_MAX;
}

static profdb_error *settle_units(struct profdb_csv_header *header, const char *time_unit)
{
    int given = NO_UNIT;
    if (time_unit && !profdb_number_time_unit(profdb_text_of(time_unit), &given))
        return profdb_error_new(PROFDB_ERROR_USAGE,
                                "\"%.80s\" is not a time unit; use ns, us, ms or s", time_unit);
    for (unsigned role = 0; role < PROFDB_CSV_TIMES; role++) {
        if (header->columns[role] == SIZE_MAX || header->powers[role] != NO_UNIT)
            continue;
        header->powers[role] = given;
        if (given == NO_UNIT)
            return PROFDB_BAD_INPUT(
                "column \"%.80s\" has no time unit; name it %s_ns, _us, _ms or _s, or give "
                "--time-unit",
                profdb_intern_text(&header->names, (uint32_t)header->columns[role]).data,
                role_names[role]);
    }
    return NULL;
}

profdb_error *profdb_csv_header_read(struct profdb_csv_header *header,
                                     const struct profdb_csv_row *row, const char *time_unit)
{
    if (row->cells.count > PROFDB_MAX_CSV_COLUMNS)
        return profdb_error_new(PROFDB_ERROR_LIMIT, "the header is past the limit of %d columns",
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
    for (unsigned role = PROFDB_CSV_ID; header->is_export && role < PROFDB_CSV_ATTRIBUTE; role++)
        claim(header, role, role_names[role]);
    if (columns[PROFDB_CSV_FUNCTION] == SIZE_MAX)
        claim(header, PROFDB_CSV_FUNCTION, "name");

    const char *missing = columns[PROFDB_CSV_FUNCTION] == SIZE_MAX ? "function or name"
                          : columns[PROFDB_CSV_START] == SIZE_MAX  ? "start"
                                                                   : NULL;
    if (!missing && columns[PROFDB_CSV_END] == SIZE_MAX && columns[PROFDB_CSV_DURATION] == SIZE_MAX)
        missing = "end or duration";
    if (missing)
        return PROFDB_BAD_INPUT("the header has no column named %s; a table of calls needs, for "
                                "example, function,start_ms,duration_ms",
                                missing);
    return settle_units(header, time_unit);
}

void profdb_csv_header_cleanup(struct profdb_csv_header *header)
{
    profdb_intern_cleanup(&header->names);
    free(header->roles.items);
}
