/* The elements go in blocks that stay in the first-level cache. Each block runs through the
 * function's kernel and then its survey, which needs the arguments still. So a result that
 * overlaps an argument waits in a buffer, as a strided one does. */
#include "cpu/flagged.h"

#include <fenv.h>
#include <stdlib.h>

#include "cpu/direct.h"
#include "cpu/pool.h"
#include "cpu/tiling.h"
#include "cpu/underflow.h"

/* The buffers are on the stack, and Python allows threads with only 32 KiB of that. */
enum { BLOCK_BYTES = 4 << 10, UNBUFFERED_BLOCK_BYTES = 16 << 10 };

/* How an output lies beside an input. Each allows less freedom than the one before. */
typedef enum {
    APART,
    IN_PLACE, /* a result may cover its own argument, but no other */
    TRAILING, /* or earlier arguments too, so the blocks must go in order */
    RECURRENT /* or later ones, so the elements must */
} overlap;

typedef struct {
    const lw_flagged *call;
    const lw_kernels *kernels;
    lw_kernel kernel; /* NULL if f16 must be widened for it */
    lw_survey survey;
    int arity, size, result_size;
    overlap overlap;
} job;

/* A job of several blocks. */
typedef struct {
    const job *job;
    int64_t block, skew; /* in elements; the first block is shorter by the skew */
    atomic_int *exceptions;
} long_job;

static lw_dtype result_of(const lw_flagged *call)
{
    return lw_result_of(LW_OP_INFO[call->op].rule, call->type);
}

/* An operand's first element, and its stride and size. */
typedef struct {
    intptr_t start, stride, size;
} line;

static inline overlap overlap_between(line in, line out, int64_t count)
{
    const intptr_t in_reach = in.stride * (count - 1), out_reach = out.stride * (count - 1);
    const intptr_t gap = out.start - in.start;
    if (gap + lw_at_most(out_reach, 0) >= lw_at_least(in_reach, 0) + in.size ||
        gap + lw_at_least(out_reach, 0) + out.size <= lw_at_most(in_reach, 0))
        return APART;
    const intptr_t width_of_pair = lw_at_least(gap + out.size, in.size) - lw_at_most(gap, 0);
    if (count == 1 || (in.stride == out.stride && width_of_pair <= labs(out.stride)))
        return IN_PLACE;
    const bool trails_upwards = out.stride > 0 && in.stride >= out.stride && gap <= 0;
    const bool trails_downwards =
        out.stride < 0 && in.stride <= out.stride && gap + out.size >= in.size;
    return trails_upwards || trails_downwards ? TRAILING : RECURRENT;
}

static inline overlap overlap_in(const lw_flagged *call)
{
    const int arity = LW_OP_INFO[call->op].arity;
    const line out = {(intptr_t)call->data[arity], call->strides[arity],
                      lw_size_of(result_of(call))};
    if (call->count > 1 && labs(out.stride) < out.size)
        return RECURRENT;
    overlap worst = APART;
    for (int a = 0; a < arity; a++) {
        const line in = {(intptr_t)call->data[a], call->strides[a], lw_size_of(call->type)};
        const overlap found = overlap_between(in, out, call->count);
        worst = found > worst ? found : worst;
    }
    return worst;
}

bool lw_is_recurrence(const lw_flagged *call) { return overlap_in(call) == RECURRENT; }

/* For a function with no kernel in f16. */
__attribute__((noinline)) static void run_in_f32(const job *j, char *out, const void *const *in,
                                                 size_t count, lw_mode mode)
{
    enum { CHUNK = 256 };
    _Alignas(LINE) float wide[LW_MOST_FLAGGED - 1][CHUNK];
    const void *const wide_in[LW_MAX_ARITY] = {wide[0], wide[1]};
    /* As lw_apply has it, a function of one argument rounds once. */
    const lw_step step = {
        .op = j->call->op, .type = LW_F32, .result = j->arity == 1 ? LW_F16 : LW_F32};
    for (size_t done = 0; done < count; done += CHUNK) {
        const size_t some = count - done < CHUNK ? count - done : CHUNK;
        for (int a = 0; a < j->arity; a++) {
            const void *from = (const uint16_t *)in[a] + (done & lw_index_mask(mode, a));
            j->kernels->casts[LW_F16][LW_F32](wide[a], &from, some, mode >> a & 1);
        }
        char *to = out + done * sizeof(uint16_t);
        lw_run_step(j->kernels, &step, step.result == LW_F16 ? to : (char *)wide[0], wide_in, some,
                    LW_NEAR);
        if (step.result != LW_F16)
            j->kernels->casts[LW_F32][LW_F16](to, wide_in, some, LW_NEAR);
    }
}

/* On contiguous elements. Adds their exceptions to those that are known. */
static inline int run_and_survey(const job *j, char *out, const void *const *in, size_t count,
                                 lw_mode mode, int known)
{
    if (j->kernel)
        j->kernel(out, in, count, mode);
    else
        run_in_f32(j, out, in, count, mode);
    const lw_findings found = j->survey(out, in, count, mode);
    if (!found)
        return known;
    if (!(known & FE_UNDERFLOW) &&
        lw_underflows(j->call->op, j->call->type, j->survey, found, out, in, count, mode))
        known |= FE_UNDERFLOW;
    return known | (found & LW_INVALID ? FE_INVALID : 0) | (found & LW_POLE ? FE_DIVBYZERO : 0) |
           (found & LW_OVERFLOW ? FE_OVERFLOW : 0);
}

