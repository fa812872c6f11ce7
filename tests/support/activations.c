#include "support/activations.h"

#include <math.h>
#include <stdbool.h>

#define N MPFR_RNDN
#define TEMPORARY(name) MPFR_DECL_INIT(name, 160)

/* No factor brings e^-LIMIT back into a dtype's range, yet MPFR holds it. So an exponent stops
 * there, and an infinite one counts as huge. */
enum { LIMIT = 6000 };

static void held_within(mpfr_t y, mpfr_t x, long limit)
{
    mpfr_set(y, x, N);
    if (!mpfr_nan_p(x) && mpfr_cmpabs_ui(x, (unsigned long)limit) > 0)
        mpfr_set_si(y, mpfr_sgn(x) * limit, N);
}

static void exp_of(mpfr_t y, mpfr_t u)
{
    held_within(y, u, LIMIT);
    mpfr_exp(y, y, N);
}

static void sigmoid_of(mpfr_t y, mpfr_t u)
{
    mpfr_neg(y, u, N);
    exp_of(y, y);
    mpfr_add_ui(y, y, 1, N);
    mpfr_ui_div(y, 1, y, N);
}

static void softplus_of(mpfr_t y, mpfr_t u)
{
    if (!mpfr_nan_p(u) && mpfr_cmp_ui(u, LIMIT) > 0) {
        mpfr_set(y, u, N);
        return;
    }
    exp_of(y, u);
    mpfr_log1p(y, y, N);
}

/* y times x, where y vanishes like e^u. */
static void times_input(mpfr_t y, mpfr_t x, mpfr_t u)
{
    const bool limit = mpfr_inf_p(u) && mpfr_sgn(u) < 0;
    limit ? mpfr_mul_si(y, y, mpfr_sgn(x), N) : mpfr_mul(y, y, x, N);
}

static void gated(mpfr_t y, mpfr_t x, mpfr_t u)
{
    sigmoid_of(y, u);
    times_input(y, x, u);
}

/* dy s (1 + v (1 - s)), for s = sigmoid(u) and v = x du/dx. */
static void gated_grad(mpfr_t y, mpfr_t u, mpfr_t v, mpfr_t dy)
{
    TEMPORARY(t);
    mpfr_neg(t, u, N);
    sigmoid_of(t, t);
    held_within(y, v, 3L * LIMIT);
    mpfr_mul(t, t, y, N);
    mpfr_add_ui(t, t, 1, N);
    sigmoid_of(y, u);
    mpfr_mul(y, y, t, N);
    mpfr_mul(y, y, dy, N);
}

void sigmoid_real(mpfr_t y, mpfr_t *x) { sigmoid_of(y, x[0]); }
void silu_real(mpfr_t y, mpfr_t *x) { gated(y, x[0], x[0]); }
void silu_grad_real(mpfr_t y, mpfr_t *x) { gated_grad(y, x[0], x[0], x[1]); }

void swish_real(mpfr_t y, mpfr_t *x)
{
    TEMPORARY(u);
    mpfr_mul(u, x[0], x[1], N);
    gated(y, x[0], u);
}

void swish_grad_real(mpfr_t y, mpfr_t *x)
{
    TEMPORARY(u);
    mpfr_mul(u, x[0], x[1], N);
    gated_grad(y, u, u, x[2]);
}

void sigmoid_input_grad_real(mpfr_t y, mpfr_t *x)
{
    TEMPORARY(s);
    sigmoid_of(s, x[0]);
    log_sigmoid_grad_real(y, x);
    mpfr_mul(y, y, s, N);
}

void log_sigmoid_real(mpfr_t y, mpfr_t *x)
{
    mpfr_neg(y, x[0], N);
    softplus_of(y, y);
    mpfr_neg(y, y, N);
}

void log_sigmoid_grad_real(mpfr_t y, mpfr_t *x)
{
    mpfr_neg(y, x[0], N);
    sigmoid_of(y, y);
    mpfr_mul(y, y, x[1], N);
}

static void times_complement(mpfr_t y, mpfr_t x)
{
    mpfr_ui_sub(y, 1, x, N);
    mpfr_mul(y, y, x, N);
}

void sigmoid_grad_real(mpfr_t y, mpfr_t *x)
{
    times_complement(y, x[0]);
    mpfr_mul(y, y, x[1], N);
}

void logit_real(mpfr_t y, mpfr_t *x)
{
    mpfr_ui_sub(y, 1, x[0], N);
    mpfr_div(y, x[0], y, N);
    if (mpfr_sgn(y) < 0)
        mpfr_set_nan(y);
    mpfr_log(y, y, N);
}

