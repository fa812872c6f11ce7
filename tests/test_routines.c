/* Routines give the bits of their steps, each run alone through its kernel, and write nothing else.
 * Linked with the library's objects. */
#include <stdlib.h>

#include "cpu/instructions.h"
#include "cpu/routine.h"
#include "cpu/scratch.h"
#include "support/testing.h"

enum { MOST_VALUES = 24, MOST_STEPS = 16, MOST_CODES = 1024, MARGIN = 128 };

/* Steps, and the values that they start from. */
typedef struct {
    lw_step steps[MOST_STEPS];
    int step_count, value_count;
    lw_dtype first_types[MOST_VALUES], types[MOST_VALUES]; /* before the steps, and after */
    lw_role roles[MOST_VALUES];
    bool is_written[MOST_VALUES];
} program;

/* The interpreters are wrapped, to note which of their instructions have run. */
static const lw_kernels *real;
static bool has_run[2][MOST_CODES];

static void note(bool *codes, const lw_listing *listing)
{
    for (const lw_instruction *i = listing->instructions; i->code != LW_END; i++)
        codes[i->code] = true;
}

static void run_32(const lw_listing *listing, char *const *at, size_t count, lw_mode mode)
{
    note(has_run[0], listing);
    real->interpreter_32->run(listing, at, count, mode);
}

static void run_64(const lw_listing *listing, char *const *at, size_t count, lw_mode mode)
{
    note(has_run[1], listing);
    real->interpreter_64->run(listing, at, count, mode);
}

static const lw_kernels *watched_kernels(int isa)
{
    static lw_kernels watched;
    static lw_interpreter narrow, wide;
    use_isa(isa);
    real = lw_chosen_kernels();
    narrow = *real->interpreter_32;
    wide = *real->interpreter_64;
    narrow.run = run_32;
    wide.run = run_64;
    watched = *real;
    watched.interpreter_32 = &narrow;
    watched.interpreter_64 = &wide;
    memset(has_run, 0, sizeof has_run);
    return &watched;
}

static int new_input(generator *g, program *p, lw_dtype type)
{
    const int value = p->value_count++;
    p->first_types[value] = p->types[value] = type;
    p->roles[value] = random_below(g, type == LW_BOOL ? 8 : 2) ? 0 : LW_UNIFORM;
    return value;
}

/* Often the last result, so that it is found in the accumulator. */
static int argument_of_type(generator *g, program *p, lw_dtype type)
{
    if (p->step_count && p->steps[p->step_count - 1].result == type && !random_below(g, 3))
        return p->steps[p->step_count - 1].target;
    for (int tries = 0; p->value_count && tries < 3; tries++) {
        const int value = (int)random_below(g, p->value_count);
        if (p->types[value] == type)
            return value;
    }
    return new_input(g, p, type);
}

/* As in a plan, a register may be reused for any dtype, but not by a step that reads it. */
static int target_for(generator *g, program *p, const lw_step *s)
{
    const int value = (int)random_below(g, p->value_count);
    bool is_free = !(p->roles[value] & LW_UNIFORM) && random_below(g, 2);
    for (int a = 0; a < LW_MAX_ARITY; a++)
        is_free &= s->arguments[a] != value;
    if (is_free)
        return value;
    p->first_types[p->value_count] = LW_NO_DTYPE;
    return p->value_count++;
}

static lw_step random_step(generator *g, lw_dtype favourite)
{
    static const lw_dtype TYPES_TRIED[] = {LW_F32,  LW_F64, LW_F16, LW_BF16,
                                           LW_BOOL, LW_I32, LW_C128};
    static const lw_op COMMON[] = {LW_OP_Where,  LW_OP_Cast,       LW_OP_Lt,
                                   LW_OP_MulAdd, LW_OP_Mul,        LW_OP_Mul,
                                   LW_OP_Mul,    LW_OP_LogicalAnd, LW_OP_LogicalOr};
    for (;;) {
        lw_step s = {.op = random_below(g, 2) ? COMMON[random_below(g, COUNT(COMMON))]
                                              : (lw_op)random_below(g, LW_OPS)};
        s.type = random_below(g, 5) ? favourite : TYPES_TRIED[random_below(g, COUNT(TYPES_TRIED))];
        const lw_op_info *info = &LW_OP_INFO[s.op];
        s.result = s.op == LW_OP_Cast ? TYPES_TRIED[random_below(g, COUNT(TYPES_TRIED))]
                                      : lw_result_of(info->rule, s.type);
        const bool exists = s.op == LW_OP_Cast ? real->casts[s.type][s.result] != NULL
                                               : lw_is(s.type, info->kernels);
        if (exists && (info->cost <= 4 || !random_below(g, 4)))
            return s;
    }
}

