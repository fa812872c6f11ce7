/* Keeps torch.compile out of the package's Python. Left alone, it would hook every frame below a
 * compiled function and spend seconds compiling our own code, or fail on it. */
#include "core.h"

/* Borrowed, and NULL until PyTorch has been imported. It returns the hook that it replaces. */
static PyObject *hook_setter(void)
{
    static PyObject *name, *setter;
    if (setter)
        return setter;
    name = name ? name : PyUnicode_InternFromString("torch._C._dynamo.eval_frame");
    PyObject *module = name ? PyDict_GetItem(PyImport_GetModuleDict(), name) : NULL;
    setter = module ? PyObject_GetAttrString(module, "set_eval_frame") : NULL;
    PyErr_Clear();
    return setter;
}

PyObject *pause_compiler(void)
{
    PyObject *setter = hook_setter();
    return setter ? PyObject_CallOneArg(setter, Py_None) : Py_NewRef(Py_None);
}

void resume_compiler(PyObject *hook)
{
    if (hook && hook != Py_None) {
        PyObject *type = NULL, *error = NULL, *traceback = NULL;
        PyErr_Fetch(&type, &error, &traceback);
        Py_XDECREF(PyObject_CallOneArg(hook_setter(), hook));
        PyErr_Restore(type, error, traceback);
    }
    Py_XDECREF(hook);
}

PyObject *call_uncompiled(PyObject *callable, PyObject *const *arguments, size_t count,
                          PyObject *keywords)
{
    PyObject *hook = pause_compiler();
    PyObject *result = hook ? PyObject_Vectorcall(callable, arguments, count, keywords) : NULL;
    resume_compiler(hook);
    return result;
}

PyObject *uncompiled(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    return count ? call_uncompiled(arguments[0], arguments + 1, (size_t)count - 1, NULL)
                 : PyErr_Format(PyExc_TypeError, "uncompiled takes a function and its arguments");
}
