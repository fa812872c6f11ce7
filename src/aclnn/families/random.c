/* Entries that draw random numbers. The forms with a seedTensor share the recipes of the others. */
#include <inttypes.h>
#include <math.h>

#include "aclnn/recipe.h"
#include "aclnn/seeds.h"
#include "l0/orders.h"

enum {
    COARSE_BITS = 23,
    MOST_SCALED = 1 << 16,    /* the largest bound of integers that are made from a coarse f32 */
    LEAST_FOR_PAIR = 1 << 28, /* in mode 1, the least range of integers that takes two words */
    MOST_CLASSES = 1 << 24
};

/* For the elements of the output. */
static lw_counters counters_of(const lw_call *call, int seed, lw_counter_layout layout)
{
    const aclTensor *out = TENSOR(call->written);
    return lw_counters_of(call, seed, layout, (int)out->rank, out->dims);
}

static int digits_of(lw_dtype real)
{
    return real == LW_F16 ? 11 : real == LW_BF16 ? 8 : real == LW_F32 ? 24 : 53;
}

/* Upstream's streams are not known for f64, which takes the library's own in both modes. */
static int draw_f64(const lw_call *call, lw_op op, int seed, int first, int second)
{
    return lw_sample(call->e, op, counters_of(call, seed, LW_IN_ORDER), first, second, LW_F64);
}

/* A bound that is too large for the dtype stands for its largest number. */
static int finite_bound(const lw_call *call, int parameter, lw_dtype type)
{
    const int bound = lw_cast(call->e, VALUE(parameter), type);
    return holds(call, IN_TYPE(type, IsInf, bound))
               ? IN_TYPE(type, Nextafter, bound, whole(call, 0))
               : bound;
}

/* A 16-bit float takes only as many of the low bits as its fraction has. */
static int draw_coarse_unit(const lw_call *call, int seed, lw_dtype type)
{
    const int unit =
        lw_draw(call->e, LW_OP_CoarseUniform, LW_F32, counters_of(call, seed, LW_IN_ORDER));
    if (type == LW_F32)
        return unit;
    const int fraction_bits = type == LW_F16 ? 10 : 7;
    const int scale = whole(call, 1 << (COARSE_BITS - fraction_bits));
    return IN_TYPE(LW_F32, Frac, IN_TYPE(LW_F32, Mul, unit, scale));
}

static int uniform(lw_call *call)
{
    const int seed = 3;
    if (!holds(call, IN_TYPE(LW_F64, Le, VALUE(1), VALUE(2))))
        return REFUSE("from is %g and to %g; accepted: from <= to", number_in(call, VALUE(1)),
                      number_in(call, VALUE(2)));
    const lw_dtype type = lw_is(call->type, LW_REALS) ? call->type : LW_F32;
    const int from = finite_bound(call, 1, type), to = finite_bound(call, 2, type);
    if (type == LW_F64)
        return draw_f64(call, LW_OP_Uniform, seed, from, to);
    if (lw_layout_of_mode() == LW_IN_ORDER)
        return lw_uniform_from(call->e, draw_coarse_unit(call, seed, type), from, to, type);
    const int unit = lw_draw_positive_unit(call, counters_of(call, seed, LW_BY_THREADS));
    const int x = lw_stretch(call->e, unit, from, to, type);
    return IN_TYPE(type, Where, IN_TYPE(type, Lt, x, to), x, from);
}

static int draw_normal(const lw_call *call, int seed, int mean, int deviation)
{
    if (call->out_type == LW_F64)
        return draw_f64(call, LW_OP_Normal, seed, mean, deviation);
    const lw_counter_layout layout = lw_layout_of_mode();
    const lw_op op = layout == LW_IN_ORDER ? LW_OP_CoarseNormal : LW_OP_Normal;
    const int standard = lw_draw(call->e, op, LW_F32, counters_of(call, seed, layout));
    return lw_normal_from(call->e, standard, mean, deviation, call->out_type);
}

