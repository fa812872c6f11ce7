/* The kernels of Pow for reals. They have the bits of pow_real, but keep its two methods in loops of their
 * own. Compiled once with 32-bit lanes and once with 64-bit lanes. */
#include <stdlib.h>

#include "cpu/kernels/map.h"
#include "math/pow.h"

enum {
    VECTORS = INTERLEAVE,
    AT_ONCE = VECTORS * LANES,
    CHUNK_BYTES = 16 << 10,
    BUFFER_BYTES = 4 << 10,
    COST = 20 /* as in ops.def */
};

#define EACH_VECTOR(v) \
    UNROLLED           \
    for (size_t v = 0; v < VECTORS; v++)

INLINE outcome by_logarithm(const vcomplex *x, guard *g)
{
    return as_real(power_by_logarithm(x[0].re, x[1].re, false, g));
}

INLINE outcome thoroughly(const vcomplex *x, guard *g)
{
    return as_real(power_by_logarithm(x[0].re, x[1].re, true, g));
}

INLINE outcome by_either_method(const vcomplex *x, guard *g)
{
    return as_real(pow_real(x[0].re, x[1].re, g));
}

#define MAPPING(function, type) ((mapping){function, 2, type, type, COST})

/* The careful copy has no stages, and is slow. Where rare lanes keep coming, a loop that has them
 * takes over for a while. */
INLINE size_t pass_rare_lanes(lw_dtype type, lw_partial_kernel carefully, char *out,
                              const void *const *in, size_t i, size_t count, lw_mode mode)
{
    const size_t trial = lw_fewer(count, i + (size_t)3 * AT_ONCE);
    i = carefully(out, in, i, trial, mode);
    if (i < trial || i >= count)
        return i;
    return map_hurriedly(MAPPING(thoroughly, type), out, in, i,
                         lw_fewer(count, i + (size_t)64 * AT_ONCE), mode);
}

/* A small exponent has so few digits that its low bits are 0, which is sooner tested. */
INLINE bool has_short_number(const vf *y)
{
    const word low_bits = FRACTION_MASK >> SMALL_EXPONENT_BITS;
    vf least = splat(2);
    EACH_VECTOR (v)
        least = lesser(from_bits((bits_of(y[v]) & low_bits) | bits_of(splat(1))), least);
    return any(eq(least, splat(1)));
}

/* The elements before the first block that has a small exponent, or the tail. */
INLINE size_t skip_other_exponents(lw_dtype type, const char *exponents, size_t count)
{
    const size_t size = (size_t)lw_size_of(type);
    size_t i = 0;
    for (; i + AT_ONCE <= count; i += AT_ONCE) {
        vf y[VECTORS];
        EACH_VECTOR (v)
            y[v] = load_reals(type, exponents + (i + v * LANES) * size);
        if (type == LANE_TYPE && !has_short_number(y))
            continue;
        vm small = no_lanes();
        EACH_VECTOR (v)
            small = either(small, is_small_exponent(y[v]));
        if (any(small))
            break;
    }
    return i;
}

/* Replaces those of the powers whose exponents are small. */
INLINE void redo_small_powers(lw_dtype type, char *powers, const void *const *in, size_t count,
                              lw_mode mode)
{
    const size_t size = (size_t)lw_size_of(type);
    const size_t first = lw_is_one_value(mode, 1) ? 0 : skip_other_exponents(type, in[1], count);
    for (size_t i = first; i < count; i += LANES) {
        const size_t some = lw_fewer(count - i, LANES);
        const vf y =
            load_some(type, (const char *)in[1] + (i & lw_index_mask(mode, 1)) * size, some).re;
        /* Zeros fill a partial vector, and either method gives 1 for them. */
        if (!any(both(is_small_exponent(y), ne(y, splat(0)))))
            continue;
        const vf x =
            load_some(type, (const char *)in[0] + (i & lw_index_mask(mode, 0)) * size, some).re;
        vm others;
        const vf small = small_power(x, y, &others);
        const vf before = load_some(type, powers + i * size, some).re;
        store_some(type, powers + i * size, as_real(pick(others, before, small)), some);
    }
}

/* The results wait in a buffer if they would cover an argument, or leave the caches. */
INLINE void raise_to_each(lw_dtype type, lw_kernel logarithms, char *out, const void *const *in,
                          size_t count, lw_mode mode)
{
    _Alignas(LINE) char buffer[BUFFER_BYTES];
    const size_t size = (size_t)lw_size_of(type);
    const bool waits = out == in[0] || out == in[1] || mode & LW_STREAMING;
    const size_t chunk = (waits ? BUFFER_BYTES : CHUNK_BYTES) / size;
    for (size_t done = 0; done < count; done += chunk) {
        const size_t some = lw_fewer(count - done, chunk);
        const void *from[LW_MAX_ARITY + 1] = {
            (const char *)in[0] + (done & lw_index_mask(mode, 0)) * size,
            (const char *)in[1] + (done & lw_index_mask(mode, 1)) * size};
        char *to = out + done * size, *powers = waits ? buffer : to;
        logarithms(powers, from, some, mode & ~(lw_mode)(LW_STREAMING | LW_READS_FOR_OTHERS));
        redo_small_powers(type, powers, from, some, mode);
        if (mode & LW_STREAMING)
            IN_THIS_ISA(lw_stream)(to, buffer, some * size);
        else if (waits)
            memcpy(to, buffer, some * size);
    }
}

/* A small exponent that is not 0. */
typedef struct {
    unsigned whole;
    bool has_half, is_negative;
} exponent;

