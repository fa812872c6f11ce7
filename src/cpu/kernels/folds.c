/* The loops of the folds of floats. Compiled once with 32-bit lanes and once with 64-bit lanes. */
#include "math/folds.h"

#include "cpu/kernels/map.h"

/* All of this is known at compile time. */
typedef struct {
    partial (*start)(void);
    partial (*take)(partial p, term t, bool paired);
    partial (*join)(partial p, partial q, bool paired);
    vcomplex (*finish)(partial p, vf length, bool paired);
    lw_fold fold;
    lw_dtype type;
} folding;

enum {
    COLUMNS = 4,
    MOST_LINES = 4,
    MOST_VECTORS_ALONG = LW_STRANDS / LANES > 4 ? LW_STRANDS / LANES : 4
};

INLINE bool is_paired(folding f) { return f.type == LW_F64; }
INLINE bool is_extreme(folding f) { return f.fold == LW_FOLD_Max || f.fold == LW_FOLD_Min; }
INLINE bool is_index(folding f) { return f.fold == LW_FOLD_ArgMax || f.fold == LW_FOLD_ArgMin; }

INLINE bool has_two_parts(folding f)
{
    return !is_extreme(f) && (is_paired(f) || is_index(f) || f.fold == LW_FOLD_Prod);
}

INLINE vf lane_numbers(void)
{
    static const real NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(NUMBERS);
}

INLINE partial load_partial(folding f, lw_partials from, int64_t i)
{
    const size_t at = (size_t)i * sizeof(real);
    return (partial){load(from.a + at), has_two_parts(f) ? load(from.b + at) : splat(0)};
}

INLINE void store_partial(folding f, lw_partials to, int64_t i, partial p)
{
    store(to.a + (size_t)i * sizeof(real), p.a);
    if (has_two_parts(f))
        store(to.b + (size_t)i * sizeof(real), p.b);
}

INLINE partial repeated_partial(folding f, lw_partials from, int64_t i)
{
    return (partial){splat(((const real *)from.a)[i]),
                     splat(has_two_parts(f) ? ((const real *)from.b)[i] : 0)};
}

#if LANES_ARE_VECTORS
INLINE real first_lane(vf x) { return x[0]; }
#else
INLINE real first_lane(vf x) { return x; }
#endif

INLINE void store_first_lane(folding f, lw_partials to, int64_t i, partial p)
{
    ((real *)to.a)[i] = first_lane(p.a);
    if (has_two_parts(f))
        ((real *)to.b)[i] = first_lane(p.b);
}

INLINE vcomplex load_elements(folding f, const char *line, int64_t i, int64_t count)
{
    const vcomplex x = load_some(f.type, line + i * lw_size_of(f.type), (size_t)count);
    return f.type == LW_C128 ? (vcomplex){in_memory_order(x.re), in_memory_order(x.im)} : x;
}

INLINE void store_elements(lw_dtype type, char *line, int64_t i, vcomplex y, int64_t count)
{
    if (type == LW_C128)
        y = (vcomplex){in_pair_order(y.re), in_pair_order(y.im)};
    store_some(type, line + i * lw_size_of(type), as_complex(y), (size_t)count);
}

/* Only the first `count` lanes take anything. */
INLINE partial take_some(folding f, partial p, term t, int64_t count)
{
    const partial taken = f.take(p, t, is_paired(f));
    const vm inside = lt(lane_numbers(), splat((real)count));
    return (partial){pick(inside, taken.a, p.a), pick(inside, taken.b, p.b)};
}

INLINE int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }

/* Lane i gets lane i ^ distance. Compilers make one shuffle of this. */
INLINE vf exchanged(vf x, int distance)
{
#if LANES_ARE_VECTORS
    vf y = x;
    UNROLLED
    for (int i = 0; i < LANES; i++)
        y[i] = x[i ^ distance];
    return y;
#else
    return (void)distance, x;
#endif
}

/* The result is in the first lane. */
INLINE partial join_strands(folding f, partial *p, int vectors)
{
    UNROLLED
    for (int level = __builtin_ctz((unsigned)vectors) - 1; level >= 0; level--) {
        UNROLLED
        for (int v = 0; v < 1 << level; v++)
            p[v] = f.join(p[v], p[v + (1 << level)], is_paired(f));
    }
    UNROLLED
    for (int level = __builtin_ctz(LANES) - 1; level >= 0; level--)
        p[0] = f.join(p[0], (partial){exchanged(p[0].a, 1 << level), exchanged(p[0].b, 1 << level)},
                      is_paired(f));
    return p[0];
}

INLINE bool is_real_product(folding f) { return f.fold == LW_FOLD_Prod && f.type != LW_C128; }

