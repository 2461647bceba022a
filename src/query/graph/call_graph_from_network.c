/* The call graph of runs of kind `graph`: their arcs, added up by the labels at each end. */
#include "query/graph/call_graph.h"

/* What is known of an edge beside its figures. */
struct doubts {
    uint32_t arcs;
    int64_t once;  /* as recorded for its last arc */
    bool may_nest; /* one of its calls may be beneath another */
    bool calls_on; /* the callee's self cost takes in calls within its file or library */
};

struct builder {
    struct profdb_call_graph *graph;
    struct profdb_totals totals; /* by label */
    uint32_t *labels;            /* of every vertex, in the scope or not */
    uint32_t *edge_of;           /* each arc's, or PROFDB_NONE */
    bool *calls_within;          /* for each vertex: it calls others that merge into it */
    int64_t *entering;           /* for each label, the cost of the arcs into it */
    uint32_t *ways_in;           /* and how many they are */
    PROFDB_ARRAY(struct doubts) doubts;
};

static void profdb_builder_cleanup(struct builder *builder)
{
    profdb_totals_cleanup(&builder->totals);
    free(builder->labels);
    free(builder->edge_of);
    free(builder->calls_within);
    free(builder->entering);
    free(builder->ways_in);
    free(builder->doubts.items);
}

static bool is_by_function(const struct builder *builder)
{
    return builder->graph->scope.question->query.by == PROFDB_BY_FUNCTION;
}

static bool merges(const struct builder *builder, const struct profdb_arc *arc)
{
    const uint32_t *groups = builder->totals.group_of;
    return !is_by_function(builder) && groups[arc->from] == groups[arc->to];
}

/* Whether no call of the vertex can have a call of the same label above it. */
static bool is_outermost(const struct builder *builder, uint32_t vertex)
{
    const struct profdb_group_total *row = &builder->totals.rows[builder->labels[vertex]];
    if (is_by_function(builder) &&
        builder->graph->scope.network.vertices.items[vertex].nesting == PROFDB_NESTING_NEVER)
        return true;
    return row->outermost != PROFDB_UNKNOWN && row->calls_exact &&
           row->outermost == (is_by_function(builder) ? row->calls : row->entries);
}

static profdb_error *add_arc(struct builder *builder, const struct profdb_arc *arc,
                             uint32_t *number)
{
    struct profdb_call_graph *graph = builder->graph;
    bool from_outside = builder->totals.group_of[arc->from] == PROFDB_NONE;
    PROFDB_TRY(profdb_call_graph_edge(graph, builder->labels[arc->from], builder->labels[arc->to],
                                      from_outside, number));
    PROFDB_TRY(PROFDB_EXTEND(&builder->doubts, graph->edges.count));
    struct doubts *doubts = &builder->doubts.items[*number];
    doubts->arcs++;
    doubts->once = arc->once;
    doubts->may_nest |= !from_outside && !is_outermost(builder, arc->to);
    doubts->calls_on |= builder->calls_within[arc->to];

    bool self_exact;
    int64_t self = profdb_network_arc_self(&graph->scope.network, arc, &self_exact);
    struct profdb_marked_figures figures = {
        {arc->calls, self, arc->cost}, !arc->calls_exact, !self_exact, !arc->cost_exact};
    profdb_figure_add(&graph->edges.items[*number].summed, arc->cost);
    return profdb_marked_figures_add(&graph->edges.items[*number].marked, &figures);
}

static profdb_error *add_arcs(struct builder *builder)
{
    const struct profdb_network *network = &builder->graph->scope.network;
    for (size_t i = 0; i < network->arcs.count; i++)
        builder->calls_within[network->arcs.items[i].from] |=
            merges(builder, &network->arcs.items[i]);
    for (size_t i = 0; i < network->arcs.count; i++) {
        const struct profdb_arc *arc = &network->arcs.items[i];
        uint32_t callee = builder->totals.group_of[arc->to];
        builder->edge_of[i] = PROFDB_NONE;
        if (callee == PROFDB_NONE || merges(builder, arc))
            continue;
        builder->entering[callee] += arc->cost;
        builder->ways_in[callee]++;
        if (arc->from != PROFDB_OUTSIDE)
            PROFDB_TRY(add_arc(builder, arc, &builder->edge_of[i]));
    }
    return NULL;
}

static bool has_recorded_total(const struct doubts *doubts)
{
    return doubts->arcs == 1 && doubts->once != PROFDB_UNKNOWN;
}

/* Copies the network with a vertex in the middle of each arc of a doubtful edge. Those vertices are
 * a group whose total is the edge's, with recursion counted once. */
