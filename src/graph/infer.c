/* From the figures that an input records to a network in which every arc has a cost.
 *
 * Until profdb_network_infer is done, a cost may be unknown, and vertex v's arc from outside is
 * number 2(v - 1), holding the vertex's recorded calls; `selected` marks a recorded root.
 */
#include "graph/network.h"
#include "graph/totals.h"

enum {
    CYCLE_SWEEPS = 32
};

static enum profdb_nesting nesting_of(const struct profdb_vertex_costs *costs)
{
    if (costs->flat || costs->total == PROFDB_UNKNOWN)
        return PROFDB_NESTING_UNKNOWN;
    if (!costs->outermost && !costs->total)
        return PROFDB_NESTING_ALWAYS;
    return costs->outermost == costs->calls ? PROFDB_NESTING_NEVER : PROFDB_NESTING_UNKNOWN;
}

profdb_error *profdb_network_record_vertex(struct profdb_network *network, uint32_t thread,
                                           uint32_t function,
                                           const struct profdb_vertex_costs *costs,
                                           uint32_t *vertex)
{
    bool self_unknown = costs->self == PROFDB_UNKNOWN;
    struct profdb_vertex model = {
        .function = function,
        .thread = thread,
        .nesting = nesting_of(costs),
        .outermost = costs->outermost,
        .total = costs->total,
        .flat = costs->flat,
        .recorded_root = costs->root,
        .self_unknown = self_unknown,
        .unbalanced = self_unknown || costs->flat,
        .selected = costs->root || costs->flat,
    };
    PROFDB_TRY(profdb_network_add_vertex(network, &model, vertex));
    PROFDB_TRY(PROFDB_PUSH(&network->arcs, profdb_arc_of(PROFDB_OUTSIDE, *vertex, costs->calls,
                                                         PROFDB_UNKNOWN, true)));
    return PROFDB_PUSH(&network->arcs, profdb_arc_of(*vertex, PROFDB_OUTSIDE, PROFDB_UNKNOWN,
                                                     self_unknown ? 0 : costs->self, true));
}

profdb_error *profdb_network_record_edge(struct profdb_network *network, uint32_t caller,
                                         uint32_t callee, const struct profdb_edge_costs *costs)
{
    bool summed = costs->summed != PROFDB_UNKNOWN;
    struct profdb_arc arc = {
        caller,       callee,      costs->calls,        summed ? costs->summed : costs->total,
        costs->total, costs->self, .calls_exact = true, .cost_exact = summed};
    return PROFDB_PUSH(&network->arcs, arc);
}

static uint32_t component_end(const struct profdb_network *network, uint32_t first)
{
    uint32_t end = first;
    while (end < network->vertices.count &&
           network->vertices.items[network->by_rank[end]].component == first)
        end++;
    return end;
}

static bool is_inner(const struct profdb_network *network, const struct profdb_arc *arc)
{
    return network->vertices.items[arc->from].component ==
           network->vertices.items[arc->to].component;
}

static struct profdb_arc *root_arc(const struct profdb_network *network, uint32_t vertex)
{
    return &network->arcs.items[2 * (size_t)(vertex - 1)];
}

/* Marks the vertices that have calls from outside, and one in each component that nothing calls. */
static void mark_roots(struct profdb_network *network, uint32_t first, uint32_t end)
{
    bool entered = false;
    for (uint32_t rank = first; rank < end; rank++) {
        uint32_t v = network->by_rank[rank];
        struct profdb_arc *root = root_arc(network, v);
        const struct profdb_arc *arc;
        bool called = false;
        for (PROFDB_ARCS(arc, network, in, v)) {
            if (arc == root)
                continue;
            called = true;
            entered |= !is_inner(network, arc);
            if (root->calls != PROFDB_UNKNOWN && arc->calls != PROFDB_UNKNOWN)
                root->calls -= arc->calls;
        }
        if (root->calls > 0)
            network->vertices.items[v].selected = true;
        else if (called || root->calls < 0)
            root->calls = PROFDB_UNKNOWN;
        entered |= network->vertices.items[v].selected;
    }
    if (!entered)
        network->vertices.items[network->by_rank[first]].selected = true;
}

