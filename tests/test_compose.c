/* Chains at L0: their bits, their plans and their errors. Linked with the library's objects. */
#include "l0/executor.h"
#include "support/operations.h"
#include "support/testing.h"

enum { MOST_NODES = 40, MOST_OUTPUTS = 4 };

/* A value in the fused chain, and what running its step alone gave. */
typedef struct {
    lwValue fused;
    view alone; /* without a tensor, for a scalar */
    double scalar;
} twin;

static shape broadcast(shape a, shape b)
{
    shape joint = a.rank > b.rank ? a : b, other = a.rank > b.rank ? b : a;
    for (int back = 1; back <= other.rank; back++)
        if (other.dims[other.rank - back] != 1)
            joint.dims[joint.rank - back] = other.dims[other.rank - back];
    return joint;
}

/* False if the step that was drawn does not take its arguments' dtypes. */
static bool add_step(generator *g, aclOpExecutor *chain, twin *nodes, int count)
{
    const struct operation *op = &OPERATIONS[random_below(g, COUNT(OPERATIONS))];
    aclDataType cast = random_below(g, 8) ? ACL_DT_UNDEFINED : FORMATS[random_below(g, TYPES)].acl;
    aclOpExecutor *e = lwBegin();
    lwValue alone[4], fused[4];
    shape s = NO_AXES;
    bool has_tensor = false, shows_nan = shows_sign_of_nan(op);
    for (int a = 0; a < (cast == ACL_DT_UNDEFINED ? op->arity : 1); a++) {
        const twin *t =
            &nodes[count - 1 - random_below(g, random_below(g, 2) && count > 3 ? 3 : count)];
        fused[a] = t->fused;
        alone[a] = t->alone.tensor ? lwContiguous(e, t->alone.tensor) : lwFloat(e, t->scalar);
        s = broadcast(s, t->alone.shape);
        has_tensor |= t->alone.tensor != NULL;
    }
    lwValue result = cast == ACL_DT_UNDEFINED ? op->apply(alone) : lwCast(alone[0], cast);
    if (!has_tensor || shows_nan || type_of(result) == TYPES)
        return aclDestroyAclOpExecutor(e) != 0;
    nodes[count].alone = dense_view(type_of(result), s);
    lwViewCopy(result, nodes[count].alone.tensor);
    assert_ok(run_chain(e));
    nodes[count].fused = cast == ACL_DT_UNDEFINED ? op->apply(fused) : lwCast(fused[0], cast);
    assert_ptr_equal(nodes[count].fused.executor, chain);
    assert_int_equal(type_of(nodes[count].fused), nodes[count].alone.type);
    return true;
}

static void try_graph(uint64_t seed, int64_t most_elements)
{
    generator g = {seed << 32};
    shape s = most_elements < 1000000 ? random_shape(&g, 8, most_elements)
                                      : SHAPE(1499, most_elements / 1499);
    aclOpExecutor *chain = lwBegin();
    twin nodes[MOST_NODES] = {{.scalar = random_unit(&g)}};
    nodes[0].fused = lwFloat(chain, nodes[0].scalar);
    int count = 1, inputs = 1 + (int)random_below(&g, 4);
    for (; count <= inputs; count++) {
        view *x = &nodes[count].alone;
        *x = random_view(&g, random_below(&g, 2) ? T_F32 : (int)random_below(&g, TYPES),
                         count > 1 && random_below(&g, 3) ? random_part_of(&g, s) : s, count > 1);
        fill_view(&g, x);
        nodes[count].fused = lwContiguous(chain, x->tensor);
    }
    if (most_elements < 1000000)
        use_any_isa(&g);
    else
        use_widest_isa();
    assert_ok(lwSetThreads(1));
    for (int steps = 1 + (int)random_below(&g, most_elements < 1000000 ? 30 : 6); steps;)
        if (add_step(&g, chain, nodes, count))
            count++, steps--;

    /* An output may be the first input's own memory, even while other outputs still need that. */
    view outputs[MOST_OUTPUTS], expected[MOST_OUTPUTS];
    int output_count = 1 + (int)random_below(&g, MOST_OUTPUTS);
    const view *first = &nodes[1].alone;
    for (int i = 0; i < output_count; i++) {
        const twin *t = &nodes[i == 0 ? count - 1 : 1 + random_below(&g, count - 1)];
        bool fits = t->alone.type == first->type && t->alone.shape.rank == s.rank &&
                    t->alone.count == first->count && first->count;
        outputs[i] = fits && i == (int)(seed % 3)
                         ? view_into(first, s, first->strides, first->offset)
                         : random_view(&g, t->alone.type, t->alone.shape, false);
        expected[i] = dense_copy(&t->alone, t->alone.shape);
        for (int64_t k = 0; t->alone.type == T_BOOL && k < expected[i].count; k++)
            expected[i].data[k] =
                (char)(expected[i].data[k] != 0); /* an input may hold other bytes */
        lwViewCopy(t->fused, outputs[i].tensor);
    }
    use_any_isa(&g);
    assert_ok(lwSetThreads(1 + (int)random_below(&g, 4)));
    assert_ok(run_chain(chain));
    for (int i = 0; i < output_count; i++) {
        assert_same(&outputs[i], &expected[i], "output %d, seed %llu", i, (unsigned long long)seed);
        assert_true(!outputs[i].memory || gaps_are_untouched(&outputs[i]));
        DROP(&outputs[i], &expected[i]);
    }
    for (int i = 1; i < count; i++)
        drop(&nodes[i].alone);
}

