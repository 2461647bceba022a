/* The figures of a row: its calls, self cost and total cost. */
#pragma once

#include "base/number.h"

#include <profdb/report.h>

/* Each is PROFDB_UNKNOWN until something that was recorded is added to it. */
struct profdb_figures {
    int64_t calls;
    int64_t self;
    int64_t total;
};

#define PROFDB_NO_FIGURES ((struct profdb_figures){PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN})

static inline profdb_error *profdb_figures_add(struct profdb_figures *sum,
                                               const struct profdb_figures *term)
{
    PROFDB_TRY(profdb_number_add(&sum->calls, term->calls));
    PROFDB_TRY(profdb_number_add(&sum->self, term->self));
    return profdb_number_add(&sum->total, term->total);
}

/* Negative if `a` comes first: the larger by `sort`, then by total, self and calls. */
int profdb_figures_compare(const struct profdb_figures *a, const struct profdb_figures *b,
                           enum profdb_sort sort);

/* Rounded to the nearest integer. Unknown if either is, or if there are no calls. */
int64_t profdb_mean(int64_t cost, int64_t calls);

/* A row's figures, and which of them are estimates. */
struct profdb_marked_figures {
    struct profdb_figures figures;
    bool calls_estimated, self_estimated, total_estimated;
};

profdb_error *profdb_marked_figures_add(struct profdb_marked_figures *sum,
                                        const struct profdb_marked_figures *term);