INLINE int vectors_along(folding f) { return is_extreme(f) ? 4 : LW_STRANDS / LANES; }

/* The strands of one line are too few to keep a processor busy, if each waits on one quick operation. */
INLINE int lines_at_once(folding f)
{
    const bool is_quick = !is_extreme(f) && (!has_two_parts(f) || is_real_product(f));
    return is_quick && LANES >= 4 ? 2 * MOST_LINES / vectors_along(f) : 1;
}

/* Among many others a plain sum has time for the multipliers, and leaves the adders to widen. */
INLINE partial take_one(folding f, partial p, term t, bool among_many)
{
    if (LANES > 1 && among_many && !is_paired(f) &&
        (f.fold == LW_FOLD_Sum || f.fold == LW_FOLD_Mean))
        return (partial){mad(t.x.re, splat(1), p.a), p.b};
    return f.take(p, t, is_paired(f));
}

/* Short lines that are taken together look ahead to the next such lines. */
INLINE size_t distance_ahead(const lw_lines *in, int lines)
{
    const int64_t next = lines * in->pitch;
    return lines > 1 && next > 0 && in->pitch < 2 * LW_AHEAD ? (size_t)(next + LW_AHEAD) : LW_AHEAD;
}

/* Takes so many lines, from `top` on, into their strands. */
INLINE void take_lines(folding f, partial (*p)[MOST_VECTORS_ALONG], const lw_lines *in, int64_t top,
                       int lines)
{
    const int vectors = vectors_along(f), size = lw_size_of(f.type);
    const int64_t turn = (int64_t)vectors * LANES;
    const char *const corner = in->data + top * in->pitch;
    const size_t ahead = distance_ahead(in, lines);
    term t[MOST_LINES];
    UNROLLED
    for (int k = 0; k < lines; k++) {
        const item_F64 *centres = (const item_F64 *)in->centres;
        t[k].centre =
            splat(f.fold == LW_FOLD_Squares ? (real)centres[in->stride ? 0 : top + k] : 0);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            p[k][v] = f.start();
    }
    int64_t i = 0;
    for (; i + turn <= in->width; i += turn) {
        UNROLLED
        for (int k = 0; k < lines; k++) {
            UNROLLED
            for (int64_t v = 0; v < vectors; v++) {
                const char *line = corner + k * in->pitch;
                if (in->far && v * LANES * size % LINE == 0)
                    read_ahead_by(line + (i + v * LANES) * size, ahead);
                t[k].x = load_elements(f, line, i + v * LANES, LANES);
                p[k][v] = take_one(f, p[k][v], t[k], lines > 1);
            }
        }
    }
    UNROLLED
    for (int v = 0; v < vectors; v++, i += LANES) {
        UNROLLED
        for (int k = 0; k < lines; k++) {
            if (i < in->width) {
                t[k].x = load_elements(f, corner + k * in->pitch, i, at_most(in->width - i, LANES));
                p[k][v] = take_some(f, p[k][v], t[k], in->width - i);
            }
        }
    }
}

#if LANE_BITS == 64
INLINE folding hurried(folding f)
{
    f.take = hurried_prod_take;
    return f;
}

/* False if the lines must be taken again, carefully. */
INLINE bool multiply_lines(folding f, partial (*p)[MOST_VECTORS_ALONG], const lw_lines *in,
                           int64_t top, int lines)
{
    take_lines(hurried(f), p, in, top, lines);
    bool is_sound = true;
    UNROLLED
    for (int k = 0; k < lines; k++) {
        UNROLLED
        for (int v = 0; v < vectors_along(f); v++) {
            is_sound &= !left_the_range(p[k][v]);
            p[k][v] = rescaled(p[k][v].a, f.start().b);
        }
    }
    return is_sound;
}
#else
#define multiply_lines(...) false
#endif

INLINE void fold_lines(folding f, lw_partials to, const lw_lines *in, int64_t top, int lines)
{
    partial p[MOST_LINES][MOST_VECTORS_ALONG];
    if (!is_real_product(f) || !multiply_lines(f, p, in, top, lines))
        take_lines(f, p, in, top, lines);
    UNROLLED
    for (int k = 0; k < lines; k++)
        store_first_lane(f, to, top + k, join_strands(f, p[k], vectors_along(f)));
}

size_t IN_THIS_ISA(lw_find_32)(const char *line, size_t count, const char *element);
size_t IN_THIS_ISA(lw_find_64)(const char *line, size_t count, const char *element);

