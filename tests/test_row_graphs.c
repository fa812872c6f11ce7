/* Graphs with folds, views and solos: neither layout, batch, threads, instruction set nor fusion changes a bit.
 * Linked with the library's objects. */
#include "l0/indices.h"
#include "l0/orders.h"
#include "l0/products.h"
#include "l0/scatters.h"
#include "support/along.h"
#include "support/operations.h"
#include "support/testing.h"

enum { MOST_NODES = 64, MOST_OUTPUTS = 3 };

/* A value in the fused chain, and what its step gave alone, on dense tensors. */
typedef struct {
    lwValue fused;
    view alone;
} twin;

typedef struct {
    generator g;
    aclOpExecutor *chain;
    twin nodes[MOST_NODES];
    int count;
    unsigned usual_axes; /* most folds share these, so that they can share a pass */
    int64_t most_elements;
} graph;

static const twin *any_node(graph *r)
{
    return &r->nodes[r->count - 1 -
                     random_below(&r->g, random_below(&r->g, 3) && r->count > 2 ? 2 : r->count)];
}

static bool broadcast(shape a, shape b, shape *joint)
{
    *joint = a.rank > b.rank ? a : b;
    const shape other = a.rank > b.rank ? b : a;
    for (int back = 1; back <= other.rank; back++) {
        int64_t *dim = &joint->dims[joint->rank - back], given = other.dims[other.rank - back];
        if (*dim != given && *dim != 1 && given != 1)
            return false;
        *dim = given == 1 ? *dim : given;
    }
    return true;
}

/* False if the chain has failed, for a dtype or an empty row that the step does not take. */
static bool run_alone(aclOpExecutor *e, lwValue result, shape s, view *alone)
{
    if (type_of(result) == TYPES)
        return aclDestroyAclOpExecutor(e) != 0;
    *alone = dense_view(type_of(result), s);
    lwViewCopy(result, alone->tensor);
    assert_ok(run_chain(e));
    return true;
}

static bool add_step(graph *r, twin *made)
{
    lwValue (*const steps[])(const lwValue *) = {apply_Add,     apply_Sub,  apply_Mul,
                                                 apply_Maximum, apply_Tanh, apply_Abs};
    lwValue (*step)(const lwValue *) = steps[random_below(&r->g, COUNT(steps))];
    const twin *a = any_node(r), *b = step == apply_Tanh || step == apply_Abs
                                          ? a
                                          : &r->nodes[random_below(&r->g, r->count)];
    shape s;
    if (!broadcast(a->alone.shape, b->alone.shape, &s) || count_of(s) > r->most_elements)
        return false;
    aclOpExecutor *e = lwBegin();
    if (!run_alone(
            e,
            step((lwValue[]){lwContiguous(e, a->alone.tensor), lwContiguous(e, b->alone.tensor)}),
            s, &made->alone))
        return false;
    made->fused = step((lwValue[]){a->fused, b->fused});
    return true;
}

/* The axes of a dense view with those along the rows last, or if `back` the other way round. */
static view with_rows_last(const view *x, shape s, unsigned axes, bool back)
{
    int order[MOST_AXES] = {0}, count = 0;
    for (unsigned along = 0; along < 2; along++)
        for (int axis = 0; axis < s.rank; axis++)
            if ((axes >> axis & 1) == along)
                order[count++] = axis;
    shape turned = s;
    int64_t strides[MOST_AXES] = {0}, stride = 1;
    for (int i = s.rank - 1; i >= 0; stride *= s.dims[order[i--]]) {
        turned.dims[back ? order[i] : i] = s.dims[order[i]];
        strides[back ? order[i] : i] = back ? stride : x->strides[order[i]];
    }
    view seen = view_into(x, turned, strides, 0), copy = dense_copy(&seen, turned);
    drop(&seen);
    return copy;
}

