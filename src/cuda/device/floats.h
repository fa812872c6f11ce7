/* A step for each row of ops.def, and a fold for each row of folds.def, in each float dtype that it
 * has; and the draws. The build preprocesses this into 32.cuh and 64.cuh. */
#include "math/macros.h"
#define UNIT LW_JOIN(lanes_, LANE_BITS)

namespace UNIT
{
#include "math/basics.h"

#if LANE_BITS == 32
typedef lanes_64::outcome (*wide_op)(const lanes_64::vcomplex *x, lanes_64::guard *g);
#define WIDE_OP(Name) lanes_64::Name##_F64_lanes

INLINE vf redone_in_f64(wide_op op, vf x)
{
    care c = {true, false};
    return casts::f64_to_odd_f32(lanes_64::apply(op, as<F64>(), c, (F64)x));
}
#endif

#include "math/draws.h"
#include "math/folds.h"
#if LANE_BITS == 64
#include "math/philox.h"
#endif
#include "math/variants.h"

INLINE vcomplex lanes_of(F16 x) { return {casts::widened(x), 0}; }
INLINE vcomplex lanes_of(BF16 x) { return {casts::widened(x), 0}; }
template <class Real> INLINE vcomplex lanes_of(Real x) { return {x, 0}; }
template <class Part> INLINE vcomplex lanes_of(pair_of_parts<Part> z) { return {z.re, z.im}; }

INLINE BOOL result_of(as<BOOL>, outcome y) { return y.truth; }
template <class Real> INLINE Real result_of(as<Real> real, outcome y)
{
    return Cast::converted(real, y.z.re);
}
template <class Part> INLINE pair_of_parts<Part> result_of(as<pair_of_parts<Part>>, outcome y)
{
    return {(Part)y.z.re, (Part)y.z.im};
}

INLINE int digits_of(F16) { return 11; }
INLINE int digits_of(BF16) { return 8; }
INLINE int digits_of(F32) { return 24; }
INLINE int digits_of(F64) { return 53; }
template <class Part> INLINE int digits_of(pair_of_parts<Part> z) { return digits_of(z.re); }

template <class Out, class In, class... Rest>
INLINE Out apply(outcome (*function)(const vcomplex *, guard *), as<Out> out, care &c, In first,
                 Rest... rest)
{
    const vcomplex x[] = {lanes_of(first), lanes_of(rest)...};
    guard g = new_guard(c.careful, digits_of(first));
    const outcome y = function(x, &g);
    c.rare |= saw_rare(&g);
    return result_of(out, y);
}

/* The pair of words that a draw's element lies in. */
INLINE two_words words_for(U64 position, U64 low, U64 high, U64 key)
{
    auto p = lanes_64::philox_start(low + position / BY_PRECISION(4, 2), high, key);
    UNROLLED
    for (int round = 0; round < lanes_64::PHILOX_ROUNDS; round++)
        p = lanes_64::philox_round(p);
    const U64 front = lanes_64::philox_pair(p, 0), back = lanes_64::philox_pair(p, 1);
#if LANE_BITS == 32
    const U64 own = position & 2 ? back : front;
    return {(word)own, (word)(own >> 32)};
#else
    return {in_drawing_order(front), in_drawing_order(back)};
#endif
}
} // namespace UNIT

/* Widening an f16 loses the sign of a NaN. Signbit reads the same bits as a bf16 instead, and Copysign
 * puts the sign back. */
#define KEEPING_SIGN_Signbit_F16 , signed_bits
#define KEEPING_SIGN_Copysign_F16 , widened_with_sign
#define SECOND(a, b, ...) b
#define SECOND_OF(...) SECOND(__VA_ARGS__)
#if LANE_BITS == 32
INLINE BF16 signed_bits(F16 x) { return {x.bits}; }
INLINE F32 widened_with_sign(F16 x)
{
    return UNIT::with_sign(casts::widened(x), casts::widened(signed_bits(x)));
}
#endif

#define STEP(Name, type, ...)                                                           \
    struct Name##_##type {                                                              \
        template <class Out, class... In> INLINE Out of(as<Out> out, care &c, In... in) \
        {                                                                               \
            return UNIT::apply(UNIT::Name##_##type##_lanes, out, c,                     \
                               SECOND_OF(KEEPING_SIGN_##Name##_##type, , )(in)...);     \
        }                                                                               \
    };
#define STEP_BY_PARTS(Name, type, part)                                    \
    struct Name##_##type {                                                 \
        template <class... In> INLINE type of(as<type>, care &c, In... in) \
        {                                                                  \
            return {take<Name##_##part, part>(c, in.re...),                \
                    take<Name##_##part, part>(c, in.im...)};               \
        }                                                                  \
    };
#define LW_OP(Name, name, parameters, rule, real, complex, ...) \
    VARIANTS(STEP, STEP_BY_PARTS, Name, name, 0, rule, real, complex)
#include "math/ops.def"

#define LW_DRAW(Name, name, ...)                                                            \
    struct LW_JOIN(Name##_, LANE_BITS) {                                                    \
        template <class Out>                                                                \
        INLINE Out of(as<Out>, care &, I64 position, I64 low, I64 high, I64 key)            \
        {                                                                                   \
            const auto both = UNIT::name##_draw(UNIT::words_for(position, low, high, key)); \
            const UNIT::word own = position & 1 ? both.second : both.first;                 \
            Out y;                                                                          \
            memcpy(&y, &own, sizeof y);                                                     \
            return y;                                                                       \
        }                                                                                   \
    };
#include "math/draws.def"

/* folding.cuh says what a fold is. */
#define FOLD(Name, name, type, paired)                                                           \
    struct Name##_of_##type {                                                                    \
        typedef UNIT::partial partial;                                                           \
        INLINE partial start() { return UNIT::name##_start(); }                                  \
        INLINE partial join(partial p, partial q) { return UNIT::name##_join(p, q, paired); }    \
        template <class T> INLINE partial take(partial p, T x, F64 index, F64 scale, F64 centre) \
        {                                                                                        \
            return UNIT::name##_take(                                                            \
                p, {UNIT::lanes_of(x), (UNIT::vf)index, (UNIT::vf)scale, (UNIT::vf)centre},      \
                paired);                                                                         \
        }                                                                                        \
        template <class T> INLINE T finish(as<T> out, partial p, F64 length)                     \
        {                                                                                        \
            return UNIT::result_of(                                                              \
                out, UNIT::as_complex(UNIT::name##_finish(p, (UNIT::vf)length, paired)));        \
        }                                                                                        \
    };
#define IF_YES(yes, no) yes
#define IF_NO(yes, no) no
#if LANE_BITS == 32
#define LW_FOLD(Name, name, scans, integers, widens, ...) \
    IF_##widens(, FOLD(Name, name, F32, false))
#else
#define LW_FOLD(Name, name, scans, integers, widens, ...) \
    FOLD(Name, name, F64, true) IF_##widens(FOLD(Name, name, F32, false), )
FOLD(Prod, complex_prod, C128, true)
#endif
#include "math/folds.def"
