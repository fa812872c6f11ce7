/* The interpreter of instructions.h. Compiled once with 32-bit lanes and once with 64-bit lanes. */
#include "cpu/kernels/cheap.h"
#include "cpu/kernels/map.h"

/* Vectors in the accumulator: half of the registers, and fewer for the end of a row. Data that comes
 * from afar wants trips of at most 512 bytes, or the memory would idle while a trip computes. */
#if defined(LANES_AVX512)
enum { WIDE = 16, MIDDLING = 8, NARROW = 4 };
#elif defined(LANES_NEON)
enum { WIDE = 16, MIDDLING = WIDE, NARROW = 4 };
#else
enum { WIDE = 8, MIDDLING = WIDE, NARROW = 2 };
#endif
enum { AHEAD = 2048 }; /* how many bytes ahead a trip asks for far values */
_Static_assert(WIDE * sizeof(vf) <= LW_SLOT_BYTES, "a slot holds the accumulator");

#if LANE_BITS == 32
#define EACH_NARROW_FORMAT(X) X(LW_AS_F16, LW_F16) X(LW_AS_BF16, LW_BF16)
#else
#define EACH_NARROW_FORMAT(X) X(LW_AS_F32, LW_F32)
#endif

/* A trip has from half of its vectors' elements to all of them: the second half of the vectors ends
 * with the last element, and so may overlap the first. An instruction reads or writes all its vectors
 * before the next begins, so that is safe in place too. A trip of one vector may be partial. */
typedef struct {
    size_t vectors;
    size_t first,
        second;   /* elements: where it starts, and how far from there its second half does */
    size_t lanes; /* that count, in each vector */
    char *const *at;
} trip;

/* The interpreter is compiled for each number of vectors, with its loops over them unrolled. With
 * sanitizers that would take minutes, and the vectors would stay in memory all the same. */
#ifdef SANITIZED
#define FOR_EACH_WIDTH __attribute__((noinline)) static
#else
#define FOR_EACH_WIDTH INLINE
#endif

#define EACH_VECTOR(t) \
    UNROLLED           \
    for (size_t v = 0; v < (t).vectors; v++)

INLINE char *start_of(trip t, lw_address address)
{
    return t.at[address.place] + t.first * (size_t)address.scale;
}

/* Where the two halves of a trip's vectors start. */
typedef struct {
    char *halves[2];
    size_t vector_size;
} stretch;

INLINE stretch stretch_of(trip t, lw_address address, lw_dtype type)
{
    const size_t size = (size_t)lw_size_of(type);
    char *first = start_of(t, address), *second = first + t.second * size;
    /* Or compilers would keep an index for each vector, and run out of registers. */
    __asm__("" : "+r"(first), "+r"(second));
    return (stretch){{first, second}, LANES * size};
}

INLINE char *vector_in(trip t, stretch s, size_t v)
{
    const size_t half = (t.vectors + 1) / 2;
    return s.halves[v / half] + v % half * s.vector_size;
}

INLINE vf uniform_at(trip t, lw_address address)
{
    real x;
    memcpy(&x, t.at[address.place], sizeof x);
    return splat(x);
}

/* Were they side by side, compilers would gather the masks into one vector to store them. */
enum { TRUTH_PITCH = sizeof(vm) < 16 ? 16 : sizeof(vm) };

INLINE vm truth_in(const char *slot, size_t v)
{
    vm truth;
    memcpy(&truth, slot + v * TRUTH_PITCH, sizeof truth);
    return truth;
}

INLINE void set_truth(char *slot, size_t v, vm truth)
{
    memcpy(slot + v * TRUTH_PITCH, &truth, sizeof truth);
}

INLINE vf ready_for(lw_dtype type, vf x)
{
#if LANE_BITS == 32
    if (type == LW_BF16)
        return with_short_nan(x);
#endif
    return (void)type, x;
}

INLINE vf rounded_to(lw_dtype type, vf x)
{
#if LANE_BITS == 32
    if (type == LW_BF16)
        return from_bits(rounded_to_bf16(with_short_nan(x)) & 0xffff0000);
#endif
    vf narrow;
    store_reals(type, (char *)&narrow, x);
    return load_reals(type, (const char *)&narrow);
}

