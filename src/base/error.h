/* Making and passing on errors, and tying resources to a scope.
 *
 *     PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
 *     PROFDB_TRY(read_name(input, &name));
 *     if (!name.length)
 *         return PROFDB_BAD_INPUT("a function has no name");
 *
 * Messages start in lower case, have no final stop, and put the remedy after a semicolon.
 */
#pragma once

#include <profdb/error.h>

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN, MAX and roundup */

#define PROFDB_PRINTF(index, first) __attribute__((format(printf, index, first)))
#define PROFDB_NEVER_NULL __attribute__((returns_nonnull, warn_unused_result, cold))
#define PROFDB_COUNT(array) (sizeof(array) / sizeof *(array))

/* Returns from the enclosing function if the expression gives an error. */
#define PROFDB_TRY(expression)               \
    do {                                     \
        profdb_error *error_ = (expression); \
        if (error_)                          \
            return error_;                   \
    } while (0)

/* The condition of a loop over items that can fail to come. `next` says whether there is another,
 * and gives any failure through its last parameter. A failure returns from the enclosing function,
 * so no loop can take one for the end. */
#define PROFDB_TRY_NEXT(next, ...)                     \
    ({                                                 \
        profdb_error *next_error_;                     \
        bool found_ = next(__VA_ARGS__, &next_error_); \
        PROFDB_TRY(next_error_);                       \
        found_;                                        \
    })

/* Calls profdb_KIND_cleanup with the variable's address when it leaves scope. */
#define PROFDB_AUTO(kind) __attribute__((cleanup(profdb_##kind##_cleanup)))

/* Defines profdb_KIND_cleanup for a pointer type whose destructor accepts NULL. */
#define PROFDB_DEFINE_CLEANUP(kind, type, destroy)                                               \
    __attribute__((unused)) static inline void profdb_##kind##_cleanup(__typeof__(type) *scoped) \
    {                                                                                            \
        destroy(*scoped);                                                                        \
    }

/* Takes a pointer out of its scoped variable, to hand it on. */
#define PROFDB_MOVE(pointer)                    \
    ({                                          \
        __typeof__(pointer) moved_ = (pointer); \
        (pointer) = NULL;                       \
        moved_;                                 \
    })

/* Copies a caller's options, which may be NULL or of an older size, over a zeroed struct. */
#define PROFDB_READ_OPTIONS(into, given) profdb_options_read(into, sizeof *(into), given)

PROFDB_NEVER_NULL PROFDB_PRINTF(2, 3) profdb_error *profdb_error_new(enum profdb_code code,
                                                                     const char *format, ...);
#define PROFDB_BAD_INPUT(...) profdb_error_new(PROFDB_ERROR_INPUT, __VA_ARGS__)
#define PROFDB_BAD_USAGE(...) profdb_error_new(PROFDB_ERROR_USAGE, __VA_ARGS__)
#define PROFDB_PAST_LIMIT(...) profdb_error_new(PROFDB_ERROR_LIMIT, __VA_ARGS__)
PROFDB_NEVER_NULL profdb_error *profdb_error_no_memory(void);

/* The formatted action, then errno's text: "cannot open a.json: Permission denied". */
PROFDB_NEVER_NULL PROFDB_PRINTF(1, 2) profdb_error *profdb_error_from_errno(const char *format,
                                                                            ...);

/* Puts "PLACE: " before the message. Takes the error; NULL stays NULL. */
PROFDB_PRINTF(2, 3) profdb_error *profdb_error_at(profdb_error *error, const char *format, ...);

profdb_error *profdb_options_read(void *into, size_t size, const void *given);

PROFDB_DEFINE_CLEANUP(error, profdb_error *, profdb_error_free)

/* For any pointer from malloc. */
static inline void profdb_memory_cleanup(void *scoped)
{
    free(*(void **)scoped);
}

/* Gives the error back, which may be NULL, with its place in a selector. profdb_error_at drops
 * that. */
profdb_error *profdb_error_set_place(profdb_error *error, size_t start, size_t length);
