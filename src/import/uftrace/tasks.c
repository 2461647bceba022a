#include "import/uftrace/tasks.h"

#include "base/number.h"

#include <stdio.h>

/* What is needed only while task.txt is read. */
struct reader {
    struct profdb_uftrace_tasks *tasks;
    struct profdb_map latest;   /* tid -> its last task so far */
    struct profdb_map sessions; /* sid -> session */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_map_cleanup(&reader->latest);
    profdb_map_cleanup(&reader->sessions);
}

/* The fields of one line. Those that it lacks are zero. */
struct line {
    struct profdb_text kind, sid_text, path;
    int64_t time;
    uint32_t pid, tid, ppid;
    uint64_t sid, base;
};

static bool parse_id(struct profdb_text text, uint32_t *id)
{
    int64_t value;
    if (!profdb_number_integer(text, &value) || value < 0 || value > INT32_MAX)
        return false;
    *id = (uint32_t)value;
    return true;
}

static bool parse_field(struct profdb_text key, struct profdb_text value, struct line *line)
{
    if (profdb_text_is(key, "timestamp"))
        return profdb_number_scaled(value, 9, &line->time) && line->time >= 0;
    if (profdb_text_is(key, "pid"))
        return parse_id(value, &line->pid);
    if (profdb_text_is(key, "tid"))
        return parse_id(value, &line->tid);
    if (profdb_text_is(key, "ppid"))
        return parse_id(value, &line->ppid);
    if (profdb_text_is(key, "base"))
        return profdb_number_hex(value, &line->base);
    if (!profdb_text_is(key, "sid"))
        return true;
    line->sid_text = value;
    return profdb_number_hex(value, &line->sid);
}

static bool parse_line(struct profdb_text text, struct line *line)
{
    text = profdb_text_trim(text);
    if (profdb_text_split(text, "=\"", &text, &line->path))
        profdb_text_strip_suffix(&line->path, "\"");
    line->kind = profdb_text_word(&text);
    for (struct profdb_text word, key, value; (word = profdb_text_word(&text)).length;)
        if (profdb_text_split(word, "=", &key, &value) && !parse_field(key, value, line))
            return false;
    return true;
}

static profdb_error *add_module(struct profdb_uftrace_tasks *tasks, struct profdb_text path,
                                uint32_t *module)
{
    PROFDB_TRY(profdb_intern_add(&tasks->paths, path, module));
    return PROFDB_EXTEND(&tasks->modules, (size_t)*module + 1);
}

/* A line as in /proc/PID/maps, but one for each module, and with its build id after the path. */
static profdb_error *add_mapping(struct profdb_uftrace_tasks *tasks,
                                 struct profdb_uftrace_session *session, struct profdb_text line)
{
    struct profdb_uftrace_mapping mapping = {0};
    struct profdb_text start, end, build_id;
    if (!profdb_text_split(profdb_text_word(&line), "-", &start, &end) ||
        !profdb_number_hex(start, &mapping.start) || !profdb_number_hex(end, &mapping.end))
        return PROFDB_BAD_INPUT("expected a range of addresses");
    for (int skipped = 0; skipped < 4; skipped++)
        profdb_text_word(&line);
    profdb_text_split_last(line, " build-id:", &line, &build_id);
    line = profdb_text_trim(line);
    if (!line.length || line.data[0] == '[')
        return NULL;
    PROFDB_TRY(add_module(tasks, line, &mapping.module));
    return PROFDB_PUSH(&session->mappings, mapping);
}

static profdb_error *read_map(struct profdb_uftrace_tasks *tasks,
                              struct profdb_uftrace_session *session, struct profdb_text sid)
{
    char name[96];
    snprintf(name, sizeof name, "sid-%.*s.map", PROFDB_SHOW(sid));
    if (!profdb_uftrace_folder_has(tasks->folder, name))
        return PROFDB_BAD_INPUT("%s is missing; copy the whole folder", name);
    PROFDB_AUTO(buffer) struct profdb_buffer file = {0};
    PROFDB_TRY(profdb_uftrace_folder_load(tasks->folder, &file, "%s", name));
    struct profdb_text rest = profdb_buffer_text(&file), line;
    for (int number = 1; profdb_uftrace_line(&rest, &line); number++)
        PROFDB_TRY(profdb_error_at(add_mapping(tasks, session, line), "%s:%d", name, number));
    /* The functions of a Python script are numbered from 1, in a module that no map lists. */
    if (!profdb_uftrace_folder_has(tasks->folder, "python.fake.sym"))
        return NULL;
    return add_mapping(tasks, session, profdb_text_of("0-400000 rwxp 0 0 0 python.fake"));
}

