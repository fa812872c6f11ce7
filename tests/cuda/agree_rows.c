/* The cases along rows. */
#include <math.h>

#include "agree.h"

/* Floats lie near 1 or -1, so that a product stays in range and every rounding shows in it. Integers
 * are odd, so that a product does not wrap to 0. */
static view factors(generator *g, view v)
{
    if (FORMATS[v.type].kind < KIND_REAL)
        fill_view(g, &v);
    for (int64_t i = 0; v.type != T_BOOL && i < v.count; i++) {
        char *element = element_at(&v, v.shape, i);
        const double x = (1 + (random_unit(g) - 0.5) / 16) * (random_below(g, 2) ? 1 : -1);
        if (FORMATS[v.type].kind < KIND_REAL)
            *element |= 1;
        else
            put(v.type, element, 0,
                (number){x, FORMATS[v.type].kind == KIND_COMPLEX ? random_unit(g) / 64 : 0});
    }
    return v;
}

/* A matrix in which the second half of each row cancels the first, over many magnitudes. So its sums
 * are nothing but the rounding errors of one order. */
static view cancelling(generator *g, int type, shape s, int axis)
{
    view v = dense_view(type, s);
    const int64_t length = s.dims[axis];
    for (int64_t row = 0; row < s.dims[!axis]; row++) {
        for (int64_t i = 0; i <= (length - 1) / 2; i++) {
            const int64_t start = row * v.strides[!axis], step = v.strides[axis];
            const double x = ldexp(random_unit(g) - 0.5, (int)random_below(g, 200) - 100);
            put(type, v.data, (size_t)(start + i * step), (number){x, 0});
            put(type, v.data, (size_t)(start + (length - 1 - i) * step), (number){-x, 0});
        }
    }
    return v;
}

/* Each is for one way to spread rows over threads. The last few are for thorough runs alone. */
static const struct matrix {
    const char *form;
    int64_t rows, length;
    bool across;
} MATRICES[] = {{"a thread for each row", 700, 5, false},
                {"short rows", 300, 29, false},
                {"short rows, across", 300, 32, true},
                {"a thread for each strand", 37, 401, false},
                {"a thread for each strand, across", 37, 33, true},
                {"large crews", 3, 8191, false},
                {"large crews, across", 11, 4097, true},
                {"split rows", 3, 20011, false},
                {"split rows, across", 5, 9001, true},
                {"many rows of several blocks", 8200, 4200, true},
                {"more blocks than one round joins", 1, 9000001, false},
                {"pairs", 3000001, 2, false}};
enum { QUICK_MATRICES = 9 };

static void check_matrix(const struct matrix *m, int type)
{
    generator g = {(uint64_t)m->length};
    const int axis = !m->across;
    const shape s = m->across ? SHAPE(m->length, m->rows) : SHAPE(m->rows, m->length);
    const lwAxes axes = lwAxis(axis);

    trial *t = begin();
    value x = input(t, cancelling(&g, type, s, axis));
    output_along(t, ALONG_Sum, x, s, axes);
    output_along(t, ALONG_ArgMax, DO(Sign, x), s, axes);
    output_along(t, ALONG_CumSum, x, s, axes);
    output_along(t, ALONG_CumMin, x, s, axes);
    finish(t, m->form);

    /* Rows are read again and overwritten, as is a value for each row. */
    t = begin();
    const shape per_row = shape_along(ALONG_Sum, s, axes);
    view cells = dense_view(type, SHAPE(count_of(s) + m->rows));
    input(t, factors(&g, cells));
    const int64_t strides[] = {s.dims[1], 1}, row_strides[] = {1, 1};
    x = input(t, view_into(&cells, s, strides, 0));
    const value scale = input(t, view_into(&cells, per_row, row_strides, count_of(s)));
    const value weight =
        input(t, factors(&g, dense_view(type, m->across ? SHAPE(m->length, 1) : SHAPE(m->length))));
    x = DO(Mul, x, DO(Exp, scale));
    output(t, DO(Mul, along(ALONG_Softmax, x, axes), weight), view_into(&cells, s, strides, 0));
    output(t, DO(Add, along(ALONG_Max, x, axes), scale),
           view_into(&cells, per_row, row_strides, count_of(s)));
    finish(t, m->form);
}

