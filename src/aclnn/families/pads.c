/* Padding, and its gradients. A list of margins has a pair for each axis, from the last inwards. */
#include "l0/pads.h"

#include "aclnn/recipe.h"

enum { MOST_EXTENDED_AXES = 3, WIDEST_BF16_MARGIN = 7 };

static lw_margins pair_in(const int64_t *values, int i)
{
    const int64_t *pair = values + 2 * (ptrdiff_t)i;
    return (lw_margins){pair[0], pair[1]};
}

static int refuse_margins(const lw_call *call, int parameter, int self, const char *accepted)
{
    return REFUSE("%s is %s; accepted for a self of shape %s: %s", lw_name_at(call, parameter),
                  lw_array_text_at(call, parameter).text, lw_shape_text_at(call, self).text,
                  accepted);
}

static bool crops_too_much(lw_margins m, int64_t length)
{
    return m.before < -length || m.after < -length || (__int128_t)m.before + m.after < -length;
}

static int pad_with_value(lw_call *call)
{
    const int rank = (int)TENSOR(0)->rank;
    int count = 0, x = VALUE(0);
    const int64_t *values = lw_values_at(call, 1, 0, 2 * rank, &count);
    if (count % 2)
        return refuse_margins(call, 1, 0, "pairs");
    bool grows = false, vanishes = false;
    for (int i = 0; i < count / 2; i++) {
        const lw_margins m = pair_in(values, i);
        const int64_t length = TENSOR(0)->dims[rank - 1 - i];
        if (crops_too_much(m, length))
            return refuse_margins(call, 1, 0, "no crop of more than an axis has");
        grows |= m.before > 0 || m.after > 0;
        vanishes |= (__int128_t)m.before + m.after == -length;
        x = lw_pad(call->e, x, rank - 1 - i, m, VALUE(2));
    }
    if (grows && vanishes)
        return refuse_margins(call, 1, 0, "a positive margin only if no listed axis ends up empty");
    return x;
}

/* What is wrong with the margins of an axis, if anything. */
static const char *flaw_of(lw_margins m, int64_t length, lw_edge edge, bool must_be_short)
{
    const int64_t widest = m.before > m.after ? m.before : m.after;
    if (crops_too_much(m, length))
        return "no crop of more than an axis has";
    if (widest > INT64_MAX / 4)
        return "margins below 2^61";
    if (must_be_short && widest >= length)
        return "margins that are shorter than their axis";
    const int64_t left = length + (m.before < 0 ? m.before : 0) + (m.after < 0 ? m.after : 0);
    return edge == LW_WRAP && widest > left ? "margins that wrap around at most once" : NULL;
}

/* The list follows self, which is the first parameter, or in a backward entry the second. */
static bool read_margins(const lw_call *call, int self, int axes, lw_edge edge, lw_margins *margins)
{
    const aclTensor *x = TENSOR(self);
    const bool is_backward = self;
    lw_has_rank(call, self, axes + 1, axes + 2);
    const int64_t *values = lw_values_at(call, self + 1, 2 * axes, 2 * axes, &(int){0});
    if (!values)
        return false;
    const int rank = (int)x->rank;
    const bool first_may_be_empty =
        rank == axes + 2 || (is_backward && axes < 3 && edge != LW_REPLICATE);
    lw_has_lengths(call, self, first_may_be_empty);
    const bool must_be_short = edge == LW_REFLECT || (edge == LW_WRAP && is_backward && axes == 3);
    for (int i = 0; i < axes; i++) {
        margins[i] = pair_in(values, i);
        const char *flaw = flaw_of(margins[i], x->dims[rank - 1 - i], edge, must_be_short);
        if (flaw)
            refuse_margins(call, self + 1, self, flaw);
    }
    return !call->e->status;
}

static int extend(const lw_call *call, int axes, lw_edge edge)
{
    lw_margins margins[MOST_EXTENDED_AXES];
    if (!read_margins(call, 0, axes, edge, margins))
        return LW_NONE;
    int x = VALUE(0);
    for (int i = 0; i < axes; i++)
        x = lw_extend(call->e, x, (int)TENSOR(0)->rank - 1 - i, margins[i], edge);
    return x;
}

/* CANN has just one kernel for bf16 along two axes. */
static bool suits_bf16(const lw_margins *margins)
{
    const bool pads_rows = margins[1].before || margins[1].after;
    bool suits = true;
    for (const lw_margins *m = margins; m < margins + 2; m++)
        suits &=
            m->before >= 0 && m->after >= 0 &&
            (!pads_rows || (m->before <= WIDEST_BF16_MARGIN && m->after <= WIDEST_BF16_MARGIN));
    return suits;
}

static int sum_extended(const lw_call *call, int axes, lw_edge edge)
{
    lw_margins margins[MOST_EXTENDED_AXES] = {{0}};
    if (!read_margins(call, 1, axes, edge, margins))
        return LW_NONE;
    if (call->type == LW_BF16 && axes == 2 && edge != LW_WRAP && !suits_bf16(margins))
        return refuse_margins(call, 2, 1,
                              "in bf16, margins from 0, and up to 7 unless the last two are 0");
    const int rank = (int)TENSOR(1)->rank;
    int64_t dims[LW_MAX_RANK] = {0};
    memcpy(dims, TENSOR(1)->dims, (size_t)rank * sizeof *dims);
    for (int i = 0; i < axes; i++)
        dims[rank - 1 - i] += margins[i].before + margins[i].after;
    if (!lw_has_shape(call, 0, rank, dims))
        return LW_NONE;
    return lw_sum_extended(call->e, VALUE(0), axes, margins, edge);
}

#define RECIPES(name, axes, edge)                                                \
    static int name##_##axes(lw_call *call) { return extend(call, axes, edge); } \
    static int name##_##axes##_backward(lw_call *call) { return sum_extended(call, axes, edge); }

RECIPES(reflect, 1, LW_REFLECT)
RECIPES(reflect, 2, LW_REFLECT)
RECIPES(reflect, 3, LW_REFLECT)
RECIPES(replicate, 1, LW_REPLICATE)
RECIPES(replicate, 2, LW_REPLICATE)
RECIPES(replicate, 3, LW_REPLICATE)
RECIPES(wrap, 2, LW_WRAP)
RECIPES(wrap, 3, LW_WRAP)

#include "aclnn/expand.h"

#include "aclnn/families/pads.def"
