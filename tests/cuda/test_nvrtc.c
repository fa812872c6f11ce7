/* The real NVRTC compiles every family of kernel and every step, for the architecture given. A
 * second argument is a pattern of tests to skip. Linked with the library's objects. */
#include "cuda/form.h"
#include "cuda/product.h"
#include "l0/executor.h"
#include "support/along.h"
#include "support/operations.h"
#include "support/testing.h"

static int architecture;
static view views[256];
static int view_count;
static struct {
    lw_form form;
    char *image, *log;
} built;

static const aclTensor *tensor(view v)
{
    views[view_count] = v;
    return views[view_count++].tensor;
}

/* With no data behind it; compiling reads none. */
static const aclTensor *described(int type, int64_t row_stride, int64_t column_stride,
                                  size_t misalignment)
{
    static _Alignas(16) char nowhere[32];
    view owner = {.type = type, .stored = (int64_t)1 << 40, .data = nowhere + misalignment};
    return tensor(view_into(&owner, SHAPE(256, 256), (int64_t[]){row_stride, column_stride}, 0));
}

static const aclTensor *dense(int type) { return described(type, 256, 1, 0); }

static void compile_source(int target, const char *source)
{
    // NOLINTBEGIN(clang-analyzer-unix.Malloc): it misses that each call replaces both
    free(built.image);
    free(built.log);
    // NOLINTEND(clang-analyzer-unix.Malloc)
    built.image = built.log = NULL;
    assert_ok(lw_compile("compile", source, target, &built.image, &built.log));
}

static void compile_form(int target, const lw_plan *plan)
{
    char *source = lw_kernel_source(plan, &built.form);
    compile_source(target, source);
    free(source);
}

static void compile_for(int target, aclOpExecutor *handle)
{
    const aclOpExecutor *e = lw_executor_of(handle);
    lw_plan *plan = &e->plans.at[e->plans.count - 1];
    for (lw_operand *o = plan->operands; o < plan->operands + lw_operands_in(plan); o++)
        o->data = e->ports.at[o->port].handle ? e->ports.at[o->port].data : NULL;
    if (lw_has_product_kernel(plan)) {
        lw_product_launch launch;
        lw_plan_product_launch(plan, &launch);
        compile_source(target, launch.source.text);
    } else {
        built.form = lw_form_of(plan);
        compile_form(target, plan);
    }
    aclDestroyAclOpExecutor(handle);
    while (view_count)
        drop(&views[--view_count]);
}

static aclOpExecutor *finished(aclOpExecutor *e)
{
    assert_ok(lwFinish(e, &(uint64_t){0}, &e));
    return e;
}

/* The kernel spills nothing. Its function for rare inputs may save two of the caller's registers. */
static void assert_in_registers(const char *what, int type)
{
    const char *at = strstr(built.log, "Function properties for lanewise\n");
    assert_non_null(at);
    at = strchr(at, '\n');
    char *rest = NULL;
    const long stack = strtol(at + strcspn(at, "0123456789"), &rest, 10);
    const char *expected = " bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
    if (stack > 8 || strncmp(rest, expected, strlen(expected)) != 0)
        fail_msg("%s in %s: %s", what, FORMATS[type].name, built.log);
}

/* Each kernel has every way to reach an operand that its family allows. */
TEST(every_family_for_every_dtype)
{
    for (int type = 0; type < TYPES; type++) {
        const int64_t far = (int64_t)1 << 31;
        const struct {
            int64_t row_stride, column_stride;
            bool tiled, wide;
        } families[] = {{256, 1, false, false},
                        {1024, 3, false, false},
                        {far, 1, false, true},
                        {1, 256, true, false},
                        {1, far, true, true}};
        for (size_t i = 0; i < COUNT(families); i++) {
            aclOpExecutor *e = lwBegin();
            lwValue x = lwContiguous(
                e, described(type, families[i].row_stride, families[i].column_stride, 0));
            lwValue choice = lwContiguous(e, i ? described(T_BOOL, 1, 0, 0) : dense(T_BOOL));
            if (i == 1)
                x = lwWhere(choice, lwContiguous(e, described(type, 256, 1, 1)), x);
            lwViewCopy(lwWhere(choice, x, lwCast(lwInt(e, 1), FORMATS[type].acl)), dense(type));
            compile_for(architecture, finished(e));
            assert_int_equal(built.form.tile > 0, families[i].tiled);
            assert_int_equal(built.form.wide, families[i].wide);
            assert_in_registers("a family", type);
        }
    }
}

