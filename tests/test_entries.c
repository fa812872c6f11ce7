/* The entry points, with every dtype that they list, against support/reference.c; and all of them with
 * null arguments. */
#include <ctype.h>

#include "support/oracle.h"
#include "support/reference.h"
#include "support/testing.h"

enum { LENGTH = 150, ROUNDS = 10 };

/* The dtypes that a list in the table names. */
static bool lists(const char *list, int type)
{
    static const char *const WORDS[TYPES][3] = {{"BOOL"},
                                                {"U8", "INT"},
                                                {"I8", "INT"},
                                                {"U16", "UINT"},
                                                {"I16", "INT"},
                                                {"U32", "UINT"},
                                                {"I32", "INT"},
                                                {"U64", "UINT"},
                                                {"I64", "INT"},
                                                {"F16", "HALF", "REAL"},
                                                {"BF16", "HALF", "REAL"},
                                                {"F32", "REAL"},
                                                {"F64", "REAL"},
                                                {"C64", "COMPLEX"},
                                                {"C128", "COMPLEX"}};
    for (int i = 0; i < 3 && WORDS[type][i]; i++)
        if (has_word(list, WORDS[type][i]))
            return true;
    return has_word(list, "ALL");
}

typedef struct {
    const entry *e;
    int written, types[MOST_PARAMETERS];
    view views[MOST_PARAMETERS];
    number constants[MOST_PARAMETERS];
    argument arguments[MOST_PARAMETERS];
} trial;

static bool has_role(const trial *t, int i, const char *role)
{
    return has_word(t->e->roles[i], role);
}

static bool is_tensor(const trial *t, int i)
{
    return has_role(t, i, "LW_READ") || has_role(t, i, "LW_WRITTEN") || has_role(t, i, "LW_UNUSED");
}

static trial trial_of(const entry *e)
{
    trial t = {.e = e};
    while (!has_role(&t, t.written, "LW_WRITTEN"))
        t.written++;
    return t;
}

static void make_argument(generator *g, trial *t, int i)
{
    const char *name = t->e->names[i];
    char bytes[16];
    if (is_tensor(t, i)) {
        const bool filler = strstr(t->e->name, "Fill") && !strcmp(name, "value");
        t->views[i] = dense_view(t->types[i], filler ? NO_AXES : SHAPE(LENGTH));
        if (has_role(t, i, "LW_READ"))
            fill_view(g, &t->views[i]);
        t->arguments[i].tensor = t->views[i].tensor;
        if (has_role(t, i, "LW_TENSOR_LIST")) { /* which owns its member */
            t->arguments[i].list =
                aclCreateTensorList((const aclTensor *[]){t->views[i].tensor}, 1);
            t->views[i].tensor = NULL;
        }
    } else if (has_role(t, i, "LW_SCALAR_HANDLE")) {
        fill_randomly(g, t->types[i], bytes, 1);
        if (!strcmp(name, "alpha") && random_below(g, 2))
            put(t->types[i], bytes, 0, (number){1, 0});
        t->constants[i] = get(t->types[i], bytes, 0);
        t->arguments[i].scalar = aclCreateScalar(bytes, FORMATS[t->types[i]].acl);
    } else if (has_role(t, i, "LW_ARRAY")) {
        t->arguments[i].array = aclCreateIntArray(NULL, 0);
    } else if (has_role(t, i, "LW_OUTPUT_MASK")) {
        t->arguments[i].mask = aclCreateBoolArray((bool[]){true, true, true}, 3);
    } else if (has_role(t, i, "LW_STRING")) {
        t->arguments[i].string = "none";
    } else if (has_role(t, i, "LW_NUMBER")) {
        t->types[i] = T_F64;
        t->constants[i].re = t->arguments[i].number = (float)(random_unit(g) * 2);
    } else {
        const bool names_dtype = !strcmp(name, "dtype") || !strcmp(name, "dstType");
        int64_t value = names_dtype                 ? FORMATS[t->types[t->written]].acl
                        : !strcmp(name, "decimals") ? random_below(g, 15) - 7
                                                    : random_below(g, strcmp(name, "mode") ? 2 : 3);
        t->constants[i].re = (long double)(t->arguments[i].integer = value);
    }
}

