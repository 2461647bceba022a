/* The stacks that bpftrace, bcc's tools and DTrace print, each with a count. The parts are in
 * import/stack_dumps: a file for each tool's layout, and entry.h, which fills the sink. */
#include "import/stack_dumps/layouts.h"

static enum profdb_match recognise(struct profdb_text head)
{
    if (memchr(head.data, '\0', head.length))
        return PROFDB_MATCH_NO;
    /* bpftrace can print frames as perf does, so its maps must outrank perf's frames. */
    if (profdb_dump_is_bpftrace(head))
        return PROFDB_MATCH_CERTAIN;
    return profdb_dump_is_bcc(head) || profdb_dump_is_dtrace(head) ? PROFDB_MATCH_LIKELY
                                                                   : PROFDB_MATCH_NO;
}

static profdb_error *read_stack_dump(const struct profdb_source *source)
{
    PROFDB_AUTO(dump_entry) struct profdb_dump_entry entry = {.sink = source->sink};
    PROFDB_TRY(profdb_sampled_start(source->sink, NULL, NULL, &entry.sample));
    struct profdb_text head = profdb_format_head(source->input);
    bool cut = false;
    PROFDB_TRY(profdb_source_allow_cut(source,
                                       (profdb_dump_is_bpftrace(head) ? profdb_dump_read_bpftrace
                                        : profdb_dump_is_dtrace(head)
                                            ? profdb_dump_read_dtrace
                                            : profdb_dump_read_bcc)(&entry, source->input),
                                       &cut));
    return profdb_source_count_cut(source, cut || entry.frames.count);
}

const struct profdb_format profdb_format_stack_dump = {
    .name = "stack-dump",
    .title = "bpftrace, bcc, DTrace",
    .recognise = recognise,
    .read = read_stack_dump,
};