/* Alone, the rows are those of a dense matrix. One of them is then folded by itself. */
static bool fold_matrix(graph *r, const struct along *op, double parameter, const view *dense,
                        int64_t rows, int64_t length, view *result)
{
    const int64_t width = op->reduces ? 1 : length, row = random_below(&r->g, rows ? rows : 1);
    view matrix = view_into(dense, SHAPE(rows, length), (int64_t[]){length, 1}, 0), single = {0};
    aclOpExecutor *e = lwBegin();
    const bool ran =
        run_alone(e, op->apply(lwContiguous(e, matrix.tensor), lwAxis(1), true, parameter),
                  SHAPE(rows, width), result);
    drop(&matrix);
    if (!ran || !rows)
        return ran;
    view one = view_into(dense, SHAPE(length), (int64_t[]){1}, row * length),
         among = view_into(result, SHAPE(width), (int64_t[]){1}, row * width);
    e = lwBegin();
    assert_true(run_alone(e, op->apply(lwContiguous(e, one.tensor), lwAxis(0), true, parameter),
                          SHAPE(width), &single));
    assert_same(&among, &single, "%s of row %lld alone", op->name, (long long)row);
    DROP(&one, &among, &single);
    return true;
}

static bool add_fold(graph *r, twin *made)
{
    const struct along *op = &ALONGS[random_below(&r->g, ALONG_COUNT)];
    const twin *x = any_node(r);
    const unsigned set = random_below(&r->g, 4) ? r->usual_axes : (unsigned)random_bits(&r->g);
    const bool keeps = !op->reduces || random_below(&r->g, 3);
    const double parameter = op == &ALONGS[ALONG_VectorNorm] ? (double)random_below(&r->g, 4) : 0.5;
    shape kept = x->alone.shape, dropped = NO_AXES;
    lwAxes axes = {0};
    int64_t length = 1, rows = 1;
    for (int axis = 0; axis < kept.rank; axis++) {
        if (set >> axis & 1) {
            axes.list[axes.count++] = axis;
            length *= kept.dims[axis];
            kept.dims[axis] = op->reduces ? 1 : kept.dims[axis];
        } else {
            rows *= dropped.dims[dropped.rank++] = kept.dims[axis];
        }
    }
    view dense = with_rows_last(&x->alone, x->alone.shape, set, false), matrix;
    const bool ran = fold_matrix(r, op, parameter, &dense, rows, length, &matrix);
    drop(&dense);
    if (!ran)
        return false;
    view result = with_rows_last(&matrix, kept, set, true);
    made->alone = dense_view(result.type, keeps ? kept : dropped);
    memcpy(made->alone.data, result.data, (size_t)(result.count * FORMATS[result.type].size));
    made->fused = op->apply(x->fused, axes, keeps, parameter);
    DROP(&matrix, &result);
    return true;
}

/* A shape with as many elements: an axis of 1 is put in, two axes are merged, or one is split. */
static shape reshaped(generator *g, shape s)
{
    const int at = (int)random_below(g, s.rank + 1);
    if (at + 1 < s.rank && random_below(g, 2)) {
        s.dims[at] *= s.dims[at + 1];
        memmove(&s.dims[at + 1], &s.dims[at + 2], (size_t)(--s.rank - at - 1) * sizeof *s.dims);
        return s;
    }
    const int64_t factor = 1 + random_below(g, 3),
                  part = at < s.rank && s.dims[at] % factor == 0 ? factor : 1;
    memmove(&s.dims[at + 1], &s.dims[at], (size_t)(s.rank++ - at) * sizeof *s.dims);
    s.dims[at] = part;
    s.dims[at + 1] /= part;
    return s;
}