static int normal_in_place(lw_call *call)
{
    if (holds(call, IN_TYPE(LW_F64, Lt, VALUE(2), real(call, 0))))
        return REFUSE("std is %g; accepted: 0 or more", number_in(call, VALUE(2)));
    return draw_normal(call, 3, VALUE(1), VALUE(2));
}

static int normal(lw_call *call) { return draw_normal(call, 2, VALUE(0), VALUE(1)); }

static int normal_of_means(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const int shape = lw_shape_number(e, TENSOR(4)->dims, (int)TENSOR(4)->rank);
    if (!e->status && lw_broadcast(e, shape, e->nodes.at[VALUE(0)].shape) != shape)
        return REFUSE("mean has shape %s, which does not broadcast to %s, the shape of out",
                      lw_shape_text_at(call, 0).text, lw_shape_text_at(call, 4).text);
    return normal(call);
}

static int normal_of_deviations(lw_call *call)
{
    if (!TENSOR(1)->count)
        return REFUSE("std has shape %s; accepted: one that is not empty",
                      lw_shape_text_at(call, 1).text);
    if (TENSOR(1)->count == 1 && !TENSOR(4)->count)
        return draw_normal(call, 2, VALUE(0), lw_reshape(call->e, VALUE(1), 0, NULL));
    return lw_has_shape_of(call, 4, 1) ? normal(call) : LW_NONE;
}

static int normal_of_tensors(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const int joint = lw_broadcast(e, e->nodes.at[VALUE(0)].shape, e->nodes.at[VALUE(1)].shape);
    const lw_shape shape = e->shapes.at[joint];
    return lw_has_shape(call, 4, shape.rank, shape.dims) ? normal(call) : LW_NONE;
}

/* The `count` integers from `first` on. */
static int draw_integers(const lw_call *call, int seed, lw_counter_layout layout, int64_t first,
                         uint64_t count)
{
    const lw_dtype type = layout == LW_BY_THREADS && count < LEAST_FOR_PAIR ? LW_U32 : LW_U64;
    const int bits = lw_draw(call->e, LW_OP_RandomBits, type, counters_of(call, seed, layout));
    const int above = count & (count - 1)
                          ? IN_TYPE(type, Fmod, bits, whole(call, (int64_t)count))
                          : IN_TYPE(type, BitwiseAnd, bits, whole(call, (int64_t)(count - 1)));
    return first ? IN_TYPE(LW_I64, Add, above, whole(call, first)) : above;
}

/* Whether the integer, rounded to the dtype, compares so with the bound. */
static bool rounds(const lw_call *call, int64_t x, lw_dtype type, lw_op comparison, int64_t bound)
{
    const int rounded = lw_cast(call->e, lw_cast(call->e, whole(call, x), type), LW_I64);
    return holds(
        call, lw_apply(call->e, comparison, LW_I64, LW_I64, (int[]){rounded, whole(call, bound)}));
}

/* The next number of the dtype after the rounded x, towards the goal. */
static int64_t next_after(const lw_call *call, int64_t x, lw_dtype type, double goal)
{
    int64_t next = 0;
    const int node =
        lw_cast(call->e, IN_TYPE(type, Nextafter, whole(call, x), real(call, goal)), LW_I64);
    if (node != LW_NONE)
        memcpy(&next, call->e->ports.at[call->e->nodes.at[node].port].constant, sizeof next);
    return next;
}

/* Moves the bounds inwards, so that no integer between them rounds to one outside. Where PyTorch moves
 * them, they go to the same places. */
static void narrow_for_rounding(const lw_call *call, lw_dtype type, int64_t *from, int64_t *to)
{
    enum { LARGEST_F16 = 65504 };
    if (type == LW_F16) {
        *from = *from < -LARGEST_F16 ? -LARGEST_F16 : *from;
        *to = *to > LARGEST_F16 + 1 ? LARGEST_F16 + 1 : *to;
    }
    if (*from >= *to)
        return;
    if (rounds(call, *from + 1, type, LW_OP_Lt, *from))
        *from = next_after(call, *from + 1, type, HUGE_VAL);
    else if (rounds(call, *from, type, LW_OP_Lt, *from))
        ++*from;
    if (rounds(call, *to - 1, type, LW_OP_Ge, *to))
        *to = next_after(call, *to - 1, type, -HUGE_VAL);
}