static void end_trial(trial *t)
{
    for (int i = 0; i < t->e->count; i++) {
        if (has_role(t, i, "LW_TENSOR_LIST"))
            aclDestroyTensorList(t->arguments[i].list);
        if (is_tensor(t, i))
            drop(&t->views[i]);
        else if (has_role(t, i, "LW_SCALAR_HANDLE"))
            aclDestroyScalar(t->arguments[i].scalar);
        else if (has_role(t, i, "LW_ARRAY"))
            aclDestroyIntArray(t->arguments[i].array);
        else if (has_role(t, i, "LW_OUTPUT_MASK"))
            aclDestroyBoolArray(t->arguments[i].mask);
    }
}

static bool agrees(int type, const char *got, expectation expected)
{
    char bytes[16];
    put(type, bytes, 0, expected.value);
    number y = get(type, got, 0);
    if (expected.tolerance == 0)
        return same_element(type, got, bytes);
    return expected.tolerance < 0 || (fabsl(y.re - expected.value.re) <= expected.tolerance &&
                                      fabsl(y.im - expected.value.im) <= expected.tolerance);
}

/* The function behind an inexact entry: the longest name that starts its own, underscores aside. */
static const function *function_of(const entry *e)
{
    const char *name = e->name + (strncmp(e->name, "Inplace", 7) ? 0 : 7);
    const char *aliases[][2] = {{"TanhBackward", "tanh_grad"}, {"SqrtBackward", "sqrt_grad"}};
    const function *best = NULL;
    for (size_t i = 0; i < COUNT(aliases); i++)
        name = strcmp(name, aliases[i][0]) ? name : aliases[i][1];
    for (const function *f = FUNCTIONS; f < FUNCTIONS + FUNCTION_COUNT; f++) {
        const char *own = f->name, *other = name;
        while (*own && (*own == tolower(*other) ? (other++, true) : *own == '_'))
            own++;
        if (!*own && (!best || strlen(f->name) > strlen(best->name)))
            best = f;
    }
    const char *const in_the_reference[] = {"Mul", "Div", "Logical", "ErfInv"};
    for (size_t i = 0; i < COUNT(in_the_reference); i++)
        if (!strncmp(name, in_the_reference[i], strlen(in_the_reference[i])))
            return NULL;
    return best;
}

/* That the entry runs that function, with its arguments in order. Extreme complex numbers and mixed
 * dtypes are test_accuracy's to judge. */
static bool agrees_with_function(const function *f, const trial *t, const number *x,
                                 const char *got)
{
    int type = t->types[t->written],
        first = !strcmp(t->e->name, "TanhBackward") || !strcmp(t->e->name, "AcosGrad");
    number at[2] = {x[first], x[f->arity == 2 ? 1 - first : 0]};
    for (int a = 0; a < 2 && a < f->arity; a++) {
        long double size = fabsl(at[a].re) + fabsl(at[a].im);
        if (t->types[a] != type ||
            (FORMATS[type].kind == KIND_COMPLEX && !(size > 0.1 && size < 9 && at[a].re != 0)))
            return true;
    }
    return rough_error_of(f, type, at, get(type, got, 0)) <= bound_for(f, type) + 0.1;
}

