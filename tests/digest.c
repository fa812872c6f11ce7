/* Prints a hash of each operation's results on fixed inputs, for each dtype. Builds for different
 * processors, or by different compilers, must print the same.
 *
 * `digest` lists the instruction sets that can run here, and `digest SET` uses that one. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/along.h"
#include "support/attention.h"
#include "support/isas.h"
#include "support/operations.h"
#include "support/views.h"

enum { LENGTH = 20011 };

static uint64_t hash_of(const view *v)
{
    generator hash = {0};
    int part = v->type == T_C64    ? T_F32
               : v->type == T_C128 ? T_F64
                                   : v->type,
        size = FORMATS[part].size;
    for (const char *p = v->data; p < v->data + v->count * FORMATS[v->type].size; p += size) {
        uint64_t bits = 0;
        for (int byte = 0; byte < size; byte++)
            bits = bits << 8 | (unsigned char)p[byte];
        hash.state = random_bits(&hash) ^ (isnan(get(part, p, 0).re) ? 1 : bits);
    }
    return hash.state;
}

static bool print_result(const char *name, lwValue result, int given, shape s)
{
    aclOpExecutor *e = result.executor;
    int type = type_of(result);
    if (type == TYPES) /* the operation does not take this dtype */
        return !aclDestroyAclOpExecutor(e);
    view y = dense_view(type, s);
    lwViewCopy(result, y.tensor);
    uint64_t size = 0;
    bool ran = !lwFinish(e, &size, &e) && !lwRun(NULL, size, e, NULL);
    printf("%s %s %s %016llx\n", name, FORMATS[given].name, FORMATS[type].name,
           (unsigned long long)hash_of(&y));
    drop(&y);
    return ran;
}

/* Applies the operation, or with none converts to `target`. */
static bool print_digest(const char *name, lwValue (*apply)(const lwValue *), const view *inputs,
                         int target)
{
    aclOpExecutor *e = lwBegin();
    lwValue x[4];
    for (int a = 0; a < 4; a++)
        x[a] = lwContiguous(e, inputs[a].tensor);
    return print_result(name, apply ? apply(x) : lwCast(x[0], FORMATS[target].acl), inputs[0].type,
                        inputs[0].shape);
}

/* Short rows, long ones and columns. Only the second half of the input has no NaN to hide the order. */
static bool print_digests_along(const view *input)
{
    const struct {
        shape shape;
        int axis;
    } cuts[] = {{{2, {1000, 5}}, 1}, {{2, {2, 5000}}, 1}, {{2, {250, 40}}, 0}, {{2, {400, 50}}, 1}};
    bool ran = true;
    for (size_t c = 0; c < COUNT(cuts); c++) {
        const shape whole = cuts[c].shape;
        shape reduced = whole;
        reduced.dims[cuts[c].axis] = 1;
        view x = view_into(input, whole, (int64_t[]){whole.dims[1], 1}, LENGTH - count_of(whole));
        for (const struct along *op = ALONGS; op < ALONGS + ALONG_COUNT; op++) {
            const lwValue y = op->apply(lwContiguous(lwBegin(), x.tensor), lwAxis(cuts[c].axis),
                                        true, c % 2 ? 2 : 0.75);
            ran &= print_result(op->name, y, x.type, op->reduces ? reduced : whole);
        }
        shape top = whole;
        top.dims[cuts[c].axis] = 3;
        const lwValue order = lwArgsort(lwContiguous(lwBegin(), x.tensor), cuts[c].axis, c % 2);
        ran &= print_result("Argsort", order, x.type, whole);
        const lwSorted best = lwTopK(lwContiguous(lwBegin(), x.tensor), 3, cuts[c].axis, true);
        ran &= print_result("TopK", best.indices, x.type, top);
        aclOpExecutor *e = lwBegin();
        const lwValue backwards = lwBitwiseNot(lwIndex(e, &whole.dims[cuts[c].axis], 1));
        ran &= print_result("Take", lwTake(lwContiguous(e, x.tensor), cuts[c].axis, backwards),
                            x.type, whole);
        drop(&x);
    }
    return ran;
}

