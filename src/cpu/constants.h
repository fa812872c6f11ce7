#ifndef LW_CPU_CONSTANTS_H
#define LW_CPU_CONSTANTS_H

/* Maps the pages of the library's constants, now and in each forked child.
 *
 * With AVX-512, compilers load a constant under a mask. If the mask is empty the page is not faulted in,
 * and for as long as it is absent each such load takes over 100 ns. */
void lw_map_constants(void);

#endif
