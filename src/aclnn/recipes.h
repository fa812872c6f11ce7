/* The entry points that are more than one operation on their arguments. Each recipe makes any checks
 * of its own, records the result, and returns its node. Parameters go by their place in the row. */
#ifndef LW_ACLNN_RECIPES_H
#define LW_ACLNN_RECIPES_H

#include "aclnn/entry.h"

int lw_add_scaled(lw_call *call);
int lw_subtract_scaled(lw_call *call);
int lw_subtract_reversed(lw_call *call);
int lw_scale_and_add(lw_call *call);
int lw_divide_in_kind(lw_call *call);
int lw_divide_truncating(lw_call *call);
int lw_divide_by_mode(lw_call *call);
int lw_floor_divide(lw_call *call);
int lw_wide_remainder(lw_call *call);
int lw_remainder_of_scalar(lw_call *call);
int lw_common_divisor(lw_call *call);
int lw_power(lw_call *call);
int lw_inverse_erf(lw_call *call);
int lw_softsign(lw_call *call);
int lw_angle(lw_call *call);
int lw_round_decimals(lw_call *call);
int lw_masked_scale(lw_call *call);
int lw_is_close(lw_call *call);
int lw_approximately_equal(lw_call *call);
int lw_is_positive_infinity(lw_call *call);
int lw_is_negative_infinity(lw_call *call);
int lw_logical_xor(lw_call *call);
int lw_choose(lw_call *call);
int lw_choose_by_last(lw_call *call);
int lw_masked_fill(lw_call *call);
int lw_clamp_between(lw_call *call);
int lw_clamp_above(lw_call *call);
int lw_clamp_below(lw_call *call);
int lw_hardtanh(lw_call *call);
int lw_first_value(lw_call *call);
int lw_cast_to_named(lw_call *call);
int lw_cast_listed_pair(lw_call *call);
int lw_copy_source(lw_call *call);
int lw_fill_with(lw_call *call);
int lw_zeros(lw_call *call);
int lw_ones(lw_call *call);

/* Gives a value of one element the shape [], so that it fits any output. */
int lw_without_axes(const lw_call *call, int node);

#endif
