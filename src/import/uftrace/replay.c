#include "import/uftrace/replay.h"

#include "base/byte_order.h"
#include "import/uftrace/forks.h"
#include "import/uftrace/switches.h"
#include "import/uftrace/values.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    RECORD_SIZE = 16,
    RECORD_MAGIC = 5,
    DEPTH_RANGE = 1024,
    MAX_LOOKAHEAD = 64 * 1024, /* bytes of returns in a row */
};

#define MAX_TIME (INT64_MAX / 4) /* 73 years, which leaves room for sums of times */

struct record {
    enum {
        ENTRY,
        EXIT,
        LOST,
        EVENT
    } type;
    bool has_values, has_magic;
    int depth;
    int64_t time;
    uint64_t address; /* or how many records were lost, or which event it is */
};

struct counts {
    int64_t unwound, unclosed, unopened, lost, backward, events, cut;
};

struct replay {
    struct profdb_sink *sink;
    struct profdb_uftrace_callees *callees;
    struct profdb_spool *switches;
    struct profdb_uftrace_options options;
    struct profdb_uftrace_forks forks;
    struct profdb_uftrace_values values;
    struct counts counts;

    /* The thread being read. */
    uint32_t thread_index; /* into the recording's threads */
    const struct profdb_uftrace_task *task;
    int64_t next_task_time;
    bool task_begun;
    uint32_t thread; /* the sink's id */
    PROFDB_ARRAY(struct profdb_uftrace_frame) stack;
    int64_t time;     /* of the last record */
    bool after_entry; /* the last record began a call */

    /* What the sink has been told of that thread. */
    int64_t open_calls, emitted_time;
    int64_t next_switch_time;
    struct profdb_record last_switch;

    /* A library call can be recorded twice, as its PLT stub and as the function behind that. So the
     * start of a stub is held back until the next record shows whether the function follows. */
    bool holds_stub;
    int64_t stub_time;
    struct profdb_buffer stub_attrs;
};

static void profdb_replay_cleanup(struct replay *replay)
{
    profdb_uftrace_forks_cleanup(&replay->forks);
    profdb_buffer_cleanup(&replay->values.attrs);
    profdb_buffer_cleanup(&replay->values.scratch);
    profdb_buffer_cleanup(&replay->stub_attrs);
    free(replay->stack.items);
}

static struct profdb_uftrace_stack stack_of(const struct replay *replay)
{
    return (struct profdb_uftrace_stack){replay->stack.items, replay->stack.count};
}

/* ---- Events, with the time off the processor between them ---- */

static profdb_error *emit_wait(struct replay *replay, int64_t end)
{
    const char *name = replay->last_switch.tag == PROFDB_UFTRACE_WAITS
                           ? "linux:schedule"
                           : "linux:schedule (pre-empted)";
    struct profdb_identity frame = {.name = profdb_text_of(name),
                                    .library = profdb_text_of("[kernel]")};
    struct profdb_event event = {
        .type = PROFDB_EVENT_BEGIN, .thread = replay->thread, .time = replay->last_switch.key};
    PROFDB_TRY(profdb_sink_function(replay->sink, &frame, &event.function));
    PROFDB_TRY(profdb_sink_event(replay->sink, &event));
    event.type = PROFDB_EVENT_END;
    event.time = replay->emitted_time = end;
    return profdb_sink_event(replay->sink, &event);
}

/* Takes the kernel's events up to a time. As in uftrace's reports, a wait counts only within a
 * call. */
static profdb_error *emit_waits(struct replay *replay, int64_t until)
{
    replay->next_switch_time = INT64_MAX;
    for (const struct profdb_record *next; (next = profdb_spool_peek(replay->switches));
         profdb_spool_pop(replay->switches)) {
        if (next->group < replay->thread_index)
            continue;
        if (next->group > replay->thread_index)
            break;
        if (next->key > until) {
            replay->next_switch_time = next->key;
            break;
        }
        if (next->tag == PROFDB_UFTRACE_FORKS) {
            PROFDB_TRY(profdb_uftrace_forks_add_child(&replay->forks, replay->task,
                                                      (uint32_t)next->rank, stack_of(replay)));
            continue;
        }
        if (next->tag == PROFDB_UFTRACE_RESUMES &&
            replay->last_switch.tag < PROFDB_UFTRACE_RESUMES && replay->open_calls &&
            replay->last_switch.key >= replay->emitted_time)
            PROFDB_TRY(emit_wait(replay, next->key));
        replay->last_switch = *next;
    }
    return NULL;
}

