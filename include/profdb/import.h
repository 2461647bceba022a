/* Importing trace and profile files. */
#ifndef PROFDB_IMPORT_H
#define PROFDB_IMPORT_H

#include "database.h"
#include "progress.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Something in the input that was repaired or left out. It is also stored, in table `repair`. */
struct profdb_repair {
    const char *what; /* reads as "COUNT x WHAT" */
    int64_t count;
    bool routine; /* valid input that is not a call, such as counters; `strict` allows it */
};

/* How a new run is made, from files or by a writer. `format`, `executable` and `time_unit` are
 * about files, and mean nothing to a writer. What a callback is given lasts until it returns. */
struct profdb_import_options {
    size_t size;               /* sizeof this struct, as the caller compiled it */
    const char *name;          /* NULL uses the first file's name, or for a writer "run" */
    const char *const *labels; /* "KEY=VALUE" strings, ended by NULL */
    const char *format;        /* NULL recognises each file by its content */
    const char *executable;    /* the profiled program, for formats that hold only addresses */
    const char *time_unit;     /* "ns", "us", "ms" or "s", for CSV headers that give none */
    bool strict;               /* refuse input instead of repairing it */
    profdb_progress_callback *on_progress;
    /* Called once for each kind of repair, after the run is safely stored. */
    void (*on_repair)(void *context, const struct profdb_repair *repair);
    /* Called for each run that was copied from a .pdb file, after all are safely stored. */
    void (*on_copy)(void *context, int64_t run);
    void *context;
    /* Of the profiled program, as a shell gives it. The gate judges no run where it is not 0. */
    int exit_status;
    /* These choose among the calls of the recorder's traces, and mean nothing to other inputs. The
     * time of a call that is left out stays in its caller's self. The lists are of shell patterns
     * for a function's name, with or without its parameters, and end with NULL. */
    const char *const *only; /* NULL keeps every function */
    const char *const *skip;
    int64_t min; /* ns; a shorter call is left out, unless it or one beneath it has attributes */
};

/* Imports files as one new run, all or nothing, and gives its id unless `run` is NULL. `paths`
 * ends with NULL; "-" is standard input. The runs of a .pdb file are copied in as they are, and
 * the id is then the last one's. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_import(profdb *db, const char *const *paths, const struct profdb_import_options *options,
              int64_t *run);

/* Ends a recording to the recorder's trace at `path`, so that it can be imported and removed. Any
 * process that is still recording runs on, and records no more. A file that is no trace is left
 * as it is. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_recording_end(const char *path);

#ifdef __cplusplus
}
#endif
#endif
