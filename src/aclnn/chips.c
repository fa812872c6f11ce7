/* LANEWISE_SOC: where each family of chips departs from entries.def. */
#include <inttypes.h>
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
    BF16_ANYWHERE = 1 << 8,
    EXACT_RANK = 1 << 9, /* LONE_OUT does not hold */
    OUTPUTS_IN_T = 1 << 10,
    FEW_ROTATIONS = 1 << 11
};

/* Each covers the in-place entry too. */
static const struct departure {
    const char *name;
    unsigned chips, limits;
    lw_dtypes lacking, extra; /* input dtypes, against the entry's list */
    lw_dtypes only_t;         /* if not 0, what T may be */
} DEPARTURES[] = {
    {"Sin", LW_910, .limits = BF16_OUT},
    {"Acosh", LW_910, .limits = BF16_OUT},
    {"Acosh", LW_950, .limits = PLAIN_ONLY | OR_NZ_C0},
    {"AsinWithAgent", LW_910 | LW_950, .limits = NO_KERNEL},
    {"AtanGrad", LW_910, .limits = BF16_ANYWHERE | NO_KERNEL},
    {"AcosGradV2", LW_910 | LW_950, .limits = ABSENT},
    {"CastV3", OLDER | LW_950, .limits = ABSENT},
    {"Square", OLDER, .limits = ABSENT},
    {"Trunc", OLDER, .lacking = LW_INTEGERS},
    {"Gcd", OLDER, .only_t = LW_ALL & ~(LW_SET(BOOL) | LW_SET(U8) | LW_SET(I8))},
    {"RemainderTensorTensor", LW_950, .limits = EXACT_RANK},
    {"RemainderScalarTensor", LW_950, .only_t = LW_REALS | LW_SET(I32) | LW_SET(I64)},
    {"BitwiseNot", LW_910B, .lacking = LW_WIDE_UNSIGNED},
    {"EqTensor", LW_910, .extra = LW_SET(U32)},
    {"EqTensor", LW_910B, .lacking = LW_SET(U64)},
    {"Real", LW_910, .lacking = LW_SET(C128)},
    {"Real", LW_950, .limits = PLAIN_ONLY, .lacking = LW_SET(C128)},
    {"Cosh", LW_950, .limits = PLAIN_ONLY},
    {"Asinh", LW_950, .limits = PLAIN_ONLY},
    {"LogAddExp", LW_950, .limits = PLAIN_ONLY | SAME_LABELS},
    {"LogAddExp2", LW_950, .limits = PLAIN_ONLY | SAME_LABELS},
    {"Complex", LW_950, .limits = PLAIN_ONLY | SAME_LABELS},
    {"Polar", LW_950, .limits = PLAIN_ONLY | SAME_LABELS},
    {"Mul", LW_910B, .limits = CASTS_FROM_T},
    {"Clamp", LW_910B, .limits = CASTS_FROM_SELF},
    {"ClampMin", LW_910B, .limits = CASTS_FROM_SELF},
    {"ClampMax", LW_910B, .limits = CASTS_FROM_SELF},
    {"ThresholdBackward", OLDER, .lacking = LW_SET(I64)},
    {"ReduceNansum", LW_950, .lacking = LW_ALL & ~LW_REALS},
    {"ReduceLogSum", LW_910B, .lacking = LW_SET(BF16)},
    {"MaxDim", OLDER, .lacking = LW_SET(I32)},
    {"MinDim", OLDER, .lacking = LW_SET(I32)},
    {"ArgMax", OLDER, .lacking = LW_SET(U16)},
    {"VarMean", LW_910B, .lacking = LW_SET(BF16)},
    {"StdMeanCorrection", LW_910B, .limits = OUTPUTS_IN_T},
    {"BatchNormStats", LW_910B, .lacking = LW_SET(BF16)},
    {"MaxN", OLDER, .lacking = LW_SET(U8)},
    {"MinN", OLDER, .lacking = LW_SET(U8)},
    {"Roll", OLDER, .lacking = LW_SET(C64)},
    {"RepeatInterleaveIntWithDim", OLDER, .lacking = LW_WIDE_UNSIGNED},
    {"StridedSlice", OLDER, .limits = ABSENT},
    {"Im2col", OLDER, .lacking = LW_ALL & ~(LW_HALVES | LW_SET(F32))},
    {"MaxPool", OLDER, .lacking = LW_ALL & ~(LW_SET(F16) | LW_SET(F32))},
    {"Random", LW_950, .only_t = LW_ALL & ~LW_COMPLEXES},
    {"RandomTensor", LW_950, .only_t = LW_ALL & ~LW_COMPLEXES},
    {"Bernoulli", OLDER, .only_t = LW_ALL & ~LW_WIDE_UNSIGNED},
    {"Dropout", LW_950, .lacking = LW_SET(BF16)},
    {"DropoutV3Grad", OLDER, .limits = ABSENT},
    {"Tril", OLDER, .lacking = LW_SET(C64)},
    {"Triu", OLDER, .lacking = LW_SET(C64)},
    {"OneHot", OLDER, .lacking = LW_SET(U8) | LW_SET(I8)},
    {"Sort", OLDER, .lacking = LW_WIDE_UNSIGNED},
    {"Ger", OLDER, .lacking = LW_SET(BF16)},
    {"RotaryPositionEmbedding", LW_910B, .limits = FEW_ROTATIONS},
};

