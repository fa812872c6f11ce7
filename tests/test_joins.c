/* Concatenation, rolls, pads and patches, against a model that keeps the address of each element; and
 * long lists of tensors. */
#include "support/testing.h"

typedef struct {
    lwValue value;
    shape shape;
    const char **elements;
} model;

static const char FILLER[16] = {0};

static int64_t elements_after(shape s, int axis)
{
    int64_t count = 1;
    while (++axis < s.rank)
        count *= s.dims[axis];
    return count;
}

/* Index i of the axis gets what index sources[i] had, or the filler for one outside the axis. */
static void pick(model *m, int axis, int64_t length, const int64_t *sources)
{
    const int64_t inner = elements_after(m->shape, axis), old = m->shape.dims[axis];
    m->shape.dims[axis] = length;
    const int64_t count = count_of(m->shape);
    const char **picked = calloc((size_t)count + 1, sizeof *picked);
    for (int64_t line = 0; length && line * inner < count; line++) {
        const int64_t source = sources[line % length],
                      first = (line / length * old + source) * inner;
        for (int64_t i = 0; i < inner; i++)
            picked[line * inner + i] =
                source < 0 || source >= old ? FILLER : m->elements[first + i];
    }
    free((void *)m->elements);
    m->elements = picked;
}

enum { PAD, ROLL, CONCAT, CHANGES };

static void change(generator *g, model *m, int how, int axis)
{
    enum { MOST_PARTS = 80, WIDEST_MARGIN = 4 };
    const int64_t old = m->shape.dims[axis], given_axis = axis - m->shape.rank * random_below(g, 2);
    int64_t *sources = calloc((size_t)(2 * old + 2 * (int64_t)WIDEST_MARGIN), sizeof *sources),
            length = 0;
    if (how == PAD) {
        const int64_t before = random_below(g, WIDEST_MARGIN) - (old > 1),
                      after = random_below(g, WIDEST_MARGIN) - (old > 1);
        for (; length < before + old + after; length++)
            sources[length] = length - before;
        m->value = lwPad(m->value, given_axis, before, after, lwInt(m->value.executor, 0));
    } else if (how == ROLL) {
        const int64_t places = random_below(g, 4 * old + 1) - 2 * old;
        for (; length < old; length++)
            sources[length] = (length - places + 2 * old) % old;
        m->value = lwRoll(m->value, given_axis, places);
    } else {
        lwValue parts[MOST_PARTS];
        const int count = random_below(g, 8) ? 1 + (int)random_below(g, 4) : MOST_PARTS;
        for (int k = 0; k < count; k++) {
            const int64_t size = old / count + (old && k < old && random_below(g, 2));
            const int64_t own = size < old ? size : old, start = random_below(g, old - own + 1);
            parts[k] = lwSlice(m->value, axis, start, own, 1);
            for (int64_t i = 0; i < own; i++)
                sources[length++] = start + i;
        }
        m->value = lwConcat(m->value.executor, parts, (uint64_t)count, given_axis);
    }
    pick(m, axis, length, sources);
    free(sources);
}

static model model_of(const view *x)
{
    model m = {lwContiguous(lwBegin(), x->tensor), x->shape,
               calloc((size_t)x->count + 1, sizeof *m.elements)};
    for (int64_t i = 0; i < x->count; i++)
        m.elements[i] = element_at(x, x->shape, i);
    return m;
}

