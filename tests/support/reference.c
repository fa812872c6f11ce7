#include "support/reference.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KIND(type) FORMATS[type].kind

static int rank_of_kind(int type) { return KIND(type) == KIND_SIGNED ? KIND_UNSIGNED : KIND(type); }

static bool is_uint(int type) { return KIND(type) == KIND_UNSIGNED && type != T_U8; }

/* The least dtype that both fit in; within the floats, every integer counts as fitting. */
static int promoted(int a, int b)
{
    if (a == b)
        return a;
    if (is_uint(a) || is_uint(b))
        return !is_uint(a) || KIND(b) != KIND_COMPLEX ? -1 : a == T_U64 ? T_C128 : b;
    for (int type = 0; type < TYPES; type++) {
        bool fits = !is_uint(type);
        for (int i = 0, from = a; i < 2; i++, from = b) {
            const format *f = &FORMATS[from], *t = &FORMATS[type];
            if (f->kind >= KIND_REAL)
                fits &= t->kind >= f->kind && t->precision >= f->precision &&
                        t->max_exponent >= f->max_exponent;
            else if (t->kind < KIND_REAL)
                fits &=
                    from == T_BOOL || from == type || (t->kind == KIND_SIGNED && t->size > f->size);
        }
        if (fits)
            return type;
    }
    return -1;
}

static int beside_scalar(const entry *e, int tensor, int scalar)
{
    if (has_word(e->options, "STRONG_SCALAR"))
        return promoted(tensor, scalar);
    if (rank_of_kind(scalar) <= rank_of_kind(tensor))
        return tensor;
    if (KIND(scalar) == KIND_COMPLEX)
        return tensor == T_F64 ? T_C128 : T_C64;
    if (KIND(scalar) == KIND_REAL && !has_word(e->options, "STRONG_FLOAT"))
        return is_uint(tensor) ? -1 : T_F32;
    return scalar;
}

int computing_type(const entry *e, const int *types, int out)
{
    if (has_word(e->rule, "CONVERT") || has_word(e->rule, "LOGICAL"))
        return has_word(e->rule, "CONVERT") ? out : T_BOOL;
    if (has_word(e->rule, "FLOAT_ANY"))
        return T_F32; /* or f64: only its kind is asked for */
    int type = -2;
    for (int i = 0; i < e->count && type != -1; i++)
        if (has_word(e->roles[i], "LW_PROMOTED") && has_word(e->roles[i], "LW_READ"))
            type = type == -2 ? types[i] : promoted(type, types[i]);
    for (int i = 0; i < e->count && type != -1; i++)
        if (has_word(e->roles[i], "LW_PROMOTED") && has_word(e->roles[i], "LW_SCALAR_HANDLE"))
            type = beside_scalar(e, type, types[i]);
    if (!strcmp(e->name, "RemainderScalarTensor") && type >= 0 && KIND(type) < KIND_REAL &&
        type != T_I32 && type != T_I64)
        return out;
    if (type >= 0 && strstr(e->rule, "FLOAT") && KIND(type) < KIND_REAL)
        type = T_F32;
    if (has_word(e->rule, "FLOAT") && type != out && KIND(type) == KIND_REAL)
        return FORMATS[type].precision == 53 || FORMATS[out].precision == 53 ? T_F64 : T_F32;
    if (has_word(e->rule, "FLOAT") && type == T_C64 && FORMATS[out].precision == 53)
        return T_C128;
    return has_word(e->options, "F32_SCALAR") && (type == T_F16 || type == T_BF16) && type != out
               ? T_F32
               : type;
}

number converted(number x, int from, int to)
{
    if (KIND(from) >= KIND_REAL && (KIND(to) == KIND_SIGNED || KIND(to) == KIND_UNSIGNED)) {
        long double limit = FORMATS[to].size == 8 || to == T_U32 ? 0x1p63L : 0x1p31L;
        x.re = isnan(x.re)
                   ? 0
                   : fminl(fmaxl(truncl(x.re), -limit), (to == T_U64 ? 2 * limit : limit) - 1);
    }
    char bytes[16];
    put(to, bytes, 0, x);
    return get(to, bytes, 0);
}

typedef __int128_t wide;

static wide floor_quotient(wide a, wide b) { return b ? (a - ((a % b) + b) % b) / b : 0; }

