#include "query/question/question.h"

#include "query/data/recorder_note.h"

#include <stdio.h>

static profdb_error *note_key(struct profdb_question *question, const struct profdb_key *key)
{
    question->has_start |= key->kind == PROFDB_KEY_START;
    return key->own_holders ? PROFDB_PUSH(&question->inherited, key) : NULL;
}

static profdb_error *parse(struct profdb_question *question, const char *text,
                           const char *narrowing, struct profdb_selector **selector)
{
    PROFDB_TRY(PROFDB_PUSH(&question->selectors, NULL));
    PROFDB_TRY(profdb_selector_parse(question->snapshot, text, narrowing, selector));
    PROFDB_LAST(&question->selectors) = *selector;
    for (size_t i = 0; i < (*selector)->conditions.count; i++)
        PROFDB_TRY(note_key(question, &(*selector)->conditions.items[i].key));
    return NULL;
}

static profdb_error *parse_list(struct profdb_question *question, const char *option,
                                const char *const *texts, struct profdb_selectors *list)
{
    for (; texts && *texts; texts++) {
        PROFDB_TRY(PROFDB_PUSH(list, NULL));
        PROFDB_TRY(
            profdb_error_at(parse(question, *texts, NULL, &PROFDB_LAST(list)), "`%s`", option));
    }
    return NULL;
}

/* `text` may be NULL. */
static profdb_error *resolve(struct profdb_question *question, const char *text,
                             struct profdb_key *key)
{
    if (text)
        PROFDB_TRY(profdb_key_resolve(question->snapshot, profdb_text_of(text), key));
    key->merges_templates = question->query.merge_templates;
    return note_key(question, key);
}

/* The array gets its full size first, since `inherited` points into it. */
static profdb_error *resolve_more_keys(struct profdb_question *question, const char *const *texts)
{
    size_t count = 0;
    while (texts && texts[count])
        count++;
    if (count && !question->query.key)
        return PROFDB_BAD_USAGE("`more_keys` come after `key`; give that too");
    PROFDB_TRY(PROFDB_EXTEND(&question->more_keys, count));
    for (size_t i = 0; i < count; i++)
        PROFDB_TRY(resolve(question, texts[i], &question->more_keys.items[i]));
    return NULL;
}

static profdb_error *resolve_sum(struct profdb_question *question)
{
    struct profdb_key *sum = &question->sum;
    PROFDB_TRY(profdb_key_resolve(question->snapshot, profdb_text_of(question->query.sum), sum));
    bool is_own = sum->kind == PROFDB_KEY_ATTRIBUTE && !sum->own_holders;
    if (is_own && sum->some_numeric)
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    PROFDB_TRY(profdb_key_list(question->snapshot, true, &list));
    return PROFDB_BAD_USAGE(
        "'%s' is %s, so `sum` cannot add it up; %s%s", profdb_buffer_string(&sum->name),
        is_own ? "never a number" : "not an attribute of a call's own",
        list.length ? "the numeric attributes are " : "no attribute is a number",
        profdb_buffer_string(&list));
}

static profdb_error *look_up(struct profdb_question *question, const char *narrowing)
{
    const struct profdb_query *query = &question->query;
    question->functions = &question->snapshot->functions;
    if (query->selector || narrowing)
        PROFDB_TRY(parse(question, query->selector ?: narrowing, query->selector ? narrowing : NULL,
                         &question->selector));
    if (query->within)
        PROFDB_TRY(
            profdb_error_at(parse(question, query->within, NULL, &question->within), "`within`"));
    PROFDB_TRY(parse_list(question, "under", query->under, &question->under));
    PROFDB_TRY(parse_list(question, "exclude", query->exclude, &question->exclude));
    PROFDB_TRY(parse_list(question, "hide", query->hide, &question->hide));
    PROFDB_TRY(resolve(question, query->split, &question->split));
    PROFDB_TRY(resolve(question, query->key, &question->key));
    PROFDB_TRY(resolve_more_keys(question, query->more_keys));
    if (query->sum)
        PROFDB_TRY(resolve_sum(question));
    if (query->merge_templates && query->by == PROFDB_BY_FUNCTION)
        PROFDB_TRY(profdb_template_families_find(question->functions, &question->families));
    if (query->split && question->dataset.kind == PROFDB_RUN_GRAPH)
        return profdb_run_lacks(question->dataset.runs.items, "frames to split");
    return NULL;
}

