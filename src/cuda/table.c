/* A GPU has time for about 40 instructions for each 16-bit element that memory delivers, and many
 * functions take more. But such an input has only 65,536 values. So for a large tensor one small kernel
 * runs the plan on every value, and a second looks the results up. The bits are the plan's own. */
#include <stdlib.h>

#include "cuda/form.h"
#include "cuda/gpu.h"

enum {
    LEAST_ELEMENTS = 1 << 24, /* that repay the second launch */
    LEAST_COST = 7,           /* below it, the plan itself runs at the speed of memory */
    MOST_OPERANDS = 32
};

/* A function with a 16-bit form of its own is cheaper than the table of costs says. */
#define SAVING_HALF , 2
#define SECOND(a, b, ...) b
#define SECOND_OF(...) SECOND(__VA_ARGS__)
#define LW_OP(Name, name, parameters, rule, real, ...) \
    [LW_OP_##Name] = SECOND_OF(SAVING_##real, 0, ),
static const char SAVINGS[LW_OPS] = {
#include "math/ops.def"
};

static int cost_of(const lw_plan *plan)
{
    int halves = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        const int cost = LW_OP_INFO[s->op].cost - (lw_is(s->type, LW_HALVES) ? SAVINGS[s->op] : 0);
        halves += cost > 1 ? 2 * cost : 1;
    }
    return halves / 2;
}

/* NULL unless just one input varies. */
static lw_operand *key_of(const lw_plan *plan)
{
    lw_operand *key = NULL;
    for (lw_operand *o = plan->operands; o < plan->operands + plan->input_count; o++) {
        if (key && !o->constant)
            return NULL;
        key = o->constant ? key : o;
    }
    return key;
}

static size_t table_bytes(lw_dtype key, lw_dtype entry)
{
    return (size_t)lw_size_of(entry) << 8 * lw_size_of(key);
}

bool lw_is_tabulated(const lw_plan *plan, int shared_bytes)
{
    if (plan->count < LEAST_ELEMENTS || plan->rank > 1 || plan->output_count > 1 ||
        lw_operands_in(plan) > MOST_OPERANDS)
        return false;
    const lw_operand *key = key_of(plan), *out = &plan->operands[plan->input_count];
    if (!key || lw_size_of(key->type) > 2 || lw_size_of(out->type) > 2 ||
        cost_of(plan) < LEAST_COST)
        return false;
    return key->strides[0] == lw_size_of(key->type) && out->strides[0] == lw_size_of(out->type) &&
           ((uintptr_t)key->data | (uintptr_t)out->data) % LW_ACCESS_BYTES == 0 &&
           table_bytes(key->type, out->type) <= (size_t)shared_bytes;
}

static aclError fill_table(const lw_queue *q, const lw_plan *plan, void *table)
{
    lw_operand operands[MOST_OPERANDS];
    for (int i = 0; i < lw_operands_in(plan); i++)
        operands[i] = plan->operands[i];
    operands[plan->input_count].data = table;
    lw_plan every_value = *plan;
    every_value.operands = operands;
    every_value.dims[0] = every_value.count = (int64_t)1 << 8 * lw_size_of(key_of(plan)->type);
    lw_form form = lw_form_of(&every_value);
    form.counting = true;
    form.width = form.chunks = 1; /* to spread so few over the whole GPU */
    return lw_launch_form(q, &every_value, &form);
}

static aclError look_up(const lw_queue *q, const lw_plan *plan, void *table)
{
    lw_operand operands[] = {*key_of(plan),
                             {.data = (char *)&table, .type = LW_U64, .constant = true},
                             plan->operands[plan->input_count]};
    operands[0].type = lw_size_of(operands[0].type) == 1 ? LW_U8 : LW_U16;
    operands[2].type = lw_size_of(operands[2].type) == 1 ? LW_U8 : LW_U16;
    const lw_plan lookup = {.rank = 1,
                            .input_count = 2,
                            .output_count = 1,
                            .count = plan->count,
                            .operands = operands,
                            .dims = {plan->count}};
    lw_form form = lw_form_of(&lookup);
    form.threads = 1024;
    form.table_bytes = (int)table_bytes(operands[0].type, operands[2].type);
    return lw_launch_form(q, &lookup, &form);
}

aclError lw_run_tabulated(const lw_queue *q, const lw_plan *plan)
{
    void *table = NULL;
    const size_t size = table_bytes(key_of(plan)->type, plan->operands[plan->input_count].type);
    LW_TRY(q->device->allocate(q, size, LW_SCRATCH, &table));
    aclError status = fill_table(q, plan, table);
    status = status ? status : look_up(q, plan, table);
    q->device->release(q, table, LW_SCRATCH);
    return status;
}
