#include "import/trace_events/event.h"

#include "base/json_writer.h"
#include "base/number.h"

static const char *const text_keys[PROFDB_TRACE_TEXTS] = {"ph", "name",  "pid", "tid",    "cat",
                                                          "id", "scope", "sf",  "weight", "ts"};
static const char *const time_keys[PROFDB_TRACE_TIMES] = {"ts", "dur", "tts", "tdur"};

void profdb_trace_event_cleanup(struct profdb_trace_event *event)
{
    profdb_buffer_cleanup(&event->args);
    for (size_t i = 0; i < PROFDB_TRACE_TEXTS; i++)
        profdb_buffer_cleanup(&event->copies[i]);
}

/* ---- The fast scan. Each gives where the value ends, or NULL to leave it to the parser. ---- */

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

ALWAYS_INLINE const char *skip_blanks(const char *at)
{
    while (__builtin_expect((unsigned char)*at <= ' ', 0) && profdb_is_space(*at))
        at++;
    return at;
}

ALWAYS_INLINE bool ends_value(const char *at)
{
    return *at == ',' || *at == '}';
}

ALWAYS_INLINE const char *scan_text(struct profdb_trace_event *event, enum profdb_trace_text which,
                                    const char *at)
{
    const char *start = at = skip_blanks(at), *end;
    if (*at == '"') {
        start++;
        bool one_letter =
            which == PROFDB_TRACE_PHASE && *start >= 'A' && *start != '\\' && start[1] == '"';
        end = one_letter ? start + 1 : profdb_scan_string(start);
        if (*end != '"')
            return NULL;
        at = end + 1;
    } else {
        uint64_t unused = 0;
        at = end = profdb_scan_digits(at, &unused);
        if (end == start || !ends_value(end))
            return NULL;
    }
    event->texts[which] = profdb_text_between(start, end);
    event->present |= 1U << which;
    event->in_window |= 1U << which;
    return at;
}

/* Microseconds with up to three decimals. */
ALWAYS_INLINE const char *scan_time(struct profdb_trace_event *event, enum profdb_trace_time which,
                                    const char *at)
{
    uint64_t value = 0;
    const char *start = skip_blanks(at), *point = profdb_scan_digits(start, &value);
    at = *point == '.' ? profdb_scan_digits(point + 1, &value) : point;
    ptrdiff_t decimals = at == point ? 0 : at - point - 1;
    if (point == start || point - start > 16 || decimals > 3 || !ends_value(at))
        return NULL;
    value *= profdb_powers_of_ten[3 - decimals];
    if (value > INT64_MAX)
        return NULL;
    event->times[which] = (int64_t)value;
    return at;
}

#define HAS_KEY(at, key) (memcmp(at, "\"" key "\":", sizeof(key) + 2) == 0)
#define AFTER_KEY(at, key) ((at) + sizeof(key) + 2)

ALWAYS_INLINE const char *scan_member(struct profdb_trace_event *event, const char *at)
{
    if (HAS_KEY(at, "ts"))
        return scan_time(event, PROFDB_TRACE_START, AFTER_KEY(at, "ts"));
    if (HAS_KEY(at, "ph"))
        return scan_text(event, PROFDB_TRACE_PHASE, AFTER_KEY(at, "ph"));
    if (HAS_KEY(at, "pid"))
        return scan_text(event, PROFDB_TRACE_PID, AFTER_KEY(at, "pid"));
    if (HAS_KEY(at, "name"))
        return scan_text(event, PROFDB_TRACE_NAME, AFTER_KEY(at, "name"));
    if (HAS_KEY(at, "tid"))
        return scan_text(event, PROFDB_TRACE_TID, AFTER_KEY(at, "tid"));
    if (HAS_KEY(at, "dur"))
        return scan_time(event, PROFDB_TRACE_DURATION, AFTER_KEY(at, "dur"));
    if (HAS_KEY(at, "cat"))
        return scan_text(event, PROFDB_TRACE_CATEGORY, AFTER_KEY(at, "cat"));
    if (HAS_KEY(at, "tts"))
        return scan_time(event, PROFDB_TRACE_CPU_START, AFTER_KEY(at, "tts"));
    if (HAS_KEY(at, "tdur"))
        return scan_time(event, PROFDB_TRACE_CPU_DURATION, AFTER_KEY(at, "tdur"));
    return NULL;
}

/* Scans members until one needs the parser, and says whether the object was closed. */
ALWAYS_INLINE bool scan_members(struct profdb_trace_event *event, struct profdb_json *json)
{
    const char *at = json->input->at;
    bool first = json->just_opened;
    for (const char *next;
         (first || *at == ',') && (next = scan_member(event, skip_blanks(first ? at : at + 1)));
         first = false)
        at = next;
    bool closed = *at == '}';
    json->input->at = at + closed;
    json->just_opened = first && !closed;
    return closed;
}

