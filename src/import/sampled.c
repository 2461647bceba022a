#include "import/sampled.h"

#include "base/array.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/number.h"

struct profdb_text profdb_last_word(struct profdb_text text, struct profdb_text *before)
{
    text = profdb_text_trim(text);
    size_t start = text.length;
    while (start && !profdb_is_space(text.data[start - 1]))
        start--;
    *before = (struct profdb_text){text.data, start};
    return (struct profdb_text){text.data + start, text.length - start};
}

struct profdb_text profdb_without_offset(struct profdb_text symbol)
{
    struct profdb_text name, offset, size;
    uint64_t number;
    if (!profdb_text_split_last(symbol, "+0x", &name, &offset))
        return symbol;
    profdb_text_split(offset, "/0x", &offset, &size);
    return profdb_number_hex(offset, &number) ? name : symbol;
}

static void append_stable_name(struct profdb_buffer *out, struct profdb_text name)
{
    static const char *const v8_kinds[] = {"JS:", "LazyCompile:", "Function:", "Eval:", "Script:"};
    /* DTrace puts the module before a backquote. */
    struct profdb_text module, symbol = name;
    profdb_text_split_last(name, "`", &module, &symbol);
    uint64_t address;
    if (!name.length || (profdb_text_starts(symbol, "0x") && profdb_number_hex(symbol, &address))) {
        profdb_buffer_write(out, name.data, name.length - symbol.length);
        profdb_buffer_puts(out, "[unknown]");
        return;
    }
    for (size_t i = 0; i < PROFDB_COUNT(v8_kinds); i++) {
        struct profdb_text rest = name;
        if (profdb_text_strip_prefix(&rest, v8_kinds[i]) && rest.length &&
            strchr("~^+*", *rest.data)) {
            profdb_buffer_puts(out, v8_kinds[i]);
            name = (struct profdb_text){rest.data + 1, rest.length - 1};
            break;
        }
    }
    profdb_buffer_append(out, name);
}

/* perf names JIT-compiled code "/tmp/perf-PID.map", "jitted-PID-N.so" or "[JIT] tid PID". */
static struct profdb_text stable_library(struct profdb_text library)
{
    struct profdb_text folder, name = library;
    profdb_text_split_last(library, "/", &folder, &name);
    bool jit = (profdb_text_strip_prefix(&name, "perf-") && profdb_text_ends(name, ".map")) ||
               (profdb_text_strip_prefix(&name, "jitted-") && profdb_text_ends(name, ".so")) ||
               profdb_text_strip_prefix(&name, "[JIT] tid ");
    return jit && name.length && profdb_is_digit(*name.data) ? profdb_text_of("[JIT]") : library;
}

profdb_error *profdb_sampled_function(struct profdb_sink *sink, const struct profdb_identity *frame,
                                      uint32_t *function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    append_stable_name(&name, frame->name);
    PROFDB_TRY(profdb_buffer_check(&name));
    struct profdb_identity stable = *frame;
    stable.name = profdb_buffer_text(&name);
    stable.library = stable_library(frame->library);
    return profdb_sink_function(sink, &stable, function);
}

profdb_error *profdb_sampled_start(struct profdb_sink *sink, struct profdb_sample *sample)
{
    *sample = (struct profdb_sample){.path = PROFDB_NONE, .calls = PROFDB_UNKNOWN};
    struct profdb_text none = {0};
    return profdb_sink_thread(sink, none, none, &sample->thread);
}

profdb_error *profdb_sampled_metric(struct profdb_sink *sink, const char *name, const char *unit,
                                    uint32_t *metric)
{
    return profdb_sink_metric(sink, profdb_text_of(name), profdb_text_of(unit), metric);
}

profdb_error *profdb_sampled_method(struct profdb_sink *sink, struct profdb_text class,
                                    const struct profdb_identity *frame, uint32_t *function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    struct profdb_identity method = *frame;
    if (class.length) {
        profdb_buffer_append(&name, class);
        profdb_buffer_put(&name, '.');
        profdb_buffer_append(&name, frame->name);
        PROFDB_TRY(profdb_buffer_check(&name));
        method.name = profdb_buffer_text(&name);
    }
    if (method.line < 0)
        method.line = 0;
    return profdb_sink_function(sink, &method, function);
}

profdb_error *profdb_sampled_check_depth(size_t depth)
{
    if (depth < PROFDB_MAX_DEPTH)
        return NULL;
    return profdb_stack_too_deep();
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
