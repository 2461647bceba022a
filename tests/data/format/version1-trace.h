/* The recorder: a program's own calls, with their parameters, for profdb to import.
 *
 *     int parse(const char *text, size_t size)
 *     {
 *         PROFDB_TRACE_FUNCTION();
 *         PROFDB_TRACE_INTEGER("size", size);
 *         ...
 *     }
 *
 *     cc -g -DPROFDB_TRACE app.c -lprofdb-trace -o app && profdb record app.pdb -- ./app
 *
 * Without -DPROFDB_TRACE the macros compile to nothing, and their arguments are not evaluated.
 * With -finstrument-functions every function is a call, and needs no macro. The macros may be used
 * from any thread and from signal handlers; they never fail, and leave errno alone.
 * docs/recording.md is the manual.
 */
#ifndef PROFDB_TRACE_H
#define PROFDB_TRACE_H

#include <stddef.h>
#include <stdint.h>

#ifdef PROFDB_TRACE

/* Records the enclosing function, from here to the end of the block. */
#define PROFDB_TRACE_FUNCTION() PROFDB_TRACE_OPEN_(__COUNTER__, __func__, PROFDB_TRACE_SIGNATURE_)

/* Records the rest of the block as a call of its own. The name is a string literal. */
#define PROFDB_TRACE_SCOPE(name) PROFDB_TRACE_OPEN_(__COUNTER__, "" name, PROFDB_TRACE_NULL_)

/* Each sets an attribute of the thread's innermost open call, replacing one of the same key. Keys
 * and texts are copied. A text is a C string or, in C++, also anything with data() and size(). */
#define PROFDB_TRACE_INTEGER(key, value) PROFDB_TRACE_INTEGER_(key, value)
#define PROFDB_TRACE_REAL(key, value) profdb_trace_real(PROFDB_TRACE_CALLER_, key, value)
#define PROFDB_TRACE_TEXT(key, text) profdb_trace_string(PROFDB_TRACE_CALLER_, key, text)
#define PROFDB_TRACE_TEXT_N(key, text, length) \
    profdb_trace_text(PROFDB_TRACE_CALLER_, key, text, length)

#else

#define PROFDB_TRACE_FUNCTION() PROFDB_TRACE_IGNORE_(0)
#define PROFDB_TRACE_SCOPE(name) PROFDB_TRACE_IGNORE_("" name)
#define PROFDB_TRACE_INTEGER(key, value) PROFDB_TRACE_IGNORE_(((void)(key), value))
#define PROFDB_TRACE_REAL(key, value) PROFDB_TRACE_IGNORE_(((void)(key), value))
#define PROFDB_TRACE_TEXT(key, text) PROFDB_TRACE_IGNORE_(((void)(key), text))
#define PROFDB_TRACE_TEXT_N(key, text, length) \
    PROFDB_TRACE_IGNORE_(((void)(key), (void)(text), length))

#endif

/* ---- The rest serves the macros. ---- */

/* Keeps a variable that is only traced from being reported as unused. */
#define PROFDB_TRACE_IGNORE_(expression) (0 ? (void)(expression) : (void)0)

#define PROFDB_TRACE_API_ __attribute__((visibility("default"), nothrow))
#define PROFDB_TRACE_INLINE_ static inline __attribute__((always_inline, no_instrument_function))

/* By this the recorder finds the stack frame, and so notices a longjmp. */
#define PROFDB_TRACE_CALLER_ __builtin_return_address(0)

#define PROFDB_TRACE_OPEN_(number, name, signature) PROFDB_TRACE_DECLARE_(number, name, signature)
#define PROFDB_TRACE_DECLARE_(number, name, signature)       \
    const uint64_t profdb_trace_scope_##number               \
        __attribute__((cleanup(profdb_trace_end), unused)) = \
            profdb_trace_begin(PROFDB_TRACE_CALLER_, name, signature, __FILE__, __LINE__)

#ifdef __cplusplus
extern "C" {
#endif

PROFDB_TRACE_API_ uint64_t profdb_trace_begin(const void *caller, const char *name,
                                              const char *signature, const char *file,
                                              unsigned line);
PROFDB_TRACE_API_ void profdb_trace_end(const uint64_t *scope);
PROFDB_TRACE_API_ void profdb_trace_integer(const void *caller, const char *key, uint64_t bits,
                                            int positive);
PROFDB_TRACE_API_ void profdb_trace_real(const void *caller, const char *key, double value);
PROFDB_TRACE_API_ void profdb_trace_text(const void *caller, const char *key, const char *text,
                                         size_t length);

#ifdef __cplusplus
}
#endif

PROFDB_TRACE_INLINE_ void profdb_trace_string(const void *caller, const char *key, const char *text)
{
    profdb_trace_text(caller, key, text, text ? __builtin_strlen(text) : 0);
}

#ifdef __cplusplus

extern "C++" {
template <typename Text>
PROFDB_TRACE_INLINE_ auto profdb_trace_string(const void *caller, const char *key, const Text &text)
    -> decltype(void(text.data()))
{
    profdb_trace_text(caller, key, text.size() ? text.data() : "", text.size());
}

template <typename Integer>
PROFDB_TRACE_INLINE_ void profdb_trace_any_integer(const void *caller, const char *key,
                                                   Integer value)
{
    profdb_trace_integer(caller, key, static_cast<uint64_t>(value), value > Integer());
}
}

#define PROFDB_TRACE_NULL_ nullptr
#define PROFDB_TRACE_SIGNATURE_ __PRETTY_FUNCTION__
#define PROFDB_TRACE_INTEGER_(key, value) profdb_trace_any_integer(PROFDB_TRACE_CALLER_, key, value)

#else

#define PROFDB_TRACE_NULL_ NULL
#define PROFDB_TRACE_SIGNATURE_ __func__
#define PROFDB_TRACE_INTEGER_(key, value)                                              \
    __extension__({                                                                    \
        const __typeof__((value) + 0) profdb_trace_value_ = (value);                   \
        profdb_trace_integer(PROFDB_TRACE_CALLER_, key, (uint64_t)profdb_trace_value_, \
                             profdb_trace_value_ > 0);                                 \
    })

#endif
#endif
