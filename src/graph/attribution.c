#include "graph/attribution.h"

#include "graph/balance.h"
#include "graph/flow.h"

struct builder {
    struct profdb_attribution *attribution;
    const struct profdb_network *network;
    const uint32_t *merged_by;
    struct profdb_flow totals; /* carries selected totals up as far as the next selected vertex */
    struct profdb_flow counts; /* carries selected calls and self costs up to the roots */
    uint32_t *numbers;         /* each vertex's number in the new networks */
    bool unnested; /* no selected call is beneath another, whatever cycles they are on */
};

/* The three figures that are attributed to one edge. */
struct figures {
    int64_t amounts[PROFDB_FIGURE_COUNT];
    bool exact[PROFDB_FIGURE_COUNT];
};

static void profdb_builder_cleanup(struct builder *builder)
{
    profdb_flow_cleanup(&builder->totals);
    profdb_flow_cleanup(&builder->counts);
    free(builder->numbers);
}

void profdb_attribution_cleanup(struct profdb_attribution *attribution)
{
    for (int figure = 0; figure < PROFDB_FIGURE_COUNT; figure++)
        profdb_network_cleanup(&attribution->of[figure]);
}

static bool is_unselected(const void *network, uint32_t vertex)
{
    return !((const struct profdb_network *)network)->vertices.items[vertex].selected;
}

/* Whether the selection is one function that the input shows is never beneath itself. */
static bool is_unnested(const struct profdb_network *network)
{
    uint32_t function = PROFDB_NONE;
    for (size_t v = 1; v < network->vertices.count; v++) {
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        if (!vertex->selected)
            continue;
        if (vertex->nesting != PROFDB_NESTING_NEVER ||
            (function != PROFDB_NONE && function != vertex->function))
            return false;
        function = vertex->function;
    }
    return true;
}

/* Whether there may be selected calls at or beneath an edge. */
static bool leads_to_selection(const struct builder *builder, const struct profdb_edge *edge)
{
    return builder->totals.vertices[edge->to].reached &&
           !(builder->unnested && builder->network->vertices.items[edge->from].selected);
}

/* The edge's calls, or 0 if they are unknown or stay within one file or library. */
static int64_t counted_calls(const struct builder *builder, const struct profdb_edge *edge)
{
    bool merged = builder->merged_by && edge->from != PROFDB_OUTSIDE &&
                  builder->network->vertices.items[edge->from].selected &&
                  builder->merged_by[edge->from] == builder->merged_by[edge->to];
    return merged || edge->calls == PROFDB_UNKNOWN ? 0 : edge->calls;
}

/* The figures that start at a selected vertex. Its total leaves out the selected calls beneath it,
 * and is marked as an estimate until profdb_network_balance can confirm it. */
static struct figures own_figures(const struct builder *builder, uint32_t v)
{
    const struct profdb_vertex *vertex = &builder->network->vertices.items[v];
    struct figures figures = {{vertex->cost_in, 0, vertex->self},
                              {false, true, vertex->self_exact}};
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, builder->network, in, v)) {
        figures.amounts[PROFDB_FIGURE_CALLS] += counted_calls(builder, edge);
        figures.exact[PROFDB_FIGURE_CALLS] &= edge->calls_exact;
    }
    int64_t *total = &figures.amounts[PROFDB_FIGURE_TOTAL];
    for (PROFDB_EDGES(edge, builder->network, out, v))
        if (leads_to_selection(builder, edge))
            *total -=
                profdb_figure_round(profdb_flow_portion(&builder->totals, edge).cost, edge->cost);
    *total = profdb_figure_clamp(*total, vertex->self, INT64_MAX);
    return figures;
}

/* Whether no selected call can be beneath a vertex. */
static bool is_innermost(const struct builder *builder, uint32_t v)
{
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, builder->network, out, v))
        if (leads_to_selection(builder, edge))
            return false;
    return true;
}

/* Adds an edge to each of the three networks. */
static profdb_error *add_edge(struct builder *builder, const struct profdb_edge *edge,
                              const struct figures *figures)
{
    PROFDB_TRY(profdb_task_poll(builder->network->task));
    bool self_exact = false;
    int64_t self = edge->to == PROFDB_OUTSIDE
                       ? 0
                       : profdb_network_edge_self(builder->network, edge, &self_exact);
    for (int figure = 0; figure < PROFDB_FIGURE_COUNT; figure++) {
        struct profdb_edge made =
            profdb_edge_of(builder->numbers[edge->from], builder->numbers[edge->to], edge->calls,
                           figures->amounts[figure], figures->exact[figure]);
        made.calls_exact = edge->calls_exact;
        made.self = self_exact ? self : PROFDB_UNKNOWN;
        PROFDB_TRY(PROFDB_PUSH(&builder->attribution->of[figure].edges, made));
    }
    return NULL;
}

