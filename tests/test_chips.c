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
                 {"Real", T_C128, T_F64, ACL_FORMAT_ND, "-+-"},
                 {"AcosGradV2", T_F32, T_F32, ACL_FORMAT_ND, "-+-"},
                 {"Mul", T_F32, T_I32, ACL_FORMAT_ND, "+-+"},
                 {"Acosh", T_F32, T_F32, ACL_FORMAT_FRACTAL_NZ, "++-"},
                 {"Acosh", T_F32, T_F32, ACL_FORMAT_FRACTAL_NZ_C0_16, "+++"},
                 {"Cosh", T_F32, T_F32, ACL_FORMAT_NC1HWC0, "++-"}};
    const char *const chips[] = {"Ascend910ProA", "Ascend910B4-1", "Ascend950DT_9591"};
    for (size_t chip = 0; chip < COUNT(chips); chip++) {
        use_chip(chips[chip]);
        for (size_t i = 0; i < COUNT(cases); i++) {
            if (cases[i].passes[chip] == '+')
                assert_ok(call(cases[i].name, cases[i].in, cases[i].out, cases[i].format));
            else
                assert_refused(call(cases[i].name, cases[i].in, cases[i].out, cases[i].format),
                               ACLNN_ERR_PARAM_INVALID, chips[chip]);
        }
    }
}

TEST(names_are_read_as_people_type_them)
{
    const char *const names[][2] = {{"ascend910a", "Ascend910A"},
                                    {" Ascend 910B2C\r", "Ascend910B2C"},
                                    {"ASCEND910B4-1", "Ascend910B4-1"},
                                    {"ascend950pr-957b", "Ascend950PR_957B"},
                                    {"", "LanewiseCPU"}};
    for (size_t i = 0; i < COUNT(names); i++) {
        use_chip(names[i][0]);
        assert_string_equal(aclrtGetSocName(), names[i][1]);
    }
    aclFinalize();
    const char *const unknown[] = {"Ascend310P3", "Ascend910B9", "Ascend950PR_95",
                                   "Ascend950PR_95##", "910B"};
    for (size_t i = 0; i < COUNT(unknown); i++) {
        setenv("LANEWISE_SOC", unknown[i], 1);
        assert_refused(aclInit(NULL), ACL_ERROR_INVALID_PARAM, "LANEWISE_SOC", unknown[i],
                       "Ascend910B1");
    }
}

MAIN(RUN(the_first_five_operators_are_exact), RUN(other_operators_follow_what_is_known),
     RUN(names_are_read_as_people_type_them))
