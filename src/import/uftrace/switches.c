#include "import/uftrace/switches.h"

#include "base/byte_order.h"

#include <inttypes.h>
#include <stdio.h>

/* Records of perf_event_open(2): a type, flags and a size, a body, then a pid, tid and time. */
enum {
    HEADER_SIZE = 8,
    TRAILER_SIZE = 16,
    TYPE_LOST = 2,
    TYPE_COMM = 3,
    TYPE_EXIT = 4,
    TYPE_FORK = 7,
    TYPE_SWITCH = 14,
    FLAG_OUT = 1 << 13,
    FLAG_PREEMPTED = 1 << 14,
};

struct reader {
    struct profdb_uftrace_folder *folder;
    struct profdb_uftrace_tasks *tasks;
    struct profdb_spool *switches;
};

static uint32_t thread_at(const struct reader *reader, const char *tid)
{
    return profdb_map_get(&reader->tasks->thread_by_tid, profdb_little_endian(tid, 4));
}

/* The body is a pid, a tid and the name. */
static void name_thread(const struct reader *reader, struct profdb_text body, int64_t time)
{
    uint32_t index = thread_at(reader, body.data + 4);
    if (index == PROFDB_NONE || time < reader->tasks->threads.items[index].name_time)
        return;
    struct profdb_uftrace_thread *thread = &reader->tasks->threads.items[index];
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)body.length - 8, body.data + 8);
    thread->name_time = time;
}

/* The body is the new pid, the old pid, the new tid and the old tid. A new thread is left out. */
static profdb_error *add_fork(const struct reader *reader, struct profdb_text body, int64_t time)
{
    struct profdb_record record = {.group = thread_at(reader, body.data + 12),
                                   .key = time,
                                   .tag = PROFDB_UFTRACE_FORKS,
                                   .rank = (int64_t)profdb_little_endian(body.data, 4)};
    bool is_process = memcmp(body.data, body.data + 4, 4) != 0;
    return is_process && record.group != PROFDB_NONE ? profdb_spool_add(reader->switches, &record)
                                                     : NULL;
}

static profdb_error *read_event(const struct reader *reader, uint64_t header,
                                struct profdb_text body)
{
    uint32_t type = (uint32_t)header, flags = (uint16_t)(header >> 32);
    const char *trailer = body.data + body.length;
    int64_t time = (int64_t)profdb_little_endian(trailer + 8, 8);
    /* An exit has a time of its own too, which is the one that uftrace reports. */
    if (type == TYPE_EXIT && body.length >= 24)
        time = (int64_t)profdb_little_endian(body.data + 16, 8);
    if (type == TYPE_LOST)
        return profdb_sink_repair(reader->folder->sink,
                                  "gap in the context switches: those waits count as self time", 1);
    if (type == TYPE_COMM && body.length > 8)
        name_thread(reader, body, time);
    if (type == TYPE_FORK && body.length >= 16)
        return add_fork(reader, body, time);
    struct profdb_record record = {
        .group = thread_at(reader, trailer + 4), .key = time, .tag = PROFDB_UFTRACE_RESUMES};
    if ((type != TYPE_SWITCH && type != TYPE_EXIT) || record.group == PROFDB_NONE)
        return NULL;
    if (type == TYPE_EXIT)
        record.tag = PROFDB_UFTRACE_ENDS;
    else if (flags & FLAG_OUT)
        record.tag = flags & FLAG_PREEMPTED ? PROFDB_UFTRACE_PREEMPTED : PROFDB_UFTRACE_WAITS;
    return profdb_spool_add(reader->switches, &record);
}

static profdb_error *read_file(const struct reader *reader, const char *name)
{
    PROFDB_AUTO(input) struct profdb_input *input = NULL;
    PROFDB_TRY(profdb_uftrace_folder_open(reader->folder, name, &input));
    for (struct profdb_text bytes; profdb_input_need(input, HEADER_SIZE);) {
        uint64_t header = profdb_little_endian(input->at, HEADER_SIZE);
        size_t size = (size_t)(header >> 48);
        if (size < HEADER_SIZE + TRAILER_SIZE)
            return PROFDB_BAD_INPUT("%s, byte %" PRId64 ": not an event of the kernel's; delete "
                                    "the perf-cpu files to import the calls alone",
                                    name, profdb_input_offset(input));
        if (!profdb_input_take(input, size, &bytes))
            break;
        PROFDB_TRY(
            read_event(reader, header,
                       profdb_text_between(bytes.data + HEADER_SIZE, input->at - TRAILER_SIZE)));
    }
    PROFDB_TRY(profdb_error_at(profdb_input_check(input), "%s", name));
    return profdb_sink_repair(reader->folder->sink, PROFDB_REPAIR_CUT_SHORT,
                              input->at < input->end);
}

profdb_error *profdb_uftrace_switches_read(struct profdb_uftrace_folder *folder,
                                           struct profdb_uftrace_tasks *tasks,
                                           struct profdb_spool *switches)
{
    const struct reader reader = {folder, tasks, switches};
    for (uint32_t i = 0; i < profdb_intern_count(&folder->names); i++) {
        struct profdb_text name = profdb_intern_text(&folder->names, i);
        if (profdb_text_starts(name, "perf-cpu") && profdb_text_ends(name, ".dat"))
            PROFDB_TRY(read_file(&reader, name.data));
    }
    return profdb_spool_sort(switches);
}
