#include "export/single_calls.h"

#include <inttypes.h>
#include <stdio.h>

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
    profdb_map_cleanup(&calls->clipped);
    free(calls->clipped_cpu.items);
    free(calls->text_of_function.items);
    profdb_thread_description_cleanup(&calls->thread);
}

static bool is_clipped(const struct profdb_frame *call)
{
    return call->duration < call->recorded.duration;
}

/* A window clips self costs, so a clipped call's CPU time is the sum of those beneath it, as it is
 * in reports. This adds it up for all such calls in the run of one. */
static profdb_error *add_up_clipped(struct profdb_single_calls *calls, int64_t thread)
{
    const struct profdb_job *job = calls->job;
    const struct profdb_lane *lane = job->question->dataset.lanes.items;
    while (lane->id != thread)
        lane++;
    char run[32];
    snprintf(run, sizeof run, "id:%" PRId64, lane->run->id);
    struct profdb_query query = {sizeof query,
                                 .run = run,
                                 .thread = job->query.thread,
                                 .metric = "cpu",
                                 .from = job->query.from,
                                 .to = job->query.to};
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(int64_t) open = {0}; /* ids, of the calls that are clipped */
    PROFDB_TRY(PROFDB_RESERVE(&open, 1));
    PROFDB_TRY(profdb_question_open(job->db, &query, NULL, &question));
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            PROFDB_TRY(
                PROFDB_PUSH(&open, is_clipped(step->frame) ? step->frame->id : PROFDB_UNKNOWN));
        } else if (open.items[--open.count] != PROFDB_UNKNOWN) {
            PROFDB_TRY(profdb_map_put(&calls->clipped, (uint64_t)open.items[open.count],
                                      (uint32_t)calls->clipped_cpu.count));
            PROFDB_TRY(PROFDB_PUSH(&calls->clipped_cpu, step->figures.total));
        }
    }
    return NULL;
}

static profdb_error *find_cpu(struct profdb_single_calls *calls, const struct profdb_frame *call)
{
    calls->cpu = call->recorded.cpu;
    if (calls->cpu == PROFDB_UNKNOWN || !is_clipped(call))
        return NULL;
    if (profdb_map_get(&calls->clipped, (uint64_t)call->id) == PROFDB_NONE)
        PROFDB_TRY(add_up_clipped(calls, call->thread));
    uint32_t place = profdb_map_get(&calls->clipped, (uint64_t)call->id);
    calls->cpu = place == PROFDB_NONE ? PROFDB_UNKNOWN : calls->clipped_cpu.items[place];
    return NULL;
}

static profdb_error *enter(struct profdb_single_calls *calls, const struct profdb_frame *call)
{
    calls->thread_is_new = call->thread != calls->thread_id;
    calls->thread_id = call->thread;
    if (calls->thread_is_new)
        PROFDB_TRY(profdb_thread_describe(calls->job->db, call->thread, &calls->thread));
    return find_cpu(calls, call);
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
            calls->thread_is_new = false;
            *error = frame ? enter(calls, frame) : NULL;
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
