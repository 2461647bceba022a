/* Demangling, by the C++ runtime. */
#include "import/demangle.h"

/* From <cxxabi.h>, which C cannot include. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

enum {
    DEMANGLE_NO_MEMORY = -1
};

profdb_error *profdb_demangle(struct profdb_text symbol, struct profdb_buffer *name)
{
    profdb_buffer_clear(name);
    profdb_buffer_append(name, symbol);
    PROFDB_TRY(profdb_buffer_check(name));
    /* Types have manglings too, so a C function named "f" would come back as "float". */
    if (!profdb_text_starts(symbol, "_Z"))
        return NULL;

    int status = 0;
    PROFDB_AUTO(heap) char *readable = __cxa_demangle(name->data, NULL, NULL, &status);
    if (!readable)
        return status == DEMANGLE_NO_MEMORY ? profdb_error_no_memory() : NULL;
    profdb_buffer_clear(name);
    profdb_buffer_puts(name, readable);
    return profdb_buffer_check(name);
}
