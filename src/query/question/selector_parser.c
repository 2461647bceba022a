/* Reads a selector's grammar, and multiplies it out into alternatives.
 *
 *     any:  all { `or` all }
 *     all:  one { `and` one }
 *     one:  `not` one  |  `(` any `)`  |  term
 *
 * A `not` is passed down to the terms, and swaps `and` and `or` on its way.
 */
#include "query/question/selector.h"

#include "base/limits.h"
#include "query/question/selector_syntax.h"
#include "query/question/selector_terms.h"

struct parser {
    struct profdb_term_reader terms;
    struct profdb_selector *selector;
    size_t functions;
    struct profdb_text rest;
    struct profdb_text term; /* that is being read; its `data` is NULL between terms */
    int depth;               /* of `not` and parentheses */
    int groups;              /* of parentheses alone */
};

/* ---- Alternatives ---- */

/* Appends one that names every function, and has no conditions. */
static profdb_error *add_alternative(const struct parser *parser, struct profdb_alternatives *list)
{
    if (list->count == PROFDB_MAX_ALTERNATIVES)
        return PROFDB_PAST_LIMIT("the selector has more than the limit of %d alternatives once its "
                                 "parentheses are multiplied out; use a glob or a range",
                                 PROFDB_MAX_ALTERNATIVES);
    PROFDB_TRY(PROFDB_EXTEND(list, list->count + 1));
    PROFDB_TRY(PROFDB_ALLOCATE(PROFDB_LAST(list).named, parser->functions));
    memset(PROFDB_LAST(list).named, true, parser->functions);
    return NULL;
}

static profdb_error *narrow(const struct parser *parser, struct profdb_alternative *alternative,
                            const struct profdb_alternative *by)
{
    for (size_t i = 0; i < parser->functions; i++)
        alternative->named[i] &= by->named[i];
    for (size_t i = 0; i < by->conditions.count; i++)
        PROFDB_TRY(PROFDB_PUSH(&alternative->conditions, by->conditions.items[i]));
    return NULL;
}

static profdb_error *intersect(const struct parser *parser, struct profdb_alternatives *list,
                               const struct profdb_alternatives *other)
{
    PROFDB_AUTO(alternatives) struct profdb_alternatives own = *list;
    *list = (struct profdb_alternatives){0};
    for (size_t i = 0; i < own.count * other->count; i++) {
        PROFDB_TRY(add_alternative(parser, list));
        PROFDB_TRY(narrow(parser, &PROFDB_LAST(list), &own.items[i / other->count]));
        PROFDB_TRY(narrow(parser, &PROFDB_LAST(list), &other->items[i % other->count]));
    }
    return NULL;
}

/* The alternatives that ask only about names become one, so any number of names may be joined. */
static profdb_error *unite(const struct parser *parser, struct profdb_alternatives *list,
                           const struct profdb_alternatives *other)
{
    for (size_t i = 0; i < other->count; i++) {
        const struct profdb_alternative *added = &other->items[i];
        size_t at = added->conditions.count ? list->count : 0;
        while (at < list->count && list->items[at].conditions.count)
            at++;
        if (at == list->count) {
            PROFDB_TRY(add_alternative(parser, list));
            PROFDB_TRY(narrow(parser, &PROFDB_LAST(list), added));
        }
        for (size_t function = 0; function < parser->functions; function++)
            list->items[at].named[function] |= added->named[function];
    }
    return NULL;
}

/* ---- Terms ---- */

static struct profdb_text take_term(struct parser *parser)
{
    struct profdb_text term = profdb_syntax_term(parser->rest, parser->groups);
    parser->rest =
        profdb_text_between(term.data + term.length, parser->rest.data + parser->rest.length);
    return term;
}

