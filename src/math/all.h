/* Every function that ops.def names. */
#ifndef LW_MATH_ALL_H
#define LW_MATH_ALL_H

#include "math/acosh.h"
#include "math/arithmetic.h"
#include "math/asin.h"
#include "math/atan_grad.h"
#include "math/compare.h"
#include "math/complex.h"
#include "math/division.h"
#include "math/select.h"
#include "math/sin.h"
#include "math/sinh.h"

#endif