static profdb_error *subdivide(const struct builder *builder, struct profdb_network *copy,
                               struct profdb_totals *totals)
{
    const struct profdb_network *network = &builder->graph->scope.network;
    PROFDB_TRY(PROFDB_ALLOCATE(totals->group_of, network->vertices.count + network->arcs.count));
    uint32_t vertex;
    for (size_t v = 1; v < network->vertices.count; v++) {
        PROFDB_TRY(profdb_network_add_vertex(copy, &network->vertices.items[v], &vertex));
        totals->group_of[vertex] = PROFDB_NONE;
    }
    struct profdb_vertex middle = {.function = (uint32_t)network->function_count,
                                   .outermost = PROFDB_UNKNOWN,
                                   .total = PROFDB_UNKNOWN};
    for (size_t i = 0; i < network->arcs.count; i++) {
        struct profdb_arc arc = network->arcs.items[i];
        uint32_t edge = builder->edge_of[i];
        if (edge != PROFDB_NONE && builder->doubts.items[edge].may_nest &&
            !has_recorded_total(&builder->doubts.items[edge])) {
            PROFDB_TRY(profdb_network_add_vertex(copy, &middle, &vertex));
            totals->group_of[vertex] = edge;
            PROFDB_TRY(PROFDB_PUSH(&copy->arcs,
                                   profdb_arc_of(arc.from, vertex, 0, arc.cost, arc.cost_exact)));
            arc.from = vertex;
        }
        PROFDB_TRY(PROFDB_PUSH(&copy->arcs, arc));
    }
    copy->total = network->total;
    return profdb_network_index(copy);
}

static void limit(int64_t *figure, bool *estimated, int64_t most)
{
    if (most != PROFDB_UNKNOWN && *figure > most) {
        *figure = most;
        *estimated = true;
    }
}

static void finish_edge(const struct builder *builder, uint32_t number,
                        const struct profdb_group_total *once)
{
    const struct profdb_call_graph *graph = builder->graph;
    const struct doubts *doubts = &builder->doubts.items[number];
    struct profdb_call_graph_edge *edge = &graph->edges.items[number];
    const struct profdb_marked_figures *callee = &graph->entries.items[edge->callee].marked;
    struct profdb_marked_figures *marked = &edge->marked;
    struct profdb_figures *figures = &marked->figures;
    if (has_recorded_total(doubts) || once->present) {
        figures->total = once->present ? once->total : doubts->once;
        marked->total_estimated = once->present && !once->total_exact;
    }
    if (doubts->arcs == builder->ways_in[edge->callee]) {
        figures->self = callee->figures.self;
        marked->self_estimated = callee->self_estimated;
    } else if (doubts->calls_on && builder->entering[edge->callee] &&
               callee->figures.self != PROFDB_UNKNOWN) {
        double share = (double)edge->summed / (double)builder->entering[edge->callee];
        figures->self = profdb_figure_round(share * (double)callee->figures.self, edge->summed);
        marked->self_estimated = true;
    }
    if (marked->total_estimated) {
        if (!marked->self_estimated && figures->self > figures->total)
            figures->total = figures->self;
        limit(&figures->total, &marked->total_estimated, callee->figures.total);
        if (!edge->from_outside)
            limit(&figures->total, &marked->total_estimated,
                  graph->entries.items[edge->caller].marked.figures.total);
    }
    limit(&figures->total, &marked->total_estimated, graph->scope.selection.total);
    if (marked->self_estimated)
        limit(&figures->self, &marked->self_estimated, figures->total);
}

static profdb_error *finish_edges(const struct builder *builder)
{
    PROFDB_AUTO(network) struct profdb_network copy = {0};
    PROFDB_AUTO(totals) struct profdb_totals once = {.count = builder->graph->edges.count};
    PROFDB_TRY(subdivide(builder, &copy, &once));
    PROFDB_TRY(profdb_totals_compute(&once, &copy));
    for (uint32_t edge = 0; edge < builder->doubts.count; edge++)
        finish_edge(builder, edge, &once.rows[edge]);
    return NULL;
}

profdb_error *profdb_call_graph_from_network(struct profdb_call_graph *graph,
                                             struct profdb_question *question)
{
    struct profdb_scope *scope = &graph->scope;
    PROFDB_TRY(profdb_scope_open(scope, question, "call graph"));
    PROFDB_TRY(profdb_scope_mark_beneath(scope));
    size_t count = profdb_labels_count(&scope->labels);
    PROFDB_AUTO(builder) struct builder builder = {graph, .totals.count = count};
    PROFDB_TRY(profdb_scope_label(scope, &scope->network, true, &builder.totals.group_of));
    PROFDB_TRY(profdb_scope_label(scope, &scope->network, false, &builder.labels));
    PROFDB_TRY(PROFDB_ALLOCATE(builder.edge_of, scope->network.arcs.count));
    PROFDB_TRY(PROFDB_ALLOCATE(builder.calls_within, scope->network.vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(builder.entering, count));
    PROFDB_TRY(PROFDB_ALLOCATE(builder.ways_in, count));
    PROFDB_TRY(profdb_totals_compute(&builder.totals, &scope->network));
    for (const struct profdb_group_total *row = builder.totals.rows; count--; row++)
        PROFDB_TRY(PROFDB_PUSH(
            &graph->entries,
            (struct profdb_call_graph_entry){row->present, profdb_scope_figures(scope, row)}));
    PROFDB_TRY(add_arcs(&builder));
    return finish_edges(&builder);
}
