/* Fills a call graph from runs of kind `graph`.
 *
 * The network may have many edges between the same two labels: one for each thread, run and split
 * vertex, or for each pair of functions in two files. They add up to one edge of the call graph,
 * which this file calls a "pair" to tell the two apart.
 */
#include "query/graph/call_graph.h"

/* What is known of a pair beside its figures. */
struct pair {
    uint32_t edge_count;
    int64_t recorded_total; /* that of its last edge */
    bool may_nest;          /* one of its calls may be beneath another */
    bool calls_within;      /* the callee's self cost includes calls within its file or library */
};

struct builder {
    struct profdb_call_graph *graph;
    struct profdb_totals totals;     /* by label, of the vertices in the scope */
    uint32_t *labels;                /* of every vertex, in the scope or not */
    uint32_t *pair_of;               /* each edge's pair, or PROFDB_NONE */
    bool *calls_within;              /* for each vertex: it calls others in its file or library */
    int64_t *entering;               /* for each label, the cost of the edges into it */
    uint32_t *ways_in;               /* for each label, the number of edges into it */
    PROFDB_ARRAY(struct pair) pairs; /* in the order of the call graph's edges */
};

static void profdb_builder_cleanup(struct builder *builder)
{
    profdb_totals_cleanup(&builder->totals);
    free(builder->labels);
    free(builder->pair_of);
    free(builder->calls_within);
    free(builder->entering);
    free(builder->ways_in);
    free(builder->pairs.items);
}

/* Whether an edge stays within one file or library, and so is no call at that level. */
static bool merges(const struct builder *builder, const struct profdb_edge *edge)
{
    const uint32_t *groups = builder->totals.group_of;
    return !builder->graph->scope.by_function && groups[edge->from] == groups[edge->to];
}

/* Whether no call of the vertex can have a call of the same label above it. */
static bool is_outermost(const struct builder *builder, uint32_t vertex)
{
    const struct profdb_group_total *row = &builder->totals.rows[builder->labels[vertex]];
    if (builder->graph->scope.by_function &&
        builder->graph->scope.network.vertices.items[vertex].nesting == PROFDB_NESTING_NEVER)
        return true;
    return row->outermost != PROFDB_UNKNOWN && row->calls_exact &&
           row->outermost == (builder->graph->scope.by_function ? row->calls : row->entries);
}

static profdb_error *add_to_pair(struct builder *builder, const struct profdb_edge *edge,
                                 uint32_t *number)
{
    struct profdb_call_graph *graph = builder->graph;
    PROFDB_TRY(profdb_task_poll(graph->scope.network.task));
    bool from_outside = builder->totals.group_of[edge->from] == PROFDB_NONE;
    PROFDB_TRY(profdb_call_graph_edge(graph, builder->labels[edge->from], builder->labels[edge->to],
                                      from_outside, number));
    PROFDB_TRY(PROFDB_EXTEND(&builder->pairs, graph->edges.count));
    struct pair *pair = &builder->pairs.items[*number];
    pair->edge_count++;
    pair->recorded_total = edge->recorded_total;
    pair->may_nest |= !from_outside && !is_outermost(builder, edge->to);
    pair->calls_within |= builder->calls_within[edge->to];

    bool self_exact;
    int64_t self = profdb_network_edge_self(&graph->scope.network, edge, &self_exact);
    struct profdb_marked_figures figures = {
        {edge->calls, self, edge->cost}, !edge->calls_exact, !self_exact, !edge->cost_exact};
    profdb_figure_add(&graph->edges.items[*number].summed, edge->cost);
    return profdb_marked_figures_add(&graph->edges.items[*number].marked, &figures);
}

static profdb_error *add_edges(struct builder *builder)
{
    const struct profdb_network *network = &builder->graph->scope.network;
    for (size_t i = 0; i < network->edges.count; i++)
        builder->calls_within[network->edges.items[i].from] |=
            merges(builder, &network->edges.items[i]);
    for (size_t i = 0; i < network->edges.count; i++) {
        const struct profdb_edge *edge = &network->edges.items[i];
        uint32_t callee = builder->totals.group_of[edge->to];
        builder->pair_of[i] = PROFDB_NONE;
        if (callee == PROFDB_NONE || merges(builder, edge))
            continue;
        builder->entering[callee] += edge->cost;
        builder->ways_in[callee]++;
        if (edge->from != PROFDB_OUTSIDE)
            PROFDB_TRY(add_to_pair(builder, edge, &builder->pair_of[i]));
    }
    return NULL;
}

/* The recorded totals of several edges cannot be added, since one may be beneath another. */
static bool has_recorded_total(const struct pair *pair)
{
    return pair->edge_count == 1 && pair->recorded_total != PROFDB_UNKNOWN;
}