void logit_grad_real(mpfr_t y, mpfr_t *x)
{
    times_complement(y, x[0]);
    mpfr_div(y, x[1], y, N);
}

/* The product is rounded to the working precision. */
static bool is_past_threshold(mpfr_t *x)
{
    const double a = mpfr_get_d(x[0], N), beta = mpfr_get_d(x[1], N);
    const double product = mpfr_get_prec(x[0]) == 24 ? (float)a * (float)beta : a * beta;
    return product > mpfr_get_d(x[2], N);
}

void softplus_real(mpfr_t y, mpfr_t *x)
{
    mpfr_mul(y, x[0], x[1], N);
    if (is_past_threshold(x) || (mpfr_inf_p(y) && mpfr_sgn(y) > 0)) {
        mpfr_set(y, x[0], N);
        return;
    }
    softplus_of(y, y);
    mpfr_div(y, y, x[1], N);
}

void softplus_grad_real(mpfr_t y, mpfr_t *x)
{
    mpfr_mul(y, x[0], x[1], N);
    sigmoid_of(y, y);
    is_past_threshold(x) ? mpfr_set(y, x[3], N) : mpfr_mul(y, y, x[3], N);
}

void mish_real(mpfr_t y, mpfr_t *x)
{
    softplus_of(y, x[0]);
    mpfr_tanh(y, y, N);
    times_input(y, x[0], x[0]);
}

/* dy (tanh p + x sigmoid(x) / cosh(p)^2), for p = softplus x. */
void mish_grad_real(mpfr_t y, mpfr_t *x)
{
    TEMPORARY(a);
    TEMPORARY(p);
    TEMPORARY(t);
    held_within(a, x[0], LIMIT);
    softplus_of(p, a);
    sigmoid_of(t, a);
    mpfr_mul(t, t, a, N);
    mpfr_sech(y, p, N);
    mpfr_sqr(y, y, N);
    mpfr_tanh(p, p, N);
    mpfr_fma(y, y, t, p, N);
    mpfr_mul(y, y, x[1], N);
}

/* MPFR's erfc is very slow for a large negative argument, and for a tiny one. */
static void normal_below(mpfr_t y, mpfr_t x)
{
    TEMPORARY(t);
    mpfr_sqrt_ui(t, 2, N);
    mpfr_div(t, x, t, N);
    held_within(t, t, 80);
    mpfr_neg(t, t, N);
    if (mpfr_nan_p(t) || mpfr_cmp_ui(t, 3) > 0) {
        mpfr_erfc(y, t, N);
    } else {
        mpfr_erf(t, t, N);
        mpfr_ui_sub(y, 1, t, N);
    }
    mpfr_div_2ui(y, y, 1, N);
}

void gelu_real(mpfr_t y, mpfr_t *x)
{
    normal_below(y, x[0]);
    times_input(y, x[0], x[0]);
}

void gelu_grad_real(mpfr_t y, mpfr_t *x)
{
    TEMPORARY(a);
    TEMPORARY(density);
    held_within(a, x[0], 100);
    mpfr_sqr(density, a, N);
    mpfr_neg(density, density, N);
    mpfr_exp(density, density, N);
    mpfr_const_pi(y, N);
    mpfr_div(density, density, y, N);
    mpfr_div_2ui(density, density, 1, N);
    mpfr_sqrt(density, density, N);
    normal_below(y, a);
    mpfr_fma(y, a, density, y, N);
    mpfr_mul(y, y, x[1], N);
}

/* sqrt(8 / pi) (x + 0.044715 count x^3) */
static void gelu_cubic(mpfr_t y, mpfr_t x, unsigned long count)
{
    TEMPORARY(t);
    mpfr_sqr(y, x, N);
    mpfr_mul_ui(y, y, 44715 * count, N);
    mpfr_div_ui(y, y, 1000000, N);
    mpfr_fma(y, y, x, x, N);
    mpfr_const_pi(t, N);
    mpfr_ui_div(t, 8, t, N);
    mpfr_sqrt(t, t, N);
    mpfr_mul(y, y, t, N);
}

void gelu_tanh_real(mpfr_t y, mpfr_t *x)
{
    TEMPORARY(u);
    gelu_cubic(u, x[0], 1);
    gated(y, x[0], u);
}

void gelu_tanh_grad_real(mpfr_t y, mpfr_t *x)
{
    TEMPORARY(u);
    TEMPORARY(v);
    gelu_cubic(u, x[0], 1);
    gelu_cubic(v, x[0], 3);
    gated_grad(y, u, v, x[1]);
}

