/* lanewise._core, lower half: runs the programs that the package's drafts make, on arrays. */
#ifndef LW_PYTHON_CORE_H
#define LW_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL lw_numpy_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "dlpack.h"
#include "l0/along.h"
#include "l0/binding.h"

/* A method's name as an object, made once. */
#define NAME(text)                                                  \
    __extension__({                                                 \
        static PyObject *name_;                                     \
        name_ ? name_ : (name_ = PyUnicode_InternFromString(text)); \
    })

/* A kind is all that a program depends on in an argument: its sort times 32, plus for an int the
 * range that it lies in, and otherwise its dtype, with RANK_0 added if it has no axes. */
typedef enum { UNKNOWN, ARRAY, TENSOR, NUMPY_SCALAR, NUMBER, WHOLE_NUMBER, ABSENT } sort;
enum { RANK_0 = 16, SORT_STRIDE = 32, MOST_QUICK_OPERANDS = 16 };

typedef struct {
    uint8_t kind;
    bool constant, writable, requires_grad;
    lw_dtype type;
    int rank, gpu;                 /* or LW_ON_HOST */
    int unit;                      /* bytes in a stride of 1 */
    const int64_t *dims, *strides; /* no strides means dense */
    char *data;
    PyObject *object;
    struct stand_in *stand_in; /* if the object is one; set only for a Function's arguments */
    _Alignas(16) char value[16];
} operand;

/* The bytes from low up to high hold every element of an array. */
typedef struct {
    uintptr_t low, high;
} span;

static inline bool spans_meet(span a, span b) { return a.low < b.high && b.low < a.high; }

/* operands.c. A quick look accepts only what needs no help from Python to read. It sets no error, but
 * makes the kind UNKNOWN. */
bool look_quickly(PyObject *object, operand *o);
bool look_closely(PyObject *object, operand *o);
span span_of(const operand *o);
void set_shape(lw_shape *shape, int rank, const int64_t *dims);
PyObject *objects_of(const operand *operands, int count); /* a tuple */
extern const struct dtype_row {
    const char *name;
    uint8_t code; /* DLPack's */
} DTYPE_ROWS[LW_DTYPES];

/* torch.c. What _torch.py hands over once PyTorch is imported. */
extern struct torch {
    PyObject *tensor, *parameter, *forward_ad, *python_dispatch, *requires_grad, *version,
        *is_tracing, *is_grad_enabled, *is_forward_ad_enabled, *is_inference_mode_enabled,
        *is_autocast_enabled, *increment_version, *is_neg, *is_conj, *is_inference, *empty_like,
        *get_num_threads, *saving_hooks, *is_transforming, *is_wrapped, *new_eager_caller;
    const dl_exchange *exchange; /* NULL for a PyTorch that has none */
} torch;
PyObject *use_torch(PyObject *module, PyObject *parts);
static inline bool is_tensor(PyObject *object)
{
    return torch.tensor && PyObject_TypeCheck(object, (PyTypeObject *)torch.tensor);
}

/* Each takes a failure for the answer that sends the call down the slower, more careful way. */
bool torch_affirms(PyObject *question, PyObject *tensor); /* the tensor may be NULL */
bool torch_requires_grad(PyObject *tensor);
bool torch_borrow(PyObject *tensor, dl_tensor *memory);  /* may leave an error set */
bool torch_version(PyObject *tensor, uint64_t *version); /* false, and 0, if it has none */
bool torch_is_in_a_mode(void);                           /* forward mode, or one of dispatch */
bool torch_is_eager(void);                               /* in none, and not traced */
bool torch_saves_with(PyObject *hooks); /* whether torch.saving_hooks() still gives these */
/* A call that a graph break has left to Python goes through torch.compiler.disable, as PyTorch asks. */
bool is_between_graphs(void);
PyObject *call_eagerly(PyObject *callable, PyObject *const *arguments, size_t count,
                       PyObject *keywords);
/* eagerly(function, *args, **kwargs) */
PyObject *eagerly(PyObject *module, PyObject *const *arguments, Py_ssize_t count,
                  PyObject *keywords);
/* Refuses inference tensors, and tells autograd of the others, in case it has saved them. */
bool announce_writes(const char *where, const operand *outs, int count);
PyObject *announce_writes_to(PyObject *module, PyObject *arguments); /* (where, tuple) */

/* Whose habits the results follow. */
typedef enum { AS_NUMPY, AS_TORCH, AS_ROW_MAJOR } style;

/* The base of _libraries.py's classes. */
typedef struct {
    PyObject ob_base;
    int style;
    PyTypeObject *stand_in_type;
    char counts_holders; /* whether an array's reference count shows that the library holds it */
    char is_quick;       /* whether its arrays can be read, and made, with no help from Python */
} library;

