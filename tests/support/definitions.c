#include "support/definitions.h"

#include <math.h>
#include <stdbool.h>

#define N MPFR_RNDN
#define PI 3.14159265358979323846264338327950288L

/* The second leaves room for a cancellation, and the third holds x (x + 2) for any small f64. */
enum { BITS = 160, MORE_BITS = 320, WHOLE_BITS = 2400 };

/* From here on erfcx is its asymptotic series, to 128 bits. MPFR's erfc is slow just below. */
enum { ASYMPTOTIC = 10 };

/* sqrt(pi) x erfcx(x) - 1, up to its least term. */
static void series_of_erfcx(mpfr_t sum, mpfr_t x)
{
    MPFR_DECL_INIT(term, BITS);
    MPFR_DECL_INIT(ratio, BITS);
    mpfr_pow_si(ratio, x, -2, N);
    mpfr_div_si(ratio, ratio, -2, N);
    mpfr_set(term, ratio, N);
    mpfr_set(sum, term, N);
    for (unsigned n = 1; n < ASYMPTOTIC * ASYMPTOTIC && mpfr_regular_p(term) &&
                         mpfr_get_exp(term) > mpfr_get_exp(sum) - BITS;
         n++) {
        mpfr_mul(term, term, ratio, N);
        mpfr_mul_ui(term, term, 2 * n + 1, N);
        mpfr_add(sum, sum, term, N);
    }
}

static void over_root_of_pi(mpfr_t y)
{
    MPFR_DECL_INIT(root, BITS);
    mpfr_const_pi(root, N);
    mpfr_sqrt(root, root, N);
    mpfr_div(y, y, root, N);
}

static bool is_asymptotic(mpfr_t x) { return !mpfr_nan_p(x) && mpfr_cmp_ui(x, ASYMPTOTIC) >= 0; }

void erfcx_of(mpfr_t y, mpfr_t x)
{
    if (is_asymptotic(x)) {
        series_of_erfcx(y, x);
        mpfr_add_ui(y, y, 1, N);
        mpfr_div(y, y, x, N);
        over_root_of_pi(y);
        return;
    }
    MPFR_DECL_INIT(growth, BITS);
    mpfr_sqr(growth, x, N);
    mpfr_exp(growth, growth, N);
    mpfr_erfc(y, x, N);
    mpfr_mul(y, y, growth, N);
}

/* 2x erfcx(x) - 2 / sqrt(pi) */
void erfcx_slope_of(mpfr_t y, mpfr_t x)
{
    if (is_asymptotic(x)) {
        series_of_erfcx(y, x);
        over_root_of_pi(y);
    } else {
        MPFR_DECL_INIT(constant, BITS);
        mpfr_set_ui(constant, 1, N);
        over_root_of_pi(constant);
        erfcx_of(y, x);
        mpfr_fms(y, y, x, constant, N);
    }
    mpfr_mul_2ui(y, y, 1, N);
}

/* -x / sqrt 2 */
static void erfc_argument(mpfr_t u, mpfr_t x)
{
    mpfr_sqrt_ui(u, 2, N);
    mpfr_div(u, x, u, N);
    mpfr_neg(u, u, N);
}

void ndtr_of(mpfr_t y, mpfr_t x)
{
    MPFR_DECL_INIT(u, BITS);
    erfc_argument(u, x);
    mpfr_erfc(y, u, N);
    mpfr_div_2ui(y, y, 1, N);
}

void log_ndtr_of(mpfr_t y, mpfr_t x)
{
    MPFR_DECL_INIT(u, BITS);
    if (!mpfr_signbit(x)) {
        mpfr_neg(u, x, N);
        ndtr_of(y, u);
        mpfr_neg(y, y, N);
        mpfr_log1p(y, y, N);
        return;
    }
    erfc_argument(u, x);
    erfcx_of(y, u);
    mpfr_div_2ui(y, y, 1, N);
    mpfr_log(y, y, N);
    mpfr_sqr(u, u, N);
    mpfr_sub(y, y, u, N);
}

/* sqrt(2 / pi) / erfcx(-x / sqrt 2) */
void log_ndtr_slope_of(mpfr_t y, mpfr_t x)
{
    MPFR_DECL_INIT(u, BITS);
    erfc_argument(u, x);
    erfcx_of(y, u);
    mpfr_sqrt_ui(u, 2, N);
    mpfr_div(y, u, y, N);
    over_root_of_pi(y);
}

void gamma_slope_of(mpfr_t y, mpfr_t x)
{
    MPFR_DECL_INIT(factor, 96);
    mpfr_digamma(factor, x, N);
    mpfr_gamma(y, x, N);
    mpfr_mul(y, y, factor, N);
}

/* y ln 2, with as many bits after the point as a small y would have. */
static void binary_angle(mpfr_t angle, mpfr_t y)
{
    const mpfr_exp_t whole = mpfr_regular_p(y) && mpfr_get_exp(y) > 0 ? mpfr_get_exp(y) : 0;
    mpfr_init2(angle, MORE_BITS + whole);
    mpfr_const_log2(angle, N);
    mpfr_mul(angle, angle, y, N);
}

/* A zero sine stays so, even if the size has overflowed. */
static void from_polar(mpc_t w, mpfr_t size, mpfr_t angle)
{
    mpfr_sin_cos(mpc_imagref(w), mpc_realref(w), angle, N);
    mpfr_mul(mpc_realref(w), mpc_realref(w), size, N);
    if (!mpfr_zero_p(angle))
        mpfr_mul(mpc_imagref(w), mpc_imagref(w), size, N);
}

