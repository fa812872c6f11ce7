/* The custom allocator interface is not part of Lanewise. This header exists because programs
 * include it. */
#ifndef LANEWISE_ACL_ACL_RT_ALLOCATOR_H
#define LANEWISE_ACL_ACL_RT_ALLOCATOR_H

#endif
