#include "import/trace_events/names.h"

#include "base/attrs.h"
#include "base/number.h"
#include "import/format.h"

enum {
    RECENT_BITS = 12
};

void profdb_trace_names_cleanup(struct profdb_trace_names *names)
{
    profdb_intern_cleanup(&names->keys);
    profdb_intern_cleanup(&names->thread_names);
    profdb_intern_cleanup(&names->pid_only_ids);
    profdb_buffer_cleanup(&names->scratch);
    free(names->functions.items);
    free(names->recent_functions.items);
    free(names->recent_threads.items);
    free(names->pid_only_names.items);
}

/* uftrace spells each byte of a non-ASCII character as \xNN. What is not UTF-8 stays so. */
static struct profdb_text decode_bytes(struct profdb_text name, struct profdb_buffer *decoded)
{
    profdb_buffer_clear(decoded);
    for (size_t at = 0; at < name.length; at++) {
        uint64_t byte;
        if (name.length - at >= 4 && memcmp(name.data + at, "\\x", 2) == 0 &&
            profdb_number_hex((struct profdb_text){name.data + at + 2, 2}, &byte) && byte >= 0x80) {
            profdb_buffer_put(decoded, (char)byte);
            at += 3;
        } else {
            profdb_buffer_put(decoded, name.data[at]);
        }
    }
    return profdb_text_is_utf8(profdb_buffer_text(decoded)) ? profdb_buffer_text(decoded) : name;
}

/* PyTorch does not escape Windows paths, so torch\nn\functional.py reads as control characters. */
static profdb_error *restore_backslashes(struct profdb_trace_names *names, struct profdb_text *file,
                                         struct profdb_buffer *restored)
{
    static const char controls[] = "\b\f\n\r\t", letters[] = "bfnrt";
    for (size_t at = 0; at < file->length; at++) {
        const char *control = memchr(controls, file->data[at], sizeof controls - 1);
        if (control)
            profdb_buffer_put(restored, '\\');
        profdb_buffer_write(restored, control ? &letters[control - controls] : &file->data[at], 1);
    }
    PROFDB_TRY(profdb_buffer_check(restored));
    bool changed = restored->length != file->length;
    *file = profdb_buffer_text(restored);
    return profdb_sink_repair(names->sink, PROFDB_REPAIR_BACKSLASHES, changed);
}

/* What PyTorch's categories, and clang's spans for headers, tell of how their calls can overlap. */
static enum profdb_call_kind kind_of_call(struct profdb_text name, struct profdb_text category)
{
    static const struct {
        const char *category;
        enum profdb_call_kind kind;
    } known[] = {
        {"cpu_op", PROFDB_CALL_FRAME},
        {"operator", PROFDB_CALL_FRAME},
        {"python_function", PROFDB_CALL_FRAME},
        {"cuda_runtime", PROFDB_CALL_FRAME},
        {"cuda_driver", PROFDB_CALL_FRAME},
        {"user_annotation", PROFDB_CALL_REGION},
        {"gpu_user_annotation", PROFDB_CALL_REGION},
        {"kernel", PROFDB_CALL_CONCURRENT},
        {"gpu_memcpy", PROFDB_CALL_CONCURRENT},
        {"gpu_memset", PROFDB_CALL_CONCURRENT},
    };
    for (size_t i = 0; i < PROFDB_COUNT(known); i++)
        if (profdb_text_is_nocase(category, known[i].category))
            return known[i].kind;
    return profdb_text_is(name, "Source") ? PROFDB_CALL_REGION : PROFDB_CALL_UNSPECIFIED;
}

static profdb_error *define_function(struct profdb_trace_names *names, struct profdb_text name,
                                     struct profdb_text category, uint32_t *function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer file = {0};
    if (profdb_text_contains(name, "\\x"))
        name = decode_bytes(name, &names->scratch);
    PROFDB_TRY(profdb_buffer_check(&names->scratch));
    struct profdb_identity frame = profdb_frame_unpack(name);
    frame.library = category;
    if (frame.file.data && frame.file.data == name.data && profdb_text_ends(frame.file, ".py"))
        PROFDB_TRY(restore_backslashes(names, &frame.file, &file));
    PROFDB_TRY(profdb_sink_function(names->sink, &frame, function));
    enum profdb_call_kind kind = kind_of_call(name, category);
    return kind ? profdb_sink_call_kind(names->sink, *function, kind) : NULL;
}

