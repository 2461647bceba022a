/* What the parts of the module share. It is private: the classes in profdb/ are the API.
 *
 *     struct handle *db = handle_of(object, &database_kind);
 *     if (!db || !WITHOUT_GIL(db, profdb_check(db->pointer, &options)))
 *         return NULL;
 *
 * Each object of the library is a handle in a capsule. Texts come from Python as bytes.
 */
#pragma once

#include <Python.h>
#include <profdb/profdb.h>

struct handle_kind {
    const char *name;
    void (*free)(void *pointer);
};

struct handle {
    const struct handle_kind *kind;
    void *pointer;         /* NULL once it is closed */
    PyObject *owner;       /* NULL, or a handle that must outlive this one */
    PyObject *messages;    /* a list of what the library's callbacks have said */
    PyThreadState *thread; /* set while a call runs without the GIL */
    bool is_busy, is_interrupted;
    int64_t polled_ms; /* when signals were last looked at */
};

extern const struct handle_kind database_kind, result_kind;
extern PyMethodDef database_functions[], result_functions[], writer_functions[], fleet_functions[];

/* ---- Handles. Each function sets an exception if it fails. ---- */

/* Gives a capsule with a handle that has no pointer yet. */
PyObject *handle_new(const struct handle_kind *kind, struct handle **handle);

/* Fails if it is closed, or if a call on it is under way. */
struct handle *handle_of(PyObject *capsule, const struct handle_kind *kind);

PyObject *handle_close(PyObject *module, PyObject *capsule);

/* Takes the error, and raises it. Says whether there was none, and no other exception. */
bool succeeded(profdb_error *error);

void release_gil(struct handle *handle);
void take_gil(struct handle *handle);

/* Runs a call of the library's while other threads run too, and says whether it succeeded. */
#define WITHOUT_GIL(handle, call)      \
    ({                                 \
        release_gil(handle);           \
        profdb_error *error_ = (call); \
        take_gil(handle);              \
        succeeded(error_);             \
    })

/* Callbacks, whose context is a handle. They stop the call if a signal's handler raises. */
bool on_progress(void *context, const struct profdb_progress *progress);
bool on_wait(void *context, int64_t waited_ms);

/* From a callback, adds (count, text) to the handle's messages. */
void add_message(struct handle *handle, int64_t count, const char *text);

/* Gives the messages, and leaves the handle with none. */
PyObject *take_messages(struct handle *handle);

/* ---- Conversions ---- */

#define AUTO_OBJECT __attribute__((cleanup(release_object))) PyObject *
#define AUTO_STRINGS __attribute__((cleanup(free_strings))) const char **
#define AUTO_QUERY __attribute__((cleanup(profdb_query_clear))) struct profdb_query

static inline void release_object(PyObject **object)
{
    Py_XDECREF(*object);
}

static inline void free_strings(const char ***strings)
{
    free((void *)*strings);
}

/* A str, or None for NULL. */
PyObject *text_of(const char *string);

/* Converters for PyArg_ParseTuple's "O&". The first fills a `const char **` from a tuple of bytes,
 * and the second a struct profdb_query from one in which names and values take turns. */
int to_strings(PyObject *tuple, void *strings);
int to_query(PyObject *tuple, void *query);

/* Import options with their lists, for to_import_options to fill from a tuple. */
struct import_options {
    struct profdb_import_options options;
    const char **labels, **only, **skip;
};
int to_import_options(PyObject *tuple, void *options);
void free_import_options(struct import_options *options);
#define AUTO_IMPORT_OPTIONS __attribute__((cleanup(free_import_options))) struct import_options

/* Sends the callbacks to a handle, whose messages are then the repairs. */
const struct profdb_import_options *import_options_for(struct import_options *options,
                                                       struct handle *handle);

/* Takes a kept result, and gives its handle. Unless `ok`, it only frees what there may be. */
PyObject *result_new(bool ok, profdb_result *kept);
