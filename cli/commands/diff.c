/* profdb diff: old against new, and the gate for CI. */
#include "cli.h"

#include <inttypes.h>

static bool names_a_run(profdb *db, const char *word)
{
    profdb_result *runs = NULL;
    profdb_error_free(profdb_report_runs(db, word, &runs));
    bool found = runs;
    profdb_result_free(runs);
    return found;
}

/* A lone argument is a selector, but may have been meant as a run. */
static int explain(struct profdb_cli *cli, profdb_error *err)
{
    if (profdb_error_code(err) != PROFDB_ERROR_NOT_FOUND || cli->argument_count != 2 ||
        !names_a_run(cli->db, cli->arguments[1]))
        return profdb_cli_fail(err);
    profdb_error_free(err);
    return profdb_cli_misuse(cli, "'%s' is a run; name both the old and the new side, or neither",
                             cli->arguments[1]);
}

static int run(struct profdb_cli *cli)
{
    bool has_runs = cli->argument_count >= 3;
    struct profdb_query *query = &cli->query;
    query->old_run = has_runs ? cli->arguments[1] : NULL;
    query->new_run = has_runs ? cli->arguments[2] : NULL;
    query->selector = cli->arguments[has_runs ? 3 : 1];
    profdb_cli_default_cut(cli);

    profdb_result *result;
    PROFDB_CLI_TRY(profdb_cli_open(cli, PROFDB_READ));
    profdb_error *err = profdb_report(cli->db, "diff", query, &result);
    if (err)
        return explain(cli, err);
    int64_t regressions = profdb_result_summary(result)->regressions;
    int status = profdb_cli_show(cli, result);
    if (status || !regressions)
        return status;
    profdb_cli_say("%" PRId64 " %s by more than %s", regressions,
                   regressions == 1 ? "total has grown" : "totals have grown", query->fail_above);
    return PROFDB_EXIT_GATE;
}

const struct profdb_command profdb_command_diff = {
    .name = "diff",
    .section = PROFDB_SECTION_COMPARE,
    .rank = 0,
    .summary = "compare runs or selections, and fail a build that got slower",
    .arguments = "DB [OLD NEW] [SELECTOR]",
    .description =
        "Compares two runs, by default the last two, with the largest change first. OLD and NEW "
        "are each ids, a name or a label (KEY=VALUE); a side of several runs is their median. "
        "Functions match even if their line or build folder has moved.\n\n"
        "With --old and --new, it compares two selections of the same runs instead, by their cost "
        "for each call. Given SELECTOR and only one of them, the other side is its remaining "
        "calls.\n\n"
        "With --fail-above, the exit status is 3 if the total, or any function's total, has grown "
        "by more than that share and by no less than the noise floor, and with five or more old "
        "runs by more than they vary. It is 1 if the change cannot "
        "be judged, because nothing is selected or a run is incomplete.",
    .examples = "profdb diff app.pdb\n"
                "profdb diff app.pdb 3 7 parse --tree\n"
                "profdb diff app.pdb handle --new 'duration>p99'\n"
                "profdb diff app.pdb branch=main branch=topic --fail-above 10%\n",
    .least_arguments = 1,
    .most_arguments = 4,
    .groups = PROFDB_CLI_TABLE,
    .cut = {PROFDB_FLAT_CUT},
    .run = run,
};
