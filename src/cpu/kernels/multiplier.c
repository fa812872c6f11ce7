/* Widening, and the table of the products' kernels. */
#include "cpu/kernels/weights.h"

INLINE void widen_floats(lw_dtype type, real *to, const char *line, int64_t length)
{
    int64_t t = 0;
    for (; t + LANES <= length; t += LANES)
        store(to + t, load_floats(type, line + bytes_of(type, t)));
    for (; t % STRANDS || t < length; t += LANES)
        store(to + t, load_within(type, line, t, length));
}

INLINE void widen_weights(lw_dtype type, real *to, const lw_slab *from, int64_t line,
                          const block_groups *groups)
{
    const int64_t length = from->length;
    real scales[SLOTS], offsets[SLOTS] = {0};
    load_slots(from->scale_type, scales, from->scales + line * from->scales_pitch, groups);
    if (from->offsets)
        load_slots(from->scale_type, offsets, from->offsets + line * from->offsets_pitch, groups);
    const char *items = from->data + line * from->pitch;
    char last[STRANDS] = {0};
    for (int64_t t = 0; t < length; t += STRANDS, items += bytes_of(type, STRANDS)) {
        if (length - t < STRANDS)
            items = memcpy(last, items, (size_t)bytes_of(type, length - t + (type == LW_INT4)));
        const vf scale = splat(scales[t / LW_LEAST_GROUP]),
                 offset = splat(offsets[t / LW_LEAST_GROUP]);
        IN_REGISTERS
        for (int part = 0; part < PARTS; part++) {
            const vf whole = load_part(type, items, part, splat(1));
            store(to + t + (ptrdiff_t)part * LANES,
                  LW_DEQUANTISED(type == LW_INT4 ? from_nibbles(whole) : whole, offset, scale));
        }
    }
    for (int64_t t = length; t % STRANDS; t++)
        to[t] = 0;
}

INLINE void widen_lines(lw_dtype type, char *to, int64_t pitch, const lw_slab *from)
{
    block_groups groups;
    if (is_quantised(type))
        find_groups(&groups, from, 0, from->length);
    for (int64_t line = 0; line < from->count; line++, to += pitch) {
        if (is_quantised(type))
            widen_weights(type, (real *)to, from, line, &groups);
        else
            widen_floats(type, (real *)to, from->data + line * from->pitch, from->length);
    }
}

static void widen(char *to, int64_t pitch, const lw_slab *from)
{
    FOR_ITEMS(from->type, widen_lines, to, pitch, from);
}

static void order_as_nibbles(char *reals, int64_t size)
{
    for (int64_t at = 0; at < size; at += sizeof(vf))
        store(reals + at, as_nibbles(load(reals + at)));
}

const lw_multiplier IN_THIS_UNIT(lw_multiplier) = {.type = LANE_TYPE,
                                                   .tile_height = TILE_HEIGHT,
                                                   .tile_width = TILE_WIDTH,
                                                   .widen = widen,
                                                   .order_as_nibbles = order_as_nibbles,
                                                   .dots = IN_THIS_UNIT(lw_dots),
                                                   .axpy = IN_THIS_UNIT(lw_axpy),
                                                   .pack_along = IN_THIS_UNIT(lw_pack_along),
                                                   .pack_across = IN_THIS_UNIT(lw_pack_across),
                                                   .tiles = IN_THIS_UNIT(lw_tiles)};