/* The index of a line's first element that is the one given, as a number or as NaN. There is one. */
size_t BY_PRECISION(IN_THIS_ISA(lw_find_32),
                    IN_THIS_ISA(lw_find_64))(const char *line, size_t count, const char *element)
{
    const vf wanted = splat(*(const LW_JOIN(item_F, LANE_BITS) *)element);
    const bool wants_nan = any(is_nan(wanted));
    size_t i = 0;
    for (; !wants_nan && i + 4 * (size_t)LANES <= count; i += 4 * (size_t)LANES) {
        vm found = no_lanes();
        UNROLLED
        for (size_t v = 0; v < 4; v++)
            found = either(found, eq(load(line + (i + v * LANES) * sizeof(real)), wanted));
        if (any(found))
            break;
    }
    for (;; i += LANES) {
        const vf x = load_some(BY_PRECISION(LW_F32, LW_F64), line + i * sizeof(real),
                               count - i < LANES ? count - i : LANES)
                         .re;
        const vm found = wants_nan ? is_nan(x) : eq(x, wanted);
        if (!any(found))
            continue;
        vf place = pick(found, lane_numbers(), splat(LANES));
        UNROLLED
        for (int level = __builtin_ctz(LANES) - 1; level >= 0; level--)
            place = lesser(place, exchanged(place, 1 << level));
        return i + (size_t)first_lane(place);
    }
}

#if LANE_BITS == 64
/* Finding an extreme, and then where it is, takes less than keeping an index for every lane. */
INLINE void index_extremes(folding f, lw_partials to, const lw_lines *in)
{
    enum { AT_ONCE = 4 };
    const bool narrow = f.type == LW_F32, largest = f.fold == LW_FOLD_ArgMax;
    const lw_folder *folder =
        &(narrow ? IN_THIS_ISA(lw_folders_32)
                 : IN_THIS_ISA(lw_folders_64))[f.type][largest ? LW_FOLD_Max : LW_FOLD_Min];
    const int64_t step =
        in->width > LW_BLOCK / AT_ONCE ? 1 : AT_ONCE; /* few enough to stay in the cache */
    _Alignas(LINE) char partials[LINE], extremes[LINE];
    for (int64_t top = 0; top < in->height; top += step) {
        lw_lines some = *in;
        some.data += top * in->pitch;
        some.height = at_most(in->height - top, step);
        folder->along((lw_partials){partials, NULL}, &some);
        folder->finish(extremes, (lw_partials){partials, NULL}, some.height, in->width);
        for (int64_t k = 0; k < some.height; k++) {
            const size_t index = (narrow ? IN_THIS_ISA(lw_find_32) : IN_THIS_ISA(lw_find_64))(
                some.data + k * in->pitch, (size_t)in->width, extremes + k * folder->size);
            const double extreme =
                narrow ? (double)((const item_F32 *)extremes)[k] : ((const item_F64 *)extremes)[k];
            ((item_F64 *)to.a)[top + k] = largest ? extreme : -extreme;
            ((item_F64 *)to.b)[top + k] =
                (double)(in->first + (top + k) * in->stride + (int64_t)index);
        }
    }
}
#else
#define index_extremes(...) (void)0
#endif

INLINE void along(folding f, lw_partials to, const lw_lines *given)
{
    if (is_index(f)) {
        index_extremes(f, to, given);
        return;
    }
    const lw_lines in = *given;
    const int lines = lines_at_once(f);
    int64_t top = 0;
    for (; lines > 1 && top + lines <= in.height; top += lines)
        fold_lines(f, to, &in, top, lines);
    for (; top < in.height; top++)
        fold_lines(f, to, &in, top, 1);
}

/* Goes down the lines in so many vectors of columns, or in `some` columns of one. */
INLINE void take_down(folding f, partial *p, const lw_lines *in, int64_t column, int vectors,
                      int64_t some)
{
    const size_t ahead =
        in->height > 8 ? LW_AHEAD / 6 : LW_AHEAD / 2; /* less, the more are read at once */
    const int size = lw_size_of(f.type);
    term t[COLUMNS];
    UNROLLED
    for (int64_t v = 0; v < vectors; v++) {
        const int64_t i = column + v * LANES;
        t[v].centre =
            f.fold == LW_FOLD_Squares ? load(in->centres + i * (int64_t)sizeof(double)) : splat(0);
        t[v].index = splat((real)in->first) +
                     (is_index(f) && in->offsets ? load(in->offsets + i) : splat(0));
    }
    for (int64_t k = 0; k < in->height; k++) {
        const char *line = in->data + k * in->pitch;
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            if (in->far && v * LANES * size % LINE == 0)
                read_ahead_by(line + (column + v * LANES) * size, ahead);
            t[v].x = load_elements(f, line, column + v * LANES, some);
            p[v] = some == LANES ? take_one(f, p[v], t[v], vectors > 1)
                                 : take_some(f, p[v], t[v], some);
            t[v].index += splat((real)in->stride);
        }
    }
}

