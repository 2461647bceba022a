#include "import/uftrace/folder.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

static void close_listing(DIR *listing)
{
    if (listing)
        closedir(listing);
}
PROFDB_DEFINE_CLEANUP(listing, DIR *, close_listing)

void profdb_uftrace_folder_cleanup(struct profdb_uftrace_folder *folder)
{
    profdb_intern_cleanup(&folder->names);
    profdb_tar_cleanup(&folder->tar);
    free(folder->members.items);
}

static profdb_error *add_file(struct profdb_uftrace_folder *folder, struct profdb_text name,
                              int64_t size)
{
    if (profdb_text_ends(name, ".dat"))
        folder->task->progress.total += size;
    return profdb_intern_add(&folder->names, name, NULL);
}

profdb_error *profdb_uftrace_folder_list(struct profdb_uftrace_folder *folder)
{
    folder->task = profdb_sink_start_reading(folder->sink, folder->path);
    PROFDB_AUTO(listing) DIR *listing = opendir(folder->path);
    if (!listing)
        return profdb_error_from_errno("cannot list the folder");
    for (struct dirent *entry; errno = 0, entry = readdir(listing);) {
        struct stat status;
        if (fstatat(dirfd(listing), entry->d_name, &status, 0) != 0)
            return profdb_error_from_errno("cannot open %s", entry->d_name);
        if (S_ISREG(status.st_mode))
            PROFDB_TRY(add_file(folder, profdb_text_of(entry->d_name), status.st_size));
    }
    return errno ? profdb_error_from_errno("cannot list the folder") : NULL;
}

/* Gives the start of the recording's paths. uftrace keeps the one before as uftrace.data.old. */
static profdb_error *find_recording(const struct profdb_tar *tar, struct profdb_text *prefix)
{
    size_t found[2] = {0};
    struct profdb_text prefixes[2] = {{"", 0}, {"", 0}};
    for (uint32_t i = 0; i < tar->members.count; i++) {
        struct profdb_text path = profdb_intern_text(&tar->paths, i);
        if (!profdb_text_is(profdb_path_tail(path, 1), "task.txt"))
            continue;
        profdb_text_strip_suffix(&path, "task.txt");
        bool is_old = profdb_text_ends(path, ".old/");
        prefixes[is_old] = path;
        found[is_old]++;
    }
    size_t is_old = !found[0];
    if (found[is_old] != 1)
        return PROFDB_BAD_INPUT("this tar archive holds %s uftrace.data folder; unpack it with "
                                "`tar -xf`, and import what is in it",
                                found[is_old] ? "more than one" : "no");
    *prefix = prefixes[is_old];
    return NULL;
}

profdb_error *profdb_uftrace_folder_unpack(struct profdb_uftrace_folder *folder,
                                           struct profdb_input *archive)
{
    struct profdb_text prefix = {"", 0};
    PROFDB_TRY(profdb_tar_unpack(archive, profdb_sink_folder(folder->sink), &folder->tar));
    PROFDB_TRY(find_recording(&folder->tar, &prefix));
    folder->task = profdb_sink_start_reading(folder->sink, folder->path);
    for (uint32_t i = 0; i < folder->tar.members.count; i++) {
        struct profdb_text path = profdb_intern_text(&folder->tar.paths, i);
        struct profdb_text name = profdb_path_tail(path, 1);
        if (!profdb_text_equal(profdb_text_between(path.data, name.data), prefix))
            continue;
        PROFDB_TRY(add_file(folder, name, folder->tar.members.items[i].length));
        PROFDB_TRY(PROFDB_PUSH(&folder->members, folder->tar.members.items[i]));
    }
    return NULL;
}

static profdb_error *open_file(const struct profdb_uftrace_folder *folder, const char *name,
                               struct profdb_task *task, struct profdb_input **input)
{
    if (folder->members.count) {
        uint32_t member = profdb_intern_find(&folder->names, profdb_text_of(name));
        if (member == PROFDB_NONE)
            return PROFDB_BAD_INPUT("the archive lacks %s", name);
        return profdb_input_of_descriptor(folder->tar.contents, &folder->members.items[member],
                                          task, input);
    }
    PROFDB_AUTO(buffer) struct profdb_buffer path = {0};
    profdb_buffer_printf(&path, "%s/%s", folder->path, name);
    PROFDB_TRY(profdb_buffer_check(&path));
    return profdb_input_open_raw(profdb_buffer_string(&path), task, input);
}

profdb_error *profdb_uftrace_folder_open(const struct profdb_uftrace_folder *folder,
                                         const char *name, struct profdb_input **input)
{
    return open_file(folder, name, folder->task, input);
}

profdb_error *profdb_uftrace_folder_load(const struct profdb_uftrace_folder *folder,
                                         struct profdb_buffer *text, const char *format, ...)
{
    char name[NAME_MAX +
              2]; /* A name that this cuts short is still longer than any in the listing. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    profdb_buffer_clear(text);
    if (!profdb_uftrace_folder_has(folder, name))
        return NULL;
    PROFDB_AUTO(input) struct profdb_input *input = NULL;
    PROFDB_TRY(open_file(folder, name, NULL, &input));
    for (; input && !text->failed && profdb_input_need(input, 1); input->at = input->end)
        profdb_buffer_append(text, profdb_text_between(input->at, input->end));
    PROFDB_TRY(profdb_error_at(profdb_input_check(input), "%s", name));
    return profdb_buffer_check(text);
}
