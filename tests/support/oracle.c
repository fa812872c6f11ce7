#include "support/oracle.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKING_BITS = 128 };

const function *function_named(const char *name)
{
    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        if (!strcmp(FUNCTIONS[i].name, name))
            return &FUNCTIONS[i];
    return NULL;
}

double bound_for(const function *f, int type)
{
    if (FORMATS[type].kind == KIND_COMPLEX)
        return type == T_C64 ? 2 : 4;
    return FORMATS[type].size > 2 ? f->real_bound : f->arity == 1 || f->real_bound == 0.5 ? 0.5 : 1;
}

void evaluate(const function *f, int type, const void *const *x, void *y, size_t count)
{
    int64_t dim = (int64_t)count;
    aclTensor *tensors[MOST_ARGUMENTS + 1];
    lwValue values[MOST_ARGUMENTS];
    aclOpExecutor *e = lwBegin();
    for (int i = 0; i <= f->arity; i++) {
        void *data = i < f->arity ? (void *)x[i] : y;
        tensors[i] =
            aclCreateTensor(&dim, 1, FORMATS[type].acl, NULL, 0, ACL_FORMAT_ND, &dim, 1, data);
        if (i < f->arity)
            values[i] = lwContiguous(e, tensors[i]);
    }
    lwViewCopy(f->ours(values), tensors[f->arity]);
    uint64_t size = 0;
    if (lwFinish(e, &size, &e) || lwRun(NULL, size, e, NULL)) {
        fprintf(stderr, "%s\n", aclGetRecentErrMsg());
        abort();
    }
    for (int i = 0; i <= f->arity; i++)
        aclDestroyTensor(tensors[i]);
}

/* The true value is head + tail, and its ULP is taken at `size`. */
static double distance(int type, long double y, long double head, long double tail,
                       long double size, bool zero_has_sign)
{
    if (isnan(y) || isnan(head))
        return isnan(y) && isnan(head) ? 0 : INFINITY;
    if (!signbit(y) != !signbit(head) && (isinf(y) || (zero_has_sign && (y == 0 || head == 0))))
        return INFINITY;
    long double top = two_to(FORMATS[type].max_exponent);
    if (isinf(y) && isinf(rounded_to(type, head)))
        return 0;
    if (isinf(head) || (isinf(y) && fabsl(head) < top / 2))
        return INFINITY;
    y = isinf(y) ? copysignl(top, y) : y;
    return (double)(fabsl((y - head) - tail) / ulp_at(type, fminl(fabsl(size), top / 2)));
}

static double error_between(const function *f, int type, const number *x, number y, number head,
                            number tail)
{
    bool joint = f->of_modulus && FORMATS[type].kind == KIND_COMPLEX;
    long double modulus = joint ? hypotl(head.re, head.im) : 0;
    if (joint && (isinf(modulus) || modulus >= ldexpl(1, FORMATS[type].max_exponent + 1)))
        return isinf(y.re) || isinf(y.im) ? 0 : INFINITY;
    long double least = f->least_size && FORMATS[type].size > 2 ? f->least_size(type, x) : 0;
    double re = distance(type, y.re, head.re, tail.re,
                         joint ? modulus : fmaxl(fabsl(head.re), least), !joint && least == 0);
    if (FORMATS[type].kind != KIND_COMPLEX)
        return re;
    return fmax(re, distance(type, y.im, head.im, tail.im, joint ? modulus : head.im, !joint));
}

static void split(mpfr_t value, long double *head, long double *tail)
{
    *head = mpfr_get_ld(
        value, mpfr_cmpabs_ui(value, 1) > 0 && mpfr_get_exp(value) > 16000 ? MPFR_RNDN : MPFR_RNDZ);
    MPFR_DECL_INIT(rest, WORKING_BITS);
    mpfr_set_ld(rest, *head, MPFR_RNDN);
    mpfr_sub(rest, value, rest, MPFR_RNDN);
    *tail = isfinite(*head) ? mpfr_get_ld(rest, MPFR_RNDN) : 0;
}

double error_of(const function *f, int type, const number *x, number y)
{
    mpc_t z[MOST_ARGUMENTS], w;
    mpfr_t r[MOST_ARGUMENTS];
    /* A definition that rounds a step, as softplus's does, learns the precision from its arguments. */
    const mpfr_prec_t bits = f->arity > 2 && FORMATS[type].precision < 53 ? 24 : 64;
    mpc_init2(w, WORKING_BITS);
    mpc_set_ui(w, 0, MPC_RNDNN);
    for (int i = 0; i < f->arity; i++) {
        mpc_init2(z[i], bits);
        mpc_set_ld_ld(z[i], x[i].re, x[i].im, MPC_RNDNN);
        r[i][0] = *mpc_realref(z[i]);
    }
    if (FORMATS[type].kind == KIND_COMPLEX)
        f->true_complex(w, z);
    else
        f->true_real(mpc_realref(w), r);
    number head, tail;
    split(mpc_realref(w), &head.re, &tail.re);
    split(mpc_imagref(w), &head.im, &tail.im);
    for (int i = 0; i < f->arity; i++)
        mpc_clear(z[i]);
    mpc_clear(w);
    return error_between(f, type, x, y, head, tail);
}

