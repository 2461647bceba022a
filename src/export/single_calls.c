#include "export/single_calls.h"

#include <inttypes.h>

enum {
    WORD_BITS = 64,
    WALK_FLAGS = PROFDB_WALK_BENEATH | PROFDB_WALK_CALLS
};

/* An attribute's total is known only when a call is left, so it takes a walk of its own. */
static profdb_error *find_small(struct profdb_single_calls *calls)
{
    struct profdb_question *question = calls->job->question;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(size_t) open = {0};
    PROFDB_TRY(PROFDB_RESERVE(&open, 1));
    PROFDB_TRY(profdb_walk_open(question, WALK_FLAGS, &walk));
    size_t entered = 0;
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            PROFDB_TRY(PROFDB_EXTEND(&calls->small, entered / WORD_BITS + 1));
            PROFDB_TRY(PROFDB_PUSH(&open, entered++));
            continue;
        }
        size_t call = open.items[--open.count];
        uint64_t is_small = !profdb_cut_keeps(&question->cut, step->figures.total);
        calls->small.items[call / WORD_BITS] |= is_small << call % WORD_BITS;
    }
    return NULL;
}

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
    if (job->query.sum)
        PROFDB_TRY(PROFDB_JOB_NOTE(
            job, "this format holds times and attributes, so --sum decides only what --min cuts"));
    if (question->exclude.count)
        PROFDB_TRY(PROFDB_JOB_NOTE(job, "calls keep their recorded times, so what --exclude drops "
                                        "counts as its caller's own"));
    if (job->query.sum && question->cut.least)
        PROFDB_TRY(find_small(calls));
    return profdb_walk_open(question, WALK_FLAGS, &calls->walk);
}

void profdb_single_calls_cleanup(struct profdb_single_calls *calls)
{
    profdb_walk_free(calls->walk);
    profdb_intern_cleanup(&calls->texts);
    free(calls->small.items);
    free(calls->text_of_function.items);
    profdb_thread_description_cleanup(&calls->thread);
}

static bool is_cut(const struct profdb_single_calls *calls, const struct profdb_step *step)
{
    const struct profdb_cut *cut = &calls->job->question->cut;
    size_t call = calls->entered - 1;
    return (int64_t)step->depth >= cut->depth ||
           (calls->small.count ? calls->small.items[call / WORD_BITS] >> call % WORD_BITS & 1
                               : !profdb_cut_keeps(cut, step->frame->total));
}

bool profdb_single_calls_next(struct profdb_single_calls *calls, const struct profdb_step **step,
                              profdb_error **error)
{
    size_t open_skipped = 0;
    while (profdb_walk_next(calls->walk, step, error)) {
        const struct profdb_frame *frame = (*step)->frame;
        calls->entered += frame != NULL;
        if (frame && (open_skipped || is_cut(calls, *step))) {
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
