#include "base/temporary_file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const char *profdb_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

profdb_error *profdb_temporary_file(const char *folder, mode_t mode, int *descriptor)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    /* NFS, among others, has no unnamed files. */
    if (file < 0 && errno == EOPNOTSUPP) {
        profdb_buffer_printf(&name, "%s/.profdb-%ld-%p", folder, (long)getpid(), (void *)&name);
        PROFDB_TRY(profdb_buffer_check(&name));
        file = open(name.data, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        if (file >= 0)
            unlink(name.data);
    }
    if (file < 0)
        return profdb_error_from_errno("cannot make a temporary file in %s", folder);
    *descriptor = file;
    return NULL;
}

profdb_error *profdb_temporary_file_write(int descriptor, struct profdb_text bytes)
{
    while (bytes.length) {
        ssize_t written = write(descriptor, bytes.data, bytes.length);
        if (written < 0 && errno != EINTR)
            return profdb_error_from_errno("cannot write a temporary file");
        profdb_text_take(&bytes, (size_t)MAX(written, 0));
    }
    return NULL;
}

void profdb_descriptor_cleanup(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
