#include "runtime/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "plan/plan.h"
#include "runtime/checker.h"
#include "runtime/error.h"
#include "runtime/moves.h"
#include "runtime/overlap.h"

/* Far beyond any address space, and small enough that sums of a few such sizes cannot overflow. */
static const int64_t MAX_BYTES = (int64_t)1 << 59;
enum { MAX_DESCRIBED_RANK = 1 << 16 };

/* a * b, or a value that is too large if that is. */
static int64_t bounded_product(int64_t a, int64_t b)
{
    int64_t product = 0;
    bool overflow = __builtin_mul_overflow(a, b, &product);
    return overflow || product > MAX_BYTES || product < -MAX_BYTES ? MAX_BYTES : product;
}

/* -1 if a dimension is negative. */
static int64_t count_of(const int64_t *dims, uint64_t rank)
{
    int64_t count = 1;
    for (uint64_t axis = 0; axis < rank; axis++) {
        if (dims[axis] < 0)
            return -1;
        count = bounded_product(count, dims[axis]);
    }
    return count;
}

static bool has_dense_strides(const aclTensor *t)
{
    int64_t expected = lw_size_of(t->type) / t->unit;
    for (uint64_t axis = t->rank; axis-- > 0; expected *= t->dims[axis])
        if (t->dims[axis] != 1 && t->strides[axis] != expected)
            return false;
    return true;
}

static lw_flaw examine_strided(aclTensor *t, int64_t stored)
{
    int size = lw_size_of(t->type);
    int64_t strides[LW_MAX_RANK];
    t->high = t->low + size;
    for (uint64_t axis = 0; axis < t->rank; axis++) {
        strides[axis] = t->dims[axis] == 1 ? 0 : bounded_product(t->strides[axis], t->unit);
        int64_t span = bounded_product(strides[axis], t->dims[axis] - 1);
        *(span < 0 ? &t->low : &t->high) += span;
        if (t->high - t->low >= MAX_BYTES)
            return LW_TOO_LARGE;
    }
    if (t->storage_dims && (t->low < 0 || t->high > bounded_product(stored, size)))
        return LW_OUTSIDE_STORAGE;
    return lw_overlaps_itself((lw_region){NULL, (int)t->rank, size, t->dims, strides})
               ? LW_OVERLAPS_ITSELF
               : LW_SOUND;
}

static lw_flaw examine(aclTensor *t)
{
    int size = lw_size_of(t->type);
    int64_t stored = count_of(t->storage_dims, t->storage_rank);
    t->blocked = t->format != ACL_FORMAT_ND && lw_is_blocked(t->format);
    t->dense = true;
    t->first = t->low = t->high = 0;
    t->count = t->padded_count = count_of(t->dims, t->rank);
    if (t->rank > LW_MAX_RANK)
        return LW_TOO_MANY_AXES;
    if (t->count <= 0)
        return t->count ? LW_NEGATIVE_DIM : LW_SOUND;
    /* Every blocked layout has four axes or more; a flat storage shape says nothing of padding. */
    if (t->blocked && t->storage_rank >= 4 && t->offset == 0 && stored > t->count)
        t->padded_count = stored;
    int64_t bytes = bounded_product(t->padded_count, size);
    t->first = t->low = bounded_product(t->offset, size);
    if (bytes == MAX_BYTES || t->low == MAX_BYTES)
        return LW_TOO_LARGE;
    t->high = t->low + bytes;
    t->dense = t->blocked || has_dense_strides(t);
    return t->dense ? LW_SOUND : examine_strided(t, stored);
}

static void judge(aclTensor *t)
{
    t->flaw = examine(t);
    t->plain = t->flaw == LW_SOUND && t->dense && !t->blocked && t->count ? 1U << t->type : 0;
}

void lw_view_memory(aclTensor *t, lw_dtype type, int rank, int64_t *dims, int64_t *strides,
                    void *data)
{
    t->data = data;
    t->type = type;
    t->acl_type = lw_dtype_to_acl(type);
    t->format = ACL_FORMAT_ND;
    t->rank = (uint64_t)rank;
    t->dims = dims;
    t->strides = strides;
    t->unit = 1;
    t->storage_dims = NULL;
    t->storage_rank = 0;
    t->offset = 0;
    atomic_init(&t->references, 1);
    judge(t);
}

