/* The solo Sort: makes each band of rows dense, ranks it, and delivers its indices and values. Threads take
 * whole bands, or share each of a few long rows. */
#include <inttypes.h>

#include "cpu/pool.h"
#include "cpu/ranking.h"
#include "cpu/scratch.h"
#include "cpu/solos.h"
#include "runtime/error.h"
#include "runtime/spares.h"

enum {
    LEAST_SHARED_ROW = 1 << 15, /* elements */
    BAND = 4096,                /* elements, unless one row is longer */
    MOST_SCRATCH = 1 << 20      /* bytes; a thread keeps its scratch, so more is only borrowed */
};

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    const lw_operand *x, *values, *indices; /* either result may be NULL */
    int ranks;                              /* the results' own axis */
    lw_ranking ranking;                     /* but for the rows and their addresses */
    bool shared;
    int64_t height, sheet; /* the most rows in a band, and the rows that lie at one pitch */
    /* What a thread needs for a band, in bytes: to make it dense, and to rank it. Either may be 0. */
    size_t dense_room, ranking_room;
    atomic_bool *starved;
} job;

typedef struct {
    const job *j;
    lw_ranking ranking;
    lw_area x, values, indices;
} band;

static int64_t pitch_of(const lw_plan *plan, const lw_operand *operand)
{
    return plan->rank > plan->row_rank ? operand->strides[plan->row_rank] : 0;
}

static lw_area area_of(const lw_plan *plan, const lw_operand *operand, int axis, int64_t row)
{
    if (!operand)
        return (lw_area){0};
    return (lw_area){lw_instance_of(plan, operand, row), operand->strides[axis],
                     pitch_of(plan, operand)};
}

static lw_area from_column(lw_area area, int64_t column)
{
    return (lw_area){area.data + column * area.stride, area.stride, area.pitch};
}

static void make_dense(const band *b, int64_t first, int64_t end)
{
    const lw_ranking *r = &b->ranking;
    const lw_area dense = {(char *)r->elements, r->order.size, r->pitch};
    const lw_area to = from_column(dense, first), from = from_column(b->x, first);
    b->j->kernels->move(&to, &from, end - first, r->rows, r->order.size);
}

static void deliver(const band *b, int64_t first, int64_t end)
{
    const job *j = b->j;
    const lw_ranking *r = &b->ranking;
    const int size = sizeof *r->indices;
    const lw_area ranked = {(char *)r->indices, size, r->indices_pitch * size};
    if (j->values)
        j->kernels->sorter->keyer->pick(r, first, end, b->values);
    if (j->indices && j->ranking_room) {
        const lw_area to = from_column(b->indices, first), from = from_column(ranked, first);
        j->kernels->move(&to, &from, end - first, r->rows, size);
    }
}

typedef struct {
    const band *b;
    void (*run)(const band *b, int64_t first, int64_t end);
} copying;

static void take_columns(const void *context, lw_seat *seat)
{
    const copying *c = context;
    for (int64_t first = 0, end = 0; lw_claim(seat, &first, &end);)
        c->run(c->b, first, end);
}

static void copy(copying c, int64_t columns)
{
    if (c.b->j->shared)
        lw_share(columns, columns, take_columns, &c);
    else
        c.run(c.b, 0, columns);
}

/* False if the job was called off. */
static bool sort_rows(const job *j, char *room, int64_t first, int64_t end)
{
    band b = {.j = j, .ranking = j->ranking};
    lw_ranking *r = &b.ranking;
    for (int64_t row = first; row < end; row += r->rows) {
        r->rows = lw_at_most(lw_at_most(j->height, end - row), j->sheet - row % j->sheet);
        b.x = area_of(j->plan, j->x, 0, row);
        b.values = area_of(j->plan, j->values, j->ranks, row);
        b.indices = area_of(j->plan, j->indices, j->ranks, row);
        r->elements = j->dense_room ? room + j->ranking_room : b.x.data;
        r->indices = (uint64_t *)(j->ranking_room ? room : b.indices.data);
        if (j->dense_room)
            copy((copying){&b, make_dense}, r->count);
        if (!lw_rank(j->kernels->sorter, r, j->shared))
            return false;
        copy((copying){&b, deliver}, r->wanted);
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
    const size_t size = j->dense_room + j->ranking_room;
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

static bool can_rank_in_output(const job *j, int64_t room)
{
    if (!j->indices || room > j->ranking.wanted)
        return false;
    uintptr_t places = (uintptr_t)j->indices->data;
    for (int axis = 0; axis < j->plan->rank; axis++)
        places |= (uintptr_t)j->indices->strides[axis];
    return places % sizeof(int64_t) == 0 && j->indices->strides[j->ranks] == sizeof(int64_t);
}

/* Chooses where a band's elements and indices lie while it is ranked. */
static void lay_out(job *j)
{
    lw_ranking *r = &j->ranking;
    const int64_t room = lw_room_to_rank(j->kernels->sorter, r), index_size = sizeof *r->indices;
    const bool is_dense = j->x->strides[0] == r->order.size,
               in_output = can_rank_in_output(j, room);
    j->sheet = j->plan->rank > j->plan->row_rank ? j->plan->dims[j->plan->row_rank] : 1;
    j->height = lw_at_least(1, lw_at_most(j->sheet, BAND / r->count));
    r->pitch = is_dense ? pitch_of(j->plan, j->x) : r->count * r->order.size;
    r->indices_pitch = in_output ? pitch_of(j->plan, j->indices) / index_size : room;
    j->dense_room = is_dense ? 0 : (size_t)(j->height * r->pitch);
    j->ranking_room = in_output ? 0 : lw_whole_lines((size_t)(j->height * room * index_size));
}

aclError lw_run_sort(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    const int64_t count = plan->dims[0], wanted = plan->dims[plan->row_rank - 1];
    const int64_t rows = lw_count_instances(plan), threads = lw_settings.threads;
    const lw_order order = lw_order_of(plan->operands[0].type, plan->solo.settings[0].whole);
    atomic_bool starved = plan->count / wanted >> 48 || wanted >> 48; /* and so no size overflows */
    job j = {.plan = plan,
             .kernels = kernels,
             .x = &plan->operands[0],
             .values = lw_result_of_solo(plan, 0),
             .indices = lw_result_of_solo(plan, 1),
             .ranks = plan->row_rank - 1,
             .ranking = {order, .count = count, .wanted = wanted},
             .shared = count >= LEAST_SHARED_ROW && rows < 2 * threads && rows % threads,
             .starved = &starved};
    if (!starved) {
        lay_out(&j);
        const int64_t nanoseconds = rows * (10 + count / 8 + wanted) * kernels->slowdown;
        if (j.shared)
            take_rows(&j, NULL);
        else
            lw_share(rows, nanoseconds, take_rows, &j);
    }
    if (starved)
        return LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, q->where,
                       "there is no memory to sort rows of %" PRId64 " elements", count);
    return ACL_SUCCESS;
}
