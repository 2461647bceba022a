/* The distinct stacks of a new run, and their rows in tables `path` and `closure`.
 *
 * A path's number is greater than its parent's. Following `outermost` from a path, and then from
 * each parent, visits every distinct function on its stack once: exactly its rows of the closure.
 */
#pragma once

#include "store/run/storing.h"

struct profdb_path {
    uint32_t parent; /* PROFDB_NONE for a root */
    uint32_t function;
    uint32_t depth;
    uint32_t outermost; /* the nearest of it and its ancestors whose function is new on the stack */
    uint32_t distinct;  /* functions on the stack */
};

struct profdb_paths {
    PROFDB_ARRAY(struct profdb_path) nodes;
    struct profdb_map children; /* by parent and function */
    int64_t closure_rows;
};

profdb_error *profdb_paths_add(struct profdb_paths *paths, uint32_t parent, uint32_t function);

/* Finds or adds the path. */
static inline profdb_error *profdb_paths_child(struct profdb_paths *paths, uint32_t parent,
                                               uint32_t function, uint32_t *path)
{
    *path = profdb_map_get(&paths->children, profdb_map_pair(parent, function));
    if (*path != PROFDB_NONE)
        return NULL;
    *path = (uint32_t)paths->nodes.count;
    return profdb_paths_add(paths, parent, function);
}

/* The nearest ancestor whose function is new on the stack, or PROFDB_NONE. */
static inline uint32_t profdb_paths_outer(const struct profdb_paths *paths, uint32_t path)
{
    uint32_t parent = paths->nodes.items[path].parent;
    return parent == PROFDB_NONE ? parent : paths->nodes.items[parent].outermost;
}

void profdb_paths_cleanup(struct profdb_paths *paths);

/* Kept apart from the paths, so that one thread can store them while another adds more. */
struct profdb_path_rows {
    struct profdb_storing *storing;
    PROFDB_ARRAY(int64_t) ids; /* for each path stored so far */
    int64_t last_old, last;    /* the greatest id before this run, and now */
    sqlite3_stmt *find;
    struct profdb_bulk inserts;
};

profdb_error *profdb_path_rows_begin(struct profdb_path_rows *rows, struct profdb_storing *storing);

/* Finds or inserts the next path, in order of number. */
profdb_error *profdb_path_rows_add(struct profdb_path_rows *rows, const struct profdb_path *path);

/* Adds the paths that remain, and the closure of those that the file did not have. */
profdb_error *profdb_path_rows_finish(struct profdb_path_rows *rows,
                                      const struct profdb_paths *paths);
void profdb_path_rows_cleanup(struct profdb_path_rows *rows);
