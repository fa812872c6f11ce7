/* Convolution, and the cross-entropy loss. */
#include <inttypes.h>

#include "aclnn/recipe.h"
#include "l0/pads.h"
#include "l0/solos.h"

enum {
    INPUT,
    WEIGHT,
    BIAS,
    STRIDE,
    PADDING,
    DILATION,
    TRANSPOSED,
    OUTPUT_PADDING,
    GROUPS,
    OUTPUT,
    MATH_TYPE
};

/* Every convolution is computed with three spatial axes. Those that it lacks come first, with length 1. */
enum { SPACES = 3 };

typedef struct {
    int64_t in, out, taps, stride, dilation;
    int64_t before, after; /* the padding */
} spatial_axis;

typedef struct {
    int64_t batch, groups, channels, filters; /* the last two are those of one group */
    spatial_axis axes[SPACES];
} geometry;

/* The items of an array with one for each spatial axis or, if it `may_pair`, two. NULL if it is refused. */
static const int64_t *items_of(const lw_call *call, int parameter, int least, bool may_pair,
                               bool *pairs)
{
    const uint64_t spaces = TENSOR(INPUT)->rank - 2;
    uint64_t count = 0;
    const int64_t *items = lw_items_of(call->arguments[parameter].array, &count);
    *pairs = may_pair && count == 2 * spaces;
    bool is_valid = count == spaces || *pairs;
    for (uint64_t i = 0; is_valid && i < count; i++)
        is_valid = items[i] >= least && items[i] <= INT32_MAX;
    if (!is_valid)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "%s is %s; accepted: %s for each of %d spatial axes, from %d to %d",
                  lw_name_at(call, parameter), lw_array_text_at(call, parameter).text,
                  may_pair ? "one value or two" : "one value", (int)spaces, least, INT32_MAX);
    return is_valid ? items : NULL;
}

/* The length of the output, or 0 if there is none that an int64_t holds. */
static int64_t output_length(const spatial_axis *a, bool transposed)
{
    const __int128_t span = (__int128_t)a->dilation * (a->taps - 1) + 1,
                     padding = a->before + a->after;
    __int128_t length = ((__int128_t)a->in - 1) * a->stride + span - padding;
    if (!transposed)
        length = a->in + padding < span ? 0 : (a->in + padding - span) / a->stride + 1;
    return length > 0 && length < INT64_MAX ? (int64_t)length : 0;
}

static bool read_axes(const lw_call *call, geometry *g)
{
    const bool transposed = INTEGER(TRANSPOSED);
    const int spaces = (int)TENSOR(INPUT)->rank - 2;
    bool pairs = false;
    const int64_t *strides = items_of(call, STRIDE, 1, false, &pairs),
                  *dilations = items_of(call, DILATION, 1, false, &pairs),
                  *extras = transposed ? items_of(call, OUTPUT_PADDING, 0, false, &pairs) : NULL,
                  *pads = items_of(call, PADDING, 0, spaces == 2 || (spaces == 1 && !transposed),
                                   &pairs);
    if (!strides || !dilations || !pads || call->e->status)
        return false;
    for (int i = 0; i < SPACES; i++)
        g->axes[i] = (spatial_axis){.in = 1, .out = 1, .taps = 1, .stride = 1, .dilation = 1};
    for (ptrdiff_t i = 0; i < spaces; i++) {
        const int64_t extra = extras ? extras[i] : 0;
        if (extra >= strides[i] && extra >= dilations[i])
            lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                      "outputPadding is %s; accepted: less than the stride or the dilation",
                      lw_array_text_at(call, OUTPUT_PADDING).text);
        spatial_axis *a = &g->axes[SPACES - spaces + i];
        *a = (spatial_axis){.in = TENSOR(INPUT)->dims[2 + i],
                            .taps = TENSOR(WEIGHT)->dims[2 + i],
                            .stride = strides[i],
                            .dilation = dilations[i],
                            .before = pads[pairs ? 2 * i : i],
                            .after = pads[pairs ? 2 * i + 1 : i] - extra};
        a->out = output_length(a, transposed);
        if (!a->taps)
            lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                      "weight has shape %s; accepted: spatial axes that are not empty",
                      lw_shape_text_at(call, WEIGHT).text);
        if (!a->out)
            lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                      "input has shape %s, which with this weight, padding and dilation gives no "
                      "output along axis %d",
                      lw_shape_text_at(call, INPUT).text, (int)i + 2);
    }
    return !call->e->status;
}