TEST(fused_graphs_give_the_bits_of_their_steps)
{
    for (uint64_t seed = 0; seed < 4000; seed++)
        try_graph(seed, seed % 40 ? 2000 : 100000);
    for (uint64_t seed = 0; seed < 6; seed++)
        try_graph(seed, 4000000);
}

/* Views of one array, as NumPy's p[:, 0] and x.swapaxes(1, 2) are. The sums are exact. */
TEST(columns_and_small_swapped_axes_add_up)
{
    const int types[] = {T_F32, T_F64, T_I32, T_U64, T_I16};
    for (size_t t = 0; t < COUNT(types); t++) {
        for (int64_t side = 2; side <= 4; side++) {
            const int64_t count = 3001, width = side * side;
            view p = dense_view(types[t], SHAPE(count, side, side)),
                 sum = dense_view(types[t], p.shape);
            for (int64_t i = 0; i < p.count; i++)
                put(p.type, p.data, (size_t)i, (number){i % 101, 0});
            view swapped = view_into(&p, p.shape, (int64_t[]){width, 1, side}, 0), columns[3];
            aclOpExecutor *e = lwBegin();
            lwViewCopy(lwAdd(lwContiguous(e, p.tensor), lwContiguous(e, swapped.tensor)),
                       sum.tensor);
            assert_ok(run_chain(e));
            for (int c = 0; c < 3; c++)
                columns[c] = view_into(&p, SHAPE(count), &width, c);
            e = lwBegin();
            lwViewCopy(
                lwMul(lwContiguous(e, columns[0].tensor), lwContiguous(e, columns[1].tensor)),
                columns[2].tensor);
            assert_ok(run_chain(e));
            for (int64_t i = 0; i < p.count; i++) {
                const int64_t at = i % width, mirror = i - at + at % side * side + at / side;
                const int64_t left = at == 2 ? (i - 2) % 101 * ((i - 1) % 101) : i % 101;
                assert_int_equal(get(p.type, sum.data, (size_t)i).re, i % 101 + mirror % 101);
                assert_int_equal(get(p.type, p.data, (size_t)i).re, left);
            }
            DROP(&swapped, &columns[0], &columns[1], &columns[2], &p, &sum);
        }
    }
}

/* m and v are updated where they lie. In the second round v needs the old m, after m is written. */
TEST(several_outputs_may_replace_their_inputs)
{
    for (int round = 0; round < 2 * isa_count(); round++) {
        use_isa(round / 2);
        view m = dense_view(T_F32, SHAPE(5003)), v = dense_view(T_F32, m.shape);
        for (int i = 0; i < m.count; i++) {
            put(T_F32, m.data, (size_t)i, (number){i, 0});
            put(T_F32, v.data, (size_t)i, (number){i % 7, 0});
        }
        aclOpExecutor *e = lwBegin();
        const lwValue old_m = lwContiguous(e, m.tensor), old_v = lwContiguous(e, v.tensor);
        const lwValue new_m = lwAdd(lwMul(old_m, lwFloat(e, 2)), old_v);
        lwViewCopy(new_m, m.tensor);
        lwViewCopy(lwSub(round % 2 ? old_m : new_m, old_v), v.tensor);
        assert_ok(run_chain(e));
        for (int i = 0; i < m.count; i++) {
            assert_true(get(T_F32, m.data, (size_t)i).re == 2 * i + i % 7);
            assert_true(get(T_F32, v.data, (size_t)i).re == (round % 2 ? i - i % 7 : 2 * i));
        }
        DROP(&m, &v);
    }
}

