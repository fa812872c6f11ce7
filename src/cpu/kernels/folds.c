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

enum { COLUMNS = 4, MOST_VECTORS_ALONG = LW_STRANDS / LANES > 4 ? LW_STRANDS / LANES : 4 };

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
    return (partial){splat(((const real *)from.a)[i]), splat(has_two_parts(f) ? ((const real *)from.b)[i] : 0)};
}

INLINE void store_first_lane(folding f, lw_partials to, int64_t i, partial p)
{
    memcpy(to.a + (size_t)i * sizeof(real), &p.a, sizeof(real));
    if (has_two_parts(f))
        memcpy(to.b + (size_t)i * sizeof(real), &p.b, sizeof(real));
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
        p[0] = f.join(p[0], (partial){exchanged(p[0].a, 1 << level), exchanged(p[0].b, 1 << level)}, is_paired(f));
    return p[0];
}

INLINE partial fold_line(folding f, const char *line, int64_t width, term t, bool far)
{
    const int vectors = is_extreme(f) || is_index(f) ? 4 : LW_STRANDS / LANES, size = lw_size_of(f.type);
    const int64_t turn = (int64_t)vectors * LANES;
    partial p[MOST_VECTORS_ALONG];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        p[v] = f.start();
    int64_t i = 0;
    for (; i + turn <= width; i += turn) {
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            if (far && v * LANES * size % LINE == 0)
                read_ahead(line + (i + v * LANES) * size);
            t.x = load_elements(f, line, i + v * LANES, LANES);
            p[v] = f.take(p[v], t, is_paired(f));
            t.index += splat(LANES);
        }
    }
    UNROLLED
    for (int v = 0; v < vectors; v++, i += LANES) {
        if (i < width) {
            t.x = load_elements(f, line, i, at_most(width - i, LANES));
            p[v] = take_some(f, p[v], t, width - i);
            t.index += splat(LANES);
        }
    }
    return join_strands(f, p, vectors);
}

INLINE void along(folding f, lw_partials to, const lw_lines *given)
{
    const lw_lines in = *given;
    for (int64_t row = 0; row < in.height; row++) {
        term t = {.index = splat((real)in.first) + lane_numbers()};
        if (f.fold == LW_FOLD_Squares)
            t.centre = splat((real)((const item_F64 *)in.centres)[row]);
        store_first_lane(f, to, row, fold_line(f, in.data + row * in.pitch, in.width, t, in.far));
    }
}

/* Goes down the lines in so many vectors of columns, or in `some` columns of one. */
INLINE void take_columns(folding f, lw_partials into, const lw_lines *in, int64_t column, int vectors, int64_t some)
{
    enum { AHEAD = 512 }; /* bytes; less than elsewhere, since many lines are read at once */
    const int size = lw_size_of(f.type);
    partial p[COLUMNS];
    term t[COLUMNS];
    UNROLLED
    for (int64_t v = 0; v < vectors; v++) {
        const int64_t i = column + v * LANES;
        p[v] = in->fresh ? f.start() : load_partial(f, into, i);
        t[v].centre = f.fold == LW_FOLD_Squares ? load(in->centres + i * (int64_t)sizeof(double)) : splat(0);
        t[v].index = splat((real)in->first) + (is_index(f) && in->offsets ? load(in->offsets + i) : splat(0));
    }
    const char *line = in->data;
    for (int64_t k = 0; k < in->height; k++, line += k < in->height ? in->pitch : 0) {
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            if (in->far && v * LANES * size % LINE == 0)
                read_ahead_by(line + (column + v * LANES) * size, AHEAD);
            t[v].x = load_elements(f, line, column + v * LANES, some);
            p[v] = some == LANES ? f.take(p[v], t[v], is_paired(f)) : take_some(f, p[v], t[v], some);
            t[v].index += splat((real)in->stride);
        }
    }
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
        store_partial(f, into, i, f.join(load_partial(f, into, i), load_partial(f, later, i), is_paired(f)));
}

INLINE void finish_all(folding f, char *out, lw_partials from, int64_t count, int64_t length)
{
    const lw_dtype type = f.type == LW_C128 ? LW_C128 : BY_PRECISION(LW_F32, LW_F64);
    for (int64_t i = 0; i < count; i += LANES)
        store_elements(type, out, i, f.finish(load_partial(f, from, i), splat((real)length), is_paired(f)), LANES);
}

/* Takes an element into its group, and gives its result. */
INLINE vcomplex scan_one(folding f, partial carry, partial *group, vcomplex x)
{
    *group = f.take(*group, (term){.x = x}, is_paired(f));
    return f.finish(f.join(carry, *group, is_paired(f)), splat(1), is_paired(f));
}

/* A few lines at a time, all in one group, so that few streams of memory are open. */
INLINE void scan_across(folding f, char *out, int64_t pitch, lw_partials carries, lw_partials groups, const lw_lines *given)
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
                store_elements(f.type, out + k * pitch, i, scan_one(f, carry, &group, x), some);
            }
            if ((index + lines) % LW_GROUP == 0)
                carry = f.join(carry, group, is_paired(f));
            store_partial(f, carries, i, carry);
            store_partial(f, groups, i, group);
        }
    }
}

enum { GROUPS = 16, SHEET = GROUPS * LW_GROUP };

