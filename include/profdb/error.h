/* Errors: a code for programs, and a message for people. */
#ifndef PROFDB_ERROR_H
#define PROFDB_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define PROFDB_API __attribute__((visibility("default")))
#define PROFDB_MUST_CHECK __attribute__((warn_unused_result))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct profdb_error profdb_error;

enum profdb_code {
    PROFDB_OK,
    PROFDB_ERROR_USAGE,       /* a malformed argument, option or selector */
    PROFDB_ERROR_NOT_FOUND,   /* no such file, run, function, attribute, metric, thread or call */
    PROFDB_ERROR_UNAVAILABLE, /* the run, or this build, lacks what the question needs */
    PROFDB_ERROR_INPUT,       /* a file to import is damaged, ambiguous or of no known format */
    PROFDB_ERROR_LIMIT,       /* past one of the documented limits */
    PROFDB_ERROR_DATABASE,    /* not a profdb file, from a newer version, or damaged */
    PROFDB_ERROR_SYSTEM,      /* reading or writing failed */
    PROFDB_ERROR_MEMORY,
    PROFDB_ERROR_CANCELLED, /* a callback asked to stop */
};

/* PROFDB_OK for NULL. */
PROFDB_API enum profdb_code profdb_error_code(const profdb_error *error);

/* The cause and the remedy. It may quote input, and names options in backticks, as in `min`.
 * It lasts until the error is freed. */
PROFDB_API const char *profdb_error_message(const profdb_error *error);

/* Says whether the error is about one part of a query's `selector`, and gives that part in bytes.
 */
PROFDB_API bool profdb_error_place(const profdb_error *error, size_t *start, size_t *length);

PROFDB_API void profdb_error_free(profdb_error *error);

#ifdef __cplusplus
}
#endif
#endif
