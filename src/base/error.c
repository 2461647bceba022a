#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

struct profdb_error {
    enum profdb_code code;
    const char *message; /* in the same allocation */
    bool has_place;
    size_t start, length;
};

static const profdb_error no_memory = {PROFDB_ERROR_MEMORY, .message = "out of memory"};

profdb_error *profdb_error_no_memory(void)
{
    return (profdb_error *)&no_memory;
}

/* The formatted text, followed by ": CAUSE" unless cause is NULL. */
PROFDB_PRINTF(3, 0)
static profdb_error *compose(enum profdb_code code, const char *cause, const char *format,
                             va_list arguments)
{
    va_list measuring;
    va_copy(measuring, arguments);
    int length = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    if (length < 0)
        return profdb_error_no_memory();
    size_t size = (size_t)length + (cause ? strlen(cause) + 2 : 0) + 1;
    profdb_error *error = malloc(sizeof *error + size);
    if (!error)
        return profdb_error_no_memory();
    char *message = (char *)(error + 1);
    vsnprintf(message, size, format, arguments);
    if (cause)
        snprintf(message + length, size - (size_t)length, ": %s", cause);
    *error = (profdb_error){code, .message = message};
    return error;
}

profdb_error *profdb_error_new(enum profdb_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    profdb_error *error = compose(code, NULL, format, arguments);
    va_end(arguments);
    return error;
}

profdb_error *profdb_error_from_errno(const char *format, ...)
{
    enum profdb_code code = errno == ENOENT   ? PROFDB_ERROR_NOT_FOUND
                            : errno == ENOMEM ? PROFDB_ERROR_MEMORY
                                              : PROFDB_ERROR_SYSTEM;
    char cause[128];
    va_list arguments;
    va_start(arguments, format);
    profdb_error *error = compose(code, strerror_r(errno, cause, sizeof cause), format, arguments);
    va_end(arguments);
    return error;
}

profdb_error *profdb_error_at(profdb_error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    profdb_error *placed = compose(error->code, error->message, format, arguments);
    va_end(arguments);
    profdb_error_free(error);
    return placed;
}

enum profdb_code profdb_error_code(const profdb_error *error)
{
    return error ? error->code : PROFDB_OK;
}

const char *profdb_error_message(const profdb_error *error)
{
    return error ? error->message : "no error";
}

profdb_error *profdb_error_set_place(profdb_error *error, size_t start, size_t length)
{
    if (error && error != &no_memory)
        *error = (profdb_error){error->code, error->message, true, start, length};
    return error;
}

bool profdb_error_place(const profdb_error *error, size_t *start, size_t *length)
{
    if (!error || !error->has_place)
        return false;
    *start = error->start;
    *length = error->length;
    return true;
}

void profdb_error_free(profdb_error *error)
{
    if (error != &no_memory)
        free(error);
}

profdb_error *profdb_options_read(void *into, size_t size, const void *given)
{
    memset(into, 0, size);
    if (given) {
        size_t given_size = *(const size_t *)given;
        if (given_size < sizeof given_size)
            return PROFDB_BAD_USAGE("an options struct has no size; set .size to its sizeof");
        for (size_t i = size; i < given_size; i++)
            if (((const char *)given)[i])
                return PROFDB_BAD_USAGE(
                    "an option is set that this version of profdb does not know; upgrade it");
        memcpy(into, given, given_size < size ? given_size : size);
    }
    *(size_t *)into = size;
    return NULL;
}
