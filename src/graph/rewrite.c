#include "graph/rewrite.h"

#include "base/limits.h"
#include "graph/balance.h"
#include "graph/flow.h"

static bool is_match(const void *matches, uint32_t vertex)
{
    return ((const bool *)matches)[vertex];
}

static bool is_not_match(const void *matches, uint32_t vertex)
{
    return !is_match(matches, vertex);
}

/* Swaps the two networks, so that the cleanup of `made` frees the old one. */
static profdb_error *replace(struct profdb_network *network, struct profdb_network *made)
{
    struct profdb_network old = *network;
    *network = *made;
    *made = old;
    return profdb_network_balance(network);
}

/* A portion of an edge, as an edge. Any part of nothing is exactly nothing. */
static struct profdb_edge part_of(const struct profdb_edge *edge, struct profdb_portion portion)
{
    if (portion.whole)
        return *edge;
    int64_t calls = edge->calls == PROFDB_UNKNOWN ? PROFDB_UNKNOWN
                                                  : profdb_figure_round(portion.calls, edge->calls);
    struct profdb_edge part = profdb_edge_of(edge->from, edge->to, calls,
                                             profdb_figure_round(portion.cost, edge->cost), false);
    part.cost_exact = edge->cost_exact && !edge->cost;
    part.calls_exact = calls == PROFDB_UNKNOWN;
    return part;
}

/* ---- Splitting ---- */

/* The numbers of a vertex's two copies in the new network; PROFDB_NONE for one that it lacks. */
struct copies {
    uint32_t beneath; /* for its calls at or beneath a match */
    uint32_t apart;   /* for its other calls */
};

struct split {
    const struct profdb_network *network;
    const bool *matches;
    struct profdb_flow *flow;
    struct profdb_network *made;
    struct copies *copies;
    bool one_function; /* the matches are exactly the vertices of one function */
};

static bool is_one_function(const struct profdb_network *network, const bool *matches)
{
    uint32_t function = PROFDB_NONE;
    for (size_t v = 1; v < network->vertices.count && function == PROFDB_NONE; v++)
        function = matches[v] ? network->vertices.items[v].function : PROFDB_NONE;
    for (size_t v = 1; v < network->vertices.count; v++)
        if (matches[v] != (network->vertices.items[v].function == function))
            return false;
    return true;
}

static profdb_error *copy_vertex(struct split *split, uint32_t v)
{
    const struct profdb_flow_vertex *state = &split->flow->vertices[v];
    struct profdb_vertex vertex = split->network->vertices.items[v];
    struct copies *copies = &split->copies[v];
    *copies = (struct copies){PROFDB_NONE, PROFDB_NONE};
    if (!state->received.whole) {
        vertex.beneath = false;
        PROFDB_TRY(profdb_network_add_vertex(split->made, &vertex, &copies->apart));
        /* Recorded figures count only as sums over a function, so one copy keeps them all. */
        vertex.total = vertex.total == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : 0;
        vertex.outermost = vertex.outermost == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : 0;
    }
    vertex.beneath = true;
    return state->reached ? profdb_network_add_vertex(split->made, &vertex, &copies->beneath)
                          : NULL;
}

/* Adds an edge from one of its caller's two copies. */
static profdb_error *add_part(struct split *split, struct profdb_edge edge, bool beneath)
{
    const struct copies *from = &split->copies[edge.from], *to = &split->copies[edge.to];
    edge.to = beneath || split->matches[edge.to] ? to->beneath : to->apart;
    edge.from = beneath ? from->beneath : from->apart;
    return PROFDB_PUSH(&split->made->edges, edge);
}

/* Improves the estimate `part` of the self cost that a split vertex has beneath the matches. A
 * caller that is entirely on one side brings a known self cost to that side, which gives a bound.
 * If all the callers on either side do so, the division is exact. */
static void divide_self(const struct split *split, struct profdb_edge *part)
{
    int64_t known[2] = {0}; /* [0] is the side apart from the matches, and [1] that beneath them */
    bool complete[2] = {true, true};
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, split->network, in, part->from)) {
        const struct profdb_flow_vertex *caller = &split->flow->vertices[edge->from];
        bool exact;
        int64_t own = profdb_network_edge_self(split->network, edge, &exact);
        if (caller->reached && !caller->received.whole)
            complete[0] = complete[1] = false;
        else if (exact && own != PROFDB_UNKNOWN)
            known[caller->reached] += own;
        else
            complete[caller->reached] = false;
    }
    const struct profdb_vertex *vertex = &split->network->vertices.items[part->from];
    int64_t least = known[1], most = vertex->self - known[0];
    if (!vertex->self_exact || least > most)
        return;
    part->cost = complete[1]   ? least
                 : complete[0] ? most
                               : profdb_figure_clamp(part->cost, least, most);
    part->cost_exact |= complete[0] || complete[1];
}

