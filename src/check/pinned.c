/* Page-locked host memory that a stream has yet to copy.
 *
 * Whole pages that a pending copy fills are closed to the host, and those that it reads are
 * read-only. A page that it covers only in part has to stay open, because a system call on the rest
 * would fail. Such an edge is saved instead. A source's is compared when the copy is waited for. A
 * destination's holds poison until then, so that a program that reads it early is not lucky. */
#include "check/pinned.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "check/findings.h"

enum {
    POISON = 0xff,           /* NaN in every float dtype */
    MOST_ON_A_PAGE = 128,    /* past that the oldest watch ends early, which bounds every search */
    MOST_PROTECTED = 1 << 13 /* each can take two of a process's 65,530 mappings */
};

/* A part of a pending copy: either its whole pages, or one of its edges. */
typedef struct watch {
    LIST_ENTRY(watch) on_page; /* its first, newest first */
    TAILQ_ENTRY(watch) in_backlog;
    struct backlog *backlog;
    const lw_block *block;
    const char *where;
    uint64_t tick;
    int64_t low, high;
    bool writes, is_edge;
    char saved[]; /* an edge's bytes */
} watch;

/* One stream's watches, in the order that they complete in. */
typedef struct backlog {
    struct backlog *next;
    const lw_timeline *timeline;
    TAILQ_HEAD(, watch) watches;
} backlog;

typedef struct lw_page {
    LIST_HEAD(, watch) watches;
    int readers, writers; /* the pending copies that cover all of it */
} page;

enum { OPEN = PROT_READ | PROT_WRITE };

static backlog *backlogs;
static int protected_count;
static int64_t page_size;

static int64_t pages_up_to(int64_t place) { return (place + page_size - 1) / page_size; }

static int protection_of(const page *p)
{
    if (p->writers)
        return PROT_NONE;
    return p->readers ? PROT_READ : OPEN;
}

static bool protect(const lw_block *b, int64_t first, int64_t end, int protection)
{
    return !mprotect(b->address + first * page_size, (size_t)((end - first) * page_size),
                     protection);
}

bool lw_new_pinning(lw_block *b)
{
    page_size = sysconf(_SC_PAGESIZE);
    b->real = b->address;
    b->pages = calloc((size_t)pages_up_to(b->size), sizeof *b->pages);
    return b->pages && protect(b, 0, pages_up_to(b->size), OPEN);
}

void lw_drop_pinning(lw_block *b)
{
    free(b->pages);
    b->pages = NULL;
    lw_drop_pages(b);
}

/* Opening part of a block fails if the process has too many mappings; opening all of it cannot. */
static void force_open(const lw_block *b, int64_t first, int64_t end)
{
    if (!protect(b, first, end, OPEN))
        protect(b, 0, pages_up_to(b->size), OPEN);
}

/* These two act on the pages that hold the bytes from low up to high. */
static void open_pages(const lw_block *b, int64_t low, int64_t high)
{
    int64_t first = low / page_size;
    const int64_t end = pages_up_to(high);
    while (first < end && protection_of(&b->pages[first]) == OPEN)
        first++;
    if (first < end)
        force_open(b, first, end);
}

static void restore_pages(const lw_block *b, int64_t low, int64_t high)
{
    const int64_t end = pages_up_to(high);
    for (int64_t first = low / page_size, next = first; first < end; first = next) {
        const int protection = protection_of(&b->pages[first]);
        while (next < end && protection_of(&b->pages[next]) == protection)
            next++;
        if (protection != OPEN)
            protect(b, first, next, protection);
    }
}

static void count_on_pages(const watch *w, int change)
{
    page *pages = w->block->pages;
    for (int64_t i = w->low / page_size; i < pages_up_to(w->high); i++)
        *(w->writes ? &pages[i].writers : &pages[i].readers) += change;
    protected_count += change;
}

static lw_text blame(const watch *w, const char *verb)
{
    return lw_format("the host %s %s while %s may still be %s it on %s; call "
                     "aclrtSynchronizeStream on that stream first",
                     verb, lw_block_text(w->block).text, w->where,
                     w->writes ? "writing" : "reading",
                     lw_timeline_text(w->backlog->timeline).text);
}

/* Delivers a destination's bytes. False if the host has changed the edge. */
static bool release_edge(const watch *w)
{
    char *bytes = w->block->address + w->low;
    const size_t size = (size_t)(w->high - w->low);
    if (!w->writes)
        return !memcmp(bytes, w->saved, size);
    bool intact = true;
    for (size_t i = 0; i < size; i++)
        intact &= bytes[i] == (char)POISON;
    memcpy(bytes, w->saved, size);
    return intact;
}

/* Unless *status is a finding already, sets it to any that there is here. */
static void end_watch(const char *where, watch *w, aclError *status)
{
    open_pages(w->block, w->low, w->high);
    if (!w->is_edge)
        count_on_pages(w, -1);
    else if (!release_edge(w) && !*status)
        *status = FINDING(where, "%s", blame(w, "overwrote").text);
    restore_pages(w->block, w->low, w->high);
    LIST_REMOVE(w, on_page);
    TAILQ_REMOVE(&w->backlog->watches, w, in_backlog);
    free(w);
}

