/* Lists and reads the files of a uftrace.data folder, which may be in a tar archive.
 *
 *     PROFDB_TRY(profdb_uftrace_folder_list(&folder));
 *     PROFDB_TRY(profdb_uftrace_folder_load(&folder, &text, "task.txt"));
 *
 * Only regular files that the listing holds are opened, whatever names the recording mentions.
 */
#pragma once

#include "base/file_path.h"
#include "base/intern.h"
#include "import/format.h"
#include "import/tar.h"

struct profdb_uftrace_folder {
    const char *path;
    struct profdb_sink *sink; /* for repairs */
    struct profdb_intern names;
    struct profdb_task *task; /* its total is the size of the .dat files */
    struct profdb_tar tar;
    PROFDB_ARRAY(struct profdb_file_range) members; /* in the tar, of each name; or empty */
};

profdb_error *profdb_uftrace_folder_list(struct profdb_uftrace_folder *folder);

/* Lists, instead, the one recording that an archive holds. */
profdb_error *profdb_uftrace_folder_unpack(struct profdb_uftrace_folder *folder,
                                           struct profdb_input *archive);
void profdb_uftrace_folder_cleanup(struct profdb_uftrace_folder *folder);

static inline bool profdb_uftrace_folder_has(const struct profdb_uftrace_folder *folder,
                                             const char *name)
{
    return profdb_intern_find(&folder->names, profdb_text_of(name)) != PROFDB_NONE;
}

/* Replaces `text` with the whole file whose name `format` gives. One that is absent is empty. */
PROFDB_PRINTF(3, 4)
profdb_error *profdb_uftrace_folder_load(const struct profdb_uftrace_folder *folder,
                                         struct profdb_buffer *text, const char *format, ...);

/* Opens a .dat file, whose bytes count towards the progress of the import. */
profdb_error *profdb_uftrace_folder_open(const struct profdb_uftrace_folder *folder,
                                         const char *name, struct profdb_input **input);

/* Takes the next line off `rest`, but not a last one that has no line break, and so was cut. */
static inline bool profdb_uftrace_line(struct profdb_text *rest, struct profdb_text *line)
{
    return profdb_text_split(*rest, "\n", line, rest);
}
