#include "cpu/kernels/philox.h"

#include "math/philox.h"

/* A round is one chain of dependent operations, so several vectors go through it side by side. */
enum { AT_ONCE = INTERLEAVE * LANES };
_Static_assert(PHILOX_BLOCK % AT_ONCE == 0, "a block is whole turns of the loops");

static const uint64_t LANE_NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7};

INLINE vu words_at(const char *from, int vector)
{
    return bits_of(load(from + (size_t)vector * sizeof(vu)));
}

bool IN_THIS_ISA(lw_are_consecutive)(const item_U64 *positions, size_t count)
{
    const uint64_t first = positions[0];
    vu expected = bits_of(load(LANE_NUMBERS)) + first, differences = splat_word(0);
    size_t done = 0;
    for (; done + AT_ONCE <= count; done += AT_ONCE, expected += (word)AT_ONCE) {
        vu found = splat_word(0);
        UNROLLED
        for (int v = 0; v < INTERLEAVE; v++)
            found |= words_at((const char *)(positions + done), v) ^ (expected + (word)v * LANES);
        differences |= found;
    }
    bool differs = any(word_ge(differences, splat_word(1)));
    for (; done < count; done++)
        differs |= positions[done] != first + done;
    return !differs && first <= positions[count - 1];
}

INLINE void run_rounds(philox *p)
{
    UNROLLED
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        UNROLLED
        for (int v = 0; v < INTERLEAVE; v++)
            p[v] = philox_round(p[v]);
    }
}

/* For counters whose lanes are in pair order. */
INLINE void store_counters(char *to, vf front, vf back)
{
    join_pairs(&front, &back);
    store(to, front);
    store(to + sizeof front, back);
}

void IN_THIS_ISA(lw_philox_run)(char *out, size_t count, uint64_t low, uint64_t high, uint64_t key)
{
    vu lows = bits_of(in_pair_order(load(LANE_NUMBERS))) + low;
    for (size_t done = 0; done < count; done += AT_ONCE) {
        philox p[INTERLEAVE];
        UNROLLED
        for (int v = 0; v < INTERLEAVE; v++, lows += (word)LANES)
            p[v] = philox_start(lows, splat_word(high), splat_word(key));
        run_rounds(p);
        UNROLLED
        for (int v = 0; v < INTERLEAVE; v++, out += (size_t)LANES * COUNTER_BYTES)
            store_counters(out, from_bits(philox_pair(p[v], 0)), from_bits(philox_pair(p[v], 1)));
    }
}

/* AT_ONCE elements. */
static void take_turn(char *out, const char *const *from, size_t size)
{
    philox p[INTERLEAVE];
    UNROLLED
    for (int v = 0; v < INTERLEAVE; v++) {
        const vu position = words_at(from[POSITION], v);
        const vu low = words_at(from[LOW], v) + (size == 4 ? position >> 2 : position >> 1);
        p[v] = philox_start(low, words_at(from[HIGH], v), words_at(from[KEY], v));
    }
    run_rounds(p);
    UNROLLED
    for (int v = 0; v < INTERLEAVE; v++, out += 2 * size * LANES) {
        const vf front = from_bits(philox_pair(p[v], 0)), back = from_bits(philox_pair(p[v], 1));
        const vm is_back = word_ge(words_at(from[POSITION], v) & 2, splat_word(2));
        if (size == 4)
            store(out, pick(is_back, back, front));
        else
            store_counters(out, in_pair_order(front), in_pair_order(back));
    }
}

void IN_THIS_ISA(lw_philox_each)(char *out, const void *const *in, size_t count, lw_mode mode,
                                 size_t size)
{
    for (size_t done = 0; done < count; done += AT_ONCE) {
        const char *from[LW_MAX_ARITY];
        for (int a = 0; a < LW_MAX_ARITY; a++)
            from[a] = (const char *)INPUT_AT(item_U64, a, done);
        word padded[LW_MAX_ARITY][AT_ONCE];
        if (count - done < AT_ONCE) {
            memset(padded, 0, sizeof padded);
            for (int a = 0; a < LW_MAX_ARITY; a++)
                from[a] = memcpy(padded[a], from[a], (count - done) * sizeof(word));
        }
        take_turn(out + 2 * size * done, from, size);
    }
}
