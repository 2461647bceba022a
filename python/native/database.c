/* Opening a database, asking it, and changing it. */
#include "native.h"

static void close_database(void *db)
{
    profdb_close(db);
}

const struct handle_kind database_kind = {"database", close_database};

static PyObject *open_database(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *path;
    int mode;
    struct handle *db;
    if (!PyArg_ParseTuple(arguments, "yi", &path, &mode))
        return NULL;
    AUTO_OBJECT capsule = handle_new(&database_kind, &db);
    if (!capsule)
        return NULL;
    struct profdb_open_options options = {sizeof options, (enum profdb_mode)mode, on_wait, db,
                                          on_progress};
    profdb *opened = NULL;
    bool ok = WITHOUT_GIL(db, profdb_open(path, &options, &opened));
    db->pointer = opened;
    return ok ? Py_NewRef(capsule) : NULL;
}

/* ---- Questions ---- */

/* Without a query, `text` is a statement of SQL and not a report's name. */
static profdb_error *ask_and_keep(profdb *db, const char *text, const struct profdb_query *query,
                                  const struct profdb_keep_options *options, profdb_result **kept)
{
    profdb_result *result = NULL;
    profdb_error *err =
        query ? profdb_report(db, text, query, &result) : profdb_report_sql(db, text, &result);
    if (!err)
        err = profdb_result_keep(result, options, kept);
    profdb_result_free(result);
    return err;
}

static PyObject *ask(PyObject *capsule, const char *text, const struct profdb_query *query,
                     const struct profdb_keep_options *options)
{
    struct handle *db = handle_of(capsule, &database_kind);
    profdb_result *kept = NULL;
    bool ok = db && WITHOUT_GIL(db, ask_and_keep(db->pointer, text, query, options, &kept));
    return result_new(ok, kept);
}

static PyObject *report(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    const char *name;
    AUTO_QUERY query = {.size = sizeof query};
    AUTO_STRINGS attributes = NULL;
    int all;
    if (!PyArg_ParseTuple(arguments, "OsO&(O&p)", &capsule, &name, to_query, &query, to_strings,
                          &attributes, &all))
        return NULL;
    struct profdb_keep_options options = {sizeof options, attributes, all};
    return ask(capsule, name, &query, &options);
}

static PyObject *sql(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    const char *text;
    return PyArg_ParseTuple(arguments, "Os", &capsule, &text) ? ask(capsule, text, NULL, NULL)
                                                              : NULL;
}

static void on_note(void *context, const char *note)
{
    add_message(context, 1, note);
}

static PyObject *export(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    AUTO_QUERY query = {.size = sizeof query};
    struct profdb_export_options options = {sizeof options, .on_note = on_note};
    int format;
    if (!PyArg_ParseTuple(arguments, "OO&iyz", &capsule, to_query, &query, &format, &options.path,
                          &options.base))
        return NULL;
    struct handle *db = options.context = handle_of(capsule, &database_kind);
    options.format = (enum profdb_export_format)format;
    return db && WITHOUT_GIL(db, profdb_export(db->pointer, &query, &options)) ? take_messages(db)
                                                                               : NULL;
}

/* ---- Changes ---- */

static PyObject *import_files(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    AUTO_STRINGS paths = NULL;
    AUTO_IMPORT_OPTIONS options = {0};
    int64_t run;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &capsule, to_strings, &paths, to_import_options,
                          &options))
        return NULL;
    struct handle *db = handle_of(capsule, &database_kind);
    if (!db ||
        !WITHOUT_GIL(db, profdb_import(db->pointer, paths, import_options_for(&options, db), &run)))
        return NULL;
    return Py_BuildValue("LN", (long long)run, take_messages(db));
}

static struct profdb_maintenance_options maintenance_for(struct handle *db)
{
    return (struct profdb_maintenance_options){sizeof(struct profdb_maintenance_options),
                                               on_progress, db};
}

static PyObject *check(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *db = handle_of(capsule, &database_kind);
    struct profdb_maintenance_options options = maintenance_for(db);
    return db && WITHOUT_GIL(db, profdb_check(db->pointer, &options)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *upgrade(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct handle *db = handle_of(capsule, &database_kind);
    struct profdb_maintenance_options options = maintenance_for(db);
    bool changed;
    return db && WITHOUT_GIL(db, profdb_upgrade(db->pointer, &options, &changed))
               ? PyBool_FromLong(changed)
               : NULL;
}

static PyObject *delete_runs(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *ids;
    if (!PyArg_ParseTuple(arguments, "OO!", &capsule, &PyTuple_Type, &ids))
        return NULL;
    size_t count = (size_t)PyTuple_Size(ids);
    int64_t *runs = calloc(count + 1, sizeof *runs);
    if (!runs)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count && !PyErr_Occurred(); i++)
        runs[i] = PyLong_AsLongLong(PyTuple_GetItem(ids, (Py_ssize_t)i));
    struct handle *db = PyErr_Occurred() ? NULL : handle_of(capsule, &database_kind);
    struct profdb_maintenance_options options = maintenance_for(db);
    bool ok = db && WITHOUT_GIL(db, profdb_delete(db->pointer, runs, count, &options));
    free(runs);
    return ok ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef database_functions[] = {{"open", open_database, METH_VARARGS, NULL},
                                    {"report", report, METH_VARARGS, NULL},
                                    {"sql", sql, METH_VARARGS, NULL},
                                    {"export", export, METH_VARARGS, NULL},
                                    {"import_files", import_files, METH_VARARGS, NULL},
                                    {"check", check, METH_O, NULL},
                                    {"upgrade", upgrade, METH_O, NULL},
                                    {"delete", delete_runs, METH_VARARGS, NULL},
                                    {0}};