INLINE void load_all(trip t, vf *held, lw_address from, lw_dtype type)
{
    const stretch s = stretch_of(t, from, type);
    EACH_VECTOR (t)
        held[v] = load_some(type, vector_in(t, s, v), t.lanes).re;
}

INLINE vf converted(const void *integers)
{
#if LANES_ARE_VECTORS
    int32_t items __attribute__((vector_size(LANES * sizeof(int32_t))));
    memcpy(&items, integers, sizeof items);
    return __builtin_convertvector(items, vf);
#else
    return (real)(*(const item_I32 *)integers);
#endif
}

INLINE void load_integers(trip t, vf *held, lw_address from)
{
    const stretch s = stretch_of(t, from, LW_I32);
    EACH_VECTOR (t) {
        vf some = splat(0);
        if (t.lanes < LANES)
            copy_to_vector(&some, vector_in(t, s, v), t.lanes * sizeof(int32_t));
        held[v] = converted(t.lanes < LANES ? (char *)&some : vector_in(t, s, v));
    }
}

INLINE void store_all(trip t, const vf *held, lw_address to, lw_dtype type)
{
    const stretch s = stretch_of(t, to, type);
    EACH_VECTOR (t)
        store_some(type, vector_in(t, s, v), as_real(ready_for(type, held[v])), t.lanes);
}

/* False, with nothing stored, if the vectors are not whole and aligned. */
INLINE bool stream_all(trip t, const vf *held, lw_address to, lw_dtype type)
{
    const stretch s = stretch_of(t, to, type);
    if (t.lanes < LANES || ((uintptr_t)s.halves[0] | (uintptr_t)s.halves[1]) % s.vector_size)
        return false;
    EACH_VECTOR (t) {
        vf items;
        store_reals(type, (char *)&items, ready_for(type, held[v]));
        stream(vector_in(t, s, v), &items, s.vector_size);
    }
    return true;
}

INLINE void load_truths(trip t, char *slot, lw_address from)
{
    const stretch s = stretch_of(t, from, LW_BOOL);
    EACH_VECTOR (t) {
        vf bytes = splat(0);
        if (t.lanes < LANES)
            copy_to_vector(&bytes, vector_in(t, s, v), t.lanes);
        set_truth(slot, v, load_truth(t.lanes < LANES ? (char *)&bytes : vector_in(t, s, v)));
    }
}

INLINE void store_truths(trip t, const char *slot, lw_address to)
{
    const stretch s = stretch_of(t, to, LW_BOOL);
    EACH_VECTOR (t)
        store_some(LW_BOOL, vector_in(t, s, v), as_truth(truth_in(slot, v)), t.lanes);
}

INLINE void join_truths(trip t, const lw_instruction *i, bool needs_both)
{
    const char *a = t.at[i->a.place], *b = t.at[i->b.place];
    char *slot = t.at[i->c.place];
    EACH_VECTOR (t) {
        const vm p = truth_in(a, v), q = truth_in(b, v);
        set_truth(slot, v, needs_both ? both(p, q) : either(p, q));
    }
}

/* An argument, as the loop over the vectors needs it. */
typedef struct {
    lw_source source;
    stretch stretch;
    vf uniform;
} argument;

INLINE argument argument_at(trip t, lw_address address, lw_source source)
{
    argument x = {.source = source};
    if (source == LW_U)
        x.uniform = uniform_at(t, address);
    if (source == LW_M)
        x.stretch = stretch_of(t, address, LANE_TYPE);
    return x;
}

INLINE vf vector_of(trip t, argument x, const vf *held, size_t v)
{
    if (x.source == LW_M)
        return load_some(LANE_TYPE, vector_in(t, x.stretch, v), t.lanes).re;
    return x.source == LW_H ? held[v] : x.uniform;
}

/* If the uniform divisor is a power of two, multiplies by its reciprocal, which has the same bits. */
INLINE bool scale_instead(trip t, const argument *x, vf *held, lw_address divisor)
{
    word bits;
    memcpy(&bits, t.at[divisor.place], sizeof bits);
    const word field = (bits & ~SIGN_BIT) >> FRACTION_BITS,
               one = (word)EXPONENT_BIAS << FRACTION_BITS;
    if (bits << (LANE_BITS - FRACTION_BITS) || field == 0 || field >= (word)2 * EXPONENT_BIAS)
        return false;
    const vf reciprocal = from_bits(splat_word(2 * one - bits));
    EACH_VECTOR (t)
        held[v] = vector_of(t, x[0], held, v) * reciprocal;
    return true;
}

