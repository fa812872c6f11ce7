/* Attention's loop, in one instruction set. kernels/attending.c has its order of summation. */
#ifndef LW_CPU_ATTENDER_H
#define LW_CPU_ATTENDER_H

#include "cpu/multiplier.h"

enum {
    LW_KEYS_IN_BLOCK = 64,
    LW_QUERIES_IN_TILE = 6, /* whose sums stay in registers together */
    LW_MOST_QUERIES = 32 * LW_QUERIES_IN_TILE
};

/* Some queries that share their keys and values. All the elements have one 16-bit float dtype. */
typedef struct {
    const lw_multiplier *multiplier;
    lw_dtype type;
    float scale;
    int count;                 /* of queries */
    int64_t key_count, length; /* the second is that of a query, a key, a value and a result */
    lw_area keys, values;      /* a line for each key */
    int64_t query_stride, bias_stride, result_stride;
    struct {
        char *query, *biases, *result; /* biases is NULL if there are none */
    } rows[LW_MOST_QUERIES];
} lw_queries;

typedef struct lw_attender {
    size_t (*scratch_size)(int count, int64_t length);
    void (*attend)(const lw_queries *q, char *scratch);
} lw_attender;

#endif
