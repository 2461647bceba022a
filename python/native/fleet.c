/* The coordinator and the workers of <profdb/fleet.h>. */
#include "native.h"

static void free_fleet(void *fleet)
{
    profdb_fleet_free(fleet);
}

static void free_worker(void *worker)
{
    profdb_worker_free(worker);
}

static const struct handle_kind fleet_kind = {"fleet", free_fleet},
                                worker_kind = {"worker", free_worker};

static int to_bytes(PyObject *object, void *bytes)
{
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(object, &data, &size) < 0)
        return false;
    *(struct profdb_bytes *)bytes = (struct profdb_bytes){data, (size_t)size};
    return true;
}

/* ---- The coordinator ---- */

static PyObject *fleet_new(PyObject *module, PyObject *arguments)
{
    (void)module;
    AUTO_STRINGS paths = NULL;
    AUTO_STRINGS attributes = NULL;
    AUTO_QUERY query = {.size = sizeof query};
    const char *report;
    int all, skip;
    Py_ssize_t slots;
    struct handle *fleet;
    if (!PyArg_ParseTuple(arguments, "O&sO&(O&p)np", to_strings, &paths, &report, to_query, &query,
                          to_strings, &attributes, &all, &slots, &skip))
        return NULL;
    AUTO_OBJECT capsule = handle_new(&fleet_kind, &fleet);
    if (!capsule)
        return NULL;
    struct profdb_keep_options keep = {sizeof keep, attributes, all};
    struct profdb_fleet_options options = {sizeof options, (size_t)slots, skip,
                                           &keep,          on_progress,   fleet};
    profdb_fleet *made = NULL;
    bool ok = WITHOUT_GIL(fleet, profdb_fleet_new(paths, report, &query, &options, &made));
    fleet->pointer = made;
    return ok ? Py_NewRef(capsule) : NULL;
}

static PyObject *fleet_request(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *fleet = handle_of(capsule, &fleet_kind);
    struct profdb_bytes request;
    bool done;
    if (!fleet || !WITHOUT_GIL(fleet, profdb_fleet_request(fleet->pointer, &request, &done)))
        return NULL;
    return Py_BuildValue("y#N", request.data, (Py_ssize_t)request.size, PyBool_FromLong(done));
}

static PyObject *fleet_add(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    struct profdb_bytes piece;
    if (!PyArg_ParseTuple(arguments, "OO&", &capsule, to_bytes, &piece))
        return NULL;
    struct handle *fleet = handle_of(capsule, &fleet_kind);
    return fleet && WITHOUT_GIL(fleet, profdb_fleet_add(fleet->pointer, piece)) ? Py_NewRef(Py_None)
                                                                                : NULL;
}

static PyObject *fleet_result(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *fleet = handle_of(capsule, &fleet_kind);
    profdb_result *kept = NULL;
    bool ok = fleet && succeeded(profdb_fleet_result(fleet->pointer, &kept));
    return result_new(ok, kept);
}

static PyObject *fleet_file(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    Py_ssize_t file;
    if (!PyArg_ParseTuple(arguments, "On", &capsule, &file))
        return NULL;
    struct handle *fleet = handle_of(capsule, &fleet_kind);
    int64_t first, last;
    if (!fleet)
        return NULL;
    if (!profdb_fleet_calls(fleet->pointer, (size_t)file, &first, &last))
        first = 1, last = 0;
    return Py_BuildValue("NLL", text_of(profdb_fleet_skipped(fleet->pointer, (size_t)file)),
                         (long long)first, (long long)last);
}

static PyObject *fleet_gather(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *database;
    AUTO_IMPORT_OPTIONS options = {0};
    if (!PyArg_ParseTuple(arguments, "OOO&", &capsule, &database, to_import_options, &options))
        return NULL;
    struct handle *fleet = handle_of(capsule, &fleet_kind);
    struct handle *db = fleet ? handle_of(database, &database_kind) : NULL;
    int64_t run;
    if (!db || !WITHOUT_GIL(db, profdb_fleet_gather(fleet->pointer, db->pointer,
                                                    import_options_for(&options, db), &run)))
        return NULL;
    return PyLong_FromLongLong(run);
}

/* ---- Workers ---- */

static PyObject *worker_new(PyObject *module, PyObject *bytes)
{
    (void)module;
    struct profdb_bytes request;
    struct handle *worker;
    AUTO_OBJECT capsule = to_bytes(bytes, &request) ? handle_new(&worker_kind, &worker) : NULL;
    if (!capsule)
        return NULL;
    struct profdb_open_options options = {sizeof options, PROFDB_READ, on_wait, worker,
                                          on_progress};
    profdb_worker *made = NULL;
    bool ok = WITHOUT_GIL(worker, profdb_worker_new(request, &options, &made));
    worker->pointer = made;
    return ok ? Py_NewRef(capsule) : NULL;
}

static PyObject *worker_read(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    Py_ssize_t file;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "Ony", &capsule, &file, &path))
        return NULL;
    struct handle *worker = handle_of(capsule, &worker_kind);
    return worker && WITHOUT_GIL(worker, profdb_worker_read(worker->pointer, (size_t)file, path))
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyObject *worker_add(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    struct profdb_bytes piece;
    if (!PyArg_ParseTuple(arguments, "OO&", &capsule, to_bytes, &piece))
        return NULL;
    struct handle *worker = handle_of(capsule, &worker_kind);
    return worker && WITHOUT_GIL(worker, profdb_worker_add(worker->pointer, piece))
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyObject *worker_next(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *worker = handle_of(capsule, &worker_kind);
    size_t slot;
    struct profdb_bytes piece;
    if (!worker || !WITHOUT_GIL(worker, profdb_worker_next(worker->pointer, &slot, &piece)))
        return NULL;
    return piece.size ? Py_BuildValue("ny#", (Py_ssize_t)slot, piece.data, (Py_ssize_t)piece.size)
                      : Py_NewRef(Py_None);
}

static PyObject *worker_calls(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    Py_ssize_t file;
    const char *path;
    long long first, last;
    if (!PyArg_ParseTuple(arguments, "OnyLL", &capsule, &file, &path, &first, &last))
        return NULL;
    struct handle *worker = handle_of(capsule, &worker_kind);
    profdb_result *kept = NULL;
    bool ok = worker && WITHOUT_GIL(worker, profdb_worker_calls(worker->pointer, (size_t)file, path,
                                                                first, last, &kept));
    return result_new(ok, kept);
}

PyMethodDef fleet_functions[] = {{"fleet_new", fleet_new, METH_VARARGS, NULL},
                                 {"fleet_request", fleet_request, METH_O, NULL},
                                 {"fleet_add", fleet_add, METH_VARARGS, NULL},
                                 {"fleet_result", fleet_result, METH_O, NULL},
                                 {"fleet_file", fleet_file, METH_VARARGS, NULL},
                                 {"fleet_gather", fleet_gather, METH_VARARGS, NULL},
                                 {"worker_new", worker_new, METH_O, NULL},
                                 {"worker_read", worker_read, METH_VARARGS, NULL},
                                 {"worker_add", worker_add, METH_VARARGS, NULL},
                                 {"worker_next", worker_next, METH_O, NULL},
                                 {"worker_calls", worker_calls, METH_VARARGS, NULL},
                                 {0}};
