/* Scans of floats. The lanes are rows, or the groups of one row. */
#ifndef LW_CPU_KERNELS_SCANS_H
#define LW_CPU_KERNELS_SCANS_H

#include "cpu/kernels/folding.h"

INLINE vcomplex scanned(folding f, partial carry, partial group)
{
    return f.finish(f.join(carry, group, is_paired(f)), splat(1), is_paired(f));
}

/* A few lines at a time, all in one group, so that few streams of memory are open. */
INLINE void scan_across(folding f, char *out, int64_t pitch, lw_partials carries,
                        lw_partials groups, const lw_lines *given)
{
    enum { LINES = 4 };
    const lw_lines in = *given;
    for (int64_t top = 0, lines = 0; top < in.height; top += lines) {
        const int64_t index = in.first + top;
        lines = lw_at_most(in.height - top, LINES - index % LINES);
        for (int64_t i = 0; i < in.width; i += LANES) {
            const int64_t some = lw_at_most(in.width - i, LANES);
            partial carry = index ? load_partial(f, carries, i) : f.start();
            partial group = index % LW_GROUP ? load_partial(f, groups, i) : f.start();
            for (int64_t k = top; k < top + lines; k++) {
                const vcomplex x = load_elements(f, in.data + k * in.pitch, i, some);
                group = f.take(group, (term){.x = x}, is_paired(f));
                store_elements(f.type, out + k * pitch, i, scanned(f, carry, group), some);
            }
            if ((index + lines) % LW_GROUP == 0)
                carry = f.join(carry, group, is_paired(f));
            store_partial(f, carries, i, carry);
            store_partial(f, groups, i, group);
        }
    }
}

enum { GROUPS = 16, SHEET = GROUPS * LW_GROUP };

/* Line k of a sheet has element k of each of its groups. */
INLINE partial scan_sheet(folding f, char *sheet, partial carry)
{
    enum { VECTORS = GROUPS / LANES, TOGETHER = VECTORS > 1 ? 2 : 1 };
    _Alignas(LINE) real running[2][SHEET], before[2][GROUPS];
    const lw_partials groups = {(char *)running[0], (char *)running[1]},
                      carries = {(char *)before[0], (char *)before[1]};
    for (int64_t i = 0; i < GROUPS; i += (int64_t)TOGETHER * LANES) {
        partial p[] = {f.start(), f.start()};
        for (int64_t at = i; at < SHEET; at += GROUPS) {
            UNROLLED
            for (int64_t v = 0; v < TOGETHER; v++) {
                p[v] = f.take(p[v], (term){.x = load_elements(f, sheet, at + v * LANES, LANES)},
                              is_paired(f));
                store_partial(f, groups, at + v * LANES, p[v]);
            }
        }
    }
    for (int g = 0; g < GROUPS; g++) {
        store_first_lane(f, carries, g, carry);
        carry = f.join(carry, repeated_partial(f, groups, SHEET - GROUPS + g), is_paired(f));
    }
    for (int64_t i = 0; i < GROUPS; i += LANES) {
        const partial own = load_partial(f, carries, i);
        for (int64_t at = i; at < SHEET; at += GROUPS)
            store_elements(f.type, sheet, at, scanned(f, own, load_partial(f, groups, at)), LANES);
    }
    return carry;
}

INLINE void scan_along(folding f, char *out, int64_t pitch, lw_partials carries, const lw_lines *in)
{
    const int64_t size = lw_size_of(f.type);
    _Alignas(LINE) char sheet[SHEET * 16], padded[SHEET * 16];
    const lw_area turned = {sheet, size, GROUPS * size};
    for (int64_t row = 0; row < in->height; row++) {
        partial carry = in->first ? repeated_partial(f, carries, row) : f.start();
        for (int64_t i = 0; i < in->width; i += SHEET) {
            const size_t bytes = (size_t)(lw_at_most(in->width - i, SHEET) * size),
                         whole = (size_t)(SHEET * size);
            char *from = (char *)in->data + row * in->pitch + i * size,
                 *to = out + row * pitch + i * size;
            if (bytes < whole) {
                memset(padded + bytes, 0, whole - bytes);
                from = memcpy(padded, from, bytes);
            }
            IN_THIS_ISA(lw_move)
            (&turned, &(lw_area){from, LW_GROUP * size, size}, GROUPS, LW_GROUP, (int)size);
            carry = scan_sheet(f, sheet, carry);
            IN_THIS_ISA(lw_move)
            (&(lw_area){bytes < whole ? padded : to, LW_GROUP * size, size}, &turned, GROUPS,
             LW_GROUP, (int)size);
            if (bytes < whole)
                memcpy(to, padded, bytes);
        }
        store_first_lane(f, carries, row, carry);
    }
}

#endif
