/* Attention, a block of keys at a time, so that only a tile of scores ever exists.
 *
 * Order   All is in f32. A score is a chain of FMAs along the query, and one more for the scale and the
 *         bias. Blocks start at key 0. Each query keeps its *peak*, the highest score so far; a key's
 *         *weight* is e^(score - peak). A block's weighted values are a chain of FMAs from key to key, and
 *         its weights are added in 16 strands. One FMA then joins each to the sums so far, while it
 *         scales those down to the new peak. Nothing here depends on another query.
 * Hiding  A key whose bias is -inf is *hidden*. Its weight is 0 whatever its score, and it adds 0
 *         whatever its value. So leaving it out changes no bit, and hidden blocks are never read. */
#include <float.h>

#include "cpu/attender.h"
#include "cpu/kernels/map.h"
#include "cpu/scratch.h"
#include "math/exp.h"

enum {
    KEYS = LW_KEYS_IN_BLOCK,
    TILE = LW_QUERIES_IN_TILE,
    STRANDS = 16,
    HALF_SIZE = 2,
    /* Vectors in a row of a tile. AVX2 has 16 registers, and the others 32. */
    TILE_VECTORS = LANES == 8 ? 2 : 4,
    COLUMN_UNIT = 32 /* the rows of a product are padded to a multiple of this */
};

/* One query's sums so far, and what it sees of the block. */
typedef struct {
    _Alignas(LINE) float totals[STRANDS]; /* of the weights */
    const float *biases;
    float peak;
    int reach; /* the block's keys from this one on are hidden */
} progress;

/* The scratch memory. Rows of `length` elements are padded to `pitch`. */
typedef struct {
    int64_t pitch;
    progress *progress;
    float *queries, *sums, *biases; /* a row for each query */
    float *keys, *values;           /* of the block: a column for each key, and a row */
    float *weights, *terms;         /* a row for each query of the tile */
    char *halves;                   /* 16-bit elements on their way to or from f32 */
    size_t size;
} workspace;

/* Without scratch memory, it only adds up the size. */
static void *take(workspace *w, char *scratch, int64_t count, size_t item_size)
{
    char *start = scratch ? scratch + w->size : NULL;
    w->size += lw_whole_lines((size_t)count * item_size);
    return start;
}

static workspace lay_out(int count, int64_t length, char *scratch)
{
    workspace w = {.pitch = lw_round_up(length, COLUMN_UNIT)};
    w.progress = take(&w, scratch, count, sizeof(progress));
    w.queries = take(&w, scratch, count * w.pitch, sizeof(float));
    w.sums = take(&w, scratch, count * w.pitch, sizeof(float));
    w.biases = take(&w, scratch, (int64_t)count * KEYS, sizeof(float));
    w.keys = take(&w, scratch, length * KEYS, sizeof(float));
    w.values = take(&w, scratch, KEYS * w.pitch, sizeof(float));
    w.weights = take(&w, scratch, (int64_t)TILE * KEYS, sizeof(float));
    w.terms = take(&w, scratch, TILE * w.pitch, sizeof(float));
    w.halves = take(&w, scratch, length * KEYS, HALF_SIZE);
    return w;
}

static size_t scratch_size(int count, int64_t length) { return lay_out(count, length, NULL).size; }

/* Loading */

/* Converts rows to f32, as the products do. */
static void widen(const lw_queries *q, const workspace *w, float *to, int64_t pitch, lw_area from,
                  int64_t width, int64_t height)
{
    if (from.stride != HALF_SIZE) {
        const lw_area dense = {w->halves, HALF_SIZE, width * HALF_SIZE};
        IN_THIS_ISA(lw_move)(&dense, &from, width, height, HALF_SIZE);
        from = dense;
    }
    const lw_slab rows = {from.data, q->type, height, width, .pitch = from.pitch};
    q->multiplier->widen((char *)to, pitch * (int64_t)sizeof *to, &rows);
}

