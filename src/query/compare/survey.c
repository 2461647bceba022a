/* Looking names up in all the runs for each of them would take quadratic time. So a run is asked
 * alone, and one that lacks a name borrows the vocabulary of a single other. */
#include "query/compare/survey.h"

/* Frees an error that another run's vocabulary might cure, and says so. */
static bool forgive(profdb_error *err)
{
    enum profdb_code code = profdb_error_code(err);
    bool curable = code == PROFDB_ERROR_NOT_FOUND || code == PROFDB_ERROR_USAGE ||
                   code == PROFDB_ERROR_UNAVAILABLE;
    if (curable)
        profdb_error_free(err);
    return curable;
}

static profdb_error *find_witness(struct profdb_survey *survey, struct profdb_query query)
{
    for (size_t i = survey->runs->count; !survey->searched && i--;) {
        PROFDB_AUTO(question) struct profdb_question *question = NULL;
        struct profdb_run_choice alone = {.run = &survey->runs->items[i]};
        profdb_error *err = profdb_question_open(survey->db, &query, &alone, &question);
        if (forgive(err))
            continue;
        PROFDB_TRY(err);
        survey->witness = &survey->runs->items[i];
        break;
    }
    survey->searched = true;
    return NULL;
}

profdb_error *profdb_survey_ask(struct profdb_survey *survey, profdb_survey_report *report,
                                struct profdb_query query, const struct profdb_run *run,
                                profdb_result **result)
{
    profdb_error *err = report(survey->db, &query, &(struct profdb_run_choice){.run = run}, result);
    if (!forgive(err))
        return err;

    PROFDB_TRY(find_witness(survey, query));
    if (!survey->witness)
        return report(survey->db, &query, &(struct profdb_run_choice){run, survey->runs}, result);
    struct profdb_run both[] = {*run, *survey->witness};
    struct profdb_run_set among = {both, 2, 2};
    return report(survey->db, &query, &(struct profdb_run_choice){run, &among}, result);
}