/* The rows of a tree are cut as they are read, when the query's strings may be gone. */
static profdb_error *read_cut(struct profdb_question *question)
{
    struct profdb_cut *cut = &question->cut;
    PROFDB_TRY(profdb_cut_parse(&question->query, &question->dataset.metric, cut));
    PROFDB_TRY(PROFDB_EXTEND(&question->branch, cut->branch_length));
    for (size_t i = 0; i < cut->branch_length; i++)
        if (!(question->branch.items[i] = strdup(cut->branch[i])))
            return profdb_error_no_memory();
    cut->branch = (const char *const *)question->branch.items;
    return NULL;
}

profdb_error *profdb_question_open(profdb *db, const struct profdb_query *query,
                                   const struct profdb_run_choice *choice,
                                   struct profdb_question **question)
{
    PROFDB_AUTO(question) struct profdb_question *made = NULL;
    PROFDB_TRY(PROFDB_NEW(made, .db = db, .query = *query));
    struct profdb_run_choice chosen = choice ? *choice : (struct profdb_run_choice){0};
    struct profdb_dataset *dataset = &made->dataset;
    PROFDB_TRY(chosen.run ? PROFDB_PUSH(&dataset->runs, *chosen.run)
                          : profdb_run_set_choose(db, query->run, query->last, &dataset->runs));
    PROFDB_TRY(profdb_dataset_resolve(db, &made->query, dataset));
    if (!chosen.may_lack_thread && !dataset->lanes.count)
        PROFDB_TRY(profdb_thread_require(db, query->thread, &dataset->runs));
    PROFDB_TRY(read_cut(made));
    const struct profdb_run_set *among = chosen.among ?: &dataset->runs;
    PROFDB_TRY(chosen.vocabulary
                   ? profdb_snapshot_load(db, among, chosen.vocabulary, &made->snapshot)
                   : profdb_snapshot_acquire(db, among, &made->snapshot));
    PROFDB_TRY(look_up(made, chosen.narrowing));
    *question = PROFDB_MOVE(made);
    return NULL;
}

profdb_error *profdb_question_open_for_fleet(profdb *db, const struct profdb_query *query,
                                             const struct profdb_vocabulary *vocabulary,
                                             struct profdb_run run,
                                             const struct profdb_metric *metric,
                                             struct profdb_question **question)
{
    PROFDB_AUTO(question) struct profdb_question *made = NULL;
    PROFDB_TRY(PROFDB_NEW(made, .db = db, .query = *query,
                          .dataset = {.kind = run.kind, .windowed = query->from || query->to}));
    PROFDB_TRY(PROFDB_PUSH(&made->dataset.runs, run));
    PROFDB_TRY(profdb_metric_set(&made->dataset.metric, profdb_text_of(metric->name),
                                 profdb_text_of(metric->unit)));
    made->dataset.metric.rounded = metric->rounded;
    PROFDB_TRY(read_cut(made));
    PROFDB_TRY(profdb_snapshot_load(db, &made->dataset.runs, vocabulary, &made->snapshot));
    PROFDB_TRY(profdb_snapshot_add_vocabulary(made->snapshot));
    PROFDB_TRY(look_up(made, NULL));
    *question = PROFDB_MOVE(made);
    return NULL;
}

