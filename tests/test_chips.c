/* LANEWISE_SOC: the chip's name, and the dtypes that it refuses. */
#include "support/testing.h"

static void use_chip(const char *name)
{
    aclFinalize();
    setenv("LANEWISE_SOC", name, 1);
    assert_ok(aclInit(NULL));
}

/* With every input of one dtype. */
static int call(const char *name, int in, int out, aclFormat format)
{
    const entry *e = entry_named(name);
    double cells[MOST_PARAMETERS][2] = {{0}};
    argument arguments[MOST_PARAMETERS];
    for (int i = 0; i < e->count; i++)
        arguments[i].tensor =
            aclCreateTensor(NULL, 0, FORMATS[i && i == e->count - 1 ? out : in].acl, NULL, 0,
                            format, NULL, 0, cells[i]);
    int status = call_entry(e, arguments, NULL);
    for (int i = 0; i < e->count; i++)
        aclDestroyTensor(arguments[i].tensor);
    return status;
}

static bool is_fc(int type) { return type >= T_F16 && type != T_BF16; }
static bool is_int(int type)
{
    return type == T_BOOL || type == T_U8 || FORMATS[type].kind == KIND_SIGNED;
}

/* CANN's tables for the first five operators, written out again. */
static bool chip_takes(const char *name, bool is_910, int in, int out)
{
    const bool floating = is_fc(in) || (in == T_BF16 && !is_910);
    if (!strncmp(name, "Inplace", 7))
        return floating;
    if (!strcmp(name, "AtanGrad"))
        return in == out && in >= T_F16 && in <= T_F32;
    if (!strcmp(name, "AsinWithAgent"))
        return is_int(in) ? out == T_F32 : in == out && is_fc(in) && in <= T_F64;
    if (!strcmp(name, "Acosh") && in >= T_C64 && out < T_C64)
        return false;
    return (floating || is_int(in)) &&
           (is_fc(out) || (out == T_BF16 && !(is_910 && !strcmp(name, "Sinh"))));
}

TEST(the_first_five_operators_are_exact)
{
    const char *const chips[] = {"Ascend910A", "Ascend910B", "Ascend910B1", "Ascend950PR_9599"};
    const char *const names[] = {"Sin",         "Sinh",         "Acosh",         "InplaceSin",
                                 "InplaceSinh", "InplaceAcosh", "AsinWithAgent", "AtanGrad"};
    for (size_t chip = 0; chip < COUNT(chips); chip++) {
        use_chip(chips[chip]);
        for (size_t i = 0; i < COUNT(names) * TYPES * TYPES; i++) {
            const char *name = names[i / TYPES / TYPES];
            const int in = (int)(i / TYPES % TYPES), out = (int)(i % TYPES);
            if (chip_takes(name, chip < 2, in, out))
                assert_ok(call(name, in, out, ACL_FORMAT_ND));
            else
                assert_refused(call(name, in, out, ACL_FORMAT_ND), ACLNN_ERR_PARAM_INVALID,
                               chips[chip]);
        }
    }
}

TEST(other_operators_follow_what_is_known)
{
    const struct {
        const char *name;
        int in, out;
        aclFormat format;
        const char *passes; /* on the 910, the 910B and the 950 */
    } cases[] = {{"Cos", T_BF16, T_BF16, ACL_FORMAT_ND, "-++"},
                 {"Trunc", T_I32, T_I32, ACL_FORMAT_ND, "--+"},
                 {"InplaceTrunc", T_F32, T_F32, ACL_FORMAT_ND, "+++"},
                 {"Square", T_F32, T_F32, ACL_FORMAT_ND, "--+"},
                 {"Gcd", T_U8, T_I32, ACL_FORMAT_ND, "--+"},
                 {"Gcd", T_I16, T_I16, ACL_FORMAT_ND, "+++"},
                 {"IsInf", T_BF16, T_BOOL, ACL_FORMAT_ND, "-++"},
                 {"Gcd", T_F16, T_F16, ACL_FORMAT_ND, "+++"},
                 {"BitwiseNot", T_U16, T_U16, ACL_FORMAT_ND, "+-+"},
                 {"BitwiseNot", T_U32, T_U32, ACL_FORMAT_ND, "+-+"},
                 {"BitwiseNot", T_U64, T_U64, ACL_FORMAT_ND, "+-+"},
                 {"BitwiseNot", T_U8, T_U8, ACL_FORMAT_ND, "+++"},
                 {"EqTensor", T_U64, T_BOOL, ACL_FORMAT_ND, "+-+"},
                 {"EqTensor", T_I64, T_U64, ACL_FORMAT_ND, "+++"},
                 {"EqTensor", T_U32, T_BOOL, ACL_FORMAT_ND, "+--"},
                 {"InplaceEqTensor", T_U32, T_U32, ACL_FORMAT_ND, "+--"},
                 {"Real", T_C128, T_F64, ACL_FORMAT_ND, "-+-"},
                 {"AcosGradV2", T_F32, T_F32, ACL_FORMAT_ND, "-+-"},
                 {"Mul", T_F32, T_I32, ACL_FORMAT_ND, "+-+"},
                 {"Acosh", T_F32, T_F32, ACL_FORMAT_FRACTAL_NZ, "++-"},
                 {"Acosh", T_F32, T_F32, ACL_FORMAT_FRACTAL_NZ_C0_16, "+++"},
                 {"Cosh", T_F32, T_F32, ACL_FORMAT_NC1HWC0, "++-"}};
    const char *const chips[] = {"Ascend910ProA", "Ascend910B4-1", "Ascend950DT_9591",
                                 "Ascend910_9362"};
    const size_t families[] = {0, 1, 2, 1};
    for (size_t chip = 0; chip < COUNT(chips); chip++) {
        use_chip(chips[chip]);
        for (size_t i = 0; i < COUNT(cases); i++) {
            if (cases[i].passes[families[chip]] == '+')
                assert_ok(call(cases[i].name, cases[i].in, cases[i].out, cases[i].format));
            else
                assert_refused(call(cases[i].name, cases[i].in, cases[i].out, cases[i].format),
                               ACLNN_ERR_PARAM_INVALID, chips[chip]);
        }
    }
}

