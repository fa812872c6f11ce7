/* The loops of the folds of integers, which are exact in any order, and which compilers vectorise.
 * Compiled once for each integer type. */
#include "math/integers.h"

#include "cpu/kernels/unit.h"

typedef LW_JOIN(item_, INTEGER) item;

#define LARGEST ((integer)(IS_BOOL ? 1 : (natural)-1 >> IS_SIGNED))
#define LEAST ((integer)(IS_SIGNED ? ~LARGEST : 0))

INLINE uint64_t sum_of(uint64_t a, uint64_t b) { return a + b; }
INLINE uint64_t prod_of(uint64_t a, uint64_t b) { return a * b; }

/* Partials and results are of the type Total. */
#define DEFINE(name, Total, START, join)                                                  \
    static void name##_along(lw_partials to, const lw_lines *in)                          \
    {                                                                                     \
        for (int64_t row = 0, width = in->width; row < in->height; row++) {               \
            const item *x = (const item *)(in->data + row * in->pitch);                   \
            Total total = START;                                                          \
            for (int64_t i = 0; i < width; i++)                                           \
                total = join(total, (Total)tidy(x[i]));                                   \
            ((Total *)to.a)[row] = total;                                                 \
        }                                                                                 \
    }                                                                                     \
    static void name##_across(lw_partials into, const lw_lines *in)                       \
    {                                                                                     \
        Total *totals = (Total *)into.a;                                                  \
        const size_t width = (size_t)in->width;                                           \
        if (in->fresh) {                                                                  \
            EACH_OF(width, totals[i] = START)                                             \
        }                                                                                 \
        for (int64_t k = 0; k < in->height; k++) {                                        \
            const item *x = (const item *)(in->data + k * in->pitch);                     \
            EACH_OF(width, totals[i] = join(totals[i], (Total)tidy(x[i])))                \
        }                                                                                 \
    }                                                                                     \
    static void name##_join(lw_partials into, lw_partials later, int64_t count)           \
    {                                                                                     \
        Total *totals = (Total *)into.a;                                                  \
        EACH_OF((size_t)count, totals[i] = join(totals[i], ((Total *)later.a)[i]))        \
    }                                                                                     \
    static void name##_finish(char *out, lw_partials from, int64_t count, int64_t length) \
    {                                                                                     \
        (void)length;                                                                     \
        memcpy(out, from.a, (size_t)count * sizeof(Total));                               \
    }                                                                                     \
    static void name##_scan_along(char *out, int64_t pitch, lw_partials carries,          \
                                  const lw_lines *in)                                     \
    {                                                                                     \
        for (int64_t row = 0, width = in->width; row < in->height; row++) {               \
            const item *x = (const item *)(in->data + row * in->pitch);                   \
            Total *y = (Total *)(out + row * pitch),                                      \
                  total = in->first ? ((Total *)carries.a)[row] : (START);                \
            for (int64_t i = 0; i < width; i++)                                           \
                y[i] = total = join(total, (Total)tidy(x[i]));                            \
            ((Total *)carries.a)[row] = total;                                            \
        }                                                                                 \
    }                                                                                     \
    static void name##_scan_across(char *out, int64_t pitch, lw_partials carries,         \
                                   lw_partials groups, const lw_lines *in)                \
    {                                                                                     \
        (void)groups;                                                                     \
        for (int64_t k = 0; k < in->height; k++) {                                        \
            name##_across(carries, &(lw_lines){.data = in->data + k * in->pitch,          \
                                               .width = in->width,                        \
                                               .height = 1,                               \
                                               .fresh = in->first + k == 0});             \
            name##_finish(out + k * pitch, carries, in->width, 1);                        \
        }                                                                                 \
    }
#define LIST(name, Total)                                                                          \
    {                                                                                              \
        sizeof(Total), name##_along, name##_across, name##_join, name##_finish, name##_scan_along, \
            name##_scan_across                                                                     \
    }

// NOLINTBEGIN(bugprone-signed-char-misuse): int8 is a number here
DEFINE(sum, item_U64, 0, sum_of)
DEFINE(prod, item_U64, 1, prod_of)
DEFINE(max, item, LEAST, maximum_integer)
DEFINE(min, item, LARGEST, minimum_integer)
// NOLINTEND(bugprone-signed-char-misuse)

#define TABLE(name) IN_THIS_ISA(name)
const lw_folder TABLE(LW_JOIN(lw_folders_, INTEGER))[LW_FOLDS] = {
    [LW_FOLD_Sum] = LIST(sum, item_U64),
    [LW_FOLD_Prod] = LIST(prod, item_U64),
    [LW_FOLD_Max] = LIST(max, item),
    [LW_FOLD_Min] = LIST(min, item)};
