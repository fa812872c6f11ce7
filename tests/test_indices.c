/* Index, Check and Gather, alone and fused, against loops that follow their definitions. */
#include <sys/mman.h>
#include <unistd.h>

#include "l0/along.h"
#include "l0/indices.h"
#include "support/testing.h"

static int whole(aclOpExecutor *e, int64_t value) { return lw_constant(e, &value, LW_I64); }
#define IN_I64(Name, ...) lw_apply(e, LW_OP_##Name, LW_I64, LW_I64, (int[]){__VA_ARGS__})

static aclOpExecutor *begin(generator *g)
{
    use_any_isa(g);
    assert_ok(lwSetThreads(1 + (int)random_below(g, 3)));
    return lw_executor_of(lwBegin());
}

static aclnnStatus deliver(aclOpExecutor *e, int node, const view *out)
{
    lw_write(e, node, out->tensor, "out", false);
    return run_chain(lw_handle_of(e));
}

static int64_t inner_count(shape s, int axis)
{
    int64_t count = 1;
    for (int i = axis + 1; i < s.rank; i++)
        count *= s.dims[i];
    return count;
}

static shape shape_with_axes(generator *g, int most_axes, int64_t most_elements)
{
    for (;;) {
        const shape s = random_shape(g, most_axes, most_elements);
        if (s.rank && count_of(s))
            return s;
    }
}

/* The fast paths need dense ones. */
static view any_view(generator *g, int type, shape s, bool may_repeat)
{
    return random_below(g, 3) ? dense_view(type, s) : random_view(g, type, s, may_repeat);
}

/* What follows the steps under test, so that they run in a map, under a view, and in a plan of rows. */
typedef enum { NOTHING, REVERSAL, TRANSPOSITION, FLATTENING, SUM, RUNNING_SUM, SEQUELS } sequel;

static int follow(aclOpExecutor *e, int x, sequel next, int axis)
{
    const lw_shape s = *lw_shape_of(e, x);
    int order[LW_MAX_RANK];
    for (int i = 0; i < s.rank; i++)
        order[i] = (i + 1) % s.rank;
    switch (next) {
    case REVERSAL: return lw_slice(e, x, axis, s.dims[axis] - 1, (s.dims[axis] + 1) / 2, -2);
    case TRANSPOSITION: return lw_permute(e, x, order);
    case FLATTENING: return lw_reshape(e, x, 1, &s.count);
    case SUM: return lw_along(e, LW_Sum, x, 1U << axis, 0, LW_NO_DTYPE);
    case RUNNING_SUM: return lw_along(e, LW_CumSum, x, 1U << axis, 0, LW_NO_DTYPE);
    default: return x;
    }
}

/* Finishes the chain with a random sequel, and compares it with the same sequel on what the node should be. */
static void assert_gives(generator *g, aclOpExecutor *e, int node, const view *model, uint64_t seed)
{
    assert_ok(e->status);
    const bool adds = lw_is((lw_dtype)model->type, LW_SIGNED | LW_REALS);
    const sequel next = model->shape.rank && random_below(g, 3)
                            ? (sequel)random_below(g, adds ? SEQUELS : SUM)
                            : NOTHING;
    const int axis = model->shape.rank ? (int)random_below(g, model->shape.rank) : 0;
    node = follow(e, node, next, axis);
    shape s = {lw_shape_of(e, node)->rank, {0}};
    memcpy(s.dims, lw_shape_of(e, node)->dims, (size_t)s.rank * sizeof *s.dims);
    const int type = (int)e->nodes.at[node].type;
    view out = any_view(g, type, s, false), expected = dense_view(type, s);
    assert_ok(deliver(e, node, &out));
    e = begin(g);
    assert_ok(deliver(e, follow(e, lw_read(e, model->tensor, "model"), next, axis), &expected));
    assert_same(&out, &expected, "seed %llu, sequel %d", (unsigned long long)seed, next);
    assert_true(gaps_are_untouched(&out));
    DROP(&out, &expected);
}

