/* The module: the operator table, the settings, and what a draft asks of L0. */
#define IMPORTS_NUMPY
#include "fuse.h"

#include "lanewise/lanewise.h"

static PyObject *kind_of(PyObject *module, PyObject *object)
{
    (void)module;
    const stand_in *x = stand_in_of(object);
    if (x)
        return Py_BuildValue("ii", x->kind, x->kind % RANK_0);
    operand o;
    return look_closely(object, &o) ? Py_BuildValue("ii", o.kind, o.type) : NULL;
}

static PyObject *library_behind(PyObject *module, PyObject *object)
{
    (void)module;
    if (unsettled_count && !settle_within(object, MOST_NESTED))
        return NULL;
    const stand_in *x = stand_in_of(object);
    return Py_NewRef(x ? (PyObject *)x->library : Py_None);
}

static PyObject *promises_writing(PyObject *module, PyObject *capsule)
{
    (void)module;
    operand o;
    if (!look_closely(capsule, &o))
        return NULL;
    return PyBool_FromLong(o.writable && PyCapsule_IsValid(capsule, "dltensor_versioned"));
}

static PyObject *is_basic(PyObject *module, PyObject *key)
{
    (void)module;
    return PyBool_FromLong(is_basic_index(key));
}

static PyObject *result_type(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *where = NULL;
    unsigned op = 0, type = 0;
    if (!PyArg_ParseTuple(arguments, "sII", &where, &op, &type))
        return NULL;
    if (op >= LW_OPS || type >= LW_DTYPES)
        return PyErr_Format(PyExc_SystemError, "no such operation or dtype");
    const lw_dtype result = lw_result_type(where, op, type);
    return result == LW_NO_DTYPE ? raise_from_library(PyExc_TypeError) : PyLong_FromLong(result);
}

static PyObject *precision_for(PyObject *module, PyObject *arguments)
{
    (void)module;
    unsigned in = 0, out = 0;
    return PyArg_ParseTuple(arguments, "II", &in, &out) ? PyLong_FromLong(lw_precision_for(in, out))
                                                        : NULL;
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
    const int count = lw_count_gpus(&why);
    PyObject *names = PyList_New(count);
    for (int i = 0; names && i < count; i++) {
        const char *text = lw_gpu_name("lanewise", i);
        PyObject *name = text ? PyUnicode_FromString(text) : raise_from_library(PyExc_RuntimeError);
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
    PyThreadState *thread = PyEval_SaveThread();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python passes streams as ints
    const bool failed = lw_await_gpu("lanewise", gpu, (void *)(uintptr_t)stream);
    PyEval_RestoreThread(thread);
    return failed ? raise_from_library(PyExc_RuntimeError) : Py_NewRef(Py_None);
}

/* (number, Name, parameters, rule, dtypes that it computes in, whether it is a function, text) */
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
        PyObject *row =
            Py_BuildValue("isssIis", op, LW_OP_INFO[op].name, ROWS[op].parameters, ROWS[op].rule,
                          LW_OP_INFO[op].kernels, lw_is_function(op), ROWS[op].text);
        if (!row || PyList_Append(rows, row))
            Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}

/* (number, name, whether it reduces, rule, dtypes that it takes, text) */
static PyObject *list_alongs(void)
{
    static const struct {
        const char *name, *rule, *text;
    } ROWS[LW_ALONGS] = {
#define LW_ALONG(Name, name, shape, rule, takes, parameter, text) {#name, #rule, text},
#include "l0/along.def"
    };
    PyObject *rows = PyTuple_New(LW_ALONGS);
    for (int op = 0; rows && op < LW_ALONGS; op++) {
        PyObject *row =
            Py_BuildValue("isisIs", DO_ALONG + op, ROWS[op].name, LW_ALONG_INFO[op].reduces,
                          ROWS[op].rule, LW_ALONG_INFO[op].takes, ROWS[op].text);
        PyTuple_SET_ITEM(rows, op, row);
        if (!row)
            Py_CLEAR(rows);
    }
    return rows;
}

/* (name, bytes, the dtype of a part, signed, real, complex) */
static PyObject *list_dtypes(void)
{
    PyObject *rows = PyTuple_New(LW_DTYPES);
    for (lw_dtype type = 0; rows && type < LW_DTYPES; type++) {
        PyObject *row =
            Py_BuildValue("siiiii", DTYPE_ROWS[type].name, lw_size_of(type), lw_part_of(type),
                          lw_is(type, LW_SIGNED), lw_is(type, LW_REALS), lw_is(type, LW_COMPLEXES));
        PyTuple_SET_ITEM(rows, type, row);
        if (!row)
            Py_CLEAR(rows);
    }
    return rows;
}

static PyObject *ask_whether_numpy_raises(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    const int raises = numpy_raises();
    return raises < 0 ? NULL : PyBool_FromLong(raises);
}

