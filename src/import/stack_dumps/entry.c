#include "import/stack_dumps/entry.h"

#include "base/json.h"
#include "base/json_writer.h"
#include "base/limits.h"

void profdb_dump_entry_cleanup(struct profdb_dump_entry *entry)
{
    profdb_buffer_cleanup(&entry->attrs);
    free(entry->frames.items);
}

/* 1 for a way into the kernel or a module of it, -1 for the start of a program or thread. */
static int kernel_sign(struct profdb_text name)
{
    static const char *const kernel[] = {
        "0xffff",  "entry_SYSCALL", "do_syscall_", "asm_exc_",     "asm_sysvec_", "asm_common_",
        "el0_",    "el0t_",         "el1h_",       "ret_from_",    "unix`",       "genunix`",
        "kernel`", "kernel.",       "vmlinux`",    "mach_kernel`", "__schedule"};
    static const char *const user[] = {"__libc_start", "start_thread", "runtime.goexit", "libc.so",
                                       "libsystem_"};
    for (size_t i = 0; i < PROFDB_COUNT(kernel); i++)
        if (profdb_text_starts(name, kernel[i]))
            return 1;
    for (size_t i = 0; i < PROFDB_COUNT(user); i++)
        if (profdb_text_starts(name, user[i]))
            return -1;
    return -profdb_text_is(name, "main");
}

profdb_error *profdb_dump_frame(struct profdb_dump_entry *entry, struct profdb_text name,
                                struct profdb_text library)
{
    struct profdb_identity frame = {.name = profdb_frame_without_any_offset(name),
                                    .library = library};
    uint32_t function;
    PROFDB_TRY(profdb_sampled_check_depth(entry->frames.count));
    PROFDB_TRY(profdb_frame_add_native(entry->sink, &frame, &function));
    entry->kernel_signs[entry->first_length > 0] += kernel_sign(frame.name);
    return PROFDB_PUSH(&entry->frames, function);
}

profdb_error *profdb_dump_verbose_frame(struct profdb_dump_entry *entry, struct profdb_text line)
{
    struct profdb_text rest = line, word = profdb_text_word(&rest), name, object = {0};
    uint64_t address;
    /* A name such as "add" reads as an address too, but is shorter than any. */
    if (word.length < 6 || !profdb_number_hex(word, &address) || !rest.length)
        return profdb_dump_frame(entry, line, object);
    if (profdb_frame_split_parentheses(rest, &name, &word) && profdb_text_ends(name, " ")) {
        rest = name;
        object = profdb_text_is(word, "[unknown]") ? object : profdb_frame_without_offset(word);
    }
    return profdb_dump_frame(entry, profdb_text_trim(rest), object);
}

profdb_error *profdb_dump_mark_empty(struct profdb_dump_entry *entry)
{
    return entry->frames.count
               ? NULL
               : profdb_dump_frame(entry, profdb_text_of("(no stack)"), (struct profdb_text){0});
}

void profdb_dump_end_stack(struct profdb_dump_entry *entry)
{
    if (!entry->first_length)
        entry->first_length = entry->frames.count;
}

profdb_error *profdb_dump_key(struct profdb_dump_entry *entry, const char *name,
                              struct profdb_text value)
{
    int64_t number;
    if (entry->attrs.length > PROFDB_MAX_ATTRS)
        return profdb_attrs_too_long();
    if (profdb_json_allows_number(value) && profdb_number_integer(value, &number)) {
        profdb_json_put_integer(&entry->attrs, name, number);
        return NULL;
    }
    return profdb_sink_repair(entry->sink, PROFDB_REPAIR_NOT_UTF8,
                              profdb_json_put_text(&entry->attrs, name, value));
}

void profdb_dump_discard(struct profdb_dump_entry *entry)
{
    profdb_buffer_clear(&entry->attrs);
    entry->frames.count = entry->first_length = 0;
    entry->kernel_signs[0] = entry->kernel_signs[1] = 0;
}

static profdb_error *extend_path(struct profdb_dump_entry *entry, size_t first, size_t end)
{
    uint32_t *path = &entry->sample.path;
    while (end-- > first)
        PROFDB_TRY(profdb_sink_path(entry->sink, *path, entry->frames.items[end], path));
    return NULL;
}

profdb_error *profdb_dump_finish(struct profdb_dump_entry *entry, int64_t cost)
{
    if (cost < 0)
        return PROFDB_BAD_INPUT("the count %lld is negative", (long long)cost);
    size_t count = entry->frames.count;
    if (entry->first_length && entry->first_length < count &&
        entry->kernel_signs[0] != entry->kernel_signs[1])
        entry->user_first = entry->kernel_signs[0] < entry->kernel_signs[1];
    size_t outer = entry->user_first ? entry->first_length : 0;
    entry->sample.path = PROFDB_NONE;
    PROFDB_TRY(extend_path(entry, 0, outer));
    PROFDB_TRY(extend_path(entry, outer, count));
    profdb_json_end_object(&entry->attrs);
    PROFDB_TRY(profdb_buffer_check(&entry->attrs));
    entry->sample.attrs = profdb_buffer_text(&entry->attrs);
    entry->sample.self = cost;
    PROFDB_TRY(profdb_sampled_add(entry->sink, &entry->sample));
    profdb_dump_discard(entry);
    return NULL;
}
