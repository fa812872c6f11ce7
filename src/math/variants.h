/* Which function serves each row of ops.def in each float dtype, for the lanes of this unit. It
 * becomes Name_DTYPE_lanes, and VARIANTS lists them.
 *
 * With 32-bit lanes, the back end first provides the type wide_op, WIDE_OP(Name) to make one, and
 * redone_in_f64(op, x), which computes in f64 and rounds to odd. */
#ifndef LW_MATH_VARIANTS_H
#define LW_MATH_VARIANTS_H

#include "math/all.h"
#include "math/cast.h"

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
#define ON_REALS(Name, f, arity, rule) REAL_##rule(CALL(f, arity, .re))
#define ON_COMPLEX(Name, f, arity, rule) COMPLEX_##rule(CALL(f, arity, ))

/* A row's variants: X(Name, dtype, function, ON_..., arity, rule) for each kernel over lanes, and
 * Y(Name, dtype, dtype of a part) for each that runs a real kernel on both parts. */
#define VARIANTS_NO(...)
#define HALVES(X, Name, f, ...) \
    X(Name, F16, f, ON_REALS, __VA_ARGS__) X(Name, BF16, f, ON_REALS, __VA_ARGS__)
#if LANE_BITS == 32
#define VARIANTS_ALL(X, Y, Name, name, ...) \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) HALVES(X, Name, name##_real, __VA_ARGS__)
#define VARIANTS_HALF(X, Y, Name, name, ...) \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) HALVES(X, Name, name##_half, __VA_ARGS__)
#define VARIANTS_FULL(X, Y, Name, name, ...) X(Name, F32, name##_real, ON_REALS, __VA_ARGS__)
#define CHECKED(X, Name, name, on, ...)              \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) \
    X(Name, F16, name##_real, on, __VA_ARGS__) X(Name, BF16, name##_real, ON_REALS, __VA_ARGS__)
#define VARIANTS_ULP_1(X, Y, Name, name, ...) CHECKED(X, Name, name, ON_ULP_1, __VA_ARGS__)
#define VARIANTS_ULP_4(X, Y, Name, name, ...) CHECKED(X, Name, name, ON_ULP_4, __VA_ARGS__)
#define VARIANTS_ROOTS(X, Y, Name, name, ...) CHECKED(X, Name, name, ON_ROOTS, __VA_ARGS__)
#define VARIANTS_TAILS(X, Y, Name, name, ...)        \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) \
    X(Name, F16, name##_real, ON_TAILS, __VA_ARGS__) \
    X(Name, BF16, name##_real, ON_TAILS, __VA_ARGS__)
#define ON_TAILS(Name, f, arity, rule) as_real(checked_fully(WIDE_OP(Name), x->re, f(x->re, g), g))
#define ON_ROOTS(Name, f, arity, rule) \
    as_real(checked(WIDE_OP(Name), x->re, f(x->re, g), LOOSEST, true, g))
#define ON_ULP_1(Name, f, arity, rule) \
    as_real(checked(WIDE_OP(Name), x->re, f(x->re, g), 1, false, g))
#define ON_ULP_4(Name, f, arity, rule) \
    as_real(checked(WIDE_OP(Name), x->re, f(x->re, g), LOOSEST, false, g))

/* y, the f32 result for x, made fit to be rounded to f16. Subnormal results go unchecked, as bf16
 * does: the tests show that no input needs it. */
INLINE vf checked(wide_op op, vf x, vf y, word ulps, bool negative_roots, guard *g)
{
    vm doubtful = is_near_tie(y, g->digits, ulps);
    if (negative_roots)
        doubtful = either(doubtful, both(lt(x, splat(0)), lt(magnitude(y), splat(0.25F))));
    if (!meets(g, doubtful))
        return y;
    return pick(doubtful, redone_in_f64(op, x), y);
}

/* The same for every f16 and bf16 result. Near 0 many activations are x/2 + c x^2 with a positive c.
 * Half of a subnormal bf16 may be a tie, and there not even f64 sees the square that breaks it. */
INLINE vf checked_fully(wide_op op, vf x, vf y, guard *g)
{
    vm doubtful = might_round_wrongly(y, g->digits, LOOSEST);
    if (!meets(g, doubtful))
        return y;
    vf wide = redone_in_f64(op, x);
    return pick(doubtful, pick(eq(wide + wide, x), wide + splat(0x1p-149F), wide), y);
}

#define VARIANTS_IN_F64(...)
#define VARIANTS_OWN(X, Y, Name, name, ...) X(Name, C64, name##_complex, ON_COMPLEX, __VA_ARGS__)
#define VARIANTS_IN_C128(...)
#define VARIANTS_PARTS(X, Y, Name, name, arity, rule) Y(Name, C64, F32)
#else
#define VARIANTS_FULL(X, Y, Name, name, ...) X(Name, F64, name##_real, ON_REALS, __VA_ARGS__)
#define VARIANTS_ALL VARIANTS_FULL
#define VARIANTS_HALF VARIANTS_FULL
#define VARIANTS_ULP_1 VARIANTS_FULL
#define VARIANTS_ULP_4 VARIANTS_FULL
#define VARIANTS_ROOTS VARIANTS_FULL
#define VARIANTS_TAILS VARIANTS_FULL
#define VARIANTS_IN_F64(X, Y, Name, name, ...) \
    X(Name, F32, name##_real, ON_REALS, __VA_ARGS__) VARIANTS_FULL(X, Y, Name, name, __VA_ARGS__)
#define VARIANTS_OWN(X, Y, Name, name, ...) X(Name, C128, name##_complex, ON_COMPLEX, __VA_ARGS__)
#define VARIANTS_IN_C128(X, Y, Name, name, ...)              \
    X(Name, C64, name##_complex, ON_PLAIN_NANS, __VA_ARGS__) \
    X(Name, C128, name##_complex, ON_PLAIN_NANS, __VA_ARGS__)
#define ON_PLAIN_NANS(Name, f, arity, rule) COMPLEX_##rule(f(LW_JOIN(PLAIN_, arity), g))
#define PLAIN_1 with_plain_nans(x[0], g)
#define PLAIN_2 PLAIN_1, with_plain_nans(x[1], g)

/* Annex G lets a NaN's sign choose that of the other part, as in sqrt(-inf + i NaN). But the sign of a
 * computed or converted NaN depends on the processor. Such lanes are rare to every function. */
INLINE vcomplex with_plain_nans(vcomplex z, const guard *g)
{
    return g->careful ? (vcomplex){pick(is_nan(z.re), splat(NAN), z.re),
                                   pick(is_nan(z.im), splat(NAN), z.im)}
                      : z;
}

#define VARIANTS_PARTS(X, Y, Name, name, arity, rule) Y(Name, C128, F64)
#endif
#define VARIANTS(X, Y, Name, name, arity, rule, real, complex) \
    VARIANTS_##real(X, Y, Name, name, arity, rule) VARIANTS_##complex(X, Y, Name, name, arity, rule)

#define OVER_LANES(Name, type, f, on, arity, rule)                    \
    INLINE outcome Name##_##type##_lanes(const vcomplex *x, guard *g) \
    {                                                                 \
        return on(Name, f, arity, rule);                              \
    }
#define LW_OP(Name, name, parameters, rule, real, complex, ...) \
    VARIANTS(OVER_LANES, VARIANTS_NO, Name, name, LW_LENGTH parameters, rule, real, complex)
#include "math/ops.def"
#undef LW_OP

#endif
