/* What the loops of the folds of floats share. */
#ifndef LW_CPU_KERNELS_FOLDING_H
#define LW_CPU_KERNELS_FOLDING_H

#include "cpu/kernels/map.h"
#include "math/folds.h"

/* All of this is known at compile time. */
typedef struct {
    partial (*start)(void);
    partial (*take)(partial p, term t, bool paired);
    partial (*join)(partial p, partial q, bool paired);
    vcomplex (*finish)(partial p, vf length, bool paired);
    lw_fold fold;
    lw_dtype type;
} folding;

enum {
    COLUMNS = 4,
    MOST_LINES = 4,
    MOST_VECTORS_ALONG = LW_STRANDS / LANES > 4 ? LW_STRANDS / LANES : 4
};

INLINE bool is_paired(folding f) { return f.type == LW_F64; }
INLINE bool is_extreme(folding f)
{
    return f.fold == LW_FOLD_Max || f.fold == LW_FOLD_Min || f.fold == LW_FOLD_Peak;
}
INLINE bool deviates(folding f) { return f.fold == LW_FOLD_Offset || f.fold == LW_FOLD_Squares; }
INLINE bool is_index(folding f) { return f.fold == LW_FOLD_ArgMax || f.fold == LW_FOLD_ArgMin; }

INLINE bool has_two_parts(folding f)
{
    return !is_extreme(f) && (is_paired(f) || is_index(f) || f.fold == LW_FOLD_Prod);
}

INLINE vf lane_numbers(void)
{
    static const real NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(NUMBERS);
}

INLINE partial load_partial(folding f, lw_partials from, int64_t i)
{
    const size_t at = (size_t)i * sizeof(real);
    return (partial){load(from.a + at), has_two_parts(f) ? load(from.b + at) : splat(0)};
}

INLINE void store_partial(folding f, lw_partials to, int64_t i, partial p)
{
    store(to.a + (size_t)i * sizeof(real), p.a);
    if (has_two_parts(f))
        store(to.b + (size_t)i * sizeof(real), p.b);
}

INLINE partial repeated_partial(folding f, lw_partials from, int64_t i)
{
    return (partial){splat(((const real *)from.a)[i]),
                     splat(has_two_parts(f) ? ((const real *)from.b)[i] : 0)};
}

#if LANES_ARE_VECTORS
INLINE real first_lane(vf x) { return x[0]; }
#else
INLINE real first_lane(vf x) { return x; }
#endif

INLINE void store_first_lane(folding f, lw_partials to, int64_t i, partial p)
{
    ((real *)to.a)[i] = first_lane(p.a);
    if (has_two_parts(f))
        ((real *)to.b)[i] = first_lane(p.b);
}

INLINE vcomplex load_elements(folding f, const char *line, int64_t i, int64_t count)
{
    const vcomplex x = load_some(f.type, line + i * lw_size_of(f.type), (size_t)count);
    return f.type == LW_C128 ? (vcomplex){in_memory_order(x.re), in_memory_order(x.im)} : x;
}

INLINE void store_elements(lw_dtype type, char *line, int64_t i, vcomplex y, int64_t count)
{
    if (type == LW_C128)
        y = (vcomplex){in_pair_order(y.re), in_pair_order(y.im)};
    store_some(type, line + i * lw_size_of(type), as_complex(y), (size_t)count);
}

/* Only the first `count` lanes take anything. */
INLINE partial take_some(folding f, partial p, term t, int64_t count)
{
    const partial taken = f.take(p, t, is_paired(f));
    const vm inside = lt(lane_numbers(), splat((real)count));
    return (partial){pick(inside, taken.a, p.a), pick(inside, taken.b, p.b)};
}

/* Lane i gets lane i ^ distance. Compilers make one shuffle of this. */
INLINE vf exchanged(vf x, int distance)
{
#if LANES_ARE_VECTORS
    vf y = x;
    UNROLLED
    for (int i = 0; i < LANES; i++)
        y[i] = x[i ^ distance];
    return y;
#else
    return (void)distance, x;
#endif
}

INLINE bool is_real_product(folding f) { return f.fold == LW_FOLD_Prod && f.type != LW_C128; }

/* Among many others a plain sum has time for the multipliers, and leaves the adders to widen. */
INLINE partial take_one(folding f, partial p, term t, bool among_many)
{
    if (LANES > 1 && among_many && !is_paired(f) &&
        (f.fold == LW_FOLD_Sum || f.fold == LW_FOLD_Mean))
        return (partial){mad(t.x.re, splat(1), p.a), p.b};
    return f.take(p, t, is_paired(f));
}

#if LANE_BITS == 64
INLINE folding hurried(folding f)
{
    f.take = hurried_prod_take;
    return f;
}
#endif

#endif
