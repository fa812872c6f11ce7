/* lanewise._core, upper half: what a fused function works with while it runs.
 *
 * The function gets a *stand-in* for each array. A stand-in is *stored* if it has a real array, and
 * *pending* if so far it only has a *value*: a graph of steps over constants and arrays. A *pass*
 * computes values, as one program. A *session* is one call's stand-ins. */
#ifndef LW_PYTHON_FUSE_H
#define LW_PYTHON_FUSE_H

#include "core.h"

enum {
    MOST_ARGUMENTS = 5, /* of a step */
    /* A session that has more than these computes all that is pending. So a pass is never slow to
     * plan, nor has so many operands that its tiles become short. */
    MOST_VALUES = 320,
    MOST_ARRAYS = 32,
    ROOM_FOR_VALUES = 512,
    MOST_UNWRITTEN = 8,
    MOST_EXPOSED = 8,         /* spans of memory */
    MOST_COPIED_BYTES = 4096, /* any larger array is borrowed, */
    PROBES = 16,              /* and so many of its elements are watched */
    WORTH_A_COPY = 4,         /* an outside array this many times smaller than the result */
    MOST_NESTED = 6           /* lists within lists that are searched for arrays */
};

typedef struct link {
    struct link *before, *after;
} ring;

typedef struct stand_in stand_in;

typedef struct {
    PyObject ob_base;
    PyObject *fused, *name;
    ring pending, stored, selections;
    bool closed;
    int values, arrays; /* that pending stand-ins need */
    int64_t bytes_kept; /* in arrays that nothing else needs */
    int views, shells, reapings;
    bool has_computed; /* some pass has run */
    bool has_rows;     /* some step has not been elementwise */
    int exposed_count; /* of memory that the function has a real array of */
    span exposed[MOST_EXPOSED];
    enum { UNASKED, SEALED, UNSEALED } sealing;
    int unwritten_count; /* of the stand-ins that have a home, which it holds */
    stand_in *unwritten[MOST_UNWRITTEN];
    PyObject *journal; /* NULL unless lanewise.explain is watching */
    const char *cause; /* of the next pass, in words; NULL for a call that needs its values */
    /* As they were at the start. */
    bool grad_enabled;
    PyObject *saving_hooks; /* autograd's, for what it saves; NULL until a tensor comes */
    PyObject *on_gpu;       /* the first such argument, to which the next three belong */
    library *gpu_library;
    int gpu;
    void *stream;
} session;

typedef struct value {
    enum { CONSTANT, COPIED, BORROWED, STEP } role;
    int references, uses; /* the uses are those as an argument */
    session *session;
    library *library;
    uint8_t kind;
    lw_dtype type;
    int gpu;
    bool requires_grad, is_inference;
    uint32_t order; /* of its axes in memory, as order.c explains */
    bool arrays_give_order;
    unsigned visit; /* a walk's notes */
    int place;

    PyObject *object; /* the constant, or the borrowed array */
    span span;        /* of an array, where the real one lies */
    uint64_t sample;  /* of a borrowed array: enough to notice most changes */
    int64_t bytes_kept;
    char *copy, *first; /* of the span, and where the first element is in it */

    program *program; /* of a step, and kept if that becomes an array */
    struct value *arguments[MOST_ARGUMENTS];
    stand_in *owner;  /* that waits for it to be computed */
    int computations; /* by passes that did not keep it */
    bool viewed_before;
    bool follows_rows; /* it, or a step on the way to it, is not elementwise */
    int joints;        /* the most on any one way to it */
    int64_t extent;    /* the most elements that it or such a step reads or gives */

    lw_shape shape;
    int64_t strides[LW_MAX_RANK]; /* of a copy, in bytes */
} value;

struct stand_in {
    union {
        PyObject ob_base;
        char room_for_an_ndarray[144];
    };
    ring in_session;
    session *session; /* NULL once it needs none */
    library *library;
    uint8_t kind;
    bool made_here; /* the real array is no argument, nor a view of one */
    PyObject *real;
    value *value; /* of a stored one, the last that was made of it, if any */
    PyObject
        *home; /* the array that a pending one's value, which it uses, is yet to be written to */

    /* A pending view. Its value serves as an argument, but its real array must be take(parent's). */
    stand_in *parent;
    PyObject *take;
    int views;

    /* For a tensor, what the function sees, and what that claims to be. */
    PyObject *shell;
    bool shell_is_alias, shell_requires_grad;
    uint8_t shell_kind;
    int shell_gpu;
    lw_shape shell_shape;
};

#define EACH_STAND_IN(x, list)                                               \
    for (stand_in *x = stand_in_at((list)->after); &x->in_session != (list); \
         x = stand_in_at(x->in_session.after))

