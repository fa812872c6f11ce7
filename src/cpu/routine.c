/* Prepares routines, and runs them.
 *
 * The steps are divided into segments: a run of cheap steps in one precision, which becomes a listing
 * for the interpreter, or one other step, for its kernel. A value that passes from one segment to
 * another does so in a buffer of one strip. Within a segment it stays in the accumulator, or is
 * spilled to a slot. */
#include "cpu/routine.h"

#include "cpu/instructions.h"
#include "cpu/scratch.h"

enum {
    NONE = -1,
    ITEM_SIZES = 5, /* the powers of two up to 16 */
    /* Elements in a strip. Each is a multiple of the least, which is whole lines in any dtype. */
    LEAST_STRIP = 64,
    MOST_STRIP = 1024,
    FAR_STRIP = 512,        /* short, so that what was read ahead arrives while a kernel computes */
    STRIP_BYTES = 16 << 10, /* of all buffers, if that leaves the strips long enough */
    SCRATCH_BYTES = 512 << 10, /* of all buffers and slots, if the least strip allows */
    WORTH_ALIGNING = 2048,     /* elements in a row that is not streamed */
    LONG_FOR_ONE_STEP = 1024,  /* elements, from which a step alone is faster in its kernel */
    /* The most that one step adds. */
    INSTRUCTIONS_PER_STEP = 16,
    PLACES_PER_STEP = 2 * (LW_MAX_ARITY + 1),
    SEGMENTS_PER_STEP = 2
};

/* Memory that the segments use. Before each strip, its address goes into a table. */
typedef enum {
    GIVEN,   /* the caller's */
    PATTERN, /* a uniform value of the caller's, spread out for kernels */
    BUFFER,
    SLOT
} place_kind;

typedef struct {
    place_kind kind;
    int value;     /* of a given place or a pattern */
    int item_size; /* 0 for a given value that is uniform */
    size_t offset; /* in the scratch */
} place;

typedef struct {
    const lw_interpreter *interpreter; /* NULL for a kernel */
    lw_listing listing;
    lw_step step; /* the kernel's, with places for values */
    lw_mode mode; /* its uniform arguments, LW_NEAR if none is far, and LW_STREAMING if it may */
    int ahead;    /* the place that it reads ahead, under LW_READS_FOR_OTHERS */
} segment;

struct lw_routine {
    const lw_kernels *kernels;
    segment *segments;
    place *places;
    int segment_count, place_count;
    int leading;  /* the given place on whose lines long rows are cut, or NONE */
    size_t strip; /* elements */
    size_t scratch;
};

/* How one result of a step is used, or a value as the caller gives it. */
typedef struct {
    int first_segment; /* of those that read it, named by its last step; NONE if none does */
    int last_read;     /* the last step of that segment that does */
    bool read_later;   /* by a segment after that one */
    bool kept;
} usage;

typedef struct {
    const lw_interpreter *interpreter;
    int last_of_segment;
    usage result;
} step_note;

/* Places are NONE until they are needed. */
typedef struct {
    usage usage;
    int memory;     /* the place that has it in its own dtype */
    int spilled_in; /* the segment in which its slot has it */
    int given_size; /* of the caller's elements if they are read, NONE if not, 0 until known */
    bool is_read_ahead;
    int slot, pattern, buffers[ITEM_SIZES];
} value_note;

typedef struct {
    lw_routine *routine;
    const lw_role *roles;
    step_note *steps;
    value_note *values;
    lw_instruction *next;
    lw_address *next_ahead;
    bool has_far, needs_whole_rows;
    /* Of the segment that is being written. */
    segment *segment;
    int step, last_of_segment;
    int held; /* the value in the accumulator, or NONE */
    lw_dtype held_type;
} builder;

static size_t at_most(size_t a, size_t b) { return a < b ? a : b; }

static lw_dtype type_of_argument(const lw_step *s, int position)
{
    return s->op == LW_OP_Where && position == 0 ? LW_BOOL : s->type;
}

