/* The streaming writer. An event takes less time than to release the GIL, so it keeps that. */
#include "native.h"

static void free_writer(void *writer)
{
    profdb_writer_free(writer);
}

static const struct handle_kind writer_kind = {"writer", free_writer};

static PyObject *done(profdb_error *error)
{
    return succeeded(error) ? Py_NewRef(Py_None) : NULL;
}

/* The database's handle becomes the writer's alone, and its callbacks serve both. */
static PyObject *open_writer(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *database;
    AUTO_IMPORT_OPTIONS options = {0};
    if (!PyArg_ParseTuple(arguments, "OO&", &database, to_import_options, &options))
        return NULL;
    struct handle *db = handle_of(database, &database_kind), *writer;
    AUTO_OBJECT capsule = db ? handle_new(&writer_kind, &writer) : NULL;
    profdb_writer *opened;
    if (!capsule ||
        !succeeded(profdb_writer_open(db->pointer, import_options_for(&options, db), &opened)))
        return NULL;
    writer->pointer = opened;
    writer->owner = Py_NewRef(database);
    return Py_NewRef(capsule);
}

static PyObject *enter(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    long long thread, line, time;
    struct profdb_function function;
    if (!PyArg_ParseTuple(arguments, "OLszLzL", &capsule, &thread, &function.name, &function.file,
                          &line, &function.library, &time))
        return NULL;
    function.line = line;
    struct handle *writer = handle_of(capsule, &writer_kind);
    return writer ? done(profdb_writer_enter(writer->pointer, thread, &function, time)) : NULL;
}

static PyObject *leave(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    long long thread, time;
    if (!PyArg_ParseTuple(arguments, "OLL", &capsule, &thread, &time))
        return NULL;
    struct handle *writer = handle_of(capsule, &writer_kind);
    return writer ? done(profdb_writer_leave(writer->pointer, thread, time)) : NULL;
}

static PyObject *set(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *value;
    long long thread, integer;
    const char *key, *text;
    if (!PyArg_ParseTuple(arguments, "OLsO", &capsule, &thread, &key, &value))
        return NULL;
    struct handle *writer = handle_of(capsule, &writer_kind);
    if (!writer)
        return NULL;
    if (PyFloat_Check(value))
        return done(profdb_writer_set_real(writer->pointer, thread, key, PyFloat_AsDouble(value)));
    if (PyUnicode_Check(value))
        return PyArg_Parse(value, "s", &text)
                   ? done(profdb_writer_set_text(writer->pointer, thread, key, text))
                   : NULL;
    return PyArg_Parse(value, "L", &integer)
               ? done(profdb_writer_set_integer(writer->pointer, thread, key, integer))
               : NULL;
}

static PyObject *name_thread(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    long long thread;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "OLs", &capsule, &thread, &name))
        return NULL;
    struct handle *writer = handle_of(capsule, &writer_kind);
    return writer ? done(profdb_writer_name_thread(writer->pointer, thread, name)) : NULL;
}

static PyObject *commit(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *writer = handle_of(capsule, &writer_kind);
    struct handle *db = writer ? handle_of(writer->owner, &database_kind) : NULL;
    if (!db)
        return NULL;
    int64_t run;
    writer->is_busy = true;
    bool ok = WITHOUT_GIL(db, profdb_writer_commit(writer->pointer, &run));
    writer->is_busy = false;
    return ok ? Py_BuildValue("LN", (long long)run, take_messages(db)) : NULL;
}

PyMethodDef writer_functions[] = {{"writer_open", open_writer, METH_VARARGS, NULL},
                                  {"writer_enter", enter, METH_VARARGS, NULL},
                                  {"writer_leave", leave, METH_VARARGS, NULL},
                                  {"writer_set", set, METH_VARARGS, NULL},
                                  {"writer_name_thread", name_thread, METH_VARARGS, NULL},
                                  {"writer_commit", commit, METH_O, NULL},
                                  {0}};
