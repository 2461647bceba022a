/* The text of a file's path. Nothing here looks at the file system. */
#pragma once

#include "base/buffer.h"

/* The last `count` components: 2 of "/src/net/a.c" are "net/a.c". */
static inline struct profdb_text profdb_path_tail(struct profdb_text path, size_t count)
{
    size_t start = path.length;
    while (count && start && (!strchr("/\\", path.data[start - 1]) || --count))
        start--;
    return start ? (struct profdb_text){path.data + start, path.length - start} : path;
}

/* Adds components to an absolute path, or to an empty one, and resolves "." and "..". */
void profdb_path_extend(struct profdb_buffer *path, struct profdb_text components);

/* Whether text is an absolute path, or a relative one with a folder and with nothing of a C++ name.
 */
bool profdb_text_is_path(struct profdb_text text);

/* Fills an empty buffer with a path in which "." and ".." are resolved, but for those that lead out
 * of a relative path. */
void profdb_path_resolve(struct profdb_buffer *resolved, struct profdb_text path);