static profdb_error *keep_only_real_roots(struct profdb_network *network)
{
    PROFDB_TRY(profdb_network_index(network));
    for (uint32_t first = 1, end; first < network->vertices.count; first = end)
        mark_roots(network, first, end = component_end(network, first));
    size_t kept = 0;
    for (size_t i = 0; i < network->arcs.count; i++) {
        struct profdb_arc arc = network->arcs.items[i];
        if (arc.from != PROFDB_OUTSIDE || network->vertices.items[arc.to].selected)
            network->arcs.items[kept++] = arc;
    }
    network->arcs.count = kept;
    for (size_t v = 0; v < network->vertices.count; v++)
        network->vertices.items[v].selected = false;
    return profdb_network_index(network);
}

/* A total that counts recursion once is also the sum, if the calls cannot nest. */
static void trust_unnested_totals(struct profdb_network *network)
{
    const struct profdb_vertex *vertices = network->vertices.items;
    for (size_t i = 0; i < network->arcs.count; i++) {
        struct profdb_arc *arc = &network->arcs.items[i];
        if (arc->once != PROFDB_UNKNOWN)
            arc->cost_exact |= !is_inner(network, arc) ||
                               vertices[arc->from].nesting == PROFDB_NESTING_NEVER ||
                               vertices[arc->to].nesting == PROFDB_NESTING_NEVER;
    }
}

/* Whether the input gave the component's calls counts alone, as gprof does. */
static bool is_only_counted(const struct profdb_network *network, uint32_t first, uint32_t end)
{
    const struct profdb_arc *arc;
    for (uint32_t rank = first; rank < end; rank++)
        for (PROFDB_ARCS(arc, network, in, network->by_rank[rank]))
            if (arc->from != PROFDB_OUTSIDE && arc->cost == PROFDB_UNKNOWN)
                return true;
    return false;
}

/* Shares a component's cost among the calls into it, as if each cost the same. */
static void share_among_entries(struct profdb_network *network, uint32_t first, uint32_t end)
{
    int64_t cost = 0, weight = 0, entries = 0;
    bool exact = true;
    struct profdb_arc *arc;
    for (uint32_t rank = first; rank < end; rank++) {
        for (PROFDB_ARCS(arc, network, out, network->by_rank[rank])) {
            if (!is_inner(network, arc)) {
                cost += arc->cost;
                exact &= arc->cost_exact;
            }
        }
        for (PROFDB_ARCS(arc, network, in, network->by_rank[rank])) {
            if (!is_inner(network, arc)) {
                weight += profdb_arc_weight(arc);
                entries++;
            }
        }
    }
    bool evenly = !weight;
    int64_t all = evenly ? entries : weight, passed = 0, given = 0;
    for (uint32_t rank = first; rank < end; rank++) {
        for (PROFDB_ARCS(arc, network, in, network->by_rank[rank])) {
            arc->cost_exact = exact && (!cost || (entries == 1 && !is_inner(network, arc)));
            arc->cost = 0;
            if (is_inner(network, arc))
                continue;
            passed += evenly ? 1 : profdb_arc_weight(arc);
            int64_t due =
                passed == all
                    ? cost
                    : profdb_figure_round((double)cost * (double)passed / (double)all, cost);
            arc->cost = due - given;
            given = due;
        }
    }
}

/* Gives each call within a cycle the mean cost of its callee's calls, which depends on the others.
 */
static void share_within_cycle(struct profdb_network *network, uint32_t first, uint32_t end)
{
    int64_t most = ((int64_t)1 << 60) / (int64_t)network->arcs.count;
    struct profdb_arc *arc;
    for (int sweep = 0; sweep < (end - first > 1 ? CYCLE_SWEEPS : 1); sweep++) {
        for (uint32_t rank = end; rank-- > first;) {
            uint32_t v = network->by_rank[rank];
            double cost = 0;
            int64_t calls = network->vertices.items[v].call_weight;
            for (PROFDB_ARCS(arc, network, out, v)) {
                if (arc->to == v)
                    calls -= profdb_arc_weight(arc);
                else
                    cost += (double)arc->cost;
            }
            double each = cost / (double)(calls > 0 ? calls : 1);
            for (PROFDB_ARCS(arc, network, in, v))
                if (is_inner(network, arc))
                    arc->cost = profdb_figure_round(each * (double)profdb_arc_weight(arc), most);
        }
    }
}

