/* The solo Product. The result is cut into *parcels*, a band of rows by a swath of columns, which threads
 * take one at a time. All three routes to a parcel give the same bits. */
#include <stdatomic.h>

#include "cpu/factors.h"
#include "cpu/pool.h"
#include "cpu/scratch.h"
#include "cpu/solos.h"
#include "runtime/error.h"

typedef enum {
    DOTS, /* few rows, and b along k */
    AXPY, /* few rows, and b across k */
    TILES
} route;

enum {
    MOST_DOT_ROWS = 32,
    MOST_AXPY_ROWS = 16,
    SHALLOW = 128, /* below this depth, joining the strands soon costs more than packing */
    MOST_SHALLOW_ROWS = 7,
    MOST_WIDENED = 16 * LW_PRODUCT_BLOCK, /* terms of those few rows at a time */
    MOST_THIN_TOTALS = 4096,              /* in a parcel of them */
    WIDEST_AXPY = 16384, /* of one row, which waits for memory, and gains by long runs */
    MOST_BAND = 1024,
    MOST_SWATH = 1152,
    PACKED_SWATH_BYTES = 448 << 10, /* what stays of b in the second-level cache */
    LEAST_PARCEL = 4000             /* nanoseconds */
};

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    const lw_multiplier *multiplier;
    int size;                  /* of a real */
    const lw_product *product; /* the first instance, */
    bool transposed;           /* which may have the plan's factors the other way round */
    route route;
    int64_t band, swath, bands, swaths;
    int64_t most_swaths; /* that a thread takes as one parcel */
    bool totals_in_out;
    size_t row_bytes, column_bytes, total_bytes; /* of a thread's scratch */
} job;

typedef struct {
    const job *j;
    lw_product p;
    int64_t row, rows, column, columns;
    lw_totals totals;
    lw_fetcher *fetcher;
    char *row_room, *column_room;
    bool has_rows; /* row_room holds all the terms of these rows, from the last parcel */
} parcel;

static lw_totals totals_at(const parcel *t, int64_t column, int64_t term)
{
    return (lw_totals){t->totals.data + column * t->j->size, t->totals.pitch, !term};
}

static int64_t block_from(int64_t term, int64_t end)
{
    return lw_at_most(end - term, LW_PRODUCT_BLOCK);
}

/* Few rows */

static bool needs_widening(const lw_product *p)
{
    return p->columns.group && (p->columns.offsets.data || p->depth % LW_LEAST_GROUP);
}

/* Their terms from `first` up to `end`, as reals. */
static lw_slab widen_rows(const parcel *t, int64_t first, int64_t end)
{
    const job *j = t->j;
    const int64_t pitch = lw_pitch_for(end - first, j->size);
    for (int64_t term = first; term < end && !t->has_rows; term += LW_PRODUCT_BLOCK) {
        const lw_slab rows = lw_fetch(t->fetcher, &t->p.rows,
                                      (lw_excerpt){t->row, t->rows, term, block_from(term, end)});
        j->multiplier->widen(t->row_room + (term - first) * j->size, pitch, &rows);
    }
    const lw_factor *b = &t->p.columns;
    if (!t->has_rows && b->items.type == LW_INT4 && lw_lies_along(b, t->p.depth) &&
        !needs_widening(&t->p))
        j->multiplier->order_as_nibbles(t->row_room, t->rows * pitch);
    return (lw_slab){t->row_room, j->multiplier->type, t->rows, end - first, .pitch = pitch};
}

static void dot_columns(const parcel *t, lw_slab rows, int64_t first)
{
    const lw_factor *b = &t->p.columns;
    const bool widens = needs_widening(&t->p), at_once = !widens && lw_needs_no_copy(b, t->p.depth);
    const int64_t count = at_once  ? t->columns
                          : widens ? LW_DOT_COLUMNS
                                   : LW_MOST_FETCHED,
                  length = at_once ? rows.length : LW_PRODUCT_BLOCK, end = first + rows.length;
    const char *const start = rows.data;
    for (int64_t column = 0; column < t->columns; column += count) {
        for (int64_t term = first; term < end; term += length) {
            const lw_excerpt excerpt = {t->column + column, lw_at_most(t->columns - column, count),
                                        term, lw_at_most(end - term, length)};
            const lw_slab columns = (widens ? lw_fetch_floats : lw_fetch)(t->fetcher, b, excerpt);
            rows.data = start + (term - first) * t->j->size;
            t->j->multiplier->dots(totals_at(t, column, term), &rows, &columns);
        }
    }
}

