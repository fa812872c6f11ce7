/* Functions that MPFR, MPC or the C library lack, from those that they have. */
#ifndef TESTS_DEFINITIONS_H
#define TESTS_DEFINITIONS_H

#include <complex.h>
#include <mpc.h>

void ndtr_of(mpfr_t y, mpfr_t x);
void log_ndtr_of(mpfr_t y, mpfr_t x);
void log_ndtr_slope_of(mpfr_t y, mpfr_t x);
void erfcx_of(mpfr_t y, mpfr_t x);
void erfcx_slope_of(mpfr_t y, mpfr_t x);
void gamma_slope_of(mpfr_t y, mpfr_t x);
void exp2_of(mpc_t w, mpc_t z);
void expm1_of(mpc_t w, mpc_t z);
void log1p_of(mpc_t w, mpc_t z);

long double rough_sinpi(long double x);
long double rough_cospi(long double x);
long double rough_ndtr(long double x);
long double rough_log_ndtr(long double x);
long double rough_erfcx(long double x);
long double complex rough_exp2(long double complex z);
long double complex rough_expm1(long double complex z);
long double complex rough_log1p(long double complex z);

#endif
