/* Finds which floating-point exceptions a function owes, from its arguments and results. The flags
 * that its kernel raised on the way mean nothing. Compiled once for each width of lanes. */
#include "cpu/kernels/map.h"
#include "math/complex_scaling.h"

/* The quick tests take a word's reals as they lie, and mark each in its sign bit. */

/* The lowest bit of the exponent of each real in a word. */
INLINE word exponent_units(lw_dtype part)
{
    return part == LW_F16 ? 0x04000400 : (word)1 << FRACTION_BITS;
}

INLINE word sign_bits(lw_dtype part) { return part == LW_F16 ? 0x80008000 : SIGN_BIT; }

INLINE word exponent_bits(lw_dtype part) { return sign_bits(part) - exponent_units(part); }

INLINE vu mark_tiny(lw_dtype part, vu reals)
{
    return ~((reals & exponent_bits(part)) + exponent_bits(part));
}

INLINE vu mark_abnormal(lw_dtype part, vu reals)
{
    return mark_tiny(part, reals) | ((reals & exponent_bits(part)) + exponent_units(part));
}

INLINE vu mark_nans(lw_dtype part, vu reals)
{
    const word signs = sign_bits(part), lowest_bits = part == LW_F16 ? 0x10001 : 1;
    return (reals & ~signs) + (exponent_units(part) - lowest_bits);
}

INLINE vu mark_zeros(lw_dtype part, vu reals)
{
    return ~((reals & ~sign_bits(part)) + ~sign_bits(part));
}

INLINE bool any_marked(lw_dtype part, vu marks)
{
    return any(word_ge(marks & sign_bits(part), splat_word(1)));
}

/* Whether none is zero, subnormal, infinite or NaN. This is all that ordinary data costs. */
INLINE bool are_normal(lw_dtype part, const char *reals, size_t size)
{
    vu all = splat_word(0);
    size_t i = 0;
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
    return !any_marked(part, all);
}

enum { STRETCH_BYTES = 512 };

/* Whether a whole stretch can add nothing to what has been found: each abnormal result passes on a
 * NaN or a zero, or is of a sort that is known. Data with many such would otherwise be slow. */
INLINE bool has_no_news(mapping m, const char *out, const void *const *in, size_t start,
                        lw_mode mode, lw_findings found)
{
    const lw_dtype part = lw_part_of(m.out);
    const bool is_modulus = m.in != m.out; /* which is NaN or zero only if its argument is */
    const char *firsts = is_modulus ? out : in[0], *lasts = m.arity > 1 ? in[1] : firsts;
    const size_t first_mask = mode & 1 && !is_modulus ? 0 : SIZE_MAX;
    const size_t last_mask = m.arity == 1 ? first_mask : mode & 2 ? 0 : SIZE_MAX;
    const word knows_nan = found & LW_INVALID ? ~(word)0 : 0;
    const word knows_tiny = found & LW_TINY ? ~(word)0 : 0;
    vu news = splat_word(0);
    for (size_t at = start; at < start + STRETCH_BYTES; at += sizeof(vf)) {
        const vu y = bits_of(load(out + at)), first = bits_of(load(firsts + (at & first_mask)));
        const vu last = bits_of(load(lasts + (at & last_mask)));
        vu zeros = mark_zeros(part, first | y);
        if (m.arity > 1) /* logaddexp(0, y) underflows if y is negative enough */
            zeros &= ~last;
        const vu passed_on = zeros | mark_nans(part, first) | mark_nans(part, last);
        const vu known = (mark_nans(part, y) & knows_nan) | (mark_tiny(part, y) & knows_tiny);
        news |= mark_abnormal(part, y) & ~(passed_on | known);
    }
    return !any_marked(part, news);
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

INLINE lw_findings examine_range(mapping m, const char *out, const void *const *in, size_t first,
                                 size_t count, lw_mode mode)
{
    findings found = {no_lanes(), no_lanes(), no_lanes(), no_lanes(), no_lanes()};
    for (size_t done = 0; done < count; done += LANES) {
        const size_t i = first + done, some = count - done < LANES ? count - done : LANES;
        vcomplex y = load_some(m.out, out + i * (size_t)lw_size_of(m.out), some);
        y.re = m.in == m.out ? y.re : in_pair_order(y.re);
        const vcomplex x = load_argument(m, in, 0, i, some, mode);
        examine(m, x, m.arity > 1 ? load_argument(m, in, 1, i, some, mode) : x, y, &found);
    }
    return (any(found.invalid) ? LW_INVALID : 0) | (any(found.pole) ? LW_POLE : 0) |
           (any(found.overflow) ? LW_OVERFLOW : 0) | (any(found.tiny) ? LW_TINY : 0) |
           (any(found.tiny_from_zero) ? LW_TINY_FROM_ZERO : 0);
}

/* In stretches, so that a rare result has only its neighbours examined. */
INLINE lw_findings survey(mapping m, const char *out, const void *const *in, size_t count,
                          lw_mode mode)
{
    const lw_dtype part = lw_part_of(m.out);
    const size_t size = (size_t)lw_size_of(m.out), stretch = STRETCH_BYTES / size;
    lw_findings found = 0;
    size_t i = 0;
    for (; i + stretch <= count; i += stretch) {
        if (__builtin_expect(are_normal(part, out + i * size, STRETCH_BYTES), 1))
            continue;
        if (!has_no_news(m, out, in, i * size, mode, found))
            found |= examine_range(m, out, in, i, stretch, mode);
    }
    if (!are_normal(part, out + i * size, (count - i) * size))
        found |= examine_range(m, out, in, i, count - i, mode);
    return found;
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
