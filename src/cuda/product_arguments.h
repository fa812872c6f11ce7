/* The arguments of a product's kernel, for the host and for device/product.h. See plan/products.h. */
#ifndef LW_CUDA_PRODUCT_ARGUMENTS_H
#define LW_CUDA_PRODUCT_ARGUMENTS_H

enum { LW_MOST_BATCH_AXES = 13 };

typedef struct {
    char *data;
    int64_t first, stride, pitch;
} lw_gpu_matrix;

typedef struct {
    int64_t rows, depth, columns;
    int64_t row_tiles, column_tiles;
    int64_t group; /* in units of LW_LEAST_GROUP terms */
    lw_gpu_matrix a, b, scales, offsets, out;
    int64_t batch_rank;
    struct {
        int64_t count, a, b, out; /* its length, and their strides */
    } batch[LW_MOST_BATCH_AXES];
} lw_product_arguments;

#endif
