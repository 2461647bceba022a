/* The flame graph of a selection, cut to what a picture can show. */
#include "export/job.h"
#include "render/flame_graph.h"

#include <inttypes.h>

enum {
    DEFAULT_DEPTH = 500
};

static const char default_min[] = "0.02%"; /* a quarter of a pixel */

static profdb_error *note_cut(profdb_result *tree, const struct profdb_query *query)
{
    for (PROFDB_EACH_ROW(row, tree))
        if (row->others)
            return profdb_result_note(
                tree, "frames below %s, or deeper than %" PRId64 ", are gathered as grey others",
                query->min, query->depth);
    return NULL;
}

profdb_error *profdb_export_svg(struct profdb_job *job)
{
    struct profdb_query query = job->query;
    query.min = query.min ? query.min : default_min;
    query.depth = query.depth ? query.depth : DEFAULT_DEPTH;
    PROFDB_AUTO(result) profdb_result *asked = NULL, *tree = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer subject = {0};
    PROFDB_TRY(profdb_report_tree(job->db, &query, &asked));
    PROFDB_TRY(profdb_result_keep(asked, NULL, &tree));
    PROFDB_TRY(note_cut(tree, &query));
    profdb_job_append_subject(job, &subject);
    PROFDB_TRY(profdb_buffer_check(&subject));
    PROFDB_TRY(profdb_flame_graph(tree, subject.data, &job->output.text));
    return profdb_job_add_notes(job, tree);
}