/* py-spy gives the file among the arguments. The line beside it is only where a sample fell. */
static profdb_error *find_pyspy_function(struct profdb_trace_names *names,
                                         const struct profdb_trace_event *event, uint32_t *function)
{
    struct profdb_identity frame = profdb_frame_unpack(profdb_trace_text(event, PROFDB_TRACE_NAME));
    frame.library = profdb_trace_text(event, PROFDB_TRACE_CATEGORY);
    struct profdb_text file;
    if (profdb_attrs_find(profdb_buffer_text(&event->args), profdb_text_of("filename"), &file))
        frame.file = profdb_attrs_plain(file, &names->scratch);
    PROFDB_TRY(profdb_buffer_check(&names->scratch));
    return profdb_sink_function(names->sink, &frame, function);
}

profdb_error *profdb_trace_function(struct profdb_trace_names *names, struct profdb_text name,
                                    struct profdb_text category, uint32_t *function)
{
    uint32_t id;
    profdb_buffer_clear(&names->scratch);
    profdb_buffer_write(&names->scratch, &name.length, sizeof name.length);
    profdb_buffer_append(&names->scratch, name);
    profdb_buffer_append(&names->scratch, category);
    PROFDB_TRY(profdb_buffer_check(&names->scratch));
    PROFDB_TRY(profdb_intern_add(&names->keys, profdb_buffer_text(&names->scratch), &id));
    if (id == names->functions.count) {
        PROFDB_TRY(define_function(names, name, category, function));
        PROFDB_TRY(PROFDB_PUSH(&names->functions, *function));
    }
    *function = names->functions.items[id];
    return NULL;
}

/* A text that is too long gives zeros, which equal no short text. */
static inline struct profdb_short_text to_short_text(struct profdb_text text)
{
    if (text.length && text.length < PROFDB_SHORT_TEXT)
        return profdb_scan_short(text.data, text.length);
    return (struct profdb_short_text){.words[3] = !text.length};
}

static inline bool is_same(struct profdb_short_text a, const struct profdb_short_text *b)
{
    return !((a.words[0] ^ b->words[0]) | (a.words[1] ^ b->words[1]) | (a.words[2] ^ b->words[2]) |
             (a.words[3] ^ b->words[3])) &&
           a.words[3];
}

static inline uint64_t hash_of(struct profdb_short_text text)
{
    return (text.words[0] + text.words[2] * 31) * 0x9e3779b97f4a7c15U +
           (text.words[1] + text.words[3] * 31) * 0xd6e8feb86659fd93U;
}

profdb_error *profdb_trace_event_function(struct profdb_trace_names *names,
                                          const struct profdb_trace_event *event, bool is_end,
                                          uint32_t *function)
{
    struct profdb_text name = profdb_trace_text(event, PROFDB_TRACE_NAME);
    struct profdb_text category = profdb_trace_text(event, PROFDB_TRACE_CATEGORY);
    if (profdb_text_is(category, "py-spy"))
        return find_pyspy_function(names, event, function);
    struct profdb_short_text key = to_short_text(name);
    PROFDB_TRY(PROFDB_EXTEND(&names->recent_functions, 1 << RECENT_BITS));
    struct profdb_trace_recent *recent =
        &names->recent_functions.items[hash_of(key) >> (64 - RECENT_BITS)];
    if (!is_same(key, &recent->first) ||
        !(is_same(to_short_text(category), &recent->second) || is_end)) {
        PROFDB_TRY(profdb_trace_function(names, name, category, function));
        *recent = (struct profdb_trace_recent){key, to_short_text(category), *function};
    }
    *function = recent->id;
    return NULL;
}

