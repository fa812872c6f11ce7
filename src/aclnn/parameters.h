/* The kinds of parameter in entries.def. Each is (C type, name, role, member of lw_argument). */
#ifndef LW_ACLNN_PARAMETERS_H
#define LW_ACLNN_PARAMETERS_H

#define IN(name) (const aclTensor *, name, LW_READ, tensor)
#define OUT(name) (aclTensor *, name, LW_WRITTEN, tensor)
#define INOUT(name) (aclTensor *, name, LW_READ | LW_WRITTEN, tensor)
/* CANN declares some written tensors const. */
#define CONST_OUT(name) (const aclTensor *, name, LW_WRITTEN, tensor)

#endif
