/* Every function that ops.def names. */
#ifndef LW_MATH_ALL_H
#define LW_MATH_ALL_H

#include "math/acosh.h"
#include "math/arithmetic.h"
#include "math/asin.h"
#include "math/asinh.h"
#include "math/atan.h"
#include "math/atan_grad.h"
#include "math/compare.h"
#include "math/complex.h"
#include "math/cos.h"
#include "math/division.h"
#include "math/erf.h"
#include "math/exp.h"
#include "math/fresnel.h"
#include "math/gamma.h"
#include "math/gelu.h"
#include "math/gradients.h"
#include "math/log.h"
#include "math/logaddexp.h"
#include "math/pow.h"
#include "math/rectifiers.h"
#include "math/select.h"
#include "math/sigmoid.h"
#include "math/sin.h"
#include "math/sinh.h"
#include "math/softplus.h"
#include "math/sqrt.h"
#include "math/tan.h"

#endif
