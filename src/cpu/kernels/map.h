/* The one loop that applies a function of lanes to arrays. */
#ifndef LW_CPU_KERNELS_MAP_H
#define LW_CPU_KERNELS_MAP_H

#include "cpu/kernels/unit.h"
#include "math/cast.h"

/* What a kernel applies. All of it is known at compile time. A real function uses only the re of each vcomplex. */
typedef struct {
    outcome (*function)(const vcomplex *x, guard *g);
    int arity;
    lw_dtype in, out;
    int cost; /* as in ops.def */
} mapping;

INLINE int digits_in(lw_dtype type)
{
    return type == LW_BF16 ? 8 : type == LW_F16 ? 11 : lw_part_of(type) == LW_F32 ? 24 : 53;
}

INLINE vf load_reals(lw_dtype type, const char *from)
{
#if LANE_BITS == 32
    return type == LW_F16    ? load_f16(from)
           : type == LW_BF16 ? from_bits(load_upper_halves(from))
                             : load(from);
#else
    return lw_part_of(type) == LW_F32 ? load_f32(from) : load(from);
#endif
}

INLINE void store_reals(lw_dtype type, char *to, vf y)
{

#if LANE_BITS == 32
    if (type == LW_F16)
        store_f16(to, y);
    else if (type == LW_BF16)
        store_upper_halves(to, rounded_to_bf16(y));
#else
    if (lw_part_of(type) == LW_F32)
        store_f32(to, y);
#endif
    else
        store(to, y);
}

INLINE vcomplex load_as(lw_dtype type, const char *from)
{
    vcomplex x = {load_reals(type, from), splat(0)};
    if (lw_is(type, LW_COMPLEXES)) {
        x.im = load_reals(type, from + LANES * lw_size_of(type) / 2);
        split_pairs(&x.re, &x.im);
    }
    return x;
}

INLINE void store_as(lw_dtype type, char *to, outcome result)
{
    vcomplex y = result.z;
    if (lw_is(type, LW_COMPLEXES)) {
        join_pairs(&y.re, &y.im);
        store_reals(type, to + LANES * lw_size_of(type) / 2, y.im);
    }
    if (type == LW_BOOL)
        store_truth(to, result.truth);
    else
        store_reals(type, to, y.re);
}

/* Real and complex elements take different lanes, which matters to a function from one to the other. */
INLINE outcome apply(mapping m, const vcomplex *x, guard *g)
{
    outcome y = m.function(x, g);
    if (lw_is(m.in, LW_COMPLEXES) && !lw_is(m.out, LW_COMPLEXES)) {
        y.z.re = in_memory_order(y.z.re);
        y.truth = ne(in_memory_order(pick(y.truth, splat(1), splat(0))), splat(0));
    } else if (!lw_is(m.in, LW_COMPLEXES) && lw_is(m.out, LW_COMPLEXES)) {
        y.z = (vcomplex){in_pair_order(y.z.re), in_pair_order(y.z.im)};
    }
    return y;
}

/* The last few elements pass through a buffer, so that they run the same math as the others. */
INLINE vcomplex load_some(lw_dtype type, const char *from, size_t count)
{
    if (__builtin_expect(count == LANES, 1))
        return load_as(type, from);
    vf buffer[2] = {splat(0), splat(0)};
    size_t size = count * (size_t)lw_size_of(type);
    bool second = LANES * (size_t)lw_size_of(type) > sizeof(vf) && size > sizeof(vf);
    copy_to_vector(buffer, from, second ? sizeof(vf) : size);
    if (second)
        copy_to_vector(buffer + 1, from + sizeof(vf), size - sizeof(vf));
    return load_as(type, (const char *)buffer);
}

/* Zero is rare to many functions, or raises a flag that is slow to clear. This fills the lanes past the
 * count with the first. */
INLINE vf padded(vf x, size_t count)
{
    static const word PADDING[2 * LANES] = {[LANES... 2 * LANES - 1] = ~(word)0};
    real first;
    memcpy(&first, &x, sizeof first);
    return from_bits(bits_of(x) | (bits_of(splat(first)) & bits_of(load(PADDING + LANES - count))));
}

INLINE void store_some(lw_dtype type, char *to, outcome y, size_t count)
{
    if (__builtin_expect(count == LANES, 1)) {
        store_as(type, to, y);
        return;
    }
    vf buffer[2] = {splat(0), splat(0)};
    store_as(type, (char *)buffer, y);
    size_t size = count * (size_t)lw_size_of(type);
    bool second = LANES * (size_t)lw_size_of(type) > sizeof(vf) && size > sizeof(vf);
    if (LANES * (size_t)lw_size_of(type) < sizeof(vf))
        copy_from_part(to, buffer, LANES * (size_t)lw_size_of(type), size);
    else
        copy_from_vector(to, buffer, second ? sizeof(vf) : size);
    if (second)
        copy_from_vector(to + sizeof(vf), buffer + 1, size - sizeof(vf));
}

