#include "export/single_calls.h"

#include <inttypes.h>

profdb_error *profdb_single_calls_open(struct profdb_single_calls *calls,
                                       profdb_function_describer *describe)
{
    struct profdb_job *job = calls->job;
    struct profdb_question *question = job->question;
    if (question->dataset.kind != PROFDB_RUN_CALLS)
        return profdb_run_lacks(profdb_run_set_least_detailed(&question->dataset.runs),
                                "single calls");
    calls->thread_id = PROFDB_UNKNOWN;

    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    PROFDB_TRY(PROFDB_EXTEND(&calls->text_of_function, question->functions->all.count));
    for (uint32_t i = 0; i < calls->text_of_function.count; i++) {
        profdb_buffer_clear(&text);
        describe(&text, profdb_function_table_get(question->functions, i));
        PROFDB_TRY(profdb_buffer_check(&text));
        PROFDB_TRY(profdb_intern_add(&calls->texts, profdb_buffer_text(&text),
                                     &calls->text_of_function.items[i]));
    }

    /* A `min` in percent needs the scope's total, which the walk knows only at its end. */
    PROFDB_AUTO(result) profdb_result *result = NULL;
    if (question->cut.share) {
        PROFDB_TRY(profdb_report_tree(job->db, &job->query, &result));
        profdb_cut_set_total(&question->cut, profdb_result_summary(result)->total);
    }
    if (question->dataset.async_left_out)
        PROFDB_TRY(PROFDB_JOB_NOTE(job, "async spans are left out; --thread async shows them"));
    if (question->exclude.count)
        PROFDB_TRY(PROFDB_JOB_NOTE(job, "calls keep their recorded times, so what --exclude drops "
                                        "counts as its caller's own"));
    return profdb_walk_open(question, PROFDB_WALK_BENEATH | PROFDB_WALK_CALLS, &calls->walk);
}

void profdb_single_calls_cleanup(struct profdb_single_calls *calls)
{
    profdb_walk_free(calls->walk);
    profdb_intern_cleanup(&calls->texts);
    free(calls->text_of_function.items);
    profdb_thread_description_cleanup(&calls->thread);
}

static bool is_cut(const struct profdb_question *question, const struct profdb_step *step)
{
    bool by_cpu = question->dataset.metric.source == PROFDB_METRIC_OF_CPU;
    return (int64_t)step->depth >= question->cut.depth ||
           !profdb_cut_keeps(&question->cut, by_cpu ? step->frame->cpu : step->frame->duration);
}

bool profdb_single_calls_next(struct profdb_single_calls *calls, const struct profdb_step **step,
                              profdb_error **error)
{
    size_t open_skipped = 0;
    while (profdb_walk_next(calls->walk, step, error)) {
        const struct profdb_frame *frame = (*step)->frame;
        if (frame && (open_skipped || is_cut(calls->job->question, *step))) {
            open_skipped++;
            calls->skipped++;
        } else if (open_skipped) {
            open_skipped--;
        } else {
            calls->thread_is_new = frame && frame->thread != calls->thread_id;
            if (!calls->thread_is_new)
                return true;
            calls->thread_id = frame->thread;
            *error = profdb_thread_describe(calls->job->db, frame->thread, &calls->thread);
            return !*error;
        }
    }
    if (!*error && calls->skipped)
        *error = PROFDB_JOB_NOTE(calls->job, "calls left out as too short or too deep: %" PRId64,
                                 calls->skipped);
    return false;
}

void profdb_single_calls_name_thread(const struct profdb_single_calls *calls,
                                     struct profdb_buffer *out)
{
    const struct profdb_thread_description *thread = &calls->thread;
    const struct profdb_buffer *name = thread->name.length ? &thread->name : &thread->tid;
    profdb_buffer_puts(out, name->length ? name->data : "thread");
    if (thread->lane)
        profdb_buffer_printf(out, " (lane %" PRId64 ")", thread->lane);
}
