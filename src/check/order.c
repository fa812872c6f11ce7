/* Each piece of work gets a tick from one counter. A stream's timeline
 * knows how far the host has waited for it, and how far into other streams its events reach. */
#include "check/order.h"

#include <stdlib.h>

#include "check/findings.h"
#include "check/lock.h"
#include "check/spans.h"

typedef struct {
    lw_timeline *timeline;
    uint64_t tick;
} moment;

/* An event has one too, for the moments that it captured. */
struct lw_timeline {
    lw_handle *owner;
    uint64_t latest, completed;
    moment *follows;
    int follow_count;
    bool busy; /* on the list of those that the host may have to wait for */
    lw_timeline *next_busy;
};

typedef struct {
    uint64_t tick;
    const char *where, *name;
    bool writes;
    lw_extent extent;
} use;

/* One stream's pending uses of one block. */
typedef struct lw_lane {
    struct lw_lane *next;
    lw_timeline *timeline;
    uint64_t newest;
    int64_t low, high;
    bool writes;
    int count, capacity;
    use *uses;
    lw_spans index; /* of the first so many uses; filled only when another stream asks */
} lane;

enum { USES_SEARCHED = 8, FEW_USES = 16 };

static uint64_t ticks;
static lw_timeline *busy;

aclError lw_timeline_of(const char *where, lw_handle *handle, lw_timeline **timeline)
{
    if (handle && !handle->timeline) {
        if (!(handle->timeline = calloc(1, sizeof *handle->timeline)))
            return lw_lack_memory(where, sizeof *handle->timeline);
        handle->timeline->owner = handle;
    }
    *timeline = handle ? handle->timeline : NULL;
    return ACL_SUCCESS;
}

lw_text lw_timeline_text(const lw_timeline *t) { return lw_handle_text(t->owner, LW_STREAM); }

uint64_t lw_next_tick(lw_timeline *t)
{
    if (t && !t->busy) {
        t->busy = true;
        t->next_busy = busy;
        busy = t;
    }
    return t ? t->latest = ++ticks : 0;
}

bool lw_is_complete(const lw_timeline *t, uint64_t tick) { return tick <= t->completed; }

/* The last tick of `other` that comes before whatever is given to t now. */
static uint64_t known(const lw_timeline *t, const lw_timeline *other)
{
    for (int i = 0; t && i < t->follow_count; i++)
        if (t->follows[i].timeline == other && t->follows[i].tick > other->completed)
            return t->follows[i].tick;
    return other->completed;
}

static aclError refuse(const lw_access *a, const lw_timeline *t, const char *verb, const lane *l,
                       const use *u)
{
    lw_text earlier = lw_timeline_text(l->timeline), block = lw_block_text(a->block);
    const char *other_verb = u->writes ? "writing" : "reading";
    if (!t)
        return FINDING(a->where,
                       "%s %s %s, which %s may still be %s as its %s on %s; call "
                       "aclrtSynchronizeStream on that stream first",
                       a->name, verb, block.text, u->where, other_verb, u->name, earlier.text);
    lw_text own = lw_timeline_text(t);
    return FINDING(a->where,
                   "%s %s %s on %s, which %s may still be %s as its %s on %s, with no event "
                   "between the two streams; "
                   "call aclrtRecordEvent on %s, then aclrtStreamWaitEvent on %s",
                   a->name, verb, block.text, own.text, u->where, other_verb, u->name, earlier.text,
                   earlier.text, own.text);
}

typedef struct {
    const lw_access *access;
    const use *uses;
    uint64_t before; /* uses up to this tick come before the access */
} search;

static bool conflicts(int number, const void *context)
{
    const search *s = context;
    const use *u = &s->uses[number];
    return u->tick > s->before && (u->writes || s->access->writes) &&
           lw_extents_meet(&u->extent, &s->access->extent);
}

static bool update_index(lane *l)
{
    const bool stale = !l->index.count || l->index.capacity < l->count;
    if (stale && !lw_clear_spans(&l->index, 2 * l->count))
        return false;
    for (const use *u = l->uses + l->index.count; u < l->uses + l->count; u++)
        lw_add_span(&l->index, u->extent.low, u->extent.high);
    return true;
}

/* The number of a use that conflicts, or -1. */
static int find_conflict(lane *l, const search *s)
{
    const int64_t low = s->access->extent.low, high = s->access->extent.high;
    if (l->count > FEW_USES && update_index(l) && lw_spans_help(&l->index, low, high))
        return lw_find_span(&l->index, low, high, conflicts, s);
    int number = l->count - 1;
    while (number >= 0 && !conflicts(number, s))
        number--;
    return number;
}

aclError lw_check_order(const lw_access *a, const lw_timeline *t, const char *verb)
{
    for (lane *l = a->block->lanes; l; l = l->next) {
        if (l->timeline == t || (!l->writes && !a->writes) || l->high <= a->extent.low ||
            a->extent.high <= l->low)
            continue;
        const search s = {a, l->uses, known(t, l->timeline)};
        const int number = l->newest > s.before ? find_conflict(l, &s) : -1;
        if (number >= 0)
            return refuse(a, t, verb, l, &l->uses[number]);
    }
    return ACL_SUCCESS;
}

static int by_extent_then_newest(const void *a, const void *b)
{
    const use *left = a, *right = b;
    int order = lw_compare_extents(&left->extent, &right->extent);
    return order ? order
           : left->writes != right->writes
               ? left->writes - right->writes
               : (left->tick < right->tick) - (left->tick > right->tick);
}