static profdb_error *add_task(struct reader *reader, struct profdb_uftrace_task task)
{
    struct profdb_uftrace_tasks *tasks = reader->tasks;
    uint32_t index = (uint32_t)tasks->tasks.count;
    uint32_t previous = profdb_map_get(&reader->latest, task.tid);
    task.next = PROFDB_NONE;
    PROFDB_TRY(PROFDB_PUSH(&tasks->tasks, task));
    struct profdb_uftrace_thread thread = {.first_task = index,
                                           .process_order = task.pid - tasks->tasks.items[0].pid};
    if (previous == PROFDB_NONE)
        PROFDB_TRY(PROFDB_PUSH(&tasks->threads, thread));
    else
        tasks->tasks.items[previous].next = index;
    return profdb_map_put(&reader->latest, task.tid, index);
}

static profdb_error *add_session(struct reader *reader, const struct line *line)
{
    struct profdb_uftrace_tasks *tasks = reader->tasks;
    uint32_t session;
    PROFDB_TRY(profdb_map_number(&reader->sessions, line->sid, &session));
    if (session == tasks->sessions.count) {
        PROFDB_TRY(
            PROFDB_PUSH(&tasks->sessions, (struct profdb_uftrace_session){.program = line->path}));
        PROFDB_TRY(read_map(tasks, &PROFDB_LAST(&tasks->sessions), line->sid_text));
    }
    return add_task(reader, (struct profdb_uftrace_task){.time = line->time,
                                                         .process_time = line->time,
                                                         .pid = line->pid,
                                                         .tid = line->pid,
                                                         .session = session});
}

static profdb_error *find_task(const struct reader *reader, uint32_t tid,
                               struct profdb_uftrace_task *task)
{
    uint32_t index = profdb_map_get(&reader->latest, tid);
    if (index == PROFDB_NONE)
        return PROFDB_BAD_INPUT("no earlier line starts task %u", tid);
    *task = reader->tasks->tasks.items[index];
    return NULL;
}

static profdb_error *add_thread(struct reader *reader, const struct line *line)
{
    struct profdb_uftrace_task task = {0};
    PROFDB_TRY(find_task(reader, line->pid, &task));
    if (line->tid == line->pid)
        return NULL;
    task.time = line->time;
    task.tid = line->tid;
    task.parent = 0;
    return add_task(reader, task);
}

static profdb_error *add_child(struct reader *reader, const struct line *line)
{
    /* A daemon's parent may exit before the daemon asks for its ppid, which is then one that
     * was never traced. The latest task is the likeliest parent. */
    struct profdb_uftrace_task task = {0};
    bool known = profdb_map_get(&reader->latest, line->ppid) != PROFDB_NONE;
    if (!known && reader->tasks->tasks.count)
        task = PROFDB_LAST(&reader->tasks->tasks);
    else
        PROFDB_TRY(find_task(reader, line->ppid, &task));
    task.time = task.process_time = line->time;
    task.parent = task.pid;
    task.pid = task.tid = line->pid;
    return add_task(reader, task);
}

static profdb_error *add_library(struct reader *reader, const struct line *line)
{
    struct profdb_uftrace_tasks *tasks = reader->tasks;
    struct profdb_uftrace_task opener = {0};
    PROFDB_TRY(find_task(reader, line->tid, &opener));
    struct profdb_uftrace_mapping mapping = {
        .start = line->base, .pid = opener.pid, .time = line->time};
    PROFDB_TRY(add_module(tasks, line->path, &mapping.module));
    return PROFDB_PUSH(&tasks->sessions.items[opener.session].opened, mapping);
}

static profdb_error *read_line(struct reader *reader, struct profdb_text text)
{
    struct line line = {0};
    if (parse_line(text, &line)) {
        if (profdb_text_is(line.kind, "SESS") && line.pid && line.sid_text.length)
            return add_session(reader, &line);
        if (profdb_text_is(line.kind, "TASK") && line.tid)
            return add_thread(reader, &line);
        if (profdb_text_is(line.kind, "FORK") && line.pid)
            return add_child(reader, &line);
        if (profdb_text_is(line.kind, "DLOP") && line.path.length)
            return add_library(reader, &line);
        if (!line.kind.length)
            return NULL;
    }
    return PROFDB_BAD_INPUT("expected a SESS, TASK, FORK or DLOP line, found \"%.*s\"",
                            PROFDB_SHOW(text));
}

