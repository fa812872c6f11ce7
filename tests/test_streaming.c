/* Every kernel gives the same bits whether or not it streams, which it does only on tensors too large
 * to try them all on. Linked with the library's objects. */
#include "cpu/kernels.h"
#include "support/testing.h"

enum { LENGTH = 3001 };

/* Ordinary values with rare ones among them, so that a loop keeps changing between its two copies. */
static view mixed_values(generator *g, int type)
{
    view v = dense_view(type, SHAPE(LENGTH));
    fill_view(g, &v);
    for (size_t i = 0; FORMATS[type].kind >= KIND_REAL && i < LENGTH; i++)
        if (i % 397 > 3)
            put(type, v.data, i, (number){0.1 + random_unit(g), random_unit(g)});
    return v;
}

static void try_step(const lw_step *step, const view *inputs)
{
    const lw_kernels *k = lw_chosen_kernels();
    const void *in[] = {inputs[0].data, inputs[1].data, inputs[2].data, inputs[3].data};
    static _Alignas(64) char plain[LENGTH * 16], streamed[LENGTH * 16 + 64];
    lw_run_step(k, step, plain, in, LENGTH, LW_NEAR);
    for (int shift = 0; shift < 64; shift += shift ? 31 : 1) {
        lw_run_step(k, step, streamed + shift, in, LENGTH, LW_STREAMING);
        k->end_streaming();
        if (first_difference((int)step->result, plain, streamed + shift, LENGTH) < LENGTH)
            fail_msg("%s of %s, with %s, %d bytes on", LW_OP_INFO[step->op].name,
                     FORMATS[step->type].name, lwGetIsa(), shift);
    }
}

TEST(streaming_changes_no_bit)
{
    generator g = {5};
    for (lw_dtype type = 0; type < LW_DTYPES; type++) {
        view x[4];
        for (int a = 0; a < 4; a++)
            x[a] = mixed_values(&g, (int)type);
        for (int isa = 0; isa < isa_count(); isa++) {
            use_isa(isa);
            for (lw_op op = 0; op < LW_OPS; op++)
                if (lw_is(type, LW_OP_INFO[op].kernels))
                    try_step(&(lw_step){.op = op,
                                        .type = type,
                                        .result = lw_result_of(LW_OP_INFO[op].rule, type)},
                             x);
            for (lw_dtype to = 0; to < LW_DTYPES; to++)
                if (lw_chosen_kernels()->casts[type][to])
                    try_step(&(lw_step){.op = LW_OP_Cast, .type = type, .result = to}, x);
        }
        DROP(&x[0], &x[1], &x[2], &x[3]);
    }
}

MAIN_ACROSS_ISAS(RUN(streaming_changes_no_bit))
