/* A plan's form: all that its kernel's source depends on. Sizes, strides, addresses and scalars'
 * values are the kernel's arguments, so plans that differ only in those share a kernel. */
#ifndef LW_CUDA_FORM_H
#define LW_CUDA_FORM_H

#include <stdint.h>

#include "runtime/backend.h"

/* How a thread gets at an operand. grid.cuh goes by these names. */
#define LW_ACCESSES(X)                                                 \
    X(CONSTANT) /* in the arguments */                                 \
    X(COUNTED)  /* every value of its dtype in turn, from no memory */ \
    X(RUN)      /* a whole chunk in one aligned access */              \
    X(SAME)     /* one element serves the chunk */                     \
    X(STRIDED)  /* element by element */                               \
    X(LOOSE)    /* byte by byte, since it is not aligned */            \
    X(TURNED)   /* through shared memory, since it is contiguous along axis 1 */
#define LW_ACCESS_ENUMERATOR(name) LW_AS_##name,
typedef enum { LW_ACCESSES(LW_ACCESS_ENUMERATOR) } lw_cuda_access;

enum { LW_BLOCK_THREADS = 256, LW_MOST_ARGUMENT_BYTES = 4096 };

typedef struct {
    int rank;
    int width;    /* elements in a chunk: a thread's run along axis 0 */
    int chunks;   /* for each thread */
    int tile;     /* if not 0, a block takes a square of this side, and width is 1 */
    int wide;     /* whether indices need 64 bits */
    int outlined; /* whether the plan is so long that its steps are calls */
    int counting; /* whether the input that varies is COUNTED */
} lw_form;

lw_form lw_form_of(const lw_plan *plan);
lw_cuda_access lw_access_to(const lw_plan *plan, const lw_form *form, int operand);

/* The arguments are 64-bit words, laid out as `arguments` in grid.cuh. */
static inline size_t lw_argument_words(const lw_plan *plan)
{
    return 3 + 3 * (size_t)plan->rank + (size_t)lw_operands_in(plan) * (2 + (size_t)plan->rank);
}

/* Fills them in, and returns the number of blocks. */
int64_t lw_pack_arguments(const lw_plan *plan, const lw_form *form, uint64_t *words);

/* source.c. A plan with no steps looks its first input up in the table that its second points to.
 * The caller frees the text; NULL if there is no memory. */
char *lw_kernel_source(const lw_plan *plan, const lw_form *form);

/* compile.c. Makes an image for the driver to load, and hands out NVRTC's log if `log` is not NULL.
 * The caller frees both. */
aclError lw_compile(const char *where, const char *source, int architecture, char **image,
                    char **log);

#endif
