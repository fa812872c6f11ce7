/* The table of inexact functions, with their definitions in MPFR, MPC and the C library. */
#include <math.h>

#include "support/activations.h"
#include "support/definitions.h"
#include "support/oracle.h"

#define N MPFR_RNDN
#define NN MPC_RNDNN
#define PI 3.14159265358979323846264338327950288L

#define OURS_1(name, Name) \
    static lwValue name##_ours(const lwValue *x) { return lw##Name(x[0]); }
#define OURS_2(name, Name) \
    static lwValue name##_ours(const lwValue *x) { return lw##Name(x[0], x[1]); }
#define OURS_3(name, Name) \
    static lwValue name##_ours(const lwValue *x) { return lw##Name(x[0], x[1], x[2]); }
#define OURS_4(name, Name) \
    static lwValue name##_ours(const lwValue *x) { return lw##Name(x[0], x[1], x[2], x[3]); }
#define TRUE_REAL(name, ...) \
    static void name##_real(mpfr_t y, mpfr_t *x) { __VA_ARGS__; }
#define TRUE_COMPLEX(name, ...) \
    static void name##_complex(mpc_t y, mpc_t *x) { __VA_ARGS__; }
#define ROUGH(name, value) \
    static long double name##_rough(const long double *x) { return value; }
#define ROUGH_COMPLEX(name, value) \
    static long double complex name##_rough_complex(const long double complex *x) { return value; }