/* Gives an edge to one of its caller's copies, or divides it between them. */
static profdb_error *divide_edge(struct split *split, const struct profdb_edge *edge)
{
    PROFDB_TRY(profdb_task_poll(split->network->task));
    const struct profdb_flow_vertex *caller = &split->flow->vertices[edge->from];
    if (!caller->reached || caller->received.whole)
        return add_part(split, *edge, caller->reached);
    /* A nested call of the matched function can only come from beneath a match, and an outermost
     * call only from elsewhere. */
    enum profdb_nesting nesting = split->network->vertices.items[edge->to].nesting;
    if (split->one_function && split->matches[edge->to] && nesting != PROFDB_NESTING_UNKNOWN)
        return add_part(split, *edge, nesting == PROFDB_NESTING_ALWAYS);
    struct profdb_edge part = part_of(edge, profdb_flow_portion(split->flow, edge));
    if (edge->to == PROFDB_OUTSIDE)
        divide_self(split, &part);
    PROFDB_TRY(add_part(split, part, true));
    part.cost = edge->cost - part.cost;
    if (edge->calls != PROFDB_UNKNOWN)
        part.calls = edge->calls - part.calls;
    return add_part(split, part, false);
}

profdb_error *profdb_network_split(struct profdb_network *network, const bool *matches)
{
    PROFDB_AUTO(network) struct profdb_network made = profdb_network_like(network);
    PROFDB_AUTO(memory) struct copies *copies = NULL;
    PROFDB_AUTO(flow) struct profdb_flow flow = {0};
    PROFDB_TRY(PROFDB_ALLOCATE(copies, network->vertices.count));
    PROFDB_TRY(profdb_flow_init(&flow, network, false));
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (matches[v])
            profdb_flow_start_at(&flow, v);
    PROFDB_TRY(profdb_flow_run(&flow, is_not_match, matches));

    struct split split = {network, matches, &flow,
                          &made,   copies,  is_one_function(network, matches)};
    for (uint32_t v = 1; v < network->vertices.count; v++)
        PROFDB_TRY(copy_vertex(&split, v));
    for (size_t i = 0; i < network->edges.count; i++)
        PROFDB_TRY(divide_edge(&split, &network->edges.items[i]));
    return replace(network, &made);
}

/* ---- Removing ---- */

/* Replaces the network by the vertices that are not removed, and the edges of `made`. Those edges
 * still have the old numbers of their vertices. */
static profdb_error *remove_vertices(struct profdb_network *network, const bool *removed,
                                     struct profdb_network *made)
{
    PROFDB_AUTO(memory) uint32_t *numbers = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(numbers, network->vertices.count));
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (!removed[v])
            PROFDB_TRY(profdb_network_add_vertex(made, &network->vertices.items[v], &numbers[v]));
    for (size_t i = 0; i < made->edges.count; i++) {
        made->edges.items[i].from = numbers[made->edges.items[i].from];
        made->edges.items[i].to = numbers[made->edges.items[i].to];
    }
    return replace(network, made);
}

/* A function's recorded totals no longer hold once any part of it has lost cost. */
static profdb_error *forget_totals(struct profdb_network *network, const struct profdb_flow *flow)
{
    PROFDB_AUTO(memory) bool *changed = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(changed, network->function_count));
    struct profdb_vertex *vertices = network->vertices.items;
    for (size_t v = 1; v < network->vertices.count; v++)
        changed[vertices[v].function] |= vertices[v].beneath || flow->vertices[v].reached;
    for (size_t v = 1; v < network->vertices.count; v++)
        if (changed[vertices[v].function])
            vertices[v].total = vertices[v].outermost = PROFDB_UNKNOWN;
    return NULL;
}

profdb_error *profdb_network_drop_beneath(struct profdb_network *network)
{
    PROFDB_AUTO(network) struct profdb_network made = profdb_network_like(network);
    PROFDB_AUTO(memory) bool *dropped = NULL;
    PROFDB_AUTO(flow) struct profdb_flow flow = {0};
    PROFDB_TRY(PROFDB_ALLOCATE(dropped, network->vertices.count));
    PROFDB_TRY(profdb_flow_init(&flow, network, true));
    for (size_t v = 1; v < network->vertices.count; v++)
        dropped[v] = network->vertices.items[v].beneath;
    /* The dropped cost flows up to the roots, and each edge then loses what flowed along it. */
    for (size_t i = 0; i < network->edges.count; i++) {
        const struct profdb_edge *edge = &network->edges.items[i];
        if (edge->from != PROFDB_OUTSIDE && !dropped[edge->from] && dropped[edge->to] &&
            (edge->cost || !edge->cost_exact))
            profdb_flow_send(&flow, edge, (struct profdb_portion){.cost = (double)edge->cost});
    }
    PROFDB_TRY(profdb_flow_run(&flow, is_not_match, dropped));

    for (size_t i = 0; i < network->edges.count; i++) {
        struct profdb_edge edge = network->edges.items[i];
        if (dropped[edge.from] || dropped[edge.to])
            continue;
        if (flow.vertices[edge.to].reached && (edge.cost || !edge.cost_exact)) {
            edge.cost -= profdb_figure_round(profdb_flow_portion(&flow, &edge).cost, edge.cost);
            edge.cost_exact = false; /* until balancing the network confirms it */
            edge.recorded_total = PROFDB_UNKNOWN;
        }
        PROFDB_TRY(PROFDB_PUSH(&made.edges, edge));
    }
    PROFDB_TRY(forget_totals(network, &flow));
    return remove_vertices(network, dropped, &made);
}

