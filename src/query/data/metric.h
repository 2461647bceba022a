/* The metric that a question measures by: all that reports need to know of it.
 *
 *     PROFDB_TRY(profdb_metric_find(db, run, "cpu", &of_run));
 *     if (!of_run.name || !profdb_metric_merge(&of_all, &of_run)) ... the runs do not agree ...
 *
 * Runs may store one count in different fractions. Their merged metric has the smallest.
 */
#pragma once

#include "base/intern.h"
#include "base/unit.h"
#include "query/data/run_set.h"

enum profdb_metric_source {
    PROFDB_METRIC_OF_STACKS, /* only sums are stored, for each stack or edge */
    PROFDB_METRIC_OF_WALL,   /* each call's `duration` and `self` */
    PROFDB_METRIC_OF_CPU,    /* each call's `cpu` and `self_cpu`, which a call may lack */
};

/* A zeroed metric is none. */
struct profdb_metric {
    char *name;
    char *unit;
    enum profdb_scale scale;
    int fraction_digits; /* 0 for "count" and 3 for "thousandths"; -1 for a unit of another kind */
    enum profdb_metric_source source;
};

void profdb_metric_cleanup(struct profdb_metric *metric);

/* Fills a zeroed metric with the run's of that name, or with its first if `name` is NULL, and notes
 * it in the run. The metric stays zeroed if the run has none of that name. */
profdb_error *profdb_metric_find(profdb *db, struct profdb_run *run, const char *name,
                                 struct profdb_metric *metric);

/* The error for a run that has no metric of that name, with those that it has. */
profdb_error *profdb_metric_missing(profdb *db, int64_t run, const char *name);

/* Says whether costs of the two can be added, which they can if `merged` is none. If so, they are
 * swapped where that leaves `merged` with the smaller unit. */
bool profdb_metric_merge(struct profdb_metric *merged, struct profdb_metric *other);

/* Converts a cost as the run stores it to the unit of a metric that the run's was merged into. */
profdb_error *profdb_metric_convert(const struct profdb_metric *metric,
                                    const struct profdb_run *run, int64_t *cost);

/* Fills an empty table with the names of the metrics that all the runs have, the default first. */
profdb_error *profdb_metric_names(profdb *db, const struct profdb_run_set *runs,
                                  struct profdb_intern *names);
