/* The element types that operators take, and sets of them. */
#ifndef LW_PLAN_DTYPE_H
#define LW_PLAN_DTYPE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
#define LW_DTYPE(NAME, ...) LW_##NAME,
#include "plan/dtypes.def"
    LW_DTYPES,
    LW_NO_DTYPE = LW_DTYPES
} lw_dtype;

/* A set of dtypes, one bit each. */
typedef unsigned lw_dtypes;
#define LW_SET(name) (1U << LW_##name)
enum {
    LW_SIGNED = LW_SET(I8) | LW_SET(I16) | LW_SET(I32) | LW_SET(I64),
    LW_WIDE_UNSIGNED = LW_SET(U16) | LW_SET(U32) | LW_SET(U64),
    LW_INTEGERS = LW_SIGNED | LW_SET(U8) | LW_WIDE_UNSIGNED,
    LW_HALVES = LW_SET(F16) | LW_SET(BF16),
    LW_REALS = LW_HALVES | LW_SET(F32) | LW_SET(F64),
    LW_COMPLEXES = LW_SET(C64) | LW_SET(C128),
    LW_FLOATS = LW_REALS | LW_COMPLEXES,
    LW_ALL = LW_FLOATS | LW_INTEGERS | LW_SET(BOOL)
};

static inline bool lw_is(lw_dtype type, lw_dtypes set) { return set >> type & 1; }

static inline int lw_size_of(lw_dtype type)
{
    static const unsigned char SIZES[LW_DTYPES + 1] = {
#define LW_DTYPE(NAME, ACL, bytes, ...) bytes,
#include "plan/dtypes.def"
        1};
    return SIZES[type];
}

/* The type of a complex number's parts; a real type itself. */
static inline lw_dtype lw_part_of(lw_dtype type)
{
    return type == LW_C64 ? LW_F32 : type == LW_C128 ? LW_F64 : type;
}

#endif