static bool read_channels(const lw_call *call, geometry *g)
{
    const bool transposed = INTEGER(TRANSPOSED);
    const int64_t *weight = TENSOR(WEIGHT)->dims, channels = TENSOR(INPUT)->dims[1];
    if (!lw_is_within(call, GROUPS, 1, INT32_MAX))
        return false;
    g->batch = TENSOR(INPUT)->dims[0];
    g->groups = INTEGER(GROUPS);
    g->channels = transposed ? weight[0] / g->groups : weight[1];
    g->filters = transposed ? weight[1] : weight[0] / g->groups;
    if (weight[0] % g->groups || channels % g->groups || g->channels != channels / g->groups ||
        g->filters > INT64_MAX / g->groups)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID,
                  "weight has shape %s; accepted for %" PRId64 " channels in %" PRId64
                  " groups: %s, with Cin and Cout multiples of groups",
                  lw_shape_text_at(call, WEIGHT).text, channels, g->groups,
                  transposed ? "[Cin, Cout / groups, ...]" : "[Cout, Cin / groups, ...]");
    return !call->e->status;
}

/* Another label would put the channels elsewhere. */
static void check_format(const lw_call *call, int parameter)
{
    const uint64_t rank = TENSOR(INPUT)->rank;
    const aclFormat given = TENSOR(parameter)->format, wanted = rank == 3   ? ACL_FORMAT_NCL
                                                                : rank == 4 ? ACL_FORMAT_NCHW
                                                                            : ACL_FORMAT_NCDHW;
    if (given != wanted && given != ACL_FORMAT_ND)
        lw_refuse(call->e, ACLNN_ERR_PARAM_INVALID, "%s has format %s; accepted: %s and ND",
                  lw_name_at(call, parameter), lw_acl_format_text(given).text,
                  lw_acl_format_text(wanted).text);
}

static bool read_geometry(const lw_call *call, geometry *g)
{
    const int rank = (int)TENSOR(INPUT)->rank;
    if (!lw_has_rank(call, INPUT, 3, 2 + SPACES) || !lw_has_rank(call, WEIGHT, rank, rank) ||
        !lw_is_within(call, MATH_TYPE, 0, LW_LAST_MATH_TYPE) || !read_channels(call, g) ||
        !read_axes(call, g))
        return false;
    int64_t out[2 + SPACES] = {g->batch, g->groups * g->filters};
    for (int axis = 2; axis < rank; axis++)
        out[axis] = g->axes[SPACES - rank + axis].out;
    if (TENSOR(BIAS))
        lw_has_shape(call, BIAS, 1, &out[1]);
    lw_has_shape(call, OUTPUT, rank, out);
    check_format(call, INPUT);
    check_format(call, WEIGHT);
    check_format(call, OUTPUT);
    return !call->e->status;
}

/* x [batch, groups, channels, in...] and weights of [groups, filters, channels, taps...] elements give
 * [batch, groups, filters, out...]. A negative padding cuts x. */
static int correlate(const lw_call *call, const geometry *g, int x, int weights, lw_dtype type)
{
    enum { FILTER = 2, CHANNEL, PLACE, TAP = PLACE + SPACES, RANK = TAP + SPACES };
    aclOpExecutor *e = call->e;
    const spatial_axis *a = g->axes;
    x = lw_add_axes(e, x, 1U << FILTER);
    lw_patch patches[SPACES];
    for (int i = 0; i < SPACES; i++) {
        x = lw_pad(e, x, PLACE + i, (lw_margins){a[i].before, a[i].after}, whole(call, 0));
        patches[i] = (lw_patch){a[i].taps, a[i].stride, a[i].dilation};
    }
    if (!lw_is_padded_within_reason(call, x))
        return LW_NONE;
    x = lw_unfold(e, x, PLACE, SPACES, patches);
    weights = lw_reshape(
        e, weights, RANK - 1,
        (int64_t[]){g->groups, g->filters, g->channels, 1, 1, 1, a[0].taps, a[1].taps, a[2].taps});
    const lw_axes summed = 1U << CHANNEL | 7U << TAP;
    const int64_t joint[RANK] = {g->batch, g->groups, g->filters, g->channels, a[0].out,
                                 a[1].out, a[2].out,  a[0].taps,  a[1].taps,   a[2].taps};
    const lw_solo_call solo = {
        .kind = LW_SOLO_Correlate,
        .shape = lw_shape_number(e, joint, RANK),
        .own_rank = 8,
        .own_axes = {FILTER, TAP + 2, TAP + 1, TAP, CHANNEL, PLACE + 2, PLACE + 1, PLACE},
        .arity = 2,
        .arguments = {weights, x},
        .result_count = 1,
        .results = {{type, summed}}};
    int y = LW_NONE;
    lw_record_solo(e, &solo, &y);
    return lw_drop_axes(e, y, summed);
}