/* In order, and transposed, so that neighbours share no counter. */
static bool print_digests_of_draws(int type)
{
    const shape square = SHAPE(141, 141);
    bool ran = true;
    for (int i = 0; i < 4; i++) {
        aclOpExecutor *e = lwBegin();
        lwValue y = (i % 2 ? lwNormal : lwUniform)(lwInt(e, 0), lwInt(e, 1), lwInt(e, -7),
                                                   lwInt(e, i), square.dims, 2, FORMATS[type].acl);
        y = i < 2 ? y : lwPermute(y, (lwAxes){2, {1, 0}});
        ran &= print_result(i % 2 ? "Normal" : "Uniform", y, type, square);
    }
    return ran;
}

/* Few rows and many, with b along k and across it, from the input's second half. */
static bool print_digests_of_products(const view *input)
{
    enum { K = 150, N = 53 };
    bool ran = true;
    for (int i = 0; i < 4; i++) {
        const int64_t m = i % 2 ? 7 : 29;
        view a = view_into(input, SHAPE(m, K), (int64_t[]){K, 1}, LENGTH / 2),
             b = view_into(input, SHAPE(K, N), i / 2 ? (int64_t[]){1, K} : (int64_t[]){N, 1},
                           LENGTH - K * N);
        aclOpExecutor *e = lwBegin();
        const lwValue product = lwMatmul(lwContiguous(e, a.tensor), lwContiguous(e, b.tensor));
        ran &= print_result("Matmul", product, a.type, SHAPE(m, N));
        drop(&a);
        drop(&b);
    }
    return ran;
}

static bool print_attention(int type)
{
    generator g = {2};
    const shape queries = SHAPE(1, 5, 6, 40), keys = SHAPE(1, 150, 2, 40);
    view v[] = {dense_view(type, queries), dense_view(type, keys), dense_view(type, keys),
                dense_view(type, SHAPE(1, 6, 5, 150)), dense_view(type, queries)};
    for (size_t i = 0; i < COUNT(v); i++)
        fill_moderately(&g, &v[i]);
    const bool ran = !attend(&v[0], &v[1], &v[2], &v[3], 0.3, &v[4]);
    printf("Attention %s %016llx\n", FORMATS[type].name, (unsigned long long)hash_of(&v[4]));
    for (size_t i = 0; i < COUNT(v); i++)
        drop(&v[i]);
    return ran;
}

static bool print_digests(void)
{
    bool ran = print_digests_of_draws(T_F32) && print_digests_of_draws(T_F64);
    ran &= print_attention(T_F16) && print_attention(T_BF16);
    generator g = {1};
    for (int type = 0; type < TYPES; type++) {
        view inputs[4];
        for (int a = 0; a < 4; a++) {
            inputs[a] = dense_view(type, SHAPE(LENGTH));
            fill_randomly(&g, type, inputs[a].data, LENGTH);
            /* The second half has no rare values, and so runs the hurried loops. */
            for (size_t i = LENGTH / 2; FORMATS[type].kind >= KIND_REAL && i < LENGTH; i++) {
                double re = random_unit(&g) * 3;
                put(type, inputs[a].data, i, (number){re, random_unit(&g)});
            }
        }
        for (size_t op = 0; op < COUNT(OPERATIONS); op++)
            ran &= print_digest(OPERATIONS[op].name, OPERATIONS[op].apply, inputs, 0);
        for (int target = 0; target < TYPES; target++)
            ran &= print_digest("Cast", NULL, inputs, target);

        ran &= print_digests_along(&inputs[0]);
        ran &= print_digests_of_products(&inputs[0]);

        view square = view_into(&inputs[0], SHAPE(131, 151), (int64_t[]){1, 131}, 0);
        ran &= print_digest("Transpose", NULL, (view[]){square, square, square, square}, type);
        drop(&square);
        for (int a = 0; a < 4; a++)
            drop(&inputs[a]);
    }
    return ran;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        announce_isas();
        for (int isa = 0; isa < isa_count(); isa++)
            puts(isa_name(isa));
        return 0;
    }
    for (int isa = 0; isa < isa_count(); isa++) {
        if (!strcmp(argv[1], isa_name(isa))) {
            use_isa(isa);
            return !print_digests();
        }
    }
    fprintf(stderr, "digest: %s cannot run here\n", argv[1]);
    return 2;
}