static const struct departure *departure_for(const lw_entry *entry)
{
    static const struct departure NONE;
    const char *name = entry->name + strlen("aclnn");
    name += strncmp(name, "Inplace", strlen("Inplace")) ? 0 : strlen("Inplace");
    for (const struct departure *d = DEPARTURES;
         d < DEPARTURES + sizeof DEPARTURES / sizeof *DEPARTURES; d++)
        if (d->chips & lw_settings.chip && !strncmp(name, d->name, strlen(d->name)) &&
            !strcmp(name + strlen(d->name), "GetWorkspaceSize"))
            return d;
    return &NONE;
}

lw_dtypes lw_chip_lacks(const lw_call *call, int parameter)
{
    const struct departure *d = departure_for(call->entry);
    const unsigned role = lw_role_at(call, parameter);
    const bool has_bf16 = lw_settings.chip != LW_910 || d->limits & BF16_ANYWHERE ||
                          (d->limits & BF16_OUT && !(role & LW_READ));
    lw_dtypes lacking = role & LW_READ ? d->lacking : 0;
    if (role & LW_TENSOR && !has_bf16)
        lacking |= LW_SET(BF16);
    return lacking;
}

lw_dtypes lw_chip_adds(const lw_entry *entry) { return departure_for(entry)->extra; }

lw_dtypes lw_chip_computes_in(const lw_entry *entry)
{
    const lw_dtypes only_t = departure_for(entry)->only_t;
    return only_t ? only_t & entry->in : LW_ALL;
}

lw_dtypes lw_chip_writes(const lw_call *call, int output)
{
    const unsigned limits = departure_for(call->entry)->limits;
    if (limits & OUTPUTS_IN_T)
        return 1U << call->type;
    if (output != call->written || !(limits & (CASTS_FROM_T | CASTS_FROM_SELF)))
        return LW_ALL;
    const lw_dtype source = limits & CASTS_FROM_T ? call->type : lw_dtype_at(call, 0);
    return call->entry->out & lw_castable_from(source);
}

/* Of an entry with two input tensors. */
static void check_rank(const lw_call *call)
{
    const aclTensor *a = call->arguments[0].tensor, *b = call->arguments[1].tensor,
                    *out = call->arguments[call->written].tensor;
    const uint64_t rank = a->rank > b->rank ? a->rank : b->rank;
    if (out->rank != rank)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has shape %s; accepted on %s: rank %d, as the inputs broadcast to",
                  lw_name_at(call, call->written), lw_shape_text(out->dims, out->rank).text,
                  lw_settings.soc_name, (int)rank);
}

/* Of RotaryPositionEmbedding. */
static void check_rotation(const lw_call *call)
{
    enum { LAST_MODE = 1, TOO_LONG = 896 };
    const aclTensor *x = call->arguments[0].tensor;
    const int64_t mode = call->arguments[3].integer;
    if (mode > LAST_MODE || (x->rank && x->dims[x->rank - 1] >= TOO_LONG))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "mode is %" PRId64
                  " and x has shape %s; accepted on %s: modes 0 and 1, and a last "
                  "dimension below %d",
                  mode, lw_shape_text(x->dims, x->rank).text, lw_settings.soc_name, TOO_LONG);
}

static void check_format(const lw_call *call, unsigned limits, int parameter)
{
    const aclTensor *t = call->arguments[parameter].tensor, *first = call->arguments[0].tensor;
    const bool excused = limits & OR_NZ_C0 && t->format >= ACL_FORMAT_FRACTAL_NZ_C0_16;
    if (limits & PLAIN_ONLY && t->blocked && !excused)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has the blocked format %s; accepted on %s: ND and the other plain formats",
                  lw_name_at(call, parameter), lw_acl_format_text(t->format).text,
                  lw_settings.soc_name);
    if (limits & SAME_LABELS && t->format != first->format)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s has format %s; accepted on %s: %s, the format of %s",
                  lw_name_at(call, parameter), lw_acl_format_text(t->format).text,
                  lw_settings.soc_name, lw_acl_format_text(first->format).text,
                  lw_name_at(call, 0));
}

void lw_check_chip(const lw_call *call)
{
    const struct departure *d = departure_for(call->entry);
    if (d->limits & ABSENT)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s does not have this operator",
                  lw_settings.soc_name);
    if (d->limits & NO_KERNEL)
        lw_log(LW_WARNING, "%s: CANN passes this call on %s, but registers no kernel for that chip",
               call->entry->name, lw_settings.soc_name);
    if (d->limits & EXACT_RANK)
        check_rank(call);
    if (d->limits & FEW_ROTATIONS)
        check_rotation(call);
    for (int i = 0; d->limits & PLAIN_ONLY && i < call->entry->count; i++)
        check_format(call, d->limits, i);
}
