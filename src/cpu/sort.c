/* The solo Sort: makes each row dense, ranks it, and delivers its indices and values. Threads take whole
 * rows, or share each of a few long ones. */
#include <inttypes.h>

#include "cpu/pool.h"
#include "cpu/ranking.h"
#include "cpu/scratch.h"
#include "cpu/solos.h"
#include "runtime/error.h"
#include "runtime/spares.h"

enum {
    LEAST_SHARED_ROW = 1 << 15, /* elements */
    MOST_SCRATCH = 1 << 20      /* bytes; a thread keeps its scratch, so more is only borrowed */
};

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    const lw_operand *x, *values, *indices; /* either result may be NULL */
    int ranks;                              /* the results' own axis */
    lw_ranking ranking;                     /* but for the addresses */
    /* What a thread needs, in bytes: for a row that is not dense, and to rank it unless that can be
     * done in the output. */
    size_t row_room, ranking_room;
    atomic_bool *starved;
} job;

typedef struct {
    const job *j;
    lw_ranking ranking;
    char *x, *values, *indices;
} row;

static void make_dense(const row *w, int64_t first, int64_t end)
{
    const int size = w->ranking.order.size;
    const int64_t stride = w->j->x->strides[0];
    w->j->kernels->move((lw_area){(char *)w->ranking.elements + first * size, size, 0},
                        (lw_area){w->x + first * stride, stride, 0}, end - first, 1, size);
}

static void deliver(const row *w, int64_t first, int64_t end)
{
    const job *j = w->j;
    const lw_ranking *r = &w->ranking;
    if (j->values) {
        const int64_t stride = j->values->strides[j->ranks];
        lw_keyer_for(r)->pick(&r->order, r->elements, r->indices + first, end - first,
                              w->values + first * stride, stride);
    }
    if (j->indices && j->ranking_room) {
        const int64_t stride = j->indices->strides[j->ranks];
        j->kernels->move((lw_area){w->indices + first * stride, stride, 0},
                         (lw_area){(char *)(r->indices + first), sizeof(int64_t), 0}, end - first,
                         1, sizeof(int64_t));
    }
}

typedef struct {
    const row *w;
    void (*run)(const row *w, int64_t first, int64_t end);
} copying;

static void take_elements(const void *context, lw_seat *seat)
{
    const copying *c = context;
    for (int64_t first = 0, end = 0; lw_claim(seat, &first, &end);)
        c->run(c->w, first, end);
}

static inline void copy(copying c, int64_t count)
{
    if (c.w->ranking.shared)
        lw_share(count, count, take_elements, &c);
    else
        c.run(c.w, 0, count);
}

static inline char *instance_of(const job *j, const lw_operand *operand, int64_t instance)
{
    return operand ? lw_instance_of(j->plan, operand, instance) : NULL;
}

/* False if the job was called off. */
static bool sort_rows(const job *j, char *room, int64_t first, int64_t end)
{
    row w = {j, j->ranking, NULL, NULL, NULL};
    for (int64_t instance = first; instance < end; instance++) {
        w.x = instance_of(j, j->x, instance);
        w.values = instance_of(j, j->values, instance);
        w.indices = instance_of(j, j->indices, instance);
        w.ranking.elements = j->row_room ? room + j->ranking_room : w.x;
        w.ranking.indices = (uint64_t *)(j->ranking_room ? room : w.indices);
        if (j->row_room)
            copy((copying){&w, make_dense}, w.ranking.count);
        if (!lw_rank(&w.ranking))
            return false;
        copy((copying){&w, deliver}, w.ranking.wanted);
    }
    return true;
}

/* With no seat, all the rows. */
static void take_rows(const void *context, lw_seat *seat)
{
    const job *j = context;
    int64_t first = 0, end = lw_count_instances(j->plan);
    if (seat && !lw_claim(seat, &first, &end))
        return;
    const size_t size = j->row_room + j->ranking_room;
    const bool borrows = size > MOST_SCRATCH || !seat;
    char *room = borrows ? lw_new_block(size) : lw_scratch(size);
    if (!room) {
        *j->starved = true;
        return;
    }
    while (sort_rows(j, room, first, end) && seat && lw_claim(seat, &first, &end))
        ;
    if (borrows)
        lw_free_block(room);
}

static bool can_rank_in_output(const job *j)
{
    if (!j->indices || j->ranking.wanted < j->ranking.count)
        return false;
    uintptr_t places = (uintptr_t)j->indices->data;
    for (int axis = 0; axis < j->plan->rank; axis++)
        places |= (uintptr_t)j->indices->strides[axis];
    return places % sizeof(int64_t) == 0 && j->indices->strides[j->ranks] == sizeof(int64_t);
}

aclError lw_run_sort(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    const int64_t count = plan->dims[0], wanted = plan->dims[plan->row_rank - 1];
    const int64_t rows = lw_count_instances(plan), threads = lw_settings.threads;
    const lw_order order = lw_order_of(plan->operands[0].type, plan->solo.settings[0].whole);
    const bool shared = count >= LEAST_SHARED_ROW && rows < 2 * threads && rows % threads;
    atomic_bool starved = count >> 48; /* and so no size overflows */
    job j = {
        .plan = plan,
        .kernels = kernels,
        .x = &plan->operands[0],
        .values = lw_result_of_solo(plan, 0),
        .indices = lw_result_of_solo(plan, 1),
        .ranks = plan->row_rank - 1,
        .ranking = {kernels->sorter, order, .count = count, .wanted = wanted, .shared = shared},
        .starved = &starved};
    j.row_room = j.x->strides[0] == order.size ? 0 : (size_t)count * (size_t)order.size;
    j.ranking_room = can_rank_in_output(&j) ? 0 : lw_whole_lines(lw_room_to_rank(&j.ranking));

    const int64_t nanoseconds = rows * (20 + count / 8 + 2 * wanted) * kernels->slowdown;
    if (!starved && shared)
        take_rows(&j, NULL);
    else if (!starved)
        lw_share(rows, nanoseconds, take_rows, &j);
    if (starved)
        return LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, q->where,
                       "there is no memory to sort rows of %" PRId64 " elements", count);
    return ACL_SUCCESS;
}