static bool is_positive(mpfr_t x) { return !mpfr_nan_p(x) && mpfr_sgn(x) > 0; }

void leaky_relu_real(mpfr_t y, mpfr_t *x)
{
    is_positive(x[0]) ? mpfr_set(y, x[0], N) : mpfr_mul(y, x[0], x[1], N);
}

void elu_real(mpfr_t y, mpfr_t *x)
{
    mpfr_mul(y, x[0], x[3], N);
    held_within(y, y, LIMIT);
    mpfr_expm1(y, y, N);
    is_positive(x[0]) ? mpfr_mul(y, x[0], x[2], N) : mpfr_mul(y, y, x[1], N);
}

void elu_grad_real(mpfr_t y, mpfr_t *x)
{
    mpfr_mul(y, x[0], x[2], N);
    exp_of(y, y);
    for (int a = 1; a < 4; a++)
        mpfr_mul(y, y, x[a], N);
}

void softsign_real(mpfr_t y, mpfr_t *x)
{
    mpfr_abs(y, x[0], N);
    mpfr_add_ui(y, y, 1, N);
    mpfr_div(y, x[0], y, N);
}

void hardsigmoid_real(mpfr_t y, mpfr_t *x)
{
    held_within(y, x[0], 3);
    mpfr_add_ui(y, y, 3, N);
    mpfr_div_ui(y, y, 6, N);
}

void hardswish_real(mpfr_t y, mpfr_t *x)
{
    hardsigmoid_real(y, x);
    times_input(y, x[0], x[0]);
}

/* Newton's method from 0, which climbs to the root since erf is concave there. */
void erfinv_real(mpfr_t y, mpfr_t *x)
{
    const double a = fabs(mpfr_get_d(x[0], N));
    if (!(a < 1)) {
        mpfr_set_d(y, a == 1 ? mpfr_sgn(x[0]) * INFINITY : NAN, N);
        return;
    }
    long double rough = 0, step = 1;
    while (step > 0x1p-30L * rough) {
        step =
            (a < 0.5 ? a - erfl(rough) : erfcl(rough) - (1 - a)) * expl(rough * rough) / M_2_SQRTPI;
        rough += step;
    }
    TEMPORARY(miss);
    mpfr_set_ld(y, rough, N);
    mpfr_erf(miss, y, N);
    mpfr_d_sub(miss, a, miss, N);
    mpfr_mul_d(miss, miss, exp((double)(rough * rough)) / M_2_SQRTPI, N);
    mpfr_add(y, y, miss, N);
    mpfr_copysign(y, y, x[0], N);
}

/* sqrt(pi) e^(y^2) / 2 */
void erfinv_slope_real(mpfr_t y, mpfr_t *x)
{
    TEMPORARY(root);
    mpfr_const_pi(root, N);
    mpfr_sqrt(root, root, N);
    erfinv_real(y, x);
    mpfr_sqr(y, y, N);
    mpfr_exp(y, y, N);
    mpfr_mul(y, y, root, N);
    mpfr_div_2ui(y, y, 1, N);
}

/* From its parts, since MPC is slow on a huge number. With E = e^-Re(z), the divisor is
 * (1 + E cos b) - i E sin b. */
void sigmoid_complex(mpc_t y, mpc_t *x)
{
    MPFR_DECL_INIT(e, 300);
    MPFR_DECL_INIT(re, 300);
    MPFR_DECL_INIT(im, 300);
    mpfr_neg(e, mpc_realref(x[0]), N);
    exp_of(e, e);
    mpfr_sin_cos(im, re, mpc_imagref(x[0]), N);
    mpfr_mul(im, im, e, N);
    mpfr_mul(re, re, e, N);
    mpfr_add_ui(re, re, 1, N);
    mpfr_fmma(e, re, re, im, im, N);
    mpfr_div(mpc_realref(y), re, e, N);
    mpfr_div(mpc_imagref(y), im, e, N);
}

long double complex sigmoid_rough_complex(const long double complex *x)
{
    const long double a = creall(x[0]), b = cimagl(x[0]);
    if (isinf(a))
        return a > 0;
    if (b == 0)
        return __builtin_complex(1 / (1 + expl(-a)), b);
    const long double held = fabsl(a) > LIMIT ? copysignl(LIMIT, a) : a;
    const long double sine = sinhl(held / 2), cosine = cosl(b / 2);
    const long double divisor = 4 * (sine * sine + cosine * cosine);
    return __builtin_complex((expm1l(held) + 2 * cosine * cosine) / divisor, sinl(b) / divisor);
}