static wide gcd_of(wide a, wide b)
{
    while (b) {
        wide rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

static wide to_decimals(wide a, wide decimals)
{
    wide unit = 1;
    for (; decimals < 0 && unit < (wide)1 << 80; decimals++)
        unit *= 10;
    wide q = floor_quotient(a, unit), twice = 2 * (a - q * unit);
    return (q + (twice > unit || (twice == unit && q % 2))) * unit;
}

static wide wrapped(wide x, int type)
{
    return type == T_BOOL ? x != 0 : (wide)get(type, &(uint64_t){(uint64_t)x}, 0).re;
}

static wide times(wide a, wide b) { return (wide)((__uint128_t)a * (__uint128_t)b); }

static wide power(wide base, wide exponent)
{
    if (exponent < 0)
        return base == 1 || base == -1 ? (exponent % 2 ? base : 1) : 0;
    wide result = 1;
    for (int bit = 63; bit >= 0; bit--)
        result = times(times(result, result), exponent >> bit & 1 ? base : 1);
    return result;
}

/* The start of the entry's name says which operation it is. */
#define WHEN(prefix, value)                     \
    if (!strncmp(name, prefix, strlen(prefix))) \
    return (value)

static wide on_integers(const char *name, const number *x, int type)
{
    wide a = (wide)x[0].re, b = (wide)x[1].re, c = (wide)x[2].re, d = (wide)x[3].re;
    int bits = 8 * FORMATS[type].size;
    WHEN("AddV2", a + b);
    WHEN("SubV2", a - b);
    WHEN("AssignSub", a - b);
    WHEN("AxpyV2", a + times(c, b));
    WHEN("RealDiv", b ? a / b : 0);
    WHEN("TruncateDiv", b ? a / b : 0);
    WHEN("TruncateMod", b ? a % b : 0);
    WHEN("InvertV2", ~a);
    WHEN("Addcmul", a + (uint64_t)times(times(d, b), c));
    WHEN("Addcdiv", a + (c ? wrapped(times(d, b), type) / c : 0));
    WHEN("Add", a + times(c, b));
    WHEN("Sub", a - times(c, b));
    WHEN("Rsub", b - times(c, a));
    WHEN("Mul", times(a, b));
    WHEN("Square", times(a, a));
    WHEN("Div", c == 2 ? floor_quotient(a, b) : b ? a / b : 0);
    WHEN("FloorDivide", floor_quotient(a, b));
    WHEN("Remainder", b ? a - b * floor_quotient(a, b) : 0);
    WHEN("Fmod", b ? a % b : 0);
    WHEN("Pow", power(a, b));
    WHEN("RsqrtGrad", (int64_t)(uint64_t)times(times(a, a), times(a, b)) / -2);
    WHEN("Gcd", gcd_of(a, b));
    WHEN("RoundDecimals", to_decimals(a, b));
    WHEN("Abs", a < 0 ? -a : a);
    WHEN("Neg", -a);
    WHEN("Sign", (a > 0) - (a < 0));
    WHEN("Frac", 0);
    WHEN("BitwiseAnd", a & b);
    WHEN("BitwiseOr", a | b);
    WHEN("BitwiseXor", a ^ b);
    WHEN("BitwiseNot", type == T_BOOL ? !a : ~a);
    WHEN("LeftShift", b < 0 || b >= bits ? 0 : times(a, (wide)1 << b));
    WHEN("RightShift", floor_quotient(a, (wide)1 << (b < 0 || b >= bits ? 100 : b)));
    WHEN("Floor", a);
    WHEN("Trunc", a);
    WHEN("Round", a);
    WHEN("NanToNum", a);
    abort();
}

/* Rounds to the working precision. Double's operations on floats round to float without error. */
static _Thread_local bool single;
static double r(double x) { return single ? (double)(float)x : x; }
static double fused(double a, double b, double c)
{
    return single ? (double)fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

/* The same rounding, with no overflow short of long double's. */
static long double unbounded(long double x)
{
    if (fabsl(x) < 1)
        return r((double)x);
    int exponent = 0;
    double significand = r((double)frexpl(x, &exponent));
    return ldexpl(significand, exponent);
}

/* Where a step overflowed on finite arguments, the steps are taken again with room to spare. */
static double unless_lost(double plain, long double roomy, const number *x)
{
    bool lost = !isfinite(plain) && isfinite(x[0].re + x[1].re + x[2].re + x[3].re);
    return lost ? r((double)roomy) : plain;
}

static double lerp(const number *x)
{
    double start = (double)x[0].re, end = (double)x[1].re, weight = (double)x[2].re;
    double base = fabs(weight) < 0.5 ? start : end;
    double share = fabs(weight) < 0.5 ? weight : r(weight - 1);
    return unless_lost(fused(share, r(end - start), base),
                       fmal(share, unbounded(x[1].re - x[0].re), base), x);
}

static double python_remainder(double a, double b)
{
    double m = fmod(a, b);
    return m != 0 && (m < 0) != (b < 0) ? r(m + b) : m;
}

static double python_floor_quotient(double a, double b)
{
    if (b == 0)
        return a / b;
    double m = fmod(a, b), q = r(r(a - m) / b);
    q = m != 0 && (m < 0) != (b < 0) ? r(q - 1) : q;
    return q == 0 ? copysign(0, a / b) : q - floor(q) > 0.5 ? floor(q) + 1 : floor(q);
}

/* Euclid's algorithm, in which every remainder is exact. */
static double real_gcd(double a, double b)
{
    if (!isfinite(a) || !isfinite(b))
        return NAN;
    while (b != 0) {
        double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return fabs(a);
}

/* Newton's method, which climbs to the root from below since erf is concave there. */
static double inverse_erf(double a)
{
    if (!(fabs(a) < 1))
        return fabs(a) == 1 ? a * INFINITY : NAN;
    long double y = 0;
    for (int i = 0; i < 30; i++)
        y += (fabs(a) - erfl(y)) * expl(y * y) / M_2_SQRTPI;
    return copysign((double)y, a);
}

static double real_decimals(double a, double decimals)
{
    double unit = r(pow(10, fabs(decimals)));
    if (decimals < 0)
        return r(nearbyint(r(a / unit)) * unit);
    return isfinite(r(a * unit)) ? r(nearbyint(r(a * unit)) / unit) : a;
}

static double on_reals(const char *name, const number *x)
{
    double a = (double)x[0].re, b = (double)x[1].re, c = (double)x[2].re, d = (double)x[3].re;
    WHEN("AddV2", r(a + b));
    WHEN("SubV2", r(a - b));
    WHEN("AssignSub", r(a - b));
    WHEN("AxpyV2", fused(c, b, a));
    WHEN("AxpyV3", fused(c, a, b));
    WHEN("RealDiv", r(a / b));
    WHEN("TruncateDiv", trunc(r(a / b)));
    WHEN("TruncateMod", fmod(a, b));
    WHEN("Inv", 1 / a);
    WHEN("ErfInv", inverse_erf(a));
    WHEN("Softsign", (double)(a / (1 + fabsl(a))));
    WHEN("AngleV2", isnan(a) ? a : M_PI * (a < 0));
    WHEN("Addcmul", unless_lost(fused(r(d * b), c, a), fmal(unbounded(x[3].re * b), c, a), x));
    WHEN("Addcdiv",
         unless_lost(r(a + r(r(d * b) / c)), a + unbounded(unbounded(x[3].re * b) / c), x));
    WHEN("Add", fused(c, b, a));
    WHEN("Sub", fused(-c, b, a));
    WHEN("Rsub", fused(-c, a, b));
    WHEN("MulNoNan", b == 0 ? 0 : r(a * b));
    WHEN("MaskedScale", r(r(a * b) * c));
    WHEN("Mul", r(a * b));
    WHEN("Square", r(a * a));
    WHEN("Reciprocal", 1 / a);
    WHEN("Div", c == 2 ? python_floor_quotient(a, b) : c == 1 ? trunc(r(a / b)) : r(a / b));
    WHEN("FloorDivide", python_floor_quotient(a, b));
    WHEN("Remainder", python_remainder(a, b));
    WHEN("Fmod", fmod(a, b));
    WHEN("Gcd", real_gcd(trunc(a), trunc(b)));
    WHEN("Lerp", lerp(x));
    WHEN("RoundDecimals", real_decimals(a, b));
    WHEN("Abs", fabs(a));
    WHEN("Neg", -a);
    WHEN("Sign", (a > 0) - (a < 0));
    WHEN("Frac", a - trunc(a));
    WHEN("Ceil", ceil(a));
    WHEN("Floor", floor(a));
    WHEN("Trunc", trunc(a));
    WHEN("Round", nearbyint(a));
    WHEN("NanToNum", isnan(a) ? b : !isinf(a) ? a : a > 0 ? c : d);
    abort();
}

#define COMPLEX_OF(n) __builtin_complex((n).re, (n).im)

static long double complex on_complex(const char *name, const number *x)
{
    long double complex a = COMPLEX_OF(x[0]), b = COMPLEX_OF(x[1]), c = COMPLEX_OF(x[2]);
    WHEN("Add", a + c * b);
    WHEN("Sub", a - c * b);
    WHEN("Rsub", b - c * a);
    WHEN("Mul", a * b);
    WHEN("Div", a / b);
    WHEN("Reciprocal", 1 / a);
    WHEN("Abs", cabsl(a));
    WHEN("Neg", -a);
    WHEN("Sign", a == 0 ? 0 : a / cabsl(a));
    WHEN("AngleV2", cargl(a));
    WHEN("Polar", x[0].re * cexpl(I * x[1].re));
    abort();
}

static bool is_close(const number *x, int type)
{
    long double a = x[0].re, b = x[1].re;
    double gap = KIND(type) == KIND_REAL ? r((double)a - (double)b) : (double)(a - b);
    bool near = fabs(gap) <= r(r((double)x[3].re) + r(r((double)x[2].re) * fabs((double)b)));
    return a == b || (isfinite(a) && isfinite(b) && near) || (x[4].re != 0 && isnan(a) && isnan(b));
}

/* -1 if the entry is not a test. */
static int truth_of(const char *name, const number *x, int type)
{
    long double a = x[0].re, b = x[1].re;
    WHEN("Eq", a == b && x[0].im == x[1].im);
    WHEN("NeTensor", a != b || x[0].im != x[1].im);
    WHEN("NeScalar", a != b || x[0].im != x[1].im);
    WHEN("Lt", a < b);
    WHEN("LeTensor", a <= b);
    WHEN("LeScalar", a <= b);
    WHEN("Gt", a > b);
    WHEN("Ge", a >= b);
    WHEN("IsClose", is_close(x, type));
    WHEN("ApproximateEqual", fabs(r((double)a - (double)b)) < x[2].re);
    WHEN("IsFinite", isfinite(a) != 0);
    WHEN("IsInf", isinf(a) != 0);
    WHEN("IsPosInf", a == INFINITY);
    WHEN("IsNegInf", a == -INFINITY);
    WHEN("Signbit", signbit(a) != 0);
    WHEN("LogicalAnd", a != 0 && b != 0);
    WHEN("LogicalOr", a != 0 || b != 0);
    WHEN("LogicalXor", a != b);
    WHEN("LogicalNot", a == 0);
    return -1;
}

static number larger(number a, number b)
{
    return isnan(a.re) || a.re > b.re || (a.re == b.re && signbit(b.re)) ? a : b;
}

static number smaller(number a, number b)
{
    return isnan(a.re) || a.re < b.re || (a.re == b.re && signbit(a.re)) ? a : b;
}

/* The entries that only choose among their arguments. NULL for the others. */
static const number *choice_of(const char *name, const number *x, number *room)
{
    WHEN("Maximum", (*room = larger(x[0], x[1]), room));
    WHEN("ClampMin", (*room = larger(x[0], x[1]), room));
    WHEN("Minimum", (*room = smaller(x[0], x[1]), room));
    WHEN("ClampMax", (*room = smaller(x[0], x[1]), room));
    WHEN("Clamp", (*room = smaller(larger(x[0], x[1]), x[2]), room));
    WHEN("Hardtanh", (*room = smaller(larger(x[0], x[1]), x[2]), room));
    WHEN("SWhere", x[0].re != 0 ? &x[1] : &x[2]);
    WHEN("SelectV3", x[2].re != 0 ? &x[0] : &x[1]);
    WHEN("MaskedFill", x[1].re != 0 ? &x[2] : &x[0]);
    WHEN("Complex", (*room = (number){x[0].re, x[1].re}, room));
    if (strcmp(name, "RealDiv") != 0)
        WHEN("Real", &x[0]);
    WHEN("Cast", &x[0]);
    WHEN("Copy", &x[1]);
    WHEN("Fill", &x[1]);
    WHEN("Zero", (*room = (number){0, 0}, room));
    WHEN("One", (*room = (number){1, 0}, room));
    return NULL;
}

/* A parameter as the operation sees it. */
static number argument_in(const entry *e, const char *name, int i, number x, int from, int type)
{
    bool scalar = !has_word(e->roles[i], "LW_READ"),
         bounding = strstr(name, "Clamp") || strstr(name, "Hardtanh");
    if (has_word(e->roles[i], "LW_WHOLE") || !strcmp(name, "IsClose") ||
        (has_word(e->roles[i], "LW_UNLISTED") && !bounding && strcmp(name, "FillTensor") != 0))
        return x;
    if (scalar && bounding && KIND(type) < KIND_REAL && !isnan(x.re)) {
        long double span = ldexpl(1, 8 * FORMATS[type].size),
                    low = KIND(type) == KIND_SIGNED ? -span / 2 : 0;
        x.re = fminl(fmaxl(x.re, low), low + span - 1);
    }
    bool arithmetic = has_word(e->options, "F32_SCALAR") || !has_word(e->roles[i], "LW_PROMOTED");
    bool wide_scalar =
        scalar && arithmetic && !bounding && !strstr(name, "Fill") && !strstr(name, "NanToNum");
    return converted(
        x, from, wide_scalar && FORMATS[type].size == 2 && KIND(type) == KIND_REAL ? T_F32 : type);
}

expectation expected_of(const entry *e, const number *given, const int *types, int out)
{
    const char *name = e->name + (strncmp(e->name, "Inplace", 7) ? 0 : 7);
    int type = computing_type(e, types, out);
    bool true_division = !strncmp(name, "DivMod", 6) && given[2].re == 0;
    if ((true_division && KIND(type) < KIND_REAL) ||
        (type == T_BOOL && (strstr(name, "FloorDivide") || !strcmp(name, "RealDiv"))) ||
        (!strcmp(name, "AngleV2") && KIND(type) < KIND_REAL))
        type = T_F32;
    number x[MOST_PARAMETERS] = {{0, 0}}, room;
    for (int i = 0; i < e->count; i++)
        if (strcmp(e->roles[i], "LW_WRITTEN") != 0)
            x[i] = argument_in(e, name, i, given[i], types[i], type);
    single = FORMATS[type].precision && FORMATS[type].precision < 53;

    int truth = truth_of(name, x, type);
    if (truth >= 0)
        return (expectation){{truth, 0}, 0};
    const number *choice = choice_of(name, x, &room);
    if (choice)
        return (expectation){converted(*choice, strstr(name, "Complex") ? out : type, out), 0};
    if (KIND(type) < KIND_REAL)
        return (expectation){
            converted((number){(long double)wrapped(on_integers(name, x, type), type), 0}, type,
                      out),
            0};
    if (KIND(type) == KIND_REAL && strcmp(name, "Polar") != 0)
        return (expectation){
            converted(converted((number){on_reals(name, x), 0}, T_F64, type), type, out), 0};

    /* The extremes of complex arithmetic are test_accuracy's to judge. */
    long double complex z = on_complex(name, x);
    long double terms =
        strstr(name, "ub") || strstr(name, "Add")
            ? (cabsl(COMPLEX_OF(x[0])) + cabsl(COMPLEX_OF(x[1]))) * (1 + cabsl(COMPLEX_OF(x[2])))
            : cabsl(z);
    long double top = ldexpl(1, FORMATS[type].max_exponent - 1);
    bool judged = terms < top && cabsl(z) < ldexpl(1, FORMATS[out].max_exponent - 1) &&
                  KIND(out) >= KIND_REAL && isfinite(x[0].re + x[0].im + x[1].re + x[1].im);
    long double ulp = fmaxl(ulp_at(type, terms), KIND(out) >= KIND_REAL ? ulp_at(out, terms) : 0);
    return (expectation){{creall(z), KIND(out) == KIND_COMPLEX ? cimagl(z) : 0},
                         judged ? (double)((type == T_C128 ? 4 : 2) * ulp) : -1};
}
