#include "export/history.h"

#include <inttypes.h>

profdb_error *profdb_history_open(struct profdb_history *history)
{
    struct profdb_job *job = history->job;
    struct profdb_question *question = job->question;
    if (question->dataset.kind != PROFDB_RUN_CALLS)
        return profdb_run_lacks(profdb_run_set_least_detailed(&question->dataset.runs),
                                "single calls");
    history->cuts_by_cpu = question->dataset.metric.source == PROFDB_METRIC_OF_CPU;
    history->thread_id = PROFDB_UNKNOWN;

    /* A share needs the scope's total before the walk has one. */
    PROFDB_AUTO(result) profdb_result *result = NULL;
    if (question->cut.share) {
        PROFDB_TRY(profdb_report_tree(job->db, &job->query, &result));
        profdb_cut_set_total(&question->cut, profdb_result_summary(result)->total);
    }
    if (question->dataset.async_left_out)
        PROFDB_TRY(profdb_job_note(job, "async spans are left out; --thread async shows them"));
    if (question->exclude.count)
        PROFDB_TRY(profdb_job_note(job, "calls keep their recorded times, so what --exclude drops "
                                        "counts as its caller's own"));
    return profdb_walk_open(question, PROFDB_WALK_BENEATH | PROFDB_WALK_CALLS, &history->walk);
}

void profdb_history_cleanup(struct profdb_history *history)
{
    profdb_walk_free(history->walk);
    profdb_thread_description_cleanup(&history->thread);
}

static bool is_cut(const struct profdb_history *history, const struct profdb_step *step)
{
    const struct profdb_cut *cut = &history->job->question->cut;
    return (int64_t)step->depth >= cut->depth ||
           !profdb_cut_keeps(cut, history->cuts_by_cpu ? step->frame->cpu : step->frame->duration);
}

static profdb_error *follow_thread(struct profdb_history *history, const struct profdb_frame *frame)
{
    history->thread_is_new = frame && frame->thread != history->thread_id;
    if (!history->thread_is_new)
        return NULL;
    history->thread_id = frame->thread;
    return profdb_thread_describe(history->job->db, frame->thread, &history->thread);
}

bool profdb_history_next(struct profdb_history *history, const struct profdb_step **step,
                         profdb_error **error)
{
    size_t open_cut = 0;
    while (profdb_walk_next(history->walk, step, error)) {
        const struct profdb_frame *frame = (*step)->frame;
        if (frame && (open_cut || is_cut(history, *step))) {
            open_cut++;
            history->cut++;
        } else if (open_cut) {
            open_cut--;
        } else {
            *error = follow_thread(history, frame);
            return !*error;
        }
    }
    if (!*error && history->cut)
        *error = profdb_job_note(history->job, "calls left out as too short or too deep: %" PRId64,
                                 history->cut);
    return false;
}

void profdb_history_name_thread(const struct profdb_history *history, struct profdb_buffer *out)
{
    const struct profdb_thread_description *thread = &history->thread;
    const struct profdb_buffer *name = thread->name.length ? &thread->name : &thread->tid;
    profdb_buffer_puts(out, name->length ? name->data : "thread");
    if (thread->lane)
        profdb_buffer_printf(out, " (lane %" PRId64 ")", thread->lane);
}
