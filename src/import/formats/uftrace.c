/* The folder that `uftrace record` writes, uftrace.data. This file reads the header of `info`, and
 * joins the parts in import/uftrace/:
 *
 *     tasks      task.txt, sid-*.map    threads, processes and where their modules lie
 *     module     *.sym, *.dbg           symbols, source lines and the types of arguments
 *     specs      info                   which values follow which records
 *     switches   perf-cpu*.dat          time off the processor, and which thread forked
 *     replay     TID.dat                the calls
 */
#include "base/byte_order.h"
#include "base/number.h"
#include "import/head.h"
#include "import/uftrace/replay.h"
#include "import/uftrace/switches.h"

enum {
    HEADER_SIZE = 40,
    FILE_VERSION = 4,
    FEATURE_KERNEL = 1 << 2,
    FEATURE_RELATIVE_SYMBOLS = 1 << 5,
    FEATURE_ESTIMATE_RETURN = 1 << 11,
};

static bool is_info(struct profdb_text text)
{
    return text.length >= HEADER_SIZE && memcmp(text.data, "Ftrace!", 8) == 0;
}

static enum profdb_match recognise_folder(const char *path)
{
    return profdb_folder_holds(path, "task.txt") ||
                   (profdb_folder_holds(path, "info") && profdb_folder_holds(path, "default.opts"))
               ? PROFDB_MATCH_CERTAIN
               : PROFDB_MATCH_NO;
}

/* Also recognises the files that people give instead of the folder, to tell them what to import. */
static enum profdb_match recognise(struct profdb_text head)
{
    return profdb_is_tar(head) || is_info(head) || profdb_text_starts(head, "SESS timestamp=")
               ? PROFDB_MATCH_CERTAIN
               : PROFDB_MATCH_NO;
}

static profdb_error *list_files(struct profdb_uftrace_folder *folder, struct profdb_input *input)
{
    if (!input)
        return profdb_uftrace_folder_list(folder);
    if (profdb_is_tar(profdb_format_head(input)))
        return profdb_uftrace_folder_unpack(folder, input);
    return PROFDB_BAD_INPUT(
        "a uftrace recording is a folder; import all of uftrace.data, not one of its files");
}

struct header {
    uint64_t features;
    uint16_t word_size;
    struct profdb_uftrace_options options;
};

static profdb_error *read_header(struct profdb_text info, struct header *header)
{
    if (!is_info(info))
        return PROFDB_BAD_INPUT("the file `info` is missing or damaged; uftrace writes it last, so "
                                "stop the program and let uftrace itself finish");
    if (info.data[14] != 1)
        return PROFDB_BAD_INPUT("recorded on a big-endian machine; import the output of `uftrace "
                                "dump --chrome` instead");
    *header = (struct header){
        .features = profdb_little_endian(info.data + 16, 8),
        .word_size = info.data[15] == 1 ? 4 : 8,
        .options.max_stack = (int)profdb_little_endian(info.data + 32, 2),
    };
    header->options.estimates_returns = header->features & FEATURE_ESTIMATE_RETURN;
    if (profdb_little_endian(info.data + 8, 4) != FILE_VERSION ||
        !(header->features & FEATURE_RELATIVE_SYMBOLS))
        return PROFDB_BAD_INPUT("recorded by a version of uftrace with another file format; import "
                                "the output of `uftrace dump --chrome` instead");
    return NULL;
}

/* Counts what the folder holds and the import does not take. */
static profdb_error *report_unread(const struct profdb_uftrace_folder *folder,
                                   const struct profdb_uftrace_tasks *tasks,
                                   const struct header *header)
{
    int64_t unlisted = 0, tid;
    for (uint32_t i = 0; i < profdb_intern_count(&folder->names); i++) {
        struct profdb_text name = profdb_intern_text(&folder->names, i);
        unlisted += profdb_text_strip_suffix(&name, ".dat") && profdb_number_integer(name, &tid) &&
                    profdb_map_get(&tasks->thread_by_tid, (uint64_t)tid) == PROFDB_NONE;
    }
    PROFDB_TRY(
        profdb_sink_repair(folder->sink, "thread that task.txt does not list: left out", unlisted));
    return profdb_sink_routine(folder->sink, "trace of the kernel's functions: left out",
                               (header->features & FEATURE_KERNEL) != 0);
}

/* The file `info` has the status as wait() gave it to uftrace. */
static int exit_status(struct profdb_text info)
{
    struct profdb_text before, after;
    int64_t number;
    if (!profdb_text_split(info, "\nexit_status:", &before, &after) ||
        !profdb_number_integer(profdb_text_word(&after), &number) || number < 0)
        return 0;
    int status = (int)(number & 0xffff);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static profdb_error *read_uftrace(const struct profdb_source *source)
{
    PROFDB_AUTO(uftrace_folder)
    struct profdb_uftrace_folder folder = {.path = source->path, .sink = source->sink};
    PROFDB_TRY(list_files(&folder, source->input));

    PROFDB_AUTO(buffer) struct profdb_buffer info = {0};
    PROFDB_TRY(profdb_uftrace_folder_load(&folder, &info, "info"));
    struct header header = {0};
    PROFDB_TRY(read_header(profdb_buffer_text(&info), &header));
    PROFDB_TRY(profdb_sink_exit_status(source->sink, exit_status(profdb_buffer_text(&info))));
    PROFDB_AUTO(uftrace_specs) struct profdb_uftrace_specs *specs = NULL;
    PROFDB_TRY(profdb_uftrace_specs_new(
        profdb_text_between(info.data + HEADER_SIZE, info.data + info.length), header.word_size,
        &specs));

    PROFDB_AUTO(uftrace_tasks) struct profdb_uftrace_tasks tasks = {0};
    PROFDB_TRY(profdb_uftrace_tasks_read(&tasks, &folder));
    PROFDB_TRY(report_unread(&folder, &tasks, &header));

    PROFDB_AUTO(spool) struct profdb_spool *switches = NULL;
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(source->sink), &switches));
    PROFDB_TRY(profdb_uftrace_switches_read(&folder, &tasks, switches));

    PROFDB_AUTO(uftrace_callees)
    struct profdb_uftrace_callees callees = {.sink = source->sink, .tasks = &tasks, .specs = specs};
    return profdb_uftrace_replay(&folder, &callees, switches, header.options);
}

const struct profdb_format profdb_format_uftrace = {
    .name = "uftrace",
    .title = "uftrace.data",
    .is_container = true,
    .recognise = recognise,
    .recognise_folder = recognise_folder,
    .read = read_uftrace,
};