/* An unknown name after a condition and an `or` may have been meant as part of its value. */
static profdb_error *suggest_quotes(const struct parser *parser, profdb_error *error)
{
    PROFDB_AUTO(error) profdb_error *err = error;
    if (profdb_error_code(err) != PROFDB_ERROR_NOT_FOUND || !parser->selector->conditions.count)
        return PROFDB_MOVE(err);
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                            "%s (if `or` is part of a value, quote the value)",
                            profdb_error_message(err));
}

static profdb_error *read_term(struct parser *parser, struct profdb_text term, bool negated,
                               struct profdb_alternatives *list)
{
    PROFDB_AUTO(condition) struct profdb_condition condition = {.negated = negated};
    parser->term = profdb_text_trim(term);
    PROFDB_TRY(profdb_term_read(&parser->terms, term, &condition));
    parser->term.data = NULL;
    PROFDB_TRY(add_alternative(parser, list));
    if (!profdb_key_is_per_call(&condition.key)) {
        for (size_t i = 0; i < parser->functions; i++)
            list->items->named[i] = parser->terms.found[i] != negated;
        return NULL;
    }
    struct profdb_selector *selector = parser->selector;
    PROFDB_TRY(PROFDB_PUSH(&list->items->conditions, (uint32_t)selector->conditions.count));
    PROFDB_TRY(PROFDB_PUSH(&selector->conditions, condition));
    condition = (struct profdb_condition){0};
    return NULL;
}

/* ---- The grammar. Each function fills an empty list. ---- */

static profdb_error *read_joined(struct parser *parser, bool by_or, bool negated,
                                 struct profdb_alternatives *list);

static bool starts_with_connective(struct profdb_text text)
{
    return profdb_syntax_take_word(&text, "and") || profdb_syntax_take_word(&text, "or");
}

/* A name may start with a word of the grammar, or with `(`, and a key may be such a word. */
static bool is_term(const struct parser *parser)
{
    struct profdb_text term = profdb_syntax_term(parser->rest, parser->groups), key, value;
    return profdb_term_is_name(&parser->terms, term) ||
           (profdb_syntax_split(term, &key, &value) &&
            (profdb_syntax_take_word(&key, "not") || profdb_syntax_take_word(&key, "and") ||
             profdb_syntax_take_word(&key, "or")) &&
            !key.length);
}

static profdb_error *read_one(struct parser *parser, bool negated, struct profdb_alternatives *list)
{
    parser->rest = profdb_text_trim(parser->rest);
    bool is_plain = is_term(parser);
    if (!is_plain && starts_with_connective(parser->rest))
        return profdb_selector_malformed(&parser->terms, "has a part missing");
    bool negates = !is_plain && profdb_syntax_take_word(&parser->rest, "not");
    if (is_plain || !(negates || profdb_syntax_take_mark(&parser->rest, "(")))
        return read_term(parser, take_term(parser), negated, list);
    if (++parser->depth > PROFDB_MAX_SELECTOR_NESTING)
        return PROFDB_PAST_LIMIT("the selector nests deeper than the limit of %d levels",
                                 PROFDB_MAX_SELECTOR_NESTING);
    parser->groups += !negates;
    PROFDB_TRY(negates ? read_one(parser, !negated, list)
                       : read_joined(parser, true, negated, list));
    parser->groups -= !negates;
    parser->depth--;
    return negates || profdb_syntax_take_mark(&parser->rest, ")")
               ? NULL
               : profdb_selector_malformed(&parser->terms, "has a ( that is not closed");
}

static profdb_error *read_part(struct parser *parser, bool of_or, bool negated,
                               struct profdb_alternatives *list)
{
    return of_or ? read_joined(parser, false, negated, list) : read_one(parser, negated, list);
}

