/* Page-locked host memory that a stream has yet to copy.
 *
 * Pages that a pending copy fills are closed to the host, and those that it reads are read-only. A
 * page that it shares with other data has to stay open, because a system call on that data would
 * fail; there a source is compared with its hash when the copy is waited for. A shared page of a
 * destination is closed only if no copy has yet used the rest of it. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check/check.h"

typedef struct {
    const lw_timeline *timeline;
    uint64_t tick, hash;
    const char *where;
    int64_t low, high;
    int64_t first_page, end_page; /* those that it protects */
    bool writes, hashed;
} transfer;

typedef struct {
    uint32_t low, high; /* within the page, the bounds of all copies so far */
    uint8_t guard;
} page;

typedef struct lw_pinning {
    lw_block *block;
    struct lw_pinning *next_pending;
    transfer *transfers;
    int count, capacity;
    page pages[];
} pinning;

enum { OPEN, READ_ONLY, CLOSED };
static const int PROTECTIONS[] = {PROT_READ | PROT_WRITE, PROT_READ, PROT_NONE};

static pinning *pending;
static int64_t page_size;

static int64_t pages_up_to(int64_t place) { return (place + page_size - 1) / page_size; }

static bool protect(const lw_block *b, int64_t first, int64_t end, int guard)
{
    return !mprotect(b->address + first * page_size, (size_t)((end - first) * page_size),
                     PROTECTIONS[guard]);
}

bool lw_new_pinning(lw_block *b)
{
    page_size = sysconf(_SC_PAGESIZE);
    b->real = b->address;
    b->pinning = calloc(1, sizeof *b->pinning + (size_t)pages_up_to(b->size) * sizeof(page));
    if (b->pinning)
        b->pinning->block = b;
    return b->pinning && protect(b, 0, pages_up_to(b->size), OPEN);
}

void lw_drop_pinning(lw_block *b)
{
    if (!b->pinning)
        return;
    for (pinning **link = &pending; *link; link = &(*link)->next_pending) {
        if (*link == b->pinning) {
            *link = b->pinning->next_pending;
            break;
        }
    }
    madvise(b->address, (size_t)b->size, MADV_DONTNEED);
    protect(b, 0, pages_up_to(b->size), CLOSED);
    free(b->pinning->transfers);
    free(b->pinning);
    b->pinning = NULL;
}

/* Opening part of a block fails if the process has too many mappings; opening all of it cannot. */
static void open_pages(pinning *p, int64_t first, int64_t end)
{
    while (first < end && p->pages[first].guard == OPEN)
        first++;
    if (first < end && !protect(p->block, first, end, OPEN))
        protect(p->block, 0, pages_up_to(p->block->size), OPEN);
}

static void restore_pages(pinning *p, int64_t first, int64_t end)
{
    for (int64_t next = first; first < end; first = next) {
        while (next < end && p->pages[next].guard == p->pages[first].guard)
            next++;
        if (p->pages[first].guard != OPEN)
            protect(p->block, first, next, p->pages[first].guard);
    }
}