/* Alone, a view is other strides over the dense tensor. */
static bool add_view(graph *r, twin *made)
{
    const twin *x = any_node(r);
    shape s = x->alone.shape;
    int64_t strides[MOST_AXES], offset = 0;
    memcpy(strides, x->alone.strides, sizeof strides);
    const int axis = (int)random_below(&r->g, s.rank ? s.rank : 1),
              choice = s.rank && x->alone.count ? (int)random_below(&r->g, 5) : 4;
    if (s.rank > 8)
        return false;
    if (choice == 0) {
        const int64_t step = (1 + random_below(&r->g, 2)) * (random_below(&r->g, 3) ? 1 : -1),
                      start = random_below(&r->g, s.dims[axis]);
        s.dims[axis] = 1 + (step > 0 ? (s.dims[axis] - 1 - start) / step : start / -step);
        offset = start * strides[axis];
        strides[axis] *= step;
        made->fused = lwSlice(x->fused, axis - s.rank, start, s.dims[axis], step);
    } else if (choice == 1) {
        lwAxes order = {s.rank, {0}};
        for (int i = 0; i < s.rank; i++) {
            order.list[i] = (i + axis) % s.rank;
            s.dims[i] = x->alone.shape.dims[order.list[i]];
            strides[i] = x->alone.strides[order.list[i]];
        }
        made->fused = lwPermute(x->fused, order);
    } else if (choice == 2 && s.dims[axis] == 1 && x->alone.count * 3 <= r->most_elements) {
        s.dims[axis] = 3;
        strides[axis] = 0;
        made->fused = lwExpand(x->fused, s.dims, (uint64_t)s.rank);
    } else {
        s = reshaped(&r->g, s);
        for (int64_t i = s.rank - 1, stride = 1; i >= 0; stride *= s.dims[i--])
            strides[i] = stride;
        made->fused = lwReshape(x->fused, s.dims, (uint64_t)s.rank);
    }
    view seen = view_into(&x->alone, s, strides, offset);
    made->alone = dense_copy(&seen, s);
    drop(&seen);
    return true;
}

static bool have_one_shape(shape a, shape b)
{
    return a.rank == b.rank && !memcmp(a.dims, b.dims, (size_t)a.rank * sizeof *a.dims);
}

/* The end of one value along an axis, and then the start of another. Alone, those are copied. */
static bool add_join(graph *r, twin *made)
{
    const twin *x = any_node(r), *y = &r->nodes[random_below(&r->g, r->count)];
    shape s = x->alone.shape;
    if (!s.rank || !x->alone.count || x->alone.count * 2 > r->most_elements)
        return false;
    if (y->alone.type != x->alone.type || !have_one_shape(y->alone.shape, s))
        y = x;
    const int axis = (int)random_below(&r->g, s.rank);
    const int64_t length = s.dims[axis], skipped = random_below(&r->g, length),
                  first = length - skipped,
                  second = random_below(&r->g, 2) ? skipped : 1 + random_below(&r->g, length);
    const int ends[] = {lwSlice(x->fused, axis, skipped, first, 1).id,
                        lwSlice(y->fused, axis, 0, second, 1).id};
    made->fused = (lwValue){r->chain, lw_join(lw_executor_of(r->chain), ends[0], ends[1], axis)};
    s.dims[axis] = first + second;
    made->alone = dense_view(x->alone.type, s);
    int64_t run = FORMATS[x->alone.type].size; /* bytes for one index of the axis */
    for (int inner = axis + 1; inner < s.rank; inner++)
        run *= s.dims[inner];
    char *to = made->alone.data;
    for (int64_t at = 0; at < x->alone.count * FORMATS[x->alone.type].size; at += length * run) {
        to = mempcpy(to, x->alone.data + at + skipped * run, (size_t)(first * run));
        to = mempcpy(to, y->alone.data + at, (size_t)(second * run));
    }
    return true;
}

enum { SORT, TOP_INDICES, PRODUCT, GATHER, SCATTER, COUNTING, WAYS_WITH_WHOLES };