/* It may take in a few hidden keys too. */
static int reach_of(const float *biases, int count)
{
    int end = (count + LANES - 1) / LANES * LANES;
    while (end && !any(ne(load(biases + end - LANES), splat(-INFINITY))))
        end -= LANES;
    return end < count ? end : count;
}

/* Returns the farthest reach. Heads that have the same biases in memory share one copy. */
static int load_biases(const lw_queries *q, const workspace *w, int64_t first_key)
{
    const int count = (int)lw_at_most(q->key_count - first_key, KEYS);
    int farthest = 0;
    float *biases = w->biases;
    for (int row = 0; row < q->count; row++) {
        progress *p = &w->progress[row];
        char *given = q->rows[row].biases;
        if (row && given == q->rows[row - 1].biases) {
            p->biases = p[-1].biases;
            p->reach = p[-1].reach;
            continue;
        }
        if (given)
            widen(q, w, biases, KEYS,
                  (lw_area){given + first_key * q->bias_stride, q->bias_stride, 0}, count, 1);
        else
            memset(biases, 0, KEYS * sizeof *biases);
        for (int key = count; key < KEYS; key++)
            biases[key] = -INFINITY;
        p->biases = biases;
        p->reach = reach_of(biases, count);
        farthest = p->reach > farthest ? p->reach : farthest;
        biases += KEYS;
    }
    return farthest;
}

/* One head's rows lie too far apart in a cache of all the heads for the processor's own prefetching. */
INLINE void read_rows_ahead(const lw_queries *q, lw_area rows, int64_t first_key, int count)
{
    const int64_t end = rows.stride == HALF_SIZE ? lw_at_most(first_key + count, q->key_count) : 0;
    for (int64_t key = first_key; key < end; key++)
        for (int64_t at = 0; at < q->length * HALF_SIZE; at += LINE)
            __builtin_prefetch(rows.data + key * rows.pitch + at);
}

static void load_block(const lw_queries *q, const workspace *w, int64_t first_key, int count)
{
    const lw_area keys = q->keys, values = q->values;
    const lw_area columns = {keys.data + first_key * keys.pitch, keys.pitch, keys.stride};
    const lw_area rows = {values.data + first_key * values.pitch, values.stride, values.pitch};
    /* With many tiles the wait hardly counts, and the next block would crowd out this one. */
    const bool reads_ahead = q->count <= 4 * TILE;
    const int ahead = reads_ahead && count == KEYS ? KEYS : 0;
    if (reads_ahead && !first_key) {
        read_rows_ahead(q, keys, 0, count);
        read_rows_ahead(q, values, 0, count);
    }
    widen(q, w, w->keys, KEYS, columns, count, q->length);
    read_rows_ahead(q, keys, first_key + KEYS, ahead);
    widen(q, w, w->values, w->pitch, rows, q->length, count);
    read_rows_ahead(q, values, first_key + KEYS, ahead);
}

/* Products */

/* c = a b. The rows of b and c have one pitch, and a multiple of COLUMN_UNIT columns. */
typedef struct {
    float *c;
    const float *a, *b;
    int64_t a_pitch, pitch, depth, columns;
} product;

INLINE void multiply_tile(const product *p, int64_t column, int rows, int vectors)
{
    vf sums[TILE][TILE_VECTORS];
    UNROLLED
    for (int row = 0; row < rows; row++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[row][v] = splat(0);
    }
    for (int64_t i = 0; i < p->depth; i++) {
        vf b[TILE_VECTORS];
        UNROLLED
        for (ptrdiff_t v = 0; v < vectors; v++)
            b[v] = load(p->b + i * p->pitch + column + v * LANES);
        UNROLLED
        for (int row = 0; row < rows; row++) {
            const vf a = splat(p->a[row * p->a_pitch + i]);
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[row][v] = mad(a, b[v], sums[row][v]);
        }
    }
    float *const c = p->c + column;
    const int64_t pitch = p->pitch;
    UNROLLED
    for (int row = 0; row < rows; row++) {
        UNROLLED
        for (ptrdiff_t v = 0; v < vectors; v++)
            store(c + row * pitch + v * LANES, sums[row][v]);
    }
}

