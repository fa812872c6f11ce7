/* A lone step: the only one of a map. It needs no routine, and its kernel is called row by row. */
#ifndef LW_CPU_LONE_H
#define LW_CPU_LONE_H

#include "cpu/tiling.h"

enum {
    LW_PATTERN_BYTES = LW_PATTERN * 16, /* in the widest dtype */
    LW_LONE_SCRATCH = LW_MAX_ARITY * LW_PATTERN_BYTES
};

/* As lw_run_routine, for a straight tiling that is lone. */
void lw_run_lone(const lw_tiling *t, char *const *data, const int64_t *pitches, size_t count,
                 int64_t rows, char *scratch);

#endif