static int integers_between(lw_call *call)
{
    const int seed = 3;
    int64_t from = INTEGER(1), to = INTEGER(2);
    const bool in_order = from < to;
    if (lw_is(call->type, LW_FLOATS))
        narrow_for_rounding(call, lw_part_of(call->type), &from, &to);
    if (from >= to)
        return REFUSE("from is %" PRId64 " and to %" PRId64 "; accepted: from < to%s", INTEGER(1),
                      INTEGER(2), in_order ? ", with room for the dtype's rounding" : "");
    const lw_counter_layout layout = lw_layout_of_mode();
    if (layout == LW_BY_THREADS || from < 0 || to > MOST_SCALED)
        return draw_integers(call, seed, layout, from, (uint64_t)to - (uint64_t)from);
    /* Upstream's way, where that is even. */
    const int x = lw_uniform_from(call->e, draw_coarse_unit(call, seed, LW_F32), whole(call, from),
                                  whole(call, to), LW_F32);
    return IN_TYPE(LW_F32, Trunc, x);
}

/* For these, upstream's checks let any dtype pass, and a later stage fails. */
static int integers_between_by_tensors(lw_call *call)
{
    for (int i = 3; i <= 4; i++)
        if (lw_dtype_at(call, i) != LW_I64)
            lw_refuse(call->e, ACLNN_ERR_INNER_NULLPTR, "%s has dtype %s; accepted: %s",
                      lw_name_at(call, i), lw_dtype_name(lw_dtype_at(call, i)),
                      lw_dtype_name(LW_I64));
    return integers_between(call);
}

static int any_integers(lw_call *call)
{
    const lw_dtype type = call->type == LW_F64 ? LW_I32 : call->type;
    const int bits = type == LW_BOOL ? 1 : 8 * lw_size_of(type) - lw_is(type, LW_SIGNED);
    const uint64_t count =
        lw_is(type, LW_REALS) ? ((uint64_t)1 << digits_of(type)) + 1 : (uint64_t)1 << bits;
    return draw_integers(call, 1, LW_BY_THREADS, 0, count);
}

/* What a Bernoulli entry compares with its probabilities. */
static int draw_trials(const lw_call *call)
{
    if (!lw_has_shape_of(call, call->written, 0))
        return LW_NONE;
    return lw_draw_positive_unit(call, counters_of(call, 2, LW_AS_BERNOULLI));
}

static int bernoulli(lw_call *call)
{
    return lw_is_probability(call, 1) ? IN_TYPE(LW_F32, Le, draw_trials(call), VALUE(1)) : LW_NONE;
}

/* The probabilities go by their row-major order, whatever their shape. If they run out, they start again. */
static int bernoulli_of_tensor(lw_call *call)
{
    aclOpExecutor *e = call->e;
    const aclTensor *out = TENSOR(call->written);
    const int64_t given = TENSOR(1)->count;
    const int trials = draw_trials(call);
    if (trials == LW_NONE || !given) {
        lw_skip_tensor(e, out, lw_name_at(call, call->written));
        return LW_NONE;
    }
    int p = VALUE(1);
    if (given != out->count) {
        const int64_t repeats = (out->count + given - 1) / given;
        p = lw_expand(e, lw_reshape(e, p, 1, &given), 2, (int64_t[]){repeats, given});
        p = lw_slice(e, lw_reshape(e, p, 1, &(int64_t){repeats * given}), 0, 0, out->count, 1);
    }
    return IN_TYPE(LW_F32, Le, trials, lw_reshape(e, p, (int)out->rank, out->dims));
}

/* Sorts keys of 64 bits, among which ties are too rare to matter. */
static int permutation(lw_call *call)
{
    const int64_t n = INTEGER(0);
    if (!lw_is_at_least(call, 0, 0) || !lw_has_shape(call, 3, 1, &n))
        return LW_NONE;
    const int keys = lw_draw(call->e, LW_OP_RandomBits, LW_U64, counters_of(call, 1, LW_IN_ORDER));
    return lw_sort(call->e, keys, 0, false).indices;
}

