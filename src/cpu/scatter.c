/* The solos Scatter and Compress. */
#include <stdlib.h>
#include <string.h>

#include "cpu/pool.h"
#include "cpu/solos.h"
#include "plan/elements.h"
#include "plan/indices.h"
#include "runtime/error.h"

enum { PLACE, ITEM, FIRST_OTHER };
enum { BYTES_A_NANOSECOND = 8, LEAST_SHARED_ROW = 256, MOST_SHARES = 16 };

/* Gives the compiler a size that it knows. */
#define FOR_SIZE(size, function, ...)        \
    switch (size) {                          \
    case 1: function(__VA_ARGS__, 1); break; \
    case 2: function(__VA_ARGS__, 2); break; \
    case 4: function(__VA_ARGS__, 4); break; \
    case 8: function(__VA_ARGS__, 8); break; \
    default: function(__VA_ARGS__, 16);      \
    }

static aclError refuse_index(const lw_queue *q, int64_t index, int64_t length)
{
    const lw_fault fault = {.index = index, .length = length};
    return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, q->where, "%s", lw_fault_text(&fault).text);
}

static aclError check_indices(const lw_queue *q, const lw_plan *plan)
{
    const lw_operand *index = plan->operands;
    const int64_t least = plan->solo.settings[LW_SCATTER_SKIPS].whole ? -1 : 0;
    lw_plan distinct = *plan;
    for (int axis = ITEM; axis < plan->rank; axis++)
        distinct.dims[axis] = index->strides[axis] ? plan->dims[axis] : 1;
    for (int64_t instance = lw_count_instances(&distinct); instance-- > 0;) {
        const char *indices = lw_instance_of(&distinct, index, instance);
        for (int64_t item = 0; item < distinct.dims[ITEM]; item++) {
            const int64_t place = lw_index_at(indices + item * index->strides[ITEM], index->type);
            if (place < least || place >= plan->dims[PLACE])
                return refuse_index(q, place, plan->dims[PLACE]);
        }
    }
    return ACL_SUCCESS;
}

/* A thread takes a share of the places and looks at every item, so that of two items for one place the
 * later one always wins. */
typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    int64_t width;  /* of an item: the instances that lie side by side and have one index */
    int64_t shares; /* of each instance's places */
} scattering;

typedef struct {
    const char *indices, *source;
    char *target;
    int64_t first, end; /* places */
} share;

#define EACH_ITEM(plan, s, ...)                                                                  \
    const lw_operand index = (plan)->operands[0];                                                \
    const int64_t items = (plan)->dims[ITEM], from_step = (plan)->operands[1].strides[ITEM],     \
                  to_step = (plan)->operands[2].strides[PLACE];                                  \
    for (int64_t item = 0; item < items; item++) {                                               \
        const int64_t place = lw_index_at((s).indices + item * index.strides[ITEM], index.type); \
        if (place >= (s).first && place < (s).end) {                                             \
            char *to = (s).target + place * to_step;                                             \
            const char *from = (s).source + item * from_step;                                    \
            __VA_ARGS__;                                                                         \
        }                                                                                        \
    }

static inline void put_elements(const lw_plan *plan, share s, size_t size)
{
    EACH_ITEM(plan, s, memcpy(to, from, size))
}

static void put_rows(const scattering *job, share s)
{
    const lw_operand *source = &job->plan->operands[1], *target = source + 1;
    EACH_ITEM(job->plan, s,
              job->kernels->move(&(lw_area){to, target->strides[FIRST_OTHER], 0},
                                 &(lw_area){(char *)from, source->strides[FIRST_OTHER], 0},
                                 job->width, 1, lw_size_of(target->type)))
}

static void add_reals(const lw_plan *plan, share s)
{
    EACH_ITEM(plan, s, memcpy(to, &(double){LW_LOAD(double, to) + LW_LOAD(double, from)}, 8))
}

static void add_integers(const lw_plan *plan, share s)
{
    EACH_ITEM(plan, s, memcpy(to, &(uint64_t){LW_LOAD(uint64_t, to) + LW_LOAD(uint64_t, from)}, 8))
}

static void scatter_shares(const void *given, lw_seat *seat)
{
    const scattering *job = given;
    const lw_plan *plan = job->plan;
    const lw_operand *o = plan->operands;
    const int64_t places = lw_ceiling_of(plan->dims[PLACE], job->shares);
    for (int64_t next = 0, end = 0; lw_claim(seat, &next, &end);) {
        while (next < end) {
            const int64_t instance = next / job->shares * job->width, first = next % job->shares,
                          taken = lw_at_most(end - next, job->shares - first);
            const share s = {
                lw_instance_of(plan, o, instance), lw_instance_of(plan, o + 1, instance),
                lw_instance_of(plan, o + 2, instance), first * places, (first + taken) * places};
            if (plan->solo.settings[LW_SCATTER_ADDS].whole)
                (o[2].type == LW_F64 ? add_reals : add_integers)(plan, s);
            else if (job->width > 1)
                put_rows(job, s);
            else
                FOR_SIZE(lw_size_of(o[2].type), put_elements, plan, s)
            next += taken;
        }
    }
}

aclError lw_run_scatter(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    LW_TRY(check_indices(q, plan));
    const lw_operand *index = plan->operands, *target = index + 2;
    const bool has_rows = plan->rank > FIRST_OTHER && !index->strides[FIRST_OTHER] &&
                          !plan->solo.settings[LW_SCATTER_ADDS].whole &&
                          (llabs(target->strides[FIRST_OTHER]) < llabs(target->strides[PLACE]) ||
                           plan->dims[ITEM] < plan->dims[FIRST_OTHER]);
    const int64_t width = has_rows ? plan->dims[FIRST_OTHER] : 1,
                  bytes = width * lw_size_of(target->type),
                  groups = lw_count_instances(plan) / width;
    const scattering job = {plan, kernels, width, bytes >= LEAST_SHARED_ROW ? MOST_SHARES : 1};
    lw_share(groups * job.shares, groups * plan->dims[ITEM] * (1 + bytes / BYTES_A_NANOSECOND),
             scatter_shares, &job);
    return ACL_SUCCESS;
}

/* Every element is stored and only those chosen stay, which needs no branch. So the last item must be
 * one that is chosen. */
static inline void compress(const lw_operand *operands, int64_t items, int64_t *count, size_t size)
{
    const lw_operand mask = operands[0], source = operands[1], chosen = operands[2];
    int64_t kept = 0;
    for (int64_t item = 0; item < items; item++) {
        memcpy(chosen.data + kept * chosen.strides[0], source.data + item * source.strides[0],
               size);
        kept += mask.data[item * mask.strides[0]] != 0;
    }
    *count = kept;
}

aclError lw_run_compress(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    (void)q, (void)kernels;
    const lw_operand *o = plan->operands;
    int64_t items = plan->dims[0], count = 0;
    while (items && !o->data[(items - 1) * o->strides[0]])
        items--;
    FOR_SIZE(lw_size_of(o[2].type), compress, o, items, &count)
    memcpy(o[3].data, &count, sizeof count);
    return ACL_SUCCESS;
}
