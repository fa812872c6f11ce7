/* The graph engine is not part of Lanewise. This header exists because programs include it. */
#ifndef LANEWISE_ACL_ERROR_CODES_GE_ERROR_CODES_H
#define LANEWISE_ACL_ERROR_CODES_GE_ERROR_CODES_H

#endif
