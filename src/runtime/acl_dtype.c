#include "runtime/acl_dtype.h"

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
#define LW_DTYPE(NAME, ACL, ...) TYPE(ACL),
#include "plan/dtypes.def"
    /* Those that only messages mention. */
    TYPE(DT_UNDEFINED), TYPE(STRING),      TYPE(INT4),        TYPE(UINT1),
    TYPE(COMPLEX32),    TYPE(HIFLOAT8),    TYPE(FLOAT8_E5M2), TYPE(FLOAT8_E4M3FN),
    TYPE(FLOAT8_E8M0),  TYPE(FLOAT6_E3M2), TYPE(FLOAT6_E2M3), TYPE(FLOAT4_E2M1),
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

lw_text lw_acl_dtype_text(aclDataType type)
{
    lw_text out;
    snprintf(out.text, sizeof out.text, "%d (unknown)", (int)type);
    for (size_t i = 0; i < sizeof TYPES / sizeof TYPES[0]; i++)
        if (TYPES[i].value == type)
            snprintf(out.text, sizeof out.text, "%s", TYPES[i].name);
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
