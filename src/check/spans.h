/* An index of ranges of bytes, which finds those near a given range without visiting the others. */
#ifndef LW_CHECK_SPANS_H
#define LW_CHECK_SPANS_H

#include <stdbool.h>
#include <stdint.h>

/* Spans are numbered from 0 as they are added. All zeros is an index with no room. */
typedef struct {
    int count, capacity;
    uint64_t levels; /* a bit for each that is in use */
    int *links;      /* the next span in each span's bucket, and then each bucket's first; or -1 */
} lw_spans;

/* Empties it, and makes room for this many. False, and no room, if there is no memory. */
bool lw_clear_spans(lw_spans *s, int capacity);
void lw_add_span(lw_spans *s, int64_t low, int64_t high);

/* Whether a search of this range would visit fewer cells than there are spans. */
bool lw_spans_help(const lw_spans *s, int64_t low, int64_t high);

/* The number of a span that `wanted` accepts, or -1. It is asked about every span that meets the
 * range, and perhaps about others. */
int lw_find_span(const lw_spans *s, int64_t low, int64_t high,
                 bool (*wanted)(int number, const void *context), const void *context);

#endif
