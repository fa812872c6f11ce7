/* The executor: a recorded graph, and then the plans made from it. */
#ifndef LW_L0_EXECUTOR_H
#define LW_L0_EXECUTOR_H

#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/moves.h"
#include "runtime/overlap.h"
#include "runtime/settings.h"
#include "runtime/tensor.h"

enum { LW_NONE = -1 };

typedef uint32_t lw_axes; /* a set of axes, with bit 0 for the outermost */

/* So that a search among many shapes or views is short, they form a tree. The way to one is spelled by the
 * bits of its hash. */
typedef int lw_branches[2];

static inline uint64_t lw_hash(uint64_t seed, const int64_t *values, int count)
{
    for (int i = 0; i <= count; i++)
        seed = (seed ^ seed >> 32 ^ (uint64_t)(i < count ? values[i] : 0)) * 0x9e3779b97f4a7c15U;
    return seed;
}

/* Each distinct shape is stored once, so equal shapes have equal numbers. */
typedef struct {
    int rank;
    int64_t count;
    int64_t dims[LW_MAX_RANK];
    lw_branches branches;
} lw_shape;

typedef enum {
    LW_INPUT,
    LW_CONSTANT,
    LW_TEMPORARY,
    LW_OUTPUT,
    LW_COUNTER, /* 0, 1, 2..., from no memory */
    LW_FAULT    /* a constant that the back end sets: where a Check notes what it refuses */
} lw_port_kind;

/* Memory that the graph reads or writes. A *window* is a port with no memory or handle of its own: it
 * lays another shape and other strides over its base's. */
typedef struct {
    _Alignas(16) char constant[16];
    lw_port_kind kind;
    lw_dtype type;
    int shape;  /* of an input, its core shape */
    int node;   /* the value that it holds or receives, if any */
    int base;   /* itself, unless it is a window */
    int writer; /* the pass that writes it */
    int plan;   /* the last plan that reads an input; the first that writes an output */
    int next;   /* the next port that its pass writes; of a constant, the constant before it */
    bool has_windows;
    bool locates; /* a window whose values are its elements' addresses */
    bool dense, endangered;
    aclTensor *handle; /* may be dead, unless the executor is repeatable; see runtime/moves.h */
    const char *name;
    char *data;
    int64_t first, low, high;     /* in bytes from data: the first element, and the bounds of all */
    int64_t strides[LW_MAX_RANK]; /* in bytes, unless dense */
} lw_port;

/* Other indices for a node's elements. Strides and offset count elements in its row-major order. */
typedef struct {
    int shape;
    int64_t offset, strides[LW_MAX_RANK];
} lw_view;

/* Each distinct view is stored once. */
typedef struct {
    lw_view view;
    lw_branches branches;
    int first_node; /* none before this one has it */
} lw_stored_view;

/* A solo as it is recorded, which solos.h explains. */
enum { LW_MOST_OWN_AXES = 8, LW_MOST_RESULTS = 2 };
typedef struct {
    int kind, shape;                          /* the joint one */
    int own_rank, own_axes[LW_MOST_OWN_AXES]; /* those of the joint shape that solos.def names */
    int arity, arguments[LW_MAX_ARITY];
    int result_count;
    struct {
        lw_dtype type;
        lw_axes lacks;
    } results[LW_MOST_RESULTS];
    bool updates; /* its one result starts as the first argument, which the plan does not get */
    lw_setting settings[LW_SOLO_SETTINGS];
} lw_solo_call;

/* Some passes, by their numbers. Bit i of the residues stands for all that are i modulo 64. */
typedef struct {
    int first, last;
    uint64_t residues;
} lw_pass_set;

/* A value: a port's contents if arity is 0, else a view of an earlier node, a join of two, or an operation
 * or a solo on some. */
