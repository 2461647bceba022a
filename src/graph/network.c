/* A network's indexes: each vertex's edges and sums, and the order of its components. */
#include "graph/network.h"

#include "base/number.h"

#define LARGEST_SUM ((int64_t)1 << 62)

/* Adds vertex 0, unless it is there. */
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
    free(PROFDB_MOVE(network->in.edges));
    free(PROFDB_MOVE(network->out.starts));
    free(PROFDB_MOVE(network->out.edges));
    free(PROFDB_MOVE(network->by_rank));
}

void profdb_network_cleanup(struct profdb_network *network)
{
    free_indexes(network);
    free(network->vertices.items);
    free(network->edges.items);
    *network = (struct profdb_network){0};
}

/* Sorts the edges by callee or by caller, with a counting sort. The counts are stored two places
 * up, so that placing the edges leaves each vertex's start in its own place. */
static profdb_error *list_edges(struct profdb_network *network, bool incoming)
{
    struct profdb_adjacency *side = incoming ? &network->in : &network->out;
    const struct profdb_edge *edges = network->edges.items;
    PROFDB_TRY(PROFDB_ALLOCATE(side->starts, network->vertices.count + 1));
    PROFDB_TRY(PROFDB_ALLOCATE(side->edges, network->edges.count));
    for (size_t i = 0; i < network->edges.count; i++)
        side->starts[(incoming ? edges[i].to : edges[i].from) + 2]++;
    for (size_t v = 2; v <= network->vertices.count; v++)
        side->starts[v] += side->starts[v - 1];
    for (uint32_t i = 0; i < network->edges.count; i++)
        side->edges[side->starts[(incoming ? edges[i].to : edges[i].from) + 1]++] = i;
    return NULL;
}

/* Subtracts a figure from what is left of LARGEST_SUM, and says whether it fitted. */
static bool take_room(int64_t *room, int64_t figure)
{
    if (figure != PROFDB_UNKNOWN)
        *room -= figure;
    return *room > 0;
}

/* Sets each vertex's sums, and checks the limit that lets all other code add without checking. */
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
    for (size_t i = 0; i < network->edges.count; i++) {
        PROFDB_TRY(profdb_task_poll(network->task));
        const struct profdb_edge *edge = &network->edges.items[i];
        if (!take_room(&cost_room, edge->cost) || !take_room(&call_room, edge->calls) ||
            !take_room(&recorded_room, edge->recorded_total) ||
            !take_room(&recorded_room, edge->self))
            return profdb_number_overflow();
        struct profdb_vertex *from = &network->vertices.items[edge->from];
        struct profdb_vertex *to = &network->vertices.items[edge->to];
        profdb_figure_add(&from->cost_out, edge->cost);
        profdb_figure_add(&to->cost_in, edge->cost);
        profdb_figure_add(&to->calls, edge->calls);
        to->call_weight += profdb_edge_call_weight(edge);
        if (edge->to == PROFDB_OUTSIDE) {
            from->self += edge->cost;
            from->self_exact &= edge->cost_exact;
        }
    }
    return NULL;
}

/* A vertex in Tarjan's search for strongly connected components. The search does not recurse,
 * because the input decides its depth. */
struct visit {
    uint32_t number; /* in order of discovery, from 1; UINT32_MAX once its component is finished */
    uint32_t lowest; /* the lowest number that it is known to reach */
    uint32_t parent, next_edge;
    uint32_t under; /* the next vertex down the stack of unfinished ones */
};

struct search {
    struct profdb_network *network;
    struct visit *visits;
    uint32_t discovered, unranked; /* how many vertices are */
    uint32_t unfinished;           /* the top of the stack of vertices that have no component yet */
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

static profdb_error *search_from(struct search *search, uint32_t start)
{
    const struct profdb_network *network = search->network;
    for (uint32_t at = discover(search, start, PROFDB_OUTSIDE); at != PROFDB_OUTSIDE;) {
        PROFDB_TRY(profdb_task_poll(network->task));
        struct visit *visit = &search->visits[at];
        if (visit->next_edge < network->out.starts[at + 1]) {
            uint32_t to = network->edges.items[network->out.edges[visit->next_edge++]].to;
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
    return NULL;
}

static profdb_error *rank_vertices(struct profdb_network *network)
{
    PROFDB_AUTO(memory) struct visit *visits = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(visits, network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(network->by_rank, network->vertices.count));
    struct search search = {network, visits, .unranked = (uint32_t)network->vertices.count};
    visits[PROFDB_OUTSIDE].number = UINT32_MAX;
    /* Roots first, so that within a cycle the order follows the calls. */
    const struct profdb_edge *edge;
    for (PROFDB_EDGES(edge, network, out, PROFDB_OUTSIDE))
        if (!visits[edge->to].number)
            PROFDB_TRY(search_from(&search, edge->to));
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (!visits[v].number)
            PROFDB_TRY(search_from(&search, v));
    return NULL;
}

profdb_error *profdb_network_index(struct profdb_network *network)
{
    free_indexes(network);
    PROFDB_TRY(add_outside(network));
    PROFDB_TRY(add_up(network));
    PROFDB_TRY(list_edges(network, true));
    PROFDB_TRY(list_edges(network, false));
    return rank_vertices(network);
}

profdb_error *profdb_network_merge(const struct profdb_network *network, const uint32_t *group_of,
                                   size_t group_count, struct profdb_network *merged)
{
    *merged = profdb_network_like(network);
    PROFDB_TRY(PROFDB_EXTEND(&merged->vertices, group_count + 2));
    for (size_t i = 0; i < network->edges.count; i++) {
        const struct profdb_edge *edge = &network->edges.items[i];
        if (edge->from == PROFDB_OUTSIDE || edge->to == PROFDB_OUTSIDE)
            continue;
        uint32_t from = group_of[edge->from], to = group_of[edge->to], none = (uint32_t)group_count;
        if (from != to)
            PROFDB_TRY(PROFDB_PUSH(
                &merged->edges, profdb_edge_of((from == PROFDB_NONE ? none : from) + 1,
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

uint32_t profdb_network_component_end(const struct profdb_network *network, uint32_t first)
{
    uint32_t end = first;
    while (end < network->vertices.count &&
           network->vertices.items[network->by_rank[end]].component == first)
        end++;
    return end;
}

int64_t profdb_network_edge_self(const struct profdb_network *network,
                                 const struct profdb_edge *edge, bool *exact)
{
    const struct profdb_vertex *callee = &network->vertices.items[edge->to];
    *exact = true;
    if (edge->self != PROFDB_UNKNOWN)
        return edge->self;
    if (callee->self_unknown)
        return PROFDB_UNKNOWN;
    *exact = callee->self_exact;
    /* With only one edge into the callee, all its self cost is on that edge. */
    if (!callee->self || network->in.starts[edge->to + 1] - network->in.starts[edge->to] == 1)
        return callee->self;
    if (edge->cost_exact && !edge->cost && !callee->unbalanced)
        return 0;
    /* A leaf has only the edge for its self cost, so all that enters it is self cost. */
    if (network->out.starts[edge->to + 1] - network->out.starts[edge->to] == 1 &&
        !callee->unbalanced) {
        *exact = edge->cost_exact;
        return edge->cost;
    }
    /* Otherwise assume that self cost is the same fraction of every call of the callee. */
    *exact = false;
    if (!callee->cost_in)
        return 0;
    return profdb_figure_round((double)callee->self * (double)edge->cost / (double)callee->cost_in,
                               edge->cost);
}