#define ARGUMENTS_1 vector_of(t, x[0], held, v)
#define ARGUMENTS_2 ARGUMENTS_1, vector_of(t, x[1], held, v)
#define ARGUMENTS_3 ARGUMENTS_2, vector_of(t, x[2], held, v)
#define APPLY_EXACT(f, ...) held[v] = f(__VA_ARGS__, &g)
#define APPLY_ARITHMETIC APPLY_EXACT
#define APPLY_FLOAT APPLY_EXACT
#define APPLY_TO_REAL APPLY_EXACT
#define APPLY_COMPARE(f, ...) set_truth(slot, v, f(__VA_ARGS__, &g))
#define APPLY_WHERE(f, ...) held[v] = pick(truth_in(slot, v), __VA_ARGS__)
#define APPLY_TO_COMPLEX(...) (void)x

#define VARIANT(A, B, C, arity, Name, f, rule)                                                \
    case CODE_##Name##_##A##B##C:                                                             \
        if (EXISTS(A, B, arity, Name, f, rule)) {                                             \
            const argument x[] = {argument_at(t, i->a, LW_##A), argument_at(t, i->b, LW_##B), \
                                  argument_at(t, i->c, LW_##C)};                              \
            __attribute__((unused)) char *slot = t.at[i->c.place];                            \
            if ((int)LW_OP_##Name == LW_OP_Div && LW_##B == LW_U &&                           \
                scale_instead(t, x, held, i->b))                                              \
                break;                                                                        \
            EACH_VECTOR (t)                                                                   \
                APPLY_##rule(f, ARGUMENTS_##arity);                                           \
        }                                                                                     \
        break;

#define MOVES(format, type)                                         \
    case LW_LOAD + (format): load_all(t, held, i->a, type); break;  \
    case LW_STREAM + (format):                                      \
        if (mode & LW_STREAMING && stream_all(t, held, i->a, type)) \
            break;                                                  \
        __attribute__((fallthrough));                               \
    case LW_STORE + (format):                                       \
        store_all(t, held, i->a, type);                             \
        break;

#define CONVERSIONS(format, type)                                         \
    case LW_ROUND + (format):                                             \
        EACH_VECTOR (t)                                                   \
            held[v] = rounded_to(type, held[v]);                          \
        break;                                                            \
    case LW_WIDEN + (format):                                             \
        store(t.at[i->b.place], load_some(type, t.at[i->a.place], 1).re); \
        break;

INLINE void make_trip(trip t, const lw_instruction *i, vf *held, lw_mode mode)
{
    guard g = new_guard(false, digits_in(LANE_TYPE));
    for (;; i++) {
        switch (i->code) {
        case LW_END: return;
        case LW_SPLAT:
            EACH_VECTOR (t)
                held[v] = uniform_at(t, i->a);
            break;
        case LW_LOAD_I32: load_integers(t, held, i->a); break;
        case LW_LOAD_TRUTH: load_truths(t, t.at[i->c.place], i->a); break;
        case LW_STORE_TRUTH: store_truths(t, t.at[i->c.place], i->a); break;
        case LW_TRUTH_AS_REAL:
            EACH_VECTOR (t)
                held[v] = pick(truth_in(t.at[i->c.place], v), splat(1), splat(0));
            break;
        case LW_BOTH: join_truths(t, i, true); break;
        case LW_EITHER:
            join_truths(t, i, false);
            break;
            MOVES(LW_AS_LANES, LANE_TYPE)
            EACH_NARROW_FORMAT(MOVES)
            EACH_NARROW_FORMAT(CONVERSIONS)
            OTHER_VARIANTS
#include "math/ops.def"
        default: __builtin_unreachable();
        }
    }
}
#undef VARIANT

/* A line of each in turn: memory serves that faster than a run of lines from one array. */
INLINE void read_ahead_together(trip t, const lw_address *addresses, int count)
{
    uintptr_t next[4];
    size_t strides[4];
    UNROLLED
    for (int i = 0; i < count; i++) {
        next[i] = (uintptr_t)start_of(t, addresses[i]) + AHEAD;
        strides[i] = addresses[i].scale * (LINE / sizeof(real));
    }
    _Pragma("GCC unroll 4") for (size_t done = 0; done < t.vectors * sizeof(vf); done += LINE)
    {
        UNROLLED
        for (int i = 0; i < count; i++) {
            __builtin_prefetch((const void *)next[i]); // NOLINT(performance-no-int-to-ptr)
            next[i] += strides[i];
        }
    }
}

INLINE void read_trip_ahead(trip t, const lw_listing *listing)
{
    const lw_address *next = listing->ahead;
    int left = listing->ahead_count;
    for (; left >= 4; left -= 4, next += 4)
        read_ahead_together(t, next, 4);
    if (left == 3)
        read_ahead_together(t, next, 3);
    else if (left == 2)
        read_ahead_together(t, next, 2);
    else if (left == 1)
        read_ahead_together(t, next, 1);
}

/* Makes trips from element `first` for as long as they suit, and says how far they got. */
FOR_EACH_WIDTH size_t make_trips(size_t vectors, const lw_listing *listing, char *const *at,
                                 size_t first, size_t count, lw_mode mode)
{
    /* Trips that stream do not overlap, since each line should go to memory once. */
    const size_t most = vectors * LANES, half = most / 2;
    const size_t least = vectors == 1 ? 1 : mode & LW_STREAMING ? most : half;
    const size_t least_narrow = (size_t)NARROW / 2 * LANES;
    vf held[WIDE];
    UNROLLED
    for (size_t v = 0; v < WIDE; v++)
        held[v] = splat(0);
    for (;;) {
        const size_t left = count - first;
        size_t length = most;
        if (__builtin_expect(left < most + least_narrow, 0)) {
            if (left < least)
                break;
            /* Partial vectors are slow, so leave the next trip enough to do without them. */
            if (left > most && least == half && vectors > 1)
                length -= least_narrow;
            length = left < length ? left : length;
        }
        const trip t = {vectors, first, vectors > 1 ? length - half : 0,
                        vectors > 1 ? LANES : length, at};
        if (!(mode & LW_NEAR))
            read_trip_ahead(t, listing);
        make_trip(t, listing->instructions, held, mode);
        first += length;
    }
    return first;
}

#define TRIPS(name, vectors)                                                                 \
    __attribute__((noinline)) static size_t name(const lw_listing *listing, char *const *at, \
                                                 size_t first, size_t count, lw_mode mode)   \
    {                                                                                        \
        return make_trips(vectors, listing, at, first, count, mode);                         \
    }
TRIPS(make_wide_trips, WIDE)
TRIPS(make_middling_trips, MIDDLING)
TRIPS(make_narrow_trips, NARROW)
TRIPS(make_last_trips, 1)

static void run(const lw_listing *listing, char *const *at, size_t count, lw_mode mode)
{
    size_t done = 0;
    const bool is_near = mode & LW_NEAR || !listing->ahead_count;
    if (WIDE > MIDDLING && is_near && count > (size_t)MIDDLING * LANES)
        done = make_wide_trips(listing, at, done, count, mode);
    if (count - done >= (size_t)MIDDLING / 2 * LANES)
        done = make_middling_trips(listing, at, done, count, mode);
    if (count - done >= (size_t)NARROW / 2 * LANES)
        done = make_narrow_trips(listing, at, done, count, mode);
    if (done < count)
        make_last_trips(listing, at, done, count, mode);
}

#define VARIANT(a, b, c, arity, Name, f, rule)           \
    [LW_OP_##Name][LW_VARIANT(LW_##a, LW_##b, LW_##c)] = \
        EXISTS(a, b, arity, Name, f, rule) ? CODE_##Name##_##a##b##c : LW_END,

#define THIS_INTERPRETER LW_JOIN(LW_JOIN(lw_interpreter_, LANE_BITS), LW_JOIN(_, ISA))
const lw_interpreter THIS_INTERPRETER = {.type = LANE_TYPE,
                                         .run = run,
                                         .codes = {
#include "math/ops.def"
                                             OTHER_VARIANTS}};
