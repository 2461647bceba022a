#include "graph/rewrite.h"

#include "base/limits.h"
#include "graph/flow.h"

/* Hiding joins each caller to each callee, so it can square the number of arcs. */
static bool is_match(const void *matches, uint32_t vertex)
{
    return ((const bool *)matches)[vertex];
}

static bool is_not_match(const void *matches, uint32_t vertex)
{
    return !is_match(matches, vertex);
}

static profdb_error *replace(struct profdb_network *network, struct profdb_network *made)
{
    made->total = network->total;
    made->function_count = network->function_count;
    struct profdb_network old = *network;
    *network = *made;
    *made = old;
    return profdb_network_settle(network);
}

/* The part of an arc that a flow holds, as an arc. */
static struct profdb_arc part_of(const struct profdb_arc *arc, struct profdb_load load)
{
    if (load.whole)
        return *arc;
    int64_t calls =
        arc->calls == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : profdb_figure_round(load.calls, arc->calls);
    struct profdb_arc part =
        profdb_arc_of(arc->from, arc->to, calls, profdb_figure_round(load.cost, arc->cost), false);
    part.cost_exact = arc->cost_exact && !arc->cost;
    part.calls_exact = calls == PROFDB_UNKNOWN;
    return part;
}

/* ---- Splitting ---- */

struct copies {
    uint32_t beneath, apart; /* in the new network; PROFDB_NONE where it has no such part */
};

struct split {
    const struct profdb_network *network;
    const bool *matches;
    struct profdb_flow *flow;
    struct profdb_network *made;
    struct copies *copies;
    bool one_function; /* the matches are all of one function, so its nesting tells them apart */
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
    const struct profdb_share *share = &split->flow->shares[v];
    struct profdb_vertex vertex = split->network->vertices.items[v];
    struct copies *copies = &split->copies[v];
    *copies = (struct copies){PROFDB_NONE, PROFDB_NONE};
    if (!share->received.whole) {
        vertex.beneath = false;
        PROFDB_TRY(profdb_network_add_vertex(split->made, &vertex, &copies->apart));
        /* The recorded figures hold for the two copies together. */
        vertex.total = vertex.total == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : 0;
        vertex.outermost = vertex.outermost == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : 0;
    }
    vertex.beneath = true;
    return share->reached ? profdb_network_add_vertex(split->made, &vertex, &copies->beneath)
                          : NULL;
}

static profdb_error *add_part(struct split *split, struct profdb_arc arc, bool beneath)
{
    const struct copies *from = &split->copies[arc.from], *to = &split->copies[arc.to];
    arc.to = beneath || split->matches[arc.to] ? to->beneath : to->apart;
    arc.from = beneath ? from->beneath : from->apart;
    return PROFDB_PUSH(&split->made->arcs, arc);
}

/* A caller that is all on one side takes its known part of the self cost with it. If every caller
 * on one side does, the cost divides exactly. */
