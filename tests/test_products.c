/* Matrix products against a plain model of docs/products.md, bit for bit, and against exact sums. */
#include <stdlib.h>

#include "l0/products.h"
#include "support/testing.h"

#define ANY_OF(g, ...) (int64_t[]){__VA_ARGS__}[random_below(g, COUNT(((int64_t[]){__VA_ARGS__})))]

static double fused(bool in_f64, double a, double b, double c)
{
    return in_f64 ? fma(a, b, c) : (double)fmaf((float)a, (float)b, (float)c);
}

/* b's terms are `stride` apart. */
static double model(bool in_f64, const double *a, const double *b, int64_t stride, int64_t k)
{
    double total = 0;
    for (int64_t first = 0; first < k; first += 1024) {
        double strands[16] = {0};
        for (int64_t t = first; t < k && t < first + 1024; t++)
            strands[t % 16] = fused(in_f64, a[t], b[t * stride], strands[t % 16]);
        for (int half = 8; half; half /= 2)
            for (int s = 0; s < half; s++)
                strands[s] = fused(in_f64, 1, strands[s + half], strands[s]);
        total = fused(in_f64, 1, strands[0], total);
    }
    return total;
}

/* The model's product of row-major arrays [batch, m, k] and [batch, k, n]. */
static view expected_product(int type, shape s, int64_t k, const double *a, const double *b)
{
    view y = dense_view(type, s);
    const int64_t m = s.dims[s.rank - 2], n = s.dims[s.rank - 1];
    for (int64_t i = 0; i < y.count; i++) {
        const double *column = b + i / (m * n) * k * n + i % n;
        put(type, y.data, (size_t)i,
            (number){model(type == T_F64, a + i / n * k, column, n, k), 0});
    }
    return y;
}

/* Dense, or with its last two axes exchanged in memory, or at times in any layout. */
static view matrix(generator *g, int type, shape s)
{
    if (!random_below(g, 4))
        return random_view(g, type, s, false);
    view v = dense_view(type, s);
    if (random_below(g, 2)) {
        v.strides[s.rank - 2] = 1;
        v.strides[s.rank - 1] = s.dims[s.rank - 2];
        aclInitTensor(v.tensor, s.dims, (uint64_t)s.rank, FORMATS[type].acl, v.strides, 0,
                      ACL_FORMAT_ND, NULL, 0, NULL);
    }
    return v;
}

/* Fills the view, with an infinity at times, and returns its values as they broadcast to a shape. */
static double *filled(generator *g, const view *v, shape over, double size)
{
    const int64_t odd = random_below(g, 8) ? -1 : random_below(g, v->count);
    for (int64_t i = 0; i < v->count; i++)
        put(v->type, element_at(v, v->shape, i), 0,
            (number){i == odd ? INFINITY : (random_unit(g) - 0.5) * size, 0});
    double *values = allocate((size_t)count_of(over) * sizeof *values);
    for (int64_t i = 0; i < count_of(over); i++)
        values[i] = (double)get(v->type, element_at(v, over, i), 0).re;
    return values;
}

static aclnnStatus multiply(const view *a, const view *b, const view *y)
{
    aclOpExecutor *e = lwBegin();
    const lwValue left = lwContiguous(e, a->tensor), right = lwContiguous(e, b->tensor);
    lwViewCopy(lwMatmul(y->type == T_F32 ? lwCast(left, ACL_FLOAT) : left, right), y->tensor);
    return run_chain(e);
}

static void compare_floats(generator *g, int64_t batch, int64_t m, int64_t k, int64_t n)
{
    const int type = (int)ANY_OF(g, T_F16, T_BF16, T_F32, T_F32, T_F32, T_F64);
    view a = matrix(g, type == T_F32 ? (int)ANY_OF(g, T_F16, T_BF16, T_F32, T_F32) : type,
                    SHAPE(batch, m, k));
    view b = matrix(g, type == T_F32 ? (int)ANY_OF(g, T_F16, T_BF16, T_F32) : type,
                    SHAPE(ANY_OF(g, batch, 1), k, n));
    double *left = filled(g, &a, a.shape, 4), *right = filled(g, &b, SHAPE(batch, k, n), 4);
    view expected = expected_product(type, SHAPE(batch, m, n), k, left, right);
    for (int isa = 0; isa < isa_count(); isa++) {
        view y = matrix(g, type, expected.shape);
        use_isa(isa);
        assert_ok(lwSetThreads((int32_t)ANY_OF(g, 1, 2, 5)));
        assert_ok(multiply(&a, &b, &y));
        assert_same(&y, &expected, "%d of %d by %d by %d on %s", (int)batch, (int)m, (int)k, (int)n,
                    lwGetIsa());
        assert_true(gaps_are_untouched(&y));
        drop(&y);
    }
    DROP(&a, &b, &expected);
    free(left);
    free(right);
}

