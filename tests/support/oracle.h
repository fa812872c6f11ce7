/* The inexact functions: their true values, their bounds, and where they are hard. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include <complex.h>
#include <mpc.h>

#include "lanewise/l0.h"
#include "support/numbers.h"

enum { MOST_ARGUMENTS = 4 };

/* Arguments come as arrays of `arity`. */
typedef struct {
    const char *name;
    int arity;
    double real_bound; /* in ULP, for f32 and f64 */
    bool of_modulus;   /* a complex error counts in ULP of the modulus, not of each part */
    lwValue (*ours)(const lwValue *x);

    /* MPFR and MPC decide. The C library's long double functions, where there are any, only say where
     * it is worth asking. */
    void (*true_real)(mpfr_t y, mpfr_t *x);
    void (*true_complex)(mpc_t y, mpc_t *x); /* NULL if there is no complex form */
    long double (*rough_real)(const long double *x);
    long double complex (*rough_complex)(const long double complex *x);

    double points; /* in a sweep that cannot take all; a complex one takes a tenth */
    /* Where the error is absolute: the ULP is that of this at least. May be NULL. */
    long double (*least_size)(int type, const number *x);
    /* A second argument that suits the first better than the one drawn. May be NULL. */
    number (*second_for)(generator *g, int type, number first, number drawn);
    int skipped; /* arguments that stand between the first and that one */
} function;

static inline bool takes(const function *f, int type) { return type < T_C64 || f->true_complex; }

extern const function FUNCTIONS[];
extern const size_t FUNCTION_COUNT;
const function *function_named(const char *name); /* or NULL */

/* The promised bound. Where that is "correctly rounded", error_of() gives 0.5 only for that. */
double bound_for(const function *f, int type);

/* Runs the library on dense arrays of one dtype; ends the program if it fails. */
void evaluate(const function *f, int type, const void *const *x, void *y, size_t count);

/* In ULP of the true value. Infinite for a wrong NaN, infinity or sign of zero. */
double error_of(const function *f, int type, const number *x, number y);
/* The same to within about 0.01, and a hundred times faster where the C library has the function. */
double rough_error_of(const function *f, int type, const number *x, number y);

/* Arguments aimed at the hard places. */
void fill_aimed(generator *g, const function *f, int type, void *const *x, size_t count);

#endif
