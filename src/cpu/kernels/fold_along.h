/* Reducing lines that run along the rows. The lanes are strands. */
#ifndef LW_CPU_KERNELS_FOLD_ALONG_H
#define LW_CPU_KERNELS_FOLD_ALONG_H

#include "cpu/kernels/folding.h"

/* The result is in the first lane. */
INLINE partial join_strands(folding f, partial *p, int vectors)
{
    UNROLLED
    for (int level = __builtin_ctz((unsigned)vectors) - 1; level >= 0; level--) {
        const int half = 1 << level;
        UNROLLED
        for (int v = 0; v < half; v++)
            p[v] = f.join(p[v], p[v + half], is_paired(f));
    }
    UNROLLED
    for (int level = __builtin_ctz(LANES) - 1; level >= 0; level--)
        p[0] = f.join(p[0], (partial){exchanged(p[0].a, 1 << level), exchanged(p[0].b, 1 << level)},
                      is_paired(f));
    return p[0];
}

INLINE int vectors_along(folding f) { return is_extreme(f) ? 4 : LW_STRANDS / LANES; }

/* The strands of one line are too few to keep a processor busy, if each waits on one quick operation. */
INLINE int lines_at_once(folding f)
{
    const bool is_quick = !is_extreme(f) && (!has_two_parts(f) || is_real_product(f));
    return is_quick && LANES >= 4 ? 2 * MOST_LINES / vectors_along(f) : 1;
}

/* Takes so many lines, from `top` on, into their strands. */
INLINE void take_lines(folding f, partial (*p)[MOST_VECTORS_ALONG], const lw_lines *in, int64_t top,
                       int lines)
{
    const int vectors = vectors_along(f), size = lw_size_of(f.type);
    const int64_t turn = (int64_t)vectors * LANES;
    const char *const corner = in->data + top * in->pitch;
    term t[MOST_LINES];
    UNROLLED
    for (int k = 0; k < lines; k++) {
        const int64_t row = in->stride ? 0 : top + k;
        t[k].scale =
            splat(deviates(f) && is_paired(f) ? (real)((const item_F64 *)in->scales)[row] : 1);
        t[k].centre = splat(deviates(f) ? (real)((const item_F64 *)in->centres)[row] : 0);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            p[k][v] = f.start();
    }
    int64_t i = 0;
    for (; i + turn <= in->width; i += turn) {
        UNROLLED
        for (int k = 0; k < lines; k++) {
            UNROLLED
            for (int64_t v = 0; v < vectors; v++) {
                const char *line = corner + k * in->pitch;
                if (lines == 1 && in->far && v * LANES * size % LINE == 0)
                    read_ahead(line + (i + v * LANES) * size);
                t[k].x = load_elements(f, line, i + v * LANES, LANES);
                p[k][v] = take_one(f, p[k][v], t[k], lines > 1);
            }
        }
    }
    UNROLLED
    for (int v = 0; v < vectors; v++, i += LANES) {
        UNROLLED
        for (int k = 0; k < lines; k++) {
            if (i < in->width) {
                t[k].x =
                    load_elements(f, corner + k * in->pitch, i, lw_at_most(in->width - i, LANES));
                p[k][v] = take_some(f, p[k][v], t[k], in->width - i);
            }
        }
    }
}

#if LANE_BITS == 64
/* False if the lines must be taken again, carefully. */
INLINE bool multiply_lines(folding f, partial (*p)[MOST_VECTORS_ALONG], const lw_lines *in,
                           int64_t top, int lines)
{
    take_lines(hurried(f), p, in, top, lines);
    const int vectors = vectors_along(f);
    bool is_sound = true;
    UNROLLED
    for (int k = 0; k < lines; k++) {
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            is_sound &= !left_the_range(p[k][v]);
            p[k][v] = rescaled(p[k][v].a, f.start().b);
        }
    }
    return is_sound;
}
#else
#define multiply_lines(...) false
#endif

INLINE void fold_lines(folding f, lw_partials to, const lw_lines *in, int64_t top, int lines)
{
    partial p[MOST_LINES][MOST_VECTORS_ALONG];
    if (!is_real_product(f) || !multiply_lines(f, p, in, top, lines))
        take_lines(f, p, in, top, lines);
    UNROLLED
    for (int k = 0; k < lines; k++)
        store_first_lane(f, to, top + k, join_strands(f, p[k], vectors_along(f)));
}

