#include "query/scan/matcher.h"

static void close_function_lists(struct profdb_matcher *matcher)
{
    for (size_t i = 0; i < matcher->functions.count; i++) {
        profdb_call_list_cleanup(&matcher->functions.items[i].list);
        matcher->functions.items[i].looked_for = false;
    }
}

void profdb_matcher_cleanup(struct profdb_matcher *matcher)
{
    close_function_lists(matcher);
    for (size_t i = 0; i < matcher->filters.count; i++) {
        profdb_filter_cleanup(&matcher->filters.items[i].filter);
        profdb_selector_free(matcher->filters.items[i].owned);
    }
    profdb_stripe_cursor_cleanup(&matcher->cursor);
    free(matcher->filters.items);
    free(matcher->functions.items);
    free(matcher->matches.items);
    free(matcher->merged.items);
    free(matcher->indexes.items);
}

/* ---- Filters ---- */

static profdb_error *list_function(struct profdb_matcher *matcher, uint32_t function, uint32_t mark)
{
    size_t i = 0;
    while (i < matcher->functions.count && matcher->functions.items[i].function != function)
        i++;
    PROFDB_TRY(PROFDB_EXTEND(&matcher->functions, i + 1));
    matcher->functions.items[i].function = function;
    matcher->functions.items[i].marks |= mark;
    return NULL;
}

static profdb_error *list_functions(struct profdb_matcher *matcher, const bool *admits,
                                    uint32_t mark)
{
    size_t functions = matcher->cursor.context.paths.snapshot->functions.all.count;
    size_t listed = matcher->functions.count;
    for (size_t i = 0; admits && i < functions; i++)
        listed += admits[i];
    if (!admits || listed > PROFDB_MOST_LISTED) {
        matcher->unlisted |= mark;
        return NULL;
    }
    for (uint32_t i = 0; i < functions; i++)
        if (admits[i])
            PROFDB_TRY(list_function(matcher, i, mark));
    return NULL;
}

profdb_error *profdb_matcher_add(struct profdb_matcher *matcher, struct profdb_selector *selector,
                                 const struct profdb_floor *floor, uint32_t mark)
{
    for (size_t i = 0; i < profdb_filter_count(selector); i++) {
        PROFDB_TRY(PROFDB_PUSH(&matcher->filters,
                               (struct profdb_marked_filter){.filter.floor = floor, .mark = mark}));
        profdb_filter_begin(&PROFDB_LAST(&matcher->filters).filter,
                            matcher->cursor.context.paths.snapshot, selector, i);
    }
    matcher->marks |= mark;
    return list_functions(matcher, selector ? selector->admits : NULL, mark);
}

profdb_error *profdb_matcher_add_functions(struct profdb_matcher *matcher, const bool *functions,
                                           uint32_t mark)
{
    size_t count = matcher->cursor.context.paths.snapshot->functions.all.count;
    PROFDB_AUTO(selector) struct profdb_selector *selector = NULL;
    PROFDB_TRY(PROFDB_NEW(selector, .per_call = false));
    PROFDB_TRY(PROFDB_ALLOCATE(selector->admits, count));
    memcpy(selector->admits, functions, count);
    PROFDB_TRY(profdb_matcher_add(matcher, selector, NULL, mark));
    PROFDB_LAST(&matcher->filters).owned = PROFDB_MOVE(selector);
    return NULL;
}

uint32_t profdb_matcher_marks_of(const struct profdb_matcher *matcher,
                                 const struct profdb_frame *frame)
{
    uint32_t marks = 0;
    for (size_t i = 0; i < matcher->filters.count; i++) {
        struct profdb_selector *selector = matcher->filters.items[i].filter.selector;
        if (!selector || (selector->inherits ? selector->admits[frame->function]
                                             : profdb_selector_matches(selector, frame)))
            marks |= matcher->filters.items[i].mark;
    }
    return marks;
}

static bool may_pass(const struct profdb_matcher *matcher, const struct profdb_filter *filter,
                     const struct profdb_maxima *most)
{
    return filter->first_id <= matcher->last && matcher->first <= filter->last_id &&
           profdb_filter_may_pass(filter, most);
}

/* Those of the marks whose filters could pass a call of the batch that is within these maxima. */
static uint32_t possible(const struct profdb_matcher *matcher, uint32_t marks,
                         const struct profdb_maxima *most)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < matcher->filters.count; i++)
        if (may_pass(matcher, &matcher->filters.items[i].filter, most))
            kept |= matcher->filters.items[i].mark;
    return kept & marks;
}

static bool any_bounded(const struct profdb_matcher *matcher, uint32_t marks)
{
    for (size_t i = 0; i < matcher->filters.count; i++)
        if (matcher->filters.items[i].mark & marks &&
            profdb_filter_is_bounded(&matcher->filters.items[i].filter))
            return true;
    return false;
}

/* ---- One list ---- */

/* Merges the calls at `indexes` into the matches. */
static profdb_error *add_matches(struct profdb_matcher *matcher, struct profdb_call_list *list,
                                 uint32_t mark)
{
    struct profdb_matches earlier = matcher->matches;
    PROFDB_TRY(PROFDB_RESERVE(&matcher->merged, earlier.count + matcher->indexes.count));
    struct profdb_match *merged = matcher->merged.items;
    size_t next = 0, count = 0;
    for (size_t i = 0; i < matcher->indexes.count; i++) {
        uint32_t index = matcher->indexes.items[i];
        struct profdb_match match = {profdb_call_list_id(list, index), list, index, mark};
        while (next < earlier.count && earlier.items[next].id < match.id)
            merged[count++] = earlier.items[next++];
        if (next < earlier.count && earlier.items[next].id == match.id)
            match.marks |= earlier.items[next++].marks;
        merged[count++] = match;
    }
    while (next < earlier.count)
        merged[count++] = earlier.items[next++];
    matcher->matches = (struct profdb_matches){merged, count, matcher->merged.capacity};
    matcher->merged = earlier;
    return NULL;
}