static PyMethodDef METHODS[] = {
    {"kind_of", kind_of, METH_O, NULL},
    {"promises_writing", promises_writing, METH_O, NULL},
    {"result_type", result_type, METH_VARARGS, NULL},
    {"precision_for", precision_for, METH_VARARGS, NULL},
    {"use_torch", use_torch, METH_O, NULL},
    {"announce_writes_to", announce_writes_to, METH_VARARGS, NULL},
    {"use_stand_ins", use_stand_ins, METH_VARARGS, NULL},
    {"new_stand_in_type", new_stand_in_type, METH_VARARGS, NULL},
    {"library_behind", library_behind, METH_O, NULL},
    {"is_basic_index", is_basic, METH_O, NULL},
    {"arrays_under", arrays_under, METH_O, NULL},
    {"follows_rows", follows_rows, METH_O, NULL},
    {"lies_row_major", lies_row_major, METH_O, NULL},
    {"is_contiguous", is_contiguous, METH_O, NULL},
    {"can_be_replaced", can_be_replaced, METH_O, NULL},
    {"replay", replay, METH_VARARGS, NULL},
    {"mark_view", mark_view, METH_VARARGS, NULL},
    {"numpy_raises", ask_whether_numpy_raises, METH_NOARGS, NULL},
    {"new_selection_type", new_selection_type, METH_NOARGS, NULL},
    {"new_selection", new_selection, METH_VARARGS, NULL},
    {"plan_of", (PyCFunction)(void (*)(void))plan_of, METH_FASTCALL, NULL},
    {"settle", settle, METH_O, NULL},
    {"are_same_steps", are_same_steps, METH_VARARGS, NULL},
    {"sealed_function", sealed_function, METH_NOARGS, NULL},
    {"stand_in_for_new", stand_in_for_new, METH_O, NULL},
    {"use_journals", use_journals, METH_O, NULL},
    {"line_for_journal", line_for_journal, METH_NOARGS, NULL},
    {"eagerly", (PyCFunction)(void (*)(void))eagerly, METH_FASTCALL | METH_KEYWORDS, NULL},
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

#define NUMBER_ROW(name) \
    {                    \
#name, name      \
    }
static const struct {
    const char *name;
    long value;
} NUMBERS[] = {{"CAST", LW_OP_Cast},
               {"CONSTANT", DO_CONSTANT},
               {"ROUND_DECIMALS", DO_ROUND_DECIMALS},
               {"DETACH", DO_DETACH},
               {"HOST", LW_ON_HOST},
               {"MOST_AXES", LW_MAX_RANK},
               {"ROW_MAJOR", DO_ROW_MAJOR},
               {"DROP", DO_DROP},
               {"PLACE_UNITS", DO_PLACE_UNITS},
               {"FLATTEN", DO_FLATTEN},
               {"FLIP", DO_FLIP},
               {"JOIN", DO_JOIN},
               {"ROLL", DO_ROLL},
               {"TAKE", DO_TAKE},
               {"GATHER", DO_GATHER},
               {"REPLACE", DO_REPLACE},
               {"COUNT", DO_COUNT},
               {"RESHAPE_AS", DO_RESHAPE_AS},
               {"EXPAND_AS", DO_EXPAND_AS},
               {"SUM_AS", DO_SUM_AS},
               {"UNIFORM", DO_UNIFORM},
               {"NORMAL", DO_NORMAL},
               {"RESHAPE", DO_RESHAPE},
               {"EXPAND", DO_EXPAND},
               {"SLICE", DO_SLICE},
               {"UNSQUEEZE", DO_UNSQUEEZE},
               {"PERMUTE", DO_PERMUTE},
               {"LAY_OUT", DO_LAY_OUT},
               {"TAKE_ALONG", DO_TAKE_ALONG},
               {"PUT_ALONG", DO_PUT_ALONG},
               {"SORT", DO_SORT},
               {"ARGSORT", DO_ARGSORT},
               NUMBER_ROW(MEASURED),
               {"FIRST_CONSTANT_KIND", (long)NUMPY_SCALAR *SORT_STRIDE},
               {"TENSOR_KIND", (long)TENSOR *SORT_STRIDE},
               NUMBER_ROW(RANK_0),
               NUMBER_ROW(AS_NUMPY),
               NUMBER_ROW(AS_TORCH),
               NUMBER_ROW(AS_ROW_MAJOR),
               NUMBER_ROW(EXPOSES),
               NUMBER_ROW(MAY_WRITE),
               NUMBER_ROW(ONLY_READS),
               NUMBER_ROW(DL_CUDA),
               NUMBER_ROW(DL_CUDA_MANAGED),
               NUMBER_ROW(MOST_ARRAYS),
               NUMBER_ROW(MOST_EXPOSED),
               NUMBER_ROW(MOST_COPIED_BYTES),
               NUMBER_ROW(PROBES),
               NUMBER_ROW(WORTH_A_COPY),
               NUMBER_ROW(MOST_NESTED)};

/* Takes over the reference. */
static bool add(PyObject *module, const char *name, PyObject *object)
{
    const bool added = object && !PyModule_AddObjectRef(module, name, object);
    Py_XDECREF(object);
    return added;
}

/* threadpoolctl knows a library by a symbol that it exports. */
__attribute__((visibility("default"))) const char lanewise_version[] = LANEWISE_VERSION;

PyMODINIT_FUNC PyInit__core(void) // NOLINT(bugprone-reserved-identifier)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "lanewise._core",
                                     .m_size = -1, .m_methods = METHODS};
    import_array();
    PyObject *module = PyType_Ready(&SESSION) ? NULL : PyModule_Create(&definition);
    bool sound = module && add(module, "OPERATIONS", list_operations()) &&
                 add(module, "ALONGS", list_alongs()) && add(module, "DTYPES", list_dtypes()) &&
                 add(module, "VERSION", PyUnicode_FromString(LANEWISE_VERSION));
    PyTypeObject *const TYPES[] = {&LIBRARY,  &PROGRAM, &FUNCTION,    &OPERATOR,
                                   &FALLBACK, &FUSED,   &REPLACEMENT, NULL};
    for (int i = 0; sound && TYPES[i]; i++)
        sound = !PyModule_AddType(module, TYPES[i]);
    for (size_t i = 0; sound && i < sizeof NUMBERS / sizeof *NUMBERS; i++)
        sound = !PyModule_AddIntConstant(module, NUMBERS[i].name, NUMBERS[i].value);
    if (!sound)
        Py_CLEAR(module);
    return module;
}
