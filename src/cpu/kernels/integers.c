/* A kernel for each row of ops.def that has an integer variant. Compiled once for each integer type. */
#include "math/integers.h"

#include "cpu/kernels/divisors.h"
#include "cpu/kernels/unit.h"

typedef LW_JOIN(item_, INTEGER) item;

#define ARGUMENTS_1 tidy(a[i])
#define ARGUMENTS_2 ARGUMENTS_1, tidy(b[i])
#define ARGUMENTS_3 ARGUMENTS_2, tidy(c[i])
#define ARGUMENTS_4 ARGUMENTS_3, tidy(d[i])

#define RESULT_EXACT item
#define RESULT_ARITHMETIC item
#define RESULT_TO_REAL item
#define RESULT_LOGICAL item_BOOL
#define RESULT_COMPARE item_BOOL

INLINE bool are_small(const item *a, const item *b, size_t count)
{
    natural excess = 0;
    for (size_t i = 0; BITS == 64 && i < count; i++)
        excess |= excess_of(a[i]) | excess_of(b[i]);
    return !excess;
}

#define EACH_BY_SIZE(count, ...)    \
    if (are_small(a, b, count)) {   \
        const bool small = true;    \
        EACH_OF(count, __VA_ARGS__) \
    } else {                        \
        const bool small = false;   \
        EACH_OF(count, __VA_ARGS__) \
    }

INLINE void each_by_divisor(integer (*f)(integer, divisor), item *to, const item *a, divisor d,
                            size_t count)
{
    const bool in_pairs = BITS == 32 && !IS_SIGNED && (f == div_trunc_by || f == div_floor_by);
    const size_t paired = in_pairs ? count / 2 * 2 : 0;
    EACH_OF(paired / 2, ((item_U64 *)to)[i] = both_over_magnitude(((const item_U64 *)a)[i], d))
    EACH_OF(count - paired, to[paired + i] = f(a[paired + i], d))
}

#define EACH_BY_DIVISOR(count, f) each_by_divisor(f, to, a, *b, count);

INLINE void divide(lw_kernel by_each, lw_kernel by_one, void *out, const void *const *in,
                   size_t count, lw_mode mode)
{
    const integer b = *(const item *)in[1];
    if (!lw_is_one_value(mode, 1) || count < BLOCK || !has_reciprocal(b)) {
        by_each(out, in, count, mode);
        return;
    }
    const divisor one = divisor_of(b);
    by_one(out, (const void *[]){in[0], &one}, count, mode);
}

INLINE void loop_until_zero(looping (*start)(integer, integer), looping (*turn)(looping, bool),
                            item *out, const item *x, const item *y, size_t count)
{
    natural result[BLOCK] = {0}, counter[BLOCK] = {0}, base[BLOCK] = {0};
    for (size_t i = 0; i < count; i++) {
        looping s = start(tidy(x[i]), tidy(y[i]));
        result[i] = s.result, counter[i] = s.counter, base[i] = s.base;
    }
    for (natural unfinished = are_small(x, y, count); unfinished;) {
        unfinished = 0;
        for (size_t i = 0; i < BLOCK; i++) {
            looping s = turn((looping){result[i], counter[i], base[i]}, true);
            result[i] = s.result, counter[i] = s.counter, base[i] = s.base;
            unfinished |= s.counter;
        }
    }
    for (size_t i = 0; i < count; i++) {
        looping s = {result[i], counter[i], base[i]};
        while (BITS == 64 && s.counter)
            s = turn(s, false);
        out[i] = (integer)s.result;
    }
}

#define ALL_AT_ONCE(count, name) loop_until_zero(name##_start, name##_turn, to, a, b, count);

/* No instruction multiplies bytes, and compilers would widen and narrow them. Pairs need neither. */
INLINE size_t multiply_pairs(item_U16 *to, const item_U16 *a, const item_U16 *b, size_t count)
{
    EACH_OF(count / 2,
            to[i] = (uint16_t)((((uint32_t)a[i] * b[i]) & 0xff) | (a[i] >> 8) * (b[i] & 0xff00U)))
    return count / 2 * 2;
}

#define EACH_FOR(count, op, ...)                                                            \
    const bool in_pairs = (op) == LW_OP_Mul && BITS == 8 && !IS_BOOL;                       \
    const size_t paired =                                                                   \
        in_pairs ? multiply_pairs((void *)to, (const void *)a, (const void *)b, count) : 0; \
    INDEPENDENT                                                                             \
    for (size_t i = paired; i < (count); i++) {                                             \
        __VA_ARGS__;                                                                        \
    }

#define DEFINE_NO(...)
#define DEFINE_ALL(Name, name, arity, rule)                                                     \
    LOOP_KERNEL_WITH(EACH_FOR, BITE_FOR(RESULT_##rule, item), Name, arity, RESULT_##rule, item, \
                     item, LW_OP_##Name,                                                        \
                     to[i] = (RESULT_##rule)tidy(name##_integer(LW_JOIN(ARGUMENTS_, arity))))
#define DEFINE_DIVIDING(Name, name, arity, rule)                                                   \
    LOOP_KERNEL_WITH(EACH_BY_SIZE, BLOCK, Name##_by_each, arity, item, item, item,                 \
                     to[i] = tidy(name##_integer(ARGUMENTS_2, small)))                             \
    LOOP_KERNEL_WITH(EACH_BY_DIVISOR, BLOCK, Name##_by_one, arity, item, item, divisor, name##_by) \
    static void Name(void *out, const void *const *in, size_t count, lw_mode mode)                 \
    {                                                                                              \
        divide(Name##_by_each, Name##_by_one, out, in, count, mode);                               \
    }
#define DEFINE_LOOPED(Name, name, arity, rule) \
    LOOP_KERNEL_WITH(ALL_AT_ONCE, BLOCK, Name, arity, item, item, item, name)
#define LIST_DIVIDING LIST_ALL
#define LIST_NO(Name)
#define LIST_ALL(Name) [LW_OP_##Name] = (Name),
#define LIST_LOOPED LIST_ALL
#if IS_BOOL
#define DEFINE_BOOL DEFINE_ALL
#define LIST_BOOL LIST_ALL
#else
#define DEFINE_BOOL DEFINE_NO
#define LIST_BOOL LIST_NO
#endif

#define LW_OP(Name, name, parameters, rule, real, complex, variant, ...) \
    DEFINE_##variant(Name, name, LW_LENGTH parameters, rule)
#include "math/ops.def"
#undef LW_OP

#define TABLE(name) IN_THIS_ISA(name)
const lw_kernel TABLE(LW_JOIN(lw_functions_, INTEGER))[LW_OPS] = {
#define LW_OP(Name, name, parameters, rule, real, complex, variant, ...) LIST_##variant(Name)
#include "math/ops.def"
#undef LW_OP
};
