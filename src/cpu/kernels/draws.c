/* A kernel for each row of draws.def. Compiled once for results of 32 bits, and once for those of 64.
 *
 * A kernel takes a *handful* of elements at a time. Usually their positions are consecutive, and the other
 * arguments are one value each. Then every word of a counter is used, and both results of each pair.
 * Otherwise each element has its pair computed, and keeps its own half. */
#include "math/draws.h"

#include "cpu/kernels/philox.h"

enum {
    HANDFUL = 512,
    PER_COUNTER = COUNTER_BYTES / sizeof(word),
    TWO_VECTORS = 2 * LANES,
    ONE_STREAM = 1 << LOW | 1 << HIGH | 1 << KEY /* as a mode */
};
_Static_assert(HANDFUL % (PHILOX_BLOCK * PER_COUNTER) == 0, "a handful is whole blocks");

typedef BY_PRECISION(item_U32, item_U64) item;

/* Turns `count` words into results, and goes on to a multiple of two vectors. */
typedef void converter(char *to, const char *words, size_t count);

static void draw_consecutive(converter *convert, char *out, const void *const *in, size_t count)
{
    _Alignas(LINE) char words[HANDFUL * sizeof(word)];
    const uint64_t first = *(const item_U64 *)in[POSITION];
    const size_t skipped = first % PER_COUNTER, whole = skipped + count;
    const size_t converted = (whole + TWO_VECTORS - 1) / TWO_VECTORS * TWO_VECTORS;
    IN_THIS_ISA(lw_philox_run)
    (words, (converted + PER_COUNTER - 1) / PER_COUNTER,
     *(const item_U64 *)in[LOW] + first / PER_COUNTER, *(const item_U64 *)in[HIGH],
     *(const item_U64 *)in[KEY]);
    if (converted == count) {
        convert(out, words, count);
        return;
    }
    convert(words, words, whole);
    memcpy(out, words + skipped * sizeof(word), count * sizeof(word));
}

static void draw_each(converter *convert, char *out, const void *const *in, size_t count,
                      lw_mode mode)
{
    _Alignas(LINE) word pairs[2 * HANDFUL];
    IN_THIS_ISA(lw_philox_each)((char *)pairs, in, count, mode, sizeof(word));
    convert((char *)pairs, (char *)pairs, 2 * count);
    for (size_t done = 0; done < count; done += BLOCK) {
        const item_U64 *positions = INPUT_AT(item_U64, POSITION, done);
        const word *from = pairs + 2 * done;
        item *to = (item *)out + done;
        const size_t some = lw_fewer(count - done, BLOCK);
        EACH_OF(some, const word first = from[2 * i], second = from[2 * i + 1];
                to[i] = positions[i] & 1 ? second : first)
    }
}

static void draw(converter *convert, char *out, const void *const *given, size_t count,
                 lw_mode mode)
{
    const bool may_be_consecutive = (mode & (ONE_STREAM | 1 << POSITION)) == ONE_STREAM;
    for (size_t done = 0, some = 0; done < count; done += some) {
        const void *in[LW_MAX_ARITY];
        for (int a = 0; a < LW_MAX_ARITY; a++)
            in[a] = (const item_U64 *)given[a] + (done & lw_index_mask(mode, a));
        /* So that the next handful starts with a counter's first word. */
        some = lw_fewer(count - done, HANDFUL - *(const item_U64 *)in[POSITION] % PER_COUNTER);
        if (may_be_consecutive && IN_THIS_ISA(lw_are_consecutive)(in[POSITION], some))
            draw_consecutive(convert, out + done * sizeof(word), in, some);
        else
            draw_each(convert, out + done * sizeof(word), in, some, mode);
    }
}

/* Words that are not paired need not be sorted into firsts and seconds. */
INLINE two_words load_words(const char *from, bool paired)
{
    vf first = load(from), second = load(from + sizeof first);
    if (paired)
        split_pairs(&first, &second);
    return (two_words){in_drawing_order(bits_of(first)), in_drawing_order(bits_of(second))};
}

INLINE void store_results(char *to, two_words w, bool paired)
{
    vf first = from_bits(w.first), second = from_bits(w.second);
    if (paired)
        join_pairs(&first, &second);
    store(to, first);
    store(to + sizeof first, second);
}

static const lw_sizes SIZES = {sizeof(word), LW_MAX_ARITY, {8, 8, 8, 8}};

#define LW_DRAW(Name, name, paired, ...)                                                    \
    static void convert_##name(char *to, const char *words, size_t count)                   \
    {                                                                                       \
        for (size_t at = 0; at < count * sizeof(word); at += 2 * sizeof(vu))                \
            store_results(to + at, name##_draw(load_words(words + at, paired)), paired);    \
    }                                                                                       \
    static void name##_kernel(void *out, const void *const *in, size_t count, lw_mode mode) \
    {                                                                                       \
        if (mode & LW_STREAMING)                                                            \
            IN_THIS_ISA(lw_stream_through)(name##_kernel, out, in, count, mode, SIZES);     \
        else                                                                                \
            draw(convert_##name, out, in, count, mode);                                     \
    }
#include "math/draws.def"

const lw_kernel BY_PRECISION(IN_THIS_ISA(lw_draws_32), IN_THIS_ISA(lw_draws_64))[LW_OPS] = {
#define LW_DRAW(Name, name, ...) [LW_OP_##Name] = name##_kernel,
#include "math/draws.def"
};