/* Whether an operation on f16 or bf16 is just that on f32, rounded. */
#define PLAIN_ALL ~, true
#define PLAIN_NO ~, true /* Where */
static const bool HALVES_ARE_PLAIN[LW_OPS] = {
#define LW_OP(Name, name, parameters, rule, real, ...) \
    [LW_OP_##Name] = LW_CHOOSE(PLAIN_##real, false),
#include "math/ops.def"
#undef LW_OP
};

static bool is_and(lw_op op) { return op == LW_OP_LogicalAnd || op == LW_OP_BitwiseAnd; }
static bool is_or(lw_op op) { return op == LW_OP_LogicalOr || op == LW_OP_BitwiseOr; }

static const lw_interpreter *interpreter_for_cast(const lw_kernels *k, const lw_step *s)
{
    const lw_dtypes types = 1U << s->type | 1U << s->result;
    if (!lw_is(s->type, LW_REALS | LW_SET(BOOL)) || !lw_is(s->result, LW_REALS))
        return NULL;
    if (types & LW_SET(F64))
        return k->interpreter_64;
    return types & LW_SET(F32) ? k->interpreter_32 : NULL;
}

/* NULL if the step is not cheap. Logic on bools goes with the step before. */
static const lw_interpreter *interpreter_for(const lw_kernels *k, const lw_step *s,
                                             const lw_role *roles, const lw_interpreter *before)
{
    if (type_of_argument(s, 0) == LW_BOOL && roles[s->arguments[0]] & LW_UNIFORM)
        return NULL;
    if (s->op == LW_OP_Cast)
        return interpreter_for_cast(k, s);
    if (s->type == LW_BOOL && (is_and(s->op) || is_or(s->op)))
        return roles[s->arguments[1]] & LW_UNIFORM ? NULL : before;
    if (!lw_is(s->type, LW_REALS) || (s->result != s->type && s->result != LW_BOOL))
        return NULL;
    if (lw_is(s->type, LW_HALVES) && !HALVES_ARE_PLAIN[s->op])
        return NULL;
    const lw_interpreter *interpreter = s->type == LW_F64 ? k->interpreter_64 : k->interpreter_32;
    return lw_interprets(interpreter, s->op) ? interpreter : NULL;
}

/* A register that the caller gives may end up holding wider elements, which would overwrite those
 * not yet read. The step that writes them gets a segment of its own, and a row is one strip. */
static void choose_interpreters(builder *b, const lw_step *steps, int step_count)
{
    const lw_interpreter *before = NULL;
    for (int i = 0; i < step_count; i++) {
        const lw_step *s = &steps[i];
        int *given_size = &b->values[s->target].given_size;
        const bool outgrows =
            *given_size > 0 && *given_size < lw_size_of(s->result) && b->roles[s->target] & LW_KEPT;
        b->needs_whole_rows |= outgrows;
        before = outgrows ? NULL : interpreter_for(b->routine->kernels, s, b->roles, before);
        b->steps[i].interpreter = before;
        if (!*given_size)
            *given_size = NONE;
        for (int a = 0; a < LW_OP_INFO[s->op].arity; a++)
            if (!b->values[s->arguments[a]].given_size)
                b->values[s->arguments[a]].given_size = lw_size_of(type_of_argument(s, a));
    }
}

static void note_read(usage *u, int step, int last_of_segment)
{
    if (u->first_segment == last_of_segment)
        return;
    u->read_later = u->first_segment != NONE;
    u->first_segment = last_of_segment;
    u->last_read = step;
}

/* Walks back through the steps. That leaves each value with the usage of what the caller gives. */
static void find_usages(builder *b, const lw_step *steps, int step_count)
{
    for (int i = step_count - 1, last = i; i >= 0; i--) {
        step_note *note = &b->steps[i];
        if (i < last && (!note->interpreter || note->interpreter != note[1].interpreter))
            last = i;
        note->last_of_segment = last;
        usage *target = &b->values[steps[i].target].usage;
        note->result = *target;
        *target = (usage){.first_segment = NONE, .last_read = NONE};
        for (int a = 0; a < LW_OP_INFO[steps[i].op].arity; a++)
            note_read(&b->values[steps[i].arguments[a]].usage, i, last);
    }
}

static bool is_read_here(const builder *b, const usage *u, int from_step)
{
    return u->first_segment == b->last_of_segment && u->last_read >= from_step;
}

static bool is_read_elsewhere(const builder *b, const usage *u)
{
    return u->read_later || u->first_segment > b->last_of_segment;
}

static int add_place(builder *b, place_kind kind, int value, int item_size)
{
    b->routine->places[b->routine->place_count] = (place){kind, value, item_size, 0};
    return b->routine->place_count++;
}

static bool is_uniform(const builder *b, int value) { return b->roles[value] & LW_UNIFORM; }

static bool is_far(const builder *b, int value, int place_number)
{
    return b->routine->places[place_number].kind == GIVEN &&
           (b->roles[value] & (LW_FAR | LW_UNIFORM)) == LW_FAR;
}

/* A value that no step has written yet is the caller's. */
static int place_to_read(builder *b, int value, lw_dtype type)
{
    value_note *v = &b->values[value];
    if (v->memory == NONE) {
        v->memory = add_place(b, GIVEN, value, is_uniform(b, value) ? 0 : lw_size_of(type));
        b->has_far |= is_far(b, value, v->memory);
    }
    return v->memory;
}

/* One for each size, since a trip that wrote wider elements would reach those of the next trip. */
static int buffer_for(builder *b, int value, lw_dtype type)
{
    int *buffer = &b->values[value].buffers[__builtin_ctz((unsigned)lw_size_of(type))];
    if (*buffer == NONE)
        *buffer = add_place(b, BUFFER, NONE, lw_size_of(type));
    return *buffer;
}

static int place_to_keep(builder *b, int value, lw_dtype type)
{
    const int kept = add_place(b, GIVEN, value, lw_size_of(type)), leading = b->routine->leading;
    if (leading == NONE || !(b->roles[b->routine->places[leading].value] & LW_FAR))
        b->routine->leading = kept;
    return kept;
}

/* What is streamed leaves the caches, so later segments read a copy in a buffer. */
static bool needs_buffer(const builder *b, int value)
{
    const usage *u = &b->values[value].usage;
    return is_read_elsewhere(b, u) && (!u->kept || b->roles[value] & LW_FAR);
}

static void define(builder *b, int value)
{
    value_note *v = &b->values[value];
    v->usage = b->steps[b->step].result;
    v->memory = v->spilled_in = NONE;
    if (b->held == value)
        b->held = NONE;
}

/* Segments for kernels */

static void add_kernel(builder *b, lw_step step, lw_mode mode)
{
    b->routine->segments[b->routine->segment_count++] = (segment){.step = step, .mode = mode};
}

static void add_heavy_step(builder *b, const lw_step *s)
{
    lw_step step = *s;
    lw_mode mode = LW_NEAR;
    for (int a = 0; a < LW_MAX_ARITY; a++) {
        const int position = a < LW_OP_INFO[s->op].arity ? a : 0, value = s->arguments[position];
        const lw_dtype type = type_of_argument(s, position);
        value_note *v = &b->values[value];
        if (is_uniform(b, value)) {
            if (v->pattern == NONE)
                v->pattern = add_place(b, PATTERN, value, lw_size_of(type));
            step.arguments[a] = v->pattern;
            mode |= 1U << a;
            continue;
        }
        step.arguments[a] = place_to_read(b, value, type);
        if (is_far(b, value, step.arguments[a]))
            mode &= ~(lw_mode)LW_NEAR;
    }
    define(b, s->target);
    value_note *target = &b->values[s->target];
    const lw_mode streaming = b->roles[s->target] & LW_FAR ? LW_STREAMING : 0;
    if (target->usage.kept && !needs_buffer(b, s->target)) {
        step.target = target->memory = place_to_keep(b, s->target, s->result);
        add_kernel(b, step, mode | streaming);
        return;
    }
    step.target = target->memory = buffer_for(b, s->target, s->result);
    add_kernel(b, step, mode);
    if (target->usage.kept)
        add_kernel(b,
                   lw_copying_step(s->result, place_to_keep(b, s->target, s->result), step.target),
                   LW_NEAR | streaming);
}

/* Segments for an interpreter */

static const lw_address NOWHERE = {0, 0};

static void emit(builder *b, int code, lw_address first, lw_address second, lw_address third)
{
    *b->next++ = (lw_instruction){(size_t)code, first, second, third};
}

static void emit_move(builder *b, int code, lw_address address)
{
    emit(b, code, address, NOWHERE, NOWHERE);
}

static lw_address address_of(int place_number, int scale)
{
    return (lw_address){(uint32_t)place_number, (uint32_t)scale};
}

static int format_of(const builder *b, lw_dtype type)
{
    if (type == b->segment->interpreter->type)
        return LW_AS_LANES;
    if (type == LW_F32)
        return LW_AS_F32;
    return type == LW_F16 ? LW_AS_F16 : LW_AS_BF16;
}

static lw_address slot_of(builder *b, int value)
{
    value_note *v = &b->values[value];
    if (v->slot == NONE)
        v->slot = add_place(b, SLOT, NONE, 0);
    return address_of(v->slot, 0);
}

static bool is_spilled(const builder *b, int value)
{
    return b->values[value].spilled_in == b->last_of_segment;
}

static lw_address slot_to_write(builder *b, int value)
{
    b->values[value].spilled_in = b->last_of_segment;
    return slot_of(b, value);
}

static lw_address address_to_read(builder *b, int value, lw_dtype type)
{
    const int from = place_to_read(b, value, type);
    const lw_address address = address_of(from, is_uniform(b, value) ? 0 : lw_size_of(type));
    value_note *v = &b->values[value];
    if (is_far(b, value, from) && !v->is_read_ahead) {
        v->is_read_ahead = true;
        *b->next_ahead++ = address;
        b->segment->listing.ahead_count++;
    }
    return address;
}

/* Spills the accumulator if a step from this one on will want it, and could not read it in memory. */
static void save_held(builder *b, int from_step)
{
    if (b->held == NONE || is_uniform(b, b->held) || is_spilled(b, b->held))
        return;
    const value_note *v = &b->values[b->held];
    const bool is_readable = v->memory != NONE && format_of(b, b->held_type) == LW_AS_LANES;
    if (!is_readable && is_read_here(b, &v->usage, from_step))
        emit_move(b, LW_STORE, slot_to_write(b, b->held));
}

/* Whether the value has to pass through the accumulator before an operation can read it elsewhere. */
static bool needs_widening(const builder *b, int value, lw_dtype type)
{
    return format_of(b, type) != LW_AS_LANES && !is_uniform(b, value) && !is_spilled(b, value);
}

static lw_address address_of_uniform(builder *b, int value, lw_dtype type)
{
    const lw_address given = address_to_read(b, value, type);
    if (format_of(b, type) == LW_AS_LANES)
        return given;
    if (!is_spilled(b, value))
        emit(b, LW_WIDEN + format_of(b, type), given, slot_to_write(b, value), NOWHERE);
    return slot_of(b, value);
}

static void hold(builder *b, int value, lw_dtype type)
{
    if (b->held == value)
        return;
    save_held(b, b->step);
    if (is_uniform(b, value))
        emit_move(b, LW_SPLAT, address_of_uniform(b, value, type));
    else if (is_spilled(b, value))
        emit_move(b, LW_LOAD, slot_of(b, value));
    else
        emit_move(b, LW_LOAD + format_of(b, type), address_to_read(b, value, type));
    b->held = value;
    b->held_type = type;
}

/* Where the value can be read as the lanes' own reals. This may take over the accumulator. */
static lw_address address_of_reals(builder *b, int value, lw_dtype type)
{
    if (is_uniform(b, value))
        return address_of_uniform(b, value, type);
    if (is_spilled(b, value))
        return slot_of(b, value);
    const bool is_only_held = b->held == value && b->values[value].memory == NONE;
    if (!is_only_held && !needs_widening(b, value, type))
        return address_to_read(b, value, type);
    hold(b, value, type);
    emit_move(b, LW_STORE, slot_to_write(b, value));
    return slot_of(b, value);
}

static lw_address truth_of(builder *b, int value)
{
    if (!is_spilled(b, value)) {
        const lw_address from = address_to_read(b, value, LW_BOOL);
        emit(b, LW_LOAD_TRUTH, from, NOWHERE, slot_to_write(b, value));
    }
    return slot_of(b, value);
}

static void store_result(builder *b, const lw_step *s, int to, int code)
{
    const lw_address address = address_of(to, lw_size_of(s->result));
    if (s->result == LW_BOOL)
        emit(b, LW_STORE_TRUTH, address, NOWHERE, slot_of(b, s->target));
    else
        emit_move(b, code + format_of(b, s->result), address);
}

/* The step's result is now in the accumulator, or if it is bool in its slot. */
static void deliver(builder *b, const lw_step *s)
{
    value_note *v = &b->values[s->target];
    define(b, s->target);
    if (s->result == LW_BOOL) {
        v->spilled_in = b->last_of_segment;
    } else {
        b->held = s->target;
        b->held_type = s->result;
        const int format = format_of(b, s->result);
        if (format != LW_AS_LANES && is_read_here(b, &v->usage, b->step))
            emit_move(b, LW_ROUND + format, NOWHERE); /* a store would round it by itself */
    }
    if (v->usage.kept && b->roles[s->target] & LW_FAR) {
        store_result(b, s, place_to_keep(b, s->target, s->result), LW_STREAM);
    } else if (v->usage.kept) {
        v->memory = place_to_keep(b, s->target, s->result);
        store_result(b, s, v->memory, LW_STORE);
    }
    if (needs_buffer(b, s->target)) {
        v->memory = buffer_for(b, s->target, s->result);
        store_result(b, s, v->memory, LW_STORE);
    }
}

/* What one instruction computes: a step, or a product and the step after it. */
typedef struct {
    int op, arity, steps;
    int values[3]; /* the real arguments */
} operation;

static bool is_product_for_sum(const builder *b, const lw_step *s)
{
    const usage *product = &b->steps[b->step].result;
    if (s->op != LW_OP_Mul || format_of(b, s->type) != LW_AS_LANES || product->kept ||
        product->read_later || product->first_segment != b->last_of_segment)
        return false;
    return product->last_read == b->step + 1 && (s[1].op == LW_OP_Add || s[1].op == LW_OP_Sub) &&
           s[1].arguments[0] != s[1].arguments[1];
}

static void find_operation(const builder *b, const lw_step *s, operation *o)
{
    const int first = s->op == LW_OP_Where;
    o->op = (int)s->op;
    o->arity = LW_OP_INFO[s->op].arity - first;
    o->steps = 1;
    for (int a = 0; a < 3; a++)
        o->values[a] = a < o->arity ? s->arguments[first + a] : NONE;
    if (is_product_for_sum(b, s)) {
        const bool leads = s[1].arguments[0] == s->target;
        const int difference = leads ? LW_OP_ProductMinus : LW_OP_MinusProduct;
        o->op = s[1].op == LW_OP_Add ? LW_OP_ProductPlus : difference;
        o->values[2] = s[1].arguments[leads];
        o->arity = 3;
        o->steps = 2;
    }
    /* The variants of an operation that commutes put the held argument first, and a uniform last. */
    const int second = o->values[1];
    if (!LW_COMMUTES(o->op))
        return;
    if (second == b->held || needs_widening(b, second, s->type) || is_uniform(b, o->values[0])) {
        o->values[1] = o->values[0];
        o->values[0] = second;
    }
}

/* The code of the variant that holds the arguments whose bits are set; LW_END if there is none. */
static int code_holding(const builder *b, const operation *o, unsigned held)
{
    lw_source sources[3];
    for (int a = 0; a < 3; a++) {
        sources[a] = LW_H;
        if (a < o->arity && !(held >> a & 1))
            sources[a] = is_uniform(b, o->values[a]) ? LW_U : LW_M;
    }
    return b->segment->interpreter->codes[o->op][LW_VARIANT(sources[0], sources[1], sources[2])];
}

/* Which arguments to have in the accumulator, a bit for each. At best they are there already, or
 * must pass through it anyway. */
static unsigned choose_held(const builder *b, const operation *o, lw_dtype type)
{
    unsigned there = 0, passing = 0;
    for (int a = 0; a < o->arity; a++) {
        if (o->values[a] == b->held)
            there |= 1U << a;
        else if (needs_widening(b, o->values[a], type))
            passing = 1U << a;
    }
    const unsigned best = passing ? passing : there;
    return code_holding(b, o, best) == LW_END ? 1 : best;
}

/* Gives the number of steps that it took. */
static int add_operation(builder *b, const lw_step *s)
{
    operation o;
    find_operation(b, s, &o);
    const unsigned held = choose_held(b, &o, s->type);
    lw_address addresses[3] = {NOWHERE, NOWHERE, NOWHERE};
    for (int a = 0; a < o.arity; a++)
        if (!(held >> a & 1))
            addresses[a] = address_of_reals(b, o.values[a], s->type);
    if (held)
        hold(b, o.values[__builtin_ctz(held)], s->type);
    if (s->op == LW_OP_Where)
        addresses[2] = truth_of(b, s->arguments[0]);
    if (s->result == LW_BOOL)
        addresses[2] = slot_of(b, s->target);
    else
        save_held(b, b->step + o.steps);
    emit(b, code_holding(b, &o, held), addresses[0], addresses[1], addresses[2]);
    return o.steps;
}

/* Adds the current step, or two, and moves on. */
static void add_cheap_steps(builder *b, const lw_step *steps)
{
    const lw_step *s = &steps[b->step];
    if (s->op == LW_OP_Cast && s->type == LW_BOOL) {
        save_held(b, b->step);
        emit(b, LW_TRUTH_AS_REAL, NOWHERE, NOWHERE, truth_of(b, s->arguments[0]));
    } else if (s->op == LW_OP_Cast) {
        hold(b, s->arguments[0], s->type);
        save_held(b, b->step + 1);
    } else if (s->type == LW_BOOL) {
        const lw_address first = truth_of(b, s->arguments[0]);
        const lw_address second = truth_of(b, s->arguments[1]);
        emit(b, is_and(s->op) ? LW_BOTH : LW_EITHER, first, second, slot_of(b, s->target));
    } else {
        b->step += add_operation(b, s) - 1;
    }
    deliver(b, &steps[b->step]);
    b->step++;
}

static void add_segments(builder *b, const lw_step *steps, int step_count)
{
    for (b->step = 0; b->step < step_count;) {
        const step_note *first = &b->steps[b->step];
        b->last_of_segment = first->last_of_segment;
        b->held = NONE;
        if (!first->interpreter) {
            add_heavy_step(b, &steps[b->step]);
            b->step++;
            continue;
        }
        b->segment = &b->routine->segments[b->routine->segment_count++];
        b->segment->interpreter = first->interpreter;
        b->segment->listing = (lw_listing){b->next, b->next_ahead, 0};
        while (b->step <= b->last_of_segment)
            add_cheap_steps(b, steps);
        emit_move(b, LW_END, NOWHERE);
    }
}

/* Takes from the listings a far value whose elements have this size, and gives its place or NONE. */
static int take_far_value(lw_routine *r, int item_size)
{
    for (segment *s = r->segments; s < r->segments + r->segment_count; s++) {
        lw_listing *l = &s->listing;
        if (l->ahead_count && l->ahead[l->ahead_count - 1].scale == (uint32_t)item_size)
            return (int)l->ahead[--l->ahead_count].place;
    }
    return NONE;
}

/* Cheap steps ask for a strip in one burst, and stall. A heavy function that works on a buffer can
 * ask a line at a time instead, and so keep the memory busy while it computes. */
static void share_out_reading(lw_routine *r)
{
    for (segment *s = r->segments; s < r->segments + r->segment_count; s++) {
        const lw_step *step = &s->step;
        if (s->interpreter || LW_OP_INFO[step->op].cost <= 3 || step->result != step->type ||
            !lw_is(step->type, LW_REALS) || r->places[step->arguments[0]].kind != BUFFER)
            continue;
        const int far = take_far_value(r, lw_size_of(step->type));
        if (far == NONE)
            return;
        s->ahead = far;
        s->mode |= LW_READS_FOR_OTHERS;
    }
}

static size_t choose_strip(const builder *b, size_t longest)
{
    const lw_routine *r = b->routine;
    size_t buffered = 0, slots = 0; /* bytes: for each element, and in all */
    for (const place *p = r->places; p < r->places + r->place_count; p++) {
        buffered += p->kind == BUFFER ? (size_t)p->item_size : 0;
        slots += p->kind == SLOT ? LW_SLOT_BYTES : 0;
    }
    if (b->needs_whole_rows || (r->segment_count == 1 && !buffered && slots <= SCRATCH_BYTES))
        return longest;
    size_t strip = b->has_far ? FAR_STRIP : MOST_STRIP;
    while (strip > FAR_STRIP && strip * buffered > STRIP_BYTES)
        strip /= 2;
    while (strip > LEAST_STRIP && strip * buffered + slots > SCRATCH_BYTES)
        strip /= 2;
    return at_most(strip, longest);
}

/* The scratch holds the table of addresses, and then the places. */
static void lay_out_scratch(lw_routine *r)
{
    r->scratch = lw_whole_lines((size_t)r->place_count * sizeof(char *));
    for (place *p = r->places; p < r->places + r->place_count; p++) {
        p->offset = r->scratch;
        if (p->kind == PATTERN)
            r->scratch += lw_whole_lines(LW_PATTERN * (size_t)p->item_size);
        else if (p->kind == BUFFER)
            r->scratch += lw_whole_lines(r->strip * (size_t)p->item_size);
        else if (p->kind == SLOT)
            r->scratch += r->strip > LEAST_STRIP ? LW_SLOT_BYTES : LEAST_STRIP * sizeof(double);
    }
}

size_t lw_routine_size(int step_count, int value_count)
{
    const size_t per_step = SEGMENTS_PER_STEP * sizeof(segment) + PLACES_PER_STEP * sizeof(place) +
                            INSTRUCTIONS_PER_STEP * sizeof(lw_instruction) +
                            LW_MAX_ARITY * sizeof(lw_address) + sizeof(step_note);
    return sizeof(lw_routine) + (size_t)step_count * per_step +
           (size_t)value_count * sizeof(value_note);
}

const lw_routine *lw_prepare_routine(void *memory, const lw_kernels *kernels, const lw_step *steps,
                                     int step_count, const lw_role *roles, int value_count,
                                     size_t longest)
{
    const size_t count = (size_t)step_count;
    lw_routine *r = memory;
    *r = (lw_routine){.kernels = kernels, .segments = (segment *)(r + 1), .leading = NONE};
    r->places = (place *)(r->segments + SEGMENTS_PER_STEP * count);
    builder b = {.routine = r, .roles = roles};
    b.steps = (step_note *)(r->places + PLACES_PER_STEP * count);
    b.values = (value_note *)(b.steps + count);
    b.next_ahead = (lw_address *)(b.values + value_count);
    b.next = (lw_instruction *)(b.next_ahead + LW_MAX_ARITY * count);

    for (int v = 0; v < value_count; v++)
        b.values[v] = (value_note){.usage = {NONE, NONE, false, roles[v] & LW_KEPT},
                                   .memory = NONE,
                                   .spilled_in = NONE,
                                   .slot = NONE,
                                   .pattern = NONE,
                                   .buffers = {NONE, NONE, NONE, NONE, NONE}};
    choose_interpreters(&b, steps, step_count);
    if (step_count == 1 && longest >= LONG_FOR_ONE_STEP)
        b.steps->interpreter = NULL;
    find_usages(&b, steps, step_count);
    add_segments(&b, steps, step_count);
    if (b.has_far)
        share_out_reading(r);
    r->strip = choose_strip(&b, longest);
    if (b.needs_whole_rows)
        r->leading = NONE;
    lay_out_scratch(r);
    return r;
}

size_t lw_routine_scratch(const lw_routine *routine) { return routine->scratch; }

static void run_segments(const lw_routine *r, char *const *at, size_t count, lw_mode mode)
{
    for (const segment *s = r->segments; s < r->segments + r->segment_count; s++) {
        if (s->interpreter) {
            s->interpreter->run(&s->listing, at, count, mode);
            continue;
        }
        const void *in[LW_MAX_ARITY + 1];
        in[LW_MAX_ARITY] = at[s->ahead];
        for (int a = 0; a < LW_MAX_ARITY; a++)
            in[a] = at[s->step.arguments[a]];
        const lw_mode allowed = mode | ~(lw_mode)LW_STREAMING;
        lw_run_step(r->kernels, &s->step, at[s->step.target], in, count,
                    (s->mode & allowed) | (mode & LW_NEAR));
    }
}

/* The elements of a row before the leading value's first whole line, if it pays to take them apart. */
static size_t head_of(const lw_routine *r, char *const *at, size_t count, lw_mode mode)
{
    const size_t worth = mode & LW_STREAMING ? 4 * LEAST_STRIP : WORTH_ALIGNING;
    if (count < worth || r->leading == NONE)
        return 0;
    const size_t gap = -(uintptr_t)at[r->leading] % LINE;
    return gap >> __builtin_ctz((unsigned)r->places[r->leading].item_size);
}

void lw_run_routine(const lw_routine *routine, char *const *data, const int64_t *pitches,
                    size_t count, int64_t rows, lw_mode mode, char *scratch)
{
    const lw_routine *r = routine;
    char **at = (char **)scratch;
    for (int64_t row = 0; row < rows; row++) {
        for (int i = 0; i < r->place_count; i++) {
            const place *p = &r->places[i];
            at[i] = scratch + p->offset;
            if (p->value == NONE)
                continue;
            const int64_t pitch = row ? pitches[p->value] : 0;
            if (p->kind == GIVEN)
                at[i] = data[p->value] + row * pitch;
            else if (!row || pitch)
                r->kernels->spread(at[i], data[p->value] + row * pitch, p->item_size);
        }
        /* The row's last line may be partial. Its store would hold up those that stream. */
        if (mode & LW_STREAMING && r->leading != NONE)
            __builtin_prefetch(at[r->leading] + count * (size_t)r->places[r->leading].item_size, 1);
        const size_t head = head_of(r, at, count, mode);
        for (size_t left = count, length = head ? head : r->strip;; length = r->strip) {
            run_segments(r, at, at_most(length, left), mode);
            if (left <= length)
                break;
            left -= length;
            for (int i = 0; i < r->place_count; i++)
                if (r->places[i].kind == GIVEN)
                    at[i] += length * (size_t)r->places[i].item_size;
        }
    }
}
