/* The questions that are put to PyTorch. */
#include "core.h"

struct torch torch;

PyObject *use_torch(PyObject *module, PyObject *parts)
{
    (void)module;
#define PART(name)     \
    {                  \
#name, &t.name \
    }
    struct torch t = {NULL};
    const struct {
        const char *name;
        PyObject **place;
    } PARTS[] = {PART(tensor),
                 PART(parameter),
                 PART(forward_ad),
                 PART(python_dispatch),
                 PART(requires_grad),
                 PART(version),
                 PART(is_tracing),
                 PART(is_grad_enabled),
                 PART(is_forward_ad_enabled),
                 PART(is_inference_mode_enabled),
                 PART(is_autocast_enabled),
                 PART(increment_version),
                 PART(is_neg),
                 PART(is_conj),
                 PART(is_inference),
                 PART(empty_like),
                 PART(get_num_threads),
                 PART(saving_hooks),
                 PART(is_transforming),
                 PART(is_wrapped),
                 PART(new_eager_caller)};
    for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; i++)
        if (!(*PARTS[i].place = PyMapping_GetItemString(parts, PARTS[i].name))) /* kept for good */
            return NULL;
    PyObject *capsule = PyObject_GetAttrString(t.tensor, "__dlpack_c_exchange_api__");
    const dl_exchange *exchange =
        capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    PyErr_Clear();
    if (exchange && exchange->major == 1 && exchange->borrow)
        t.exchange = exchange;
    torch = t;
    return PyBool_FromLong(t.exchange != NULL);
}

static bool is_not_false(PyObject *answer)
{
    if (!answer)
        PyErr_Clear();
    Py_XDECREF(answer);
    return answer != Py_False;
}

bool torch_affirms(PyObject *question, PyObject *tensor)
{
    return is_not_false(PyObject_Vectorcall(question, &tensor, tensor != NULL, NULL));
}

bool torch_requires_grad(PyObject *tensor)
{
    return is_not_false(
        Py_TYPE(torch.requires_grad)->tp_descr_get(torch.requires_grad, tensor, NULL));
}

enum { A_WHILE = 1000 }; /* questions */

/* A tensor under torch.func has no memory. Finding that by trying takes half a millisecond. So it
 * is asked first, for a while after a failure. */
bool torch_borrow(PyObject *tensor, dl_tensor *memory)
{
    static int wary;
    const bool is_wrapped = wary && torch_affirms(torch.is_wrapped, tensor);
    const bool is_lent = !is_wrapped && !torch.exchange->borrow(tensor, memory);
    wary = !is_lent ? A_WHILE : wary - (wary > 0);
    return is_lent;
}

/* An inference tensor has no version. Asking whether it is one takes longer than reading a version, but
 * far less than failing to. So it is asked only for a while after one was met. */
bool torch_version(PyObject *tensor, uint64_t *version)
{
    static int wary;
    const bool is_inference = wary && torch_affirms(torch.is_inference, tensor);
    PyObject *number =
        is_inference ? NULL : Py_TYPE(torch.version)->tp_descr_get(torch.version, tensor, NULL);
    wary = !number ? A_WHILE : wary - (wary > 0);
    *version = number ? PyLong_AsUnsignedLongLongMask(number) : 0;
    if (!number)
        PyErr_Clear();
    Py_XDECREF(number);
    return number;
}

bool torch_is_in_a_mode(void)
{
    PyObject *level = PyDict_GetItem(torch.forward_ad, NAME("_current_level"));
    return !level || !PyLong_Check(level) || PyLong_AsLong(level) >= 0 ||
           PyDict_GetItem(torch.python_dispatch, NAME("_is_in_torch_dispatch_mode")) != Py_False;
}

bool torch_is_eager(void)
{
    return !torch_is_in_a_mode() && !torch_affirms(torch.is_tracing, NULL);
}

bool torch_saves_with(PyObject *hooks)
{
    PyObject *now = hooks ? PyObject_CallNoArgs(torch.saving_hooks) : NULL;
    const int same = now ? PyObject_RichCompareBool(now, hooks, Py_EQ) : 0;
    Py_XDECREF(now);
    if (!now || same < 0)
        PyErr_Clear();
    return same > 0;
}

/* While a compiled function runs, Dynamo is the interpreter's evaluator of frames (PEP 523). */
bool is_between_graphs(void)
{
    return torch.new_eager_caller &&
           _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get()) !=
               _PyEval_EvalFrameDefault &&
           PyDict_GetItem(PyImport_GetModuleDict(), NAME("torch._dynamo"));
}

PyObject *call_eagerly(PyObject *callable, PyObject *const *arguments, size_t count,
                       PyObject *keywords)
{
    if (!is_between_graphs())
        return PyObject_Vectorcall(callable, arguments, count, keywords);
    static PyObject *disabled; /* kept for good */
    if (!disabled && !(disabled = PyObject_CallNoArgs(torch.new_eager_caller)))
        return NULL;
    PyObject *bound = PyMethod_New(disabled, callable);
    PyObject *result = bound ? PyObject_Vectorcall(bound, arguments, count, keywords) : NULL;
    Py_XDECREF(bound);
    return result;
}

PyObject *eagerly(PyObject *module, PyObject *const *arguments, Py_ssize_t count,
                  PyObject *keywords)
{
    (void)module;
    return count ? call_eagerly(arguments[0], arguments + 1, (size_t)count - 1, keywords)
                 : PyErr_Format(PyExc_TypeError, "eagerly takes a function and its arguments");
}

static PyObject *announce(const char *where, PyObject *tensors)
{
    uint64_t version = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tensors); i++)
        if (!torch_version(PyTuple_GET_ITEM(tensors, i), &version) &&
            !torch_affirms(torch.is_inference_mode_enabled, NULL))
            return PyErr_Format(PyExc_RuntimeError,
                                "%s: out is an inference tensor, which may be changed only in "
                                "inference mode",
                                where);
    return PyObject_CallOneArg(torch.increment_version, tensors);
}

bool announce_writes(const char *where, const operand *outs, int count)
{
    if (!count)
        return true;
    PyObject *tensors = objects_of(outs, count);
    PyObject *answer = tensors ? announce(where, tensors) : NULL;
    Py_XDECREF(tensors);
    Py_XDECREF(answer);
    return answer;
}

PyObject *announce_writes_to(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *where = NULL;
    PyObject *tensors = NULL;
    return PyArg_ParseTuple(arguments, "sO!", &where, &PyTuple_Type, &tensors)
               ? announce(where, tensors)
               : NULL;
}
