/* Bringing an excerpt of a factor, in any layout, into the form that the kernels take. */
#ifndef LW_CPU_FACTORS_H
#define LW_CPU_FACTORS_H

#include "cpu/multiplier.h"

/* Some lines of a factor, and some of their terms. */
typedef struct {
    int64_t line, count, term, length;
} lw_excerpt;

enum { LW_MOST_FETCHED = 64, LW_MOST_SCALES = LW_PRODUCT_BLOCK / LW_LEAST_GROUP };

/* One thread's room for an excerpt that has to be copied: one block of up to LW_MOST_FETCHED lines. */
typedef struct {
    const lw_kernels *kernels;
    const lw_multiplier *multiplier;
    _Alignas(LINE) char scales[2][LW_MOST_FETCHED * (LW_MOST_SCALES * sizeof(uint16_t) + LINE)];
    char gathered[LW_MOST_FETCHED * (LW_PRODUCT_BLOCK * sizeof(double) + LINE)];
    char widened[LW_MOST_FETCHED * (LW_PRODUCT_BLOCK * sizeof(float) + LINE)];
} lw_fetcher;

/* Whether its items are contiguous along k; and whether its scales and offsets are too. */
bool lw_lies_along(const lw_factor *factor, int64_t depth);
bool lw_needs_no_copy(const lw_factor *factor, int64_t depth);
/* Whether it is of floats, and contiguous from line to line. */
bool lw_lies_across(const lw_factor *factor);

/* These are valid until the fetcher's next use. The second gives floats, whatever the factor holds. */
lw_slab lw_fetch(lw_fetcher *f, const lw_factor *factor, lw_excerpt excerpt);
lw_slab lw_fetch_floats(lw_fetcher *f, const lw_factor *factor, lw_excerpt excerpt);

/* A line for each term, of a factor that lies across. */
lw_slab lw_terms_of(const lw_factor *factor, lw_excerpt excerpt);

/* A pitch for lines of so many bytes, padded for the kernels, that spreads them over the cache's sets. */
static inline int64_t lw_pitch_for(int64_t length, int size)
{
    return lw_round_up(lw_round_up(length, LW_PRODUCT_STRANDS) * size, LINE) | LINE;
}

#endif