typedef struct {
    lw_op op;
    lw_dtype type;
    int shape, core; /* the core shape has 1 along the axes where a stride of 0 repeats the value */
    int arity, arguments[LW_MAX_ARITY];
    int view;                  /* LW_NONE unless it is one */
    int seam;                  /* of a join, the axis along which its arguments follow each other */
    int solo;                  /* LW_NONE unless it is a result of one, */
    uint8_t result;            /* and then which. A solo's results are consecutive nodes */
    lw_fold fold;              /* of a Reduce or a Scan, */
    lw_axes along;             /* and its axes, all longer than 1; else 0 */
    int port;                  /* where it can be read from, if anywhere */
    int first_user, next_user; /* a list of the nodes whose latest argument is this one */
    int last_view, as_viewed;  /* the latest view that was pushed down through it, and the result */
    uint8_t weight, depth;     /* the steps in its tree and in its longest chain, each up to 255 */
    int64_t largest_input;     /* the most elements of an input that it depends on */
    bool locates;              /* a view that gives its elements' addresses, for a Gather */
    bool has_seams;            /* it is a join, or elementwise steps lead from one to it */
    bool weak;                 /* a scalar, which yields to a tensor's dtype */
    bool after_fold;           /* it is a fold or a solo, or depends on one */
    /* The scheduler's notes, which schedule.c explains. */
    bool needs_memory, stored, at_home, late;
    int home, uses;
    lw_pass_set needed;
    int64_t demand;
    /* The planner's. */
    int plan, value, last_user, next_in_plan;
} lw_node;

/* What will become a plan. `along` is 0 for a map. A solo's has no shapes, so that nothing joins it. */
typedef struct {
    int shape, row_shape; /* the second has 1 along the rows */
    lw_axes along;
    bool may_revisit;
    int solo;                  /* the node of its first result, or LW_NONE */
    int writes, first_written; /* how many ports, roughly, and the planner's list of them */
} lw_pass;

/* A tensor or scalar as the caller gave it, which only the reports need. */
typedef struct {
    const char *name;
    int port, shape;
} lw_mention;

typedef struct {
    void *items;
    int count, capacity;
} lw_list;

#define LW_LIST(type)  \
    union {            \
        lw_list list;  \
        struct {       \
            type *at;  \
            int count; \
        };             \
    }

typedef enum { LW_RELEASED, LW_RECORDING = 0x4c574558, LW_READY } lw_state;

/* An executor's memory serves call after call. So that a spent executor cannot stand for a later
 * one, the handle that a program gets is the address plus the generation, a count of those uses. */
enum { LW_GENERATIONS = 128, LW_MOST_TENSORS_KEPT = 1100 };

struct aclOpExecutor {
    _Alignas(LW_GENERATIONS) _Atomic lw_state state;
    unsigned generation; /* always 0 in a binding's memory, so that the address is the handle */
    aclnnStatus status;  /* the first failure; after it, recording does nothing */
    const char *where;   /* for messages: the call being recorded, */
    int call_number;     /* and at L0 its place in the chain */
    unsigned watched;    /* the modes that were on when it began */
    bool repeatable, on_heap;
    bool keeps_room; /* for a long list too, since fresh pages would cost more than planning does */
    bool uses_axes;  /* for a view or a fold, so that the graph holds for these shapes alone */
    bool reads_addresses; /* phase one has, so the plans hold for these addresses alone */
    lw_era era;           /* at the end of phase one */

    bool apart; /* the operands have their addresses, and no overlap needs a copy */
    int tensor_count, output_count;
    int last_constant, last_moved; /* ports */
    struct {
        bool seen, blocked;   /* whether there are any, and whether all are blocked */
        int shape;            /* LW_NONE if they differ */
        aclFormat format;     /* of the first blocked one, */
        int64_t padded_count; /* and 0 if there is none */
    } layout;                 /* of the tensors with several elements */
    LW_LIST(lw_shape) shapes;
    LW_LIST(lw_port) ports;
    LW_LIST(lw_node) nodes;
    LW_LIST(lw_stored_view) views;
    LW_LIST(lw_solo_call) solos;
    LW_LIST(lw_pass) passes;
    LW_LIST(lw_plan) plans;
    LW_LIST(lw_operand) operands;
    LW_LIST(lw_step) steps;
    LW_LIST(int) free_registers;
    LW_LIST(lw_mention) mentions;
    LW_LIST(int64_t) literals; /* which phase two copies to the start of the temporaries */
    int64_t temporary_bytes;
    struct {
        aclTensor
            *tensor; /* an output whose length depends on data, and a reference to it; or NULL */
        int port;    /* which receives that length */
    } shortened;
    struct {
        const aclTensor *tensor; /* see lw_note_picks; or NULL */
        int axis, port;
    } picks;
    aclOpExecutor *next_spare; /* of one on the heap */
};

