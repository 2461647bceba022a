/* The figures of a row, their order, and the cuts that leave rows out. */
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

PROFDB_MUST_CHECK static inline profdb_error *profdb_figures_add(struct profdb_figures *sum,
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

struct profdb_cut {
    int64_t share; /* in billionths of a percent of the scope; 0 if `least` was given, or neither */
    int64_t least; /* the smallest total that is kept */
    int64_t depth; /* INT64_MAX for no cut */
    int64_t limit; /* likewise */
};

/* Reads the query's min, depth and limit. `unit` is the metric's. */
PROFDB_MUST_CHECK profdb_error *profdb_cut_parse(const struct profdb_query *query, const char *unit,
                                                 struct profdb_cut *cut);

/* Turns a share into `least`, once the cost of the scope is known. */
void profdb_cut_settle(struct profdb_cut *cut, int64_t scope_total);

/* Whether a row is large enough. A negative cost counts by its size. */
static inline bool profdb_cut_keeps(const struct profdb_cut *cut, int64_t total)
{
    return (total == PROFDB_UNKNOWN ? 0 : total < 0 ? -total : total) >= cut->least;
}

/* The name of the row that stands for `count` others. */
struct profdb_others_name {
    char text[40];
};
const char *profdb_cut_others_name(struct profdb_others_name *name, int64_t count);

/* A time such as "1.5ms" in nanoseconds, which a bare number also is. */
bool profdb_parse_duration(struct profdb_text text, int64_t *nanoseconds);
