/* Python's values as the library's arguments. */
#include "native.h"

PyObject *text_of(const char *string)
{
    if (!string)
        Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(string, (Py_ssize_t)strlen(string), "backslashreplace");
}

/* The strings point into the tuple's items. */
int to_strings(PyObject *tuple, void *strings)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return false;
    char **list = *(char ***)strings = calloc((size_t)count + 1, sizeof *list);
    if (!list) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), &list[i], NULL) < 0)
            return false;
    return true;
}

int to_query(PyObject *tuple, void *query)
{
    AUTO_STRINGS words = NULL;
    if (!to_strings(tuple, &words))
        return false;
    for (const char **word = words; word[0] && word[1]; word += 2)
        if (!succeeded(profdb_query_set(query, word[0], word[1])))
            return false;
    return true;
}

int to_import_options(PyObject *tuple, void *options)
{
    struct import_options *all = options;
    struct profdb_import_options *own = &all->options;
    const char *executable;
    int strict;
    long long least;
    if (!PyArg_ParseTuple(tuple, "zO&zyzpiO&O&L", &own->name, to_strings, &all->labels,
                          &own->format, &executable, &own->time_unit, &strict, &own->exit_status,
                          to_strings, &all->only, to_strings, &all->skip, &least))
        return false;
    own->size = sizeof *own;
    own->labels = all->labels;
    own->executable = *executable ? executable : NULL;
    own->strict = strict;
    own->only = *all->only ? all->only : NULL;
    own->skip = *all->skip ? all->skip : NULL;
    own->min = least;
    return true;
}

void free_import_options(struct import_options *options)
{
    free_strings(&options->labels);
    free_strings(&options->only);
    free_strings(&options->skip);
}

static void on_repair(void *context, const struct profdb_repair *repair)
{
    if (!repair->routine)
        add_message(context, repair->count, repair->what);
}

const struct profdb_import_options *import_options_for(struct import_options *options,
                                                       struct handle *handle)
{
    options->options.on_progress = on_progress;
    options->options.on_repair = on_repair;
    options->options.context = handle;
    return &options->options;
}
