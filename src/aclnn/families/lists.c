/* Entries that read or write a list of tensors. */
#include <inttypes.h>

#include "aclnn/recipe.h"
#include "l0/pads.h"

enum { MOST_MEMBERS_IN_A_PASS = 32 };

static int leave_alone(const lw_call *call, int output)
{
    lw_skip_tensor(call->e, TENSOR(output), lw_name_at(call, output));
    return LW_NONE;
}

/* Members are converted before they are joined, which keeps each a piece of its own. */
static int converted(const lw_call *call, int member)
{
    return lw_cast(call->e, lw_cast(call->e, VALUE(member), call->type), call->out_type);
}

static bool agrees_but_along(const lw_call *call, int member, int axis)
{
    const aclTensor *first = TENSOR(0), *own = TENSOR(member);
    bool agrees = own->rank == first->rank;
    for (int i = 0; agrees && i < (int)own->rank; i++)
        agrees = i == axis || own->dims[i] == first->dims[i];
    if (!agrees)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has shape %s; accepted: %s, the shape of %s, with any length along axis %d",
                  lw_name_at(call, member), lw_shape_text_at(call, member).text,
                  lw_shape_text_at(call, 0).text, lw_name_at(call, 0), axis);
    return agrees;
}

/* The loose check spares a call whose first tensor is empty, but here the others count too. */
static int finish_joining(lw_call *call, const lw_joiner *joiner)
{
    const int joined = lw_joined(call->e, joiner);
    if (joined != LW_NONE && !TENSOR(0)->count && lw_shape_of(call->e, joined)->count &&
        TENSOR(call->written)->count != 1)
        call->shape_check = EXACT_SHAPE;
    return joined;
}

static int concatenate(lw_call *call)
{
    if (!lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK))
        return LW_NONE;
    lw_joiner joiner = {.axis = axis_at(call, 1)};
    for (int k = 0; k < MEMBERS(0) && !call->e->status; k++)
        if (agrees_but_along(call, lw_member(call, 0, k), joiner.axis))
            lw_append(call->e, &joiner, converted(call, lw_member(call, 0, k)));
    return finish_joining(call, &joiner);
}

static bool has_one_shape(const lw_call *call)
{
    bool alike = true;
    for (int k = 1; alike && k < MEMBERS(0); k++)
        alike = lw_has_shape_of(call, lw_member(call, 0, k), 0);
    return alike;
}

static int stack(lw_call *call)
{
    const int64_t rank = (int64_t)TENSOR(0)->rank, dim = INTEGER(1);
    if (!lw_is_within(call, 1, -rank - 1, rank) || !has_one_shape(call))
        return LW_NONE;
    lw_joiner joiner = {.axis = (int)(dim < 0 ? dim + rank + 1 : dim)};
    for (int k = 0; k < MEMBERS(0); k++)
        lw_append(call->e, &joiner,
                  lw_add_axes(call->e, converted(call, lw_member(call, 0, k)), 1U << joiner.axis));
    return lw_joined(call->e, &joiner);
}

/* The whole rows, then one that the member fills in part, then rows of zeros. */
static int in_chunks(const lw_call *call, int member, int64_t chunks)
{
    aclOpExecutor *e = call->e;
    const int64_t count = TENSOR(member)->count, length = TENSOR(member)->dims[0];
    const int64_t width = ((length - 1) / chunks + 1) * (count / length);
    const int64_t full = count / width, rest = count % width;
    const int flat = lw_reshape(e, converted(call, member), 1, &count), zero = whole(call, 0);
    int rows = lw_reshape(e, lw_cut(e, flat, 0, 0, count - rest), 2, (int64_t[]){full, width});
    if (rest) {
        const int part = lw_add_axes(e, lw_cut(e, flat, 0, count - rest, rest), 1U << 0);
        rows = lw_join(e, rows, lw_pad(e, part, 1, (lw_margins){0, width - rest}, zero), 0);
    }
    return lw_pad(e, rows, 0, (lw_margins){0, chunks - full - (rest > 0)}, zero);
}

