#include "support/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const format FORMATS[TYPES] = {
    {"bool", ACL_BOOL, KIND_BOOL, 1, 0, 0},
    {"u8", ACL_UINT8, KIND_UNSIGNED, 1, 0, 0},
    {"i8", ACL_INT8, KIND_SIGNED, 1, 0, 0},
    {"u16", ACL_UINT16, KIND_UNSIGNED, 2, 0, 0},
    {"i16", ACL_INT16, KIND_SIGNED, 2, 0, 0},
    {"u32", ACL_UINT32, KIND_UNSIGNED, 4, 0, 0},
    {"i32", ACL_INT32, KIND_SIGNED, 4, 0, 0},
    {"u64", ACL_UINT64, KIND_UNSIGNED, 8, 0, 0},
    {"i64", ACL_INT64, KIND_SIGNED, 8, 0, 0},
    {"f16", ACL_FLOAT16, KIND_REAL, 2, 11, 16},
    {"bf16", ACL_BF16, KIND_REAL, 2, 8, 128},
    {"f32", ACL_FLOAT, KIND_REAL, 4, 24, 128},
    {"f64", ACL_DOUBLE, KIND_REAL, 8, 53, 1024},
    {"c64", ACL_COMPLEX64, KIND_COMPLEX, 8, 24, 128},
    {"c128", ACL_COMPLEX128, KIND_COMPLEX, 16, 53, 1024},
};

static long double powers[4400];

__attribute__((constructor)) static void tabulate_powers(void)
{
    for (int i = 0; i < (int)COUNT(powers); i++)
        powers[i] = ldexpl(1, i - (int)COUNT(powers) / 2);
}

long double two_to(int exponent) { return powers[exponent + (int)COUNT(powers) / 2]; }

long double ulp_at(int type, long double x)
{
    int exponent = 2 - FORMATS[type].max_exponent;
    x = fabsl(x);
    if (x >= two_to(exponent) && x < two_to(1100)) {
        exponent = ilogb((double)(x < 1 ? x : x * 0x1p-200L)) + (x < 1 ? 0 : 200);
        exponent -= x < two_to(exponent);
    }
    return two_to(exponent - FORMATS[type].precision + 1);
}

long double rounded_to(int type, long double x)
{
    if (FORMATS[type].precision > 11)
        return FORMATS[type].precision == 24 ? (long double)(float)x : (long double)(double)x;
    if (!isfinite(x))
        return x;
    long double ulp = ulp_at(type, x), y = rintl(x / ulp) * ulp;
    return fabsl(y) < ldexpl(1, FORMATS[type].max_exponent) ? y : copysignl(INFINITY, x);
}

static long double half_value(const format *f, unsigned bits)
{
    int fraction_bits = f->precision - 1, field = (int)((bits & 0x7fff) >> fraction_bits);
    unsigned fraction = bits & ((1U << fraction_bits) - 1);
    long double size = ldexpl(field ? fraction + (1U << fraction_bits) : fraction,
                              (field ? field : 1) - (f->max_exponent - 1) - fraction_bits);
    if (field == 2 * f->max_exponent - 1)
        size = fraction ? NAN : INFINITY;
    return copysignl(size, bits >> 15 ? -1 : 1);
}

static uint16_t half_bits(int type, long double x)
{
    const format *f = &FORMATS[type];
    long double size = fabsl(rounded_to(type, x));
    unsigned bits = isnan(x) ? 0x7fff : (unsigned)(2 * f->max_exponent - 1) << (f->precision - 1);
    if (isfinite(size)) {
        long double ulp = ulp_at(type, size);
        bits = (unsigned)(size / ulp) +
               ((unsigned)ilogbl(ulp / ulp_at(type, 0)) << (f->precision - 1));
    }
    return (uint16_t)(bits | (signbit(x) ? 0x8000 : 0));
}

typedef union {
    uint64_t bits;
    float f32[2];
    double f64[2];
} element;