/* Calls with random values, and checks the result or the refusal. */
static aclnnStatus run_trial(generator *g, trial *t)
{
    number x[LENGTH][MOST_PARAMETERS] = {{{0, 0}}};
    for (int i = 0; i < t->e->count; i++) {
        make_argument(g, t, i);
        for (int k = 0; k < LENGTH; k++)
            x[k][i] = is_tensor(t, i)
                          ? get(t->types[i], element_at(&t->views[i], SHAPE(LENGTH), k), 0)
                          : t->constants[i];
    }
    const view *out = &t->views[t->written];
    view before = dense_copy(out, out->shape);
    use_any_isa(g);
    aclGetRecentErrMsg();
    aclnnStatus status = call_entry(t->e, t->arguments, NULL);
    if (status) {
        assert_int_equal(status, ACLNN_ERR_PARAM_INVALID);
        assert_non_null(strstr(aclGetRecentErrMsg(), t->e->name));
        assert_memory_equal(out->data, before.data, (size_t)(LENGTH * FORMATS[out->type].size));
    }
    const function *f =
        status || FORMATS[computing_type(t->e, t->types, out->type)].kind < KIND_REAL
            ? NULL
            : function_of(t->e);
    for (int k = 0; !status && k < LENGTH; k++) {
        const char *got = element_at(out, out->shape, k);
        expectation expected =
            f ? (expectation){{NAN, NAN}, 0} : expected_of(t->e, x[k], t->types, out->type);
        if (f ? out->type < T_F16 || agrees_with_function(f, t, x[k], got)
              : agrees(out->type, got, expected))
            continue;
        for (int i = 0; i < t->e->count; i++)
            print_error("%s: %s %La%+Lai\n", t->e->names[i], FORMATS[t->types[i]].name, x[k][i].re,
                        x[k][i].im);
        number y = get(out->type, out->data, (size_t)k);
        fail_msg("%s on %s gave %La%+Lai, not %La%+Lai", t->e->name, lwGetIsa(), y.re, y.im,
                 expected.value.re, expected.value.im);
    }
    drop(&before);
    end_trial(t);
    return status;
}

/* All the data of one dtype, and any listed output. */
static void choose_alike(generator *g, trial *t, int type, int out)
{
    for (int i = 0; i < t->e->count; i++) {
        bool mask = !strcmp(t->e->names[i], "mask") || !strcmp(t->e->names[i], "condition");
        t->types[i] = !mask ? type
                      : strstr(t->e->name, "MaskedScale")
                          ? (int[]){T_F16, T_F32, T_I8, T_U8}[random_below(g, 4)]
                          : T_BOOL;
        if (!strcmp(t->e->name, "SelectV3") && !strcmp(t->e->names[i], "b"))
            t->types[i] = T_I8;
    }
    if (!has_role(t, t->written, "LW_READ"))
        t->types[t->written] = out;
}

/* Listed dtypes that can be an input only beside another. */
static bool needs_a_partner(const entry *e, int type)
{
    if (strstr(e->name, "RemainderTensor"))
        return FORMATS[type].size < 4 && FORMATS[type].kind != KIND_REAL;
    if (!strcmp(e->name, "InplaceDiv") || !strcmp(e->name, "InplaceDivs"))
        return FORMATS[type].kind < KIND_REAL; /* listed for the 910B */
    return (type == T_BOOL && (strstr(e->name, "Gcd") || strstr(e->name, "Pow") ||
                               strstr(e->name, "InplaceFloorDivide"))) ||
           (type == T_F16 && !strcmp(e->name, "Complex"));
}

TEST(each_listed_dtype_gives_the_reference_and_no_other_is_taken)
{
    generator g = {1};
    for (const entry *e = ENTRIES; e < ENTRIES + ENTRY_COUNT; e++) {
        if (!has_reference(e))
            continue;
        trial t = trial_of(e);
        for (int type = 0; type < TYPES; type++) {
            int accepted = 0;
            for (int round = 0; round < TYPES + ROUNDS; round++) {
                int out = round < TYPES ? round : type;
                choose_alike(&g, &t, type, out);
                bool reads_a_tensor = false;
                for (int i = 0; i < e->count; i++)
                    reads_a_tensor |= has_role(&t, i, "LW_READ") && !has_role(&t, i, "LW_UNLISTED");
                bool passed = !run_trial(&g, &t);
                if (passed &&
                    ((reads_a_tensor && !lists(e->in, type)) || !lists(e->out, t.types[t.written])))
                    fail_msg("%s takes %s to %s", e->name, FORMATS[type].name, FORMATS[out].name);
                accepted += passed;
            }
            if (lists(e->in, type) && !accepted && !needs_a_partner(e, type))
                fail_msg("%s never takes %s", e->name, FORMATS[type].name);
        }
    }
}

