#include "query/source/plan.h"

#include <inttypes.h>

/* Sets of functions are arrays with a flag for each. This adds `members`, which may be NULL. */
static void include(const struct profdb_question *question, bool *set, const bool *members)
{
    for (size_t i = 0; members && i < question->functions->all.count; i++)
        set[i] |= members[i];
}

/* Adds the functions that the selectors can match. A selector that asks only about functions can be
 * tried on a frame that is made from a call's path, so its own calls are usually not needed. */
static void include_selectors(const struct profdb_question *question, bool *set,
                              const struct profdb_selectors *list, bool even_by_function)
{
    for (size_t i = 0; i < list->count; i++)
        if (even_by_function || list->items[i]->per_call)
            include(question, set, list->items[i]->admits);
}

/* NULL stands for every function, and lets the source scan without the index. */
static const bool *unless_full(const struct profdb_question *question, const bool *set)
{
    for (size_t i = 0; i < question->functions->all.count; i++)
        if (!set[i])
            return set;
    return NULL;
}

/* The functions whose calls must be found wherever they are: those that can start the scope, and
 * those whose single calls can change what is selected beneath them. Where totals come from
 * durations, excluded and hidden calls must be found too, to take their time off. */
static const bool *choose_sought(const struct profdb_question *question, unsigned flags,
                                 struct profdb_plan *plan)
{
    if (!question->selector && !question->under.count)
        return NULL;
    if (question->selector)
        include(question, plan->sought, question->selector->admits);
    include_selectors(question, plan->sought, &question->under, !question->selector);
    include_selectors(question, plan->sought, &question->exclude, plan->by_duration);
    include_selectors(question, plan->sought, &question->hide, plan->by_duration);
    if (flags & PROFDB_WALK_ABOVE && profdb_key_is_per_call(&question->split))
        include(question, plan->sought, question->split.holders);
    return unless_full(question, plan->sought);
}

/* While scanning a range of calls, reading only a call's path and self cost is much quicker. These
 * are the functions whose calls need the whole row, for a condition, a split or the report. */
static const bool *choose_detailed(const struct profdb_question *question, unsigned flags,
                                   struct profdb_plan *plan)
{
    bool shown = flags & (PROFDB_WALK_CALLS | PROFDB_WALK_ATTRS);
    if (plan->by_duration || (shown && (flags & PROFDB_WALK_BENEATH || !question->selector)))
        return NULL;
    if (question->selector && (shown || question->selector->per_call))
        include(question, plan->detailed, question->selector->admits);
    include_selectors(question, plan->detailed, &question->under, false);
    include_selectors(question, plan->detailed, &question->exclude, false);
    include_selectors(question, plan->detailed, &question->hide, false);
    if (profdb_key_is_per_call(&question->split))
        include(question, plan->detailed, question->split.holders);
    return unless_full(question, plan->detailed);
}

static profdb_error *plan_calls(const struct profdb_question *question, unsigned flags,
                                struct profdb_plan *plan)
{
    PROFDB_TRY(PROFDB_ALLOCATE(plan->sought, question->functions->all.count));
    PROFDB_TRY(PROFDB_ALLOCATE(plan->detailed, question->functions->all.count));
    /* A call may lack a CPU time while calls beneath it have one, so CPU totals must be added up.
     */
    plan->by_duration = question->selector && !(flags & PROFDB_WALK_BENEATH) &&
                        question->dataset.metric.source != PROFDB_METRIC_OF_CPU;
    struct profdb_call_plan reading = {
        .sought = choose_sought(question, flags, plan),
        .detailed = choose_detailed(question, flags, plan),
        .with_callers = !plan->by_duration || flags & PROFDB_WALK_ABOVE || question->under.count ||
                        question->exclude.count || question->hide.count,
        .sums_suffice = flags == PROFDB_WALK_BENEATH && !profdb_question_rewrites_calls(question),
    };
    return profdb_call_source_open(question, &reading, &plan->source);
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
    if (flags & PROFDB_WALK_CALLS && least_detailed->kind != PROFDB_RUN_CALLS)
        return profdb_run_lacks(least_detailed, "single calls");
    if (least_detailed->kind == PROFDB_RUN_GRAPH)
        return profdb_run_lacks(least_detailed,
                                flags & PROFDB_WALK_ATTRS ? "attributes" : "whole stacks");
    if (!(flags & (PROFDB_WALK_CALLS | PROFDB_WALK_ATTRS)) &&
        !profdb_question_is_per_call(question))
        return profdb_path_source_open(question, &plan->source);
    return least_detailed->kind == PROFDB_RUN_CALLS ? plan_calls(question, flags, plan)
                                                    : plan_samples(question, plan);
}

void profdb_plan_cleanup(struct profdb_plan *plan)
{
    if (plan->source)
        plan->source->free(plan->source);
    free(plan->sought);
    free(plan->detailed);
}
