/* LANEWISE_SOC: what each family of chips refuses of that which entries.def accepts. */
#include <string.h>

#include "aclnn/entry.h"
#include "runtime/log.h"

enum {
    OLDER = LW_910 | LW_910B,
    /* Limits. */
    ABSENT = 1 << 0,
    NO_KERNEL = 1 << 1, /* the checks pass, but the chip has nothing to run */
    PLAIN_ONLY = 1 << 2,
    OR_NZ_C0 = 1 << 3, /* and yet the FRACTAL_NZ_C0 formats pass */
    SAME_LABELS = 1 << 4,
    CASTS_FROM_T = 1 << 5,
    CASTS_FROM_SELF = 1 << 6,
    BF16_OUT = 1 << 7, /* the exceptions to the 910's having no bf16 */
    BF16_ANYWHERE = 1 << 8
};

/* A row covers the in-place form too. */
static const struct row {
    const char *name;
    unsigned chips, limits;
    lw_dtypes lacking, only_t; /* of any tensor; and if not 0, what T may be */
} ROWS[] = {
    {"Sin", LW_910, BF16_OUT, 0, 0},
    {"Acosh", LW_910, BF16_OUT, 0, 0},
    {"Acosh", LW_950, PLAIN_ONLY | OR_NZ_C0, 0, 0},
    {"AsinWithAgent", LW_910 | LW_950, NO_KERNEL, 0, 0},
    {"AtanGrad", LW_910, BF16_ANYWHERE | NO_KERNEL, 0, 0},
    {"AcosGradV2", LW_910 | LW_950, ABSENT, 0, 0},
    {"Square", OLDER, ABSENT, 0, 0},
    {"Trunc", OLDER, 0, LW_INTEGERS, 0},
    {"Gcd", OLDER, 0, 0, LW_SIGNED & ~LW_SET(I8)},
    {"Real", LW_910, 0, LW_SET(C128), 0},
    {"Real", LW_950, PLAIN_ONLY, LW_SET(C128), 0},
    {"Cosh", LW_950, PLAIN_ONLY, 0, 0},
    {"Asinh", LW_950, PLAIN_ONLY, 0, 0},
    {"LogAddExp", LW_950, PLAIN_ONLY | SAME_LABELS, 0, 0},
    {"LogAddExp2", LW_950, PLAIN_ONLY | SAME_LABELS, 0, 0},
    {"Complex", LW_950, PLAIN_ONLY | SAME_LABELS, 0, 0},
    {"Polar", LW_950, PLAIN_ONLY | SAME_LABELS, 0, 0},
    {"Mul", LW_910B, CASTS_FROM_T, 0, 0},
    {"Clamp", LW_910B, CASTS_FROM_SELF, 0, 0},
    {"ClampMin", LW_910B, CASTS_FROM_SELF, 0, 0},
    {"ClampMax", LW_910B, CASTS_FROM_SELF, 0, 0},
};

static const struct row *row_for(const lw_entry *entry)
{
    static const struct row NONE;
    const char *name = entry->name + strlen("aclnn");
    name += strncmp(name, "Inplace", strlen("Inplace")) ? 0 : strlen("Inplace");
    for (const struct row *r = ROWS; r < ROWS + sizeof ROWS / sizeof *ROWS; r++)
        if (r->chips & lw_settings.chip && !strncmp(name, r->name, strlen(r->name)) &&
            !strcmp(name + strlen(r->name), "GetWorkspaceSize"))
            return r;
    return &NONE;
}

lw_dtypes lw_chip_lacks(const lw_call *call, int parameter)
{
    const struct row *r = row_for(call->entry);
    const unsigned role = call->entry->roles[parameter];
    const bool has_bf16 = lw_settings.chip != LW_910 || r->limits & BF16_ANYWHERE ||
                          (r->limits & BF16_OUT && !(role & LW_READ));
    return role & LW_TENSOR ? r->lacking | (has_bf16 ? 0 : LW_SET(BF16)) : 0;
}

static void check_format(const lw_call *call, unsigned limits, int parameter)
{
    const aclTensor *t = call->arguments[parameter].tensor, *first = call->arguments[0].tensor;
    const bool excused = limits & OR_NZ_C0 && t->format >= ACL_FORMAT_FRACTAL_NZ_C0_16;
    if (limits & PLAIN_ONLY && t->blocked && !excused)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has the blocked format %s; accepted on %s: ND and the other plain formats",
                  call->entry->names[parameter], lw_acl_format_text(t->format).text,
                  lw_settings.soc_name);
    if (limits & SAME_LABELS && t->format != first->format)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has format %s; accepted on %s: %s, the format of %s",
                  call->entry->names[parameter], lw_acl_format_text(t->format).text,
                  lw_settings.soc_name, lw_acl_format_text(first->format).text,
                  call->entry->names[0]);
}

void lw_check_chip(const lw_call *call)
{
    const struct row *r = row_for(call->entry);
    if (r->limits & ABSENT)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s does not have this operator",
                  lw_settings.soc_name);
    if (r->limits & NO_KERNEL)
        lw_log(LW_WARNING, "%s: CANN passes this call on %s, but registers no kernel for that chip",
               call->entry->name, lw_settings.soc_name);
    if (r->only_t)
        lw_has_common_dtype(call, r->only_t);
    if (r->limits & (CASTS_FROM_T | CASTS_FROM_SELF))
        lw_accepts(
            call, call->written,
            call->entry->out &
                lw_castable_from(r->limits & CASTS_FROM_T ? call->type : lw_dtype_at(call, 0)));
    for (int i = 0; r->limits & PLAIN_ONLY && i < call->entry->count; i++)
        check_format(call, r->limits, i);
}
