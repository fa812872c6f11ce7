/* Finding the indices of a dense row's first elements in a stable order. */
#ifndef LW_CPU_RANKING_H
#define LW_CPU_RANKING_H

#include "cpu/sorter.h"

typedef struct {
    const lw_sorter *sorter;
    lw_order order;
    const char *elements;
    int64_t count, wanted; /* at least 1 */
    uint64_t *indices;     /* the result, in lw_room_to_rank bytes that are all worked in */
    bool shared;           /* all the threads may work on this one row */
} lw_ranking;

static inline const lw_keyer *lw_keyer_for(const lw_ranking *r)
{
    return r->order.size == 8 ? r->sorter->wide : r->sorter->narrow;
}

/* If all the elements are wanted, that is just the room for their indices. */
size_t lw_room_to_rank(const lw_ranking *r);

/* False if the job was called off, and then the indices may be anything. */
bool lw_rank(const lw_ranking *r);

#endif
