#include "check/picks.h"

#include "plan/elements.h"

static int by_value(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static int64_t element_of(lw_region region, int64_t number)
{
    const char *at = region.first;
    for (int axis = region.rank - 1; axis >= 0; number /= region.dims[axis--])
        at += number % region.dims[axis] * region.strides[axis];
    return lw_index_at(at, region.item_size == sizeof(int32_t) ? LW_I32 : LW_I64);
}

static void list_picks(lw_region region, int64_t count, int64_t length, lw_picks *picks)
{
    int64_t *places = picks->places;
    for (int64_t i = 0; i < count; i++)
        places[i] = element_of(region, i);
    qsort(places, (size_t)count, sizeof *places, by_value);
    for (int64_t i = 0; i < count; i++)
        if (places[i] >= 0 && places[i] < length &&
            !(picks->count && places[picks->count - 1] == places[i]))
            places[picks->count++] = places[i];
}

aclError lw_read_picks(const lw_queue *q, const aclOpExecutor *e, const char *indices,
                       int64_t length, lw_picks *picks)
{
    const lw_port *port = &e->ports.at[e->picks.port];
    const int64_t count = e->shapes.at[port->shape].count;
    const size_t list_size = (size_t)count * sizeof(int64_t),
                 span = (size_t)(port->high - port->low);
    *picks = (lw_picks){malloc(list_size + span), 0};
    if (!picks->places)
        return lw_lack_memory(q->where, list_size + span);
    char *copy = (char *)picks->places + list_size;
    if (indices) {
        LW_TRY(q->device->copy(q, &(lw_copy){copy, span, indices + port->low, span, span, 1}));
        LW_TRY(lw_drain(q));
    }
    int64_t strides[LW_MAX_RANK];
    lw_region region = lw_region_of(e, port, strides);
    region.first =
        indices ? copy + (port->first - port->low) : (const char *)e->literals.at + port->first;
    list_picks(region, count, length, picks);
    return ACL_SUCCESS;
}
