#include "query/analysis/self_costs.h"

#include "query/rewrite/walk.h"

void profdb_self_costs_cleanup(struct profdb_self_costs *costs)
{
    free(costs->of_function);
    free(costs->calls_of_function);
    free(costs->is_callee);
}

/* A walk of all that is beneath the selected calls would not mark those that are nested. Calls come
 * added up, unless some may have no CPU time, which a sum would not show. */
profdb_error *profdb_selected_sum_find(struct profdb_question *question,
                                       struct profdb_selected_sum *selected)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    bool by_cpu = question->dataset.metric.source == PROFDB_METRIC_OF_CPU;
    PROFDB_TRY(profdb_walk_open(question, by_cpu ? PROFDB_WALK_ATTRS : 0, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame || step->figures.total == PROFDB_UNKNOWN)
            continue;
        PROFDB_TRY(profdb_number_add(&selected->calls, step->figures.calls));
        PROFDB_TRY(profdb_number_add(&selected->sum, step->figures.total));
    }
    return NULL;
}

profdb_error *profdb_self_costs_find(struct profdb_question *question,
                                     struct profdb_self_costs *costs)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(costs->of_function, question->functions->all.count));
    PROFDB_TRY(PROFDB_ALLOCATE(costs->calls_of_function, question->functions->all.count));
    PROFDB_TRY(PROFDB_ALLOCATE(costs->is_callee, question->functions->all.count));
    for (size_t i = 0; i < question->functions->all.count; i++)
        costs->of_function[i] = PROFDB_UNKNOWN;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_BENEATH, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame)
            continue;
        PROFDB_TRY(profdb_number_add(&costs->of_function[step->function], step->figures.self));
        PROFDB_TRY(profdb_number_add(&costs->calls, step->figures.calls));
        PROFDB_TRY(
            profdb_number_add(&costs->calls_of_function[step->function], step->figures.calls));
        costs->is_callee[step->function] |= step->depth > 0;
        if (!step->depth)
            PROFDB_TRY(profdb_number_add(&costs->outermost, step->figures.calls));
    }
    costs->total = profdb_walk_total(walk);
    return NULL;
}