/* The extremes settle it sooner, unless one is zero. */
INLINE bool are_served(const vf *powers, const vf *x)
{
    vf least = splat(1), most = splat(1);
    EACH_VECTOR (v) {
        least = lesser(magnitude(powers[v]), least);
        most = greater(magnitude(powers[v]), most);
    }
    if (!any(either(is_infinite(most), lt(least, splat(LEAST_SERVED)))))
        return true;
    vm unserved = no_lanes();
    EACH_VECTOR (v)
        unserved = either(unserved, is_unserved(powers[v], x[v]));
    return !any(unserved);
}

/* False, with nothing stored, if some lane is not served. */
INLINE bool raise_block(lw_dtype type, char *to, const char *from, exponent y, lw_mode mode)
{
    const size_t size = LANES * (size_t)lw_size_of(type);
    vf x[VECTORS];
    pair products[VECTORS];
    EACH_VECTOR (v) {
        if (v * size % LINE == 0 && !(mode & LW_NEAR))
            read_ahead(from + v * size);
        x[v] = load_reals(type, from + v * size);
        products[v] = pair_of(y.whole ? x[v] : splat(1));
    }
    for (int bit = 30 - __builtin_clz(y.whole | 1); bit >= 0; bit--) {
        EACH_VECTOR (v)
            products[v] = pair_squared(products[v]);
        if (y.whole >> bit & 1) {
            EACH_VECTOR (v)
                products[v] = pair_times(products[v], x[v]);
        }
    }
    vf highs[VECTORS];
    EACH_VECTOR (v) {
        products[v] = y.has_half ? times_root(products[v], x[v]) : products[v];
        highs[v] = products[v].hi;
    }
    if (!are_served(highs, x) || (y.has_half && !are_served(x, x)))
        return false;
    EACH_VECTOR (v)
        store_reals(type, to + v * size,
                    y.is_negative ? reciprocal_of_product(products[v])
                                  : rounded_product(products[v]));
    return true;
}

/* The tail is filled out to a block with zeros, which every small exponent serves. */
INLINE void raise_to_one(lw_dtype type, lw_kernel to_each, char *out, const void *const *in,
                         size_t count, exponent y, lw_mode mode)
{
    const size_t size = (size_t)lw_size_of(type);
    _Alignas(LINE) char tail[VECTORS * sizeof(vf)] = {0};
    const size_t whole = count - count % AT_ONCE;
    memcpy(tail, (const char *)in[0] + whole * size, (count - whole) * size);
    for (size_t done = 0; done < count; done += AT_ONCE) {
        const char *from = done < whole ? (const char *)in[0] + done * size : tail;
        char *to = done < whole ? out + done * size : tail;
        if (!raise_block(type, to, from, y, mode))
            to_each(to, (const void *[]){from, in[1]}, AT_ONCE, mode);
    }
    memcpy(out + whole * size, tail, (count - whole) * size);
}

typedef struct {
    lw_kernel any, logarithms, to_each;
} power_kernels;

INLINE void raise_to_any(lw_dtype type, power_kernels k, char *out, const void *const *in,
                         size_t count, lw_mode mode)
{
    if (!lw_is_one_value(mode, 1) || lw_is_one_value(mode, 0)) {
        k.to_each(out, in, count, mode);
        return;
    }
    const vf given = load_reals(type, in[1]);
    real y;
    memcpy(&y, &given, sizeof y);
    const uint8_t size = (uint8_t)lw_size_of(type);
    if (y == 0 || !any(is_small_exponent(given))) {
        k.logarithms(out, in, count, mode);
    } else if (mode & LW_STREAMING) {
        IN_THIS_ISA(lw_stream_through)
        (k.any, out, in, count, mode, (lw_sizes){size, 2, {size, size}});
    } else {
        const unsigned halves = (unsigned)abs((int)(y + y));
        raise_to_one(type, k.to_each, out, in, count, (exponent){halves / 2, halves % 2, y < 0},
                     mode);
    }
}

#define APART __attribute__((noinline)) static
#define POWER_KERNEL(type)                                                                        \
    APART size_t carefully_##type(char *out, const void *const *in, size_t i, size_t count,       \
                                  lw_mode mode)                                                   \
    {                                                                                             \
        return map_carefully(MAPPING(by_either_method, LW_##type), out, in, i, count, mode);      \
    }                                                                                             \
    APART size_t rare_##type(char *out, const void *const *in, size_t i, size_t count,            \
                             lw_mode mode)                                                        \
    {                                                                                             \
        return pass_rare_lanes(LW_##type, carefully_##type, out, in, i, count, mode);             \
    }                                                                                             \
    APART void logarithms_##type(void *out, const void *const *in, size_t count, lw_mode mode)    \
    {                                                                                             \
        map(MAPPING(by_logarithm, LW_##type), rare_##type, out, in, 0, count, mode);              \
    }                                                                                             \
    APART void to_each_##type(void *out, const void *const *in, size_t count, lw_mode mode)       \
    {                                                                                             \
        raise_to_each(LW_##type, logarithms_##type, out, in, count, mode);                        \
    }                                                                                             \
    APART void at_length_##type(void *out, const void *const *in, size_t count, lw_mode mode)     \
    {                                                                                             \
        const power_kernels k = {at_length_##type, logarithms_##type, to_each_##type};            \
        raise_to_any(LW_##type, k, out, in, count, mode);                                         \
    }                                                                                             \
    void IN_THIS_ISA(lw_pow_##type)(void *out, const void *const *in, size_t count, lw_mode mode) \
    {                                                                                             \
        if (count <= (size_t)2 * LANES)                                                           \
            carefully_##type(out, in, 0, count, mode);                                            \
        else                                                                                      \
            at_length_##type(out, in, count, mode);                                               \
    }

#if LANE_BITS == 32
POWER_KERNEL(F16)
POWER_KERNEL(BF16)
POWER_KERNEL(F32)
#else
POWER_KERNEL(F64)
#endif
