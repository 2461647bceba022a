#include "import/pstats/dump.h"

#include "base/number.h"
#include "import/format.h"

enum {
    NEGLIGIBLE = 1000 /* a difference below the run's total divided by this is left alone */
};

/* What the edges say of one entry. */
struct sums {
    int64_t in, out; /* the totals of the calls from and to other entries */
    int64_t own;     /* the total of its calls to itself */
    int64_t edges_in, edges_out;
    bool out_nests;  /* `out` leaves out calls, since some of an edge's were inside each other */
    int64_t missing; /* the part of its total that is neither self cost nor in a recorded call */
    int64_t excess;  /* what its calls cost beyond its total */
    uint32_t vertex;
};

void profdb_pstats_cleanup(struct profdb_pstats_dump *dump)
{
    profdb_function_table_cleanup(&dump->functions);
    free(dump->entries.items);
    free(dump->edges.items);
}

static profdb_error *add_up_edges(const struct profdb_pstats_dump *dump, struct sums *sums)
{
    for (size_t i = 0; i < dump->edges.count; i++) {
        const struct profdb_pstats_edge *edge = &dump->edges.items[i];
        sums[edge->callee].edges_in++;
        sums[edge->caller].edges_out++;
        if (edge->caller == edge->callee) {
            PROFDB_TRY(profdb_number_add(&sums[edge->callee].own, edge->costs.total));
        } else {
            PROFDB_TRY(profdb_number_add(&sums[edge->callee].in, edge->costs.total));
            PROFDB_TRY(profdb_number_add(&sums[edge->caller].out, edge->costs.total));
            sums[edge->caller].out_nests |= edge->costs.summed == PROFDB_UNKNOWN;
        }
    }
    return NULL;
}

/* ---- Sampling profilers ---- */

/* An edge holds a count of samples. Its callee's total and count give the time of one. */
static profdb_error *time_sampled_edges(struct profdb_pstats_dump *dump)
{
    for (size_t i = 0; i < dump->edges.count; i++) {
        struct profdb_edge_costs *costs = &dump->edges.items[i].costs;
        const struct profdb_vertex_costs *callee =
            &dump->entries.items[dump->edges.items[i].callee];
        if (callee->calls > 0 && costs->calls != PROFDB_UNKNOWN &&
            __builtin_mul_overflow(callee->total / callee->calls, costs->calls, &costs->total))
            return profdb_number_overflow();
    }
    return NULL;
}

/* Neither sampler records calls, or a function's total with recursion counted once. */
static void keep_sampled_figures(struct profdb_pstats_dump *dump, const struct sums *sums)
{
    for (size_t i = 0; i < dump->edges.count; i++) {
        struct profdb_edge_costs *costs = &dump->edges.items[i].costs;
        *costs =
            (struct profdb_edge_costs){PROFDB_UNKNOWN, costs->self, PROFDB_UNKNOWN, costs->total};
    }
    for (size_t i = 0; i < dump->entries.count; i++) {
        struct profdb_vertex_costs *costs = &dump->entries.items[i];
        /* Each figure was rounded to a nanosecond. */
        bool root = costs->total != PROFDB_UNKNOWN && costs->total - sums[i].in > sums[i].own &&
                    costs->total - sums[i].in - sums[i].own > sums[i].edges_in;
        *costs = (struct profdb_vertex_costs){PROFDB_UNKNOWN, PROFDB_UNKNOWN, costs->self,
                                              PROFDB_UNKNOWN, .root = root};
    }
}

/* ---- Entries that cProfile overwrote ----
 *
 * Two functions with one file, line and name, such as two comprehensions on a line, get one entry:
 * the second's figures and callers, but the callees of both. So the first one's callers miss a part
 * of their totals, and the entry's callees cost more than it does. */

/* Gives the number of entries that miss a part of their total. */
static int64_t measure_gaps(const struct profdb_pstats_dump *dump, struct sums *sums, int64_t least)
{
    int64_t count = 0;
    for (size_t i = 0; i < dump->entries.count; i++) {
        const struct profdb_vertex_costs *costs = &dump->entries.items[i];
        struct sums *sum = &sums[i];
        /* The total counts calls that nest once, but the self cost and the edges cover them all.
         * The edges into the entry do too, so they are the better measure of what it spent. */
        bool nests = costs->outermost != costs->calls;
        int64_t spent = nests && !sum->out_nests && sum->in > costs->total ? sum->in : costs->total,
                gap;
        if (costs->total == PROFDB_UNKNOWN ||
            __builtin_sub_overflow(spent - costs->self, sum->out, &gap) ||
            __builtin_sub_overflow(gap, nests ? 0 : sum->own, &gap) || gap == INT64_MIN)
            continue;
        sum->missing = gap > least ? gap : 0;
        sum->excess = gap < -least && !nests ? -gap : 0;
        count += sum->missing > 0;
    }
    return count;
}

/* Puts as much of the callee's excess on the edge as the caller misses. What else the caller misses
 * is the lost function's self cost, which also belongs on the edge if the caller has no other. */
static profdb_error *restore_call(struct profdb_pstats_dump *dump, struct sums *sums,
                                  struct profdb_pstats_edge *edge)
{
    struct sums *caller = &sums[edge->caller], *callee = &sums[edge->callee];
    int64_t cost = MIN(caller->missing, callee->excess);
    if (!cost)
        return NULL;
    callee->excess -= cost;
    if (caller->edges_out == 1 && edge->costs.calls != PROFDB_UNKNOWN)
        cost = caller->missing;
    caller->missing -= cost;
    PROFDB_TRY(profdb_number_add(&edge->costs.total, cost));
    edge->costs.summed = edge->costs.total;
    /* Where one of the two functions called the other, the entry's total holds that call. */
    struct profdb_vertex_costs *costs = &dump->entries.items[edge->callee];
    int64_t held = MIN(callee->own, cost);
    callee->own -= held;
    if (held)
        costs->outermost = PROFDB_UNKNOWN;
    return profdb_number_add(&costs->total, cost - held);
}