double rough_error_of(const function *f, int type, const number *x, number y)
{
    if (FORMATS[type].kind == KIND_COMPLEX ? !f->rough_complex : !f->rough_real)
        return error_of(f, type, x, y);
    const number *last = &x[f->arity - 1];
    number head = {0, 0};
    if (FORMATS[type].kind == KIND_COMPLEX) {
        long double complex w = f->rough_complex((long double complex[]){
            __builtin_complex(x->re, x->im), __builtin_complex(last->re, last->im)});
        head = (number){creall(w), cimagl(w)};
    } else {
        head.re = f->rough_real((long double[]){x->re, last->re});
    }
    return error_between(f, type, x, y, head, (number){0, 0});
}

static long double spread(generator *g, int low, int high)
{
    long double mantissa = 1 + (long double)(int64_t)(random_bits(g) >> 1) * 0x1p-63L;
    return mantissa * two_to(low + (int)random_below(g, high - low));
}

static long double near(generator *g, int type, long double centre)
{
    int precision = FORMATS[type].precision;
    long double offset = spread(g, -precision - 3, -2);
    return centre * (random_below(g, 2) ? 1 + offset : 1 - offset);
}

static long double aimed_magnitude(generator *g, int type)
{
    const int top = FORMATS[type].max_exponent, precision = FORMATS[type].precision;
    const long double pi = 3.14159265358979323846264338327950288L,
                      ln2 = 0.693147180559945309417232121458176568L;
    /* Where a method changes, or a result or a term overflows. */
    const long double edges[] = {0.5L,
                                 1,
                                 1,
                                 1,
                                 (top - 3.5L) * ln2,
                                 0.5404L,
                                 0.75L,
                                 2,
                                 2.5L,
                                 0x1p-7L,
                                 0x1p-14L,
                                 1.4616321449683623L,
                                 2.4570247382208006L,
                                 (top + 1) * ln2,
                                 top * ln2,
                                 (2 * top + precision) * ln2,
                                 0x1p16L,
                                 0x1p18L,
                                 0x1p40L,
                                 0x1p62L,
                                 0x1p64L,
                                 0x1p100L,
                                 0x1p200L,
                                 0x1p510L,
                                 0x1p512L};
    switch (random_below(g, 10)) {
    case 0: return spread(g, 2 - top - precision, top);
    case 1: return spread(g, -precision - 8, precision + 8);
    case 2: return spread(g, -4, 6);
    case 3: return (long double)random_bits(g) * 0x1p-64L;
    case 4: return (long double)random_bits(g) * 0x1p-64L * top;
    case 5: return floorl(spread(g, 0, precision)) * pi / 2;
    case 6: return near(g, type, floorl(spread(g, 0, 8)) * (random_below(g, 2) ? pi : 1) / 16);
    case 7: return near(g, type, floorl(spread(g, 0, 7)) * ln2 / (random_below(g, 2) ? 2 : 32));
    case 8:
        return cosh((double)near(g, type, log(1 + ((double)random_below(g, 16) + 17.0 / 32) / 16)));
    default: return near(g, type, edges[random_below(g, COUNT(edges))]);
    }
}

static void fill_one(generator *g, int type, void *array, size_t count)
{
    long double top = ldexpl(1, FORMATS[type].max_exponent), largest = top - ulp_at(type, top / 2);
    for (size_t i = 0; i < count; i++) {
        number z = {fminl(aimed_magnitude(g, type), largest), 0};
        if (FORMATS[type].kind == KIND_COMPLEX) {
            int64_t choice = random_below(g, 32);
            z.im = choice == 0              ? 0
                   : choice < 4 && z.re < 1 ? near(g, type, sqrtl(1 - z.re * z.re))
                                            : fminl(aimed_magnitude(g, type), largest);
            z = random_below(g, 2) ? z : (number){z.im, z.re};
        }
        uint64_t signs = random_bits(g);
        put(type, array, i, (number){signs & 1 ? -z.re : z.re, signs & 2 ? -z.im : z.im});
    }
}

void fill_aimed(generator *g, const function *f, int type, void *const *x, size_t count)
{
    for (int a = 0; a < f->arity; a++)
        fill_one(g, type, x[a], count);
    for (size_t i = 0; f->second_for && i < count; i++) {
        void *second = x[1 + f->skipped];
        put(type, second, i, f->second_for(g, type, get(type, x[0], i), get(type, second, i)));
    }
}
