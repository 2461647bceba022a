/* The steps of `breakdown`, between which a fleet groups the calls in its own way.
 *
 *     PROFDB_TRY(profdb_breakdown_new(question, &range, &breakdown));
 *     PROFDB_TRY(profdb_value_groups_make(&breakdown->groups));
 *     PROFDB_TRY(profdb_breakdown_result(&breakdown, result));
 */
#pragma once

#include "query/groups/buckets.h"
#include "query/groups/value_groups.h"

struct profdb_breakdown {
    struct profdb_question *question;
    struct profdb_buckets buckets;
    uint32_t range; /* with buckets, a group's value is the bytes of the number of its range */
    struct profdb_value_groups groups; /* `count` and `shown` fall as the rows are read */
    struct profdb_buffer name, array, scratch;
    struct profdb_others_name others_name;
};

/* Fails if the question's options cannot be honoured. */
profdb_error *profdb_breakdown_check(const struct profdb_question *question);

/* `values` matters only under `buckets`. It sets `*breakdown` as soon as there is something to
 * free. */
profdb_error *profdb_breakdown_new(struct profdb_question *question,
                                   const struct profdb_value_range *values,
                                   struct profdb_breakdown **breakdown);
void profdb_breakdown_free(void *context);
PROFDB_DEFINE_CLEANUP(breakdown, struct profdb_breakdown *, profdb_breakdown_free)

/* Makes the result, which takes the breakdown. */
profdb_error *profdb_breakdown_result(struct profdb_breakdown **breakdown, profdb_result **result);