static bool is_sin_or_cos(lw_op op) { return op == LW_OP_Sin || op == LW_OP_Cos; }

/* Often of the argument of an earlier one. */
static void turn_into_sin_or_cos(generator *g, program *p, lw_step *s)
{
    s->op = random_below(g, 2) ? LW_OP_Sin : LW_OP_Cos;
    s->result = s->type;
    int angle = s->arguments[LW_MAX_ARITY - 1];
    for (const lw_step *earlier = p->steps; earlier < p->steps + p->step_count; earlier++)
        if (is_sin_or_cos(earlier->op) && p->types[earlier->arguments[0]] == s->type &&
            random_below(g, 4))
            angle = earlier->arguments[0];
    for (int a = 0; a < LW_MAX_ARITY; a++)
        s->arguments[a] = angle;
}

static program random_program(generator *g)
{
    static const lw_dtype FAVOURITES[] = {LW_F32, LW_F32, LW_F64, LW_F64, LW_F16, LW_BF16};
    const lw_dtype favourite = FAVOURITES[random_below(g, COUNT(FAVOURITES))];
    const int wanted = 1 + (int)random_below(g, MOST_STEPS);
    const bool has_angles = !random_below(g, 12);
    program p = {.step_count = 0};
    while (p.step_count < wanted && p.value_count + LW_MAX_ARITY < MOST_VALUES) {
        lw_step s = random_step(g, favourite);
        const lw_step *last = &p.steps[p.step_count ? p.step_count - 1 : 0];
        const bool can_cast_back =
            p.step_count && last->op == LW_OP_Cast && real->casts[last->result][last->type];
        if (can_cast_back && !random_below(g, 3))
            s = (lw_step){.op = LW_OP_Cast, .type = last->result, .result = last->type};
        const bool sums_product = p.step_count && last->op == LW_OP_Mul && random_below(g, 2);
        if (sums_product)
            s = (lw_step){.op = random_below(g, 5) < 3 ? LW_OP_Sub : LW_OP_Add,
                          .type = last->type,
                          .result = last->type};
        const int arity = LW_OP_INFO[s.op].arity;
        for (int a = 0; a < LW_MAX_ARITY; a++) {
            const lw_dtype type = s.op == LW_OP_Where && a == 0 ? LW_BOOL : s.type;
            s.arguments[a] = a < arity ? argument_of_type(g, &p, type) : s.arguments[arity - 1];
        }
        if (s.op == LW_OP_Mul && !random_below(g, 3))
            s.arguments[0] = s.arguments[1];
        if (sums_product) {
            const int side = (int)random_below(g, 2);
            if (p.step_count > 1 && last[-1].result == s.type && random_below(g, 2))
                s.arguments[!side] = last[-1].target;
            else if (random_below(g, 2))
                s.arguments[!side] = new_input(g, &p, s.type);
            s.arguments[side] = last->target;
        }
        if (has_angles && lw_is(s.type, LW_REALS) && random_below(g, 2))
            turn_into_sin_or_cos(g, &p, &s);
        /* A NaN's sign is not promised, so only an input's may become a result. */
        if ((s.op == LW_OP_Signbit && p.is_written[s.arguments[0]]) ||
            (s.op == LW_OP_Copysign && p.is_written[s.arguments[1]]))
            continue;
        const bool follows_sign =
            p.step_count && last->op == LW_OP_Sign && lw_is(last->type, LW_REALS);
        if (follows_sign && s.type == last->type && random_below(g, 2)) /* which gives no NaN */
            s = (lw_step){.op = LW_OP_Copysign,
                          .type = s.type,
                          .result = s.type,
                          .arguments = {s.arguments[LW_MAX_ARITY - 1], last->target, last->target,
                                        last->target}};
        s.target = target_for(g, &p, &s);
        p.types[s.target] = s.result;
        p.is_written[s.target] = true;
        p.steps[p.step_count++] = s;
    }
    for (int v = 0; v < p.value_count; v++) {
        const bool is_last = v == p.steps[p.step_count - 1].target;
        p.roles[v] |= p.is_written[v] && (is_last || !random_below(g, 3)) ? LW_KEPT : 0;
        p.roles[v] |= random_below(g, 2) ? LW_FAR : 0;
    }
    return p;
}

