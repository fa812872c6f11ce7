/* What is made of joins. Like views, these copy nothing; see write.c. */
#ifndef LW_L0_JOINS_H
#define LW_L0_JOINS_H

#include "l0/views.h"

/* Joins any number of values along an axis, as a balanced tree. It starts as {.axis = that}. */
typedef struct {
    int axis, count;
    int trees[31]; /* one of 2^i values for each bit i of the count */
} lw_joiner;
void lw_append(aclOpExecutor *e, lw_joiner *joiner, int node);
int lw_joined(aclOpExecutor *e, const lw_joiner *joiner); /* LW_NONE if there are none */

/* The elements move so many places along the axis, and those that leave it come in at its start. */
int lw_roll(aclOpExecutor *e, int node, int axis, int64_t places);
/* The whole, with the part in place of its elements from these indices on. They have one dtype and rank. */
int lw_replace(aclOpExecutor *e, int whole, int part, const int64_t *starts);

#endif
