#include "graph/flow.h"

/* Round a cycle, a flow thins out but never ends. */
#define NEGLIGIBLE 1e-3
enum {
    MOST_SWEEPS = 100
};

struct region {
    profdb_region *contains;
    const void *context;
};

profdb_error *profdb_flow_init(struct profdb_flow *flow, const struct profdb_network *network,
                               bool upward)
{
    *flow = (struct profdb_flow){network, upward, .onward = upward ? &network->in : &network->out};
    PROFDB_TRY(PROFDB_ALLOCATE(flow->shares, network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(flow->reached, network->vertices.count));
    return PROFDB_ALLOCATE(flow->stack, network->vertices.count);
}

void profdb_flow_cleanup(struct profdb_flow *flow)
{
    free(flow->shares);
    free(flow->reached);
    free(flow->stack);
}

void profdb_flow_clear(struct profdb_flow *flow)
{
    while (flow->reached_count)
        flow->shares[flow->reached[--flow->reached_count]] = (struct profdb_share){0};
}

static const struct profdb_adjacency *inward(const struct profdb_flow *flow)
{
    return flow->upward ? &flow->network->out : &flow->network->in;
}

void profdb_flow_feed(struct profdb_flow *flow, const struct profdb_arc *arc,
                      struct profdb_load load)
{
    uint32_t target = profdb_flow_target(flow, arc);
    struct profdb_share *share = &flow->shares[target];
    if (!share->reached)
        flow->reached[flow->reached_count++] = target;
    share->reached = true;
    share->whole_arcs += load.whole;
    share->pending.cost += load.cost;
    share->pending.calls += load.calls;
    flow->work++;
}

void profdb_flow_fill(struct profdb_flow *flow, uint32_t vertex)
{
    const struct profdb_arc *arc;
    for (PROFDB_ARCS_ON(arc, flow->network, inward(flow), vertex))
        profdb_flow_feed(flow, arc, profdb_load_of(arc));
}

static bool follows(const struct profdb_flow *flow, struct region region,
                    const struct profdb_arc *arc)
{
    uint32_t target = profdb_flow_target(flow, arc);
    return target != PROFDB_OUTSIDE && region.contains(region.context, target);
}

/* Takes every vertex for whole until an arc into it proves otherwise, which is right for cycles
 * that have no other way in. */
static void find_whole_vertices(struct profdb_flow *flow, struct region region)
{
    const struct profdb_arc *arc;
    for (size_t i = 0; i < flow->reached_count; i++)
        for (PROFDB_ARCS_ON(arc, flow->network, flow->onward, flow->reached[i]))
            if (flow->work++, follows(flow, region, arc))
                profdb_flow_feed(flow, arc, (struct profdb_load){.whole = true});
    const uint32_t *starts = inward(flow)->starts;
    size_t doubted = 0;
    for (size_t i = 0; i < flow->reached_count; i++) {
        uint32_t v = flow->reached[i];
        flow->shares[v].received.whole = flow->shares[v].whole_arcs == starts[v + 1] - starts[v];
        if (!flow->shares[v].received.whole)
            flow->stack[doubted++] = v;
    }
    while (doubted) {
        uint32_t v = flow->stack[--doubted];
        for (PROFDB_ARCS_ON(arc, flow->network, flow->onward, v)) {
            uint32_t target = profdb_flow_target(flow, arc);
            if (flow->shares[target].received.whole && follows(flow, region, arc)) {
                flow->shares[target].received.whole = false;
                flow->stack[doubted++] = target;
            }
        }
    }
}

static int compare_ranks(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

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

/* The part of `load`, received by the arc's source, that goes on along the arc. */
static struct profdb_load part_of(const struct profdb_flow *flow, const struct profdb_arc *arc,
                                  struct profdb_load load)
{
    const struct profdb_vertex *source =
        &flow->network->vertices.items[profdb_flow_source(flow, arc)];
    int64_t cost = flow->upward ? source->cost_out : source->cost_in;
    return (struct profdb_load){
        .cost = cost ? load.cost * (double)arc->cost / (double)cost : 0,
        .calls = source->call_weight
                     ? load.calls * (double)profdb_arc_weight(arc) / (double)source->call_weight
                     : 0,
    };
}

/* Passes on what a vertex has pending, and adds that to `moved`. */
static void pass_on(struct profdb_flow *flow, struct region region, uint32_t v,
                    struct profdb_load *moved)
{
    struct profdb_share *share = &flow->shares[v];
    struct profdb_load load = share->pending, loop = {0};
    share->pending = loop;
    if (share->received.whole || (load.cost <= 0 && load.calls <= 0))
        return;
    const struct profdb_arc *arc;
    /* Direct recursion, which can be very deep, is a geometric series. */
    for (PROFDB_ARCS_ON(arc, flow->network, flow->onward, v)) {
        if (arc->from == arc->to && follows(flow, region, arc)) {
            struct profdb_load part = part_of(flow, arc, (struct profdb_load){1, 1, false});
            loop.cost += part.cost;
            loop.calls += part.calls;
        }
    }
    load.cost /= loop.cost < 1 ? 1 - loop.cost : 1;
    load.calls /= loop.calls < 1 ? 1 - loop.calls : 1;
    share->received.cost += load.cost;
    share->received.calls += load.calls;
    for (PROFDB_ARCS_ON(arc, flow->network, flow->onward, v))
        if (flow->work++, arc->from != arc->to && follows(flow, region, arc))
            profdb_flow_feed(flow, arc, part_of(flow, arc, load));
    moved->cost += load.cost;
    moved->calls += load.calls;
}

/* Sweeps the reached vertices of one component until little is left going round. */
static void circulate(struct profdb_flow *flow, struct region region, size_t first, size_t end)
{
    struct profdb_load all = {0};
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        struct profdb_load moved = {0};
        for (size_t i = first; i < end; i++)
            pass_on(flow, region, flow->reached[i], &moved);
        all.cost += moved.cost;
        all.calls += moved.calls;
        if (moved.cost <= NEGLIGIBLE * all.cost && moved.calls <= NEGLIGIBLE * all.calls)
            return;
    }
}

void profdb_flow_run(struct profdb_flow *flow, profdb_region *contains, const void *context)
{
    struct region region = {contains, context};
    const struct profdb_vertex *vertices = flow->network->vertices.items;
    const struct profdb_arc *arc;
    find_whole_vertices(flow, region);
    order_reached(flow);
    for (size_t i = 0; i < flow->reached_count; i++)
        if (flow->shares[flow->reached[i]].received.whole)
            for (PROFDB_ARCS_ON(arc, flow->network, flow->onward, flow->reached[i]))
                if (follows(flow, region, arc))
                    profdb_flow_feed(flow, arc, profdb_load_of(arc));
    for (size_t first = 0, end = 0; first < flow->reached_count; first = end) {
        uint32_t component = vertices[flow->reached[first]].component;
        while (end < flow->reached_count && vertices[flow->reached[end]].component == component)
            end++;
        circulate(flow, region, first, end);
    }
}

struct profdb_load profdb_flow_load(const struct profdb_flow *flow, const struct profdb_arc *arc)
{
    struct profdb_load received = flow->shares[profdb_flow_source(flow, arc)].received;
    return received.whole ? profdb_load_of(arc) : part_of(flow, arc, received);
}
