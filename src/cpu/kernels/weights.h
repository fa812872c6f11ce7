/* Loading the items of a slab, quantised or not. */
#ifndef LW_CPU_KERNELS_WEIGHTS_H
#define LW_CPU_KERNELS_WEIGHTS_H

#include "cpu/kernels/multiplying.h"

/* As FOR_FLOATS, for any dtype of a slab. */
#if LANE_BITS == 32
#define FOR_ITEMS(type, function, ...)               \
    do {                                             \
        if ((type) == LW_I8)                         \
            function(LW_I8, __VA_ARGS__);            \
        else if ((type) == LW_INT4)                  \
            function(LW_INT4, __VA_ARGS__);          \
        else                                         \
            FOR_FLOATS(type, function, __VA_ARGS__); \
    } while (0)
#else
#define FOR_ITEMS FOR_FLOATS
#endif

INLINE bool is_quantised(lw_dtype type) { return type == LW_I8 || type == LW_INT4; }

/* One part of the STRANDS items at an address. Int4 ones come in nibble order. */
INLINE vf load_part(lw_dtype type, const char *from, int part, vf scale)
{
#if LANE_BITS == 32
    if (is_quantised(type))
        return type == LW_I8 ? load_i8(from + bytes_of(type, (int64_t)part * LANES)) * scale
                             : load_i4(from, part, scale);
#endif
    (void)scale;
    return load_floats(type, from + bytes_of(type, (int64_t)part * LANES));
}

/* A block has a *slot* for the scale of every LW_LEAST_GROUP terms. These are the groups that fill them. */
enum { SLOTS = LW_PRODUCT_BLOCK / LW_LEAST_GROUP };
typedef struct {
    int64_t first, count;
    bool repeat;
    word of_slot[SLOTS]; /* from the first, if they repeat */
} block_groups;

INLINE void find_groups(block_groups *g, const lw_slab *w, int64_t term, int64_t length)
{
    g->repeat = w->group != LW_LEAST_GROUP;
    g->first = g->repeat ? (w->skew + term) / w->group : term / LW_LEAST_GROUP;
    g->count = lw_ceiling_of(length, LW_LEAST_GROUP);
    if (!g->repeat)
        return;
    word group = 0;
    int64_t left = w->group - (w->skew + term) % w->group;
    for (int slot = 0; slot < SLOTS; slot++, left -= LW_LEAST_GROUP) {
        if (left <= 0 && slot < g->count) {
            group++;
            left += w->group;
        }
        g->of_slot[slot] = group;
    }
    g->count = (int64_t)group + 1;
}

INLINE void load_slots_as(lw_dtype type, real *slots, const char *line, const block_groups *g)
{
    real few[SLOTS], *to = g->repeat ? few : slots;
    line += bytes_of(type, g->first);
    if (g->repeat)
        memset(few, 0, sizeof few / 2);
    if (g->count < LANES) {
        store(to, load_within(type, line, 0, g->count));
    } else {
        const int64_t last = g->count - LANES;
        for (int64_t i = 0; i < last; i += LANES)
            store(to + i, load_floats(type, line + bytes_of(type, i)));
        store(to + last, load_floats(type, line + bytes_of(type, last)));
    }
    for (int i = 0; g->repeat && i < SLOTS; i += LANES)
        store(slots + i, lookup(few, bits_of(load(g->of_slot + i))));
}

/* From a line of scales or of offsets. */
INLINE void load_slots(lw_dtype type, real *slots, const char *line, const block_groups *g)
{
    if (type == LW_F16)
        load_slots_as(LW_F16, slots, line, g);
    else
        load_slots_as(LW_BF16, slots, line, g);
}

#endif
