/* LANEWISE_CHECK: holds a program to the rules of a real accelerator.
 *
 * Work is still done as the device would do it, but counts as pending until the program has waited
 * for it (order.c). The addresses that a program gets for device memory lead nowhere, and are turned
 * into real ones on their way to the device (blocks.c). One lock guards all of this. */
#ifndef LW_CHECK_CHECK_H
#define LW_CHECK_CHECK_H

#include "runtime/checker.h"
#include "runtime/error.h"
#include "runtime/overlap.h"

#define FINDING(where, ...) LW_MISUSE(ACL_ERROR_RT_PARAM_INVALID, where, __VA_ARGS__)

void lw_check_lock(void);
aclError lw_check_unlock(aclError status); /* returns its argument */

bool lw_check_is_locked_here(void);

/* The bytes of a block that an access covers. Places count from the block's start. */
typedef struct {
    int64_t low, high;
    int64_t run; /* bytes in a row at each place */
    int rank;    /* 0 if that is all from low up to high */
    struct {
        int64_t dim, stride;
    } axes[LW_MAX_RANK]; /* by rising stride, and none backwards */
} lw_extent;

typedef struct lw_timeline lw_timeline;

typedef struct lw_block {
    char *address, *real; /* as the program has it, and as the device does */
    int64_t size;
    uint64_t number;
    lw_memory kind;
    const lw_device *device;
    bool freed, reported;
    char *claim; /* the addresses that count as this block's, guard zones included */
    size_t claim_size;
    struct lw_arena *arena;
    struct lw_block *next_freed;
    struct lw_lane *lanes;    /* order.c */
    struct lw_shadow *shadow; /* shadow.c; NULL once all is written */
    struct lw_page *pages;    /* pinned.c */
} lw_block;

typedef struct {
    const char *where, *name; /* the call, and its argument */
    lw_block *block;
    bool writes;
    lw_extent extent;
} lw_access;

/* Leaves the extent unset: it is large, and an initialiser would zero all of it. */
static inline void lw_begin_access(lw_access *a, const char *where, const char *name,
                                   lw_block *block, bool writes)
{
    a->where = where;
    a->name = name;
    a->block = block;
    a->writes = writes;
}

static inline void lw_set_run(lw_extent *x, int64_t low, int64_t size)
{
    x->low = low;
    x->high = low + size;
    x->run = size;
    x->rank = 0;
}

/* extents.c */
void lw_set_extent(lw_extent *x, lw_region region, const char *block_start);
void lw_copy_extent(lw_extent *to, const lw_extent *from);
int lw_compare_extents(const lw_extent *a, const lw_extent *b);
bool lw_extents_meet(const lw_extent *a, const lw_extent *b);

/* blocks.c */
aclError lw_check_allocate(const lw_queue *q, size_t size, lw_memory kind, void **address);
aclError lw_check_release(const char *where, void *address, bool pinned);
lw_block *lw_block_near(const void *address);
lw_text lw_block_text(const lw_block *block);
void lw_report_blocks(const char *where);

/* order.c. A NULL timeline is the host's. */
aclError lw_timeline_of(const char *where, lw_handle *handle, lw_timeline **timeline);
lw_text lw_timeline_text(const lw_timeline *timeline);
uint64_t lw_next_tick(lw_timeline *timeline);
bool lw_is_complete(const lw_timeline *timeline, uint64_t tick);
aclError lw_check_order(const lw_access *access, const lw_timeline *timeline, const char *verb);
aclError lw_note_use(const lw_access *access, lw_timeline *timeline, uint64_t tick);
void lw_forget_uses(lw_block *block);
void lw_complete(lw_timeline *timeline);
aclError lw_check_recorded(const char *where, lw_handle *event, lw_handle *stream);
aclError lw_check_followed(const char *where, lw_handle *stream, lw_handle *event);
aclError lw_check_awaited(const char *where, lw_handle *handle, lw_handle_kind kind);

/* shadow.c: which bytes of device memory have been written. */
bool lw_new_shadow(lw_block *block);
void lw_drop_shadow(lw_block *block);
void lw_mark_written(const lw_access *access);
/* The place of a byte that is read but was never written, or -1. */
int64_t lw_find_unwritten(const lw_access *access, bool copying);

/* pinned.c: page-locked host memory, while a stream has yet to copy it. */
bool lw_new_pinning(lw_block *block);
/* The steps of a copy: two before it is done, and two after. */
aclError lw_make_way_in_pinned(const lw_access *access, const lw_timeline *timeline);
void lw_open_pinned(const lw_access *access);
aclError lw_watch_pinned(const lw_access *access, const lw_timeline *timeline, uint64_t tick);
void lw_close_pinned(const lw_access *access);
aclError lw_retire_transfers(const char *where);
/* For a fault at this place: the finding, or an empty text if the access may now go on. */
lw_text lw_judge_pinned_fault(const lw_block *block, int64_t place);

/* faults.c */
void lw_catch_faults(void);

/* handles.c. Refuses an executor if one of its tensors has been destroyed since it began. */
aclError lw_check_handles(const char *where, const aclOpExecutor *e);

/* accesses.c */
aclError lw_check_copy(const lw_queue *q, lw_handle *stream, const lw_copy *copy,
                       aclrtMemcpyKind kind, bool in_2d);
aclError lw_check_fill(const lw_queue *q, lw_handle *stream, void *to, int byte, size_t size);
aclError lw_check_admit(const char *where, aclOpExecutor *e, lw_handle *stream);

/* Leaks past this many of one kind are only counted. */
enum { MOST_LEAKS_NAMED = 20 };
void lw_report_more_leaks(const char *where, uint64_t count, const char *what);

#endif