TEST(indices_count_in_row_major_order)
{
    for (uint64_t seed = 0; seed < 600; seed++) {
        generator g = {seed << 32};
        const shape s = shape_with_axes(&g, 5, seed % 20 ? 2000 : 100000);
        const shape part = random_part_of(&g, s);
        view x = random_view(&g, T_I64, s, true), counts = dense_view(T_I64, part),
             model = dense_view(T_I64, s);
        fill_view(&g, &x);
        for (int64_t i = 0; i < counts.count; i++)
            ((int64_t *)counts.data)[i] = i;
        const bool alone = seed % 3 == 0;
        for (int64_t i = 0; i < model.count; i++) {
            int64_t own = 0;
            memcpy(&own, element_at(&x, s, i), alone ? 0 : sizeof own);
            ((int64_t *)model.data)[i] = own ^ *(int64_t *)element_at(&counts, s, i);
        }
        aclOpExecutor *e = begin(&g);
        const int index = lw_index(e, part.rank, part.dims);
        const int node = alone ? lw_expand(e, index, s.rank, s.dims)
                               : IN_I64(BitwiseXor, index, lw_read(e, x.tensor, "x"));
        assert_gives(&g, e, node, &model, seed);
        DROP(&x, &counts, &model);
    }
}

/* Indices from -length to length - 1, which either lie in a tensor or are computed from their own places. */
static int record_indices(generator *g, aclOpExecutor *e, const view *indices, int64_t length)
{
    const bool computed = !random_below(g, 3);
    for (int64_t i = 0; i < indices->count; i++) {
        const int64_t index =
            (computed ? i * 7 % (2 * length) : random_below(g, 2 * length)) - length;
        put(indices->type, element_at(indices, indices->shape, i), 0, (number){index, 0});
    }
    if (!computed)
        return lw_read(e, indices->tensor, "indices");
    const int places = lw_index(e, indices->shape.rank, indices->shape.dims);
    const int spread = IN_I64(Remainder, IN_I64(Mul, places, whole(e, 7)), whole(e, 2 * length));
    return IN_I64(Sub, spread, whole(e, length));
}

static void try_gather(uint64_t seed)
{
    generator g = {seed << 32};
    const shape s = shape_with_axes(&g, 4, seed % 20 ? 1000 : 20000);
    const int type = (int)random_below(&g, TYPES), axis = (int)random_below(&g, s.rank);
    const bool takes = random_below(&g, 2), wraps = random_below(&g, 2);
    const int64_t length = s.dims[axis], inner = inner_count(s, axis);
    shape of_indices = takes ? random_shape(&g, 2, 1 + 3 * length) : s, joint = s;
    if (takes) {
        joint.rank += of_indices.rank - 1;
        memcpy(joint.dims + axis, of_indices.dims, (size_t)of_indices.rank * sizeof *s.dims);
        memcpy(joint.dims + axis + of_indices.rank, s.dims + axis + 1,
               (size_t)(s.rank - axis - 1) * sizeof *s.dims);
    } else {
        joint.dims[axis] = 1 + random_below(&g, 2 * length);
        for (int i = 0; i < s.rank; i++)
            of_indices.dims[i] = i == axis || random_below(&g, 3) ? joint.dims[i] : 1;
    }
    if (!count_of(joint))
        return;
    view source = any_view(&g, type, s, true),
         indices = any_view(&g, random_below(&g, 2) ? T_I32 : T_I64, of_indices, false),
         model = dense_view(type, joint);
    fill_view(&g, &source);

    aclOpExecutor *e = begin(&g);
    int x = lw_read(e, source.tensor, "source"), index = record_indices(&g, e, &indices, length);
    if (!random_below(&g, 4))
        x = lw_add_copy(e, x, e->nodes.at[x].shape, e->nodes.at[x].core);
    if (wraps)
        index = lw_check_indices(e, index, length, LW_FROM_THE_END);
    const int64_t picked = takes ? indices.count : joint.dims[axis];
    memset(model.data, 0, (size_t)(model.count * FORMATS[type].size));
    for (int64_t i = 0; i < model.count; i++) {
        const char *at = takes ? element_at(&indices, of_indices, i / inner % picked)
                               : element_at(&indices, joint, i);
        int64_t place = (int64_t)get(indices.type, at, 0).re;
        place += wraps && place < 0 ? length : 0;
        if (place >= 0)
            memcpy(
                element_at(&model, joint, i),
                element_at(&source, s, (i / inner / picked * length + place) * inner + i % inner),
                (size_t)FORMATS[type].size);
    }
    assert_gives(&g, e, (takes ? lw_take : lw_gather)(e, x, axis, index), &model, seed);
    DROP(&source, &indices, &model);
}

TEST(gathers_match_their_definition)
{
    for (uint64_t seed = 0; seed < 2500; seed++)
        try_gather(seed);
}

