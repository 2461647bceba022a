#include "import/trace_events/ftrace.h"

#include "base/json_writer.h"
#include "base/number.h"
#include "base/spool.h"
#include "import/sampled.h"

static const char unreadable[] = "line of systemTraceEvents that cannot be read: skipped";

struct line {
    struct profdb_text task, tid;
    int64_t time;
    struct profdb_text event, text;
};

struct ftrace {
    struct profdb_trace *trace;
    struct profdb_sink *sink;
    /* The lines of marks are spooled, because the mark that relates the two clocks may come last.
     */
    struct profdb_spool *marks;
    int64_t offset; /* from ftrace's clock to that of the trace events */
    struct profdb_intern tids;
    PROFDB_ARRAY(uint32_t) threads; /* for each of those, since an end need not give its pid */
    struct profdb_buffer attrs;
};

static void profdb_ftrace_cleanup(struct ftrace *ftrace)
{
    profdb_spool_free(ftrace->marks);
    profdb_intern_cleanup(&ftrace->tids);
    profdb_buffer_cleanup(&ftrace->attrs);
    free(ftrace->threads.items);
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
        return profdb_sink_repair(ftrace->sink, unreadable, 1);
    /* A kernel that hides its symbols names the event 0. */
    if (!profdb_text_is(line.event, "tracing_mark_write") && !profdb_text_is(line.event, "0"))
        return profdb_sink_routine(ftrace->sink, "kernel event: not a call", 1);
    int64_t time;
    if (profdb_text_strip_prefix(&line.text, "trace_event_clock_sync: parent_ts=") &&
        profdb_number_scaled(line.text, 9, &time) && time &&
        __builtin_sub_overflow(time, line.time, &ftrace->offset))
        return profdb_number_overflow();
    return profdb_spool_add(ftrace->marks, &(struct profdb_record){.payload = text});
}

static profdb_error *find_thread(struct ftrace *ftrace, const struct line *line,
                                 struct profdb_text pid, uint32_t *thread)
{
    uint32_t id;
    PROFDB_TRY(profdb_intern_add(&ftrace->tids, line->tid, &id));
    if (id < ftrace->threads.count && !pid.length) {
        *thread = ftrace->threads.items[id];
        return NULL;
    }
    PROFDB_TRY(profdb_sink_thread(ftrace->sink, pid, line->tid, thread));
    PROFDB_TRY(PROFDB_EXTEND(&ftrace->threads, (size_t)id + 1));
    ftrace->threads.items[id] = *thread;
    /* The kernel cuts names short, so one from the trace events is better. */
    struct profdb_trace_names *names = &ftrace->trace->names;
    if (*thread < names->thread_count || profdb_text_is(line->task, "<...>"))
        return NULL;
    names->thread_count = (size_t)*thread + 1;
    return profdb_sink_name_thread(ftrace->sink, *thread, line->task);
}

/* Chromium follows a name with "|KEY=VALUE;KEY=VALUE|CATEGORY". */
static profdb_error *describe_call(struct ftrace *ftrace, struct profdb_text name,
                                   struct profdb_event *call)
{
    struct profdb_text rest, args = {0}, category = {0}, last, pair, key, value;
    if (profdb_text_split_last(name, "|", &rest, &last) &&
        profdb_text_split(rest, "|", &key, &value) &&
        (!value.length || profdb_text_contains(value, "="))) {
        name = key;
        args = value;
        category = last;
    }
    profdb_buffer_clear(&ftrace->attrs);
    while (args.length && profdb_text_field(&args, ';', &pair)) {
        key = pair;
        value = (struct profdb_text){0};
        profdb_text_split(pair, "=", &key, &value);
        profdb_json_put_key(&ftrace->attrs, key);
        PROFDB_TRY(profdb_sink_repair(ftrace->sink, PROFDB_REPAIR_NOT_UTF8,
                                      profdb_json_quote(&ftrace->attrs, value)));
    }
    profdb_json_end_object(&ftrace->attrs);
    PROFDB_TRY(profdb_buffer_check(&ftrace->attrs));
    call->attrs = profdb_buffer_text(&ftrace->attrs);
    return profdb_trace_function(&ftrace->trace->names, name, category, &call->function);
}

/* "B|PID|NAME", "E" with anything after it, or "S|PID|NAME|ID" and F likewise. */
static profdb_error *add_mark(struct ftrace *ftrace, const struct line *line)
{
    struct profdb_text name = line->text, phase = {0}, pid = {0}, id;
    profdb_text_field(&name, '|', &phase);
    profdb_text_field(&name, '|', &pid);
    if (phase.length != 1 || !*phase.data || !strchr("BESF", *phase.data))
        return profdb_sink_routine(ftrace->sink, "counter or other mark: not a call", 1);
    bool begins = strchr("BS", *phase.data), async = strchr("SF", *phase.data);
    if (async && !profdb_text_split_last(name, "|", &name, &id))
        return profdb_sink_repair(ftrace->sink, unreadable, 1);

    struct profdb_event call = {.type = begins ? PROFDB_EVENT_BEGIN : PROFDB_EVENT_END,
                                .function = PROFDB_NONE};
    if (__builtin_add_overflow(line->time, ftrace->offset, &call.time))
        return profdb_number_overflow();
    PROFDB_TRY(find_thread(ftrace, line, pid, &call.thread));
    if (begins || async)
        PROFDB_TRY(describe_call(ftrace, name, &call));
    PROFDB_TRY(profdb_trace_expect_calls(ftrace->trace));
    if (!async)
        return profdb_sink_event(ftrace->sink, &call);
    return profdb_sink_async_event(ftrace->sink, &call,
                                   profdb_text_between(pid.data, id.data + id.length));
}

profdb_error *profdb_trace_read_ftrace(struct profdb_trace *trace, struct profdb_json *json)
{
    PROFDB_AUTO(ftrace) struct ftrace ftrace = {.trace = trace, .sink = trace->names.sink};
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
