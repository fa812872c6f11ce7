/* The kinds of parameter in entries.def. Each is (C type, name, role, member of lw_argument). */
#ifndef LW_ACLNN_PARAMETERS_H
#define LW_ACLNN_PARAMETERS_H

/* Tensors. CANN declares some written ones const, and one input not. */
#define IN(name) (const aclTensor *, name, LW_READ | LW_PROMOTED, tensor)
#define OUT(name) (aclTensor *, name, LW_WRITTEN, tensor)
#define INOUT(name) (aclTensor *, name, LW_READ | LW_PROMOTED | LW_WRITTEN, tensor)
#define MUTABLE_IN(name) (aclTensor *, name, LW_READ | LW_PROMOTED, tensor)
#define CONST_OUT(name) (const aclTensor *, name, LW_WRITTEN, tensor)
#define CONST_INOUT(name) (const aclTensor *, name, LW_READ | LW_PROMOTED | LW_WRITTEN, tensor)
/* Tensors whose dtype is outside the row's list: one that the recipe checks, and a bound of a clamp,
 * which has only to promote to one in the list. */
#define OTHER(name) (const aclTensor *, name, LW_READ | LW_UNLISTED, tensor)
#define BOUND(name) (const aclTensor *, name, LW_READ | LW_PROMOTED | LW_UNLISTED, tensor)
#define OPTIONAL_BOUND(name) \
    (const aclTensor *, name, LW_READ | LW_PROMOTED | LW_UNLISTED | LW_OPTIONAL, tensor)

/* Scalars. A FACTOR takes no part in promotion. */
#define SCALAR(name) (const aclScalar *, name, LW_SCALAR_HANDLE | LW_PROMOTED, scalar)
#define OPTIONAL_SCALAR(name) \
    (const aclScalar *, name, LW_SCALAR_HANDLE | LW_PROMOTED | LW_OPTIONAL, scalar)
#define FACTOR(name) (const aclScalar *, name, LW_SCALAR_HANDLE, scalar)

/* Plain C values. */
#define NUMBER(type, name) (type, name, LW_NUMBER, number)
#define WHOLE(type, name) (type, name, LW_WHOLE, integer)

#endif
