/* A kernel's source: the plan's steps as one function of one element, between the math and the loops
 * of grid.cuh. Nothing in it comes from the user but the plan's structure. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/form.h"

#define NAME_OF(access) #access,
static const char *const ACCESSES[] = {LW_ACCESSES(NAME_OF)};
static const char *const TYPES[LW_DTYPES] = {
#define LW_DTYPE(NAME, ...) #NAME,
#include "plan/dtypes.def"
};

static bool is_from_table(const lw_step *s)
{
    return s->op != LW_OP_Cast && s->op != LW_OP_CastToOdd && s->op != LW_OP_Where;
}

static void write_includes(FILE *out, const lw_plan *plan)
{
    lw_dtypes used = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        used |= is_from_table(s) ? 1U << s->type : 0;
    fputs("#include \"prelude.cuh\"\n#include \"casts.cuh\"\n", out);
    if (used & LW_FLOATS)
        fputs("#include \"64.cuh\"\n", out);
    if (used & LW_FLOATS & ~(LW_SET(F64) | LW_SET(C128)))
        fputs("#include \"32.cuh\"\n", out);
    for (lw_dtype type = 0; type < LW_F16; type++)
        if (lw_is(type, used))
            fprintf(out, "#include \"%s.cuh\"\n", TYPES[type]);
}

static void write_operands(FILE *out, const char *list, const lw_plan *plan, const lw_form *form,
                           int first, int end)
{
    fprintf(out, "#define %s(X)", list);
    for (int i = first; i < end; i++)
        fprintf(out, " X(%d, %s, %s)", i, TYPES[plan->operands[i].type],
                ACCESSES[lw_access_to(plan, form, i)]);
    fputc('\n', out);
}

/* `latest` has the step that last wrote each value. */
static void write_step(FILE *out, const lw_plan *plan, const lw_form *form, int number,
                       const int *latest)
{
    const lw_step *s = &plan->steps[number];
    const char *name = LW_OP_INFO[s->op].name, *result = TYPES[s->result];
    lw_text step = !is_from_table(s) ? lw_format("%s", name)
                   : s->type == LW_F32 && lw_is(s->result, LW_HALVES)
                       ? lw_format("rounding_once<%s_F32, %s_F64>", name, name)
                       : lw_format("%s_%s", name, TYPES[s->type]);
    fprintf(out, "    const %s s%d = %s<%s, %s>(%s", result, number,
            form->outlined ? "call" : "take", step.text, result, form->outlined ? "" : "c");
    for (int a = 0; a < LW_OP_INFO[s->op].arity; a++) {
        const int value = s->arguments[a];
        fputs(a || !form->outlined ? ", " : "", out);
        fprintf(out, value < plan->input_count ? "in.v%d" : "s%d",
                value < plan->input_count ? value : latest[value]);
    }
    fputs(");\n", out);
}

char *lw_kernel_source(const lw_plan *plan, const lw_form *form)
{
    char *text = NULL;
    size_t size = 0;
    const int operands = lw_operands_in(plan);
    int *latest = calloc((size_t)operands + (size_t)plan->register_count, sizeof *latest);
    FILE *out = latest ? open_memstream(&text, &size) : NULL;
    if (!out) {
        free(latest);
        return NULL;
    }
    write_includes(out, plan);
    fprintf(
        out,
        "#define THREADS %d\n#define RANK %d\n#define WIDTH %d\n#define CHUNKS %d\n#define TILE "
        "%d\n"
        "#define INDEX_BITS %d\n#define OUTLINED %d\n#define OPERANDS %d\n#define INDIRECT %d\n",
        LW_BLOCK_THREADS, form->rank, form->width, form->chunks, form->tile, form->wide ? 64 : 32,
        form->outlined, operands, lw_argument_words(plan) * 8 > LW_MOST_ARGUMENT_BYTES);
    write_operands(out, "INPUTS", plan, form, 0, plan->input_count);
    write_operands(out, "OUTPUTS", plan, form, plan->input_count, operands);
    fputs("#include \"grid.cuh\"\n\nINLINE outputs compute(const inputs &in, care &c)\n{\n", out);
    for (int i = 0; i < plan->step_count; i++) {
        write_step(out, plan, form, i, latest);
        latest[plan->steps[i].target] = i;
    }
    if (!plan->step_count)
        fprintf(out, "    const auto s0 = look_up<%s>(in.v0, in.v1);\n",
                TYPES[plan->operands[2].type]);
    fputs("    return {", out);
    for (int i = plan->input_count; i < operands; i++)
        fprintf(out, "s%d, ", latest[i]);
    bool written = fputs("};\n}\n", out) >= 0 && !ferror(out);
    free(latest);
    if (!fclose(out) && written)
        return text;
    free(text);
    return NULL;
}
