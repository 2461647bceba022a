/* Reading a kept result. Each reading has a copy of its own, so threads can share the result. */
#include "native.h"

enum {
    ROWS_AT_ONCE = 256
};

static const char stream_name[] = "arrow_array_stream"; /* as Arrow's PyCapsule interface has it */

static void free_result(void *result)
{
    profdb_result_free(result);
}

const struct handle_kind result_kind = {"result", free_result};

PyObject *result_new(bool ok, profdb_result *kept)
{
    struct handle *handle;
    PyObject *capsule = ok ? handle_new(&result_kind, &handle) : NULL;
    if (capsule)
        handle->pointer = kept;
    else
        profdb_result_free(kept);
    return capsule;
}

static PyObject *copy(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *result = handle_of(capsule, &result_kind);
    profdb_result *made = NULL;
    bool ok = result && succeeded(profdb_result_copy(result->pointer, &made));
    return result_new(ok, made);
}

/* ---- The summary ---- */

static PyObject *figure_of(int64_t figure)
{
    return figure == PROFDB_UNKNOWN ? Py_NewRef(Py_None) : PyLong_FromLongLong(figure);
}

/* Takes the item, which may be NULL, as may the list. */
static bool append(PyObject *list, PyObject *item)
{
    AUTO_OBJECT taken = item;
    return list && taken && PyList_Append(list, taken) == 0;
}

static PyObject *summary(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *result = handle_of(capsule, &result_kind);
    if (!result)
        return NULL;
    const struct profdb_summary *own = profdb_result_summary(result->pointer);
    AUTO_OBJECT columns = PyList_New(0);
    AUTO_OBJECT notes = PyList_New(0);
    for (size_t i = 0; i < own->column_count; i++)
        if (!append(columns, text_of(own->columns[i].name)))
            return NULL;
    for (size_t i = 0; i < own->note_count; i++)
        if (!append(notes, text_of(own->notes[i])))
            return NULL;
    return Py_BuildValue("{sNsNsNsNsNsLsLsOsO}", "report", text_of(own->report), "metric",
                         text_of(own->metric), "unit", text_of(own->unit), "total",
                         figure_of(own->total), "old_total", figure_of(own->old_total),
                         "regressions", (long long)own->regressions, "rows",
                         (long long)own->row_count, "columns", columns, "notes", notes);
}

/* ---- Rows ---- */

static PyObject *value_of(const struct profdb_value *value, PyObject *parse_json)
{
    switch (value->type) {
    case PROFDB_INTEGER:
        return PyLong_FromLongLong(value->integer);
    case PROFDB_REAL:
        return PyFloat_FromDouble(value->real);
    case PROFDB_BOOLEAN:
        return PyBool_FromLong(value->integer != 0);
    case PROFDB_TEXT:
        return text_of(value->text);
    case PROFDB_JSON:
        return PyObject_CallFunction(parse_json, "N", text_of(value->text));
    default:
        return Py_NewRef(Py_None);
    }
}

static PyObject *dict_of(const struct profdb_row *row, size_t count, PyObject *names,
                         PyObject *parse_json)
{
    AUTO_OBJECT dict = PyDict_New();
    for (size_t i = 0; dict && i < count; i++) {
        PyObject *name = PyTuple_GetItem(names, (Py_ssize_t)i);
        AUTO_OBJECT value = name ? value_of(&row->values[i], parse_json) : NULL;
        if (!value || PyDict_SetItem(dict, name, value) < 0)
            return NULL;
    }
    return Py_XNewRef(dict);
}

static PyObject *next_rows(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *names, *parse_json;
    if (!PyArg_ParseTuple(arguments, "OO!O", &capsule, &PyTuple_Type, &names, &parse_json))
        return NULL;
    struct handle *result = handle_of(capsule, &result_kind);
    AUTO_OBJECT rows = result ? PyList_New(0) : NULL;
    for (int i = 0; rows && i < ROWS_AT_ONCE; i++) {
        const struct profdb_row *row;
        if (!succeeded(profdb_result_next(result->pointer, &row)))
            return NULL;
        if (!row)
            break;
        size_t count = profdb_result_summary(result->pointer)->column_count;
        if (!append(rows, dict_of(row, count, names, parse_json)))
            return NULL;
    }
    return Py_XNewRef(rows);
}

