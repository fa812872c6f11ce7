/* A bit for each byte of device memory, set once something has written it. */
#include "check/shadow.h"

#include <stdlib.h>

enum { REMEMBERED = 4 };

typedef struct lw_shadow {
    int64_t size, unwritten;
    bool has_gaps; /* a strided view has been written */
    int known_count;
    lw_extent *known; /* the last few strided views that are written throughout */
    uint64_t bits[];
} shadow;

bool lw_new_shadow(lw_block *b)
{
    b->shadow = calloc(1, sizeof *b->shadow + ((size_t)b->size + 63) / 64 * sizeof(uint64_t));
    if (b->shadow)
        b->shadow->size = b->shadow->unwritten = b->size;
    return b->shadow;
}

void lw_drop_shadow(lw_block *b)
{
    if (b->shadow)
        free(b->shadow->known);
    free(b->shadow);
    b->shadow = NULL;
}

typedef enum { MARK, FIND_UNWRITTEN, FIND_WRITTEN } errand;

/* Bytes outside the block are those of a neighbouring mapping, and are passed over. */
static inline int64_t visit_run(shadow *s, int64_t low, int64_t high, errand job)
{
    low = low < 0 ? 0 : low;
    high = high > s->size ? s->size : high;
    if (low >= high)
        return -1;
    for (int64_t word = low >> 6; word << 6 < high; word++) {
        uint64_t wanted = job == FIND_WRITTEN ? s->bits[word] : ~s->bits[word];
        if (word << 6 < low)
            wanted &= UINT64_MAX << (low & 63);
        if (high - (word << 6) < 64)
            wanted &= ~(UINT64_MAX << (high & 63));
        if (wanted && job != MARK)
            return (word << 6) + __builtin_ctzll(wanted);
        if (wanted) {
            s->bits[word] |= wanted;
            s->unwritten -= wanted == UINT64_MAX ? 64 : __builtin_popcountll(wanted);
        }
    }
    return -1;
}

static inline int64_t visit(shadow *s, const lw_extent *x, errand job)
{
    if (!x->rank)
        return visit_run(s, x->low, x->high, job);
    int64_t index[LW_MAX_RANK] = {0};
    for (int64_t place = x->low;;) {
        int64_t found = visit_run(s, place, place + x->run, job);
        int axis = 0;
        for (; axis < x->rank && ++index[axis] == x->axes[axis].dim; index[axis++] = 0)
            place -= (x->axes[axis].dim - 1) * x->axes[axis].stride;
        if (found >= 0 || axis == x->rank)
            return found;
        place += x->axes[axis].stride;
    }
}

static bool is_known(const shadow *s, const lw_extent *x)
{
    for (int i = 0; x->rank && i < s->known_count && i < REMEMBERED; i++)
        if (!lw_compare_extents(&s->known[i], x))
            return true;
    return false;
}

static void remember(shadow *s, const lw_extent *x)
{
    if (x->rank && !s->known)
        s->known = malloc(REMEMBERED * sizeof *s->known);
    if (x->rank && s->known) {
        lw_copy_extent(&s->known[s->known_count % REMEMBERED], x);
        s->known_count = s->known_count + 1 < 2 * REMEMBERED ? s->known_count + 1 : REMEMBERED;
    }
}

void lw_mark_written(const lw_access *a)
{
    shadow *s = a->block->shadow;
    if (!s || is_known(s, &a->extent))
        return;
    if (!a->extent.rank && a->extent.low <= 0 && a->extent.high >= s->size)
        s->unwritten = 0;
    else
        visit(s, &a->extent, MARK);
    remember(s, &a->extent);
    s->has_gaps |= a->extent.rank > 0;
    if (!s->unwritten)
        lw_drop_shadow(a->block);
}

/* A copy of a strided result has to bring the gaps along, so that is no mistake. */
int64_t lw_find_unwritten(const lw_access *a, bool copying)
{
    shadow *s = a->block->shadow;
    if (!s || is_known(s, &a->extent) ||
        (copying && s->has_gaps && visit(s, &a->extent, FIND_WRITTEN) >= 0))
        return -1;
    if (a->extent.rank && visit_run(s, a->extent.low, a->extent.high, FIND_UNWRITTEN) < 0)
        return -1;
    int64_t found = visit(s, &a->extent, FIND_UNWRITTEN);
    if (found < 0)
        remember(s, &a->extent);
    return found;
}
