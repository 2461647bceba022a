/* The steps of `breakdown` without a key, between which a fleet adds up the counts of its files. */
#pragma once

#include "query/question/question.h"

struct profdb_key_usage {
    uint32_t key;
    int64_t calls;
    int64_t numeric; /* those of them whose value reads as a number */
};

/* A zeroed struct has no keys. */
struct profdb_key_usages {
    struct profdb_intern keys;
    PROFDB_ARRAY(struct profdb_key_usage) usages;
    struct profdb_buffer key, plain;
    int64_t calls; /* that the current frame stands for */
};

void profdb_key_usages_cleanup(struct profdb_key_usages *counts);

profdb_error *profdb_key_usages_add(struct profdb_key_usages *counts, struct profdb_text key,
                                    int64_t calls, int64_t numeric);

/* Fails if the query has options that only a key gives a meaning. */
profdb_error *profdb_key_usages_check(const struct profdb_query *query);

/* Adds the keys of the selected calls. */
profdb_error *profdb_key_usages_count(struct profdb_question *question,
                                      struct profdb_key_usages *counts);

/* Afterwards, nothing more can be added. */
profdb_error *profdb_key_usages_result(const struct profdb_question *question,
                                       struct profdb_key_usages *counts, profdb_result **result);
