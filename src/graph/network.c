/* A network's indexes: each vertex's arcs and sums, and the order of its components. */
#include "graph/network.h"

#include "base/number.h"

#define LARGEST_SUM ((int64_t)1 << 62)

static profdb_error *add_outside(struct profdb_network *network)
{
    return PROFDB_EXTEND(&network->vertices, 1);
}

profdb_error *profdb_network_add_vertex(struct profdb_network *network,
                                        const struct profdb_vertex *model, uint32_t *vertex)
{
    PROFDB_TRY(add_outside(network));
    *vertex = (uint32_t)network->vertices.count;
    if (model->function >= network->function_count)
        network->function_count = (size_t)model->function + 1;
    return PROFDB_PUSH(&network->vertices, *model);
}

static void free_indexes(struct profdb_network *network)
{
    free(PROFDB_MOVE(network->in.starts));
    free(PROFDB_MOVE(network->in.arcs));
    free(PROFDB_MOVE(network->out.starts));
    free(PROFDB_MOVE(network->out.arcs));
    free(PROFDB_MOVE(network->by_rank));
}

void profdb_network_cleanup(struct profdb_network *network)
{
    free_indexes(network);
    free(network->vertices.items);
    free(network->arcs.items);
    *network = (struct profdb_network){0};
}

static profdb_error *list_arcs(struct profdb_network *network, bool incoming)
{
    struct profdb_adjacency *side = incoming ? &network->in : &network->out;
    const struct profdb_arc *arcs = network->arcs.items;
    PROFDB_TRY(PROFDB_ALLOCATE(side->starts, network->vertices.count + 1));
    PROFDB_TRY(PROFDB_ALLOCATE(side->arcs, network->arcs.count));
    for (size_t i = 0; i < network->arcs.count; i++)
        side->starts[(incoming ? arcs[i].to : arcs[i].from) + 2]++;
    for (size_t v = 2; v <= network->vertices.count; v++)
        side->starts[v] += side->starts[v - 1];
    for (uint32_t i = 0; i < network->arcs.count; i++)
        side->arcs[side->starts[(incoming ? arcs[i].to : arcs[i].from) + 1]++] = i;
    return NULL;
}

static bool take_room(int64_t *room, int64_t figure)
{
    if (figure != PROFDB_UNKNOWN)
        *room -= figure;
    return *room > 0;
}

static profdb_error *add_up(struct profdb_network *network)
{
    int64_t cost_room = LARGEST_SUM, call_room = LARGEST_SUM, recorded_room = LARGEST_SUM;
    for (size_t v = 0; v < network->vertices.count; v++) {
        struct profdb_vertex *vertex = &network->vertices.items[v];
        vertex->calls = PROFDB_UNKNOWN;
        vertex->self = vertex->cost_in = vertex->cost_out = vertex->call_weight = 0;
        vertex->self_exact = true;
        if (!take_room(&recorded_room, vertex->total) ||
            !take_room(&recorded_room, vertex->outermost))
            return profdb_number_overflow();
    }
    for (size_t i = 0; i < network->arcs.count; i++) {
        const struct profdb_arc *arc = &network->arcs.items[i];
        if (!take_room(&cost_room, arc->cost) || !take_room(&call_room, arc->calls) ||
            !take_room(&recorded_room, arc->once) || !take_room(&recorded_room, arc->self))
            return profdb_number_overflow();
        struct profdb_vertex *from = &network->vertices.items[arc->from];
        struct profdb_vertex *to = &network->vertices.items[arc->to];
        profdb_figure_add(&from->cost_out, arc->cost);
        profdb_figure_add(&to->cost_in, arc->cost);
        profdb_figure_add(&to->calls, arc->calls);
        to->call_weight += profdb_arc_weight(arc);
        if (arc->to == PROFDB_OUTSIDE) {
            from->self += arc->cost;
            from->self_exact &= arc->cost_exact;
        }
    }
    return NULL;
}

/* Tarjan's search for components, with its stacks kept on the heap. */
struct visit {
    uint32_t number, lowest; /* in order of discovery, from 1 */
    uint32_t parent, next_arc;
    uint32_t under; /* the vertex beneath it on the stack of unfinished ones */
};

struct search {
    struct profdb_network *network;
    struct visit *visits;
    uint32_t discovered, unfinished, unranked;
};

static uint32_t discover(struct search *search, uint32_t vertex, uint32_t parent)
{
    search->discovered++;
    search->visits[vertex] =
        (struct visit){search->discovered, search->discovered, parent,
                       search->network->out.starts[vertex], search->unfinished};
    return search->unfinished = vertex;
}

