/* The solo Attention. The queries of all the heads that share keys are numbered together, head within
 * token, and threads take them in bands. */
#include "cpu/attender.h"
#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/solos.h"
#include "runtime/error.h"

enum { ITEM, KEY, HEAD, TOKEN };
enum { QUERIES, KEYS, VALUES, BIASES };
enum { BANDS_FOR_EACH_THREAD = 4 }; /* if they are large, since a causal mask makes them unequal */

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    float scale;
    int band_size;
    int64_t query_count, band_count; /* in one instance */
    size_t scratch_size;
} job;

static void describe_band(const job *j, int64_t instance, int64_t first, lw_queries *q)
{
    const lw_plan *plan = j->plan;
    const lw_operand *queries = &plan->operands[QUERIES], *keys = &plan->operands[KEYS],
                     *values = &plan->operands[VALUES], *results = lw_result_of_solo(plan, 0);
    const lw_operand *biases = plan->input_count > BIASES ? &plan->operands[BIASES] : NULL;
    q->multiplier = j->kernels->multiplier_32;
    q->type = queries->type;
    q->scale = j->scale;
    q->count = (int)lw_at_most(j->query_count - first, j->band_size);
    q->key_count = plan->dims[KEY];
    q->length = plan->dims[ITEM];
    q->keys =
        (lw_area){lw_instance_of(plan, keys, instance), keys->strides[ITEM], keys->strides[KEY]};
    q->values = (lw_area){lw_instance_of(plan, values, instance), values->strides[ITEM],
                          values->strides[KEY]};
    q->query_stride = queries->strides[ITEM];
    q->bias_stride = biases ? biases->strides[KEY] : 0;
    q->result_stride = results->strides[ITEM];

    char *query = lw_instance_of(plan, queries, instance),
         *result = lw_instance_of(plan, results, instance),
         *bias = biases ? lw_instance_of(plan, biases, instance) : NULL;
    for (int row = 0; row < q->count; row++) {
        const int64_t token = (first + row) / plan->dims[HEAD],
                      head = (first + row) % plan->dims[HEAD];
        q->rows[row].query =
            query + token * queries->strides[TOKEN] + head * queries->strides[HEAD];
        q->rows[row].result =
            result + token * results->strides[TOKEN] + head * results->strides[HEAD];
        q->rows[row].biases =
            biases ? bias + token * biases->strides[TOKEN] + head * biases->strides[HEAD] : NULL;
    }
}

/* An instance's last band comes first, since it is likely to see the most keys. */
static void attend_bands(const void *context, lw_seat *seat)
{
    const job *j = context;
    char *scratch = lw_scratch(j->scratch_size);
    if (!scratch)
        return;
    lw_queries q;
    for (int64_t next = 0, end = 0; lw_claim(seat, &next, &end);) {
        for (; next < end; next++) {
            const int64_t band = j->band_count - 1 - next % j->band_count;
            describe_band(j, next / j->band_count, band * j->band_size, &q);
            j->kernels->attender->attend(&q, scratch);
        }
    }
}

/* Each band converts the keys and values anew, so bands are as large as the threads allow. */
static int choose_band_size(int64_t query_count, int64_t instances)
{
    enum { WORTH_CONVERTING = 8 * LW_QUERIES_IN_TILE };
    const int64_t threads = lw_settings.threads;
    const int64_t share = lw_ceiling_of(query_count, lw_ceiling_of(threads, instances));
    const int64_t balanced =
        lw_ceiling_of(query_count, lw_ceiling_of(BANDS_FOR_EACH_THREAD * threads, instances));
    const int64_t size = lw_at_most(share, lw_at_least(balanced, WORTH_CONVERTING));
    const int64_t whole_tiles = lw_round_up(size, LW_QUERIES_IN_TILE);
    return (int)lw_at_most(lw_at_most(whole_tiles, LW_MOST_QUERIES), query_count);
}

aclError lw_run_attention(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    enum { ELEMENTS_IN_NANOSECOND = 32, COST_OF_CONVERTING = 6 /* queries */ };
    const int64_t instances = lw_count_instances(plan);
    job j = {.plan = plan,
             .kernels = kernels,
             .scale = (float)plan->solo.settings[0].real,
             .query_count = plan->dims[TOKEN] * plan->dims[HEAD]};
    j.band_size = choose_band_size(j.query_count, instances);
    j.band_count = lw_ceiling_of(j.query_count, j.band_size);
    j.scratch_size = kernels->attender->scratch_size(j.band_size, plan->dims[ITEM]);
    LW_TRY(lw_secure_scratch(q, j.scratch_size));
    const double work = (double)plan->count * (1 + (double)COST_OF_CONVERTING / j.band_size);
    lw_share(instances * j.band_count, (int64_t)(work / ELEMENTS_IN_NANOSECOND * kernels->slowdown),
             attend_bands, &j);
    return ACL_SUCCESS;
}
