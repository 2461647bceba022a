/* Unpacks a tar archive's regular files, one after another, into a single file that has no name.
 *
 *     PROFDB_AUTO(tar) struct profdb_tar tar = {0};
 *     PROFDB_TRY(profdb_tar_unpack(input, folder, &tar));
 *     PROFDB_TRY(profdb_input_of_descriptor(tar.contents, &tar.members.items[0], NULL, &member));
 *
 * So no path in an archive reaches the file system, and nothing is left behind.
 */
#pragma once

#include "base/input.h"
#include "base/intern.h"
#include "base/readahead.h"

struct profdb_tar {
    bool is_open;
    int contents;
    struct profdb_intern paths;
    PROFDB_ARRAY(struct profdb_file_range) members; /* for each path */
};

bool profdb_is_tar(struct profdb_text head);

/* Fails with PROFDB_ERROR_UNAVAILABLE in a build without libarchive. */
profdb_error *profdb_tar_unpack(struct profdb_input *input, const char *folder,
                                struct profdb_tar *tar);
void profdb_tar_cleanup(struct profdb_tar *tar);
