/* lanewise._core: runs the programs that the package's tracer makes, on arrays. */
#ifndef LW_PYTHON_CORE_H
#define LW_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL lw_numpy_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "dlpack.h"
#include "l0/executor.h"

/* A kind is all that a program depends on in an argument: its sort times 32, plus for an int the
 * range that it lies in, and otherwise its dtype, with RANK_0 added if it has no axes. */
typedef enum { UNKNOWN, ARRAY, TENSOR, NUMPY_SCALAR, NUMBER, WHOLE_NUMBER, ABSENT } sort;
enum { RANK_0 = 16, SORT_STEP = 32, HOST = -1, MOST_QUICK_OPERANDS = 16 };

typedef struct {
    uint8_t kind;
    bool constant, writable, needs_grad;
    lw_dtype type;
    int rank, gpu;                 /* or HOST */
    int unit;                      /* bytes in a stride of 1 */
    const int64_t *dims, *strides; /* no strides means dense */
    char *data;
    PyObject *object;
    _Alignas(16) char value[16];
} operand;

/* operands.c. A quick look accepts only what needs no help from Python to read. It sets no error, but
 * makes the kind UNKNOWN. */
bool look_quickly(PyObject *object, operand *o);
bool look_closely(PyObject *object, operand *o);
PyObject *use_torch(PyObject *module, PyObject *arguments);
/* False if forward mode or a tracer may be at work. Python then looks into it. */
bool torch_is_eager(void);
/* Autograd must learn that a tensor has changed, in case it has saved it. */
bool announce_writes(const operand *outs, int count);
void describe_dtype(lw_dtype type, dl_tensor *tensor);
extern struct torch {
    PyObject *tensor, *parameter, *forward_ad, *python_dispatch, *is_tracing, *is_grad_enabled,
        *increment_version, *requires_grad, *is_neg, *is_conj;
    const dl_exchange *exchange;
} torch;

/* Whose habits the results follow. */
typedef enum { AS_NUMPY, AS_TORCH, AS_ROW_MAJOR } style;

/* What is recorded for a program, besides the operations of ops.def. */
enum { DO_CONSTANT = LW_OPS, DO_ROUND_DECIMALS };

typedef struct {
    int op, arguments[LW_MAX_ARITY];
    lw_dtype type, wanted;
    _Alignas(16) char value[16];
} instruction;

typedef struct {
    aclTensor tensor;
    int64_t dims[LW_MAX_RANK], strides[LW_MAX_RANK];
    char value[16];
    bool constant, row_major;
} slot;

/* A program as planned for its last shapes, strides and scalars. */
typedef struct {
    aclOpExecutor executor;
    int gpu;
    bool ready;
    int64_t cost; /* of an element, as in ops.def */
    int *nodes;
    slot slots[];
} layout;

typedef struct {
    const char *name;
    int value; /* of an output; of an input, whether it is used */
    lw_dtype type;
    PyObject *dtype; /* of an output */
} terminal;

/* Values are numbered: the inputs, then one for each instruction. */
typedef struct {
    PyObject ob_base;
    const char *name;
    PyObject *texts, *kinds, *guards, *captured, *allocate, *differentiate;
    style style;
    bool has_outs, returns_tuple;
    int input_count, output_count, instruction_count;
    terminal *terminals;
    instruction *instructions;
    layout *idle;
} program;

/* program.c */
extern PyTypeObject PROGRAM;
PyObject *raise_from_library(PyObject *type);

/* run.c. The operands are the inputs and then room for the outputs, filled in if the program has
 * outs. `stream` is NULL for PyTorch's current one. */
PyObject *run_program(program *p, operand *operands, void *const *stream);
void free_layout(layout *l);

/* results.c */
void lay_out_result(const program *p, layout *l, int output, const lw_shape *shape);
PyObject *new_result(const program *p, layout *l, int output);

/* openmp.c. Does nothing until PyTorch has been imported. */
void join_pytorch_threads(void);

/* dynamo.c. A call that torch.compile does not look into, from C and from Python. */
PyObject *call_uncompiled(PyObject *callable, PyObject *const *arguments, size_t count,
                          PyObject *keywords);
PyObject *uncompiled(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

/* function.c */
extern PyTypeObject FUNCTION;

#endif
