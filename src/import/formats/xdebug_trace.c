/* Xdebug's function traces in the computerized format (xdebug.trace_format=1). Tabs separate:
 *
 *     level  number  0  seconds  memory  function  is_user  included  file  line  count  values...
 *     level  number  1  seconds  memory
 *     level  number  R                   value
 *                       seconds  memory                            (the end of the trace)
 *
 * The file and line are those of the caller, so they are no part of the function. Each trace that
 * was appended to the file is a thread.
 */
#include "base/json_writer.h"
#include "base/limits.h"
#include "base/number.h"
#include "import/format.h"
#include "import/xdebug/stack.h"
#include "import/xdebug/value.h"

#include <stdio.h>
#include <time.h>

struct reader {
    struct profdb_sink *sink;
    struct profdb_input *input;
    struct profdb_xdebug_stack stack;
    struct profdb_xdebug_values values;
    struct profdb_buffer record; /* the text of a record that spans lines */
    int traces;
    int64_t origin;     /* when the current trace began, in ns */
    bool ended;         /* the current trace's last record has been read */
    bool in_assignment; /* the last record was an assignment, whose value may span lines */
    int64_t assignments, backward, not_utf8, stopped, cut;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_xdebug_stack_cleanup(&reader->stack);
    profdb_xdebug_values_cleanup(&reader->values);
    profdb_buffer_cleanup(&reader->record);
}

/* Xdebug's other trace formats are accepted too, so that the error can name the right setting. */
static enum profdb_match recognise(struct profdb_text head)
{
    head = profdb_text_trim(head);
    head.length = MIN(head.length, 512);
    bool known = profdb_text_starts(head, "<table") ? profdb_text_contains(head, "xdebug-trace")
                                                    : profdb_text_starts(head, "TRACE START [");
    return known || (profdb_text_contains(head, "File format: ") &&
                     profdb_text_contains(head, "TRACE START ["))
               ? PROFDB_MATCH_CERTAIN
               : PROFDB_MATCH_NO;
}

/* ---- Traces ---- */

/* Gives a date such as "2026-12-31 05:17:04.065887]" in ns, or 0. It places the traces of one file
 * relative to each other. */
static int64_t parse_date(struct profdb_text text)
{
    char date[32];
    snprintf(date, sizeof date, "%.*s", text.length < 26 ? (int)text.length : 26, text.data);
    struct tm parts = {0};
    const char *fraction = strptime(date, "%Y-%m-%d %H:%M:%S", &parts);
    int64_t nanoseconds = 0;
    if (!fraction || parts.tm_year < 70 || parts.tm_year > 300)
        return 0;
    if (*fraction == '.')
        profdb_number_scaled((struct profdb_text){fraction, strcspn(fraction, "]eE")}, 9,
                             &nanoseconds);
    return (int64_t)timegm(&parts) * 1000000000 + nanoseconds;
}

static profdb_error *end_trace(struct reader *reader)
{
    if (reader->ended)
        reader->stopped += (int64_t)reader->stack.calls.count;
    else
        reader->cut += reader->traces && !reader->input->stream_cut;
    return profdb_xdebug_stack_finish(&reader->stack, reader->ended);
}

static profdb_error *start_trace(struct reader *reader, struct profdb_text date)
{
    PROFDB_TRY(end_trace(reader));
    reader->ended = false;
    reader->origin = reader->stack.time = parse_date(date);
    return profdb_sink_numbered_thread(reader->sink, PROFDB_UNKNOWN, ++reader->traces,
                                       &reader->stack.thread);
}

/* ---- Values ---- */

static void put_member(struct reader *reader, const char *key, struct profdb_text *rest)
{
    profdb_json_put_key(&reader->values.json, profdb_text_of(key));
    profdb_xdebug_value_take(&reader->values, rest);
}

/* "???" and "..." mark where variadic parameters start, or stand for one that was not passed.
 * Xdebug 2 can put "$name = " before a value. */
