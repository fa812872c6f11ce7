/* The instructions of the interpreter that runs cheap steps in registers.
 *
 * Its accumulator is several vectors. A trip takes that many elements through a list of instructions,
 * so the cost of choosing each instruction is shared among the vectors. */
#ifndef LW_CPU_INSTRUCTIONS_H
#define LW_CPU_INSTRUCTIONS_H

#include "cpu/kernels.h"

/* A slot holds one trip's reals or truth values. Half of this will do for up to 64 elements. */
enum { LW_SLOT_BYTES = 1024 };

/* For the trip that starts at element i, the address at[place] + i * scale. The scale of a slot or
 * a uniform value is 0. */
typedef struct {
    uint32_t place, scale;
} lw_address;

/* An operation's arguments are at a, b and c, except those that are in the accumulator. Truth values
 * are always in the slot at c: a comparison writes it, and leaves the accumulator alone. */
typedef struct {
    size_t code;
    lw_address a, b, c;
} lw_instruction;

/* How reals lie in memory: as in the lanes, or narrower. Lanes of f64 have one narrower format. */
enum { LW_AS_LANES, LW_AS_F16, LW_AS_BF16, LW_FORMATS, LW_AS_F32 = LW_AS_F16 };

/* A format is added to the codes that have room for one. */
enum {
    LW_END,
    LW_SPLAT,                            /* the uniform a into the accumulator */
    LW_LOAD,                             /* a into the accumulator */
    LW_STORE = LW_LOAD + LW_FORMATS,     /* the accumulator into a */
    LW_STREAM = LW_STORE + LW_FORMATS,   /* the same, past the caches if the mode says so */
    LW_ROUND = LW_STREAM + LW_FORMATS,   /* the accumulator, to a narrower format's precision */
    LW_WIDEN = LW_ROUND + LW_FORMATS,    /* the uniform a into the slot b */
    LW_LOAD_I32 = LW_WIDEN + LW_FORMATS, /* a into the accumulator, converted */
    LW_LOAD_TRUTH,                       /* from the bools at a */
    LW_STORE_TRUTH,                      /* to the bools at a */
    LW_TRUTH_AS_REAL,                    /* 1 or 0 into the accumulator */
    LW_BOTH,                             /* of the slots a and b */
    LW_EITHER,
    LW_FIRST_OPERATION /* from here on the codes are an interpreter's own */
};

/* A multiplication and the sum that it goes into are one operation here, though each is rounded. */
enum {
    LW_OP_ProductPlus = LW_OPS, /* a*b + c */
    LW_OP_ProductMinus,         /* a*b - c */
    LW_OP_MinusProduct,         /* c - a*b */
    LW_INTERPRETED_OPS
};

/* An operation has a code for each of its variants, which say where each argument is: Held in the
 * accumulator, in Memory, or Uniform. Those past the last count as held, and the condition of Where
 * does not count at all. A cheap operation has at least the variants that hold only the first. */
typedef enum { LW_H, LW_M, LW_U } lw_source;
#define LW_VARIANT(a, b, c) ((a) + 3 * (b) + 9 * (c))
enum { LW_VARIANTS = 27 };

/* The first two arguments of these can change places, so they need fewer variants. */
#define LW_COMMUTES(op)                                                                         \
    ((op) == LW_OP_Add || (op) == LW_OP_Mul || (op) == LW_OP_MulAdd || (op) == LW_OP_Maximum || \
     (op) == LW_OP_Minimum || (op) >= LW_OPS)

typedef struct {
    const lw_instruction *instructions; /* up to an LW_END */
    const lw_address *ahead;            /* the far values that they read */
    int ahead_count;
} lw_listing;

struct lw_interpreter {
    lw_dtype type; /* of the lanes */
    void (*run)(const lw_listing *listing, char *const *at, size_t count, lw_mode mode);
    uint16_t codes[LW_INTERPRETED_OPS][LW_VARIANTS]; /* LW_END where there is none */
};

static inline bool lw_interprets(const lw_interpreter *interpreter, lw_op op)
{
    const int arity = LW_OP_INFO[op].arity - (op == LW_OP_Where);
    return interpreter->codes[op][LW_VARIANT(LW_H, arity > 1 ? LW_M : 0, arity > 2 ? LW_M : 0)];
}

#endif
