/* Demangling, by the C++ runtime. */
#include "import/demangle.h"

#include "base/limits.h"

#include <setjmp.h>

/* From libsupc++. Each part of a symbol may repeat an earlier one twice, so 300 bytes can stand
 * for gigabytes, all of which __cxa_demangle would gather. This form hands the name over in pieces
 * and allocates nothing, so it can be left with a jump. It gives 0 for success. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __gcclibcxx_demangle_callback(const char *symbol,
                                  void (*take)(const char *piece, size_t length, void *context),
                                  void *context);

struct demangling {
    struct profdb_buffer *name;
    jmp_buf give_up;
};

static void take_piece(const char *piece, size_t length, void *context)
{
    struct demangling *demangling = context;
    profdb_buffer_write(demangling->name, piece, length);
    if (demangling->name->failed || demangling->name->length > PROFDB_MAX_NAME)
        longjmp(demangling->give_up, 1);
}

static bool append_demangled(const char *symbol, struct profdb_buffer *name)
{
    struct demangling demangling = {.name = name};
    if (setjmp(demangling.give_up))
        return false;
    return __gcclibcxx_demangle_callback(symbol, take_piece, &demangling) == 0;
}

profdb_error *profdb_demangle(struct profdb_text symbol, struct profdb_buffer *name)
{
    profdb_buffer_clear(name);
    /* Types have manglings too, so a C function named "f" would come back as "float". */
    if (profdb_text_starts(symbol, "_Z")) {
        PROFDB_AUTO(heap) char *string = strndup(symbol.data, symbol.length);
        if (!string)
            return profdb_error_no_memory();
        if (append_demangled(string, name))
            return profdb_buffer_check(name);
        profdb_buffer_clear(name);
    }
    profdb_buffer_append(name, symbol);
    return profdb_buffer_check(name);
}
