#include "runtime/dtype.h"

#include <stdarg.h>
#include <stdio.h>

#include "lanes/float16.h"

static const struct {
    aclDataType value;
    const char *name;
} TYPES[] = {
#define TYPE(name)        \
    {                     \
        ACL_##name, #name \
    }
    /* In the order of lw_dtype. */
    TYPE(BOOL),
    TYPE(UINT8),
    TYPE(INT8),
    TYPE(UINT16),
    TYPE(INT16),
    TYPE(UINT32),
    TYPE(INT32),
    TYPE(UINT64),
    TYPE(INT64),
    TYPE(FLOAT16),
    TYPE(BF16),
    TYPE(FLOAT),
    TYPE(DOUBLE),
    TYPE(COMPLEX64),
    TYPE(COMPLEX128),
    /* Those that only messages mention. */
    TYPE(DT_UNDEFINED),
    TYPE(STRING),
    TYPE(INT4),
    TYPE(UINT1),
    TYPE(COMPLEX32),
    TYPE(HIFLOAT8),
    TYPE(FLOAT8_E5M2),
    TYPE(FLOAT8_E4M3FN),
    TYPE(FLOAT8_E8M0),
    TYPE(FLOAT6_E3M2),
    TYPE(FLOAT6_E2M3),
    TYPE(FLOAT4_E2M1),
    TYPE(FLOAT4_E1M2),
#undef TYPE
};

lw_dtype lw_dtype_from_acl(aclDataType type)
{
    lw_dtype found = 0;
    while (found < LW_DTYPES && TYPES[found].value != type)
        found++;
    return found;
}

aclDataType lw_dtype_to_acl(lw_dtype type) { return TYPES[type].value; }

lw_text lw_format(const char *format, ...)
{
    lw_text out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

const char *lw_dtype_name(lw_dtype type) { return TYPES[type].name; }

lw_text lw_acl_dtype_text(aclDataType type)
{
    lw_text out;
    snprintf(out.text, sizeof out.text, "%d (unknown)", (int)type);
    for (size_t i = 0; i < sizeof TYPES / sizeof TYPES[0]; i++)
        if (TYPES[i].value == type)
            snprintf(out.text, sizeof out.text, "%s", TYPES[i].name);
    return out;
}

lw_text lw_dtypes_text(lw_dtypes set)
{
    lw_text out = {""};
    size_t length = 0;
    for (lw_dtype type = 0; type < LW_DTYPES; type++)
        if (lw_is(type, set))
            length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%s%s",
                                       length ? ", " : "", TYPES[type].name);
    return out;
}

size_t aclDataTypeSize(aclDataType dataType)
{
    switch (dataType) {
    case ACL_DT_UNDEFINED:
    case ACL_STRING: return 0;
    case ACL_INT4:
    case ACL_UINT1:
    case ACL_HIFLOAT8:
    case ACL_FLOAT8_E5M2:
    case ACL_FLOAT8_E4M3FN:
    case ACL_FLOAT8_E8M0: return 1;
    case ACL_COMPLEX32: return 4;
    default: break;
    }
    lw_dtype type = lw_dtype_from_acl(dataType);
    return type == LW_NO_DTYPE ? 8 : (size_t)lw_size_of(type); /* 8 is CANN's answer */
}

float aclFloat16ToFloat(aclFloat16 value) { return lw_f16_to_f32(value); }

aclFloat16 aclFloatToFloat16(float value) { return lw_f32_to_f16(value); }
