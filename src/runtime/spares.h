/* Host memory for results and temporaries. A page that is new to the process costs a fault and a
 * clearing, which take longer than most math does. So a loop gets back the blocks that it freed. */
#ifndef LW_RUNTIME_SPARES_H
#define LW_RUNTIME_SPARES_H

#include <stddef.h>

enum { LW_LEAST_SPARE = 128 << 10 }; /* bytes; malloc itself keeps smaller blocks */

/* Aligned to a cache line; NULL if there is no memory. Any thread may free it. */
void *lw_new_block(size_t size);
void lw_free_block(void *memory);
size_t lw_size_of_block(const void *memory); /* at least what was asked for */

#endif
