/* A kernel's source. A map's steps become one function of one element, for the loops of grid.cuh. Those
 * of a plan of rows become sweeps, in the terms of rows.cuh and folding.cuh. Nothing in it comes from the user but the plan's structure. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/flow.h"
#include "cuda/form.h"

#define NAME_OF(access) #access,
static const char *const ACCESSES[] = {LW_ACCESSES(NAME_OF)};
const char *const LW_GPU_TYPES[LW_DTYPES] = {
#define LW_DTYPE(NAME, ...) #NAME,
#include "plan/dtypes.def"
};

static bool is_from_table(const lw_step *s)
{
    return s->op != LW_OP_Cast && s->op != LW_OP_CastToOdd && s->op != LW_OP_Where &&
           s->op != LW_OP_Gather && s->op != LW_OP_Check;
}

static void write_includes(FILE *out, const lw_plan *plan)
{
    lw_dtypes used = 0;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++) {
        if (lw_is_draw(s->op))
            used |= lw_size_of(s->result) == 4 ? LW_SET(F32) : LW_SET(F64);
        else if (is_from_table(s))
            used |= 1U << s->type;
    }
    fputs("#include \"prelude.cuh\"\n#include \"casts.cuh\"\n", out);
    if (used & LW_FLOATS)
        fputs("#include \"64.cuh\"\n", out);
    if (used & LW_FLOATS & ~(LW_SET(F64) | LW_SET(C128)))
        fputs("#include \"32.cuh\"\n", out);
    for (lw_dtype type = 0; type < LW_F16; type++)
        if (lw_is(type, used))
            fprintf(out, "#include \"%s.cuh\"\n", LW_GPU_TYPES[type]);
}

static void write_operands(FILE *out, const char *list, const lw_plan *plan, const lw_form *form,
                           int first, int end)
{
    fprintf(out, "#define %s(X)", list);
    for (int i = first; i < end; i++)
        fprintf(out, " X(%d, %s, %s)", i, LW_GPU_TYPES[plan->operands[i].type],
                ACCESSES[lw_access_to(plan, form, i)]);
    fputc('\n', out);
}

static void write_form(FILE *out, const lw_plan *plan, const lw_form *form)
{
    bool folds_complex = false;
    for (const lw_step *s = plan->steps; s < plan->steps + plan->step_count; s++)
        folds_complex |= lw_is_fold(s) && s->type == LW_C128;
    const struct {
        const char *name;
        int value;
    } macros[] = {{"THREADS", LW_BLOCK_THREADS},
                  {"RANK", form->rank},
                  {"ROW_RANK", plan->row_rank},
                  {"WIDTH", form->width},
                  {"CHUNKS", form->chunks},
                  {"TILE", form->tile},
                  {"INDEX_BITS", form->wide ? 64 : 32},
                  {"OUTLINED", form->outlined},
                  {"OPERANDS", lw_operands_in(plan)},
                  {"INDIRECT", lw_argument_words(plan) * 8 > LW_MOST_ARGUMENT_BYTES},
                  {"CREW", form->crew},
                  {"ACROSS", form->across},
                  {"SHORT_ROWS", form->short_rows},
                  {"SPLIT", form->split},
                  {"FOLDS_COMPLEX", folds_complex},
                  {"PARTIAL_BYTES", LW_PARTIAL_BYTES},
                  {"BLOCK", LW_BLOCK},
                  {"STRANDS", LW_STRANDS},
                  {"GROUP", LW_GROUP}};
    for (size_t i = 0; i < sizeof macros / sizeof *macros; i++)
        fprintf(out, "#define %s %d\n", macros[i].name, macros[i].value);
    fputs("#include \"kernel.cuh\"\n", out);
}

static lw_text class_of(const lw_step *s)
{
    const char *name = LW_OP_INFO[s->op].name;
    if (lw_is_fold(s) && lw_is(s->type, LW_FLOATS))
        return lw_format("%s_of_%s", LW_FOLD_INFO[s->fold].name, LW_GPU_TYPES[s->type]);
    if (lw_is_fold(s))
        return lw_format("%s_of_integers<%s>", LW_FOLD_INFO[s->fold].name, LW_GPU_TYPES[s->result]);
    if (lw_is_draw(s->op))
        return lw_format("%s_%d", name, 8 * lw_size_of(s->result));
    if (!is_from_table(s))
        return lw_format("%s", name);
    if (s->type == LW_F32 && lw_is(s->result, LW_HALVES))
        return lw_format("rounding_once<%s_F32, %s_F64>", name, name);
    return lw_format("%s_%s", name, LW_GPU_TYPES[s->type]);
}

/* A kernel as it is being written. Its variable v7 is the flow's value 7, and f7 that step's fold. */
typedef struct {
    FILE *out;
    const lw_plan *plan;
    const lw_form *form;
    lw_flow *flow;
} draft;

static const lw_step *step_of(const draft *d, int value)
{
    return &d->plan->steps[value - lw_operands_in(d->plan)];
}

/* Ends a call with a step's arguments. `inputs` goes before the name of an input. */
static void write_sources(const draft *d, int value, const char *inputs)
{
    const lw_flow_value *v = &d->flow->values[value];
    for (int a = 0; a < v->source_count; a++)
        fprintf(d->out, "%s%sv%d", a ? ", " : "",
                v->sources[a] < d->plan->input_count ? inputs : "", v->sources[a]);
    fputs(");\n", d->out);
}

