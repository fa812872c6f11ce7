/* Every function that ops.def names. */
#ifndef LW_MATH_ALL_H
#define LW_MATH_ALL_H

#include "math/acosh.h"
#include "math/asin.h"
#include "math/atan_grad.h"
#include "math/sin.h"
#include "math/sinh.h"

#endif
