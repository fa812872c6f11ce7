/* The handles that describe an operator's arguments. */
#ifndef LW_RUNTIME_TENSOR_H
#define LW_RUNTIME_TENSOR_H

#include <stdatomic.h>

#include "aclnn/acl_meta.h"
#include "runtime/acl_dtype.h"
#include "runtime/format.h"

/* Creation accepts any description. What an operator would refuse in it is worked out then, once.
 */
typedef enum {
    LW_SOUND,
    LW_OVERLAPS_ITSELF, /* which only an output may not */
    LW_TOO_MANY_AXES,
    LW_NEGATIVE_DIM,
    LW_TOO_LARGE,
    LW_OUTSIDE_STORAGE,
    LW_DESTROYED /* which only the checker keeps a tensor for */
} lw_flaw;

struct aclTensor {
    char *data;
    lw_dtype type;
    lw_flaw flaw;
    bool dense, blocked;
    lw_dtypes plain; /* its dtype if it is sound, dense, not blocked and not empty; else none */
    uint64_t rank, storage_rank;
    int64_t *dims, *strides, *storage_dims; /* one allocation */
    int unit;                               /* bytes in a stride of 1 */
    int64_t offset;
    int64_t count;
    int64_t padded_count; /* of a blocked format: with the elements that fill its last blocks */
    int64_t first;        /* the offset in bytes */
    int64_t low, high;    /* the bytes from data + low up to data + high hold every element */
    /* For ACL_INT4 those three count nibbles, as the offset, strides and storage do. */
    aclDataType acl_type;
    aclFormat format;
    uint64_t number, last_move; /* in the order of all tensors, and of all moves; 0 for none */
    atomic_int references;      /* the caller's, and one for each repeatable executor */
    aclTensor *earlier, *later; /* the checker's lists */
};

struct aclScalar {
    _Alignas(16) char value[16];
    lw_dtype type;
    aclDataType acl_type;
};

static inline bool lw_same_shape(const aclTensor *a, const aclTensor *b)
{
    bool same = a->rank == b->rank;
    for (uint64_t axis = 0; same && axis < a->rank; axis++)
        same = a->dims[axis] == b->dims[axis];
    return same;
}

/* Describes memory that a binding vouches for. Strides are in bytes, and both arrays are borrowed. */
void lw_view_memory(aclTensor *t, lw_dtype type, int rank, int64_t *dims, int64_t *strides,
                    void *data);

/* Whether its format is FRACTAL_NZ although its storage has no axes of blocks. A program labels a weight so
 * after aclnnTransMatmulWeight, which here leaves the elements where they were. */
static inline bool lw_is_only_labelled(const aclTensor *t)
{
    return t->format == ACL_FORMAT_FRACTAL_NZ && t->storage_rank < t->rank + 2;
}

/* The factor of a product as its strides give it, even if it is only labelled, or its storage omits its
 * offset. For ACL_INT4 that is a u8 vector of the bytes that it spans, whose length and stride go into
 * `bytes`. The view borrows t's arrays. False if t itself will do, or must be refused. */
bool lw_view_by_strides(const aclTensor *t, aclTensor *view, int64_t bytes[2]);

void lw_drop_reference(aclTensor *t);

/* Refuses a tensor that is NULL or known to be destroyed. */
aclnnStatus lw_need_tensor(const char *where, const aclTensor *t, const char *name);

/* The items of an aclIntArray or any other array. NULL counts as an empty one. */
const void *lw_items_of(const void *array, uint64_t *count);

/* NULL if the list has no such member. */
aclTensor *lw_list_member(const aclTensorList *list, uint64_t index);

lw_text lw_shape_text(const int64_t *dims, uint64_t rank);

#endif