static inline aclOpExecutor *lw_handle_of(const aclOpExecutor *e)
{
    return (void *)((char *)e + e->generation);
}

/* NULL if the handle is, or if its executor's memory has gone to another. */
static inline aclOpExecutor *lw_executor_of(const void *handle)
{
    if (!handle)
        return NULL;
    const unsigned generation = (uintptr_t)handle % LW_GENERATIONS;
    aclOpExecutor *e = (void *)((char *)handle - generation);
    return e->generation == generation ? e : NULL;
}

static inline void lw_set_state(aclOpExecutor *e, lw_state state)
{
    atomic_store_explicit(&e->state, state, memory_order_release);
}

/* What a port takes from a tensor, but for its shape and strides. */
static inline void lw_set_port(lw_port *port, lw_port_kind kind, const aclTensor *t,
                               const char *name)
{
    port->kind = kind;
    port->type = t->type;
    port->dense = t->dense;
    port->handle = (aclTensor *)t;
    port->name = name;
    port->data = t->data;
    port->first = t->first;
    port->low = t->low;
    port->high = t->high;
}

/* executor.c. A released executor is kept for reuse, so a warm call allocates nothing. */
aclnnStatus lw_begin(const char *where, aclOpExecutor **created);
void lw_release(aclOpExecutor *e);
/* For an executor of the caller's own, which it has taken from the state LW_RELEASED: the rest of lw_begin. */
void lw_begin_taken(aclOpExecutor *e, const char *where, unsigned watched);
/* Whether a finished executor's plans will outlast its release, and hold for any addresses. If so, the
 * second function makes it, once it has been taken again, a new executor with the same plans. */
bool lw_can_begin_again(const aclOpExecutor *e);
void lw_begin_again(aclOpExecutor *e);
/* Starts a repeatable executor afresh in a binding's own memory, which is zeros the first time. The
 * binding keeps the tensors alive, and in the end frees the lists. The checker does not see it. */
void lw_begin_in(aclOpExecutor *e, const char *where);
void lw_free_lists(aclOpExecutor *e);

/* Refuses an executor that is not ready to run, or the NULL that stands for one long gone. */
aclnnStatus lw_refuse_spent(const char *where, const aclOpExecutor *e);

static inline aclnnStatus lw_hand_over(aclOpExecutor *e, uint64_t *workspace_size,
                                       aclOpExecutor **executor)
{
    e->era = lw_current_era();
    lw_set_state(e, LW_READY);
    *workspace_size = 0;
    *executor = lw_handle_of(e);
    return ACLNN_SUCCESS;
}

/* Records the first failure and its message. */
void lw_refuse(aclOpExecutor *e, aclnnStatus status, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));
#define LW_REFUSE(e, ...) (lw_refuse(e, ACLNN_ERR_PARAM_INVALID, __VA_ARGS__), LW_NONE)

/* Makes room for `more` items, or records a failure. */
bool lw_grow(aclOpExecutor *e, lw_list *list, int more, size_t item_size);
#define LW_RESERVE(e, field, more)                                                 \
    (__builtin_expect((e)->field.count + (more) <= (e)->field.list.capacity, 1) || \
     lw_grow(e, &(e)->field.list, more, sizeof *(e)->field.at))