static profdb_error *restore_calls(struct profdb_pstats_dump *dump, struct sums *sums)
{
    for (size_t i = 0; i < dump->edges.count; i++)
        PROFDB_TRY(restore_call(dump, sums, &dump->edges.items[i]));
    /* The lost function may have had another caller. That is certain only if one entry alone
     * misses enough. */
    uint32_t most = 0;
    int64_t second = 0;
    for (uint32_t i = 1; i < dump->entries.count; i++) {
        uint32_t lesser = sums[i].missing > sums[most].missing ? most : i;
        most = lesser == i ? most : i;
        second = MAX(sums[lesser].missing, second);
    }
    for (uint32_t i = 0; i < dump->entries.count; i++) {
        if (sums[i].excess <= second || sums[i].excess > sums[most].missing)
            continue;
        struct profdb_pstats_edge edge = {most, i, {PROFDB_UNKNOWN, PROFDB_UNKNOWN, 0, 0}};
        PROFDB_TRY(restore_call(dump, sums, &edge));
        PROFDB_TRY(PROFDB_PUSH(&dump->edges, edge));
    }
    return NULL;
}

/* From Python 3.12 on, cProfile keeps one stack for all threads, so a return may end another
 * thread's call. The signs of that are a caller whose calls began but never ended, and a total
 * below its self time. */
static profdb_error *repair_cprofile(struct profdb_pstats_dump *dump, struct sums *sums,
                                     struct profdb_sink *sink)
{
    int64_t mixed = 0, self = 0;
    for (size_t i = 0; i < dump->edges.count; i++) {
        if (dump->edges.items[i].costs.total == PROFDB_UNKNOWN)
            return NULL;
        mixed += !dump->edges.items[i].costs.calls;
    }
    for (size_t i = 0; i < dump->entries.count; i++) {
        const struct profdb_vertex_costs *costs = &dump->entries.items[i];
        PROFDB_TRY(profdb_number_add(&self, costs->self));
        mixed += costs->self != PROFDB_UNKNOWN && costs->self - costs->total > 1;
    }
    if (mixed)
        return profdb_sink_repair(sink,
                                  "record that cProfile mixed up with another thread's: kept it; "
                                  "times and callers are unreliable in threaded programs from "
                                  "Python 3.12 on",
                                  mixed);
    int64_t rounding = (int64_t)dump->edges.count + 1;
    int64_t count = dump->cut ? 0 : measure_gaps(dump, sums, self / NEGLIGIBLE + rounding);
    PROFDB_TRY(restore_calls(dump, sums));
    return profdb_sink_repair(sink,
                              "function with calls that cProfile lost, as it keeps one entry for "
                              "namesakes on one line: restored what their callees cost, but not "
                              "their count or self time",
                              count);
}

/* ---- Filling the graph ---- */

static profdb_error *add_to_graph(const struct profdb_pstats_dump *dump, struct sums *sums,
                                  struct profdb_sink *sink)
{
    struct profdb_graph_target to;
    PROFDB_TRY(profdb_graph_target_start(sink, profdb_text_of("wall"), "ns", &to));
    for (uint32_t i = 0, function; i < dump->entries.count; i++) {
        struct profdb_identity frame = profdb_function_table_get(&dump->functions, i);
        /* A function's sampled lines stay apart in the graph, which makes more answers exact. */
        uint32_t context = dump->sampled_lines ? (uint32_t)frame.line : 0;
        frame.line = dump->sampled_lines ? 0 : frame.line;
        if (profdb_text_is(frame.file, "~")) /* a built-in */
            frame.file.length = 0;
        PROFDB_TRY(profdb_sink_function(sink, &frame, &function));
        PROFDB_TRY(profdb_graph_vertex(to.graph, to.thread, function, context, &sums[i].vertex));
        if (dump->entries.items[i].self != PROFDB_UNKNOWN)
            PROFDB_TRY(profdb_graph_add_to_vertex(to.graph, sums[i].vertex, to.metric,
                                                  &dump->entries.items[i]));
    }
    for (size_t i = 0; i < dump->edges.count; i++) {
        const struct profdb_pstats_edge *edge = &dump->edges.items[i];
        PROFDB_TRY(profdb_graph_add_to_edge(to.graph, sums[edge->caller].vertex,
                                            sums[edge->callee].vertex, to.metric, &edge->costs));
    }
    return NULL;
}

profdb_error *profdb_pstats_store(struct profdb_pstats_dump *dump, struct profdb_sink *sink)
{
    PROFDB_AUTO(memory) struct sums *sums = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(sums, dump->entries.count));
    bool counted = false;
    for (size_t i = 0; i < dump->entries.count; i++)
        counted |= dump->entries.items[i].calls != PROFDB_UNKNOWN;
    if (dump->sampled_lines)
        PROFDB_TRY(time_sampled_edges(dump));
    PROFDB_TRY(add_up_edges(dump, sums));
    if (dump->sampled_lines || !counted)
        keep_sampled_figures(dump, sums);
    else
        PROFDB_TRY(repair_cprofile(dump, sums, sink));
    return add_to_graph(dump, sums, sink);
}
