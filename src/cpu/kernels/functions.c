/* A kernel for each row of ops.def and each float dtype that it has. Compiled once with 32-bit lanes
 * and once with 64-bit lanes. */
#include "cpu/kernels/map.h"
#include "math/all.h"

#define ARGUMENTS_1(part) x[0] part
#define ARGUMENTS_2(part) ARGUMENTS_1(part), x[1] part
#define ARGUMENTS_3(part) ARGUMENTS_2(part), x[2] part
#define ARGUMENTS_4(part) ARGUMENTS_3(part), x[3] part
#define CALL(f, arity, part) f(LW_JOIN(ARGUMENTS_, arity)(part), g)

/* By the rule, what a function of reals or of complex numbers returns. */
#define REAL_FLOAT as_real
#define REAL_ARITHMETIC as_real
#define REAL_EXACT as_real
#define REAL_TO_REAL as_real
#define REAL_COMPARE as_truth
#define REAL_TO_COMPLEX as_complex
#define COMPLEX_FLOAT as_complex
#define COMPLEX_ARITHMETIC as_complex
#define COMPLEX_EXACT as_complex
#define COMPLEX_TO_REAL as_real
#define COMPLEX_COMPARE as_truth
#define ON_REALS(f, arity, rule) REAL_##rule(CALL(f, arity, .re))
#define ON_COMPLEX(f, arity, rule) COMPLEX_##rule(CALL(f, arity, ))

/* A row's forms: X(Name, dtype, function, ON_..., arity, rule) for each kernel over lanes, and
 * Y(Name, dtype, dtype of a part) for each that runs a real kernel on both parts. */
#define FORMS_NO(...)
#define HALVES(X, Name, f, ...) \
    X(Name, F16, f, ON_REALS, __VA_ARGS__) X(Name, BF16, f, ON_REALS, __VA_ARGS__)