static profdb_error *read_joined(struct parser *parser, bool by_or, bool negated,
                                 struct profdb_alternatives *list)
{
    PROFDB_TRY(read_part(parser, by_or, negated, list));
    while (profdb_syntax_take_word(&parser->rest, by_or ? "or" : "and")) {
        PROFDB_AUTO(alternatives) struct profdb_alternatives next = {0};
        profdb_error *err = read_part(parser, by_or, negated, &next);
        PROFDB_TRY(by_or && !parser->depth ? suggest_quotes(parser, err) : err);
        PROFDB_TRY(by_or != negated ? unite(parser, list, &next) : intersect(parser, list, &next));
    }
    return NULL;
}

static profdb_error *read_whole(struct parser *parser, struct profdb_alternatives *list)
{
    if (profdb_term_is_name(&parser->terms, parser->rest))
        return read_term(parser, parser->rest, false, list);
    PROFDB_TRY(read_joined(parser, true, false, list));
    return profdb_text_trim(parser->rest).length
               ? profdb_selector_malformed(&parser->terms,
                                           "goes on after a ) without `and` or `or`")
               : NULL;
}

/* ---- What follows from the conditions ---- */

static profdb_error *derive(const struct parser *parser, struct profdb_alternative *alternative)
{
    struct profdb_selector *selector = parser->selector;
    PROFDB_TRY(PROFDB_ALLOCATE(alternative->admits, parser->functions));
    memcpy(alternative->admits, alternative->named, parser->functions);
    for (size_t i = 0; i < alternative->conditions.count; i++) {
        const struct profdb_condition *condition =
            &selector->conditions.items[alternative->conditions.items[i]];
        if (condition->negated)
            continue;
        for (size_t function = 0; function < parser->functions; function++)
            alternative->admits[function] &= condition->key.holders[function];
        /* No call's self time is longer than the call. */
        enum profdb_key_kind kind = condition->key.kind;
        if ((kind == PROFDB_KEY_DURATION || kind == PROFDB_KEY_SELF) &&
            !(condition->accepts & PROFDB_LESS))
            alternative->least_duration = MAX(alternative->least_duration, condition->integer);
    }
    for (size_t function = 0; function < parser->functions; function++) {
        selector->named[function] |= alternative->named[function];
        selector->admits[function] |= alternative->admits[function];
    }
    selector->least_duration = MIN(selector->least_duration, alternative->least_duration);
    return NULL;
}

profdb_error *profdb_selector_parse(const struct profdb_snapshot *snapshot, const char *text,
                                    const char *narrowing, struct profdb_selector **selector)
{
    size_t count = snapshot->functions.all.count;
    PROFDB_AUTO(memory) bool *found = NULL;
    PROFDB_AUTO(selector) struct profdb_selector *made = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(found, count));
    PROFDB_TRY(PROFDB_NEW(made, .least_duration = INT64_MAX));
    PROFDB_TRY(PROFDB_ALLOCATE(made->named, count));
    PROFDB_TRY(PROFDB_ALLOCATE(made->admits, count));

    struct parser parser = {{snapshot, text, found}, made, count, .rest = profdb_text_of(text)};
    profdb_error *err = read_whole(&parser, &made->alternatives);
    struct profdb_text place = parser.term.data ? parser.term : profdb_text_trim(parser.rest);
    PROFDB_TRY(profdb_error_set_place(err, (size_t)(place.data - text), place.length));
    if (narrowing) {
        PROFDB_AUTO(alternatives) struct profdb_alternatives second = {0};
        parser.rest = profdb_text_of(narrowing);
        PROFDB_TRY(read_whole(&parser, &second));
        PROFDB_TRY(intersect(&parser, &made->alternatives, &second));
    }
    for (size_t i = 0; i < made->alternatives.count; i++)
        PROFDB_TRY(derive(&parser, &made->alternatives.items[i]));
    for (size_t i = 0; i < made->conditions.count; i++)
        *(made->conditions.items[i].key.own_holders ? &made->inherits : &made->by_own_values) =
            true;
    made->per_call = made->conditions.count > 0;
    *selector = PROFDB_MOVE(made);
    return NULL;
}