/* Runs the careful copy from element i until rare lanes have stopped coming, and says how far it
 * got. Data that is rare throughout thus pays for one copy, not both. */
INLINE size_t map_carefully(mapping m, char *out, const void *const *in, size_t i, size_t count,
                            lw_mode mode)
{
    /* The hurried copy takes over after this many vectors in a row that have no rare lane. If it
     * streams, it must also start on a cache line. With one lane there is no hurried copy. */
    const int enough_ordinary = 2 * INTERLEAVE;
    const uintptr_t alignment = mode & LW_STREAMING ? LINE : 1;
    const char *from[LW_MAX_ARITY];
    UNROLLED
    for (int a = 0; a < m.arity; a++)
        from[a] = in[a];
    for (int ordinary = 0; i < count; i += LANES) {
        char *to = out + i * (size_t)lw_size_of(m.out);
        if (LANES > 1 && ordinary >= enough_ordinary && !((uintptr_t)to & (alignment - 1)))
            break;
        size_t some = count - i < LANES ? count - i : LANES;
        vcomplex x[LW_MAX_ARITY];
        UNROLLED
        for (int a = 0; a < m.arity; a++)
            x[a] = load_some(
                m.in, from[a] + (i & lw_index_mask(mode, a)) * (size_t)lw_size_of(m.in), some);
        UNROLLED
        for (int a = 0; a < m.arity; a++)
            if (m.cost > 4 && !lw_is(m.in, LW_COMPLEXES) && __builtin_expect(some < LANES, 0))
                x[a].re = padded(x[a].re, some);
        guard g = new_guard(true, digits_in(m.in));
        store_some(m.out, to, apply(m, x, &g), some);
        ordinary = LANES == 1 || saw_rare(&g) ? 0 : ordinary + 1;
    }
    return i;
}

#ifdef PACKS_TRUTHS
enum { MOST_VECTORS = sizeof(real) }; /* in a block */
#else
enum { MOST_VECTORS = INTERLEAVE };
#endif

INLINE size_t vectors_in_block(mapping m)
{
#ifdef PACKS_TRUTHS
    if (m.out == LW_BOOL)
        return MOST_VECTORS;
#endif
    /* A long function has work enough in fewer vectors, and would run out of registers with more. */
    return lw_is(m.in, LW_COMPLEXES) || m.cost > 12 ? (INTERLEAVE + 1) / 2 : INTERLEAVE;
}

INLINE void store_block(lw_dtype type, char *to, const outcome *y, size_t vectors, bool streaming)
{
#ifdef PACKS_TRUTHS
    if (type == LW_BOOL) {
        vm truths[MOST_VECTORS];
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            truths[v] = y[v].truth;
        const vf bytes = packed_truths(truths);
        if (streaming)
            stream(to, &bytes, sizeof bytes);
        else
            store(to, bytes);
        return;
    }
#endif
    const size_t size = LANES * (size_t)lw_size_of(type);
    if (!streaming || vectors * size % sizeof(vf)) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            store_as(type, to + v * size, y[v]);
        return;
    }
    vf buffer[2 * INTERLEAVE];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        store_as(type, (char *)buffer + v * size, y[v]);
    /* A load that spanned several of those stores would have to wait for them to reach the cache. */
    const size_t piece = size < sizeof(vf) ? size : sizeof(vf);
    UNROLLED
    for (size_t i = 0; i < vectors * size; i += piece)
        stream(to + i, (const char *)buffer + i, piece);
}

/* Runs the hurried copy, on blocks of several vectors, up to the first rare lane or the tail. While
 * a staged function's last results drain, its first stage reads the last block again. */
INLINE size_t map_hurriedly(mapping m, char *out, const void *const *in, size_t start, size_t count,
                            lw_mode mode)
{
    const size_t vectors = vectors_in_block(m), block = vectors * LANES;
    const size_t end = count - (count - start) % block, in_size = (size_t)lw_size_of(m.in);
    if (LANES == 1 || start == end)
        return start;
    const char *from[LW_MAX_ARITY];
    UNROLLED
    for (int a = 0; a < m.arity; a++)
        from[a] = in[a];
    const char *const ahead = in[mode & LW_READS_FOR_OTHERS ? LW_MAX_ARITY : 0];
    const bool has_slow_divider = sizeof(vf) == LINE && lw_has_slow_divider;
    vf held[MOST_VECTORS][MOST_HELD] = {{splat(0)}};
    for (size_t i = start, reading = start;; i += block) {
        guard g = new_guard(false, digits_in(m.in));
        outcome y[MOST_VECTORS];
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            vcomplex x[LW_MAX_ARITY];
            UNROLLED
            for (int a = 0; a < m.arity; a++) {
                const size_t offset = ((reading & lw_index_mask(mode, a)) + v * LANES) * in_size;
                if (v * LANES * in_size % LINE == 0)
                    read_ahead((a || m.cost <= 3 ? from[a] : ahead) + offset);
                x[a] = load_as(m.in, from[a] + offset);
            }
            g.held = held[v];
            g.place = (int)v;
            g.has_slow_divider = has_slow_divider;
            g.held_count = g.lag = 0;
            y[v] = apply(m, x, &g);
        }
        const size_t lag = (size_t)g.lag * block;
        reading += lag && reading + block == end ? 0 : block;
        if (__builtin_expect(saw_rare(&g), 0))
            return i < start + lag ? start : i - lag;
        if (__builtin_expect(i < start + lag, 0))
            continue;
        store_block(m.out, out + (i - lag) * (size_t)lw_size_of(m.out), y, vectors,
                    mode & LW_STREAMING);
        if (i - lag + block == end)
            return end;
    }
}

