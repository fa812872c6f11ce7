#include "support/views.h"

#include <string.h>

int64_t count_of(shape s)
{
    int64_t count = 1;
    for (int axis = 0; axis < s.rank; axis++)
        count *= s.dims[axis];
    return count;
}

shape random_shape(generator *g, int most_axes, int64_t most_elements)
{
    shape s = {(int)random_below(g, random_below(g, 3) ? 4 : most_axes + 1), {0}};
    for (int axis = 0; axis < s.rank; axis++) {
        const int64_t bounds[] = {1, 4, 4, 20, 300, most_elements};
        int64_t bound = bounds[random_below(g, COUNT(bounds))];
        s.dims[axis] = 1 + random_below(g, bound < most_elements ? bound : most_elements);
        most_elements /= s.dims[axis];
    }
    if (s.rank && random_below(g, 40) == 0)
        s.dims[random_below(g, s.rank)] = 0;
    return s;
}

shape random_part_of(generator *g, shape s)
{
    shape part = {(int)random_below(g, s.rank + 1), {0}};
    for (int back = 1; back <= part.rank; back++)
        part.dims[part.rank - back] = random_below(g, 2) ? s.dims[s.rank - back] : 1;
    return part;
}

static view with_handle(view v)
{
    v.count = count_of(v.shape);
    v.tensor = aclCreateTensor(v.shape.dims, (uint64_t)v.shape.rank, FORMATS[v.type].acl, v.strides,
                               v.offset, ACL_FORMAT_ND, &v.stored, 1, v.data);
    return v;
}

static view with_memory(view v, size_t misalignment)
{
    size_t size = (size_t)(v.stored * FORMATS[v.type].size) + misalignment;
    v.memory = memset(allocate(size), UNTOUCHED, size);
    v.data = v.memory + misalignment;
    return with_handle(v);
}

view dense_view(int type, shape s)
{
    view v = {.type = type, .shape = s, .stored = 1};
    for (int axis = s.rank - 1; axis >= 0; v.stored *= s.dims[axis--])
        v.strides[axis] = v.stored;
    return with_memory(v, 0);
}

view view_of(int type, const long double *values, size_t count)
{
    size_t parts = FORMATS[type].kind == KIND_COMPLEX ? 2 : 1;
    view v = dense_view(type, SHAPE((int64_t)(count / parts)));
    for (size_t i = 0; i < count; i += parts)
        put(type, v.data, i / parts, (number){values[i], parts == 2 ? values[i + 1] : 0});
    return v;
}

view random_view(generator *g, int type, shape s, bool may_repeat)
{
    view v = {.type = type, .shape = s, .offset = random_below(g, 2) * random_below(g, 20)};
    int order[MOST_AXES] = {0};
    bool shuffled = random_below(g, 3) == 0, gappy = random_below(g, 3) == 0,
         reversing = random_below(g, 4) == 0;
    for (int i = 0; i < s.rank; i++) {
        int other = shuffled ? (int)random_below(g, i + 1) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    int64_t span = 1, start = v.offset;
    for (int i = s.rank - 1; i >= 0; i--) {
        int axis = order[i];
        int64_t stride = span, last = s.dims[axis] ? s.dims[axis] - 1 : 0;
        if (gappy && i >= s.rank - 3)
            stride += random_below(g, 3);
        if (may_repeat && random_below(g, 8) == 0)
            stride = 0;
        bool reversed = reversing && random_below(g, 2);
        v.strides[axis] = reversed ? -stride : stride;
        v.offset += reversed ? stride * last : 0;
        span += stride * last;
    }
    v.stored = start + span;
    return with_memory(v, random_below(g, 5) ? 0 : (size_t)random_below(g, 16));
}

view view_into(const view *owner, shape s, const int64_t *strides, int64_t offset)
{
    view v = {.type = owner->type,
              .shape = s,
              .offset = offset,
              .stored = owner->stored,
              .data = owner->data};
    memcpy(v.strides, strides, (size_t)s.rank * sizeof *strides);
    return with_handle(v);
}

void drop(view *v)
{
    aclDestroyTensor(v->tensor);
    free(v->memory);
}

char *element_at(const view *v, shape over, int64_t i)
{
    int64_t place = v->offset;
    for (int back = 1; back <= v->shape.rank; i /= over.dims[over.rank - back++])
        if (v->shape.dims[v->shape.rank - back] > 1)
            place += i % over.dims[over.rank - back] * v->strides[v->shape.rank - back];
    return v->data + place * FORMATS[v->type].size;
}

view dense_copy(const view *v, shape over)
{
    view copy = dense_view(v->type, over);
    int size = FORMATS[v->type].size;
    for (int64_t i = 0; i < copy.count; i++)
        memcpy(copy.data + i * size, element_at(v, over, i), (size_t)size);
    return copy;
}

void fill_view(generator *g, const view *v)
{
    /* A long fill repeats, with a period that no tile or axis shares. */
    size_t size = (size_t)FORMATS[v->type].size,
           fresh = v->stored < 1009 ? (size_t)v->stored : 1009;
    fill_randomly(g, v->type, v->data, fresh);
    for (size_t i = fresh; i < (size_t)v->stored; i++)
        memcpy(v->data + i * size, v->data + (i - fresh) * size, size);
}

bool is_untouched(const view *v)
{
    for (int64_t i = 0; i < v->stored * FORMATS[v->type].size; i++)
        if ((unsigned char)v->data[i] != UNTOUCHED)
            return false;
    return true;
}

bool gaps_are_untouched(const view *v)
{
    for (int64_t i = 0; i < v->count; i++)
        memset(element_at(v, v->shape, i), UNTOUCHED, (size_t)FORMATS[v->type].size);
    return is_untouched(v);
}

aclScalar *scalar_of(int type, number value)
{
    char bytes[16];
    put(type, bytes, 0, value);
    return aclCreateScalar(bytes, FORMATS[type].acl);
}
