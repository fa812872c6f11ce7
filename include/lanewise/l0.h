/* L0: chain operations over tensors and scalars, and run the chain as one pass over memory.
 *
 *     aclOpExecutor *e = lwBegin();
 *     lwViewCopy(lwSin(lwSinh(lwContiguous(e, x))), out);
 *     aclnnStatus status = lwFinish(e, &workspaceSize, &executor);
 *
 * No call before lwFinish needs checking. The first failure leaves one message, which names the
 * call and its place in the chain; later calls do nothing, and lwFinish returns the status. */
#ifndef LANEWISE_L0_H
#define LANEWISE_L0_H

#include "aclnn/acl_meta.h"

/** The most calls, of those that give or take a value, that one executor records. */
#define LW_MAX_STEPS 4096

/** A tensor that exists only inside a chain. It is valid until lwFinish, and needs no freeing. */
typedef struct lwValue {
    aclOpExecutor *executor;
    int32_t id;
} lwValue;

/** The most axes of a value. */
#define LW_MAX_AXES 16

/** Some axes of a value, as in (lwAxes){2, {0, -1}}. A negative axis counts from the last. */
typedef struct lwAxes {
    int32_t count; /* or -1 for all of them */
    int64_t list[LW_MAX_AXES];
} lwAxes;

static inline lwAxes lwAxis(int64_t axis)
{
    lwAxes axes = {1, {axis}};
    return axes;
}

static inline lwAxes lwAllAxes(void)
{
    lwAxes axes = {-1, {0}};
    return axes;
}

#include "lanewise/l0_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Starts a chain. End it with lwFinish, or abandon it with aclDestroyAclOpExecutor. */
ACL_FUNC_VISIBILITY aclOpExecutor *lwBegin(void);

/** A tensor's value, in any layout. Nothing is copied. */
ACL_FUNC_VISIBILITY lwValue lwContiguous(aclOpExecutor *executor, const aclTensor *tensor);

/** Scalars. Beside a tensor of the same or a higher kind, a scalar takes the tensor's dtype. */
ACL_FUNC_VISIBILITY lwValue lwScalar(aclOpExecutor *executor, const aclScalar *scalar);
ACL_FUNC_VISIBILITY lwValue lwFloat(aclOpExecutor *executor, double value);
ACL_FUNC_VISIBILITY lwValue lwInt(aclOpExecutor *executor, int64_t value);

/** Any conversion, rounded once. */
ACL_FUNC_VISIBILITY lwValue lwCast(lwValue x, aclDataType dataType);

/** Views: the same elements in row-major order under another shape; x broadcast to a shape; axis i of
 * the result from axis order.list[i] of x; and `count` elements of an axis, whose step may be negative. */
ACL_FUNC_VISIBILITY lwValue lwReshape(lwValue x, const int64_t *dims, uint64_t rank);
ACL_FUNC_VISIBILITY lwValue lwExpand(lwValue x, const int64_t *dims, uint64_t rank);
ACL_FUNC_VISIBILITY lwValue lwPermute(lwValue x, lwAxes order);
ACL_FUNC_VISIBILITY lwValue lwSlice(lwValue x, int64_t axis, int64_t start, int64_t count,
                                    int64_t step);

/** Patches of `size` elements, `dilation` apart, which start at every step-th index of the axis. That axis
 * then counts the patches that fit, and a new last one their elements. It is a view too. */
ACL_FUNC_VISIBILITY lwValue lwUnfold(lwValue x, int64_t axis, int64_t size, int64_t step,
                                     int64_t dilation);

/** Joins along an axis: values one after the other, whose dtypes promote; x rotated towards higher indices;
 * and x between margins of a value of rank 0, which is converted to its dtype. A negative margin crops. */
ACL_FUNC_VISIBILITY lwValue lwConcat(aclOpExecutor *executor, const lwValue *values, uint64_t count,
                                     int64_t axis);
ACL_FUNC_VISIBILITY lwValue lwRoll(lwValue x, int64_t axis, int64_t places);
ACL_FUNC_VISIBILITY lwValue lwPad(lwValue x, int64_t axis, int64_t before, int64_t after,
                                  lwValue value);

