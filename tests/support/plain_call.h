/* Random dense arguments of an operation, with what L0 makes of them and room for another result. */
#ifndef TESTS_PLAIN_CALL_H
#define TESTS_PLAIN_CALL_H

#include "support/operations.h"
#include "support/testing.h"

typedef struct {
    view x[4], expected, got;
} plain_call;

static inline plain_call draw_plain_call(generator *g, const struct operation *op, int type,
                                         int64_t count)
{
    plain_call c;
    lwValue values[COUNT(c.x)];
    aclOpExecutor *chain = lwBegin();
    for (size_t a = 0; a < COUNT(c.x); a++) {
        c.x[a] = dense_view(type, SHAPE(count));
        fill_view(g, &c.x[a]);
        values[a] = lwContiguous(chain, c.x[a].tensor);
    }
    const lwValue result = op->apply(values);
    c.expected = dense_view(type_of(result), SHAPE(count));
    c.got = dense_view(c.expected.type, SHAPE(count));
    lwViewCopy(result, c.expected.tensor);
    assert_ok(run_chain(chain));
    return c;
}

static inline void drop_plain_call(plain_call *c)
{
    DROP(&c->x[0], &c->x[1], &c->x[2], &c->x[3], &c->expected, &c->got);
}

#endif
