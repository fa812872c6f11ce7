/* Prepares routines.
 *
 * The steps are divided into segments: a run of cheap steps in one precision, which becomes a listing
 * for the interpreter, or one other step, for its kernel. A value that passes from one segment to
 * another does so in a buffer of one strip. Within a segment it stays in the accumulator, or is
 * spilled to a slot. */
#include "cpu/routine.h"

#include "cpu/builder.h"
#include "cpu/scratch.h"

enum {
    MOST_STRIP = 1024,
    FAR_STRIP = 512,        /* short, so that what was read ahead arrives while a kernel computes */
    STRIP_BYTES = 16 << 10, /* of all buffers, if that leaves the strips long enough */
    SCRATCH_BYTES = 512 << 10, /* of all buffers and slots, if the least strip allows */
    LONG_FOR_ONE_STEP = 1024,  /* elements, from which a step alone is faster in its kernel */
    /* The most that one step adds. */
    INSTRUCTIONS_PER_STEP = 16,
    PLACES_PER_STEP = 2 * (LW_MAX_ARITY + 1),
    SEGMENTS_PER_STEP = 2
};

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

static bool is_or(lw_op op) { return op == LW_OP_LogicalOr || op == LW_OP_BitwiseOr; }

static const lw_interpreter *interpreter_for_cast(const lw_kernels *k, const lw_step *s)
{
    const lw_dtypes types = 1U << s->type | 1U << s->result;
    if (!lw_is(s->type, LW_REALS | LW_SET(BOOL) | LW_SET(I32)) || !lw_is(s->result, LW_REALS))
        return NULL;
    if (types & LW_SET(F64))
        return k->interpreter_64;
    return types & LW_SET(F32) ? k->interpreter_32 : NULL;
}

