/* What a back end makes of the solo Product. */
#ifndef LW_PLAN_PRODUCTS_H
#define LW_PLAN_PRODUCTS_H

#include "math/product.h"
#include "plan/solos.h"

/* Its own axes, of which only a quantised product has the last two. */
enum { LW_ROW_AXIS, LW_DEPTH_AXIS, LW_COLUMN_AXIS, LW_GROUP_AXIS, LW_BYTE_AXIS };

/* Its settings. An int4 b is a u8 vector, over which the last three lay the weights, counting nibbles. */
enum { LW_GROUP_SIZE, LW_FIRST_NIBBLE, LW_DEPTH_NIBBLES, LW_COLUMN_NIBBLES };
#define LW_INT4 LW_U8

/* A matrix as *lines* along k: the rows of a, or the columns of b and of its scales. The stride is along a
 * line and the pitch from one to the next. They and `first` count bytes, or for int4 nibbles. */
typedef struct {
    char *data;
    lw_dtype type;
    int64_t first, stride, pitch;
} lw_matrix;

typedef struct {
    int64_t count; /* of lines */
    lw_matrix items;
    int64_t group;             /* 0 unless it is quantised */
    lw_matrix scales, offsets; /* data is NULL if there are none */
} lw_factor;

/* The lines of `out` are its rows. */
typedef struct {
    int64_t depth;
    lw_factor rows, columns;
    lw_matrix out;
} lw_product;

/* The first instance. A quantised product has no other. */
lw_product lw_product_of(const lw_plan *plan);

/* The same product, with the factors exchanged and the result transposed. */
void lw_transpose_product(lw_product *p);

/* Where instances share b, as heads share keys, makes more rows of them, so that b is read less often.
 * `folded` gets the operands, of which there are LW_MAX_ARITY + 1 at most. */
lw_plan lw_fold_into_rows(const lw_plan *plan, lw_operand *folded);

#endif