TEST(mixed_dtypes_promote)
{
    generator g = {2};
    int accepted = 0;
    for (const entry *e = ENTRIES; e < ENTRIES + ENTRY_COUNT; e++) {
        if (!has_reference(e))
            continue;
        trial t = trial_of(e);
        for (int round = 0; round < 15 * ROUNDS; round++) {
            for (int i = 0; i < e->count; i++)
                do
                    t.types[i] = (int)random_below(&g, TYPES);
                while (is_tensor(&t, i) && !has_role(&t, i, "LW_UNLISTED") &&
                       !lists(i == t.written ? e->out : e->in, t.types[i]));
            int out = t.types[t.written], type = computing_type(e, t.types, out);
            bool passed = !run_trial(&g, &t);
            accepted += passed;
            bool lower = type >= 0 &&
                         (FORMATS[type].kind >= KIND_REAL ? FORMATS[out].kind < FORMATS[type].kind
                                                          : out == T_BOOL && type != T_BOOL);
            if (passed && (type < 0 || (lower && strstr(e->rule, "PROMOTE") &&
                                        !has_word(e->options, "ANY_OUT"))))
                fail_msg("%s takes %s and %s to %s", e->name, FORMATS[t.types[0]].name,
                         FORMATS[t.types[1]].name, FORMATS[out].name);
        }
    }
    assert_true(accepted > 9000);
}

TEST(each_null_argument_is_named)
{
    generator g = {3};
    for (const entry *e = ENTRIES; e < ENTRIES + ENTRY_COUNT; e++) {
        trial t = trial_of(e);
        choose_alike(&g, &t, T_F32, T_F32);
        for (int i = 0; i < e->count; i++)
            make_argument(&g, &t, i);
        uint64_t size = 7;
        aclOpExecutor *executor = NULL;
        assert_refused(e->prepare(t.arguments, NULL, &executor), ACLNN_ERR_PARAM_NULLPTR, e->name,
                       "workspaceSize");
        assert_refused(e->prepare(t.arguments, &size, NULL), ACLNN_ERR_PARAM_NULLPTR, e->name,
                       "executor");
        assert_refused(e->launch(NULL, 0, NULL, NULL), ACLNN_ERR_PARAM_NULLPTR, e->name,
                       "executor");
        for (int i = 0; i < e->count; i++) {
            if (has_role(&t, i, "LW_NUMBER") || has_role(&t, i, "LW_WHOLE") ||
                has_role(&t, i, "LW_OPTIONAL"))
                continue;
            argument kept = t.arguments[i];
            t.arguments[i].tensor = NULL;
            const bool late = has_word(e->options, "LATE_NULL");
            const aclnnStatus status = late ? ACLNN_ERR_INNER_NULLPTR : ACLNN_ERR_PARAM_NULLPTR;
            assert_refused(e->prepare(t.arguments, &size, &executor), status, e->name, e->names[i],
                           late ? "is NULL" : "EZ1001");
            if (has_role(&t, i, "LW_TENSOR_LIST")) {
                t.arguments[i].list = aclCreateTensorList((const aclTensor *[]){NULL}, 1);
                assert_refused(e->prepare(t.arguments, &size, &executor), status, e->name,
                               e->names[i], "[0] is NULL");
                aclDestroyTensorList(t.arguments[i].list);
            }
            t.arguments[i] = kept;
        }
        assert_true(size == 7 && !executor);
        end_trial(&t);
    }
}

MAIN_ACROSS_ISAS(RUN(each_listed_dtype_gives_the_reference_and_no_other_is_taken),
                 RUN(mixed_dtypes_promote), RUN(each_null_argument_is_named))