static int run_block(const job *j, int64_t first, int64_t count, int known)
{
    _Alignas(LINE) char buffers[LW_MOST_FLAGGED][BLOCK_BYTES];
    const lw_flagged *call = j->call;
    const int size = j->size, result_size = j->result_size;
    const void *in[LW_MAX_ARITY] = {NULL};
    lw_mode mode = LW_NEAR;
    for (int a = 0; a < j->arity; a++) {
        const lw_area given = {call->data[a] + first * call->strides[a], call->strides[a], 0};
        in[a] = buffers[a];
        if (given.stride == size || count == 1) {
            in[a] = given.data;
            mode &= ~(lw_mode)LW_NEAR;
        } else if (given.stride == 0) {
            j->kernels->spread(buffers[a], given.data, size);
            mode |= 1U << a;
        } else {
            j->kernels->move(&(lw_area){buffers[a], size, 0}, &given, count, 1, size);
        }
    }
    const int64_t stride = count == 1 ? result_size : call->strides[j->arity];
    const lw_area out = {call->data[j->arity] + first * call->strides[j->arity], stride, 0};
    if (j->overlap == APART && stride == result_size)
        return run_and_survey(j, out.data, in, (size_t)count, mode, known);
    known = run_and_survey(j, buffers[j->arity], in, (size_t)count, mode, known);
    j->kernels->move(&out, &(lw_area){buffers[j->arity], result_size, 0}, count, 1, result_size);
    return known;
}

static int run_blocks(const long_job *l, int64_t first_block, int64_t end_block, int known)
{
    for (int64_t b = first_block; b < end_block; b++) {
        const int64_t first = lw_at_least(b * l->block - l->skew, 0);
        const int64_t end = lw_at_most((b + 1) * l->block - l->skew, l->job->call->count);
        known = run_block(l->job, first, end - first, known);
    }
    return known;
}

static void run_share(const void *shared, lw_seat *seat)
{
    const long_job *l = shared;
    int known = 0;
    for (int64_t first = 0, end = 0; lw_claim(seat, &first, &end);)
        known = run_blocks(l, first, end, known);
    atomic_fetch_or(l->exceptions, known);
}

static int64_t estimate_nanoseconds(const job *j)
{
    const lw_flagged *call = j->call;
    lw_direct_plan p;
    lw_plan_direct(&p, call->op, call->type, (size_t)call->count, call->data[j->arity],
                   (const void *const *)call->data);
    for (int i = 0; i <= j->arity; i++)
        p.operands[i].strides[0] = call->strides[i];
    return lw_estimate_nanoseconds(&p.plan, j->kernels);
}

static bool needs_no_buffers(const job *j)
{
    const lw_flagged *call = j->call;
    const bool is_contiguous = call->strides[0] == j->size &&
                               call->strides[j->arity - 1] == j->size &&
                               call->strides[j->arity] == j->result_size;
    return j->overlap == APART && (is_contiguous || call->count == 1);
}

static int block_bytes(const job *j)
{
    return needs_no_buffers(j) ? UNBUFFERED_BLOCK_BYTES : BLOCK_BYTES;
}

__attribute__((noinline)) static int run_at_length(const job *j)
{
    const lw_flagged *call = j->call;
    atomic_int exceptions = 0;
    long_job l = {.job = j, .exceptions = &exceptions};
    l.block = j->overlap == RECURRENT ? 1 : block_bytes(j) / j->size;
    /* Later blocks start on the output's cache lines, as a kernel likes to. */
    l.skew = (int64_t)((uintptr_t)call->data[j->arity] % LINE) / j->result_size % l.block;
    const int64_t blocks = (call->count + l.skew + l.block - 1) / l.block;
    if (j->overlap >= TRAILING)
        return run_blocks(&l, 0, blocks, 0);
    lw_share(blocks, estimate_nanoseconds(j), run_share, &l);
    return exceptions;
}

int lw_run_flagged(const lw_flagged *call)
{
    if (call->count < 1)
        return 0;
    const lw_fp_state caller = lw_enter_default_fp();
    const lw_kernels *kernels = lw_chosen_kernels();
    const lw_dtype type = call->type, result = result_of(call);
    const int arity = LW_OP_INFO[call->op].arity;
    const lw_survey_form form = result != type ? LW_MODULUS : arity == 2 ? LW_BINARY : LW_UNARY;
    const job j = {.call = call,
                   .kernels = kernels,
                   .kernel = lw_kernel_for(kernels, &(lw_step){.op = call->op, .type = type}),
                   .survey = kernels->surveys[type][form],
                   .arity = arity,
                   .size = lw_size_of(type),
                   .result_size = lw_size_of(result),
                   .overlap = overlap_in(call)};
    int exceptions = 0;
    if (j.overlap == RECURRENT || call->count * j.size > block_bytes(&j)) {
        exceptions = run_at_length(&j);
    } else if (needs_no_buffers(&j)) {
        const void *const in[LW_MAX_ARITY] = {call->data[0], call->data[arity - 1]};
        exceptions = run_and_survey(&j, call->data[arity], in, (size_t)call->count, LW_NEAR, 0);
    } else {
        exceptions = run_block(&j, 0, call->count, 0);
    }
    lw_restore_fp(caller);
    return exceptions;
}
