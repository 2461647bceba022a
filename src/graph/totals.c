/* A group's total is the cost of the edges that enter it, unless the group can call back into
 * itself: those edges would count the same cost twice. Three steps deal with that, and each sees
 * only the groups that the one before left unresolved:
 *
 *     1. total_locally uses recorded figures, and the edges into groups that are on no cycle.
 *     2. search_batch finds which callers are beneath the group, which bounds its total.
 *     3. estimate_total follows the group's cost round its cycles, for a figure within the bounds.
 */
#include "graph/totals.h"

#include "graph/flow.h"

#include <string.h>

/* Steps 2 and 3 walk the network for each group, which is quadratic, so each has a budget of edges
 * to follow. Only huge graphs with large cycles use it up. The remaining groups then get rougher
 * figures, marked as estimates. */
enum {
    SEARCH_BUDGET = 100 * 1000 * 1000,
    ESTIMATE_BUDGET = 4 * 1000 * 1000,
    NARROW = 100, /* bounds that differ by less than 1/NARROW need no estimate */
    BATCH = 64,   /* groups searched at once, one to a bit */
};

/* The sum of some edges into a group. */
struct edge_sum {
    int64_t calls, cost;
    bool any, calls_inexact, cost_inexact;
};

struct group {
    uint32_t first, size; /* its first vertex, from which `next` leads on, and how many it has */
    int64_t least, most;  /* bounds on its total */
    bool unresolved;      /* the total is yet to be found */
    bool reentered;       /* some calls into it may or may not be beneath it */
};

struct work {
    const struct profdb_network *network;
    struct profdb_totals *totals;
    struct profdb_network merged; /* with one vertex for each group */
    struct group *groups;
    uint32_t *next;           /* for each vertex, the next of its group; 0 after the last */
    uint32_t *function_sizes; /* how many vertices each function has */

    /* Each has a word for each vertex, with a bit for each group of the batch being searched. */
    uint64_t *members;      /* the vertex is in the group */
    uint64_t *via_group;    /* some path from a root to the vertex touches the group */
    uint64_t *around_group; /* some path from a root to the vertex avoids the group */
    int64_t steps;          /* taken from SEARCH_BUDGET so far */
};

static void profdb_work_cleanup(struct work *work)
{
    profdb_network_cleanup(&work->merged);
    free(work->groups);
    free(work->next);
    free(work->function_sizes);
    free(work->members);
    free(work->via_group);
    free(work->around_group);
}

void profdb_totals_cleanup(struct profdb_totals *totals)
{
    free(totals->group_of);
    free(totals->rows);
}

static uint32_t merged_vertex(const struct work *work, uint32_t vertex)
{
    uint32_t group = work->totals->group_of[vertex];
    return (group == PROFDB_NONE ? (uint32_t)work->totals->count : group) + 1;
}

static profdb_error *gather_groups(struct work *work)
{
    const struct profdb_network *network = work->network;
    for (uint32_t v = (uint32_t)network->vertices.count; --v;) {
        work->function_sizes[network->vertices.items[v].function]++;
        struct group *group = &work->groups[merged_vertex(work, v) - 1];
        work->next[v] = group->first;
        group->first = v;
        group->size++;
    }
    return profdb_network_merge(network, work->totals->group_of, work->totals->count,
                                &work->merged);
}

static void add_edge(struct edge_sum *sum, const struct profdb_edge *edge)
{
    if (!sum->any)
        sum->calls = PROFDB_UNKNOWN;
    sum->any = true;
    profdb_figure_add(&sum->calls, edge->calls);
    sum->cost += edge->cost;
    sum->calls_inexact |= !edge->calls_exact;
    sum->cost_inexact |= !edge->cost_exact;
}

static int64_t exact_calls(const struct edge_sum *sum)
{
    return sum->any && !sum->calls_inexact ? sum->calls : PROFDB_UNKNOWN;
}

/* ---- Step 1: figures that need no search ---- */

/* What a group's own vertices, and the edges into them, add up to. */
struct group_sums {
    struct edge_sum all;
    struct edge_sum entering; /* the edges from other groups */
    struct edge_sum unnested; /* the edges into vertices that are never nested */
    int64_t recorded_total, recorded_outermost;
    bool totals_recorded, nesting_known; /* for every vertex */
    bool flat;                           /* some vertex is from a flat profile */
    bool may_overlap; /* rows of one thread's flat profile, which may be beneath each other */
};

