#include "graph/charges.h"

#include "graph/flow.h"

struct builder {
    struct profdb_charges *charges;
    const struct profdb_network *network;
    const uint32_t *merged_by;
    struct profdb_flow totals; /* up from the selected vertices, as far as the next of them */
    struct profdb_flow counts; /* their calls and self costs, all the way up */
    uint32_t *numbers;         /* of the vertices in the new networks */
    bool unnested; /* no selected call is beneath another, whatever cycles they are on */
};

/* One arc's three figures. */
struct charge {
    int64_t amounts[PROFDB_CHARGE_COUNT];
    bool exact[PROFDB_CHARGE_COUNT];
};

static void profdb_builder_cleanup(struct builder *builder)
{
    profdb_flow_cleanup(&builder->totals);
    profdb_flow_cleanup(&builder->counts);
    free(builder->numbers);
}

void profdb_charges_cleanup(struct profdb_charges *charges)
{
    for (int figure = 0; figure < PROFDB_CHARGE_COUNT; figure++)
        profdb_network_cleanup(&charges->of[figure]);
}

static bool is_unselected(const void *network, uint32_t vertex)
{
    return !((const struct profdb_network *)network)->vertices.items[vertex].selected;
}

static bool anywhere(const void *context, uint32_t vertex)
{
    (void)context;
    (void)vertex;
    return true;
}

static bool is_unnested(const struct profdb_network *network)
{
    uint32_t function = PROFDB_NONE;
    for (size_t v = 1; v < network->vertices.count; v++) {
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        if (!vertex->selected)
            continue;
        if (vertex->nesting != PROFDB_NESTING_NEVER ||
            (function != PROFDB_NONE && function != vertex->function))
            return false;
        function = vertex->function;
    }
    return true;
}

/* Whether there may be selected calls at or beneath an arc. */
static bool is_charged(const struct builder *builder, const struct profdb_arc *arc)
{
    return builder->totals.shares[arc->to].reached &&
           !(builder->unnested && builder->network->vertices.items[arc->from].selected);
}

static int64_t counted_calls(const struct builder *builder, const struct profdb_arc *arc)
{
    bool merged = builder->merged_by && arc->from != PROFDB_OUTSIDE &&
                  builder->network->vertices.items[arc->from].selected &&
                  builder->merged_by[arc->from] == builder->merged_by[arc->to];
    return merged || arc->calls == PROFDB_UNKNOWN ? 0 : arc->calls;
}

/* A selected vertex's own figures. Its total is left for profdb_network_settle to confirm. */
static struct charge own_charge(const struct builder *builder, uint32_t v)
{
    const struct profdb_vertex *vertex = &builder->network->vertices.items[v];
    struct charge charge = {{vertex->cost_in, 0, vertex->self}, {false, true, vertex->self_exact}};
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, builder->network, in, v)) {
        charge.amounts[PROFDB_CHARGE_CALLS] += counted_calls(builder, arc);
        charge.exact[PROFDB_CHARGE_CALLS] &= arc->calls_exact;
    }
    int64_t *total = &charge.amounts[PROFDB_CHARGE_TOTAL];
    for (PROFDB_ARCS(arc, builder->network, out, v))
        if (is_charged(builder, arc))
            *total -= profdb_figure_round(profdb_flow_load(&builder->totals, arc).cost, arc->cost);
    *total = profdb_figure_clamp(*total, vertex->self, INT64_MAX);
    return charge;
}

static bool is_innermost(const struct builder *builder, uint32_t v)
{
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, builder->network, out, v))
        if (is_charged(builder, arc))
            return false;
    return true;
}

static profdb_error *add_arc(struct builder *builder, const struct profdb_arc *arc,
                             const struct charge *charge)
{
    bool self_exact = false;
    int64_t self =
        arc->to == PROFDB_OUTSIDE ? 0 : profdb_network_arc_self(builder->network, arc, &self_exact);
    for (int figure = 0; figure < PROFDB_CHARGE_COUNT; figure++) {
        struct profdb_arc made =
            profdb_arc_of(builder->numbers[arc->from], builder->numbers[arc->to], arc->calls,
                          charge->amounts[figure], charge->exact[figure]);
        made.calls_exact = arc->calls_exact;
        made.self = self_exact ? self : PROFDB_UNKNOWN;
        PROFDB_TRY(PROFDB_PUSH(&builder->charges->of[figure].arcs, made));
    }
    return NULL;
}