TEST(floats_follow_the_order_in_any_layout)
{
    generator g = {1};
    for (int round = 0; round < 400; round++) {
        const int64_t batch = ANY_OF(&g, 1, 1, 1, 3), m = ANY_OF(&g, 1, 2, 3, 7, 13, 25, 32, 41),
                      k = ANY_OF(&g, 1, 2, 3, 7, 9, 16, 17, 48, 100, 217),
                      n = ANY_OF(&g, 1, 3, 16, 27, 48, 61, 101);
        compare_floats(&g, batch, m, k, n);
    }
}

/* Past the lengths at which the work is cut: into blocks, bands and swaths, and among threads. */
TEST(long_sides_follow_it_too)
{
    const int64_t sizes[][3] = {{1, 2100, 35},  {6, 1025, 19},  {34, 1060, 35},
                                {2, 17500, 3},  {1, 9, 16500},  {2, 20, 4200},
                                {1050, 18, 40}, {37, 33, 1200}, {33, 600, 200}};
    generator g = {2};
    for (size_t i = 0; i < 4 * COUNT(sizes); i++)
        compare_floats(&g, 1, sizes[i / 4][0], sizes[i / 4][1], sizes[i / 4][2]);
}

/* Random weights [k, n] of 4 or 8 bits: along k, along n, with gaps, or backwards. The storage omits the offset. */
static aclTensor *quantised(generator *g, int bits, int64_t k, int64_t n, char **memory,
                            double *values)
{
    const int64_t layouts[][2] = {{1, k}, {1, k}, {1, k}, {n, 1}, {2, 2 * k + 1}, {-n, 1}, {-1, k}};
    const int64_t *strides = layouts[random_below(g, COUNT(layouts))];
    const int64_t low = ANY_OF(g, 0, 0, 64, 3), reach = (k - 1) * llabs(strides[0]),
                  offset = low + (strides[0] < 0 ? reach : 0),
                  span = reach + (n - 1) * strides[1] + 1;
    *memory = allocate((size_t)((low + span) * bits + 7) / 8);
    for (int64_t i = 0; i < k * n; i++) {
        const int64_t bit = (offset + i / n * strides[0] + i % n * strides[1]) * bits;
        const int64_t weight = random_below(g, 1 << bits) - (1 << (bits - 1));
        ((uint8_t *)*memory)[bit / 8] |= (uint8_t)((weight & ((1 << bits) - 1)) << bit % 8);
        values[i] = (double)weight;
    }
    return aclCreateTensor((int64_t[]){k, n}, 2, bits == 4 ? ACL_INT4 : ACL_INT8, strides, offset,
                           ACL_FORMAT_ND, &span, 1, *memory);
}

/* The entry gives only f16 and bf16, whose rounding would hide the order. */
static aclnnStatus multiply_quantised(const view *x, aclTensor *weight, const view *scales,
                                      const view *offsets, int64_t group, const view *y)
{
    if (y->type != T_F32)
        return CALL(WeightQuantBatchMatmulV2, T(*x), HANDLE(weight), T(*scales),
                    HANDLE(offsets ? offsets->tensor : NULL), HANDLE(NULL), HANDLE(NULL),
                    HANDLE(NULL), {.integer = group}, T(*y));
    aclOpExecutor *chain = lwBegin(), *e = lw_executor_of(chain);
    const lw_weights weights = {lw_read_by_strides(e, weight, "weight"), weight,
                                lw_read(e, scales->tensor, "scales"),
                                offsets ? lw_read(e, offsets->tensor, "offsets") : LW_NONE, group};
    const int product = lw_quantised_matmul(e, lw_read(e, x->tensor, "x"), &weights, LW_F32);
    lwViewCopy((lwValue){chain, product}, y->tensor);
    return run_chain(chain);
}

