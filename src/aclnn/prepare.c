/* Phase one: check the arguments against the entry's row, and record the operation. */
#include <inttypes.h>

#include "aclnn/entry.h"

enum { MAX_RANK = 8 };

#define REFUSE(...) LW_FAIL(ACLNN_ERR_PARAM_INVALID, entry->name, __VA_ARGS__)

static aclnnStatus check_tensor(const lw_entry *entry, const char *name, const aclTensor *t,
                                lw_dtypes accepted)
{
    if (!lw_is(t->type, accepted))
        return REFUSE("%s has dtype %s; accepted: %s", name, lw_acl_dtype_text(t->acl_type).text,
                      lw_dtypes_text(accepted).text);
    if (t->rank > MAX_RANK)
        return REFUSE("%s has rank %" PRIu64 "; accepted: 0 to %d", name, t->rank, MAX_RANK);
    if (t->blocked && entry->options & NO_BLOCKED)
        return REFUSE("%s has the blocked format %d; accepted: ND and the other plain formats",
                      name, t->format);
    return ACLNN_SUCCESS;
}

/* The highest precision among the input's, the output's and, for integers and bool, f32. */
static lw_dtype precision_for(lw_dtype in, lw_dtype out)
{
    if (in == out)
        return in;
    bool wide = lw_part_of(in) == LW_F64 || lw_part_of(out) == LW_F64;
    return lw_is(in, LW_COMPLEXES) ? (wide ? LW_C128 : LW_C64) : wide ? LW_F64 : LW_F32;
}

aclnnStatus lw_prepare(const lw_entry *entry, const lw_argument *arguments, uint64_t *workspaceSize,
                       aclOpExecutor **executor)
{
    LW_NEED_IN(entry->name, ACLNN_ERR_PARAM_NULLPTR, workspaceSize);
    LW_NEED_IN(entry->name, ACLNN_ERR_PARAM_NULLPTR, executor);
    for (int i = 0; i < entry->count; i++)
        if (!arguments[i].tensor)
            return LW_FAIL(ACLNN_ERR_PARAM_NULLPTR, entry->name, "%s is NULL",
                           entry->parameters[i].name);

    const aclTensor *first = arguments[0].tensor, *out = arguments[entry->count - 1].tensor;
    const char *out_name = entry->parameters[entry->count - 1].name;
    for (int i = 0; i < entry->count; i++) {
        const aclTensor *t = arguments[i].tensor;
        const char *name = entry->parameters[i].name;
        lw_dtypes accepted = entry->parameters[i].role & LW_WRITTEN ? entry->out : entry->in;
        if (i && entry->rule == LW_RULE_SAME)
            accepted = 1U << first->type;
        else if (i && entry->rule == LW_RULE_FLOAT_EXACT)
            accepted = 1U << (lw_is(first->type, LW_FLOATS) ? first->type : LW_F32);
        else if (i && entry->rule == LW_RULE_FLOAT_CAST && lw_is(first->type, LW_COMPLEXES))
            accepted &= LW_COMPLEXES;
        LW_TRY(check_tensor(entry, name, t, accepted));
        bool same = t->rank == first->rank;
        for (uint64_t axis = 0; same && axis < t->rank; axis++)
            same = t->dims[axis] == first->dims[axis];
        if (!same)
            return REFUSE("%s has shape %s; accepted: %s, the shape of %s", name,
                          lw_shape_text(t->dims, t->rank).text,
                          lw_shape_text(first->dims, first->rank).text, entry->parameters[0].name);
    }

    aclOpExecutor *e = NULL;
    LW_TRY(lw_begin(entry->name, &e));
    int values[LW_MAX_PARAMETERS];
    for (int i = 0; i < entry->count && entry->parameters[i].role & LW_READ; i++)
        values[i] = lw_read(e, arguments[i].tensor, entry->parameters[i].name);
    lw_write(e, lw_apply(e, entry->op, precision_for(first->type, out->type), out->type, values),
             out, out_name, false);
    return lw_finish(e, workspaceSize, executor);
}
