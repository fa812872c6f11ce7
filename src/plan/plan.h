/* A plan: one pass over memory, and the only thing a back end sees of an operator. */
#ifndef LW_PLAN_PLAN_H
#define LW_PLAN_PLAN_H

#include <stdint.h>

#include "math/ops.h"
#include "plan/dtype.h"

enum { LW_MAX_RANK = 16 };

static inline int64_t lw_ceiling_of(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* The dtype of an operation's result, given that of its arguments. */
static inline lw_dtype lw_result_of(lw_op_rule rule, lw_dtype type)
{
    if (rule == LW_BY_TO_COMPLEX)
        return type == LW_F64 ? LW_C128 : LW_C64;
    if (rule == LW_BY_COMPARE)
        return LW_BOOL;
    return rule == LW_BY_TO_REAL ? lw_part_of(type) : type;
}

/* The dtype that a Reduce or Scan step gives. */
lw_dtype lw_result_of_fold(lw_op op, lw_fold fold, lw_dtype type);

typedef struct {
    char *data; /* the first element */
    lw_dtype type;
    bool constant;                /* one value, in host memory whatever the device */
    bool reread;                  /* an output that a later step reads */
    bool per_row;                 /* in a plan of rows: its strides along a row are 0 */
    bool counted;                 /* an input that is never loaded: see indices.h */
    uintptr_t origin;             /* of a counted one */
    int port;                     /* the executor's note of where data comes from: this port, */
    int64_t offset;               /* this many bytes on */
    int64_t strides[LW_MAX_RANK]; /* in bytes; 0 along an axis that is broadcast */
} lw_operand;

/* Values are numbered: the inputs, then the outputs, then the registers. Each output is written by
 * one step. A register is reused once its value is dead, but never by a step that reads it. */
typedef struct {
    lw_op op;
    lw_dtype type, result; /* of the last argument (a Reduce's first), and of the target */
    int target, arguments[LW_MAX_ARITY];
    /* The rest is for a plan of rows. */
    lw_fold fold; /* of a Reduce or a Scan */
    bool per_row; /* the target has one value for each row. A register keeps this, and its size */
    bool late;    /* it needs a result of one of the plan's Reduce steps */
} lw_step;

/* In a map, the steps turn each element of the inputs into one of the outputs. Axis 0 is the
 * innermost of the first output, whose strides are positive. If an input is densest along another
 * axis, that is axis 1.
 *
 * In a plan of rows, the first row_rank axes run along a row, in logical order with the last first,
 * and the others from row to row. A row has at least two elements. A step with a value for each row
 * is a Reduce, or has only such arguments. Any other step may have both sorts, and repeats the one
 * along the row. A Reduce's other two arguments are the scale and the centre of a fold that deviates, each
 * an f64 for each row; other folds ignore them. If a late step needs whole rows again, the plan *revisits* them, and the
 * planner has seen to it that they fit the cache.
 *
 * A solo has no steps. Its first row_rank axes are its *own*, in the order that solos.def gives, and
 * stay as they are even if their length is 1. Its operands are its arguments in order, and then those
 * results that are needed. Each has a stride of 0 along the axes that it lacks, and no output
 * overlaps an input. */
typedef enum { LW_MAP, LW_ROWS, LW_SOLO } lw_plan_kind;

enum { LW_SOLO_SETTINGS = 4 };
typedef union {
    int64_t whole;
    double real;
} lw_setting;

typedef struct {
    int kind;         /* a row of solos.def */
    unsigned results; /* bit r is set if result r is needed */
    lw_setting settings[LW_SOLO_SETTINGS];
} lw_solo;

/* Axes that could be merged have been. */
typedef struct {
    lw_plan_kind kind;
    int rank;     /* at least 1 */
    int row_rank; /* 0 in a map */
    int input_count, output_count, register_count, step_count;
    bool dense;     /* a map of one axis, with every operand contiguous along it */
    bool in_place;  /* some output is an input too, element for element */
    bool checks;    /* some step is a Check */
    int64_t count;  /* at least 1 */
    int64_t length; /* of a row; 1 in a map */
    lw_operand *operands;
    const lw_step *steps;
    int64_t dims[LW_MAX_RANK];
    lw_solo solo;
} lw_plan;

/* Every plan is made here. It has one axis of `count` elements, until lw_set_axes gives it others.
 * The caller fills in the operands and steps, before or after. */
static inline void lw_make_plan(lw_plan *plan, lw_plan_kind kind, int64_t count,
                                lw_operand *operands, int input_count, int output_count,
                                const lw_step *steps, int step_count, int register_count)
{
    plan->kind = kind;
    plan->rank = 1;
    plan->row_rank = 0;
    plan->input_count = input_count;
    plan->output_count = output_count;
    plan->register_count = register_count;
    plan->step_count = step_count;
    plan->dense = plan->in_place = plan->checks = false;
    plan->dims[0] = plan->count = count;
    plan->length = 1;
    plan->operands = operands;
    plan->steps = steps;
}

/* axes.c. Gives the plan these axes, innermost first, for which its operands have their strides.
 * Then it turns, sorts and merges them as its kind allows, and moves the operands' offsets to suit. */
void lw_set_axes(lw_plan *plan, int rank, int row_rank, const int64_t *dims);

/* Exchanges an axis with the one before it. */
void lw_move_axis_inwards(lw_plan *plan, int axis);

/* The first of those with the most elements, whose layout a plan of rows follows. */
const lw_operand *lw_leading_operand(const lw_plan *plan);

static inline int lw_operands_in(const lw_plan *plan)
{
    return plan->input_count + plan->output_count;
}

static inline lw_step lw_copying_step(lw_dtype type, int target, int source)
{
    return (lw_step){.op = LW_OP_Cast,
                     .type = type,
                     .result = type,
                     .target = target,
                     .arguments = {source, source, source, source}};
}

static inline bool lw_is_fold(const lw_step *step)
{
    return step->op == LW_OP_Reduce || step->op == LW_OP_Scan;
}

/* Whether a fold's bits depend on the order of its elements. */
static inline bool lw_is_ordered(const lw_step *fold)
{
    return LW_FOLD_INFO[fold->fold].rounds && lw_is(fold->type, LW_FLOATS);
}

/* rows.c */
bool lw_revisits_rows(const lw_plan *plan);
/* Whether memory is densest from row to row, as it is for the columns of a matrix. */
bool lw_rows_lie_across(const lw_plan *plan);
/* For each element of a row. */
int64_t lw_bytes_in_registers(const lw_plan *plan);
/* What a back end holds of as few whole rows as it can work on at full speed: one, or if they lie across,
 * up to LW_FEWEST_ACROSS. */
enum { LW_FEWEST_ACROSS = 64 };
int64_t lw_bytes_of_fewest_rows(const lw_plan *plan);

/* The cost model: cycles for one vector of 16 elements, roughly. */
int lw_cost_of_step(const lw_step *step);

#endif
