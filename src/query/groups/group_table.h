/* Groups calls by value, in bounded memory whatever the number of values.
 *
 *     PROFDB_TRY(profdb_group_table_add(table, chunk));
 *     PROFDB_TRY(profdb_group_table_visit(table, task, &visitor));
 *
 * The first few ten thousand values are grouped in memory. Calls with any other value are split by
 * its hash into partitions in a temporary file, and each partition is later grouped in the same
 * way. So all the calls of a value are added up at one time, and nothing is merged.
 */
#pragma once

#include "query/groups/statistics.h"

struct profdb_group_table;

profdb_error *profdb_group_table_new(const char *folder, bool of_single_calls,
                                     struct profdb_group_table **table);
void profdb_group_table_free(struct profdb_group_table *table);
PROFDB_DEFINE_CLEANUP(group_table, struct profdb_group_table *, profdb_group_table_free)

/* Adds the calls of an ended chunk. */
profdb_error *profdb_group_table_add(struct profdb_group_table *table, struct profdb_text chunk);

/* Whether more than `count` groups are known to exist. */
bool profdb_group_table_exceeds(const struct profdb_group_table *table, int64_t count);

struct profdb_group_visitor {
    /* Sees every group's sums, and says whether its percentiles are worth finding. */
    profdb_error *(*choose)(void *context, struct profdb_group_value value,
                            const struct profdb_group_sums *sums, bool *wanted);
    /* Is given each chosen group, with its PROFDB_STATISTICS numbers. */
    profdb_error *(*take)(void *context, struct profdb_group_value value, int64_t *statistics);
    void *context;
};

/* Call it once. */
profdb_error *profdb_group_table_visit(struct profdb_group_table *table, struct profdb_task *task,
                                       const struct profdb_group_visitor *visitor);
