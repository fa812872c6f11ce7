/* Rotary position embedding, and fused attention. */
#include <inttypes.h>

#include "aclnn/recipe.h"
#include "l0/solos.h"

typedef enum { HALF_SPLIT, INTERLEAVED, QUARTER_SPLIT, DEINTERLEAVED } rotary_mode;
enum { ITEM_AXIS = 3 };

/* Where the two members of each pair lie along the last axis. */
typedef struct {
    int64_t starts[2], step;
} pairing;

static bool accepts_rotation(const lw_call *call)
{
    if (!lw_is_within(call, 3, HALF_SPLIT, DEINTERLEAVED) || !lw_has_rank(call, 0, 4, 4) ||
        !lw_has_rank(call, 1, 4, 4) || !lw_has_shape_of(call, 2, 1) || !lw_has_shape_of(call, 4, 0))
        return false;
    const int64_t *dims = TENSOR(0)->dims, *table = TENSOR(1)->dims;
    const int64_t mode = INTEGER(3);
    const int unit = mode == QUARTER_SPLIT ? 4 : 2;
    if (dims[ITEM_AXIS] % unit)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "x has shape %s; accepted in mode %" PRId64
                  ": a last dimension that is a multiple of %d",
                  lw_shape_text_at(call, 0).text, mode, unit);
    for (int axis = 0; axis <= ITEM_AXIS; axis++)
        if (table[axis] != dims[axis] && (table[axis] != 1 || axis == ITEM_AXIS))
            lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                      "cos has shape %s; accepted: %s, the shape of x, with 1 on any axes but the "
                      "last",
                      lw_shape_text_at(call, 1).text, lw_shape_text_at(call, 0).text);
    return !call->e->status;
}

static int members_of(const lw_call *call, int parameter, pairing pairs, int member, int64_t count)
{
    return lw_slice(call->e, VALUE(parameter), ITEM_AXIS, pairs.starts[member], count, pairs.step);
}

static void rotate_pairs(const lw_call *call, int out, pairing from, pairing to, int64_t count)
{
    const int x[] = {members_of(call, 0, from, 0, count), members_of(call, 0, from, 1, count)};
    const int turned[] = {IN_TYPE(LW_F32, Neg, x[1]), x[0]};
    for (int member = 0; member < 2; member++) {
        const int cosines = members_of(call, 1, to, member, count),
                  sines = members_of(call, 2, to, member, count);
        const int y = IN_TYPE(LW_F32, MulAdd, x[member], cosines,
                              IN_TYPE(LW_F32, Mul, turned[member], sines));
        lw_write_slice(call->e, y, out, ITEM_AXIS, to.starts[member], count, to.step);
    }
}

static int rotary_embedding(lw_call *call)
{
    if (!accepts_rotation(call))
        return LW_NONE;
    const int64_t mode = INTEGER(3), length = TENSOR(0)->dims[ITEM_AXIS];
    const int64_t count = length / (mode == QUARTER_SPLIT ? 4 : 2);
    const int out = lw_open_output(call->e, TENSOR(4), lw_name_at(call, 4));
    for (int64_t start = 0; start < length; start += 2 * count) {
        const pairing neighbours = {{0, 1}, 2}, apart = {{start, start + count}, 1};
        const pairing to = mode == INTERLEAVED ? neighbours : apart;
        rotate_pairs(call, out, mode == DEINTERLEAVED ? neighbours : to, to, count);
    }
    return LW_NONE;
}

/* FusedInferAttentionScoreV2's parameters. */
enum {
    QUERY,
    KEY,
    VALUES,
    BIAS,
    HEAD_COUNT = 24,
    SCALE,
    LAYOUT = 28,
    KEY_HEAD_COUNT,
    SPARSE_MODE,
    INNER_PRECISE,
    ATTENTION = 37,
    LOG_SUM
};

