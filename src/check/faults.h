/* The host's own accesses to memory that is not its to touch. */
#ifndef LW_CHECK_FAULTS_H
#define LW_CHECK_FAULTS_H

void lw_catch_faults(void);

#endif
