/* The solos by number, and what their settings mean. */
#ifndef LW_PLAN_SOLOS_H
#define LW_PLAN_SOLOS_H

#include "plan/plan.h"

typedef enum {
#define LW_SOLO_KIND(Name, name) LW_SOLO_##Name,
#include "plan/solos.def"
    LW_SOLO_KINDS
} lw_solo_kind;

enum {
    LW_SCATTER_ADDS, /* the source, of i64 or f64, is added to the target */
    LW_SCATTER_SKIPS /* an index of -1 is no error, and its item is left out */
};

/* solos.c */
extern const char *const LW_SOLO_NAMES[LW_SOLO_KINDS];

/* The operand of a solo's result, or NULL if nothing needs that one. */
const lw_operand *lw_result_of_solo(const lw_plan *plan, int result);

/* A solo does the same work for each *instance*, which is one index of the axes that are not its own. */
int64_t lw_count_instances(const lw_plan *plan);
char *lw_instance_of(const lw_plan *plan, const lw_operand *operand, int64_t instance);

#endif