static void divide_self(const struct split *split, struct profdb_arc *part)
{
    int64_t known[2] = {0}; /* apart, and beneath */
    bool complete[2] = {true, true};
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, split->network, in, part->from)) {
        const struct profdb_share *caller = &split->flow->shares[arc->from];
        bool exact;
        int64_t own = profdb_network_arc_self(split->network, arc, &exact);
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

static profdb_error *divide_arc(struct split *split, const struct profdb_arc *arc)
{
    const struct profdb_share *caller = &split->flow->shares[arc->from];
    if (!caller->reached || caller->received.whole)
        return add_part(split, *arc, caller->reached);
    enum profdb_nesting nesting = split->network->vertices.items[arc->to].nesting;
    if (split->one_function && split->matches[arc->to] && nesting != PROFDB_NESTING_UNKNOWN)
        return add_part(split, *arc, nesting == PROFDB_NESTING_ALWAYS);
    struct profdb_arc part = part_of(arc, profdb_flow_load(split->flow, arc));
    if (arc->to == PROFDB_OUTSIDE)
        divide_self(split, &part);
    PROFDB_TRY(add_part(split, part, true));
    part.cost = arc->cost - part.cost;
    if (arc->calls != PROFDB_UNKNOWN)
        part.calls = arc->calls - part.calls;
    return add_part(split, part, false);
}

profdb_error *profdb_network_split(struct profdb_network *network, const bool *matches)
{
    PROFDB_AUTO(network) struct profdb_network made = {0};
    PROFDB_AUTO(heap) struct copies *copies = NULL;
    PROFDB_AUTO(flow) struct profdb_flow flow = {0};
    PROFDB_TRY(PROFDB_ALLOCATE(copies, network->vertices.count));
    PROFDB_TRY(profdb_flow_init(&flow, network, false));
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (matches[v])
            profdb_flow_fill(&flow, v);
    profdb_flow_run(&flow, is_not_match, matches);

    struct split split = {network, matches, &flow,
                          &made,   copies,  is_one_function(network, matches)};
    for (uint32_t v = 1; v < network->vertices.count; v++)
        PROFDB_TRY(copy_vertex(&split, v));
    for (size_t i = 0; i < network->arcs.count; i++)
        PROFDB_TRY(divide_arc(&split, &network->arcs.items[i]));
    return replace(network, &made);
}

/* ---- Removing ---- */

/* Replaces the network by its other vertices and the arcs between them, from among `arcs`. */
static profdb_error *remove_vertices(struct profdb_network *network, const bool *removed,
                                     struct profdb_network *made)
{
    PROFDB_AUTO(heap) uint32_t *numbers = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(numbers, network->vertices.count));
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (!removed[v])
            PROFDB_TRY(profdb_network_add_vertex(made, &network->vertices.items[v], &numbers[v]));
    for (size_t i = 0; i < made->arcs.count; i++) {
        made->arcs.items[i].from = numbers[made->arcs.items[i].from];
        made->arcs.items[i].to = numbers[made->arcs.items[i].to];
    }
    return replace(network, made);
}

/* A function's recorded totals no longer hold once any part of it has lost cost. */
static profdb_error *forget_totals(struct profdb_network *network, const struct profdb_flow *flow)
{
    PROFDB_AUTO(heap) bool *changed = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(changed, network->function_count));
    struct profdb_vertex *vertices = network->vertices.items;
    for (size_t v = 1; v < network->vertices.count; v++)
        changed[vertices[v].function] |= vertices[v].beneath || flow->shares[v].reached;
    for (size_t v = 1; v < network->vertices.count; v++)
        if (changed[vertices[v].function])
            vertices[v].total = vertices[v].outermost = PROFDB_UNKNOWN;
    return NULL;
}

