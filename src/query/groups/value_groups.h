/* Groups the selected calls by the value of the question's key, in bounded memory, with exact
 * percentiles. It sorts the groups that the question's cut keeps, and adds up the others.
 *
 *     struct profdb_value_groups groups = {.calls.question = question, .rank = rank_by_total};
 *     PROFDB_TRY(profdb_value_groups_make(&groups));
 *     for (int64_t i = 0; i < groups.shown; i++)
 *         PROFDB_TRY(profdb_row_sorter_take(&groups.rows, &row));
 *
 * Groups of equal rank come in the order of their values or, among very many, in that of a hash.
 * Neither depends on the order of the calls, so a fleet gives what one file does.
 */
#pragma once

#include "query/groups/group_table.h"
#include "query/groups/valued_calls.h"
#include "query/rows/row_sorter.h"

/* Set the first four members, and zero the rest. */
struct profdb_value_groups {
    struct profdb_valued_calls calls;
    /* It is given the `context` of `calls`, and a group's PROFDB_STATISTICS numbers. */
    struct profdb_rank (*rank)(void *context, struct profdb_group_value value,
                               const int64_t *statistics);
    bool ranks_by_single_calls; /* `rank` reads the statistics from MIN on */
    bool ties_by_value; /* groups of equal rank come in the order of value_order.h, however many */

    int64_t count, shown;
    struct profdb_spool *chosen;   /* the groups that may be shown, as encoded rows; may be NULL */
    struct profdb_row_sorter rows; /* the statistics and canonical value of each shown group */
    int64_t others[PROFDB_STATISTICS]; /* set if some groups are not shown */
};

profdb_error *profdb_value_groups_make(struct profdb_value_groups *groups);
void profdb_value_groups_cleanup(struct profdb_value_groups *groups);

/* The steps of that, for calls that several processes have grouped. This one counts the groups of a
 * table, whose scope costs `calls.total`, and adds to `chosen`. */
profdb_error *profdb_value_groups_choose(struct profdb_value_groups *groups,
                                         struct profdb_group_table *table);

/* Adds the payload of a record of another's `chosen`. */
profdb_error *profdb_value_groups_add(struct profdb_value_groups *groups, struct profdb_text row);

/* Fills `rows` from `chosen`, once `count` and `shown` are those of all the groups. */
profdb_error *profdb_value_groups_sort(struct profdb_value_groups *groups);
