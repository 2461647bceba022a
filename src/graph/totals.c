#include "graph/totals.h"

#include "graph/flow.h"

#include <string.h>

/* Each doubtful group needs a walk of the network. Past these many steps, which only huge and
 * tangled graphs reach, the rest get rougher figures, marked as estimates. */
enum {
    SEARCH_BUDGET = 100 * 1000 * 1000,
    ESTIMATE_BUDGET = 4 * 1000 * 1000,
    NARROW = 100, /* bounds that are within this part of each other need no estimate */
    BATCH = 64,   /* groups searched at once, one to a bit */
};

/* Calls into a group, added up. */
struct entries {
    int64_t calls, cost;
    bool any, calls_inexact, cost_inexact;
};

struct group {
    uint32_t first, size; /* its vertices, linked by `next` */
    int64_t least, most;  /* bounds on its total */
    bool open;            /* the total is yet to be found */
    bool reentered;       /* some calls into it may or may not be beneath it */
};

struct work {
    const struct profdb_network *network;
    struct profdb_totals *totals;
    struct profdb_network merged;
    struct group *groups;
    uint32_t *next;
    uint32_t *function_sizes;
    uint64_t *members, *below, *clear; /* for each vertex, a bit for each group of the batch */
    int64_t total, steps;
};

static void profdb_work_cleanup(struct work *work)
{
    profdb_network_cleanup(&work->merged);
    free(work->groups);
    free(work->next);
    free(work->function_sizes);
    free(work->members);
    free(work->below);
    free(work->clear);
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

static void add_entry(struct entries *entries, const struct profdb_arc *arc)
{
    if (!entries->any)
        entries->calls = PROFDB_UNKNOWN;
    entries->any = true;
    profdb_figure_add(&entries->calls, arc->calls);
    entries->cost += arc->cost;
    entries->calls_inexact |= !arc->calls_exact;
    entries->cost_inexact |= !arc->cost_exact;
}

static int64_t exact_calls(const struct entries *entries)
{
    return entries->any && !entries->calls_inexact ? entries->calls : PROFDB_UNKNOWN;
}

/* What is known of a group without leaving it. */
struct survey {
    struct entries all, entering, unnested;
    int64_t recorded_total, recorded_outermost;
    bool totals_recorded, nesting_known, flat;
    bool may_overlap; /* rows of one thread's flat profile, which may be beneath each other */
};

static struct survey survey_group(struct work *work, uint32_t g)
{
    const struct profdb_network *network = work->network;
    struct profdb_group_total *row = &work->totals->rows[g];
    struct group *group = &work->groups[g];
    uint32_t function = network->vertices.items[group->first].function;
    struct survey survey = {.totals_recorded = true, .nesting_known = true};
    *row = (struct profdb_group_total){.present = true, .self = PROFDB_UNKNOWN, .self_exact = true};
    row->one_function = work->function_sizes[function] == group->size;
    for (uint32_t v = group->first; v; v = work->next[v]) {
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        row->one_function &= vertex->function == function;
        profdb_figure_add(&row->self, vertex->self_unknown ? PROFDB_UNKNOWN : vertex->self);
        row->self_exact &= vertex->self_exact;
        survey.flat |= vertex->flat;
        survey.may_overlap |= vertex->flat && work->next[v] &&
                              network->vertices.items[work->next[v]].thread == vertex->thread;
        survey.totals_recorded &= vertex->total != PROFDB_UNKNOWN;
        survey.nesting_known &= vertex->nesting != PROFDB_NESTING_UNKNOWN;
        profdb_figure_add(&survey.recorded_total, vertex->total);
        profdb_figure_add(&survey.recorded_outermost, vertex->outermost);
        if (vertex->total > group->least)
            group->least = vertex->total;
        const struct profdb_arc *arc;
        for (PROFDB_ARCS(arc, network, in, v)) {
            add_entry(&survey.all, arc);
            if (work->totals->group_of[arc->from] != g)
                add_entry(&survey.entering, arc);
            if (vertex->nesting == PROFDB_NESTING_NEVER)
                add_entry(&survey.unnested, arc);
        }
    }
    return survey;
}

/* Fills a row, and settles its total if that takes no search. */
static void total_locally(struct work *work, uint32_t g)
{
    struct profdb_group_total *row = &work->totals->rows[g];
    struct group *group = &work->groups[g];
    struct survey survey = survey_group(work, g);
    row->calls = survey.all.any ? survey.all.calls : PROFDB_UNKNOWN;
    row->calls_exact = !survey.all.calls_inexact;
    row->entries = survey.entering.any ? survey.entering.calls : PROFDB_UNKNOWN;
    row->entries_exact = !survey.entering.calls_inexact;
    if (survey.flat && !row->one_function)
        row->entries = PROFDB_UNKNOWN;
    row->outermost = PROFDB_UNKNOWN;
    row->total = survey.entering.cost;
    row->total_exact = true;
    if (row->one_function && survey.totals_recorded) {
        row->total = survey.recorded_total;
        row->total_exact = !survey.may_overlap;
        row->outermost = survey.recorded_outermost ? survey.recorded_outermost : PROFDB_UNKNOWN;
    } else if (survey.flat) {
        row->total = PROFDB_UNKNOWN;
    } else if (row->one_function && survey.nesting_known && !survey.unnested.cost_inexact) {
        row->total = survey.unnested.cost;
        row->outermost = exact_calls(&survey.unnested);
    } else {
        group->reentered = profdb_network_in_cycle(&work->merged, g + 1);
        group->open = group->reentered || survey.entering.cost_inexact;
        row->total_exact = !group->open;
        row->outermost = group->reentered ? PROFDB_UNKNOWN : exact_calls(&survey.entering);
    }
    group->most = group->reentered && !survey.entering.cost_inexact ? row->total : INT64_MAX;
    if (work->total != PROFDB_UNKNOWN && group->most > work->total)
        group->most = work->total;
    if (row->self > group->least)
        group->least = row->self;
}

/* Spreads two sets of bits down the arcs: `below` from each group, and `clear` from outside, up to
 * the group. False if the budget ran out. */
static bool spread_bits(struct work *work)
{
    const struct profdb_network *network = work->network;
    const struct profdb_vertex *vertices = network->vertices.items;
    work->clear[PROFDB_OUTSIDE] = UINT64_MAX;
    for (uint32_t first = 1, end = 1; first < network->vertices.count; first = end) {
        while (end < network->vertices.count && vertices[network->by_rank[end]].component == first)
            end++;
        uint64_t below = 0;
        for (bool changed = true; changed; changed &= end - first > 1) {
            changed = false;
            for (uint32_t rank = first; rank < end; rank++) {
                uint32_t v = network->by_rank[rank];
                uint64_t clear = 0;
                const struct profdb_arc *arc;
                for (PROFDB_ARCS(arc, network, in, v)) {
                    clear |= work->clear[arc->from];
                    below |= work->below[arc->from];
                    work->steps++;
                }
                below |= work->members[v];
                clear &= ~work->members[v];
                changed |= clear != work->clear[v];
                work->clear[v] = clear;
            }
            if (work->steps > SEARCH_BUDGET)
                return false;
        }
        for (uint32_t rank = first; rank < end; rank++)
            work->below[network->by_rank[rank]] = below;
    }
    return true;
}

/* The self cost that is certainly beneath each group of a batch, and that which may be. */
struct reach {
    int64_t certain[BATCH], possible[BATCH];
    uint64_t unsound; /* the groups for which those sums are no bounds */
};

static void add_to_each(struct work *work, int64_t sums[BATCH], uint64_t bits, int64_t cost)
{
    for (; cost && bits; bits &= bits - 1, work->steps++)
        sums[__builtin_ctzll(bits)] += cost;
}

static void add_up_reach(struct work *work, struct reach *reach)
{
    const struct profdb_network *network = work->network;
    uint64_t below = 0;
    int64_t alike = 0; /* the self cost of a run of vertices, such as a component, that share it */
    for (size_t rank = 1; rank < network->vertices.count; rank++) {
        uint32_t v = network->by_rank[rank];
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        if (work->below[v] != below) {
            add_to_each(work, reach->possible, below, alike);
            below = work->below[v];
            alike = 0;
        }
        alike += vertex->self;
        add_to_each(work, reach->certain, below & ~work->clear[v], vertex->self);
        if (!vertex->self_exact || vertex->unbalanced)
            reach->unsound |= below;
    }
    add_to_each(work, reach->possible, below, alike);
}

static void bound_group(struct work *work, uint32_t g, size_t bit, const struct reach *reach)
{
    struct profdb_group_total *row = &work->totals->rows[g];
    struct group *group = &work->groups[g];
    struct entries outermost = {0}, doubtful = {0};
    const struct profdb_arc *arc;
    for (uint32_t v = group->first; v; v = work->next[v])
        for (PROFDB_ARCS(arc, work->network, in, v))
            if (work->clear[arc->from] >> bit & 1)
                add_entry(work->below[arc->from] >> bit & 1 ? &doubtful : &outermost, arc);
    row->total = outermost.cost + doubtful.cost;
    if (!doubtful.any)
        row->outermost = exact_calls(&outermost);
    group->reentered = doubtful.cost;

    int64_t least = outermost.cost_inexact ? 0 : outermost.cost;
    int64_t most = outermost.cost_inexact || doubtful.cost_inexact ? INT64_MAX : row->total;
    if (least != most && !(reach->unsound >> bit & 1)) {
        least = profdb_figure_clamp(reach->certain[bit], least, INT64_MAX);
        least = profdb_figure_clamp(row->self_exact ? group->least : 0, least, INT64_MAX);
        most = profdb_figure_clamp(reach->possible[bit], 0, most);
    }
    if (least == most) {
        row->total = least;
        row->total_exact = true;
        group->open = false;
    }
    group->least = profdb_figure_clamp(least, group->least, INT64_MAX);
    group->least = profdb_figure_clamp(reach->certain[bit], group->least, INT64_MAX);
    group->most = profdb_figure_clamp(most, 0, group->most);
}

static void search_batch(struct work *work, const uint32_t *batch, size_t count)
{
    size_t bytes = work->network->vertices.count * sizeof(uint64_t);
    memset(work->members, 0, bytes);
    memset(work->below, 0, bytes);
    memset(work->clear, 0, bytes);
    for (size_t bit = 0; bit < count; bit++)
        for (uint32_t v = work->groups[batch[bit]].first; v; v = work->next[v])
            work->members[v] |= (uint64_t)1 << bit;
    if (!spread_bits(work))
        return;
    struct reach reach = {0};
    add_up_reach(work, &reach);
    for (size_t bit = 0; bit < count; bit++)
        bound_group(work, batch[bit], bit, &reach);
}

struct way_back {
    const struct work *work;
    uint32_t group;
};

static bool leads_back(const void *context, uint32_t vertex)
{
    const struct way_back *way = context;
    const struct profdb_vertex *merged = way->work->merged.vertices.items;
    uint32_t own = way->group + 1, other = merged_vertex(way->work, vertex);
    return other != own && merged[other].component == merged[own].component;
}

/* Takes off each way into the group the share of its caller that is already beneath the group. */
static double estimate_total(struct work *work, struct profdb_flow *flow, uint32_t g)
{
    for (uint32_t v = work->groups[g].first; v; v = work->next[v])
        profdb_flow_fill(flow, v);
    profdb_flow_run(flow, leads_back, &(struct way_back){work, g});
    double total = 0;
    const struct profdb_arc *arc;
    for (uint32_t v = work->groups[g].first; v; v = work->next[v])
        for (PROFDB_ARCS(arc, work->network, in, v))
            total += (double)arc->cost - profdb_flow_load(flow, arc).cost;
    profdb_flow_clear(flow);
    return total;
}

struct candidate {
    int64_t most;
    uint32_t group;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->most != b->most)
        return a->most > b->most ? -1 : 1;
    return (a->group > b->group) - (a->group < b->group);
}