static void axpy_columns(const parcel *t, lw_slab rows, int64_t first)
{
    for (int64_t term = first, end = first + rows.length; term < end; term += LW_PRODUCT_BLOCK) {
        const lw_slab terms = lw_terms_of(
            &t->p.columns, (lw_excerpt){t->column, t->columns, term, block_from(term, end)});
        t->j->multiplier->axpy(totals_at(t, 0, term), &rows, &terms, t->column_room);
        rows.data += (ptrdiff_t)LW_PRODUCT_BLOCK * t->j->size;
    }
}

static void multiply_thin(parcel *t)
{
    for (int64_t first = 0; first < t->p.depth; first += MOST_WIDENED) {
        const lw_slab rows = widen_rows(t, first, lw_at_most(first + MOST_WIDENED, t->p.depth));
        if (t->j->route == AXPY)
            axpy_columns(t, rows, first);
        else
            dot_columns(t, rows, first);
    }
    t->has_rows = t->p.depth <= MOST_WIDENED;
}

/* Many rows */

static void pack(const parcel *t, lw_panels to, const lw_factor *factor, int64_t line, int64_t term)
{
    const lw_multiplier *m = t->j->multiplier;
    if (lw_lies_across(factor)) {
        const lw_slab terms = lw_terms_of(factor, (lw_excerpt){line, to.count, term, to.depth});
        m->pack_across(to, &terms);
        return;
    }
    for (int64_t done = 0; done < to.count; done += to.width) {
        const lw_excerpt excerpt = {line + done, lw_at_most(to.count - done, to.width), term,
                                    to.depth};
        const lw_slab lines = lw_fetch_floats(t->fetcher, factor, excerpt);
        m->pack_along(to, &lines);
        to.data += lw_panel_size(to.width, to.depth) * t->j->size;
    }
}

static int64_t columns_packed_at_once(const job *j, int64_t depth)
{
    const int width = j->multiplier->tile_width;
    const int64_t panel_bytes = lw_panel_size(width, block_from(0, depth)) * j->size;
    return width * lw_at_least(PACKED_SWATH_BYTES / panel_bytes, 1);
}

static void multiply_in_tiles(parcel *t)
{
    const lw_multiplier *m = t->j->multiplier;
    const int64_t at_once = columns_packed_at_once(t->j, t->p.depth);
    for (int64_t term = 0; term < t->p.depth; term += LW_PRODUCT_BLOCK) {
        const int64_t depth = block_from(term, t->p.depth);
        const lw_panels rows = {t->row_room, t->rows, depth, m->tile_height};
        if (!t->has_rows)
            pack(t, rows, &t->p.rows, t->row, term);
        for (int64_t column = 0; column < t->columns; column += at_once) {
            const lw_panels columns = {t->column_room, lw_at_most(t->columns - column, at_once),
                                       depth, m->tile_width};
            pack(t, columns, &t->p.columns, t->column + column, term);
            m->tiles(totals_at(t, column, term), rows, columns);
        }
    }
    t->has_rows = t->p.depth <= LW_PRODUCT_BLOCK;
}

/* Parcels */

/* Rounds the totals where they are, if need be, and moves them to `out`. */
static void deliver(const parcel *t, lw_area out)
{
    const job *j = t->j;
    const lw_dtype type = t->p.out.type;
    const int size = lw_size_of(type);
    const bool straight = size != j->size && out.stride == size;
    for (int64_t row = 0; size != j->size && row < t->rows; row++) {
        char *totals = t->totals.data + row * t->totals.pitch;
        j->kernels->casts[LW_F32][type](straight ? out.data + row * out.pitch : totals,
                                        (const void *[LW_MAX_ARITY]){totals}, (size_t)t->columns,
                                        LW_NEAR);
    }
    if (!straight)
        j->kernels->move(&out, &(lw_area){t->totals.data, size, t->totals.pitch}, t->columns,
                         t->rows, size);
}