/* record.c. These return a node, or LW_NONE once anything has failed. `name` is for messages. */
int lw_read(aclOpExecutor *e, const aclTensor *tensor, const char *name); /* Contiguous */
/* The same for the view that lw_view_by_strides gives. */
int lw_read_by_strides(aclOpExecutor *e, const aclTensor *tensor, const char *name);
/* After all reads: an argument that is NULL, or neither read nor written. aclSetTensorAddr still
 * counts it, and takes its handle. */
void lw_skip_tensor(aclOpExecutor *e, const aclTensor *tensor, const char *name);
int lw_read_scalar(aclOpExecutor *e, const aclScalar *scalar, const char *name);
int lw_read_value(aclOpExecutor *e, const void *value, lw_dtype type, const char *name);
int lw_constant(aclOpExecutor *e, const void *value, lw_dtype type);
static inline int lw_whole(aclOpExecutor *e, int64_t value)
{
    return lw_constant(e, &value, LW_I64);
}
/* The one i64 node of this shape whose port is a counter, or the fault. */
int lw_read_special(aclOpExecutor *e, lw_port_kind kind, int shape);
/* A value of i64 and rank 1, which the executor holds. The caller fills it in through *items, at once. */
int lw_add_literal(aclOpExecutor *e, uint64_t count, int64_t **items);
/* Phase two is to give an output of rank 1 the length that a solo finds in this node; 0 for LW_NONE. */
void lw_report_length(aclOpExecutor *e, int node, const aclTensor *out);
/* Tells the checker that the call touches only those slices of a tensor's axis which a node lists, if that
 * is a tensor of i32 or i64 or a literal. An index out of range picks none. */
void lw_note_picks(aclOpExecutor *e, const aclTensor *tensor, int axis, int indices);
/* For the files that build on it: lw_record with no regard for views; the next node, or NULL;
 * that node added, or its twin if there is one; the port of a tensor to be written; and a window on a port. */
int lw_record_as_given(aclOpExecutor *e, lw_op op, lw_dtype result, int arity,
                       const int *arguments);
lw_node *lw_start_node(aclOpExecutor *e, lw_op op, lw_dtype type, int shape, int core);
int lw_add_node(aclOpExecutor *e, lw_node *node, int arity, const int *arguments);
int lw_open_output(aclOpExecutor *e, const aclTensor *tensor, const char *name);
int lw_add_window(aclOpExecutor *e, int port, int shape, int64_t offset, const int64_t *strides);

/* views.c. Records an operation whose arguments have the dtypes of one of its kernels. */
int lw_record(aclOpExecutor *e, lw_op op, lw_dtype result, int arity, const int *arguments);

/* write.c. ViewCopy: the node is to be converted and written to the tensor, which has its shape or, if
 * it may spread, one that it broadcasts to. Returns the tensor's shape. */
int lw_write(aclOpExecutor *e, int node, const aclTensor *tensor, const char *name,
             bool may_spread);

/* shapes.c */
enum { LW_FIRST_SHAPES = 6 }; /* which are outside the tree */
int lw_find_later_shape(aclOpExecutor *e, const int64_t *dims, int rank); /* or adds it */

static inline bool lw_is_shape(const lw_shape *s, const int64_t *dims, int rank)
{
    int axis = 0;
    while (s->rank == rank && axis < rank && s->dims[axis] == dims[axis])
        axis++;
    return s->rank == rank && axis == rank;
}

static inline int lw_shape_number(aclOpExecutor *e, const int64_t *dims, int rank)
{
    for (int i = 0; i < e->shapes.count && i < LW_FIRST_SHAPES; i++)
        if (lw_is_shape(&e->shapes.at[i], dims, rank))
            return i;
    return lw_find_later_shape(e, dims, rank);
}
/* LW_NONE, and no message, if they cannot. */
int lw_broadcast(aclOpExecutor *e, int shape, int other);
int lw_collapse(aclOpExecutor *e, int shape, lw_axes axes); /* gives them length 1 */
lw_axes lw_long_axes(const lw_shape *shape);                /* those whose length is not 1 */
int64_t lw_length_along(const lw_shape *shape, lw_axes axes);
lw_text lw_text_of_shape(const aclOpExecutor *e, int shape);

