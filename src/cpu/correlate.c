/* The solo Correlate: a Product whose depth and columns each have several axes. It copies a band of the
 * patches into a matrix, multiplies by that, and goes on to the next band. So it has Product's bits, and
 * its memory does not grow with the input. */
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/scratch.h"
#include "cpu/solos.h"
#include "runtime/error.h"

/* The first axis of each sort. */
enum { FILTER, TAPS, PLACES = TAPS + 4, INSTANCES = PLACES + 3 };

/* Part of the joint shape, and the operands' views of it. */
typedef struct {
    int rank;
    int64_t dims[LW_MAX_RANK], depth;
    lw_operand weights, patches, out;
} box;

/* Moves an operand to memory in which the axes that it has lie densely, the places innermost. Only
 * operands of the weights' shape or of the patches' are moved. */
static aclError pack(const lw_queue *q, const box *b, lw_operand *operand, bool has_places,
                     char *memory)
{
    static const int ORDER[INSTANCES] = {PLACES,   PLACES + 1, PLACES + 2, TAPS,
                                         TAPS + 1, TAPS + 2,   TAPS + 3,   FILTER};
    lw_operand pair[2] = {*operand, *operand};
    int64_t dims[LW_MAX_RANK], count = 1;
    int rank = 0;
    for (int i = 0; i < b->rank; i++) {
        const int axis = i < INSTANCES ? ORDER[i] : i;
        const bool is_tap = axis >= TAPS && axis < PLACES,
                   is_place = axis >= PLACES && axis < INSTANCES;
        if (!is_tap && !(is_place ? has_places : operand->strides[axis]))
            continue;
        pair[0].strides[rank] = operand->strides[axis];
        pair[1].strides[rank] = operand->strides[axis] = count * lw_size_of(operand->type);
        dims[rank] = b->dims[axis];
        count *= b->dims[axis];
        rank += b->dims[axis] > 1;
    }
    operand->data = pair[1].data = memory;
    if (!rank) {
        dims[rank++] = 1;
        pair[0].strides[0] = pair[1].strides[0] = lw_size_of(operand->type);
    }
    const lw_step step = lw_copying_step(operand->type, 1, 0);
    lw_plan copy;
    lw_make_plan(&copy, LW_MAP, count, pair, 1, 1, &step, 1, 0);
    lw_set_axes(&copy, rank, 0, dims); /* no offset moves, since the copy runs forwards */
    return lw_cpu_run(q, &copy);
}

/* Whether the axes from `first` up to `end` act as one, and if so with what stride. */
static bool act_as_one(const box *b, const lw_operand *operand, int first, int end, int64_t *stride)
{
    int64_t count = 1;
    bool do_so = true;
    *stride = 0;
    for (int axis = first; axis < end; count *= b->dims[axis++]) {
        if (b->dims[axis] > 1 && count == 1)
            *stride = operand->strides[axis];
        do_so &= b->dims[axis] == 1 || operand->strides[axis] == *stride * count;
    }
    return do_so;
}

/* The taps act as one axis. The columns are as many axes of places as do so in the output. */
static aclError multiply(const lw_queue *q, const box *b, const lw_kernels *kernels)
{
    enum { ROW, DEPTH, COLUMN, OWN_RANK };
    int end = INSTANCES;
    while (!act_as_one(b, &b->out, PLACES, end, &(int64_t){0}))
        end--;
    int64_t dims[LW_MAX_RANK] = {b->dims[FILTER], b->depth, 1};
    for (int axis = PLACES; axis < end; axis++)
        dims[COLUMN] *= b->dims[axis];
    const lw_operand *const given[] = {&b->weights, &b->patches, &b->out};
    lw_operand operands[] = {b->weights, b->patches, b->out};
    for (int i = 0; i < 3; i++) {
        act_as_one(b, given[i], TAPS, PLACES, &operands[i].strides[DEPTH]);
        act_as_one(b, given[i], PLACES, end, &operands[i].strides[COLUMN]);
        for (int axis = end; axis < b->rank; axis++) {
            dims[OWN_RANK + axis - end] = b->dims[axis];
            operands[i].strides[OWN_RANK + axis - end] = given[i]->strides[axis];
        }
    }
    lw_plan product;
    lw_make_plan(&product, LW_SOLO, 1, operands, 2, 1, NULL, 0, 0);
    product.solo = (lw_solo){.kind = LW_SOLO_Product, .results = 1};
    lw_set_axes(&product, OWN_RANK + b->rank - end, OWN_RANK, dims);
    return lw_run_product(q, &product, kernels);
}

