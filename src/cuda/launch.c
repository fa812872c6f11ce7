/* Runs a plan: finds or makes its kernel, and launches that. */
#include <stdlib.h>
#include <string.h>

#include "cuda/flow.h"
#include "cuda/form.h"
#include "cuda/gpu.h"
#include "runtime/log.h"

/* Never removed, so looking one up needs no lock. */
typedef struct lw_compiled {
    struct lw_compiled *next;
    CUfunction function;
    size_t key_words;
    uint64_t key[];
} compiled;

static size_t key_words(const lw_plan *plan)
{
    return 3 + (size_t)lw_operands_in(plan) + 2 * (size_t)plan->step_count;
}

static void write_key(const lw_plan *plan, const lw_form *f, uint64_t *key)
{
    const bool rows = plan->kind == LW_ROWS;
    uint64_t *at = key;
    *at++ = (uint64_t)(f->rank | f->width << 8 | f->chunks << 14 | f->tile << 20 | f->wide << 28 |
                       f->outlined << 29);
    *at++ = (uint64_t)(plan->row_rank | f->crew << 8 | f->across << 20 | f->short_rows << 21 |
                       f->split << 22);
    *at++ = (uint64_t)plan->input_count << 32 | (uint64_t)plan->output_count;
    for (int i = 0; i < lw_operands_in(plan); i++)
        *at++ = (uint64_t)(rows && plan->operands[i].per_row) << 16 | plan->operands[i].type << 8 |
                lw_access_to(plan, f, i);
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        uint64_t values[LW_MAX_ARITY] = {0};
        for (int a = 0; a < LW_OP_INFO[s->op].arity; a++)
            values[a] = (uint64_t)s->arguments[a];
        if (lw_is_fold(s)) /* which has three arguments at most */
            values[3] = s->fold;
        *at++ =
            s->op | s->type << 12 | s->result << 18 | (uint64_t)s->target << 24 | values[0] << 44;
        *at++ =
            values[1] | values[2] << 20 | values[3] << 40 | (uint64_t)(rows && s->per_row) << 60;
    }
}

static compiled *_Atomic *bucket_for(const lw_queue *q, const uint64_t *key, size_t words)
{
    uint64_t hash = 0;
    while (words)
        hash = ((hash ^ key[--words]) + (hash >> 29)) * 0x9e3779b97f4a7c15U;
    return &lw_gpu_of(q)->kernels[(hash >> 32) % LW_KERNEL_BUCKETS];
}

/* NULL if it has yet to be compiled. */
static CUfunction known_kernel(const lw_queue *q, const uint64_t *key, size_t words)
{
    const compiled *k = *bucket_for(q, key, words);
    while (k && (k->key_words != words || memcmp(k->key, key, words * sizeof *key) != 0))
        k = k->next;
    return k ? k->function : NULL;
}

static aclError make_kernel(const lw_queue *q, const char *source, CUfunction *function)
{
    char *image = NULL;
    aclError status = lw_compile(q->where, source, lw_gpu_of(q)->architecture, &image, NULL);
    CUmodule module = NULL;
    status = status ? status : LW_CU(q->where, cuModuleLoadData, &module, image);
    free(image);
    if (!status && (status = LW_CU(q->where, cuModuleGetFunction, function, module, "lanewise")))
        lw_cuda.cuModuleUnload(module);
    return status;
}

/* Threads that miss at once each compile; all their kernels are as good. */
static aclError add_kernel(const lw_queue *q, const uint64_t *key, size_t words, const char *source,
                           CUfunction *function)
{
    compiled *k = malloc(sizeof *k + words * sizeof *key);
    if (!k)
        return lw_lack_memory(q->where, words * sizeof *key);
    const aclError status = make_kernel(q, source, &k->function);
    if (status) {
        free(k);
        return status;
    }
    k->key_words = words;
    memcpy(k->key, key, words * sizeof *key);
    compiled *_Atomic *bucket = bucket_for(q, key, words);
    for (k->next = *bucket; !atomic_compare_exchange_weak(bucket, &k->next, k);)
        ;
    *function = k->function;
    return ACL_SUCCESS;
}

static aclError find_kernel(const lw_queue *q, const lw_plan *plan, const lw_form *form,
                            uint64_t *key, CUfunction *function)
{
    const size_t words = key_words(plan);
    write_key(plan, form, key);
    *function = known_kernel(q, key, words);
    if (*function)
        return ACL_SUCCESS;
    char *source = lw_kernel_source(plan, form);
    if (!source)
        return LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, q->where,
                       "out of memory for the kernel's source");
    lw_log(LW_INFO, "%s: compiling %s", q->where, lw_describe_form(form).text);
    const aclError status = add_kernel(q, key, words, source, function);
    free(source);
    return status;
}

