/* An elementwise step is cheaper to compute again than to keep. A step along axes is not, so this finds
 * those that *last*: that a pass computes, and that something outside the pass may yet need. */
#include "fuse.h"

/* The steps, each after its arguments. A step's place counts its uses by the others. */
typedef struct {
    unsigned visit;
    int count;
    value *at[ROOM_FOR_VALUES];
} step_list;

// NOLINTNEXTLINE(misc-no-recursion): a graph has fewer than ROOM_FOR_VALUES steps
static void list_steps(step_list *list, value *v)
{
    if (v->role != STEP || !v->follows_rows || v->visit == list->visit)
        return;
    v->visit = list->visit;
    v->place = 0;
    for (int a = 0; a < v->program->input_count; a++) {
        list_steps(list, v->arguments[a]);
        v->arguments[a]->place += v->arguments[a]->visit == list->visit;
    }
    list->at[list->count++] = v;
}

static bool is_among(const value *v, value *const *values, int count)
{
    while (count && values[count - 1] != v)
        count--;
    return count;
}

/* Not one that only changes the axes of length 1, which may be a view's. */
static bool works_on_rows(const program *p)
{
    for (int i = 0; i < p->instruction_count; i++)
        if (p->instructions[i].op >= DO_ALONG)
            return true;
    return false;
}

int find_lasting(value *const *values, int count, value **lasting)
{
    step_list list;
    list.visit = new_visit();
    list.count = 0;
    for (int i = 0; i < count; i++)
        list_steps(&list, values[i]);
    int found = 0;
    while (list.count) {
        value *v = list.at[--list.count];
        if (is_among(v, values, count) || !(v->owner || v->uses > v->place))
            continue;
        if (works_on_rows(v->program)) {
            (lasting[found++] = v)->references++;
            continue;
        }
        for (int a = 0; a < v->program->input_count; a++) /* it will need these again */
            v->arguments[a]->place -= v->arguments[a]->visit == list.visit;
    }
    return found;
}
