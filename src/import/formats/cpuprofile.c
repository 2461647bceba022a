/* V8's .cpuprofile: one whole profile, of one thread. */
#include "import/head.h"
#include "import/sampled.h"
#include "import/v8_profile.h"

static profdb_error *read_cpuprofile(const struct profdb_source *source)
{
    PROFDB_AUTO(json) struct profdb_json json = {.input = source->input};
    PROFDB_AUTO(v8) struct profdb_v8 *profile = NULL;
    PROFDB_TRY(profdb_v8_new(source->sink, &profile));
    PROFDB_TRY(profdb_v8_read(profile, &json));
    PROFDB_TRY(profdb_sampled_finish_json(source, &json));
    PROFDB_TRY(profdb_v8_check(profile, json.ended_early));
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(source->sink, NULL, NULL, &sample));
    return profdb_v8_store(profile, sample.thread, &(struct profdb_v8_span){0});
}

static enum profdb_match recognise(struct profdb_text head)
{
    bool has_nodes = profdb_head_has_key(head, "nodes") || profdb_head_has_key(head, "profile");
    if (profdb_head_has_key(head, "timeDeltas") ||
        (has_nodes && profdb_text_contains(head, "\"callFrame\"") &&
         profdb_text_contains(head, "\"nodes\"")))
        return PROFDB_MATCH_CERTAIN;
    bool has_head = profdb_head_has_key(head, "head") || profdb_head_has_key(head, "profile");
    if (has_head && profdb_text_contains(head, "\"functionName\"") &&
        profdb_text_contains(head, "\"hitCount\""))
        return PROFDB_MATCH_CERTAIN;
    if (profdb_head_has_key(head, "samples") && profdb_head_has_key(head, "startTime"))
        return PROFDB_MATCH_LIKELY;
    return PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_cpuprofile = {.name = "cpuprofile",
                                                       .title = "V8 .cpuprofile",
                                                       .recognise = recognise,
                                                       .read = read_cpuprofile};
