/* What the kernels of the matrix products share. */
#ifndef LW_CPU_KERNELS_MULTIPLYING_H
#define LW_CPU_KERNELS_MULTIPLYING_H

#include "cpu/kernels/unit.h"
#include "cpu/multiplier.h"
#include "lanes/factors.h"

enum {
    STRANDS = LW_PRODUCT_STRANDS,
    PARTS = STRANDS / LANES, /* vectors that hold one term of every strand */
#if defined(LANES_AVX512) || defined(LANES_NEON)
    REGISTERS = 32,
#else
    REGISTERS = 16,
#endif
    TILE_HEIGHT = REGISTERS / 4,
    TILE_VECTORS = 3,
    TILE_WIDTH = TILE_VECTORS * LANES
};

/* Unrolling gains little for single lanes, and would take long to compile. */
#if LANES_ARE_VECTORS && !defined(SANITIZED)
#define IN_REGISTERS UNROLLED
#else
#define IN_REGISTERS _Pragma("GCC unroll 1")
#endif

#define IN_THIS_UNIT(name) LW_JOIN(BY_PRECISION(name##_32_, name##_64_), ISA)
void IN_THIS_UNIT(lw_dots)(lw_totals totals, const lw_slab *rows, const lw_slab *columns);
void IN_THIS_UNIT(lw_axpy)(lw_totals totals, const lw_slab *rows, const lw_slab *terms, char *room);
void IN_THIS_UNIT(lw_pack_along)(lw_panels to, const lw_slab *lines);
void IN_THIS_UNIT(lw_pack_across)(lw_panels to, const lw_slab *terms);
void IN_THIS_UNIT(lw_tiles)(lw_totals totals, lw_panels rows, lw_panels columns);

/* Calls the function with the dtype as a constant first argument. */
#if LANE_BITS == 32
#define FOR_FLOATS(type, function, ...)     \
    do {                                    \
        if ((type) == LW_F32)               \
            function(LW_F32, __VA_ARGS__);  \
        else if ((type) == LW_F16)          \
            function(LW_F16, __VA_ARGS__);  \
        else                                \
            function(LW_BF16, __VA_ARGS__); \
    } while (0)
#else
#define FOR_FLOATS(type, function, ...) ((void)(type), function(LW_F64, __VA_ARGS__))
#endif

INLINE int64_t bytes_of(lw_dtype type, int64_t items)
{
    return type == LW_INT4 ? items >> 1 : items * lw_size_of(type);
}

INLINE vf load_floats(lw_dtype type, const void *from)
{
#if LANE_BITS == 32
    if (type != LW_F32)
        return type == LW_F16 ? load_f16(from) : from_bits(load_upper_halves(from));
#endif
    (void)type;
    return load(from);
}

/* The items of a line from `first` on, and zeros beyond its length. */
INLINE vf load_within(lw_dtype type, const char *line, int64_t first, int64_t length)
{
    if (first + LANES <= length)
        return load_floats(type, line + bytes_of(type, first));
    if (first >= length)
        return splat(0);
    vf some;
    copy_to_vector(&some, line + bytes_of(type, first), (size_t)bytes_of(type, length - first));
    return load_floats(type, &some);
}

/* The same out of line, and zeros beyond the last line. */
static __attribute__((noinline, unused)) vf load_at_edge(const lw_slab *lines, int64_t line,
                                                         int64_t t)
{
    vf x = splat(0);
    if (line < lines->count)
        FOR_FLOATS(lines->type, x = load_within, lines->data + line * lines->pitch, t,
                   lines->length);
    return x;
}

/* To those of a row's totals from `first` on that lie within its length. */
INLINE void add_to_totals(lw_totals totals, int64_t row, int64_t first, int64_t length, vf sums)
{
    char *line = totals.data + row * totals.pitch, *at = line + first * (int64_t)sizeof(real);
    sums += totals.fresh ? splat(0) : load_within(LANE_TYPE, line, first, length);
    if (first + LANES <= length)
        store(at, sums);
    else
        copy_from_vector(at, &sums, (size_t)(length - first) * sizeof(real));
}

/* The first steps of joining strands, for as many as are a whole number of vectors apart. */
INLINE vf add_halves(vf *x, int count)
{
    IN_REGISTERS
    for (int round = 1; round <= __builtin_ctz((unsigned)count); round++) {
        const int half = count >> round;
        IN_REGISTERS
        for (int i = 0; i < half; i++)
            x[i] += x[i + half];
    }
    return x[0];
}

#endif
