/* The functions, paths and costs of some runs, kept in memory from one question to the next.
 *
 *     PROFDB_TRY(profdb_snapshot_acquire(db, runs, &snapshot));
 *     PROFDB_TRY(profdb_snapshot_function(snapshot, stored_id, &function));
 *     profdb_snapshot_release(snapshot);
 *
 * A handle keeps its latest few snapshots until the file changes. Functions and paths are numbered
 * from 0, so that arrays can be indexed by them. All functions are loaded at once. A path is loaded
 * when it is first met, since a question about single calls may meet few. A snapshot holds no
 * statement, and so no lock.
 */
#pragma once

#include "base/identity.h"
#include "query/data/dataset.h"
#include "query/data/id_cursor.h"
#include "query/data/vocabulary.h"

/* A path's number is greater than its parent's, and its depth is counted and not read. So even a
 * damaged file can make neither a cycle nor a wrong depth. */
struct profdb_path_entry {
    uint32_t parent; /* PROFDB_NONE for a root */
    uint32_t function;
    uint32_t depth;
};

/* What a path cost in one dataset. The links join the paths that have a cost or lead to one. */
struct profdb_path_cost {
    int64_t calls, self;                /* PROFDB_UNKNOWN where the path only leads to others */
    uint32_t first_child, next_sibling; /* PROFDB_NONE at the end */
    bool linked;
};

struct profdb_snapshot {
    profdb *db;
    struct profdb_run_set runs;
    size_t references;
    const struct profdb_vocabulary *vocabulary; /* NULL unless the file is one of a fleet */

    struct profdb_function_table functions;
    PROFDB_ARRAY(int64_t) function_ids; /* of each function, in table `function` */
    struct profdb_map function_by_id;

    PROFDB_ARRAY(struct profdb_path_entry) paths;
    /* The numbers of paths, in pages of consecutive ids. A scan looks up a path for every few
     * calls, and a map of the ids themselves would be three times slower. */
    struct profdb_map page_by_id;
    PROFDB_ARRAY(uint32_t) path_pages; /* plus one; 0 for a path that is not loaded */
    uint64_t templates_read;           /* by all scans so far, which gives each an id */

    PROFDB_ARRAY(struct profdb_path_cost) costs; /* by path */
    uint32_t first_root;
    struct profdb_buffer costs_key; /* the lanes and metrics of `costs`; empty if there are none */

    /* The latest percentile that was found, since a report may ask several questions with it. */
    struct profdb_buffer percentiles_key; /* its rank, its column and its runs */
    PROFDB_ARRAY(int64_t) percentiles;    /* by function; PROFDB_UNKNOWN where it was not sought */
};

enum {
    PROFDB_PATH_PAGE = 1024
};

/* The number of a stored path; PROFDB_NONE if it is not loaded. */
static inline uint32_t profdb_snapshot_path(const struct profdb_snapshot *snapshot, int64_t id)
{
    size_t page = profdb_map_get(&snapshot->page_by_id, (uint64_t)id / PROFDB_PATH_PAGE);
    return page == PROFDB_NONE
               ? PROFDB_NONE
               : snapshot->path_pages
                         .items[page * PROFDB_PATH_PAGE + (uint64_t)id % PROFDB_PATH_PAGE] -
                     1;
}

/* Gives the handle's snapshot of these runs, loading it if need be. The caller holds a read
 * transaction. A snapshot that is not yet released outlives a change of the file, but must then
 * load nothing more. */
profdb_error *profdb_snapshot_acquire(profdb *db, const struct profdb_run_set *runs,
                                      struct profdb_snapshot **snapshot);

/* Loads one that the handle does not keep. `vocabulary` may be NULL, and must outlive it. */
profdb_error *profdb_snapshot_load(profdb *db, const struct profdb_run_set *runs,
                                   const struct profdb_vocabulary *vocabulary,
                                   struct profdb_snapshot **snapshot);

/* Adds the vocabulary's functions, which have no ids, to a snapshot that has none. */
profdb_error *profdb_snapshot_add_vocabulary(struct profdb_snapshot *snapshot);

void profdb_snapshot_release(struct profdb_snapshot *snapshot);
PROFDB_DEFINE_CLEANUP(snapshot, struct profdb_snapshot *, profdb_snapshot_release)

/* The number of a stored function. An id that the runs lack means that the file is damaged. */
profdb_error *profdb_snapshot_function(const struct profdb_snapshot *snapshot, int64_t id,
                                       uint32_t *function);

struct profdb_unnumbered_path {
    int64_t id;
    uint32_t function;
};

/* Loads paths into a snapshot. Set `snapshot`, and zero the rest. */
struct profdb_path_reader {
    struct profdb_snapshot *snapshot;
    struct profdb_id_cursor rows;
    PROFDB_ARRAY(struct profdb_unnumbered_path) waiting; /* for their parents to be numbered */
};

void profdb_path_reader_cleanup(struct profdb_path_reader *reader);
profdb_error *profdb_path_reader_load(struct profdb_path_reader *reader, int64_t id,
                                      uint32_t *path);

/* The number of a stored path, which is loaded with its ancestors if it is new. */
static inline profdb_error *profdb_path_reader_find(struct profdb_path_reader *reader, int64_t id,
                                                    uint32_t *path)
{
    *path = profdb_snapshot_path(reader->snapshot, id);
    return *path == PROFDB_NONE ? profdb_path_reader_load(reader, id, path) : NULL;
}

/* Makes `costs` those of the dataset, unless they are already. */
profdb_error *profdb_snapshot_load_costs(struct profdb_snapshot *snapshot,
                                         const struct profdb_dataset *dataset);