/* Drops the output. */
static void assert_gives(generator *g, model *m, view out, bool is_dense, uint64_t seed)
{
    const int type = out.type;
    const size_t size = (size_t)FORMATS[type].size;
    view expected = dense_view(type, m->shape);
    for (int64_t i = 0; i < out.count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the model has them all
        memcpy(expected.data + (size_t)i * size, m->elements[i], size);
    use_any_isa(g);
    assert_ok(lwSetThreads(1 + (int)random_below(g, 3)));
    lwViewCopy(m->value, out.tensor);
    assert_ok(run_chain(m->value.executor));
    if (!is_dense || memcmp(out.data, expected.data, (size_t)out.count * size) != 0)
        assert_same(&out, &expected, "seed %llu", (unsigned long long)seed);
    assert_true(is_dense || gaps_are_untouched(&out));
    free((void *)m->elements);
    DROP(&out, &expected);
}

TEST(random_joins_move_each_element)
{
    for (uint64_t seed = 0; seed < 1500; seed++) {
        generator g = {seed << 32};
        const shape s = random_shape(&g, 4, seed % 16 ? 2000 : 60000);
        const int type = T_U8 + (int)random_below(&g, TYPES - T_U8);
        view x = random_below(&g, 2) ? dense_view(type, s) : random_view(&g, type, s, true);
        fill_view(&g, &x);
        model m = model_of(&x);
        for (int64_t changes = 1 + random_below(&g, 3); s.rank && changes; changes--)
            change(&g, &m, (int)random_below(&g, CHANGES), (int)random_below(&g, s.rank));
        const bool is_dense = random_below(&g, 2);
        assert_gives(&g, &m,
                     is_dense ? dense_view(type, m.shape) : random_view(&g, type, m.shape, false),
                     is_dense, seed);
        drop(&x);
    }
}

/* Past a cache of 32 MiB, long rows are streamed, and short ones first go to a buffer. */
TEST(large_joins_do_too)
{
    const shape shapes[] = {SHAPE(1501, 29, 27), SHAPE(2, 521, 1103), SHAPE(11, 16001, 7)};
    for (uint64_t seed = 0; seed < COUNT(shapes); seed++) {
        generator g = {seed << 32};
        view x = dense_view(T_C128, shapes[seed]);
        for (int64_t i = 0; i < 2 * x.count; i++)
            memcpy(x.data + i * (int64_t)sizeof(double), &(double){(double)i}, sizeof(double));
        model m = model_of(&x);
        change(&g, &m, PAD, 2);
        change(&g, &m, ROLL, 1);
        assert_gives(&g, &m, dense_view(T_C128, m.shape), true, seed);
        drop(&x);
    }
}

/* Rows of two parts that change places, or repeated rows. The longest that are whole lines stream. */
TEST(stripes_do_too)
{
    const shape shapes[] = {SHAPE(301, 1, 9), SHAPE(70, 1, 41), SHAPE(45001, 1, 24)};
    for (uint64_t seed = 0; seed < 2 * COUNT(shapes); seed++) {
        generator g = {seed << 32};
        const shape s = shapes[seed / 2];
        view x = dense_view(T_C128, s);
        for (int64_t i = 0; i < 2 * x.count; i++)
            memcpy(x.data + i * (int64_t)sizeof(double), &(double){(double)i}, sizeof(double));
        model m = model_of(&x);
        int64_t sources[41] = {0};
        if (seed % 2) {
            m.value = lwExpand(m.value, (int64_t[]){s.dims[0], 2, s.dims[2]}, 3);
            pick(&m, 1, 2, sources);
        } else {
            for (int64_t i = 0; i < s.dims[2]; i++)
                sources[i] = (i + 4) % s.dims[2];
            m.value = lwRoll(m.value, 2, -4);
            pick(&m, 2, s.dims[2], sources);
        }
        view room = dense_view(T_C128, SHAPE(count_of(m.shape) + 4));
        const int64_t strides[] = {m.shape.dims[1] * s.dims[2], s.dims[2], 1},
                      to_a_line = (int64_t)(-(uintptr_t)room.data % 64 / 16);
        assert_gives(&g, &m, view_into(&room, m.shape, strides, to_a_line), true, seed);
        DROP(&x, &room);
    }
}

TEST(patches_slide_over_a_padded_value)
{
    view x = VIEW_OF(T_I32, 1, 2, 3, 4, 5), patches = dense_view(T_I32, SHAPE(3, 2)),
         sums = dense_view(T_I64, SHAPE(3));
    aclOpExecutor *e = lwBegin();
    const lwValue padded = lwPad(lwContiguous(e, x.tensor), 0, 1, 2, lwFloat(e, 9));
    const lwValue unfolded = lwUnfold(padded, -1, 2, 2, 3);
    lwViewCopy(unfolded, patches.tensor);
    lwViewCopy(lwSum(unfolded, lwAxis(1), false), sums.tensor);
    assert_ok(run_chain(e));
    assert_memory_equal(patches.data, ((int32_t[]){9, 3, 2, 5, 4, 9}), 6 * sizeof(int32_t));
    assert_holds(sums, 12, 7, 13);
    DROP(&x, &patches, &sums);
}

TEST(concatenation_promotes_and_fuses)
{
    view a = VIEW_OF(T_I8, -1, 2), b = VIEW_OF(T_F32, 0.5), out = dense_view(T_F32, SHAPE(3));
    aclOpExecutor *e = lwBegin();
    const lwValue parts[] = {lwContiguous(e, a.tensor), lwContiguous(e, b.tensor)};
    lwViewCopy(lwSquare(lwConcat(e, parts, 2, 0)), out.tensor);
    assert_ok(run_chain(e));
    assert_holds(out, 1, 4, 0.25);
    DROP(&a, &b, &out);
}

/* The call may use the chain `e`, and `x`, which has shape [2, 3]. */
#define assert_chain_refused(call, ...)                                                      \
    do {                                                                                     \
        aclOpExecutor *e = lwBegin();                                                        \
        const lwValue x = lwContiguous(e, given.tensor);                                     \
        assert_refused(((void)x, call, run_chain(e)), ACLNN_ERR_PARAM_INVALID, __VA_ARGS__); \
    } while (0)

TEST(each_refusal_explains_itself)
{
    view given = dense_view(T_F32, SHAPE(2, 3));
    assert_chain_refused(lwConcat(e, &x, 0, 0), "lwConcat", "count is 0");
    assert_chain_refused(lwConcat(e, &x, 1, 2), "axis 2");
    assert_chain_refused(lwConcat(e, (lwValue[]){x, lwInt(e, 1)}, 2, 0), "values[1] has rank 0");
    assert_chain_refused(lwConcat(e, (lwValue[]){x, lwSlice(x, 1, 0, 2, 1)}, 2, 0), "[2, 2]");
    assert_chain_refused(lwConcat(e, (lwValue[]){x, lwCast(x, ACL_UINT16)}, 2, 0), "lwCast");
    assert_chain_refused(lwRoll(lwInt(e, 1), 0, 1), "lwRoll", "rank 0");
    assert_chain_refused(lwPad(x, 1, -4, 9, lwInt(e, 0)), "lwPad", "margins of -4 and 9");
    assert_chain_refused(lwPad(x, 1, INT64_MAX, 1, lwInt(e, 0)), "do not fit");
    assert_chain_refused(lwPad(x, 1, 1, 1, x), "value has shape [2, 3]");
    assert_chain_refused(lwUnfold(x, 1, 2, 1, 3), "lwUnfold", "dilation 3");
    assert_chain_refused(lwUnfold(x, 1, 2, 0, 1), "step 0");
    drop(&given);
}

enum { MEMBERS = 20000 };

/* Member k is `lengths[k]` elements of the owner, which follow those of member k - 1, or with no lengths 1. */
static aclTensorList *list_within(const view *owner, const int64_t *lengths)
{
    static const aclTensor *members[MEMBERS];
    for (int64_t k = 0, start = 0; k < MEMBERS; k++) {
        const int64_t length = lengths ? lengths[k] : 1;
        members[k] = view_into(owner, SHAPE(length), (int64_t[]){1}, start).tensor;
        start += length;
    }
    return aclCreateTensorList(members, MEMBERS);
}

/* In quadratic time, this would take minutes. */
TEST(lists_may_be_long)
{
    generator g = {7};
    static int64_t lengths[MEMBERS];
    int64_t total = 0, sum = 0;
    for (int k = 0; k < MEMBERS; k++)
        total += lengths[k] = 1 + random_below(&g, 40);
    view x = dense_view(T_I32, SHAPE(total)), pieces = dense_view(T_F64, SHAPE(total)),
         joined = dense_view(T_F64, SHAPE(total)), one = dense_view(T_I32, SHAPE(1));
    for (int64_t i = 0; i < total; i++) {
        put(T_I32, x.data, (size_t)i, (number){(long double)i, 0});
        sum += i < MEMBERS ? i : 0;
    }
    aclIntArray *sizes = aclCreateIntArray(lengths, MEMBERS);
    aclTensorList *list = list_within(&pieces, lengths), *terms = list_within(&x, NULL);
    assert_ok(CALL(SplitWithSize, T(x), {.array = sizes}, {.integer = 0}, {.list = list}));
    assert_ok(CALL(Cat, {.list = list}, {.integer = 0}, T(joined)));
    for (int64_t i = 0; i < total; i++)
        assert_true(get(T_F64, joined.data, (size_t)i).re == i);
    assert_ok(CALL(AddN, {.list = terms}, T(one)));
    assert_holds(one, sum);

    /* Outputs that lie over the input get what it held before, and may not lie over each other. */
    view backwards = view_into(&pieces, SHAPE(total), (int64_t[]){-1}, total - 1);
    assert_ok(CALL(SplitWithSize, T(backwards), {.array = sizes}, {.integer = 0}, {.list = list}));
    for (int64_t i = 0; i < total; i++)
        assert_true(get(T_F64, pieces.data, (size_t)i).re == total - 1 - i);
    uint64_t size = 0;
    aclOpExecutor *e = NULL;
    assert_ok(aclnnSplitWithSizeGetWorkspaceSize(x.tensor, sizes, 0, list, &size, &e));
    assert_ok(aclSetDynamicOutputTensorAddr(e, 0, MEMBERS - 1, list, pieces.data - total / 2 * 8));
    assert_refused(aclnnSplitWithSize(NULL, size, e, NULL), ACLNN_ERR_PARAM_INVALID,
                   "share memory");
    assert_ok(aclDestroyTensorList(list) || aclDestroyTensorList(terms) ||
              aclDestroyIntArray(sizes));
    DROP(&x, &pieces, &joined, &one, &backwards);
}

/* Later rounds have the plans of the first, but other tensors, and the last has its output among them. */
TEST(a_long_list_is_recalled_with_its_own_members)
{
    enum { SOME = 300, ROUNDS = 3 };
    for (int round = 0; round < ROUNDS; round++) {
        view x = dense_view(T_I32, SHAPE(SOME)), apart = dense_view(T_I32, SHAPE(SOME));
        const aclTensor *members[SOME];
        for (int k = 0; k < SOME; k++) {
            put(T_I32, x.data, (size_t)k, (number){k + round, 0});
            members[SOME - 1 - k] = view_into(&x, SHAPE(1), (int64_t[]){1}, k).tensor;
        }
        aclTensorList *list = aclCreateTensorList(members, SOME);
        const view *out = round + 1 < ROUNDS ? &apart : &x;
        assert_ok(CALL(Cat, {.list = list}, {.integer = 0}, T(*out)) || aclDestroyTensorList(list));
        for (int k = 0; k < SOME; k++)
            assert_true(get(T_I32, out->data, (size_t)k).re == SOME - 1 - k + round);
        DROP(&x, &apart);
    }
}

TEST(a_list_of_nothing_writes_nothing)
{
    view nothing = dense_view(T_C128, SHAPE(0)), out = dense_view(T_F32, SHAPE(2));
    aclTensorList *lists[] = {aclCreateTensorList(NULL, 0),
                              aclCreateTensorList((const aclTensor *[]){nothing.tensor}, 1)};
    nothing.tensor = NULL;
    for (size_t i = 0; i < COUNT(lists); i++) {
        assert_ok(CALL(Cat, {.list = lists[i]}, {.integer = 5}, T(out)));
        assert_ok(CALL(ChunkCat, {.list = lists[i]}, {.integer = 0}, {.integer = 2}, T(out)));
        assert_ok(aclDestroyTensorList(lists[i]));
    }
    assert_true(is_untouched(&out));
    DROP(&nothing, &out);
}

MAIN_ACROSS_ISAS(RUN(random_joins_move_each_element), RUN(large_joins_do_too), RUN(stripes_do_too),
                 RUN(patches_slide_over_a_padded_value), RUN(concatenation_promotes_and_fuses),
                 RUN(each_refusal_explains_itself), RUN(lists_may_be_long),
                 RUN(a_long_list_is_recalled_with_its_own_members),
                 RUN(a_list_of_nothing_writes_nothing))
