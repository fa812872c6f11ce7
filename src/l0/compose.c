/* The public L0 interface. */
#include <inttypes.h>

#include "l0/along.h"
#include "l0/chain.h"
#include "l0/orders.h"
#include "l0/products.h"
#include "lanewise/l0.h"

aclOpExecutor *lwBegin(void)
{
    aclOpExecutor *e = NULL;
    return lw_begin(__func__, &e) ? NULL : lw_handle_of(e);
}

lwValue lwContiguous(aclOpExecutor *executor, const aclTensor *tensor)
{
    aclOpExecutor *e = enter(executor, __func__);
    bool ready = e && is_given(e, tensor, "tensor");
    return (lwValue){executor, ready ? lw_read(e, tensor, "tensor") : LW_NONE};
}

lwValue lwScalar(aclOpExecutor *executor, const aclScalar *scalar)
{
    aclOpExecutor *e = enter(executor, __func__);
    bool ready = e && is_given(e, scalar, "scalar");
    return (lwValue){executor, ready ? lw_read_scalar(e, scalar, "scalar") : LW_NONE};
}

lwValue lwFloat(aclOpExecutor *executor, double value)
{
    aclOpExecutor *e = enter(executor, __func__);
    return (lwValue){executor, e ? lw_constant(e, &value, LW_F64) : LW_NONE};
}

lwValue lwInt(aclOpExecutor *executor, int64_t value)
{
    aclOpExecutor *e = enter(executor, __func__);
    return (lwValue){executor, e ? lw_whole(e, value) : LW_NONE};
}

lwValue lwCast(lwValue x, aclDataType dataType)
{
    aclOpExecutor *e = enter(x.executor, __func__);
    lw_dtype type = lw_dtype_from_acl(dataType);
    if (!e || !is_own(e, x, 1))
        return (lwValue){x.executor, LW_NONE};
    if (type == LW_NO_DTYPE)
        return (lwValue){x.executor,
                         LW_REFUSE(e, "dataType is %s; accepted: %s",
                                   lw_acl_dtype_text(dataType).text, lw_dtypes_text(LW_ALL).text)};
    return (lwValue){x.executor, lw_cast(e, x.id, type)};
}

aclDataType lwDataType(lwValue x)
{
    const aclOpExecutor *e = sound_chain(x.executor);
    bool valid = e && x.id >= 0 && x.id < e->nodes.count;
    return valid ? lw_dtype_to_acl(e->nodes.at[x.id].type) : ACL_DT_UNDEFINED;
}

void lwViewCopy(lwValue x, const aclTensor *out)
{
    aclOpExecutor *e = enter(x.executor, __func__);
    if (!e || !is_own(e, x, 1) || !is_given(e, out, "out"))
        return;
    lw_dtype type = e->nodes.at[x.id].type;
    if (!lw_is(out->type, lw_castable_from(type)))
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID,
                  "out has dtype %s; accepted for a value of %s, without lwCast: %s",
                  lw_acl_dtype_text(out->acl_type).text, lw_dtype_name(type),
                  lw_dtypes_text(lw_castable_from(type)).text);
    lw_write(e, x.id, out, "out", e->shapes.at[e->nodes.at[x.id].shape].rank == 0);
}

aclnnStatus lwFinish(aclOpExecutor *chain, uint64_t *workspaceSize, aclOpExecutor **executor)
{
    if (!chain)
        return LW_FAIL(ACLNN_ERR_INNER_CREATE_EXECUTOR, __func__,
                       "chain is NULL, as lwBegin gives when out of memory");
    aclOpExecutor *e = lw_executor_of(chain);
    if (!e || e->state != LW_RECORDING)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, __func__,
                       "chain has already been finished or destroyed");
    e->where = __func__;
    e->call_number = 0;
    is_given(e, workspaceSize, "workspaceSize");
    is_given(e, executor, "executor");
    if (!e->output_count)
        lw_refuse(e, ACLNN_ERR_PARAM_INVALID, "the chain delivers nothing; call lwViewCopy first");
    return lw_finish(e, workspaceSize, executor);
}

aclnnStatus lwRun(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                  aclrtStream stream)
{
    return lw_launch(__func__, workspace, workspaceSize, executor, stream);
}

static lwValue call(const char *where, lw_op op, int arity, const lwValue *arguments)
{
    aclOpExecutor *handle = NULL;
    for (int a = 0; a < arity && !handle; a++)
        handle = arguments[a].executor;
    int nodes[LW_MAX_ARITY];
    aclOpExecutor *e = enter(handle, where);
    bool ready = e;
    for (int a = 0; ready && a < arity; a++) {
        ready = is_own(e, arguments[a], a + 1);
        nodes[a] = arguments[a].id;
    }
    return (lwValue){handle, ready ? lw_infer(e, op, nodes) : LW_NONE};
}

#define DECLARE(name) lwValue name
#define LW_OP(Name, name, parameters, ...)                        \
    lwValue lw##Name(LW_EACH(DECLARE, parameters))                \
    {                                                             \
        return call(__func__, LW_OP_##Name, LW_LENGTH parameters, \
                    (lwValue[]){LW_UNWRAP parameters});           \
    }
#include "math/ops.def"

/* The chain, or NULL if the call should not go on. */
static aclOpExecutor *enter_with(lwValue x, const char *where)
{
    aclOpExecutor *e = enter(x.executor, where);
    return e && is_own(e, x, 1) ? e : NULL;
}

