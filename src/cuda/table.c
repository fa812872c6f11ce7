/* A GPU has time for about 40 instructions for each 16-bit element that memory delivers, and many
 * functions take more. But such an input has only 65,536 values. So for a large tensor one small kernel
 * runs the plan on every value, and a second looks the results up, in a table that stays in the
 * first-level cache. The bits are the plan's own. */
#include "cuda/gpu.h"

enum {
    LEAST_ELEMENTS = 1 << 24, /* that repay the second launch */
    LEAST_COST = 7,           /* below it, the plan itself runs at the speed of memory */
    MOST_TABLE_BYTES = 128 << 10,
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
        const int cost = lw_cost_of_step(s) - (lw_is(s->type, LW_HALVES) ? SAVINGS[s->op] : 0);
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

static int64_t values_of(const lw_operand *key) { return (int64_t)1 << 8 * lw_size_of(key->type); }

bool lw_is_tabulated(const lw_plan *plan)
{
    if (plan->kind != LW_MAP || plan->count < LEAST_ELEMENTS || plan->output_count > 1 ||
        plan->checks || lw_operands_in(plan) > MOST_OPERANDS)
        return false;
    const lw_operand *key = key_of(plan);
    const int entry_size = lw_size_of(plan->operands[plan->input_count].type);
    return key && lw_size_of(key->type) <= 2 && entry_size <= 8 &&
           values_of(key) * entry_size <= MOST_TABLE_BYTES && cost_of(plan) >= LEAST_COST;
}

static aclError fill_table(const lw_queue *q, const lw_plan *plan, void *table)
{
    lw_operand operands[MOST_OPERANDS];
    for (int i = 0; i < plan->input_count; i++)
        operands[i] = plan->operands[i];
    lw_operand *key = &operands[key_of(plan) - plan->operands];
    *key = (lw_operand){.type = key->type, .counted = true, .strides = {1}};
    const lw_dtype entry = plan->operands[plan->input_count].type;
    operands[plan->input_count] =
        (lw_operand){.data = table, .type = entry, .strides = {lw_size_of(entry)}};
    lw_plan every_value;
    lw_make_plan(&every_value, LW_MAP, values_of(key_of(plan)), operands, plan->input_count, 1,
                 plan->steps, plan->step_count, plan->register_count);
    lw_form form = lw_form_of(&every_value);
    form.width = form.chunks = 1; /* to spread so few over the whole GPU */
    return lw_launch_form(q, &every_value, &form);
}

static lw_operand as_bits(lw_operand o)
{
    static const lw_dtype OF_SIZE[] = {[1] = LW_U8, [2] = LW_U16, [4] = LW_U32, [8] = LW_U64};
    o.type = OF_SIZE[lw_size_of(o.type)];
    return o;
}

static aclError look_up(const lw_queue *q, const lw_plan *plan, void *table)
{
    lw_operand operands[] = {as_bits(*key_of(plan)),
                             {.data = (char *)&table, .type = LW_U64, .constant = true},
                             as_bits(plan->operands[plan->input_count])};
    lw_plan lookup;
    lw_make_plan(&lookup, LW_MAP, plan->count, operands, 2, 1, NULL, 0, 0);
    lw_set_axes(&lookup, plan->rank, 0, plan->dims);
    const lw_form form = lw_form_of(&lookup);
    return lw_launch_form(q, &lookup, &form);
}

aclError lw_run_tabulated(const lw_queue *q, const lw_plan *plan)
{
    void *table = NULL;
    const int64_t size =
        values_of(key_of(plan)) * lw_size_of(plan->operands[plan->input_count].type);
    LW_TRY(q->device->allocate(q, (size_t)size, LW_SCRATCH, &table));
    aclError status = fill_table(q, plan, table);
    status = status ? status : look_up(q, plan, table);
    q->device->release(q, table, LW_SCRATCH);
    return status;
}
