#include "import/perfetto/ftrace.h"

#include "base/number.h"
#include "import/protobuf.h"

enum {
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_CLOCK = 5,
    BUNDLE_OWN_TIME = 6,
    BUNDLE_BOOT_TIME = 7,
    CLOCK_MONOTONIC_RAW_ID = 4,
    EVENT_TIME = 1,
    EVENT_TID = 2,
    EVENT_PRINT = 3,
    PRINT_TEXT = 2,
    TREE_PROCESS = 1,
    TREE_THREAD = 2,
    TASK_ID = 1, /* of a process or a thread */
    PROCESS_COMMAND = 3,
    THREAD_NAME = 2,
    THREAD_PID = 3,
};

void profdb_perfetto_ftrace_cleanup(struct profdb_perfetto_ftrace *ftrace)
{
    profdb_trace_marks_cleanup(&ftrace->marks);
    profdb_spool_free(ftrace->spool);
    profdb_map_cleanup(&ftrace->by_tid);
    free(ftrace->tasks.items);
    profdb_intern_cleanup(&ftrace->names);
    profdb_buffer_cleanup(&ftrace->ids);
}

/* A spooled mark's group is its clock, its key its time and its tag its thread. */
static profdb_error *read_event(struct profdb_perfetto_ftrace *ftrace, struct profdb_text bytes,
                                const uint64_t *bundle, int64_t *others)
{
    struct profdb_protobuf_field event[EVENT_PRINT + 1], print[PRINT_TEXT + 1];
    PROFDB_TRY(profdb_protobuf_fields(bytes, event, PROFDB_COUNT(event)));
    if (!event[EVENT_PRINT].number) {
        ++*others;
        return NULL;
    }
    PROFDB_TRY(profdb_protobuf_fields(event[EVENT_PRINT].bytes, print, PROFDB_COUNT(print)));
    if (!ftrace->spool)
        PROFDB_TRY(
            profdb_spool_new(profdb_sink_folder(ftrace->marks.trace->names.sink), &ftrace->spool));
    bool is_raw = bundle[BUNDLE_CLOCK] == CLOCK_MONOTONIC_RAW_ID;
    uint64_t offset = is_raw ? 0 : bundle[BUNDLE_BOOT_TIME] - bundle[BUNDLE_OWN_TIME];
    struct profdb_record mark = {is_raw ? PROFDB_CLOCK_MONOTONIC_RAW : PROFDB_CLOCK_BOOTTIME,
                                 (uint32_t)event[EVENT_TID].value,
                                 (int64_t)(event[EVENT_TIME].value + offset),
                                 .payload = profdb_text_trim(print[PRINT_TEXT].bytes)};
    return profdb_spool_add(ftrace->spool, &mark);
}

profdb_error *profdb_perfetto_ftrace_bundle(struct profdb_perfetto_ftrace *ftrace,
                                            struct profdb_text bytes)
{
    struct profdb_sink *sink = ftrace->marks.trace->names.sink;
    uint64_t bundle[BUNDLE_BOOT_TIME + 1];
    int64_t others = 0;
    PROFDB_TRY(profdb_protobuf_scalars(bytes, bundle, PROFDB_COUNT(bundle)));
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
        if (field.number == BUNDLE_EVENT)
            PROFDB_TRY(read_event(ftrace, field.bytes, bundle, &others));
    PROFDB_TRY(profdb_sink_routine(sink, PROFDB_ROUTINE_KERNEL_EVENT, others));
    return profdb_sink_repair(sink, "gap where the kernel lost events: read the rest",
                              bundle[BUNDLE_LOST_EVENTS] != 0);
}

static profdb_error *add_task(struct profdb_perfetto_ftrace *ftrace, uint64_t tid, uint64_t pid,
                              struct profdb_text name)
{
    uint32_t index;
    PROFDB_TRY(PROFDB_FIND_OR_PUSH(&ftrace->by_tid, (uint32_t)tid, &ftrace->tasks, &index,
                                   (struct profdb_perfetto_task){.name = PROFDB_NONE}));
    struct profdb_perfetto_task *task = &ftrace->tasks.items[index];
    task->pid = (int32_t)pid;
    return name.length ? profdb_intern_add(&ftrace->names, name, &task->name) : NULL;
}

/* A process is named by the first word of its command line, and so is its main thread. */
static profdb_error *read_process(struct profdb_perfetto_ftrace *ftrace, struct profdb_text bytes)
{
    uint64_t pid = 0;
    struct profdb_text name = {0};
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
        if (field.number == TASK_ID)
            pid = field.value;
        else if (field.number == PROCESS_COMMAND && !name.length)
            name = field.bytes;
    PROFDB_TRY(profdb_protobuf_check(&message));
    PROFDB_TRY(
        profdb_sink_name_numbered_process(ftrace->marks.trace->names.sink, (int32_t)pid, name));
    return add_task(ftrace, pid, pid, name);
}

profdb_error *profdb_perfetto_process_tree(struct profdb_perfetto_ftrace *ftrace,
                                           struct profdb_text bytes)
{
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);) {
        if (field.number == TREE_PROCESS)
            PROFDB_TRY(read_process(ftrace, field.bytes));
        if (field.number != TREE_THREAD)
            continue;
        struct profdb_protobuf_field thread[THREAD_PID + 1];
        PROFDB_TRY(profdb_protobuf_fields(field.bytes, thread, PROFDB_COUNT(thread)));
        PROFDB_TRY(add_task(ftrace, thread[TASK_ID].value, thread[THREAD_PID].value,
                            thread[THREAD_NAME].bytes));
    }
    return profdb_protobuf_check(&message);
}

static profdb_error *add_mark(struct profdb_perfetto_ftrace *ftrace,
                              const struct profdb_record *record)
{
    struct profdb_trace_mark mark = {.text = record->payload};
    PROFDB_TRY(profdb_perfetto_final_time(
        ftrace->tracks, (struct profdb_perfetto_stamp){record->key, record->group}, &mark.time));
    uint32_t index = profdb_map_get(&ftrace->by_tid, record->tag);
    profdb_buffer_clear(&ftrace->ids);
    profdb_number_append_integer(&ftrace->ids, record->tag);
    size_t tid_length = ftrace->ids.length;
    if (index != PROFDB_NONE) {
        const struct profdb_perfetto_task *task = &ftrace->tasks.items[index];
        profdb_number_append_integer(&ftrace->ids, task->pid);
        if (task->name != PROFDB_NONE)
            mark.task = profdb_intern_text(&ftrace->names, task->name);
    }
    PROFDB_TRY(profdb_buffer_check(&ftrace->ids));
    mark.pid = profdb_buffer_text(&ftrace->ids);
    mark.tid = profdb_text_take(&mark.pid, tid_length);
    return profdb_trace_marks_add(&ftrace->marks, &mark);
}

profdb_error *profdb_perfetto_ftrace_finish(struct profdb_perfetto_ftrace *ftrace)
{
    if (!ftrace->spool)
        return NULL;
    for (PROFDB_EACH_RECORD(record, ftrace->spool))
        PROFDB_TRY(add_mark(ftrace, record));
    ftrace->tracks->has_thread_calls |= ftrace->marks.has_calls;
    return NULL;
}