INLINE void multiply_rows(const product *p, int rows)
{
    enum { WIDTH = TILE_VECTORS * LANES };
    int64_t column = 0;
    for (; column + WIDTH <= p->columns; column += WIDTH)
        multiply_tile(p, column, rows, TILE_VECTORS);
    if ((int)WIDTH > COLUMN_UNIT && column < p->columns)
        multiply_tile(p, column, rows, TILE_VECTORS / 2);
}

static void multiply(const product *p, int rows)
{
    switch (rows) {
    case 1: multiply_rows(p, 1); break;
    case 2: multiply_rows(p, 2); break;
    case 3: multiply_rows(p, 3); break;
    case 4: multiply_rows(p, 4); break;
    case 5: multiply_rows(p, 5); break;
    default: multiply_rows(p, TILE); break;
    }
}

/* Softmax */

/* e^gap, for a gap that is not above 0. It is 0 where it would be all but subnormal, and so slow. */
INLINE vf weight_of(vf gap)
{
    const vf lowest = splat(-86);
    guard hurried = new_guard(false, digits_in(LW_F32));
    return pick(lt(gap, lowest), splat(0), exp_real(greater(lowest, gap), &hurried));
}

INLINE float first_lane(vf x)
{
    float lanes[LANES];
    store(lanes, x);
    return lanes[0];
}

/* Of lanes that hold no NaN. */
INLINE float highest_lane(vf x)
{
    float lanes[LANES];
    store(lanes, x);
    UNROLLED
    for (int half = LANES / 2; half; half /= 2) {
        UNROLLED
        for (int i = 0; i < half; i++)
            lanes[i] = lanes[i + half] > lanes[i] ? lanes[i + half] : lanes[i];
    }
    return lanes[0];
}

/* Turns one query's dot products into scores. Returns the highest that is not NaN, or the peak. */
INLINE float find_scores(const progress *p, float *row, float scale)
{
    vf highest = splat(p->peak);
    for (int key = 0; key < KEYS; key += LANES) {
        const vf bias = load(p->biases + key);
        const vf score =
            pick(eq(bias, splat(-INFINITY)), bias, mad(load(row + key), splat(scale), bias));
        store(row + key, score);
        highest = greater(score, highest);
    }
    return any(lt(splat(p->peak), highest)) ? highest_lane(highest) : p->peak;
}

/* Turns the scores into weights, and adds those up. */
INLINE void find_weights(progress *p, float *row, float decay)
{
    const vf peak = splat(p->peak);
    for (int strand = 0; strand < STRANDS; strand += LANES) {
        vf total = splat(0);
        UNROLLED
        for (int key = 0; key < KEYS; key += STRANDS) {
            const vf weight = weight_of(load(row + key + strand) - peak);
            store(row + key + strand, weight);
            total = key ? total + weight : weight;
        }
        store(p->totals + strand, mad(load(p->totals + strand), splat(decay), total));
    }
}

/* One vector of a query's weighted values, without the NaN that 0 times a hidden value may be. */
__attribute__((noinline, cold)) static vf weigh_visible(const progress *p, const float *weights,
                                                        const float *values, int64_t pitch)
{
    vf sum = splat(0);
    for (int key = 0; key < p->reach; key++)
        if (p->biases[key] != -INFINITY)
            sum = mad(splat(weights[key]), load(values + key * pitch), sum);
    return sum;
}