static void compare_quantised(generator *g, int64_t m, int64_t k, int64_t n)
{
    const int type = (int)ANY_OF(g, T_F16, T_BF16), bits = (int)ANY_OF(g, 4, 8);
    const int64_t wanted = ANY_OF(g, 0, 32, 32, 32, 96), group = wanted > k ? 0 : wanted;
    const shape groups = SHAPE(group ? (k + group - 1) / group : 1, n);
    const bool has_offsets = !random_below(g, 4);
    view x = matrix(g, type, SHAPE(m, k)), scales = matrix(g, type, groups),
         offsets = matrix(g, type, groups);
    double *left = filled(g, &x, x.shape, 4), *scale = filled(g, &scales, groups, 0.1),
           *offset = filled(g, &offsets, groups, 0.01),
           *right = allocate((size_t)(k * n) * sizeof *right);
    char *memory = NULL;
    aclTensor *weight = quantised(g, bits, k, n, &memory, right);
    for (int64_t i = 0; i < k * n; i++) {
        const int64_t own = (group ? i / n / group : 0) * n + i % n;
        right[i] = ((float)right[i] + (has_offsets ? (float)offset[own] : 0)) * (float)scale[own];
    }
    view expected =
        expected_product((int)ANY_OF(g, type, T_F32, T_F32), SHAPE(m, n), k, left, right);
    for (int isa = 0; isa < isa_count(); isa++) {
        view y = matrix(g, expected.type, expected.shape);
        use_isa(isa);
        assert_ok(
            multiply_quantised(&x, weight, &scales, has_offsets ? &offsets : NULL, group, &y));
        assert_same(&y, &expected, "%d by %d by %d, int%d in groups of %d, on %s", (int)m, (int)k,
                    (int)n, bits, (int)group, lwGetIsa());
        drop(&y);
    }
    aclDestroyTensor(weight);
    DROP(&x, &scales, &offsets, &expected);
    void *arrays[] = {left, right, scale, offset, memory};
    for (size_t i = 0; i < COUNT(arrays); i++)
        free(arrays[i]);
}

TEST(quantised_weights_are_scaled_one_by_one)
{
    generator g = {3};
    for (int round = 0; round < 400; round++) {
        const int64_t m = ANY_OF(&g, 1, 1, 2, 7, 34), n = ANY_OF(&g, 1, 5, 16, 35, 50),
                      k = round % 8 ? ANY_OF(&g, 1, 32, 45, 64, 192, 200) : 1120;
        compare_quantised(&g, m, k, n);
    }
}

/* Small whole numbers add up exactly in every dtype but the 16-bit floats, or else wrap. */
TEST(every_dtype_gives_exact_sums)
{
    enum { M = 3, K = 37, N = 5 };
    generator g = {4};
    for (int type = 0; type < TYPES; type++) {
        view a = dense_view(type, SHAPE(M, K)), b = dense_view(type, SHAPE(K, N)),
             y = dense_view(type, SHAPE(M, N)), expected = dense_view(type, y.shape);
        const int64_t range = type == T_BOOL ? 2 : 9, imaginary = type >= T_C64 ? range : 1;
        for (view *v = &a; v; v = v == &a ? &b : NULL)
            for (size_t i = 0; i < (size_t)v->count; i++)
                put(type, v->data, i,
                    (number){i % 3 ? random_below(&g, range) : 0, random_below(&g, imaginary)});
        for (size_t i = 0; i < (size_t)M * N; i++) {
            number sum = {0, 0};
            for (size_t t = 0; t < K; t++) {
                const number p = get(type, a.data, i / N * K + t),
                             q = get(type, b.data, t * N + i % N);
                sum.re += p.re * q.re - p.im * q.im;
                sum.im += p.re * q.im + p.im * q.re;
            }
            put(type, expected.data, i, sum);
        }
        assert_ok(multiply(&a, &b, &y));
        assert_same(&y, &expected, "in %s", FORMATS[type].name);
        DROP(&a, &b, &y, &expected);
    }
}

TEST(a_product_of_halves_in_f32_is_no_widened_half)
{
    view a = VIEW_OF(T_F16, 1, 2), b = VIEW_OF(T_F16, 3, 4), y = dense_view(T_F16, NO_AXES);
    aclOpExecutor *e = lwBegin();
    const lwValue wide = lwCast(lwContiguous(e, a.tensor), ACL_FLOAT);
    lwViewCopy(lwMatmul(wide, lwContiguous(e, b.tensor)), y.tensor);
    assert_ok(run_chain(e));
    assert_holds(y, 11);
    DROP(&a, &b, &y);
}