TEST(every_step_for_every_dtype)
{
    for (int type = 0; type < TYPES; type++) {
        aclOpExecutor *e = lwBegin();
        const aclTensor *inputs[] = {dense(type), dense(type), dense(type), dense(type)};
        lwValue x[4];
        for (int a = 0; a < 4; a++)
            x[a] = lwContiguous(e, inputs[a]);
        for (size_t op = 0; op < COUNT(OPERATIONS); op++) {
            const lw_op_info *info = &LW_OP_INFO[LW_OP_CastToOdd + 1 + op];
            lwValue y = lw_is((lw_dtype)type, info->kernels) ? OPERATIONS[op].apply(x) : x[0];
            if (y.id != x[0].id)
                lwViewCopy(y, dense(type_of(y)));
        }
        for (int target = 0; target < TYPES; target++)
            lwViewCopy(lwCast(x[0], FORMATS[target].acl), dense(target));
        compile_for(architecture, finished(e));
    }
}

/* With computed indices, in a map and in a plan of rows. */
TEST(gathers_stay_in_registers)
{
    const int types[] = {T_BOOL, T_F16, T_F32, T_C128};
    for (size_t i = 0; i < COUNT(types); i++) {
        aclOpExecutor *e = lwBegin();
        const lwValue indices =
            lwAdd(lwIndex(e, (int64_t[]){256, 256}, 2), lwContiguous(e, dense(T_I32)));
        const lwValue y = lwGather(lwContiguous(e, dense(types[i])), 0, indices);
        lwViewCopy(types[i] == T_F32 ? lwCumMax(y, lwAxis(1)) : y, dense(types[i]));
        compile_for(architecture, finished(e));
        assert_in_registers("a gather", types[i]);
    }
}

static aclOpExecutor *entry_call(const char *name, const aclTensor *x, const aclTensor *second,
                                 const aclTensor *third)
{
    aclOpExecutor *e = NULL;
    assert_ok(entry_named(name)->prepare(
        (argument[]){{(void *)x}, {(void *)second}, {(void *)third}}, &(uint64_t){0}, &e));
    return e;
}

static aclOpExecutor *snake(int type)
{
    aclOpExecutor *e = lwBegin();
    lwValue x = lwContiguous(e, dense(type)), a = lwContiguous(e, described(type, 0, 1, 0));
    lwViewCopy(lwAdd(x, lwDiv(lwSquare(lwSin(lwMul(a, x))), a)), dense(type));
    return finished(e);
}

TEST(hot_paths_stay_in_registers)
{
    const char *const names[] = {"Sin", "Sinh", "Asin", "Acosh", "Exp"};
    for (int type = T_F16; type <= T_F32; type++) {
        for (size_t i = 0; i < COUNT(names); i++) {
            compile_for(architecture, entry_call(names[i], dense(type), dense(type), NULL));
            assert_int_equal(built.form.width * FORMATS[type].size, 16);
            assert_in_registers(names[i], type);
        }
        compile_for(architecture, entry_call("AtanGrad", dense(type), dense(type), dense(type)));
        assert_in_registers("AtanGrad", type);
        compile_for(architecture, entry_call("Sin", dense(T_I8), dense(type), NULL));
        assert_in_registers("Sin of i8", type);
        compile_for(architecture, entry_call("Sin", described(type, 1, 256, 0), dense(type), NULL));
        assert_in_registers("Sin, transposed", type);
        compile_for(architecture, snake(type));
        assert_in_registers("Snake", type);
    }
}

TEST(tables_are_filled_and_read_in_registers)
{
    const aclOpExecutor *e = lw_executor_of(entry_call("Tan", dense(T_F16), dense(T_F16), NULL));
    lw_operand operands[] = {{.type = LW_U16, .strides = {2}},
                             {.type = LW_U64, .constant = true},
                             {.type = LW_U16, .strides = {2}}};
    lw_plan lookup;
    lw_make_plan(&lookup, LW_MAP, 64, operands, 2, 1, NULL, 0, 0);
    built.form = (lw_form){.rank = 1, .width = 8, .chunks = 2};
    compile_form(architecture, &lookup);
    assert_in_registers("a lookup", T_U16);
    built.form = (lw_form){.rank = 1, .width = 1, .chunks = 1};
    e->plans.at->operands->counted = true;
    compile_form(architecture, e->plans.at);
    assert_in_registers("a table", T_F16);
    aclDestroyAclOpExecutor(lw_handle_of(e));
}

