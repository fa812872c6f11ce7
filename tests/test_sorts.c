/* Sorts and searches at L0, against qsort and a linear search on long doubles. */
#include <stdlib.h>

#include "cpu/kernels.h"
#include "cpu/sorter.h"
#include "support/testing.h"

typedef enum {
    RANDOM,
    FEW,
    RISING,
    FALLING,
    FALLING_IN_STEPS,
    NEARLY_RISING,
    PEAK,
    CLUSTERED,
    NARROW,
    PATTERNS
} pattern;

static void fill_row(generator *g, int type, char *row, int64_t count, pattern p)
{
    const int size = FORMATS[type].size;
    char few[5 * 8];
    fill_randomly(g, type, few, 5);
    fill_randomly(g, type, row, p == RANDOM ? (size_t)count : 0);
    const int64_t flaw = random_below(g, count),
                  step = p == FALLING_IN_STEPS ? 1 + random_below(g, 20) : 1;
    for (int64_t i = 0; p != RANDOM && i < count; i++) {
        const bool falls = p == FALLING || p == FALLING_IN_STEPS || (p == PEAK && i > flaw);
        const bool is_flaw = p == NEARLY_RISING && i == flaw;
        if (p == FEW || p == CLUSTERED || p == NARROW)
            memcpy(row + i * size, few + random_below(g, p == NARROW ? 1 : 5) * size, (size_t)size);
        else
            put(type, row, (size_t)i, (number){is_flaw ? 0 : falls ? (count - i) / step : i, 0});
        if (p == CLUSTERED || p == NARROW) /* keys that differ only in bits that a tag drops */
            row[i * size] = (char)random_bits(g);
    }
}

typedef struct {
    long double value;
    int64_t index;
} item;

static int compare_items(const void *first, const void *second, void *descending)
{
    const item *a = first, *b = second;
    const int by_value = isnan(a->value) || isnan(b->value)
                             ? !!isnan(a->value) - !!isnan(b->value)
                             : (a->value > b->value) - (a->value < b->value);
    if (by_value)
        return *(bool *)descending ? -by_value : by_value;
    return a->index < b->index ? -1 : 1;
}

/* The place in row-major order of element i of a row. */
static int64_t place_of(shape s, int axis, int64_t row, int64_t i)
{
    int64_t inner = 1;
    for (int later = axis + 1; later < s.rank; later++)
        inner *= s.dims[later];
    return (row / inner * s.dims[axis] + i) * inner + row % inner;
}

static void check_row(const view *x, const view *values, const view *indices, int axis, int64_t row,
                      bool descending)
{
    const int64_t count = x->shape.dims[axis];
    item *items = allocate((size_t)count * sizeof *items);
    for (int64_t i = 0; i < count; i++) {
        const char *element = element_at(x, x->shape, place_of(x->shape, axis, row, i));
        items[i] = (item){get(x->type, element, 0).re, i};
    }
    qsort_r(items, (size_t)count, sizeof *items, compare_items, &descending);
    for (int64_t i = 0; i < values->shape.dims[axis]; i++) {
        const int64_t place = place_of(values->shape, axis, row, i);
        const int64_t index = (int64_t)get(T_I64, element_at(indices, values->shape, place), 0).re;
        const char *value = element_at(values, values->shape, place);
        const char *source = element_at(x, x->shape, place_of(x->shape, axis, row, items[i].index));
        const bool is_same = x->type == T_BOOL
                                 ? !*value == !*source
                                 : !memcmp(value, source, (size_t)FORMATS[x->type].size);
        if (index != items[i].index || !is_same)
            fail_msg("%s on %s, %ld of %ld: index %ld is %ld, not %ld, or its value is wrong",
                     FORMATS[x->type].name, lwGetIsa(), values->shape.dims[axis], count, i, index,
                     items[i].index);
    }
    free(items);
}

