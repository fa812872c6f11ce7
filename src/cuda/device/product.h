/* The kernel of the solo Product. The build preprocesses this into product.cuh.
 *
 * A block makes one tile of the result. It converts a *step* of terms of the tile's rows and columns into
 * shared memory at a time. Sixteen threads, one for each strand, form a crew, which keeps the sums of
 * ROWS by COLUMNS elements in registers. DOWN crews lie one below the other, and the rest side by side. */
#include "math/product.h"

#include "cuda/product_arguments.h"

struct I4 {
};
struct NONE { /* in place of the dtype of scales or offsets */
};

INLINE F32 fused(F32 a, F32 b, F32 c) { return fmaf(a, b, c); }
INLINE F64 fused(F64 a, F64 b, F64 c) { return fma(a, b, c); }

template <class To, class From> INLINE To converted(From x)
{
    care c = {true, false};
    return take<Cast, To>(c, x);
}

template <class Real, class Item>
INLINE Real item_at(as<Item>, const lw_gpu_matrix &m, int64_t line, int64_t t)
{
    return converted<Real>(*(const Item *)(m.data + line * m.pitch + t * m.stride));
}

template <class Real> INLINE Real item_at(as<I4>, const lw_gpu_matrix &m, int64_t line, int64_t t)
{
    const int64_t place = m.first + line * m.pitch + t * m.stride;
    const int nibble = (uint8_t)m.data[place >> 1] >> 4 * (int)(place & 1) & 15;
    return (Real)((nibble ^ 8) - 8);
}

template <class Real> INLINE Real item_at(as<NONE>, const lw_gpu_matrix &, int64_t, int64_t)
{
    return 0;
}

/* ALONG says that neighbouring threads should load neighbouring terms, and not neighbouring lines. */
template <class Item, bool ALONG, class Scale = NONE, class Offset = NONE> struct factor {
    /* Keeps the threads of a warp on different banks of shared memory. */
    static constexpr int MARGIN = LW_PRODUCT_STRANDS + !ALONG;

    template <class Real>
    INLINE Real scaled(as<NONE>, Real x, const lw_product_arguments &, int64_t, int64_t)
    {
        return x;
    }

    template <class Real, class Given>
    INLINE Real scaled(as<Given> scale, Real x, const lw_product_arguments &p, int64_t line,
                       int64_t t)
    {
        const uint32_t group = (uint32_t)(t / LW_LEAST_GROUP) / (uint32_t)p.group;
        return LW_DEQUANTISED(x, item_at<Real>(as<Offset>(), p.offsets, line, group),
                              item_at<Real>(scale, p.scales, line, group));
    }

    /* What lies beyond the last line or term is 0. */
    template <int LINES, int STEP, class Real>
    INLINE void load(Real (*to)[STEP + MARGIN], const lw_product_arguments &p,
                     const lw_gpu_matrix &m, int64_t first_line, int64_t count, int64_t first_term)
    {
        static_assert(LINES * STEP % THREADS == 0, "all threads load as many items");
#pragma unroll 4 /* more would take registers that other blocks could use */
        for (int turn = 0; turn < LINES * STEP / THREADS; turn++) {
            const int i = turn * THREADS + (int)threadIdx.x;
            const int own_line = ALONG ? i / STEP : i % LINES,
                      own_term = ALONG ? i % STEP : i / LINES;
            const int64_t line = first_line + own_line, t = first_term + own_term;
            Real x = 0;
            if (line < count && t < p.depth)
                x = scaled(as<Scale>(), item_at<Real>(as<Item>(), m, line, t), p, line, t);
            to[own_line][own_term] = x;
        }
    }
};

template <class Real, class A, class B, class Out, int ROWS, int COLUMNS, int DOWN, int STEP>
struct product {
    static constexpr int STRANDS = LW_PRODUCT_STRANDS, CREWS = THREADS / STRANDS,
                         ACROSS = CREWS / DOWN, HEIGHT = ROWS * DOWN, WIDTH = COLUMNS * ACROSS;

