#include "graph/flow.h"

/* A flow round a cycle gets smaller on each sweep but never ends. It is stopped when a sweep moves
 * only this fraction of what has moved so far, or after MOST_SWEEPS. */
#define NEGLIGIBLE 1e-3
enum {
    MOST_SWEEPS = 100
};

profdb_error *profdb_flow_init(struct profdb_flow *flow, const struct profdb_network *network,
                               bool upward)
{
    *flow = (struct profdb_flow){network, upward, .onward = upward ? &network->in : &network->out};
    PROFDB_TRY(PROFDB_ALLOCATE(flow->vertices, network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(flow->reached, network->vertices.count));
    return PROFDB_ALLOCATE(flow->stack, network->vertices.count);
}

void profdb_flow_cleanup(struct profdb_flow *flow)
{
    free(flow->vertices);
    free(flow->reached);
    free(flow->stack);
}

void profdb_flow_clear(struct profdb_flow *flow)
{
    while (flow->reached_count)
        flow->vertices[flow->reached[--flow->reached_count]] = (struct profdb_flow_vertex){0};
}

static const struct profdb_adjacency *inward(const struct profdb_flow *flow)
{
    return flow->upward ? &flow->network->out : &flow->network->in;
}

void profdb_flow_send(struct profdb_flow *flow, const struct profdb_edge *edge,
                      struct profdb_portion portion)
{
    uint32_t target = profdb_flow_target(flow, edge);
    struct profdb_flow_vertex *state = &flow->vertices[target];
    if (!state->reached)
        flow->reached[flow->reached_count++] = target;
    state->reached = true;
    state->whole_edges += portion.whole;
    state->pending.cost += portion.cost;
    state->pending.calls += portion.calls;
    flow->steps++;
}

void profdb_flow_start_at(struct profdb_flow *flow, uint32_t vertex)
{
    const struct profdb_edge *edge;
    for (PROFDB_EDGES_ON(edge, flow->network, inward(flow), vertex))
        profdb_flow_send(flow, edge, profdb_whole_portion(edge));
}

static bool follows(const struct profdb_flow *flow, const struct profdb_edge *edge)
{
    uint32_t target = profdb_flow_target(flow, edge);
    return target != PROFDB_OUTSIDE && (!flow->contains || flow->contains(flow->context, target));
}

static profdb_error *count_step(struct profdb_flow *flow)
{
    flow->steps++;
    return profdb_task_poll(flow->network->task);
}

/* Finds the vertices that the flow reaches, and which of them are whole. Each is first assumed to
 * be whole, and loses that if a partial edge leads to it. Proving it the other way round would fail
 * on a cycle, where each vertex would wait for the one before it. */
static profdb_error *find_whole_vertices(struct profdb_flow *flow)
{
    const struct profdb_edge *edge;
    for (size_t i = 0; i < flow->reached_count; i++)
        for (PROFDB_ONWARD_EDGES(edge, flow, flow->reached[i])) {
            PROFDB_TRY(count_step(flow));
            if (follows(flow, edge))
                profdb_flow_send(flow, edge, (struct profdb_portion){.whole = true});
        }
    const uint32_t *starts = inward(flow)->starts;
    size_t partial = 0;
    for (size_t i = 0; i < flow->reached_count; i++) {
        uint32_t v = flow->reached[i];
        flow->vertices[v].received.whole =
            flow->vertices[v].whole_edges == starts[v + 1] - starts[v];
        if (!flow->vertices[v].received.whole)
            flow->stack[partial++] = v;
    }
    /* Whatever a partial vertex leads to is partial too. */
    while (partial) {
        uint32_t v = flow->stack[--partial];
        for (PROFDB_ONWARD_EDGES(edge, flow, v)) {
            uint32_t target = profdb_flow_target(flow, edge);
            if (flow->vertices[target].received.whole && follows(flow, edge)) {
                flow->vertices[target].received.whole = false;
                flow->stack[partial++] = target;
            }
        }
    }
    return NULL;
}

static int compare_ranks(const void *a, const void *b)
{
    return PROFDB_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Sorts the reached vertices by rank, so that each comes after those that send to it. Inverting the
 * bits of the ranks reverses the order, for a flow toward callers. */
static void order_reached(struct profdb_flow *flow)
{
    const struct profdb_network *network = flow->network;
    uint32_t flip = flow->upward ? UINT32_MAX : 0;
    for (size_t i = 0; i < flow->reached_count; i++)
        flow->reached[i] = network->vertices.items[flow->reached[i]].rank ^ flip;
    qsort(flow->reached, flow->reached_count, sizeof *flow->reached, compare_ranks);
    for (size_t i = 0; i < flow->reached_count; i++)
        flow->reached[i] = network->by_rank[flow->reached[i] ^ flip];
}

/* The part of what the edge's source received that goes on along the edge. */
static struct profdb_portion part_of(const struct profdb_flow *flow, const struct profdb_edge *edge,
                                     struct profdb_portion portion)
{
    const struct profdb_vertex *source =
        &flow->network->vertices.items[profdb_flow_source(flow, edge)];
    int64_t cost = flow->upward ? source->cost_out : source->cost_in;
    return (struct profdb_portion){
        .cost = cost ? portion.cost * (double)edge->cost / (double)cost : 0,
        .calls = source->call_weight ? portion.calls * (double)profdb_edge_call_weight(edge) /
                                           (double)source->call_weight
                                     : 0,
    };
}

/* Passes on what a vertex has pending, and adds that to `moved`. */
static profdb_error *pass_on(struct profdb_flow *flow, uint32_t v, struct profdb_portion *moved)
{
    struct profdb_flow_vertex *state = &flow->vertices[v];
    struct profdb_portion portion = state->pending, loop = {0};
    state->pending = loop;
    if (state->received.whole || (portion.cost <= 0 && portion.calls <= 0))
        return NULL;
    const struct profdb_edge *edge;
    /* Direct recursion can be too deep for sweeps. If a fraction r returns each time, then the
     * vertex receives 1 + r + r^2 + ... = 1 / (1 - r) times what arrived. */
    for (PROFDB_ONWARD_EDGES(edge, flow, v)) {
        if (edge->from == edge->to && follows(flow, edge)) {
            struct profdb_portion part = part_of(flow, edge, (struct profdb_portion){1, 1, false});
            loop.cost += part.cost;
            loop.calls += part.calls;
        }
    }
    portion.cost /= loop.cost < 1 ? 1 - loop.cost : 1;
    portion.calls /= loop.calls < 1 ? 1 - loop.calls : 1;
    state->received.cost += portion.cost;
    state->received.calls += portion.calls;
    for (PROFDB_ONWARD_EDGES(edge, flow, v)) {
        PROFDB_TRY(count_step(flow));
        if (edge->from != edge->to && follows(flow, edge))
            profdb_flow_send(flow, edge, part_of(flow, edge, portion));
    }
    moved->cost += portion.cost;
    moved->calls += portion.calls;
    return NULL;
}

/* Sweeps over reached[first] up to reached[end], which are of one component, until little is left
 * going round. */
static profdb_error *sweep_component(struct profdb_flow *flow, size_t first, size_t end)
{
    struct profdb_portion all = {0};
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        struct profdb_portion moved = {0};
        for (size_t i = first; i < end; i++)
            PROFDB_TRY(pass_on(flow, flow->reached[i], &moved));
        all.cost += moved.cost;
        all.calls += moved.calls;
        if (moved.cost <= NEGLIGIBLE * all.cost && moved.calls <= NEGLIGIBLE * all.calls)
            break;
    }
    return NULL;
}

profdb_error *profdb_flow_run(struct profdb_flow *flow, profdb_region *contains,
                              const void *context)
{
    flow->contains = contains;
    flow->context = context;
    const struct profdb_vertex *vertices = flow->network->vertices.items;
    const struct profdb_edge *edge;
    PROFDB_TRY(find_whole_vertices(flow));
    order_reached(flow);
    /* A whole vertex passes on its edges as they are, with no arithmetic to blur them. */
    for (size_t i = 0; i < flow->reached_count; i++)
        if (flow->vertices[flow->reached[i]].received.whole)
            for (PROFDB_ONWARD_EDGES(edge, flow, flow->reached[i]))
                if (follows(flow, edge))
                    profdb_flow_send(flow, edge, profdb_whole_portion(edge));
    for (size_t first = 0, end = 0; first < flow->reached_count; first = end) {
        uint32_t component = vertices[flow->reached[first]].component;
        while (end < flow->reached_count && vertices[flow->reached[end]].component == component)
            end++;
        PROFDB_TRY(sweep_component(flow, first, end));
    }
    return NULL;
}

struct profdb_portion profdb_flow_portion(const struct profdb_flow *flow,
                                          const struct profdb_edge *edge)
{
    struct profdb_portion received = flow->vertices[profdb_flow_source(flow, edge)].received;
    return received.whole ? profdb_whole_portion(edge) : part_of(flow, edge, received);
}