static bool has_fold(lw_op op, lw_fold fold, lw_dtype type)
{
    const lw_fold_info *info = &LW_FOLD_INFO[fold];
    lw_dtypes types = LW_SET(F32) | LW_SET(F64);
    types |= info->integers ? LW_INTEGERS | LW_SET(BOOL) : 0;
    types |= fold == LW_FOLD_Prod ? LW_SET(C128) : 0;
    return lw_is(type, types) && (op == LW_OP_Reduce || info->scans);
}

/* One plan with all the dtype's folds, each to an output of its own. */
static void compile_every_fold(lw_dtype type, int64_t rows, int64_t length)
{
    enum { INPUTS = 2, MOST_STEPS = 2 * LW_FOLDS };
    const int64_t size = lw_size_of(type);
    lw_operand operands[INPUTS + MOST_STEPS] = {
        {.type = type, .strides = {size, size * length}},
        {.type = LW_F64, .constant = true, .per_row = true}};
    lw_step steps[MOST_STEPS];
    int count = 0;
    for (lw_op op = LW_OP_Reduce; op <= LW_OP_Scan; op++) {
        for (lw_fold fold = 0; fold < LW_FOLDS; fold++) {
            if (!has_fold(op, fold, type))
                continue;
            const lw_dtype result = lw_result_of_fold(op, fold, type);
            const bool per_row = op == LW_OP_Reduce;
            const int64_t along = per_row ? 0 : lw_size_of(result);
            operands[INPUTS + count] =
                (lw_operand){.type = result, .per_row = per_row, .strides = {along, 16 * length}};
            steps[count] =
                (lw_step){op, type, result, INPUTS + count, {0, 1, 1}, fold, per_row, false};
            count++;
        }
    }
    lw_plan plan;
    lw_make_plan(&plan, LW_ROWS, rows * length, operands, INPUTS, count, steps, count, 0);
    lw_set_axes(&plan, 2, 1, (int64_t[]){length, rows});
    built.form = lw_form_of(&plan);
    compile_form(architecture, &plan);
}

/* The dtypes take the forms in turn. */
TEST(folds_compile_for_every_dtype)
{
    const int64_t shapes[][2] = {{1 << 20, 400}, {2, 1 << 20}, {1 << 20, 20}};
    for (lw_dtype type = 0; type < LW_DTYPES; type++) {
        if (!has_fold(LW_OP_Reduce, LW_FOLD_Prod, type))
            continue;
        compile_every_fold(type, shapes[type % 3][0], shapes[type % 3][1]);
        assert_int_equal(built.form.split, type % 3 == 1);
    }
}

/* A matrix's rows, or with `across` its columns. */
static void compile_along(int op, int type, int64_t rows, int64_t length, bool across)
{
    static _Alignas(16) char nowhere[2][16];
    const int64_t stored = (int64_t)1 << 40, strides[] = {across ? 1 : length, across ? rows : 1};
    const view in = {.type = type, .stored = stored, .data = nowhere[0]};
    const view out = {.type = type, .stored = stored, .data = nowhere[1]};
    aclOpExecutor *e = lwBegin();
    lwValue x = lwContiguous(e, tensor(view_into(&in, SHAPE(rows, length), strides, 0)));
    lwValue y = lwCast(ALONGS[op].apply(x, lwAxis(1), false, 1), FORMATS[type].acl);
    lwViewCopy(y, tensor(ALONGS[op].reduces ? view_into(&out, SHAPE(rows), (int64_t[]){1}, 0)
                                            : view_into(&out, SHAPE(rows, length), strides, 0)));
    compile_for(architecture, finished(e));
    assert_false(built.form.outlined);
    assert_in_registers(ALONGS[op].name, type);
}

TEST(every_family_of_rows_stays_in_registers)
{
    const struct {
        int64_t rows, length;
        bool across, split;
        int crew; /* of a sum */
    } forms[] = {{1 << 24, 5, false, false, 1},    {1 << 22, 32, false, false, 4},
                 {1 << 20, 400, false, false, 16}, {1 << 14, 1 << 10, true, false, 16},
                 {64, 5000, false, false, 256},    {4, 1 << 15, false, true, 256},
                 {3, 1 << 24, true, true, 16},     {1, (int64_t)1 << 33, false, true, 16}};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const int ops[] = {ALONG_CumSum, i % 2 ? ALONG_Standardize : ALONG_Softmax, ALONG_Sum};
        for (size_t k = 0; k < COUNT(ops); k++)
            compile_along(ops[k], T_F32, forms[i].rows, forms[i].length, forms[i].across);
        assert_int_equal(built.form.crew, forms[i].crew);
        assert_int_equal(built.form.across, forms[i].across);
        assert_int_equal(built.form.split, forms[i].split);
    }
    for (int type = T_F16; type <= T_F64; type++)
        compile_along(ALONG_Softmax, type, 1 << 14, 5000, false);
}

