/* Kernels for counted operands, and for the steps Check and Gather: see plan/indices.h. */
#include "cpu/kernels/indices.h"

#include <string.h>

static void count_lines(lw_area to, int64_t first, int64_t stride, int64_t pitch, int64_t width,
                        int64_t height)
{
    for (int64_t line = 0; line < height; line++) {
        char *start = to.data + line * to.pitch;
        int64_t value = first + line * pitch;
        if (to.stride == sizeof value)
            for (int64_t i = 0; i < width; i++, value += stride)
                ((item_I64 *)start)[i] = value;
        else
            for (int64_t i = 0; i < width; i++, value += stride)
                *(item_I64 *)(start + i * to.stride) = value;
    }
}

const struct lw_indexer IN_THIS_ISA(lw_indexer) = {count_lines};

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

enum { RUN = 16 }; /* elements that are copied at once, if they lie side by side */

INLINE void fetch(char *to, uint64_t address, uint64_t index, uint64_t pitch, uint64_t length,
                  size_t size)
{
    if (__builtin_expect(index < length, 1))
        memcpy(to, pointer_to(address + index * pitch), size);
    else
        memset(to, 0, size);
}

INLINE bool is_run(const item_U64 *addresses, const item_U64 *indices, size_t size)
{
    if (indices[0] != indices[RUN - 1])
        return false;
    uint64_t differences = 0;
    _Pragma("GCC unroll 1") for (size_t i = 0; i < RUN; i++) differences |=
        (indices[i] ^ indices[0]) | ((addresses[i] - i * size) ^ addresses[0]);
    return !differences;
}

/* Along the last axis, all the elements of a row have one address. */
INLINE void gather_from_row(char *to, uint64_t address, const item_U64 *indices, uint64_t pitch,
                            uint64_t length, size_t count, size_t size)
{
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)
        fetch(to + i * size, address, indices[i], pitch, length, size);
}

INLINE void gather(char *out, const void *const *in, size_t count, lw_mode mode, size_t size)
{
    const uint64_t pitch = (uint64_t)constant_in(in, 2), length = (uint64_t)constant_in(in, 3);
    if (lw_is_one_value(mode, 0) && !lw_is_one_value(mode, 1)) {
        gather_from_row(out, (uint64_t)constant_in(in, 0), in[1], pitch, length, count, size);
        return;
    }
    for (size_t done = 0; done < count; done += RUN) {
        const item_U64 *addresses = INPUT_AT(item_U64, 0, done),
                       *indices = INPUT_AT(item_U64, 1, done);
        char *to = out + done * size;
        if (count - done >= RUN && indices[0] < length && is_run(addresses, indices, size))
            memcpy(to, pointer_to(addresses[0] + indices[0] * pitch), RUN * size);
        else
            for (size_t i = 0; i < lw_fewer(RUN, count - done); i++)
                fetch(to + i * size, addresses[i], indices[i], pitch, length, size);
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