/* Compilers may exchange two stores, which confuses the prefetchers. */
INLINE void store_in_order(lw_dtype type, char *to, const outcome *y, size_t vectors)
{
    const size_t together = type == LW_BOOL ? vectors : 1;
    UNROLLED
    for (size_t v = 0; v < vectors; v += together) {
        store_block(type, to + v * LANES * (size_t)lw_size_of(type), y + v, together, false);
        __asm__ volatile("" ::: "memory");
    }
}

/* The same as map_hurriedly for a short function of inputs in the cache, and for the tail too if it can.
 * Such a function is bound by its loads, and a prefetch counts as one. It reads a pattern from the start,
 * so both parts of a complex number must fall in the same bite. */
INLINE size_t map_nearby(mapping m, char *out, const void *const *in, size_t count, lw_mode mode)
{
    const size_t in_size = (size_t)lw_size_of(m.in), out_size = (size_t)lw_size_of(m.out);
    const size_t vectors =
        lw_fewer(vectors_in_block(m), (size_t)2 * LINE / LANES / lw_fewer(in_size, out_size));
    if (LANES == 1 || m.cost > 3 || count < vectors * LANES ||
        (mode & (LW_NEAR | LW_STREAMING)) != LW_NEAR)
        return 0;
    const char *from[LW_MAX_ARITY];
    UNROLLED
    for (int a = 0; a < m.arity; a++)
        from[a] = in[a];
    bites walk = first_bite(vectors * LANES, count, out, out_size, in, m.arity,
                            in_size > out_size ? in_size : out_size);
    do {
        guard g = new_guard(false, digits_in(m.in));
        outcome y[MOST_VECTORS];
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            vcomplex x[LW_MAX_ARITY];
            UNROLLED
            for (int a = 0; a < m.arity; a++)
                x[a] = load_as(m.in, from[a] + (place_in(mode, a, walk.at) + v * LANES) * in_size);
            y[v] = apply(m, x, &g);
        }
        if (__builtin_expect(saw_rare(&g), 0))
            break;
        store_in_order(m.out, out + walk.at * out_size, y, vectors);
    } while (next_bite(&walk));
    return walk.at;
}

INLINE void map(mapping m, lw_partial_kernel carefully, char *out, const void *const *in, size_t i,
                size_t count, lw_mode mode)
{
    /* A long run starts its blocks on the output's cache lines, unless the elements straddle them.
     */
    const size_t size = (size_t)lw_size_of(m.out), gap = -(uintptr_t)(out + i * size) % LINE;
    bool aligning =
        count - i >= (mode & LW_STREAMING ? 4U : 64U) * (size_t)LINE / size && gap % size == 0;
    const size_t head = i + (aligning ? gap / size : 0);
    while (i < head)
        i = carefully(out, in, i, head, mode);
    i = head;
    mode &= aligning ? ~0U : ~(lw_mode)LW_STREAMING;
    while (i < count) {
        i = map_hurriedly(m, out, in, i, count, mode);
        if (i < count)
            i = carefully(out, in, i, count, mode);
    }
}

#define MAP_KERNEL(name, ...)                                                                      \
    __attribute__((noinline)) static size_t name##_carefully(char *out, const void *const *in,     \
                                                             size_t i, size_t count, lw_mode mode) \
    {                                                                                              \
        return map_carefully((mapping){__VA_ARGS__}, out, in, i, count, mode);                     \
    }                                                                                              \
    __attribute__((noinline)) static void name##_at_length(void *out, const void *const *in,       \
                                                           size_t i, size_t count, lw_mode mode)   \
    {                                                                                              \
        map((mapping){__VA_ARGS__}, name##_carefully, out, in, i, count, mode);                    \
    }                                                                                              \
    static void name(void *out, const void *const *in, size_t count, lw_mode mode)                 \
    {                                                                                              \
        const size_t done = map_nearby((mapping){__VA_ARGS__}, out, in, count, mode);              \
        if (done && done == count)                                                                 \
            return;                                                                                \
        if (count - done <= (size_t)2 * INTERLEAVE * LANES)                                        \
            name##_carefully(out, in, done, count, mode);                                          \
        else                                                                                       \
            name##_at_length(out, in, done, count, mode);                                          \
    }

#endif