static profdb_error *emit(struct replay *replay, enum profdb_event_type type, uint32_t function,
                          int64_t time, struct profdb_text attrs)
{
    if (time >= replay->next_switch_time)
        PROFDB_TRY(emit_waits(replay, time));
    replay->open_calls += (type == PROFDB_EVENT_BEGIN) - (type == PROFDB_EVENT_END);
    replay->emitted_time = time;
    struct profdb_event event = {
        .type = type, .thread = replay->thread, .function = function, .time = time, .attrs = attrs};
    return profdb_sink_event(replay->sink, &event);
}

/* ---- The stack ---- */

/* Starts the call of the top frame, as a call to `callee`. */
static profdb_error *begin(struct replay *replay, uint32_t callee, int64_t time,
                           struct profdb_text attrs)
{
    uint32_t *function = &PROFDB_LAST(&replay->stack).function;
    PROFDB_TRY(profdb_uftrace_callee_function(replay->callees, replay->task, callee, function));
    PROFDB_TRY(emit(replay, PROFDB_EVENT_BEGIN, *function, time, attrs));
    if (!replay->callees->all.items[callee].forks)
        return NULL;
    return profdb_uftrace_forks_add_call(&replay->forks, replay->task, time, stack_of(replay));
}

static profdb_error *release_stub(struct replay *replay)
{
    if (!replay->holds_stub)
        return NULL;
    replay->holds_stub = false;
    return begin(replay, PROFDB_LAST(&replay->stack).callee, replay->stub_time,
                 profdb_buffer_text(&replay->stub_attrs));
}

static profdb_error *pop(struct replay *replay, int64_t time, struct profdb_text attrs)
{
    struct profdb_uftrace_frame frame = PROFDB_LAST(&replay->stack);
    if (!frame.behind_stub)
        PROFDB_TRY(emit(replay, PROFDB_EVENT_END, frame.function, time,
                        frame.has_retval ? (struct profdb_text){0} : attrs));
    replay->stack.count--;
    if (!frame.behind_stub || !attrs.length)
        return NULL;
    PROFDB_LAST(&replay->stack).has_retval = true;
    return emit(replay, PROFDB_EVENT_ANNOTATE, PROFDB_NONE, time, attrs);
}

/* Ends the calls at `depth` and deeper, none of which returned. */
static profdb_error *unwind(struct replay *replay, int depth, int64_t time, int64_t *count)
{
    while (replay->stack.count && PROFDB_LAST(&replay->stack).depth >= depth) {
        *count += !PROFDB_LAST(&replay->stack).behind_stub;
        PROFDB_TRY(pop(replay, time, (struct profdb_text){0}));
    }
    return NULL;
}

static profdb_error *enter(struct replay *replay, const struct record *record, uint32_t callee,
                           struct profdb_text attrs)
{
    struct profdb_uftrace_frame frame = {.callee = callee, .depth = record->depth};
    if (replay->holds_stub && record->depth == PROFDB_LAST(&replay->stack).depth + 1 &&
        profdb_uftrace_callee_is_behind(replay->callees, PROFDB_LAST(&replay->stack).callee,
                                        callee)) {
        /* One call, with the stub's times, so that the caller's self time is uftrace's. */
        replay->holds_stub = false;
        frame.behind_stub = true;
        PROFDB_TRY(begin(replay, callee, replay->stub_time,
                         attrs.length ? attrs : profdb_buffer_text(&replay->stub_attrs)));
        return PROFDB_PUSH(&replay->stack, frame);
    }
    PROFDB_TRY(release_stub(replay));
    PROFDB_TRY(unwind(replay, record->depth, replay->time, &replay->counts.unclosed));
    PROFDB_TRY(PROFDB_PUSH(&replay->stack, frame));
    if (!replay->callees->all.items[callee].is_stub)
        return begin(replay, callee, record->time, attrs);
    replay->holds_stub = true;
    replay->stub_time = record->time;
    profdb_buffer_set(&replay->stub_attrs, attrs);
    return profdb_buffer_check(&replay->stub_attrs);
}

static bool returns_from_top(const struct replay *replay, const struct record *record,
                             uint32_t callee)
{
    return replay->stack.count && PROFDB_LAST(&replay->stack).depth == record->depth &&
           PROFDB_LAST(&replay->stack).callee == callee;
}