/* Whether the copy needs the edge's true bytes or changes them, or will be watched in its place. */
static bool displaces(const lw_access *a, const lw_timeline *timeline, const watch *w)
{
    const lw_extent *x = &a->extent;
    const bool meets = x->low < w->high && w->low < x->high;
    if (meets && w->is_edge && (w->writes || a->writes))
        return true;
    const bool covers = !x->rank && x->low <= w->low && w->high <= x->high;
    return covers && w->backlog->timeline == timeline && w->writes == a->writes;
}

aclError lw_make_way_in_pinned(const lw_access *a, const lw_timeline *timeline)
{
    aclError status = ACL_SUCCESS;
    for (int64_t i = a->extent.low / page_size; i < pages_up_to(a->extent.high); i++) {
        int kept = 0;
        for (watch *w = LIST_FIRST(&a->block->pages[i].watches), *next; w; w = next) {
            next = LIST_NEXT(w, on_page);
            if (displaces(a, timeline, w) || ++kept >= MOST_ON_A_PAGE)
                end_watch(a->where, w, &status);
        }
    }
    return status;
}

void lw_open_pinned(const lw_access *a) { open_pages(a->block, a->extent.low, a->extent.high); }

void lw_close_pinned(const lw_access *a) { restore_pages(a->block, a->extent.low, a->extent.high); }

static backlog *backlog_of(const lw_timeline *timeline)
{
    for (backlog *b = backlogs; b; b = b->next)
        if (b->timeline == timeline)
            return b;
    backlog *added = malloc(sizeof *added);
    if (added) {
        *added = (backlog){.next = backlogs, .timeline = timeline};
        TAILQ_INIT(&added->watches);
        backlogs = added;
    }
    return added;
}

static aclError begin_watch(const watch *copy, int64_t low, int64_t high, bool is_edge)
{
    if (low >= high || (!is_edge && protected_count == MOST_PROTECTED))
        return ACL_SUCCESS;
    const size_t saved_size = is_edge ? (size_t)(high - low) : 0;
    watch *w = malloc(sizeof *w + saved_size);
    if (!w)
        return lw_lack_memory(copy->where, sizeof *w + saved_size);
    *w = *copy;
    w->low = low;
    w->high = high;
    w->is_edge = is_edge;
    LIST_INSERT_HEAD(&w->block->pages[low / page_size].watches, w, on_page);
    TAILQ_INSERT_TAIL(&w->backlog->watches, w, in_backlog);
    if (is_edge) {
        memcpy(w->saved, w->block->address + low, saved_size);
        if (w->writes)
            memset(w->block->address + low, POISON, saved_size);
    } else {
        count_on_pages(w, 1);
    }
    return ACL_SUCCESS;
}

aclError lw_watch_pinned(const lw_access *a, const lw_timeline *timeline, uint64_t tick)
{
    const lw_extent *x = &a->extent;
    if (!timeline || x->rank) /* the rows of a 2-D copy may lie among the host's own data */
        return ACL_SUCCESS;
    const watch copy = {.backlog = backlog_of(timeline),
                        .block = a->block,
                        .where = a->where,
                        .tick = tick,
                        .writes = a->writes};
    if (!copy.backlog)
        return lw_lack_memory(a->where, sizeof *copy.backlog);
    /* The whole pages. What follows a block on its last page is nobody's. */
    const int64_t low = pages_up_to(x->low) * page_size;
    const int64_t high = x->high == a->block->size ? x->high : x->high / page_size * page_size;
    if (low > high)
        return begin_watch(&copy, x->low, x->high, true);
    LW_TRY(begin_watch(&copy, x->low, low, true));
    LW_TRY(begin_watch(&copy, high, x->high, true));
    return begin_watch(&copy, low, high, false);
}

aclError lw_retire_transfers(const char *where)
{
    aclError status = ACL_SUCCESS;
    for (backlog **link = &backlogs; *link;) {
        backlog *b = *link;
        watch *w = TAILQ_FIRST(&b->watches);
        while (w && lw_is_complete(b->timeline, w->tick)) {
            watch *next = TAILQ_NEXT(w, in_backlog);
            end_watch(where, w, &status);
            w = next;
        }
        if (w) {
            link = &b->next;
        } else {
            *link = b->next;
            free(b);
        }
    }
    return status;
}

lw_text lw_judge_pinned_fault(const lw_block *b, int64_t place)
{
    const int64_t number = place / page_size;
    const bool closed = b->pages[number].writers;
    for (int64_t i = number; i >= 0; i--) {
        for (const watch *w = LIST_FIRST(&b->pages[i].watches); w; w = LIST_NEXT(w, on_page))
            if (!w->is_edge && w->writes == closed && number < pages_up_to(w->high))
                return blame(w, closed ? "touched" : "overwrote");
    }
    force_open(b, number, number + 1); /* another thread has waited for the copy meanwhile */
    return (lw_text){""};
}