/* Line k of a sheet has element k of each of its groups. They are first totalled, for their carries. */
INLINE partial scan_sheet(folding f, char *sheet, partial carry)
{
    enum { VECTORS = GROUPS / LANES };
    _Alignas(LINE) real parts[2][GROUPS];
    const lw_partials each = {(char *)parts[0], (char *)parts[1]};
    const int64_t pitch = (int64_t)GROUPS * lw_size_of(f.type);
    across(f, each, &(lw_lines){.data = sheet, .pitch = pitch, .width = GROUPS, .height = LW_GROUP, .fresh = true});
    for (int g = 0; g < GROUPS; g++) {
        const partial total = repeated_partial(f, each, g);
        store_first_lane(f, each, g, carry);
        carry = f.join(carry, total, is_paired(f));
    }
    for (int64_t i = 0; i < GROUPS; i += LANES) {
        const partial before = load_partial(f, each, i);
        partial group = f.start();
        for (char *line = sheet; line < sheet + LW_GROUP * pitch; line += pitch)
            store_elements(f.type, line, i, scan_one(f, before, &group, load_elements(f, line, i, LANES)), LANES);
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
            const size_t bytes = (size_t)(at_most(in->width - i, SHEET) * size), whole = (size_t)(SHEET * size);
            char *from = (char *)in->data + row * in->pitch + i * size, *to = out + row * pitch + i * size;
            if (bytes < whole) {
                memset(padded + bytes, 0, whole - bytes);
                from = memcpy(padded, from, bytes);
            }
            IN_THIS_ISA(lw_move)(turned, (lw_rows){from, LW_GROUP * size, size}, GROUPS, LW_GROUP, (int)size);
            carry = scan_sheet(f, sheet, carry);
            IN_THIS_ISA(lw_move)((lw_rows){bytes < whole ? padded : to, LW_GROUP * size, size}, turned, GROUPS, LW_GROUP, (int)size);
            if (bytes < whole)
                memcpy(to, padded, bytes);
        }
        store_first_lane(f, carries, row, carry);
    }
}

#define FOLDING(Name, name, type) (folding){name##_start, name##_take, name##_join, name##_finish, LW_FOLD_##Name, LW_##type}

#define DEFINE_REDUCE(Name, name, type) \
    static void name##_along_##type(lw_partials to, const lw_lines *in) { along(FOLDING(Name, name, type), to, in); } \
    static void name##_across_##type(lw_partials into, const lw_lines *in) { across(FOLDING(Name, name, type), into, in); } \
    static void name##_join_##type(lw_partials into, lw_partials later, int64_t count) { join_all(FOLDING(Name, name, type), into, later, count); } \
    static void name##_finish_##type(char *out, lw_partials from, int64_t count, int64_t length) { finish_all(FOLDING(Name, name, type), out, from, count, length); }

#define DEFINE_SCAN_NO(...)
#define DEFINE_SCAN_YES(Name, name, type) \
    static void name##_scan_along_##type(char *out, int64_t pitch, lw_partials carries, const lw_lines *in) { scan_along(FOLDING(Name, name, type), out, pitch, carries, in); } \
    static void name##_scan_across_##type(char *out, int64_t pitch, lw_partials carries, lw_partials groups, const lw_lines *in) { scan_across(FOLDING(Name, name, type), out, pitch, carries, groups, in); }

#define LIST_SCAN_NO(name, type) NULL, NULL
#define LIST_SCAN_YES(name, type) name##_scan_along_##type, name##_scan_across_##type
#define LIST(Name, name, type, scans, exact) \
    [LW_##type][LW_FOLD_##Name] = {sizeof(real), exact, name##_along_##type, name##_across_##type, name##_join_##type, name##_finish_##type, LIST_SCAN_##scans(name, type)},
#define DEFINE(Name, name, type, scans, exact) DEFINE_REDUCE(Name, name, type) DEFINE_SCAN_##scans(Name, name, type)

/* A fold that does not widen runs in the lanes of its dtype. */
#if LANE_BITS == 32
#define FORMS_YES(...)
#define FORMS_NO(X, Name, name, ...) X(Name, name, F32, __VA_ARGS__)
#define COMPLEX_FORMS(X)
#else
#define FORMS_YES(X, Name, name, ...) X(Name, name, F32, __VA_ARGS__) X(Name, name, F64, __VA_ARGS__)
#define FORMS_NO(X, Name, name, ...) X(Name, name, F64, __VA_ARGS__)
#define COMPLEX_FORMS(X) X(Prod, complex_prod, C128, YES, false)
#endif
#define IS_EXACT(fold) ((fold) == LW_FOLD_Max || (fold) == LW_FOLD_Min || (fold) == LW_FOLD_ArgMax || (fold) == LW_FOLD_ArgMin)

#define LW_FOLD(Name, name, scans, integers, widens, cost) FORMS_##widens(DEFINE, Name, name, scans, )
#include "math/folds.def"
COMPLEX_FORMS(DEFINE)

const lw_folder BY_PRECISION(IN_THIS_ISA(lw_folders_32), IN_THIS_ISA(lw_folders_64))[LW_DTYPES][LW_FOLDS] = {
#define LW_FOLD(Name, name, scans, integers, widens, cost) FORMS_##widens(LIST, Name, name, scans, IS_EXACT(LW_FOLD_##Name))
#include "math/folds.def"
    COMPLEX_FORMS(LIST)};
