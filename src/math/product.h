/* The order of a matrix product's sums, and the value of a quantised weight: see docs/products.md.
 *
 * Terms are taken in blocks. Within a block, term t belongs to strand t mod 16, and each strand is a chain
 * of FMAs that starts from 0. Strands s and s + 8 are added, then s and s + 4, s + 2 and s + 1. The blocks'
 * sums are added in order to a total that starts from +0. So a total is never -0, and terms of 0 * 0 that
 * pad a block change nothing. */
#ifndef LW_MATH_PRODUCT_H
#define LW_MATH_PRODUCT_H

enum {
    LW_PRODUCT_BLOCK = 1024,
    LW_PRODUCT_STRANDS = 16,
    LW_LEAST_GROUP = 32 /* of weights that share a scale; any other is a multiple of it */
};

#define LW_DEQUANTISED(weight, offset, scale) (((weight) + (offset)) * (scale))

#endif
