/* Kernels for counted operands, and for the steps Check and Gather: see plan/indices.h. */
#include "cpu/kernels/indices.h"

#include <string.h>

#include "cpu/kernels/copying.h"

/* Several vectors at a time, so that no addition waits for the one before it. */
INLINE void count_densely(item_I64 *to, int64_t first, int64_t stride, int64_t width)
{
    enum { TOGETHER = 32 };
    int64_t done = 0;
    for (; done + TOGETHER <= width; done += TOGETHER, first += TOGETHER * stride)
        EACH_OF(TOGETHER, to[done + (int64_t)i] = first + (int64_t)i * stride)
    for (; done < width; done++, first += stride)
        to[done] = first;
}

static void count_lines(const lw_area *lines, int64_t first, int64_t stride, int64_t pitch,
                        int64_t width, int64_t height)
{
    const lw_area to = *lines;
    for (int64_t line = 0; line < height; line++) {
        char *start = to.data + line * to.pitch;
        int64_t value = first + line * pitch;
        if (to.stride == sizeof value)
            count_densely((item_I64 *)start, value, stride, width);
        else
            for (int64_t i = 0; i < width; i++, value += stride)
                *(item_I64 *)(start + i * to.stride) = value;
    }
}

INLINE int64_t constant_in(const void *const *in, int input)
{
    return *(const item_I64 *)in[input];
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): addresses are values of the plan
INLINE void *pointer_to(uint64_t address) { return (void *)(uintptr_t)address; }

static void note_fault(lw_fault *fault, const item_I64 *indices, int64_t least, int64_t length)
{
    while (*indices >= least && *indices < length)
        indices++;
    if (atomic_exchange(&fault->seen, 1))
        return;
    fault->index = *indices;
    fault->least = least;
    fault->length = length;
}

void IN_THIS_ISA(lw_check_indices)(void *out, const void *const *in, size_t count, lw_mode mode)
{
    const lw_index_rule rule = (lw_index_rule)constant_in(in, 2);
    const int64_t length = constant_in(in, 1), least = lw_least_index(rule, length),
                  wrap = rule == LW_FROM_THE_END ? length : 0;
    const size_t most = lw_is_one_value(mode, 0) ? BLOCK : count;
    for (size_t done = 0; done < count; done += most) {
        const item_I64 *given = in[0];
        item_I64 *to = (item_I64 *)out + done;
        uint64_t furthest = 0; /* from the least; one below that is very far */
        EACH_OF(lw_fewer(most, count - done), const int64_t index = given[i];
                const uint64_t distance = (uint64_t)index - (uint64_t)least;
                furthest = distance > furthest ? distance : furthest;
                to[i] = index + (distance < (uint64_t)wrap ? wrap : 0))
        if (furthest >= (uint64_t)(length - least))
            note_fault(pointer_to((uint64_t)constant_in(in, 3)), to, least, length);
    }
}

/* False if the index is out of range. */
INLINE bool find_slice(const lw_slices *s, int64_t row, const char **slice)
{
    const int64_t index = *(const item_I64 *)(s->indices + row * s->indices_pitch);
    if (__builtin_expect((uint64_t)index >= (uint64_t)s->length, 0))
        return false;
    *slice = s->source + row * s->source_pitch + index * s->pitch;
    return true;
}

/* The size is from `unit` to twice that. */
INLINE void copy_ends(char *to, const char *from, size_t size, size_t unit)
{
    memcpy(to, from, unit);
    if (size > unit)
        memcpy(to + size - unit, from + size - unit, unit);
}

/* Up to `end`, a line at a time, with one of `ahead` asked for beside each. */
INLINE size_t copy_lines(char *to, const char *from, size_t done, size_t end, uintptr_t ahead,
                         lw_mode mode)
{
    for (; done + LINE <= end; done += LINE) {
        __builtin_prefetch(pointer_to(ahead + done));
        UNROLLED
        for (size_t i = done; i < done + LINE; i += sizeof(vf)) {
            if (mode & LW_STREAMING)
                stream(to + i, from + i, sizeof(vf));
            else
                store(to + i, load(from + i));
        }
    }
    return done;
}

/* No prefetcher can guess the next row, so it is asked for this many bytes of work earlier. */
enum { SLICES_AHEAD = 8192 };

