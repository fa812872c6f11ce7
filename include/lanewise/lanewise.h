/* What Lanewise adds to the ACLNN interface. */
#ifndef LANEWISE_LANEWISE_H
#define LANEWISE_LANEWISE_H

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Limits one call to count threads, 1 to 1024; 0 restores the default. Like LANEWISE_THREADS. */
ACL_FUNC_VISIBILITY aclError lwSetThreads(int32_t count);

/** The most threads that one call uses, or 0 if the settings in the environment are bad. */
ACL_FUNC_VISIBILITY int32_t lwGetThreads(void);

/** Uses no wider instruction set than "scalar", "neon", "avx2" or "avx512". Like LANEWISE_ISA. */
ACL_FUNC_VISIBILITY aclError lwSetIsa(const char *name);

/** The instruction set in use, or NULL if the settings in the environment are bad. */
ACL_FUNC_VISIBILITY const char *lwGetIsa(void);

#ifdef __cplusplus
}
#endif

#endif