/* NULL if the step is not cheap. Logic on bools goes with the step before. */
static const lw_interpreter *interpreter_for(const lw_kernels *k, const lw_step *s,
                                             const lw_role *roles, const lw_interpreter *before)
{
    if (!lw_is(type_of_argument(s, 0), LW_REALS) && roles[s->arguments[0]] & LW_UNIFORM)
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
        b->steps[i].computed = NONE;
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

static segment *add_kernel(builder *b, lw_step step, lw_mode mode)
{
    segment *s = &b->routine->segments[b->routine->segment_count++];
    *s = (segment){.step = step, .mode = mode, .cosines = NONE, .places = only_place(step.target)};
    for (int a = 0; a < LW_MAX_ARITY; a++)
        s->places |= only_place(step.arguments[a]);
    return s;
}

/* Gives the step the places of its arguments, and returns its mode. */
static lw_mode place_arguments(builder *b, const lw_step *s, lw_step *step)
{
    lw_mode mode = LW_NEAR;
    for (int a = 0; a < LW_MAX_ARITY; a++) {
        const int position = a < LW_OP_INFO[s->op].arity ? a : 0, value = s->arguments[position];
        const lw_dtype type = type_of_argument(s, position);
        value_note *v = &b->values[value];
        if (is_uniform(b, value)) {
            if (v->pattern == NONE)
                v->pattern = add_place(b, PATTERN, value, lw_size_of(type));
            step->arguments[a] = v->pattern;
            mode |= 1U << a;
            continue;
        }
        step->arguments[a] = place_to_read(b, value, type);
        if (is_far(b, value, step->arguments[a]))
            mode &= ~(lw_mode)LW_NEAR;
    }
    return mode;
}

static lw_mode streaming_of(const builder *b, int value)
{
    return b->roles[value] & LW_FAR ? LW_STREAMING : 0;
}

/* The step's result is in this buffer. */
static void deliver_from(builder *b, const lw_step *s, int buffer)
{
    define(b, s->target);
    b->values[s->target].memory = buffer;
    if (b->values[s->target].usage.kept)
        add_kernel(b, lw_copying_step(s->result, place_to_keep(b, s->target, s->result), buffer),
                   LW_NEAR | streaming_of(b, s->target));
}

static void add_heavy_step(builder *b, const lw_step *s)
{
    lw_step step = *s;
    const lw_mode mode = place_arguments(b, s, &step);
    define(b, s->target);
    value_note *target = &b->values[s->target];
    if (target->usage.kept && !needs_buffer(b, s->target)) {
        step.target = target->memory = place_to_keep(b, s->target, s->result);
        add_kernel(b, step, mode | streaming_of(b, s->target));
        return;
    }
    step.target = buffer_for(b, s->target, s->result);
    add_kernel(b, step, mode);
    deliver_from(b, s, step.target);
}

static bool is_sin_or_cos(const lw_step *s)
{
    return (s->op == LW_OP_Sin || s->op == LW_OP_Cos) && s->result == s->type &&
           (s->type == LW_F32 || s->type == LW_F64);
}

/* If the current step is a sine, a later one that is the cosine of the same value, and the reverse. */
static int find_partner(const builder *b, const lw_step *steps, int step_count)
{
    enum { FURTHEST = 64 };
    const lw_step *s = &steps[b->step];
    const int angle = s->arguments[0], end = (int)lw_at_most(step_count, b->step + FURTHEST);
    if (!is_sin_or_cos(s) || is_uniform(b, angle))
        return NONE;
    for (int i = b->step + 1; i < end && steps[i - 1].target != angle; i++)
        if (is_sin_or_cos(&steps[i]) && steps[i].op != s->op && steps[i].arguments[0] == angle &&
            b->steps[i].computed == NONE)
            return i;
    return NONE;
}

/* A buffer that no step needs any more: an earlier partner's, whose value has been written since. */
static int buffer_for_partner(builder *b, const lw_step *steps, lw_dtype type)
{
    for (int i = 0; i < b->step; i++) {
        const int buffer = b->steps[i].computed;
        if (buffer != NONE && steps[i].type == type &&
            b->values[steps[i].target].memory != buffer) {
            b->steps[i].computed = NONE;
            return buffer;
        }
    }
    return add_place(b, BUFFER, NONE, lw_size_of(type));
}

static void add_sin_and_cos(builder *b, const lw_step *steps, int partner)
{
    const lw_step *s = &steps[b->step];
    lw_step step = *s;
    const lw_mode mode = place_arguments(b, s, &step);
    const int own = buffer_for(b, s->target, s->type),
              other = buffer_for_partner(b, steps, s->type);
    step.op = LW_OP_Sin;
    step.target = s->op == LW_OP_Sin ? own : other;
    segment *both = add_kernel(b, step, mode);
    both->cosines = s->op == LW_OP_Sin ? other : own;
    both->places |= only_place(both->cosines);
    b->steps[partner].computed = other;
    deliver_from(b, s, own);
}

static void add_segments(builder *b, const lw_step *steps, int step_count)
{
    for (b->step = 0; b->step < step_count;) {
        const step_note *first = &b->steps[b->step];
        b->last_of_segment = first->last_of_segment;
        b->held = NONE;
        if (first->interpreter) {
            lw_add_listing(b, steps);
            continue;
        }
        const int partner = find_partner(b, steps, step_count);
        if (first->computed != NONE)
            deliver_from(b, &steps[b->step], first->computed);
        else if (partner != NONE)
            add_sin_and_cos(b, steps, partner);
        else
            add_heavy_step(b, &steps[b->step]);
        b->step++;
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
        if (s->interpreter || s->cosines != NONE || LW_OP_INFO[step->op].cost <= 3 ||
            step->op == LW_OP_Pow || step->result != step->type || !lw_is(step->type, LW_REALS) ||
            r->places[step->arguments[0]].kind != BUFFER)
            continue;
        const int far = take_far_value(r, lw_size_of(step->type));
        if (far == NONE)
            return;
        s->ahead = far;
        s->mode |= LW_READS_FOR_OTHERS;
    }
}

static size_t choose_strip(const builder *b, size_t longest, size_t most)
{
    const lw_routine *r = b->routine;
    size_t buffered = 0, slots = 0; /* bytes: for each element, and in all */
    for (const place *p = r->places; p < r->places + r->place_count; p++) {
        buffered += p->kind == BUFFER ? (size_t)p->item_size : 0;
        slots += p->kind == SLOT ? LW_SLOT_BYTES : 0;
    }
    if (b->needs_whole_rows)
        return longest;
    if (r->segment_count == 1 && !buffered && slots <= SCRATCH_BYTES)
        return most;
    size_t strip = b->has_far ? FAR_STRIP : MOST_STRIP;
    while (strip > FAR_STRIP && strip * buffered > STRIP_BYTES)
        strip /= 2;
    while (strip > LEAST_STRIP && strip * buffered + slots > SCRATCH_BYTES)
        strip /= 2;
    return lw_fewer(strip, most);
}

/* The scratch holds a table of addresses and one of tracks, and then the places. */
static void lay_out_scratch(lw_routine *r)
{
    r->scratch = lw_whole_lines((size_t)r->place_count * (sizeof(char *) + sizeof(track)));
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
                                     size_t longest, int64_t rows)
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
    for (const segment *s = r->segments; s < r->segments + r->segment_count; s++)
        r->may_stream |= s->mode & LW_STREAMING;
    if (b.has_far)
        share_out_reading(r);
    r->strip = choose_strip(&b, longest, longest * (size_t)rows);
    if (b.needs_whole_rows)
        r->leading = NONE;
    lay_out_scratch(r);
    return r;
}