#if LANE_BITS == 32
#define FORMS_ALL(X, Y, Name, name, ...) \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) HALVES(X, Name, name##_real, __VA_ARGS__)
#define FORMS_HALF(X, Y, Name, name, ...) \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) HALVES(X, Name, name##_half, __VA_ARGS__)
#define FORMS_FULL(X, Y, Name, name, ...) X(Name, F32, name##_real, ON_REALS, __VA_ARGS__)
#define CHECKED(X, Name, name, on, ...)              \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) \
    X(Name, F16, name##_real, on, __VA_ARGS__) X(Name, BF16, name##_real, ON_REALS, __VA_ARGS__)
#define FORMS_ULP_1(X, Y, Name, name, ...) CHECKED(X, Name, name, ON_ULP_1, __VA_ARGS__)
#define FORMS_ULP_4(X, Y, Name, name, ...) CHECKED(X, Name, name, ON_ULP_4, __VA_ARGS__)
#define FORMS_ROOTS(X, Y, Name, name, ...) CHECKED(X, Name, name, ON_ROOTS, __VA_ARGS__)
#define ON_ROOTS(f, arity, rule) as_real(checked(op, x->re, f(x->re, g), LOOSEST, true, g))
#define ON_ULP_1(f, arity, rule) as_real(checked(op, x->re, f(x->re, g), 1, false, g))
#define ON_ULP_4(f, arity, rule) as_real(checked(op, x->re, f(x->re, g), LOOSEST, false, g))

/* Out of line: one vector in hundreds comes here. */
__attribute__((noinline)) static void redo_in_f64(lw_op op, float *values)
{
    double wide[LANES];
    const void *in = wide;
    for (int i = 0; i < LANES; i++)
        wide[i] = (double)values[i];
    IN_THIS_ISA(lw_functions_64)[LW_F64][op](wide, &in, LANES, 0);
    for (int i = 0; i < LANES; i++)
        values[i] = f64_to_odd_f32(wide[i]);
}

/* y, the f32 result for x, made fit to be rounded to f16. Subnormal results go unchecked, as bf16
 * does: the tests show that no input needs it. */
INLINE vf checked(lw_op op, vf x, vf y, word ulps, bool negative_roots, guard *g)
{
    vm doubtful = is_near_tie(y, g->digits, ulps);
    if (negative_roots)
        doubtful = either(doubtful, both(lt(x, splat(0)), lt(magnitude(y), splat(0.25F))));
    if (!meets(g, doubtful))
        return y;
    float values[LANES];
    store(values, x);
    redo_in_f64(op, values);
    return pick(doubtful, load(values), y);
}

#define FORMS_IN_F64(...)
#define FORMS_OWN(X, Y, Name, name, ...) X(Name, C64, name##_complex, ON_COMPLEX, __VA_ARGS__)
#define FORMS_IN_C128(...)
#define FORMS_PARTS(X, Y, Name, name, arity, rule) Y(Name, C64, F32)
#else
#define FORMS_FULL(X, Y, Name, name, ...) X(Name, F64, name##_real, ON_REALS, __VA_ARGS__)
#define FORMS_ALL FORMS_FULL
#define FORMS_HALF FORMS_FULL
#define FORMS_ULP_1 FORMS_FULL
#define FORMS_ULP_4 FORMS_FULL
#define FORMS_ROOTS FORMS_FULL
#define FORMS_IN_F64(X, Y, Name, name, ...) \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) FORMS_FULL(X, Y, Name, name, __VA_ARGS__)
#define FORMS_OWN(X, Y, Name, name, ...) X(Name, C128, name##_complex, ON_COMPLEX, __VA_ARGS__)
#define FORMS_IN_C128(X, Y, Name, name, ...) \
    X(Name, C64, name##_complex, ON_COMPLEX, __VA_ARGS__) FORMS_OWN(X, Y, Name, name, __VA_ARGS__)
#define FORMS_PARTS(X, Y, Name, name, arity, rule) Y(Name, C128, F64)
#endif
#define FORMS(X, Y, Name, name, arity, rule, real, complex) \
    FORMS_##real(X, Y, Name, name, arity, rule) FORMS_##complex(X, Y, Name, name, arity, rule)

enum {
#define LW_OP(Name, name, parameters, rule, real, complex, integer, cost, doc) \
    COST_OF_##Name = (cost),
#include "math/ops.def"
#undef LW_OP
};

#define DEFINE(Name, type, f, on, arity, rule)                         \
    INLINE outcome Name##_##type##_lanes(const vcomplex *x, guard *g)  \
    {                                                                  \
        __attribute__((unused)) const lw_op op = LW_OP_##Name;         \
        return on(f, arity, rule);                                     \
    }                                                                  \
    MAP_KERNEL(Name##_##type, Name##_##type##_lanes, arity, LW_##type, \
               lw_result_of(LW_BY_##rule, LW_##type), COST_OF_##Name)
#define DEFINE_BY_PARTS(Name, type, part)                                                   \
    static void Name##_##type(void *out, const void *const *in, size_t count, lw_mode mode) \
    {                                                                                       \
        Name##_##part(out, in, 2 * count, mode);                                            \
    }
#define LW_OP(Name, name, parameters, rule, real, complex, ...) \
    FORMS(DEFINE, DEFINE_BY_PARTS, Name, name, LW_LENGTH parameters, rule, real, complex)
#include "math/ops.def"
#undef LW_OP

const lw_kernel BY_PRECISION(IN_THIS_ISA(lw_functions_32),
                             IN_THIS_ISA(lw_functions_64))[LW_DTYPES][LW_OPS] = {
#define LIST(Name, type, ...) [LW_##type][LW_OP_##Name] = Name##_##type,
#define LW_OP(Name, name, parameters, rule, real, complex, ...) \
    FORMS(LIST, LIST, Name, name, 0, rule, real, complex)
#include "math/ops.def"
#undef LW_OP
};