static void start_band(parcel *t, int64_t band)
{
    const job *j = t->j;
    const lw_plan *plan = j->plan;
    const int64_t instance = band / j->bands;
    t->p.rows.items.data = lw_instance_of(plan, &plan->operands[j->transposed], instance);
    t->p.columns.items.data = lw_instance_of(plan, &plan->operands[!j->transposed], instance);
    t->p.out.data = lw_instance_of(plan, &plan->operands[plan->input_count], instance);
    t->row = band % j->bands * j->band;
    t->rows = lw_at_most(t->p.rows.count - t->row, j->band);
    t->has_rows = false;
}

static size_t scratch_size(const job *j)
{
    return sizeof(lw_fetcher) + j->row_bytes + j->column_bytes + j->total_bytes;
}

static void take_parcels(const void *shared, lw_seat *seat)
{
    const job *j = shared;
    char *scratch = lw_scratch(scratch_size(j));
    if (!scratch)
        return;
    parcel t = {.j = j,
                .p = *j->product,
                .fetcher = (lw_fetcher *)scratch,
                .row_room = scratch + sizeof(lw_fetcher)};
    t.fetcher->kernels = j->kernels;
    t.fetcher->multiplier = j->multiplier;
    t.column_room = t.row_room + j->row_bytes;
    for (int64_t next = 0, end = 0, last_band = -1; lw_claim(seat, &next, &end);) {
        while (next < end) {
            const int64_t band = next / j->swaths, swath = next % j->swaths;
            const int64_t swaths =
                lw_at_most(lw_at_most(end - next, j->swaths - swath), j->most_swaths);
            if (band != last_band)
                start_band(&t, band);
            last_band = band;
            t.column = swath * j->swath;
            t.columns = lw_at_most(t.p.columns.count - t.column, swaths * j->swath);
            const lw_matrix *whole = &t.p.out;
            const lw_area out = {whole->data + t.row * whole->pitch + t.column * whole->stride,
                                 whole->stride, whole->pitch};
            t.totals.data = j->totals_in_out ? out.data : t.column_room + j->column_bytes;
            t.totals.pitch = j->totals_in_out ? out.pitch : lw_pitch_for(t.columns, j->size);
            if (j->route == TILES)
                multiply_in_tiles(&t);
            else
                multiply_thin(&t);
            if (!j->totals_in_out)
                deliver(&t, out);
            next += swaths;
        }
    }
}

/* Planning */

static route route_for(const lw_product *p)
{
    const bool across = lw_lies_across(&p->columns) && !lw_lies_along(&p->columns, p->depth);
    const int64_t most = across ? MOST_AXPY_ROWS : MOST_DOT_ROWS;
    if (p->rows.count > (p->depth < SHALLOW ? MOST_SHALLOW_ROWS : most))
        return TILES;
    return across ? AXPY : DOTS;
}

/* The factor with fewer lines gives the rows, unless both have many and the result lies the other way. */
static bool is_better_transposed(const lw_product *p)
{
    const int64_t m = p->rows.count, n = p->columns.count;
    if (lw_at_most(m, n) <= MOST_DOT_ROWS)
        return n < m;
    return p->out.pitch == lw_size_of(p->out.type);
}

/* For one instance on one thread. A core does about 512 bytes of FMAs in a nanosecond, and reading a column
 * from memory takes as long as several rows do with it. */
static int64_t nanoseconds_for(const job *j, const lw_product *p)
{
    const double rows = (double)p->rows.count + (p->columns.group ? 5 : 9),
                 terms =
                     (double)p->columns.count * (double)lw_at_least(p->depth, LW_PRODUCT_STRANDS);
    const double time = rows * terms * j->size * j->kernels->slowdown / 512;
    return 100 + (time < 1e15 ? (int64_t)time : (int64_t)1e15);
}

/* The length of equal parts, of `most` at most, as a multiple of the unit. */
static int64_t part_of(int64_t length, int64_t parts, int64_t most, int64_t unit)
{
    parts = lw_at_least(parts, lw_ceiling_of(length, most));
    return lw_round_up(lw_ceiling_of(length, parts), unit);
}