/* The sort, or as often its first few or many. */
static void check_sort(generator *g, const view *x, int axis, bool tangled)
{
    shape s = x->shape;
    const int64_t count = s.dims[axis];
    const bool descending = random_below(g, 2), whole = random_below(g, 2);
    s.dims[axis] =
        whole ? count : 1 + random_below(g, 1 + (count - 1) / (1 << random_below(g, 12)));
    view values = tangled ? random_view(g, x->type, s, false) : dense_view(x->type, s);
    view indices = tangled ? random_view(g, T_I64, s, false) : dense_view(T_I64, s);
    aclOpExecutor *e = lwBegin();
    const lwValue X = lwContiguous(e, x->tensor);
    const lwSorted sorted =
        whole ? lwSort(X, axis, descending) : lwTopK(X, s.dims[axis], axis, descending);
    lwViewCopy(sorted.values, values.tensor);
    lwViewCopy(sorted.indices, indices.tensor);
    assert_ok(run_chain(e));
    for (int64_t row = 0; row < x->count / count; row++)
        check_row(x, &values, &indices, axis, row, descending);
    assert_true(!tangled || (gaps_are_untouched(&values) && gaps_are_untouched(&indices)));
    DROP(&values, &indices);
}

static int any_type(generator *g)
{
    return random_below(g, 3) ? (int)random_below(g, T_C64) : random_below(g, 2) ? T_F64 : T_I64;
}

static void check_pattern(generator *g, int64_t count, pattern p)
{
    view x = dense_view(any_type(g), SHAPE(count));
    fill_row(g, x.type, x.data, count, p);
    check_sort(g, &x, 0, false);
    drop(&x);
}

TEST(rows_of_each_length_and_pattern)
{
    generator g = {1};
    for (int isa = 0; isa < isa_count(); isa++) {
        use_isa(isa);
        for (int64_t count = 1; count < 6000; count += 1 + count / 140 * count / 40)
            for (pattern p = 0; p < PATTERNS; p++)
                check_pattern(&g, count, p);
    }
}

TEST(any_axis_and_layout)
{
    generator g = {2};
    for (int round = 0; round < 600; round++) {
        const shape s = random_shape(&g, 5, 3000);
        if (!s.rank || !count_of(s))
            continue;
        view x = random_view(&g, any_type(&g), s, true);
        fill_view(&g, &x);
        use_any_isa(&g);
        check_sort(&g, &x, (int)random_below(&g, s.rank), true);
        drop(&x);
    }
}

TEST(threads_share_a_long_row_or_many)
{
    generator g = {3};
    for (int round = 0; round < 6 * PATTERNS; round++) {
        use_any_isa(&g);
        lwSetThreads(2 + round % 5);
        check_pattern(&g, 32768 + random_below(&g, 20000), round % PATTERNS);
    }
    for (int64_t rows = 1; rows < 4000; rows *= 3) {
        view x = random_view(&g, any_type(&g), SHAPE(rows, 100000 / rows), false);
        fill_view(&g, &x);
        check_sort(&g, &x, 1, true);
        drop(&x);
    }
    lwSetThreads(0);
}

TEST(nan_is_largest_and_the_zeros_are_equal)
{
    view x = VIEW_OF(T_F32, 1, -NAN, INFINITY, 0.0, -0.0, NAN, -INFINITY);
    view up = dense_view(T_I32, x.shape), down = dense_view(T_I64, x.shape);
    aclOpExecutor *e = lwBegin();
    lwViewCopy(lwArgsort(lwContiguous(e, x.tensor), 0, false), up.tensor);
    lwViewCopy(lwArgsort(lwContiguous(e, x.tensor), -1, true), down.tensor);
    assert_ok(run_chain(e));
    assert_holds(up, 6, 3, 4, 0, 2, 1, 5);
    assert_holds(down, 1, 5, 2, 0, 3, 4, 6);
    DROP(&x, &up, &down);
}

/* An adversary that knows the pivots: it fixes a tag's rank only once a sample has taken it, and then as
 * the lowest that is left. So each division parts a few tags from all the others. */
