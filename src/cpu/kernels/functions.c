/* A kernel for each row of ops.def and each float dtype that it has. Compiled with 32-bit lanes for
 * f16, bf16 and f32, and with 64-bit lanes for f64, c64 and c128. */
#include "cpu/kernels/map.h"
#include "math/all.h"

#define ARGUMENTS_1(part) x[0] part
#define ARGUMENTS_2(part) ARGUMENTS_1(part), x[1] part
#define ARGUMENTS_3(part) ARGUMENTS_2(part), x[2] part
#define ARGUMENTS_4(part) ARGUMENTS_3(part), x[3] part
#define CALL_REAL(f, arity) \
    (vcomplex) { f(LW_JOIN(ARGUMENTS_, arity)(.re), g), splat(0) }
#define CALL_COMPLEX(f, arity) f(LW_JOIN(ARGUMENTS_, arity)(), g)

/* FORMS calls X(Name, dtype, function, call, arity) for each kernel of a row. */
#if LANE_BITS == 32
#define HALF_NO(X, Name, name, arity)
#define HALF_OWN(X, Name, name, arity) \
    X(Name, F16, name##_half, CALL_REAL, arity) X(Name, BF16, name##_half, CALL_REAL, arity)
#define HALF_WIDE(X, Name, name, arity) \
    X(Name, F16, name##_real, CALL_REAL, arity) X(Name, BF16, name##_real, CALL_REAL, arity)
#define FORMS(X, Name, name, arity, half, complex) \
    X(Name, F32, name##_real, CALL_REAL, arity) HALF_##half(X, Name, name, arity)
#else
#define COMPLEX_NO(X, Name, name, arity)
#define COMPLEX_YES(X, Name, name, arity)             \
    X(Name, C64, name##_complex, CALL_COMPLEX, arity) \
    X(Name, C128, name##_complex, CALL_COMPLEX, arity)
#define FORMS(X, Name, name, arity, half, complex) \
    X(Name, F64, name##_real, CALL_REAL, arity) COMPLEX_##complex(X, Name, name, arity)
#endif

#define DEFINE(Name, type, f, call, arity)                                                        \
    INLINE vcomplex Name##_##type##_lanes(const vcomplex *x, guard *g) { return call(f, arity); } \
    MAP_KERNEL(Name##_##type, Name##_##type##_lanes, arity, LW_##type, LW_##type)
#define LW_OP(Name, name, parameters, rule, half, complex, ...) \
    FORMS(DEFINE, Name, name, LW_LENGTH parameters, half, complex)
#include "math/ops.def"
#undef LW_OP

const lw_kernel_table BY_PRECISION(IN_THIS_ISA(lw_functions_32), IN_THIS_ISA(lw_functions_64)) = {
#define LIST(Name, type, ...) [LW_OP_##Name][LW_##type] = Name##_##type,
#define LW_OP(Name, name, parameters, rule, half, complex, ...) \
    FORMS(LIST, Name, name, 0, half, complex)
#include "math/ops.def"
#undef LW_OP
};
