/* Philox's words in memory, for the kernels of the draws. philox.c has 64-bit lanes. */
#ifndef LW_CPU_KERNELS_PHILOX_H
#define LW_CPU_KERNELS_PHILOX_H

#include "cpu/kernels/unit.h"

enum { POSITION, LOW, HIGH, KEY }; /* a draw's arguments */

bool IN_THIS_ISA(lw_are_consecutive)(const item_U64 *positions, size_t count);

/* The next two fill whole blocks of this many counters or elements, and their output has room for that. */
enum { PHILOX_BLOCK = 32, COUNTER_BYTES = 16 };

/* All the words of `count` counters, from (low, high) on. */
void IN_THIS_ISA(lw_philox_run)(char *out, size_t count, uint64_t low, uint64_t high, uint64_t key);

/* For each element of a draw whose results have this size, 4 or 8: its own word and the one that is paired
 * with that, in the counter's order. */
void IN_THIS_ISA(lw_philox_each)(char *out, const void *const *in, size_t count, lw_mode mode,
                                 size_t size);

#endif
