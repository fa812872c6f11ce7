/* Scalars, arrays and lists. */
#include <inttypes.h>
#include <string.h>

#include "runtime/error.h"
#include "runtime/tensor.h"

static bool is_small_float(aclDataType type)
{
    return type >= ACL_HIFLOAT8 && type <= ACL_FLOAT4_E1M2;
}

aclScalar *aclCreateScalar(void *value, aclDataType dataType)
{
    lw_dtype type = lw_dtype_from_acl(dataType);
    aclScalar *scalar = NULL;
    if (!value) {
        lw_report(ACLNN_ERR_PARAM_NULLPTR, __func__, "value is NULL");
    } else if (type == LW_NO_DTYPE && !is_small_float(dataType)) {
        lw_report(ACLNN_ERR_PARAM_INVALID, __func__,
                  "dataType is %s; accepted: %s, and the floats of 8 bits or fewer",
                  lw_acl_dtype_text(dataType).text, lw_dtypes_text(LW_ALL).text);
    } else if ((scalar = malloc(sizeof *scalar))) {
        *scalar = (aclScalar){.type = type, .acl_type = dataType};
        memcpy(scalar->value, value, (size_t)lw_size_of(type));
    } else {
        lw_report(ACLNN_ERR_INNER, __func__, "out of memory");
    }
    return scalar;
}

aclnnStatus aclDestroyScalar(const aclScalar *scalar)
{
    free((void *)scalar);
    return ACLNN_SUCCESS;
}

/* What each kind of array and list is behind its own incomplete type. */
typedef struct {
    uint64_t size;
    const void *items[];
} sequence;

static void *create(const char *where, const void *items, uint64_t size, size_t item_size)
{
    size = items ? size : 0;
    sequence *created = size < PTRDIFF_MAX / 16 ? malloc(sizeof *created + size * item_size) : NULL;
    if (!created) {
        lw_report(ACLNN_ERR_INNER, where, "out of memory for %" PRIu64 " items", size);
        return NULL;
    }
    created->size = size;
    if (size)
        memcpy(created->items, items, size * item_size);
    return created;
}

#define SEQUENCE(Name, item, destroy_members)                              \
    acl##Name *aclCreate##Name(item const *value, uint64_t size)           \
    {                                                                      \
        return create(__func__, value, size, sizeof(item));                \
    }                                                                      \
    aclnnStatus aclDestroy##Name(const acl##Name *array)                   \
    {                                                                      \
        const sequence *s = (const sequence *)array;                       \
        destroy_members;                                                   \
        free((void *)s);                                                   \
        return ACLNN_SUCCESS;                                              \
    }                                                                      \
    aclnnStatus aclGet##Name##Size(const acl##Name *array, uint64_t *size) \
    {                                                                      \
        LW_ACLNN_NEED(array);                                              \
        LW_ACLNN_NEED(size);                                               \
        *size = ((const sequence *)array)->size;                           \
        return ACLNN_SUCCESS;                                              \
    }
#define EACH_MEMBER(destroy)                    \
    for (uint64_t i = 0; s && i < s->size; i++) \
    destroy(s->items[i])

SEQUENCE(IntArray, int64_t, (void)0)
SEQUENCE(FloatArray, float, (void)0)
SEQUENCE(BoolArray, bool, (void)0)
SEQUENCE(TensorList, const aclTensor *, EACH_MEMBER(aclDestroyTensor))
SEQUENCE(ScalarList, const aclScalar *, EACH_MEMBER(aclDestroyScalar))

const void *lw_items_of(const void *array, uint64_t *count)
{
    const sequence *s = array;
    *count = s ? s->size : 0;
    return s ? s->items : NULL;
}

aclTensor *lw_list_member(const aclTensorList *list, uint64_t index)
{
    const sequence *s = (const sequence *)list;
    return index < s->size ? (aclTensor *)s->items[index] : NULL;
}
