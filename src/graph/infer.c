/* Until the roots are known, every vertex v has a provisional edge from the outside. That is edge
 * number 2(v - 1), and it holds all the recorded calls of v.
 *
 * Many functions here take a component as the range of its ranks, from `first` up to `end`.
 */
#include "graph/infer.h"

#include "graph/balance.h"
#include "graph/totals.h"

enum {
    CYCLE_SWEEPS = 32 /* rounds of the iteration that estimates the edges within a cycle */
};

/* A vertex with no outermost calls holds only nested ones, as Valgrind's f'2 does. */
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
                                           const struct profdb_vertex_costs *costs)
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
    };
    uint32_t vertex;
    PROFDB_TRY(profdb_network_add_vertex(network, &model, &vertex));
    PROFDB_TRY(PROFDB_PUSH(&network->edges, profdb_edge_of(PROFDB_OUTSIDE, vertex, costs->calls,
                                                           PROFDB_UNKNOWN, true)));
    return PROFDB_PUSH(&network->edges, profdb_edge_of(vertex, PROFDB_OUTSIDE, PROFDB_UNKNOWN,
                                                       self_unknown ? 0 : costs->self, true));
}

profdb_error *profdb_network_record_edge(struct profdb_network *network, uint32_t caller,
                                         uint32_t callee, const struct profdb_edge_costs *costs)
{
    /* A total that counts nested calls once may be less than their sum, so for now it is only an
     * estimate of the edge's cost. */
    bool summed = costs->summed != PROFDB_UNKNOWN;
    struct profdb_edge edge = {
        caller,       callee,      costs->calls,        summed ? costs->summed : costs->total,
        costs->total, costs->self, .calls_exact = true, .cost_exact = summed};
    return PROFDB_PUSH(&network->edges, edge);
}

/* Whether both ends of an edge are in one component, which makes it part of a recursion. */
static bool is_inner(const struct profdb_network *network, const struct profdb_edge *edge)
{
    return network->vertices.items[edge->from].component ==
           network->vertices.items[edge->to].component;
}

/* ---- Finding the roots ---- */

static struct profdb_edge *provisional_edge(const struct profdb_network *network, uint32_t vertex)
{
    return &network->edges.items[2 * (size_t)(vertex - 1)];
}

/* A vertex is a root if the input says so, or if it has more calls than its callers made. Its
 * provisional edge is left with those extra calls. A component that nothing calls must have been
 * entered somehow, so its first vertex becomes a root. */
static void mark_roots(struct profdb_network *network, uint32_t first, uint32_t end, bool *is_root)
{
    bool entered = false;
    for (uint32_t rank = first; rank < end; rank++) {
        uint32_t v = network->by_rank[rank];
        struct profdb_edge *root = provisional_edge(network, v);
        const struct profdb_edge *edge;
        bool called = false;
        for (PROFDB_EDGES(edge, network, in, v)) {
            if (edge == root)
                continue;
            called = true;
            entered |= !is_inner(network, edge);
            if (root->calls != PROFDB_UNKNOWN && edge->calls != PROFDB_UNKNOWN)
                root->calls -= edge->calls;
        }
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        is_root[v] = vertex->recorded_root || vertex->flat || root->calls > 0;
        entered |= is_root[v];
        if (root->calls < 0 || (called && !root->calls))
            root->calls = PROFDB_UNKNOWN;
    }
    is_root[network->by_rank[first]] |= !entered;
}

static profdb_error *keep_only_real_roots(struct profdb_network *network)
{
    PROFDB_TRY(profdb_network_index(network));
    PROFDB_AUTO(memory) bool *is_root = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(is_root, network->vertices.count));
    for (uint32_t first = 1, end; first < network->vertices.count; first = end) {
        end = profdb_network_component_end(network, first);
        mark_roots(network, first, end, is_root);
    }
    size_t kept = 0;
    for (size_t i = 0; i < network->edges.count; i++) {
        struct profdb_edge edge = network->edges.items[i];
        if (edge.from != PROFDB_OUTSIDE || is_root[edge.to])
            network->edges.items[kept++] = edge;
    }
    network->edges.count = kept;
    return profdb_network_index(network);
}

/* ---- Giving every edge a cost ---- */

/* An edge's recorded total is exactly its cost if none of its calls can be beneath another. That
 * holds outside cycles, and where the function at either end is never nested. */
static void trust_unnested_totals(struct profdb_network *network)
{
    const struct profdb_vertex *vertices = network->vertices.items;
    for (size_t i = 0; i < network->edges.count; i++) {
        struct profdb_edge *edge = &network->edges.items[i];
        if (edge->recorded_total != PROFDB_UNKNOWN)
            edge->cost_exact |= !is_inner(network, edge) ||
                                vertices[edge->from].nesting == PROFDB_NESTING_NEVER ||
                                vertices[edge->to].nesting == PROFDB_NESTING_NEVER;
    }
}

