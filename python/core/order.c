/* The order of a result's axes in memory. NumPy and PyTorch choose it at each step, from the step's
 * arguments. A pass chooses once, from all the arrays that it reads. This finds where the two may differ. */
#include "fuse.h"

/* An array with fewer than two axes to move along has no order. Other numbers name other orders. */
enum { NO_ORDER, ROW_MAJOR, DISPUTED, FIRST_OTHER };

void note_order_of_array(value *v, const operand *o)
{
    int axes = 0;
    bool descending = true;
    uint32_t name = 0;
    for (int a = 0; a < o->rank; a++) {
        if (o->dims[a] < 2 || (o->strides && !o->strides[a]))
            continue;
        uint32_t inner = 0;
        for (int b = a + 1; o->strides && b < o->rank; b++)
            inner += o->dims[b] > 1 && llabs(o->strides[b]) > llabs(o->strides[a]);
        axes++;
        descending &= !inner;
        name = (name * 31 + (uint32_t)(o->rank - a)) * 31 + inner;
    }
    v->order = axes < 2 ? NO_ORDER : descending ? ROW_MAJOR : FIRST_OTHER + name / 2;
    v->arrays_give_order = true;
}

static int long_axes(const lw_shape *shape)
{
    int count = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        count += shape->dims[axis] > 1;
    return count;
}

void note_order_of_step(value *v)
{
    v->order = NO_ORDER;
    v->arrays_give_order = true;
    if (long_axes(&v->shape) < 2)
        return;
    bool given = false;
    for (int a = 0; !v->program->resets_order && a < v->program->input_count; a++) {
        const value *argument = v->arguments[a];
        if (argument->order == NO_ORDER)
            continue;
        v->order = v->order == NO_ORDER || v->order == argument->order ? argument->order : DISPUTED;
        given |= argument->arrays_give_order && argument->shape.count == v->shape.count;
    }
    v->arrays_give_order = given && (v->order != DISPUTED || long_axes(&v->shape) == 2);
    v->order = v->order == NO_ORDER ? ROW_MAJOR : v->order;
}

bool hides_order(const value *argument, const value *step)
{
    if (argument->role != STEP || argument->arrays_give_order || step->order == ROW_MAJOR)
        return false;
    for (int a = 0; a < step->program->input_count; a++)
        if (step->arguments[a] != argument && step->arguments[a]->shape.count > 1)
            return true;
    return false;
}

bool keeps_order(const value *argument, const value *step)
{
    for (int a = 0; step->order == DISPUTED && a < step->program->input_count; a++)
        if (step->arguments[a] != argument && step->arguments[a]->order != NO_ORDER)
            return false;
    return step->order == argument->order;
}

bool is_row_major(const value *v) { return v->order == NO_ORDER || v->order == ROW_MAJOR; }

/* What a reduction leaves follows its argument's order only as the result of a pass. */
bool must_end_its_pass(const value *step)
{
    const program *p = step->program;
    for (int a = 0; p->resets_order && step->order != NO_ORDER && a < p->input_count; a++)
        if (p->terminals[p->input_count].sources[a] && !is_row_major(step->arguments[a]))
            return true;
    return false;
}

/* In PyTorch the first argument settles a dispute, and another result may bring other arrays first. */
bool must_lead_its_pass(const value *step)
{
    return step->order == DISPUTED && step->library->style == AS_TORCH;
}