static void write_map(const draft *d)
{
    const lw_plan *plan = d->plan;
    const int operands = lw_operands_in(plan);
    write_operands(d->out, "INPUTS", plan, d->form, 0, plan->input_count);
    write_operands(d->out, "OUTPUTS", plan, d->form, plan->input_count, operands);
    fputs("#include \"grid.cuh\"\n\nINLINE outputs compute(const inputs &in, care &c)\n{\n",
          d->out);
    for (int i = operands; i < d->flow->count; i++) {
        const char *result = LW_GPU_TYPES[step_of(d, i)->result];
        fprintf(d->out, "    const %s v%d = %s<%s, %s>(%s", result, i,
                d->form->outlined ? "call" : "take", class_of(step_of(d, i)).text, result,
                d->form->outlined ? "" : "c, ");
        write_sources(d, i, "in.");
    }
    if (!plan->step_count)
        fprintf(d->out, "    const auto v2 = look_up<%s>(in.v0, in.v1);\n",
                LW_GPU_TYPES[plan->operands[2].type]);
    fputs("    return {", d->out);
    for (int i = plan->input_count; i < operands; i++)
        fprintf(d->out, "v%d, ", d->flow->values[i].sources[0]);
    fputs("};\n}\n", d->out);
}

/* A load or a store: of a stretch, or of the row's one value. */
static void write_transfer(const draft *d, int operand)
{
    const lw_flow_value *v = &d->flow->values[operand];
    const lw_text rest =
        lw_format(v->per_row ? "for_row<%s, %s>(w, %d" : "stretch<%s, %s>(w, done, %d",
                  LW_GPU_TYPES[d->plan->operands[operand].type],
                  ACCESSES[lw_access_to(d->plan, d->form, operand)], operand);
    if (operand < d->plan->input_count)
        fprintf(d->out, "    const auto v%d = load_%s);\n", operand, rest.text);
    else
        fprintf(d->out, "    store_%s, v%d);\n", rest.text, v->sources[0]);
}

static void write_result(const draft *d, int value)
{
    const lw_step *s = step_of(d, value);
    fprintf(d->out, "    const auto v%d = ", value);
    if (s->op == LW_OP_Reduce) {
        fprintf(d->out, "f%d.result();\n", value);
        return;
    }
    if (s->op == LW_OP_Scan)
        fprintf(d->out, "f%d.scan(done, ", value);
    else
        fprintf(d->out, "each<%s, %s, %s>(", class_of(s).text, LW_GPU_TYPES[s->result],
                s->per_row ? "1" : "CHUNKS");
    write_sources(d, value, "");
}

/* The values for each row that are known once this many sweeps are done. */
static void write_per_row_steps(const draft *d, int sweeps)
{
    for (int i = lw_operands_in(d->plan); i < d->flow->count; i++)
        if (d->flow->values[i].per_row && d->flow->values[i].ready == sweeps)
            write_result(d, i);
}

static void write_sweep(const draft *d, int sweep)
{
    const lw_flow_value *values = d->flow->values;
    const int inputs = d->plan->input_count, operands = lw_operands_in(d->plan);
    lw_mark_needed(d->plan, d->flow, sweep);
    fprintf(d->out, "    SWEEP(%d) {\n", sweep);
    for (int i = 0; i < inputs; i++)
        if (values[i].needed)
            write_transfer(d, i);
    for (int i = operands; i < d->flow->count; i++) {
        if (values[i].needed)
            write_result(d, i);
        if (lw_is_gathered(&values[i], sweep)) {
            fprintf(d->out, "    f%d.%s(done, ", i, values[i].per_row ? "reduce" : "prepare");
            write_sources(d, i, "");
        }
    }
    for (int i = inputs; i < operands; i++)
        if (values[i].needed)
            write_transfer(d, i);
    fprintf(d->out, "    }\n    END_OF_LAUNCH(%d);\n", 2 * sweep);
    for (int i = operands; i < d->flow->count; i++)
        if (lw_is_gathered(&values[i], sweep))
            fprintf(d->out, "    f%d.join_saved(%d);\n", i, sweep);
}

static void write_rows(const draft *d)
{
    const int inputs = d->plan->input_count, operands = lw_operands_in(d->plan);
    fputs("#include \"rows.cuh\"\n#include \"folding.cuh\"\n\n"
          "INLINE void run_block(const arguments &a)\n{\n    worker w = worker_of(a);\n",
          d->out);
    for (int i = operands; i < d->flow->count; i++) {
        const lw_step *s = step_of(d, i);
        if (lw_is_fold(s))
            fprintf(d->out, "    folding<%s, %s, %d, %d> f%d(w);\n", class_of(s).text,
                    LW_GPU_TYPES[s->result], s->op == LW_OP_Scan, lw_is_ordered(s), i);
    }
    for (int i = 0; i < inputs; i++)
        if (d->flow->values[i].per_row)
            write_transfer(d, i);
    write_per_row_steps(d, 0);
    for (int sweep = 0; sweep < d->flow->sweeps; sweep++) {
        write_sweep(d, sweep);
        if (sweep + 1 < d->flow->sweeps)
            fprintf(d->out, "    END_OF_LAUNCH(%d);\n", 2 * sweep + 1);
        write_per_row_steps(d, sweep + 1);
    }
    for (int i = inputs; i < operands; i++)
        if (d->flow->values[i].per_row)
            write_transfer(d, i);
    fputs("}\n", d->out);
}

char *lw_kernel_source(const lw_plan *plan, const lw_form *form)
{
    char *text = NULL;
    size_t size = 0;
    lw_flow *flow = lw_flow_of(plan, form);
    FILE *out = flow ? open_memstream(&text, &size) : NULL;
    if (!out) {
        free(flow);
        return NULL;
    }
    write_includes(out, plan);
    write_form(out, plan, form);
    (plan->kind == LW_ROWS ? write_rows : write_map)(&(draft){out, plan, form, flow});
    free(flow);
    const bool written = !ferror(out);
    if (!fclose(out) && written)
        return text;
    free(text);
    return NULL;
}
