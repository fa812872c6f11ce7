/* Turns a run of cheap steps into a listing: which value the accumulator holds, and what is spilled. */
#include "cpu/builder.h"

static const lw_address NOWHERE = {0, 0};

static void emit(builder *b, int code, lw_address first, lw_address second, lw_address third)
{
    *b->next++ = (lw_instruction){(size_t)code, first, second, third};
    b->segment->places |=
        only_place((int)first.place) | only_place((int)second.place) | only_place((int)third.place);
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
        b->segment->mode = LW_STREAMING;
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
    } else if (s->op == LW_OP_Cast && s->type == LW_I32) {
        save_held(b, b->step);
        emit_move(b, LW_LOAD_I32, address_to_read(b, s->arguments[0], LW_I32));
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

void lw_add_listing(builder *b, const lw_step *steps)
{
    b->segment = &b->routine->segments[b->routine->segment_count++];
    *b->segment = (segment){.interpreter = b->steps[b->step].interpreter,
                            .listing = {b->next, b->next_ahead, 0}};
    while (b->step <= b->last_of_segment)
        add_cheap_steps(b, steps);
    emit_move(b, LW_END, NOWHERE);
}