INLINE void copy_long_slice(char *to, const char *from, size_t size, const char *next, lw_mode mode)
{
    const size_t turn = size > SLICES_AHEAD ? size - SLICES_AHEAD : 0; /* where `next` takes over */
    size_t done = mode & LW_STREAMING ? -(uintptr_t)to % LINE : 0;
    if (done)
        memcpy(to, from, done);
    done = copy_lines(to, from, done, turn, (uintptr_t)from + SLICES_AHEAD, mode);
    done = copy_lines(to, from, done, size, (uintptr_t)next - turn, mode);
    __builtin_prefetch(pointer_to((uintptr_t)next - turn + lw_fewer(done, size - 1)));
    __builtin_prefetch(pointer_to((uintptr_t)next - turn + size - 1));
    if (done < size && mode & LW_STREAMING)
        memcpy(to + done, from + done, size - done);
    else if (done < size)
        memcpy(to + size - LINE, from + size - LINE, LINE);
}

INLINE void copy_short_slices(char *to, int64_t to_pitch, lw_slices from, int64_t rows, size_t size,
                              size_t unit)
{
    for (int64_t row = 0; row < rows; row++, to += to_pitch) {
        _Pragma("GCC unroll 4") for (; row < rows; row++, to += to_pitch)
        {
            const char *slice = NULL;
            if (!find_slice(&from, row, &slice))
                break;
            copy_ends(to, slice, size, unit);
        }
        if (row < rows)
            memset(to, 0, size);
    }
}

INLINE void copy_near_slices(char *to, int64_t to_pitch, lw_slices from, int64_t rows)
{
    for (int64_t row = 0; row < rows; row++, to += to_pitch) {
        const char *slice = NULL;
        if (find_slice(&from, row, &slice))
            copy_row(to, slice, (int64_t)from.row_bytes);
        else
            memset(to, 0, from.row_bytes);
    }
}

INLINE void copy_far_slices(char *to, int64_t to_pitch, lw_slices from, int64_t rows, size_t unit,
                            lw_mode mode)
{
    const size_t size = from.row_bytes;
    const int64_t lead = lw_ceiling_of(SLICES_AHEAD, lw_at_least((int64_t)size, LINE));
    for (int64_t row = 0; row < rows; row++, to += to_pitch) {
        const char *slice = NULL, *next = from.source;
        if (row + lead < from.readable)
            find_slice(&from, row + lead, &next);
        if (unit < LINE)
            __builtin_prefetch(next);
        if (!find_slice(&from, row, &slice))
            memset(to, 0, size);
        else if (unit < LINE)
            copy_ends(to, slice, size, unit);
        else
            copy_long_slice(to, slice, size, next, mode);
    }
}

#define COPY_SLICES(unit)                                                                \
    static void copy_slices_of_##unit(char *to, int64_t to_pitch, const lw_slices *from, \
                                      int64_t rows, lw_mode mode)                        \
    {                                                                                    \
        if (mode == LW_NEAR && (unit) > 128)                                             \
            copy_near_slices(to, to_pitch, *from, rows);                                 \
        else if (mode == LW_NEAR && from->row_bytes == (unit))                           \
            copy_short_slices(to, to_pitch, *from, rows, unit, unit);                    \
        else if (mode == LW_NEAR)                                                        \
            copy_short_slices(to, to_pitch, *from, rows, from->row_bytes, unit);         \
        else if (mode == LW_STREAMING && (unit) >= LINE)                                 \
            copy_far_slices(to, to_pitch, *from, rows, unit, LW_STREAMING);              \
        else                                                                             \
            copy_far_slices(to, to_pitch, *from, rows, unit, 0);                         \
    }
COPY_SLICES(1)
COPY_SLICES(2)
COPY_SLICES(4)
COPY_SLICES(8)
COPY_SLICES(16)
COPY_SLICES(32)
COPY_SLICES(64)
COPY_SLICES(128)
COPY_SLICES(256)

static void copy_slices(char *to, int64_t to_pitch, const lw_slices *from, int64_t rows,
                        lw_mode mode)
{
    static __typeof__(copy_slices) *const BY_LOGARITHM[] = {
        copy_slices_of_1,  copy_slices_of_2,   copy_slices_of_4,
        copy_slices_of_8,  copy_slices_of_16,  copy_slices_of_32,
        copy_slices_of_64, copy_slices_of_128, copy_slices_of_256};
    BY_LOGARITHM[63 - __builtin_clzll(lw_fewer(from->row_bytes, 256))](to, to_pitch, from, rows,
                                                                       mode);
}

