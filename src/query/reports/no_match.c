#include "query/reports/no_match.h"

#include "query/data/known_names.h"
#include "query/question/selector_text.h"
#include "query/rewrite/walk.h"
#include "sql/runs.h"

/* What the calls that a selector names have for the key of one of its conditions. */
struct found_values {
    struct profdb_condition *condition;
    bool any_call; /* is left by the other options */
    bool met;
    struct profdb_intern values;          /* the first few */
    struct profdb_buffer similar;         /* the shortest value that contains the wanted one */
    struct profdb_text shared_tail;       /* the longest end of the wanted path that a value has */
    struct profdb_buffer least, greatest; /* of the values that read as numbers */
    struct profdb_buffer value;
};

static void profdb_found_values_cleanup(struct found_values *found)
{
    profdb_intern_cleanup(&found->values);
    profdb_buffer_cleanup(&found->similar);
    profdb_buffer_cleanup(&found->least);
    profdb_buffer_cleanup(&found->greatest);
    profdb_buffer_cleanup(&found->value);
}

static profdb_error *replace(struct profdb_buffer *buffer, struct profdb_text text)
{
    profdb_buffer_set(buffer, text);
    return profdb_buffer_check(buffer);
}

static bool is_similar(const struct profdb_condition *condition, struct profdb_text value)
{
    struct profdb_text wanted = profdb_buffer_text(&condition->value);
    if (condition->numeric && profdb_number_is_decimal(value))
        return profdb_number_compare(value, wanted) == 0;
    return strcasestr(value.data, wanted.data) != NULL;
}

/* Tables resolve and shorten paths, so one that is pasted from there ends as a stored one does. */
static struct profdb_text find_shared_tail(struct profdb_text wanted, struct profdb_text value)
{
    struct profdb_text shared = {0}, a, b;
    const char *end = wanted.data + wanted.length;
    while (profdb_text_split_last(wanted, "/", &wanted, &a) &&
           profdb_text_split_last(value, "/", &value, &b) && a.length && profdb_text_equal(a, b))
        shared = profdb_text_between(a.data, end);
    return shared;
}

/* `value` is followed by a NUL. */
static profdb_error *add_value(struct found_values *found, struct profdb_text value)
{
    if ((!found->similar.length || value.length < found->similar.length) &&
        is_similar(found->condition, value))
        PROFDB_TRY(replace(&found->similar, value));
    struct profdb_text shared =
        find_shared_tail(profdb_buffer_text(&found->condition->value), value);
    if (shared.length > found->shared_tail.length)
        found->shared_tail = shared;
    if (profdb_number_is_decimal(value)) {
        bool first = !found->least.length;
        if (first || profdb_number_compare(value, profdb_buffer_text(&found->least)) < 0)
            PROFDB_TRY(replace(&found->least, value));
        if (first || profdb_number_compare(value, profdb_buffer_text(&found->greatest)) > 0)
            PROFDB_TRY(replace(&found->greatest, value));
    }
    return profdb_known_names_add(&found->values, value);
}

/* Walks the calls that could match if the selector had no conditions on single calls. */
static profdb_error *gather(const struct profdb_question *question, struct found_values *found)
{
    struct profdb_condition *condition = found->condition;
    struct profdb_selector by_name = {.admits = question->selector->admits};
    struct profdb_question loosened = *question;
    loosened.selector = &by_name;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(&loosened, PROFDB_WALK_ATTRS, &walk));
    for (const struct profdb_step *step;
         !found->met && PROFDB_TRY_NEXT(profdb_walk_next, walk, &step);) {
        const struct profdb_frame *call = step->frame;
        if (!call)
            continue;
        found->any_call = true;
        found->met = profdb_condition_is_met(condition, call);
        PROFDB_TRY(profdb_key_canonical(&condition->key, call, &found->value));
        if (found->value.length)
            PROFDB_TRY(add_value(found, profdb_key_plain(profdb_buffer_text(&found->value))));
    }
    return profdb_selector_check(question->selector);
}

/* The quotes keep a value such as Python's 'ndiff' whole when it is pasted into a selector. */
static void append_quoted(struct profdb_buffer *out, struct profdb_text value)
{
    PROFDB_AUTO(buffer) struct profdb_buffer escaped = {0};
    for (size_t i = 0; i < value.length; i++) {
        if (value.data[i] == '"' || value.data[i] == '\\')
            profdb_buffer_put(&escaped, '\\');
        profdb_buffer_put(&escaped, value.data[i]);
    }
    profdb_buffer_printf(out, "\"%.*s\"", PROFDB_SHOW(profdb_buffer_text(&escaped)));
    out->failed |= escaped.failed;
}