static void put_parameters(struct reader *reader, struct profdb_text rest)
{
    for (int position = 1; rest.length; profdb_text_strip_prefix(&rest, "\t")) {
        struct profdb_text field = rest, after, name;
        profdb_text_split(rest, "\t", &field, &after);
        const char *end = rest.data + rest.length;
        if (profdb_text_starts(field, "$") && profdb_text_split(field, " = ", &name, &field))
            rest = profdb_text_between(field.data, end);
        if (!field.length || profdb_text_is(field, "???") || profdb_text_is(field, "...")) {
            rest = profdb_text_between(field.data + field.length, end);
            continue;
        }
        char key[16];
        snprintf(key, sizeof key, "arg%d", position++);
        put_member(reader, key, &rest);
    }
}

/* Makes attributes of the last fields of a record, and of further lines that they run on to. */
static profdb_error *read_values(struct reader *reader, struct profdb_text text, bool returned)
{
    struct profdb_xdebug_values *values = &reader->values;
    for (int lines = 1;; lines++) {
        struct profdb_text rest = text;
        profdb_buffer_clear(&values->json);
        values->unfinished = values->not_utf8 = false;
        values->failures = 0;
        if (!returned)
            put_parameters(reader, rest);
        else if (rest.length)
            put_member(reader, "retval", &rest);
        if (!values->unfinished)
            break;
        if (lines == PROFDB_MAX_XDEBUG_LINES || text.length > PROFDB_MAX_LINE ||
            profdb_text_contains(text, "\nTRACE END")) {
            reader->input->line -= lines - 1;
            return PROFDB_BAD_INPUT("the key of an array or object has not ended after %d lines",
                                    lines);
        }
        if (lines == 1)
            profdb_buffer_set(&reader->record, text);
        if (!profdb_input_line(reader->input, &text))
            break;
        profdb_buffer_put(&reader->record, '\n');
        profdb_buffer_append(&reader->record, text);
        PROFDB_TRY(profdb_buffer_check(&reader->record));
        text = profdb_buffer_text(&reader->record);
    }
    reader->not_utf8 += values->not_utf8;
    profdb_json_end_object(&values->json);
    PROFDB_TRY(profdb_buffer_check(&values->scratch));
    return profdb_buffer_check(&values->json);
}

/* ---- Records ---- */

/* Empty once there are no more. */
static struct profdb_text next_field(struct profdb_text *rest)
{
    struct profdb_text field = {"", 0};
    profdb_text_field(rest, '\t', &field);
    return field;
}

static profdb_error *set_time(struct reader *reader, struct profdb_text seconds)
{
    int64_t time;
    if (!profdb_number_scaled(seconds, 9, &time) ||
        __builtin_add_overflow(time, reader->origin, &time))
        return PROFDB_BAD_INPUT("expected a time in seconds, found \"%.*s\"", PROFDB_SHOW(seconds));
    if (time < reader->stack.time)
        reader->backward++;
    else
        reader->stack.time = time;
    return NULL;
}

/* The file that is included, or the code that eval is given, is the call's one parameter. */
static profdb_error *read_included(struct reader *reader, struct profdb_text included)
{
    if (profdb_text_starts(included, "'"))
        return read_values(reader, included, false);
    struct profdb_buffer *json = &reader->values.json;
    profdb_buffer_clear(json);
    profdb_json_put_key(json, profdb_text_of("arg1"));
    reader->not_utf8 += profdb_json_quote(json, included);
    profdb_json_end_object(json);
    return profdb_buffer_check(json);
}

static profdb_error *read_entry(struct reader *reader, int64_t number, struct profdb_text rest)
{
    struct profdb_identity frame = {.name = next_field(&rest)};
    if (profdb_text_is(next_field(&rest), "0"))
        frame.library = profdb_text_of("php:internal");
    struct profdb_text included = next_field(&rest);
    next_field(&rest);
    if (!frame.name.length || !next_field(&rest).length)
        return PROFDB_BAD_INPUT("an entry record has fewer than its 10 fields");
    next_field(&rest);

    struct profdb_xdebug_call call = {.number = number,
                                      .suspends = profdb_text_is(frame.name, "Fiber::suspend")};
    PROFDB_TRY(profdb_sink_function(reader->sink, &frame, &call.function));
    PROFDB_TRY(included.length ? read_included(reader, included)
                               : read_values(reader, rest, false));
    return profdb_xdebug_stack_enter(&reader->stack, call,
                                     profdb_buffer_text(&reader->values.json));
}

