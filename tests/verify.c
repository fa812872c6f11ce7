/* The accuracy sweeps behind docs/accuracy.md.
 *
 *     verify [-s SHRINK] [-t DTYPE] [FUNCTION...]
 *
 * Prints the worst error of each function and dtype with its input, as rows for worst_cases.def,
 * and fails if one is past its bound or if two instruction sets disagree. -s divides the number of
 * points. Each processor runs a forked share, since the instruction set is chosen per process. */
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lanewise/lanewise.h"
#include "support/isas.h"
#include "support/oracle.h"

#if defined(__x86_64__) && !defined(__clang__)
#define WIDEST \
    __attribute__((target_clones("arch=x86-64-v4", "default"), optimize("no-trapping-math")))
#else
#define WIDEST
#endif

enum { CHUNK = 1 << 16, LARGEST_ELEMENT = 16, MOST_SHARES = 64 };

typedef struct {
    double error;
    number x[MOST_ARGUMENTS];
    bool disagreed;
} finding;

typedef struct {
    const function *f;
    int type;
    bool exhaustive;
    uint64_t chunks, stride;
    _Atomic uint64_t next;
    finding findings[MOST_SHARES];
} sweep;

static _Alignas(64) char inputs[MOST_ARGUMENTS][CHUNK * LARGEST_ELEMENT],
    results[2][CHUNK * LARGEST_ELEMENT];

static void make_inputs(const sweep *s, uint64_t chunk)
{
    if (!s->exhaustive)
        fill_aimed(&(generator){chunk << 32}, s->f, s->type,
                   (void *[]){inputs[0], inputs[1], inputs[2], inputs[3]}, CHUNK);
    for (uint32_t i = 0; s->exhaustive && s->type == T_F32 && i < CHUNK; i++)
        ((uint32_t *)inputs[0])[i] = (uint32_t)(chunk << 16) + i;
    for (uint32_t i = 0; s->exhaustive && s->type != T_F32 && i < CHUNK; i++)
        ((uint16_t *)inputs[0])[i] = (uint16_t)i;
}

/* Screens f32 results with the library's own f64 kernel, which has a sweep of its own. */
WIDEST static void estimate_f32_errors(const sweep *s, float *errors)
{
    static double wide[MOST_ARGUMENTS][CHUNK], truths[CHUNK];
    for (int a = 0; a < s->f->arity; a++)
        for (size_t i = 0; i < CHUNK; i++)
            wide[a][i] = ((float *)inputs[a])[i];
    evaluate(s->f, T_F64, (const void *[]){wide[0], wide[1], wide[2], wide[3]}, truths, CHUNK);
    const bool floored =
        s->f->least_size && s->f->arity == 1 && s->f->least_size(T_F32, &(number){-1.5L, 0}) > 0;
    for (size_t i = 0; i < CHUNK; i++) {
        double truth = truths[i], y = ((float *)results[0])[i],
               least = floored && wide[0][i] < 0 ? 1 : 0x1p-126;
        double size = fabs(truth) > least ? fabs(truth) : least, binade;
        uint64_t bits;
        memcpy(&bits, &size, sizeof bits);
        bits = (uint64_t)(2046 + 23) * ((uint64_t)1 << 52) - (bits & (uint64_t)0x7ff << 52);
        memcpy(&binade, &bits, sizeof bits); /* 1 / ULP */
        bool settled =
            (truth != truth && y != y) || (fabs(truth) >= 0x1p128 && y == (double)(float)truth);
        errors[i] = settled ? 0
                    : copysign(1, y) != copysign(1, truth) && least < 1
                        ? INFINITY
                        : (float)(fabs(y - truth) * binade);
    }
}

static void judge(const sweep *s, uint64_t chunk, finding *worst)
{
    static float errors[CHUNK];
    if (s->type == T_F32)
        estimate_f32_errors(s, errors);
    /* A fault that both precisions share would pass that screen, so some points go round it. */
    const size_t unscreened = s->f->rough_real ? chunk % 1021
                              : chunk % 8      ? CHUNK
                                               : chunk * 40503 % CHUNK;
    const size_t period = s->f->rough_real ? 1021 : CHUNK;
    for (size_t i = 0, next = unscreened; i < CHUNK && worst->error < INFINITY; i++) {
        if (i == next)
            next += period;
        else if (s->type == T_F32 && errors[i] <= (worst->error > 0.4 ? worst->error + 2e-5 : 0.4))
            continue;
        finding here = {.disagreed = worst->disagreed};
        for (int a = 0; a < s->f->arity; a++)
            here.x[a] = get(s->type, inputs[a], i);
        const number *x = here.x, y = get(s->type, results[0], i);
        double slack = FORMATS[s->type].precision == 53 && worst->error != 0.5 ? 0.01 : 1e-6;
        if (s->f->rough_real && rough_error_of(s->f, s->type, x, y) < worst->error - slack)
            continue;
        here.error = error_of(s->f, s->type, x, y);
        if (here.error > worst->error)
            *worst = here;
    }
}

