/* A kernel for each row of ops.def that has an integer form. Compiled once for each integer type. */
#include "math/integers.h"

#include "cpu/kernels/unit.h"

typedef LW_JOIN(item_, INTEGER) item;

INLINE integer tidy(integer x) { return IS_BOOL ? (integer)(x != 0) : x; }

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

INLINE void loop_until_zero(void (*turn)(natural *, natural *, bool), item *out, const item *x,
                            const item *y, size_t count)
{
    natural a[BLOCK] = {0}, b[BLOCK] = {0};
    for (size_t i = 0; i < count; i++) {
        a[i] = (natural)abs_integer(tidy(x[i]));
        b[i] = (natural)abs_integer(tidy(y[i]));
    }
    if (are_small(x, y, count)) {
        for (natural unfinished = 1; unfinished;) {
            unfinished = 0;
            for (size_t i = 0; i < BLOCK; i++) {
                turn(&a[i], &b[i], true);
                unfinished |= b[i];
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        while (BITS == 64 && b[i])
            turn(&a[i], &b[i], false);
        out[i] = (integer)a[i];
    }
}

#define ALL_AT_ONCE(count, turn) loop_until_zero(turn, to, a, b, count);

#define DEFINE_NO(...)
#define DEFINE_ALL(Name, name, arity, rule)             \
    LOOP_KERNEL(Name, arity, RESULT_##rule, item, item, \
                to[i] = (RESULT_##rule)tidy(name##_integer(LW_JOIN(ARGUMENTS_, arity))))
#define DEFINE_DIVIDING(Name, name, arity, rule)                  \
    LOOP_KERNEL_WITH(EACH_BY_SIZE, Name, arity, item, item, item, \
                     to[i] = tidy(name##_integer(ARGUMENTS_2, small)))
#define DEFINE_LOOPED(Name, name, arity, rule) \
    LOOP_KERNEL_WITH(ALL_AT_ONCE, Name, arity, item, item, item, name##_integer)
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

#define LW_OP(Name, name, parameters, rule, real, complex, form, ...) \
    DEFINE_##form(Name, name, LW_LENGTH parameters, rule)
#include "math/ops.def"
#undef LW_OP

#define TABLE(name) IN_THIS_ISA(name)
const lw_kernel TABLE(LW_JOIN(lw_functions_, INTEGER))[LW_OPS] = {
#define LW_OP(Name, name, parameters, rule, real, complex, form, ...) LIST_##form(Name)
#include "math/ops.def"
#undef LW_OP
};
