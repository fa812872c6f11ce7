/* Inner loops for NumPy's own ufuncs, which lanewise.accelerate() puts in place of NumPy's. */
#include "ufuncs.h"

#include <fenv.h>

/* The dtypes of the loops, by the library's names and NumPy's. */
#define EACH_DTYPE(X, ...)      \
    X(F16, HALF, __VA_ARGS__)   \
    X(F32, FLOAT, __VA_ARGS__)  \
    X(F64, DOUBLE, __VA_ARGS__) \
    X(C64, CFLOAT, __VA_ARGS__) \
    X(C128, CDOUBLE, __VA_ARGS__)

#define TYPE_NUMBER(type, NUMPY, ...) [LW_##type] = NPY_##NUMPY,
const int TYPE_NUMBERS[LW_DTYPES] = {EACH_DTYPE(TYPE_NUMBER, )};

atomic_bool loops_reached[LW_OPS][LW_DTYPES];

/* NumPy's own loops, and the data that they take. */
static struct {
    PyUFuncGenericFunction loop;
    void *data;
} numpys[LW_OPS][LW_DTYPES];

static void run_and_raise(const lw_flagged *call)
{
    const int exceptions = lw_run_flagged(call);
    if (exceptions)
        feraiseexcept(exceptions);
}

static double part_of(lw_dtype type, const char *number, int part)
{
    return type == LW_C64 ? (double)((const float *)number)[part] : ((const double *)number)[part];
}

static bool has_numpys_rules(lw_op op, lw_dtype type)
{
    return lw_is(type, LW_COMPLEXES) && (op == LW_OP_Pow || op == LW_OP_Sign);
}

static bool has_small_whole_exponent(const lw_flagged *call, int64_t i)
{
    const char *w = call->data[1] + i * call->strides[1];
    const double exponent = part_of(call->type, w, 0);
    return part_of(call->type, w, 1) == 0 && isless(fabs(exponent), 100) &&
           exponent == (int)exponent;
}

/* NumPy defines the sign of a complex infinity and the powers of a complex zero for itself. It also
 * multiplies out small whole powers, which makes 1j ** 3 exact. Programs rely on these. */
static inline bool follows_numpys_rules(const lw_flagged *call, int64_t i)
{
    const char *z = call->data[0] + i * call->strides[0];
    const double re = part_of(call->type, z, 0), im = part_of(call->type, z, 1);
    if (call->op == LW_OP_Sign)
        return isinf(re) || isinf(im);
    return (re == 0 && im == 0) || has_small_whole_exponent(call, i);
}

/* Where the rule changes after element `first`, which follows NumPy's or not. */
static int64_t end_of_stretch(const lw_flagged *call, int64_t first, bool is_numpys)
{
    if (call->op == LW_OP_Pow && !call->strides[1] && has_small_whole_exponent(call, 0))
        return call->count;
    int64_t end = first + 1;
    while (end < call->count && follows_numpys_rules(call, end) == is_numpys)
        end++;
    return end;
}

/* In stretches that are all NumPy's or all ours. */
__attribute__((noinline)) static void run_in_stretches(const lw_flagged *call)
{
    const bool can_look_ahead = !lw_is_recurrence(call);
    for (int64_t first = 0, end = 0; first < call->count; first = end) {
        const bool is_numpys = follows_numpys_rules(call, first);
        end = can_look_ahead ? end_of_stretch(call, first, is_numpys) : first + 1;
        char *data[LW_MOST_FLAGGED];
        for (int i = 0; i <= LW_OP_INFO[call->op].arity; i++)
            data[i] = call->data[i] + first * call->strides[i];
        const lw_flagged stretch = {call->op, call->type, end - first, data, call->strides};
        if (is_numpys)
            numpys[call->op][call->type].loop(data, &stretch.count, call->strides,
                                              numpys[call->op][call->type].data);
        else
            run_and_raise(&stretch);
    }
}

void keep_numpys_loop(lw_op op, lw_dtype type, PyUFuncGenericFunction loop, void *data)
{
    if (!numpys[op][type].loop) {
        numpys[op][type].loop = loop;
        numpys[op][type].data = data;
    }
}

int run_for_errors(const lw_flagged *call)
{
    if (has_numpys_rules(call->op, call->type)) {
        PyUFunc_clearfperr();
        run_in_stretches(call);
        return PyUFunc_getfperr();
    }
    const int found = lw_run_flagged(call);
    return (found & FE_DIVBYZERO ? NPY_FPE_DIVIDEBYZERO : 0) |
           (found & FE_OVERFLOW ? NPY_FPE_OVERFLOW : 0) |
           (found & FE_UNDERFLOW ? NPY_FPE_UNDERFLOW : 0) |
           (found & FE_INVALID ? NPY_FPE_INVALID : 0);
}

__attribute__((noinline)) static void run_loop(char **data, const npy_intp *count,
                                               const npy_intp *strides, lw_op op, lw_dtype type)
{
    /* Only the first call writes, so that threads do not fight over the cache line. */
    if (!atomic_load_explicit(&loops_reached[op][type], memory_order_relaxed))
        loops_reached[op][type] = true;
    const lw_flagged call = {op, type, *count, data, strides};
    if (has_numpys_rules(op, type))
        run_in_stretches(&call);
    else
        run_and_raise(&call);
}

/* A replaced loop keeps its data, so each operation and dtype needs a function of its own. */
#define DEFINE_LOOP(type, NUMPY, Name)                                                     \
    static void Name##_##type(char **data, const npy_intp *count, const npy_intp *strides, \
                              void *numpys_data)                                           \
    {                                                                                      \
        (void)numpys_data;                                                                 \
        run_loop(data, count, strides, LW_OP_##Name, LW_##type);                           \
    }
#define LW_OP(Name, ...) EACH_DTYPE(DEFINE_LOOP, Name)
#include "math/ops.def"
#undef LW_OP

const PyUFuncGenericFunction LOOPS[LW_OPS][LW_DTYPES] = {
#define LIST_LOOP(type, NUMPY, Name) [LW_OP_##Name][LW_##type] = Name##_##type,
#define LW_OP(Name, ...) EACH_DTYPE(LIST_LOOP, Name)
#include "math/ops.def"
#undef LW_OP
};
