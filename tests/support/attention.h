/* FusedInferAttentionScoreV2, without its many parameters. */
#ifndef TESTS_ATTENTION_H
#define TESTS_ATTENTION_H

#include "support/entries.h"
#include "support/views.h"

/* A list owns its members, so it gets a handle of its own. */
static inline aclTensorList *list_of(const view *v)
{
    const view twin = view_into(v, v->shape, v->strides, v->offset);
    return aclCreateTensorList((const aclTensor *[]){twin.tensor}, 1);
}

/* Both phases. The bias may be NULL. */
static inline aclnnStatus attend(const view *query, const view *key, const view *value,
                                 const view *bias, double scale, const view *out)
{
    enum { HEADS = 24, SCALE, LAYOUT = 28, KEY_HEADS, OUT = 37 };
    const argument arguments[MOST_PARAMETERS] = {{query->tensor},
                                                 {list_of(key)},
                                                 {list_of(value)},
                                                 {bias ? bias->tensor : NULL},
                                                 [HEADS].integer = query->shape.dims[2],
                                                 [SCALE].number = scale,
                                                 [LAYOUT].string = "BSND",
                                                 [KEY_HEADS].integer = key->shape.dims[2],
                                                 [OUT].tensor = out->tensor};
    const aclnnStatus status =
        call_entry(entry_named("FusedInferAttentionScoreV2"), arguments, NULL);
    aclDestroyTensorList(arguments[1].tensor);
    aclDestroyTensorList(arguments[2].tensor);
    return status;
}

/* From -2 to 2. */
static inline void fill_moderately(generator *g, const view *v)
{
    for (int64_t i = 0; i < v->count; i++)
        put(v->type, element_at(v, v->shape, i), 0, (number){4 * random_unit(g) - 2, 0});
}

#endif
