/* The public reports: each opens its question, and passes it on by the kind of run. */
#include "query/answers.h"
#include "query/graph/answers.h"
#include "query/reports/no_match.h"

static profdb_error *ask(profdb *db, const struct profdb_query *query,
                         const struct profdb_run_choice *choice, profdb_answer *answer,
                         profdb_result **result)
{
    PROFDB_AUTO(transaction) struct profdb_transaction reading = {0};
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(profdb_transaction_read(db, &reading));
    PROFDB_TRY(profdb_question_open(db, query, choice, &question));
    struct profdb_question *asked = question; /* lasts as long as a result that takes it */
    PROFDB_TRY(answer(&question, &made));
    if (!choice)
        PROFDB_TRY(profdb_note_no_match(asked, made));
    *result = PROFDB_MOVE(made);
    return NULL;
}

static bool is_on_graph(struct profdb_question *const *question)
{
    return (*question)->dataset.kind == PROFDB_RUN_GRAPH;
}

static profdb_error *answer_top(struct profdb_question **question, profdb_result **result)
{
    return (is_on_graph(question) ? profdb_graph_answer_top : profdb_answer_top)(question, result);
}

static profdb_error *answer_tree(struct profdb_question **question, profdb_result **result)
{
    return (is_on_graph(question) ? profdb_graph_answer_tree : profdb_answer_tree)(question,
                                                                                   result);
}

static profdb_error *answer_callers(struct profdb_question **question, profdb_result **result)
{
    if (!(*question)->selector)
        return profdb_error_new(PROFDB_ERROR_USAGE,
                                "callers needs a selector; name a function, file or library");
    if (is_on_graph(question))
        return (*question)->query.flat ? profdb_graph_answer_flat_callers(question, result)
                                       : profdb_graph_answer_callers(question, result);
    return (*question)->query.flat ? profdb_answer_flat_callers(question, result)
                                   : profdb_answer_callers(question, result);
}

static profdb_error *answer_breakdown(struct profdb_question **question, profdb_result **result)
{
    return (*question)->query.key ? profdb_answer_breakdown(question, result)
                                  : profdb_answer_keys(question, result);
}

profdb_error *profdb_report_top_among(profdb *db, const struct profdb_query *query,
                                      const struct profdb_run_choice *choice,
                                      profdb_result **result)
{
    return ask(db, query, choice, answer_top, result);
}

profdb_error *profdb_report_tree_among(profdb *db, const struct profdb_query *query,
                                       const struct profdb_run_choice *choice,
                                       profdb_result **result)
{
    return ask(db, query, choice, answer_tree, result);
}

profdb_error *profdb_report_callers_among(profdb *db, const struct profdb_query *query,
                                          const struct profdb_run_choice *choice,
                                          profdb_result **result)
{
    return ask(db, query, choice, answer_callers, result);
}

profdb_error *profdb_report_top(profdb *db, const struct profdb_query *query,
                                profdb_result **result)
{
    return ask(db, query, NULL, answer_top, result);
}

profdb_error *profdb_report_tree(profdb *db, const struct profdb_query *query,
                                 profdb_result **result)
{
    return ask(db, query, NULL, answer_tree, result);
}

profdb_error *profdb_report_callers(profdb *db, const struct profdb_query *query,
                                    profdb_result **result)
{
    return ask(db, query, NULL, answer_callers, result);
}

profdb_error *profdb_report_breakdown(profdb *db, const struct profdb_query *query,
                                      profdb_result **result)
{
    return ask(db, query, NULL, answer_breakdown, result);
}

profdb_error *profdb_report_calls(profdb *db, const struct profdb_query *query,
                                  profdb_result **result)
{
    return ask(db, query, NULL, profdb_answer_calls, result);
}

profdb_error *profdb_report_graph(profdb *db, const struct profdb_query *query,
                                  profdb_result **result)
{
    return ask(db, query, NULL, profdb_answer_graph, result);
}