static int64_t evaluations_of(const aclOpExecutor *handle, lw_op op)
{
    const aclOpExecutor *e = lw_executor_of(handle);
    int64_t total = 0;
    for (const lw_plan *plan = e->plans.at; plan < e->plans.at + e->plans.count; plan++)
        for (int s = 0; s < plan->step_count; s++)
            total += plan->steps[s].op == op ? plan->count : 0;
    return total;
}

TEST(no_work_is_repeated_or_wasted)
{
    view x = dense_view(T_F32, SHAPE(100, 1000)), row = dense_view(T_F32, SHAPE(1000)),
         y = dense_view(T_F32, x.shape);
    view stretched = view_into(&row, x.shape, (int64_t[]){0, 1}, 0);
    aclOpExecutor *e = lwBegin();
    lwValue sum = lwAdd(lwSin(lwContiguous(e, x.tensor)), lwSin(lwContiguous(e, x.tensor)));
    lwAsin(sum);
    sum = lwMulAdd(sum, lwSinh(lwContiguous(e, row.tensor)), lwAcosh(lwFloat(e, 2)));
    lwViewCopy(lwAdd(sum, lwReciprocal(lwContiguous(e, stretched.tensor))), y.tensor);
    uint64_t size = 1;
    assert_ok(lwFinish(e, &size, &e));
    assert_int_equal(size, 0);
    assert_int_equal(evaluations_of(e, LW_OP_Sin), 100000);
    assert_int_equal(evaluations_of(e, LW_OP_Sinh), 1000);
    assert_int_equal(evaluations_of(e, LW_OP_Reciprocal), 1000);
    assert_int_equal(evaluations_of(e, LW_OP_Asin) + evaluations_of(e, LW_OP_Acosh), 0);
    /* For the shapes [1000], [1, 1000] and [100, 1000]. */
    assert_int_equal(lw_executor_of(e)->plans.count, 3);
    assert_ok(aclDestroyAclOpExecutor(e));
    DROP(&x, &row, &y, &stretched);
}

TEST(scalars_yield_to_tensors)
{
    view halves = VIEW_OF(T_F16, 1000), bytes = VIEW_OF(T_I8, 100), wide = VIEW_OF(T_U32, 1);
    aclScalar *unit = scalar_of(T_C128, (number){0, 1});
    aclOpExecutor *e = lwBegin();
    lwValue h = lwContiguous(e, halves.tensor), b = lwContiguous(e, bytes.tensor);
    assert_int_equal(lwDataType(lwAdd(b, lwInt(e, 1))), ACL_INT8);
    assert_int_equal(lwDataType(lwAdd(b, lwFloat(e, 1))), ACL_FLOAT);
    assert_int_equal(lwDataType(lwDiv(b, b)), ACL_FLOAT);
    assert_int_equal(lwDataType(lwMul(h, lwScalar(e, unit))), ACL_COMPLEX64);
    assert_int_equal(lwDataType(lwMul(h, lwSin(lwInt(e, 1)))), ACL_FLOAT16);
    assert_int_equal(lwDataType(lwLogicalOr(h, lwContiguous(e, wide.tensor))), ACL_BOOL);
    lwViewCopy(lwMul(h, lwFloat(e, 1e-8)), halves.tensor); /* as an f16, the scalar would be 0 */
    assert_ok(run_chain(e));
    assert_holds(halves, 1e-5);
    aclDestroyScalar(unit);
    DROP(&halves, &bytes, &wide);
}

static aclnnStatus run_long_chain(const view *x, int steps)
{
    aclOpExecutor *e = lwBegin();
    lwValue start = lwContiguous(e, x->tensor), terms[LW_MAX_STEPS] = {start}, sum = start;
    int count = (steps - 2) / 2;
    for (int i = 1; i <= count; i++) /* all alive at once */
        terms[i] = lwAdd(terms[i - 1], start);
    for (int i = count; i >= 1; i--)
        sum = lwAdd(sum, terms[i]);
    lwViewCopy(sum, x->tensor);
    return run_chain(e);
}

