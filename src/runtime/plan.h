/* A plan: one pass over memory, and the only thing a back end sees of an operator. */
#ifndef LW_RUNTIME_PLAN_H
#define LW_RUNTIME_PLAN_H

#include "math/ops.h"
#include "runtime/dtype.h"

enum { LW_MAX_RANK = 16 };

/* The dtype of an operation's result, given that of its arguments. */
static inline lw_dtype lw_result_of(lw_op_rule rule, lw_dtype type)
{
    if (rule == LW_BY_TO_COMPLEX)
        return type == LW_F64 ? LW_C128 : LW_C64;
    return rule == LW_BY_COMPARE ? LW_BOOL : rule == LW_BY_TO_REAL ? lw_part_of(type) : type;
}

typedef struct {
    char *data; /* the first element */
    lw_dtype type;
    bool constant;                /* one value, in host memory whatever the device */
    bool reread;                  /* an output that a later step reads */
    int port;                     /* the executor's note of where data comes from: this port, */
    int64_t offset;               /* this many bytes on */
    int64_t strides[LW_MAX_RANK]; /* in bytes; 0 along an axis that is broadcast */
} lw_operand;

/* Values are numbered: the inputs, then the outputs, then the registers. Each output is written by
 * one step. A register is reused once its value is dead, but never by a step that reads it. */
typedef struct {
    lw_op op;
    lw_dtype type, result; /* of the last argument, and of the target */
    int target, arguments[LW_MAX_ARITY];
} lw_step;

/* Axis 0 is the innermost of the first output, whose strides are positive. If an input is densest
 * along another axis, that is axis 1. Axes that could be merged have been. */
typedef struct {
    int rank; /* at least 1 */
    int input_count, output_count, register_count, step_count;
    bool dense;    /* one axis, and every operand contiguous along it */
    bool in_place; /* some output is an input too, element for element */
    int64_t count; /* at least 1 */
    lw_operand *operands;
    const lw_step *steps;
    int64_t dims[LW_MAX_RANK];
} lw_plan;

#endif
