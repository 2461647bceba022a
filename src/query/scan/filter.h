/* Tries one alternative of a selector on the calls of a list, a column at a time.
 *
 *     profdb_filter_begin(&filter, snapshot, selector, 0);
 *     if (profdb_filter_may_pass(&filter, &list->pack.header.most))
 *         PROFDB_TRY(profdb_filter_apply(&filter, list, &indexes));
 *
 * A condition on an attribute is decided once for each template, unless it depends on an integer.
 * One on an inherited key passes every call, since only a walk knows what a call inherits.
 */
#pragma once

#include "query/question/selector.h"
#include "query/scan/call_list.h"

/* A value below which calls do not matter. */
struct profdb_floor {
    enum profdb_pack_column column; /* one that has maxima */
    int64_t least;                  /* PROFDB_UNKNOWN while there is none */
    double kept_share;              /* calls whose profdb_uniform_hash is less pass all the same */
};

/* An array of places in a list, in rising order. */
struct profdb_indexes {
    uint32_t *items;
    size_t count;
    size_t capacity;
};

struct profdb_filter {
    struct profdb_selector *selector;             /* NULL passes every call */
    const struct profdb_alternative *alternative; /* NULL where it selects by function alone */
    const struct profdb_floor *floor;             /* may be NULL; it may rise between lists */
    const bool *named;                            /* the functions that pass; NULL if all do */
    int64_t first_id, last_id;                    /* no call outside them passes */
    PROFDB_ARRAY(uint8_t) verdicts;               /* scratch, by template or by path */
};

/* How many filters a selector needs, which may be NULL. */
static inline size_t profdb_filter_count(const struct profdb_selector *selector)
{
    return selector && selector->per_call ? selector->alternatives.count : 1;
}

/* Fills a zeroed filter, but for its floor, as one of those. The selector is borrowed. */
void profdb_filter_begin(struct profdb_filter *filter, const struct profdb_snapshot *snapshot,
                         struct profdb_selector *selector, size_t which);
void profdb_filter_cleanup(struct profdb_filter *filter);

/* The column of a key from `duration` to `@id`. */
enum profdb_pack_column profdb_filter_column(enum profdb_key_kind kind);

/* Whether maxima can rule anything out. */
bool profdb_filter_is_bounded(const struct profdb_filter *filter);
bool profdb_filter_may_pass(const struct profdb_filter *filter, const struct profdb_maxima *most);

/* Keeps those of the indexes whose calls pass. */
profdb_error *profdb_filter_apply(struct profdb_filter *filter, struct profdb_call_list *list,
                                  struct profdb_indexes *indexes);
