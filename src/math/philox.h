/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw: a 128-bit counter and a 64-bit key give four random
 * 32-bit words. It needs 64-bit lanes, since a round multiplies words to their full width. Each word
 * lies in the low half of a lane, and what the high half holds does not matter. */
#ifndef LW_MATH_PHILOX_H
#define LW_MATH_PHILOX_H

#include "math/basics.h"

enum { PHILOX_ROUNDS = 10 };

typedef struct {
    vu words[4], keys[2];
} philox;

/* From the counter's two halves and the key, each of which has its low word first. */
INLINE philox philox_start(vu low, vu high, vu key)
{
    const philox p = {{low, low >> 32, high, high >> 32}, {key, key >> 32}};
    return p;
}

INLINE philox philox_round(philox p)
{
    const vu first = low_half_times(p.words[0], 0xD2511F53U);
    const vu second = low_half_times(p.words[2], 0xCD9E8D57U);
    const philox next = {{second >> 32 ^ p.words[1] ^ p.keys[0], second,
                          first >> 32 ^ p.words[3] ^ p.keys[1], first},
                         {p.keys[0] + 0x9E3779B9U, p.keys[1] + 0xBB67AE85U}};
    return next;
}

/* Words 0 and 1, or for pair 1 words 2 and 3, with the first in the low half. */
INLINE vu philox_pair(philox p, int pair_number)
{
    const int first = 2 * pair_number;
    return (p.words[first] & 0xffffffffU) | p.words[first + 1] << 32;
}

#endif