static void cut_thin(job *j, const lw_product *p, int64_t shares)
{
    const int64_t m = p->rows.count, widest = lw_round_up(MOST_THIN_TOTALS / m, LW_DOT_COLUMNS);
    j->band = m;
    j->row_bytes = (size_t)(m * lw_pitch_for(lw_at_most(p->depth, MOST_WIDENED), j->size));
    if (j->route == DOTS) {
        j->swath = LW_DOT_COLUMNS;
        j->most_swaths = widest / j->swath;
    } else {
        j->swath =
            part_of(p->columns.count, shares, m == 1 ? WIDEST_AXPY : widest, LW_AXPY_COLUMNS);
        j->column_bytes = (size_t)(lw_axpy_sums(m, j->swath) * j->size);
    }
}

/* Each parcel packs its own rows and columns, so parcels are as large and as square as the threads allow. */
static void cut_into_tiles(job *j, const lw_product *p, int64_t shares)
{
    const lw_multiplier *k = j->multiplier;
    const int64_t m = p->rows.count, n = p->columns.count, depth = block_from(0, p->depth);
    int64_t bands = lw_ceiling_of(m, MOST_BAND), swaths = lw_ceiling_of(n, MOST_SWATH);
    while (bands * swaths < shares || (bands * swaths < 4 * shares && bands * swaths % shares)) {
        if (m / bands >= n / swaths)
            bands++;
        else
            swaths++;
    }
    const int64_t at_once = columns_packed_at_once(j, p->depth);
    if (p->depth <= LW_PRODUCT_BLOCK) /* a thread packs a band once, however many swaths it takes */
        swaths = lw_round_up(lw_ceiling_of(n, at_once), swaths);
    j->band = part_of(m, bands, m, k->tile_height);
    j->swath = part_of(n, swaths, n, k->tile_width);
    const int64_t packed = lw_at_most(j->swath, at_once);
    j->row_bytes = lw_whole_lines(
        (size_t)(j->band / k->tile_height * lw_panel_size(k->tile_height, depth) * j->size));
    j->column_bytes = lw_whole_lines(
        (size_t)(packed / k->tile_width * lw_panel_size(k->tile_width, depth) * j->size));
}

aclError lw_run_product(const lw_queue *q, const lw_plan *plan, const lw_kernels *kernels)
{
    lw_operand operands[LW_MAX_ARITY + 1];
    lw_plan folded;
    if (plan->rank > plan->row_rank) {
        folded = lw_fold_into_rows(plan, operands);
        plan = &folded;
    }
    const bool in_f64 = plan->operands->type == LW_F64;
    job j = {plan, kernels, in_f64 ? kernels->multiplier_64 : kernels->multiplier_32,
             in_f64 ? sizeof(double) : sizeof(float), .most_swaths = 1};
    lw_product p = lw_product_of(plan);
    j.product = &p;
    j.transposed = is_better_transposed(&p);
    if (j.transposed)
        lw_transpose_product(&p);
    j.route = route_for(&p);

    const int64_t instances = lw_count_instances(plan), each = nanoseconds_for(&j, &p);
    const int64_t threads = atomic_load_explicit(&lw_settings.threads, memory_order_relaxed);
    const int64_t shares =
        lw_at_least(lw_at_most(lw_ceiling_of(threads, instances), each / LEAST_PARCEL), 1);
    if (j.route == TILES)
        cut_into_tiles(&j, &p, shares);
    else
        cut_thin(&j, &p, shares);
    j.bands = lw_ceiling_of(p.rows.count, j.band);
    j.swaths = lw_ceiling_of(p.columns.count, j.swath);
    j.totals_in_out =
        p.out.type == j.multiplier->type && (p.out.stride == j.size || p.columns.count == 1);
    if (!j.totals_in_out)
        j.total_bytes = (size_t)(j.band * lw_pitch_for(j.swath * j.most_swaths, j.size));

    LW_TRY(lw_secure_scratch(q, scratch_size(&j)));
    lw_share(instances * j.bands * j.swaths,
             lw_at_most(each, INT64_MAX / 2 / instances) * instances, take_parcels, &j);
    return ACL_SUCCESS;
}
