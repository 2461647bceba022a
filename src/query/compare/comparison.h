/* Two sides' answers to one question, matched row by row.
 *
 * Each run is asked for its flat profile or its tree. Rows that stand for the same function, under
 * the same parent, become one node, with each side's median. A run without the row counts as 0.
 * Two selections of the same runs are each asked once.
 */
#pragma once

#include "query/compare/function_match.h"
#include "query/compare/sides.h"
#include "query/question/question.h"

enum {
    PROFDB_WHOLE = 0 /* the node above the roots, whose total is the scope's */
};

struct profdb_compared {
    uint32_t parent;     /* always an earlier node */
    uint32_t matched_id; /* of its function; PROFDB_NONE for what a run's own answer had cut */
    struct profdb_figures sides[PROFDB_SIDES];
    size_t first_run[PROFDB_SIDES], run_count[PROFDB_SIDES]; /* its places in `by_run` */
    bool estimated;
    bool self_estimated;
    bool regressed;
};

/* Set the first three members, and zero the rest. */
struct profdb_comparison {
    profdb *db;
    struct profdb_run_set *runs; /* one set for each side */
    bool is_tree;

    bool of_selections; /* each side is one answer, for all its runs together */
    bool per_call; /* figures are for each outermost selected call, and calls are in thousandths */
    struct profdb_function_match match;
    PROFDB_ARRAY(struct profdb_compared) nodes;
    PROFDB_ARRAY(struct profdb_figures) by_run; /* of each run that has a node; not for trees */
    struct profdb_intern notes;
    struct profdb_metric metric;
    bool selects[PROFDB_SIDES]; /* at least half of the side's runs have a selected call */
    bool by_duration;           /* the new side has none, but calls are picked for being slow */
};

/* The query's cuts are not used. `selectors` is NULL, or has one for each side; only then is the
 * query's `run` used. */
profdb_error *profdb_comparison_load(struct profdb_comparison *comparison,
                                     const struct profdb_query *query,
                                     const char *const *selectors);
void profdb_comparison_cleanup(struct profdb_comparison *comparison);

/* A node's name and place, as its latest run has them. Each text is followed by a NUL. */
struct profdb_identity profdb_comparison_identity(const struct profdb_comparison *comparison,
                                                  uint32_t node);

/* New less old; PROFDB_UNKNOWN if either is, or if the difference does not fit. */
static inline int64_t profdb_change(int64_t old, int64_t now)
{
    int64_t change;
    bool known = old != PROFDB_UNKNOWN && now != PROFDB_UNKNOWN;
    return known && !__builtin_sub_overflow(now, old, &change) ? change : PROFDB_UNKNOWN;
}

static inline bool profdb_compared_has_totals(const struct profdb_compared *node)
{
    return node->sides[PROFDB_OLD].total != PROFDB_UNKNOWN &&
           node->sides[PROFDB_NEW].total != PROFDB_UNKNOWN;
}

/* The figure by which a node is judged: its total, or its self where a side has no totals. */
static inline int64_t profdb_compared_cost(const struct profdb_compared *node,
                                           enum profdb_side side)
{
    return profdb_compared_has_totals(node) ? node->sides[side].total : node->sides[side].self;
}

static inline int64_t profdb_compared_change(const struct profdb_compared *node)
{
    return profdb_change(profdb_compared_cost(node, PROFDB_OLD),
                         profdb_compared_cost(node, PROFDB_NEW));
}
