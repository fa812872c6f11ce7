/* Counts the allocations and thread starts of a test that is linked with the library's objects, and
 * makes one of them fail. */
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include <stdatomic.h>

extern atomic_long allocations, bytes_allocated;
extern atomic_long failing_allocation; /* its number, as `allocations` counts; -1 for none */

#endif
