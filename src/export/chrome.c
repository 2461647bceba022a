/* Single calls as trace events, for Perfetto, chrome://tracing and speedscope.
 *
 * Each call is a begin and an end event, because their order says how calls nest even where
 * several start or end on one tick of the clock. Whole events would leave that to a guess.
 *
 * speedscope ignores that order. It pairs events by name and arguments, so an end repeats both. Of
 * a begin and an end with one time, it takes the begin first if the two look alike, and else the
 * end. Where that would be wrong, the begin is written a picosecond later, which readers that count
 * nanoseconds round away.
 */
#include "base/json_writer.h"
#include "export/history.h"

#include <inttypes.h>

struct open_call {
    int64_t end;
    int64_t cpu_end; /* PROFDB_UNKNOWN if not recorded */
    size_t members_offset;
    uint64_t name_hash;
};

enum {
    MOST_PICOSECONDS = 499 /* that still round to the same nanosecond */
};

struct timeline {
    struct profdb_history history;
    struct profdb_buffer *out;
    bool started;               /* an event has been written */
    struct profdb_map taken;    /* pairs of pid and tid */
    struct profdb_intern pids;  /* those that are not numbers */
    uint32_t spare_tid;         /* how many have been made up */
    struct profdb_buffer place; /* the current thread's pid and tid, as members */
    struct profdb_buffer name;  /* scratch */
    /* Only each call's CPU time is stored, so a thread's CPU clock is made up from those. */
    int64_t cpu_clock;
    PROFDB_ARRAY(struct open_call) stack;
    struct profdb_buffer members; /* each open call's name, category and arguments, end to end */
    /* The thread's latest event. */
    int64_t time;
    int picoseconds;
    PROFDB_ARRAY(uint64_t) ended; /* names' hashes, of the ends at that time since the last begin */
};

/* Made-up ids start above the largest that Linux gives. */
enum {
    FIRST_SPARE_ID = 5000000
};

static void profdb_timeline_cleanup(struct timeline *timeline)
{
    profdb_history_cleanup(&timeline->history);
    profdb_map_cleanup(&timeline->taken);
    profdb_intern_cleanup(&timeline->pids);
    profdb_buffer_cleanup(&timeline->place);
    profdb_buffer_cleanup(&timeline->name);
    profdb_buffer_cleanup(&timeline->members);
    free(timeline->stack.items);
    free(timeline->ended.items);
}

