/* Single calls as trace events, for Perfetto, chrome://tracing and speedscope.
 *
 * Each call is a begin and an end event, because their order says how calls nest even where
 * several start or end on one tick of the clock. Complete ("X") events would not.
 *
 * speedscope ignores that order. It pairs events by name and arguments, so an end repeats both. Of
 * a begin and an end with one time, it takes the begin first if the two look alike, and else the
 * end. Where that would be wrong, the begin is written a picosecond later, which readers that count
 * nanoseconds round away.
 */
#include "export/single_calls.h"

enum {
    MOST_PICOSECONDS = 499,   /* that still round to the same nanosecond */
    FIRST_SPARE_ID = 5000000, /* made-up ids start above the largest that Linux gives */
};

struct open_call {
    int64_t end;
    int64_t cpu_end;     /* PROFDB_UNKNOWN if not recorded */
    size_t members_line; /* where its line starts in the timeline's `members` */
    uint32_t name;       /* an id in the texts of the timeline's `calls` */
};

struct timeline {
    struct profdb_single_calls calls;
    struct profdb_buffer *out;
    bool started;              /* an event has been written */
    struct profdb_map taken;   /* pairs of pid and tid */
    struct profdb_intern pids; /* those that are not numbers */
    uint32_t spare_tids;       /* how many have been made up */
    struct profdb_buffer ids;  /* a line with the current thread's pid and tid, as members */
    /* Only each call's CPU time is stored, so a thread's CPU clock is made up from those. */
    int64_t cpu_clock;
    PROFDB_ARRAY(struct open_call) stack;
    struct profdb_buffer members; /* a line for each open call: its name, category and arguments */
    int64_t time;                 /* of the thread's latest event */
    int picoseconds;              /* added to that time */
    PROFDB_ARRAY(uint32_t) ended; /* names of the ends at that time since the last begin */
};

static void profdb_timeline_cleanup(struct timeline *timeline)
{
    profdb_single_calls_cleanup(&timeline->calls);
    profdb_map_cleanup(&timeline->taken);
    profdb_intern_cleanup(&timeline->pids);
    profdb_buffer_cleanup(&timeline->ids);
    profdb_buffer_cleanup(&timeline->members);
    free(timeline->stack.items);
    free(timeline->ended.items);
}

/* Members that many events repeat are written once, as a line of a buffer. This copies the last. */
static inline void put_members(struct profdb_buffer *out, const struct profdb_buffer *lines,
                               size_t line)
{
    profdb_json_put_raw(out, NULL,
                        profdb_text_between(lines->data + line + 1, lines->data + lines->length));
}

static void open_event(struct timeline *timeline, char phase)
{
    profdb_json_put_line(timeline->out, !timeline->started);
    profdb_json_put_object(timeline->out, NULL);
    profdb_json_put_raw(timeline->out, "ph", (struct profdb_text){(char[]){'"', phase, '"'}, 3});
    put_members(timeline->out, &timeline->ids, 0);
    timeline->started = true;
}

/* Writes microseconds, with as many groups of three decimals as are needed. */
static inline void put_time(struct profdb_buffer *out, const char *key, int64_t time,
                            int picoseconds)
{
    time = MAX(time, 0);
    int fraction = (int)(time % 1000);
    const char digits[] = {'.', (char)('0' + fraction / 100), (char)('0' + fraction / 10 % 10),
                           (char)('0' + fraction % 10)};
    profdb_json_start_value(out, key);
    profdb_number_append_integer(out, time / 1000);
    if (fraction || picoseconds)
        profdb_buffer_write(out, digits, sizeof digits);
    if (picoseconds)
        profdb_buffer_printf(out, "%03d", picoseconds);
}

/* Picoseconds carry over to the next nanosecond, so that no call seems shorter than one. */
static void advance(struct timeline *timeline, int64_t time)
{
    if (time == timeline->time)
        return;
    if (time - 1 != timeline->time)
        timeline->picoseconds = 0;
    timeline->time = time;
    timeline->ended.count = 0;
}

/* Whether speedscope could misplace this begin, if it had the time of the event before it. */
static bool is_ambiguous(const struct timeline *timeline, const struct open_call *call)
{
    for (size_t i = 0; i < timeline->ended.count; i++)
        if (timeline->ended.items[i] == call->name)
            return true;
    return call->end == timeline->time;
}

static void write_metadata(struct timeline *timeline, const char *kind,
                           const struct profdb_buffer *name)
{
    open_event(timeline, 'M');
    profdb_json_put_string(timeline->out, "name", kind);
    profdb_json_put_object(timeline->out, "args");
    profdb_json_put_text(timeline->out, "name", profdb_buffer_text(name));
    profdb_json_end_object(timeline->out);
    profdb_json_end_object(timeline->out);
}

/* Viewers want small whole numbers. */
static bool read_id(const struct profdb_buffer *text, uint32_t *id)
{
    int64_t number;
    if (!profdb_number_integer(profdb_buffer_text(text), &number) || number < 0 ||
        number > INT32_MAX)
        return false;
    *id = (uint32_t)number;
    return true;
}

