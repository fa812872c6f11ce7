#include "aclnn/members.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_MEMBERS = 1 << 24 }; /* of one list, so that an int can count a graph's nodes */

/* "tensors[0]", "tensors[1]" and so on. Check mode quotes a name long after its call, so these are never
 * freed. Each table is at least twice as long as the last for its list. */
typedef struct names {
    struct names *next;
    const char *list;
    uint64_t count;
    char at[][40];
} names;

static const names *names_for(const char *list, uint64_t count)
{
    static names *_Atomic tables;
    for (const names *table = tables; table; table = table->next)
        if (table->list == list && table->count >= count)
            return table;
    count = 2 * count + 8;
    names *table = malloc(sizeof *table + count * sizeof *table->at);
    if (!table)
        return NULL;
    table->list = list;
    table->count = count;
    for (uint64_t k = 0; k < count; k++)
        snprintf(table->at[k], sizeof *table->at, "%.24s[%d]", list, (int)k);
    table->next = tables;
    while (!atomic_compare_exchange_weak(&tables, &table->next, table))
        continue;
    return table;
}

static aclnnStatus check_members(const lw_entry *entry, int parameter, const aclTensorList *list,
                                 size_t *places)
{
    const char *name = entry->parameters[parameter].name;
    uint64_t count = 0;
    const aclTensor *const *members = lw_items_of(list, &count);
    const int least = entry->options & DROPS_EMPTY ? 0 : 1;
    if (count < (uint64_t)least || count > MOST_MEMBERS)
        return LW_FAIL(ACLNN_ERR_PARAM_INVALID, entry->name,
                       "%s has %" PRIu64 " members; accepted: %d to %d", name, count, least,
                       MOST_MEMBERS);
    for (uint64_t k = 0; k < count; k++)
        if (!members[k])
            return LW_FAIL(lw_null_status(entry), entry->name, "%s[%" PRIu64 "] is NULL", name, k);
    *places += count;
    return ACLNN_SUCCESS;
}

static bool is_dropped(const lw_entry *entry, const aclTensor *t)
{
    return entry->options & DROPS_EMPTY && t->flaw == LW_SOUND && t->rank == 1 && !t->count;
}

/* Members that are dropped come after the others, as unused tensors. */
static bool unpack(lw_unpacked *u, lw_parameter *parameters, int place)
{
    const lw_parameter list = parameters[place];
    uint64_t count = 0;
    const aclTensor *const *members = lw_items_of(u->arguments[place].list, &count);
    const names *table = names_for(list.name, count);
    lw_members *kept = &u->members[place];
    *kept = (lw_members){.second = u->entry.count};
    u->arguments[place].tensor = NULL;
    for (int dropped = 0; table && dropped < 2; dropped++) {
        for (uint64_t k = 0; k < count; k++) {
            if (is_dropped(&u->entry, members[k]) != dropped)
                continue;
            const int own = dropped || kept->count ? u->entry.count++ : place;
            parameters[own] =
                (lw_parameter){table->at[k], dropped ? LW_UNUSED : list.role, list.dtypes};
            u->arguments[own].tensor = members[k];
            kept->count += !dropped;
        }
    }
    u->idle |= !kept->count;
    return table;
}

aclnnStatus lw_unpack_lists(const lw_entry *entry, const lw_argument *given, lw_unpacked *unpacked)
{
    size_t places = (size_t)entry->count;
    for (int i = 0; i < entry->count; i++)
        if (entry->parameters[i].role & LW_TENSOR_LIST)
            LW_TRY(check_members(entry, i, given[i].list, &places));
    const bool is_long = places > LW_USUAL_PLACES;
    unpacked->heap = is_long ? malloc(places * (sizeof unpacked->room / LW_USUAL_PLACES)) : NULL;
    unpacked->arguments = is_long ? unpacked->heap : (void *)unpacked->room;
    bool has_room = unpacked->arguments;
    if (has_room) {
        lw_parameter *parameters = (lw_parameter *)(unpacked->arguments + places);
        memcpy(unpacked->arguments, given, (size_t)entry->count * sizeof *given);
        memcpy(parameters, entry->parameters, (size_t)entry->count * sizeof *parameters);
        unpacked->values = (int *)(parameters + places);
        unpacked->entry = *entry;
        unpacked->entry.parameters = parameters;
        unpacked->idle = false;
        for (int i = 0; has_room && i < entry->count; i++)
            if (entry->parameters[i].role & LW_TENSOR_LIST)
                has_room = unpack(unpacked, parameters, i);
    }
    if (has_room)
        return ACLNN_SUCCESS;
    free(unpacked->heap);
    return LW_FAIL(ACLNN_ERR_INNER_CREATE_EXECUTOR, entry->name, "out of memory for the executor");
}
