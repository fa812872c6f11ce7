/* What each entry point should give for one element, from C's own arithmetic. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "support/entries.h"
#include "support/numbers.h"

/* The dtype of the computation, from those of the parameters; -1 if there is none. */
int computing_type(const entry *e, const int *types, int out);

number converted(number x, int from, int to);

typedef struct {
    number value;
    double tolerance; /* absolute; 0 asks for the same bits, and a negative one for nothing */
} expectation;

/* given and types hold every parameter that is read, by its place. The value is of dtype `out`. */
expectation expected_of(const entry *e, const number *given, const int *types, int out);

#endif
