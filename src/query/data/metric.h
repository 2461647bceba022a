/* The metric that a question measures by: all that reports need to know of it.
 *
 *     PROFDB_TRY(profdb_metric_find(db, run, "cpu", NULL, &of_run));
 *     if (!of_run.name || !profdb_metric_merge(&of_all, &of_run)) ... the runs do not agree ...
 *
 * Runs may store one count in different fractions. Their merged metric has the smallest.
 */
#pragma once

#include "base/intern.h"
#include "base/unit.h"
#include "query/data/run_set.h"
#include "store/packs/layout.h"

enum profdb_metric_source {
    PROFDB_METRIC_OF_STACKS, /* only sums are stored, for each stack or edge */
    PROFDB_METRIC_OF_WALL,   /* each call's `duration` and `self` */
    PROFDB_METRIC_OF_CPU,    /* each call's `cpu` and `self_cpu`, which a call may lack */
    PROFDB_METRIC_OF_NET,    /* each call's `net` and `self_net`, which are estimates */
    PROFDB_METRIC_OF_KEY,    /* an attribute of each call; totals must be added up */
};

/* A zeroed metric is none. */
struct profdb_metric {
    char *name;
    char *unit;
    enum profdb_scale scale;
    int fraction_digits; /* 0 for "count" and 3 for "thousandths"; -1 for a unit of another kind */
    enum profdb_metric_source source;
    bool rounded; /* an attribute has values with more than `fraction_digits` */
};

/* The columns of packs that hold a call's self cost and its total. An attribute has none, and gets
 * those of wall time. */
static inline enum profdb_pack_column profdb_metric_self_column(const struct profdb_metric *metric)
{
    return metric->source == PROFDB_METRIC_OF_CPU   ? PROFDB_PACK_SELF_CPU
           : metric->source == PROFDB_METRIC_OF_NET ? PROFDB_PACK_SELF_NET
                                                    : PROFDB_PACK_SELF;
}

static inline enum profdb_pack_column profdb_metric_total_column(const struct profdb_metric *metric)
{
    return metric->source == PROFDB_METRIC_OF_CPU   ? PROFDB_PACK_CPU
           : metric->source == PROFDB_METRIC_OF_NET ? PROFDB_PACK_NET
                                                    : PROFDB_PACK_DURATION;
}

void profdb_metric_cleanup(struct profdb_metric *metric);

/* Replaces the name and the unit, and what follows from that. */
profdb_error *profdb_metric_set(struct profdb_metric *metric, struct profdb_text name,
                                struct profdb_text unit);

/* Fills a zeroed metric with the run's of that name, or with its first if `name` is NULL, and notes
 * it in the run. `sum` is NULL, or an attribute to measure by instead. The metric stays zeroed if
 * the run has none of that name, or has no single calls to take the attribute from. */
profdb_error *profdb_metric_find(profdb *db, struct profdb_run *run, const char *name,
                                 const char *sum, struct profdb_metric *metric);

/* For a query that names no metric: sets `*name` to "wall" if that is the default of some of the
 * runs, and `net` that of others. */
profdb_error *profdb_metric_in_common(profdb *db, const struct profdb_run_set *runs,
                                      const char **name);

/* How the note starts that says of the metric `net` how much was taken off the runs. */
#define PROFDB_NET_NOTE "net is an estimate"

profdb_error *profdb_metric_net_note(profdb *db, const struct profdb_run_set *runs,
                                     struct profdb_buffer *note);

/* The error for a run in which that found none. */
profdb_error *profdb_metric_missing(profdb *db, const struct profdb_run *run, const char *name,
                                    const char *sum);

/* Adds a note that names the runs which lack the attribute that is summed, if any do. */
profdb_error *profdb_metric_note_lacking(const struct profdb_metric *metric,
                                         const struct profdb_run_set *runs,
                                         struct profdb_intern *notes);

/* Says whether costs of the two can be added, which they can if `merged` is none. If so, they are
 * swapped where that leaves `merged` with the smaller unit. */
bool profdb_metric_merge(struct profdb_metric *merged, struct profdb_metric *other);

/* Converts a cost as the run stores it to the unit of a metric that the run's was merged into. */
profdb_error *profdb_metric_convert(const struct profdb_metric *metric,
                                    const struct profdb_run *run, int64_t *cost);

/* Fills an empty table with the names of the metrics that all the runs have, the default first. */
profdb_error *profdb_metric_names(profdb *db, const struct profdb_run_set *runs,
                                  struct profdb_intern *names);