/* Puts step - 1 zeros after each element. */
static int spread_out(const lw_call *call, int x, int axis, int64_t step)
{
    aclOpExecutor *e = call->e;
    if (e->status || step == 1)
        return x;
    lw_shape shape = *lw_shape_of(e, x);
    shape.dims[axis] *= step;
    x = lw_pad(e, lw_add_axes(e, x, 2U << axis), axis + 1, (lw_margins){0, step - 1},
               whole(call, 0));
    return lw_reshape(e, x, shape.rank, shape.dims);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The adjoint is a correlation of x, spread out by the stride, with the weights reversed. Where some
 * number of *phases* divides both the stride and the taps, output i needs only the taps that equal i
 * modulo that number. Each phase is then a filter of its own, and x is spread out so much less. */
static int correlate_transposed(const lw_call *call, const geometry *given, int x, int weights,
                                lw_dtype type)
{
    enum { SPACE = 3, SPLIT_RANK = SPACE + 2 * SPACES };
    aclOpExecutor *e = call->e;
    geometry g = *given;
    int64_t phases[SPACES], split[SPLIT_RANK] = {g.groups, g.channels, g.filters},
                            by_phase[SPLIT_RANK] = {g.batch, g.groups, g.filters},
                            merged[SPACE + SPACES] = {g.batch, g.groups, g.filters};
    for (int i = 0; i < SPACES; i++) {
        const spatial_axis *from = &given->axes[i];
        spatial_axis *a = &g.axes[i];
        phases[i] = from->dilation == 1 ? common_divisor(from->stride, from->taps) : 1;
        const int64_t first = from->before / phases[i],
                      end = (from->before + from->out - 1) / phases[i] + 1;
        x = spread_out(call, x, SPACE + i, from->stride / phases[i]);
        a->in *= from->stride / phases[i];
        a->out = end - first;
        a->taps /= phases[i];
        a->stride = 1;
        const int64_t reach = (a->taps - 1) * a->dilation;
        a->before = reach - first < -a->in ? -a->in : reach - first; /* beyond x, all is zeros */
        a->after = a->out + reach - a->in - a->before;
        g.filters *= phases[i];
        split[SPACE + 2 * i] = a->taps;
        split[SPACE + 2 * i + 1] = by_phase[SPACE + i] = phases[i];
        by_phase[SPACE + SPACES + i] = a->out;
        merged[SPACE + i] = a->out * phases[i];
    }
    weights = lw_reshape(e, weights, SPLIT_RANK, split);
    for (int i = 0; i < SPACES; i++)
        weights = lw_slice(e, weights, SPACE + 2 * i, g.axes[i].taps - 1, g.axes[i].taps, -1);
    weights = lw_permute(e, weights, (int[]){0, 2, 4, 6, 8, 1, 3, 5, 7});

    int y = lw_reshape(e, correlate(call, &g, x, weights, type), SPLIT_RANK, by_phase);
    y = lw_reshape(e, lw_permute(e, y, (int[]){0, 1, 2, 6, 3, 7, 4, 8, 5}), SPACE + SPACES, merged);
    for (int i = 0; i < SPACES; i++)
        y = lw_cut(e, y, SPACE + i, given->axes[i].before % phases[i], given->axes[i].out);
    return y;
}

static int convolution(lw_call *call)
{
    aclOpExecutor *e = call->e;
    geometry g;
    if (!read_geometry(call, &g))
        return LW_NONE;
    const aclTensor *out = TENSOR(OUTPUT);
    const int rank = (int)out->rank;
    int y = zeros_shaped(call, rank, out->dims);
    if (out->count && TENSOR(INPUT)->count) {
        const lw_dtype type = TENSOR(BIAS) ? LW_F32 : call->out_type;
        const int x = lw_reshape(
            e, VALUE(INPUT), 3 + SPACES,
            (int64_t[]){g.batch, g.groups, g.channels, g.axes[0].in, g.axes[1].in, g.axes[2].in});
        y = INTEGER(TRANSPOSED) ? correlate_transposed(call, &g, x, VALUE(WEIGHT), type)
                                : correlate(call, &g, x, VALUE(WEIGHT), type);
        y = lw_reshape(e, y, rank, out->dims);
    }
    if (!TENSOR(BIAS))
        return y;
    const int64_t per_channel[] = {out->dims[1], 1, 1, 1};
    return IN_TYPE(LW_F32, Add, y, lw_reshape(e, VALUE(BIAS), rank - 1, per_channel));
}

static int cross_entropy(lw_call *call)
{
    aclOpExecutor *e = call->e;
    if (!lw_has_rank(call, 0, 2, 2) || !lw_has_shape_of(call, 1, 0))
        return LW_NONE;
    call->axes = 1U << 1;
    const int chances = lw_along(e, LW_Softmax, VALUE(0), call->axes, 0, LW_F32),
              logarithms = lw_along(e, LW_LogSoftmax, VALUE(0), call->axes, 0, LW_F32);
    RESULT(3) = IN_TYPE(LW_F32, Sub, chances, VALUE(1));
    const int terms = IN_TYPE(LW_F32, Mul, IN_TYPE(LW_F32, Neg, VALUE(1)), logarithms);
    return lw_along_axes(call, LW_Sum, terms, 0, call->type);
}

#include "aclnn/expand.h"

#include "aclnn/families/convolution.def"
