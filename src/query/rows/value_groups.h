/* Groups the selected calls by the value of the question's key, in bounded memory, with exact
 * percentiles.
 *
 *     PROFDB_TRY(profdb_value_groups_new(question, NULL, NULL, &grouping));
 *     PROFDB_TRY(profdb_value_groups_visit(grouping, add_row, context));
 *
 * Values are those of profdb_key_canonical. A batch of calls is grouped in memory; if there is more
 * than one, each is spilled to a spool, in which a group's pieces come together by fingerprint.
 */
#pragma once

#include "query/question/question.h"

/* 96 bits of hash. Among a hundred million values, two agree about once in 10^13 tries. */
struct profdb_fingerprint {
    uint64_t high;
    uint32_t low;
};

struct profdb_fingerprint profdb_fingerprint_of(struct profdb_text value);

/* What is known of a group, as an array of numbers. From MIN on they describe the totals of its
 * single calls, and are unknown where the run has none. */
enum profdb_statistic {
    PROFDB_STATISTIC_CALLS,
    PROFDB_STATISTIC_SELF,
    PROFDB_STATISTIC_TOTAL,
    PROFDB_STATISTIC_MIN,
    PROFDB_STATISTIC_MEAN,
    PROFDB_STATISTIC_P50,
    PROFDB_STATISTIC_P95,
    PROFDB_STATISTIC_P99,
    PROFDB_STATISTIC_MAX,
    PROFDB_STATISTICS,
};

struct profdb_value_groups;

/* Rewrites a value as the name of its group. */
typedef void profdb_regrouper(void *context, struct profdb_buffer *value);

/* Walks the question's calls. `regroup` may be NULL. */
profdb_error *profdb_value_groups_new(struct profdb_question *question, profdb_regrouper *regroup,
                                      void *context, struct profdb_value_groups **grouping);
void profdb_value_groups_free(struct profdb_value_groups *grouping);
PROFDB_DEFINE_CLEANUP(value_groups, struct profdb_value_groups *, profdb_value_groups_free)

/* The cost of the scope. */
int64_t profdb_value_groups_total(const struct profdb_value_groups *grouping);

/* Whether a call of one group is beneath a call of another. */
bool profdb_value_groups_overlaps(const struct profdb_value_groups *grouping);

typedef profdb_error *profdb_group_visitor(void *context, struct profdb_text value,
                                           int64_t *statistics);

/* Visits each group. Call it once. */
profdb_error *profdb_value_groups_visit(struct profdb_value_groups *grouping,
                                        profdb_group_visitor *visit, void *context);

/* Whether groups can be merged without another walk. */
bool profdb_value_groups_can_merge(const struct profdb_value_groups *grouping);

/* The statistics of all the groups that `chosen` accepts, as one. */
profdb_error *profdb_value_groups_merge(struct profdb_value_groups *grouping,
                                        bool (*chosen)(const void *context,
                                                       struct profdb_text value),
                                        const void *context, int64_t *statistics);