/* ---- Text ---- */

struct rendering {
    struct handle *result;
    FILE *text;
};

/* Rendering has no callback, so its output is where Ctrl-C stops it. */
static ssize_t write_text(void *context, const char *bytes, size_t length)
{
    struct rendering *rendering = context;
    return on_progress(rendering->result, NULL) ? (ssize_t)fwrite(bytes, 1, length, rendering->text)
                                                : 0;
}

static PyObject *render(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    int layout;
    Py_ssize_t width;
    long long rows;
    if (!PyArg_ParseTuple(arguments, "OinL", &capsule, &layout, &width, &rows))
        return NULL;
    struct profdb_render_options options = {sizeof options, (enum profdb_layout)layout,
                                            (size_t)width, .most_rows = rows};
    char *text = NULL;
    size_t length;
    struct rendering rendering = {.result = handle_of(capsule, &result_kind)};
    if (!rendering.result)
        return NULL;
    rendering.text = open_memstream(&text, &length);
    FILE *out = rendering.text
                    ? fopencookie(&rendering, "w", (cookie_io_functions_t){.write = write_text})
                    : NULL;
    bool ok = out && WITHOUT_GIL(rendering.result,
                                 profdb_render(rendering.result->pointer, &options, out));
    if (out)
        fclose(out);
    ok &= rendering.text && !fclose(rendering.text);
    PyObject *rendered = ok ? text_of(text) : PyErr_Occurred() ? NULL : PyErr_NoMemory();
    free(text);
    return rendered;
}

/* ---- Arrow ---- */

static int raise_again(void *exception)
{
    AUTO_OBJECT taken = exception;
    PyErr_SetObject((PyObject *)Py_TYPE(taken), taken);
    return -1;
}

/* The stream's reader is another library, through which no exception can pass. So the stream fails,
 * and what a signal's handler raised is raised again once Python runs. Only the main thread has
 * signals, and another might wait for the GIL for ever. */
static bool on_batch(void *main_thread, const struct profdb_progress *progress)
{
    (void)progress;
    if (PyThread_get_thread_ident() != (uintptr_t)main_thread)
        return true;
    PyGILState_STATE gil = PyGILState_Ensure();
    bool goes_on = PyErr_CheckSignals() == 0;
    if (!goes_on) {
        AUTO_OBJECT type = NULL;
        AUTO_OBJECT traceback = NULL;
        PyObject *exception;
        PyErr_Fetch(&type, &exception, &traceback);
        PyErr_NormalizeException(&type, &exception, &traceback);
        if (Py_AddPendingCall(raise_again, exception) < 0)
            Py_DECREF(exception);
    }
    PyGILState_Release(gil);
    return goes_on;
}

static void destroy_stream(PyObject *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, stream_name);
    if (stream->release)
        stream->release(stream);
    free(stream);
}

static PyObject *arrow_stream(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *main_thread;
    if (!PyArg_ParseTuple(arguments, "OO!", &capsule, &PyLong_Type, &main_thread))
        return NULL;
    struct handle *result = handle_of(capsule, &result_kind);
    if (!result)
        return NULL;
    struct ArrowArrayStream *stream = calloc(1, sizeof *stream);
    AUTO_OBJECT made =
        stream ? PyCapsule_New(stream, stream_name, destroy_stream) : PyErr_NoMemory();
    if (!made) {
        free(stream);
        return NULL;
    }
    struct profdb_arrow_options options = {sizeof options, on_batch, PyLong_AsVoidPtr(main_thread)};
    return succeeded(profdb_result_arrow(result->pointer, &options, stream)) ? Py_NewRef(made)
                                                                             : NULL;
}

PyMethodDef result_functions[] = {{"copy", copy, METH_O, NULL},
                                  {"summary", summary, METH_O, NULL},
                                  {"next_rows", next_rows, METH_VARARGS, NULL},
                                  {"render", render, METH_VARARGS, NULL},
                                  {"arrow_stream", arrow_stream, METH_VARARGS, NULL},
                                  {0}};
