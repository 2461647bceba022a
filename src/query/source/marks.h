/* The marks with which the sources of calls tell a scan's matches apart. */
#pragma once

#include "query/scan/scan.h"

enum {
    PROFDB_MARK_SELECTED = 1 << 0,
    PROFDB_MARK_EXCLUDED = 1 << 1,
    PROFDB_MARK_HIDDEN = 1 << 2,
    PROFDB_MARK_SPLIT = 1 << 3,      /* it may have the key of `split` */
    PROFDB_MARK_KEY_HOLDER = 1 << 4, /* it may have a key that is inherited */
    PROFDB_MARK_SUMMED = 1 << 5,     /* it may have the key of `sum` */
    PROFDB_MARK_ANY = 1 << 6,        /* every call has it */
    PROFDB_MARK_UNDER = 1 << 7,   /* shifted further for each `under` that has a mark of its own */
    PROFDB_MOST_UNDER_MARKS = 24, /* what 31 bits have room for */
};

/* A selector that is decided by a call's stack can be tried on a frame that is made from a path. So
 * its calls are sought only with `even_by_stack`. */
static inline profdb_error *profdb_scan_seek_all(struct profdb_scan *scan,
                                                 const struct profdb_selectors *list,
                                                 bool even_by_stack, uint32_t mark)
{
    for (size_t i = 0; i < list->count; i++)
        if (even_by_stack || list->items[i]->by_own_values)
            PROFDB_TRY(profdb_matcher_add(&scan->matcher, list->items[i], NULL, mark));
    return NULL;
}

/* Seeks the calls that may have the question's keys, for the marks that are `wanted` among SPLIT,
 * KEY_HOLDER and SUMMED. An inherited key can be read on any frame, once its holders have come. */
static inline profdb_error *profdb_scan_seek_keys(struct profdb_scan *scan, uint32_t wanted)
{
    const struct profdb_question *question = scan->question;
    const struct profdb_key *split = &question->split;
    struct profdb_matcher *matcher = &scan->matcher;
    if (wanted & PROFDB_MARK_SPLIT && profdb_key_is_per_call(split) && !split->own_holders)
        PROFDB_TRY(profdb_matcher_add_functions(matcher, split->holders, PROFDB_MARK_SPLIT));
    for (size_t i = 0; wanted & PROFDB_MARK_KEY_HOLDER && i < question->inherited.count; i++)
        PROFDB_TRY(profdb_matcher_add_functions(matcher, question->inherited.items[i]->own_holders,
                                                PROFDB_MARK_KEY_HOLDER));
    return wanted & PROFDB_MARK_SUMMED && question->sum.holders
               ? profdb_matcher_add_functions(matcher, question->sum.holders, PROFDB_MARK_SUMMED)
               : NULL;
}
