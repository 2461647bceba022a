#include "import/trace_events/ftrace.h"

#include "base/number.h"
#include "base/spool.h"
#include "import/sampled.h"
#include "import/trace_events/marks.h"

struct line {
    struct profdb_text task, tid;
    int64_t time;
    struct profdb_text event, text;
};

struct ftrace {
    struct profdb_sink *sink;
    /* The lines of marks are spooled, because the mark that relates the two clocks may come last.
     */
    struct profdb_spool *marks;
    int64_t offset; /* from ftrace's clock to that of the trace events */
    struct profdb_trace_marks calls;
};

static void profdb_ftrace_cleanup(struct ftrace *ftrace)
{
    profdb_spool_free(ftrace->marks);
    profdb_trace_marks_cleanup(&ftrace->calls);
}

/* "TASK-TID (PID) [CPU] FLAGS SECONDS: EVENT: TEXT", where the pid and flags may be absent. */
static bool parse_line(struct profdb_text rest, struct line *line)
{
    const char *start = rest.data;
    struct profdb_text task, cpu, before;
    int64_t number;
    do { /* a task's name may hold brackets too */
        if (!profdb_text_split(rest, " [", &task, &rest))
            return false;
    } while (!profdb_text_split(rest, "] ", &cpu, &before) || !profdb_number_integer(cpu, &number));
    task = profdb_text_trim(profdb_text_between(start, task.data + task.length));
    if (profdb_text_ends(task, ")"))
        profdb_text_split_last(task, "(", &task, &before);
    if (!profdb_text_split_last(profdb_text_trim(task), "-", &line->task, &line->tid) ||
        !profdb_text_split(rest, ": ", &before, &line->event) ||
        !profdb_number_scaled(profdb_last_word(before, &before), 9, &line->time))
        return false;
    line->text = (struct profdb_text){0};
    profdb_text_split(line->event, ": ", &line->event, &line->text);
    line->event = profdb_text_trim(line->event);
    line->text = profdb_text_trim(line->text);
    return true;
}

static profdb_error *read_line(struct ftrace *ftrace, struct profdb_text text)
{
    struct line line;
    text = profdb_text_trim(text);
    if (!text.length || *text.data == '#')
        return NULL;
    if (!parse_line(text, &line))
        return profdb_sink_repair(ftrace->sink,
                                  "line of systemTraceEvents that cannot be read: skipped", 1);
    /* A kernel that hides its symbols names the event 0. */
    if (!profdb_text_is(line.event, "tracing_mark_write") && !profdb_text_is(line.event, "0"))
        return profdb_sink_routine(ftrace->sink, PROFDB_ROUTINE_KERNEL_EVENT, 1);
    int64_t time;
    if (profdb_text_strip_prefix(&line.text, "trace_event_clock_sync: parent_ts=") &&
        profdb_number_scaled(line.text, 9, &time) && time &&
        __builtin_sub_overflow(time, line.time, &ftrace->offset))
        return profdb_number_overflow();
    return profdb_spool_add(ftrace->marks, &(struct profdb_record){.payload = text});
}

static profdb_error *add_mark(struct ftrace *ftrace, const struct line *line)
{
    struct profdb_trace_mark mark = {.task = line->task, .tid = line->tid, .text = line->text};
    if (__builtin_add_overflow(line->time, ftrace->offset, &mark.time))
        return profdb_number_overflow();
    return profdb_trace_marks_add(&ftrace->calls, &mark);
}

profdb_error *profdb_trace_read_ftrace(struct profdb_trace *trace, struct profdb_json *json)
{
    PROFDB_AUTO(ftrace) struct ftrace ftrace = {.calls.trace = trace, .sink = trace->names.sink};
    enum profdb_json_type type = profdb_json_peek(json);
    if (type != PROFDB_JSON_STRING) {
        profdb_json_skip(json);
        return profdb_sink_repair(ftrace.sink,
                                  "systemTraceEvents that is not ftrace text: left out",
                                  type == PROFDB_JSON_OBJECT || type == PROFDB_JSON_ARRAY);
    }
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(ftrace.sink), &ftrace.marks));
    for (bool more = true; more;)
        PROFDB_TRY(read_line(&ftrace, profdb_json_line(json, &more)));
    struct line line;
    for (PROFDB_EACH_RECORD(record, ftrace.marks))
        if (parse_line(record->payload, &line))
            PROFDB_TRY(add_mark(&ftrace, &line));
    return NULL;
}
