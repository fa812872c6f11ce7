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

enum { TOGETHER = BITS == 64 ? 4 : 64 }; /* 64-bit division is not in vectors */

INLINE void loop_until_zero(void (*turn)(natural *, natural *), item *out, const void *const *in,
                            size_t count)
{
    for (size_t done = 0; done < count; done += TOGETHER) {
        size_t some = count - done < TOGETHER ? count - done : TOGETHER;
        natural a[TOGETHER] = {0}, b[TOGETHER] = {0};
        for (size_t i = 0; i < some; i++) {
            a[i] = (natural)abs_integer(tidy(((const item *)in[0])[done + i]));
            b[i] = (natural)abs_integer(tidy(((const item *)in[1])[done + i]));
        }
        for (natural unfinished = 1; unfinished;) {
            unfinished = 0;
            for (size_t i = 0; i < TOGETHER; i++) {
                turn(&a[i], &b[i]);
                unfinished |= b[i];
            }
        }
        for (size_t i = 0; i < some; i++)
            out[done + i] = (integer)a[i];
    }
}

#define DEFINE_NO(...)
#define DEFINE_ALL(Name, name, arity, rule)             \
    LOOP_KERNEL(Name, arity, RESULT_##rule, item, item, \
                to[i] = (RESULT_##rule)tidy(name##_integer(LW_JOIN(ARGUMENTS_, arity))))
#define DEFINE_LOOPED(Name, name, arity, rule)                                       \
    static void Name(void *out, const void *const *in, size_t count, bool streaming) \
    {                                                                                \
        (void)streaming;                                                             \
        loop_until_zero(name##_integer, out, in, count);                             \
    }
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