#define REAL(name, Name) \
    OURS_1(name, Name) TRUE_REAL(name, mpfr_##name(y, x[0], N)) ROUGH(name, name##l(x[0]))
#define BOTH(name, Name) \
    REAL(name, Name)     \
    TRUE_COMPLEX(name, mpc_##name(y, x[0], NN)) ROUGH_COMPLEX(name, c##name##l(x[0]))
#define BINARY(name, Name, value) \
    OURS_2(name, Name) TRUE_REAL(name, mpfr_##name(y, x[0], x[1], N)) ROUGH(name, value)

static long double complex over(long double complex z, long double divisor)
{
    return __builtin_complex(creall(z) / divisor, cimagl(z) / divisor);
}

static void log_of_sum(mpfr_t y, mpfr_t *x, bool base_2)
{
    mpfr_ptr larger = mpfr_less_p(x[0], x[1]) ? x[1] : x[0];
    MPFR_DECL_INIT(t, 400);
    mpfr_sub(t, larger == x[0] ? x[1] : x[0], larger, N);
    if (mpfr_equal_p(x[0], x[1]))
        mpfr_set_ui(t, 0, N);
    (base_2 ? mpfr_exp2 : mpfr_exp)(t, t, N);
    (base_2 ? mpfr_log2p1 : mpfr_log1p)(t, t, N);
    mpfr_add(y, t, larger, N);
}

static long double rough_log_of_sum(const long double *x, long double unit)
{
    long double gap = x[0] == x[1] ? 0 : -fabsl(x[0] - x[1]);
    return fmaxl(x[0], x[1]) + log1pl(expl(gap * unit)) / unit;
}

static long double rough_exp_diff(long double x, long double m)
{
    const long double gap = x - m, lost = fabsl(x) > fabsl(m) ? (x - gap) - m : x - (gap + m);
    return expl(gap) * (fabsl(gap) < 1000 ? 1 + lost : 1);
}

static void sinc_of(mpfr_t y, mpfr_t x)
{
    MPFR_DECL_INIT(t, 160);
    mpfr_const_pi(t, N);
    mpfr_mul(t, t, x, N);
    mpfr_sinpi(y, x, N);
    mpfr_div(y, y, t, N);
    if (mpfr_integer_p(x))
        mpfr_set_ui(y, mpfr_zero_p(x), N);
}

static long double rough_sinc(long double x)
{
    long double whole = rintl(x);
    return isfinite(x) && x == whole
               ? x == 0
               : sinl(PI * (x - whole)) / (PI * x) * (fmodl(whole, 2) != 0 ? -1 : 1);
}

/* (cos(pi x) - sinc x) / x, or where that would cancel altogether, the first term of its series. */
static void sinc_slope_of(mpfr_t y, mpfr_t x)
{
    MPFR_DECL_INIT(cosine, 160);
    MPFR_DECL_INIT(sinc, 160);
    if (fabs(mpfr_get_d(x, N)) < 0x1p-40) {
        mpfr_zeta_ui(y, 2, N); /* pi^2 / 6 */
        mpfr_mul_si(y, y, -2, N);
        mpfr_mul(y, y, x, N);
        return;
    }
    mpfr_cospi(cosine, x, N);
    sinc_of(sinc, x);
    mpfr_sub(y, cosine, sinc, N);
    mpfr_div(y, y, x, N);
}

/* MPFR has no trigamma, so this is a central difference of its digamma. */
static void trigamma_of(mpfr_t y, mpfr_t x)
{
    if (!mpfr_number_p(x) || (mpfr_integer_p(x) && mpfr_sgn(x) <= 0)) {
        mpfr_set_d(y, mpfr_number_p(x) ? INFINITY : mpfr_get_d(x, N) > 0 ? 0 : NAN, N);
        return;
    }
    MPFR_DECL_INIT(step, 64);
    MPFR_DECL_INIT(above, 192);
    MPFR_DECL_INIT(below, 192);
    mpfr_div_2ui(step, x, 96, N);
    mpfr_add(above, x, step, N);
    mpfr_sub(below, x, step, N);
    mpfr_digamma(above, above, N);
    mpfr_digamma(below, below, N);
    mpfr_sub(y, above, below, N);
    mpfr_div(y, y, step, N);
    mpfr_div_2ui(y, y, 1, N);
}

static void pow_slope_of(mpfr_t y, mpfr_t *x)
{
    MPFR_DECL_INIT(less_one, 1200); /* exact */
    mpfr_sub_ui(less_one, x[1], 1, N);
    mpfr_pow(y, x[0], less_one, N);
    if (mpfr_zero_p(x[1]))
        mpfr_set_ui(y, 1, N);
    mpfr_mul(y, y, x[1], N);
}

static long double rough_pow_slope(long double x, long double y)
{
    if (y == 0)
        return y;
    return isnormal(x) && isfinite(y) ? y * powl(x, y) / x : y * powl(x, y - 1);
}

/* Newton's method on the logarithm of the tail, which is concave, so it converges from anywhere. */
static long double rough_ndtri(long double p)
{
    long double tail = fminl(p, 1 - p), y = sqrtl(-logl(2 * tail));
    if (!(tail > 0 && tail < 0.5L))
        return tail == 0 ? (p - 0.5L) * INFINITY : p == 0.5L ? 0 : NAN;
    for (int i = 0; i < 7; i++)
        y +=
            (tail > 0.25L ? log1pl(-erfl(y)) - log1pl(2 * tail - 1) : logl(erfcl(y) / (2 * tail))) *
            erfcl(y) * expl(y * y) * sqrtl(PI) / 2;
    return copysignl(y * sqrtl(2), p - 0.5L);
}

static void ndtri_of(mpfr_t y, mpfr_t p)
{
    long double rough = rough_ndtri(mpfr_get_ld(p, N));
    mpfr_set_ld(y, rough, N);
    MPFR_DECL_INIT(t, 256);
    for (int i = 0; i < 2 && isnormal(rough); i++) { /* y -= (Phi(y) - p) / phi(y) */
        mpfr_sqrt_ui(t, 2, N);
        mpfr_div(t, y, t, N);
        mpfr_neg(t, t, N);
        mpfr_erfc(t, t, N);
        mpfr_div_2ui(t, t, 1, N);
        mpfr_sub(t, t, p, N);
        mpfr_mul_d(t, t, sqrt(2 * (double)PI), N);
        MPFR_DECL_INIT(growth, 64);
        mpfr_set_ld(growth, expl(rough * rough / 2), N);
        mpfr_mul(t, t, growth, N);
        mpfr_sub(y, y, t, N);
    }
}

/* The reciprocal of the normal density, at the quantile. */
static void ndtri_slope_of(mpfr_t y, mpfr_t p)
{
    MPFR_DECL_INIT(t, 160);
    ndtri_of(y, p);
    mpfr_sqr(y, y, N);
    mpfr_exp(y, y, N);
    mpfr_const_pi(t, N);
    mpfr_mul(y, y, t, N);
    mpfr_mul_2ui(y, y, 1, N);
    mpfr_sqrt(y, y, N);
}

/* C + iS: the power series below 8, and from there 1/2 + i/2 and the asymptotic series. */
static void fresnel_of(mpfr_t y, mpfr_t x, bool sine)
{
    if (!mpfr_regular_p(x)) {
        mpfr_set_d(y, mpfr_inf_p(x) ? 0.5 * mpfr_sgn(x) : mpfr_get_d(x, N), N);
        return;
    }
    bool near = mpfr_cmpabs_ui(x, 8) < 0;
    mpc_t sum, term, z;
    mpc_init2(sum, 300), mpc_init2(term, 300), mpc_init2(z, 300);
    MPFR_DECL_INIT(pi, 300);
    MPFR_DECL_INIT(half_square, 300);
    mpfr_const_pi(pi, N);
    mpfr_sqr(half_square, x, N);
    mpfr_div_2ui(half_square, half_square, 1, N);
    mpc_set_ui(z, 0, NN), mpc_set_ui(sum, 0, NN), mpc_set_ui(term, 1, NN);
    mpfr_mul(mpc_imagref(z), pi, half_square, N); /* z = i pi x^2 / 2 */
    if (!near)
        mpc_ui_div(z, 1, z, NN);
    int terms = !near ? 45 : 30 + (int)(13 * mpfr_get_d(half_square, N));
    for (unsigned long n = 0; n < (unsigned long)terms; n++) {
        mpc_add(sum, sum, term, NN);
        mpc_mul(term, term, z, NN);
        mpc_mul_ui(term, term, 2 * n + 1, NN);
        mpc_div_ui(term, term, near ? (n + 1) * (2 * n + 3) : 2, NN);
    }
    if (near) {
        mpc_mul_fr(sum, sum, x, NN);
    } else { /* e^z / (i pi x) times the sum */
        mpfr_sinpi(mpc_realref(z), half_square, N);
        mpfr_cospi(mpc_imagref(z), half_square, N);
        mpc_conj(z, z, NN);
        mpc_mul(sum, sum, z, NN);
        mpfr_mul(pi, pi, x, N);
        mpc_div_fr(sum, sum, pi, NN);
    }
    mpfr_add_d(y, sine ? mpc_imagref(sum) : mpc_realref(sum), near ? 0 : 0.5 * mpfr_sgn(x), N);
    mpc_clear(sum), mpc_clear(term), mpc_clear(z);
}

static long double short_of_overflow(long double x)
{
    return isfinite(x) && fabsl(x) > 5000 ? copysignl(5000, x) : x;
}

static long double complex rough_rsqrt(long double complex z)
{
    long double size = cabsl(z);
    if (size == 0 || isinf(size))
        return __builtin_complex(1 / size, copysignl(0, -cimagl(z)));
    return over(conjl(csqrtl(z)), size);
}

/* clang-format off */
BOTH(sin, Sin) BOTH(cos, Cos) BOTH(tan, Tan) BOTH(sinh, Sinh) BOTH(cosh, Cosh) BOTH(tanh, Tanh)
BOTH(asin, Asin) BOTH(asinh, Asinh) BOTH(acosh, Acosh) BOTH(atanh, Atanh)
BOTH(exp, Exp) BOTH(log, Log) BOTH(log10, Log10) BOTH(sqrt, Sqrt)
BOTH(acos, Acos) BOTH(atan, Atan) REAL(exp2, Exp2) REAL(expm1, Expm1) REAL(log1p, Log1p)
TRUE_COMPLEX(exp2, exp2_of(y, x[0])) ROUGH_COMPLEX(exp2, rough_exp2(x[0]))
TRUE_COMPLEX(expm1, expm1_of(y, x[0])) ROUGH_COMPLEX(expm1, rough_expm1(x[0]))
TRUE_COMPLEX(log1p, log1p_of(y, x[0])) ROUGH_COMPLEX(log1p, rough_log1p(x[0]))
REAL(exp10, Exp10) REAL(cbrt, Cbrt) BINARY(hypot, Hypot, hypotl(x[0], x[1]))
OURS_1(sinpi, Sinpi) TRUE_REAL(sinpi, mpfr_sinpi(y, x[0], N)) ROUGH(sinpi, rough_sinpi(x[0]))
OURS_1(cospi, Cospi) TRUE_REAL(cospi, mpfr_cospi(y, x[0], N)) ROUGH(cospi, rough_cospi(x[0]))
OURS_1(tanpi, Tanpi) TRUE_REAL(tanpi, mpfr_tanpi(y, x[0], N)) ROUGH(tanpi, rough_sinpi(x[0]) / rough_cospi(x[0]))
OURS_1(gamma, Gamma) TRUE_REAL(gamma, mpfr_gamma(y, x[0], N)) ROUGH(gamma, tgammal(x[0]))
OURS_1(ndtr, Ndtr) TRUE_REAL(ndtr, ndtr_of(y, x[0])) ROUGH(ndtr, rough_ndtr(x[0]))
OURS_1(log_ndtr, LogNdtr) TRUE_REAL(log_ndtr, log_ndtr_of(y, x[0])) ROUGH(log_ndtr, rough_log_ndtr(x[0]))
OURS_1(erfcx, Erfcx) TRUE_REAL(erfcx, erfcx_of(y, x[0])) ROUGH(erfcx, rough_erfcx(x[0]))
REAL(erf, Erf) REAL(erfc, Erfc) REAL(log2, Log2)
TRUE_COMPLEX(log2, MPFR_DECL_INIT(t, 160); mpfr_const_log2(t, N); mpc_log(y, x[0], NN); mpc_div_fr(y, y, t, NN))
ROUGH_COMPLEX(log2, over(clogl(x[0]), logl(2)))

OURS_1(rsqrt, Rsqrt) ROUGH(rsqrt, 1 / sqrtl(x[0])) ROUGH_COMPLEX(rsqrt, rough_rsqrt(x[0]))
TRUE_REAL(rsqrt, mpfr_sqrt(y, x[0], N); mpfr_ui_div(y, 1, y, N))
TRUE_COMPLEX(rsqrt, MPFR_DECL_INIT(t, 160); mpc_abs(t, x[0], N); mpc_sqrt(y, x[0], NN); mpc_conj(y, y, NN); mpc_div_fr(y, y, t, NN))
OURS_1(sinc, Sinc) TRUE_REAL(sinc, sinc_of(y, x[0])) ROUGH(sinc, rough_sinc(x[0]))
OURS_1(ndtri, Ndtri) TRUE_REAL(ndtri, ndtri_of(y, x[0])) ROUGH(ndtri, rough_ndtri(x[0]))
OURS_1(lgamma, Lgamma) TRUE_REAL(lgamma, mpfr_lgamma(y, &(int){0}, x[0], N)) ROUGH(lgamma, lgammal(x[0]))
OURS_1(digamma, Digamma) TRUE_REAL(digamma, mpfr_digamma(y, x[0], N))
OURS_1(fresnel_sin, FresnelSin) TRUE_REAL(fresnel_sin, fresnel_of(y, x[0], true))
OURS_1(fresnel_cos, FresnelCos) TRUE_REAL(fresnel_cos, fresnel_of(y, x[0], false))

BINARY(mul, Mul, x[0] * x[1]) TRUE_COMPLEX(mul, mpc_mul(y, x[0], x[1], NN)) ROUGH_COMPLEX(mul, x[0] * x[1])
BINARY(div, Div, x[0] / x[1]) TRUE_COMPLEX(div, mpc_div(y, x[0], x[1], NN)) ROUGH_COMPLEX(div, x[0] / x[1])
BINARY(pow, Pow, powl(x[0], x[1])) ROUGH_COMPLEX(pow, cpowl(x[0], x[1]))
TRUE_COMPLEX(pow, mpc_log(y, x[0], NN); mpc_mul(y, y, x[1], NN); mpc_exp(y, y, NN))
BINARY(atan2, Atan2, atan2l(x[0], x[1]))
OURS_2(exp_diff, ExpDiff) ROUGH(exp_diff, rough_exp_diff(x[0], x[1]))
TRUE_REAL(exp_diff, mpfr_sub(y, x[0], x[1], N); mpfr_exp(y, y, N))
OURS_2(logaddexp, LogAddExp) TRUE_REAL(logaddexp, log_of_sum(y, x, false)) ROUGH(logaddexp, rough_log_of_sum(x, 1))
OURS_2(logaddexp2, LogAddExp2) TRUE_REAL(logaddexp2, log_of_sum(y, x, true)) ROUGH(logaddexp2, rough_log_of_sum(x, logl(2)))
OURS_2(xlogy, XLogY) ROUGH(xlogy, x[0] == 0 && !isnan(x[1]) ? 0 : x[0] * logl(x[1]))
TRUE_REAL(xlogy, mpfr_log(y, x[1], N); mpfr_mul(y, y, x[0], N); if (mpfr_zero_p(x[0]) && !mpfr_nan_p(x[1])) mpfr_set_ui(y, 0, N))
OURS_2(xlog1py, XLog1pY) ROUGH(xlog1py, x[0] == 0 ? 0 : x[0] * log1pl(x[1]))
TRUE_REAL(xlog1py, mpfr_log1p(y, x[1], N); mpfr_mul(y, y, x[0], N); if (mpfr_zero_p(x[0])) mpfr_set_ui(y, 0, N))

#define ONE_LESS_SQUARE mpfr_sqr(y, x[0], N); mpfr_ui_sub(y, 1, y, N)
OURS_2(atan_grad, AtanGrad) ROUGH(atan_grad, x[1] / (1 + x[0] * x[0])) ROUGH_COMPLEX(atan_grad, x[1] / ((x[0] + I) * (x[0] - I)))
TRUE_REAL(atan_grad, mpfr_sqr(y, x[0], N); mpfr_add_ui(y, y, 1, N); mpfr_div(y, x[1], y, N))
TRUE_COMPLEX(atan_grad, mpc_set_ui(y, 1, NN); mpc_fma(y, x[0], x[0], y, NN); mpc_div(y, x[1], y, NN))
OURS_2(asin_grad, AsinGrad) ROUGH(asin_grad, x[1] / sqrtl((1 - x[0]) * (1 + x[0])))
TRUE_REAL(asin_grad, ONE_LESS_SQUARE; mpfr_sqrt(y, y, N); mpfr_div(y, x[1], y, N))
OURS_2(acos_grad, AcosGrad) ROUGH(acos_grad, -asin_grad_rough(x)) TRUE_REAL(acos_grad, asin_grad_real(y, x); mpfr_neg(y, y, N))
OURS_2(tanh_grad, TanhGrad) ROUGH(tanh_grad, x[1] * ((1 - x[0]) * (1 + x[0]))) TRUE_REAL(tanh_grad, ONE_LESS_SQUARE; mpfr_mul(y, x[1], y, N))
#define OVER_HYPERBOLIC(f) mpfr_##f(y, x[0], N); \
    if (mpfr_inf_p(y) && mpfr_number_p(x[0])) mpfr_set_si_2exp(y, mpfr_sgn(y), 9999, N); mpfr_div(y, x[1], y, N)
OURS_2(asinh_grad, AsinhGrad) ROUGH(asinh_grad, x[1] / coshl(short_of_overflow(x[0]))) TRUE_REAL(asinh_grad, OVER_HYPERBOLIC(cosh))
OURS_2(acosh_grad, AcoshGrad) ROUGH(acosh_grad, x[1] / sinhl(short_of_overflow(x[0]))) TRUE_REAL(acosh_grad, OVER_HYPERBOLIC(sinh))
OURS_2(sqrt_grad, SqrtGrad) ROUGH(sqrt_grad, x[1] == 0 ? 0 : x[1] / x[0] / 2)
TRUE_REAL(sqrt_grad, mpfr_div(y, x[1], x[0], N); mpfr_div_ui(y, y, 2, N); if (mpfr_zero_p(x[1])) mpfr_set_ui(y, 0, N))
OURS_2(rsqrt_grad, RsqrtGrad) ROUGH(rsqrt_grad, x[0] * x[0] * x[0] * x[1] / -2)
TRUE_REAL(rsqrt_grad, mpfr_pow_ui(y, x[0], 3, N); mpfr_mul(y, y, x[1], N); mpfr_div_si(y, y, -2, N))
OURS_2(inv_grad, InvGrad) ROUGH(inv_grad, x[0] * x[0] * -x[1])
TRUE_REAL(inv_grad, mpfr_sqr(y, x[0], N); mpfr_mul(y, y, x[1], N); mpfr_neg(y, y, N))

OURS_2(div_slope, DivSlope) ROUGH(div_slope, -x[0] / (x[1] * x[1]))
TRUE_REAL(div_slope, mpfr_sqr(y, x[1], N); mpfr_div(y, x[0], y, N); mpfr_neg(y, y, N))
OURS_2(pow_slope, PowSlope) ROUGH(pow_slope, rough_pow_slope(x[0], x[1])) TRUE_REAL(pow_slope, pow_slope_of(y, x))
OURS_1(tanh_slope, TanhSlope) ROUGH(tanh_slope, powl(coshl(x[0]), -2))
TRUE_REAL(tanh_slope, mpfr_sech(y, x[0], N); mpfr_sqr(y, y, N))
OURS_1(sinc_slope, SincSlope) TRUE_REAL(sinc_slope, sinc_slope_of(y, x[0]))
OURS_1(ndtri_slope, NdtriSlope) TRUE_REAL(ndtri_slope, ndtri_slope_of(y, x[0]))
OURS_1(erfcx_slope, ErfcxSlope) TRUE_REAL(erfcx_slope, erfcx_slope_of(y, x[0]))
OURS_1(log_ndtr_slope, LogNdtrSlope) TRUE_REAL(log_ndtr_slope, log_ndtr_slope_of(y, x[0]))
OURS_1(gamma_slope, GammaSlope) TRUE_REAL(gamma_slope, gamma_slope_of(y, x[0]))
OURS_1(trigamma, Trigamma) TRUE_REAL(trigamma, trigamma_of(y, x[0]))

OURS_1(sigmoid, Sigmoid) OURS_1(log_sigmoid, LogSigmoid) OURS_1(logit, Logit) OURS_1(silu, Silu)
OURS_1(gelu, Gelu) OURS_1(gelu_tanh, GeluTanh) OURS_1(mish, Mish) OURS_1(hardsigmoid, Hardsigmoid)
OURS_1(hardswish, Hardswish) OURS_1(erfinv, Erfinv) OURS_2(leaky_relu, LeakyRelu)
OURS_2(swish, Swish) OURS_3(softplus, Softplus) OURS_4(elu, Elu) OURS_2(sigmoid_grad, SigmoidGrad)
OURS_2(sigmoid_input_grad, SigmoidInputGrad) OURS_2(log_sigmoid_grad, LogSigmoidGrad)
OURS_2(logit_grad, LogitGrad) OURS_2(silu_grad, SiluGrad) OURS_2(gelu_grad, GeluGrad)
OURS_2(gelu_tanh_grad, GeluTanhGrad) OURS_2(mish_grad, MishGrad) OURS_3(swish_grad, SwishGrad)
OURS_4(softplus_grad, SoftplusGrad) OURS_4(elu_grad, EluGrad)
OURS_1(softsign, Softsign) OURS_1(erfinv_slope, ErfinvSlope)
    /* clang-format on */

    /* Every root of digamma but one, and of lgamma but two, is negative. */
    static long double one_if_negative(int type, const number *x)
{
    return (void)type, x->re < 0;
}

static long double larger_term(int type, const number *x)
{
    return type == T_F64 ? fminl(fabsl(fmaxl(x[0].re, x[1].re)), 1) : 0;
}

static long double sinc_term(int type, const number *x)
{
    return (void)type, fabsl(x->re) > 1 && isfinite(x->re) ? fabsl(rough_sinc(x->re) / x->re) : 0;
}

/* Where gamma's derivative cancels, as digamma does. */
static long double gamma_term(int type, const number *x)
{
    const long double term = type == T_F64 && x->re < 0 ? fabsl(tgammal(x->re)) : 0;
    return isfinite(term) ? term : 0;
}

/* The real part of expm1 is (e^x - 1) cos y - (1 - cos y), and may be far smaller than those terms. */
static long double versine_term(int type, const number *x)
{
    const bool cancels = type == T_C128 && x->re > 0 && cosl(x->im) > 0;
    return cancels ? 0x1p-48L * 2 * powl(sinl(x->im / 2), 2) : 0;
}

static number comparable_with(generator *g, int type, number a, number drawn)
{
    return (void)type, random_below(g, 2) ? (number){a.re * random_unit(g), 0} : drawn;
}

/* An exponent that keeps the power in range; a complex one turns it by no more than it could grow. */
static number exponent_for(generator *g, int type, number base, number drawn)
{
    if (FORMATS[type].kind == KIND_REAL && random_below(g, 4) == 0)
        return random_below(g, 2) ? drawn : (number){(long double)random_below(g, 81) / 2 - 20, 0};
    long double reach = FORMATS[type].max_exponent *
                        (FORMATS[type].kind == KIND_REAL ? 0.75L : 0.5L) *
                        two_to(-(int)random_below(g, 2) * (int)random_below(g, 10));
    long double complex logarithm = FORMATS[type].kind == KIND_REAL
                                        ? logl(fabsl(base.re))
                                        : clogl(__builtin_complex(base.re, base.im));
    long double size = fminl(reach / cabsl(logarithm), two_to(FORMATS[type].max_exponent - 1));
    long double re = size * (2 * random_unit(g) - 1);
    return (number){re, FORMATS[type].kind == KIND_REAL ? 0 : size * (2 * random_unit(g) - 1)};
}

/* A term that is comparable, or that makes the sum nearly 1. */
static number partner_for(generator *g, int type, number a, number drawn)
{
    int64_t choice = random_below(g, 4);
    (void)type;
    if (choice < 2 && a.re < 0 && a.re > -80)
        return (number){choice ? logl(-expm1l(a.re)) : log2l(-expm1l(a.re * logl(2))), 0};
    return choice == 2 ? (number){a.re + 20 * random_unit(g), 0} : drawn;
}

/* Mostly one whose difference from the first has an exponential in range. */
static number within_reach_of(generator *g, int type, number x, number drawn)
{
    const long double reach = 0.7L * (FORMATS[type].max_exponent + FORMATS[type].precision);
    return random_below(g, 4) ? (number){x.re + reach * (2 * random_unit(g) - 1), 0} : drawn;
}

/* Mostly a factor that brings the product to where an exponential is neither 1 nor out of reach. */
static number rate_for(generator *g, int type, number x, number drawn)
{
    const long double reach = random_below(g, 2) ? 4 : 1.5L * FORMATS[type].max_exponent;
    return random_below(g, 4) && x.re != 0 ? (number){reach * (2 * random_unit(g) - 1) / x.re, 0}
                                           : drawn;
}

/* Each of these gradients is a positive term, less one that cancels it near a negative x. */
static long double first_term(long double x, long double gate, long double dy)
{
    return x < 0 && x > -2.5L && isfinite(dy) ? fabsl(dy * gate) : 0;
}

static long double silu_term(int type, const number *x)
{
    return (void)type, first_term(x[0].re, 1 / (1 + expl(-x[0].re)), x[1].re);
}

static long double swish_term(int type, const number *x)
{
    return silu_term(type, (number[]){{x[0].re * x[1].re, 0}, x[2]});
}

static long double gelu_term(int type, const number *x)
{
    return (void)type, first_term(x[0].re, erfcl(-x[0].re / sqrtl(2)) / 2, x[1].re);
}

#define EXACT_ONLY(f) .name = #f, .ours = f##_ours, .true_real = f##_real
#define IN_REALS(f) EXACT_ONLY(f), .rough_real = f##_rough
#define IN_BOTH(f) IN_REALS(f), .true_complex = f##_complex, .rough_complex = f##_rough_complex
#define ONE(bound, count) .arity = 1, .real_bound = bound, .points = count
#define TWO(bound) .arity = 2, .real_bound = bound, .points = 1e7, .of_modulus = true
#define SOME(count) .arity = count, .real_bound = 4, .points = 2e6

const function FUNCTIONS[] = {
    {IN_BOTH(sin), ONE(1, 1e8)},
    {IN_BOTH(sinh), ONE(1, 1e8)},
    {IN_BOTH(asin), ONE(1, 1e8)},
    {IN_BOTH(acosh), ONE(1, 1e8)},
    {IN_BOTH(cos), ONE(1, 2e7)},
    {IN_BOTH(tan), ONE(1, 2e7)},
    {IN_BOTH(acos), ONE(1, 2e7)},
    {IN_BOTH(atan), ONE(1, 2e7)},
    {IN_REALS(atan2), TWO(1)},
    {IN_REALS(sinc), ONE(1, 2e7)},
    {IN_REALS(sinpi), ONE(1, 2e7)},
    {IN_REALS(cospi), ONE(1, 2e7)},
    {IN_REALS(tanpi), ONE(1, 2e7)},
    {IN_BOTH(cosh), ONE(1, 2e7)},
    {IN_BOTH(tanh), ONE(1, 2e7)},
    {IN_BOTH(asinh), ONE(1, 2e7)},
    {IN_BOTH(atanh), ONE(1, 2e7)},
    {IN_BOTH(exp), ONE(1, 2e7)},
    {IN_BOTH(exp2), ONE(1, 2e7)},
    {IN_BOTH(expm1), ONE(1, 2e7), .least_size = versine_term},
    {IN_REALS(exp10), ONE(1, 2e7)},
    {IN_BOTH(log), ONE(1, 2e7)},
    {IN_BOTH(log2), ONE(1, 2e7)},
    {IN_BOTH(log10), ONE(1, 2e7)},
    {IN_BOTH(log1p), ONE(1, 2e7)},
    {IN_REALS(logaddexp), TWO(1), .least_size = larger_term, .second_for = partner_for},
    {IN_REALS(logaddexp2), TWO(1), .least_size = larger_term, .second_for = partner_for},
    {IN_REALS(xlogy), TWO(1)},
    {IN_REALS(xlog1py), TWO(1)},
    {IN_BOTH(sqrt), ONE(0.5, 2e7)},
    {IN_BOTH(rsqrt), ONE(1, 2e7)},
    {IN_REALS(cbrt), ONE(1, 2e7)},
    {IN_REALS(hypot), TWO(1), .second_for = comparable_with},
    {IN_BOTH(pow), TWO(1), .second_for = exponent_for},
    {IN_REALS(erf), ONE(4, 2e7)},
    {IN_REALS(erfc), ONE(4, 2e7)},
    {IN_REALS(erfcx), ONE(4, 1e7)},
    {IN_REALS(ndtr), ONE(4, 1e7)},
    {IN_REALS(log_ndtr), ONE(4, 1e7)},
    {IN_REALS(gamma), ONE(4, 1e7)},
    {IN_REALS(ndtri), ONE(4, 4e6)},
    {IN_REALS(lgamma), ONE(4, 2e7), .least_size = one_if_negative},
    {EXACT_ONLY(digamma), ONE(4, 1e5), .least_size = one_if_negative},
    {EXACT_ONLY(fresnel_sin), ONE(4, 1e5)},
    {EXACT_ONLY(fresnel_cos), ONE(4, 1e5)},
    {IN_BOTH(atan_grad), .arity = 2, .real_bound = 2, .points = 1e8, .of_modulus = true},
    {IN_REALS(asin_grad), TWO(2)},
    {IN_REALS(acos_grad), TWO(2)},
    {IN_REALS(tanh_grad), TWO(2)},
    {IN_REALS(asinh_grad), TWO(2)},
    {IN_REALS(acosh_grad), TWO(2)},
    {IN_REALS(sqrt_grad), TWO(2)},
    {IN_REALS(rsqrt_grad), TWO(2)},
    {IN_REALS(inv_grad), TWO(2)},
    {IN_REALS(div_slope), TWO(2)},
    {IN_REALS(pow_slope), TWO(2), .second_for = exponent_for},
    {IN_REALS(tanh_slope), ONE(4, 2e7)},
    {EXACT_ONLY(sinc_slope), ONE(4, 4e6), .least_size = sinc_term},
    {EXACT_ONLY(ndtri_slope), ONE(4, 1e6)},
    {EXACT_ONLY(erfcx_slope), ONE(4, 2e5)},
    {EXACT_ONLY(log_ndtr_slope), ONE(4, 2e5)},
    {EXACT_ONLY(gamma_slope), ONE(4, 1e5), .least_size = gamma_term},
    {EXACT_ONLY(trigamma), ONE(4, 1e6)},
    {IN_BOTH(mul), TWO(0.5)},
    {IN_BOTH(div), TWO(0.5)},
    {IN_REALS(exp_diff), TWO(1), .second_for = within_reach_of},
    {EXACT_ONLY(erfinv), ONE(4, 1e6)},
    {EXACT_ONLY(leaky_relu), .arity = 2, .real_bound = 0.5, .points = 2e6},
    {EXACT_ONLY(sigmoid), ONE(4, 2e6), .true_complex = sigmoid_complex,
     .rough_complex = sigmoid_rough_complex, .of_modulus = true},
    {EXACT_ONLY(log_sigmoid), ONE(4, 2e6)},
    {EXACT_ONLY(logit), ONE(4, 2e6)},
    {EXACT_ONLY(softplus), SOME(3), .second_for = rate_for},
    {EXACT_ONLY(silu), ONE(4, 2e6)},
    {EXACT_ONLY(swish), SOME(2), .second_for = rate_for},
    {EXACT_ONLY(gelu), ONE(4, 2e6)},
    {EXACT_ONLY(gelu_tanh), ONE(4, 2e6)},
    {EXACT_ONLY(mish), ONE(4, 2e6)},
    {EXACT_ONLY(elu), SOME(4), .second_for = rate_for, .skipped = 2},
    {EXACT_ONLY(hardsigmoid), ONE(4, 2e6)},
    {EXACT_ONLY(hardswish), ONE(4, 2e6)},
    {EXACT_ONLY(sigmoid_grad), TWO(2)},
    {EXACT_ONLY(sigmoid_input_grad), SOME(2)},
    {EXACT_ONLY(log_sigmoid_grad), SOME(2)},
    {EXACT_ONLY(logit_grad), TWO(2)},
    {EXACT_ONLY(softplus_grad), SOME(4), .second_for = rate_for},
    {EXACT_ONLY(silu_grad), SOME(2), .least_size = silu_term},
    {EXACT_ONLY(swish_grad), SOME(3), .least_size = swish_term, .second_for = rate_for},
    {EXACT_ONLY(gelu_grad), SOME(2), .least_size = gelu_term},
    {EXACT_ONLY(gelu_tanh_grad), SOME(2), .least_size = gelu_term},
    {EXACT_ONLY(mish_grad), SOME(2), .least_size = silu_term},
    {EXACT_ONLY(elu_grad), SOME(4), .second_for = rate_for, .skipped = 1},
    {EXACT_ONLY(softsign), ONE(4, 2e6)},
    {EXACT_ONLY(erfinv_slope), ONE(4, 1e6)},
};
const size_t FUNCTION_COUNT = COUNT(FUNCTIONS);
