/* Folded stacks, for flamegraph.pl, inferno and speedscope: a line for each stack with a cost.
 *
 *     main;parse (app.py:12);read 42
 *
 * The format has no quoting, so what would break a line or a frame is escaped, as in "\x3b".
 * Readers take no negative costs, so those stacks are left out, with a note.
 */
#include "export/job.h"
#include "render/terminal.h"

static void append_frame(struct profdb_buffer *stack, struct profdb_text name)
{
    /* Readers trim frames, and take a line that starts with "# " or "// " for a comment. */
    if (profdb_text_starts(name, " ") || profdb_text_starts(name, "# ") ||
        profdb_text_starts(name, "// ")) {
        profdb_buffer_printf(stack, "\\x%02x", (unsigned)*name.data++);
        name.length--;
    }
    for (struct profdb_text before; profdb_text_split(name, ";", &before, &name);) {
        profdb_terminal_append(stack, before);
        profdb_buffer_puts(stack, "\\x3b");
    }
    profdb_terminal_append(stack, name);
}

profdb_error *profdb_export_folded(struct profdb_job *job)
{
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer stack = {0}, name = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(size_t) starts = {0}; /* of each depth's frame in `stack` */
    bool estimated;
    PROFDB_TRY(profdb_job_find_estimates(job, &job->query, &estimated));
    profdb_buffer_puts(&stack, estimated ? PROFDB_ESTIMATED_ROOT : "");
    PROFDB_TRY(PROFDB_PUSH(&starts, stack.length));
    PROFDB_TRY(profdb_job_ask(job, profdb_report_tree, &job->query, &tree));

    const struct profdb_summary *summary = profdb_result_summary(tree);
    if (profdb_unit_fraction_digits(profdb_text_of(summary->unit)) > 0)
        PROFDB_TRY(PROFDB_JOB_NOTE(job,
                                   "this format has only whole numbers, so %s is written in %s",
                                   summary->metric, summary->unit));

    int64_t negative = 0;
    for (PROFDB_EACH_ROW(row, tree)) {
        starts.count = (size_t)row->depth + 1;
        profdb_buffer_truncate(&stack, PROFDB_LAST(&starts));
        profdb_buffer_puts(&stack, row->depth || estimated ? ";" : "");
        profdb_buffer_clear(&name);
        profdb_job_append_name(&name, profdb_job_identity(row));
        append_frame(&stack, profdb_buffer_text(&name));
        PROFDB_TRY(profdb_buffer_check(&name));
        PROFDB_TRY(profdb_buffer_check(&stack));
        PROFDB_TRY(PROFDB_PUSH(&starts, stack.length));
        if (profdb_job_is_negative(row->self))
            PROFDB_TRY(profdb_number_add(&negative, row->self));
        if (row->self <= 0)
            continue;
        profdb_buffer_append(&job->output.text, profdb_buffer_text(&stack));
        profdb_buffer_put(&job->output.text, ' ');
        profdb_number_append_integer(&job->output.text, row->self);
        profdb_buffer_put(&job->output.text, '\n');
        PROFDB_TRY(profdb_output_flush_if_full(&job->output));
    }
    return profdb_job_note_negative(job, tree, negative);
}