/* Sets `indexes` to a list's calls in the batch. A block's crossing calls are left out, since it
 * has no figures for them. */
static profdb_error *choose_all(struct profdb_matcher *matcher, struct profdb_call_list *list)
{
    struct profdb_call_list *crossing = &matcher->cursor.crossing;
    size_t index, end, next = 0, crossing_end = 0, count = 0;
    PROFDB_TRY(profdb_call_list_range(list, matcher->first, matcher->last, &index, &end));
    if (list->is_block)
        PROFDB_TRY(
            profdb_call_list_range(crossing, matcher->first, matcher->last, &next, &crossing_end));
    PROFDB_TRY(PROFDB_RESERVE(&matcher->indexes, end - index));
    for (uint32_t *indexes = matcher->indexes.items; index < end; index++) {
        size_t stop = next < crossing_end
                          ? (size_t)(profdb_call_list_id(crossing, next++) - list->pack.first_call)
                          : end;
        while (index < stop)
            indexes[count++] = (uint32_t)index++;
    }
    matcher->indexes.count = count;
    return NULL;
}

static profdb_error *match_list(struct profdb_matcher *matcher, struct profdb_call_list *list,
                                uint32_t marks)
{
    for (size_t i = 0; list->pack.count && i < matcher->filters.count; i++) {
        struct profdb_marked_filter *marked = &matcher->filters.items[i];
        if (!(marked->mark & marks) || !may_pass(matcher, &marked->filter, &list->pack.header.most))
            continue;
        PROFDB_TRY(choose_all(matcher, list));
        PROFDB_TRY(profdb_filter_apply(&marked->filter, list, &matcher->indexes));
        if (matcher->indexes.count)
            PROFDB_TRY(add_matches(matcher, list, marked->mark));
    }
    return NULL;
}

/* ---- Choosing the lists ---- */

static profdb_error *look_for(struct profdb_matcher *matcher, struct profdb_listed_function *listed)
{
    struct profdb_stripe_cursor *cursor = &matcher->cursor;
    int64_t which =
        (int64_t)(PROFDB_LIST_FUNCTION +
                  (uint64_t)cursor->context.paths.snapshot->function_ids.items[listed->function]);
    bool exists;
    listed->looked_for = true;
    PROFDB_TRY(profdb_pack_exists(&cursor->context.packs, &cursor->stripe, which, &exists));
    return exists ? profdb_call_list_open(&listed->list, &cursor->context, &cursor->stripe,
                                          cursor->stripe.last_call, which)
                  : NULL;
}

/* Opens the lists of the functions with these marks. It gives the marks that the stripe has such a
 * function for, and those for which a list leaves out calls that could match. */
static profdb_error *open_function_lists(struct profdb_matcher *matcher, uint32_t marks,
                                         uint32_t *present, uint32_t *unlisted)
{
    *present = *unlisted = matcher->cursor.stripe.by_function ? marks & matcher->unlisted : marks;
    marks &= ~*unlisted;
    for (size_t i = 0; i < matcher->functions.count; i++) {
        struct profdb_listed_function *listed = &matcher->functions.items[i];
        if (listed->marks & marks && !listed->looked_for)
            PROFDB_TRY(look_for(matcher, listed));
        if (!listed->list.context)
            continue;
        *present |= listed->marks & marks;
        if (!listed->list.pack.count)
            *unlisted |= possible(matcher, listed->marks & marks, &listed->list.pack.header.most);
    }
    return NULL;
}

profdb_error *profdb_matcher_fill(struct profdb_matcher *matcher, int64_t first, uint32_t wanted)
{
    struct profdb_stripe_cursor *cursor = &matcher->cursor;
    if (!profdb_stripe_holds(&cursor->stripe, first))
        close_function_lists(matcher);
    PROFDB_TRY(profdb_stripe_cursor_seek(cursor, first));
    matcher->first = first;
    matcher->last = cursor->stripe.last_call;
    matcher->wanted = wanted;
    matcher->matches.count = 0;

    uint32_t present, unlisted;
    PROFDB_TRY(open_function_lists(matcher, possible(matcher, wanted, &cursor->stripe.most),
                                   &present, &unlisted));
    if (!present)
        return NULL;
    /* The maxima of the sums are those of all the blocks, which leave out the crossing calls. */
    if (any_bounded(matcher, unlisted)) {
        PROFDB_TRY(profdb_stripe_cursor_open_sums(cursor));
        unlisted = possible(matcher, unlisted, &cursor->sums.pack.header.most);
    }
    if (unlisted) {
        PROFDB_TRY(profdb_stripe_cursor_open_block(cursor, first));
        matcher->last = cursor->block.pack.last_call;
    }
    PROFDB_TRY(profdb_stripe_cursor_open_crossing(cursor));
    PROFDB_TRY(match_list(matcher, &cursor->crossing, present));
    for (size_t i = 0; i < matcher->functions.count; i++) {
        struct profdb_listed_function *listed = &matcher->functions.items[i];
        if (listed->list.context)
            PROFDB_TRY(match_list(matcher, &listed->list, listed->marks & present & ~unlisted));
    }
    return unlisted ? match_list(matcher, &cursor->block, unlisted) : NULL;
}