/* An operation that takes x whole, with y of the same shape. */
static int record_whole(aclOpExecutor *e, int way, int x, int y, int axis)
{
    const lw_shape s = *lw_shape_of(e, x);
    int swapped[LW_MAX_RANK];
    for (int i = 0; i < s.rank; i++)
        swapped[i] = i < s.rank - 2 || s.rank == 1 ? i : 2 * s.rank - 3 - i;
    switch (way) {
    case SORT: return lw_sort(e, x, axis, false).values;
    case TOP_INDICES: return lw_top_k(e, x, axis, (s.dims[axis] + 1) / 2, true).indices;
    case PRODUCT:
        return lw_matmul(e, lw_cast(e, x, LW_F32), lw_cast(e, lw_permute(e, y, swapped), LW_F32),
                         LW_F32);
    case GATHER: return lw_gather(e, x, axis, lw_sort(e, y, axis, true).indices);
    case SCATTER: {
        const int64_t count = (s.dims[axis] + 1) / 2;
        const int places =
            lw_slice(e, lw_index(e, 1, &s.dims[axis]), 0, s.dims[axis] - 1, count, -2);
        return lw_scatter(e, x, axis, places,
                          lw_slice(e, lw_cast(e, y, e->nodes.at[x].type), axis, 0, count, 1));
    }
    default:
        return lw_infer(e, LW_OP_Add,
                        (int[LW_MAX_ARITY]){lw_cast(e, x, LW_F64), lw_index(e, s.rank, s.dims)});
    }
}

static bool add_whole(graph *r, twin *made)
{
    const twin *x = any_node(r), *y = &r->nodes[random_below(&r->g, r->count)];
    shape s = x->alone.shape;
    y = have_one_shape(y->alone.shape, s) ? y : x;
    if (!s.rank || s.rank > 8 || !x->alone.count || FORMATS[x->alone.type].kind == KIND_COMPLEX ||
        FORMATS[y->alone.type].kind == KIND_COMPLEX)
        return false;
    const int way = (int)random_below(&r->g, WAYS_WITH_WHOLES),
              axis = (int)random_below(&r->g, s.rank);
    if (way == PRODUCT && s.rank > 1 && s.dims[s.rank - 2] > 3 * s.dims[s.rank - 1])
        return false;
    aclOpExecutor *handle = lwBegin(), *e = lw_executor_of(handle);
    const int first = lwContiguous(handle, x->alone.tensor).id,
              second = lwContiguous(handle, y->alone.tensor).id;
    const int alone = record_whole(e, way, first, second, axis);
    assert_ok(e->status);
    s.rank = lw_shape_of(e, alone)->rank;
    memcpy(s.dims, lw_shape_of(e, alone)->dims, (size_t)s.rank * sizeof *s.dims);
    assert_true(run_alone(handle, (lwValue){handle, alone}, s, &made->alone));
    made->fused = (lwValue){
        r->chain, record_whole(lw_executor_of(r->chain), way, x->fused.id, y->fused.id, axis)};
    return true;
}

/* Sizes vary widely, so that the order of a sum shows. Special values are few, or they would drown it. */
static void fill_for_sums(generator *g, const view *x)
{
    for (int64_t i = 0; i < x->count; i++) {
        char *element = element_at(x, x->shape, i);
        const long double size =
            two_to((int)random_below(g, x->type == T_F16 ? 8 : 60) - (x->type == T_F16 ? 6 : 30));
        if (FORMATS[x->type].kind < KIND_REAL || random_below(g, 4 * x->count) == 0)
            fill_randomly(g, x->type, element, 1);
        else
            put(x->type, element, 0, (number){(random_unit(g) - 0.5) * size, random_unit(g)});
        if (x->type == T_BOOL)
            *element = (char)(*element != 0);
    }
}

static void check_outputs(graph *r, const view *first, uint64_t seed)
{
    view outputs[MOST_OUTPUTS];
    const twin *sources[MOST_OUTPUTS];
    const int count = 1 + (int)random_below(&r->g, MOST_OUTPUTS);
    for (int i = 0; i < count; i++) {
        const twin *t = sources[i] = &r->nodes[i ? random_below(&r->g, r->count) : r->count - 1];
        const bool fits = t->alone.type == first->type && first->count &&
                          have_one_shape(t->alone.shape, first->shape);
        outputs[i] = fits && i == (int)(seed % 4)
                         ? view_into(first, first->shape, first->strides, first->offset)
                         : random_view(&r->g, t->alone.type, t->alone.shape, false);
        lwViewCopy(t->fused, outputs[i].tensor);
    }
    use_any_isa(&r->g);
    assert_ok(lwSetThreads(1 + (int)random_below(&r->g, 4)));
    assert_ok(run_chain(r->chain));
    for (int i = 0; i < count; i++) {
        assert_same(&outputs[i], &sources[i]->alone, "output %d, seed %llu", i,
                    (unsigned long long)seed);
        assert_true(!outputs[i].memory || gaps_are_untouched(&outputs[i]));
        drop(&outputs[i]);
    }
}