static aclError start(const lw_queue *q, CUfunction function, int64_t blocks, void *argument)
{
    if (blocks > INT32_MAX)
        return LW_FAIL(ACL_ERROR_RT_PARAM_INVALID, q->where,
                       "the result needs %lld blocks; a grid has at most 2^31 - 1",
                       (long long)blocks);
    return LW_CU(q->where, cuLaunchKernel, function, (unsigned)blocks, 1, 1, LW_BLOCK_THREADS, 1, 1,
                 0, lw_stream_of(q), &argument, NULL);
}

/* The text is its own key. That of a plan starts with a word under 2^32, and so is never the same. */
aclError lw_launch_source(const lw_queue *q, const lw_text *source, int64_t blocks, void *argument)
{
    uint64_t key[sizeof *source / sizeof(uint64_t) + 1] = {0};
    const size_t length = strlen(source->text), words = length / sizeof *key + 1;
    memcpy(key, source->text, length);
    CUfunction function = known_kernel(q, key, words);
    if (!function)
        LW_TRY(add_kernel(q, key, words, source->text, &function));
    return start(q, function, blocks, argument);
}

/* `words` has room for the key, and then for the arguments in its place. */
static aclError launch(const lw_queue *q, const lw_plan *plan, const lw_form *form, lw_turn turn,
                       uint64_t *words)
{
    CUfunction function = NULL;
    LW_TRY(find_kernel(q, plan, form, words, &function));
    const int64_t blocks = lw_pack_arguments(plan, form, turn, words);
    const size_t size = lw_argument_words(plan) * sizeof *words;
    if (size <= LW_MOST_ARGUMENT_BYTES)
        return start(q, function, blocks, words);

    void *arguments = NULL;
    LW_TRY(q->device->allocate(q, size, LW_SCRATCH, &arguments));
    aclError status =
        q->device->copy(q, &(lw_copy){arguments, size, (const char *)words, size, size, 1});
    status = status ? status : start(q, function, blocks, &arguments);
    q->device->release(q, arguments, LW_SCRATCH);
    return status;
}

static aclError launch_once(const lw_queue *q, const lw_plan *plan, const lw_form *form,
                            lw_turn turn)
{
    uint64_t few[LW_MOST_ARGUMENT_BYTES / sizeof(uint64_t)];
    const size_t size =
        sizeof *few *
        (key_words(plan) > lw_argument_words(plan) ? key_words(plan) : lw_argument_words(plan));
    uint64_t *words = size <= sizeof few ? few : malloc(size);
    aclError status = words ? LW_IN_CONTEXT(q, launch(q, plan, form, turn, words))
                            : lw_lack_memory(q->where, size);
    if (words != few)
        free(words);
    return status;
}

/* The last join is needed only for the outputs that have a value for each row. */
static aclError count_launches(const lw_queue *q, const lw_plan *plan, const lw_form *form,
                               int *count)
{
    lw_flow *flow = lw_flow_of(plan, form);
    if (!flow)
        return LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, q->where,
                       "out of memory for the kernel's steps");
    bool joins_last = false;
    for (int i = plan->input_count; i < lw_operands_in(plan); i++)
        joins_last |= flow->values[i].per_row;
    *count = 2 * flow->sweeps - !joins_last;
    free(flow);
    return ACL_SUCCESS;
}

aclError lw_launch_form(const lw_queue *q, const lw_plan *plan, const lw_form *form)
{
    lw_turn next = {0, NULL};
    if (!form->split)
        return launch_once(q, plan, form, next);
    int count = 0;
    LW_TRY(count_launches(q, plan, form, &count));
    LW_TRY(q->device->allocate(q, lw_scratch_bytes(plan, form), LW_SCRATCH, &next.scratch));
    aclError status = ACL_SUCCESS;
    for (; !status && next.number < count; next.number++)
        status = launch_once(q, plan, form, next);
    q->device->release(q, next.scratch, LW_SCRATCH);
    return status;
}

lw_text lw_describe_form(const lw_form *f)
{
    if (f->crew)
        return lw_format("a CUDA kernel of rank %d with %d-bit indices, in crews of %d threads %s "
                         "%s rows, %d elements for each thread",
                         f->rank, f->wide ? 64 : 32, f->crew, f->across ? "across" : "along",
                         f->split ? "split" : "whole", f->chunks);
    return lw_format(
        "a CUDA kernel of rank %d with %d-bit indices, in %s", f->rank, f->wide ? 64 : 32,
        f->tile ? lw_format("shared-memory tiles of %d by %d", f->tile, f->tile).text
                : lw_format("chunks of %d elements, %d for each thread", f->width, f->chunks).text);
}
