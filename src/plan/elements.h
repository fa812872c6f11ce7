/* Single elements in the host's memory, at any address. */
#ifndef LW_PLAN_ELEMENTS_H
#define LW_PLAN_ELEMENTS_H

#include <stdint.h>
#include <string.h>

#include "plan/dtype.h"

#define LW_LOAD(Type, from) (*(Type *)memcpy(&(Type){0}, from, sizeof(Type)))

/* The dtype is u8 or a signed integer. */
static inline int64_t lw_index_at(const char *from, lw_dtype type)
{
    switch (type) {
    case LW_U8: return LW_LOAD(uint8_t, from);
    case LW_I8: return LW_LOAD(int8_t, from);
    case LW_I16: return LW_LOAD(int16_t, from);
    case LW_I32: return LW_LOAD(int32_t, from);
    default: return LW_LOAD(int64_t, from);
    }
}

#endif