static void raise_guards(pinning *p, const transfer *t)
{
    const uint8_t guard = t->writes ? CLOSED : READ_ONLY;
    for (int64_t i = t->first_page; i < t->end_page; i++)
        p->pages[i].guard = p->pages[i].guard > guard ? p->pages[i].guard : guard;
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, int64_t size)
{
    for (int64_t i = 0; i < size; i += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes + i, (size_t)(size - i < 8 ? size - i : 8));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

static uint64_t hash_of_shared_pages(const pinning *p, const transfer *t)
{
    int64_t head = t->first_page < t->end_page ? t->first_page * page_size : t->high;
    int64_t tail = t->first_page < t->end_page ? t->end_page * page_size : t->high;
    const char *start = p->block->address;
    return hash_bytes(hash_bytes(0, start + t->low, head - t->low), start + tail, t->high - tail);
}

static lw_text blame(const pinning *p, const transfer *t)
{
    return lw_format("the host %s %s while %s may still be %s it on %s; call "
                     "aclrtSynchronizeStream on that stream first",
                     t->writes ? "touched" : "overwrote", lw_block_text(p->block).text, t->where,
                     t->writes ? "writing" : "reading", lw_timeline_text(t->timeline).text);
}

/* Once only. Leaves the transfer's pages open. */
static aclError compare_with_hash(const char *where, pinning *p, transfer *t)
{
    if (!t->hashed)
        return ACL_SUCCESS;
    t->hashed = false;
    open_pages(p, t->low / page_size, pages_up_to(t->high));
    return t->hash == hash_of_shared_pages(p, t) ? ACL_SUCCESS
                                                 : FINDING(where, "%s", blame(p, t).text);
}

aclError lw_open_pinned(const lw_access *a)
{
    pinning *p = a->block->pinning;
    if (p->count == p->capacity) {
        transfer *larger = realloc(p->transfers, (size_t)(2 * p->capacity + 4) * sizeof *larger);
        if (!larger)
            return lw_lack_memory(a->where, sizeof *larger);
        p->transfers = larger;
        p->capacity = 2 * p->capacity + 4;
    }
    for (transfer *t = p->transfers; t < p->transfers + p->count; t++) {
        bool repeated = t->low == a->extent.low && t->high == a->extent.high;
        if (t->hashed &&
            (repeated || (a->writes && t->low < a->extent.high && a->extent.low < t->high))) {
            aclError status = compare_with_hash(a->where, p, t);
            restore_pages(p, t->low / page_size, pages_up_to(t->high));
            LW_TRY(status);
        }
    }
    open_pages(p, a->extent.low / page_size, pages_up_to(a->extent.high));
    return ACL_SUCCESS;
}

/* Notes that the copy uses the page, and says whether any other has used another part of it. */
static bool shares(pinning *p, int64_t number, const lw_extent *x)
{
    page *g = &p->pages[number];
    const int64_t start = number * page_size;
    const uint32_t low = (uint32_t)(x->low > start ? x->low - start : 0),
                   high = (uint32_t)(x->high - start < page_size ? x->high - start : page_size);
    g->low = g->high && g->low < low ? g->low : low;
    g->high = g->high > high ? g->high : high;
    return g->low < low || g->high > high;
}

void lw_close_pinned(const lw_access *a, const lw_timeline *timeline, uint64_t tick)
{
    pinning *p = a->block->pinning;
    const lw_extent *x = &a->extent;
    const int64_t first = x->low / page_size, end = pages_up_to(x->high);
    const bool first_shared = shares(p, first, x), last_shared = shares(p, end - 1, x);
    transfer t = {timeline,
                  tick,
                  0,
                  a->where,
                  x->low,
                  x->high,
                  pages_up_to(x->low),
                  x->high == a->block->size ? end : x->high / page_size,
                  a->writes,
                  false};
    if (timeline && !x->rank) { /* the rows of a 2-D copy may lie among the host's own data */
        const bool has_edges = t.first_page != first || t.end_page != end;
        if (has_edges && !a->writes) {
            t.hashed = true;
            t.hash = hash_of_shared_pages(p, &t);
        } else if (has_edges && lw_is_catching_faults()) {
            t.first_page = first_shared ? t.first_page : first;
            t.end_page = last_shared ? t.end_page : end;
        }
        transfer *slot = p->transfers;
        while (slot < p->transfers + p->count &&
               !(slot->timeline == timeline && slot->low == t.low && slot->high == t.high &&
                 slot->writes == t.writes))
            slot++;
        if (!p->count) {
            p->next_pending = pending;
            pending = p;
        }
        p->count += slot == p->transfers + p->count;
        *slot = t;
        raise_guards(p, &t);
    }
    restore_pages(p, first, end);
}

static aclError retire(const char *where, pinning *p)
{
    int64_t first = INT64_MAX, end = 0;
    aclError status = ACL_SUCCESS;
    int kept = 0;
    for (transfer *t = p->transfers; t < p->transfers + p->count; t++) {
        if (!lw_is_complete(t->timeline, t->tick)) {
            p->transfers[kept++] = *t;
            continue;
        }
        status = status ? status : compare_with_hash(where, p, t);
        first = t->low / page_size < first ? t->low / page_size : first;
        end = pages_up_to(t->high) > end ? pages_up_to(t->high) : end;
    }
    if (kept == p->count)
        return ACL_SUCCESS;
    p->count = kept;
    open_pages(p, first, end);
    for (int64_t i = first; i < end; i++)
        p->pages[i].guard = OPEN;
    for (int i = 0; i < kept; i++)
        raise_guards(p, &p->transfers[i]);
    restore_pages(p, first, end);
    return status;
}

aclError lw_retire_transfers(const char *where)
{
    aclError status = ACL_SUCCESS;
    for (pinning **link = &pending; *link;) {
        aclError own = retire(where, *link);
        status = status ? status : own;
        if ((*link)->count)
            link = &(*link)->next_pending;
        else
            *link = (*link)->next_pending;
    }
    return status;
}

lw_text lw_judge_pinned_fault(lw_block *b, int64_t place)
{
    pinning *p = b->pinning;
    const int64_t number = place / page_size;
    for (transfer *t = p->transfers; t < p->transfers + p->count; t++)
        if (t->low <= place && place < t->high &&
            (t->writes || p->pages[number].guard == READ_ONLY))
            return blame(p, t);
    p->pages[number].guard = CLOSED;
    open_pages(p, number, number + 1);
    p->pages[number].guard = OPEN;
    return (lw_text){""};
}