static int take_checked(aclOpExecutor *e, const view *source, const view *indices,
                        lw_index_rule rule)
{
    const int index = lw_read(e, indices->tensor, "indices");
    return lw_take(e, lw_read(e, source->tensor, "source"), 0,
                   lw_check_indices(e, index, source->shape.dims[0], rule));
}

TEST(an_index_out_of_range_is_named)
{
    static const struct {
        int type;
        long double index;
        lw_index_rule rule;
        const char *message;
    } CASES[] = {{T_I64, 0x1p32L + 1, LW_NO_NEGATIVES, "an index is 4294967297; accepted: 0 to 2"},
                 {T_I64, -0x1p63L, LW_FROM_THE_END, "is -9223372036854775808; accepted: -3 to 2"},
                 {T_U64, 0x1p64L - 1, LW_FROM_THE_END, "accepted: -3 to 2"},
                 {T_I32, -1, LW_NO_NEGATIVES, "an index is -1; accepted: 0 to 2"},
                 {T_I32, -4, LW_FROM_THE_END, "an index is -4; accepted: -3 to 2"},
                 {T_I8, -2, LW_MINUS_ONE, "an index is -2; accepted: -1 to 2"},
                 {T_U8, 3, LW_MINUS_ONE, "an index is 3; accepted: -1 to 2"}};
    generator g = {1};
    for (size_t c = 0; c < COUNT(CASES); c++) {
        for (int64_t count = 1; count < 200000; count *= 50) {
            const int64_t width = count % 100 ? 40 : 1;
            view source = dense_view(T_F32, SHAPE(3, width)),
                 out = dense_view(T_F32, SHAPE(count, width)),
                 indices = dense_view(CASES[c].type, SHAPE(count));
            memset(indices.data, 0, (size_t)(count * FORMATS[indices.type].size));
            put(indices.type, indices.data, (size_t)random_below(&g, count),
                (number){CASES[c].index, 0});
            aclOpExecutor *e = begin(&g);
            assert_refused(deliver(e, take_checked(e, &source, &indices, CASES[c].rule), &out),
                           ACLNN_ERR_RUNTIME_ERROR, CASES[c].message);
            DROP(&source, &indices, &out);
        }
    }
}

/* Rows of every sort of length, of which so many that they stream past the cache. */
TEST(whole_rows_are_copied)
{
    static const int64_t WIDTHS[] = {3, 17, 63, 64, 100, 256, 2500, 9000, 16385};
    generator g = {2};
    const int64_t most = 20 << 20;
    view room = dense_view(T_U8, SHAPE(most + 64));
    for (size_t w = 0; w < 2 * COUNT(WIDTHS); w++) {
        const int64_t width = WIDTHS[w / 2], count = (w % 2 && width > 16 ? most : 50000) / width,
                      start = width % 64;
        view table = dense_view(T_U8, SHAPE(7, width)), indices = dense_view(T_I32, SHAPE(count)),
             zeros = dense_view(T_U8, SHAPE(width)),
             out = view_into(&room, SHAPE(count, width), (int64_t[]){width, 1}, start);
        fill_view(&g, &table);
        memset(zeros.data, 0, (size_t)width);
        int32_t *rows = (int32_t *)indices.data;
        for (int64_t i = 0; i < count; i++)
            rows[i] = (int32_t)random_below(&g, 8) - 1;
        char *after = room.data + start + count * width;
        *after = 1;
        aclOpExecutor *e = begin(&g);
        assert_ok(deliver(e, take_checked(e, &table, &indices, LW_MINUS_ONE), &out));
        for (int64_t i = 0; i < count; i++)
            if (memcmp(room.data + start + i * width,
                       rows[i] < 0 ? zeros.data : table.data + rows[i] * width, (size_t)width) != 0)
                fail_msg("row %lld, of %lld bytes", (long long)i, (long long)width);
        assert_int_equal(*after, 1);
        DROP(&out, &table, &indices, &zeros);
    }
    drop(&room);
}

/* Two takes from one table, of which one may be an output too, among steps that read a third input. */
static void record_bags(aclOpExecutor *e, lwValue first, lwValue second, const view *weights,
                        int64_t axis, const view *outs)
{
    const lwValue terms = lwMul(lwSub(first, lwSin(second)), lwContiguous(e, weights->tensor));
    lwViewCopy(axis < 0 ? terms : lwSoftmax(terms, lwAxis(axis)), outs[0].tensor);
    if (axis % 2)
        lwViewCopy(second, outs[1].tensor);
    else
        lwViewCopy(lwSum(first, lwAxis(axis < 0 ? 0 : axis), true), outs[1].tensor);
    assert_ok(run_chain(e));
}

