#include "cpu/underflow.h"

#include <math.h>
#include <string.h>

/* Whether the function of these finite reals, which is known to be tiny, is a whole multiple of
 * 2^least. One complex argument counts as its two parts. */
typedef bool (*exactness)(double x, double y, int least);

/* abs(x), which is not zero, as an odd number times 2^exponent. */
static uint64_t odd_part(double x, int *exponent)
{
    const uint64_t digits = (uint64_t)ldexp(frexp(fabs(x), exponent), 53);
    const int zeros = __builtin_ctzll(digits);
    *exponent += zeros - 53;
    return digits >> zeros;
}

static bool is_exact_pow(double x, double y, int least)
{
    int exponent = 0;
    uint64_t odd = odd_part(x, &exponent);
    while (y != trunc(y)) { /* x^y is sqrt(x)^(2y), and irrational unless x is a square */
        const uint64_t root = (uint64_t)sqrt((double)odd);
        if (exponent % 2 || root * root != odd)
            return false;
        odd = root;
        exponent /= 2;
        y *= 2;
    }
    return (odd == 1 || y > 0) && exponent * y >= least;
}

static bool is_exact_exp2(double x, double y, int least)
{
    (void)y;
    return x == trunc(x) && x >= least;
}

static bool is_exact_hypot(double x, double y, int least)
{
    const unsigned __int128 a = (uint64_t)ldexp(fabs(x), -least),
                            b = (uint64_t)ldexp(fabs(y), -least), square = a * a + b * b;
    const unsigned __int128 root = (uint64_t)llroundl(sqrtl((long double)square));
    return root * root == square;
}

static bool is_exact_logaddexp2(double x, double y, int least)
{
    (void)least;
    return x == -1 && y == -1;
}

/* NULL if no tiny result is exact. C lets the other complex functions underflow undeservedly. */
static exactness exactness_of(lw_op op, lw_dtype type)
{
    if (lw_is(type, LW_COMPLEXES) && op != LW_OP_Abs)
        return NULL;
    switch (op) {
    case LW_OP_Pow: return is_exact_pow;
    case LW_OP_Exp2: return is_exact_exp2;
    case LW_OP_Hypot:
    case LW_OP_Abs: return is_exact_hypot;
    case LW_OP_LogAddExp2: return is_exact_logaddexp2;
    default: return NULL;
    }
}

static double real_at(lw_dtype type, const void *item)
{
    double wide = 0;
    float narrow = 0;
    if (type == LW_F64) {
        memcpy(&wide, item, sizeof wide);
        return wide;
    }
    if (type == LW_F16)
        lw_chosen_kernels()->casts[LW_F16][LW_F32](&narrow, &item, 1, 0);
    else
        memcpy(&narrow, item, sizeof narrow);
    return (double)narrow;
}

bool lw_underflows(lw_op op, lw_dtype type, lw_survey survey, lw_findings found, const char *out,
                   const void *const *in, size_t count, lw_mode mode)
{
    /* A first argument of zero gives an exact result, unless it is an exponent. */
    const bool adds_powers = op == LW_OP_LogAddExp || op == LW_OP_LogAddExp2;
    const lw_findings suspect = adds_powers ? LW_TINY | LW_TINY_FROM_ZERO : LW_TINY;
    if (!(found & suspect))
        return false;
    const exactness is_exact = exactness_of(op, type);
    if (!is_exact)
        return true;

    const lw_dtype part = lw_part_of(type);
    const int least = part == LW_F16 ? -24 : part == LW_F32 ? -149 : -1074;
    const int last = LW_OP_INFO[op].arity - 1;
    const size_t size = (size_t)lw_size_of(type), part_size = (size_t)lw_size_of(part);
    for (size_t i = 0; i < count; i++) {
        const char *x = (const char *)in[0] + (i & lw_index_mask(mode, 0)) * size;
        const char *y = (const char *)in[last] + (i & lw_index_mask(mode, last)) * size;
        if (survey(out + i * part_size, (const void *[]){x, y}, 1, 0) & suspect &&
            !is_exact(real_at(part, x), real_at(part, y + size - part_size), least))
            return true;
    }
    return false;
}