void exp2_of(mpc_t w, mpc_t z)
{
    MPFR_DECL_INIT(size, BITS);
    mpfr_t angle;
    binary_angle(angle, mpc_imagref(z));
    mpfr_exp2(size, mpc_realref(z), N);
    from_polar(w, size, angle);
    mpfr_clear(angle);
}

/* The real part is expm1(x) cos y - 2 sin^2(y/2). */
void expm1_of(mpc_t w, mpc_t z)
{
    MPFR_DECL_INIT(t, MORE_BITS);
    MPFR_DECL_INIT(re, MORE_BITS);
    mpfr_exp(t, mpc_realref(z), N);
    from_polar(w, t, mpc_imagref(z));
    mpfr_cos(re, mpc_imagref(z), N);
    mpfr_expm1(t, mpc_realref(z), N);
    mpfr_mul(re, re, t, N);
    mpfr_div_2ui(t, mpc_imagref(z), 1, N);
    mpfr_sin(t, t, N);
    mpfr_sqr(t, t, N);
    mpfr_mul_2ui(t, t, 1, N);
    mpfr_sub(mpc_realref(w), re, t, N);
}

/* The real part is half of log1p(x (x + 2) + y^2). Near -1 that sum must be exact. */
void log1p_of(mpc_t w, mpc_t z)
{
    MPFR_DECL_INIT(t, WHOLE_BITS);
    mpfr_ptr x = mpc_realref(z), y = mpc_imagref(z);
    mpfr_add_ui(t, x, 1, N);
    mpfr_atan2(mpc_imagref(w), y, t, N);
    mpfr_add_ui(t, x, 2, N);
    mpfr_fmma(t, x, t, y, y, N);
    mpfr_log1p(mpc_realref(w), t, N);
    mpfr_div_2ui(mpc_realref(w), mpc_realref(w), 1, N);
}

static long double parity_of(long double whole) { return fmodl(whole, 2) != 0 ? -1 : 1; }

long double rough_sinpi(long double x)
{
    const long double whole = rintl(x);
    return x - whole == 0 ? copysignl(0, x) : sinl(PI * (x - whole)) * parity_of(whole);
}

long double rough_cospi(long double x)
{
    const long double whole = rintl(x), rest = 0.5L - fabsl(x - whole);
    return rest == 0 ? 0 : sinl(PI * rest) * parity_of(whole);
}

/* e^(scale x^2), with what the square lost put back. */
static long double exp_of_square(long double x, long double scale)
{
    const long double square = x * x;
    return expl(scale * square) * (square < 1e5L ? 1 + scale * fmal(x, x, -square) : 1);
}

long double rough_erfcx(long double x)
{
    if (!(x > 100))
        return erfcl(x) * exp_of_square(x, 1);
    long double sum = 1;
    for (int n = 7; n > 0; n--)
        sum = 1 - sum * (n - 0.5L) / (x * x);
    return sum / (x * sqrtl(PI));
}

long double rough_ndtr(long double x)
{
    const long double tail = rough_erfcx(fabsl(x) / sqrtl(2)) * exp_of_square(x, -0.5L) / 2;
    return x < 0 ? tail : 1 - tail;
}

long double rough_log_ndtr(long double x)
{
    return x < 0 ? logl(rough_erfcx(-x / sqrtl(2)) / 2) - x * x / 2 : log1pl(-rough_ndtr(-x));
}

/* The C library's cexp has the special values. No long double would do for the angle. */
long double complex rough_exp2(long double complex z)
{
    if (!isfinite(cimagl(z)) || isnan(creall(z)))
        return cexpl(z);
    MPFR_DECL_INIT(y, 64);
    MPFR_DECL_INIT(sine, 64);
    MPFR_DECL_INIT(cosine, 64);
    mpfr_t angle;
    mpfr_set_ld(y, cimagl(z), N);
    binary_angle(angle, y);
    mpfr_sin_cos(sine, cosine, angle, N);
    mpfr_clear(angle);
    const long double size = exp2l(creall(z));
    return __builtin_complex(size * mpfr_get_ld(cosine, N),
                             cimagl(z) == 0 ? cimagl(z) : size * mpfr_get_ld(sine, N));
}

long double complex rough_expm1(long double complex z)
{
    const long double x = creall(z), y = cimagl(z);
    const long double complex power = cexpl(z);
    const long double versine = 2 * powl(sinl(y / 2), 2);
    long double re = isfinite(x) ? expm1l(x) * cosl(y) - versine : creall(power) - 1;
    if (fabsl(re) < versine / 2) { /* the terms cancel */
        mpc_t exact, w;
        mpc_init2(exact, 64), mpc_init2(w, 64);
        mpc_set_ld_ld(exact, x, y, MPC_RNDNN);
        expm1_of(w, exact);
        re = mpfr_get_ld(mpc_realref(w), N);
        mpc_clear(exact), mpc_clear(w);
    }
    return __builtin_complex(re, cimagl(power));
}

long double complex rough_log1p(long double complex z)
{
    const long double x = creall(z), y = cimagl(z);
    const long double complex w = clogl(__builtin_complex(1 + x, y));
    if (!(fabsl(creall(w)) < 0.25L))
        return w;
    MPFR_DECL_INIT(re, 64);
    MPFR_DECL_INIT(im, 64);
    MPFR_DECL_INIT(excess, MORE_BITS);
    mpfr_set_ld(re, x, N);
    mpfr_set_ld(im, y, N);
    mpfr_add_ui(excess, re, 2, N);
    mpfr_fmma(excess, re, excess, im, im, N);
    return __builtin_complex(log1pl(mpfr_get_ld(excess, N)) / 2, cimagl(w));
}