TEST(slices_fuse_with_the_bits_that_they_have_alone)
{
    for (uint64_t seed = 0; seed < 120; seed++) {
        generator g = {seed << 32};
        const int64_t width = 2 + random_below(&g, seed % 3 ? 40 : 300),
                      length = 1 + random_below(&g, 30), axis = random_below(&g, 5) - 2;
        const shape s = SHAPE(1 + random_below(&g, 70000 / width / length), length, width);
        shape second_shape = s;
        second_shape.dims[axis < 0 ? 0 : axis] = axis % 2 ? s.dims[axis < 0 ? 0 : axis] : 1;
        view table = dense_view(T_F32, SHAPE(9, width)),
             weights = any_view(&g, T_F32, random_part_of(&g, s), true), indices[2], taken[2],
             outs[2], expected[2];
        for (int64_t i = 0; i < table.count; i++)
            put(T_F32, table.data, (size_t)i, (number){random_unit(&g), 0});
        for (int64_t i = 0; i < weights.count; i++)
            put(T_F32, element_at(&weights, weights.shape, i), 0, (number){random_unit(&g), 0});
        aclOpExecutor *e = lw_handle_of(begin(&g));
        lwValue slices[2];
        for (int k = 0; k < 2; k++) {
            indices[k] = dense_view(T_I32, SHAPE(s.dims[0], length));
            taken[k] = dense_view(T_F32, s);
            outs[k] = any_view(&g, T_F32, k ? second_shape : s, false);
            expected[k] = dense_view(T_F32, outs[k].shape);
            for (int64_t i = 0; i < indices[k].count; i++) {
                const int64_t row = ((int32_t *)indices[k].data)[i] = (int32_t)random_below(&g, 9);
                memcpy((float *)taken[k].data + i * width, (float *)table.data + row * width,
                       (size_t)width * sizeof(float));
            }
            slices[k] =
                lwTake(lwContiguous(e, table.tensor), 0, lwContiguous(e, indices[k].tensor));
        }
        record_bags(e, slices[0], slices[1], &weights, axis, outs);
        e = lwBegin();
        const lwValue first = lwContiguous(e, taken[0].tensor);
        record_bags(e, first, lwContiguous(e, taken[1].tensor), &weights, axis, expected);
        for (int k = 0; k < 2; k++) {
            assert_same(&outs[k], &expected[k], "seed %llu, output %d", (unsigned long long)seed,
                        k);
            DROP(&indices[k], &taken[k], &outs[k], &expected[k]);
        }
        DROP(&table, &weights);
    }
}

