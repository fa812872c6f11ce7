/* The core of the binary logarithms that go on into an exponential, as in pow and gamma.
 * Method  The pivot c is x rounded to five bits, and a table gives its logarithm. Then
 *         log(x / c) = 2 atanh s, with s = (x - c) / (x + c), which is at most 1/64. */
#ifndef LW_MATH_LOG2_CORE_H
#define LW_MATH_LOG2_CORE_H

#include "math/fit/log2_core.h"
#include "math/pair.h"

typedef struct {
    vf c;
    vu notch; /* 16 times the biased exponent, plus the table's index */
} pivot;

INLINE pivot pivot_near(vf x)
{
    const int notch_bit = FRACTION_BITS - 4;
    vu centred = bits_of(x) + ((word)1 << (notch_bit - 1));
    return (pivot){from_bits(centred & -((word)1 << notch_bit)), centred >> notch_bit};
}

/* hi has spare bits at its end. It is past the normal exponents unless c is positive and normal. */
INLINE pair log2_of_pivot(vu notch)
{
    return (pair){mad(small_to_real(notch), splat(0.0625F), lookup(PIVOT_LOG_HI, notch)),
                  lookup(PIVOT_LOG_LO, notch)};
}

#endif
