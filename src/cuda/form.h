/* A plan's form: all that its kernel's source depends on. Sizes, strides, addresses and scalars'
 * values are the kernel's arguments, so plans that differ only in those share a kernel. */
#ifndef LW_CUDA_FORM_H
#define LW_CUDA_FORM_H

#include <stdint.h>

#include "runtime/backend.h"

/* How a thread gets at an operand. kernel.cuh goes by these names. */
#define LW_ACCESSES(X)                                      \
    X(CONSTANT) /* in the arguments */                      \
    X(COUNTED)  /* its own offset, from no memory */        \
    X(RUN)      /* a whole chunk in one aligned access */   \
    X(SAME)     /* one element serves the chunk */          \
    X(STRIDED)  /* element by element */                    \
    X(LOOSE)    /* byte by byte, since it is not aligned */ \
    X(TURNED)   /* through shared memory, since it is contiguous along axis 1 */
#define LW_ACCESS_ENUMERATOR(name) LW_AS_##name,
typedef enum { LW_ACCESSES(LW_ACCESS_ENUMERATOR) } lw_cuda_access;

enum { LW_BLOCK_THREADS = 256, LW_MOST_ARGUMENT_BYTES = 4096, LW_PARTIAL_BYTES = 16 };

/* In a plan of rows, a *crew* of threads goes along a row, a *stretch* of crew * chunks elements at a time.
 * One such trip is a *sweep*. A step that needs a Reduce's result waits for the next sweep, which
 * computes again whatever it needs of the earlier ones.
 *
 * Rows that are too few to fill the GPU are *split* into *legs*, with a crew for each. Then sweep k is
 * launch 2k, which saves its folds' partials in scratch memory, and launch 2k + 1 joins them. A Scan's
 * result then waits for the next sweep too. */
typedef struct {
    int rank;
    int width;    /* elements in a chunk: a thread's run along axis 0 */
    int chunks;   /* for each thread */
    int tile;     /* if not 0, a block takes a square of this side, and width is 1 */
    int wide;     /* whether indices need 64 bits */
    int outlined; /* whether the plan is so long that its steps are calls */
    /* The rest is 0 in a map. */
    int crew;       /* threads; a power of two */
    int across;     /* whether neighbouring threads take neighbouring rows */
    int short_rows; /* whether a row has at most LW_SHORT_ROW elements, and so is one stretch */
    int split;
} lw_form;

/* Which of a split form's launches this is. All zeros for any other form. */
typedef struct {
    int number;
    void *scratch;
} lw_turn;

lw_form lw_form_of(const lw_plan *plan);
lw_cuda_access lw_access_to(const lw_plan *plan, const lw_form *form, int operand);

/* For a split form. */
size_t lw_scratch_bytes(const lw_plan *plan, const lw_form *form);

/* The arguments are 64-bit words, laid out as `arguments` in kernel.cuh. */
static inline size_t lw_argument_words(const lw_plan *plan)
{
    return (plan->kind == LW_ROWS ? 7 : 3) + 3 * (size_t)plan->rank +
           (size_t)lw_operands_in(plan) * (2 + (size_t)plan->rank);
}

/* Fills them in, and returns the number of blocks. */
int64_t lw_pack_arguments(const lw_plan *plan, const lw_form *form, lw_turn turn, uint64_t *words);

/* source.c. The dtypes' names in a kernel. */
extern const char *const LW_GPU_TYPES[LW_DTYPES];

/* A plan with no steps looks its first input up in the table that its second points to.
 * The caller frees the text; NULL if there is no memory. */
char *lw_kernel_source(const lw_plan *plan, const lw_form *form);

/* compile.c. Makes an image for the driver to load, and hands out NVRTC's log if `log` is not NULL.
 * The caller frees both. */
aclError lw_compile(const char *where, const char *source, int architecture, char **image,
                    char **log);

#endif
