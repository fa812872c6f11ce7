/* Shells: what a fused function sees in place of a tensor.
 *
 * PyTorch's C++ takes whatever passes isinstance for a tensor, and reads its fields. So a shell is a real
 * tensor, with the right shape and dtype. An *alias* has the data too, and a place in autograd's graph.
 * A *hollow* one has neither, and refuses to give them. That is for what is pending, and for arguments
 * with no gradient: making a shell takes longer than many a step does, and hollow ones can be used again.
 * A stand-in and its shell hold each other, and reaping finds the shells that nothing else holds. */
#include "fuse.h"

enum { POOLED = 32, REAPED_AT_ONCE = 64 };

PyTypeObject *shell_type;
static PyObject *functions; /* of _shells.py, by name */
static stand_in *pool[POOLED];

void use_shells(PyTypeObject *type, PyObject *its_functions)
{
    shell_type = type;
    functions = its_functions;
    /* Having __getitem__ made it a sequence, which torch.tensor would try to take the length of. */
    type->tp_as_sequence->sq_item = NULL;
}

#define CALL(function, ...) \
    PyObject_CallFunction(PyDict_GetItem(functions, NAME(function)), __VA_ARGS__)

static bool succeeded(PyObject *result)
{
    Py_XDECREF(result);
    return result;
}

stand_in *pooled_stand_in(uint8_t kind, const lw_shape *shape, int gpu, bool requires_grad)
{
    for (int i = 0; i < POOLED; i++) {
        stand_in *x = pool[i];
        if (x && x->kind == kind && x->shell_gpu == gpu &&
            x->shell_requires_grad == requires_grad &&
            has_shape(&x->shell_shape, shape->rank, shape->dims)) {
            pool[i] = NULL;
            return x;
        }
    }
    return NULL;
}

bool give_shell(stand_in *x, const lw_shape *shape, int gpu, bool requires_grad)
{
    x->shell_kind = x->kind;
    x->shell_gpu = gpu;
    x->shell_requires_grad = requires_grad;
    set_shape(&x->shell_shape, shape->rank, shape->dims);
    if (x->shell_is_alias)
        x->shell = CALL("new_alias", "OO", x, x->real);
    else
        x->shell = CALL("new_hollow", "ONiiO", x, tuple_of(shape->dims, (uint64_t)shape->rank, 1),
                        x->kind % RANK_0, gpu, requires_grad ? Py_True : Py_False);
    return x->shell;
}

bool loses_gradient(const stand_in *x)
{
    if (!x->shell || (x->shell_is_alias && x->shell_requires_grad))
        return false;
    return x->real ? torch_requires_grad(x->real) : x->value && x->value->requires_grad;
}

bool refuse_lost_gradient(const stand_in *x)
{
    return !x->shell || succeeded(CALL("refuse_if_in_a_graph", "(O)", x->shell));
}

bool follow_into_graph(stand_in *x)
{
    if (!x->shell || x->shell_requires_grad || !x->real || !torch_requires_grad(x->real))
        return true;
    PyObject *renewed = CALL("renew", "OO", x->shell, x);
    if (renewed == Py_True)
        x->shell_is_alias = x->shell_requires_grad = true;
    return succeeded(renewed);
}

bool dissolve_shell(PyObject *shell) { return succeeded(CALL("dissolve", "(O)", shell)); }

/* Neither a weak reference nor PyTorch's C++ may have it, and it has only the members it was made with. */
static bool is_reusable(const stand_in *x)
{
    PyObject *members = PyObject_GenericGetDict(x->shell, NULL);
    const bool is_marked = !members || PyDict_GET_SIZE(members) > 2;
    Py_XDECREF(members);
    const Py_ssize_t weak_list = Py_TYPE(x->shell)->tp_weaklistoffset;
    return x->library->counts_holders && !is_marked && !x->shell_is_alias && !x->views &&
           x->kind == x->shell_kind && !(weak_list && *(PyObject **)((char *)x->shell + weak_list));
}

/* Takes over the reference. */
static void retire(stand_in *x)
{
    static int oldest;
    if (!is_reusable(x)) {
        x->session->shells--;
        Py_CLEAR(x->shell);
        Py_DECREF(x);
        return;
    }
    empty_stand_in(x);
    Py_CLEAR(x->real);
    int place = 0;
    while (place < POOLED && pool[place])
        place++;
    if (place == POOLED)
        place = oldest = (oldest + 1) % POOLED;
    stand_in *replaced = pool[place];
    pool[place] = x;
    if (replaced) {
        Py_CLEAR(replaced->shell);
        Py_DECREF(replaced);
    }
}

static bool is_abandoned(const stand_in *x) { return x->shell && Py_REFCNT(x->shell) == 1; }

/* Retiring one may free others, so they are listed first. */
static void reap(ring *list)
{
    for (int count = REAPED_AT_ONCE; count == REAPED_AT_ONCE;) {
        stand_in *found[REAPED_AT_ONCE];
        count = 0;
        EACH_STAND_IN(x, list)
        if (count < REAPED_AT_ONCE && is_abandoned(x))
            found[count++] = (stand_in *)Py_NewRef(x);
        for (int i = count - 1; i >= 0; i--) { /* a view before its parent */
            if (found[i]->session && is_abandoned(found[i]))
                retire(found[i]);
            else
                Py_DECREF(found[i]);
        }
    }
}

/* Where many are stored, those are reaped less often, which keeps the cost linear. */
void reap_shells(session *s, bool thoroughly)
{
    if (!s->shells)
        return;
    reap(&s->pending);
    if (thoroughly || ++s->reapings * REAPED_AT_ONCE >= s->shells) {
        s->reapings = 0;
        reap(&s->stored);
    }
}

/* PyTorch turns forward mode off while the forward of an autograd.Function runs. */
bool is_in_custom_function(void)
{
    return !torch_affirms(torch.is_forward_ad_enabled, NULL) &&
           !torch_affirms(torch.is_inference_mode_enabled, NULL);
}
