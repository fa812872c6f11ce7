/* Dtypes, elements and random numbers for the tests, written without the library's help. */
#ifndef TESTS_NUMBERS_H
#define TESTS_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "acl/acl.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef enum { KIND_BOOL, KIND_UNSIGNED, KIND_SIGNED, KIND_REAL, KIND_COMPLEX } kind;

typedef struct {
    const char *name;
    aclDataType acl;
    kind kind;
    int size;
    int precision, max_exponent; /* of a float or its parts: all lie below 2^max_exponent */
} format;

enum {
    T_BOOL,
    T_U8,
    T_I8,
    T_U16,
    T_I16,
    T_U32,
    T_I32,
    T_U64,
    T_I64,
    T_F16,
    T_BF16,
    T_F32,
    T_F64,
    T_C64,
    T_C128,
    TYPES
};
extern const format FORMATS[TYPES];

/* Holds any element exactly. */
typedef struct {
    long double re, im;
} number;

number get(int type, const void *array, size_t index);
/* Rounds once; integers wrap, and must be given as whole numbers below 2^64. */
void put(int type, void *array, size_t index, number value);
long double two_to(int exponent); /* ldexpl is slow */
long double rounded_to(int type, long double x);
long double ulp_at(int type, long double x);

/* Bit for bit, except that all NaNs are alike. */
bool same_element(int type, const void *a, const void *b);
/* The index of the first pair that differs, or count. */
size_t first_difference(int type, const void *a, const void *b, size_t count);

typedef struct {
    uint64_t state;
} generator;

uint64_t random_bits(generator *g);
int64_t random_below(generator *g, int64_t bound);
double random_unit(generator *g); /* in [0, 1) */
/* A mixture of small values, special values and arbitrary bits. */
void fill_randomly(generator *g, int type, void *array, size_t count);

/* Zeroed; ends the program if there is no memory. */
void *allocate(size_t size);

#endif
