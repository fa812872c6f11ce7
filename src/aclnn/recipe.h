/* What recipes are written with. A recipe serves an entry point that is more than one operation on its
 * arguments. It makes any checks of its own, records the result, and returns its node. Parameters go by
 * their place in the row. With several outputs it returns the first one's node, and sets the RESULT of
 * each other. An output whose node is LW_NONE is one that the recipe has dealt with itself. */
#ifndef LW_ACLNN_RECIPE_H
#define LW_ACLNN_RECIPE_H

#include <string.h>

#include "aclnn/entry.h"

/* An operation in the given dtype, and one in T. */
#define IN_TYPE(type, Name, ...) lw_apply(call->e, LW_OP_##Name, type, type, (int[]){__VA_ARGS__})
#define DO(Name, ...) IN_TYPE(call->type, Name, __VA_ARGS__)
#define VALUE(parameter) call->values[parameter]
#define RESULT(parameter) call->values[parameter]
#define TENSOR(parameter) call->arguments[parameter].tensor
#define INTEGER(parameter) call->arguments[parameter].integer
#define MEMBERS(list) call->members[list].count
#define REFUSE(...) LW_REFUSE(call->e, __VA_ARGS__)

static inline int whole(const lw_call *call, int64_t value) { return lw_whole(call->e, value); }

static inline int real(const lw_call *call, double value)
{
    return lw_constant(call->e, &value, LW_F64);
}

static inline int zeros_shaped(const lw_call *call, int rank, const int64_t *dims)
{
    return lw_expand(call->e, whole(call, 0), rank, dims);
}

/* The axis of the first tensor that an integer names. */
static inline int axis_at(const lw_call *call, int parameter)
{
    return lw_axis_of(call->e, VALUE(0), INTEGER(parameter), lw_name_at(call, parameter));
}

/* The answer to a comparison of scalars, which recording has made a constant. */
static inline bool holds(const lw_call *call, int truth)
{
    return truth != LW_NONE && call->e->ports.at[call->e->nodes.at[truth].port].constant[0];
}

/* A constant's value. Recording converts it, and so leaves the caller's floating-point state alone. */
static inline double number_in(const lw_call *call, int constant)
{
    double value = 0;
    const int wide = lw_cast(call->e, constant, LW_F64);
    if (wide != LW_NONE)
        memcpy(&value, call->e->ports.at[call->e->nodes.at[wide].port].constant, sizeof value);
    return value;
}

static inline lw_dtype at_least_f32(lw_dtype type)
{
    return lw_is(type, LW_HALVES) ? LW_F32 : type;
}

#endif