/* A root's calls cost whatever its callers do not account for. */
static void cost_root(struct profdb_network *network, uint32_t v, struct profdb_arc *root)
{
    const struct profdb_vertex *vertex = &network->vertices.items[v];
    if (vertex->total != PROFDB_UNKNOWN &&
        (vertex->flat || (root->calls > 0 && vertex->outermost == root->calls))) {
        root->cost = vertex->total;
        return;
    }
    int64_t surplus = 0;
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, network, out, v)) {
        surplus += arc->to == v ? 0 : arc->cost;
        root->cost_exact &= arc->to == v || arc->cost_exact;
    }
    for (PROFDB_ARCS(arc, network, in, v)) {
        surplus -= arc == root || arc->from == v ? 0 : arc->cost;
        root->cost_exact &= arc->from == v || arc->cost_exact;
    }
    root->cost = surplus > 0 ? surplus : 0;
}

static void cost_roots(struct profdb_network *network, uint32_t first, uint32_t end)
{
    struct profdb_arc *arc;
    for (uint32_t rank = first; rank < end; rank++)
        for (PROFDB_ARCS(arc, network, in, network->by_rank[rank]))
            if (arc->from == PROFDB_OUTSIDE)
                cost_root(network, arc->to, arc);
}

/* The shares beneath a function can be estimates while their sum is certain. Then so is the cost
 * of the one way into it. */
static profdb_error *confirm_sole_entries(struct profdb_network *network)
{
    PROFDB_AUTO(totals) struct profdb_totals totals = {.count = network->vertices.count};
    PROFDB_TRY(PROFDB_ALLOCATE(totals.group_of, network->vertices.count));
    for (uint32_t v = 0; v < network->vertices.count; v++)
        totals.group_of[v] = v;
    PROFDB_TRY(profdb_totals_compute(&totals, network));
    for (uint32_t first = 1, end; first < network->vertices.count; first = end) {
        end = component_end(network, first);
        struct profdb_arc *arc, *entry = NULL;
        size_t entries = 0;
        for (uint32_t rank = first; rank < end; rank++) {
            for (PROFDB_ARCS(arc, network, in, network->by_rank[rank])) {
                if (!is_inner(network, arc)) {
                    entry = arc;
                    entries++;
                }
            }
        }
        if (entries == 1 && totals.rows[entry->to].total_exact &&
            totals.rows[entry->to].total == entry->cost)
            entry->cost_exact = true;
    }
    return NULL;
}

/* What enters a vertex less what leaves it, over exact arcs. Calls to itself cancel out. */
struct balance {
    int64_t surplus;
    uint32_t estimates;
    uint32_t estimate; /* their numbers combined by XOR, which gives the last one left */
};

static void weigh_arcs(const struct profdb_network *network, struct balance *balances)
{
    for (uint32_t i = 0; i < network->arcs.count; i++) {
        const struct profdb_arc *arc = &network->arcs.items[i];
        if (arc->from == arc->to)
            continue;
        if (arc->cost_exact) {
            balances[arc->to].surplus += arc->cost;
            balances[arc->from].surplus -= arc->cost;
            continue;
        }
        balances[arc->to].estimates++;
        balances[arc->to].estimate ^= i;
        balances[arc->from].estimates++;
        balances[arc->from].estimate ^= i;
    }
}

profdb_error *profdb_network_settle(struct profdb_network *network)
{
    PROFDB_TRY(profdb_network_index(network));
    PROFDB_AUTO(heap) struct balance *balances = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(balances, network->vertices.count));
    weigh_arcs(network, balances);
    for (uint32_t start = 1; start < network->vertices.count; start++) {
        for (uint32_t v = start; v != PROFDB_OUTSIDE && balances[v].estimates == 1 &&
                                 !network->vertices.items[v].unbalanced;) {
            uint32_t number = balances[v].estimate;
            struct profdb_arc *arc = &network->arcs.items[number];
            int64_t cost = arc->from == v ? balances[v].surplus : -balances[v].surplus;
            if (cost < 0)
                break;
            arc->cost = cost;
            arc->cost_exact = true;
            balances[v] = (struct balance){0};
            bool leaves = arc->from == v;
            v = leaves ? arc->to : arc->from;
            balances[v].surplus += leaves ? cost : -cost;
            balances[v].estimates--;
            balances[v].estimate ^= number;
        }
    }
    for (size_t v = 1; v < network->vertices.count; v++)
        network->vertices.items[v].unbalanced |= !balances[v].estimates && balances[v].surplus;
    return profdb_network_index(network);
}