TEST(the_longest_chain_runs_and_a_longer_one_is_refused)
{
    view x = dense_view(T_F64, SHAPE(1000));
    assert_ok(CALL(InplaceOne, T(x)));
    assert_refused(run_long_chain(&x, LW_MAX_STEPS + 2), ACLNN_ERR_PARAM_INVALID, "step 4097",
                   "4096");
    assert_ok(run_long_chain(&x, LW_MAX_STEPS));
    assert_true(get(T_F64, x.data, 0).re == 1024 * 2049 &&
                get(T_F64, x.data, 999).re == 1024 * 2049);
    drop(&x);
}

TEST(an_error_surfaces_once_with_its_step)
{
    view a = dense_view(T_F32, SHAPE(2)), b = dense_view(T_F32, SHAPE(3)),
         ints = dense_view(T_I32, SHAPE(2));
    aclGetRecentErrMsg();
    aclOpExecutor *e = lwBegin();
    lwValue x = lwContiguous(e, a.tensor), y = lwSin(lwContiguous(e, b.tensor));
    lwViewCopy(lwGcd(lwSin(lwAdd(x, y)), x), a.tensor);
    assert_int_equal(run_chain(e), ACLNN_ERR_PARAM_INVALID);
    assert_string_equal(
        aclGetRecentErrMsg(),
        "AclNN_Parameter_Error(EZ1001): lwAdd (step 4): shapes [2] and [3] do not broadcast");

#define CHAIN(...) (e = lwBegin(), x = lwContiguous(e, a.tensor), __VA_ARGS__, run_chain(e))
    assert_refused(CHAIN(lwBitwiseNot(x)), ACLNN_ERR_PARAM_INVALID, "lwBitwiseNot (step 2)",
                   "FLOAT", "INT32");
    assert_refused(CHAIN(lwContiguous(e, NULL)), ACLNN_ERR_PARAM_NULLPTR, "lwContiguous",
                   "tensor is NULL");
    assert_refused(CHAIN(lwCast(x, ACL_STRING)), ACLNN_ERR_PARAM_INVALID, "lwCast", "STRING");
    assert_refused(CHAIN(lwAdd(x, (lwValue){0})), ACLNN_ERR_PARAM_INVALID,
                   "argument 2 is not a value of this chain");
    assert_refused(CHAIN(lwViewCopy(x, b.tensor)), ACLNN_ERR_PARAM_INVALID, "lwViewCopy", "[3]",
                   "[2]");
    assert_refused(CHAIN(lwViewCopy(x, ints.tensor)), ACLNN_ERR_PARAM_INVALID, "INT32", "lwCast");
    assert_refused(CHAIN(lwSin(x)), ACLNN_ERR_PARAM_INVALID, "delivers nothing");
    assert_refused(CHAIN(lwViewCopy(lwSin(x), a.tensor), lwViewCopy(x, a.tensor)),
                   ACLNN_ERR_PARAM_INVALID, "outputs", "share memory");
    assert_true(is_untouched(&a) && is_untouched(&b) && is_untouched(&ints));
    DROP(&a, &b, &ints);
}

TEST(a_chain_repeats_with_new_addresses)
{
    view x = dense_view(T_F32, SHAPE(300, 2)), scale = VIEW_OF(T_F32, 2, 3),
         other = VIEW_OF(T_F32, 4, 5);
    assert_ok(CALL(InplaceOne, T(x)));
    aclOpExecutor *e = lwBegin();
    lwViewCopy(lwMul(lwContiguous(e, x.tensor), lwSquare(lwContiguous(e, scale.tensor))), x.tensor);
    uint64_t size = 0;
    assert_ok(lwFinish(e, &size, &e) || aclSetAclOpExecutorRepeatable(e) ||
              lwRun(NULL, 0, e, NULL));
    assert_ok(aclSetInputTensorAddr(e, 1, scale.tensor, other.data) || aclnnSin(NULL, 0, e, NULL) ||
              aclDestroyAclOpExecutor(e));
    assert_true(get(T_F32, x.data, 598).re == 4 * 16 && get(T_F32, x.data, 599).re == 9 * 25);
    DROP(&x, &scale, &other);
}

MAIN_ACROSS_ISAS(RUN(fused_graphs_give_the_bits_of_their_steps),
                 RUN(columns_and_small_swapped_axes_add_up),
                 RUN(several_outputs_may_replace_their_inputs), RUN(no_work_is_repeated_or_wasted),
                 RUN(scalars_yield_to_tensors),
                 RUN(the_longest_chain_runs_and_a_longer_one_is_refused),
                 RUN(an_error_surfaces_once_with_its_step), RUN(a_chain_repeats_with_new_addresses))
