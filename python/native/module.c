/* The module profdb._native. _native.pyi gives the types of its functions. */
#include "native.h"

static PyObject *version(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return text_of(profdb_version());
}

static PyObject *options(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    AUTO_OBJECT takes_list = PyDict_New();
    const struct profdb_option *option;
    for (size_t i = 0; takes_list && (option = profdb_option_at(NULL, i)); i++)
        if (PyDict_SetItemString(takes_list, option->name,
                                 option->type == PROFDB_OPTION_LIST ? Py_True : Py_False) < 0)
            return NULL;
    return Py_XNewRef(takes_list);
}

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {{"version", version, METH_NOARGS, NULL},
                                      {"options", options, METH_NOARGS, NULL},
                                      {"close", handle_close, METH_O, NULL},
                                      {0}};
    static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "profdb._native",
                                            .m_methods = functions};
    PyMethodDef *parts[] = {database_functions, result_functions, writer_functions,
                            fleet_functions};
    AUTO_OBJECT module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof parts / sizeof *parts; i++)
        if (PyModule_AddFunctions(module, parts[i]) < 0)
            return NULL;
    return Py_XNewRef(module);
}
