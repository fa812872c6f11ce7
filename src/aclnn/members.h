/* Lists of tensors. A call gets a parameter for each member, so that the checks and the recipes need
 * know nothing of lists. The first member takes the list's own place; the others follow the row's. */
#ifndef LW_ACLNN_MEMBERS_H
#define LW_ACLNN_MEMBERS_H

#include "aclnn/entry.h"

enum { LW_USUAL_PLACES = 64 };

typedef struct {
    lw_entry entry;
    lw_argument *arguments;
    int *values;
    lw_members members[LW_MAX_PARAMETERS];
    bool idle; /* a list has lost all its members to DROPS_EMPTY */
    void *heap;
    _Alignas(lw_argument) char room[LW_USUAL_PLACES *
                                    (sizeof(lw_argument) + sizeof(lw_parameter) + sizeof(int))];
} lw_unpacked;

/* Refuses a null member and an empty list. After a success, the caller frees `heap`. */
aclnnStatus lw_unpack_lists(const lw_entry *entry, const lw_argument *given, lw_unpacked *unpacked);

#endif
