#include "cpu/factors.h"

static bool is_contiguous(const lw_matrix *m, int64_t length)
{
    if (m->type == LW_INT4)
        return m->stride == 1 && !(m->first % 2) && !(m->pitch % 2);
    return m->stride == lw_size_of(m->type) || length == 1;
}

bool lw_lies_along(const lw_factor *factor, int64_t depth)
{
    return is_contiguous(&factor->items, depth);
}

bool lw_needs_no_copy(const lw_factor *factor, int64_t depth)
{
    if (!factor->group)
        return lw_lies_along(factor, depth);
    const int64_t groups = lw_ceiling_of(depth, factor->group);
    return lw_lies_along(factor, depth) && is_contiguous(&factor->scales, groups) &&
           (!factor->offsets.data || is_contiguous(&factor->offsets, groups));
}

bool lw_lies_across(const lw_factor *factor)
{
    return !factor->group && factor->items.pitch == lw_size_of(factor->items.type);
}

static int8_t nibble_at(const char *bytes, int64_t place)
{
    const int nibble = (uint8_t)bytes[place >> 1] >> 4 * (place & 1) & 15;
    return (int8_t)((nibble ^ 8) - 8);
}

/* Makes bytes of `count` nibbles. The second loop is one that compilers vectorise. */
static void unpack(int8_t *restrict to, const char *restrict bytes, int64_t first, int64_t stride,
                   int64_t count)
{
    const int64_t pairs = stride == 1 && !(first % 2) ? count / 2 : 0;
    for (int64_t i = 2 * pairs; i < count; i++)
        to[i] = nibble_at(bytes, first + i * stride);
    for (int64_t i = 0; i < pairs; i++) {
        to[2 * i] = nibble_at(bytes + first / 2 + i, 0);
        to[2 * i + 1] = nibble_at(bytes + first / 2 + i, 1);
    }
}

/* Where the lines lie, or else in the room, and then int4 as int8. */
static inline lw_area contiguous_lines(lw_fetcher *f, const lw_matrix *m, lw_excerpt excerpt,
                                       char *room)
{
    const int64_t first = m->first + excerpt.line * m->pitch + excerpt.term * m->stride;
    const int halves = m->type == LW_INT4, size = lw_size_of(m->type);
    lw_area from = {m->data + (first >> halves), m->stride >> halves, m->pitch >> halves};
    if (is_contiguous(m, excerpt.length))
        return from;
    if (m->type == LW_INT4) {
        for (int64_t t = 0; t < excerpt.length; t++)
            unpack((int8_t *)f->widened + t * excerpt.count, m->data, first + t * m->stride,
                   m->pitch, excerpt.count);
        from = (lw_area){f->widened, excerpt.count, 1};
    }
    const lw_area to = {room, size, lw_pitch_for(excerpt.length, size)};
    f->kernels->move(&to, &from, excerpt.length, excerpt.count, size);
    return to;
}

lw_slab lw_fetch(lw_fetcher *f, const lw_factor *factor, lw_excerpt excerpt)
{
    const lw_area items = contiguous_lines(f, &factor->items, excerpt, f->gathered);
    const bool is_unpacked = factor->items.type == LW_INT4 && items.data == f->gathered;
    lw_slab slab = {items.data,
                    is_unpacked ? LW_I8 : factor->items.type,
                    excerpt.count,
                    excerpt.length,
                    items.pitch,
                    .scale_type = factor->scales.type,
                    .group = factor->group};
    if (!factor->group)
        return slab;
    slab.skew = excerpt.term % factor->group;
    const lw_excerpt groups = {excerpt.line, excerpt.count, excerpt.term / factor->group,
                               lw_ceiling_of(slab.skew + excerpt.length, factor->group)};
    const lw_area scales = contiguous_lines(f, &factor->scales, groups, f->scales[0]);
    slab.scales = scales.data;
    slab.scales_pitch = scales.pitch;
    if (factor->offsets.data) {
        const lw_area offsets = contiguous_lines(f, &factor->offsets, groups, f->scales[1]);
        slab.offsets = offsets.data;
        slab.offsets_pitch = offsets.pitch;
    }
    return slab;
}

lw_slab lw_fetch_floats(lw_fetcher *f, const lw_factor *factor, lw_excerpt excerpt)
{
    const lw_slab lines = lw_fetch(f, factor, excerpt);
    if (!factor->group)
        return lines;
    const int64_t pitch = lw_pitch_for(excerpt.length, sizeof(float));
    f->multiplier->widen(f->widened, pitch, &lines);
    return (lw_slab){f->widened, LW_F32, excerpt.count, excerpt.length, .pitch = pitch};
}

lw_slab lw_terms_of(const lw_factor *factor, lw_excerpt excerpt)
{
    const lw_matrix *m = &factor->items;
    return (lw_slab){m->data + excerpt.line * m->pitch + excerpt.term * m->stride, m->type,
                     excerpt.length, excerpt.count, .pitch = m->stride};
}