static void try_graph(uint64_t seed, shape s, unsigned axes, int most_steps)
{
    graph r = {.g = {seed << 32},
               .chain = lwBegin(),
               .usual_axes = axes,
               .most_elements = 3 * count_of(s) + 8};
    view inputs[3] = {0};
    const int input_count = 1 + (int)random_below(&r.g, COUNT(inputs));
    for (; r.count < input_count; r.count++) {
        const int type = random_below(&r.g, 3) ? T_F32 + (int)random_below(&r.g, 2)
                                               : (int)random_below(&r.g, TYPES);
        view *x = &inputs[r.count];
        *x = random_view(&r.g, type, r.count && random_below(&r.g, 3) ? random_part_of(&r.g, s) : s,
                         r.count);
        fill_for_sums(&r.g, x);
        r.nodes[r.count] = (twin){lwContiguous(r.chain, x->tensor), dense_copy(x, x->shape)};
    }
    use_any_isa(&r.g);
    assert_ok(lwSetThreads(1));
    for (int steps = 1 + (int)random_below(&r.g, most_steps); steps;) {
        bool (*const ways[])(graph *, twin *) = {add_fold, add_fold, add_step,  add_step,
                                                 add_view, add_join, add_whole, add_whole};
        if (ways[random_below(&r.g, most_steps > 1 ? COUNT(ways) : 1)](&r, &r.nodes[r.count]))
            r.count++, steps--;
    }
    check_outputs(&r, &inputs[0], seed);
    for (int i = 0; i < r.count; i++)
        drop(&r.nodes[i].alone);
    for (int i = 0; i < input_count; i++)
        drop(&inputs[i]);
}

TEST(fused_graphs_give_the_bits_of_their_steps)
{
    generator g = {7};
    for (uint64_t seed = 0; seed < 6000; seed++)
        try_graph(seed, random_shape(&g, 6, seed % 30 ? 1500 : 60000), (unsigned)random_bits(&g),
                  10);
}

/* These have values that many passes need, and temporaries that take over the places of others. */
TEST(long_graphs_do_too)
{
    generator g = {8};
    for (uint64_t seed = 200000; seed < 200600; seed++)
        try_graph(seed, random_shape(&g, 3, 600), (unsigned)random_bits(&g), MOST_NODES - 3);
}

/* Around each length at which the order, or the way of cutting the work up, changes. */
TEST(rows_of_any_length_lie_either_way)
{
    const int64_t lengths[] = {2, 5, 31, 32, 33, 47, 129, 513, 4095, 4096, 4097, 8200, 70001},
                  counts[] = {1, 3, 17, 33, 130, 1100};
    uint64_t seed = 100000;
    for (size_t i = 0; i < COUNT(lengths); i++) {
        for (size_t j = 0; j < COUNT(counts) && lengths[i] * counts[j] < 300000; j++) {
            for (int repeat = 0; repeat < 4; repeat++) {
                try_graph(seed++, SHAPE(counts[j], lengths[i]), 2, repeat ? 1 : 4);
                try_graph(seed++, SHAPE(lengths[i], counts[j]), 1, repeat ? 1 : 4);
            }
        }
    }
}

MAIN_ACROSS_ISAS(RUN(fused_graphs_give_the_bits_of_their_steps),
                 RUN(rows_of_any_length_lie_either_way), RUN(long_graphs_do_too))
