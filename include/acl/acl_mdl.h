/* The model interface is not part of Lanewise. This header exists because programs include it. */
#ifndef LANEWISE_ACL_ACL_MDL_H
#define LANEWISE_ACL_ACL_MDL_H

#endif