TEST(what_only_one_chip_takes_gives_the_right_values)
{
    view a = VIEW_OF(T_U32, 0xffffffff, 0xfffffffe), b = VIEW_OF(T_U32, 0xffffffff, 0xffffffff);
    use_chip("Ascend910A");
    assert_ok(CALL(InplaceEqTensor, T(a), T(b)));
    assert_holds(a, 1, 0);

    view narrow = VIEW_OF(T_I8, 7), wide = VIEW_OF(T_I64, 9), lone = dense_view(T_I64, NO_AXES);
    aclScalar *ten = scalar_of(T_I64, (number){10, 0});
    use_chip("Ascend950PR_9599");
    assert_refused(CALL(RemainderTensorTensor, T(wide), T(narrow), T(lone)),
                   ACLNN_ERR_PARAM_INVALID, "Ascend950PR_9599", "rank 1");
    assert_refused(CALL(RemainderScalarTensor, HANDLE(ten), T(narrow), T(wide)),
                   ACLNN_ERR_PARAM_INVALID, "Ascend950PR_9599", "INT8");
    use_chip("Ascend910B1");
    assert_ok(CALL(RemainderTensorTensor, T(wide), T(narrow), T(lone)) ||
              CALL(RemainderScalarTensor, HANDLE(ten), T(narrow), T(wide)));
    assert_refused(CALL(CastV3, T(narrow), {.integer = ACL_INT8}, T(narrow)),
                   ACLNN_ERR_PARAM_INVALID, "Ascend910B1 does not have");
    assert_holds(lone, 2);
    assert_holds(wide, 3);
    aclDestroyScalar(ten);
    DROP(&a, &b, &narrow, &wide, &lone);
}

TEST(names_are_read_as_people_type_them)
{
    const char *const names[][2] = {
        {"ascend910a", "Ascend910A"},         {" Ascend 910B2C\r", "Ascend910B2C"},
        {"ASCEND910B4-1", "Ascend910B4-1"},   {"ascend950pr-957b", "Ascend950PR_957B"},
        {"ascend910-9391", "Ascend910_9391"}, {"", "LanewiseCPU"}};
    for (size_t i = 0; i < COUNT(names); i++) {
        use_chip(names[i][0]);
        assert_string_equal(aclrtGetSocName(), names[i][1]);
    }
    aclFinalize();
    const char *const unknown[] = {"Ascend310P3",      "Ascend910B9", "Ascend950PR_95",
                                   "Ascend950PR_95##", "910B",        "Ascend910_93"};
    for (size_t i = 0; i < COUNT(unknown); i++) {
        setenv("LANEWISE_SOC", unknown[i], 1);
        assert_refused(aclInit(NULL), ACL_ERROR_INVALID_PARAM, "LANEWISE_SOC", unknown[i],
                       "Ascend910B1");
    }
}

MAIN(RUN(the_first_five_operators_are_exact), RUN(other_operators_follow_what_is_known),
     RUN(what_only_one_chip_takes_gives_the_right_values), RUN(names_are_read_as_people_type_them))
