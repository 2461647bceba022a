/* What each report should say of a history, worked out the slow way and with none of the engine's
 * code: write down each call's stack, rewrite it, and add the call's self cost where it ends.
 */
#pragma once

#include "history.h"

/* A selector, with its meaning spelt out. */
struct meaning {
    const char *text;
    const char *names; /* of the functions that it admits, one letter each */
    bool (*test)(const struct call *call);
};

enum report {
    TOP,
    TREE,
    CALLERS,
    FLAT_CALLERS,
    BREAKDOWN,
    CALLS,
    REPORTS
};
enum key {
    NO_KEY,
    KEY_N,
    KEY_TAG,
    KEY_LIBRARY,
    KEYS
};

struct problem {
    enum report report;
    const struct meaning *selector, *under[2], *exclude[2], *hide[2]; /* each may be NULL */
    enum key key; /* to split or break down by */
    enum profdb_level by;
    enum profdb_sort sort;
    bool fold, cpu;
    int thread;   /* 0 for all */
    int from, to; /* `to` is 0 for no window */
    int percent, depth, limit;
    bool sampled; /* the run has no single calls */
};

/* The columns that `solve` gives, for columns_text. */
const char *columns_of(enum report report);

/* NULL for a breakdown with equal rows, whose order is left open. */
const char *solve(struct fixture *fixture, const struct history *history,
                  const struct problem *problem, int *scope_total);
