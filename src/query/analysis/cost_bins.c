#include "query/analysis/cost_bins.h"

#include <math.h>

enum {
    FEWEST_COSTS = 5, /* in a bin in which some calls have none */
    STALL_RATIO = 4,  /* a stall costs this many times the upper quartile of its bin */
};

static int compare_points(const void *a, const void *b)
{
    return PROFDB_ORDER(((const struct profdb_point *)a)->x, ((const struct profdb_point *)b)->x);
}

/* `costs` are those that are not 0, and are taken out. */
static struct profdb_cost_bin make_bin(const double *xs, size_t calls, struct profdb_reals *costs)
{
    PROFDB_SORT(costs, profdb_compare_reals);
    double most = STALL_RATIO * costs->items[(costs->count - 1) * 3 / 4];
    double zeros = (double)(calls - costs->count), kept = 0, sum = 0, squares = 0, parameters = 0;
    for (size_t i = 0; i < costs->count && costs->items[i] <= most; i++) {
        kept++;
        sum += costs->items[i];
        squares += costs->items[i] * costs->items[i];
    }
    costs->count = 0;
    /* Dividing by the largest keeps the sum finite. */
    for (size_t i = 0; i < calls; i++)
        parameters += exp(xs[i] - xs[calls - 1]);
    return (struct profdb_cost_bin){xs[calls - 1] + log(parameters / (double)calls),
                                    log(sum / (kept + zeros)), kept + zeros, kept,
                                    fmax(squares * kept / (sum * sum) - 1, 0)};
}

static size_t range_of(const struct profdb_cost_bins *bins, double x)
{
    double share = (x - bins->first_x) / fmax(bins->last_x - bins->first_x, 1e-9);
    return MIN((size_t)(share * PROFDB_FIT_BINS), (size_t)PROFDB_FIT_BINS - 1);
}

profdb_error *profdb_cost_bins_make(const struct profdb_reals *calls, struct profdb_points *costs,
                                    struct profdb_cost_bins *bins)
{
    PROFDB_AUTO(array) struct profdb_reals in_bin = {0};
    *bins = (struct profdb_cost_bins){.count = 0};
    if (!costs->count)
        return NULL;
    PROFDB_SORT(costs, compare_points);
    bins->first_x = costs->items[0].x;
    bins->last_x = PROFDB_LAST(costs).x;
    const double *xs = calls->items;
    size_t first = 0, end = calls->count;
    while (xs[first] < bins->first_x)
        first++;
    while (xs[end - 1] > bins->last_x)
        end--;
    double share_with_cost = (double)costs->count / (double)(end - first);
    bins->starts_late = (double)first * share_with_cost > FEWEST_COSTS;
    bins->stops_early = (double)(calls->count - end) * share_with_cost > FEWEST_COSTS;

    for (size_t next = first + 1, cost = 0; next <= end; next++) {
        if (next < end && range_of(bins, xs[next]) == range_of(bins, xs[next - 1]))
            continue;
        for (; cost < costs->count && costs->items[cost].x <= xs[next - 1]; cost++)
            PROFDB_TRY(PROFDB_PUSH(&in_bin, costs->items[cost].cost));
        if (in_bin.count && (next == end || in_bin.count >= MIN(next - first, FEWEST_COSTS))) {
            bins->items[bins->count++] = make_bin(xs + first, next - first, &in_bin);
            first = next;
        }
    }
    return NULL;
}

double profdb_cost_bins_at(const struct profdb_cost_bins *bins, double x)
{
    if ((bins->starts_late && x < bins->first_x) || (bins->stops_early && x > bins->last_x))
        return 0;
    const struct profdb_cost_bin *above = bins->items;
    while (above + 1 < bins->items + bins->count && above->x < x)
        above++;
    if (above == bins->items || above->x <= x)
        return exp(above->y);
    const struct profdb_cost_bin *below = above - 1;
    return exp(below->y + (above->y - below->y) * (x - below->x) / (above->x - below->x));
}
