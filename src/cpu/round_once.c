/* A one-input function from f32 to a 16-bit type, correctly rounded. The f32 result narrows rightly
 * unless it is within its error of a tie. Those few are redone in f64. */
#include "cpu/kernels.h"

enum { CHUNK = 512, REDONE = 16 };

void lw_run_rounding_once(const lw_kernels *k, const lw_step *step, void *out,
                          const void *const *in, size_t count, lw_mode mode)
{
    _Alignas(64) float narrow[CHUNK];
    _Alignas(64) double wide[REDONE];
    const size_t mask = lw_index_mask(mode, 0);
    const void *narrow_in = narrow, *wide_in = wide;
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t n = lw_fewer(count - done, CHUNK);
        const void *x = (const char *)in[0] + (done & mask) * sizeof(float);
        lw_kernel_for(k, step)(narrow, &x, n, mode & 1);
        for (size_t i = 0; i < n && (i += k->find_tie(narrow + i, n - i, step->result)) < n;
             i += REDONE) {
            size_t redone = lw_fewer(n - i, REDONE);
            const void *tied = (const char *)x + (i & mask) * sizeof(float);
            k->casts[LW_F32][LW_F64](wide, &tied, redone, 0);
            k->functions[LW_F64][step->op](wide, &wide_in, redone, 0);
            k->casts_to_odd[LW_F64](narrow + i, &wide_in, redone, 0);
        }
        k->casts[LW_F32][step->result]((char *)out + done * 2, &narrow_in, n, mode & LW_STREAMING);
    }
}