static profdb_error *add_arcs_into(struct builder *builder, uint32_t v)
{
    const struct profdb_network *network = builder->network;
    bool selected = network->vertices.items[v].selected;
    bool innermost = selected && is_innermost(builder, v);
    const struct profdb_arc *arc;
    for (PROFDB_ARCS(arc, network, in, v)) {
        if (!is_charged(builder, arc))
            continue;
        struct profdb_load counts = profdb_flow_load(&builder->counts, arc);
        struct charge charge = {
            {profdb_figure_round(profdb_flow_load(&builder->totals, arc).cost, arc->cost),
             profdb_figure_round(counts.calls, INT64_MAX / 4 / (int64_t)network->arcs.count),
             profdb_figure_round(counts.cost, arc->cost)},
            {arc->cost_exact && (selected || !arc->cost), false, arc->cost_exact && !arc->cost}};
        if (selected)
            charge.amounts[PROFDB_CHARGE_TOTAL] = arc->cost;
        if (innermost) {
            charge.amounts[PROFDB_CHARGE_CALLS] = counted_calls(builder, arc);
            charge.exact[PROFDB_CHARGE_CALLS] = arc->calls_exact;
            int64_t self = profdb_network_arc_self(network, arc, &charge.exact[PROFDB_CHARGE_SELF]);
            charge.amounts[PROFDB_CHARGE_SELF] = self == PROFDB_UNKNOWN ? 0 : self;
        }
        PROFDB_TRY(add_arc(builder, arc, &charge));
    }
    if (!selected)
        return NULL;
    struct charge own = own_charge(builder, v);
    struct profdb_arc self = profdb_arc_of(v, PROFDB_OUTSIDE, PROFDB_UNKNOWN, 0, true);
    return add_arc(builder, &self, &own);
}

static profdb_error *run_flows(struct builder *builder)
{
    const struct profdb_network *network = builder->network;
    PROFDB_TRY(profdb_flow_init(&builder->totals, network, true));
    PROFDB_TRY(profdb_flow_init(&builder->counts, network, true));
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (network->vertices.items[v].selected)
            profdb_flow_fill(&builder->totals, v);
    profdb_flow_run(&builder->totals, is_unselected, network);
    for (uint32_t v = 1; v < network->vertices.count; v++) {
        if (!network->vertices.items[v].selected)
            continue;
        struct charge own = own_charge(builder, v);
        profdb_flow_feed(&builder->counts, &(struct profdb_arc){.from = v},
                         (struct profdb_load){(double)own.amounts[PROFDB_CHARGE_SELF],
                                              (double)own.amounts[PROFDB_CHARGE_CALLS], false});
    }
    profdb_flow_run(&builder->counts, builder->unnested ? is_unselected : anywhere, network);
    return NULL;
}

profdb_error *profdb_charges_build(struct profdb_charges *charges,
                                   const struct profdb_network *network, const uint32_t *merged_by)
{
    PROFDB_AUTO(builder)
    struct builder builder = {charges, network, .merged_by = merged_by,
                              .unnested = is_unnested(network)};
    PROFDB_TRY(PROFDB_ALLOCATE(builder.numbers, network->vertices.count));
    PROFDB_TRY(run_flows(&builder));
    for (uint32_t v = 1; v < network->vertices.count; v++) {
        const struct profdb_vertex *old = &network->vertices.items[v];
        struct profdb_vertex vertex = {.function = old->function,
                                       .nesting = old->nesting,
                                       .outermost = PROFDB_UNKNOWN,
                                       .total = PROFDB_UNKNOWN,
                                       .selected = old->selected};
        for (int figure = 0; builder.totals.shares[v].reached && figure < PROFDB_CHARGE_COUNT;
             figure++)
            PROFDB_TRY(
                profdb_network_add_vertex(&charges->of[figure], &vertex, &builder.numbers[v]));
    }
    for (uint32_t v = 1; v < network->vertices.count; v++)
        if (builder.totals.shares[v].reached)
            PROFDB_TRY(add_arcs_into(&builder, v));
    for (int figure = 0; figure < PROFDB_CHARGE_COUNT; figure++) {
        charges->of[figure].total = figure == PROFDB_CHARGE_CALLS ? PROFDB_UNKNOWN : network->total;
        PROFDB_TRY(profdb_network_settle(&charges->of[figure]));
    }
    return NULL;
}
