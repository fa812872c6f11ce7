/* Finding the indices of dense rows' first elements in a stable order. */
#ifndef LW_CPU_RANKING_H
#define LW_CPU_RANKING_H

#include "cpu/sorter.h"

/* The indices that each row needs room for, which are all worked in. If the whole row is wanted, that is
 * its length. */
int64_t lw_room_to_rank(const lw_sorter *sorter, const lw_ranking *r);

/* If `shared`, all the threads may work on each row. False if the job was called off, and then the
 * indices may be anything. */
bool lw_rank(const lw_sorter *sorter, const lw_ranking *r, bool shared);

#endif