/* Also starts the group's row, with its self cost. */
static struct group_sums add_up_group(struct work *work, uint32_t g)
{
    const struct profdb_network *network = work->network;
    struct profdb_group_total *row = &work->totals->rows[g];
    struct group *group = &work->groups[g];
    uint32_t function = network->vertices.items[group->first].function;
    struct group_sums sums = {.totals_recorded = true, .nesting_known = true};
    *row = (struct profdb_group_total){.present = true, .self = PROFDB_UNKNOWN, .self_exact = true};
    row->one_function = work->function_sizes[function] == group->size;
    for (uint32_t v = group->first; v; v = work->next[v]) {
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        row->one_function &= vertex->function == function;
        profdb_figure_add(&row->self, vertex->self_unknown ? PROFDB_UNKNOWN : vertex->self);
        row->self_exact &= vertex->self_exact;
        sums.flat |= vertex->flat;
        sums.may_overlap |= vertex->flat && work->next[v] &&
                            network->vertices.items[work->next[v]].thread == vertex->thread;
        sums.totals_recorded &= vertex->total != PROFDB_UNKNOWN;
        sums.nesting_known &= vertex->nesting != PROFDB_NESTING_UNKNOWN;
        profdb_figure_add(&sums.recorded_total, vertex->total);
        profdb_figure_add(&sums.recorded_outermost, vertex->outermost);
        group->least = MAX(group->least, vertex->total);
        const struct profdb_edge *edge;
        for (PROFDB_EDGES(edge, network, in, v)) {
            add_edge(&sums.all, edge);
            if (work->totals->group_of[edge->from] != g)
                add_edge(&sums.entering, edge);
            if (vertex->nesting == PROFDB_NESTING_NEVER)
                add_edge(&sums.unnested, edge);
        }
    }
    return sums;
}

/* Fills a group's row, with its final total if that takes no search, and sets its first bounds. */
static void total_locally(struct work *work, uint32_t g)
{
    struct profdb_group_total *row = &work->totals->rows[g];
    struct group *group = &work->groups[g];
    struct group_sums sums = add_up_group(work, g);
    row->calls = sums.all.any ? sums.all.calls : PROFDB_UNKNOWN;
    row->calls_exact = !sums.all.calls_inexact;
    row->entries = sums.entering.any ? sums.entering.calls : PROFDB_UNKNOWN;
    row->entries_exact = !sums.entering.calls_inexact;
    if (sums.flat && !row->one_function)
        row->entries = PROFDB_UNKNOWN;
    row->outermost = PROFDB_UNKNOWN;
    row->total = sums.entering.cost;
    row->total_exact = true;
    if (row->one_function && sums.totals_recorded) {
        row->total = sums.recorded_total;
        row->total_exact = !sums.may_overlap;
        row->outermost = sums.recorded_outermost ? sums.recorded_outermost : PROFDB_UNKNOWN;
    } else if (sums.flat) {
        row->total = PROFDB_UNKNOWN;
    } else if (row->one_function && sums.nesting_known && !sums.unnested.cost_inexact) {
        row->total = sums.unnested.cost;
        row->outermost = exact_calls(&sums.unnested);
    } else {
        group->reentered = profdb_network_in_cycle(&work->merged, g + 1);
        group->unresolved = group->reentered || sums.entering.cost_inexact;
        row->total_exact = !group->unresolved;
        row->outermost = group->reentered ? PROFDB_UNKNOWN : exact_calls(&sums.entering);
    }
    /* The edges into a group can only count too much, so they are an upper bound. */
    group->most = group->reentered && !sums.entering.cost_inexact ? row->total : INT64_MAX;
    if (work->network->total != PROFDB_UNKNOWN && group->most > work->network->total)
        group->most = work->network->total;
    group->least = MAX(group->least, row->self);
}

/* ---- Step 2: bounds ---- */

/* Sets `via_group` and `around_group` on every vertex, from the roots down. The vertices of a cycle
 * all reach each other, so they share `via_group`, but `around_group` must be swept until it stops
 * changing. This gives up once the budget is spent. */
static profdb_error *find_paths(struct work *work)
{
    const struct profdb_network *network = work->network;
    work->around_group[PROFDB_OUTSIDE] = UINT64_MAX;
    for (uint32_t first = 1, end; first < network->vertices.count; first = end) {
        end = profdb_network_component_end(network, first);
        uint64_t via_group = 0;
        for (bool changed = true; changed; changed &= end - first > 1) {
            changed = false;
            for (uint32_t rank = first; rank < end; rank++) {
                uint32_t v = network->by_rank[rank];
                PROFDB_TRY(profdb_task_poll(network->task));
                uint64_t around_group = 0;
                const struct profdb_edge *edge;
                for (PROFDB_EDGES(edge, network, in, v)) {
                    around_group |= work->around_group[edge->from];
                    via_group |= work->via_group[edge->from];
                    work->steps++;
                }
                via_group |= work->members[v];
                around_group &= ~work->members[v];
                changed |= around_group != work->around_group[v];
                work->around_group[v] = around_group;
            }
            if (work->steps > SEARCH_BUDGET)
                return NULL;
        }
        for (uint32_t rank = first; rank < end; rank++)
            work->via_group[network->by_rank[rank]] = via_group;
    }
    return NULL;
}