static profdb_error *leave(struct replay *replay, const struct record *record, uint32_t callee,
                           struct profdb_text attrs)
{
    PROFDB_TRY(release_stub(replay));
    if (returns_from_top(replay, record, callee))
        return pop(replay, record->time, attrs);
    /* A longjmp shows as a second return from setjmp. */
    if (profdb_text_ends(profdb_uftrace_callee_name(replay->callees, callee), "setjmp"))
        return unwind(replay, record->depth, record->time, &replay->counts.unwound);
    PROFDB_TRY(unwind(replay, record->depth + 1, replay->time, &replay->counts.unclosed));
    if (returns_from_top(replay, record, callee))
        return pop(replay, record->time, attrs);
    replay->counts.unopened++;
    return unwind(replay, record->depth, replay->time, &replay->counts.unclosed);
}

/* ---- Tasks ---- */

static void set_task(struct replay *replay, uint32_t index)
{
    const struct profdb_uftrace_task *tasks = replay->callees->tasks->tasks.items;
    replay->task = &tasks[index];
    replay->task_begun = false;
    replay->next_task_time =
        tasks[index].next == PROFDB_NONE ? INT64_MAX : tasks[tasks[index].next].time;
}

/* The thread has run exec, or has ended and another has its id. */
static profdb_error *next_task(struct replay *replay)
{
    const struct profdb_uftrace_task *next =
        &replay->callees->tasks->tasks.items[replay->task->next];
    if (next->pid == replay->task->pid && !next->parent && next->time > replay->time &&
        next->session != replay->task->session)
        replay->time = next->time;
    PROFDB_TRY(release_stub(replay));
    PROFDB_TRY(unwind(replay, 0, replay->time, &replay->counts.unwound));
    set_task(replay, replay->task->next);
    return NULL;
}

static profdb_error *name_thread(struct replay *replay)
{
    const struct profdb_uftrace_tasks *tasks = replay->callees->tasks;
    PROFDB_TRY(profdb_sink_numbered_thread(replay->sink, replay->task->pid, replay->task->tid,
                                           &replay->thread));
    struct profdb_text program =
        profdb_path_tail(tasks->sessions.items[replay->task->session].program, 1);
    struct profdb_text name = profdb_text_of(tasks->threads.items[replay->thread_index].name);
    PROFDB_TRY(profdb_sink_name_numbered_process(replay->sink, replay->task->pid, program));
    return profdb_sink_name_thread(replay->sink, replay->thread, name.length ? name : program);
}

/* A child's calls go on under those that it inherits, which start again with it. */
static profdb_error *begin_task(struct replay *replay, const struct record *record, uint32_t callee)
{
    replay->task_begun = true;
    PROFDB_TRY(name_thread(replay));
    struct profdb_uftrace_stack inherited;
    bool returns = record->type == EXIT;
    PROFDB_TRY(profdb_uftrace_forks_inherit(&replay->forks, replay->task, record->depth - !returns,
                                            returns ? callee : PROFDB_NONE, &inherited));
    for (size_t i = 0; i < inherited.count; i++)
        PROFDB_TRY(PROFDB_PUSH(&replay->stack, inherited.frames[i]));
    for (size_t i = 0; i < inherited.count; i++)
        if (!replay->stack.items[i].behind_stub)
            PROFDB_TRY(emit(replay, PROFDB_EVENT_BEGIN, replay->stack.items[i].function,
                            record->time, (struct profdb_text){0}));
    return NULL;
}

/* ---- Estimated returns ---- */

static struct record decode(const char *bytes)
{
    uint64_t word = profdb_little_endian(bytes + 8, 8);
    return (struct record){
        .type = word & 3,
        .has_values = word >> 2 & 1,
        .has_magic = (word >> 3 & 7) == RECORD_MAGIC,
        .depth = (int)(word >> 6 & (DEPTH_RANGE - 1)),
        .time = (int64_t)profdb_little_endian(bytes, 8),
        .address = word >> 16,
    };
}

/* The time of the call that follows the returns ahead, or 0 if none does. */
static int64_t next_entry_time(struct profdb_input *input)
{
    for (size_t size = RECORD_SIZE; size <= MAX_LOOKAHEAD && profdb_input_need(input, size);
         size += RECORD_SIZE) {
        struct record record = decode(input->at + size - RECORD_SIZE);
        if (record.type != EXIT || record.has_values)
            return record.type == ENTRY && record.time < MAX_TIME ? record.time : 0;
    }
    return 0;
}