/* The values' memory: rows with gaps between them or without, at any alignment. */
typedef struct {
    char *memory[MOST_VALUES], *data[MOST_VALUES];
    int64_t pitches[MOST_VALUES];
    size_t sizes[MOST_VALUES];
} arrays;

static void fill(generator *g, lw_dtype type, char *row, size_t count)
{
    const bool is_tame = lw_is(type, LW_REALS) && random_below(g, 4);
    fill_randomly(g, (int)type, row, count);
    for (size_t i = 0; is_tame && i < count; i++)
        if (random_below(g, 8))
            put((int)type, row, i, (number){4 * random_unit(g) - 1, 0});
}

static arrays random_arrays(generator *g, const program *p, size_t count, int rows)
{
    arrays a = {.sizes = {0}};
    const bool is_aligned = random_below(g, 2), has_gaps = random_below(g, 2);
    for (int v = 0; v < p->value_count; v++) {
        const size_t length = p->roles[v] & LW_UNIFORM ? 1 : count;
        const size_t item = (size_t)lw_size_of(p->types[v]);
        const size_t unit = is_aligned || random_below(g, 4) ? item : 1;
        const bool repeats = !p->is_written[v] && !random_below(g, 3);
        a.pitches[v] = repeats ? 0 : (int64_t)(16 * length + unit * (size_t)random_below(g, 5));
        const bool keeps_size =
            p->first_types[v] == p->types[v] || p->first_types[v] == LW_NO_DTYPE;
        if (!has_gaps && !repeats && keeps_size)
            a.pitches[v] = (int64_t)(length * item);
        a.sizes[v] = lw_whole_lines((size_t)(rows - 1) * (size_t)a.pitches[v] + 16 * length +
                                    2 * (size_t)MARGIN);
        a.memory[v] = aligned_alloc(LINE, a.sizes[v]);
        assert_non_null(a.memory[v]);
        memset(a.memory[v], UNTOUCHED, a.sizes[v]);
        a.data[v] = a.memory[v] + LINE + (is_aligned ? 0 : unit * (size_t)random_below(g, 8));
        for (int row = 0; p->first_types[v] != LW_NO_DTYPE && row < rows; row++)
            fill(g, p->first_types[v], a.data[v] + row * a.pitches[v], length);
    }
    return a;
}

/* One row through the kernels. Leaves in `expected` what the routine should leave in the arrays. */
static void run_alone(const program *p, const arrays *a, size_t count, int row, char **expected)
{
    char *values[MOST_VALUES];
    for (int v = 0; v < p->value_count; v++) {
        const char *given = a->data[v] + row * a->pitches[v];
        const size_t item = (size_t)lw_size_of(p->first_types[v]);
        values[v] = allocate(16 * count);
        for (size_t i = 0; i < count; i++)
            memcpy(values[v] + i * item, given + (p->roles[v] & LW_UNIFORM ? 0 : i * item), item);
    }
    for (const lw_step *s = p->steps; s < p->steps + p->step_count; s++) {
        const void *in[LW_MAX_ARITY];
        for (int i = 0; i < LW_MAX_ARITY; i++)
            in[i] = values[s->arguments[i]];
        lw_run_step(real, s, values[s->target], in, count, 0);
    }
    for (int v = 0; v < p->value_count; v++) {
        if (p->roles[v] & LW_KEPT)
            memcpy(expected[v] + (a->data[v] - a->memory[v]) + row * a->pitches[v], values[v],
                   count * (size_t)lw_size_of(p->types[v]));
        free(values[v]);
    }
}

static size_t random_count(generator *g)
{
    const int64_t kind = random_below(g, 40);
    if (kind == 0)
        return 2000 + (size_t)random_below(g, 3000);
    return 1 + (size_t)random_below(g, kind < 25 ? 70 : 600);
}