static int by_time(const void *left, const void *right)
{
    const struct profdb_uftrace_mapping *a = left, *b = right;
    return PROFDB_ORDER(a->time, b->time);
}

static int by_process(const void *left, const void *right)
{
    const struct profdb_uftrace_thread *a = left, *b = right;
    return PROFDB_ORDER(a->process_order, b->process_order)
               ?: PROFDB_ORDER(a->first_task, b->first_task);
}

profdb_error *profdb_uftrace_tasks_read(struct profdb_uftrace_tasks *tasks,
                                        const struct profdb_uftrace_folder *folder)
{
    tasks->folder = folder;
    PROFDB_TRY(profdb_uftrace_folder_load(folder, &tasks->file, "task.txt"));
    PROFDB_AUTO(reader) struct reader reader = {.tasks = tasks};
    struct profdb_text rest = profdb_buffer_text(&tasks->file), line;
    for (int number = 1; profdb_uftrace_line(&rest, &line); number++)
        PROFDB_TRY(profdb_error_at(read_line(&reader, line), "task.txt:%d", number));
    if (!tasks->tasks.count)
        return PROFDB_BAD_INPUT("task.txt is missing or empty, so nothing was recorded; build the "
                                "program with -pg, or record with -P .");
    PROFDB_SORT(&tasks->threads, by_process);
    for (uint32_t i = 0; i < tasks->threads.count; i++)
        PROFDB_TRY(profdb_map_put(&tasks->thread_by_tid,
                                  tasks->tasks.items[tasks->threads.items[i].first_task].tid, i));
    for (uint32_t i = 0; i < tasks->modules.count; i++)
        tasks->modules.items[i].path = profdb_intern_text(&tasks->paths, i);
    for (size_t i = 0; i < tasks->sessions.count; i++)
        PROFDB_SORT(&tasks->sessions.items[i].opened, by_time);
    return profdb_sink_repair(folder->sink, PROFDB_REPAIR_CUT_SHORT, rest.length > 0);
}

void profdb_uftrace_tasks_cleanup(struct profdb_uftrace_tasks *tasks)
{
    for (size_t i = 0; i < tasks->modules.count; i++)
        profdb_uftrace_module_cleanup(&tasks->modules.items[i]);
    for (size_t i = 0; i < tasks->sessions.count; i++) {
        free(tasks->sessions.items[i].mappings.items);
        free(tasks->sessions.items[i].opened.items);
    }
    free(tasks->modules.items);
    free(tasks->sessions.items);
    free(tasks->tasks.items);
    profdb_buffer_cleanup(&tasks->file);
    profdb_intern_cleanup(&tasks->paths);
    free(tasks->threads.items);
    profdb_map_cleanup(&tasks->thread_by_tid);
}

static profdb_error *look_in(struct profdb_uftrace_tasks *tasks,
                             const struct profdb_uftrace_mapping *mapping, uint64_t address,
                             struct profdb_uftrace_place *place)
{
    place->module = &tasks->modules.items[mapping->module];
    place->offset = address - mapping->start;
    PROFDB_TRY(profdb_uftrace_module_load(place->module, tasks->folder));
    place->symbol = profdb_uftrace_module_at(place->module, place->offset);
    return NULL;
}

profdb_error *profdb_uftrace_tasks_locate(struct profdb_uftrace_tasks *tasks,
                                          const struct profdb_uftrace_task *task, int64_t time,
                                          uint64_t address, struct profdb_uftrace_place *place)
{
    const struct profdb_uftrace_session *session = &tasks->sessions.items[task->session];
    for (size_t i = 0; i < session->mappings.count; i++) {
        const struct profdb_uftrace_mapping *mapping = &session->mappings.items[i];
        if (address >= mapping->start && address < mapping->end)
            return look_in(tasks, mapping, address, place);
    }
    /* The latest comes first, as a library often takes the place of one that was closed. An address
     * without a symbol counts from the nearest library, so that it is the same in every run. */
    struct profdb_uftrace_place nearest = {.offset = address};
    for (size_t i = session->opened.count; i--;) {
        const struct profdb_uftrace_mapping *mapping = &session->opened.items[i];
        if (address < mapping->start ||
            mapping->time > (mapping->pid == task->pid ? time : task->process_time))
            continue;
        PROFDB_TRY(look_in(tasks, mapping, address, place));
        if (place->symbol)
            return NULL;
        if (place->offset < nearest.offset)
            nearest = *place;
    }
    *place = nearest;
    return NULL;
}
