#include "cpu/bands.h"

#include <stdlib.h>

#include "cpu/tiling.h"

enum {
    /* For all of a tile's values. Each stage has a fixed cost, so a plan that revisits, or whose operands are near,
     * does better with more rows than the first-level cache holds. */
    TILE_BYTES = 32 << 10,
    CACHED_TILE_BYTES = 128 << 10,
    STREAMED_TILE_BYTES = 64 << 10,
    LARGE_TILE_BYTES = 256 << 10,
    TURNED_TILE_BYTES = 16 << 20,
    MOST_HELD_BYTES = 256 << 10, /* of values for each row, and of partials */
    MOST_BAND_ROWS = 1024,
    LEAST_STREAMED = 2048, /* elements in a row, whose ends are written as parts of lines */
    WORTH_SHARING = 20000  /* nanoseconds */
};

static int64_t rounded_down(int64_t a, int64_t unit) { return lw_at_least(a / unit, 1) * unit; }

static int count_steps(const lw_plan *plan, lw_op op)
{
    int count = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        count += s->op == op;
    return count;
}

static bool maps_elements(const lw_plan *plan)
{
    bool maps = false;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        maps |= !s->per_row && !lw_is_fold(s);
    return maps;
}

/* Short rows are turned, so that each lane has a row of its own. A scan goes from line to line one
 * after another, so its lines have to be long. */
bool lw_goes_across(const lw_plan *plan)
{
    enum { SHORT_SCAN = 2048, LONG_LINE = 16 };
    const bool scans = count_steps(plan, LW_OP_Scan);
    if (plan->length <= LW_SHORT_ROW)
        return true;
    if (scans && plan->count / plan->length < LONG_LINE)
        return false;
    const bool is_of_floats = lw_is(lw_leading_operand(plan)->type, LW_FLOATS);
    return lw_rows_lie_across(plan) ||
           (scans && is_of_floats && plan->length <= SHORT_SCAN && !lw_revisits_rows(plan));
}

bool lw_varies_by_row(const lw_plan *plan, int operand)
{
    bool varies = plan->rank == plan->row_rank;
    for (int axis = plan->row_rank; axis < plan->rank; axis++)
        varies |= plan->operands[operand].strides[axis] != 0;
    return varies;
}

/* Whether some operand has contiguous or uniform lines, but a constant pitch only within a sheet, and none has to be
 * turned. A band has a fixed cost, so small sheets do better gathered together. */
static bool lies_in_sheets(const lw_banding *b, bool scans)
{
    enum { LEAST_SHEET = 512 /* elements */ };
    const lw_plan *plan = b->plan;
    const int first = plan->row_rank;
    if (plan->rank < first + 2 || plan->dims[first] * plan->length < LEAST_SHEET)
        return false;
    if (b->across && plan->dims[first] <= LW_NARROW && (scans || plan->length <= LW_SHORT_ROW))
        return false;
    bool gains = false;
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++) {
        const int64_t stride = o->strides[b->across ? first : 0];
        if (o->per_row || o->counted || (!stride && !b->across))
            continue;
        if (stride && stride != lw_size_of(o->type))
            return false;
        for (int axis = first + 1; axis < plan->rank; axis++)
            gains |= o->strides[axis] != o->strides[axis - 1] * plan->dims[axis - 1];
    }
    return gains;
}

static bool sheets_share_lines(const lw_banding *b)
{
    enum { FEW_SHEETS = 128 };
    const lw_plan *plan = b->plan;
    const int64_t sheets = b->row_count / b->sheet_rows;
    bool share = false;
    for (const lw_operand *o = plan->operands; sheets > 1 && o < plan->operands + plan->input_count;
         o++)
        share |= !o->per_row && o->strides[plan->row_rank] && !o->strides[plan->row_rank + 1];
    return share && sheets <= FEW_SHEETS;
}

