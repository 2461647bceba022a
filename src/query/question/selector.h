/* Selectors: names and conditions, joined by `and`, `or`, `not` and parentheses.
 *
 *     PROFDB_TRY(profdb_selector_parse(snapshot, "parse and not size>1000", NULL, &selector));
 *     if (profdb_selector_matches(selector, frame)) ...
 *
 * Parsing multiplies the parentheses out, into alternatives that each need all of some conditions.
 * What depends on the function alone is decided then too.
 */
#pragma once

#include "query/question/condition.h"

/* The sets of functions here are arrays with a flag for each. */
struct profdb_alternative {
    bool *named;                       /* those that meet what is asked of names */
    bool *admits;                      /* those of which some call could match */
    PROFDB_ARRAY(uint32_t) conditions; /* indexes into the selector's */
    int64_t least_duration;            /* no shorter call matches */
};

/* An array. */
struct profdb_alternatives {
    struct profdb_alternative *items;
    size_t count;
    size_t capacity;
};

void profdb_alternatives_cleanup(struct profdb_alternatives *alternatives);

/* One that has only `admits` is whole: it selects by function. */
struct profdb_selector {
    bool *named, *admits;   /* over all the alternatives */
    int64_t least_duration; /* likewise */
    bool per_call;          /* there is a condition on single calls */
    bool by_own_values;     /* one of those is on the call's own attributes or times */
    bool inherits;          /* one of those is on `^KEY` */
    PROFDB_ARRAY(struct profdb_condition) conditions;
    struct profdb_alternatives alternatives;
};

/* `narrowing` is NULL, or a second selector that a call must match too. */
profdb_error *profdb_selector_parse(const struct profdb_snapshot *snapshot, const char *text,
                                    const char *narrowing, struct profdb_selector **selector);
void profdb_selector_free(struct profdb_selector *selector);
PROFDB_DEFINE_CLEANUP(selector, struct profdb_selector *, profdb_selector_free)

bool profdb_selector_matches_call(struct profdb_selector *selector,
                                  const struct profdb_frame *frame);

/* Matching can run out of memory. Call profdb_selector_check once, after the last match. */
static inline bool profdb_selector_matches(struct profdb_selector *selector,
                                           const struct profdb_frame *frame)
{
    return selector->admits[frame->function] &&
           (!selector->per_call || profdb_selector_matches_call(selector, frame));
}

profdb_error *profdb_selector_check(const struct profdb_selector *selector);