TEST(lopsided_divisions_are_survived)
{
    enum { LENGTH = 5000, INDEX_BITS = 13, UNDECIDED = LENGTH, SAMPLES = 16 };
    static uint64_t tags[LENGTH];
    static int32_t ranks[LENGTH];
    use_widest_isa();
    for (int i = 0; i < LENGTH; i++)
        tags[i] = (uint64_t)(ranks[i] = UNDECIDED) << INDEX_BITS | (uint64_t)i;
    int32_t next = 0;
    for (int64_t first = 0; LENGTH - first > 200;) {
        const int64_t count = LENGTH - first, spacing = count / SAMPLES;
        for (int64_t i = 0; i < SAMPLES; i++) {
            uint64_t *tag = &tags[first + i * spacing + spacing / 2];
            const uint64_t index = *tag % (1 << INDEX_BITS);
            ranks[index] = ranks[index] == UNDECIDED ? next++ : ranks[index];
            *tag = (uint64_t)ranks[index] << INDEX_BITS | index;
        }
        const int64_t low = lw_chosen_kernels()->sorter->divide(tags + first, count, count);
        assert_in_range(low, 1, 2 * SAMPLES);
        first += low;
    }
    view x = dense_view(T_I32, SHAPE(LENGTH));
    memcpy(x.data, ranks, sizeof ranks);
    generator g = {4};
    for (int round = 0; round < 12; round++)
        check_sort(&g, &x, 0, false);
    drop(&x);
}

TEST(a_search_finds_the_first_place)
{
    generator g = {5};
    for (int round = 0; round < 400; round++) {
        const int type = any_type(&g);
        const int64_t rows = 1 + random_below(&g, 3), count = 1 + random_below(&g, 70);
        const bool right = random_below(&g, 2);
        view x = dense_view(type, SHAPE(rows, count)), sequence = dense_view(type, x.shape);
        view values = random_view(&g, type, SHAPE(rows, 1 + random_below(&g, 40)), true);
        view places = dense_view(T_I64, values.shape);
        fill_view(&g, &x);
        fill_view(&g, &values);
        aclOpExecutor *e = lwBegin();
        const lwValue sorted = lwSort(lwContiguous(e, x.tensor), -1, false).values;
        lwViewCopy(sorted, sequence.tensor);
        lwViewCopy(lwSearchSorted(sorted, lwContiguous(e, values.tensor), right), places.tensor);
        assert_ok(run_chain(e));
        for (int64_t i = 0; i < values.count; i++) {
            const long double value = get(type, element_at(&values, values.shape, i), 0).re;
            int64_t place = 0;
            for (; place < count; place++) {
                const size_t at = (size_t)(i / values.shape.dims[1] * count + place);
                const long double element = get(type, sequence.data, at).re;
                if (right ? element > value : element >= value)
                    break;
            }
            assert_int_equal((int64_t)get(T_I64, places.data, (size_t)i).re, place);
        }
        DROP(&x, &sequence, &values, &places);
    }
}

TEST(an_index_in_a_sorter_is_checked)
{
    view x = VIEW_OF(T_F32, 3, 1, 2), sorter = VIEW_OF(T_I64, 1, 2, 0x1p32L + 1);
    view out = dense_view(T_I64, x.shape);
    assert_refused(
        CALL(SearchSorted, T(x), T(x), {.integer = 0}, {.integer = 0}, T(sorter), T(out)),
        ACLNN_ERR_RUNTIME_ERROR, "sorter is 4294967297", "0 to 2");
    assert_true(is_untouched(&out));
    DROP(&x, &sorter, &out);
}

TEST(refusals_name_the_argument)
{
    view x = dense_view(T_F32, SHAPE(2, 3)), z = dense_view(T_C64, SHAPE(3));
    assert_refused(run_chain(lwArgsort(lwContiguous(lwBegin(), z.tensor), 0, false).executor),
                   ACLNN_ERR_PARAM_INVALID, "lwArgsort", "x has dtype COMPLEX64");
    assert_refused(run_chain(lwSort(lwContiguous(lwBegin(), x.tensor), 2, false).values.executor),
                   ACLNN_ERR_PARAM_INVALID, "lwSort", "axis 2");
    assert_refused(run_chain(lwTopK(lwContiguous(lwBegin(), x.tensor), 3, 0, true).values.executor),
                   ACLNN_ERR_PARAM_INVALID, "lwTopK", "k is 3", "0 to 2");
    DROP(&x, &z);
}

MAIN_ACROSS_ISAS(RUN(rows_of_each_length_and_pattern), RUN(any_axis_and_layout),
                 RUN(threads_share_a_long_row_or_many), RUN(nan_is_largest_and_the_zeros_are_equal),
                 RUN(lopsided_divisions_are_survived), RUN(a_search_finds_the_first_place),
                 RUN(an_index_in_a_sorter_is_checked), RUN(refusals_name_the_argument))