/* Lists the open groups, largest first, so that a budget goes to the rows that people read. */
static size_t list_open(const struct work *work, struct candidate *open)
{
    size_t count = 0;
    for (uint32_t g = 0; g < work->totals->count; g++)
        if (work->groups[g].open)
            open[count++] = (struct candidate){
                profdb_figure_clamp(work->totals->rows[g].total, 0, work->groups[g].most), g};
    qsort(open, count, sizeof *open, compare_candidates);
    return count;
}

static profdb_error *close_open_groups(struct work *work)
{
    PROFDB_AUTO(heap) struct candidate *open = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(open, work->totals->count));
    PROFDB_TRY(PROFDB_ALLOCATE(work->members, work->network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(work->below, work->network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(work->clear, work->network->vertices.count));
    size_t count = list_open(work, open);
    for (size_t done = 0; done < count && work->steps <= SEARCH_BUDGET;) {
        uint32_t batch[BATCH];
        size_t size = 0;
        while (size < BATCH && done < count)
            batch[size++] = open[done++].group;
        search_batch(work, batch, size);
    }
    PROFDB_AUTO(flow) struct profdb_flow flow = {0};
    PROFDB_TRY(profdb_flow_init(&flow, work->network, false));
    count = list_open(work, open);
    for (size_t i = 0; i < count; i++) {
        const struct group *group = &work->groups[open[i].group];
        int64_t *total = &work->totals->rows[open[i].group].total;
        bool narrow = group->most - group->least < group->least / NARROW;
        if (group->reentered && !narrow && flow.work < ESTIMATE_BUDGET)
            *total = profdb_figure_round(estimate_total(work, &flow, open[i].group), *total);
        else if (group->reentered)
            *total = group->least / 2 + profdb_figure_clamp(*total, 0, group->most) / 2;
        *total = profdb_figure_clamp(*total, group->least, group->most);
    }
    return NULL;
}

profdb_error *profdb_totals_compute(struct profdb_totals *totals,
                                    const struct profdb_network *network)
{
    PROFDB_AUTO(work)
    struct work work = {network, totals, .total = network->total};
    totals->group_of[PROFDB_OUTSIDE] = PROFDB_NONE;
    PROFDB_TRY(PROFDB_ALLOCATE(totals->rows, totals->count));
    PROFDB_TRY(PROFDB_ALLOCATE(work.groups, totals->count + 1));
    PROFDB_TRY(PROFDB_ALLOCATE(work.next, network->vertices.count));
    PROFDB_TRY(PROFDB_ALLOCATE(work.function_sizes, network->function_count));
    PROFDB_TRY(gather_groups(&work));
    for (uint32_t g = 0; g < totals->count; g++)
        if (work.groups[g].size)
            total_locally(&work, g);
    PROFDB_TRY(close_open_groups(&work));
    for (struct profdb_group_total *row = totals->rows; row < totals->rows + totals->count; row++) {
        /* Producers round the cost of a call and that of its callee separately. */
        if (row->total != PROFDB_UNKNOWN && row->self_exact && row->total < row->self)
            row->total = row->self;
        if (work.total != PROFDB_UNKNOWN && row->total > work.total) {
            row->total = work.total;
            row->total_exact = false;
        }
    }
    return NULL;
}
