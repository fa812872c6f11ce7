/* The mark of an exported operator. */
#ifndef LANEWISE_ACLNNOP_ACLNN_UTIL_H
#define LANEWISE_ACLNNOP_ACLNN_UTIL_H

#define ACLNN_API __attribute__((visibility("default")))

#endif
