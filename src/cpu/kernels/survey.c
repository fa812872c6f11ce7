/* Finds which floating-point exceptions a function owes, from its arguments and results. The flags
 * that its kernel raised on the way mean nothing. Compiled once for each width of lanes. */
#include "cpu/kernels/map.h"
#include "math/complex_scaling.h"

/* The lowest bit of the exponent of each real in a word. */
INLINE word exponent_units(lw_dtype part)
{
    return part == LW_F16 ? 0x04000400 : (word)1 << FRACTION_BITS;
}

INLINE word sign_bits(lw_dtype part) { return part == LW_F16 ? 0x80008000 : SIGN_BIT; }

/* Sets the sign bit of each real whose exponent is all zeros or all ones. */
INLINE vu mark_abnormal(lw_dtype part, vu reals)
{
    const word units = exponent_units(part), exponents = sign_bits(part) - units;
    const vu exponent = reals & exponents;
    return ~(exponent + exponents) | (exponent + units);
}

/* Whether none is zero, subnormal, infinite or NaN. This is all that ordinary data costs. */
INLINE bool are_normal(lw_dtype part, const char *reals, size_t size)
{
    enum { CHAINS = 4 };
    vu marks[CHAINS] = {splat_word(0)};
    size_t i = 0;
    for (; i + CHAINS * sizeof(vf) <= size; i += CHAINS * sizeof(vf)) {
        UNROLLED
        for (size_t v = 0; v < CHAINS; v++)
            marks[v] |= mark_abnormal(part, bits_of(load(reals + i + v * sizeof(vf))));
    }
    vu all = marks[0] | marks[1] | marks[2] | marks[3];
    for (; i + sizeof(vf) <= size; i += sizeof(vf))
        all |= mark_abnormal(part, bits_of(load(reals + i)));
    if (i < size) {
        /* 64 bytes of ones and 64 of zeros. A load from within keeps the tail and drops the rest. */
        static const int64_t KEPT[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
        vf tail = splat(0);
        copy_to_vector(&tail, reals + i, size - i);
        all |= mark_abnormal(part, bits_of(tail)) &
               bits_of(load((const char *)KEPT + 64 - (size - i)));
    }
    return !any(word_ge(all & sign_bits(part), splat_word(1)));
}

/* A condition on both parts of a number, or on either. A real has no other part to test. */
#define BOTH_PARTS(test, z) (is_complex ? both(test((z).re), test((z).im)) : test((z).re))
#define EITHER_PART(test, z) (is_complex ? either(test((z).re), test((z).im)) : test((z).re))

INLINE vm is_number(vf x) { return eq(x, x); }
INLINE vm is_nonzero(vf x) { return ne(x, splat(0)); }

/* Whether a result has lost digits to the lower end of the range, unless it is exact. A function of
 * one complex number is accurate in each part, and has a part that is truly zero only on an axis. */
INLINE vm is_tiny(mapping m, vcomplex x, vcomplex y)
{
    const vf least_normal = splat(m.in == LW_F16 ? (real)0x1p-14 : LEAST_NORMAL);
    const vf re = magnitude(y.re), im = magnitude(y.im);
    if (!lw_is(m.out, LW_COMPLEXES))
        return lt(re, least_normal);
    const vm whole = both(lt(re, least_normal), lt(im, least_normal));
    if (m.arity > 1)
        return whole;
    const vf smaller = lesser(re, im);
    const vm has_value = either(is_nonzero(smaller), both(is_nonzero(x.re), is_nonzero(x.im)));
    return either(whole, both(lt(smaller, least_normal), has_value));
}

typedef struct {
    vm invalid, pole, overflow, tiny, tiny_from_zero;
} findings;

/* The poles and roots of the elementary functions lie where an argument is zero, or where the only
 * argument is 1, -1, i or -i. Nothing overflows there. The lanes past an array's end hold zeros
 * throughout, and give no finding. */
INLINE void examine(mapping m, vcomplex first, vcomplex last, vcomplex y, findings *found)
{
    const bool is_complex = lw_is(m.in, LW_COMPLEXES);
    const vm numbers = both(BOTH_PARTS(is_number, first), BOTH_PARTS(is_number, last));
    const vm finite = both(BOTH_PARTS(is_finite, first), BOTH_PARTS(is_finite, last));
    const vm first_zero = BOTH_PARTS(is_zero, first), last_nonzero = EITHER_PART(is_nonzero, last);
    vm singular = either(first_zero, BOTH_PARTS(is_zero, last));
    vm regular = EITHER_PART(is_nonzero, first);
    if (m.arity == 1) {
        const vf size = is_complex ? taxicab(first) : magnitude(first.re);
        const vm off_axis = is_complex ? BOTH_PARTS(is_nonzero, first) : no_lanes();
        singular = either(singular, eq(size, splat(1)));
        regular = both(regular, either(ne(size, splat(1)), off_axis));
    }
    const vm infinite = both(finite, EITHER_PART(is_infinite, y));
    const vm tiny = both(finite, is_tiny(m, first, y));
    found->invalid = either(found->invalid, both(numbers, EITHER_PART(is_nan, y)));
    found->pole = either(found->pole, both(infinite, singular));
    found->overflow = either(found->overflow, both(infinite, both(regular, last_nonzero)));
    found->tiny = either(found->tiny, both(tiny, regular));
    if (m.arity > 1)
        found->tiny_from_zero =
            either(found->tiny_from_zero, both(tiny, both(first_zero, last_nonzero)));
}

INLINE vcomplex load_argument(mapping m, const void *const *in, int a, size_t i, size_t some,
                              lw_mode mode)
{
    const size_t offset = (i & lw_index_mask(mode, a)) * (size_t)lw_size_of(m.in);
    return load_some(m.in, (const char *)in[a] + offset, some);
}

INLINE lw_findings survey(mapping m, const char *out, const void *const *in, size_t count,
                          lw_mode mode)
{
    const size_t size = (size_t)lw_size_of(m.out);
    if (are_normal(lw_part_of(m.out), out, count * size))
        return 0;
    findings found = {no_lanes(), no_lanes(), no_lanes(), no_lanes(), no_lanes()};
    for (size_t i = 0; i < count; i += LANES) {
        const size_t some = count - i < LANES ? count - i : LANES;
        vcomplex y = load_some(m.out, out + i * size, some);
        y.re = m.in == m.out ? y.re : in_pair_order(y.re);
        examine(m, load_argument(m, in, 0, i, some, mode),
                load_argument(m, in, m.arity - 1, i, some, mode), y, &found);
    }
    return (any(found.invalid) ? LW_INVALID : 0) | (any(found.pole) ? LW_POLE : 0) |
           (any(found.overflow) ? LW_OVERFLOW : 0) | (any(found.tiny) ? LW_TINY : 0) |
           (any(found.tiny_from_zero) ? LW_TINY_FROM_ZERO : 0);
}

#define DEFINE(type, form, arity, result)                                                       \
    static lw_findings type##_##form(const void *out, const void *const *in, size_t count,      \
                                     lw_mode mode)                                              \
    {                                                                                           \
        return survey((mapping){NULL, arity, LW_##type, LW_##result, 0}, out, in, count, mode); \
    }
#define LIST(type, form, ...) [LW_##type][LW_##form] = type##_##form,

#define OF_ONE_DTYPE(X, type) X(type, UNARY, 1, type) X(type, BINARY, 2, type)
#if LANE_BITS == 32
#define SURVEYS(X) \
    OF_ONE_DTYPE(X, F16) OF_ONE_DTYPE(X, F32) OF_ONE_DTYPE(X, C64) X(C64, MODULUS, 1, F32)
#else
#define SURVEYS(X) OF_ONE_DTYPE(X, F64) OF_ONE_DTYPE(X, C128) X(C128, MODULUS, 1, F64)
#endif

SURVEYS(DEFINE)
const lw_survey BY_PRECISION(IN_THIS_ISA(lw_surveys_32),
                             IN_THIS_ISA(lw_surveys_64))[LW_DTYPES][LW_SURVEY_FORMS] = {
    SURVEYS(LIST)};