/* A band has the whole of each axis before `axis`, `step` indices of that one, and one index of each later one. */
typedef struct {
    int axis;
    int64_t step, columns;
} banding;

static banding choose_bands(const box *whole)
{
    /* In elements. A band should stay in the cache, but have columns enough to repay loading the weights. */
    enum { CACHED = 1 << 17, LARGEST = 1 << 22, ENOUGH_COLUMNS = 384 };
    const int64_t most = lw_at_least(
        lw_at_least(CACHED / whole->depth, lw_at_most(ENOUGH_COLUMNS, LARGEST / whole->depth)), 1);
    int axis = PLACES;
    int64_t inner = 1;
    while (axis < whole->rank - 1 && inner * whole->dims[axis] <= most)
        inner *= whole->dims[axis++];
    const int64_t length = whole->dims[axis],
                  step = lw_ceiling_of(length, lw_ceiling_of(length, most / inner));
    return (banding){axis, step, inner * step};
}

/* Band `number` of them all. False once they have run out. */
static bool find_band(const box *whole, banding bands, int64_t number, box *band)
{
    *band = *whole;
    for (int axis = bands.axis; axis < whole->rank; axis++) {
        const int64_t step = axis == bands.axis ? bands.step : 1,
                      count = lw_ceiling_of(whole->dims[axis], step), start = number % count * step;
        band->dims[axis] = lw_at_most(whole->dims[axis] - start, step);
        band->weights.data += start * whole->weights.strides[axis];
        band->patches.data += start * whole->patches.strides[axis];
        band->out.data += start * whole->out.strides[axis];
        number /= count;
    }
    return !number;
}

aclError lw_run_correlate(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    box whole = {plan->rank, {0}, 1, plan->operands[0], plan->operands[1], plan->operands[2]};
    memcpy(whole.dims, plan->dims, sizeof whole.dims);
    int64_t weight_count = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        const bool is_tap = axis >= TAPS && axis < PLACES;
        whole.depth *= is_tap ? plan->dims[axis] : 1;
        weight_count *= is_tap || whole.weights.strides[axis] ? plan->dims[axis] : 1;
    }
    const banding bands = choose_bands(&whole);
    const bool packs_weights = !act_as_one(&whole, &whole.weights, TAPS, PLACES, &(int64_t){0});
    const size_t band_size =
        (size_t)(bands.columns * whole.depth) * (size_t)lw_size_of(whole.patches.type);
    const size_t weight_size = (size_t)weight_count * (size_t)lw_size_of(whole.weights.type),
                 size = lw_whole_lines(band_size) + (packs_weights ? weight_size : 0);
    char *memory = aligned_alloc(LINE, lw_whole_lines(size));
    if (!memory)
        return lw_lack_memory(q->where, size);

    aclError status = ACL_SUCCESS;
    if (packs_weights)
        status = pack(q, &whole, &whole.weights, false, memory + lw_whole_lines(band_size));
    box band;
    for (int64_t number = 0; !status && find_band(&whole, bands, number, &band); number++) {
        status = pack(q, &band, &band.patches, true, memory);
        status = status ? status : multiply(q, &band, kernels);
    }
    free(memory);
    return status;
}
