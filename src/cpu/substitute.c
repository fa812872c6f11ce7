/* The solo Substitute: forward or back substitution, a swath of right-hand sides at a time.
 * Order  Each unknown starts as its right-hand side. One MulAdd takes off each unknown that was solved
 *        before it, in the order that they were solved, and one Div by the diagonal ends it. */
#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/solos.h"
#include "runtime/error.h"

enum { ROW, UNKNOWN, COLUMN };
enum { IS_UPPER, HAS_UNIT_DIAGONAL };
enum { SWATH = 128, LARGEST_ITEM = 16 };

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    lw_dtype type;
    int size; /* of an element */
    int64_t order, swath_count;
    size_t scratch_size;
} job;

/* An upper triangle is a lower one with its rows and unknowns reversed. */
static lw_area area_of(const job *j, int operand, int64_t instance, int across)
{
    const lw_operand *o = &j->plan->operands[operand];
    lw_area area = {lw_instance_of(j->plan, o, instance), o->strides[across], o->strides[ROW]};
    if (!j->plan->solo.settings[IS_UPPER].whole)
        return area;
    area.data += (j->order - 1) * (o->strides[ROW] + o->strides[UNKNOWN]);
    area.pitch = -area.pitch;
    area.stride = across == UNKNOWN ? -area.stride : area.stride;
    return area;
}

static lw_area from_element(lw_area area, int64_t row, int64_t column)
{
    area.data += row * area.pitch + column * area.stride;
    return area;
}

/* An operation on dense arguments, but for the one that is `single`, if any: one value for all. */
static void apply(const job *j, lw_op op, char *out, const void **in, int single, int64_t count)
{
    _Alignas(LINE) char pattern[LW_PATTERN * LARGEST_ITEM];
    lw_mode mode = LW_NEAR;
    if (single >= 0) {
        j->kernels->spread(pattern, in[single], j->size);
        in[single] = pattern;
        mode |= 1U << single;
    }
    const lw_step step = {.op = op, .type = j->type, .result = j->type};
    lw_run_step(j->kernels, &step, out, in, (size_t)count, mode);
}

#define APPLY(Name, out, single, count, ...) \
    apply(j, LW_OP_##Name, out, (const void *[LW_MAX_ARITY]){__VA_ARGS__}, single, count)

/* rest += factors times solved, as an outer product, along whichever axis of `rest` is dense. */
static void eliminate(const job *j, lw_area rest, const char *factors, const char *solved,
                      int64_t width, int64_t height, bool by_rows)
{
    for (int64_t i = 0; i < (by_rows ? height : width); i++) {
        char *line = rest.data + i * (by_rows ? rest.pitch : rest.stride);
        if (by_rows)
            APPLY(MulAdd, line, 0, width, factors + i * j->size, solved, line);
        else
            APPLY(MulAdd, line, 1, height, factors, solved + i * j->size, line);
    }
}

static void solve_swath(const job *j, int64_t instance, int64_t first, char *scratch)
{
    const int size = j->size;
    const int64_t order = j->order, width = lw_at_most(j->plan->dims[COLUMN] - first, SWATH);
    const lw_area matrix = area_of(j, 0, instance, UNKNOWN),
                  given = from_element(area_of(j, 1, instance, COLUMN), 0, first),
                  result = from_element(area_of(j, 2, instance, COLUMN), 0, first);
    const bool by_rows = width == SWATH || 2 * width > order;
    const lw_area work = {scratch, by_rows ? size : order * size, by_rows ? width * size : size};
    const lw_area solved = {work.data + order * width * size, size, 0},
                  factors = {solved.data + width * size, 0, size};

    j->kernels->move(&work, &given, width, order, size);
    for (int64_t row = 0; row < order; row++) {
        const lw_area unsolved = from_element(work, row, 0),
                      delivered = from_element(result, row, 0);
        j->kernels->move(&solved, &unsolved, width, 1, size);
        if (!j->plan->solo.settings[HAS_UNIT_DIAGONAL].whole)
            APPLY(Div, solved.data, 1, width, solved.data, from_element(matrix, row, row).data);
        j->kernels->move(&delivered, &solved, width, 1, size);
        const int64_t below = order - row - 1;
        if (!below)
            break;
        APPLY(Neg, solved.data, -1, width, solved.data);
        const lw_area column = from_element(matrix, row + 1, row);
        j->kernels->move(&factors, &column, 1, below, size);
        eliminate(j, from_element(work, row + 1, 0), factors.data, solved.data, width, below,
                  by_rows);
    }
}

static void solve_swaths(const void *context, lw_seat *seat)
{
    const job *j = context;
    char *scratch = lw_scratch(j->scratch_size);
    for (int64_t next = 0, end = 0; scratch && lw_claim(seat, &next, &end);)
        for (; next < end; next++)
            solve_swath(j, next / j->swath_count, next % j->swath_count * SWATH, scratch);
}

aclError lw_run_substitute(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    enum { BYTES_IN_NANOSECOND = 32 };
    job j = {.plan = plan,
             .kernels = kernels,
             .type = plan->operands->type,
             .size = lw_size_of(plan->operands->type),
             .order = plan->dims[ROW],
             .swath_count = lw_ceiling_of(plan->dims[COLUMN], SWATH)};
    const int64_t width = lw_at_most(plan->dims[COLUMN], SWATH);
    j.scratch_size = lw_whole_lines((size_t)((j.order + 1) * (width + 1) * j.size));
    LW_TRY(lw_secure_scratch(q, j.scratch_size));
    lw_share(lw_count_instances(plan) * j.swath_count, plan->count / BYTES_IN_NANOSECOND * j.size,
             solve_swaths, &j);
    return ACL_SUCCESS;
}
