#include "aclnn/seeds.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "aclnn/recipe.h"
#include "aclnnop/aclnn_set_pytorch_random.h"

/* The grid that mode 1 imitates: PyTorch's, on a GPU with 78 multiprocessors. */
enum { BLOCK_THREADS = 256, MOST_BLOCKS = 624 };

static _Atomic uint64_t mode_changes; /* whose last bit is the mode */

aclnnStatus aclnnSetPytorchRandom(int32_t pytorchRandom)
{
    if (pytorchRandom != 0 && pytorchRandom != 1)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, __func__,
                       "pytorchRandom is %" PRId32 "; accepted: 0 or 1", pytorchRandom);
    uint64_t seen = mode_changes;
    if (seen % 2 !=
        (uint64_t)pytorchRandom) /* this fails only if another thread has just done it */
        atomic_compare_exchange_strong(&mode_changes, &seen, seen + 1);
    return ACLNN_SUCCESS;
}

int32_t aclnnGetPytorchRandom(void) { return (int32_t)(mode_changes % 2); }

uint64_t lw_mode_changes(void) { return mode_changes; }

lw_counter_layout lw_layout_of_mode(void) { return mode_changes % 2 ? LW_BY_THREADS : LW_IN_ORDER; }

static int only_element(const lw_call *call, int parameter)
{
    if (TENSOR(parameter)->count != 1)
        return REFUSE("%s has shape %s; accepted: one element", lw_name_at(call, parameter),
                      lw_shape_text_at(call, parameter).text);
    return lw_reshape(call->e, VALUE(parameter), 0, NULL);
}

/* An offset counts words there, and a counter that has been begun is skipped. */
static int counters_before(const lw_call *call, int offset)
{
    const int begun = IN_TYPE(LW_U64, BitwiseAnd, offset, whole(call, 3));
    return IN_TYPE(LW_U64, Add, IN_TYPE(LW_U64, RightShift, offset, whole(call, 2)),
                   IN_TYPE(LW_U64, Minimum, begun, whole(call, 1)));
}

static lw_counters by_threads(const lw_call *call, lw_counters c)
{
    const int index = c.position, low = counters_before(call, c.high);
    if (call->e->status)
        return c;
    if (lw_shape_of(call->e, index)->count <= (int64_t)BLOCK_THREADS * MOST_BLOCKS)
        return (lw_counters){whole(call, 0), low, index, c.key};
    const int threads = whole(call, (int64_t)BLOCK_THREADS * MOST_BLOCKS);
    const int turn = IN_TYPE(LW_I64, DivTrunc, index, threads);
    const int thread = IN_TYPE(LW_I64, Sub, index, IN_TYPE(LW_I64, Mul, turn, threads));
    return (lw_counters){turn, low, thread, c.key};
}

/* Upstream has a thread for each group of four elements. */
static lw_counters as_bernoulli(const lw_call *call, lw_counters c)
{
    return (lw_counters){IN_TYPE(LW_I64, BitwiseAnd, c.position, whole(call, 3)),
                         counters_before(call, c.high),
                         IN_TYPE(LW_I64, RightShift, c.position, whole(call, 2)), c.key};
}

lw_counters lw_counters_of(const lw_call *call, int seed, lw_counter_layout layout, int rank,
                           const int64_t *dims)
{
    const bool on_device = lw_role_at(call, seed) & LW_TENSOR;
    const int key = on_device ? only_element(call, seed) : whole(call, INTEGER(seed));
    const int offset = whole(call, INTEGER(seed + 1 + on_device));
    lw_counters c = lw_counters_in_order(call->e, rank, dims, key, offset);
    if (on_device) { /* upstream adds it to both halves */
        c.low = only_element(call, seed + 1);
        c.high = IN_TYPE(LW_I64, Add, c.low, offset);
    }
    if (layout == LW_IN_ORDER)
        return c;
    return layout == LW_BY_THREADS ? by_threads(call, c) : as_bernoulli(call, c);
}

int lw_draw_positive_unit(const lw_call *call, lw_counters counters)
{
    const int word = lw_draw(call->e, LW_OP_RandomBits, LW_U32, counters);
    return IN_TYPE(LW_F32, MulAdd, word, real(call, 0x1p-32), real(call, 0x1p-33));
}

bool lw_is_probability(const lw_call *call, int parameter)
{
    const int p = VALUE(parameter);
    if (holds(call, IN_TYPE(LW_F64, Ge, p, real(call, 0))) &&
        holds(call, IN_TYPE(LW_F64, Le, p, real(call, 1))))
        return true;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s is %g; accepted: 0 to 1",
              lw_name_at(call, parameter), number_in(call, p));
    return false;
}
