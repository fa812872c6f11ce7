#include "runtime/overlap.h"

#include <stdlib.h>

#include "plan/plan.h"

/* Both questions ask whether a sum of stride * index, each index within its range, can hit a
 * target. Taking the largest strides first leaves few choices for each. */
typedef struct {
    int64_t stride, most;   /* the index runs from 0 to most */
    int64_t reach, divisor; /* of this term and the later ones: their largest sum, and their gcd */
} term;

typedef struct {
    term terms[2 * LW_MAX_RANK + 2];
    int count;
    int64_t tries_left;
} problem;

enum { MOST_TRIES = 1 << 22 };

/* Adds a term whose index runs from low to high, and moves the target to suit. */
static void add_term(problem *p, int64_t stride, int64_t low, int64_t high, int64_t *target)
{
    *target -= stride * (stride < 0 ? high : low);
    stride = llabs(stride);
    if (stride == 0 || low == high)
        return;
    int at = 0;
    while (at < p->count && p->terms[at].stride > stride)
        at++;
    if (at < p->count && p->terms[at].stride == stride) {
        p->terms[at].most += high - low;
        return;
    }
    for (int i = p->count++; i > at; i--)
        p->terms[i] = p->terms[i - 1];
    p->terms[at] = (term){.stride = stride, .most = high - low};
}

static int64_t gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Whether the terms from t on can sum to something from low to high. */
// NOLINTNEXTLINE(misc-no-recursion): one level for each term
static bool reaches(problem *p, const term *t, int64_t low, int64_t high)
{
    low = low < 0 ? 0 : low;
    if (high < low || low > t->reach)
        return false;
    if (low == 0)
        return true;
    if (high / t->divisor * t->divisor < low)
        return false;
    int64_t first = low > t[1].reach ? (low - t[1].reach + t->stride - 1) / t->stride : 0;
    for (int64_t i = first; i <= t->most && i * t->stride <= high; i++)
        if (--p->tries_left < 0 || reaches(p, t + 1, low - i * t->stride, high - i * t->stride))
            return true;
    return false;
}

static bool solvable(problem *p, int64_t low, int64_t high)
{
    p->terms[p->count] = (term){0};
    for (term *t = p->terms + p->count; t-- > p->terms;) {
        t->reach = t[1].reach + t->stride * t->most;
        t->divisor = gcd(t->stride, t[1].divisor);
    }
    p->tries_left = MOST_TRIES;
    return reaches(p, p->terms, low, high);
}

bool lw_overlap(lw_region a, lw_region b)
{
    problem p = {.count = 0};
    int64_t gap = (int64_t)((uintptr_t)b.first - (uintptr_t)a.first);
    for (int axis = 0; axis < a.rank; axis++)
        add_term(&p, a.strides[axis], 0, a.dims[axis] - 1, &gap);
    for (int axis = 0; axis < b.rank; axis++)
        add_term(&p, -b.strides[axis], 0, b.dims[axis] - 1, &gap);
    return solvable(&p, gap - (a.item_size - 1), gap + (b.item_size - 1));
}

/* Two distinct elements differ first along some axis, and may differ either way along later ones.
 */
bool lw_overlaps_itself(lw_region a)
{
    for (int axis = 0; axis < a.rank; axis++) {
        if (a.dims[axis] == 1)
            continue;
        problem p = {.count = 0};
        int64_t gap = 0;
        add_term(&p, a.strides[axis], 1, a.dims[axis] - 1, &gap);
        for (int later = axis + 1; later < a.rank; later++)
            add_term(&p, a.strides[later], 1 - a.dims[later], a.dims[later] - 1, &gap);
        if (solvable(&p, gap - (a.item_size - 1), gap + (a.item_size - 1)))
            return true;
    }
    return false;
}
