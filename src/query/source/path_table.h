/* The stored paths that a question meets, read when first met and numbered from 0.
 *
 * A path's number is greater than its parent's, and its depth is counted here, not read, so a
 * damaged file can make neither a cycle nor a wrong depth.
 */
#pragma once

#include "query/question/functions.h"
#include "query/source/cursor.h"

struct profdb_path_entry {
    uint32_t parent; /* PROFDB_NONE for a root */
    uint32_t function;
    uint32_t depth;
};

struct profdb_unread_path {
    int64_t id;
    uint32_t function;
};

/* Set `functions`, and zero the rest. */
struct profdb_path_table {
    const struct profdb_functions *functions;
    PROFDB_ARRAY(struct profdb_path_entry) all;
    struct profdb_map by_id;
    struct profdb_cursor rows;
    PROFDB_ARRAY(struct profdb_unread_path) waiting; /* for their parents to be numbered */
};

void profdb_path_table_cleanup(struct profdb_path_table *paths);

PROFDB_MUST_CHECK profdb_error *profdb_path_table_read(struct profdb_path_table *paths, int64_t id,
                                                       uint32_t *path);

PROFDB_MUST_CHECK static inline profdb_error *
profdb_path_table_find(struct profdb_path_table *paths, int64_t id, uint32_t *path)
{
    *path = profdb_map_get(&paths->by_id, (uint64_t)id);
    return *path == PROFDB_NONE ? profdb_path_table_read(paths, id, path) : NULL;
}

/* The frames that are open in a source, and those to open on the way to its next stack. */
struct profdb_lineage {
    PROFDB_ARRAY(uint32_t) open;  /* a path for each depth */
    PROFDB_ARRAY(uint32_t) ahead; /* innermost first */
};

void profdb_lineage_cleanup(struct profdb_lineage *lineage);

/* Plans the way to a new innermost frame of `path`, keeping the open frames that lead to it. */
PROFDB_MUST_CHECK static inline profdb_error *
profdb_lineage_aim(struct profdb_lineage *lineage, const struct profdb_path_table *paths,
                   uint32_t path)
{
    size_t depth = paths->all.items[path].depth;
    PROFDB_TRY(PROFDB_RESERVE(&lineage->open, depth + 1));
    PROFDB_TRY(PROFDB_RESERVE(&lineage->ahead, depth + 1));
    do {
        lineage->ahead.items[lineage->ahead.count++] = path;
        path = paths->all.items[path].parent;
    } while (depth-- > 0 && (depth >= lineage->open.count || lineage->open.items[depth] != path));
    return NULL;
}

/* Opens the next frame ahead. */
static inline const struct profdb_path_entry *
profdb_lineage_advance(struct profdb_lineage *lineage, const struct profdb_path_table *paths)
{
    uint32_t path = lineage->ahead.items[--lineage->ahead.count];
    lineage->open.count = paths->all.items[path].depth;
    lineage->open.items[lineage->open.count++] = path;
    return &paths->all.items[path];
}

/* Closes the frames from `depth` on. */
static inline void profdb_lineage_close(struct profdb_lineage *lineage, size_t depth)
{
    if (depth < lineage->open.count)
        lineage->open.count = depth;
}
