#include "query/compare/selections.h"

#include "query/answers.h"
#include "query/options.h"
#include "query/question/selector_text.h"
#include "query/reports/no_match.h"

#include <inttypes.h>

enum {
    THOUSAND = 1000,
    MOST_FRACTION_DIGITS = 9
};

void profdb_selections_cleanup(struct profdb_selections *selections)
{
    profdb_buffer_cleanup(&selections->selectors[PROFDB_OLD]);
    profdb_buffer_cleanup(&selections->selectors[PROFDB_NEW]);
}

static profdb_error *write_selector(const struct profdb_question *whole, const char *own,
                                    const char *other, struct profdb_buffer *out)
{
    if (!whole->query.selector) {
        profdb_buffer_puts(out, own);
        return profdb_buffer_check(out);
    }
    PROFDB_TRY(profdb_selector_append_operand(out, whole->snapshot, whole->query.selector));
    profdb_buffer_puts(out, own ? " and " : " and not ");
    return profdb_selector_append_operand(out, whole->snapshot, own ?: other);
}

/* The roots of a tree of functions are the outermost selected calls. */
static profdb_error *count_calls(profdb *db, struct profdb_query query, int64_t *calls)
{
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_AUTO(result) profdb_result *roots = NULL;
    query.depth = 1;
    query.limit = 0;
    query.min = query.split = NULL;
    query.branch = NULL;
    query.by = PROFDB_BY_FUNCTION;
    query.fold_recursion = query.merge_templates = false;
    PROFDB_TRY(profdb_question_open(db, &query, NULL, &question));
    PROFDB_TRY(profdb_answer_tree(question, &roots));
    const struct profdb_row *row;
    PROFDB_TRY(profdb_result_next(roots, &row));
    if (!row)
        return profdb_no_match_error(question);
    for (*calls = PROFDB_UNKNOWN; row;) {
        PROFDB_TRY(profdb_number_add(calls, row->depth ? PROFDB_UNKNOWN : row->calls));
        PROFDB_TRY(profdb_result_next(roots, &row));
    }
    return NULL;
}

static profdb_error *check_options(const struct profdb_query *query)
{
    if (query->old_run || query->new_run)
        return PROFDB_BAD_USAGE("two selections are compared within the same runs; choose those "
                                "with `run`");
    if (!query->selector && !(query->old_selector && query->new_selector))
        return PROFDB_BAD_USAGE(
            "give both an old and a new selection, or a selector whose other calls "
            "make the missing side");
    return profdb_options_refuse(query, "fail_above noise", "a diff of two selections");
}

profdb_error *profdb_selections_resolve(profdb *db, const struct profdb_query *query,
                                        struct profdb_selections *selections,
                                        struct profdb_sides *sides)
{
    static const char *const names[PROFDB_SIDES] = {"old", "new"};
    const char *given[PROFDB_SIDES] = {query->old_selector, query->new_selector};
    PROFDB_AUTO(question) struct profdb_question *whole = NULL;
    PROFDB_TRY(check_options(query));
    PROFDB_TRY(profdb_question_open(db, query, NULL, &whole));
    for (size_t side = 0; side < PROFDB_SIDES; side++) {
        struct profdb_query own = *query;
        int64_t *calls = &selections->calls[side];
        PROFDB_TRY(write_selector(whole, given[side], given[!side], &selections->selectors[side]));
        own.selector = profdb_buffer_string(&selections->selectors[side]);
        PROFDB_TRY(profdb_error_at(count_calls(db, own, calls), "the %s side", names[side]));
        PROFDB_TRY(profdb_run_set_choose(db, query->run, query->last, &sides->runs[side]));
        PROFDB_TRY(*calls > 0
                       ? profdb_intern_printf(&sides->notes, "%s is the mean of %" PRId64 " %s: %s",
                                              names[side], *calls, *calls == 1 ? "call" : "calls",
                                              own.selector)
                       : profdb_intern_printf(&sides->notes, "%s is the sum of: %s", names[side],
                                              own.selector));
    }
    if ((selections->calls[PROFDB_OLD] > 0) == (selections->calls[PROFDB_NEW] > 0))
        return NULL;
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "the run counts the calls of only one side, so the two have no cost "
                            "for each call to compare; use `tree` on each");
}

static profdb_error *divide(int64_t *figure, int64_t factor, int64_t calls)
{
    PROFDB_TRY(profdb_number_multiply(figure, factor));
    *figure = profdb_mean(*figure, calls);
    return NULL;
}

profdb_error *profdb_selections_divide(const struct profdb_selections *selections,
                                       struct profdb_comparison *comparison)
{
    comparison->per_call = selections->calls[PROFDB_OLD] > 0;
    if (!comparison->per_call)
        return NULL;
    /* A count for each call is often less than one, so it needs a smaller unit. */
    struct profdb_metric *metric = &comparison->metric;
    bool is_count = metric->fraction_digits >= 0 && metric->fraction_digits < MOST_FRACTION_DIGITS;
    if (is_count) {
        metric->fraction_digits += 3;
        free(metric->unit);
        if (!(metric->unit = strdup(profdb_unit_of_counts(metric->fraction_digits))))
            return profdb_error_no_memory();
    }
    for (size_t i = 0; i < comparison->nodes.count * PROFDB_SIDES; i++) {
        struct profdb_figures *figures =
            &comparison->nodes.items[i / PROFDB_SIDES].sides[i % PROFDB_SIDES];
        int64_t calls = selections->calls[i % PROFDB_SIDES];
        PROFDB_TRY(divide(&figures->calls, THOUSAND, calls));
        PROFDB_TRY(divide(&figures->self, is_count ? THOUSAND : 1, calls));
        PROFDB_TRY(divide(&figures->total, is_count ? THOUSAND : 1, calls));
    }
    return NULL;
}
