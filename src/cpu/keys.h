/* An element's *key* is an unsigned integer of its size, which is smaller if the element comes earlier
 * in a sort. Every NaN has one key, and so have the two zeros. One formula serves every dtype. */
#ifndef LW_CPU_KEYS_H
#define LW_CPU_KEYS_H

#include <stdint.h>
#include <string.h>

#include "plan/dtype.h"

/* The formula works on an element in the top bits of a word, and so these are in the top bits too. */
typedef struct {
    int size;           /* of an element, in bytes */
    bool is_bool;       /* and so any byte but 0 is true */
    uint64_t magnitude; /* a float's bits but for the sign; 0 for an integer */
    uint64_t infinity;
    uint64_t flip; /* the bits that make a signed order unsigned, or reverse it */
} lw_order;

static inline lw_order lw_order_of(lw_dtype type, bool descending)
{
    const uint64_t sign = (uint64_t)1 << 63;
    const int exponent_bits = type == LW_F16 ? 5 : type == LW_F64 ? 11 : 8;
    const uint64_t ascending = lw_is(type, LW_REALS | LW_SIGNED) ? sign : 0;
    return (lw_order){.size = lw_size_of(type),
                      .is_bool = type == LW_BOOL,
                      .magnitude = lw_is(type, LW_REALS) ? ~sign : 0,
                      .infinity = sign - (sign >> exponent_bits),
                      .flip = descending ? ~ascending : ascending};
}

/* Defines the key of an element of `size` bytes, computed in words of BITS bits or in vectors of those.
 * A negative float becomes minus its magnitude, and a NaN the largest integer. */
#define LW_DEFINE_KEY(name, BITS, Word, Signed)                                                \
    static inline Word name(lw_order order, Word element, int size)                            \
    {                                                                                          \
        const int spare = (BITS)-8 * size, unused = 64 - (BITS), top = (BITS)-1;               \
        const uint##BITS##_t mask = order.magnitude >> unused,                                 \
                             infinity = order.infinity >> unused, flip = order.flip >> unused, \
                             if_float = order.magnitude ? -1 : 0;                              \
        const Word x = (size == 1 && order.is_bool ? (element + 255) >> 8 : element) << spare; \
        const Word negative = (Word)((Signed)x >> top) & if_float;                             \
        const Word number = (x ^ (negative & mask)) - negative;                                \
        const Word nan = (Word)((Signed)(infinity - (x & mask)) >> top);                       \
        return (((number & ~nan) | (mask & nan)) ^ flip) >> spare;                             \
    }
LW_DEFINE_KEY(lw_key_32, 32, uint32_t, int32_t)
LW_DEFINE_KEY(lw_key_64, 64, uint64_t, int64_t)

/* An element's bits, from any address. */
static inline uint64_t lw_bits_at(const char *element, int size)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } x;
    switch (size) {
    case 1: memcpy(&x, element, 1); return x.u8;
    case 2: memcpy(&x, element, 2); return x.u16;
    case 4: memcpy(&x, element, 4); return x.u32;
    default: memcpy(&x, element, 8); return x.u64;
    }
}

static inline uint64_t lw_key_at(lw_order order, const char *element, int size)
{
    return lw_key_64(order, lw_bits_at(element, size), size);
}

#endif