profdb_error *profdb_network_drop_beneath(struct profdb_network *network)
{
    PROFDB_AUTO(network) struct profdb_network made = {0};
    PROFDB_AUTO(heap) bool *dropped = NULL;
    PROFDB_AUTO(flow) struct profdb_flow flow = {0};
    PROFDB_TRY(PROFDB_ALLOCATE(dropped, network->vertices.count));
    PROFDB_TRY(profdb_flow_init(&flow, network, true));
    for (size_t v = 1; v < network->vertices.count; v++)
        dropped[v] = network->vertices.items[v].beneath;
    for (size_t i = 0; i < network->arcs.count; i++) {
        const struct profdb_arc *arc = &network->arcs.items[i];
        if (arc->from != PROFDB_OUTSIDE && !dropped[arc->from] && dropped[arc->to] &&
            (arc->cost || !arc->cost_exact))
            profdb_flow_feed(&flow, arc, (struct profdb_load){.cost = (double)arc->cost});
    }
    profdb_flow_run(&flow, is_not_match, dropped);

    for (size_t i = 0; i < network->arcs.count; i++) {
        struct profdb_arc arc = network->arcs.items[i];
        if (dropped[arc.from] || dropped[arc.to])
            continue;
        if (flow.shares[arc.to].reached && (arc.cost || !arc.cost_exact)) {
            arc.cost -= profdb_figure_round(profdb_flow_load(&flow, &arc).cost, arc.cost);
            arc.cost_exact = false;
            arc.once = PROFDB_UNKNOWN;
        }
        PROFDB_TRY(PROFDB_PUSH(&made.arcs, arc));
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
    size_t *latest; /* for each callee, one more than the place of the last arc made to it */
    bool *absorbed; /* for each vertex, whether its self cost took in a hidden one's */
    bool lost;
};

static profdb_error *join(struct hiding *hiding, uint32_t caller, struct profdb_arc arc)
{
    if (caller == PROFDB_OUTSIDE && arc.to == PROFDB_OUTSIDE) {
        hiding->lost |= arc.cost > 0;
        return NULL;
    }
    size_t latest = hiding->latest[arc.to];
    struct profdb_arc *arcs = hiding->made->arcs.items;
    if (!arcs || !latest || arcs[latest - 1].from != caller) {
        arc.from = caller;
        hiding->latest[arc.to] = hiding->made->arcs.count + 1;
        return PROFDB_PUSH(&hiding->made->arcs, arc);
    }
    struct profdb_arc *sum = &arcs[latest - 1];
    profdb_figure_add(&sum->calls, arc.calls);
    sum->cost += arc.cost;
    sum->calls_exact &= arc.calls_exact;
    sum->cost_exact &= arc.cost_exact;
    sum->once = sum->self = PROFDB_UNKNOWN;
    return NULL;
}

static profdb_error *join_callees(struct hiding *hiding, uint32_t caller)
{
    struct profdb_flow *flow = hiding->flow;
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, hiding->network, out, caller)) {
        if (hiding->hidden[arc->to])
            profdb_flow_feed(flow, arc, profdb_load_of(arc));
        else
            PROFDB_TRY(join(hiding, caller, *arc));
    }
    hiding->absorbed[caller] = flow->reached_count;
    profdb_flow_run(flow, is_match, hiding->hidden);
    for (size_t i = 0; i < flow->reached_count; i++)
        for (PROFDB_ARCS(arc, hiding->network, out, flow->reached[i]))
            if (!hiding->hidden[arc->to])
                PROFDB_TRY(join(hiding, caller, part_of(arc, profdb_flow_load(flow, arc))));
    profdb_flow_clear(flow);
    if (flow->work > PROFDB_MAX_HIDING_STEPS ||
        hiding->made->arcs.count > hiding->network->arcs.count + PROFDB_MAX_HIDING_ARCS)
        return profdb_error_new(PROFDB_ERROR_LIMIT, "hiding these functions joins too many callers "
                                                    "to too many callees; hide fewer, or use --by");
    return NULL;
}

profdb_error *profdb_network_hide(struct profdb_network *network, const bool *matches, bool *lost)
{
    PROFDB_AUTO(network) struct profdb_network made = {0};
    PROFDB_AUTO(heap) size_t *latest = NULL;
    PROFDB_AUTO(heap) bool *absorbed = NULL;
    PROFDB_AUTO(flow) struct profdb_flow flow = {0};
    PROFDB_TRY(PROFDB_ALLOCATE(latest, network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(absorbed, network->vertices.count));
    PROFDB_TRY(profdb_flow_init(&flow, network, false));
    struct hiding hiding = {network, matches, &flow, &made, latest, absorbed, false};
    for (uint32_t v = 0; v < network->vertices.count; v++)
        if (!matches[v])
            PROFDB_TRY(join_callees(&hiding, v));
    for (size_t i = 0; i < made.arcs.count; i++)
        if (absorbed[made.arcs.items[i].to])
            made.arcs.items[i].self = PROFDB_UNKNOWN;
    *lost = hiding.lost;
    return remove_vertices(network, matches, &made);
}
