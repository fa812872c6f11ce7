/* What every operator header needs. */
#ifndef LANEWISE_ACLNN_ACLNN_BASE_H
#define LANEWISE_ACLNN_ACLNN_BASE_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A lighter aclInit() and aclFinalize(). Both pairs may be used, and repeated. */
ACL_FUNC_VISIBILITY aclnnStatus aclnnInit(const char *configPath);
ACL_FUNC_VISIBILITY aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif

#endif
