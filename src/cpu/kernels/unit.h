/* What the files of one instruction set share. The build defines ISA as its name. */
#ifndef LW_CPU_KERNELS_UNIT_H
#define LW_CPU_KERNELS_UNIT_H

#include "cpu/kernels.h"
#include "lanes/lanes.h"

#define IN_THIS_ISA(name) LW_JOIN(name##_, ISA)

enum { LINE = 64, AHEAD = 2048 };

/* Bytes in an element of the output, and of each input; 0 past the last input. */
typedef struct {
    uint8_t out, in[LW_MAX_ARITY];
} lw_sizes;

extern const lw_kernel_table IN_THIS_ISA(lw_functions_32), IN_THIS_ISA(lw_functions_64);
extern const lw_kernel IN_THIS_ISA(lw_casts)[LW_DTYPES][LW_DTYPES];
extern const lw_kernel IN_THIS_ISA(lw_casts_to_odd)[LW_DTYPES];
size_t IN_THIS_ISA(lw_find_tie)(const float *values, size_t count, lw_dtype half);
void IN_THIS_ISA(lw_move)(lw_rows to, lw_rows from, int64_t width, int64_t height, int item_size);
void IN_THIS_ISA(lw_stream)(char *to, const char *from, size_t size);

/* Runs a kernel that cannot stream by itself, a little at a time, and streams what it makes. */
void IN_THIS_ISA(lw_stream_through)(lw_kernel kernel, char *out, const void *const *in,
                                    size_t count, lw_sizes sizes);

/* Hardware prefetchers stop at each page's end, and do not run far enough ahead of a busy loop. */
INLINE void read_ahead(const char *from)
{
    __builtin_prefetch((const void *)((uintptr_t)from + AHEAD));
}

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

#endif
