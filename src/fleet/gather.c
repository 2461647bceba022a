#include "fleet/gather.h"

#include "base/number.h"
#include "store/sink.h"

profdb_error *profdb_gather(profdb_result *tree, profdb *db,
                            const struct profdb_import_options *options, int64_t *run)
{
    const struct profdb_summary *summary = profdb_result_summary(tree);
    if (!summary->row_count)
        return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                                "no call of any file is selected, so there is nothing to gather");
    PROFDB_AUTO(sink) struct profdb_sink *sink = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) paths = {0}; /* of the latest row at each depth */
    struct profdb_sample sample = {0};
    PROFDB_TRY(profdb_sink_new(db, options, &sink));
    PROFDB_TRY(profdb_sink_numbered_thread(sink, PROFDB_UNKNOWN, PROFDB_UNKNOWN, &sample.thread));
    PROFDB_TRY(profdb_sink_metric(sink, profdb_text_of(summary->metric),
                                  profdb_text_of(summary->unit), &sample.metric));
    for (PROFDB_EACH_ROW(row, tree)) {
        struct profdb_identity identity = profdb_identity_of_row(row);
        if (row->others)
            identity = (struct profdb_identity){.name = profdb_text_of("(others)")};
        uint32_t function;
        PROFDB_TRY(profdb_sink_function(sink, &identity, &function));
        paths.count = MIN(paths.count, (size_t)row->depth);
        PROFDB_TRY(profdb_sink_path(sink, paths.count ? PROFDB_LAST(&paths) : PROFDB_NONE, function,
                                    &sample.path));
        PROFDB_TRY(PROFDB_PUSH(&paths, sample.path));
        sample.calls = row->calls;
        sample.self = profdb_number_or_zero(row->self);
        PROFDB_TRY(profdb_sink_sample(sink, &sample));
    }
    return profdb_sink_commit(sink, run);
}
