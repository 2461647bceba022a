#include "query/analysis/self_costs.h"

#include "query/rewrite/walk.h"

void profdb_self_costs_cleanup(struct profdb_self_costs *costs)
{
    free(costs->of_function);
    free(costs->calls_of_function);
    free(costs->is_callee);
}

static profdb_error *add_selected(const struct profdb_step *step,
                                  struct profdb_selected_sum *selected)
{
    if (step->frame || !step->selected || step->figures.total == PROFDB_UNKNOWN)
        return NULL;
    PROFDB_TRY(profdb_number_add(&selected->calls, step->figures.calls));
    return profdb_number_add(&selected->sum, step->figures.total);
}

/* Calls that come added up do not show how many of them have no CPU time. */
static profdb_error *add_one_by_one(struct profdb_question *question,
                                    struct profdb_selected_sum *selected)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk))
        PROFDB_TRY(add_selected(step, selected));
    return NULL;
}

profdb_error *profdb_self_costs_find(struct profdb_question *question,
                                     struct profdb_self_costs *costs,
                                     struct profdb_selected_sum *selected)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    bool by_cpu = question->dataset.metric.source == PROFDB_METRIC_OF_CPU;
    PROFDB_TRY(PROFDB_ALLOCATE(costs->of_function, question->functions->all.count));
    PROFDB_TRY(PROFDB_ALLOCATE(costs->calls_of_function, question->functions->all.count));
    PROFDB_TRY(PROFDB_ALLOCATE(costs->is_callee, question->functions->all.count));
    for (size_t i = 0; i < question->functions->all.count; i++)
        costs->of_function[i] = PROFDB_UNKNOWN;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_BENEATH, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame)
            continue;
        if (selected && !by_cpu)
            PROFDB_TRY(add_selected(step, selected));
        PROFDB_TRY(profdb_number_add(&costs->of_function[step->function], step->figures.self));
        PROFDB_TRY(profdb_number_add(&costs->calls, step->figures.calls));
        PROFDB_TRY(
            profdb_number_add(&costs->calls_of_function[step->function], step->figures.calls));
        costs->is_callee[step->function] |= step->depth > 0;
        if (!step->depth)
            PROFDB_TRY(profdb_number_add(&costs->outermost, step->figures.calls));
    }
    costs->total = profdb_walk_total(walk);
    return selected && by_cpu ? add_one_by_one(question, selected) : NULL;
}
