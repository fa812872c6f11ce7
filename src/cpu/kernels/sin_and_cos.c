/* The sine and the cosine of the same angles. Compiled once with 32-bit lanes and once with 64-bit lanes. */
#include "cpu/kernels/map.h"
#include "math/cos.h"
#include "math/sin.h"

#define SIN_AND_COS BY_PRECISION(IN_THIS_ISA(lw_sin_and_cos_32), IN_THIS_ISA(lw_sin_and_cos_64))
#define KERNELS BY_PRECISION(IN_THIS_ISA(lw_functions_32), IN_THIS_ISA(lw_functions_64))[LANE_TYPE]

enum { AT_ONCE = INTERLEAVE * LANES };

/* False if some lane is rare. The compiler finds what the two functions share. */
INLINE bool take_block(char *sines, char *cosines, const char *angles, lw_mode mode)
{
    guard g = new_guard(false, digits_in(LANE_TYPE));
    UNROLLED
    for (size_t at = 0; at < INTERLEAVE * sizeof(vf); at += sizeof(vf)) {
        if (at % LINE == 0 && !(mode & LW_NEAR))
            read_ahead(angles + at);
        const vf x = load(angles + at), sine = sin_real(x, &g), cosine = cos_real(x, &g);
        store(sines + at, sine);
        store(cosines + at, cosine);
    }
    return !saw_rare(&g);
}

void SIN_AND_COS(char *sines, char *cosines, const char *angles, size_t count, lw_mode mode)
{
    const size_t some = lw_fewer(count, AT_ONCE);
    for (size_t done = 0; done < count; done += AT_ONCE) {
        /* The last block overlaps the one before it. */
        const size_t at = lw_fewer(done, count - some) * sizeof(real);
        if (some == AT_ONCE && take_block(sines + at, cosines + at, angles + at, mode))
            continue;
        const void *in = angles + at;
        KERNELS[LW_OP_Sin](sines + at, &in, some, LW_NEAR);
        KERNELS[LW_OP_Cos](cosines + at, &in, some, LW_NEAR);
    }
}
