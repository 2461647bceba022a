/* V8's .heapprofile: a tree of the stacks that allocated what is still in use, in bytes. */
#include "import/head.h"
#include "import/sampled.h"
#include "import/v8_profile.h"

static profdb_error *read_heapprofile(const struct profdb_source *source)
{
    PROFDB_AUTO(json) struct profdb_json json = {.input = source->input};
    PROFDB_AUTO(v8) struct profdb_v8 *profile = NULL;
    PROFDB_TRY(profdb_v8_new(source->sink, &profile));
    PROFDB_TRY(profdb_v8_read_heap(profile, &json));
    PROFDB_TRY(profdb_sampled_finish_json(source, &json));
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(source->sink, NULL, NULL, &sample));
    return profdb_v8_store(profile, sample.thread, &(struct profdb_v8_span){0});
}

static enum profdb_match recognise(struct profdb_text head)
{
    bool has_tree = profdb_head_has_key(head, "head") || profdb_head_has_key(head, "profile");
    return has_tree && profdb_text_contains(head, "\"selfSize\"") ? PROFDB_MATCH_CERTAIN
                                                                  : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_heapprofile = {.name = "heapprofile",
                                                        .title = "V8 .heapprofile",
                                                        .recognise = recognise,
                                                        .read = read_heapprofile};