void profdb_question_free(struct profdb_question *question)
{
    if (!question)
        return;
    profdb_key_cleanup(&question->key);
    for (size_t i = 0; i < question->more_keys.count; i++)
        profdb_key_cleanup(&question->more_keys.items[i]);
    free(question->more_keys.items);
    profdb_key_cleanup(&question->split);
    profdb_key_cleanup(&question->sum);
    profdb_template_families_cleanup(&question->families);
    for (size_t i = 0; i < question->selectors.count; i++)
        profdb_selector_free(question->selectors.items[i]);
    free(question->selectors.items);
    free(question->under.items);
    free(question->exclude.items);
    free(question->hide.items);
    free(question->inherited.items);
    for (size_t i = 0; i < question->branch.count; i++)
        free(question->branch.items[i]);
    free(question->branch.items);
    profdb_snapshot_release(question->snapshot);
    profdb_dataset_cleanup(&question->dataset);
    free(question);
}

static void free_question(void *question)
{
    profdb_question_free(question);
}

void profdb_question_give(struct profdb_question **question, profdb_result *result)
{
    profdb_result_own(result, PROFDB_MOVE(*question), free_question);
}

profdb_error *profdb_question_check(const struct profdb_question *question)
{
    for (size_t i = 0; i < question->selectors.count; i++)
        PROFDB_TRY(profdb_selector_check(question->selectors.items[i]));
    return NULL;
}

static bool any_per_call(const struct profdb_selectors *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->per_call)
            return true;
    return false;
}

bool profdb_question_is_per_call(const struct profdb_question *question)
{
    for (size_t i = 0; i < question->more_keys.count; i++)
        if (profdb_key_is_per_call(&question->more_keys.items[i]))
            return true;
    return (question->selector && question->selector->per_call) || any_per_call(&question->under) ||
           any_per_call(&question->exclude) || any_per_call(&question->hide) ||
           profdb_key_is_per_call(&question->split) || profdb_key_is_per_call(&question->key) ||
           profdb_key_is_per_call(&question->sum) || question->dataset.windowed;
}

profdb_error *profdb_question_notes_on(const struct profdb_question *question,
                                       const struct profdb_run_set *runs,
                                       struct profdb_summary summary, profdb_result **result)
{
    const struct profdb_dataset *dataset = &question->dataset;
    const char *notes[6];
    PROFDB_AUTO(buffer) struct profdb_buffer estimate = {0};
    size_t count = 0;
    if (dataset->async_left_out)
        notes[count++] = "async spans are left out; --thread async shows them";
    if (dataset->windowed && dataset->metric.source == PROFDB_METRIC_OF_CPU)
        notes[count++] = "the CPU time of calls that cross the window is clipped in proportion";
    PROFDB_TRY(profdb_recorder_note(question->db, &dataset->metric, runs, &estimate));
    if (estimate.length)
        notes[count++] = estimate.data;
    if (question->sum.some_text)
        notes[count++] = "values of the attribute that are not numbers count as 0";
    char rounding[96];
    if (dataset->metric.rounded) {
        snprintf(rounding, sizeof rounding,
                 "values of the attribute are rounded to %s before they are added up",
                 dataset->metric.fraction_digits ? dataset->metric.unit : "whole numbers");
        notes[count++] = rounding;
    }
    if (question->hid_roots)
        notes[count++] = "the self cost of hidden frames that have no caller is left out";
    summary.notes = notes;
    summary.note_count = count;
    return profdb_result_new(&summary, result);
}

profdb_error *profdb_question_notes(const struct profdb_question *question,
                                    struct profdb_summary summary, profdb_result **result)
{
    return profdb_question_notes_on(question, &question->dataset.runs, summary, result);
}

profdb_error *profdb_question_result(const struct profdb_question *question,
                                     struct profdb_summary summary, profdb_result **result)
{
    summary.metric = question->dataset.metric.name;
    summary.unit = question->dataset.metric.unit;
    return profdb_question_notes(question, summary, result);
}