#if LANE_BITS == 64
/* False, with the partials as they were, if the lines must be taken carefully. */
INLINE bool multiply_down(folding f, partial *p, const lw_lines *in, int64_t column, int vectors,
                          int64_t some)
{
    partial quick[COLUMNS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        quick[v] = (partial){p[v].a, splat(1)};
    take_down(hurried(f), quick, in, column, vectors, some);
    bool is_sound = true;
    UNROLLED
    for (int v = 0; v < vectors; v++)
        is_sound &= !left_the_range(quick[v]);
    UNROLLED
    for (int v = 0; v < vectors; v++)
        p[v] = is_sound ? rescaled(quick[v].a, p[v].b) : p[v];
    return is_sound;
}
#else
#define multiply_down(...) false
#endif

INLINE void take_columns(folding f, lw_partials into, const lw_lines *in, int64_t column,
                         int vectors, int64_t some)
{
    partial p[COLUMNS];
    UNROLLED
    for (int64_t v = 0; v < vectors; v++)
        p[v] = in->fresh ? f.start() : load_partial(f, into, column + v * LANES);
    if (!is_real_product(f) || !multiply_down(f, p, in, column, vectors, some))
        take_down(f, p, in, column, vectors, some);
    UNROLLED
    for (int64_t v = 0; v < vectors; v++)
        store_partial(f, into, column + v * LANES, p[v]);
}

INLINE void across(folding f, lw_partials into, const lw_lines *given)
{
    const lw_lines in = *given;
    int64_t column = 0;
    for (; column + (int64_t)COLUMNS * LANES <= in.width; column += (int64_t)COLUMNS * LANES)
        take_columns(f, into, &in, column, COLUMNS, LANES);
    for (; column < in.width; column += LANES)
        take_columns(f, into, &in, column, 1, at_most(in.width - column, LANES));
}

INLINE void join_all(folding f, lw_partials into, lw_partials later, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store_partial(f, into, i,
                      f.join(load_partial(f, into, i), load_partial(f, later, i), is_paired(f)));
}

INLINE void finish_all(folding f, char *out, lw_partials from, int64_t count, int64_t length)
{
    const lw_dtype type = f.type == LW_C128 ? LW_C128 : BY_PRECISION(LW_F32, LW_F64);
    for (int64_t i = 0; i < count; i += LANES)
        store_elements(type, out, i,
                       f.finish(load_partial(f, from, i), splat((real)length), is_paired(f)),
                       LANES);
}

INLINE vcomplex scanned(folding f, partial carry, partial group)
{
    return f.finish(f.join(carry, group, is_paired(f)), splat(1), is_paired(f));
}

/* A few lines at a time, all in one group, so that few streams of memory are open. */
INLINE void scan_across(folding f, char *out, int64_t pitch, lw_partials carries,
                        lw_partials groups, const lw_lines *given)
{
    enum { LINES = 4 };
    const lw_lines in = *given;
    for (int64_t top = 0, lines = 0; top < in.height; top += lines) {
        const int64_t index = in.first + top;
        lines = at_most(in.height - top, LINES - index % LINES);
        for (int64_t i = 0; i < in.width; i += LANES) {
            const int64_t some = at_most(in.width - i, LANES);
            partial carry = index ? load_partial(f, carries, i) : f.start();
            partial group = index % LW_GROUP ? load_partial(f, groups, i) : f.start();
            for (int64_t k = top; k < top + lines; k++) {
                const vcomplex x = load_elements(f, in.data + k * in.pitch, i, some);
                group = f.take(group, (term){.x = x}, is_paired(f));
                store_elements(f.type, out + k * pitch, i, scanned(f, carry, group), some);
            }
            if ((index + lines) % LW_GROUP == 0)
                carry = f.join(carry, group, is_paired(f));
            store_partial(f, carries, i, carry);
            store_partial(f, groups, i, group);
        }
    }
}

enum { GROUPS = 16, SHEET = GROUPS * LW_GROUP };

/* Line k of a sheet has element k of each of its groups. */
INLINE partial scan_sheet(folding f, char *sheet, partial carry)
{
    enum { VECTORS = GROUPS / LANES, TOGETHER = VECTORS > 1 ? 2 : 1 };
    _Alignas(LINE) real running[2][SHEET], before[2][GROUPS];
    const lw_partials groups = {(char *)running[0], (char *)running[1]},
                      carries = {(char *)before[0], (char *)before[1]};
    for (int64_t i = 0; i < GROUPS; i += (int64_t)TOGETHER * LANES) {
        partial p[] = {f.start(), f.start()};
        for (int64_t at = i; at < SHEET; at += GROUPS) {
            UNROLLED
            for (int64_t v = 0; v < TOGETHER; v++) {
                p[v] = f.take(p[v], (term){.x = load_elements(f, sheet, at + v * LANES, LANES)},
                              is_paired(f));
                store_partial(f, groups, at + v * LANES, p[v]);
            }
        }
    }
    for (int g = 0; g < GROUPS; g++) {
        store_first_lane(f, carries, g, carry);
        carry = f.join(carry, repeated_partial(f, groups, SHEET - GROUPS + g), is_paired(f));
    }
    for (int64_t i = 0; i < GROUPS; i += LANES) {
        const partial own = load_partial(f, carries, i);
        for (int64_t at = i; at < SHEET; at += GROUPS)
            store_elements(f.type, sheet, at, scanned(f, own, load_partial(f, groups, at)), LANES);
    }
    return carry;
}

INLINE void scan_along(folding f, char *out, int64_t pitch, lw_partials carries, const lw_lines *in)
{
    const int64_t size = lw_size_of(f.type);
    _Alignas(LINE) char sheet[SHEET * 16], padded[SHEET * 16];
    const lw_rows turned = {sheet, size, GROUPS * size};
    for (int64_t row = 0; row < in->height; row++) {
        partial carry = in->first ? repeated_partial(f, carries, row) : f.start();
        for (int64_t i = 0; i < in->width; i += SHEET) {
            const size_t bytes = (size_t)(at_most(in->width - i, SHEET) * size),
                         whole = (size_t)(SHEET * size);
            char *from = (char *)in->data + row * in->pitch + i * size,
                 *to = out + row * pitch + i * size;
            if (bytes < whole) {
                memset(padded + bytes, 0, whole - bytes);
                from = memcpy(padded, from, bytes);
            }
            IN_THIS_ISA(lw_move)
            (turned, (lw_rows){from, LW_GROUP * size, size}, GROUPS, LW_GROUP, (int)size);
            carry = scan_sheet(f, sheet, carry);
            IN_THIS_ISA(lw_move)
            ((lw_rows){bytes < whole ? padded : to, LW_GROUP * size, size}, turned, GROUPS,
             LW_GROUP, (int)size);
            if (bytes < whole)
                memcpy(to, padded, bytes);
        }
        store_first_lane(f, carries, row, carry);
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
#define LIST(Name, name, type, scans, exact)             \
    [LW_##type][LW_FOLD_##Name] = {sizeof(real),         \
                                   exact,                \
                                   name##_along_##type,  \
                                   name##_across_##type, \
                                   name##_join_##type,   \
                                   name##_finish_##type, \
                                   LIST_SCAN_##scans(name, type)},
#define DEFINE(Name, name, type, scans, exact) \
    DEFINE_REDUCE(Name, name, type) DEFINE_SCAN_##scans(Name, name, type)

/* A fold that does not widen runs in the lanes of its dtype. */
#if LANE_BITS == 32
#define FORMS_YES(...)
#define FORMS_NO(X, Name, name, ...) X(Name, name, F32, __VA_ARGS__)
#define COMPLEX_FORMS(X)
#else
#define FORMS_YES(X, Name, name, ...) \
    X(Name, name, F32, __VA_ARGS__) X(Name, name, F64, __VA_ARGS__)
#define FORMS_NO(X, Name, name, ...) X(Name, name, F64, __VA_ARGS__)
#define COMPLEX_FORMS(X) X(Prod, complex_prod, C128, YES, false)
#endif
#define IS_EXACT(fold)                                                             \
    ((fold) == LW_FOLD_Max || (fold) == LW_FOLD_Min || (fold) == LW_FOLD_ArgMax || \
     (fold) == LW_FOLD_ArgMin)

#define LW_FOLD(Name, name, scans, integers, widens, cost) \
    FORMS_##widens(DEFINE, Name, name, scans, )
#include "math/folds.def"
COMPLEX_FORMS(DEFINE)

const lw_folder BY_PRECISION(IN_THIS_ISA(lw_folders_32),
                             IN_THIS_ISA(lw_folders_64))[LW_DTYPES][LW_FOLDS] = {
#define LW_FOLD(Name, name, scans, integers, widens, cost) \
    FORMS_##widens(LIST, Name, name, scans, IS_EXACT(LW_FOLD_##Name))
#include "math/folds.def"
    COMPLEX_FORMS(LIST)};