/* The self cost that is certainly beneath each group of a batch, and that which may be. */
struct self_beneath {
    int64_t certain[BATCH], possible[BATCH];
    uint64_t unbounded; /* groups with an estimate or an imbalance beneath them, which these do not
                           bound */
};

static void add_to_each(struct work *work, int64_t sums[BATCH], uint64_t bits, int64_t cost)
{
    for (; cost && bits; bits &= bits - 1, work->steps++)
        sums[__builtin_ctzll(bits)] += cost;
}

static void add_up_self_beneath(struct work *work, struct self_beneath *self_beneath)
{
    const struct profdb_network *network = work->network;
    uint64_t via_group = 0;
    /* Consecutive vertices often have the same bits, as in a cycle, so their self cost is added up
     * first and given to the groups at once. */
    int64_t pending = 0;
    for (size_t rank = 1; rank < network->vertices.count; rank++) {
        uint32_t v = network->by_rank[rank];
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        if (work->via_group[v] != via_group) {
            add_to_each(work, self_beneath->possible, via_group, pending);
            via_group = work->via_group[v];
            pending = 0;
        }
        pending += vertex->self;
        add_to_each(work, self_beneath->certain, via_group & ~work->around_group[v], vertex->self);
        if (!vertex->self_exact || vertex->unbalanced)
            self_beneath->unbounded |= via_group;
    }
    add_to_each(work, self_beneath->possible, via_group, pending);
}

/* An edge into the group is outermost if its caller is never beneath the group, and counts in full.
 * It is nested if its caller always is, and does not count. Otherwise it is ambiguous, and makes
 * the difference between the bounds. The self cost beneath the group is a second pair of bounds. */
static void bound_group(struct work *work, uint32_t g, size_t bit,
                        const struct self_beneath *self_beneath)
{
    struct profdb_group_total *row = &work->totals->rows[g];
    struct group *group = &work->groups[g];
    struct edge_sum outermost = {0}, ambiguous = {0};
    const struct profdb_edge *edge;
    for (uint32_t v = group->first; v; v = work->next[v])
        for (PROFDB_EDGES(edge, work->network, in, v))
            if (work->around_group[edge->from] >> bit & 1)
                add_edge(work->via_group[edge->from] >> bit & 1 ? &ambiguous : &outermost, edge);
    row->total = outermost.cost + ambiguous.cost;
    if (!ambiguous.any)
        row->outermost = exact_calls(&outermost);
    group->reentered = ambiguous.cost;

    int64_t least = outermost.cost_inexact ? 0 : outermost.cost;
    int64_t most = outermost.cost_inexact || ambiguous.cost_inexact ? INT64_MAX : row->total;
    if (least != most && !(self_beneath->unbounded >> bit & 1)) {
        least = MAX(self_beneath->certain[bit], least);
        least = MAX(row->self_exact ? group->least : 0, least);
        most = profdb_figure_clamp(self_beneath->possible[bit], 0, most);
    }
    if (least == most) {
        row->total = least;
        row->total_exact = true;
        group->unresolved = false;
    }
    group->least = MAX(least, group->least);
    group->least = MAX(self_beneath->certain[bit], group->least);
    group->most = profdb_figure_clamp(most, 0, group->most);
}

static profdb_error *search_batch(struct work *work, const uint32_t *batch, size_t count)
{
    size_t bytes = work->network->vertices.count * sizeof(uint64_t);
    memset(work->members, 0, bytes);
    memset(work->via_group, 0, bytes);
    memset(work->around_group, 0, bytes);
    for (size_t bit = 0; bit < count; bit++)
        for (uint32_t v = work->groups[batch[bit]].first; v; v = work->next[v])
            work->members[v] |= (uint64_t)1 << bit;
    PROFDB_TRY(find_paths(work));
    if (work->steps > SEARCH_BUDGET)
        return NULL;
    struct self_beneath self_beneath = {0};
    add_up_self_beneath(work, &self_beneath);
    for (size_t bit = 0; bit < count; bit++)
        bound_group(work, batch[bit], bit, &self_beneath);
    return NULL;
}

/* ---- Step 3: estimates ---- */

struct way_back {
    const struct work *work;
    uint32_t group;
};

/* Whether a vertex is outside the group, but on a cycle with it. */
static bool leads_back(const void *context, uint32_t vertex)
{
    const struct way_back *way = context;
    const struct profdb_vertex *merged = way->work->merged.vertices.items;
    uint32_t own = way->group + 1, other = merged_vertex(way->work, vertex);
    return other != own && merged[other].component == merged[own].component;
}

