/* Which rows of ops.def the interpreter runs, and in which variants.
 *
 * An operation is cheap if it costs 4 or less, has at most three arguments, and has no rare lanes,
 * which its function shows by taking a const guard. From here on, including ops.def gives
 *
 *   VARIANT(a, b, c, arity, Name, function, rule)
 *
 * for each variant of the rows that pass the first two tests. EXISTS makes the third. */
#ifndef LW_CPU_KERNELS_CHEAP_H
#define LW_CPU_KERNELS_CHEAP_H

#include "cpu/instructions.h"
#include "math/all.h"

#define SKIP(...)

/* clang-format off */
#define WITH_REAL_NO     ~, SKIP
#if LANE_BITS == 32
#define WITH_REAL_IN_F64 ~, SKIP
#endif
#define WITH_COST_1      ~, VARIANTS
#define WITH_COST_2      ~, VARIANTS
#define WITH_COST_3      ~, VARIANTS
#define WITH_COST_4      ~, VARIANTS
#define BY_COST(cost, ...) LW_CHOOSE(WITH_COST_##cost, SKIP)(__VA_ARGS__)
#define LW_OP(Name, name, parameters, rule, real, complex, integer, cost, doc) \
    LW_CHOOSE(WITH_REAL_##real, BY_COST)(cost, LW_LENGTH parameters, Name, name##_real, rule)

/* The commonest operations have more variants, each of which saves a load or a spill. */
#define VARIANTS_OF_Add    ~, COMMUTING
#define VARIANTS_OF_Mul    ~, COMMUTING
#define VARIANTS_OF_Sub    ~, ORDERED
#define VARIANTS_OF_Div    ~, ORDERED
#define VARIANTS_OF_MulAdd ~, PRODUCTS
#define VARIANTS(arity, Name, ...) \
    LW_CHOOSE(VARIANTS_OF_##Name, LW_JOIN(USUAL_, arity))(arity, Name, __VA_ARGS__)

#define THIRD_ANY(a, b, ...) VARIANT(a, b, M, __VA_ARGS__) VARIANT(a, b, U, __VA_ARGS__)
#define SECOND_ANY(a, c, ...) VARIANT(a, M, c, __VA_ARGS__) VARIANT(a, U, c, __VA_ARGS__)
#define USUAL_1(...)   VARIANT(H, H, H, __VA_ARGS__)
#define USUAL_2(...)   SECOND_ANY(H, H, __VA_ARGS__) \
                       VARIANT(M, H, H, __VA_ARGS__) VARIANT(U, H, H, __VA_ARGS__)
#define USUAL_3(...)   THIRD_ANY(H, M, __VA_ARGS__) THIRD_ANY(H, U, __VA_ARGS__)
#define USUAL_4(...)
#define COMMUTING(...) SECOND_ANY(H, H, __VA_ARGS__) SECOND_ANY(M, H, __VA_ARGS__) \
                       VARIANT(H, H, H, __VA_ARGS__)
#define ORDERED(...)   USUAL_2(__VA_ARGS__) SECOND_ANY(M, H, __VA_ARGS__) \
                       VARIANT(U, M, H, __VA_ARGS__)
#define PRODUCTS(...)  USUAL_3(__VA_ARGS__) THIRD_ANY(H, H, __VA_ARGS__) \
                       THIRD_ANY(M, M, __VA_ARGS__) THIRD_ANY(M, U, __VA_ARGS__) \
                       SECOND_ANY(M, H, __VA_ARGS__)

/* The operations that have no function in ops.def. Where has the shape of a sum. */
#define OTHER_VARIANTS                                   \
    USUAL_2(2, Where, add_real, WHERE)                   \
    PRODUCTS(3, ProductPlus, product_plus, ARITHMETIC)   \
    PRODUCTS(3, ProductMinus, product_minus, ARITHMETIC) \
    PRODUCTS(3, MinusProduct, minus_product, ARITHMETIC)
/* clang-format on */

INLINE vf product_plus(vf a, vf b, vf c, NO_GUARD) { return a * b + c; }
INLINE vf product_minus(vf a, vf b, vf c, NO_GUARD) { return a * b - c; }
INLINE vf minus_product(vf a, vf b, vf c, NO_GUARD) { return c - a * b; }

#define TAKES_1 vf
#define TAKES_2 vf, vf
#define TAKES_3 vf, vf, vf
#define GIVES(Result, f, arity) \
    __builtin_types_compatible_p(__typeof__(f), Result(TAKES_##arity, const guard *))

/* A comparison seldom has its second argument in the accumulator. */
#define IS_ONE_SIDED(Name, rule) (LW_COMMUTES((int)LW_OP_##Name) || LW_BY_##rule == LW_BY_COMPARE)
#define EXISTS(a, b, arity, Name, f, rule)           \
    ((GIVES(vf, f, arity) || GIVES(vm, f, arity)) && \
     (LW_##a == LW_H || LW_##b != LW_H || !IS_ONE_SIDED(Name, rule)))

enum {
    LAST_FIXED_CODE = LW_FIRST_OPERATION - 1,
#define VARIANT(a, b, c, arity, Name, ...) CODE_##Name##_##a##b##c,
#include "math/ops.def"
    OTHER_VARIANTS
#undef VARIANT
};

#endif