static profdb_error *read_other(struct reader *reader, struct profdb_text line)
{
    line = profdb_text_trim(line);
    if (profdb_text_strip_prefix(&line, "TRACE START ["))
        return start_trace(reader, line);
    if (profdb_text_starts(line, "TRACE END"))
        reader->ended = true;
    else if (profdb_text_starts(line, "<table") || profdb_text_contains(line, " -> "))
        return PROFDB_BAD_INPUT("this trace is in one of Xdebug's formats for reading by eye; "
                                "record it again with xdebug.trace_format=1");
    else if (line.length && !reader->in_assignment && !profdb_text_starts(line, "Version: ") &&
             !profdb_text_starts(line, "File format: "))
        return PROFDB_BAD_INPUT(
            "expected a record of an Xdebug trace (xdebug.trace_format=1), found \"%.*s\"",
            PROFDB_SHOW(line));
    return NULL;
}

static profdb_error *read_line(struct reader *reader, struct profdb_text line)
{
    while (profdb_text_strip_suffix(&line, " "))
        continue;
    struct profdb_text rest = line;
    struct profdb_text level = next_field(&rest), id = next_field(&rest), type = next_field(&rest);
    struct profdb_text seconds = next_field(&rest);
    bool is_whole_exit = next_field(&rest).length && profdb_text_is(type, "1");
    /* Any other record without its line break may have been cut within a value. */
    if (reader->input->line_unended && !is_whole_exit && !profdb_text_starts(line, "TRACE END"))
        return NULL;
    if (!reader->traces)
        return read_other(reader, line);
    if (!level.length && !id.length && !type.length && seconds.length) {
        reader->ended = true;
        return set_time(reader, seconds);
    }
    if (profdb_text_is(type, "A")) {
        reader->assignments++;
        reader->in_assignment = true;
        return NULL;
    }
    int64_t number;
    if (!profdb_number_integer(id, &number) || number < 0 || type.length != 1 ||
        !strchr("01R", *type.data))
        return read_other(reader, line);
    reader->in_assignment = false;
    if (*type.data == 'R') {
        PROFDB_TRY(read_values(reader, rest, true));
        return profdb_xdebug_stack_return(&reader->stack, number,
                                          profdb_buffer_text(&reader->values.json));
    }
    PROFDB_TRY(set_time(reader, seconds));
    return *type.data == '0' ? read_entry(reader, number, rest)
                             : profdb_xdebug_stack_exit(&reader->stack, number);
}

static profdb_error *report(const struct reader *reader)
{
    struct profdb_sink *sink = reader->sink;
    PROFDB_TRY(profdb_sink_repair(sink, PROFDB_REPAIR_CUT_SHORT, reader->cut));
    PROFDB_TRY(profdb_sink_repair(sink, PROFDB_REPAIR_NOT_UTF8, reader->not_utf8));
    PROFDB_TRY(profdb_sink_repair(sink, "time that runs backwards: held at the one before",
                                  reader->backward));
    PROFDB_TRY(profdb_sink_repair(sink, "call without an exit record: closed with its caller",
                                  reader->stack.unclosed));
    PROFDB_TRY(profdb_sink_routine(sink, "exit from a call that began before the trace: left out",
                                   reader->stack.earlier));
    PROFDB_TRY(profdb_sink_routine(sink, "call open when tracing was stopped: closed there",
                                   reader->stopped));
    PROFDB_TRY(profdb_sink_routine(sink, "call that a fiber resumed: counted as another call",
                                   reader->stack.resumed));
    return profdb_sink_routine(sink, "assignment: left out", reader->assignments);
}

static profdb_error *read_trace(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {
        .sink = source->sink, .input = source->input, .stack = {.sink = source->sink}};
    for (struct profdb_text line; profdb_input_line(reader.input, &line);)
        PROFDB_TRY(read_line(&reader, line));
    PROFDB_TRY(end_trace(&reader));
    return report(&reader);
}

const struct profdb_format profdb_format_xdebug_trace = {
    .name = "xdebug-trace",
    .title = "Xdebug function traces",
    .recognise = recognise,
    .read = read_trace,
};
