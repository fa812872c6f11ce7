/* The library's blocks as an allocator of NumPy's. An array that is made with it owns its data like any
 * other, and remembers how to free and resize that. */
#include "core.h"

#include "runtime/spares.h"

static void *allocate(void *context, size_t size)
{
    (void)context;
    return lw_new_block(size);
}

static void *allocate_zeros(void *context, size_t count, size_t item_size)
{
    size_t size = 0;
    void *memory = __builtin_mul_overflow(count, item_size, &size) ? NULL : allocate(context, size);
    return memory ? memset(memory, 0, size) : NULL;
}

static void *resize(void *context, void *old, size_t size)
{
    void *memory = allocate(context, size);
    if (memory && old) {
        memcpy(memory, old, size < lw_size_of_block(old) ? size : lw_size_of_block(old));
        lw_free_block(old);
    }
    return memory;
}

static void give_back(void *context, void *memory, size_t size)
{
    (void)context, (void)size;
    lw_free_block(memory);
}

PyObject *allocate_in_blocks(void)
{
    static PyDataMem_Handler handler = {
        "lanewise", 1, {NULL, allocate, allocate_zeros, resize, give_back}};
    static PyObject *ours;
    if (!ours)
        ours = PyCapsule_New(&handler, "mem_handler", NULL);
    PyObject *usual = ours ? PyDataMem_GetHandler() : NULL;
    if (usual == PyDataMem_DefaultHandler)
        Py_SETREF(usual, PyDataMem_SetHandler(ours));
    return usual;
}

bool restore_allocator(PyObject *usual)
{
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyObject *replaced = PyDataMem_SetHandler(usual);
    if (replaced)
        PyErr_Restore(type, error, traceback);
    Py_XDECREF(replaced);
    Py_DECREF(usual);
    return replaced;
}
