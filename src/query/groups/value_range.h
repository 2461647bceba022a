/* What the numeric values of a question's key look like, from which buckets are chosen.
 *
 *     PROFDB_AUTO(value_range) struct profdb_value_range range = {0};
 *     PROFDB_TRY(profdb_value_range_measure(question, &range));
 */
#pragma once

#include "base/message.h"
#include "query/question/question.h"

enum {
    PROFDB_WIDEST_EXPONENT = 300 /* keeps every bound within a double */
};

/* A zeroed range has no values. */
struct profdb_value_range {
    struct profdb_buffer least, most;
    double low, high;      /* the same two, as doubles */
    double least_positive; /* 0 if there is none */
    double sum, count;
    bool fractions;
};

void profdb_value_range_cleanup(struct profdb_value_range *range);

/* Whether a value as people write it is a number that a range can hold. */
bool profdb_value_range_read(struct profdb_text value, double *number);

/* Adds the values of the selected calls. */
profdb_error *profdb_value_range_measure(struct profdb_question *question,
                                         struct profdb_value_range *range);

/* Writes it for another process, which adds it to the one that it has. */
void profdb_value_range_put(const struct profdb_value_range *range, struct profdb_buffer *out);
profdb_error *profdb_value_range_take(struct profdb_value_range *range,
                                      struct profdb_message *message);