/* Every fold that the dtype has, on ordinary values and then on special ones. */
static void check_folds(const struct matrix *m, int type)
{
    const int ops[] = {ALONG_Prod,   ALONG_CumProd, ALONG_Sum,    ALONG_CumSum,
                       ALONG_Max,    ALONG_Min,     ALONG_CumMax, ALONG_CumMin,
                       ALONG_ArgMin, ALONG_ArgMax,  ALONG_Var};
    const size_t count = FORMATS[type].kind == KIND_COMPLEX ? 4
                         : FORMATS[type].kind == KIND_REAL  ? COUNT(ops)
                                                            : 8;
    generator g = {(uint64_t)type};
    const shape s = m->across ? SHAPE(m->length, m->rows) : SHAPE(m->rows, m->length);
    for (int special = 0; special < 2; special++) {
        trial *t = begin();
        const view v = dense_view(type, s);
        const value x = special ? random_input(t, &g, v) : input(t, factors(&g, v));
        for (size_t i = 0; i < count; i++)
            output_along(t, ops[i], x, s, lwAxis(!m->across));
        finish(t, m->form);
    }
}

/* One row of few stored elements, so long that a leg is several blocks; or with 64-bit indices. */
static void check_long_row(int64_t repeats)
{
    generator g = {17};
    trial *t = begin();
    view cells = dense_view(T_I8, SHAPE(4099));
    random_input(t, &g, cells);
    const shape s = SHAPE(repeats, 4099);
    const value x = input(t, view_into(&cells, s, (int64_t[]){0, 1}, 0));
    const value y = DO(Add, x, random_input(t, &g, dense_view(T_I8, SHAPE(repeats, 1))));
    output_along(t, ALONG_Sum, y, s, (lwAxes){2, {0, 1}});
    if (repeats < 1 << 12)
        output_along(t, ALONG_CumSum, y, s, (lwAxes){2, {0, 1}});
    finish(t, "a long row");
}

/* Any operation along any axes of any layout, perhaps after a step and another such operation. */
static void check_random_rows(uint64_t seed)
{
    generator g = {(seed << 32) + 1};
    shape s = random_shape(&g, 5, 60000);
    while (count_of(s) < 100)
        s = random_shape(&g, 5, 60000);
    lwAxes axes = {0};
    while (!axes.count)
        for (int axis = 0; axis < s.rank; axis++)
            if (s.dims[axis] > 1 && random_below(&g, 2))
                axes.list[axes.count++] = axis;
    const int op = (int)(seed * 7 % ALONG_COUNT);
    int type = random_below(&g, 2) ? T_F32 : (int)random_below(&g, TYPES);
    if (FORMATS[type].kind == KIND_COMPLEX && op > ALONG_Prod)
        type = T_F64;

    trial *t = begin();
    value x = input(t, factors(&g, random_view(&g, type, s, true)));
    if (random_below(&g, 2))
        x = DO(Mul, x, input(t, factors(&g, random_view(&g, type, random_part_of(&g, s), true))));
    if (random_below(&g, 3) == 0)
        x = DO(Add, x, cast(along(random_below(&g, 2) ? ALONG_Mean : ALONG_CumSum, x, axes), type));
    const value y = along(op, x, axes);
    output(t, y, random_view(&g, type_of(y.on[CPU]), shape_along(op, s, axes), false));
    char what[64];
    sprintf(what, "%s, with seed %d", ALONGS[op].name, (int)seed);
    finish(t, what);
}

void check_rows(void)
{
    for (size_t i = 0; i < (thorough ? COUNT(MATRICES) : QUICK_MATRICES); i++)
        for (int pass = 0; pass < 1 + thorough; pass++)
            if (is_my_turn())
                check_matrix(&MATRICES[i], (i + (size_t)pass) % 2 ? T_F32 : T_F64);
    for (int type = 0; type < TYPES; type++)
        for (int i = 0; i < (thorough ? 3 : 1); i++)
            if (is_my_turn())
                check_folds(&MATRICES[(type + 4 * i) % QUICK_MATRICES], type);
    if (is_my_turn()) {
        generator g = {19};
        check_far_apart(&g, true);
        check_many_arguments(&g, true);
        check_long_row(1025);
    }
    if (thorough && is_my_turn())
        check_long_row((1 << 20) + 1);
    for (uint64_t seed = 0; seed < (thorough ? 200 : 12); seed++)
        if (is_my_turn())
            check_random_rows(seed);
}