bool lw_view_by_strides(const aclTensor *t, aclTensor *view, int64_t bytes[2])
{
    const bool is_int4 = t->acl_type == ACL_INT4;
    if (t->flaw == LW_DESTROYED || (!t->blocked && t->flaw != LW_OUTSIDE_STORAGE && !is_int4))
        return false;
    *view = (aclTensor){.data = t->data,
                        .type = is_int4 ? LW_U8 : t->type,
                        .acl_type = is_int4 ? ACL_UINT8 : t->acl_type,
                        .format = ACL_FORMAT_ND,
                        .rank = t->rank,
                        .dims = t->dims,
                        .strides = t->strides,
                        .unit = t->unit,
                        .offset = t->offset,
                        .storage_rank = t->storage_rank,
                        .storage_dims = t->storage_dims};
    judge(view);
    const int64_t stored = bounded_product(count_of(t->storage_dims, t->storage_rank), t->unit);
    if (view->flaw == LW_OUTSIDE_STORAGE && view->low >= 0 && view->high - view->low <= stored) {
        view->storage_dims = NULL;
        view->storage_rank = 0;
        judge(view);
    }
    if (is_int4 && view->flaw <= LW_OVERLAPS_ITSELF) {
        view->offset = view->low >> 1;
        bytes[0] = ((view->high + 1) >> 1) - view->offset;
        bytes[1] = 1;
        view->rank = 1;
        view->dims = bytes;
        view->strides = bytes + 1;
        judge(view);
    }
    return true;
}

typedef struct {
    const int64_t *dims;
    uint64_t rank;
} shape;

/* Changes nothing if it fails. */
static aclnnStatus describe(const char *where, aclTensor *t, shape view, const int64_t *strides,
                            shape storage, aclDataType type, int64_t offset, aclFormat format)
{
    if (view.rank > MAX_DESCRIBED_RANK || storage.rank > MAX_DESCRIBED_RANK)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, where,
                       "viewDimsNum is %" PRIu64 " and storageDimsNum %" PRIu64
                       "; accepted: at most %d",
                       view.rank, storage.rank, MAX_DESCRIBED_RANK);
    int64_t *arrays = malloc((2 * view.rank + storage.rank + 1) * sizeof *arrays);
    if (!arrays)
        return LW_FAIL(ACLNN_ERR_INNER, where, "out of memory");
    int64_t dense_stride = 1;
    for (uint64_t axis = view.rank; axis-- > 0;) {
        arrays[axis] = view.dims[axis];
        arrays[view.rank + axis] = strides ? strides[axis] : dense_stride;
        dense_stride = bounded_product(dense_stride, view.dims[axis]);
    }
    for (uint64_t axis = 0; axis < storage.rank; axis++)
        arrays[2 * view.rank + axis] = storage.dims[axis];
    free(t->dims);
    t->dims = arrays;
    t->strides = arrays + view.rank;
    t->storage_dims = arrays + 2 * view.rank;
    t->rank = view.rank;
    t->storage_rank = storage.rank;
    t->acl_type = type;
    t->type = lw_dtype_from_acl(type);
    t->offset = offset;
    t->format = format;
    t->unit = lw_size_of(t->type);
    judge(t);
    return ACLNN_SUCCESS;
}

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t *stride, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData)
{
    if ((!viewDims && viewDimsNum) || (!storageDims && storageDimsNum)) {
        lw_report(ACLNN_ERR_PARAM_NULLPTR, __func__, "%s is NULL, but its count is not 0",
                  !viewDims && viewDimsNum ? "viewDims" : "storageDims");
        return NULL;
    }
    aclTensor *t = malloc(sizeof *t);
    if (!t) {
        lw_report(ACLNN_ERR_INNER, __func__, "out of memory");
        return NULL;
    }
    t->dims = NULL;
    t->data = tensorData;
    t->number = ++lw_tensors_so_far;
    t->last_move = 0;
    atomic_init(&t->references, 1);
    if (describe(__func__, t, (shape){viewDims, viewDimsNum}, stride,
                 (shape){storageDims, storageDimsNum}, dataType, offset, format)) {
        free(t);
        return NULL;
    }
    t->earlier = t->later = NULL;
    if (lw_checking())
        lw_checker->tensor_created(t);
    return t;
}

aclnnStatus lw_need_tensor(const char *where, const aclTensor *t, const char *name)
{
    if (!t)
        return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, where, "%s is NULL", name);
    if (t->flaw == LW_DESTROYED)
        return LW_MISUSE(
            ACLNN_ERR_PARAM_INVALID, where,
            "%s (%s %s) has been destroyed; call aclDestroyTensor once, after the last "
            "call that uses it, phase two included; destroying a list destroys its members",
            name, lw_acl_dtype_text(t->acl_type).text, lw_shape_text(t->dims, t->rank).text);
    return ACLNN_SUCCESS;
}

