/* The solo Search: bisection without branches, for a handful of values at once so that their loads
 * overlap. */
#include <inttypes.h>

#include "cpu/keys.h"
#include "cpu/pool.h"
#include "cpu/solos.h"
#include "plan/elements.h"
#include "runtime/error.h"

enum { PLACE, ITEM };
enum { HANDFUL = 16 };

typedef struct {
    const lw_plan *plan;
    const lw_operand *sequence, *values, *sorter, *places; /* the sorter may be NULL */
    lw_order order;
    int64_t handfuls; /* in each instance */
} search;

/* One instance's sequence. */
typedef struct {
    lw_order order;
    const char *elements, *sorter;
    int64_t stride, sorter_stride;
} sequence;

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED const char *element_at(const sequence *s, int64_t place)
{
    if (s->sorter)
        place = LW_LOAD(int64_t, s->sorter + place * s->sorter_stride);
    return s->elements + place * s->stride;
}

/* Finds the first place whose key is not below the value's, or if `right`, is above it. */
SPECIALISED void bisect(const sequence *s, int64_t length, bool right, const uint64_t *keys,
                        int64_t *places, int count, int size)
{
    for (int64_t left = length + 1, half = 0; left > 1; left -= half) {
        half = left / 2;
        for (int i = 0; i < count; i++) {
            const uint64_t key = lw_key_at(s->order, element_at(s, places[i] + half - 1), size);
            const bool is_later = (key < keys[i]) | (right & (key == keys[i]));
            places[i] += half & -(int64_t)is_later;
        }
    }
}

static bool is_nan(lw_order order, const char *element)
{
    const uint64_t bits = lw_bits_at(element, order.size) << (64 - 8 * order.size);
    return (bits & order.magnitude) > order.infinity;
}

static void search_handful(const search *job, int64_t instance, int64_t first)
{
    const lw_plan *plan = job->plan;
    const sequence s = {job->order, lw_instance_of(plan, job->sequence, instance),
                        job->sorter ? lw_instance_of(plan, job->sorter, instance) : NULL,
                        job->sequence->strides[PLACE],
                        job->sorter ? job->sorter->strides[PLACE] : 0};
    const int64_t length = plan->dims[PLACE];
    const int count = (int)lw_at_most(HANDFUL, plan->dims[ITEM] - first);
    const bool right = plan->solo.settings[0].whole;
    const char *values = lw_instance_of(plan, job->values, instance);
    uint64_t keys[HANDFUL];
    int64_t places[HANDFUL] = {0};
    for (int i = 0; i < count; i++)
        keys[i] =
            lw_key_at(s.order, values + (first + i) * job->values->strides[ITEM], s.order.size);
    switch (s.order.size) {
    case 1: bisect(&s, length, right, keys, places, count, 1); break;
    case 2: bisect(&s, length, right, keys, places, count, 2); break;
    case 4: bisect(&s, length, right, keys, places, count, 4); break;
    default: bisect(&s, length, right, keys, places, count, 8); break;
    }
    char *out = lw_instance_of(plan, job->places, instance);
    for (int i = 0; i < count; i++) {
        /* A NaN sorts last, but is not >= anything. */
        const bool found = places[i] < length && !is_nan(s.order, element_at(&s, places[i]));
        const int64_t place = found ? places[i] : length;
        char *to = out + (first + i) * job->places->strides[ITEM];
        if (job->places->type == LW_I32)
            memcpy(to, &(int32_t){(int32_t)place}, sizeof(int32_t));
        else
            memcpy(to, &place, sizeof place);
    }
}

static void search_handfuls(const void *context, lw_seat *seat)
{
    const search *job = context;
    for (int64_t handful = 0, end = 0; lw_claim(seat, &handful, &end);)
        for (; handful < end; handful++)
            search_handful(job, handful / job->handfuls, handful % job->handfuls * HANDFUL);
}

static aclError check_sorter(const lw_queue *q, const lw_plan *plan, const lw_operand *sorter)
{
    const int64_t length = plan->dims[PLACE];
    for (int64_t instance = 0; instance < lw_count_instances(plan); instance++) {
        const char *indices = lw_instance_of(plan, sorter, instance);
        for (int64_t place = 0; place < length; place++) {
            const int64_t index = LW_LOAD(int64_t, indices + place * sorter->strides[PLACE]);
            if (index < 0 || index >= length)
                return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, q->where,
                               "an index in sorter is %" PRId64 "; accepted: 0 to %" PRId64, index,
                               length - 1);
        }
    }
    return ACL_SUCCESS;
}

aclError lw_run_search(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    (void)kernels;
    const lw_operand *operands = plan->operands;
    const search job = {.plan = plan,
                        .sequence = &operands[0],
                        .values = &operands[1],
                        .sorter = plan->input_count > 2 ? &operands[2] : NULL,
                        .places = lw_result_of_solo(plan, 0),
                        .order = lw_order_of(operands[0].type, false),
                        .handfuls = lw_ceiling_of(plan->dims[ITEM], HANDFUL)};
    if (job.sorter)
        LW_TRY(check_sorter(q, plan, job.sorter));
    const int64_t instances = lw_count_instances(plan);
    const int probes = 64 - __builtin_clzll((uint64_t)plan->dims[PLACE]); /* of about 1 ns each */
    lw_share(instances * job.handfuls, instances * plan->dims[ITEM] * probes, search_handfuls,
             &job);
    return ACL_SUCCESS;
}
