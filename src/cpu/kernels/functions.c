/* A kernel for each row of ops.def and each float dtype that it has. Compiled once with 32-bit lanes
 * and once with 64-bit lanes. */
#include "cpu/kernels/map.h"
#include "cpu/tables.h"

#if LANE_BITS == 32
typedef lw_op wide_op;
#define WIDE_OP(Name) LW_OP_##Name

/* Out of line: one vector in hundreds comes here. */
__attribute__((noinline)) static void redo_in_f64(lw_op op, float *values)
{
    double wide[LANES];
    const void *in = wide;
    for (int i = 0; i < LANES; i++)
        wide[i] = (double)values[i];
    IN_THIS_ISA(lw_functions_64)[LW_F64][op](wide, &in, LANES, 0);
    for (int i = 0; i < LANES; i++)
        values[i] = f64_to_odd_f32(wide[i]);
}

INLINE vf redone_in_f64(wide_op op, vf x)
{
    float values[LANES];
    store(values, x);
    redo_in_f64(op, values);
    return load(values);
}
#endif

#include "math/variants.h"

/* The cost of a row's variants for f16 and bf16. A short form's does not follow from the row's. */
#define NARROW_COST_HALF(cost) ~, 5
#define NARROW_COST_TAILS(cost) ~, (cost) + 4
#define NARROW_COST_Acosh ~, 7
#define NARROW_COST_Atan ~, 7
#define NARROW_COST_Atanh ~, 7
#define NARROW_COST_Exp ~, 4
#define NARROW_COST_Exp2 ~, 4
#define NARROW_COST_Log ~, 4
#define NARROW_COST_Log2 ~, 4
#define NARROW_COST_Log10 ~, 4
#define NARROW_COST_Sqrt ~, 4
#define NARROW_COST_Nextafter ~, 3
#define NARROW_COST(Name, real, cost) \
    LW_CHOOSE(NARROW_COST_##Name, LW_CHOOSE(NARROW_COST_##real(cost), cost))

/* A table serves those of one argument that cost more than a lookup, which depends on the processor. A
 * hurried copy that would go unused on all of them is not compiled. */
#define OUTLASTS(Name, lookup) (NARROW_COST_OF_##Name * (16 / LANES) > (lookup))
enum {
#define LW_OP(Name, name, parameters, rule, real, complex, integer, cost, doc)      \
    COST_OF_##Name = (cost), NARROW_COST_OF_##Name = NARROW_COST(Name, real, cost), \
    HAS_TABLE_##Name = LW_LENGTH parameters == 1 && LW_BY_##rule == LW_BY_FLOAT &&  \
                       OUTLASTS(Name, LW_QUICK_LOOKUP),
#include "math/ops.def"
#undef LW_OP
};

#define IS_NARROW(type) (LW_##type == LW_F16 || LW_##type == LW_BF16)
#define DEFINE(Name, type, f, on, arity, rule)                                           \
    MAP_KERNEL(Name##_##type, Name##_##type##_lanes, arity, LW_##type,                   \
               lw_result_of(LW_BY_##rule, LW_##type),                                    \
               IS_NARROW(type) ? NARROW_COST_OF_##Name : COST_OF_##Name)                 \
    static void Name##_##type##_by_table(void *out, const void *const *in, size_t count, \
                                         lw_mode mode)                                   \
    {                                                                                    \
        static lw_table table;                                                           \
        if (OUTLASTS(Name, LW_SLOW_LOOKUP) || OUTLASTS(Name, lw_cost_of_lookup))         \
            lw_look_up(out, in, count, mode, &table, Name##_##type##_carefully);         \
        else                                                                             \
            Name##_##type(out, in, count, mode);                                         \
    }
#define BY_TABLE(Name, type) \
    (IS_NARROW(type) && HAS_TABLE_##Name ? Name##_##type##_by_table : Name##_##type)
#define DEFINE_BY_PARTS(Name, type, part)                                                     \
    static void Name##_##type(void *out, const void *const *in, size_t count, lw_mode mode)   \
    {                                                                                         \
        const bool is_whole = (uintptr_t)out % sizeof(item_##type) == 0; /* see map_nearby */ \
        Name##_##part(out, in, 2 * count, is_whole ? mode : mode & ~(lw_mode)LW_NEAR);        \
    }
#define LW_OP(Name, name, parameters, rule, real, complex, ...) \
    VARIANTS(DEFINE, DEFINE_BY_PARTS, Name, name, LW_LENGTH parameters, rule, real, complex)
#include "math/ops.def"
#undef LW_OP

/* A 16-bit float's sign is changed where it lies, which is faster than widening the float. */
#if LANE_BITS == 32
LOOP_KERNEL(flip_signs, 1, item_U16, item_U16, item_U16, to[i] = a[i] ^ 0x8000)
LOOP_KERNEL(clear_signs, 1, item_U16, item_U16, item_U16, to[i] = a[i] & 0x7fff)
LOOP_KERNEL(copy_signs, 2, item_U16, item_U16, item_U16, to[i] = (a[i] & 0x7fff) | (b[i] & 0x8000))
#define BEST(op, type, kernel)                           \
    ((type) != LW_F16 && (type) != LW_BF16 ? (kernel)    \
     : (op) == LW_OP_Neg                   ? flip_signs  \
     : (op) == LW_OP_Abs                   ? clear_signs \
     : (op) == LW_OP_Copysign              ? copy_signs  \
                                           : (kernel))
#else
#define BEST(op, type, kernel) kernel
#endif

/* powers.c has the kernels of Pow for reals. */
#define POWER(type, kernel)                         \
    ((type) == LW_F16    ? IN_THIS_ISA(lw_pow_F16)  \
     : (type) == LW_BF16 ? IN_THIS_ISA(lw_pow_BF16) \
     : (type) == LW_F32  ? IN_THIS_ISA(lw_pow_F32)  \
     : (type) == LW_F64  ? IN_THIS_ISA(lw_pow_F64)  \
                         : (kernel))

const lw_kernel BY_PRECISION(IN_THIS_ISA(lw_functions_32),
                             IN_THIS_ISA(lw_functions_64))[LW_DTYPES][LW_OPS] = {
#define LIST(Name, type, ...)                                         \
    [LW_##type][LW_OP_##Name] = LW_OP_##Name == LW_OP_Pow             \
                                    ? POWER(LW_##type, Name##_##type) \
                                    : BEST(LW_OP_##Name, LW_##type, BY_TABLE(Name, type)),
#define LIST_BY_PARTS(Name, type, part) [LW_##type][LW_OP_##Name] = Name##_##type,
#define LW_OP(Name, name, parameters, rule, real, complex, ...) \
    VARIANTS(LIST, LIST_BY_PARTS, Name, name, 0, rule, real, complex)
#include "math/ops.def"
#undef LW_OP
};
