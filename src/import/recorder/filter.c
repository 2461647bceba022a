/* Matching functions against patterns, and saying what the options left out. */
#include "import/recorder/filter.h"

#include "import/recorder/signature.h"

#include <fnmatch.h>
#include <inttypes.h>

static bool matches_head(const char *pattern, char *name, size_t length)
{
    char next = name[length];
    name[length] = '\0';
    bool found = fnmatch(pattern, name, 0) == 0;
    name[length] = next;
    return found;
}

/* A pattern may match the whole name, or leave off its parameters, or its template arguments too.
 */
static profdb_error *match(struct profdb_call_filter *filter, const char *const *patterns,
                           char *name, bool *found)
{
    size_t parameters = profdb_signature_find_parameters(profdb_text_of(name));
    size_t arguments = profdb_signature_find_arguments((struct profdb_text){name, parameters});
    *found = false;
    for (uint32_t id; patterns && *patterns; patterns++) {
        if (fnmatch(*patterns, name, 0) == 0 || matches_head(*patterns, name, parameters) ||
            matches_head(*patterns, name, arguments)) {
            *found = true;
            PROFDB_TRY(profdb_intern_add(&filter->matched, profdb_text_of(*patterns), &id));
        }
    }
    return NULL;
}

profdb_error *profdb_call_filter_judge(struct profdb_call_filter *filter,
                                       const struct profdb_import_options *options, char *name,
                                       enum profdb_call_verdict *verdict)
{
    bool chosen, skipped;
    PROFDB_TRY(match(filter, options->only, name, &chosen));
    PROFDB_TRY(match(filter, options->skip, name, &skipped));
    if (options->only && *options->only && !chosen)
        *verdict = PROFDB_VERDICT_NOT_CHOSEN;
    else
        *verdict = skipped ? PROFDB_VERDICT_SKIPPED : PROFDB_VERDICT_KEPT;
    return NULL;
}

static bool has_matched(const struct profdb_call_filter *filter, const char *pattern)
{
    return profdb_intern_find(&filter->matched, profdb_text_of(pattern)) != PROFDB_NONE;
}

static profdb_error *note_unmatched(const struct profdb_call_filter *filter,
                                    struct profdb_sink *sink, const char *option,
                                    const char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
        if (has_matched(filter, *patterns))
            continue;
        PROFDB_AUTO(buffer) struct profdb_buffer what = {0};
        profdb_buffer_printf(&what, "pattern '%s' of %s that matches no function: had no effect",
                             *patterns, option);
        PROFDB_TRY(profdb_buffer_check(&what));
        PROFDB_TRY(profdb_sink_routine(sink, what.data, 1));
    }
    return NULL;
}

static profdb_error *nothing_kept(const struct profdb_call_filter *filter, const char *const *only)
{
    const int64_t *calls = filter->calls;
    if (only && *only && !calls[PROFDB_VERDICT_SKIPPED] && !calls[PROFDB_VERDICT_TOO_SHORT])
        return PROFDB_BAD_USAGE("no recorded function matches `only` '%s'%s; a pattern must match "
                                "a whole name, as '*parse*' does",
                                *only, only[1] ? " or its other patterns" : "");
    return PROFDB_BAD_USAGE("every call is left out: %" PRId64 " by `only`, %" PRId64
                            " by `skip` and %" PRId64 " by `min`",
                            calls[PROFDB_VERDICT_NOT_CHOSEN], calls[PROFDB_VERDICT_SKIPPED],
                            calls[PROFDB_VERDICT_TOO_SHORT]);
}

profdb_error *profdb_call_filter_report(const struct profdb_call_filter *filter,
                                        const struct profdb_source *source)
{
    static const char *const notes[PROFDB_VERDICTS] = {
        [PROFDB_VERDICT_NOT_CHOSEN] = "call that --only does not match: left out",
        [PROFDB_VERDICT_SKIPPED] = "call that --skip matches: left out",
        [PROFDB_VERDICT_TOO_SHORT] = "call shorter than --min: left out"};
    if (!filter->calls[PROFDB_VERDICT_KEPT])
        return nothing_kept(filter, source->options->only);
    for (size_t verdict = PROFDB_VERDICT_KEPT + 1; verdict < PROFDB_VERDICTS; verdict++)
        PROFDB_TRY(profdb_sink_routine(source->sink, notes[verdict], filter->calls[verdict]));
    PROFDB_TRY(note_unmatched(filter, source->sink, "--only", source->options->only));
    return note_unmatched(filter, source->sink, "--skip", source->options->skip);
}
