/* The fifteen element types that operators take. */
#ifndef LW_RUNTIME_DTYPE_H
#define LW_RUNTIME_DTYPE_H

#include <stdbool.h>
#include <stddef.h>

#include "acl/acl_base.h"

typedef enum {
    LW_BOOL,
    LW_U8,
    LW_I8,
    LW_U16,
    LW_I16,
    LW_U32,
    LW_I32,
    LW_U64,
    LW_I64,
    LW_F16,
    LW_BF16,
    LW_F32,
    LW_F64,
    LW_C64,
    LW_C128,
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
    static const unsigned char SIZES[LW_DTYPES + 1] = {1, 1, 1, 2, 2, 4, 4,  8,
                                                       8, 2, 2, 4, 8, 8, 16, 1};
    return SIZES[type];
}

/* The type of a complex number's parts; a real type itself. */
static inline lw_dtype lw_part_of(lw_dtype type)
{
    return type == LW_C64 ? LW_F32 : type == LW_C128 ? LW_F64 : type;
}

lw_dtype lw_dtype_from_acl(aclDataType type); /* LW_NO_DTYPE for those that no operator takes */
aclDataType lw_dtype_to_acl(lw_dtype type);

/* Text for messages, returned by value so that it can be a printf argument. */
typedef struct {
    char text[368];
} lw_text;
lw_text lw_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *lw_dtype_name(lw_dtype type);
lw_text lw_acl_dtype_text(aclDataType type);
lw_text lw_dtypes_text(lw_dtypes set);

#endif