/* The bytes that pass through the cache more than once, for each element of a tile. */
static int64_t bytes_reused(const lw_banding *b)
{
    const lw_plan *plan = b->plan;
    int steps = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        steps += !s->per_row || s->op == LW_OP_Reduce;
    int64_t bytes = lw_bytes_in_registers(plan);
    for (int i = 0; i < lw_operands_in(plan); i++)
        if (!plan->operands[i].per_row && lw_varies_by_row(plan, i) &&
            (steps > 1 || !lw_is_always_direct(b, i)))
            bytes += lw_size_of(plan->operands[i].type);
    return bytes;
}

/* Whether some operand is densest along this axis, or one after it up to `end`. */
static bool is_turned(const lw_plan *plan, int first, int end)
{
    bool turned = false;
    for (const lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++)
        for (int axis = first; axis < end && !o->per_row && !o->counted; axis++)
            turned |= o->strides[axis] && llabs(o->strides[axis]) < llabs(o->strides[0]);
    return turned;
}

static int64_t tile_bytes(const lw_banding *b)
{
    if (b->streaming && b->revisits)
        return STREAMED_TILE_BYTES;
    return b->revisits || b->near ? CACHED_TILE_BYTES : TILE_BYTES;
}

/* If the rows' own axes are out of order in memory, the elements that take in a cache line's worth of the
 * densest. That may be more than a tile's usual bytes, but all the threads' tiles are no more than a row. */
static int64_t room_to_turn(const lw_plan *plan, int64_t bytes)
{
    const lw_operand *leading = lw_leading_operand(plan);
    const int64_t size = lw_size_of(leading->type);
    int64_t inner = 1, densest = llabs(leading->strides[0]), wanted = 0;
    for (int axis = 1; axis < plan->row_rank; axis++) {
        inner *= plan->dims[axis - 1];
        if (leading->strides[axis] && llabs(leading->strides[axis]) < densest) {
            densest = llabs(leading->strides[axis]);
            wanted = inner * 2 * LINE / size;
        }
    }
    return lw_at_most(
        wanted, lw_at_most(plan->length * size / lw_settings.threads, TURNED_TILE_BYTES) / bytes);
}

static void cut_along(lw_banding *b, int64_t bytes)
{
    enum { TURNED_ROWS = 16 }; /* a line's worth */
    const lw_plan *plan = b->plan;
    const int64_t large = LARGE_TILE_BYTES / lw_at_least(bytes, 4);
    const int64_t room =
        bytes && !is_turned(plan, 1, plan->row_rank) ? tile_bytes(b) / bytes : large;
    b->tile_length =
        b->revisits
            ? plan->length
            : lw_at_most(plan->length,
                         rounded_down(lw_at_least(room, room_to_turn(plan, lw_at_least(bytes, 1))),
                                      LW_BLOCK));
    /* A band is folded block by block, so one of several long rows would not be read in memory's order. */
    b->band_rows = plan->length > LW_BLOCK && !b->near ? 1 : room / b->tile_length;
    if (is_turned(plan, plan->row_rank, plan->rank))
        b->band_rows = lw_at_least(b->band_rows, lw_at_most(TURNED_ROWS, large / b->tile_length));
}

/* Where steps run, lines are either long enough for a loop of their own, or narrow. */
static void cut_across(lw_banding *b, int64_t bytes)
{
    enum { FEWEST_LINES = 64, DIRECT_LINES = 512, LONG_LINE = 256 };
    const int64_t length = b->plan->length,
                  room = bytes ? tile_bytes(b) / bytes : (int64_t)DIRECT_LINES * MOST_BAND_ROWS;
    const int64_t lines =
        b->revisits ? length : lw_at_most(length, bytes ? FEWEST_LINES : DIRECT_LINES);
    const bool may_be_long = bytes * lines * LONG_LINE <= LARGE_TILE_BYTES;
    b->band_rows = lw_at_most(
        lw_at_least(rounded_down(room / lines, LW_FEWEST_ACROSS), may_be_long ? LONG_LINE : 0),
        b->sheet_rows);
    b->tile_length =
        b->revisits
            ? length
            : lw_at_most(length, rounded_down(room / lw_at_least(b->band_rows, 1), FEWEST_LINES));
}

