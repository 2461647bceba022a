/* The gate for CI: which rows of a flat comparison have grown by too much.
 *
 *     PROFDB_TRY(profdb_gate_parse(&query, &gate));
 *     PROFDB_TRY(profdb_gate_apply(&gate, &comparison));
 */
#pragma once

#include "query/compare/comparison.h"

struct profdb_gate {
    int64_t allowed;   /* growth, in millionths of a percent */
    const char *noise; /* the floor, as it was spelt */
    int64_t regressions;
    struct profdb_intern notes;
};

/* Fills a zeroed gate from `fail_above` and `noise`. */
profdb_error *profdb_gate_parse(const struct profdb_query *query, struct profdb_gate *gate);
void profdb_gate_cleanup(struct profdb_gate *gate);

/* Marks the nodes that have regressed. It is an error if nothing was selected to judge. */
profdb_error *profdb_gate_apply(struct profdb_gate *gate, struct profdb_comparison *flat);