/* Under -e, a return is recorded halfway between its call and the next call. If the thread left the
 * processor before then, uftrace's reports move the return to halfway between the end of the wait
 * and the next call, and so does this. The last returns of a thread are measured, and stay. */
static profdb_error *postpone_return(struct replay *replay, struct record *record)
{
    PROFDB_TRY(release_stub(replay));
    if (replay->next_switch_time >= record->time)
        return NULL;
    int64_t next_call = record->time + (record->time - replay->time);
    if (next_call > next_entry_time(replay->values.input))
        return NULL;
    for (bool moved = false; replay->next_switch_time < record->time;) {
        PROFDB_TRY(emit_waits(replay, replay->next_switch_time));
        int64_t resumed = replay->next_switch_time;
        if (replay->last_switch.tag >= PROFDB_UFTRACE_RESUMES || resumed > next_call)
            continue;
        if (!moved || resumed > record->time)
            record->time = resumed + (next_call - resumed) / 2;
        moved = true;
    }
    return NULL;
}

static profdb_error *correct_estimate(struct replay *replay, struct record *record)
{
    if (replay->after_entry && record->time > replay->time)
        return postpone_return(replay, record);
    /* The return must follow its callee's, which may have been moved, and the start of its task. */
    int64_t earliest = replay->task_begun ? replay->time + 1 : replay->task->time;
    record->time = MAX(record->time, earliest);
    return NULL;
}

/* ---- Records ---- */

/* A depth past 1,023 overflows its 10 bits, and the carry ends up added to the address. */
static void unwrap_depth(const struct replay *replay, struct record *record)
{
    int current = replay->stack.count ? PROFDB_LAST(&replay->stack).depth : 0;
    int wraps = (current - record->depth + DEPTH_RANGE / 2) / DEPTH_RANGE;
    if (wraps <= 0 || wraps > UINT16_MAX / DEPTH_RANGE)
        return;
    record->depth += wraps * DEPTH_RANGE;
    record->address -= (uint64_t)wraps;
}

static profdb_error *read_call(struct replay *replay, struct record *record)
{
    if (replay->options.estimates_returns && record->type == EXIT)
        PROFDB_TRY(correct_estimate(replay, record));
    if (record->time < replay->time) {
        record->time = replay->time;
        replay->counts.backward++;
    }
    while (record->time >= replay->next_task_time && replay->task->next != PROFDB_NONE)
        PROFDB_TRY(next_task(replay));
    if (replay->options.max_stack > DEPTH_RANGE)
        unwrap_depth(replay, record);
    uint32_t callee;
    PROFDB_TRY(profdb_uftrace_callee_find(replay->callees, replay->task, record->time,
                                          record->address, &callee));
    struct profdb_text attrs = {0};
    if (record->has_values) {
        const struct profdb_uftrace_layout *layout;
        PROFDB_TRY(
            profdb_uftrace_callee_layout(replay->callees, callee, record->type == EXIT, &layout));
        PROFDB_TRY(profdb_uftrace_values_read(&replay->values, layout, replay->task, record->time));
        if (replay->values.cut)
            return NULL;
        attrs = profdb_buffer_text(&replay->values.attrs);
    }
    if (!replay->task_begun)
        PROFDB_TRY(begin_task(replay, record, callee));
    PROFDB_TRY(record->type == ENTRY ? enter(replay, record, callee, attrs)
                                     : leave(replay, record, callee, attrs));
    replay->time = record->time;
    replay->after_entry = record->type == ENTRY;
    return NULL;
}

static profdb_error *read_event(struct replay *replay, const struct record *record)
{
    profdb_buffer_clear(&replay->values.attrs);
    if (record->has_values)
        PROFDB_TRY(profdb_uftrace_values_read_event(&replay->values, record->address));
    if (!replay->values.attrs.length || !replay->stack.count) {
        replay->counts.events++;
        return NULL;
    }
    PROFDB_TRY(release_stub(replay));
    return emit(replay, PROFDB_EVENT_ANNOTATE, PROFDB_NONE, replay->time,
                profdb_buffer_text(&replay->values.attrs));
}