static void run_share(sweep *s, int share)
{
    const void *x[] = {inputs[0], inputs[1], inputs[2], inputs[3]};
    for (uint64_t chunk; (chunk = atomic_fetch_add(&s->next, s->stride)) < s->chunks;) {
        make_inputs(s, chunk);
        use_widest_isa();
        evaluate(s->f, s->type, x, results[0], CHUNK);
        /* The one-lane build is slow, so it sees a sample. */
        const bool sampled = chunk % (s->chunks < 4096 ? 7 : 257) == 0;
        for (int other = sampled ? 0 : 1; other < isa_count() - 1; other++) {
            use_isa(other);
            evaluate(s->f, s->type, x, results[1], CHUNK);
            s->findings[share].disagreed |=
                first_difference(s->type, results[0], results[1], CHUNK) < CHUNK;
        }
        judge(s, chunk, &s->findings[share]);
        if (share == 0 &&
            (isatty(STDERR_FILENO) ? chunk / s->stride % 32 == 0 : chunk && chunk % 8192 < 2))
            fprintf(stderr, "%s %s: %d%%%s", s->f->name, FORMATS[s->type].name,
                    (int)(100 * chunk / s->chunks), isatty(STDERR_FILENO) ? " \r" : "\n");
    }
}

static bool report(const sweep *s, int shares)
{
    finding worst = s->findings[0];
    bool agreed = true;
    for (int i = 0; i < shares; i++) {
        worst = s->findings[i].error > worst.error ? s->findings[i] : worst;
        agreed &= !s->findings[i].disagreed;
    }
    bool within = worst.error <= bound_for(s->f, s->type);
    printf("{\"%s\", \"%s\", %.4f, {", s->f->name, FORMATS[s->type].name,
           ceil(worst.error * 1e4) / 1e4);
    for (int a = 0; a < s->f->arity; a++)
        printf("%s{%a, %a}", a ? ", " : "", (double)worst.x[a].re, (double)worst.x[a].im);
    printf("}}, /* %s %llu */%s%s\n",
           s->exhaustive && (s->stride == 1 || s->chunks == 1) ? "all" : "of",
           (unsigned long long)(s->chunks + s->stride - 1) / s->stride * CHUNK,
           within ? "" : " PAST THE BOUND", agreed ? "" : " INSTRUCTION SETS DISAGREE");
    fflush(stdout);
    return within && agreed;
}

static bool verify(const function *f, int type, uint64_t shrink, int shares)
{
    sweep *s = mmap(NULL, sizeof *s, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (s == MAP_FAILED)
        abort();
    s->f = f;
    s->type = type;
    s->stride = shrink;
    s->exhaustive = f->arity == 1 && type <= T_F32;
    uint64_t points = (uint64_t)f->points /
                      (FORMATS[type].kind == KIND_COMPLEX || FORMATS[type].size == 2 ? 10 : 1);
    s->chunks =
        s->exhaustive ? (uint64_t)1 << (8 * FORMATS[type].size - 16) : (points + CHUNK - 1) / CHUNK;
    bool finished = true;
    for (int share = 0; share < shares; share++) {
        pid_t child = fork();
        finished &= child >= 0;
        if (child == 0) {
            run_share(s, share);
            _exit(0);
        }
    }
    for (int status = 0; wait(&status) > 0;)
        finished &= status == 0;
    bool passed = report(s, shares) && finished;
    munmap(s, sizeof *s);
    return passed;
}

int main(int argc, char **argv)
{
    long shrink = 1;
    const char *only = NULL;
    for (int option; (option = getopt(argc, argv, "s:t:")) != -1;) {
        if (option == 't')
            only = optarg;
        else if (option != 's' || (shrink = strtol(optarg, NULL, 10)) < 1)
            return fprintf(stderr, "usage: verify [-s SHRINK] [-t DTYPE] [FUNCTION...]\n"), 2;
    }
    int shares = lwGetThreads() < MOST_SHARES ? lwGetThreads() : MOST_SHARES, passed = 0,
        failed = 0;
    if (lwSetThreads(1))
        return fprintf(stderr, "%s\n", aclGetRecentErrMsg()), 2;
    announce_isas();
    for (size_t i = 0; i < (optind < argc ? (size_t)(argc - optind) : FUNCTION_COUNT); i++) {
        const function *f = optind < argc ? function_named(argv[optind + (int)i]) : &FUNCTIONS[i];
        if (!f)
            return fprintf(stderr, "verify: there is no function named %s\n",
                           argv[optind + (int)i]),
                   2;
        for (int type = T_F16; type < TYPES; type++)
            if (takes(f, type) && (!only || !strcmp(only, FORMATS[type].name)))
                ++*(verify(f, type, (uint64_t)shrink, shares) ? &passed : &failed);
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
