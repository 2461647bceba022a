#include "fleet/rounds/rounds.h"

const struct profdb_round *const profdb_rounds[PROFDB_ROUNDS] = {
    [PROFDB_ROUND_SURVEY] = &profdb_round_survey,
    [PROFDB_ROUND_PERCENTILE] = &profdb_round_percentile,
    [PROFDB_ROUND_TREE] = &profdb_round_tree,
    [PROFDB_ROUND_GRAPH] = &profdb_round_graph,
    [PROFDB_ROUND_HISTORY] = &profdb_round_history,
    [PROFDB_ROUND_KEYS] = &profdb_round_keys,
    [PROFDB_ROUND_RANGE] = &profdb_round_range,
    [PROFDB_ROUND_GROUPS] = &profdb_round_groups,
    [PROFDB_ROUND_OTHERS] = &profdb_round_groups,
    [PROFDB_ROUND_CALLS] = &profdb_round_calls,
};

profdb_error *profdb_round_answer_profile(struct profdb_member *member)
{
    static profdb_answer *const answers[] = {[PROFDB_FLEET_TOP] = profdb_answer_top,
                                             [PROFDB_FLEET_TREE] = profdb_answer_tree,
                                             [PROFDB_FLEET_CALLERS] = profdb_answer_callers};
    profdb_result *result;
    PROFDB_TRY(answers[member->request.report](member->question, &result));
    return profdb_member_answer(member, result);
}