/* Components finish callees first, so ranks are handed out from the last. */
static void finish_component(struct search *search, uint32_t first)
{
    struct profdb_network *network = search->network;
    uint32_t end = search->unranked, member;
    do {
        member = search->unfinished;
        search->unfinished = search->visits[member].under;
        search->visits[member].number = UINT32_MAX;
        network->by_rank[--search->unranked] = member;
    } while (member != first);
    for (uint32_t rank = search->unranked; rank < end; rank++) {
        network->vertices.items[network->by_rank[rank]].rank = rank;
        network->vertices.items[network->by_rank[rank]].component = search->unranked;
    }
}

static void search_from(struct search *search, uint32_t start)
{
    const struct profdb_network *network = search->network;
    for (uint32_t at = discover(search, start, PROFDB_OUTSIDE); at != PROFDB_OUTSIDE;) {
        struct visit *visit = &search->visits[at];
        if (visit->next_arc < network->out.starts[at + 1]) {
            uint32_t to = network->arcs.items[network->out.arcs[visit->next_arc++]].to;
            if (!search->visits[to].number)
                at = discover(search, to, at);
            else if (search->visits[to].number < visit->lowest)
                visit->lowest = search->visits[to].number;
            continue;
        }
        if (visit->lowest == visit->number)
            finish_component(search, at);
        else if (visit->lowest < search->visits[visit->parent].lowest)
            search->visits[visit->parent].lowest = visit->lowest;
        at = visit->parent;
    }
}

static profdb_error *rank_vertices(struct profdb_network *network)
{
    PROFDB_AUTO(heap) struct visit *visits = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(visits, network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(network->by_rank, network->vertices.count));
    struct search search = {network, visits, .unranked = (uint32_t)network->vertices.count};
    visits[PROFDB_OUTSIDE].number = UINT32_MAX;
    /* Roots first, so that within a cycle the order follows the calls. */
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, network, out, PROFDB_OUTSIDE))
        if (!visits[arc->to].number)
            search_from(&search, arc->to);
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (!visits[v].number)
            search_from(&search, v);
    return NULL;
}

profdb_error *profdb_network_index(struct profdb_network *network)
{
    free_indexes(network);
    PROFDB_TRY(add_outside(network));
    PROFDB_TRY(add_up(network));
    PROFDB_TRY(list_arcs(network, true));
    PROFDB_TRY(list_arcs(network, false));
    return rank_vertices(network);
}

profdb_error *profdb_network_merge(const struct profdb_network *network, const uint32_t *group_of,
                                   size_t group_count, struct profdb_network *merged)
{
    PROFDB_TRY(PROFDB_EXTEND(&merged->vertices, group_count + 2));
    for (size_t i = 0; i < network->arcs.count; i++) {
        const struct profdb_arc *arc = &network->arcs.items[i];
        if (arc->from == PROFDB_OUTSIDE || arc->to == PROFDB_OUTSIDE)
            continue;
        uint32_t from = group_of[arc->from], to = group_of[arc->to], none = (uint32_t)group_count;
        if (from != to)
            PROFDB_TRY(PROFDB_PUSH(&merged->arcs,
                                   profdb_arc_of((from == PROFDB_NONE ? none : from) + 1,
                                                 (to == PROFDB_NONE ? none : to) + 1, 0, 0, true)));
    }
    return profdb_network_index(merged);
}

bool profdb_network_in_cycle(const struct profdb_network *network, uint32_t vertex)
{
    uint32_t first = network->vertices.items[vertex].component;
    return first + 1 < network->vertices.count &&
           network->vertices.items[network->by_rank[first + 1]].component == first;
}

int64_t profdb_network_arc_self(const struct profdb_network *network, const struct profdb_arc *arc,
                                bool *exact)
{
    const struct profdb_vertex *callee = &network->vertices.items[arc->to];
    *exact = true;
    if (arc->self != PROFDB_UNKNOWN)
        return arc->self;
    if (callee->self_unknown)
        return PROFDB_UNKNOWN;
    *exact = callee->self_exact;
    if (!callee->self || network->in.starts[arc->to + 1] - network->in.starts[arc->to] == 1)
        return callee->self;
    if (arc->cost_exact && !arc->cost && !callee->unbalanced)
        return 0;
    if (network->out.starts[arc->to + 1] - network->out.starts[arc->to] == 1 &&
        !callee->unbalanced) {
        *exact = arc->cost_exact;
        return arc->cost;
    }
    *exact = false;
    if (!callee->cost_in)
        return 0;
    return profdb_figure_round((double)callee->self * (double)arc->cost / (double)callee->cost_in,
                               arc->cost);
}
