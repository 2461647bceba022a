#include "query/question/figures.h"

/* The figure that `sort` names; the total by default. */
static int64_t sort_key(const struct profdb_figures *figures, enum profdb_sort sort)
{
    if (sort == PROFDB_SORT_SELF)
        return figures->self;
    return sort == PROFDB_SORT_CALLS ? figures->calls : figures->total;
}

int profdb_figures_compare(const struct profdb_figures *a, const struct profdb_figures *b,
                           enum profdb_sort sort)
{
    const enum profdb_sort order[] = {sort, PROFDB_SORT_TOTAL, PROFDB_SORT_SELF, PROFDB_SORT_CALLS};
    for (size_t i = 0; i < PROFDB_COUNT(order); i++) {
        int64_t left = sort_key(a, order[i]), right = sort_key(b, order[i]);
        if (left != right)
            return left > right ? -1 : 1;
    }
    return 0;
}

int64_t profdb_mean(int64_t cost, int64_t calls)
{
    if (cost == PROFDB_UNKNOWN || calls <= 0)
        return PROFDB_UNKNOWN;
    int64_t size = cost < 0 ? -cost : cost, rest = size % calls;
    int64_t mean = size / calls + (rest >= calls - rest);
    return cost < 0 ? -mean : mean;
}

profdb_error *profdb_marked_figures_add(struct profdb_marked_figures *sum,
                                        const struct profdb_marked_figures *term)
{
    sum->calls_estimated |= term->calls_estimated;
    sum->self_estimated |= term->self_estimated;
    sum->total_estimated |= term->total_estimated;
    return profdb_figures_add(&sum->figures, &term->figures);
}