/* ---- Hiding ---- */

struct hiding {
    const struct profdb_network *network;
    const bool *hidden;
    struct profdb_flow *flow;
    struct profdb_network *made;
    size_t *latest; /* for each callee, 1 + the index of the last edge made to it; 0 if none */
    bool *absorbed; /* for each vertex, whether its self cost took in a hidden one's */
    bool lost;
};

/* Adds an edge from `caller`, or adds its figures to the edge that `caller` already has to that
 * callee. Callers are handled one at a time, so that can only be the callee's latest edge. */
static profdb_error *join(struct hiding *hiding, uint32_t caller, struct profdb_edge edge)
{
    PROFDB_TRY(profdb_task_poll(hiding->network->task));
    if (caller == PROFDB_OUTSIDE && edge.to == PROFDB_OUTSIDE) {
        hiding->lost |= edge.cost > 0;
        return NULL;
    }
    size_t latest = hiding->latest[edge.to];
    struct profdb_edge *edges = hiding->made->edges.items;
    if (!edges || !latest || edges[latest - 1].from != caller) {
        edge.from = caller;
        hiding->latest[edge.to] = hiding->made->edges.count + 1;
        return PROFDB_PUSH(&hiding->made->edges, edge);
    }
    struct profdb_edge *sum = &edges[latest - 1];
    profdb_figure_add(&sum->calls, edge.calls);
    sum->cost += edge.cost;
    sum->calls_exact &= edge.calls_exact;
    sum->cost_exact &= edge.cost_exact;
    sum->recorded_total = sum->self = PROFDB_UNKNOWN;
    return NULL;
}

/* Joins a caller to the visible vertices that it calls, directly or through hidden ones. Hidden
 * self cost arrives as an edge to the outside, and so becomes self cost of the caller. */
static profdb_error *join_callees(struct hiding *hiding, uint32_t caller)
{
    struct profdb_flow *flow = hiding->flow;
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, hiding->network, out, caller)) {
        if (hiding->hidden[edge->to])
            profdb_flow_send(flow, edge, profdb_whole_portion(edge));
        else
            PROFDB_TRY(join(hiding, caller, *edge));
    }
    hiding->absorbed[caller] = flow->reached_count;
    PROFDB_TRY(profdb_flow_run(flow, is_match, hiding->hidden));
    for (size_t i = 0; i < flow->reached_count; i++)
        for (PROFDB_EDGES(edge, hiding->network, out, flow->reached[i]))
            if (!hiding->hidden[edge->to])
                PROFDB_TRY(join(hiding, caller, part_of(edge, profdb_flow_portion(flow, edge))));
    profdb_flow_clear(flow);
    /* Each caller of a hidden function is joined to each callee, which can square the edges. */
    if (flow->steps > PROFDB_MAX_HIDING_STEPS ||
        hiding->made->edges.count > hiding->network->edges.count + PROFDB_MAX_HIDING_EDGES)
        return PROFDB_PAST_LIMIT("hiding these functions joins too many callers to too many "
                                 "callees; hide fewer, or use `by`");
    return NULL;
}

profdb_error *profdb_network_hide(struct profdb_network *network, const bool *matches, bool *lost)
{
    PROFDB_AUTO(network) struct profdb_network made = profdb_network_like(network);
    PROFDB_AUTO(memory) size_t *latest = NULL;
    PROFDB_AUTO(memory) bool *absorbed = NULL;
    PROFDB_AUTO(flow) struct profdb_flow flow = {0};
    PROFDB_TRY(PROFDB_ALLOCATE(latest, network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(absorbed, network->vertices.count));
    PROFDB_TRY(profdb_flow_init(&flow, network, false));
    struct hiding hiding = {network, matches, &flow, &made, latest, absorbed, false};
    for (uint32_t v = 0; v < network->vertices.count; v++)
        if (!matches[v])
            PROFDB_TRY(join_callees(&hiding, v));
    /* An edge's recorded self cost leaves out what its callee has now absorbed. */
    for (size_t i = 0; i < made.edges.count; i++)
        if (absorbed[made.edges.items[i].to])
            made.edges.items[i].self = PROFDB_UNKNOWN;
    *lost = hiding.lost;
    return remove_vertices(network, matches, &made);
}
