/* The loops of each fold of floats. Compiled once with 32-bit lanes and once with 64-bit lanes. */
#include "cpu/kernels/fold_across.h"
#include "cpu/kernels/fold_along.h"
#include "cpu/kernels/scans.h"

INLINE void join_all(folding f, lw_partials into, lw_partials later, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store_partial(f, into, i,
                      f.join(load_partial(f, into, i), load_partial(f, later, i), is_paired(f)));
}

INLINE void finish_all(folding f, char *out, lw_partials from, int64_t count, int64_t length)
{
    const lw_dtype type = f.type == LW_C128 ? LW_C128 : BY_PRECISION(LW_F32, LW_F64);
    for (int64_t i = 0; i < count; i += LANES) {
        const vcomplex result =
            f.finish(load_partial(f, from, i), splat((real)length), is_paired(f));
        read_ahead(out + i * lw_size_of(type));
        store_elements(type, out, i, result, lw_at_most(count - i, LANES));
    }
}

#define FOLDING(Name, name, type) \
    (folding) { name##_start, name##_take, name##_join, name##_finish, LW_FOLD_##Name, LW_##type }

#define DEFINE_REDUCE(Name, name, type)                                                          \
    static void name##_along_##type(lw_partials to, const lw_lines *in)                          \
    {                                                                                            \
        along(FOLDING(Name, name, type), to, in);                                                \
    }                                                                                            \
    static void name##_across_##type(lw_partials into, const lw_lines *in)                       \
    {                                                                                            \
        across(FOLDING(Name, name, type), into, in);                                             \
    }                                                                                            \
    static void name##_join_##type(lw_partials into, lw_partials later, int64_t count)           \
    {                                                                                            \
        join_all(FOLDING(Name, name, type), into, later, count);                                 \
    }                                                                                            \
    static void name##_finish_##type(char *out, lw_partials from, int64_t count, int64_t length) \
    {                                                                                            \
        finish_all(FOLDING(Name, name, type), out, from, count, length);                         \
    }

#define DEFINE_SCAN_NO(...)
#define DEFINE_SCAN_YES(Name, name, type)                                                \
    static void name##_scan_along_##type(char *out, int64_t pitch, lw_partials carries,  \
                                         const lw_lines *in)                             \
    {                                                                                    \
        scan_along(FOLDING(Name, name, type), out, pitch, carries, in);                  \
    }                                                                                    \
    static void name##_scan_across_##type(char *out, int64_t pitch, lw_partials carries, \
                                          lw_partials groups, const lw_lines *in)        \
    {                                                                                    \
        scan_across(FOLDING(Name, name, type), out, pitch, carries, groups, in);         \
    }

#define LIST_SCAN_NO(name, type) NULL, NULL
#define LIST_SCAN_YES(name, type) name##_scan_along_##type, name##_scan_across_##type
#define LIST(Name, name, type, scans)                                         \
    [LW_##type][LW_FOLD_##Name] = {sizeof(real),         name##_along_##type, \
                                   name##_across_##type, name##_join_##type,  \
                                   name##_finish_##type, LIST_SCAN_##scans(name, type)},
#define DEFINE(Name, name, type, scans) \
    DEFINE_REDUCE(Name, name, type) DEFINE_SCAN_##scans(Name, name, type)

/* A fold that does not widen runs in the lanes of its dtype. */
#if LANE_BITS == 32
#define DTYPES_YES(...)
#define DTYPES_NO(X, Name, name, ...) X(Name, name, F32, __VA_ARGS__)
#define IN_C128(X)
#else
#define DTYPES_YES(X, Name, name, ...) \
    X(Name, name, F32, __VA_ARGS__) X(Name, name, F64, __VA_ARGS__)
#define DTYPES_NO(X, Name, name, ...) X(Name, name, F64, __VA_ARGS__)
#define IN_C128(X) X(Prod, complex_prod, C128, YES)
#endif

#define LW_FOLD(Name, name, scans, integers, widens, ...) DTYPES_##widens(DEFINE, Name, name, scans)
#include "math/folds.def"
IN_C128(DEFINE)

const lw_folder BY_PRECISION(IN_THIS_ISA(lw_folders_32),
                             IN_THIS_ISA(lw_folders_64))[LW_DTYPES][LW_FOLDS] = {
#define LW_FOLD(Name, name, scans, integers, widens, ...) DTYPES_##widens(LIST, Name, name, scans)
#include "math/folds.def"
    IN_C128(LIST)};