TEST(only_the_rows_that_are_named_are_touched)
{
    const int64_t page = sysconf(_SC_PAGESIZE), rows = 25000, width = page / (int64_t)sizeof(float);
    view owner = {
        .type = T_F32,
        .stored = rows * width,
        .data = mmap(NULL, (size_t)(rows * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    view table = view_into(&owner, SHAPE(rows, width), (int64_t[]){width, 1}, 0),
         indices = VIEW_OF(T_I32, 24999, 7), out = dense_view(T_F32, SHAPE(2, width));
    for (size_t i = 0; i < 2; i++) {
        char *row = owner.data + ((int32_t *)indices.data)[i] * page;
        assert_int_equal(mprotect(row, (size_t)page, PROT_READ | PROT_WRITE), 0);
        memset(row, 1 + (int)i, (size_t)page);
    }
    assert_ok(CALL(GatherV2, T(table), {.integer = 0}, T(indices), T(out)));
    assert_true(out.data[page - 1] == 1 && out.data[page] == 2);
    DROP(&table, &indices, &out);
    munmap(owner.data, (size_t)(rows * page));
}

TEST(an_empty_axis_has_no_index)
{
    view source = dense_view(T_F32, SHAPE(0, 2)), indices = VIEW_OF(T_I32, -1),
         out = dense_view(T_F32, SHAPE(1, 2));
    aclOpExecutor *e = begin(&(generator){1});
    assert_ok(deliver(e, take_checked(e, &source, &indices, LW_MINUS_ONE), &out));
    assert_holds(out, 0, 0);
    e = begin(&(generator){1});
    assert_refused(deliver(e, take_checked(e, &source, &indices, LW_FROM_THE_END), &out),
                   ACLNN_ERR_RUNTIME_ERROR, "the axis is empty");
    DROP(&source, &indices, &out);
}

TEST(a_source_is_read_before_it_is_overwritten)
{
    view x = VIEW_OF(T_I64, 3, 0, 1, 2);
    view backwards = view_into(&x, SHAPE(4), (int64_t[]){-1}, 3);
    aclOpExecutor *e = begin(&(generator){1});
    assert_ok(deliver(e, take_checked(e, &x, &x, LW_NO_NEGATIVES), &x));
    assert_holds(x, 2, 3, 0, 1);
    e = begin(&(generator){1});
    assert_ok(deliver(e, take_checked(e, &backwards, &x, LW_NO_NEGATIVES), &x));
    assert_holds(x, 3, 2, 1, 0);
    DROP(&backwards, &x);
}

TEST(the_public_calls_explain_their_refusals)
{
    view x = dense_view(T_F32, SHAPE(2, 3));
#define REFUSED(value, ...)                                                                  \
    do {                                                                                     \
        aclOpExecutor *e = lwBegin();                                                        \
        const lwValue X = lwContiguous(e, x.tensor);                                         \
        assert_refused((lwViewCopy(value, x.tensor), run_chain(e)), ACLNN_ERR_PARAM_INVALID, \
                       __VA_ARGS__);                                                         \
    } while (0)
    REFUSED(lwTake(X, 0, X), "lwTake", "the indices have dtype FLOAT");
    REFUSED(lwTake(X, 2, lwInt(e, 0)), "axis 2");
    REFUSED(lwTake(lwSum(X, lwAllAxes(), false), 0, lwInt(e, 0)), "x has rank 0");
    REFUSED(lwGather(X, 0, lwIndex(e, (int64_t[]){3}, 1)), "lwGather", "indices of shape [3]");
    REFUSED(lwGather(X, 0, lwIndex(e, (int64_t[]){2, 2}, 2)), "indices of shape [2, 2]");
    REFUSED(lwAdd(X, lwIndex(e, (int64_t[]){-1}, 1)), "lwIndex", "[-1]");
    REFUSED(lwAdd(X, lwIndex(e, (int64_t[]){INT32_MAX, INT32_MAX}, 2)), "too many");
    drop(&x);
}

/* Neither a scalar nor indices have an address of their own. */
TEST(any_value_is_a_source_or_an_index)
{
    view out = dense_view(T_I64, SHAPE(2));
    aclOpExecutor *e = lwBegin();
    const lwValue last_row = lwTake(lwIndex(e, (int64_t[]){3, 2}, 2), 0, lwInt(e, -1));
    const lwValue sevens = lwTake(lwExpand(lwInt(e, 7), (int64_t[]){9}, 1), 0, last_row);
    lwViewCopy(lwMul(last_row, sevens), out.tensor);
    assert_ok(run_chain(e));
    assert_holds(out, 28, 35);
    drop(&out);
}

TEST(indices_and_gathers_take_one_pass_and_no_memory)
{
    const int64_t count = 100000;
    view table = VIEW_OF(T_I64, 1, 10, 100), sum = dense_view(T_I64, SHAPE(1));
    aclOpExecutor *e = begin(&(generator){1}), *handle = NULL;
    const int places = IN_I64(Remainder, lw_index(e, 1, &count), whole(e, 3));
    const int terms = lw_take(e, lw_read(e, table.tensor, "table"), 0,
                              lw_check_indices(e, places, 3, LW_NO_NEGATIVES));
    lw_write(e, lw_along(e, LW_Sum, terms, 1, 0, LW_I64), sum.tensor, "sum", false);
    assert_ok(lw_finish(e, &(uint64_t){0}, &handle));
    assert_int_equal(e->plans.count, 1);
    assert_int_equal(e->temporary_bytes, 0);
    assert_ok(lwRun(NULL, 0, handle, NULL));
    assert_holds(sum, 33333 * 111 + 1);
    DROP(&table, &sum);
}

MAIN_ACROSS_ISAS(RUN(indices_count_in_row_major_order), RUN(gathers_match_their_definition),
                 RUN(an_index_out_of_range_is_named), RUN(whole_rows_are_copied),
                 RUN(only_the_rows_that_are_named_are_touched),
                 RUN(slices_fuse_with_the_bits_that_they_have_alone),
                 RUN(an_empty_axis_has_no_index), RUN(the_public_calls_explain_their_refusals),
                 RUN(any_value_is_a_source_or_an_index),
                 RUN(a_source_is_read_before_it_is_overwritten),
                 RUN(indices_and_gathers_take_one_pass_and_no_memory))