static inline stand_in *stand_in_at(ring *place)
{
    return (stand_in *)((char *)place - offsetof(stand_in, in_session));
}

static inline void leave_ring(stand_in *x)
{
    x->in_session.before->after = x->in_session.after;
    x->in_session.after->before = x->in_session.before;
}

static inline void join_ring(stand_in *x, ring *list)
{
    x->in_session = (ring){list->before, list};
    list->before = list->before->after = &x->in_session;
}

static inline PyObject **weak_references_of(PyObject *object)
{
    return (PyObject **)((char *)object + Py_TYPE(object)->tp_weaklistoffset);
}

/* np.random takes any out for an ndarray. It then finds no flags, and refuses it. */
static inline void clear_room(stand_in *x)
{
    memset(x->room_for_an_ndarray + sizeof(PyObject), 0,
           sizeof x->room_for_an_ndarray - sizeof(PyObject));
}

static inline bool is_open(const session *s) { return s && !s->closed; }

/* value.c. Those that give a value give a reference to it. */
value *new_constant(session *s, const operand *o);
value *new_array_value(session *s, library *l, PyObject *array);
value *new_step(session *s, program *p, value *const *arguments, const lw_shape *shape);
value *value_of(stand_in *x);
void release(value *v);
void start_using(value *v); /* takes a reference too */
void stop_using(value *v);
bool turn_into_array(value *step, PyObject *array);
void count_as_kept(value *v);
unsigned new_visit(void);
/* Refuses an array that has changed. The caller releases *keeper, which the operand points into. */
bool look_at_value(const value *v, operand *o, PyObject **keeper);
bool look_at_real(library *l, PyObject *array, operand *o, PyObject **keeper);
bool span_of_real(library *l, PyObject *array, span *found);
bool has_shape(const lw_shape *shape, int rank, const int64_t *dims);

/* order.c */
void note_order_of_array(value *v, const operand *o);
void note_order_of_step(value *v);
/* Whether a pass that went on from this argument to the step might choose another order. */
bool hides_order(const value *argument, const value *step);
bool keeps_order(const value *argument, const value *step);
bool must_lead_its_pass(const value *step);
bool must_end_its_pass(const value *step);
bool is_row_major(const value *v);

/* pass.c. Computes the values as one program, and gives a tuple: the outs, and then new arrays. */
enum { MOST_RESULTS = 16 };
/* Elements times cost, for a pass that overwrites an input and so must not be stopped half way. */
#define MOST_UNINTERRUPTED ((int64_t)1 << 31)
PyObject *run_pass(session *s, value *const *values, int count, const operand *outs, int out_count);

/* lasting.c. Lists the steps along axes that a pass for these values would compute, and that a later
 * pass may need too, with a reference to each. There is room for ROOM_FOR_VALUES. */
int find_lasting(value *const *values, int count, value **lasting);
/* The same for the steps to keep because they, or steps before them, have been computed already. The
 * values are among those only if they go to outs. */
int find_repeated(value *const *values, int count, bool has_outs, value **repeated);

bool is_among(const value *v, value *const *values, int count);

/* store.c */
bool can_join(const value *a, const value *b); /* as a later result of its pass */
int64_t cost_of(value *v, unsigned visit);     /* of an element, in all the steps on the way */
bool store(stand_in *x);
bool store_all(session *s);
bool store_value(value *v);
bool write_values(session *s, value **values, operand *outs, int count);
/* The same, in one pass with what is pending and reads the outs. There is room for MOST_RESULTS values. */
bool write_with_readers(session *s, value **values, operand *outs, int count);

/* sealed.c */
extern _Thread_local session
    *running; /* whose function this thread is in; NULL if that is not known */
PyObject *sealed_function(PyObject *module, PyObject *nothing);
PyObject *stand_in_for_new(PyObject *module, PyObject *array);
bool is_plain_argument(PyObject *face);
bool put_off_write(stand_in *x, const operand *array, value *step); /* false if it may not be */
bool write_home(session *s);
bool may_put_off_scalar(const value *step);
bool give_scalar_type(stand_in *x);
static inline bool is_scalar(const stand_in *x) { return Py_TYPE(x) != x->library->stand_in_type; }

