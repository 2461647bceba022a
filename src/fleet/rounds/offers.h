/* The metrics that each file offers, and the choice of one for the whole fleet.
 *
 * If every file has the latest run's first metric, that is the one, as it is in a single file.
 * Otherwise it is the one that most files have, so that a stray file does not decide for the rest.
 */
#pragma once

#include "base/message.h"
#include "query/data/dataset.h"

/* One metric of one file's chosen runs. Its texts point into the message that it came from. */
struct profdb_offer {
    size_t file;
    struct profdb_text name, unit;
    enum profdb_run_kind kind; /* of the run that records least */
    size_t first_in;           /* the latest run whose first metric it is, from 1; 0 if none */
    bool in_all_runs, rounded, uncounted, beside_calls;
};

/* An array, by file. */
struct profdb_offers {
    struct profdb_offer *items;
    size_t count;
    size_t capacity;
};

/* Writes those of some runs. Under `sum`, that attribute is the only one. */
profdb_error *profdb_offers_put(profdb *db, const struct profdb_query *query,
                                struct profdb_run_set *runs, struct profdb_buffer *out);

profdb_error *profdb_offers_take(struct profdb_offers *offers, size_t file,
                                 struct profdb_message *message);

/* Keeps only those that agree with the chosen one, at most one for each file. `name` may be NULL.
 * In a history, a file need not have the metric in all its runs. */
profdb_error *profdb_offers_choose(struct profdb_offers *offers, const char *name,
                                   bool for_history);

/* Appends "wall (ns), cpu (ns)" for those that a message has. */
profdb_error *profdb_offers_describe(struct profdb_message message, struct profdb_buffer *out);