/* Whether the calls into a component have counts but no costs, as in gprof. */
static bool is_only_counted(const struct profdb_network *network, uint32_t first, uint32_t end)
{
    const struct profdb_edge *edge;
    for (uint32_t rank = first; rank < end; rank++)
        for (PROFDB_EDGES(edge, network, in, network->by_rank[rank]))
            if (edge->from != PROFDB_OUTSIDE && edge->cost == PROFDB_UNKNOWN)
                return true;
    return false;
}

/* Divides a component's cost among the edges that enter it, assuming as gprof does that each call
 * costs the same. The edges that leave it must already have costs. */
static void divide_among_callers(struct profdb_network *network, uint32_t first, uint32_t end)
{
    int64_t cost = 0, weight = 0, entries = 0;
    bool exact = true;
    struct profdb_edge *edge;
    for (uint32_t rank = first; rank < end; rank++) {
        for (PROFDB_EDGES(edge, network, out, network->by_rank[rank])) {
            if (!is_inner(network, edge)) {
                cost += edge->cost;
                exact &= edge->cost_exact;
            }
        }
        for (PROFDB_EDGES(edge, network, in, network->by_rank[rank])) {
            if (!is_inner(network, edge)) {
                weight += profdb_edge_call_weight(edge);
                entries++;
            }
        }
    }
    bool evenly = !weight;
    int64_t all = evenly ? entries : weight, passed = 0, given = 0;
    for (uint32_t rank = first; rank < end; rank++) {
        for (PROFDB_EDGES(edge, network, in, network->by_rank[rank])) {
            edge->cost_exact = exact && (!cost || (entries == 1 && !is_inner(network, edge)));
            edge->cost = 0;
            if (is_inner(network, edge))
                continue;
            passed += evenly ? 1 : profdb_edge_call_weight(edge);
            /* Rounding the running sum, and not each part, makes the parts add up to the cost. */
            int64_t due =
                passed == all
                    ? cost
                    : profdb_figure_round((double)cost * (double)passed / (double)all, cost);
            edge->cost = due - given;
            given = due;
        }
    }
}

/* Gives each call within a cycle the mean cost of its callee's calls. Those means depend on each
 * other, so they are found by iteration. */
static profdb_error *estimate_within_cycle(struct profdb_network *network, uint32_t first,
                                           uint32_t end)
{
    /* The iteration need not converge, so this cap keeps the costs within the network's limit. */
    int64_t most = ((int64_t)1 << 60) / (int64_t)network->edges.count;
    struct profdb_edge *edge;
    for (int sweep = 0; sweep < (end - first > 1 ? CYCLE_SWEEPS : 1); sweep++) {
        for (uint32_t rank = end; rank-- > first;) {
            PROFDB_TRY(profdb_task_poll(network->task));
            uint32_t v = network->by_rank[rank];
            double cost = 0;
            int64_t calls = network->vertices.items[v].call_weight;
            for (PROFDB_EDGES(edge, network, out, v)) {
                if (edge->to == v)
                    calls -= profdb_edge_call_weight(edge);
                else
                    cost += (double)edge->cost;
            }
            double each = cost / (double)(calls > 0 ? calls : 1);
            for (PROFDB_EDGES(edge, network, in, v))
                if (is_inner(network, edge))
                    edge->cost =
                        profdb_figure_round(each * (double)profdb_edge_call_weight(edge), most);
        }
    }
    return NULL;
}

/* Sets the cost of an edge from the outside. That is the vertex's recorded total if all its
 * outermost calls are roots, and otherwise whatever cost its callers do not account for. */
static void set_root_cost(struct profdb_network *network, uint32_t v, struct profdb_edge *root)
{
    const struct profdb_vertex *vertex = &network->vertices.items[v];
    if (vertex->total != PROFDB_UNKNOWN &&
        (vertex->flat || (root->calls > 0 && vertex->outermost == root->calls))) {
        root->cost = vertex->total;
        return;
    }
    int64_t surplus = 0;
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, network, out, v)) {
        surplus += edge->to == v ? 0 : edge->cost;
        root->cost_exact &= edge->to == v || edge->cost_exact;
    }
    for (PROFDB_EDGES(edge, network, in, v)) {
        surplus -= edge == root || edge->from == v ? 0 : edge->cost;
        root->cost_exact &= edge->from == v || edge->cost_exact;
    }
    root->cost = MAX(surplus, 0);
}

static void set_root_costs(struct profdb_network *network, uint32_t first, uint32_t end)
{
    struct profdb_edge *edge;
    for (uint32_t rank = first; rank < end; rank++)
        for (PROFDB_EDGES(edge, network, in, network->by_rank[rank]))
            if (edge->from == PROFDB_OUTSIDE)
                set_root_cost(network, edge->to, edge);
}

