/* The module: the operator table, the settings, and what the tracer asks of L0. */
#define IMPORTS_NUMPY
#include "core.h"

#include "lanewise/l0.h"
#include "lanewise/lanewise.h"

static PyObject *kind_of(PyObject *module, PyObject *object)
{
    (void)module;
    operand o;
    return look_closely(object, &o) ? Py_BuildValue("ii", o.kind, o.type) : NULL;
}

/* Records the operation on constants, for its result's dtype or the library's refusal. */
static PyObject *result_type(PyObject *module, PyObject *arguments)
{
    (void)module;
    static aclOpExecutor scratch;
    const char *where = NULL;
    unsigned op = 0, type = 0;
    if (!PyArg_ParseTuple(arguments, "sII", &where, &op, &type))
        return NULL;
    if (op >= LW_OPS || type >= LW_DTYPES)
        return PyErr_Format(PyExc_SystemError, "no such operation or dtype");
    lw_begin_in(&scratch, where);
    int zero = lw_constant(&scratch, (char[16]){0}, type);
    int node = scratch.status ? LW_NONE
                              : lw_apply(&scratch, op, type, type,
                                         (int[LW_MAX_ARITY]){zero, zero, zero, zero});
    return scratch.status ? raise_from_library(PyExc_TypeError)
                          : PyLong_FromLong(scratch.nodes.at[node].type);
}

static PyObject *set_num_threads(PyObject *module, PyObject *arguments)
{
    (void)module;
    int count = 0;
    if (!PyArg_ParseTuple(arguments, "i", &count))
        return NULL;
    return lwSetThreads(count) ? raise_from_library(PyExc_ValueError) : Py_NewRef(Py_None);
}

static PyObject *get_num_threads(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    int32_t count = lwGetThreads();
    return count ? PyLong_FromLong(count) : raise_from_library(PyExc_ValueError);
}

static PyObject *get_isa(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    const char *name = lwGetIsa();
    return name ? PyUnicode_FromString(name) : raise_from_library(PyExc_ValueError);
}

static PyObject *gpus(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    const char *why = NULL;
    const int count = lw_gpus->count(&why);
    PyObject *names = PyList_New(count);
    for (int i = 0; names && i < count; i++) {
        const lw_device *device = NULL;
        PyObject *name = lw_gpus->open("lanewise", i, &device)
                             ? raise_from_library(PyExc_RuntimeError)
                             : PyUnicode_FromString(device->name);
        if (name)
            PyList_SET_ITEM(names, i, name);
        else
            Py_CLEAR(names);
    }
    return Py_BuildValue("Nz", names, why);
}

static PyObject *await_stream(PyObject *module, PyObject *arguments)
{
    (void)module;
    int gpu = 0;
    unsigned long long stream = 0;
    if (!PyArg_ParseTuple(arguments, "iK", &gpu, &stream))
        return NULL;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python passes streams as ints
    lw_queue q = {"lanewise", NULL, (void *)(uintptr_t)stream, false};
    PyThreadState *thread = PyEval_SaveThread();
    bool failed = lw_gpus->open(q.where, gpu, &q.device) || lw_drain(&q);
    PyEval_RestoreThread(thread);
    return failed ? raise_from_library(PyExc_RuntimeError) : Py_NewRef(Py_None);
}

/* (number, Name, parameters, rule, dtypes that it computes in, text) */
static PyObject *list_operations(void)
{
    static const struct {
        const char *parameters, *rule, *text;
    } ROWS[LW_OPS] = {
#define LW_OP(Name, name, parameters, rule, real, complex, integer, cost, text) \
    [LW_OP_##Name] = {#parameters, #rule, text},
#include "math/ops.def"
    };
    PyObject *rows = PyList_New(0);
    for (int op = 0; rows && op < LW_OPS; op++) {
        if (!ROWS[op].text)
            continue;
        PyObject *row = Py_BuildValue("isssIs", op, LW_OP_INFO[op].name, ROWS[op].parameters,
                                      ROWS[op].rule, LW_OP_INFO[op].kernels, ROWS[op].text);
        if (!row || PyList_Append(rows, row))
            Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}

static PyMethodDef METHODS[] = {
    {"kind_of", kind_of, METH_O, NULL},
    {"result_type", result_type, METH_VARARGS, NULL},
    {"use_torch", use_torch, METH_VARARGS, NULL},
    {"uncompiled", (PyCFunction)(void (*)(void))uncompiled, METH_FASTCALL, NULL},
    {"gpus", gpus, METH_NOARGS, NULL},
    {"await_stream", await_stream, METH_VARARGS, NULL},
    {"set_num_threads", set_num_threads, METH_VARARGS,
     "set_num_threads(count, /)\n--\n\nLimit one call to this many threads, 1 to 1024; 0 restores "
     "the default."},
    {"get_num_threads", get_num_threads, METH_NOARGS,
     "get_num_threads()\n--\n\nThe most threads that one call uses."},
    {"get_isa", get_isa, METH_NOARGS,
     "get_isa()\n--\n\nThe instruction set in use: scalar, neon, avx2 or avx512."},
    {NULL, NULL, 0, NULL}};

PyMODINIT_FUNC PyInit__core(void) // NOLINT(bugprone-reserved-identifier)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "lanewise._core",
                                     .m_size = -1, .m_methods = METHODS};
    import_array();
    PyObject *module = PyModule_Create(&definition),
             *operations = module ? list_operations() : NULL;
    if (!operations || PyModule_AddType(module, &PROGRAM) || PyModule_AddType(module, &FUNCTION) ||
        PyModule_AddObjectRef(module, "OPERATIONS", operations) ||
        PyModule_AddStringConstant(module, "VERSION", LANEWISE_VERSION) ||
        PyModule_AddIntConstant(module, "CAST", LW_OP_Cast) ||
        PyModule_AddIntConstant(module, "CONSTANT", DO_CONSTANT) ||
        PyModule_AddIntConstant(module, "ROUND_DECIMALS", DO_ROUND_DECIMALS) ||
        PyModule_AddIntConstant(module, "MOST_STEPS", LW_MAX_STEPS))
        Py_CLEAR(module);
    Py_XDECREF(operations);
    return module;
}
