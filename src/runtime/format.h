/* The formats of a tensor. */
#ifndef LW_RUNTIME_FORMAT_H
#define LW_RUNTIME_FORMAT_H

#include "runtime/acl_dtype.h"

/* Whether it is a layout of its own, and not just a label for the axes. */
bool lw_is_blocked(aclFormat format);

/* "ND", "FRACTAL_NZ" or "99 (unknown)". */
lw_text lw_acl_format_text(aclFormat format);

#endif