aclnnStatus aclInitTensor(aclTensor *tensor, const int64_t *viewDims, uint64_t viewDimsNum,
                          aclDataType dataType, const int64_t *stride, int64_t offset,
                          aclFormat format, const int64_t *storageDims, uint64_t storageDimsNum,
                          void *tensorDataAddr)
{
    LW_TRY(lw_need_tensor(__func__, tensor, "tensor"));
    shape view = {viewDims, viewDimsNum}, storage = {storageDims, storageDimsNum};
    if (!viewDims || !viewDimsNum)
        view = (shape){tensor->dims, tensor->rank};
    if (!storageDims || !storageDimsNum)
        storage = (shape){tensor->storage_dims, tensor->storage_rank};
    char *const old_address = tensor->data;
    if (tensorDataAddr && tensorDataAddr != old_address)
        LW_TRY(lw_move_tensor(__func__, tensor, tensorDataAddr));
    aclnnStatus status =
        describe(__func__, tensor, view, stride, storage, dataType, offset, format);
    if (status)
        tensor->data = old_address;
    return status;
}

void lw_drop_reference(aclTensor *t)
{
    if (t && atomic_fetch_sub(&t->references, 1) == 1) {
        if (t->last_move)
            lw_forget_moves(t);
        free(t->dims);
        free(t);
    }
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor)
{
    if (tensor && lw_checking())
        return lw_checker->destroy_tensor(__func__, (aclTensor *)tensor);
    lw_drop_reference((aclTensor *)tensor);
    return ACLNN_SUCCESS;
}

static aclnnStatus hand_out(const char *where, shape from, int64_t **values, uint64_t *count)
{
    if (!values || !count)
        return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, where, "the pointer for the %s is NULL",
                       values ? "count" : "array");
    int64_t *copy = malloc((from.rank + 1) * sizeof *copy);
    if (!copy)
        return LW_FAIL(ACLNN_ERR_INNER, where, "out of memory");
    *values = memcpy(copy, from.dims, from.rank * sizeof *copy);
    *count = from.rank;
    return ACLNN_SUCCESS;
}

aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **viewDims, uint64_t *viewDimsNum)
{
    LW_TRY(lw_need_tensor(__func__, tensor, "tensor"));
    return hand_out(__func__, (shape){tensor->dims, tensor->rank}, viewDims, viewDimsNum);
}

aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **storageDims,
                               uint64_t *storageDimsNum)
{
    LW_TRY(lw_need_tensor(__func__, tensor, "tensor"));
    return hand_out(__func__, (shape){tensor->storage_dims, tensor->storage_rank}, storageDims,
                    storageDimsNum);
}

aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **stridesValue, uint64_t *stridesNum)
{
    LW_TRY(lw_need_tensor(__func__, tensor, "tensor"));
    return hand_out(__func__, (shape){tensor->strides, tensor->rank}, stridesValue, stridesNum);
}

#define GETTER(name, type, parameter, field)                   \
    aclnnStatus name(const aclTensor *tensor, type *parameter) \
    {                                                          \
        LW_TRY(lw_need_tensor(__func__, tensor, "tensor"));    \
        LW_ACLNN_NEED(parameter);                              \
        *parameter = tensor->field;                            \
        return ACLNN_SUCCESS;                                  \
    }

GETTER(aclGetViewOffset, int64_t, offset, offset)
GETTER(aclGetFormat, aclFormat, format, format)
GETTER(aclGetDataType, aclDataType, dataType, acl_type)
GETTER(aclGetRawTensorAddr, void *, addr, data)

aclnnStatus aclSetRawTensorAddr(aclTensor *tensor, void *addr)
{
    LW_TRY(lw_need_tensor(__func__, tensor, "tensor"));
    return lw_move_tensor(__func__, tensor, addr);
}

lw_text lw_shape_text(const int64_t *dims, uint64_t rank)
{
    lw_text out = {"["};
    size_t length = 1;
    for (uint64_t axis = 0; axis < rank && axis < LW_MAX_RANK; axis++)
        length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%s%" PRId64,
                                   axis ? ", " : "", dims[axis]);
    snprintf(out.text + length, sizeof out.text - length, rank > LW_MAX_RANK ? ", ...]" : "]");
    return out;
}