/* Whether the arc from outside shows that its thread ran for that long. Where the vertex has
 * callers too, the arc may only make up for figures that the input put in the wrong place. */
static bool is_sure_root(const struct profdb_network *network, const struct profdb_arc *root)
{
    const struct profdb_vertex *vertex = &network->vertices.items[root->to];
    if (!root->cost_exact || vertex->flat)
        return false;
    if (vertex->outermost == 1 && root->calls == 1) /* its total is that of one call */
        return true;
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, network, in, root->to))
        if (arc->from != PROFDB_OUTSIDE && arc->from != arc->to)
            return vertex->recorded_root && root->calls != PROFDB_UNKNOWN;
    return true;
}

/* What shows the cost of one thread. */
struct thread_cost {
    int64_t self, largest_root;
    int64_t separate_roots; /* those that the input marks as roots, and those that have no edge */
    int64_t largest_other;  /* of the other roots, any of which may be beneath another */
    bool incomplete;        /* a function has no entry, so any root may really be beneath it */
    bool mixed;             /* calls began and never ended, as when cProfile mixes up threads */
};

static void add_arcs_in(struct thread_cost *thread, const struct profdb_network *network,
                        uint32_t v)
{
    bool has_edges = network->in.starts[v + 1] - network->in.starts[v] > 1 ||
                     network->out.starts[v + 1] - network->out.starts[v] > 1;
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, network, in, v)) {
        thread->mixed |= !arc->calls && arc->once != PROFDB_UNKNOWN;
        if (arc->from != PROFDB_OUTSIDE || !is_sure_root(network, arc))
            continue;
        if (arc->cost > thread->largest_root)
            thread->largest_root = arc->cost;
        if (network->vertices.items[v].recorded_root || !has_edges)
            thread->separate_roots += arc->cost;
        else if (arc->cost > thread->largest_other)
            thread->largest_other = arc->cost;
    }
}

/* A thread costs the sum of its self costs, unless its roots show more: ruby-prof gives waiting to
 * no function. Roots add up only where none of them can be beneath another. */
static profdb_error *total_run(struct profdb_network *network)
{
    PROFDB_AUTO(map) struct profdb_map places = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(struct thread_cost) threads = {0};
    bool known = network->vertices.count == 1;
    for (uint32_t v = 1; v < network->vertices.count; v++) {
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        uint32_t place = profdb_map_get(&places, vertex->thread);
        if (place == PROFDB_NONE) {
            place = (uint32_t)threads.count;
            PROFDB_TRY(profdb_map_put(&places, vertex->thread, place));
        }
        PROFDB_TRY(PROFDB_EXTEND(&threads, (size_t)place + 1));
        struct thread_cost *thread = &threads.items[place];
        known |= !vertex->self_unknown;
        thread->incomplete |= vertex->self_unknown;
        thread->self += vertex->self;
        add_arcs_in(thread, network, v);
    }
    network->total = known ? 0 : PROFDB_UNKNOWN;
    for (size_t i = 0; known && i < threads.count; i++) {
        const struct thread_cost *thread = &threads.items[i];
        int64_t roots = thread->incomplete ? thread->largest_root
                                           : thread->separate_roots + thread->largest_other;
        network->total += thread->mixed || thread->self > roots ? thread->self : roots;
    }
    return NULL;
}

profdb_error *profdb_network_infer(struct profdb_network *network)
{
    PROFDB_TRY(keep_only_real_roots(network));
    trust_unnested_totals(network);
    bool counted = false;
    for (uint32_t end = (uint32_t)network->vertices.count, first; end > 1; end = first) {
        first = network->vertices.items[network->by_rank[end - 1]].component;
        if (is_only_counted(network, first, end)) {
            counted = true;
            share_among_entries(network, first, end);
            share_within_cycle(network, first, end);
        } else {
            cost_roots(network, first, end);
        }
    }
    network->total = PROFDB_UNKNOWN;
    if (counted) {
        PROFDB_TRY(profdb_network_index(network));
        PROFDB_TRY(confirm_sole_entries(network));
    }
    PROFDB_TRY(profdb_network_settle(network));
    return total_run(network);
}
