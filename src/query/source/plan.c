#include "query/source/plan.h"

#include "query/source/marks.h"

#include <inttypes.h>

enum {
    MANY_LANES = 16
};

profdb_error *profdb_plan_require_calls(const struct profdb_question *question)
{
    const struct profdb_run *least_detailed =
        profdb_run_set_least_detailed(&question->dataset.runs);
    return least_detailed->kind == PROFDB_RUN_CALLS
               ? NULL
               : profdb_run_lacks(least_detailed, "single calls");
}

/* A call may lack a CPU time while calls beneath it have one, and a window clips each call's CPU
 * or net time in its own proportion. In both cases totals must be added up, as those of attributes
 * must.
 */
profdb_error *profdb_plan_can_skip(const struct profdb_question *question, bool *can)
{
    PROFDB_TRY(profdb_plan_require_calls(question));
    bool by_cpu = question->dataset.metric.source == PROFDB_METRIC_OF_CPU;
    bool by_net = question->dataset.metric.source == PROFDB_METRIC_OF_NET;
    bool must_add = question->query.sum || ((by_cpu || by_net) && question->dataset.windowed);
    if (by_cpu && !must_add)
        PROFDB_TRY(profdb_stripes_lack_cpu(question->snapshot, &question->dataset, &must_add));
    *can = !must_add;
    return NULL;
}

profdb_error *profdb_plan_needs_no_walk(const struct profdb_question *question, bool *needs_none)
{
    *needs_none = question->dataset.kind == PROFDB_RUN_CALLS && !question->under.count &&
                  !question->exclude.count && !question->hide.count && !question->inherited.count;
    return *needs_none ? profdb_plan_can_skip(question, needs_none) : NULL;
}

/* No rewriting makes a total larger than it was recorded, but `hide` adds to self costs. */
void profdb_plan_set_floor(struct profdb_plan *plan, const struct profdb_question *question,
                           enum profdb_sort sort, int64_t least)
{
    plan->floor.least = least;
    if (sort == PROFDB_SORT_SELF && !question->hide.count)
        plan->floor.column = profdb_metric_self_column(&question->dataset.metric);
    else
        plan->floor.column = profdb_metric_total_column(&question->dataset.metric);
}

static profdb_error *plan_calls(const struct profdb_question *question, unsigned flags,
                                struct profdb_plan *plan)
{
    if (!(flags & (PROFDB_WALK_CALLS | PROFDB_WALK_ATTRS)) &&
        question->under.count <= PROFDB_MOST_UNDER_MARKS)
        return profdb_aggregate_source_open(
            question,
            (struct profdb_aggregate_plan){
                .only_scope = flags & PROFDB_WALK_BENEATH && !(flags & PROFDB_WALK_NESTED),
                .above = flags & PROFDB_WALK_ABOVE,
            },
            &plan->source);
    plan->by_duration = flags & PROFDB_WALK_LARGEST;
    bool needs_few = plan->functions || (question->selector && !(flags & PROFDB_WALK_BENEATH));
    if (!plan->by_duration && needs_few)
        PROFDB_TRY(profdb_plan_can_skip(question, &plan->by_duration));
    plan->only_sought = needs_few && (plan->by_duration || question->query.sum);
    struct profdb_call_plan reading = {
        .floor = flags & PROFDB_WALK_LARGEST ? &plan->floor : NULL,
        .by_duration = plan->by_duration,
        .only_sought = plan->only_sought,
        .functions = plan->functions,
        .above = flags & PROFDB_WALK_ABOVE,
        .with_callers = flags & PROFDB_WALK_ABOVE || question->under.count ||
                        question->exclude.count || question->hide.count,
        .in_full = flags & PROFDB_WALK_CALLS,
    };
    return profdb_call_source_open(question, &reading, &plan->source);
}

/* Table `cost` has a row for each path of each lane, and packs have one for each of each stripe. */
static profdb_error *has_fewer_stripes(const struct profdb_question *question, bool *fewer)
{
    const struct profdb_dataset *dataset = &question->dataset;
    int64_t calls = 0;
    PROFDB_TRY(profdb_dataset_calls(dataset, &calls));
    *fewer = question->db->format > 1 && dataset->kind == PROFDB_RUN_CALLS &&
             dataset->lanes.count >= MANY_LANES * dataset->runs.count &&
             calls / PROFDB_STRIPE_SIZE < (int64_t)dataset->lanes.count / 2;
    return NULL;
}

static profdb_error *plan_samples(const struct profdb_question *question, struct profdb_plan *plan)
{
    const struct profdb_run_set *runs = &question->dataset.runs;
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i].kind == PROFDB_RUN_CALLS)
            return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                    "the attributes of calls in run %" PRId64 " cannot merge with "
                                    "the labels of stacks in run %" PRId64 "; choose runs of one "
                                    "kind",
                                    runs->items[i].id, profdb_run_set_least_detailed(runs)->id);
    return profdb_sample_source_open(question, &plan->source);
}

profdb_error *profdb_plan_make(const struct profdb_question *question, unsigned flags,
                               struct profdb_plan *plan)
{
    const struct profdb_run *least_detailed =
        profdb_run_set_least_detailed(&question->dataset.runs);
    if (flags & PROFDB_WALK_CALLS)
        PROFDB_TRY(profdb_plan_require_calls(question));
    if (least_detailed->kind == PROFDB_RUN_GRAPH)
        return profdb_run_lacks(least_detailed,
                                flags & PROFDB_WALK_ATTRS ? "attributes" : "whole stacks");
    bool from_packs;
    PROFDB_TRY(has_fewer_stripes(question, &from_packs));
    if (!(flags & (PROFDB_WALK_CALLS | PROFDB_WALK_ATTRS)) &&
        !profdb_question_is_per_call(question) && !from_packs)
        return profdb_path_source_open(question, &plan->source);
    return least_detailed->kind == PROFDB_RUN_CALLS ? plan_calls(question, flags, plan)
                                                    : plan_samples(question, plan);
}

void profdb_plan_cleanup(struct profdb_plan *plan)
{
    if (plan->source)
        plan->source->free(plan->source);
}