static bool repeats(const use *u, bool writes, const lw_extent *extent)
{
    return u->writes == writes && !lw_compare_extents(&u->extent, extent);
}

/* A use stands for all earlier ones like it, so memory follows the number of distinct views. */
static bool make_room(lane *l)
{
    int kept = 0;
    if (l->count)
        qsort(l->uses, (size_t)l->count, sizeof *l->uses, by_extent_then_newest);
    for (const use *u = l->uses; kept < l->count && u < l->uses + l->count; u++)
        if (!lw_is_complete(l->timeline, u->tick) &&
            !(kept && repeats(&l->uses[kept - 1], u->writes, &u->extent)))
            l->uses[kept++] = *u;
    l->count = kept;
    l->index.count = 0;
    if (2 * kept < l->capacity)
        return true;
    use *larger = realloc(l->uses, (size_t)(2 * l->capacity + 2) * sizeof *larger);
    if (larger) {
        l->uses = larger;
        l->capacity = 2 * l->capacity + 2;
    }
    return larger;
}

/* The stream's lane, or one whose work is all done, or a new one. */
static lane *lane_for(lw_block *block, lw_timeline *t)
{
    lane *found = NULL;
    for (lane *l = block->lanes; l && !(found && found->timeline == t); l = l->next)
        found = l->timeline == t || lw_is_complete(l->timeline, l->newest) ? l : found;
    if (!found && (found = malloc(sizeof *found))) {
        *found = (lane){.next = block->lanes, .timeline = t};
        block->lanes = found;
    }
    if (found && lw_is_complete(found->timeline, found->newest)) {
        found->timeline = t;
        found->count = found->index.count = found->writes = 0;
        found->low = INT64_MAX;
        found->high = 0;
    }
    return found;
}

aclError lw_note_use(const lw_access *a, lw_timeline *t, uint64_t tick)
{
    if (!t)
        return ACL_SUCCESS;
    lane *l = lane_for(a->block, t);
    use *u = NULL;
    for (int i = l ? l->count : 0; !u && i-- > 0 && i >= l->count - USES_SEARCHED;)
        u = repeats(&l->uses[i], a->writes, &a->extent) ? &l->uses[i] : NULL;
    if (!u) {
        if (!l || (l->count == l->capacity && !make_room(l)))
            return lw_lack_memory(a->where, sizeof *u);
        u = &l->uses[l->count++];
        u->writes = a->writes;
        lw_copy_extent(&u->extent, &a->extent);
        l->writes |= a->writes;
        l->low = a->extent.low < l->low ? a->extent.low : l->low;
        l->high = a->extent.high > l->high ? a->extent.high : l->high;
    }
    u->where = a->where;
    u->name = a->name;
    u->tick = l->newest = tick;
    return ACL_SUCCESS;
}

void lw_forget_uses(lw_block *block)
{
    for (lane *l; (l = block->lanes);) {
        block->lanes = l->next;
        free(l->uses);
        free(l->index.links);
        free(l);
    }
}

void lw_complete(lw_timeline *t)
{
    for (const moment *m = t->follows; t->follow_count; t->follow_count--, m++)
        if (m->tick > m->timeline->completed)
            m->timeline->completed = m->tick;
    t->completed = t->latest;
}

static aclError follow(const char *where, lw_timeline *t, moment m)
{
    if (m.timeline == t || m.tick <= known(t, m.timeline))
        return ACL_SUCCESS;
    int at = 0, spare = t->follow_count;
    for (; at < t->follow_count && t->follows[at].timeline != m.timeline; at++)
        spare = lw_is_complete(t->follows[at].timeline, t->follows[at].tick) ? at : spare;
    at = at < t->follow_count ? at : spare;
    if (at == t->follow_count) {
        moment *larger = realloc(t->follows, (size_t)(at + 1) * sizeof *larger);
        if (!larger)
            return lw_lack_memory(where, sizeof m);
        t->follows = larger;
        t->follow_count++;
    }
    t->follows[at] = m;
    return ACL_SUCCESS;
}

/* Makes all that comes before `earlier` come before `later` too. */
static aclError join(const char *where, lw_handle *later, lw_handle *earlier)
{
    lw_timeline *to = NULL, *from = NULL;
    LW_TRY(lw_timeline_of(where, later, &to));
    LW_TRY(lw_timeline_of(where, earlier, &from));
    if (!to || !from) /* only the host has none */
        return ACL_SUCCESS;
    for (int i = 0; i < from->follow_count; i++)
        LW_TRY(follow(where, to, from->follows[i]));
    return follow(where, to, (moment){from, from->latest});
}

aclError lw_check_recorded(const char *where, lw_handle *event, lw_handle *stream)
{
    lw_check_lock();
    if (event->timeline)
        event->timeline->follow_count = 0;
    return lw_check_unlock(stream ? join(where, event, stream) : ACL_SUCCESS);
}

aclError lw_check_followed(const char *where, lw_handle *stream, lw_handle *event)
{
    lw_check_lock();
    aclError status = join(where, stream, event);
    lw_next_tick(stream->timeline);
    return lw_check_unlock(status);
}

void lw_note_wait(lw_handle *handle, lw_handle_kind kind)
{
    if (handle->timeline)
        lw_complete(handle->timeline);
    for (lw_timeline **link = &busy; kind == LW_CONTEXT && *link;) {
        lw_timeline *t = *link;
        if (t->owner->device == handle->device) {
            lw_complete(t);
            t->busy = false;
            *link = t->next_busy;
        } else {
            link = &t->next_busy;
        }
    }
}