TEST(a_weight_that_is_only_labelled_is_read_by_its_strides)
{
    view x = VIEW_OF(T_F32, 1, 10, 100), w = VIEW_OF(T_F16, 1, 2, 3, 4, 5, 6),
         y = dense_view(T_F32, SHAPE(2));
    const int64_t dims[] = {3, 2}, strides[] = {1, 3}, blocks[] = {1, 1, 16, 16};
    aclTensor *labelled = aclCreateTensor(dims, 2, ACL_FLOAT16, strides, 0, ACL_FORMAT_FRACTAL_NZ,
                                          &w.count, 1, w.data),
              *blocked = aclCreateTensor(dims, 2, ACL_FLOAT16, strides, 0, ACL_FORMAT_FRACTAL_NZ,
                                         blocks, 4, w.data);
    assert_ok(CALL(Matmul, T(x), HANDLE(labelled), T(y), {.integer = 1}));
    assert_holds(y, 321, 654);
    assert_refused(CALL(Matmul, T(x), HANDLE(blocked), T(y), {.integer = 1}),
                   ACLNN_ERR_PARAM_INVALID, "mat2 has the blocked format");
    assert_refused(CALL(TransMatmulWeight, HANDLE(labelled)), ACLNN_ERR_PARAM_INVALID, "format");
    aclDestroyTensor(labelled);
    aclDestroyTensor(blocked);
    DROP(&x, &w, &y);
}

TEST(a_repeatable_executor_follows_an_int4_weight_that_is_overwritten)
{
    view x = dense_view(T_F16, SHAPE(1, 32)), scales = VIEW_OF(T_F16, 1, 0.5);
    for (size_t t = 0; t < 32; t++)
        put(T_F16, x.data, t, (number){t % 2 ? 10 : 1, 0});
    view blocks[] = {dense_view(T_F16, SHAPE(16)), dense_view(T_F16, SHAPE(16))};
    memset(blocks[0].data, 0x21, 32);
    memset(blocks[1].data, 0xf3, 32);
    view y = view_into(&blocks[0], SHAPE(1, 2), (int64_t[]){2, 1}, 8);
    aclTensor *weight = aclCreateTensor((int64_t[]){32, 2}, 2, ACL_INT4, (int64_t[]){1, 32}, 0,
                                        ACL_FORMAT_ND, &(int64_t){64}, 1, blocks[0].data);
    aclOpExecutor *e = NULL;
    assert_ok(aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
        x.tensor, weight, scales.tensor, NULL, NULL, NULL, NULL, 0, y.tensor, &(uint64_t){0}, &e));
    assert_ok(aclSetAclOpExecutorRepeatable(e));
    assert_ok(aclnnWeightQuantBatchMatmulV2(NULL, 0, e, NULL));
    assert_holds(y, 16 * 21, 8 * 21);
    assert_ok(aclSetTensorAddr(e, 1, weight, blocks[1].data));
    assert_ok(aclnnWeightQuantBatchMatmulV2(NULL, 0, e, NULL));
    assert_holds(y, 16 * -7, 8 * -7);
    aclDestroyAclOpExecutor(e);
    aclDestroyTensor(weight);
    DROP(&x, &scales, &y, &blocks[0], &blocks[1]);
}

TEST(a_weights_size_counts_whole_blocks)
{
    aclIntArray *dims = aclCreateIntArray((int64_t[]){3, 17, 33}, 3),
                *empty = aclCreateIntArray((int64_t[]){16, 0}, 2);
    uint64_t size = 0;
    assert_ok(aclnnCalculateMatmulWeightSize(dims, &size));
    assert_int_equal(size, 3 * 32 * 48);
    assert_ok(aclnnCalculateMatmulWeightSizeV2(dims, ACL_FLOAT, &size));
    assert_int_equal(size, 3 * 32 * 64);
    assert_refused(aclnnCalculateMatmulWeightSize(empty, &size), ACLNN_ERR_PARAM_INVALID,
                   "tensorShape is [16, 0]");
    assert_refused(aclnnCalculateMatmulWeightSize(NULL, &size), ACLNN_ERR_PARAM_NULLPTR,
                   "tensorShape");
    assert_refused(aclnnCalculateMatmulWeightSizeV2(dims, ACL_INT8, NULL), ACLNN_ERR_PARAM_NULLPTR,
                   "weightTensorSize");
    aclDestroyIntArray(dims);
    aclDestroyIntArray(empty);
}

MAIN_ACROSS_ISAS(RUN(floats_follow_the_order_in_any_layout), RUN(long_sides_follow_it_too),
                 RUN(quantised_weights_are_scaled_one_by_one), RUN(every_dtype_gives_exact_sums),
                 RUN(a_product_of_halves_in_f32_is_no_widened_half),
                 RUN(a_weight_that_is_only_labelled_is_read_by_its_strides),
                 RUN(a_repeatable_executor_follows_an_int4_weight_that_is_overwritten),
                 RUN(a_weights_size_counts_whole_blocks))
