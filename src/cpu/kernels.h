/* The loops of one instruction set. The files in kernels/ are compiled once for each set. */
#ifndef LW_CPU_KERNELS_H
#define LW_CPU_KERNELS_H

#include "cpu/folders.h"
#include "runtime/settings.h"

/* A kernel's mode: bit a says that input a is one value, which stands LW_PATTERN times in a row. */
typedef unsigned lw_mode;
enum {
    LW_STREAMING = 1 << LW_MAX_ARITY, /* the output may bypass the caches */
    LW_NEAR = 2 << LW_MAX_ARITY,      /* the inputs are likely to be in the core's own caches */
    /* Input 0 is near. As the kernel works through it, it may read ahead from in[LW_MAX_ARITY]. */
    LW_READS_FOR_OTHERS = 4 << LW_MAX_ARITY,
    LW_PATTERN = 80
};

static inline bool lw_is_one_value(lw_mode mode, int input) { return mode >> input & 1; }

/* ANDed with an element's index, gives its place in an input. A block of 64 elements may be read
 * from there. The last bit stays, for the kernels that see a complex number as two reals. */
static inline size_t lw_index_mask(lw_mode mode, int input)
{
    return lw_is_one_value(mode, input) ? 1 : SIZE_MAX;
}

/* Runs one step over count >= 1 contiguous elements, at any alignment. out may be one of in. */
typedef void (*lw_kernel)(void *out, const void *const *in, size_t count, lw_mode mode);

/* The same, from element i on. It may stop before the count, and says how far it got. */
typedef size_t (*lw_partial_kernel)(char *out, const void *const *in, size_t i, size_t count,
                                    lw_mode mode);

/* What a survey finds among a function's results. Only the first may come from infinite arguments. */
typedef unsigned lw_findings;
enum {
    LW_INVALID = 1, /* NaN, although no argument is */
    LW_POLE = 2,
    LW_OVERFLOW = 4,
    LW_TINY = 8,           /* zero or subnormal, away from the function's roots */
    LW_TINY_FROM_ZERO = 16 /* the same, where the first of two arguments is zero */
};

/* Takes what a kernel took, after it has run with an output apart from its inputs. */
typedef lw_findings (*lw_survey)(const void *out, const void *const *in, size_t count,
                                 lw_mode mode);
typedef enum { LW_UNARY, LW_BINARY, LW_MODULUS, LW_SURVEY_FORMS } lw_survey_form;

enum { LINE = 64 }; /* bytes in a cache line */
/* Whether a root of 64 bytes takes as long as twenty multiplications or more, as on Intel's
 * processors. It changes no result. */
extern bool lw_has_slow_divider;

enum { LW_AHEAD = 3072 }; /* how many bytes ahead a kernel asks for its inputs */

static inline int64_t lw_at_most(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t lw_at_least(int64_t a, int64_t b) { return a > b ? a : b; }
static inline size_t lw_fewer(size_t a, size_t b) { return a < b ? a : b; }

/* Lines of elements. In bytes: the stride along a line, and the pitch from one to the next. Pass it
 * by address to what is not inlined: compilers would copy it with a load of 16 bytes, which must wait
 * for the stores that made it to reach the cache. */
typedef struct {
    char *data;
    int64_t stride, pitch;
} lw_area;

typedef struct lw_interpreter lw_interpreter; /* instructions.h */

/* The bits of the kernels of Sin and of Cos, in less time than both. The three arrays lie apart. */
typedef void lw_sin_and_cos(char *sines, char *cosines, const char *angles, size_t count,
                            lw_mode mode);

typedef struct {
    lw_isa isa;
    int slowdown; /* roughly, against AVX-512 */
    /* By dtype and operation; then those that run in f64 lanes, although their data is f32 or c64. */
    const lw_kernel *functions[LW_DTYPES];
    const lw_kernel (*widened)[LW_OPS];
    const lw_kernel *selects;            /* Where, by dtype */
    const lw_kernel (*casts)[LW_DTYPES]; /* by source and target */
    const lw_kernel *casts_to_odd;
    const lw_kernel *draws_32, *draws_64; /* by operation, for results of so many bits */
    const lw_kernel *gathers;             /* by the result's dtype */
    lw_kernel check;
    const struct lw_indexer *indexer;
    const lw_interpreter *interpreter_32, *interpreter_64;
    lw_sin_and_cos *sin_and_cos_32, *sin_and_cos_64;
    /* By dtype and fold; then those that take f32 in f64 lanes. */
    const lw_folder *folders[LW_DTYPES];
    const lw_folder *widened_folders;
    const lw_survey *surveys[LW_DTYPES]; /* by dtype and form */
    /* Those of the solos, each with a header of its own. */
    const struct lw_multiplier *multiplier_32, *multiplier_64;
    const struct lw_attender *attender;
    const struct lw_sorter *sorter;

    /* The index of the first f32 that lies about halfway between two values of a 16-bit type, or of one
     * a few places before it; count if there is none. */
    size_t (*find_tie)(const float *values, size_t count, lw_dtype half);

    /* Makes a pattern, in whole lines. */
    void (*spread)(void *pattern, const void *item, int item_size);
    void (*move)(const lw_area *to, const lw_area *from, int64_t width, int64_t height,
                 int item_size);
    /* A copy that bypasses the caches. Call end_streaming after the last. */
    void (*stream)(char *to, const char *from, size_t size);
    void (*end_streaming)(void);
} lw_kernels;

extern const lw_kernels lw_kernels_scalar, lw_kernels_neon, lw_kernels_avx2, lw_kernels_avx512;

/* The widest set that the processor has and the settings allow. */
const lw_kernels *lw_chosen_kernels(void);

void lw_run_rounding_once(const lw_kernels *k, const lw_step *step, void *out,
                          const void *const *in, size_t count, lw_mode mode);

static inline lw_kernel lw_kernel_for(const lw_kernels *k, const lw_step *step)
{
    if (step->op == LW_OP_Cast)
        return k->casts[step->type][step->result];
    if (step->op == LW_OP_CastToOdd)
        return k->casts_to_odd[step->type];
    if (step->op == LW_OP_Where)
        return k->selects[step->type];
    if (lw_is_draw(step->op))
        return (lw_size_of(step->result) == 4 ? k->draws_32 : k->draws_64)[step->op];
    if (step->op >= LW_OP_Gather)
        return step->op == LW_OP_Gather ? k->gathers[step->result] : k->check;
    lw_kernel kernel = k->functions[step->type][step->op];
    return kernel ? kernel : k->widened[step->type][step->op];
}

static inline const lw_folder *lw_folder_for(const lw_kernels *k, const lw_step *step)
{
    const lw_folder *folder = &k->folders[step->type][step->fold];
    return folder->size ? folder : &k->widened_folders[step->fold];
}

static inline bool lw_rounds_once(const lw_step *step)
{
    return lw_is(step->result, LW_HALVES) && step->type == LW_F32 && step->op != LW_OP_Cast;
}

static inline void lw_run_step(const lw_kernels *k, const lw_step *step, void *out,
                               const void *const *in, size_t count, lw_mode mode)
{
    if (lw_rounds_once(step))
        lw_run_rounding_once(k, step, out, in, count, mode);
    else
        lw_kernel_for(k, step)(out, in, count, mode);
}

#endif
