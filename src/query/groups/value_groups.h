/* Groups the selected calls by the value of the question's key, in bounded memory, with exact
 * percentiles. It sorts the groups that the question's cut keeps, and adds up the others.
 *
 *     struct profdb_value_groups groups = {.calls.question = question, .rank = rank_by_total};
 *     PROFDB_TRY(profdb_value_groups_make(&groups));
 *     for (int64_t i = 0; i < groups.shown; i++)
 *         PROFDB_TRY(profdb_row_sorter_take(&groups.rows, &row));
 *
 * Groups of equal rank come in the order of their first calls, or among very many calls or values,
 * in that of a hash. Either way the order is the same every time.
 */
#pragma once

#include "query/groups/statistics.h"
#include "query/groups/valued_calls.h"
#include "query/rows/row_sorter.h"

/* Set the first four members, and zero the rest. */
struct profdb_value_groups {
    struct profdb_valued_calls calls;
    /* It is given the `context` of `calls`, and a group's PROFDB_STATISTICS numbers. */
    struct profdb_rank (*rank)(void *context, struct profdb_group_value value,
                               const int64_t *statistics);
    bool ranks_by_single_calls; /* `rank` reads the statistics from MIN on */
    bool ties_by_value;         /* groups of equal rank come in the order of value_order.h */

    int64_t count, shown;
    struct profdb_row_sorter rows;     /* the statistics and canonical value of each shown group */
    int64_t others[PROFDB_STATISTICS]; /* set if some groups are not shown */
};

profdb_error *profdb_value_groups_make(struct profdb_value_groups *groups);
void profdb_value_groups_cleanup(struct profdb_value_groups *groups);
