#include "query/analysis/self_costs.h"

#include "query/rewrite/walk.h"

void profdb_self_costs_cleanup(struct profdb_self_costs *costs)
{
    free(costs->of_function);
    free(costs->calls_of_function);
    free(costs->is_callee);
}

static profdb_error *add_selected(struct profdb_selected_sum *selected,
                                  const struct profdb_step *step)
{
    if (step->frame || !step->selected || !step->figures.calls ||
        step->figures.total == PROFDB_UNKNOWN)
        return NULL;
    PROFDB_TRY(profdb_number_add(&selected->calls, step->figures.calls));
    return profdb_number_add(&selected->sum, step->figures.total);
}

/* Calls that come added up would hide those with no CPU time, and those inherited at a fork. */
static bool needs_single_calls(const struct profdb_dataset *dataset)
{
    return dataset->metric.source == PROFDB_METRIC_OF_CPU || dataset->has_inherited;
}

static profdb_error *add_single_calls(struct profdb_question *question,
                                      struct profdb_selected_sum *selected)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        const struct profdb_frame *frame = step->frame;
        selected->has_copies |= frame && step->selected && frame->described && !frame->calls;
        PROFDB_TRY(add_selected(selected, step));
    }
    return NULL;
}

static profdb_error *add_cost(struct profdb_self_costs *costs, const struct profdb_step *step,
                              bool is_outermost)
{
    PROFDB_TRY(profdb_number_add(&costs->of_function[step->function], step->figures.self));
    PROFDB_TRY(profdb_number_add(&costs->calls, step->figures.calls));
    PROFDB_TRY(profdb_number_add(&costs->calls_of_function[step->function], step->figures.calls));
    costs->is_callee[step->function] |= !is_outermost;
    return is_outermost ? profdb_number_add(&costs->outermost, step->figures.calls) : NULL;
}

/* `selected` may be NULL. */
static profdb_error *add_scope(struct profdb_question *question, struct profdb_self_costs *costs,
                               struct profdb_selected_sum *selected)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_BENEATH | (selected ? PROFDB_WALK_NESTED : 0),
                                &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (selected)
            PROFDB_TRY(add_selected(selected, step));
        if (!step->frame)
            PROFDB_TRY(add_cost(costs, step, !step->depth));
    }
    costs->total = profdb_walk_total(walk);
    return NULL;
}

static profdb_error *add_scope_without_copies(struct profdb_question *question,
                                              struct profdb_self_costs *costs)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    size_t outermost = SIZE_MAX; /* the depth of the open call that is selected and no copy */
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_BENEATH | PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame && step->selected && step->frame->calls)
            outermost = MIN(outermost, step->depth);
        if (step->frame || step->depth < outermost)
            continue;
        PROFDB_TRY(add_cost(costs, step, step->depth == outermost));
        if (step->depth == outermost) {
            PROFDB_TRY(profdb_number_add(&costs->total, step->figures.total));
            outermost = SIZE_MAX;
        }
    }
    return NULL;
}

profdb_error *profdb_self_costs_find(struct profdb_question *question,
                                     struct profdb_self_costs *costs,
                                     struct profdb_selected_sum *selected)
{
    PROFDB_TRY(PROFDB_ALLOCATE(costs->of_function, question->functions->all.count));
    PROFDB_TRY(PROFDB_ALLOCATE(costs->calls_of_function, question->functions->all.count));
    PROFDB_TRY(PROFDB_ALLOCATE(costs->is_callee, question->functions->all.count));
    for (size_t i = 0; i < question->functions->all.count; i++)
        costs->of_function[i] = PROFDB_UNKNOWN;
    if (!selected || !needs_single_calls(&question->dataset))
        return add_scope(question, costs, selected);
    PROFDB_TRY(add_single_calls(question, selected));
    return selected->has_copies ? add_scope_without_copies(question, costs)
                                : add_scope(question, costs, NULL);
}
