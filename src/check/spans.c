/* A hashed grid with levels. A span belongs to the level whose cells, of 2^level bytes, are just
 * longer than it is, and there to the cell that it starts in. So it ends in that cell or the next. */
#include "check/spans.h"

#include <stdlib.h>
#include <string.h>

static int *bucket(const lw_spans *s, int level, int64_t cell)
{
    const uint64_t hash = ((uint64_t)cell * 64 + (uint64_t)level) * 0x9e3779b97f4a7c15U >> 32;
    return &s->links[(uint64_t)s->capacity + (hash * (uint64_t)s->capacity >> 32)];
}

bool lw_clear_spans(lw_spans *s, int capacity)
{
    const size_t size = 2 * (size_t)capacity * sizeof *s->links;
    free(s->links);
    int *links = malloc(size);
    if (links)
        memset(links, -1, size);
    *s = (lw_spans){.capacity = links ? capacity : 0, .links = links};
    return links;
}

void lw_add_span(lw_spans *s, int64_t low, int64_t high)
{
    const int level = 64 - __builtin_clzll((uint64_t)(high - low));
    int *first = bucket(s, level, low >> level);
    s->levels |= (uint64_t)1 << level;
    s->links[s->count] = *first;
    *first = s->count++;
}

bool lw_spans_help(const lw_spans *s, int64_t low, int64_t high)
{
    return s->levels && (high - low) >> __builtin_ctzll(s->levels) < s->count;
}

int lw_find_span(const lw_spans *s, int64_t low, int64_t high,
                 bool (*wanted)(int number, const void *context), const void *context)
{
    for (uint64_t levels = s->levels; levels; levels &= levels - 1) {
        const int level = __builtin_ctzll(levels);
        for (int64_t cell = (low >> level) - 1; cell <= (high - 1) >> level; cell++)
            for (int number = *bucket(s, level, cell); number >= 0; number = s->links[number])
                if (wanted(number, context))
                    return number;
    }
    return -1;
}
