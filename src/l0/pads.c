#include "l0/pads.h"

#include <inttypes.h>

#include "l0/along.h"

static int64_t clamped(int64_t x, int64_t least, int64_t most)
{
    return x < least ? least : x > most ? most : x;
}

static int64_t length_of(const aclOpExecutor *e, int node, int axis)
{
    return e->status ? 0 : lw_shape_of(e, node)->dims[axis];
}

/* The value, broadcast to the model's shape but for this length along the axis. */
static int spread(aclOpExecutor *e, int value, int model, int axis, int64_t length)
{
    if (e->status)
        return LW_NONE;
    lw_shape shape = *lw_shape_of(e, model);
    shape.dims[axis] = length;
    return lw_expand(e, value, shape.rank, shape.dims);
}

static int zero(aclOpExecutor *e) { return lw_constant(e, &(bool){false}, LW_BOOL); }

/* Negative, with a refusal, if there is no such length. */
static int64_t padded_length(aclOpExecutor *e, int node, int axis, lw_margins m)
{
    if (e->status)
        return -1;
    const lw_shape *shape = lw_shape_of(e, node);
    const __int128_t total =
        axis < shape->rank ? (__int128_t)shape->dims[axis] + m.before + m.after : -1;
    if (total >= 0 && total < INT64_MAX && m.before >= -shape->dims[axis] &&
        m.after >= -shape->dims[axis])
        return (int64_t)total;
    return LW_REFUSE(e, "margins of %" PRId64 " and %" PRId64 " do not fit axis %d of shape %s",
                     m.before, m.after, axis, lw_text_of_shape(e, e->nodes.at[node].shape).text);
}

int lw_pad(aclOpExecutor *e, int node, int axis, lw_margins margins, int constant)
{
    const int64_t total = padded_length(e, node, axis, margins);
    if (total < 0)
        return LW_NONE;
    const int64_t start = margins.before < 0 ? -margins.before : 0;
    const int64_t before = clamped(margins.before, 0, total);
    const int64_t kept = clamped(length_of(e, node, axis) - start, 0, total - before);
    constant = lw_cast(e, constant, e->nodes.at[node].type);
    int padded = lw_cut(e, node, axis, start, kept);
    if (before)
        padded = lw_join(e, spread(e, constant, node, axis, before), padded, axis);
    if (before + kept < total)
        padded = lw_join(e, padded, spread(e, constant, node, axis, total - before - kept), axis);
    return padded;
}

/* `count` elements of an extended axis from `place` on. They are its own from `source` on, in steps of
 * 1, -1 or 0. An axis has three runs: the margin before, the middle, and the margin after. */
typedef struct {
    int64_t place, count, source, step;
} run;
enum { RUNS = 3 };

static void find_runs(int64_t length, lw_margins m, lw_edge edge, run *runs)
{
    const int64_t total = length + m.before + m.after;
    const int64_t low = m.before < 0 ? -m.before : 0, high = length + (m.after < 0 ? m.after : 0);
    const int64_t middle = clamped(m.before, 0, total),
                  end = clamped(length + m.before, middle, total);
    runs[0] = (run){0, middle, 0, 0};
    runs[1] = (run){middle, end - middle, low, 1};
    runs[2] = (run){end, total - end, length - 1, 0};
    if (edge == LW_REFLECT) {
        runs[0].source = m.before;
        runs[2].source = length - 2;
        runs[0].step = runs[2].step = -1;
    } else if (edge == LW_WRAP) {
        runs[0].source = high - m.before;
        runs[2].source = low;
        runs[0].step = runs[2].step = 1;
    }
}

int lw_extend(aclOpExecutor *e, int node, int axis, lw_margins margins, lw_edge edge)
{
    if (padded_length(e, node, axis, margins) < 0)
        return LW_NONE;
    run runs[RUNS];
    find_runs(length_of(e, node, axis), margins, edge, runs);
    lw_joiner joiner = {.axis = axis};
    for (const run *r = runs; r < runs + RUNS; r++)
        if (r->count)
            lw_append(e, &joiner,
                      r->step ? lw_slice(e, node, axis, r->source, r->count, r->step)
                              : spread(e, lw_slice(e, node, axis, r->source, 1, 1), node, axis,
                                       r->count));
    return joiner.count ? lw_joined(e, &joiner) : lw_cut(e, node, axis, 0, 0);
}

/* The sources of a run are those from `low` up to `high`. */
static int64_t low_of(const run *r) { return r->step < 0 ? r->source - r->count + 1 : r->source; }
static int64_t high_of(const run *r) { return low_of(r) + (r->step ? r->count : r->count > 0); }

/* Where the stretch ends that starts here, and all of whose elements are sources of the same runs. */
static int64_t end_of_stretch(const run *runs, int64_t start, int64_t length)
{
    int64_t end = length;
    for (const run *r = runs; r < runs + RUNS; r++) {
        const int64_t next = low_of(r) > start ? low_of(r) : high_of(r);
        if (r->count && next > start && next < end)
            end = next;
    }
    return end;
}

