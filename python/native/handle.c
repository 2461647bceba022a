/* Handles, errors, and running the library without the GIL. */
#include "native.h"

#include <time.h>

enum {
    POLL_MS = 50 /* taking the GIL back can mean a wait for other threads, so it is done seldom */
};

static const char capsule_name[] = "profdb handle";

static void free_pointer(struct handle *handle)
{
    if (handle->pointer)
        handle->kind->free(handle->pointer);
    handle->pointer = NULL;
    Py_CLEAR(handle->owner);
}

static void destroy(PyObject *capsule)
{
    struct handle *handle = PyCapsule_GetPointer(capsule, capsule_name);
    free_pointer(handle);
    Py_XDECREF(handle->messages);
    free(handle);
}

PyObject *handle_new(const struct handle_kind *kind, struct handle **handle)
{
    struct handle *made = calloc(1, sizeof *made);
    PyObject *capsule = made ? PyCapsule_New(made, capsule_name, destroy) : PyErr_NoMemory();
    if (!made || !capsule) {
        free(made);
        return NULL;
    }
    made->kind = kind;
    *handle = made;
    return capsule;
}

static void raise_error(enum profdb_code code, PyObject *message)
{
    AUTO_OBJECT errors = message ? PyImport_ImportModule("profdb.errors") : NULL;
    AUTO_OBJECT type = errors ? PyObject_CallMethod(errors, "_class_of", "i", (int)code) : NULL;
    if (type)
        PyErr_SetObject(type, message);
}

static struct handle *refuse(const struct handle_kind *kind, const char *reason)
{
    AUTO_OBJECT message = PyUnicode_FromFormat("the %s %s", kind->name, reason);
    raise_error(PROFDB_ERROR_USAGE, message);
    return NULL;
}

struct handle *handle_of(PyObject *capsule, const struct handle_kind *kind)
{
    struct handle *handle = PyCapsule_GetPointer(capsule, capsule_name);
    if (!handle)
        return NULL;
    if (handle->kind != kind)
        return refuse(kind, "was expected");
    if (handle->is_busy)
        return refuse(kind, "is in the middle of another call");
    return handle->pointer ? handle : refuse(kind, "is closed");
}

PyObject *handle_close(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *handle = PyCapsule_GetPointer(capsule, capsule_name);
    if (!handle || (handle->pointer && !handle_of(capsule, handle->kind)))
        return NULL;
    free_pointer(handle);
    Py_RETURN_NONE;
}

/* A message may quote input, and a traceback prints it to a terminal as it is. */
static PyObject *safe_text_of(const char *message)
{
    char *safe = NULL;
    size_t length;
    FILE *out = open_memstream(&safe, &length);
    if (out)
        profdb_render_text(message, strlen(message), out);
    PyObject *text = out && !fclose(out) ? text_of(safe) : PyErr_NoMemory();
    free(safe);
    return text;
}

bool succeeded(profdb_error *error)
{
    if (error && !PyErr_Occurred()) {
        AUTO_OBJECT message = safe_text_of(profdb_error_message(error));
        raise_error(profdb_error_code(error), message);
    }
    bool failed = error || PyErr_Occurred();
    profdb_error_free(error);
    return !failed;
}

void release_gil(struct handle *handle)
{
    handle->is_busy = true;
    handle->is_interrupted = false;
    handle->thread = PyEval_SaveThread();
}

void take_gil(struct handle *handle)
{
    PyEval_RestoreThread(handle->thread);
    handle->thread = NULL;
    handle->is_busy = false;
}

static bool go_on(struct handle *handle)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (handle->thread && !handle->is_interrupted && ms - handle->polled_ms >= POLL_MS) {
        handle->polled_ms = ms;
        PyEval_RestoreThread(handle->thread);
        handle->is_interrupted = PyErr_CheckSignals() < 0;
        PyEval_SaveThread();
    }
    return !handle->thread || !handle->is_interrupted;
}

bool on_progress(void *context, const struct profdb_progress *progress)
{
    (void)progress;
    return go_on(context);
}

bool on_wait(void *context, int64_t waited_ms)
{
    (void)waited_ms;
    return go_on(context);
}

void add_message(struct handle *handle, int64_t count, const char *text)
{
    PyEval_RestoreThread(handle->thread);
    if (!PyErr_Occurred() && (handle->messages || (handle->messages = PyList_New(0)))) {
        AUTO_OBJECT message = Py_BuildValue("LN", (long long)count, safe_text_of(text));
        if (message)
            PyList_Append(handle->messages, message);
    }
    handle->is_interrupted = PyErr_Occurred();
    PyEval_SaveThread();
}

PyObject *take_messages(struct handle *handle)
{
    PyObject *messages = handle->messages;
    handle->messages = NULL;
    return messages ? messages : PyList_New(0);
}