/* Copies the network, with a new vertex in the middle of each edge of a pair whose calls may nest.
 * A pair's new vertices form a group, and the total of that group is the pair's total with
 * recursion counted once. */
static profdb_error *subdivide(const struct builder *builder, struct profdb_network *copy,
                               struct profdb_totals *totals)
{
    const struct profdb_network *network = &builder->graph->scope.network;
    PROFDB_TRY(PROFDB_ALLOCATE(totals->group_of, network->vertices.count + network->edges.count));
    uint32_t vertex;
    for (size_t v = 1; v < network->vertices.count; v++) {
        PROFDB_TRY(profdb_network_add_vertex(copy, &network->vertices.items[v], &vertex));
        totals->group_of[vertex] = PROFDB_NONE;
    }
    struct profdb_vertex middle = {.function = (uint32_t)network->function_count,
                                   .outermost = PROFDB_UNKNOWN,
                                   .total = PROFDB_UNKNOWN};
    for (size_t i = 0; i < network->edges.count; i++) {
        struct profdb_edge edge = network->edges.items[i];
        uint32_t pair = builder->pair_of[i];
        if (pair != PROFDB_NONE && builder->pairs.items[pair].may_nest &&
            !has_recorded_total(&builder->pairs.items[pair])) {
            PROFDB_TRY(profdb_network_add_vertex(copy, &middle, &vertex));
            totals->group_of[vertex] = pair;
            PROFDB_TRY(PROFDB_PUSH(
                &copy->edges, profdb_edge_of(edge.from, vertex, 0, edge.cost, edge.cost_exact)));
            edge.from = vertex;
        }
        PROFDB_TRY(PROFDB_PUSH(&copy->edges, edge));
    }
    return profdb_network_index(copy);
}

/* Lowers a figure to `most`, which makes it an estimate. */
static void limit(int64_t *figure, bool *estimated, int64_t most)
{
    if (most != PROFDB_UNKNOWN && *figure > most) {
        *figure = most;
        *estimated = true;
    }
}

/* Replaces the plain sums of a pair's edges by better figures, where there are any. `middle` is the
 * group of the vertices that `subdivide` gave it. */
static void finish_pair(const struct builder *builder, uint32_t number,
                        const struct profdb_group_total *middle)
{
    const struct profdb_call_graph *graph = builder->graph;
    const struct pair *pair = &builder->pairs.items[number];
    struct profdb_call_graph_edge *edge = &graph->edges.items[number];
    const struct profdb_marked_figures *callee = &graph->entries.items[edge->callee].marked;
    struct profdb_marked_figures *marked = &edge->marked;
    struct profdb_figures *figures = &marked->figures;
    if (has_recorded_total(pair) || middle->present) {
        figures->total = middle->present ? middle->total : pair->recorded_total;
        marked->total_estimated = middle->present && !middle->total_exact;
    }
    /* The only caller gets all of the callee's self cost. Otherwise, the edges miss the self cost
     * of deeper calls within the callee's file or library, so that is divided in proportion. */
    if (pair->edge_count == builder->ways_in[edge->callee]) {
        figures->self = callee->figures.self;
        marked->self_estimated = callee->self_estimated;
    } else if (pair->calls_within && builder->entering[edge->callee] &&
               callee->figures.self != PROFDB_UNKNOWN) {
        double share = (double)edge->summed / (double)builder->entering[edge->callee];
        figures->self = profdb_figure_round(share * (double)callee->figures.self, edge->summed);
        marked->self_estimated = true;
    }
    /* An estimate must fit between the figures around it. */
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

static profdb_error *finish_pairs(const struct builder *builder)
{
    PROFDB_AUTO(network)
    struct profdb_network copy = profdb_network_like(&builder->graph->scope.network);
    PROFDB_AUTO(totals) struct profdb_totals middles = {.count = builder->graph->edges.count};
    PROFDB_TRY(subdivide(builder, &copy, &middles));
    PROFDB_TRY(profdb_totals_compute(&middles, &copy));
    for (uint32_t edge = 0; edge < builder->pairs.count; edge++)
        finish_pair(builder, edge, &middles.rows[edge]);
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
    PROFDB_TRY(PROFDB_ALLOCATE(builder.pair_of, scope->network.edges.count));
    PROFDB_TRY(PROFDB_ALLOCATE(builder.calls_within, scope->network.vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(builder.entering, count));
    PROFDB_TRY(PROFDB_ALLOCATE(builder.ways_in, count));
    PROFDB_TRY(profdb_totals_compute(&builder.totals, &scope->network));
    for (const struct profdb_group_total *row = builder.totals.rows; count--; row++)
        PROFDB_TRY(PROFDB_PUSH(
            &graph->entries,
            (struct profdb_call_graph_entry){row->present, profdb_scope_figures(scope, row)}));
    PROFDB_TRY(add_edges(&builder));
    return finish_pairs(&builder);
}
