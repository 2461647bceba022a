#include "import/format.h"

profdb_error *profdb_source_allow_cut(const struct profdb_source *source, profdb_error *error,
                                      bool *cut)
{
    if (!error || !source->input->line_unended || profdb_error_code(error) != PROFDB_ERROR_INPUT)
        return error;
    profdb_error_free(error);
    *cut = true;
    return NULL;
}

profdb_error *profdb_source_count_cut(const struct profdb_source *source, bool cut)
{
    return profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT,
                              cut && !source->input->stream_cut);
}

profdb_error *profdb_graph_target_start(struct profdb_sink *sink, struct profdb_text metric,
                                        const char *unit, struct profdb_graph_target *target)
{
    struct profdb_text none = {0};
    PROFDB_TRY(profdb_sink_graph(sink, &target->graph));
    PROFDB_TRY(profdb_sink_thread(sink, none, none, &target->thread));
    return profdb_sink_metric(sink, metric, profdb_text_of(unit), &target->metric);
}
