/* The end of a file's path, which stays the same when its build folder moves. */
#pragma once

#include "base/text.h"

/* The last `count` components: 2 of "/src/net/a.c" are "net/a.c". */
static inline struct profdb_text profdb_path_tail(struct profdb_text path, size_t count)
{
    size_t start = path.length;
    while (count && start && (!strchr("/\\", path.data[start - 1]) || --count))
        start--;
    return (struct profdb_text){path.data + start, path.length - start};
}
