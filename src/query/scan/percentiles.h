/* Finds the values that conditions such as `duration>p99` compare with: for each function, that
 * percentile of its calls in the question's runs, by nearest rank.
 *
 * They are exact, and found in bounded memory. Each pass over the calls counts the next few bits
 * of their values, and so narrows down the value of the wanted rank.
 */
#pragma once

#include "query/question/question.h"
#include "query/scan/filter.h"

/* Fills in the `thresholds` of the question's conditions that still lack them. */
profdb_error *profdb_percentiles_find(const struct profdb_question *question);

/* The question's conditions that compare with a percentile, from index 0; NULL past the last. */
struct profdb_condition *profdb_percentile_at(const struct profdb_question *question, size_t index,
                                              const struct profdb_selector **selector);

/* The search for one condition's percentiles. Each pass counts calls by the next bits of their
 * values. Counts add up, so a pass may go over many files. */
struct profdb_percentile_search {
    int64_t percentile;
    size_t count;    /* of functions, for each of which the next three have an item */
    bool *unsettled; /* the caller sets it for those that it wants */
    int64_t *values; /* of those that are settled */
    struct profdb_function_search *functions;
    struct profdb_floor floor;
    unsigned found_bits, digit_bits; /* by earlier passes, and by this one */
    PROFDB_ARRAY(int64_t) counters;
};

/* Fills a zeroed search. */
profdb_error *profdb_percentile_search_open(struct profdb_percentile_search *search,
                                            const struct profdb_condition *condition,
                                            size_t functions);
void profdb_percentile_search_cleanup(struct profdb_percentile_search *search);

static inline bool profdb_percentile_search_is_over(const struct profdb_percentile_search *search)
{
    return !memchr(search->unsettled, true, search->count);
}

profdb_error *profdb_percentile_search_begin_pass(struct profdb_percentile_search *search);

/* `numbers` is NULL, or the search's number for each of the question's functions. */
profdb_error *profdb_percentile_search_count(struct profdb_percentile_search *search,
                                             const struct profdb_question *question,
                                             const uint32_t *numbers);
void profdb_percentile_search_end_pass(struct profdb_percentile_search *search);

/* Between passes, writes how far it has come, for a search that was opened in the same way. */
void profdb_percentile_search_put(const struct profdb_percentile_search *search,
                                  struct profdb_buffer *out);
profdb_error *profdb_percentile_search_take(struct profdb_percentile_search *search,
                                            struct profdb_message *message);
