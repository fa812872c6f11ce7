/* What the parts of the program `agree` share. */
#ifndef TESTS_CUDA_AGREE_H
#define TESTS_CUDA_AGREE_H

#include <stdio.h>

#include "aclnnop/aclnn_ops_math.h"
#include "support/along.h"
#include "support/operations.h"
#include "support/views.h"

enum { MOST_VIEWS = 400, CPU = 0, GPU = 1 };

#define MUST(call)                                                    \
    do {                                                              \
        if (call) {                                                   \
            fprintf(stderr, "%s: %s\n", #call, aclGetRecentErrMsg()); \
            exit(1);                                                  \
        }                                                             \
    } while (0)

/* Views on the host, each with a twin on the GPU. */
typedef struct {
    view views[MOST_VIEWS];
    aclTensor *twins[MOST_VIEWS];
    char *memory[MOST_VIEWS];
    aclOpExecutor *chains[2];
    int count;
} trial;

typedef struct {
    lwValue on[2];
} value;

/* agree.c */
extern aclrtStream streams[2];
extern int cases, failures;
extern bool thorough;
bool is_my_turn(void);

/* agree_trials.c */
size_t bytes_of(const view *v);
trial *begin(void);
/* A view with no memory of its own lies in that of the first. */
int add(trial *t, view v);
value input(trial *t, view v);
value random_input(trial *t, generator *g, view v);
value constant(trial *t, double x);
value cast(value x, int type);
value apply(lwValue (*operation)(const lwValue *), const value *x);
void output(trial *t, value y, view v);
value along(int op, value x, lwAxes axes);
shape shape_along(int op, shape s, lwAxes axes);
void output_along(trial *t, int op, value x, shape s, lwAxes axes);
/* Ends the trial. */
void compare_all(trial *t, const char *what);
void settle(trial *t, const char *what);
void finish(trial *t, const char *what);
#define DO(Name, ...) apply(apply_##Name, (value[4]){__VA_ARGS__})

/* agree_maps.c */
/* A few operations share each kernel: not so many that it stops inlining them. */
void check_operations(int type);
/* Only an entry point rounds a function of f32 straight to 16 bits. */
void check_rounding_once(int half);
/* Two rows that lie 2^31 bytes apart. Only they are copied. */
void check_far_apart(generator *g, bool folded);
void check_tables(void);
void check_many_arguments(generator *g, bool folded);
void check_layouts(void);
void check_graph(uint64_t seed);

/* agree_others.c */
void check_products(void);
/* Solos that go through the host: with steps around them, outputs that have gaps, and a literal. */
void check_detours(void);
void check_draws(void);
void check_gathers(void);

/* agree_rows.c */
void check_rows(void);

#endif
