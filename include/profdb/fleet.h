/* Asking many files one question, with the answer that one file holding all their runs would give.
 *
 * The library starts no process and opens no socket. It says what to send where, and the caller,
 * such as Spark, moves the bytes. A question takes a few rounds, each like this:
 *
 *     profdb_fleet_request(fleet, &request, &done);
 *     each worker:  profdb_worker_new(request, NULL, &worker);
 *                   profdb_worker_read(worker, file, path);      for each of its files
 *                   profdb_worker_next(worker, &slot, &piece);   until there are no more
 *     each slot:    profdb_worker_new(request, NULL, &worker);
 *                   profdb_worker_add(worker, piece);            for each piece for that slot
 *                   profdb_worker_next(worker, &slot, &piece);   until there are no more
 *     profdb_fleet_add(fleet, piece);                            for each of those
 *
 * The second step only spreads the work of adding up, and may be left out. Pieces may come in any
 * order. Bytes are checked for accidents, but must come from the same version of the library, in a
 * process that the caller trusts.
 */
#ifndef PROFDB_FLEET_H
#define PROFDB_FLEET_H

#include "import.h"
#include "report.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct profdb_fleet profdb_fleet;
typedef struct profdb_worker profdb_worker;

/* They last until the next call on the handle that gave them. */
struct profdb_bytes {
    const void *data;
    size_t size;
};

struct profdb_fleet_options {
    size_t size;  /* sizeof this struct, as the caller compiled it */
    size_t slots; /* how many there are; 0 is one */
    /* Leaves out a file that is missing, damaged, or of another metric or kind, instead of failing.
     */
    bool skip;
    const struct profdb_keep_options *keep; /* calls: which attributes get columns */
    profdb_progress_callback *on_progress;
    void *context; /* must outlive the fleet */
};

/* `paths` ends with NULL, and numbers the files from 0. `report` is "top", "tree", "callers",
 * "breakdown", "history" or "calls". The query's `run` and `last` choose within each file, and
 * without them every run is taken. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_fleet_new(const char *const *paths, const char *report, const struct profdb_query *query,
                 const struct profdb_fleet_options *options, profdb_fleet **fleet);

/* Ends the round, if one is under way, and gives the next one's request. Once `done` is set there
 * is no other round, and the request is that for profdb_worker_calls. After a failure, of this or
 * of profdb_fleet_add, the fleet can only be freed. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_fleet_request(profdb_fleet *fleet, struct profdb_bytes *request, bool *done);

PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_fleet_add(profdb_fleet *fleet,
                                                            struct profdb_bytes piece);

/* Gives the answer, as a kept result. That of "calls" has its columns, but no rows. That of
 * "history" also has the columns `database`, the path, and `run`, the id there. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_fleet_result(const profdb_fleet *fleet,
                                                               profdb_result **result);

/* Stores the answer of "tree" as a new run of kind `stacks`, and gives its id. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_fleet_gather(const profdb_fleet *fleet, profdb *db,
                    const struct profdb_import_options *options, int64_t *run);

/* Why a file was left out, or NULL if it was not. It lasts as long as the fleet. */
PROFDB_API const char *profdb_fleet_skipped(const profdb_fleet *fleet, size_t file);

/* Says whether the chosen runs of a file have single calls, and gives the range of their ids. */
PROFDB_API bool profdb_fleet_calls(const profdb_fleet *fleet, size_t file, int64_t *first,
                                   int64_t *last);

PROFDB_API void profdb_fleet_free(profdb_fleet *fleet);

/* Of the options, the callbacks apply, to every file that it opens. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_worker_new(struct profdb_bytes request, const struct profdb_open_options *options,
                  profdb_worker **worker);

/* Asks one file. What is wrong with the file is no failure here: it goes to the fleet in a piece.
 */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_worker_read(profdb_worker *worker, size_t file,
                                                              const char *path);

PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_worker_add(profdb_worker *worker,
                                                             struct profdb_bytes piece);

/* Ends the reading and adding, and gives the next piece. Its size is 0 after the last. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_worker_next(profdb_worker *worker, size_t *slot,
                                                              struct profdb_bytes *piece);

/* Gives a kept result of a file's selected calls whose ids are from `first` to `last`. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_worker_calls(profdb_worker *worker, size_t file,
                                                               const char *path, int64_t first,
                                                               int64_t last,
                                                               profdb_result **result);

PROFDB_API void profdb_worker_free(profdb_worker *worker);

#ifdef __cplusplus
}
#endif
#endif
