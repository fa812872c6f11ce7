/* The instruction sets that this machine can run, found without the library's help. A request for
 * one that it lacks is met with a narrower one, which a test would then compare with itself. */
#ifndef TESTS_ISAS_H
#define TESTS_ISAS_H

#include "support/numbers.h"

/* Number 0 is "scalar", and the last is the widest. */
int isa_count(void);
const char *isa_name(int number);

/* Each ends the program if the library does not then use that set. */
void use_isa(int number);
void use_widest_isa(void);
void use_any_isa(generator *g);

/* Says on stderr which sets are compared here, and which are not. */
void announce_isas(void);

#endif
