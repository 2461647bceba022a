#include "graph/balance.h"

/* The edges at one vertex. A vertex's calls to itself cancel out, and are left out. */
struct balance {
    int64_t surplus;    /* the cost that enters less the cost that leaves, on exact edges */
    uint32_t estimates; /* how many of its edges are estimates */
    uint32_t estimate;  /* the XOR of their numbers, which is the number itself when one is left */
};

static void add_up_edges(const struct profdb_network *network, struct balance *balances)
{
    for (uint32_t i = 0; i < network->edges.count; i++) {
        const struct profdb_edge *edge = &network->edges.items[i];
        if (edge->from == edge->to)
            continue;
        if (edge->cost_exact) {
            balances[edge->to].surplus += edge->cost;
            balances[edge->from].surplus -= edge->cost;
            continue;
        }
        balances[edge->to].estimates++;
        balances[edge->to].estimate ^= i;
        balances[edge->from].estimates++;
        balances[edge->from].estimate ^= i;
    }
}

profdb_error *profdb_network_balance(struct profdb_network *network)
{
    PROFDB_TRY(profdb_network_index(network));
    PROFDB_AUTO(memory) struct balance *balances = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(balances, network->vertices.count));
    add_up_edges(network, balances);
    for (uint32_t start = 1; start < network->vertices.count; start++) {
        /* Solving an edge may leave only one estimate at its other end, so go on from there. */
        for (uint32_t v = start; v != PROFDB_OUTSIDE && balances[v].estimates == 1 &&
                                 !network->vertices.items[v].unbalanced;) {
            uint32_t number = balances[v].estimate;
            struct profdb_edge *edge = &network->edges.items[number];
            int64_t cost = edge->from == v ? balances[v].surplus : -balances[v].surplus;
            if (cost < 0) /* the input contradicts itself, so the estimate stays */
                break;
            edge->cost = cost;
            edge->cost_exact = true;
            balances[v] = (struct balance){0};
            bool leaves = edge->from == v;
            v = leaves ? edge->to : edge->from;
            balances[v].surplus += leaves ? cost : -cost;
            balances[v].estimates--;
            balances[v].estimate ^= number;
        }
    }
    /* Where exact edges do not add up, nothing may be deduced from them later. */
    for (size_t v = 1; v < network->vertices.count; v++)
        network->vertices.items[v].unbalanced |= !balances[v].estimates && balances[v].surplus;
    return profdb_network_index(network);
}