/* Refuses by name each mode that is not implemented. */
static bool is_plain_attention(const lw_call *call)
{
    for (int i = BIAS + 1; i <= LOG_SUM; i++) {
        if (lw_role_at(call, i) & LW_OPTIONAL && call->arguments[i].pointer)
            lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                      "%s is given, but its mode is not implemented; accepted: NULL",
                      lw_name_at(call, i));
    }
    if (strcmp(call->arguments[LAYOUT].string, "BSND") != 0)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "inputLayout is \"%.32s\"; accepted: \"BSND\"",
                  call->arguments[LAYOUT].string);
    for (int i = SPARSE_MODE; i < ATTENTION; i++)
        lw_is_within(call, i, 0, i == INNER_PRECISE ? 3 : 0);
    for (int i = KEY; i <= VALUES; i++)
        if (MEMBERS(i) != 1)
            lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has %d members; accepted: 1",
                      i == KEY ? "key" : "value", MEMBERS(i));
    return !call->e->status;
}

/* A batch of 1 serves for any. */
static int64_t batch_for(const lw_call *call, int parameter)
{
    const aclTensor *t = TENSOR(parameter);
    return t->rank && t->dims[0] == 1 ? 1 : TENSOR(QUERY)->dims[0];
}

static bool accepts_heads(const lw_call *call)
{
    if (!lw_has_rank(call, QUERY, 4, 4) || !lw_has_rank(call, KEY, 4, 4))
        return false;
    const int64_t *query = TENSOR(QUERY)->dims, heads = query[2], keys = TENSOR(KEY)->dims[1];
    const int64_t named = INTEGER(KEY_HEAD_COUNT), key_heads = named ? named : heads;
    if (!lw_is_within(call, HEAD_COUNT, heads, heads))
        return false;
    if (named < 0 || (named && heads % named))
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "numKeyValueHeads is %" PRId64
                  "; accepted: 0, or a divisor of numHeads, %" PRId64,
                  named, heads);
    lw_has_shape(call, KEY, 4, (int64_t[]){batch_for(call, KEY), keys, key_heads, query[3]});
    lw_has_shape_of(call, VALUES, KEY);
    if (TENSOR(BIAS))
        lw_has_shape(call, BIAS, 4, (int64_t[]){batch_for(call, BIAS), heads, query[1], keys});
    return !call->e->status;
}

/* The solo's joint shape is [batch, token, key head, head of that group, key, item]. */
static int fused_attention(lw_call *call)
{
    aclOpExecutor *e = call->e;
    if (!is_plain_attention(call) || !accepts_heads(call))
        return LW_NONE;
    const int64_t *query = TENSOR(QUERY)->dims, *key = TENSOR(KEY)->dims;
    if (!TENSOR(QUERY)->count || !TENSOR(KEY)->count)
        return zeros_shaped(call, 4, query);

    const int64_t batch = query[0], tokens = query[1], groups = key[2], heads = query[2] / groups,
                  keys = key[1], items = query[3];
    const int heads_second[] = {0, 2, 1, 3};
    lw_solo_call solo = {
        .kind = LW_SOLO_Attention,
        .shape = lw_shape_number(e, (int64_t[]){batch, tokens, groups, heads, keys, items}, 6),
        .own_rank = 4,
        .own_axes = {5, 4, 3, 1},
        .arity = TENSOR(BIAS) ? 4 : 3,
        .result_count = 1,
        .results = {{call->type, 1U << 4}},
        .settings = {{.real = call->arguments[SCALE].number}}};
    solo.arguments[QUERY] =
        lw_reshape(e, VALUE(QUERY), 6, (int64_t[]){batch, tokens, groups, heads, 1, items});
    for (int i = KEY; i <= VALUES; i++)
        solo.arguments[i] =
            lw_add_axes(e, lw_permute(e, VALUE(i), heads_second), 1U << 1 | 1U << 3);
    if (TENSOR(BIAS))
        solo.arguments[BIAS] =
            lw_reshape(e, lw_permute(e, VALUE(BIAS), heads_second), 6,
                       (int64_t[]){TENSOR(BIAS)->dims[0], tokens, groups, heads, keys, 1});
    int result = LW_NONE;
    lw_record_solo(e, &solo, &result);
    return lw_reshape(e, result, 4, query);
}

#include "aclnn/expand.h"

#include "aclnn/families/attention.def"