static profdb_error *read_record(struct replay *replay, const char *bytes)
{
    struct record record = decode(bytes);
    if (!record.has_magic || ((uint64_t)record.time >= MAX_TIME && record.type != LOST))
        return PROFDB_BAD_INPUT("not a record; the file is damaged, or info and the .dbg files do "
                                "not describe the values before it");
    if (record.type == ENTRY || record.type == EXIT)
        return read_call(replay, &record);
    if (record.type == EVENT)
        return read_event(replay, &record);
    replay->counts.lost += (uint32_t)record.address;
    return NULL;
}

/* Open calls last as long as the kernel saw the thread, unless its file was cut short. */
static profdb_error *end_thread(struct replay *replay, bool cut)
{
    PROFDB_TRY(release_stub(replay));
    if (!replay->open_calls)
        return NULL;
    if (!cut)
        PROFDB_TRY(emit_waits(replay, replay->next_task_time - 1));
    int64_t end = MAX(replay->last_switch.key, replay->time);
    return emit(replay, PROFDB_EVENT_TICK, PROFDB_NONE, end, (struct profdb_text){0});
}

static profdb_error *read_thread(struct replay *replay, struct profdb_uftrace_folder *folder,
                                 uint32_t index)
{
    set_task(replay, replay->callees->tasks->threads.items[index].first_task);
    char name[32];
    snprintf(name, sizeof name, "%u.dat", replay->task->tid);
    if (!profdb_uftrace_folder_has(folder, name))
        return NULL;
    replay->thread_index = index;
    replay->stack.count = 0;
    replay->time = replay->open_calls = replay->emitted_time = replay->next_switch_time = 0;
    replay->last_switch = (struct profdb_record){.tag = PROFDB_UFTRACE_RESUMES};
    replay->values.cut = replay->after_entry = false;

    PROFDB_AUTO(input) struct profdb_input *input = NULL;
    PROFDB_TRY(profdb_uftrace_folder_open(folder, name, &input));
    replay->values.input = input;
    for (struct profdb_text bytes;
         !replay->values.cut && profdb_input_take(input, RECORD_SIZE, &bytes);) {
        int64_t offset = profdb_input_offset(input) - RECORD_SIZE;
        profdb_error *error = read_record(replay, bytes.data);
        if (error)
            return profdb_error_at(error, "%s, byte %" PRId64, name, offset);
    }
    PROFDB_TRY(profdb_error_at(profdb_input_check(input), "%s", name));
    bool cut = replay->values.cut || input->at < input->end;
    replay->counts.cut += cut;
    return end_thread(replay, cut);
}

static profdb_error *report(const struct replay *replay)
{
    struct profdb_sink *sink = replay->sink;
    const struct counts *counts = &replay->counts;
    PROFDB_TRY(profdb_sink_repair(sink, PROFDB_REPAIR_CUT_SHORT, counts->cut));
    PROFDB_TRY(profdb_sink_repair(
        sink, "record that uftrace lost: the calls there are missing or merged", counts->lost));
    PROFDB_TRY(profdb_sink_repair(sink, "call whose return was not recorded: closed when last seen",
                                  counts->unclosed));
    PROFDB_TRY(
        profdb_sink_repair(sink, "return whose call was not recorded: skipped", counts->unopened));
    PROFDB_TRY(profdb_sink_repair(sink, "time that runs backwards: held at the one before",
                                  counts->backward));
    PROFDB_TRY(profdb_sink_repair(sink, PROFDB_REPAIR_NOT_UTF8, replay->values.not_utf8));
    PROFDB_TRY(
        profdb_sink_routine(sink, "call left by longjmp or exec: closed there", counts->unwound));
    PROFDB_TRY(profdb_sink_routine(sink, "recording made with -e: its returns are estimates",
                                   replay->options.estimates_returns));
    return profdb_sink_routine(sink, "event that is not a call: left out", counts->events);
}

profdb_error *profdb_uftrace_replay(struct profdb_uftrace_folder *folder,
                                    struct profdb_uftrace_callees *callees,
                                    struct profdb_spool *switches,
                                    struct profdb_uftrace_options options)
{
    struct profdb_uftrace_tasks *tasks = callees->tasks;
    PROFDB_AUTO(replay)
    struct replay replay = {.sink = callees->sink,
                            .callees = callees,
                            .switches = switches,
                            .options = options,
                            .forks = {.tasks = tasks},
                            .values = {.tasks = tasks}};
    for (uint32_t i = 0; i < tasks->threads.count; i++)
        PROFDB_TRY(read_thread(&replay, folder, i));
    PROFDB_TRY(profdb_spool_check(switches));
    return report(&replay);
}
