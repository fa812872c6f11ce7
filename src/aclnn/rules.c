/* The dtype rules of the entry points. */
#include <inttypes.h>

#include "aclnn/entry.h"

static lw_text accepted(const lw_call *call)
{
    return call->e->watched & LW_WATCH_SOC ? lw_format("accepted on %s", lw_settings.soc_name)
                                           : lw_format("accepted");
}

__attribute__((cold, noinline)) static void refuse_dtype(const lw_call *call, int parameter,
                                                         lw_dtypes set)
{
    const lw_argument *a = &call->arguments[parameter];
    aclDataType given =
        lw_role_at(call, parameter) & LW_TENSOR ? a->tensor->acl_type : a->scalar->acl_type;
    const bool takes_int4 = lw_role_at(call, parameter) & LW_MAY_BE_INT4;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has dtype %s; %s: %s%s",
              lw_name_at(call, parameter), lw_acl_dtype_text(given).text, accepted(call).text,
              set ? lw_dtypes_text(set).text : "none, with inputs of these dtypes",
              takes_int4 ? ", INT4" : "");
}

/* Inline within this file, which every call with a recipe passes through. */
inline bool lw_accepts(const lw_call *call, int parameter, lw_dtypes set)
{
    if (call->e->watched & LW_WATCH_SOC)
        set &= ~lw_chip_lacks(call, parameter);
    if (lw_is(lw_dtype_at(call, parameter), set))
        return true;
    if (lw_role_at(call, parameter) & LW_MAY_BE_INT4 &&
        call->arguments[parameter].tensor->acl_type == ACL_INT4)
        return true;
    refuse_dtype(call, parameter, set);
    return false;
}

static bool takes_part(const lw_call *call, int i)
{
    return lw_role_at(call, i) & LW_PROMOTED && call->arguments[i].tensor;
}

static bool is_weak(const lw_call *call, int i)
{
    const lw_entry *entry = call->entry;
    if (entry->parameters[i].role & LW_SCALAR_HANDLE)
        return !(entry->options & STRONG_SCALAR);
    /* These entries have two inputs, which come first. */
    return entry->options & WEAK_RANK_0 && call->arguments[i].tensor->rank == 0 &&
           call->arguments[1 - i].tensor->rank > 0;
}

static lw_dtype joined(const lw_call *call, lw_dtype type, int i)
{
    lw_dtype own = lw_dtype_at(call, i);
    if (!is_weak(call, i))
        return lw_promote(type, own);
    lw_dtype joint = lw_promote_weakly(type, own);
    bool keeps_own = call->entry->options & (STRONG_FLOAT | WEAK_RANK_0) &&
                     !lw_is(type, LW_FLOATS) && lw_is(joint, LW_FLOATS);
    return keeps_own ? own : joint;
}

/* The tensors first; then the scalars, which yield to them. With `alike`, the tensors must agree. */
static lw_dtype common_dtype(const lw_call *call, bool alike)
{
    lw_dtype type = LW_NO_DTYPE;
    for (int weak = 0; weak < 2 - alike; weak++) {
        for (int i = 0; i < call->entry->count; i++) {
            if (!takes_part(call, i) || is_weak(call, i) != weak)
                continue;
            if (alike && type != LW_NO_DTYPE && !lw_accepts(call, i, 1U << type))
                return type;
            lw_dtype joint = type == LW_NO_DTYPE ? lw_dtype_at(call, i) : joined(call, type, i);
            if (joint == LW_NO_DTYPE) {
                lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                          "%s has dtype %s, which has no common dtype with %s", lw_name_at(call, i),
                          lw_dtype_name(lw_dtype_at(call, i)), lw_dtype_name(type));
                return type;
            }
            type = joint;
        }
    }
    return type;
}

static lw_dtype floated(lw_dtype type) { return lw_precision_for(type, type); }

static lw_text named_text(int64_t named)
{
    return named == (int32_t)named ? lw_acl_dtype_text((aclDataType)named)
                                   : lw_format("%" PRId64, named);
}

/* What the entry's DTYPE parameter names, which must be in the set. */
static lw_dtype named_dtype(const lw_call *call, lw_dtypes set)
{
    const int i = lw_find_role(call->entry, LW_NAMES_DTYPE);
    const int64_t named = call->arguments[i].integer;
    for (lw_dtype type = 0; type < LW_DTYPES; type++)
        if (lw_is(type, set) && named == lw_dtype_to_acl(type))
            return type;
    lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s is %s; accepted: %s", lw_name_at(call, i),
              named_text(named).text, lw_dtypes_text(set).text);
    return LW_NO_DTYPE;
}

/* A DTYPE parameter, if the entry has one, must name the output's dtype. */
static void check_names_output(const lw_call *call)
{
    const int i = lw_find_role(call->entry, LW_NAMES_DTYPE);
    if (i == LW_NONE)
        return;
    const int64_t named = call->arguments[i].integer;
    const bool absent = lw_role_at(call, i) & LW_OPTIONAL && named == ACL_DT_UNDEFINED;
    if (!absent && named != lw_dtype_to_acl(call->out_type))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s is %s; accepted: %s, the dtype of %s",
                  lw_name_at(call, i), named_text(named).text, lw_dtype_name(call->out_type),
                  lw_name_at(call, call->written));
}

