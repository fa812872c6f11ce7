#include "l0/draws.h"

#include "l0/rows.h"

#define IN_TYPE(type, Name, ...) lw_step_in(e, LW_OP_##Name, type, (int[LW_MAX_ARITY]){__VA_ARGS__})

lw_counters lw_counters_in_order(aclOpExecutor *e, int rank, const int64_t *dims, int seed,
                                 int offset)
{
    return (lw_counters){lw_index(e, rank, dims), lw_whole(e, 0), offset, seed};
}

int lw_draw(aclOpExecutor *e, lw_op op, lw_dtype type, lw_counters counters)
{
    int arguments[] = {counters.position, counters.low, counters.high, counters.key};
    for (int a = 0; a < LW_MAX_ARITY; a++)
        arguments[a] = lw_cast(e, arguments[a], LW_I64);
    return lw_record(e, op, type, LW_MAX_ARITY, arguments);
}

/* Equal constants are one node. */
static bool is_number(aclOpExecutor *e, int node, double value)
{
    return !e->status && e->nodes.at[node].weak && lw_cast(e, node, LW_F64) == lw_number(e, value);
}

static bool are_0_and_1(aclOpExecutor *e, int first, int second)
{
    return is_number(e, first, 0) && is_number(e, second, 1);
}

int lw_stretch(aclOpExecutor *e, int unit, int low, int high, lw_dtype type)
{
    if (are_0_and_1(e, low, high))
        return lw_cast(e, unit, type);
    const lw_dtype real = lw_drawn_for(type);
    /* Bounds whose difference would overflow are halved, and the result is doubled. */
    const int overflows = IN_TYPE(real, IsInf, IN_TYPE(real, Sub, high, low));
    const int scale = IN_TYPE(real, Where, overflows, lw_number(e, 2), lw_number(e, 1));
    const int start = IN_TYPE(real, Div, low, scale), end = IN_TYPE(real, Div, high, scale);
    const int x = IN_TYPE(real, MulAdd, unit, IN_TYPE(real, Sub, end, start), start);
    return lw_cast(e, is_number(e, scale, 1) ? x : IN_TYPE(real, Mul, x, scale), type);
}

int lw_uniform_from(aclOpExecutor *e, int unit, int low, int high, lw_dtype type)
{
    if (!lw_is(type, LW_HALVES) && are_0_and_1(e, low, high))
        return unit;
    low = lw_cast(e, low, type);
    high = lw_cast(e, high, type);
    const int last = IN_TYPE(type, Nextafter, high, low);
    return IN_TYPE(type, Clamp, lw_stretch(e, unit, low, high, type),
                   IN_TYPE(type, Minimum, low, last), IN_TYPE(type, Maximum, low, last));
}

static bool is_tensor_of_f64(const aclOpExecutor *e, int node)
{
    return !e->status && !e->nodes.at[node].weak && e->nodes.at[node].type == LW_F64;
}

int lw_normal_from(aclOpExecutor *e, int standard, int mean, int deviation, lw_dtype type)
{
    if (are_0_and_1(e, mean, deviation))
        return lw_cast(e, standard, type);
    const bool wide = type == LW_F64 || is_tensor_of_f64(e, mean) || is_tensor_of_f64(e, deviation);
    return lw_cast(e, IN_TYPE(wide ? LW_F64 : LW_F32, MulAdd, standard, deviation, mean), type);
}

int lw_sample(aclOpExecutor *e, lw_op op, lw_counters counters, int first, int second,
              lw_dtype type)
{
    const int drawn = lw_draw(e, op, lw_drawn_for(type), counters);
    return (op == LW_OP_Uniform ? lw_uniform_from : lw_normal_from)(e, drawn, first, second, type);
}