/* Keeps the recorded pid and tid, unless a viewer would then join two lanes. */
static profdb_error *start_thread(struct timeline *timeline)
{
    const struct profdb_thread_description *thread = &timeline->calls.thread;
    uint32_t pid = 0, tid = 0;
    bool pid_kept = read_id(&thread->pid, &pid);
    if (!pid_kept) {
        PROFDB_TRY(profdb_intern_add(&timeline->pids, profdb_buffer_text(&thread->pid), &pid));
        pid += FIRST_SPARE_ID;
    }
    bool tid_kept = read_id(&thread->tid, &tid) && !thread->lane;
    for (bool usable = tid_kept;
         !usable || profdb_map_get(&timeline->taken, profdb_map_pair(pid, tid)) != PROFDB_NONE;
         usable = true) {
        tid = FIRST_SPARE_ID + timeline->spare_tids++;
        tid_kept = false;
    }
    PROFDB_TRY(profdb_map_put(&timeline->taken, profdb_map_pair(pid, tid), 0));
    profdb_buffer_clear(&timeline->ids);
    profdb_json_put_line(&timeline->ids, true);
    profdb_json_put_integer(&timeline->ids, "pid", pid);
    profdb_json_put_integer(&timeline->ids, "tid", tid);
    PROFDB_TRY(profdb_buffer_check(&timeline->ids));
    timeline->cpu_clock = 0;
    timeline->time = PROFDB_UNKNOWN;

    if (thread->process.length || (!pid_kept && thread->pid.length))
        write_metadata(timeline, "process_name",
                       thread->process.length ? &thread->process : &thread->pid);
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    profdb_single_calls_name_thread(&timeline->calls, &name);
    if (thread->name.length || !tid_kept)
        write_metadata(timeline, "thread_name", &name);
    return profdb_buffer_check(&name);
}

static void quote_name(struct profdb_buffer *out, struct profdb_identity function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    profdb_job_append_name(&name, function);
    profdb_json_quote(out, profdb_buffer_text(&name));
    out->failed |= name.failed;
}

/* The call must be the one whose line is the last in `members`. */
static void write_event(struct timeline *timeline, char phase, const struct open_call *call)
{
    open_event(timeline, phase);
    put_time(timeline->out, "ts", timeline->time, timeline->picoseconds);
    if (call->cpu_end != PROFDB_UNKNOWN)
        put_time(timeline->out, "tts", timeline->cpu_clock, 0);
    put_members(timeline->out, &timeline->members, call->members_line);
    profdb_json_end_object(timeline->out);
}

static profdb_error *begin_call(struct timeline *timeline, const struct profdb_step *step)
{
    const struct profdb_single_calls *calls = &timeline->calls;
    const struct profdb_frame *call = step->frame;
    struct profdb_buffer *members = &timeline->members;
    struct open_call open = {call->start, calls->cpu, members->length,
                             calls->text_of_function.items[step->function]};
    PROFDB_TRY(profdb_number_add(&open.end, call->duration));
    if (calls->cpu != PROFDB_UNKNOWN)
        PROFDB_TRY(profdb_number_add(&open.cpu_end, timeline->cpu_clock));

    const struct profdb_function_table *functions = calls->job->question->functions;
    uint32_t library = functions->all.items[step->function].library;
    profdb_json_put_line(members, true);
    profdb_json_put_raw(members, "name", profdb_intern_text(&calls->texts, open.name));
    if (library != PROFDB_NO_TEXT)
        profdb_json_put_text(members, "cat", profdb_intern_text(&functions->texts, library));
    if (call->attrs.length)
        profdb_json_put_raw(members, "args", call->attrs);
    PROFDB_TRY(profdb_buffer_check(members));

    if (!call->calls)
        write_metadata(timeline, "inherited_at_fork", &(struct profdb_buffer){0});
    if (call->start == timeline->time && timeline->picoseconds < MOST_PICOSECONDS)
        timeline->picoseconds += is_ambiguous(timeline, &open);
    advance(timeline, call->start);
    timeline->ended.count = 0;
    write_event(timeline, 'B', &open);
    return PROFDB_PUSH(&timeline->stack, open);
}

static profdb_error *end_call(struct timeline *timeline)
{
    struct open_call call = timeline->stack.items[--timeline->stack.count];
    advance(timeline, call.end);
    if (call.cpu_end != PROFDB_UNKNOWN)
        timeline->cpu_clock = call.cpu_end;
    write_event(timeline, 'E', &call);
    profdb_buffer_truncate(&timeline->members, call.members_line);
    return PROFDB_PUSH(&timeline->ended, call.name);
}

profdb_error *profdb_export_chrome(struct profdb_job *job)
{
    PROFDB_AUTO(timeline) struct timeline timeline = {.calls.job = job, .out = &job->output.text};
    PROFDB_TRY(profdb_single_calls_open(&timeline.calls, quote_name));
    profdb_json_put_string(timeline.out, "displayTimeUnit", "ns");
    profdb_json_put_array(timeline.out, "traceEvents");
    for (const struct profdb_step *step;
         PROFDB_TRY_NEXT(profdb_single_calls_next, &timeline.calls, &step);) {
        if (timeline.calls.thread_is_new)
            PROFDB_TRY(start_thread(&timeline));
        if (step->frame)
            PROFDB_TRY(begin_call(&timeline, step));
        else if (timeline.stack.count)
            PROFDB_TRY(end_call(&timeline));
        PROFDB_TRY(profdb_output_flush_if_full(&job->output));
    }
    profdb_buffer_put(timeline.out, '\n');
    profdb_json_end_array(timeline.out);
    profdb_json_end_object(timeline.out);
    profdb_buffer_put(timeline.out, '\n');
    return NULL;
}