/* What the elements of such a stretch became, along a new last axis. That is a zero if they were cropped. */
static int terms_of(aclOpExecutor *e, int node, int axis, const run *runs, int64_t start,
                    int64_t count)
{
    if (e->status)
        return LW_NONE;
    lw_joiner terms = {.axis = lw_shape_of(e, node)->rank};
    for (const run *r = runs; r < runs + RUNS; r++) {
        if (start < low_of(r) || start >= high_of(r))
            continue;
        const int copies =
            r->step
                ? lw_slice(e, node, axis, r->place + (start - r->source) * r->step, count, r->step)
                : lw_slice(e, node, axis, r->place, r->count, 1);
        lw_append(e, &terms,
                  lw_unfold(e, copies, axis, 1, &(lw_patch){r->step ? 1 : r->count, 1, 1}));
    }
    if (terms.count)
        return lw_joined(e, &terms);
    const int nothing = lw_cast(e, zero(e), e->nodes.at[node].type);
    return lw_add_axes(e, spread(e, nothing, node, axis, count), 1U << terms.axis);
}

/* The axes from `rank` on hold the terms that have been found so far, and those after `axis` are done. */
// NOLINTNEXTLINE(misc-no-recursion): once for each axis
static int sum_stretches(aclOpExecutor *e, int node, int rank, int axis, int count,
                         const lw_margins *margins, lw_edge edge)
{
    if (e->status)
        return LW_NONE;
    if (!count) {
        const lw_axes terms = lw_all_axes(e, node) >> rank << rank;
        if (lw_length_along(lw_shape_of(e, node), terms) > 1)
            node = lw_along(e, LW_Sum, node, terms, 0, e->nodes.at[node].type);
        return lw_drop_axes(e, node, terms);
    }
    const int64_t length = length_of(e, node, axis) - margins->before - margins->after;
    run runs[RUNS];
    find_runs(length, *margins, edge, runs);
    lw_joiner joiner = {.axis = axis};
    for (int64_t start = 0, end = 0; start < length; start = end) {
        end = end_of_stretch(runs, start, length);
        const int terms = terms_of(e, node, axis, runs, start, end - start);
        lw_append(e, &joiner,
                  sum_stretches(e, terms, rank, axis - 1, count - 1, margins + 1, edge));
    }
    return lw_joined(e, &joiner);
}

int lw_sum_extended(aclOpExecutor *e, int node, int count, const lw_margins *margins, lw_edge edge)
{
    const int rank = e->status ? 0 : lw_shape_of(e, node)->rank;
    return sum_stretches(e, node, rank, rank - 1, count, margins, edge);
}

/* Gives the axes from `first` on these lengths, and no more. */
static int reshape_end(aclOpExecutor *e, int node, int first, int count, const int64_t *dims)
{
    if (e->status)
        return LW_NONE;
    lw_shape shape = *lw_shape_of(e, node);
    for (int i = 0; i < count; i++)
        shape.dims[first + i] = dims[i];
    return lw_reshape(e, node, first + count, shape.dims);
}

static int move_axis(aclOpExecutor *e, int node, int from, int to)
{
    int order[LW_MAX_RANK];
    for (int axis = 0, other = 0; axis < LW_MAX_RANK; axis++) {
        other += axis != to && other == from;
        order[axis] = axis == to ? from : other++;
    }
    return lw_permute(e, node, order);
}

/* Sums the lines of the last two axes, each of which starts `step` places after the one before. Lines that
 * are laid end to end with `step` zeros too many, and read back without those, are shifted just so. */
static int overlap_and_add(aclOpExecutor *e, int node, int axis, int64_t step)
{
    const int64_t lines = length_of(e, node, axis), size = length_of(e, node, axis + 1);
    if (lines <= 1)
        return lw_drop_axes(e, node, 1U << axis);
    const int64_t length = (lines - 1) * step + size;
    node = lw_pad(e, node, axis + 1, (lw_margins){0, lines * step}, zero(e));
    node = reshape_end(e, node, axis, 1, &(int64_t){lines * (length + step)});
    node = reshape_end(e, lw_cut(e, node, axis, 0, lines * length), axis, 2,
                       (int64_t[]){lines, length});
    return lw_drop_axes(e, lw_along(e, LW_Sum, node, 1U << axis, 0, LW_NO_DTYPE), 1U << axis);
}

int lw_sum_patches(aclOpExecutor *e, int node, int axis, int64_t step, int64_t length)
{
    if (e->status)
        return LW_NONE;
    const int last = lw_shape_of(e, node)->rank - 2; /* of the result */
    node = move_axis(e, node, axis, last);
    const int64_t patches = length_of(e, node, last), size = length_of(e, node, last + 1);
    const int64_t parts = (size - 1) / step + 1;
    /* The zeros grow with the square of the lines. So if the patches are many, each is cut into parts of
     * `step` elements, and a line is made of the same part of all. */
    if (patches > parts) {
        node = lw_pad(e, node, last + 1, (lw_margins){0, parts * step - size}, zero(e));
        node = reshape_end(e, node, last + 1, 2, (int64_t[]){parts, step});
        node = reshape_end(e, move_axis(e, node, last + 1, last), last + 1, 1,
                           &(int64_t){patches * step});
    }
    node = overlap_and_add(e, node, last, step);
    node = lw_pad(e, node, last, (lw_margins){0, length - length_of(e, node, last)}, zero(e));
    return move_axis(e, node, last, axis);
}
