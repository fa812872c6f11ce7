/* The loops of the folds, in one instruction set. math/folds.h has their order. */
#ifndef LW_CPU_FOLDERS_H
#define LW_CPU_FOLDERS_H

#include "plan/plan.h"

/* Partial results, side by side: their first parts from `a` on, and their second parts from `b` on.
 * Each part takes lw_folder.size bytes. A loop may write up to a line past the last. */
typedef struct {
    char *a, *b;
} lw_partials;

/* Lines of contiguous elements. Along, each line is a piece of its own row, or if there is a stride, all are pieces of one. Across, each line has one
 * element of each of `width` rows. */
typedef struct {
    const char *data;
    int64_t pitch, width, height;
    int64_t first,
        stride; /* the first element's index in its row, and how that grows from line to line */
    const double *offsets; /* across: what to add to the index in each column, or NULL */
    const char *scales,
        *centres;  /* of a fold that deviates: an f64 for each row, and a line more */
    int64_t ahead; /* across: the bytes from these lines to those that will be taken next */
    bool fresh;    /* across: the partials start here */
    bool far;      /* the elements may be in memory, and so are read ahead */
} lw_lines;

enum { LW_STREAMS = 8 }; /* lines that are read from memory at once */

typedef struct {
    int size;
    /* Gives a partial for each line, which is at most a block. */
    void (*along)(lw_partials to, const lw_lines *in);
    /* Takes each line in turn into the partials. There may be no lines. */
    void (*across)(lw_partials into, const lw_lines *in);
    void (*join)(lw_partials into, lw_partials later, int64_t count);
    void (*finish)(char *out, lw_partials from, int64_t count, int64_t length);
    /* The first index is a multiple of LW_BLOCK along, and any across. The states last from call to
     * call. Along, only the carries are used. */
    void (*scan_along)(char *out, int64_t pitch, lw_partials carries, const lw_lines *in);
    void (*scan_across)(char *out, int64_t pitch, lw_partials carries, lw_partials groups,
                        const lw_lines *in);
} lw_folder;

#endif
