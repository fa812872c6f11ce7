/* A step for each row of ops.def that has an integer variant. The build preprocesses this once for
 * each integer type. */
#include "math/macros.h"
#define UNIT LW_JOIN(lanes_, INTEGER)

namespace UNIT
{
#include "math/integers.h"

INLINE integer until_zero(looping s, looping (*turn)(looping, bool))
{
    while (s.counter)
        s = turn(s, false);
    return (integer)s.result;
}
} // namespace UNIT

/* No operand counts as small, since a GPU may be far slower at f64 than at integer division. */
#define STEP_ALL(Name, name) STEP(Name, UNIT::name##_integer(as_number(in)...))
#define STEP_DIVIDING(Name, name) STEP(Name, UNIT::name##_integer(in..., false))
#define STEP_LOOPED(Name, name) \
    STEP(Name, UNIT::until_zero(UNIT::name##_start(in...), UNIT::name##_turn))
#define STEP_BOOL STEP_ALL
#define STEP_NO(Name, name)
#define STEP(Name, value)                                                          \
    struct LW_JOIN(Name##_, INTEGER) {                                             \
        template <class Out, class... In> INLINE Out of(as<Out>, care &, In... in) \
        {                                                                          \
            return (Out)value;                                                     \
        }                                                                          \
    };

#define LW_OP(Name, name, parameters, rule, real, complex, variant, ...) STEP_##variant(Name, name)
#include "math/ops.def"