/* stand_in.c */
extern PyTypeObject SESSION;
extern library *numpy_library, *torch_library;
session *new_session(PyObject *fused, PyObject *name);
stand_in *stand_in_of(PyObject *object); /* borrowed; NULL if it is neither one nor a shell */
/* What the function sees. Each takes over the reference that it is given. */
PyObject *stored_stand_in(session *s, library *l, PyObject *real, bool made_here);
PyObject *pending_stand_in(value *v);
void give_real(stand_in *x, PyObject *real);
void leave_home(stand_in *x, value *step);
value *come_home(stand_in *x); /* gives the value, which the caller stops using */
void empty_stand_in(stand_in *x);
void become_real(stand_in *x); /* for one of NumPy's, whose call is over */
library *quick_library_of(PyObject *object);
library *library_of(PyObject *fused, PyObject *object, bool *failed);
void expose(session *s, span memory);
bool is_exposed(const session *s, span memory);
PyObject *new_stand_in_type(PyObject *module, PyObject *arguments);
PyObject *use_stand_ins(PyObject *module, PyObject *arguments);

/* shells.c */
extern PyTypeObject *shell_type;
void use_shells(PyTypeObject *type, PyObject *functions);
stand_in *pooled_stand_in(uint8_t kind, const lw_shape *shape, int gpu, bool requires_grad);
bool give_shell(stand_in *x, const lw_shape *shape, int gpu, bool requires_grad);
void reap_shells(session *s, bool thoroughly);
/* Whether a gradient that came to the shell would not reach the tensor. */
bool loses_gradient(const stand_in *x);
bool refuse_lost_gradient(const stand_in *x);
bool follow_into_graph(stand_in *x); /* after a call that may have made it require grad */
bool dissolve_shell(PyObject *shell);
bool is_in_custom_function(void);

/* record.c. NotImplemented if the call cannot be recorded. Otherwise its result, or `out`. */
PyObject *record(session *s, program *p, const operand *inputs, const operand *out);
bool find_stream(library *l, PyObject *array, void **stream);
int numpy_raises(void); /* on a floating-point error; -1 if the question fails */

/* views.c */
bool is_basic_index(PyObject *key);
PyObject *arrays_under(PyObject *module, PyObject *x);
PyObject *follows_rows(PyObject *module, PyObject *x);
PyObject *lies_row_major(PyObject *module, PyObject *x);
PyObject *is_contiguous(PyObject *module, PyObject *x);
PyObject *can_be_replaced(PyObject *module, PyObject *x);
PyObject *replay(PyObject *module, PyObject *arguments);
PyObject *mark_view(PyObject *module, PyObject *arguments);

/* fallback.c. Calls the function on real arrays. It is taken to change none of them if it is given no
 * `out`, no `copy`, and at most so many arrays. */
enum { EXPOSES = -1 /* and may write later, too */, MAY_WRITE = 0, ONLY_READS = INT_MAX };
#define GIVES_REAL_ARRAY "it gives the real array, on which nothing fuses"
extern PyTypeObject FALLBACK;
PyObject *fall_back(PyObject *function, int most_arrays, PyObject *arguments, PyObject *keywords);
PyObject *fall_back_vector(PyObject *function, int most_arrays, PyObject *const *arguments,
                           Py_ssize_t count, PyObject *names);
bool expose_stand_in(stand_in *x); /* before the function gets its real array */
bool holds_stand_in(PyObject *object);
PyObject *bind_method(PyObject *self, PyObject *instance, PyObject *type);

/* protocols.c. The members that every type of stand-in has. */
extern PyType_Slot STAND_IN_PROTOCOLS[];
extern PyObject *numpy_handlers;

/* selection.c. Whatever takes stand-ins first settles the selections among its arguments. */
extern int unsettled_count; /* in all sessions */
bool settle_within(PyObject *object, int depth);
bool settle_arguments(PyObject *const *arguments, Py_ssize_t count, PyObject *names);
bool settle_all(session *s);
PyObject *settle(PyObject *module, PyObject *object);
PyObject *new_selection_type(PyObject *module, PyObject *nothing);
PyObject *new_selection(PyObject *module, PyObject *arguments);
PyObject *plan_of(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *are_same_steps(PyObject *module, PyObject *arguments);

/* journal.c. Those that write are only for a session that has a journal. */
PyObject *current_journal(void); /* a reference, or NULL */
PyObject *use_journals(PyObject *module, PyObject *given);
PyObject *line_for_journal(PyObject *module, PyObject *nothing);
void journal_step(const value *step, const value *model); /* which it copies, or NULL */
void journal_pass(const session *s, value *const *inputs, int input_count, value *const *steps,
                  int step_count, value *const *outputs, int output_count);
void journal_fallback(const session *s, PyObject *function, const char *reason, PyObject *result);

/* function.c, fused.c */
extern PyTypeObject FUNCTION, OPERATOR, FUSED;

/* Before Python 3.12 a subclass does not, nor ever one that has a __call__. Ours have one only for
 * Dynamo to read. */
static inline void inherit_vectorcall(PyTypeObject *type)
{
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
}

#endif