/* Legs, if the steps allow them, or else more bands. */
static void spread_over_threads(lw_banding *b, bool scans)
{
    enum { ITEMS_A_THREAD = 4, LEAST_LEG = 1 << 16 };
    const int64_t length = b->plan->length, wanted = (int64_t)ITEMS_A_THREAD * lw_settings.threads;
    if (lw_ceiling_of(b->row_count, b->band_rows) >= wanted)
        return;
    if (!b->revisits && !scans && length > LW_BLOCK)
        b->leg_length = rounded_down(
            lw_at_least(LEAST_LEG / b->band_rows, b->across ? 0 : b->tile_length), LW_BLOCK);
    const int64_t bands =
        lw_ceiling_of(wanted / 2, length / b->leg_length + (length < b->leg_length));
    if (wanted > ITEMS_A_THREAD)
        b->band_rows = lw_at_most(b->band_rows, lw_at_least(lw_ceiling_of(b->row_count, bands),
                                                            b->across ? LW_FEWEST_ACROSS : 1));
}

void lw_choose_banding(lw_banding *b, const lw_plan *plan, const lw_kernels *kernels)
{
    const int scans = count_steps(plan, LW_OP_Scan),
              folds = scans + count_steps(plan, LW_OP_Reduce);
    *b = (lw_banding){.plan = plan,
                      .kernels = kernels,
                      .revisits = lw_revisits_rows(plan),
                      .near = lw_is_near(plan),
                      .row_count = plan->count / plan->length,
                      .leg_length = plan->length,
                      .nanoseconds = lw_estimate_nanoseconds(plan, kernels)};
    b->across = lw_goes_across(plan);
    b->sheet_rows = lies_in_sheets(b, scans) ? plan->dims[plan->row_rank] : b->row_count;
    b->narrow = b->across && b->sheet_rows <= LW_NARROW;
    b->streaming = !b->across && lw_should_stream(plan);
    b->streams_tiles = b->streaming && plan->length < LEAST_STREAMED;
    if (b->across)
        cut_across(b, bytes_reused(b));
    else
        cut_along(b, bytes_reused(b));

    const int strands = b->across && plan->length > LW_SHORT_ROW ? LW_STRANDS : 0;
    const int64_t bytes_a_row =
        (int64_t)16 * (lw_operands_in(plan) + plan->register_count + folds * (strands + 2));
    const int64_t most_rows =
        lw_at_most(MOST_BAND_ROWS, lw_at_least(MOST_HELD_BYTES / bytes_a_row, LW_NARROW));
    b->band_rows = lw_at_most(lw_at_least(b->band_rows, 1), lw_at_most(most_rows, b->sheet_rows));
    if (b->nanoseconds >= WORTH_SHARING)
        spread_over_threads(b, scans);
    /* Bands of about one size, which across are whole lines of the cache. */
    b->band_rows = lw_ceiling_of(b->sheet_rows, lw_ceiling_of(b->sheet_rows, b->band_rows));
    if (b->across)
        b->band_rows = lw_at_most(lw_ceiling_of(b->band_rows, 16) * 16, b->sheet_rows);
    b->narrow = b->across && b->band_rows <= LW_NARROW &&
                (b->narrow || (b->revisits && maps_elements(plan)));
    b->bands_in_sheet = lw_ceiling_of(b->sheet_rows, b->band_rows);
    b->deals_bands = sheets_share_lines(b);
    b->band_count = b->row_count / b->sheet_rows * b->bands_in_sheet;
    b->leg_count = lw_ceiling_of(plan->length, b->leg_length);
}

lw_range lw_rows_of_band(const lw_banding *b, int64_t band)
{
    const int64_t sheets = b->row_count / b->sheet_rows;
    const int64_t sheet = b->deals_bands ? band % sheets : band / b->bands_in_sheet;
    const int64_t first =
        (b->deals_bands ? band / sheets : band % b->bands_in_sheet) * b->band_rows;
    return (lw_range){sheet * b->sheet_rows + first,
                      lw_at_most(b->band_rows, b->sheet_rows - first)};
}
