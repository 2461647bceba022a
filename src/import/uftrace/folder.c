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
        if (!S_ISREG(status.st_mode))
            continue;
        struct profdb_text name = profdb_text_of(entry->d_name);
        PROFDB_TRY(profdb_intern_add(&folder->names, name, NULL));
        if (profdb_text_ends(name, ".dat"))
            folder->task->progress.total += status.st_size;
    }
    return errno ? profdb_error_from_errno("cannot list the folder") : NULL;
}

static profdb_error *open_file(const struct profdb_uftrace_folder *folder, const char *name,
                               struct profdb_task *task, struct profdb_input **input)
{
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
    for (; !text->failed && profdb_input_need(input, 1); input->at = input->end)
        profdb_buffer_append(text, profdb_text_between(input->at, input->end));
    PROFDB_TRY(profdb_error_at(profdb_input_check(input), "%s", name));
    return profdb_buffer_check(text);
}
