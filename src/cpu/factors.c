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

/* Where the lines lie, or else in `gathered`, and then int4 as int8. */
static lw_slab contiguous_lines(lw_fetcher *f, const lw_matrix *m, lw_piece piece)
{
    const int64_t first = m->first + piece.line * m->pitch + piece.term * m->stride;
    const int halves = m->type == LW_INT4;
    lw_slab lines = {.type = m->type, .count = piece.count, .length = piece.length};
    if (is_contiguous(m, piece.length)) {
        lines.data = m->data + (first >> halves);
        lines.pitch = m->pitch >> halves;
        return lines;
    }
    lw_area from = {m->data + (first >> halves), m->stride, m->pitch};
    if (m->type == LW_INT4) {
        for (int64_t t = 0; t < piece.length; t++)
            unpack((int8_t *)f->widened + t * piece.count, m->data, first + t * m->stride, m->pitch,
                   piece.count);
        from = (lw_area){f->widened, piece.count, 1};
        lines.type = LW_I8;
    }
    const int size = lw_size_of(lines.type);
    lines.data = f->gathered;
    lines.pitch = lw_pitch_for(piece.length, size);
    f->kernels->move((lw_area){f->gathered, size, lines.pitch}, from, piece.length, piece.count,
                     size);
    return lines;
}

/* Sets a float for every LW_LEAST_GROUP terms of each line, and returns their pitch. */
static int64_t fetch_scales(lw_fetcher *f, float *to, const lw_matrix *m, int64_t group,
                            lw_piece piece, bool may_lie_dense)
{
    const int64_t wanted = lw_ceiling_of(piece.length, LW_LEAST_GROUP);
    const bool repeat = group != LW_LEAST_GROUP;
    const int64_t first = repeat ? piece.term / group : piece.term / LW_LEAST_GROUP,
                  given = repeat ? (piece.term + piece.length - 1) / group - first + 1 : wanted;
    lw_slab lines = contiguous_lines(f, m, (lw_piece){piece.line, piece.count, first, given});
    const bool as_one = may_lie_dense && !repeat && lines.pitch == given * lw_size_of(m->type);
    if (as_one) {
        lines.length *= lines.count;
        lines.count = 1;
    }
    f->multiplier->widen((char *)to, LW_MOST_SCALES * sizeof *to, &lines);
    for (int64_t i = wanted - 1; repeat && i > 0; i--) {
        const int64_t source = (piece.term + i * LW_LEAST_GROUP) / group - first;
        for (int64_t line = 0; line < piece.count; line++)
            to[line * LW_MOST_SCALES + i] = to[line * LW_MOST_SCALES + source];
    }
    return as_one ? given : LW_MOST_SCALES;
}

lw_slab lw_fetch(lw_fetcher *f, const lw_factor *factor, lw_piece piece)
{
    if (!factor->group)
        return contiguous_lines(f, &factor->items, piece);
    const bool has_offsets = factor->offsets.data;
    const int64_t pitch =
        fetch_scales(f, f->scales, &factor->scales, factor->group, piece, !has_offsets);
    if (has_offsets)
        fetch_scales(f, f->offsets, &factor->offsets, factor->group, piece, false);
    lw_slab lines = contiguous_lines(f, &factor->items, piece);
    lines.scales = f->scales;
    lines.offsets = has_offsets ? f->offsets : NULL;
    lines.scales_pitch = pitch;
    return lines;
}

lw_slab lw_fetch_floats(lw_fetcher *f, const lw_factor *factor, lw_piece piece)
{
    const lw_slab lines = lw_fetch(f, factor, piece);
    if (!factor->group)
        return lines;
    const int64_t pitch = lw_pitch_for(piece.length, sizeof(float));
    f->multiplier->widen(f->widened, pitch, &lines);
    return (lw_slab){f->widened, LW_F32, piece.count, piece.length, .pitch = pitch};
}

lw_slab lw_terms_of(const lw_factor *factor, lw_piece piece)
{
    const lw_matrix *m = &factor->items;
    return (lw_slab){m->data + piece.line * m->pitch + piece.term * m->stride, m->type,
                     piece.length, piece.count, .pitch = m->stride};
}