number get(int type, const void *array, size_t index)
{
    const format *f = &FORMATS[type];
    element e = {.f64 = {0, 0}};
    memcpy(&e, (const char *)array + index * (size_t)f->size, (size_t)f->size);
    int unused = 64 - 8 * f->size;
    switch (f->kind) {
    case KIND_BOOL: return (number){e.bits != 0, 0};
    case KIND_UNSIGNED: return (number){(long double)e.bits, 0};
    case KIND_SIGNED: return (number){(long double)((int64_t)(e.bits << unused) >> unused), 0};
    default: break;
    }
    if (f->size == 2)
        return (number){half_value(f, (unsigned)e.bits), 0};
    return f->precision == 24 ? (number){e.f32[0], e.f32[1]} : (number){e.f64[0], e.f64[1]};
}

void put(int type, void *array, size_t index, number value)
{
    const format *f = &FORMATS[type];
    element e;
    if (f->kind == KIND_BOOL)
        e.bits = value.re != 0 || value.im != 0;
    else if (f->kind < KIND_REAL)
        e.bits = value.re < 0 ? 0 - (uint64_t)-value.re : (uint64_t)value.re;
    else if (f->size == 2)
        e.bits = half_bits(type, value.re);
    else if (f->precision == 24)
        e = (element){.f32 = {(float)value.re, (float)value.im}};
    else
        e = (element){.f64 = {(double)value.re, (double)value.im}};
    memcpy((char *)array + index * (size_t)f->size, &e, (size_t)f->size);
}

static bool same_part(long double a, long double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

bool same_element(int type, const void *a, const void *b)
{
    if (!memcmp(a, b, (size_t)FORMATS[type].size))
        return true;
    number x = get(type, a, 0), y = get(type, b, 0);
    return FORMATS[type].kind >= KIND_REAL && same_part(x.re, y.re) && same_part(x.im, y.im);
}

size_t first_difference(int type, const void *a, const void *b, size_t count)
{
    size_t size = (size_t)FORMATS[type].size, i = memcmp(a, b, count * size) ? 0 : count;
    while (i < count && same_element(type, (const char *)a + i * size, (const char *)b + i * size))
        i++;
    return i;
}

uint64_t random_bits(generator *g)
{
    g->state += 0x9e3779b97f4a7c15U; /* 2^64 over the golden ratio */
    __uint128_t product = (__uint128_t)g->state * (g->state ^ 0xb504f333f9de6485U);
    product = (__uint128_t)((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xddb3d742c265539dU;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

int64_t random_below(generator *g, int64_t bound)
{
    return (int64_t)((__uint128_t)random_bits(g) * (uint64_t)bound >> 64);
}

double random_unit(generator *g) { return (double)(random_bits(g) >> 11) * 0x1p-53; }

static long double random_part(generator *g, int type)
{
    const format *f = &FORMATS[type];
    long double sign = random_below(g, 2) ? -1 : 1;
    if (random_below(g, 3))
        return f->kind < KIND_REAL || random_below(g, 4) == 0
                   ? sign * (long double)random_below(g, 10)
                   : sign * 4 * random_unit(g);
    if (f->kind < KIND_REAL)
        return ldexpl(sign, 8 * f->size - 1) - (long double)random_below(g, 2);
    long double top = ldexpl(1, f->max_exponent);
    const long double special[] = {
        0, 0.5, 1, 2.5, INFINITY, NAN, ulp_at(type, 0), top - ulp_at(type, top / 2)};
    return sign * special[random_below(g, COUNT(special))];
}

void fill_randomly(generator *g, int type, void *array, size_t count)
{
    size_t size = (size_t)FORMATS[type].size;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits[2] = {random_bits(g), random_bits(g)};
        if (random_below(g, 4) == 0) {
            memcpy((char *)array + i * size, bits, size);
            continue;
        }
        long double re = random_part(g, type);
        put(type, array, i,
            type == T_BOOL
                ? (number){bits[0] & 1, 0}
                : (number){re, FORMATS[type].kind == KIND_COMPLEX ? random_part(g, type) : 0});
    }
}

void *allocate(size_t size)
{
    void *memory = calloc(size + !size, 1);
    if (!memory)
        abort();
    return memory;
}
