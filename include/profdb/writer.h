/* Streaming a program's own events into a new run.
 *
 *     profdb_writer_enter(writer, thread, &(struct profdb_function){.name = "parse"}, 1000);
 *     profdb_writer_set_integer(writer, thread, "size", 4096);
 *     profdb_writer_leave(writer, thread, 2500);
 *     profdb_writer_commit(writer, &run);
 *
 * Times are nanoseconds on any one clock, and never go back within a thread. `thread` is any
 * number that tells the program's threads apart. Memory stays flat, and the database is neither
 * locked nor changed before the commit. After PROFDB_ERROR_USAGE the writer is as it was; after
 * any other failure it can only be freed.
 */
#ifndef PROFDB_WRITER_H
#define PROFDB_WRITER_H

#include "import.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct profdb_writer profdb_writer;

struct profdb_function {
    const char *name;
    const char *file;    /* NULL if unknown */
    int64_t line;        /* of the definition; 0 if unknown */
    const char *library; /* NULL if unknown */
};

/* The options' context must outlive the writer. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_writer_open(profdb *db, const struct profdb_import_options *options, profdb_writer **writer);

PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_writer_enter(profdb_writer *writer, int64_t thread, const struct profdb_function *function,
                    int64_t time);

/* Ends the thread's innermost open call. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_writer_leave(profdb_writer *writer,
                                                               int64_t thread, int64_t time);

/* Each sets an attribute of the thread's innermost open call, replacing one of the same key. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_writer_set_integer(profdb_writer *writer, int64_t thread, const char *key, int64_t value);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_writer_set_real(profdb_writer *writer, int64_t thread, const char *key, double value);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_writer_set_text(profdb_writer *writer, int64_t thread, const char *key, const char *value);

PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_writer_name_thread(profdb_writer *writer, int64_t thread, const char *name);

/* Stores the run, all or nothing, and gives its id unless `run` is NULL. Calls still open end at
 * their thread's last time, as a repair. The writer then takes no more events. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_writer_commit(profdb_writer *writer,
                                                                int64_t *run);

/* Discards whatever was not committed. */
PROFDB_API void profdb_writer_free(profdb_writer *writer);

#ifdef __cplusplus
}
#endif
#endif