/* What is recorded for a program, besides the operations of ops.def. */
enum {
    DO_CONSTANT = LW_OPS,
    DO_ROUND_DECIMALS,
    DO_DETACH,
    DO_ROW_MAJOR, /* changes no value, but the result does not follow its argument's memory order */
    /* The rest are not elementwise. */
    DO_DROP,        /* these axes, which have length 1 */
    DO_PLACE_UNITS, /* the axes of length 1 become these axes of the result, and no others */
    DO_FLATTEN,
    DO_FLIP,
    /* The five *joints* give row-major results. Their axes are those that their comments name. */
    DO_JOIN,    /* the one along which the second argument follows the first */
    DO_ROLL,    /* the axis; the second argument is the distance, an int */
    DO_TAKE,    /* the axis; the second argument has the indices, which may count from the end */
    DO_GATHER,  /* likewise */
    DO_REPLACE, /* for each axis the start and the count of a slice, or an index and 0 */
    DO_COUNT,   /* the length of a row, as an f64 */
    /* These three give the first argument the shape of the second. */
    DO_RESHAPE_AS,
    DO_EXPAND_AS,
    DO_SUM_AS,
    /* Draws, in the shape of the last argument. The others are the seed, the offset and two parameters. */
    DO_UNIFORM,
    DO_NORMAL,
    /* The views of shaping.c. */
    DO_RESHAPE,
    DO_EXPAND,
    DO_SLICE,
    DO_UNSQUEEZE,
    DO_PERMUTE,
    DO_LAY_OUT, /* changes no value, but a new result has its axes in this order, outermost first */
    /* Those of orders.c. A sort's constant is twice the number of ranks that are wanted, or -2 for all,
     * plus 1 if it descends. */
    DO_TAKE_ALONG, /* (x, indices) */
    DO_PUT_ALONG,  /* (x, indices, model): x at those places, among zeros of the model's shape */
    DO_SORT,
    DO_ARGSORT,
    DO_ALONG, /* and on, for the rows of along.def */
    INSTRUCTIONS = DO_ALONG + LW_ALONGS
};

enum { MOST_ARITY = 1 + LW_MAX_RANK /* a value, and its new lengths */ };

typedef struct {
    int op, arity, arguments[MOST_ARITY];
    lw_dtype type, wanted;
    int axis_count;
    PyObject *axes; /* a tuple, or None for all */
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
    int *nodes;
    slot slots[];
} layout;

enum { UNUSED, USED, MEASURED /* only its shape is used */ };

typedef struct {
    const char *name;
    int value; /* of an output; of an input, how it is used */
    lw_dtype type;
    PyObject *dtype;     /* of an output */
    const char *sources; /* of an output: for each input, whether that has a say in its order */
} terminal;

/* Values are numbered: the inputs, then one for each instruction. */
typedef struct {
    PyObject ob_base;
    const char *name;
    PyObject *texts, *kinds, *draft, *default_dtype, *differentiate;
    library *library;
    style style;
    bool returns_tuple;
    bool is_elementwise, resets_order; /* the second, by reducing or reshaping too */
    int input_count, output_count, instruction_count;
    int out_count; /* the first outputs go into arrays that the caller gives; the rest are new */
    int64_t cost;  /* of an element, as in ops.def */
    terminal *terminals;
    instruction *instructions;
    layout *idle;
} program;

static inline bool is_measured(const program *p, int i)
{
    return i < p->input_count && p->terminals[i].value == MEASURED;
}

static inline bool is_new(const program *p, int i) { return i >= p->input_count + p->out_count; }

/* program.c */
extern PyTypeObject LIBRARY, PROGRAM;
PyObject *raise_from_library(PyObject *type);
/* False if it was made for another default dtype than its library now has. */
bool is_current(const program *p);

/* What Python says of a run on arrays that it had to help with. */
typedef struct {
    void *stream;
    PyObject *allocate;
} help;

/* run.c. The operands are the inputs and then the outs.
 * With no help, the arrays are NumPy's or PyTorch's. */
PyObject *run_program(program *p, operand *operands, const help *h);
void free_layout(layout *l);

/* along.c */
static inline bool is_elementwise(const instruction *step) { return step->op < DO_DROP; }
bool is_reduction(const instruction *step);
long long axis_at(const instruction *step, int i);
lw_axes axes_in(const instruction *step, const lw_shape *shape); /* which are known to be sound */
/* Turns the shape of the step's one argument into that of its result. False if that may be refused. */
bool shape_after(const instruction *step, lw_shape *shape);
/* For a bad axis this sets Python's error too. */
int record_along(aclOpExecutor *e, const instruction *step, const int *arguments);

/* shaping.c */
static inline bool is_shaping(const instruction *step)
{
    return step->op >= DO_RESHAPE && step->op <= DO_LAY_OUT;
}
int64_t number_at(const aclOpExecutor *e, int node); /* a constant int */
int record_shaping(aclOpExecutor *e, const instruction *step, const int *arguments);

/* joins.c. The same for joints. The second shape is that of the last argument. */
static inline bool is_joint(const instruction *step)
{
    return step->op >= DO_JOIN && step->op <= DO_REPLACE;
}
bool shape_of_joint(const instruction *step, lw_shape *shape, const lw_shape *second);
int record_joint(aclOpExecutor *e, const instruction *step, const int *arguments);

/* orders.c. Those of along.c hand these instructions on, with their axes. */
static inline bool is_sort(const instruction *step)
{
    return step->op == DO_SORT || step->op == DO_ARGSORT;
}
bool shape_of_sort(const instruction *step, lw_axes axes, lw_shape *shape);
int record_order(aclOpExecutor *e, const instruction *step, const int *arguments, lw_axes axes);

/* results.c. The result has this shape, less the dropped axes. */
void lay_out_result(const program *p, layout *l, int output, const lw_shape *shape,
                    lw_axes dropped);
void lay_out_in_order(const program *p, layout *l, int output, const lw_shape *shape,
                      const instruction *step);
PyObject *new_result(const program *p, layout *l, const operand *inputs, int output, const help *h);
PyObject *tuple_of(const int64_t *values, uint64_t count, int unit);

/* allocator.c. Has NumPy make this thread's arrays in the library's blocks, unless the program has chosen
 * an allocator. It gives what restore_allocator takes over, or NULL on failure. */
PyObject *allocate_in_blocks(void);
bool restore_allocator(PyObject *usual);

/* replacement.c */
extern PyTypeObject REPLACEMENT;

/* openmp.c. Does nothing until PyTorch has been imported. */
void join_pytorch_threads(void);

#endif
