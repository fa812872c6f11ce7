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
void IN_THIS_ISA(lw_move)(lw_area to, lw_area from, int64_t width, int64_t height, int item_size);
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

/* Whether the inputs are still what they were, after the output has been written. A tail is then
 * fastest as a whole block that goes back over earlier elements. */
INLINE bool spares_inputs(const void *out, const void *const *in, int arity, size_t bytes)
{
    bool apart = true;
    UNROLLED
    for (int a = 0; a < arity; a++)
        apart &= (uintptr_t)out - (uintptr_t)in[a] + bytes >= 2 * bytes;
    return apart;
}

INLINE void read_block_ahead(const void *block, size_t item_size)
{
    UNROLLED
    for (size_t line = 0; line < BLOCK * item_size; line += LINE)
        read_ahead((const char *)block + line);
}

#define INPUT_AT(Type, input, index) \
    ((const Type *)in[input] + ((index)&lw_index_mask(mode, input)))

#define EACH_OF(count, ...)                \
    INDEPENDENT                            \
    for (size_t i = 0; i < (count); i++) { \
        __VA_ARGS__;                       \
    }

/* A kernel that the compiler vectorises. `each` is EACH_OF or the like, and its statement sets to[i]
 * from a[i], b[i], c[i] and d[i]. */
#define LOOP_KERNEL_WITH(each, name, arity, Out, First, Rest, ...)                                 \
    static void name(void *out, const void *const *given, size_t count, lw_mode mode)              \
    {                                                                                              \
        if (mode & LW_STREAMING) {                                                                 \
            lw_sizes sizes = {                                                                     \
                sizeof(Out), arity, {sizeof(First), sizeof(Rest), sizeof(Rest), sizeof(Rest)}};    \
            IN_THIS_ISA(lw_stream_through)(name, out, given, count, mode, sizes);                  \
            return;                                                                                \
        }                                                                                          \
        const void *in[] = {given[0], given[1 % (arity)], given[2 % (arity)], given[3 % (arity)]}; \
        const size_t widest = sizeof(Out) > sizeof(First) ? sizeof(Out) : sizeof(First);           \
        for (size_t done = 0; done < count; done += BLOCK) {                                       \
            if (__builtin_expect(count - done < BLOCK, 0) && done &&                               \
                spares_inputs(out, in, arity, count * widest))                                     \
                done = count - BLOCK;                                                              \
            Out *to = (Out *)out + done;                                                           \
            const First *a = INPUT_AT(First, 0, done);                                             \
            __attribute__((unused)) const Rest *b = INPUT_AT(Rest, 1, done),                       \
                                               *c = INPUT_AT(Rest, 2, done),                       \
                                               *d = INPUT_AT(Rest, 3, done);                       \
            if (__builtin_expect(count - done < BLOCK, 0)) {                                       \
                each(count % BLOCK, __VA_ARGS__) break;                                            \
            }                                                                                      \
            if (!(mode & LW_NEAR)) {                                                               \
                read_block_ahead(a, sizeof *a);                                                    \
                for (int i = 1; i < (arity); i++)                                                  \
                    if (!lw_is_one_value(mode, i))                                                 \
                        read_block_ahead(i == 1 ? b : i == 2 ? c : d, sizeof *b);                  \
            }                                                                                      \
            each(BLOCK, __VA_ARGS__)                                                               \
        }                                                                                          \
    }
#define LOOP_KERNEL(...) LOOP_KERNEL_WITH(EACH_OF, __VA_ARGS__)

#endif
