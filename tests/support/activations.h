/* The activations and their gradients in MPFR, for the table in functions.c. */
#ifndef TESTS_ACTIVATIONS_H
#define TESTS_ACTIVATIONS_H

#include <complex.h>
#include <mpc.h>

typedef void definition(mpfr_t y, mpfr_t *x);
definition sigmoid_real, log_sigmoid_real, logit_real, silu_real, gelu_real, gelu_tanh_real,
    mish_real, hardsigmoid_real, hardswish_real, erfinv_real, erfinv_slope_real, softsign_real,
    leaky_relu_real, swish_real, softplus_real, elu_real, sigmoid_grad_real,
    sigmoid_input_grad_real, log_sigmoid_grad_real, logit_grad_real, silu_grad_real, gelu_grad_real,
    gelu_tanh_grad_real, mish_grad_real, swish_grad_real, softplus_grad_real, elu_grad_real;

void sigmoid_complex(mpc_t y, mpc_t *x);
long double complex sigmoid_rough_complex(const long double complex *x);

#endif