/* Valid until the next shape is added. */
static inline const lw_shape *lw_shape_of(const aclOpExecutor *e, int node)
{
    return &e->shapes.at[e->nodes.at[node].shape];
}

/* cast.c */
int lw_cast(aclOpExecutor *e, int node, lw_dtype type);
/* Whether the node is a float of this type, widened exactly. */
bool lw_only_widens(const aclOpExecutor *e, const lw_node *node, lw_dtype type);

/* decimals.c. Ties go to the even neighbour. The result may have a wider dtype than `type`. */
int lw_round_to(aclOpExecutor *e, int x, lw_dtype type, int64_t decimals);

/* infer.c */
lw_dtype lw_promote(lw_dtype a, lw_dtype b); /* LW_NO_DTYPE if they have none in common */
lw_dtype lw_promote_weakly(lw_dtype tensor, lw_dtype scalar);
lw_dtypes lw_castable_from(lw_dtype type); /* those of no lower kind */
/* Whether the operation is a function, which has the precision of its output too, and not arithmetic. */
bool lw_is_function(lw_op op);
/* A function's precision: the highest of its input's, its output's and, for integers and bool, f32. */
lw_dtype lw_precision_for(lw_dtype in, lw_dtype out);
/* Records the operation in the dtype that its rule gives. */
int lw_infer(aclOpExecutor *e, lw_op op, const int *arguments);
/* Converts the arguments to `type` and records the operation. A function that can round its result
 * straight to `wanted` does so; otherwise the result has the operation's own dtype. */
int lw_apply(aclOpExecutor *e, lw_op op, lw_dtype type, lw_dtype wanted, const int *arguments);

/* schedule.c. Makes the passes, and the temporaries between them. A pass may revisit rows of up to
 * `longest_row` elements. */
void lw_schedule(aclOpExecutor *e, int64_t longest_row);

/* temporaries.c. The bytes that one takes; and, once the plans are made, their places in one block. */
int64_t lw_room_for(const aclOpExecutor *e, const lw_port *temporary);
void lw_place_temporaries(aclOpExecutor *e);
static inline int64_t lw_room_for_literals(const aclOpExecutor *e)
{
    return (e->literals.count + 7) / 8 * (int64_t)64;
}

/* planner.c. Ends phase one: hands the executor over, or releases it and returns its failure. */
aclnnStatus lw_finish(aclOpExecutor *e, uint64_t *workspace_size, aclOpExecutor **executor);

/* For an executor that has run one flat plan over dense tensors of one shape, and scalars: makes it the
 * same for those tensors as they are now described. False if that takes planning again. */
bool lw_refit(aclOpExecutor *e);

/* straight.c. All of phase one, for an operation's inputs and then its output, all of them plain,
 * of one shape, and of the dtypes of one of its kernels. */
aclnnStatus lw_prepare_straight(const char *where, lw_op op, const aclTensor *const *tensors,
                                const char *const *names, uint64_t *workspace_size,
                                aclOpExecutor **executor);

/* axes.c. Fills in the plan's axes and its operands' strides and offsets. */
void lw_arrange_axes(const aclOpExecutor *e, const lw_shape *shape, lw_axes along, lw_plan *plan);
void lw_arrange_solo(const aclOpExecutor *e, const lw_solo_call *solo, lw_plan *plan);
void lw_strides_of(const aclOpExecutor *e, const lw_port *port, int64_t *strides);
/* The region keeps pointing at `strides`, which this fills in. */
lw_region lw_region_of(const aclOpExecutor *e, const lw_port *port, int64_t *strides);

/* launch.c. Phase two of every operator. */
aclnnStatus lw_launch(const char *where, const void *workspace, uint64_t workspace_size,
                      aclOpExecutor *handle, aclrtStream stream);

#endif