/* An architecture that NVRTC does not know gets PTX, which can be read. */
static void compile_to_ptx(aclOpExecutor *e) { compile_for(architecture + 2, e); }

static void assert_absent(const char *text)
{
    assert_non_null(strstr(built.image, ".entry"));
    if (strstr(built.image, text))
        fail_msg("there is a %s", text);
}

TEST(the_code_is_as_intended)
{
    compile_to_ptx(snake(T_F32));
    const char *const wanted[] = {"ld.global.v", "st.global.v", "fma.rn.f32",
                                  "mul.rn.f32",  "div.rn.f32",  "mul.hi.u32"};
    const char *const unwanted[] = {".ftz",  ".approx", "div.full", "div.s",   "div.u",
                                    "rem.s", "rem.u",   "mul.f32",  "add.f32", ".local"};
    for (size_t i = 0; i < COUNT(wanted); i++)
        if (!strstr(built.image, wanted[i]))
            fail_msg("there is no %s", wanted[i]);
    for (size_t i = 0; i < COUNT(unwanted); i++)
        assert_absent(unwanted[i]);
}

static const aclTensor *matrix(int type, int64_t rows, int64_t columns)
{
    return tensor(dense_view(type, SHAPE(rows, columns)));
}

TEST(every_family_of_products_stays_in_registers)
{
    const int cases[][2] = {{T_BF16, 8}, {T_F32, 64}, {T_F64, 8}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const int type = cases[i][0], m = cases[i][1];
        aclOpExecutor *e = lwBegin();
        lwViewCopy(
            lwMatmul(lwContiguous(e, matrix(type, m, 64)), lwContiguous(e, matrix(type, 64, 64))),
            matrix(type, m, 64));
        compile_for(architecture, finished(e));
        assert_in_registers("a product", type);
    }
    aclTensor *weight = (aclTensor *)matrix(T_I8, 64, 64);
    assert_ok(aclInitTensor(weight, NULL, 0, ACL_INT4, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL));
    aclOpExecutor *e = NULL;
    const aclTensor *x = matrix(T_F16, 1, 64), *scales = matrix(T_F16, 2, 64);
    assert_ok(aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
        x, weight, scales, scales, NULL, NULL, NULL, 32, matrix(T_F16, 1, 64), &(uint64_t){0}, &e));
    compile_for(architecture, e);
    assert_in_registers("a quantised product", T_F16);
}

/* prelude.cuh has the reason. */
TEST(truth_values_are_not_combined_as_predicates)
{
    aclOpExecutor *e = lwBegin();
    lwValue x = lwContiguous(e, dense(T_F32)), y = lwContiguous(e, dense(T_F32));
    lwValue p = lwGt(x, lwInt(e, 0)), q = lwGt(y, lwInt(e, 0));
    lwViewCopy(lwLogicalAnd(p, q), dense(T_BOOL));
    lwViewCopy(lwLogicalOr(p, q), dense(T_BOOL));
    lwViewCopy(lwWhere(p, lwWhere(q, x, y), y), dense(T_F32));
    lwViewCopy(lwWhere(p, x, lwWhere(q, x, y)), dense(T_F32));
    compile_to_ptx(finished(e));
    assert_absent("and.pred");
    assert_absent("or.pred");
}

/* basics.h has the reason. */
TEST(no_copy_of_a_sign_is_recognised)
{
    aclOpExecutor *e = lwBegin();
    lwValue z = lwContiguous(e, dense(T_C128));
    lwViewCopy(lwRsqrt(z), dense(T_C128));
    lwViewCopy(lwTan(z), dense(T_C128));
    compile_to_ptx(finished(e));
    assert_absent("copysign");
}

int main(int argc, char **argv)
{
    architecture = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 90;
    if (argc > 2)
        cmocka_set_skip_filter(argv[2]);
    const struct CMUnitTest tests[] = {RUN(every_family_for_every_dtype),
                                       RUN(every_step_for_every_dtype),
                                       RUN(hot_paths_stay_in_registers),
                                       RUN(gathers_stay_in_registers),
                                       RUN(tables_are_filled_and_read_in_registers),
                                       RUN(the_code_is_as_intended),
                                       RUN(truth_values_are_not_combined_as_predicates),
                                       RUN(no_copy_of_a_sign_is_recognised),
                                       RUN(folds_compile_for_every_dtype),
                                       RUN(every_family_of_products_stays_in_registers),
                                       RUN(every_family_of_rows_stays_in_registers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
