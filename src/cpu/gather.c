/* Finding and copying the tiles of a plan of rows, in any layout. */
#include <stdlib.h>

#include "cpu/bands.h"
#include "cpu/indexer.h"

/* An operand's axes along the rows, or from row to row, with its own merged: other operands may have kept
 * them apart. There is at least one. */
typedef struct {
    int rank;
    int64_t dims[LW_MAX_RANK], strides[LW_MAX_RANK];
} side;

static void find_side(const lw_plan *plan, const lw_operand *o, bool along, side *s)
{
    const int first = along ? 0 : plan->row_rank, end = along ? plan->row_rank : plan->rank;
    s->rank = 1;
    s->dims[0] = first < end ? plan->dims[first] : 1;
    s->strides[0] = first < end ? o->strides[first] : 0;
    for (int axis = first + 1; axis < end; axis++) {
        const int last = s->rank - 1;
        if (o->strides[axis] == s->strides[last] * s->dims[last]) {
            s->dims[last] *= plan->dims[axis];
        } else {
            s->dims[s->rank] = plan->dims[axis];
            s->strides[s->rank++] = o->strides[axis];
        }
    }
}

static int64_t offset_of(const side *s, int64_t index)
{
    int64_t offset = 0;
    for (int axis = 0; axis < s->rank - 1; index /= s->dims[axis++])
        offset += index % s->dims[axis] * s->strides[axis];
    return offset + index * s->strides[s->rank - 1];
}

char *lw_find_row(const lw_plan *plan, const lw_operand *o, int64_t row)
{
    side of_rows;
    find_side(plan, o, false, &of_rows);
    return o->data + offset_of(&of_rows, row);
}

static bool is_one_run(const side *s, lw_range range)
{
    return s->rank == 1 || range.first % s->dims[0] + range.count <= s->dims[0];
}

char *lw_find_tile(const lw_banding *b, int operand, lw_range along, lw_range rows, int64_t *pitch)
{
    const lw_operand *o = &b->plan->operands[operand];
    side in_row, of_rows;
    find_side(b->plan, o, true, &in_row);
    find_side(b->plan, o, false, &of_rows);
    if (o->counted || !is_one_run(&in_row, along) || !is_one_run(&of_rows, rows))
        return NULL;
    const side *line = b->across ? &of_rows : &in_row, *lines = b->across ? &in_row : &of_rows;
    const int64_t width = b->across ? rows.count : along.count,
                  height = b->across ? along.count : rows.count;
    const int64_t size = lw_size_of(o->type);
    *pitch = height > 1 ? lines->strides[0] : width * size;
    if ((line->strides[0] != size && width > 1) || (b->narrow && *pitch != width * size))
        return NULL;
    return o->data + offset_of(&in_row, along.first) + offset_of(&of_rows, rows.first);
}

bool lw_is_held_back(const lw_banding *b, int operand)
{
    const lw_plan *plan = b->plan;
    return operand >= plan->input_count &&
           (b->streams_tiles || (plan->in_place && plan->output_count > 1));
}

bool lw_is_always_direct(const lw_banding *b, int operand)
{
    int64_t pitch = 0;
    if (lw_is_held_back(b, operand) || (b->narrow && b->bands_in_sheet > 1))
        return false;
    return lw_find_tile(b, operand, (lw_range){0, b->plan->length}, (lw_range){0, b->sheet_rows},
                        &pitch);
}

typedef struct {
    int64_t extent, far, near; /* the last two are strides, in the operand and in the buffer */
} box_axis;

static void swap_axes(box_axis *axes, int a, int b)
{
    const box_axis first = axes[a];
    axes[a] = axes[b];
    axes[b] = first;
}

/* Whether `a` serves a copy better: a long axis before a short one, and among long ones the denser. */
static bool is_better(const box_axis *a, const box_axis *b, bool in_buffer)
{
    enum { LONG = 8 };
    if (a->extent < LONG || b->extent < LONG)
        return a->extent > b->extent;
    return in_buffer ? a->near < b->near : llabs(a->far) < llabs(b->far);
}

/* Lists the axes of the largest box that the range starts with, and gives its elements. They lie `near` bytes
 * apart in the buffer. */
static int64_t add_box(const side *s, lw_range range, int64_t near, box_axis *axes, int *count)
{
    int64_t inner = 1;
    for (int axis = 0;; inner *= s->dims[axis++]) {
        const int64_t start = range.first / inner % s->dims[axis];
        const int64_t extent = lw_at_most(s->dims[axis] - start, range.count / inner);
        if (!extent)
            return inner;
        if (extent > 1)
            axes[(*count)++] = (box_axis){extent, s->strides[axis], inner * near};
        if (extent < s->dims[axis] || axis == s->rank - 1)
            return inner * extent;
    }
}

/* The kernels move two axes at a time. The others are looped over. */
static void exchange_box(const lw_banding *b, const lw_operand *o, box_axis *axes, int count,
                         char *far, char *near, bool inwards)
{
    const int size = lw_size_of(o->type);
    while (count < 2)
        axes[count++] = (box_axis){1, size, size};
    for (int place = 0; place < 2; place++)
        for (int other = place + 1; other < count; other++)
            if (is_better(&axes[other], &axes[place], place == 0))
                swap_axes(axes, place, other);
    int64_t index[LW_MAX_RANK] = {0};
    for (;;) {
        const lw_area there = {far, axes[0].far, axes[1].far},
                      here = {near, axes[0].near, axes[1].near};
        if (inwards)
            lw_load(b->kernels, o, &here, &there, axes[0].extent, axes[1].extent);
        else
            b->kernels->move(&there, &here, axes[0].extent, axes[1].extent, size);
        int axis = 2;
        for (; axis < count && ++index[axis] == axes[axis].extent; index[axis++] = 0) {
            far -= (axes[axis].extent - 1) * axes[axis].far;
            near -= (axes[axis].extent - 1) * axes[axis].near;
        }
        if (axis == count)
            return;
        far += axes[axis].far;
        near += axes[axis].near;
    }
}

void lw_exchange_tile(const lw_banding *b, const lw_operand *o, lw_range along, lw_range rows,
                      char *buffer, bool inwards)
{
    const int size = lw_size_of(o->type);
    const int64_t element_stride = b->across ? rows.count * size : size,
                  row_stride = b->across ? size : along.count * size;
    side in_row, of_rows;
    find_side(b->plan, o, true, &in_row);
    find_side(b->plan, o, false, &of_rows);
    for (int64_t row = 0, height = 0; row < rows.count; row += height) {
        for (int64_t i = 0, width = 0; i < along.count; i += width) {
            box_axis axes[LW_MAX_RANK];
            int count = 0;
            width = add_box(&in_row, (lw_range){along.first + i, along.count - i}, element_stride,
                            axes, &count);
            height = add_box(&of_rows, (lw_range){rows.first + row, rows.count - row}, row_stride,
                             axes, &count);
            exchange_box(b, o, axes, count,
                         o->data + offset_of(&in_row, along.first + i) +
                             offset_of(&of_rows, rows.first + row),
                         buffer + i * element_stride + row * row_stride, inwards);
        }
    }
}
