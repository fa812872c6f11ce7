/* Tensors with memory of their own, in dense or random layouts. */
#ifndef TESTS_VIEWS_H
#define TESTS_VIEWS_H

#include "aclnn/acl_meta.h"
#include "support/numbers.h"

enum { MOST_AXES = 16, UNTOUCHED = 0xa5 };

typedef struct {
    int rank;
    int64_t dims[MOST_AXES];
} shape;

#define SHAPE(...) ((shape){(int)COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define NO_AXES ((shape){0, {0}})

/* Its memory is exactly as large as it declares, and starts out as UNTOUCHED bytes. */
typedef struct {
    int type;
    shape shape;
    int64_t strides[MOST_AXES], offset, stored, count;
    char *memory, *data;
    aclTensor *tensor;
} view;

int64_t count_of(shape s);
shape random_shape(generator *g, int most_axes, int64_t most_elements);
/* One that broadcasts to s. */
shape random_part_of(generator *g, shape s);

view dense_view(int type, shape s);
view view_of(int type, const long double *values, size_t count);
#define VIEW_OF(type, ...) \
    view_of(type, (long double[]){__VA_ARGS__}, COUNT(((long double[]){__VA_ARGS__})))
/* Permuted, stepped, reversed, padded and unaligned, at random. An input may repeat elements. */
view random_view(generator *g, int type, shape s, bool may_repeat);
/* Another handle, onto the same memory. */
view view_into(const view *owner, shape s, const int64_t *strides, int64_t offset);
void drop(view *v);

/* The element that row-major index i of shape `over` broadcasts from. */
char *element_at(const view *v, shape over, int64_t i);
view dense_copy(const view *v, shape over);
void fill_view(generator *g, const view *v);
bool is_untouched(const view *v);
/* Whether the bytes between the elements are. Wipes the elements to find out. */
bool gaps_are_untouched(const view *v);

aclScalar *scalar_of(int type, number value);

#endif
