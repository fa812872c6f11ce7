/* The state of a routine while it is being prepared. */
#ifndef LW_CPU_BUILDER_H
#define LW_CPU_BUILDER_H

#include "cpu/segments.h"

enum {
    ITEM_SIZES = 5, /* the powers of two up to 16 */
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
    int computed; /* the buffer in which an earlier step left its result, or NONE */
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

static inline bool is_and(lw_op op) { return op == LW_OP_LogicalAnd || op == LW_OP_BitwiseAnd; }

static inline bool is_read_here(const builder *b, const usage *u, int from_step)
{
    return u->first_segment == b->last_of_segment && u->last_read >= from_step;
}

static inline bool is_read_elsewhere(const builder *b, const usage *u)
{
    return u->read_later || u->first_segment > b->last_of_segment;
}

static inline int add_place(builder *b, place_kind kind, int value, int item_size)
{
    b->routine->places[b->routine->place_count] = (place){kind, value, item_size, 0};
    return b->routine->place_count++;
}

static inline bool is_uniform(const builder *b, int value) { return b->roles[value] & LW_UNIFORM; }

static inline bool is_far(const builder *b, int value, int place_number)
{
    return b->routine->places[place_number].kind == GIVEN &&
           (b->roles[value] & (LW_FAR | LW_UNIFORM)) == LW_FAR;
}

/* A value that no step has written yet is the caller's. */
static inline int place_to_read(builder *b, int value, lw_dtype type)
{
    value_note *v = &b->values[value];
    if (v->memory == NONE) {
        v->memory = add_place(b, GIVEN, value, is_uniform(b, value) ? 0 : lw_size_of(type));
        b->has_far |= is_far(b, value, v->memory);
    }
    return v->memory;
}

/* One for each size, since a trip that wrote wider elements would reach those of the next trip. */
static inline int buffer_for(builder *b, int value, lw_dtype type)
{
    int *buffer = &b->values[value].buffers[__builtin_ctz((unsigned)lw_size_of(type))];
    if (*buffer == NONE)
        *buffer = add_place(b, BUFFER, NONE, lw_size_of(type));
    return *buffer;
}

static inline int place_to_keep(builder *b, int value, lw_dtype type)
{
    const int kept = add_place(b, GIVEN, value, lw_size_of(type)), leading = b->routine->leading;
    if (leading == NONE || !(b->roles[b->routine->places[leading].value] & LW_FAR))
        b->routine->leading = kept;
    return kept;
}

/* What is streamed leaves the caches, so later segments read a copy in a buffer. */
static inline bool needs_buffer(const builder *b, int value)
{
    const usage *u = &b->values[value].usage;
    return is_read_elsewhere(b, u) && (!u->kept || b->roles[value] & LW_FAR);
}

static inline void define(builder *b, int value)
{
    value_note *v = &b->values[value];
    v->usage = b->steps[b->step].result;
    v->memory = v->spilled_in = NONE;
    if (b->held == value)
        b->held = NONE;
}

/* listing.c. Adds the segment of cheap steps that starts at the current one, and moves past it. */
void lw_add_listing(builder *b, const lw_step *steps);

#endif
