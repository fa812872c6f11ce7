/* Between the library's dtypes and ACL's, which are more. */
#ifndef LW_RUNTIME_ACL_DTYPE_H
#define LW_RUNTIME_ACL_DTYPE_H

#include "acl/acl_base.h"
#include "plan/text.h"

lw_dtype lw_dtype_from_acl(aclDataType type); /* LW_NO_DTYPE for those that no operator takes */
aclDataType lw_dtype_to_acl(lw_dtype type);
lw_text lw_acl_dtype_text(aclDataType type);

#endif
