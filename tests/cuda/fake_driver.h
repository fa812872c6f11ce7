/* The controls of the stand-in for the CUDA driver. */
#ifndef TESTS_FAKE_DRIVER_H
#define TESTS_FAKE_DRIVER_H

#include <stdbool.h>

/* Call number `turn` from now, counting from 0, gives `result`. With a name, only those calls count.
 * Names are the symbols', as in cuMemAlloc_v2. */
void fake_fail(const char *name, int turn, int result);
bool fake_failure_is_due(void);
int fake_calls(const char *name);
/* Blocks of memory, streams and events. */
int fake_objects(void);
int fake_pending_work(void);
/* While this is set, no query finds pending work done. */
void fake_stall(bool on);

#endif
