/* What the files of one instruction set share. The build defines ISA as its name. */
#ifndef LW_CPU_KERNELS_UNIT_H
#define LW_CPU_KERNELS_UNIT_H

#include "cpu/kernels.h"
#include "lanes/lanes.h"

#define IN_THIS_ISA(name) LW_JOIN(name##_, ISA)
#define LANE_TYPE BY_PRECISION(LW_F32, LW_F64)

/* Bytes in an element of the output, and of each input. */
typedef struct {
    uint8_t out, arity, in[LW_MAX_ARITY];
} lw_sizes;

#define EACH_INTEGER(X) X(BOOL) X(U8) X(I8) X(U16) X(I16) X(U32) X(I32) X(U64) X(I64)
#define DECLARE_INTEGER_TABLE(type) extern const lw_kernel IN_THIS_ISA(lw_functions_##type)[LW_OPS];
EACH_INTEGER(DECLARE_INTEGER_TABLE)
#define DECLARE_INTEGER_FOLDERS(type) \
    extern const lw_folder IN_THIS_ISA(lw_folders_##type)[LW_FOLDS];
EACH_INTEGER(DECLARE_INTEGER_FOLDERS)
extern const lw_folder IN_THIS_ISA(lw_folders_32)[LW_DTYPES][LW_FOLDS];
extern const lw_folder IN_THIS_ISA(lw_folders_64)[LW_DTYPES][LW_FOLDS];
extern const lw_kernel IN_THIS_ISA(lw_functions_32)[LW_DTYPES][LW_OPS];
extern const lw_kernel IN_THIS_ISA(lw_functions_64)[LW_DTYPES][LW_OPS];
extern const lw_survey IN_THIS_ISA(lw_surveys_32)[LW_DTYPES][LW_SURVEY_FORMS];
extern const lw_survey IN_THIS_ISA(lw_surveys_64)[LW_DTYPES][LW_SURVEY_FORMS];
extern const lw_kernel IN_THIS_ISA(lw_selects)[LW_DTYPES];
extern const lw_kernel IN_THIS_ISA(lw_casts)[LW_DTYPES][LW_DTYPES];
extern const lw_kernel IN_THIS_ISA(lw_casts_to_odd)[LW_DTYPES];
extern const lw_kernel IN_THIS_ISA(lw_draws_32)[LW_OPS], IN_THIS_ISA(lw_draws_64)[LW_OPS];
extern const lw_interpreter IN_THIS_ISA(lw_interpreter_32), IN_THIS_ISA(lw_interpreter_64);
#define DECLARE_POWER(type) \
    void IN_THIS_ISA(lw_pow_##type)(void *out, const void *const *in, size_t count, lw_mode mode);
DECLARE_POWER(F16)
DECLARE_POWER(BF16)
DECLARE_POWER(F32)
DECLARE_POWER(F64)
lw_sin_and_cos IN_THIS_ISA(lw_sin_and_cos_32), IN_THIS_ISA(lw_sin_and_cos_64);
size_t IN_THIS_ISA(lw_find_tie)(const float *values, size_t count, lw_dtype half);
void IN_THIS_ISA(lw_spread)(void *pattern, const void *item, int item_size);
void IN_THIS_ISA(lw_move)(const lw_area *to, const lw_area *from, int64_t width, int64_t height,
                          int item_size);
void IN_THIS_ISA(lw_stream)(char *to, const char *from, size_t size);

/* Runs a kernel that cannot stream by itself, a little at a time, and streams what it makes. */
void IN_THIS_ISA(lw_stream_through)(lw_kernel kernel, char *out, const void *const *in,
                                    size_t count, lw_mode mode, lw_sizes sizes);

/* Hardware prefetchers stop at each page's end, and do not run far enough ahead of a busy loop. */
INLINE void read_ahead_by(const char *from, size_t distance)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be past the array
    __builtin_prefetch((const void *)((uintptr_t)from + distance));
}

INLINE void read_ahead(const char *from) { read_ahead_by(from, LW_AHEAD); }

/* Elements of the caller's memory, which may lie anywhere and be of any declared type. */
#define LOOSE __attribute__((aligned(1), may_alias))
typedef uint8_t LOOSE item_BOOL, LOOSE item_U8;
typedef int8_t LOOSE item_I8;
typedef uint16_t LOOSE item_U16;
typedef int16_t LOOSE item_I16;
typedef uint32_t LOOSE item_U32;
typedef int32_t LOOSE item_I32;
typedef uint64_t LOOSE item_U64;
typedef int64_t LOOSE item_I64;
typedef float LOOSE item_F32;
typedef double LOOSE item_F64;
typedef struct LOOSE {
    item_F32 re, im;
} item_C64;
typedef struct LOOSE {
    item_F64 re, im;
} item_C128;

/* Before a loop whose output is an input or apart from all of them, so no overlap test is needed.
 */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { BLOCK = 64 };

/* A short function is bound by its loads and stores. It takes its arrays in bites of a line or two. If
 * the output spares the inputs, bites may overlap: the second starts on one of the output's lines, and
 * the last ends with the arrays. */
typedef struct {
    size_t at, step, size, last; /* in elements */
} bites;

/* The count is at least the size. The widest operand has `widest` bytes to an element. */
INLINE bites first_bite(size_t size, size_t count, const void *out, size_t out_size,
                        const void *const *in, int arity, size_t widest)
{
    bool apart = true;
    UNROLLED
    for (int a = 0; a < arity; a++)
        apart &= (uintptr_t)out - (uintptr_t)in[a] + count * widest >= 2 * count * widest;
    const size_t head = -(uintptr_t)out % lw_fewer(LINE, size * out_size) / out_size;
    if (!apart)
        return (bites){0, size, size, count / size * size - size};
    return (bites){0, head && count >= 6 * size ? head : size, size, count - size};
}

/* False if there is none, and then `at` is where the bites have ended. */
INLINE bool next_bite(bites *b)
{
    b->at += b->step;
    b->step = b->size;
    if (__builtin_expect(b->at <= b->last, 1))
        return true;
    if (b->at - b->size == b->last)
        return false;
    b->at = b->last;
    return true;
}

INLINE void read_bytes_ahead(const void *from, size_t bytes)
{
    UNROLLED
    for (size_t line = 0; line < bytes; line += LINE)
        read_ahead((const char *)from + line);
}

/* One value is read from the start of its pattern, where loads do not straddle lines. */
INLINE size_t place_in(lw_mode mode, int input, size_t index)
{
    return index & ((size_t)lw_is_one_value(mode, input) - 1);
}

#define INPUT_AT(Type, input, index) ((const Type *)in[input] + place_in(mode, input, index))

#define EACH_OF(count, ...)                \
    INDEPENDENT                            \
    for (size_t i = 0; i < (count); i++) { \
        __VA_ARGS__;                       \
    }

#define OPERANDS_AT(index, Out, First, Rest)                          \
    Out *to = (Out *)out + (index);                                   \
    const First *a = INPUT_AT(First, 0, index);                       \
    __attribute__((unused)) const Rest *b = INPUT_AT(Rest, 1, index), \
                                       *c = INPUT_AT(Rest, 2, index), \
                                       *d = INPUT_AT(Rest, 3, index)

/* A kernel that the compiler vectorises. `each` is EACH_OF or the like, and its statement sets to[i]
 * from a[i], b[i], c[i] and d[i]. It takes `bite` elements at a time, which is at most a BLOCK. */
#define LOOP_KERNEL_WITH(each, bite, name, arity, Out, First, Rest, ...)                           \
    __attribute__((noinline)) static void name##_rest(void *out, const void *const *given,         \
                                                      size_t count, lw_mode mode, size_t done)     \
    {                                                                                              \
        const void *in[] = {given[0], given[1 % (arity)], given[2 % (arity)], given[3 % (arity)]}; \
        OPERANDS_AT(done, Out, First, Rest);                                                       \
        each((count - done) % (bite), __VA_ARGS__)                                                 \
    }                                                                                              \
    static void name(void *out, const void *const *given, size_t count, lw_mode mode)              \
    {                                                                                              \
        if (count < (bite)) {                                                                      \
            name##_rest(out, given, count, mode, 0);                                               \
            return;                                                                                \
        }                                                                                          \
        if (mode & LW_STREAMING) {                                                                 \
            lw_sizes sizes = {                                                                     \
                sizeof(Out), arity, {sizeof(First), sizeof(Rest), sizeof(Rest), sizeof(Rest)}};    \
            IN_THIS_ISA(lw_stream_through)(name, out, given, count, mode, sizes);                  \
            return;                                                                                \
        }                                                                                          \
        const void *in[] = {given[0], given[1 % (arity)], given[2 % (arity)], given[3 % (arity)]}; \
        bites walk = first_bite(bite, count, out, sizeof(Out), in, arity,                          \
                                sizeof(Out) > sizeof(First) ? sizeof(Out) : sizeof(First));        \
        do {                                                                                       \
            OPERANDS_AT(walk.at, Out, First, Rest);                                                \
            if (!(mode & LW_NEAR)) {                                                               \
                read_bytes_ahead(a, (bite) * sizeof *a);                                           \
                for (int i = 1; i < (arity); i++)                                                  \
                    read_bytes_ahead(i == 1 ? b : i == 2 ? c : d, (bite) * sizeof *b);             \
            }                                                                                      \
            each(bite, __VA_ARGS__)                                                                \
        } while (next_bite(&walk));                                                                \
        if (walk.at < count)                                                                       \
            name##_rest(out, given, count, mode, walk.at);                                         \
    }

/* Compilers would unroll a bite of 16 elements before they could vectorise it. */
#define BITE_FOR(Out, First) (sizeof(Out) < 4 || sizeof(First) < 4 ? BLOCK : BLOCK / 2)
#define LOOP_KERNEL(name, arity, Out, First, ...) \
    LOOP_KERNEL_WITH(EACH_OF, BITE_FOR(Out, First), name, arity, Out, First, __VA_ARGS__)

#endif
