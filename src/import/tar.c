#include "import/tar.h"

#include "base/temporary_file.h"

enum {
    MARK_OFFSET = 257
};

bool profdb_is_tar(struct profdb_text head)
{
    return head.length >= MARK_OFFSET + 8 && (!memcmp(head.data + MARK_OFFSET, "ustar", 6) ||
                                              !memcmp(head.data + MARK_OFFSET, "ustar  ", 8));
}

void profdb_tar_cleanup(struct profdb_tar *tar)
{
    if (tar->is_open)
        profdb_descriptor_cleanup(&tar->contents);
    profdb_intern_cleanup(&tar->paths);
    free(tar->members.items);
}

#ifdef PROFDB_HAVE_LIBARCHIVE

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

PROFDB_DEFINE_CLEANUP(archive, struct archive *, archive_read_free)

static la_ssize_t give_window(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct profdb_input *input = context;
    profdb_input_need(input, 1);
    la_ssize_t length = input->end - input->at;
    *bytes = input->at;
    input->at = input->end;
    return length;
}

/* Which files an archive that ends early has lost cannot be known, so it is refused too. */
static profdb_error *damaged(struct archive *archive)
{
    if (archive_errno(archive) == ENOMEM)
        return profdb_error_no_memory();
    return PROFDB_BAD_INPUT("the tar archive is damaged or ends early (%s)",
                            archive_error_string(archive) ?: "unreadable");
}

static profdb_error *copy_member(struct archive *archive, int contents,
                                 struct profdb_file_range *range)
{
    const void *bytes;
    size_t length;
    la_int64_t offset;
    for (int status;
         (status = archive_read_data_block(archive, &bytes, &length, &offset)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK)
            return damaged(archive);
        if (offset != range->length)
            return PROFDB_BAD_INPUT(
                "the tar archive holds a sparse file; unpack it with `tar -xf`");
        PROFDB_TRY(profdb_temporary_file_write(contents, (struct profdb_text){bytes, length}));
        range->length += (int64_t)length;
    }
    return NULL;
}

profdb_error *profdb_tar_unpack(struct profdb_input *input, const char *folder,
                                struct profdb_tar *tar)
{
    PROFDB_TRY(profdb_temporary_file(folder, 0600, &tar->contents));
    tar->is_open = true;
    PROFDB_AUTO(archive) struct archive *archive = archive_read_new();
    if (!archive)
        return profdb_error_no_memory();
    if (archive_read_support_format_tar(archive) != ARCHIVE_OK ||
        archive_read_open(archive, input, NULL, give_window, NULL) != ARCHIVE_OK)
        return damaged(archive);
    struct profdb_file_range range = {0};
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return damaged(archive);
        if (archive_entry_filetype(entry) != AE_IFREG || !archive_entry_pathname(entry))
            continue;
        range = (struct profdb_file_range){range.offset + range.length, 0};
        PROFDB_TRY(copy_member(archive, tar->contents, &range));
        uint32_t id;
        PROFDB_TRY(
            profdb_intern_add(&tar->paths, profdb_text_of(archive_entry_pathname(entry)), &id));
        PROFDB_TRY(PROFDB_EXTEND(&tar->members, (size_t)id + 1));
        tar->members.items[id] = range;
    }
    /* The checksum of a compressed stream comes after the archive's last block. */
    while (profdb_input_need(input, 1))
        input->at = input->end;
    return input->stream_cut ? PROFDB_BAD_INPUT("the tar archive ends early") : NULL;
}

#else

profdb_error *profdb_tar_unpack(struct profdb_input *input, const char *folder,
                                struct profdb_tar *tar)
{
    (void)input, (void)folder, (void)tar;
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "this is a tar archive, and profdb was built without libarchive; "
                            "unpack it with `tar -xf`, and import the uftrace.data folder in it");
}

#endif