/* Looks for a uniform number among the running sums. No place of weight 0 is the first above it. */
static int choose_with_replacement(const lw_call *call, int axis, int64_t classes)
{
    aclOpExecutor *e = call->e;
    const int sums = lw_along(e, LW_CumSum, lw_cast(e, VALUE(0), LW_F64), 1U << axis, 0, LW_F64);
    const int total = lw_slice(e, sums, axis, classes - 1, 1, 1);
    const int goals = draw_f64(call, LW_OP_Uniform, 3, whole(call, 0), total);
    const int places = lw_search(e, sums, goals, LW_NONE, true, LW_I64);
    return IN_TYPE(LW_I64, Minimum, places, whole(call, classes - 1)); /* for unsound weights */
}

/* Each class waits an exponential time whose rate is its weight, and the first to arrive are chosen. */
static int choose_without_replacement(const lw_call *call, int axis, int64_t count)
{
    aclOpExecutor *e = call->e;
    const lw_counters counters = lw_counters_of(call, 3, LW_IN_ORDER, axis + 1, TENSOR(0)->dims);
    const int unit = lw_draw(e, LW_OP_Uniform, LW_F64, counters);
    const int minus_time = IN_TYPE(LW_F64, Log1p, IN_TYPE(LW_F64, Neg, unit));
    const int time = IN_TYPE(LW_F64, Abs, IN_TYPE(LW_F64, Div, minus_time, VALUE(0)));
    return lw_top_k(e, time, axis, count, false).indices;
}

static int multinomial(lw_call *call)
{
    const int64_t count = INTEGER(1);
    const bool replaces = INTEGER(2);
    if (!lw_has_rank(call, 0, 1, 2))
        return LW_NONE;
    const int axis = (int)TENSOR(0)->rank - 1;
    const int64_t classes = TENSOR(0)->dims[axis];
    if (classes > MOST_CLASSES || !classes)
        return REFUSE("self has shape %s; accepted: 1 to 2^24 weights along the last axis",
                      lw_shape_text_at(call, 0).text);
    if (count <= 0 || (!replaces && count > classes))
        return REFUSE("numsamples is %" PRId64 "; accepted: 1 or more, and without replacement at "
                      "most %" PRId64,
                      count, classes);
    int64_t dims[] = {TENSOR(0)->dims[0], count};
    if (!lw_has_shape(call, call->written, axis + 1, dims + 1 - axis))
        return LW_NONE;
    return replaces ? choose_with_replacement(call, axis, classes)
                    : choose_without_replacement(call, axis, count);
}

static int exponential(lw_call *call)
{
    if (!holds(call, IN_TYPE(LW_F64, Gt, VALUE(2), real(call, 0))))
        return REFUSE("lambda is %g; accepted: more than 0", number_in(call, VALUE(2)));
    const int64_t count = INTEGER(1), offset = INTEGER(4);
    const bool is_950 = call->e->watched & LW_WATCH_SOC && lw_settings.chip == LW_950;
    if (is_950 && (count != TENSOR(0)->count || offset % 4))
        return REFUSE("count is %" PRId64 " and offset %" PRId64 "; accepted on %s: %" PRId64
                      ", and a multiple of 4",
                      count, offset, lw_settings.soc_name, TENSOR(0)->count);
    const int unit = lw_draw_positive_unit(call, counters_of(call, 3, LW_IN_ORDER));
    /* Callers divide by the result, so it is never 0 for want of a digit here. */
    const int below_1 = IN_TYPE(LW_F32, Minimum, unit, real(call, 1 - 0x1p-24));
    return IN_TYPE(LW_F32, Div, IN_TYPE(LW_F32, Log, below_1), IN_TYPE(LW_F32, Neg, VALUE(2)));
}

#include "aclnn/expand.h"

#include "aclnn/families/random.def"