/* Sets T, and returns what the rule allows the output to be. */
static lw_dtypes follow_rule(lw_call *call)
{
    lw_rule rule = call->entry->rule;
    if (rule == LW_RULE_LOGICAL || rule == LW_RULE_CONVERT) {
        call->type = rule == LW_RULE_LOGICAL ? LW_BOOL : call->out_type;
        return LW_ALL;
    }
    if (rule == LW_RULE_FLOAT_ANY) { /* the two inputs need have no common dtype */
        lw_dtype first = lw_precision_for(lw_dtype_at(call, 0), call->out_type);
        call->type = lw_promote(first, lw_precision_for(lw_dtype_at(call, 1), call->out_type));
        return LW_ALL;
    }
    lw_dtype type = call->type = common_dtype(
        call, rule != LW_RULE_PROMOTE && rule != LW_RULE_PROMOTE_FLOAT && rule != LW_RULE_COMPARE);
    switch (rule) {
    case LW_RULE_FLOAT: call->type = lw_precision_for(type, call->out_type); return LW_ALL;
    case LW_RULE_FLOAT_CAST:
        call->type = lw_precision_for(
            type == LW_I64 && call->entry->options & I64_IN_F64 ? LW_F64 : type, call->out_type);
        return lw_castable_from(type);
    case LW_RULE_FLOAT_EXACT: call->type = floated(type); return 1U << call->type;
    case LW_RULE_SAME: return 1U << type;
    case LW_RULE_PROMOTE_FLOAT:
        call->type = lw_is_function(call->entry->op) && lw_is(call->out_type, LW_FLOATS)
                         ? lw_precision_for(type, call->out_type)
                         : floated(type);
        return call->entry->options & ANY_OUT ? LW_ALL : lw_castable_from(call->type);
    case LW_RULE_PROMOTE: return call->entry->options & ANY_OUT ? LW_ALL : lw_castable_from(type);
    case LW_RULE_NAMED:
        call->type = named_dtype(call, call->entry->in & lw_castable_from(type));
        return lw_castable_from(call->type);
    case LW_RULE_TO_REAL: return 1U << lw_part_of(type);
    case LW_RULE_TO_COMPLEX:
        return lw_is(type, LW_HALVES) ? 0 : 1U << lw_result_of(LW_BY_TO_COMPLEX, type);
    default: return LW_ALL;
    }
}

bool lw_has_common_dtype(const lw_call *call, lw_dtypes set)
{
    if (!lw_is(call->type, set))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "the inputs have the common dtype %s; %s: %s",
                  lw_dtype_name(call->type), accepted(call).text, lw_dtypes_text(set).text);
    return lw_is(call->type, set);
}

static lw_dtypes listed_for(const lw_entry *entry, int parameter)
{
    const unsigned role = entry->parameters[parameter].role;
    if (entry->parameters[parameter].dtypes)
        return entry->parameters[parameter].dtypes;
    if (role & LW_SINGLE)
        return LW_ALL & ~LW_COMPLEXES;
    if (role & LW_SCALAR_HANDLE)
        return entry->options & SCALAR_LISTED ? entry->in : LW_ALL;
    if (role & LW_UNLISTED)
        return LW_ALL;
    return role & LW_WRITTEN ? entry->out : entry->in;
}

__attribute__((cold, noinline)) static void check_against_chip(const lw_call *call)
{
    lw_check_chip(call);
    const lw_dtypes common = lw_chip_computes_in(call->entry);
    if (common != LW_ALL)
        lw_has_common_dtype(call, common);
    for (int i = call->written; i < call->entry->count; i++) {
        const lw_dtypes written = lw_chip_writes(call, i);
        if (written != LW_ALL)
            lw_accepts(call, i, written);
    }
}

aclnnStatus lw_settle_dtypes(lw_call *call)
{
    const lw_entry *entry = call->entry;
    const lw_dtypes extra = call->e->watched & LW_WATCH_SOC ? lw_chip_adds(entry) : 0;
    for (int i = 0; i < entry->count; i++) {
        const bool given =
            entry->parameters[i].role & (LW_TENSOR | LW_SCALAR_HANDLE) && call->arguments[i].tensor;
        if (given && !lw_accepts(call, i, listed_for(entry, i) | extra))
            return call->e->status;
    }
    lw_dtypes outputs = (entry->out | extra) & follow_rule(call);
    if (entry->options & EXACT_OUT)
        outputs &= 1U << call->type;
    if (entry->options & ELSE_F32 && !outputs)
        outputs = LW_SET(F32);
    for (int i = call->written; i < entry->count; i++) {
        const lw_parameter *p = &entry->parameters[i];
        if (p->role & LW_WRITTEN && !p->dtypes && call->arguments[i].tensor)
            lw_accepts(call, i, outputs);
    }
    if (entry->rule == LW_RULE_CONVERT)
        check_names_output(call);
    if (entry->options & T_LISTED)
        lw_has_common_dtype(call, entry->in);
    if (call->e->watched & LW_WATCH_SOC && !call->e->status)
        check_against_chip(call);
    /* Into an output of T itself, L0 already computes in f32 and rounds once. */
    if (entry->options & F32_SCALAR && lw_is(call->type, LW_HALVES) && call->out_type != call->type)
        call->type = LW_F32;
    return call->e->status;
}
