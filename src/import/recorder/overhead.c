/* Adding up the calibrations of a trace, and storing their means. */
#include "import/recorder/overhead.h"

#include "base/json_writer.h"

#include <math.h>

void profdb_calibrations_add(struct profdb_calibrations *all, const uint64_t *costs)
{
    for (size_t i = 0; i < PROFDB_TRACE_COSTS; i++)
        all->costs[i] += (double)costs[i];
    all->count++;
}

profdb_error *profdb_calibrations_store(const struct profdb_calibrations *all,
                                        struct profdb_sink *sink)
{
    static const char *const names[PROFDB_TRACE_COSTS] = {
        "in_hook", "around_hook", "in_scope", "around_scope", "attribute", "text_byte"};
    if (!all->count)
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    profdb_json_put_object(&json, NULL);
    for (size_t i = 0; i < PROFDB_TRACE_COSTS; i++)
        profdb_json_put_real(&json, names[i],
                             round(all->costs[i] / (double)all->count) / PROFDB_PS_IN_A_NS);
    profdb_json_put_real(&json, "pauses", all->pauses);
    profdb_json_end_object(&json);
    PROFDB_TRY(profdb_buffer_check(&json));
    return profdb_sink_calibration(sink, profdb_buffer_text(&json));
}
