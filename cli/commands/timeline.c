/* profdb timeline: each thread's longer calls, in order of time. */
#include "cli.h"

const struct profdb_command profdb_command_timeline = {
    .name = "timeline",
    .section = PROFDB_SECTION_ASK,
    .rank = 5,
    .summary = "each thread's longer calls, in order of time",
    .arguments = "DB [SELECTOR]",
    .description =
        "Divides the run, or the window, into 50 buckets, and lists the calls that are at least as "
        "long as one. Shorter calls are counted in rows of others. For samples with times, it "
        "gives "
        "the selection's cost in each bucket. --limit counts threads.",
    .examples = "profdb timeline app.pdb\n"
                "profdb timeline app.pdb --from 2s --to 2.1s --buckets 500\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
};
