/* The kinds of parameter in entries.def. Each is (C type, name, role, member of lw_argument, dtypes),
 * where dtypes of 0 leave the matter to the row. */
#ifndef LW_ACLNN_PARAMETERS_H
#define LW_ACLNN_PARAMETERS_H

/* Tensors. CANN declares some written ones const, and one input not. */
#define IN(name) (const aclTensor *, name, LW_READ | LW_PROMOTED, tensor, 0)
#define OUT(name) (aclTensor *, name, LW_WRITTEN, tensor, 0)
#define INOUT(name) (aclTensor *, name, LW_READ | LW_PROMOTED | LW_WRITTEN, tensor, 0)
#define MUTABLE_IN(name) (aclTensor *, name, LW_READ | LW_PROMOTED, tensor, 0)
#define CONST_OUT(name) (const aclTensor *, name, LW_WRITTEN, tensor, 0)
#define CONST_INOUT(name) (const aclTensor *, name, LW_READ | LW_PROMOTED | LW_WRITTEN, tensor, 0)
/* Tensors whose dtype is outside the row's list: one that the recipe checks, and a bound of a clamp,
 * which has only to promote to one in the list. */
#define OTHER(name) (const aclTensor *, name, LW_READ | LW_UNLISTED, tensor, 0)
#define BOUND(name) (const aclTensor *, name, LW_READ | LW_PROMOTED | LW_UNLISTED, tensor, 0)
/* A factor of a product, which is read with lw_read_by_strides; and one that is i8 or ACL_INT4. */
#define MATRIX(name) (const aclTensor *, name, LW_READ | LW_PROMOTED | LW_BY_STRIDES, tensor, 0)
#define QUANTISED(name) \
    (const aclTensor *, name, LW_READ | LW_UNLISTED | LW_BY_STRIDES | LW_MAY_BE_INT4, tensor, I8)
/* Lists of tensors, whose members are each an IN or an OUT. A recipe reaches them by lw_member. */
#define IN_LIST(name) (const aclTensorList *, name, LW_READ | LW_PROMOTED | LW_TENSOR_LIST, list, 0)
#define OUT_LIST(name) (aclTensorList *, name, LW_WRITTEN | LW_TENSOR_LIST, list, 0)
/* A tensor that is neither read nor written. */
#define UNUSED(type, name) (type, name, LW_UNUSED, tensor, 0)

/* Scalars. A FACTOR takes no part in promotion. Nor does a SINGLE, which is rounded to f32. */
#define SCALAR(name) (const aclScalar *, name, LW_SCALAR_HANDLE | LW_PROMOTED, scalar, 0)
#define FACTOR(name) (const aclScalar *, name, LW_SCALAR_HANDLE, scalar, 0)
#define SINGLE(name) (const aclScalar *, name, LW_SCALAR_HANDLE | LW_SINGLE, scalar, 0)

/* Plain C values and arrays, which the recipe interprets. */
#define NUMBER(type, name) (type, name, LW_NUMBER, number, 0)
#define WHOLE(type, name) (type, name, LW_WHOLE, integer, 0)
#define FLAG(name) WHOLE(bool, name)
#define STRING(name) (char *, name, LW_STRING, string, 0)
#define ARRAY(name) (const aclIntArray *, name, LW_ARRAY, array, 0)

/* Axes of the first tensor. Without any, or with an empty list, a call runs along them all. KEEP says
 * whether reduced axes stay, and NO_OP whether an empty list means none instead. */
#define AXIS(name) (int64_t, name, LW_WHOLE | LW_NAMES_AXES, integer, 0)
#define AXES(name) (const aclIntArray *, name, LW_ARRAY | LW_NAMES_AXES, array, 0)
#define SCALAR_AXIS(name) \
    (const aclScalar *, name, LW_SCALAR_HANDLE | LW_NAMES_AXES, scalar, I32 | I64)
#define KEEP(name) (bool, name, LW_WHOLE | LW_KEEPS_AXES, integer, 0)
#define NO_OP(name) (bool, name, LW_WHOLE | LW_NO_OP, integer, 0)

/* Names T. If it is OPTIONAL, ACL_DT_UNDEFINED leaves T to the rule. */
#define DTYPE(type, name) (type, name, LW_WHOLE | LW_NAMES_DTYPE, integer, 0)
/* Says of each output whether it is wanted. One that is not is taken as NULL. */
#define OUTPUT_MASK(name) (const aclBoolArray *, name, LW_OUTPUT_MASK, mask, 0)

/* Any of these may be allowed to be NULL, or be given a list of dtypes in place of the row's. An output
 * with such a list is outside the row's rule as well. */
#define OPTIONAL(parameter) OPTIONAL_ parameter
#define OPTIONAL_(type, name, role, member, dtypes) (type, name, role | LW_OPTIONAL, member, dtypes)
#define OF(list, parameter) OF_(list, LW_UNWRAP parameter)
#define OF_(...) OF_LIST(__VA_ARGS__)
#define OF_LIST(list, type, name, role, member, dtypes) (type, name, role, member, list)

#endif
