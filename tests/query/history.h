/* Small random call histories, with recursion, several threads and attributes. */
#pragma once

#include "support/fixture.h"

enum {
    MOST_CALLS = 90,
    FUNCTIONS = 6,
    ABSENT = -1,
};

struct function {
    const char *name, *file, *library; /* the last two may be NULL */
};

extern const struct function functions[FUNCTIONS];

struct call {
    int parent; /* ABSENT for a root */
    int thread; /* from 1 */
    int function;
    int start, end, cpu; /* ns */
    int n;               /* the attribute `n`: a digit, or ABSENT */
    int tag;             /* the attribute `in.tag`: 'x', 'y' or ABSENT */
    int64_t id;          /* once it is imported */
};

/* In pre-order, thread by thread. Every function and key occurs, and the first call starts at 0. */
struct history {
    struct call calls[MOST_CALLS];
    int count;
    int threads;
    int end;
};

/* From 0 up to but not including `bound`. */
int draw(uint64_t *seed, int bound);

void invent_history(uint64_t *seed, struct history *history);

/* As trace event JSON, in shuffled order. Sets the calls' ids. */
void import_history(struct fixture *fixture, uint64_t *seed, struct history *history);

/* As a run of kind `stacks`, with one sample for each call. */
void import_history_as_stacks(struct fixture *fixture, const struct history *history);
