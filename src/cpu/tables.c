#include "cpu/tables.h"

#include <stdlib.h>
#include <string.h>

enum { VALUES = 1 << 16 };

static void compute_all(lw_partial_kernel compute, void *out, const void *const *in, size_t count,
                        lw_mode mode)
{
    for (size_t i = 0; i < count;)
        i = compute(out, in, i, count, mode & ~(lw_mode)LW_STREAMING);
}

/* NULL if there is no memory. No thread waits for another: of those that fill at once, the first wins. */
static const uint16_t *filled(lw_table *table, lw_partial_kernel compute)
{
    uint16_t *results = malloc(VALUES * sizeof *results);
    if (!results)
        return NULL;
    for (size_t i = 0; i < VALUES; i++)
        results[i] = (uint16_t)i;
    compute_all(compute, results, (const void *[LW_MAX_ARITY]){results}, VALUES, 0);
    const uint16_t *earlier = NULL;
    if (atomic_compare_exchange_strong(&table->results, &earlier, results))
        return results;
    free(results);
    return earlier;
}

static inline uint32_t result_for(const uint16_t *results, const char *keys, size_t i)
{
    uint16_t key;
    memcpy(&key, keys + i * sizeof key, sizeof key);
    return results[key];
}

/* Scalar loads beat a gather instruction. Four results share a store, the first in its low bits. */
static void copy_results(char *out, const char *keys, size_t count, const uint16_t *results)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bits come first");
    size_t i = 0;
    _Pragma("GCC unroll 2") for (; i + 4 <= count; i += 4)
    {
        const uint32_t low = result_for(results, keys, i) | result_for(results, keys, i + 1) << 16;
        const uint32_t high = result_for(results, keys, i + 2) | result_for(results, keys, i + 3)
                                                                     << 16;
        const uint64_t four = low | (uint64_t)high << 32;
        memcpy(out + i * sizeof *results, &four, sizeof four);
    }
    for (; i < count; i++) {
        const uint16_t one = (uint16_t)result_for(results, keys, i);
        memcpy(out + i * sizeof one, &one, sizeof one);
    }
}

void lw_look_up(void *out, const void *const *in, size_t count, lw_mode mode, lw_table *table,
                lw_partial_kernel compute)
{
    const uint16_t *results = atomic_load_explicit(&table->results, memory_order_acquire);
    if (!results) {
        const size_t before =
            atomic_fetch_add_explicit(&table->computed, count, memory_order_relaxed);
        if (before % VALUES + count >= VALUES)
            results = filled(table, compute);
    }
    if (results && !lw_is_one_value(mode, 0))
        copy_results(out, in[0], count, results);
    else
        compute_all(compute, out, in, count, mode);
}
