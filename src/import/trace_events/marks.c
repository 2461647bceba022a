#include "import/trace_events/marks.h"

#include "base/json_writer.h"

void profdb_trace_marks_cleanup(struct profdb_trace_marks *marks)
{
    profdb_intern_cleanup(&marks->tids);
    profdb_buffer_cleanup(&marks->attrs);
    free(marks->threads.items);
}

static profdb_error *find_thread(struct profdb_trace_marks *marks,
                                 const struct profdb_trace_mark *mark, struct profdb_text pid,
                                 uint32_t *thread)
{
    uint32_t id;
    PROFDB_TRY(profdb_intern_add(&marks->tids, mark->tid, &id));
    if (id < marks->threads.count && !pid.length) {
        *thread = marks->threads.items[id];
        return NULL;
    }
    PROFDB_TRY(profdb_sink_thread(marks->trace->names.sink, pid.length ? pid : mark->pid, mark->tid,
                                  thread));
    PROFDB_TRY(PROFDB_EXTEND(&marks->threads, (size_t)id + 1));
    marks->threads.items[id] = *thread;
    /* The kernel cuts names short, so one from the trace events is better. */
    if (profdb_text_is(mark->task, "<...>") ||
        profdb_sink_has_name(marks->trace->names.sink, *thread))
        return NULL;
    return profdb_sink_name_thread(marks->trace->names.sink, *thread, mark->task);
}

/* Chromium follows a name with "|KEY=VALUE;KEY=VALUE|CATEGORY". */
static profdb_error *describe_call(struct profdb_trace_marks *marks, struct profdb_text name,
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
    profdb_buffer_clear(&marks->attrs);
    while (args.length && profdb_text_field(&args, ';', &pair)) {
        key = pair;
        value = (struct profdb_text){0};
        profdb_text_split(pair, "=", &key, &value);
        profdb_json_put_key(&marks->attrs, key);
        PROFDB_TRY(profdb_sink_repair(marks->trace->names.sink, PROFDB_REPAIR_NOT_UTF8,
                                      profdb_json_quote(&marks->attrs, value)));
    }
    profdb_json_end_object(&marks->attrs);
    PROFDB_TRY(profdb_buffer_check(&marks->attrs));
    call->attrs = profdb_buffer_text(&marks->attrs);
    return profdb_trace_function(&marks->trace->names, name, category, &call->function);
}

profdb_error *profdb_trace_marks_add(struct profdb_trace_marks *marks,
                                     const struct profdb_trace_mark *mark)
{
    struct profdb_text name = mark->text, phase = {0}, pid = {0}, id;
    profdb_text_field(&name, '|', &phase);
    profdb_text_field(&name, '|', &pid);
    if (phase.length != 1 || !*phase.data || !strchr("BESF", *phase.data))
        return profdb_sink_routine(marks->trace->names.sink, "counter or other mark: not a call",
                                   1);
    bool begins = strchr("BS", *phase.data), async = strchr("SF", *phase.data);
    if (async && !profdb_text_split_last(name, "|", &name, &id))
        return profdb_sink_repair(marks->trace->names.sink, "async mark without an id: skipped", 1);

    struct profdb_event call = {.type = begins ? PROFDB_EVENT_BEGIN : PROFDB_EVENT_END,
                                .function = PROFDB_NONE,
                                .time = mark->time};
    PROFDB_TRY(find_thread(marks, mark, pid, &call.thread));
    if (begins || async)
        PROFDB_TRY(describe_call(marks, name, &call));
    PROFDB_TRY(profdb_trace_expect_calls(marks->trace));
    marks->has_calls |= !async;
    if (!async)
        return profdb_sink_event(marks->trace->names.sink, &call);
    return profdb_sink_async_event(marks->trace->names.sink, &call,
                                   profdb_text_between(pid.data, id.data + id.length));
}