/** 0, 1, 2... in row-major order, as ACL_INT64. They take no memory. */
ACL_FUNC_VISIBILITY lwValue lwIndex(aclOpExecutor *executor, const int64_t *dims, uint64_t rank);

/**
 * lwTake gives the slices of x that the indices name, with the indices' axes in place of `axis`.
 * lwGather gives for each index the element of x that has it along `axis`; there the indices have the
 * rank of x, and broadcast with it along the other axes.
 *
 * Indices are integers, and a negative one counts from the end. One out of range reads nothing, and fails
 * phase two, or on a GPU the next synchronisation.
 */
ACL_FUNC_VISIBILITY lwValue lwTake(lwValue x, int64_t axis, lwValue indices);
ACL_FUNC_VISIBILITY lwValue lwGather(lwValue x, int64_t axis, lwValue indices);

/** Elements in order, and the index along the axis that each had, as ACL_INT64. */
typedef struct lwSorted {
    lwValue values, indices;
} lwSorted;

/** Stable sorts along an axis, in which every NaN is largest and the zeros are equal. lwTopK gives the
 * first k of a sort, which descends if `largest`. A result that is not used is not written. */
ACL_FUNC_VISIBILITY lwSorted lwSort(lwValue x, int64_t axis, bool descending);
ACL_FUNC_VISIBILITY lwValue lwArgsort(lwValue x, int64_t axis, bool descending);
ACL_FUNC_VISIBILITY lwSorted lwTopK(lwValue x, int64_t k, int64_t axis, bool largest);

/** For each value, the first index along the last axis of an ascending sequence whose element is >= it
 * (> if `right`), else that axis's length. The sequence has one axis, or the shape of the values but for
 * the last. */
ACL_FUNC_VISIBILITY lwValue lwSearchSorted(lwValue sortedSequence, lwValue values, bool right);

/**
 * Random numbers of a shape, which take no memory. An element depends only on the seed, the offset and
 * its row-major index. Those two are integers, such as lwInt's or a tensor's; give each draw another
 * offset. All four values broadcast to the shape.
 *
 * The bits are integers of 32 or 64 bits, and the others real. A uniform number is never `high`.
 */
ACL_FUNC_VISIBILITY lwValue lwRandomBits(lwValue seed, lwValue offset, const int64_t *dims,
                                         uint64_t rank, aclDataType dataType);
ACL_FUNC_VISIBILITY lwValue lwUniform(lwValue low, lwValue high, lwValue seed, lwValue offset,
                                      const int64_t *dims, uint64_t rank, aclDataType dataType);
ACL_FUNC_VISIBILITY lwValue lwNormal(lwValue mean, lwValue std, lwValue seed, lwValue offset,
                                     const int64_t *dims, uint64_t rank, aclDataType dataType);

/**
 * The matrix product over the last two axes, while the others broadcast. A vector is one row of a or
 * one column of b, which the result lacks. The dtypes promote. Floats are summed in f32 or f64, in an
 * order that depends on the inner length alone, and integers wrap.
 */
ACL_FUNC_VISIBILITY lwValue lwMatmul(lwValue a, lwValue b);

/** ACL_DT_UNDEFINED once the chain has failed. */
ACL_FUNC_VISIBILITY aclDataType lwDataType(lwValue x);

/**
 * Delivers x into out, which has its shape; a value of rank 0 fills any shape. The dtype may
 * differ, but not drop in kind: complex to real, float to integer, or anything to bool needs
 * lwCast.
 */
ACL_FUNC_VISIBILITY void lwViewCopy(lwValue x, const aclTensor *out);

/** Ends phase one, as an aclnnXxxGetWorkspaceSize does. On failure the chain is freed. */
ACL_FUNC_VISIBILITY aclnnStatus lwFinish(aclOpExecutor *chain, uint64_t *workspaceSize,
                                         aclOpExecutor **executor);

/** Phase two. Any aclnnXxx does the same. */
ACL_FUNC_VISIBILITY aclnnStatus lwRun(void *workspace, uint64_t workspaceSize,
                                      aclOpExecutor *executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