static void attend_tile(const lw_queries *q, const workspace *w, int first, int rows)
{
    progress *const p = w->progress + first;
    const int64_t pitch = w->pitch;
    int reach = 0;
    for (int row = 0; row < rows; row++)
        reach = p[row].reach > reach ? p[row].reach : reach;
    if (!reach)
        return;

    const float *queries = w->queries + first * pitch;
    const int64_t columns = lw_round_up(reach, COLUMN_UNIT);
    multiply(&(product){w->weights, queries, w->keys, pitch, KEYS, q->length, columns}, rows);
    float decays[TILE];
    for (ptrdiff_t row = 0; row < rows; row++) {
        const float peak = find_scores(&p[row], w->weights + row * KEYS, q->scale);
        decays[row] = peak > p[row].peak ? first_lane(weight_of(splat(p[row].peak - peak))) : 1;
        p[row].peak = peak;
    }
    for (ptrdiff_t row = 0; row < rows; row++)
        find_weights(&p[row], w->weights + row * KEYS, decays[row]);

    multiply(&(product){w->terms, w->weights, w->values, KEYS, pitch, reach, pitch}, rows);
    for (ptrdiff_t row = 0; row < rows; row++) {
        float *sums = w->sums + (first + row) * pitch;
        const float *terms = w->terms + row * pitch;
        for (int64_t i = 0; i < pitch; i += LANES) {
            vf term = load(terms + i);
            if (any(is_nan(term)))
                term = weigh_visible(&p[row], w->weights + row * KEYS, w->values + i, pitch);
            store(sums + i, mad(load(sums + i), splat(decays[row]), term));
        }
    }
}

static void start(const lw_queries *q, const workspace *w)
{
    for (int row = 0; row < q->count; row++) {
        widen(q, w, w->queries + row * w->pitch, w->pitch,
              (lw_area){q->rows[row].query, q->query_stride, 0}, q->length, 1);
        w->progress[row] = (progress){.peak = -FLT_MAX}; /* so that no gap is -inf less -inf */
    }
    memset(w->sums, 0, (size_t)(q->count * w->pitch) * sizeof *w->sums);
    /* No result depends on the padding, but what it holds could slow the products. */
    if (q->length < w->pitch)
        memset(w->values, 0, (size_t)(KEYS * w->pitch) * sizeof *w->values);
}

static void finish(const lw_queries *q, const workspace *w, int row)
{
    float *totals = w->progress[row].totals;
    UNROLLED
    for (int half = STRANDS / 2; half; half /= 2) {
        UNROLLED
        for (int i = 0; i < half; i++)
            totals[i] += totals[i + half];
    }
    const vf total = splat(totals[0] == 0 ? 1 : totals[0]);
    const lw_area result = {q->rows[row].result, q->result_stride, 0};
    char *to = result.stride == HALF_SIZE ? result.data : w->halves;
    for (int64_t i = 0; i < q->length; i += LANES) {
        /* The sign of a sum that is 0 could tell whether a hidden key was left out. */
        const vf mean = (load(w->sums + row * w->pitch + i) + splat(0)) / total;
        const size_t some = (size_t)lw_at_most(q->length - i, LANES);
        if (q->type == LW_F16)
            store_some(LW_F16, to + i * HALF_SIZE, as_real(mean), some);
        else
            store_some(LW_BF16, to + i * HALF_SIZE, as_real(with_short_nan(mean)), some);
    }
    if (to != result.data)
        IN_THIS_ISA(lw_move)(&result, &(lw_area){to, HALF_SIZE, 0}, q->length, 1, HALF_SIZE);
}

__attribute__((nonnull)) static void attend(const lw_queries *q, char *scratch)
{
    const workspace w = lay_out(q->count, q->length, scratch);
    start(q, &w);
    for (int64_t key = 0; key < q->key_count; key += KEYS) {
        const int reach = load_biases(q, &w, key);
        if (!reach)
            continue;
        load_block(q, &w, key, reach);
        for (int row = 0; row < q->count; row += TILE)
            attend_tile(q, &w, row, (int)lw_at_most(q->count - row, TILE));
    }
    for (int row = 0; row < q->count; row++)
        finish(q, &w, row);
}

const lw_attender IN_THIS_ISA(lw_attender) = {scratch_size, attend};