static void try_program(const lw_kernels *k, uint64_t seed)
{
    generator g = {seed << 32};
    const program p = random_program(&g);
    const size_t count = random_count(&g);
    const int rows = random_below(&g, 4) ? 1 : 2 + (int)random_below(&g, count < 600 ? 3 : 1);
    arrays a = random_arrays(&g, &p, count, rows);
    char *expected[MOST_VALUES] = {NULL};
    for (int v = 0; v < p.value_count; v++)
        expected[v] = memcpy(allocate(a.sizes[v]), a.memory[v], a.sizes[v]);
    for (int row = 0; row < rows; row++)
        run_alone(&p, &a, count, row, expected);

    void *memory = allocate(lw_routine_size(p.step_count, p.value_count));
    const lw_routine *routine =
        lw_prepare_routine(memory, k, p.steps, p.step_count, p.roles, p.value_count,
                           random_below(&g, 2) ? count : 2 * count, 1 + random_below(&g, rows));
    char *scratch = aligned_alloc(LINE, lw_routine_scratch(routine));
    const lw_mode modes[] = {0, LW_NEAR, LW_STREAMING};
    lw_run_routine(routine, a.data, rows > 1 ? a.pitches : NULL, count, rows,
                   modes[random_below(&g, COUNT(modes))], scratch);
    k->end_streaming();

    for (int v = 0; v < MOST_VALUES && a.memory[v] && expected[v]; v++) {
        for (int row = 0; p.roles[v] & LW_KEPT && row < rows; row++) {
            char *got = a.data[v] + row * a.pitches[v], *wanted = expected[v] + (got - a.memory[v]);
            const size_t at = first_difference((int)p.types[v], got, wanted, count);
            if (at < count)
                fail_msg("element %zu of value %d, with %s, seed %llu", at, v, lwGetIsa(),
                         (unsigned long long)seed);
            memcpy(wanted, got, count * (size_t)lw_size_of(p.types[v])); /* NaNs may differ */
        }
        if (memcmp(a.memory[v], expected[v], a.sizes[v]) != 0)
            fail_msg("a stray write to value %d, with %s, seed %llu", v, lwGetIsa(),
                     (unsigned long long)seed);
        free(a.memory[v]);
        free(expected[v]);
    }
    free(memory);
    free(scratch);
}

static void assert_all_have_run(const lw_interpreter *interpreter, const bool *codes)
{
    for (int op = 0; op < LW_INTERPRETED_OPS; op++)
        for (int variant = 0; variant < LW_VARIANTS; variant++)
            if (interpreter->codes[op][variant] != LW_END &&
                !codes[interpreter->codes[op][variant]])
                fail_msg("variant %d of operation %d never ran", variant, op);
    const int formats = interpreter->type == LW_F32 ? LW_FORMATS : LW_AS_F32 + 1;
    for (int format = 0; format < formats; format++) {
        assert_true(codes[LW_LOAD + format] && codes[LW_STORE + format] &&
                    codes[LW_STREAM + format]);
        assert_true(format == LW_AS_LANES || codes[LW_ROUND + format]);
    }
    assert_true(interpreter->type == LW_F64 ||
                (codes[LW_WIDEN + LW_AS_F16] && codes[LW_WIDEN + LW_AS_BF16]));
    for (int code = LW_LOAD_TRUTH; code < LW_FIRST_OPERATION; code++)
        assert_true(codes[code]);
    assert_true(codes[LW_SPLAT]);
}

TEST(every_instruction_gives_the_bits_of_its_kernel)
{
    for (int isa = 0; isa < isa_count(); isa++) {
        const lw_kernels *k = watched_kernels(isa);
        for (uint64_t seed = 0; seed < 24000; seed++)
            try_program(k, seed);
        assert_all_have_run(k->interpreter_32, has_run[0]);
        assert_all_have_run(k->interpreter_64, has_run[1]);
    }
}

TEST(the_common_operations_are_cheap)
{
    const lw_op cheap[] = {LW_OP_Add,    LW_OP_Sub,   LW_OP_Mul,     LW_OP_Div,
                           LW_OP_MulAdd, LW_OP_Neg,   LW_OP_Abs,     LW_OP_Sqrt,
                           LW_OP_Square, LW_OP_Floor, LW_OP_Minimum, LW_OP_Maximum,
                           LW_OP_Clamp,  LW_OP_Gt,    LW_OP_Where,   LW_OP_Relu};
    const lw_kernels *k = lw_chosen_kernels();
    for (size_t i = 0; i < COUNT(cheap); i++)
        assert_true(lw_interprets(k->interpreter_32, cheap[i]) &&
                    lw_interprets(k->interpreter_64, cheap[i]));
    assert_false(lw_interprets(k->interpreter_32, LW_OP_Exp));
}

MAIN_ACROSS_ISAS(RUN(every_instruction_gives_the_bits_of_its_kernel),
                 RUN(the_common_operations_are_cheap))