static int concatenate_chunks(lw_call *call)
{
    const int64_t chunks = INTEGER(2);
    if (!lw_is_within(call, 1, 0, 0) || !lw_is_at_least(call, 2, 1))
        return LW_NONE;
    if (call->type == LW_F32 && !lw_accepts(call, call->written, LW_SET(F32)))
        return LW_NONE;
    lw_joiner joiner = {.axis = 1};
    for (int k = 0; k < MEMBERS(0); k++) {
        const int member = lw_member(call, 0, k);
        if (lw_has_rank(call, member, 1, LW_USUAL_MAX_RANK) && TENSOR(member)->count)
            lw_append(call->e, &joiner, in_chunks(call, member, chunks));
    }
    return joiner.count ? finish_joining(call, &joiner) : leave_alone(call, call->written);
}

static int axis_to_split(const lw_call *call)
{
    if (!lw_has_rank(call, 0, 1, LW_USUAL_MAX_RANK))
        return LW_NONE;
    return axis_at(call, 2);
}

static int split_evenly(lw_call *call)
{
    const int axis = axis_to_split(call);
    if (axis == LW_NONE)
        return LW_NONE;
    const uint64_t wanted = (uint64_t)INTEGER(1);
    const int64_t length = TENSOR(0)->dims[axis];
    if (!wanted != !length)
        return REFUSE("splitSections is %" PRIu64 "; accepted for an axis of length %" PRId64
                      ": %s",
                      wanted, length, length ? "1 or more" : "0");
    const int64_t size = wanted < (uint64_t)length ? (int64_t)wanted : length;
    const int64_t slices = length ? (length - 1) / size + 1 : 1;
    if (slices > MEMBERS(3))
        return REFUSE("out has %d members; accepted: %" PRId64 " or more", MEMBERS(3), slices);
    for (int k = 0; k < MEMBERS(3) && lw_accepts(call, lw_member(call, 3, k), 1U << call->type);
         k++) {
        const int member = lw_member(call, 3, k);
        RESULT(member) = k < slices ? lw_cut(call->e, VALUE(0), axis, k * size,
                                             k + 1 < slices ? size : length - k * size)
                                    : leave_alone(call, member);
    }
    return RESULT(3);
}

static int split_as_listed(lw_call *call)
{
    const int axis = axis_to_split(call);
    const int64_t *sizes = lw_values_at(call, 1, MEMBERS(3), MEMBERS(3), &(int){0});
    if (!sizes)
        return LW_NONE;
    const int64_t length = TENSOR(0)->dims[axis];
    int64_t start = 0;
    int k = 0;
    for (; k < MEMBERS(3) && sizes[k] >= 0 && sizes[k] <= length - start; start += sizes[k++])
        RESULT(lw_member(call, 3, k)) = lw_cut(call->e, VALUE(0), axis, start, sizes[k]);
    if (k < MEMBERS(3) || start != length)
        return REFUSE("splitSize is %s; accepted: lengths that add up to %" PRId64,
                      lw_array_text_at(call, 1).text, length);
    return RESULT(3);
}

/* In turn. A long list takes several passes, since one would have too many operands to run well. */
static int combine(const lw_call *call, lw_op op, lw_dtype type)
{
    int result = VALUE(0);
    for (int k = 1; k < MEMBERS(0) && !call->e->status; k++) {
        if (k % MOST_MEMBERS_IN_A_PASS == 0)
            result = lw_store(call->e, result);
        result = lw_apply(call->e, op, type, type, (int[]){result, VALUE(lw_member(call, 0, k))});
    }
    return result;
}

/* A sum of two is rounded once in any case. */
static int add_all(const lw_call *call)
{
    const bool widens = lw_is(call->type, LW_REALS) && MEMBERS(0) > 2;
    return combine(call, LW_OP_Add, widens ? LW_F64 : call->type);
}

static int add_broadcast(lw_call *call)
{
    if (call->out_type != call->type)
        lw_refuse(call->e, ACLNN_ERR_INNER_NULLPTR, "out has dtype %s; accepted: %s",
                  lw_dtype_name(call->out_type), lw_dtype_name(call->type));
    return add_all(call);
}

static int add_alike(lw_call *call) { return has_one_shape(call) ? add_all(call) : LW_NONE; }

static int greatest(lw_call *call)
{
    return combine(call, LW_OP_Maximum, at_least_f32(call->type));
}

static int least(lw_call *call) { return combine(call, LW_OP_Minimum, at_least_f32(call->type)); }

#include "aclnn/expand.h"

#include "aclnn/families/lists.def"
