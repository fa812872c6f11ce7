/* Program: a finished draft, for arguments of certain kinds. */
#include "core.h"

#include "acl/acl_rt.h"

PyObject *raise_from_library(PyObject *type)
{
    const char *message = aclGetRecentErrMsg(), *line = message ? strrchr(message, '\n') : NULL;
    message = line ? line + 1 : message ? message : "";
    if (!strncmp(message, "AclNN_", strlen("AclNN_")))
        message = strchr(message, ' ') + 1;
    return PyErr_Format(type, "%s", message);
}

static bool is_dtype(int type) { return type >= 0 && type < LW_DTYPES; }

/* (name, used or value, dtype's number, dtype, sources) */
static bool read_terminal(program *p, int i, PyObject *row)
{
    terminal *t = &p->terminals[i];
    int type = 0;
    Py_ssize_t sources = 0;
    if (!PyArg_ParseTuple(row, "siiOy#", &t->name, &t->value, &type, &t->dtype, &t->sources,
                          &sources))
        return false;
    t->type = (lw_dtype)type;
    const bool needs_descr = is_new(p, i) && p->style == AS_NUMPY;
    return is_dtype(type) && t->value >= 0 &&
           (i < p->input_count ||
            (t->value < p->input_count + p->instruction_count && sources == p->input_count)) &&
           (!needs_descr || PyArray_DescrCheck(t->dtype));
}

static bool read_axes(instruction *step)
{
    if (step->axes == Py_None)
        return true;
    bool sound = PyTuple_CheckExact(step->axes);
    step->axis_count = sound ? (int)PyTuple_GET_SIZE(step->axes) : 0;
    for (int i = 0; sound && i < step->axis_count; i++)
        sound = PyLong_AsLongLong(PyTuple_GET_ITEM(step->axes, i)) != -1 || !PyErr_Occurred();
    return sound;
}

static int cost_of(const instruction *step)
{
    enum { TYPICAL_ALONG = 4, SORT = 100 };
    if (is_sort(step))
        return SORT;
    if (step->op < LW_OPS)
        return LW_OP_INFO[step->op].cost;
    if (step->op == DO_TAKE || step->op == DO_GATHER)
        return LW_OP_INFO[LW_OP_Gather].cost;
    if (step->op == DO_UNIFORM || step->op == DO_NORMAL)
        return LW_OP_INFO[LW_OP_Normal].cost;
    return step->op >= DO_ALONG ? TYPICAL_ALONG : 1;
}

/* (operation, dtype, dtype wanted, arguments, constant, axes) */
static bool read_instruction(program *p, int i, PyObject *row)
{
    instruction *step = &p->instructions[i];
    PyObject *arguments = NULL, *constant = NULL;
    int type = 0, wanted = 0, *a = step->arguments;
    operand o;
    if (!PyArg_ParseTuple(row, "iiiO!OO", &step->op, &type, &wanted, &PyTuple_Type, &arguments,
                          &constant, &step->axes) ||
        PyTuple_GET_SIZE(arguments) > MOST_ARITY || !look_closely(constant, &o) || !read_axes(step))
        return false;
    step->type = (lw_dtype)type;
    step->wanted = (lw_dtype)wanted;
    memcpy(step->value, o.value, sizeof step->value);
    bool sound = o.constant && step->op >= 0 && step->op < INSTRUCTIONS && is_dtype(type) &&
                 is_dtype(wanted);
    step->arity = (int)PyTuple_GET_SIZE(arguments);
    for (int k = 0; sound && k < step->arity; k++)
        sound = PyArg_Parse(PyTuple_GET_ITEM(arguments, k), "i", &a[k]) && a[k] >= 0 &&
                a[k] < p->input_count + i;
    if (!sound)
        return false;
    p->cost += cost_of(step);
    p->is_elementwise &= is_elementwise(step);
    p->resets_order |= is_reduction(step) || (step->op >= DO_ROW_MAJOR && step->op < DO_SORT);
    return true;
}

static PyObject *new_program(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    program *p = (program *)type->tp_alloc(type, 0);
    PyObject *terminals = NULL, *instructions = NULL;
    int returns_tuple = 0;
    if (!p)
        return NULL;
    p->texts = Py_NewRef(arguments); /* which owns all that is borrowed below */
    bool sound = PyArg_ParseTuple(arguments, "sSiO!O!O!ipOOO", &p->name, &p->kinds, &p->input_count,
                                  &PyTuple_Type, &terminals, &PyTuple_Type, &instructions, &LIBRARY,
                                  &p->library, &p->out_count, &returns_tuple, &p->draft,
                                  &p->default_dtype, &p->differentiate);
    if (sound) {
        p->style = (style)p->library->style;
        p->is_elementwise = true;
        p->returns_tuple = returns_tuple;
        p->output_count = (int)PyTuple_GET_SIZE(terminals) - p->input_count;
        p->instruction_count = (int)PyTuple_GET_SIZE(instructions);
        p->terminals = PyMem_Calloc((size_t)PyTuple_GET_SIZE(terminals), sizeof *p->terminals);
        p->instructions = PyMem_Calloc((size_t)p->instruction_count, sizeof *p->instructions);
        if (!(sound = p->terminals && p->instructions))
            PyErr_NoMemory();
        sound = sound && p->input_count >= 0 && p->output_count > 0 &&
                (returns_tuple || p->output_count == 1) && p->out_count >= 0 &&
                p->out_count <= p->output_count &&
                PyBytes_GET_SIZE(p->kinds) == p->input_count + p->out_count;
    }
    for (int i = 0; sound && i < p->input_count + p->output_count; i++)
        sound = read_terminal(p, i, PyTuple_GET_ITEM(terminals, i));
    for (int i = 0; sound && i < p->instruction_count; i++)
        sound = read_instruction(p, i, PyTuple_GET_ITEM(instructions, i));
    if (!sound && !PyErr_Occurred())
        PyErr_SetString(PyExc_SystemError, "a malformed program");
    if (!sound)
        Py_CLEAR(p);
    return (PyObject *)p;
}

