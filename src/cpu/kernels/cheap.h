/* Which rows of ops.def the interpreter runs, and in which variants.
 *
 * An operation is cheap if it costs 4 or less, has at most three arguments, and has no rare lanes,
 * which its function shows by taking a const guard. From here on, including ops.def gives
 *
 *   VARIANT(arity, held, uniform_bits, Name, function, rule)
 *
 * for each variant of the rows that pass the first two tests. EXISTS makes the third. */
#ifndef LW_CPU_KERNELS_CHEAP_H
#define LW_CPU_KERNELS_CHEAP_H

#include "cpu/instructions.h"
#include "math/all.h"

#define SKIP(...)

/* clang-format off */
#define WITH_REAL_NO     ~, SKIP
#define WITH_REAL_IN_F64 ~, SKIP
#define WITH_COST_1      ~, VARIANTS
#define WITH_COST_2      ~, VARIANTS
#define WITH_COST_3      ~, VARIANTS
#define WITH_COST_4      ~, VARIANTS
#define BY_COST(cost, ...) LW_CHOOSE(WITH_COST_##cost, SKIP)(__VA_ARGS__)
#define LW_OP(Name, name, parameters, rule, real, complex, integer, cost, doc) \
    LW_CHOOSE(WITH_REAL_##real, BY_COST)(cost, LW_LENGTH parameters, Name, name##_real, rule)

#define VARIANTS(arity, ...) LW_JOIN(VARIANTS_, arity)(__VA_ARGS__)
#define VARIANTS_1(...) VARIANT(1, 0, 0, __VA_ARGS__)
#define VARIANTS_2(...) HOLDING_OF_2(0, __VA_ARGS__) HOLDING_OF_2(1, __VA_ARGS__)
#define VARIANTS_3(...) HOLDING_OF_3(0, __VA_ARGS__) HOLDING_OF_3(2, __VA_ARGS__)
#define VARIANTS_4(...)
#define HOLDING_OF_2(held, ...) VARIANT(2, held, 0, __VA_ARGS__) VARIANT(2, held, 1, __VA_ARGS__)
#define HOLDING_OF_3(held, ...) VARIANT(3, held, 0, __VA_ARGS__) VARIANT(3, held, 1, __VA_ARGS__) \
                                VARIANT(3, held, 2, __VA_ARGS__) VARIANT(3, held, 3, __VA_ARGS__)

/* Where has no function of its own. But for its condition, it has the shape of a sum. */
#define VARIANTS_OF_WHERE VARIANTS_2(Where, add_real, WHERE)
/* clang-format on */

#define TAKES_1 vf
#define TAKES_2 vf, vf
#define TAKES_3 vf, vf, vf
#define GIVES(Result, f, arity) \
    __builtin_types_compatible_p(__typeof__(f), Result(TAKES_##arity, const guard *))

/* Any operation can hold its first argument. Only those that gain most can hold another. */
#define HOLDS_0(Name, rule) true
#define HOLDS_1(Name, rule) (!LW_COMMUTES(LW_OP_##Name) && LW_BY_##rule != LW_BY_COMPARE)
#define HOLDS_2(Name, rule) (LW_OP_##Name == LW_OP_MulAdd)
#define EXISTS(arity, held, Name, f, rule) \
    ((GIVES(vf, f, arity) || GIVES(vm, f, arity)) && HOLDS_##held(Name, rule))

#define CODE_OF(Name, held, uniform_bits) CODE_##Name##_##held##_##uniform_bits
enum {
    LAST_FIXED_CODE = LW_FIRST_OPERATION - 1,
#define VARIANT(arity, held, uniform_bits, Name, ...) CODE_OF(Name, held, uniform_bits),
#include "math/ops.def"
    VARIANTS_OF_WHERE
#undef VARIANT
};

#endif