static profdb_error *define_thread(struct profdb_trace_names *names, struct profdb_text pid,
                                   struct profdb_text tid, uint32_t *thread)
{
    /* Without a tid, it is the process's main thread. */
    PROFDB_TRY(profdb_sink_thread(names->sink, pid, tid.length ? tid : pid, thread));
    if (*thread < names->thread_count)
        return NULL;
    names->thread_count = (size_t)*thread + 1;
    uint32_t named = profdb_intern_find(&names->pid_only_ids, tid);
    if (named == PROFDB_NONE)
        return NULL;
    return profdb_sink_name_thread(
        names->sink, *thread,
        profdb_intern_text(&names->thread_names, names->pid_only_names.items[named]));
}

profdb_error *profdb_trace_thread(struct profdb_trace_names *names,
                                  const struct profdb_trace_event *event, uint32_t *thread)
{
    struct profdb_text pid = profdb_trace_text(event, PROFDB_TRACE_PID);
    struct profdb_text tid = profdb_trace_text(event, PROFDB_TRACE_TID);
    struct profdb_short_text first = to_short_text(tid), second = to_short_text(pid);
    const struct profdb_trace_recent *last = names->last_thread;
    if (!last || !is_same(first, &last->first) || !is_same(second, &last->second)) {
        PROFDB_TRY(PROFDB_EXTEND(&names->recent_threads, 1 << RECENT_BITS));
        uint64_t hash = hash_of(first) + hash_of(second) * 3;
        struct profdb_trace_recent *recent =
            &names->recent_threads.items[hash >> (64 - RECENT_BITS)];
        if (!is_same(first, &recent->first) || !is_same(second, &recent->second)) {
            PROFDB_TRY(define_thread(names, pid, tid, thread));
            *recent = (struct profdb_trace_recent){first, second, *thread};
        }
        names->last_thread = recent;
    }
    *thread = names->last_thread->id;
    return NULL;
}

profdb_error *profdb_trace_metadata(struct profdb_trace_names *names,
                                    const struct profdb_trace_event *event)
{
    struct profdb_text what = profdb_trace_text(event, PROFDB_TRACE_NAME), name;
    struct profdb_text pid = profdb_trace_text(event, PROFDB_TRACE_PID);
    struct profdb_text tid = profdb_trace_text(event, PROFDB_TRACE_TID);
    if (!profdb_attrs_find(profdb_buffer_text(&event->args), profdb_text_of("name"), &name))
        return NULL;
    name = profdb_attrs_plain(name, &names->scratch);
    PROFDB_TRY(profdb_buffer_check(&names->scratch));
    /* uftrace writes "[4100] shop", and gives each thread's name as its process's too. */
    struct profdb_text id, rest;
    bool numbered = profdb_text_split(name, "] ", &id, &rest) &&
                    profdb_text_strip_prefix(&id, "[") &&
                    profdb_text_equal(id, tid.length ? tid : pid);
    if (numbered)
        name = rest;
    if (profdb_text_is(what, "process_name") && !(numbered && tid.length))
        return profdb_sink_name_process(names->sink, pid, name);
    uint32_t thread, named;
    /* profdb's own export writes one for each call that the thread inherited. */
    if (profdb_text_is(what, "inherited_at_fork")) {
        PROFDB_TRY(profdb_trace_thread(names, event, &thread));
        profdb_sink_inherit(names->sink, thread);
    }
    if (!profdb_text_is(what, "thread_name"))
        return NULL;
    if (pid.length && !tid.length) {
        PROFDB_TRY(profdb_intern_add(&names->pid_only_ids, pid, &named));
        PROFDB_TRY(PROFDB_EXTEND(&names->pid_only_names, (size_t)named + 1));
        PROFDB_TRY(
            profdb_intern_add(&names->thread_names, name, &names->pid_only_names.items[named]));
    }
    PROFDB_TRY(profdb_trace_thread(names, event, &thread));
    return profdb_sink_name_thread(names->sink, thread, name);
}