/* ---- Everything else ---- */

static void keep_text(struct profdb_trace_event *event, struct profdb_json *json, size_t which,
                      struct profdb_text text)
{
    struct profdb_buffer *copy = &event->copies[which];
    profdb_buffer_set(copy, text);
    if (profdb_buffer_reserve(copy, PROFDB_SHORT_TEXT))
        memset(copy->data + copy->length, 0, PROFDB_SHORT_TEXT);
    profdb_json_fail(json, profdb_buffer_check(copy));
    event->texts[which] = profdb_buffer_text(copy);
    event->present |= 1U << which;
}

static void read_args(struct profdb_trace_event *event, struct profdb_json *json)
{
    struct profdb_buffer *args = &event->args;
    bool is_object = profdb_json_peek(json) == PROFDB_JSON_OBJECT;
    profdb_buffer_clear(args);
    if (!is_object)
        profdb_json_start_value(args, "args");
    profdb_json_copy(json, args);
    if (!is_object)
        profdb_json_end_object(args);
    profdb_json_fail(json, profdb_buffer_check(args));
    if (args->length == 2 ||
        (!is_object && profdb_text_is(profdb_buffer_text(args), "{\"args\":null}")))
        profdb_buffer_clear(args);
}

/* PyTorch does not escape the quotes in a name. */
static void read_name(struct profdb_trace_event *event, struct profdb_json *json)
{
    static const char *const keys[] = {"\"name\"", "\"ph\"",  "\"pid\"",  "\"tid\"", "\"cat\"",
                                       "\"ts\"",   "\"dur\"", "\"args\"", NULL};
    keep_text(event, json, PROFDB_TRACE_NAME, profdb_json_free_text(json, keys));
}

/* Where the name starts, if the scan stopped at a quote that may be inside it; else NULL. */
static const char *name_to_reread(const struct profdb_trace_event *event, const char *at)
{
    struct profdb_text name = event->texts[PROFDB_TRACE_NAME];
    bool stopped_at_name = event->in_window >> PROFDB_TRACE_NAME & 1 &&
                           at == name.data + name.length + 1 && at[-1] == '"' &&
                           !(*at == ',' && HAS_KEY(at + 1, "args"));
    return stopped_at_name ? name.data - 1 : NULL;
}

static void read_member(struct profdb_trace_event *event, struct profdb_json *json,
                        struct profdb_text key)
{
    if (profdb_text_is(key, "args")) {
        read_args(event, json);
        return;
    }
    for (size_t i = 0; i < PROFDB_TRACE_TIMES; i++) {
        if (profdb_text_is(key, time_keys[i])) {
            struct profdb_text time = profdb_json_scalar(json);
            if (i == PROFDB_TRACE_START)
                keep_text(event, json, PROFDB_TRACE_TS_TEXT, time);
            event->times[i] = profdb_json_scale(json, time, 3);
            return;
        }
    }
    if (profdb_text_is(key, "name")) {
        read_name(event, json);
        return;
    }
    for (size_t i = 0; i < PROFDB_TRACE_TEXTS; i++) {
        if (profdb_text_is(key, text_keys[i])) {
            keep_text(event, json, i, profdb_json_scalar(json));
            return;
        }
    }
    if (!profdb_text_is(key, "id2")) {
        profdb_json_skip(json);
        return;
    }
    for (profdb_json_object(json); profdb_json_member(json, &key);) {
        event->id_scope =
            profdb_text_is(key, "global") ? PROFDB_TRACE_GLOBAL_ID : PROFDB_TRACE_LOCAL_ID;
        keep_text(event, json, PROFDB_TRACE_ID, profdb_json_scalar(json));
    }
}

bool profdb_trace_event_read(struct profdb_trace_event *event, struct profdb_json *json)
{
    event->present = event->in_window = 0;
    event->id_scope = PROFDB_TRACE_PLAIN_ID;
    for (size_t i = 0; i < PROFDB_TRACE_TIMES; i++)
        event->times[i] = PROFDB_UNKNOWN;
    profdb_buffer_clear(&event->args);
    const char *at = skip_blanks(json->input->at);
    if (*at == '{') {
        json->input->at = at + 1;
        json->just_opened = true;
    } else {
        profdb_json_object(json);
    }
    while (!json->error && !scan_members(event, json)) {
        const char *name = name_to_reread(event, json->input->at);
        /* The parser may move the window. */
        for (; event->in_window; event->in_window &= event->in_window - 1) {
            size_t which = (size_t)__builtin_ctz(event->in_window);
            keep_text(event, json, which, event->texts[which]);
        }
        if (name) {
            json->input->at = name;
            read_name(event, json);
            continue;
        }
        struct profdb_text key;
        if (!profdb_json_member(json, &key))
            break;
        read_member(event, json, key);
    }
    return !json->error;
}
