/* Rounding to a number of decimal places, which takes several operations. */
#include <inttypes.h>
#include <stdio.h>

#include "l0/executor.h"
#include "runtime/fp_state.h"

#define DO(Name, ...) lw_apply(e, LW_OP_##Name, type, type, (int[]){__VA_ARGS__})

static int round_integer(aclOpExecutor *e, int x, lw_dtype type, int64_t decimals)
{
    if (decimals >= 0)
        return x;
    if (decimals < (type == LW_I32 ? -9 : -18))
        return DO(Mul, x, lw_whole(e, 0));
    int64_t power = 1;
    for (; decimals < 0; decimals++)
        power *= 10;
    int unit = lw_whole(e, power), q = DO(DivFloor, x, unit);
    /* An odd quotient tips a tie upwards. */
    int rest = DO(Add, DO(Remainder, x, unit), DO(BitwiseAnd, q, lw_whole(e, 1)));
    return DO(Mul, DO(Add, q, DO(Gt, rest, lw_whole(e, power / 2))), unit);
}

static int power_of_ten(aclOpExecutor *e, int64_t exponent)
{
    char text[32];
    snprintf(text, sizeof text, "1e%" PRId64, exponent);
    lw_fp_state caller = lw_enter_default_fp();
    double power = strtod(text, NULL); /* rounded correctly, as pow() need not be */
    lw_restore_fp(caller);
    return lw_constant(e, &power, LW_F64);
}

int lw_round_to(aclOpExecutor *e, int x, lw_dtype type, int64_t decimals)
{
    if (!lw_is(type, LW_REALS))
        return round_integer(e, x, type, decimals);
    if (decimals == 0)
        return DO(Round, x);
    /* The power comes in two factors where one would overflow. Past 400, nothing changes. */
    int64_t size = decimals > 400 || decimals < -400 ? 400 : llabs(decimals),
            first = size < 308 ? size : 308;
    int factors[2] = {power_of_ten(e, first), power_of_ten(e, size - first)},
        count = size > first ? 2 : 1;
    type = size > 38 ? LW_F64 : lw_precision_for(type, LW_F32);
    int scaled = x;
    for (int i = 0; i < count; i++)
        scaled = decimals > 0 ? DO(Mul, scaled, factors[i]) : DO(Div, scaled, factors[i]);
    int result = DO(Round, scaled);
    for (int i = 0; i < count; i++)
        result = decimals > 0 ? DO(Div, result, factors[i]) : DO(Mul, result, factors[i]);
    /* A number whose scaling overflows has no digits that far down. */
    return decimals > 0 ? DO(Where, DO(IsFinite, scaled), result, x) : result;
}