    union memory {
        struct {
            Real a[HEIGHT][STEP + A::MARGIN], b[WIDTH][STEP + B::MARGIN];
        } terms;
        Real strands[COLUMNS][CREWS][STRANDS + 1]; /* of one row of each crew */
    };

    INLINE int row_of(int crew, int r) { return r * DOWN + crew / ACROSS; }
    INLINE int column_of(int crew, int c) { return c * ACROSS + crew % ACROSS; }

    INLINE void take_step(Real (&sums)[ROWS][COLUMNS], const memory &shared)
    {
        const int crew = (int)threadIdx.x / STRANDS, strand = (int)threadIdx.x % STRANDS;
        UNROLLED
        for (int t = 0; t < STEP; t += STRANDS) {
            UNROLLED
            for (int i = 0; i < ROWS * COLUMNS; i++) {
                const int r = i / COLUMNS, c = i % COLUMNS;
                sums[r][c] = fused(shared.terms.a[row_of(crew, r)][t + strand],
                                   shared.terms.b[column_of(crew, c)][t + strand], sums[r][c]);
            }
        }
    }

    template <int GAP> INLINE Real sum_of_every(const Real *strands)
    {
        if constexpr (GAP == STRANDS)
            return *strands;
        else
            return sum_of_every<2 * GAP>(strands) + sum_of_every<2 * GAP>(strands + GAP);
    }

    /* Thread c * CREWS + crew keeps the totals of that crew's column c. */
    INLINE void join_strands(Real (&totals)[ROWS], const Real (&sums)[ROWS][COLUMNS],
                             memory &shared)
    {
        const int thread = (int)threadIdx.x;
        UNROLLED
        for (int r = 0; r < ROWS; r++) {
            UNROLLED
            for (int c = 0; c < COLUMNS; c++)
                shared.strands[c][thread / STRANDS][thread % STRANDS] = sums[r][c];
            __syncthreads();
            if (thread < COLUMNS * CREWS)
                totals[r] += sum_of_every<1>(shared.strands[thread / CREWS][thread % CREWS]);
            __syncthreads();
        }
    }

    INLINE void run(const lw_product_arguments &p)
    {
        __shared__ memory shared;
        uint32_t rest = blockIdx.x;
        const int64_t row = (int64_t)(rest % (uint32_t)p.row_tiles) * HEIGHT;
        rest /= (uint32_t)p.row_tiles;
        const int64_t column = (int64_t)(rest % (uint32_t)p.column_tiles) * WIDTH;
        rest /= (uint32_t)p.column_tiles;
        lw_gpu_matrix a = p.a, b = p.b, out = p.out;
        for (int axis = 0; axis < p.batch_rank; rest /= (uint32_t)p.batch[axis++].count) {
            const int64_t index = rest % (uint32_t)p.batch[axis].count;
            a.data += index * p.batch[axis].a;
            b.data += index * p.batch[axis].b;
            out.data += index * p.batch[axis].out;
        }

        Real totals[ROWS] = {};
        for (int64_t block = 0; block < p.depth; block += LW_PRODUCT_BLOCK) {
            Real sums[ROWS][COLUMNS] = {};
            for (int64_t t = block; t < block + LW_PRODUCT_BLOCK && t < p.depth; t += STEP) {
                A::template load<HEIGHT, STEP>(shared.terms.a, p, a, row, p.rows, t);
                B::template load<WIDTH, STEP>(shared.terms.b, p, b, column, p.columns, t);
                __syncthreads();
                take_step(sums, shared);
                __syncthreads();
            }
            join_strands(totals, sums, shared);
        }

        const int crew = (int)threadIdx.x % CREWS, c = (int)threadIdx.x / CREWS;
        const int64_t j = column + column_of(crew, c);
        UNROLLED
        for (int r = 0; r < ROWS; r++) {
            const int64_t i = row + row_of(crew, r);
            if (c < COLUMNS && i < p.rows && j < p.columns)
                *(Out *)(out.data + i * out.pitch + j * out.stride) = converted<Out>(totals[r]);
        }
    }
};
