#include "runtime/format.h"

static const struct format {
    const char *name;
    aclFormat value;
    bool blocked;
} FORMATS[] = {
    {"ND", ACL_FORMAT_ND, false},
    {"NCHW", ACL_FORMAT_NCHW, false},
    {"NCL", ACL_FORMAT_NCL, false},
    {"NCDHW", ACL_FORMAT_NCDHW, false},
    {"NC", ACL_FORMAT_NC, false},
    {"NHWC", ACL_FORMAT_NHWC, false},
    {"HWCN", ACL_FORMAT_HWCN, false},
    {"NDHWC", ACL_FORMAT_NDHWC, false},
    {"UNDEFINED", ACL_FORMAT_UNDEFINED, false},
    {"NC1HWC0", ACL_FORMAT_NC1HWC0, true},
    {"NC1HWC0_C04", ACL_FORMAT_NC1HWC0_C04, true},
    {"NDC1HWC0", ACL_FORMAT_NDC1HWC0, true},
    {"FRACTAL_Z", ACL_FORMAT_FRACTAL_Z, true},
    {"FRACTAL_Z_3D", ACL_FRACTAL_Z_3D, true},
    {"FRACTAL_NZ", ACL_FORMAT_FRACTAL_NZ, true},
    {"FRACTAL_NZ_C0_2", ACL_FORMAT_FRACTAL_NZ_C0_2, true},
    {"FRACTAL_NZ_C0_4", ACL_FORMAT_FRACTAL_NZ_C0_4, true},
    {"FRACTAL_NZ_C0_8", ACL_FORMAT_FRACTAL_NZ_C0_8, true},
    {"FRACTAL_NZ_C0_16", ACL_FORMAT_FRACTAL_NZ_C0_16, true},
    {"FRACTAL_NZ_C0_32", ACL_FORMAT_FRACTAL_NZ_C0_32, true},
};

static const struct format *find(aclFormat value)
{
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++)
        if (FORMATS[i].value == value)
            return &FORMATS[i];
    return NULL;
}

bool lw_is_blocked(aclFormat format)
{
    const struct format *known = find(format);
    return known && known->blocked;
}

lw_text lw_acl_format_text(aclFormat format)
{
    const struct format *known = find(format);
    return known ? lw_format("%s", known->name) : lw_format("%d (unknown)", (int)format);
}
