#include "import/csv/call.h"

#include "base/attrs.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "import/format.h"

#include <math.h>

static struct profdb_text cell_of(const struct profdb_csv_calls *calls, enum profdb_csv_role role)
{
    return profdb_csv_row_cell(calls->row, calls->header->columns[role]);
}

/* An export puts an apostrophe before text that a spreadsheet would take for a formula. */
static struct profdb_text text_of(const struct profdb_csv_calls *calls, enum profdb_csv_role role)
{
    struct profdb_text text = cell_of(calls, role);
    if (calls->header->is_export && text.length > 1 && strchr("=+-@'\t\r", text.data[1]))
        profdb_text_strip_prefix(&text, "'");
    return text;
}

static profdb_error *bad_cell(const struct profdb_csv_calls *calls, enum profdb_csv_role role,
                              const char *complaint)
{
    uint32_t column = (uint32_t)calls->header->columns[role];
    return PROFDB_BAD_INPUT("\"%.*s\" in column \"%.80s\" %s", PROFDB_SHOW(cell_of(calls, role)),
                            profdb_intern_text(&calls->header->names, column).data, complaint);
}

/* Gives the cell times ten to the `power`, or PROFDB_UNKNOWN if it is empty. Leaves the cell in
 * `calls->scratch`, written as a JSON number. */
static profdb_error *read_number(struct profdb_csv_calls *calls, enum profdb_csv_role role,
                                 int power, int64_t *value)
{
    struct profdb_text cell = cell_of(calls, role);
    *value = PROFDB_UNKNOWN;
    profdb_buffer_clear(&calls->scratch);
    if (!cell.length)
        return NULL;
    enum profdb_csv_marks mark = calls->decimals->marks.items[calls->header->columns[role]];
    if (!mark)
        return bad_cell(calls, role, "is not a number");
    profdb_csv_number_append(&calls->scratch, cell, mark);
    PROFDB_TRY(profdb_buffer_check(&calls->scratch));
    if (!profdb_number_scaled(profdb_buffer_text(&calls->scratch), power, value))
        return bad_cell(calls, role,
                        power ? "is too large for 64 bits of nanoseconds; is the unit right?"
                              : "is too large for 64 bits");
    return NULL;
}

/* Reads a whole number that is not negative. An empty cell gives 0. */
static profdb_error *read_count(struct profdb_csv_calls *calls, enum profdb_csv_role role,
                                int64_t *value)
{
    PROFDB_TRY(read_number(calls, role, 0, value));
    if (*value == PROFDB_UNKNOWN)
        *value = 0;
    const char *point = strchr(profdb_buffer_string(&calls->scratch), '.');
    if (point && point[strspn(point, ".0")] && !strpbrk(point, "eE"))
        return bad_cell(calls, role, "is not a whole number");
    return *value < 0 ? bad_cell(calls, role, "is negative") : NULL;
}

static profdb_error *read_time(struct profdb_csv_calls *calls, enum profdb_csv_role role,
                               struct profdb_csv_time *time)
{
    int power = calls->header->powers[role];
    PROFDB_TRY(read_number(calls, role, power, &time->nanoseconds));
    const char *digits = profdb_buffer_string(&calls->scratch);
    const char *point = strchr(digits, '.'), *letter = strpbrk(point ? point : digits, "eE");
    const char *end = letter ? letter : digits + calls->scratch.length;
    int64_t decimals = point ? end - point - 1 : 0;
    int64_t exponent = letter ? strtol(letter + 1, NULL, 10) : 0;
    time->last_place = power + exponent - decimals;
    /* By default a spreadsheet saves an integer of twelve digits or more as 1.75001E+18. */
    if (letter && *letter == 'E' && exponent >= 11 && decimals >= 3 && decimals <= 5)
        return bad_cell(calls, role,
                        "has been rounded by a spreadsheet; import the original file, "
                        "or format the column as a number without an exponent");
    return NULL;
}

/* Whether end - start and the duration differ only by rounding, either to the digits that were
 * written or to those of a double. */
static bool agree(int64_t difference, const struct profdb_csv_time times[PROFDB_CSV_TIMES])
{
    double slack = 2 + ldexp(fabs((double)times[PROFDB_CSV_END].nanoseconds), -50);
    for (unsigned role = 0; role < PROFDB_CSV_TIMES && difference; role++)
        slack += pow(10, (double)times[role].last_place);
    return fabs((double)difference) <= slack;
}

