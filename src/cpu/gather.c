/* Finding and copying the tiles of a plan of rows, in any layout. */
#include <stdlib.h>

#include "cpu/bands.h"

/* As much of a range as two of an operand's axes cover. */
typedef struct {
    int64_t offset, extents[2], strides[2];
} piece;

static piece first_piece(const lw_plan *plan, const lw_operand *o, bool along, lw_range range)
{
    int axis = along ? 0 : plan->row_rank;
    const int end = along ? plan->row_rank : plan->rank;
    if (axis == end)
        return (piece){0, {1, 1}, {0, 0}};
    /* Other operands may have kept apart axes that this one could merge. */
    const int64_t step = o->strides[axis];
    int64_t run = plan->dims[axis++];
    while (axis < end && o->strides[axis] == step * run)
        run *= plan->dims[axis++];
    if (axis == end)
        return (piece){range.first * step, {range.count, 1}, {step, 0}};

    const int64_t start = range.first % run,
                  runs_left = plan->dims[axis] - range.first / run % plan->dims[axis];
    piece p = {start * step,
               {run - start < range.count ? run - start : range.count, 1},
               {step, o->strides[axis]}};
    if (p.extents[0] == run)
        p.extents[1] = range.count / run < runs_left ? range.count / run : runs_left;
    for (int64_t rest = range.first / run; axis < end; rest /= plan->dims[axis++])
        p.offset += rest % plan->dims[axis] * o->strides[axis];
    return p;
}

char *lw_find_tile(const lw_banding *b, int operand, lw_range along, lw_range rows, int64_t *pitch)
{
    const lw_plan *plan = b->plan;
    const lw_operand *o = &plan->operands[operand];
    const piece in_row = first_piece(plan, o, true, along),
                of_rows = first_piece(plan, o, false, rows);
    if (in_row.extents[0] < along.count || of_rows.extents[0] < rows.count)
        return NULL;
    const piece *line = b->across ? &of_rows : &in_row, *lines = b->across ? &in_row : &of_rows;
    const int64_t size = lw_size_of(o->type), bytes = line->extents[0] * size;
    *pitch = lines->extents[0] > 1 ? lines->strides[0] : bytes;
    if ((line->strides[0] != size && line->extents[0] > 1) || (b->narrow && *pitch != bytes))
        return NULL;
    return o->data + in_row.offset + of_rows.offset;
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
    if (lw_is_held_back(b, operand) || (b->narrow && b->band_count > 1))
        return false;
    return lw_find_tile(b, operand, (lw_range){0, b->plan->length}, (lw_range){0, b->row_count},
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

/* The kernels move two axes at a time. The other two are looped over. */
static void exchange_box(const lw_banding *b, box_axis *axes, char *far, char *near, int size,
                         bool inwards)
{
    for (int place = 0; place < 2; place++)
        for (int other = place + 1; other < 4; other++)
            if (is_better(&axes[other], &axes[place], place == 0))
                swap_axes(axes, place, other);
    for (int64_t i = 0; i < axes[3].extent; i++) {
        for (int64_t j = 0; j < axes[2].extent; j++) {
            const lw_rows there = {far + i * axes[3].far + j * axes[2].far, axes[0].far,
                                   axes[1].far};
            const lw_rows here = {near + i * axes[3].near + j * axes[2].near, axes[0].near,
                                  axes[1].near};
            b->kernels->move(inwards ? here : there, inwards ? there : here, axes[0].extent,
                             axes[1].extent, size);
        }
    }
}

void lw_exchange_tile(const lw_banding *b, const lw_operand *o, lw_range along, lw_range rows,
                      char *buffer, bool inwards)
{
    const int size = lw_size_of(o->type);
    const int64_t element_step = b->across ? rows.count * size : size,
                  row_step = b->across ? size : along.count * size;
    for (int64_t row = 0; row < rows.count;) {
        const piece r =
            first_piece(b->plan, o, false, (lw_range){rows.first + row, rows.count - row});
        for (int64_t i = 0; i < along.count;) {
            const piece p =
                first_piece(b->plan, o, true, (lw_range){along.first + i, along.count - i});
            box_axis axes[] = {{p.extents[0], p.strides[0], element_step},
                               {r.extents[0], r.strides[0], row_step},
                               {p.extents[1], p.strides[1], element_step * p.extents[0]},
                               {r.extents[1], r.strides[1], row_step * r.extents[0]}};
            exchange_box(b, axes, o->data + p.offset + r.offset,
                         buffer + i * element_step + row * row_step, size, inwards);
            i += p.extents[0] * p.extents[1];
        }
        row += r.extents[0] * r.extents[1];
    }
}
