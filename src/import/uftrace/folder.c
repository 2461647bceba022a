#include "import/uftrace/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

enum {
    WINDOW_SIZE = 128 * 1024
};

static void close_listing(DIR *listing)
{
    if (listing)
        closedir(listing);
}
PROFDB_DEFINE_CLEANUP(listing, DIR *, close_listing)

profdb_error *profdb_uftrace_folder_list(struct profdb_uftrace_folder *folder)
{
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
        uint32_t id;
        PROFDB_TRY(profdb_intern_add(&folder->names, name, &id));
        if (profdb_text_ends(name, ".dat"))
            folder->total += status.st_size;
    }
    return errno ? profdb_error_from_errno("cannot list the folder") : NULL;
}

static profdb_error *open_file(const struct profdb_uftrace_folder *folder, const char *name,
                               FILE **file)
{
    PROFDB_AUTO(buffer) struct profdb_buffer path = {0};
    profdb_buffer_printf(&path, "%s/%s", folder->path, name);
    PROFDB_TRY(profdb_buffer_check(&path));
    *file = fopen(profdb_buffer_string(&path), "rbe");
    return *file ? NULL : profdb_error_from_errno("cannot open %s", name);
}

profdb_error *profdb_uftrace_folder_load(const struct profdb_uftrace_folder *folder,
                                         const char *name, struct profdb_buffer *text)
{
    profdb_buffer_clear(text);
    if (!profdb_uftrace_folder_has(folder, name))
        return NULL;
    FILE *file;
    PROFDB_TRY(open_file(folder, name, &file));
    char block[8192];
    for (size_t length; !text->failed && (length = fread(block, 1, sizeof block, file));)
        profdb_buffer_write(text, block, length);
    profdb_error *error =
        ferror(file) ? profdb_error_from_errno("cannot read %s", name) : profdb_buffer_check(text);
    fclose(file);
    return error;
}

profdb_error *profdb_uftrace_stream_open(struct profdb_uftrace_stream *stream,
                                         struct profdb_uftrace_folder *folder, const char *name)
{
    *stream = (struct profdb_uftrace_stream){.folder = folder, .window = malloc(WINDOW_SIZE)};
    return stream->window ? open_file(folder, name, &stream->file) : profdb_error_no_memory();
}

void profdb_uftrace_stream_cleanup(struct profdb_uftrace_stream *stream)
{
    if (stream->file)
        fclose(stream->file);
    free(stream->window);
    profdb_error_free(stream->error);
    *stream = (struct profdb_uftrace_stream){0};
}

bool profdb_uftrace_stream_refill(struct profdb_uftrace_stream *stream, size_t wanted)
{
    if (stream->error)
        return false;
    stream->passed += (int64_t)stream->at;
    stream->end -= stream->at;
    memmove(stream->window, stream->window + stream->at, stream->end);
    stream->at = 0;

    size_t length = fread(stream->window + stream->end, 1, WINDOW_SIZE - stream->end, stream->file);
    stream->end += length;
    struct profdb_uftrace_folder *folder = stream->folder;
    folder->done += (int64_t)length;
    struct profdb_progress progress = {PROFDB_STAGE_READING, folder->path, folder->done,
                                       folder->total};
    stream->error = ferror(stream->file) ? profdb_error_from_errno("cannot read")
                                         : profdb_sink_progress(folder->sink, &progress);
    return !stream->error && stream->end >= wanted;
}