static profdb_error *read_span(const struct profdb_csv_calls *calls,
                               const struct profdb_csv_time times[PROFDB_CSV_TIMES],
                               struct profdb_event *call)
{
    int64_t end = times[PROFDB_CSV_END].nanoseconds;
    int64_t duration = times[PROFDB_CSV_DURATION].nanoseconds;
    call->time = times[PROFDB_CSV_START].nanoseconds;
    if (call->time == PROFDB_UNKNOWN || (end == PROFDB_UNKNOWN && duration == PROFDB_UNKNOWN))
        return PROFDB_BAD_INPUT("the row for \"%.*s\" has no %s; fill it in, or remove the row",
                                PROFDB_SHOW(cell_of(calls, PROFDB_CSV_FUNCTION)),
                                call->time == PROFDB_UNKNOWN ? "start" : "end or duration");
    if (duration < 0 && duration != PROFDB_UNKNOWN)
        return bad_cell(calls, PROFDB_CSV_DURATION, "is negative");
    if (end == PROFDB_UNKNOWN) {
        call->duration = duration;
        return __builtin_add_overflow(call->time, duration, &end) ? profdb_number_overflow() : NULL;
    }
    if (end < call->time)
        return bad_cell(calls, PROFDB_CSV_END, "is before the start");
    if (__builtin_sub_overflow(end, call->time, &call->duration))
        return profdb_number_overflow();
    if (duration != PROFDB_UNKNOWN && !agree(call->duration - duration, times))
        return bad_cell(calls, PROFDB_CSV_DURATION,
                        "is not the end less the start; rename the column that should not count");
    return NULL;
}

static profdb_error *read_function(struct profdb_csv_calls *calls, uint32_t *function)
{
    struct profdb_identity frame = {.name = text_of(calls, PROFDB_CSV_FUNCTION),
                                    .file = text_of(calls, PROFDB_CSV_FILE),
                                    .library = text_of(calls, PROFDB_CSV_LIBRARY)};
    if (!frame.name.length && !calls->header->is_export)
        return PROFDB_BAD_INPUT("the row names no function; fill it in, or remove the row");
    PROFDB_TRY(read_count(calls, PROFDB_CSV_LINE, &frame.line));
    if (!calls->header->is_export && !frame.file.length && !frame.line) {
        struct profdb_text library = frame.library;
        frame = profdb_frame_unpack(frame.name);
        frame.library = library;
    }
    return profdb_sink_function(calls->sink, &frame, function);
}

/* A thread is identified by its process and its id, or by its name where it has no id. */
static profdb_error *read_thread(struct profdb_csv_calls *calls, uint32_t *thread)
{
    struct profdb_text pid = cell_of(calls, PROFDB_CSV_PID), tid = cell_of(calls, PROFDB_CSV_TID);
    struct profdb_text name = text_of(calls, PROFDB_CSV_THREAD);
    tid = tid.length ? tid : name;
    name = name.length ? name : tid;
    profdb_buffer_set(&calls->scratch, pid);
    profdb_buffer_put(&calls->scratch, '\0');
    profdb_buffer_append(&calls->scratch, tid);
    PROFDB_TRY(profdb_buffer_check(&calls->scratch));
    uint32_t index;
    PROFDB_TRY(profdb_intern_add(&calls->thread_keys, profdb_buffer_text(&calls->scratch), &index));
    if (index == calls->threads.count) {
        int64_t number;
        PROFDB_TRY(profdb_sink_thread(calls->sink, pid, tid, thread));
        if (name.length && !profdb_number_integer(name, &number))
            PROFDB_TRY(profdb_sink_name_thread(calls->sink, *thread, name));
        PROFDB_TRY(PROFDB_PUSH(&calls->threads, *thread));
    }
    *thread = calls->threads.items[index];
    return NULL;
}

static void add_attribute(struct profdb_csv_calls *calls, size_t column)
{
    struct profdb_text cell = calls->row->cells.items[column];
    enum profdb_csv_marks mark = calls->decimals->marks.items[column];
    profdb_json_put_key(&calls->attrs, profdb_intern_text(&calls->header->names, (uint32_t)column));
    if (mark) {
        bool as_text = profdb_csv_decimals_keeps_text(calls->decimals, column, cell);
        profdb_buffer_write(&calls->attrs, "\"", as_text);
        profdb_csv_number_append(&calls->attrs, cell, mark);
        profdb_buffer_write(&calls->attrs, "\"", as_text);
    } else if (profdb_text_is_nocase(cell, "true") || profdb_text_is_nocase(cell, "false")) {
        profdb_json_put_boolean(&calls->attrs, NULL, cell.length == strlen("true"));
    } else {
        calls->not_utf8 += profdb_json_quote(&calls->attrs, cell);
    }
}

