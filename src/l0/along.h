/* Reductions, scans and the functions of whole rows. Like all that records, these return a node, or
 * LW_NONE once anything has failed. */
#ifndef LW_L0_ALONG_H
#define LW_L0_ALONG_H

#include "l0/views.h"

typedef enum {
#define LW_ALONG(Name, ...) LW_##Name,
#include "l0/along.def"
    LW_ALONGS
} lw_along_op;

typedef enum {
    LW_GIVES_SUMMED,
    LW_GIVES_FLOAT,
    LW_GIVES_REAL,
    LW_GIVES_SAME,
    LW_GIVES_INDEX,
    LW_GIVES_TRUTH
} lw_along_rule;

typedef struct {
    const char *name;
    bool reduces;
    lw_along_rule rule;
    lw_dtypes takes;
} lw_along_info;
extern const lw_along_info LW_ALONG_INFO[LW_ALONGS];

/* The result's dtype by the row's rule. */
lw_dtype lw_along_dtype(lw_along_op op, lw_dtype type);

/* Reduced axes stay, with length 1; lw_drop_axes removes them at no cost. Several axes count as one,
 * in row-major order, for an index or a scan too. With no axes, each element is a row.
 *
 * The result is rounded once to `type`, which may be any dtype, or LW_NO_DTYPE for the rule's. It is
 * computed in f64 if x or `type` is that wide. x is not converted to `type` first: integers are summed
 * and multiplied in 64 bits, and wrap. Rows of no elements give the identity (NaN for a mean or a
 * variance), and are refused for an extreme or its index. Work that two calls share is done once. */
int lw_along(aclOpExecutor *e, lw_along_op op, int x, lw_axes axes, double parameter,
             lw_dtype type);

/* Sums x over the axes along which `shape` broadcasts to x's, and gives it that shape. */
int lw_sum_to(aclOpExecutor *e, int x, int shape, lw_dtype type);

#endif
