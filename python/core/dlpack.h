/* The layouts of DLPack 1.x that the extension uses. A test checks them against PyTorch's copy of the
 * real header. */
#ifndef LW_PYTHON_DLPACK_H
#define LW_PYTHON_DLPACK_H

#include <stdint.h>

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

typedef struct {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements; no strides means dense */
    uint64_t byte_offset;
} dl_tensor;

/* In a capsule named "dltensor_versioned". One named "dltensor" starts with the dl_tensor. */
typedef struct dl_managed {
    uint32_t major, minor;
    void *owner;
    void (*deleter)(struct dl_managed *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_managed;

/* In a type's __dlpack_c_exchange_api__. Each call gives 0, or sets a Python error. */
typedef struct {
    uint32_t major, minor;
    void *older, *allocate, *export_managed;
    int (*adopt)(dl_managed *tensor, void **object);
    int (*borrow)(void *object, dl_tensor *tensor);
    int (*current_stream)(int32_t device_type, int32_t device_id, void **stream);
} dl_exchange;

#endif
