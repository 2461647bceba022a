/* Walks a question's selected calls, and gives each with the value of the question's key, or
 * the combination of those of its keys.
 *
 *     struct profdb_valued_calls calls = {.question = question};
 *     PROFDB_TRY(profdb_valued_calls_walk(&calls, add_chunk, context));
 *
 * A call comes after the calls beneath it. Where there are many, the consumer runs on another
 * thread while the walk goes on, so it must not use the question or its database.
 */
#pragma once

#include "query/groups/call_chunk.h"
#include "query/question/question.h"

/* Replaces the first key's value with the name of its group, which lasts until the next call. */
typedef void profdb_regrouper(void *context, struct profdb_group_value *value);

struct profdb_valued_calls {
    struct profdb_question *question;
    profdb_regrouper *regroup; /* may be NULL */
    void *context;             /* for `regroup` */
    /* If it is set, a call's value is only whether that has it: the integer 1 or 0. */
    const struct profdb_value_set *shown;

    /* The walk sets these. */
    int64_t total; /* the cost of the scope */
    bool overlaps; /* a call is beneath one with another value */
};

profdb_error *profdb_valued_calls_walk(struct profdb_valued_calls *calls,
                                       profdb_chunk_consumer *consume, void *context);