static void open_event(struct timeline *timeline, char phase)
{
    profdb_buffer_puts(timeline->out, timeline->started ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    profdb_buffer_put(timeline->out, phase);
    profdb_buffer_append(timeline->out, profdb_buffer_text(&timeline->place));
    timeline->started = true;
}

/* Microseconds, to the nanosecond. */
static void put_time(struct profdb_buffer *out, const char *member, int64_t time)
{
    int fraction = (int)(profdb_job_cost(time) % 1000);
    const char digits[] = {'.', (char)('0' + fraction / 100), (char)('0' + fraction / 10 % 10),
                           (char)('0' + fraction % 10)};
    profdb_buffer_puts(out, member);
    profdb_job_append_integer(out, profdb_job_cost(time) / 1000);
    profdb_buffer_write(out, digits, fraction ? sizeof digits : 0);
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

static void put_stamp(struct timeline *timeline)
{
    put_time(timeline->out, ",\"ts\":", timeline->time);
    if (timeline->picoseconds)
        profdb_buffer_printf(timeline->out, "%s%03d",
                             profdb_job_cost(timeline->time) % 1000 ? "" : ".000",
                             timeline->picoseconds);
}

/* Whether speedscope could misplace this begin, if it had the time of the event before it. */
static bool is_ambiguous(const struct timeline *timeline, const struct open_call *call)
{
    for (size_t i = 0; i < timeline->ended.count; i++)
        if (timeline->ended.items[i] == call->name_hash)
            return true;
    return call->end == timeline->time;
}

static void write_metadata(struct timeline *timeline, const char *kind, struct profdb_text name)
{
    open_event(timeline, 'M');
    profdb_buffer_printf(timeline->out, ",\"name\":\"%s\",\"args\":{\"name\":", kind);
    profdb_json_quote(timeline->out, name);
    profdb_buffer_puts(timeline->out, "}}");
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
    const struct profdb_thread_description *thread = &timeline->history.thread;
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
        tid = FIRST_SPARE_ID + timeline->spare_tid++;
        tid_kept = false;
    }
    PROFDB_TRY(profdb_map_put(&timeline->taken, profdb_map_pair(pid, tid), 0));
    profdb_buffer_clear(&timeline->place);
    profdb_buffer_printf(&timeline->place, "\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, pid, tid);
    timeline->cpu_clock = 0;
    timeline->time = PROFDB_UNKNOWN;

    if (thread->process.length || (!pid_kept && thread->pid.length))
        write_metadata(
            timeline, "process_name",
            profdb_buffer_text(thread->process.length ? &thread->process : &thread->pid));
    if (thread->name.length || !tid_kept) {
        profdb_buffer_clear(&timeline->name);
        profdb_history_name_thread(&timeline->history, &timeline->name);
        write_metadata(timeline, "thread_name", profdb_buffer_text(&timeline->name));
    }
    return profdb_buffer_check(&timeline->place);
}

/* Adds what the call's begin and end both say to `members`. */
static profdb_error *describe_call(struct timeline *timeline, const struct profdb_step *step)
{
    struct profdb_subject function =
        profdb_subject_of_function(timeline->history.job->question->functions, step->function);
    struct profdb_buffer *members = &timeline->members;
    profdb_buffer_clear(&timeline->name);
    profdb_subject_pack(&timeline->name, function);
    profdb_buffer_puts(members, ",\"name\":");
    profdb_json_quote(members, profdb_buffer_text(&timeline->name));
    if (*function.library) {
        profdb_buffer_puts(members, ",\"cat\":");
        profdb_json_quote(members, profdb_text_of(function.library));
    }
    if (step->frame->attrs.length) {
        profdb_buffer_puts(members, ",\"args\":");
        profdb_buffer_append(members, step->frame->attrs);
    }
    PROFDB_TRY(profdb_buffer_check(&timeline->name));
    return profdb_buffer_check(members);
}

static void write_edge(struct timeline *timeline, char phase, const struct open_call *call)
{
    open_event(timeline, phase);
    put_stamp(timeline);
    if (call->cpu_end != PROFDB_UNKNOWN)
        put_time(timeline->out, ",\"tts\":", timeline->cpu_clock);
    profdb_buffer_write(timeline->out, timeline->members.data + call->members_offset,
                        timeline->members.length - call->members_offset);
    profdb_buffer_put(timeline->out, '}');
}

static profdb_error *begin_call(struct timeline *timeline, const struct profdb_step *step)
{
    const struct profdb_frame *call = step->frame;
    struct open_call open = {
        .end = call->start, .cpu_end = call->cpu, .members_offset = timeline->members.length};
    PROFDB_TRY(profdb_number_add(&open.end, call->duration));
    if (call->cpu != PROFDB_UNKNOWN)
        PROFDB_TRY(profdb_number_add(&open.cpu_end, timeline->cpu_clock));
    PROFDB_TRY(describe_call(timeline, step));
    open.name_hash = profdb_text_hash(profdb_buffer_text(&timeline->name));
    if (call->start == timeline->time && timeline->picoseconds < MOST_PICOSECONDS)
        timeline->picoseconds += is_ambiguous(timeline, &open);
    advance(timeline, call->start);
    timeline->ended.count = 0;
    write_edge(timeline, 'B', &open);
    return PROFDB_PUSH(&timeline->stack, open);
}

static profdb_error *end_call(struct timeline *timeline)
{
    struct open_call call = timeline->stack.items[--timeline->stack.count];
    advance(timeline, call.end);
    if (call.cpu_end != PROFDB_UNKNOWN)
        timeline->cpu_clock = call.cpu_end;
    write_edge(timeline, 'E', &call);
    profdb_buffer_truncate(&timeline->members, call.members_offset);
    return PROFDB_PUSH(&timeline->ended, call.name_hash);
}

profdb_error *profdb_export_chrome(struct profdb_job *job)
{
    PROFDB_AUTO(timeline) struct timeline timeline = {.history.job = job, .out = &job->output.text};
    PROFDB_TRY(profdb_history_open(&timeline.history));
    profdb_buffer_puts(timeline.out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    profdb_error *error;
    for (const struct profdb_step *step; profdb_history_next(&timeline.history, &step, &error);) {
        if (timeline.history.thread_is_new)
            PROFDB_TRY(start_thread(&timeline));
        if (step->frame)
            PROFDB_TRY(begin_call(&timeline, step));
        else if (timeline.stack.count)
            PROFDB_TRY(end_call(&timeline));
        PROFDB_TRY(profdb_output_drain(&job->output));
    }
    profdb_buffer_puts(timeline.out, "\n]}\n");
    return error;
}