static profdb_error *merge_object(struct profdb_csv_calls *calls, struct profdb_text cell)
{
    PROFDB_AUTO(input) struct profdb_input *input = NULL;
    PROFDB_TRY(profdb_input_of_text(cell, &input));
    PROFDB_AUTO(json) struct profdb_json json = {.input = input};
    if (profdb_json_peek(&json) != PROFDB_JSON_OBJECT)
        return bad_cell(calls, PROFDB_CSV_ATTRS, "is not a JSON object");
    profdb_buffer_clear(&calls->scratch);
    profdb_json_copy(&json, &calls->scratch);
    if (profdb_json_peek(&json) != PROFDB_JSON_END)
        profdb_json_expected(&json, "the end of the cell");
    PROFDB_TRY(profdb_error_at(profdb_json_check(&json), "column \"attrs\""));
    calls->not_utf8 += json.invalid_utf8;
    profdb_attrs_merge(&calls->attrs, profdb_buffer_text(&calls->scratch));
    return profdb_buffer_check(&calls->scratch);
}

static profdb_error *read_attributes(struct profdb_csv_calls *calls, struct profdb_text *attrs)
{
    const struct profdb_csv_header *header = calls->header;
    profdb_buffer_clear(&calls->attrs);
    for (size_t i = 0; i < calls->row->cells.count; i++) {
        struct profdb_text cell = calls->row->cells.items[i];
        if (!cell.length)
            continue;
        if (i >= header->roles.count)
            return PROFDB_BAD_INPUT("the row has more cells than the header's %zu; put quotes "
                                    "around a cell that holds the separator",
                                    header->roles.count);
        /* The nesting already says what an id in `parent` does. Anything else there is a user's. */
        enum profdb_csv_role role = header->roles.items[i];
        if (role == PROFDB_CSV_ATTRIBUTE ||
            (role == PROFDB_CSV_PARENT && !profdb_number_is_decimal(cell)))
            add_attribute(calls, i);
    }
    profdb_json_end_object(&calls->attrs);
    if (cell_of(calls, PROFDB_CSV_ATTRS).length)
        PROFDB_TRY(merge_object(calls, cell_of(calls, PROFDB_CSV_ATTRS)));
    *attrs = profdb_buffer_text(&calls->attrs);
    return profdb_buffer_check(&calls->attrs);
}

profdb_error *profdb_csv_calls_add(struct profdb_csv_calls *calls, bool is_last_row)
{
    struct profdb_event call = {.type = PROFDB_EVENT_WHOLE};
    PROFDB_TRY(read_attributes(calls, &call.attrs));
    struct profdb_csv_time times[PROFDB_CSV_TIMES];
    for (unsigned role = 0; role < PROFDB_CSV_TIMES; role++)
        PROFDB_TRY(read_time(calls, role, &times[role]));
    bool is_total = false;
    if (!calls->header->is_export)
        PROFDB_TRY(profdb_csv_totals_check(&calls->totals, calls->sink,
                                           cell_of(calls, PROFDB_CSV_FUNCTION), times, is_last_row,
                                           &is_total));
    if (is_total)
        return NULL;
    PROFDB_TRY(read_span(calls, times, &call));
    PROFDB_TRY(read_function(calls, &call.function));
    PROFDB_TRY(read_thread(calls, &call.thread));
    if (!calls->header->is_export)
        return profdb_sink_event(calls->sink, &call);

    int64_t id, depth, inherited;
    PROFDB_TRY(read_count(calls, PROFDB_CSV_INHERITED, &inherited));
    if (inherited)
        profdb_sink_inherit(calls->sink, call.thread);
    PROFDB_TRY(read_count(calls, PROFDB_CSV_ID, &id));
    PROFDB_TRY(read_count(calls, PROFDB_CSV_DEPTH, &depth));
    PROFDB_TRY(read_count(calls, PROFDB_CSV_CPU, &call.cpu));
    call.has_cpu = cell_of(calls, PROFDB_CSV_CPU).length;
    return profdb_csv_nesting_add(&calls->nesting, &call, id, depth);
}

profdb_error *profdb_csv_calls_finish(struct profdb_csv_calls *calls)
{
    PROFDB_TRY(profdb_csv_nesting_finish(&calls->nesting));
    return profdb_sink_repair(calls->sink, PROFDB_REPAIR_NOT_UTF8, calls->not_utf8);
}

void profdb_csv_calls_cleanup(struct profdb_csv_calls *calls)
{
    profdb_spool_free(calls->nesting.calls);
    profdb_buffer_cleanup(&calls->attrs);
    profdb_buffer_cleanup(&calls->scratch);
    profdb_intern_cleanup(&calls->thread_keys);
    free(calls->threads.items);
}
