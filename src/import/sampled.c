#include "import/sampled.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/number.h"

#include <inttypes.h>

profdb_error *profdb_sampled_start(struct profdb_sink *sink, const char *metric, const char *unit,
                                   struct profdb_sample *sample)
{
    *sample = (struct profdb_sample){.path = PROFDB_NONE, .calls = PROFDB_UNKNOWN};
    struct profdb_text none = {0};
    PROFDB_TRY(profdb_sink_thread(sink, none, none, &sample->thread));
    return metric ? profdb_sampled_metric(sink, metric, unit, &sample->metric) : NULL;
}

profdb_error *profdb_sampled_metric(struct profdb_sink *sink, const char *name, const char *unit,
                                    uint32_t *metric)
{
    return profdb_sink_metric(sink, profdb_text_of(name), profdb_text_of(unit), metric);
}

profdb_error *profdb_sampled_check_depth(size_t depth)
{
    return depth < PROFDB_MAX_DEPTH ? NULL : profdb_stack_too_deep();
}

profdb_error *profdb_sampled_add(struct profdb_sink *sink, const struct profdb_sample *sample)
{
    if (sample->path == PROFDB_NONE)
        return profdb_sink_routine(sink, PROFDB_ROUTINE_EMPTY_STACK, 1);
    return profdb_sink_sample(sink, sample);
}

profdb_error *profdb_sampled_finish_json(const struct profdb_source *source,
                                         struct profdb_json *json)
{
    if (json->ended_early)
        profdb_error_free(profdb_json_check(json));
    else if (profdb_json_peek(json) != PROFDB_JSON_END)
        return PROFDB_BAD_INPUT("more follows the profile; put each profile in a file of its own");
    PROFDB_TRY(profdb_source_finish_json(source, json));
    return profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, json->ended_early);
}

profdb_error *profdb_sampled_undefined(const char *what, uint64_t id, bool cut)
{
    return PROFDB_BAD_INPUT("%s %" PRIu64 " is used but never defined%s", what, id,
                            cut ? ", because the file ends early" : "");
}

int profdb_sampled_fraction_power(struct profdb_text weight, int power)
{
    int64_t billionths;
    /* A weight too large for billionths has no fraction worth keeping. */
    if (!profdb_number_scaled(weight, 9, &billionths))
        return power;
    int needed = 9;
    for (; needed > power && billionths % 1000 == 0; needed -= 3)
        billionths /= 1000;
    return needed;
}

profdb_error *profdb_sampled_self(struct profdb_sink *sink, int64_t *total, int64_t children,
                                  int64_t rounding, int64_t *self)
{
    int64_t excess = children - *total;
    if (excess > rounding)
        PROFDB_TRY(profdb_sink_repair(sink, "total below its children's: raised to their sum", 1));
    else if (excess > 0)
        PROFDB_TRY(profdb_sink_routine(
            sink, "total that rounding left below its children's: raised to their sum", 1));
    if (excess > 0)
        *total = children;
    *self = *total - children;
    return NULL;
}
