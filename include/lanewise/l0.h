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