static void join_stripes(char *to, int64_t to_pitch, const lw_stripe *stripes, int count,
                         int64_t first, int64_t end, bool streams)
{
    for (int64_t row = first; row < end; row++) {
        for (const lw_stripe *s = stripes; s < stripes + count; s++) {
            char *place = to + row * to_pitch + s->place;
            const char *from = s->source + row * s->pitch;
            if (streams)
                copy_lines(place, from, 0, (size_t)s->bytes, (uintptr_t)from + LW_AHEAD,
                           LW_STREAMING);
            else
                copy_row(place, from, s->bytes);
        }
    }
}

const struct lw_indexer IN_THIS_ISA(lw_indexer) = {count_lines, copy_slices, join_stripes};

/* A Gather's arguments, from some element on. */
typedef struct {
    const item_U64 *addresses, *indices;
    uint64_t pitch, length;
} sources;

INLINE sources sources_from(const void *const *in, lw_mode mode, size_t first)
{
    return (sources){INPUT_AT(item_U64, 0, first), INPUT_AT(item_U64, 1, first),
                     (uint64_t)constant_in(in, 2), (uint64_t)constant_in(in, 3)};
}

INLINE uint64_t place_of(sources s, size_t i) { return s.addresses[i] + s.indices[i] * s.pitch; }

/* Copies a block at once, if its elements have one index and lie side by side. */
INLINE bool copy_block(char *to, sources s, size_t size)
{
    const uint64_t index = s.indices[0], address = s.addresses[0];
    if (index != s.indices[BLOCK - 1] || index >= s.length)
        return false;
    uint64_t differences = 0;
    _Pragma("GCC unroll 8") for (size_t i = 0; i < BLOCK; i++) differences |=
        (s.indices[i] ^ index) | ((s.addresses[i] - i * size) ^ address);
    if (!differences)
        memcpy(to, pointer_to(place_of(s, 0)), BLOCK * size);
    return !differences;
}

INLINE void fetch_each(char *to, sources s, size_t count, size_t size)
{
    _Pragma("GCC unroll 8") for (size_t i = 0; i < count; i++)
    {
        if (__builtin_expect(s.indices[i] < s.length, 1))
            memcpy(to + i * size, pointer_to(place_of(s, i)), size);
        else
            memset(to + i * size, 0, size);
    }
}

/* Neighbours with one index suggest whole rows, which are asked for first, and then copied by blocks. */
INLINE void gather(char *out, const void *const *in, size_t count, lw_mode mode, size_t size)
{
    const size_t middle = count / 4 * 2;
    const bool has_runs =
        count >= BLOCK && !lw_is_one_value(mode, 0) &&
        sources_from(in, mode, middle).indices[0] == sources_from(in, mode, middle).indices[1];
    for (size_t i = 0; has_runs && i < count; i += LINE / size)
        __builtin_prefetch(pointer_to(place_of(sources_from(in, mode, i), 0)));
    for (size_t done = 0; done < count; done += BLOCK) {
        const sources s = sources_from(in, mode, done);
        char *to = out + done * size;
        if (count - done < BLOCK)
            fetch_each(to, s, count - done, size);
        else if (!has_runs || !copy_block(to, s, size))
            fetch_each(to, s, BLOCK, size);
    }
}

#define GATHER(size)                                                                        \
    static void gather_##size(void *out, const void *const *in, size_t count, lw_mode mode) \
    {                                                                                       \
        if (mode & LW_STREAMING)                                                            \
            IN_THIS_ISA(lw_stream_through)                                                  \
        (gather_##size, out, in, count, mode, (lw_sizes){size, 4, {8, 8, 8, 8}});           \
        else gather(out, in, count, mode, size);                                            \
    }
GATHER(1)
GATHER(2)
GATHER(4)
GATHER(8)
GATHER(16)

static void gather_bools(void *out, const void *const *in, size_t count, lw_mode mode)
{
    item_BOOL *to = out;
    gather_1(out, in, count, mode & ~(lw_mode)LW_STREAMING);
    EACH_OF(count, to[i] = to[i] != 0)
}

const lw_kernel IN_THIS_ISA(lw_gathers)[LW_DTYPES] = {
    [LW_BOOL] = gather_bools, [LW_U8] = gather_1,  [LW_I8] = gather_1,    [LW_U16] = gather_2,
    [LW_I16] = gather_2,      [LW_U32] = gather_4, [LW_I32] = gather_4,   [LW_U64] = gather_8,
    [LW_I64] = gather_8,      [LW_F16] = gather_2, [LW_BF16] = gather_2,  [LW_F32] = gather_4,
    [LW_F64] = gather_8,      [LW_C64] = gather_8, [LW_C128] = gather_16,
};