static profdb_error *suggest_glob(const struct found_values *found, struct profdb_buffer *reason)
{
    const char *key = profdb_buffer_string(&found->condition->key.name);
    struct profdb_text tail = found->shared_tail;
    PROFDB_AUTO(buffer) struct profdb_buffer glob = {0};
    profdb_buffer_puts(&glob, "*/");
    for (size_t i = 0; i < tail.length; i++)
        profdb_buffer_printf(&glob, profdb_is_one_of(tail.data[i], "*?[") ? "[%c]" : "%c",
                             tail.data[i]);
    profdb_buffer_printf(reason, "no value of '%s' is exactly that, but some end alike; try %s~",
                         key, key);
    profdb_selector_append_literal(reason, profdb_buffer_text(&glob));
    return profdb_buffer_check(&glob);
}

static profdb_error *describe_values(const struct found_values *found, struct profdb_buffer *reason)
{
    const struct profdb_condition *condition = found->condition;
    const char *key = profdb_buffer_string(&condition->key.name);
    bool by_text = !condition->negated &&
                   (condition->accepts == PROFDB_EQUAL || condition->accepts == PROFDB_GLOB);
    if (by_text && found->similar.length) {
        profdb_buffer_printf(reason, "no value of '%s' is exactly that; try %s=", key, key);
        append_quoted(reason, profdb_buffer_text(&found->similar));
    } else if (by_text && found->shared_tail.length && condition->accepts == PROFDB_EQUAL) {
        return suggest_glob(found, reason);
    } else if (found->least.length && (!by_text || !condition->key.some_text)) {
        profdb_buffer_printf(reason, "'%s' is between %.80s and %.80s%s in these calls", key,
                             found->least.data, found->greatest.data,
                             profdb_key_is_time(&condition->key) ? " ns" : "");
    } else if (profdb_intern_count(&found->values)) {
        profdb_buffer_printf(reason, "in these calls, the values of '%s' are ", key);
        return profdb_known_names_write(&found->values, reason);
    } else {
        profdb_buffer_printf(reason, "none of these calls has '%s'", key);
    }
    return NULL;
}

/* Writes nothing if any function that the selector names has the key. */
static profdb_error *describe_absent_key(const struct profdb_question *question,
                                         const struct profdb_key *key, struct profdb_buffer *reason)
{
    const struct profdb_function_table *functions = question->functions;
    const bool *named = question->selector->named;
    PROFDB_AUTO(intern) struct profdb_intern holders = {0};
    for (size_t i = 0; i < functions->all.count; i++) {
        if (key->holders[i] && named[i])
            return NULL;
        if (key->holders[i])
            PROFDB_TRY(profdb_known_names_add(
                &holders, profdb_intern_text(&functions->texts, functions->all.items[i].name)));
    }
    const char *name = profdb_buffer_string(&key->name);
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    PROFDB_TRY(profdb_key_list_nested(question->snapshot, name, named, &list));
    if (list.length) {
        profdb_buffer_printf(reason, "in these calls, '%s' is spelt %s", name, list.data);
        return NULL;
    }
    /* In a fleet, only other files may have the key. */
    if (!profdb_intern_count(&holders)) {
        profdb_buffer_printf(reason, "no call has '%s'", name);
        return NULL;
    }
    PROFDB_TRY(profdb_known_names_write(&holders, &list));
    profdb_buffer_printf(
        reason, "'%s' is not on these calls, but on those of %s; if that is a caller, write ^%s",
        name, profdb_buffer_string(&list), name);
    return NULL;
}

/* Samples of allocations, say, are of other functions than samples of time. Writes nothing if a
 * function that the selector names has a cost in the question's metric. */