size_t IN_THIS_ISA(lw_find_32)(const char *line, size_t count, const char *element);
size_t IN_THIS_ISA(lw_find_64)(const char *line, size_t count, const char *element);

/* The index of a line's first element that is the one given, as a number or as NaN. There is one. */
size_t BY_PRECISION(IN_THIS_ISA(lw_find_32),
                    IN_THIS_ISA(lw_find_64))(const char *line, size_t count, const char *element)
{
    const vf wanted = splat(*(const LW_JOIN(item_F, LANE_BITS) *)element);
    const bool wants_nan = any(is_nan(wanted));
    size_t i = 0;
    for (; !wants_nan && i + 4 * (size_t)LANES <= count; i += 4 * (size_t)LANES) {
        vm found = no_lanes();
        UNROLLED
        for (size_t v = 0; v < 4; v++)
            found = either(found, eq(load(line + (i + v * LANES) * sizeof(real)), wanted));
        if (any(found))
            break;
    }
    for (;; i += LANES) {
        const vf x = load_some(BY_PRECISION(LW_F32, LW_F64), line + i * sizeof(real),
                               count - i < LANES ? count - i : LANES)
                         .re;
        const vm found = wants_nan ? is_nan(x) : eq(x, wanted);
        if (!any(found))
            continue;
        vf place = pick(found, lane_numbers(), splat(LANES));
        UNROLLED
        for (int level = __builtin_ctz(LANES) - 1; level >= 0; level--)
            place = lesser(place, exchanged(place, 1 << level));
        return i + (size_t)first_lane(place);
    }
}

#if LANE_BITS == 64
/* Finding an extreme, and then where it is, takes less than keeping an index for every lane. */
INLINE void index_extremes(folding f, lw_partials to, const lw_lines *in)
{
    enum { AT_ONCE = 4 };
    const bool narrow = f.type == LW_F32, largest = f.fold == LW_FOLD_ArgMax;
    const lw_folder *folder =
        &(narrow ? IN_THIS_ISA(lw_folders_32)
                 : IN_THIS_ISA(lw_folders_64))[f.type][largest ? LW_FOLD_Max : LW_FOLD_Min];
    const int64_t at_once =
        in->width > LW_BLOCK / AT_ONCE ? 1 : AT_ONCE; /* few enough to stay in the cache */
    _Alignas(LINE) char partials[LINE], extremes[LINE];
    for (int64_t top = 0; top < in->height; top += at_once) {
        lw_lines some = *in;
        some.data += top * in->pitch;
        some.height = lw_at_most(in->height - top, at_once);
        folder->along((lw_partials){partials, NULL}, &some);
        folder->finish(extremes, (lw_partials){partials, NULL}, some.height, in->width);
        for (int64_t k = 0; k < some.height; k++) {
            const size_t index = (narrow ? IN_THIS_ISA(lw_find_32) : IN_THIS_ISA(lw_find_64))(
                some.data + k * in->pitch, (size_t)in->width, extremes + k * folder->size);
            const double extreme =
                narrow ? (double)((const item_F32 *)extremes)[k] : ((const item_F64 *)extremes)[k];
            ((item_F64 *)to.a)[top + k] = largest ? extreme : -extreme;
            ((item_F64 *)to.b)[top + k] =
                (double)(in->first + (top + k) * in->stride + (int64_t)index);
        }
    }
}
#else
#define index_extremes(...) (void)0
#endif

INLINE void along(folding f, lw_partials to, const lw_lines *given)
{
    if (is_index(f)) {
        index_extremes(f, to, given);
        return;
    }
    const lw_lines in = *given;
    const int lines = lines_at_once(f);
    int64_t top = 0;
    /* Memory is slower than one line at a time, and keeps up best with one stream. */
    for (; lines > 1 && !in.far && top + lines <= in.height; top += lines)
        fold_lines(f, to, &in, top, lines);
    for (; top < in.height; top++)
        fold_lines(f, to, &in, top, 1);
}

#endif