static profdb_error *add_edges_into(struct builder *builder, uint32_t v)
{
    const struct profdb_network *network = builder->network;
    bool selected = network->vertices.items[v].selected;
    bool innermost = selected && is_innermost(builder, v);
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, network, in, v)) {
        if (!leads_to_selection(builder, edge))
            continue;
        /* The flows give estimates. The cap on calls keeps their sum within the network's limit. */
        struct profdb_portion counts = profdb_flow_portion(&builder->counts, edge);
        struct figures figures = {
            {profdb_figure_round(profdb_flow_portion(&builder->totals, edge).cost, edge->cost),
             profdb_figure_round(counts.calls, INT64_MAX / 4 / (int64_t)network->edges.count),
             profdb_figure_round(counts.cost, edge->cost)},
            {edge->cost_exact && (selected || !edge->cost), false,
             edge->cost_exact && !edge->cost}};
        if (selected)
            figures.amounts[PROFDB_FIGURE_TOTAL] = edge->cost;
        /* With nothing selected further down, the edge's own figures are the answer. */
        if (innermost) {
            figures.amounts[PROFDB_FIGURE_CALLS] = counted_calls(builder, edge);
            figures.exact[PROFDB_FIGURE_CALLS] = edge->calls_exact;
            int64_t self =
                profdb_network_edge_self(network, edge, &figures.exact[PROFDB_FIGURE_SELF]);
            figures.amounts[PROFDB_FIGURE_SELF] = self == PROFDB_UNKNOWN ? 0 : self;
        }
        PROFDB_TRY(add_edge(builder, edge, &figures));
    }
    if (!selected)
        return NULL;
    struct figures own = own_figures(builder, v);
    struct profdb_edge self = profdb_edge_of(v, PROFDB_OUTSIDE, PROFDB_UNKNOWN, 0, true);
    return add_edge(builder, &self, &own);
}

static profdb_error *run_flows(struct builder *builder)
{
    const struct profdb_network *network = builder->network;
    PROFDB_TRY(profdb_flow_init(&builder->totals, network, true));
    PROFDB_TRY(profdb_flow_init(&builder->counts, network, true));
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (network->vertices.items[v].selected)
            profdb_flow_start_at(&builder->totals, v);
    PROFDB_TRY(profdb_flow_run(&builder->totals, is_unselected, network));
    for (uint32_t v = 1; v < network->vertices.count; v++) {
        if (!network->vertices.items[v].selected)
            continue;
        struct figures own = own_figures(builder, v);
        /* They enter by the vertex's edge to the outside, as self cost does. */
        profdb_flow_send(&builder->counts, &(struct profdb_edge){.from = v},
                         (struct profdb_portion){(double)own.amounts[PROFDB_FIGURE_SELF],
                                                 (double)own.amounts[PROFDB_FIGURE_CALLS], false});
    }
    return profdb_flow_run(&builder->counts, builder->unnested ? is_unselected : NULL, network);
}

profdb_error *profdb_attribution_build(struct profdb_attribution *attribution,
                                       const struct profdb_network *network,
                                       const uint32_t *merged_by)
{
    PROFDB_AUTO(builder)
    struct builder builder = {attribution, network, .merged_by = merged_by,
                              .unnested = is_unnested(network)};
    PROFDB_TRY(PROFDB_ALLOCATE(builder.numbers, network->vertices.count));
    PROFDB_TRY(run_flows(&builder));
    for (int figure = 0; figure < PROFDB_FIGURE_COUNT; figure++)
        attribution->of[figure] = profdb_network_like(network);
    attribution->of[PROFDB_FIGURE_CALLS].total =
        PROFDB_UNKNOWN; /* the run's cost is no bound on calls */
    for (uint32_t v = 1; v < network->vertices.count; v++) {
        const struct profdb_vertex *old = &network->vertices.items[v];
        struct profdb_vertex vertex = {.function = old->function,
                                       .nesting = old->nesting,
                                       .outermost = PROFDB_UNKNOWN,
                                       .total = PROFDB_UNKNOWN,
                                       .selected = old->selected};
        for (int figure = 0; builder.totals.vertices[v].reached && figure < PROFDB_FIGURE_COUNT;
             figure++)
            PROFDB_TRY(
                profdb_network_add_vertex(&attribution->of[figure], &vertex, &builder.numbers[v]));
    }
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (builder.totals.vertices[v].reached)
            PROFDB_TRY(add_edges_into(&builder, v));
    for (int figure = 0; figure < PROFDB_FIGURE_COUNT; figure++)
        PROFDB_TRY(profdb_network_balance(&attribution->of[figure]));
    return NULL;
}
