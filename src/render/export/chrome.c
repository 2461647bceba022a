/* Single calls as trace events, for Perfetto, chrome://tracing and speedscope.
 *
 * Each call is a begin and an end event, because their order says how calls nest even where
 * several start or end on one tick of the clock. Whole events would leave that to a guess.
 */
#include "base/attrs.h"
#include "render/export/history.h"

#include <inttypes.h>

struct open_call {
    int64_t end;
    int64_t cpu_end; /* PROFDB_UNKNOWN if not recorded */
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
    free(timeline->stack.items);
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

static void write_metadata(struct timeline *timeline, const char *kind, struct profdb_text name)
{
    open_event(timeline, 'M');
    profdb_buffer_printf(timeline->out, ",\"name\":\"%s\",\"args\":{\"name\":", kind);
    profdb_attrs_quote(timeline->out, name);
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

static profdb_error *begin_call(struct timeline *timeline, const struct profdb_step *step)
{
    const struct profdb_visit *call = step->visit;
    struct profdb_subject function =
        profdb_subject_of_function(&timeline->history.job->question->functions, step->function);
    struct profdb_buffer *out = timeline->out;
    struct open_call open = {call->start, call->cpu};
    PROFDB_TRY(profdb_number_add(&open.end, call->duration));
    open_event(timeline, 'B');
    put_time(out, ",\"ts\":", call->start);
    if (call->cpu != PROFDB_UNKNOWN) {
        put_time(out, ",\"tts\":", timeline->cpu_clock);
        PROFDB_TRY(profdb_number_add(&open.cpu_end, timeline->cpu_clock));
    }
    profdb_buffer_clear(&timeline->name);
    profdb_subject_pack(&timeline->name, function);
    profdb_buffer_puts(out, ",\"name\":");
    profdb_attrs_quote(out, profdb_buffer_text(&timeline->name));
    if (*function.library) {
        profdb_buffer_puts(out, ",\"cat\":");
        profdb_attrs_quote(out, profdb_text_of(function.library));
    }
    if (call->attrs.length) {
        profdb_buffer_puts(out, ",\"args\":");
        profdb_buffer_append(out, call->attrs);
    }
    profdb_buffer_put(out, '}');
    PROFDB_TRY(profdb_buffer_check(&timeline->name));
    return PROFDB_PUSH(&timeline->stack, open);
}

static void end_call(struct timeline *timeline)
{
    struct open_call call = timeline->stack.items[--timeline->stack.count];
    open_event(timeline, 'E');
    put_time(timeline->out, ",\"ts\":", call.end);
    if (call.cpu_end != PROFDB_UNKNOWN) {
        put_time(timeline->out, ",\"tts\":", call.cpu_end);
        timeline->cpu_clock = call.cpu_end;
    }
    profdb_buffer_put(timeline->out, '}');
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
        if (step->visit)
            PROFDB_TRY(begin_call(&timeline, step));
        else if (timeline.stack.count)
            end_call(&timeline);
        PROFDB_TRY(profdb_output_drain(&job->output));
    }
    profdb_buffer_puts(timeline.out, "\n]}\n");
    return error;
}
