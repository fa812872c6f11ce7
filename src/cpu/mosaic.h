/* A *mosaic* is an output that consecutive plans fill with plain copies, its *pieces*: a concatenation, a
 * pad, a roll. One plan after the other, each would bring the output's lines into the cache again. So the
 * output is filled *course* by course, each a range of its bytes, with what every piece has there. If the
 * pieces are *stripes*, which lie side by side in each row, it is filled row by row instead. */
#ifndef LW_CPU_MOSAIC_H
#define LW_CPU_MOSAIC_H

#include "runtime/backend.h"

/* Runs as many of the plans as form a mosaic with the first, and says how many that is, which may be 0. */
int lw_run_mosaic(const lw_plan *plans, int count);

#endif
