/* What each report should say of a history, worked out the slow way and with none of the engine's
 * code: write down each call's stack, rewrite it, and add the call's self cost where it ends.
 * The time that this takes follows the number of calls times their depth.
 */
#pragma once

#include "history.h"

/* A selector, with its meaning spelt out. */
struct meaning {
    const char *text;
    const char *names; /* the first letters of the functions that it admits; NULL for all */
    bool (*test)(const struct call *call);
};

enum report {
    TOP,
    TREE,
    CALLERS,
    FLAT_CALLERS,
    BREAKDOWN,
    CALLS,
    BACKTRACE,
    CSV_EXPORT,
    REPEATS,
    REPORTS
};
enum key {
    NO_KEY,
    KEY_N,
    KEY_TAG,
    KEY_INHERITED_N,
    KEY_THREAD,
    KEY_LIBRARY,
    KEY_SERIAL,
    KEYS
};

extern const char *const key_names[KEYS];

struct problem {
    enum report report;
    const struct meaning *selector, *under[2], *exclude[2], *hide[2],
        *within;  /* each may be NULL */
    int repeats;  /* how many more times the first `under` is given */
    enum key key; /* to split or break down by */
    enum key more_keys[2];
    enum profdb_level by;
    enum profdb_sort sort;
    const char *sum;    /* NULL, "n" or "i0" */
    int thread;         /* 0 for all */
    int from, to;       /* `to` is 0 for no window */
    int percent, least; /* two forms of `min`: a share, or else ns */
    int depth, limit;
    bool fold, cpu;
    bool sampled; /* the run has no single calls */
};

/* The columns that `solve` gives, for columns_text. An export has no such thing. */
const char *columns_of(enum report report);

/* Fills `text`. An export gives its lines, each with only the id, the times, the depth and the
 * parent. Says false for a breakdown with equal rows, whose order is left open. */
bool solve(const struct history *history, const struct problem *problem, struct profdb_buffer *text,
           int64_t *scope_total);