static profdb_error *describe_other_metrics(const struct profdb_question *question,
                                            struct profdb_buffer *reason)
{
    const struct profdb_dataset *dataset = &question->dataset;
    PROFDB_AUTO(intern) struct profdb_intern metrics = {0};
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(question->db, profdb_sql_runs_metrics_of_function, &stmt));
    for (size_t i = 0; i < question->functions->all.count; i++) {
        for (size_t run = 0; question->selector->named[i] && run < dataset->runs.count; run++) {
            PROFDB_TRY(PROFDB_BIND(question->db, stmt,
                                   profdb_sql_integer(dataset->runs.items[run].id),
                                   profdb_sql_integer(question->snapshot->function_ids.items[i])));
            while (PROFDB_TRY_ROW(question->db, stmt)) {
                if (profdb_text_is(profdb_sql_column_text(stmt, 0), dataset->metric.name))
                    return NULL;
                PROFDB_TRY(profdb_known_names_add(&metrics, profdb_sql_column_text(stmt, 0)));
            }
        }
    }
    if (!profdb_intern_count(&metrics))
        return NULL;
    profdb_buffer_printf(reason,
                         "this has no cost in %s; choose another metric: ", dataset->metric.name);
    return profdb_known_names_write(&metrics, reason);
}

/* Writes nothing if each part of the selector, taken alone, matches some call, or if it has
 * alternatives, so that no one part is to blame. */
static profdb_error *find_reason(struct profdb_question *question, struct profdb_buffer *reason)
{
    const struct profdb_selector *selector = question->selector;
    if (!memchr(selector->named, true, question->functions->all.count)) {
        profdb_buffer_puts(reason, "no function matches the selector");
        return NULL;
    }
    if (!question->query.sum)
        PROFDB_TRY(describe_other_metrics(question, reason));
    size_t count = selector->alternatives.count == 1 ? selector->conditions.count : 0;
    for (size_t i = 0; i < count && !reason->length; i++)
        if (!selector->conditions.items[i].negated)
            PROFDB_TRY(describe_absent_key(question, &selector->conditions.items[i].key, reason));
    for (size_t i = 0; i < count && !reason->length; i++) {
        PROFDB_AUTO(found_values)
        struct found_values found = {.condition = &selector->conditions.items[i]};
        PROFDB_TRY(gather(question, &found));
        if (found.any_call && !found.met)
            PROFDB_TRY(describe_values(&found, reason));
    }
    return NULL;
}

profdb_error *profdb_no_match_reason(struct profdb_question *question, struct profdb_buffer *reason)
{
    /* A condition that was given to `under` may be the one that matches nothing. */
    for (size_t i = 0; i < question->under.count && !reason->length; i++) {
        struct profdb_question alone = *question;
        alone.selector = question->under.items[i];
        alone.under.count = 0;
        PROFDB_TRY(find_reason(&alone, reason));
    }
    if (question->selector && !reason->length)
        PROFDB_TRY(find_reason(question, reason));
    if (question->selector && !reason->length)
        profdb_buffer_puts(reason, "no call meets all the conditions and options together");
    return profdb_buffer_check(reason);
}

profdb_error *profdb_no_match_error(struct profdb_question *question)
{
    PROFDB_AUTO(buffer) struct profdb_buffer reason = {0};
    PROFDB_TRY(profdb_no_match_reason(question, &reason));
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND, "no call is selected; %s",
                            reason.length ? reason.data : "loosen the selector or the options");
}

static profdb_error *add_note(const struct profdb_buffer *reason, profdb_result *result)
{
    PROFDB_AUTO(buffer) struct profdb_buffer note = {.failed = reason->failed};
    profdb_buffer_append_utf8(&note, profdb_buffer_text(reason));
    PROFDB_TRY(profdb_buffer_check(&note));
    return note.length ? profdb_result_note(result, "%s", note.data) : NULL;
}

profdb_error *profdb_note_no_match(struct profdb_question *question, profdb_result *result)
{
    PROFDB_AUTO(buffer) struct profdb_buffer reason = {0};
    if (question->selected_none)
        PROFDB_TRY(profdb_no_match_reason(question, &reason));
    return add_note(&reason, result);
}

profdb_error *profdb_note_absent_key(const struct profdb_question *question, profdb_result *result)
{
    PROFDB_AUTO(buffer) struct profdb_buffer reason = {0};
    if (question->selector)
        PROFDB_TRY(describe_absent_key(question, &question->key, &reason));
    for (size_t i = 0; question->selector && !reason.length && i < question->more_keys.count; i++)
        PROFDB_TRY(describe_absent_key(question, &question->more_keys.items[i], &reason));
    return add_note(&reason, result);
}
