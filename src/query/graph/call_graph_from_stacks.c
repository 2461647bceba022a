/* Fills a call graph from runs of kind `calls` and `stacks`, where every figure is exact.
 *
 * To count recursion once, a total is added only at the outermost frame of its label, or of its
 * edge, on each stack.
 */
#include "query/graph/call_graph.h"
#include "query/rewrite/walk.h"

/* An open frame of the walk. */
struct open_frame {
    uint32_t label;
    uint32_t edge; /* by which it, or the frame that it merges into, was entered; or PROFDB_NONE */
    bool in_scope;
    bool merged; /* it is in its caller's file or library, so it adds only self cost */
};

struct builder {
    struct profdb_call_graph *graph;
    PROFDB_ARRAY(struct open_frame) frames;
    PROFDB_ARRAY(uint32_t) open_labels, open_edges; /* how many frames of each are open */
};

static void profdb_builder_cleanup(struct builder *builder)
{
    free(builder->frames.items);
    free(builder->open_labels.items);
    free(builder->open_edges.items);
}

static profdb_error *enter_scope(struct builder *builder, struct open_frame *open)
{
    struct profdb_call_graph *graph = builder->graph;
    PROFDB_TRY(PROFDB_EXTEND(&graph->entries, (size_t)open->label + 1));
    PROFDB_TRY(PROFDB_EXTEND(&builder->open_labels, (size_t)open->label + 1));
    if (!graph->entries.items[open->label].present)
        graph->entries.items[open->label] =
            (struct profdb_call_graph_entry){true, {.figures = PROFDB_NO_FIGURES}};
    builder->open_labels.items[open->label]++;
    if (!builder->frames.count)
        return NULL;
    const struct open_frame *caller = &PROFDB_LAST(&builder->frames);
    open->merged = graph->scope.question->query.by != PROFDB_BY_FUNCTION && caller->in_scope &&
                   caller->label == open->label;
    open->edge = caller->edge;
    if (open->merged)
        return NULL;
    PROFDB_TRY(
        profdb_call_graph_edge(graph, caller->label, open->label, !caller->in_scope, &open->edge));
    PROFDB_TRY(PROFDB_EXTEND(&builder->open_edges, graph->edges.count));
    builder->open_edges.items[open->edge]++;
    return NULL;
}

static profdb_error *enter(struct builder *builder, const struct profdb_step *step)
{
    struct profdb_scope *scope = &builder->graph->scope;
    struct open_frame open = {.edge = PROFDB_NONE, .in_scope = step->in_scope};
    PROFDB_TRY(profdb_labels_find(&scope->labels, step->frame, &open.label));
    if (open.in_scope)
        PROFDB_TRY(enter_scope(builder, &open));
    return PROFDB_PUSH(&builder->frames, open);
}

static profdb_error *leave(struct builder *builder, const struct profdb_step *step)
{
    struct open_frame open = builder->frames.items[--builder->frames.count];
    if (!open.in_scope)
        return NULL;
    struct profdb_figures figures = step->figures;
    if (open.merged)
        figures.calls = figures.total = PROFDB_UNKNOWN;
    struct profdb_figures own = figures;
    if (--builder->open_labels.items[open.label])
        own.total = PROFDB_UNKNOWN;
    PROFDB_TRY(profdb_figures_add(&builder->graph->entries.items[open.label].marked.figures, &own));
    if (open.edge == PROFDB_NONE)
        return NULL;
    struct profdb_call_graph_edge *edge = &builder->graph->edges.items[open.edge];
    PROFDB_TRY(profdb_number_add(&edge->summed, figures.total));
    if (!open.merged && --builder->open_edges.items[open.edge])
        figures.total = PROFDB_UNKNOWN;
    return profdb_figures_add(&edge->marked.figures, &figures);
}

static profdb_error *take_step(struct builder *builder, const struct profdb_step *step)
{
    if (step->frame)
        return enter(builder, step);
    return builder->frames.count ? leave(builder, step) : NULL;
}

profdb_error *profdb_call_graph_from_stacks(struct profdb_call_graph *graph,
                                            struct profdb_question *question)
{
    graph->scope.question = question;
    graph->scope.labels.question = question;
    PROFDB_AUTO(builder) struct builder builder = {.graph = graph};
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_BENEATH | PROFDB_WALK_ABOVE, &walk));
    for (PROFDB_EACH_STEP(step, walk))
        PROFDB_TRY(take_step(&builder, step));
    graph->scope.selection.total = profdb_walk_total(walk);
    graph->scope.selection.total_exact = true;
    profdb_cut_set_total(&question->cut, graph->scope.selection.total);
    return NULL;
}
