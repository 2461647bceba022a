/* Loading the names of all the runs for each of them would take quadratic time. So a run is asked
 * alone, and if it lacks a name, it is asked again together with one run that has them all. */
#include "query/compare/per_run.h"

/* Opens the question in one run. `*question` stays NULL if the run lacks something that it names.
 */
static profdb_error *try_alone(profdb *db, const struct profdb_query *query,
                               const struct profdb_run *run, struct profdb_question **question)
{
    PROFDB_AUTO(error)
    profdb_error *err =
        profdb_question_open(db, query, &(struct profdb_run_choice){.run = run}, question);
    enum profdb_code code = profdb_error_code(err);
    bool lacks_name = code == PROFDB_ERROR_NOT_FOUND || code == PROFDB_ERROR_USAGE ||
                      code == PROFDB_ERROR_UNAVAILABLE;
    return lacks_name ? NULL : PROFDB_MOVE(err);
}

static profdb_error *open_with_others(struct profdb_per_run *asking,
                                      const struct profdb_query *query,
                                      const struct profdb_run *run,
                                      struct profdb_question **question)
{
    struct profdb_run_choice choice = {run, .vocabulary = asking->vocabulary,
                                       .may_lack_thread = asking->may_lack_thread};
    if (asking->vocabulary)
        return profdb_question_open(asking->db, query, &choice, question);
    for (size_t i = asking->runs->count; !asking->searched && !asking->run_with_all_names && i--;) {
        PROFDB_AUTO(question) struct profdb_question *trial = NULL;
        PROFDB_TRY(try_alone(asking->db, query, &asking->runs->items[i], &trial));
        asking->run_with_all_names = trial ? &asking->runs->items[i] : NULL;
    }
    asking->searched = true;
    struct profdb_run both[] = {*run, *(asking->run_with_all_names ?: run)};
    struct profdb_run_set pair = {both, 2, 2};
    choice.among = asking->run_with_all_names ? &pair : asking->runs;
    return profdb_question_open(asking->db, query, &choice, question);
}

profdb_error *profdb_per_run_ask(struct profdb_per_run *asking, profdb_answer *answer,
                                 const struct profdb_query *query, const struct profdb_run *run,
                                 profdb_result **result)
{
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_TRY(try_alone(asking->db, query, run, &question));
    if (!question)
        PROFDB_TRY(open_with_others(asking, query, run, &question));
    PROFDB_TRY(answer(question, result));
    profdb_question_give(&question, *result);
    return NULL;
}