/* The edges beneath a function can be estimates while its total is exact, as when two of its
 * callees share a helper that nothing else calls. If only one edge enters its component, then that
 * edge is exact too. */
static profdb_error *confirm_sole_callers(struct profdb_network *network)
{
    PROFDB_AUTO(totals) struct profdb_totals totals = {.count = network->vertices.count};
    PROFDB_TRY(PROFDB_ALLOCATE(totals.group_of, network->vertices.count));
    for (uint32_t v = 0; v < network->vertices.count; v++)
        totals.group_of[v] = v;
    PROFDB_TRY(profdb_totals_compute(&totals, network));
    for (uint32_t first = 1, end; first < network->vertices.count; first = end) {
        end = profdb_network_component_end(network, first);
        struct profdb_edge *edge, *entry = NULL;
        size_t entries = 0;
        for (uint32_t rank = first; rank < end; rank++) {
            for (PROFDB_EDGES(edge, network, in, network->by_rank[rank])) {
                if (!is_inner(network, edge)) {
                    entry = edge;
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

/* ---- The run's total ---- */

/* Whether an edge from the outside proves that its thread ran for that long. If the vertex has
 * callers too, the edge may only make up for costs that the input put in the wrong place. */
static bool is_sure_root(const struct profdb_network *network, const struct profdb_edge *root)
{
    const struct profdb_vertex *vertex = &network->vertices.items[root->to];
    if (!root->cost_exact || vertex->flat)
        return false;
    if (vertex->outermost == 1 && root->calls == 1) /* its total is that of one call */
        return true;
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, network, in, root->to))
        if (edge->from != PROFDB_OUTSIDE && edge->from != edge->to)
            return vertex->recorded_root && root->calls != PROFDB_UNKNOWN;
    return true;
}

/* The evidence for one thread's total. */
struct thread_cost {
    int64_t self; /* the sum of its self costs */
    int64_t largest_root;
    int64_t separate_roots; /* the sum of the roots that are recorded as such or have no edges */
    int64_t largest_other;  /* of the other roots, any of which may be beneath another */
    bool incomplete;        /* a function has no self cost, so any root may really be beneath it */
    bool mixed;             /* calls began and never ended, as when cProfile mixes up threads */
};

static void add_root_evidence(struct thread_cost *thread, const struct profdb_network *network,
                              uint32_t v)
{
    bool has_edges = network->in.starts[v + 1] - network->in.starts[v] > 1 ||
                     network->out.starts[v + 1] - network->out.starts[v] > 1;
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, network, in, v)) {
        thread->mixed |= !edge->calls && edge->recorded_total != PROFDB_UNKNOWN;
        if (edge->from != PROFDB_OUTSIDE || !is_sure_root(network, edge))
            continue;
        thread->largest_root = MAX(thread->largest_root, edge->cost);
        if (network->vertices.items[v].recorded_root || !has_edges)
            thread->separate_roots += edge->cost;
        else if (edge->cost > thread->largest_other)
            thread->largest_other = edge->cost;
    }
}

/* A thread costs the sum of its self costs, unless its roots show more: ruby-prof counts waiting in
 * a call's total, but in no self cost. Roots are added together only where none of them can be
 * beneath another. */
static profdb_error *set_run_total(struct profdb_network *network)
{
    PROFDB_AUTO(map) struct profdb_map places = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(struct thread_cost) threads = {0};
    bool known = network->vertices.count == 1;
    for (uint32_t v = 1; v < network->vertices.count; v++) {
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        uint32_t place;
        PROFDB_TRY(profdb_map_number(&places, vertex->thread, &place));
        PROFDB_TRY(PROFDB_EXTEND(&threads, (size_t)place + 1));
        struct thread_cost *thread = &threads.items[place];
        known |= !vertex->self_unknown;
        thread->incomplete |= vertex->self_unknown;
        thread->self += vertex->self;
        add_root_evidence(thread, network, v);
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
    /* Callees go first, because a component's cost includes theirs. */
    for (uint32_t end = (uint32_t)network->vertices.count, first; end > 1; end = first) {
        first = network->vertices.items[network->by_rank[end - 1]].component;
        PROFDB_TRY(profdb_task_poll(network->task));
        if (is_only_counted(network, first, end)) {
            counted = true;
            divide_among_callers(network, first, end);
            PROFDB_TRY(estimate_within_cycle(network, first, end));
        } else {
            set_root_costs(network, first, end);
        }
    }
    network->total = PROFDB_UNKNOWN;
    if (counted) {
        PROFDB_TRY(profdb_network_index(network));
        PROFDB_TRY(confirm_sole_callers(network));
    }
    PROFDB_TRY(profdb_network_balance(network));
    return set_run_total(network);
}
