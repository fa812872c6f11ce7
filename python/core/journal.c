/* The journal that lanewise.explain keeps: a list of what the sessions did, which _explain.py reads
 * afterwards. An entry is (what, line, details). It holds no array and no stand-in, and writing it calls no
 * Python, so the sessions go just as they would without it. */
#include "fuse.h"

/* Its value is a journal, and the folders whose code is not the user's. */
static PyObject *variable;

PyObject *current_journal(void)
{
    PyObject *journal = NULL;
    if (variable && PyContextVar_Get(variable, NULL, &journal))
        PyErr_Clear();
    return journal;
}

PyObject *use_journals(PyObject *module, PyObject *given)
{
    (void)module;
    Py_XSETREF(variable, Py_NewRef(given));
    Py_RETURN_NONE;
}

static bool is_in_any(PyObject *file, PyObject *folders)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(folders); i++)
        if (PyUnicode_Tailmatch(file, PyTuple_GET_ITEM(folders, i), 0, PY_SSIZE_T_MAX, -1) == 1)
            return true;
    return false;
}

/* The file and number of the user's line that is running; None if there is none. */
static PyObject *users_line(PyObject *journal)
{
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef((PyObject *)PyEval_GetFrame());
    while (frame) {
        PyCodeObject *code = PyFrame_GetCode(frame);
        PyObject *file = code->co_filename;
        Py_DECREF(code); /* the frame holds it */
        if (!is_in_any(file, PyTuple_GET_ITEM(journal, 1))) {
            PyObject *line = Py_BuildValue("Oi", file, PyFrame_GetLineNumber(frame));
            Py_DECREF(frame);
            return line;
        }
        PyFrameObject *caller = PyFrame_GetBack(frame);
        Py_DECREF(frame);
        frame = caller;
    }
    Py_RETURN_NONE;
}

PyObject *line_for_journal(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    PyObject *journal = current_journal();
    PyObject *line = journal ? users_line(journal) : Py_NewRef(Py_None);
    Py_XDECREF(journal);
    return line;
}

/* Takes over the details. An entry that there is no memory for is left out. */
static void write_entry(const session *s, const char *what, PyObject *details)
{
    PyObject *entry = Py_BuildValue("sNN", what, users_line(s->journal), details);
    if (!entry || PyList_Append(PyTuple_GET_ITEM(s->journal, 0), entry))
        PyErr_Clear();
    Py_XDECREF(entry);
}

void journal_step(const value *step, const value *model)
{
    write_entry(step->session, "step",
                Py_BuildValue("nn", (Py_ssize_t)step, (Py_ssize_t)(model ? model : step)));
}

/* For each: its address, the name of its step or None, its dtype and its shape. Constants are left out. */
static PyObject *list_values(value *const *values, int count)
{
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < count; i++) {
        const value *v = values[i];
        if (v->role == CONSTANT)
            continue;
        PyObject *item = Py_BuildValue(
            "nzsN", (Py_ssize_t)v, v->role == STEP ? v->program->name : NULL,
            DTYPE_ROWS[v->type].name, tuple_of(v->shape.dims, (uint64_t)v->shape.rank, 1));
        if (!item || PyList_Append(list, item))
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

void journal_pass(const session *s, value *const *inputs, int input_count, value *const *steps,
                  int step_count, value *const *outputs, int output_count)
{
    write_entry(s, "pass",
                Py_BuildValue("OzNNN", s->name, s->cause, list_values(inputs, input_count),
                              list_values(steps, step_count), list_values(outputs, output_count)));
}

void journal_fallback(const session *s, PyObject *function, const char *reason, PyObject *result)
{
    write_entry(s, "fallback",
                Py_BuildValue("Ozi", function, reason, PyArray_IsScalar(result, Generic)));
}
