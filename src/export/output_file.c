#include "export/output_file.h"

#include "base/temporary_file.h"
#include "store/database_path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static profdb_error *cannot_write(const struct profdb_output_file *output)
{
    return profdb_error_from_errno("cannot write %s", output->name);
}

static profdb_error *refuse_own_database(const struct profdb_output_file *output, profdb *db,
                                         const struct stat *file)
{
    if (profdb_database_is_file(db, file))
        return PROFDB_BAD_USAGE("%s is the database itself; write to another file", output->name);
    return NULL;
}

static profdb_error *open_stream(struct profdb_output_file *output, int file)
{
    output->stream = file < 0 ? NULL : fdopen(file, "w");
    if (!output->stream) {
        profdb_error *error = cannot_write(output);
        if (file >= 0)
            close(file);
        return error;
    }
    output->owns_stream = true;
    return NULL;
}

/* Sets the target to the path with its links followed, so that they stay links. */
static profdb_error *resolve_target(struct profdb_output_file *output, const char *path)
{
    struct stat link;
    if (lstat(path, &link) == 0) {
        output->target = realpath(path, NULL);
        return output->target ? NULL : cannot_write(output);
    }
    if (errno != ENOENT || !*path)
        return cannot_write(output);
    const char *slash = strrchr(path, '/');
    PROFDB_AUTO(memory)
    char *folder = slash ? strndup(path, (size_t)(slash - path) + 1) : strdup(".");
    PROFDB_AUTO(memory) char *real = folder ? realpath(folder, NULL) : NULL;
    if (!real)
        return cannot_write(output);
    struct profdb_buffer target = {0};
    profdb_buffer_printf(&target, "%s/%s", real[1] ? real : "", slash ? slash + 1 : path);
    output->target = target.data;
    return profdb_buffer_check(&target);
}

/* Appends the target's folder, with its final slash. */
static void append_folder(struct profdb_buffer *path, const struct profdb_output_file *output)
{
    profdb_buffer_append(path,
                         profdb_text_between(output->target, strrchr(output->target, '/') + 1));
}

/* A hidden name beside the target, which no other output of any live process has. */
static profdb_error *staging_path(const struct profdb_output_file *output,
                                  struct profdb_buffer *path)
{
    append_folder(path, output);
    profdb_buffer_printf(path, ".profdb-%ld-%p", (long)getpid(), (const void *)output);
    return profdb_buffer_check(path);
}

static profdb_error *open_unnamed(struct profdb_output_file *output)
{
    PROFDB_AUTO(buffer) struct profdb_buffer folder = {0};
    append_folder(&folder, output);
    PROFDB_TRY(profdb_buffer_check(&folder));
    int file;
    PROFDB_TRY(profdb_error_at(profdb_temporary_file(folder.data, 0666, &file), "cannot write %s",
                               output->name));
    return open_stream(output, file);
}

profdb_error *profdb_output_file_open(struct profdb_output_file *output, profdb *db,
                                      const char *path)
{
    output->name = path;
    struct stat old, standard;
    bool exists = stat(path, &old) == 0;
    if (exists) {
        PROFDB_TRY(refuse_own_database(output, db, &old));
        bool is_database;
        PROFDB_TRY(profdb_is_database(path, &is_database));
        if (is_database)
            return PROFDB_BAD_USAGE("%s is a database, and would be lost; write to another file",
                                    path);
        /* Devices and pipes cannot be replaced, nor can the file behind /dev/stdout. */
        if (!S_ISREG(old.st_mode) ||
            (fstat(STDOUT_FILENO, &standard) == 0 && profdb_is_same_file(&old, &standard)))
            return open_stream(output, open(path, O_WRONLY | O_APPEND | O_CLOEXEC));
        if (access(path, W_OK) != 0)
            return cannot_write(output);
    }
    PROFDB_TRY(resolve_target(output, path));
    if (profdb_database_claims(db, output->target))
        return PROFDB_BAD_USAGE("%s is a name that the database uses; write to another file", path);
    PROFDB_TRY(open_unnamed(output));
    if (exists && fchmod(fileno(output->stream), old.st_mode & ACCESSPERMS) != 0)
        return cannot_write(output);
    return NULL;
}

profdb_error *profdb_output_file_borrow(struct profdb_output_file *output, profdb *db, FILE *stream)
{
    output->name = "the output";
    output->stream = stream;
    struct stat file;
    return fstat(fileno(stream), &file) == 0 ? refuse_own_database(output, db, &file) : NULL;
}

/* For a file that cannot be linked. A failure leaves errno set, and perhaps part of the copy. */
static bool copy_file(int from, const char *path)
{
    struct stat source;
    if (fstat(from, &source) != 0)
        return false;
    int to = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, source.st_mode & ACCESSPERMS);
    if (to < 0)
        return false;
    off_t at = 0;
    while (at < source.st_size && sendfile(to, from, &at, (size_t)(source.st_size - at)) > 0)
        continue;
    bool copied = at == source.st_size && fsync(to) == 0;
    return close(to) == 0 && copied;
}

/* A link cannot replace a file, so the output has another name for a moment. Signals wait. */
static profdb_error *publish(const struct profdb_output_file *output)
{
    int file = fileno(output->stream);
    PROFDB_AUTO(buffer) struct profdb_buffer unnamed = {0}, staging = {0};
    profdb_buffer_printf(&unnamed, "/proc/self/fd/%d", file);
    PROFDB_TRY(profdb_buffer_check(&unnamed));
    PROFDB_TRY(staging_path(output, &staging));
    if (fsync(file) != 0)
        return cannot_write(output);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool staged = linkat(AT_FDCWD, unnamed.data, AT_FDCWD, staging.data, AT_SYMLINK_FOLLOW) == 0 ||
                  copy_file(file, staging.data);
    profdb_error *error = NULL;
    if (!staged || rename(staging.data, output->target) != 0) {
        error = cannot_write(output);
        unlink(staging.data);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

profdb_error *profdb_output_file_commit(struct profdb_output_file *output)
{
    return output->target ? publish(output) : NULL;
}

void profdb_output_file_cleanup(struct profdb_output_file *output)
{
    if (output->owns_stream)
        fclose(output->stream);
    free(output->target);
}