static lwValue to_shape(const char *where, int (*view)(aclOpExecutor *, int, int, const int64_t *),
                        lwValue x, const int64_t *dims, uint64_t rank)
{
    aclOpExecutor *e = enter_with(x, where);
    if (!e || !are_dims(e, dims, rank))
        return (lwValue){x.executor, LW_NONE};
    return (lwValue){x.executor, view(e, x.id, (int)rank, dims)};
}

lwValue lwReshape(lwValue x, const int64_t *dims, uint64_t rank)
{
    return to_shape(__func__, lw_reshape, x, dims, rank);
}

lwValue lwExpand(lwValue x, const int64_t *dims, uint64_t rank)
{
    return to_shape(__func__, lw_expand, x, dims, rank);
}

lwValue lwPermute(lwValue x, lwAxes order)
{
    aclOpExecutor *e = enter_with(x, __func__);
    if (!e)
        return (lwValue){x.executor, LW_NONE};
    const int rank = lw_shape_of(e, x.id)->rank;
    if (order.count != rank)
        return (lwValue){x.executor, LW_REFUSE(e, "order has %d axes; accepted: %d, the rank of x",
                                               order.count, rank)};
    int axes[LW_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++)
        axes[i] = lw_axis_of(e, x.id, order.list[i], "order");
    return (lwValue){x.executor, lw_permute(e, x.id, axes)};
}

lwValue lwSlice(lwValue x, int64_t axis, int64_t start, int64_t count, int64_t step)
{
    aclOpExecutor *e = enter_with(x, __func__);
    return (lwValue){x.executor,
                     e ? lw_slice(e, x.id, lw_axis_of(e, x.id, axis, "axis"), start, count, step)
                       : LW_NONE};
}

/* With no k, all of the axis. */
static lwSorted call_sort(const char *where, lwValue x, const int64_t *k, int64_t axis,
                          bool descending)
{
    aclOpExecutor *e = enter_with(x, where);
    lw_sorted sorted = {LW_NONE, LW_NONE};
    if (e) {
        const int along = lw_axis_of(e, x.id, axis, "axis");
        sorted = k ? lw_top_k(e, x.id, along, *k, descending) : lw_sort(e, x.id, along, descending);
    }
    return (lwSorted){{x.executor, sorted.values}, {x.executor, sorted.indices}};
}

lwSorted lwSort(lwValue x, int64_t axis, bool descending)
{
    return call_sort(__func__, x, NULL, axis, descending);
}

lwValue lwArgsort(lwValue x, int64_t axis, bool descending)
{
    return call_sort(__func__, x, NULL, axis, descending).indices;
}

lwSorted lwTopK(lwValue x, int64_t k, int64_t axis, bool largest)
{
    return call_sort(__func__, x, &k, axis, largest);
}

lwValue lwSearchSorted(lwValue sortedSequence, lwValue values, bool right)
{
    aclOpExecutor *e = enter_with(sortedSequence, __func__);
    if (!e || !is_own(e, values, 2))
        return (lwValue){sortedSequence.executor, LW_NONE};
    return (lwValue){sortedSequence.executor,
                     lw_search(e, sortedSequence.id, values.id, LW_NONE, right, LW_I64)};
}

lwValue lwMatmul(lwValue a, lwValue b)
{
    aclOpExecutor *e = enter_with(a, __func__);
    if (!e || !is_own(e, b, 2))
        return (lwValue){a.executor, LW_NONE};
    const lw_dtype type = lw_promote(e->nodes.at[a.id].type, e->nodes.at[b.id].type);
    if (type == LW_NO_DTYPE)
        return (lwValue){a.executor, LW_REFUSE(e, "dtypes %s and %s have no common dtype",
                                               lw_dtype_name(e->nodes.at[a.id].type),
                                               lw_dtype_name(e->nodes.at[b.id].type))};
    return (lwValue){a.executor, lw_matmul(e, a.id, b.id, type)};
}

_Static_assert(LW_MAX_AXES == LW_MAX_RANK, "lwAxes holds every axis");

static lwValue call_along(const char *where, lw_along_op op, lwValue x, const lwAxes *axes,
                          bool keeps_axes, double parameter)
{
    aclOpExecutor *e = enter_with(x, where);
    if (!e)
        return (lwValue){x.executor, LW_NONE};
    if (axes->count < -1 || axes->count > LW_MAX_AXES)
        return (lwValue){x.executor,
                         LW_REFUSE(e, "axes.count is %d; accepted: 0 to %d, or -1 for all",
                                   axes->count, LW_MAX_AXES)};
    const lw_axes set = axes->count < 0
                            ? lw_all_axes(e, x.id)
                            : lw_axes_of(e, x.id, axes->list, (uint64_t)axes->count, "axes");
    const int result = lw_along(e, op, x.id, set, parameter, LW_NO_DTYPE);
    return (lwValue){x.executor, keeps_axes ? result : lw_drop_axes(e, result, set)};
}

#define DECLARE_REDUCED , bool keepDims
#define DECLARE_KEPT
#define FORWARD_REDUCED keepDims
#define FORWARD_KEPT true
#define DECLARE_none
#define DECLARE_correction , double correction
#define DECLARE_order , double order
#define DECLARE_eps , double eps
#define FORWARD_none 0
#define FORWARD_correction correction
#define FORWARD_order order
#define FORWARD_eps eps
#define LW_ALONG(Name, name, shape, rule, takes, parameter, doc)                                \
    lwValue lw##Name(lwValue x, lwAxes axes DECLARE_##shape DECLARE_##parameter)                \
    {                                                                                           \
        return call_along(__func__, LW_##Name, x, &axes, FORWARD_##shape, FORWARD_##parameter); \
    }
#include "l0/along.def"