bool is_current(const program *p)
{
    if (p->default_dtype == Py_None)
        return true;
    PyObject *now = PyObject_CallMethodNoArgs((PyObject *)p->library, NAME("default_dtype"));
    if (!now)
        PyErr_Clear();
    Py_XDECREF(now);
    return now == p->default_dtype;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((program *)self)->texts);
    return 0;
}

static void deallocate(PyObject *self)
{
    program *p = (program *)self;
    PyObject_GC_UnTrack(self);
    free_layout(p->idle);
    PyMem_Free(p->terminals);
    PyMem_Free(p->instructions);
    Py_XDECREF(p->texts);
    Py_TYPE(self)->tp_free(self);
}

static bool has_dtype_for(const program *p, int i, const operand *o)
{
    return o->type == p->terminals[i].type || is_measured(p, i);
}

static bool admit(const program *p, int i, PyObject *object, operand *o)
{
    const terminal *t = &p->terminals[i];
    if (i < p->input_count && !t->value)
        return true;
    if (!look_closely(object, o))
        return false;
    if (!has_dtype_for(p, i, o))
        return PyErr_Format(PyExc_TypeError, "%s: %s has changed its dtype", p->name, t->name);
    if (i >= p->input_count && (o->constant || !o->writable))
        return PyErr_Format(PyExc_ValueError, "%s: %s is read-only", p->name, t->name);
    return true;
}

static PyObject *run(PyObject *self, PyObject *arguments)
{
    program *p = (program *)self;
    PyObject *objects = NULL;
    unsigned long long stream = 0;
    help h;
    if (!PyArg_ParseTuple(arguments, "O!KO", &PyTuple_Type, &objects, &stream, &h.allocate))
        return NULL;
    if (PyTuple_GET_SIZE(objects) != PyBytes_GET_SIZE(p->kinds))
        return PyErr_Format(PyExc_SystemError, "the wrong number of operands");
    operand *operands = calloc((size_t)p->input_count + (size_t)p->output_count, sizeof *operands);
    if (!operands)
        return PyErr_NoMemory();
    bool admitted = true;
    for (int i = 0; admitted && i < PyTuple_GET_SIZE(objects); i++)
        admitted = admit(p, i, PyTuple_GET_ITEM(objects, i), &operands[i]);
    h.stream = (void *)(uintptr_t)stream; // NOLINT(performance-no-int-to-ptr)
    PyObject *result = admitted ? run_program(p, operands, &h) : NULL;
    free(operands);
    return result;
}

/* For a program of tensors, given its inputs and then its outs, of whose change autograd is not told.
 * NotImplemented if one needs Python's help. */
static PyObject *run_plainly(PyObject *self, PyObject *const *given, Py_ssize_t count)
{
    program *p = (program *)self;
    enum { MOST_OPERANDS = 64 };
    operand operands[MOST_OPERANDS];
    bool plain = p->style == AS_TORCH && torch.exchange && count == p->input_count + p->out_count &&
                 count <= MOST_OPERANDS && torch_is_eager();
    for (int i = 0; plain && i < count; i++) {
        operand *o = &operands[i];
        plain = (i < p->input_count && !p->terminals[i].value) ||
                (look_quickly(given[i], o) && has_dtype_for(p, i, o) &&
                 !(o->requires_grad && torch_affirms(torch.is_grad_enabled, NULL)));
    }
    return plain ? run_program(p, operands, NULL) : Py_NewRef(Py_NotImplemented);
}

static PyMethodDef METHODS[] = {
    {"run", run, METH_VARARGS, "run(operands, stream, allocate)"},
    {"run_plainly", (PyCFunction)(void (*)(void))run_plainly, METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL}};

PyTypeObject PROGRAM = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "lanewise._core.Program",
    .tp_basicsize = sizeof(program),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = new_program,
    .tp_traverse = traverse,
    .tp_dealloc = deallocate,
    .tp_methods = METHODS,
    .tp_members = (PyMemberDef[]){{"draft", T_OBJECT, offsetof(program, draft), READONLY, NULL},
                                  {NULL, 0, 0, 0, NULL}},
};

PyTypeObject LIBRARY = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "lanewise._core.Library",
    .tp_basicsize = sizeof(library),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_members =
        (PyMemberDef[]){{"style", T_INT, offsetof(library, style), 0, NULL},
                        {"stand_in_type", T_OBJECT, offsetof(library, stand_in_type), 0, NULL},
                        {"counts_holders", T_BOOL, offsetof(library, counts_holders), 0, NULL},
                        {"is_quick", T_BOOL, offsetof(library, is_quick), 0, NULL},
                        {NULL, 0, 0, 0, NULL}},
};