/* Follows the group's cost until it comes back, and takes what does off the edges into the group.
 * The estimate is at most the old `*total`. */
static profdb_error *estimate_total(struct work *work, struct profdb_flow *flow, uint32_t g,
                                    int64_t *total)
{
    for (uint32_t v = work->groups[g].first; v; v = work->next[v])
        profdb_flow_start_at(flow, v);
    struct way_back way = {work, g};
    PROFDB_TRY(profdb_flow_run(flow, leads_back, &way));
    double estimate = 0;
    const struct profdb_edge *edge;
    for (uint32_t v = work->groups[g].first; v; v = work->next[v])
        for (PROFDB_EDGES(edge, work->network, in, v))
            estimate += (double)edge->cost - profdb_flow_portion(flow, edge).cost;
    profdb_flow_clear(flow);
    *total = profdb_figure_round(estimate, *total);
    return NULL;
}

struct candidate {
    int64_t most;
    uint32_t group;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return PROFDB_ORDER(b->most, a->most) ?: PROFDB_ORDER(a->group, b->group);
}

/* Lists the unresolved groups, largest first, so that a budget goes to the rows that people
 * read. */
static size_t list_unresolved(const struct work *work, struct candidate *unresolved)
{
    size_t count = 0;
    for (uint32_t g = 0; g < work->totals->count; g++)
        if (work->groups[g].unresolved)
            unresolved[count++] = (struct candidate){
                profdb_figure_clamp(work->totals->rows[g].total, 0, work->groups[g].most), g};
    qsort(unresolved, count, sizeof *unresolved, compare_candidates);
    return count;
}

static profdb_error *resolve_groups(struct work *work)
{
    PROFDB_AUTO(memory) struct candidate *unresolved = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(unresolved, work->totals->count));
    PROFDB_TRY(PROFDB_ALLOCATE(work->members, work->network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(work->via_group, work->network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(work->around_group, work->network->vertices.count));
    size_t count = list_unresolved(work, unresolved);
    for (size_t done = 0; done < count && work->steps <= SEARCH_BUDGET;) {
        uint32_t batch[BATCH];
        size_t size = 0;
        while (size < BATCH && done < count)
            batch[size++] = unresolved[done++].group;
        PROFDB_TRY(search_batch(work, batch, size));
    }
    PROFDB_AUTO(flow) struct profdb_flow flow = {0};
    PROFDB_TRY(profdb_flow_init(&flow, work->network, false));
    count = list_unresolved(work, unresolved);
    for (size_t i = 0; i < count; i++) {
        const struct group *group = &work->groups[unresolved[i].group];
        int64_t *total = &work->totals->rows[unresolved[i].group].total;
        bool narrow = group->most - group->least < group->least / NARROW;
        if (group->reentered && !narrow && flow.steps < ESTIMATE_BUDGET)
            PROFDB_TRY(estimate_total(work, &flow, unresolved[i].group, total));
        else if (group->reentered) /* take the middle of the bounds */
            *total = group->least / 2 + profdb_figure_clamp(*total, 0, group->most) / 2;
        *total = profdb_figure_clamp(*total, group->least, group->most);
    }
    return NULL;
}

profdb_error *profdb_totals_compute(struct profdb_totals *totals,
                                    const struct profdb_network *network)
{
    PROFDB_AUTO(work) struct work work = {.network = network, .totals = totals};
    totals->group_of[PROFDB_OUTSIDE] = PROFDB_NONE;
    PROFDB_TRY(PROFDB_ALLOCATE(totals->rows, totals->count));
    PROFDB_TRY(PROFDB_ALLOCATE(work.groups, totals->count + 1));
    PROFDB_TRY(PROFDB_ALLOCATE(work.next, network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(work.function_sizes, network->function_count));
    PROFDB_TRY(gather_groups(&work));
    for (uint32_t g = 0; g < totals->count; g++) {
        PROFDB_TRY(profdb_task_poll(network->task));
        if (work.groups[g].size)
            total_locally(&work, g);
    }
    PROFDB_TRY(resolve_groups(&work));
    for (struct profdb_group_total *row = totals->rows; row < totals->rows + totals->count; row++) {
        /* Profilers round the cost of a call and its callee's self cost separately, which can leave
         * the total just below the self cost. */
        if (row->total != PROFDB_UNKNOWN && row->self_exact && row->total < row->self)
            row->total = row->self;
        if (network->total != PROFDB_UNKNOWN && row->total > network->total) {
            row->total = network->total;
            row->total_exact = false;
        }
    }
    return NULL;
}
