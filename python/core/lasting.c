/* Which steps of a pass are kept besides its results. An elementwise step is cheaper to compute again than
 * to keep, but not over and over. A step along axes is kept if it *lasts*: if something outside the pass may
 * yet need it. */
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

bool is_among(const value *v, value *const *values, int count)
{
    while (count && values[count - 1] != v)
        count--;
    return count;
}

/* Not one that only changes the axes of length 1, which may be a view's. */
static bool works_on_rows(const program *p)
{
    for (int i = 0; i < p->instruction_count; i++)
        if (p->instructions[i].op >= DO_SORT)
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

typedef struct {
    unsigned visit;
    value *const *results; /* those that become arrays */
    int result_count, found;
    value **repeated;
} search;

/* A step is kept when it is needed a second time, or a third if that takes a pass of its own. One with no
 * name and one use cannot be needed by itself, so the next that can is kept for it. So is a loop's variable.
 * Returns the most computations of a step on the way to v that is still to be kept. */
// NOLINTNEXTLINE(misc-no-recursion): a graph has fewer than ROOM_FOR_VALUES steps
static int seek_repeats(search *s, value *v)
{
    if (v->role != STEP)
        return 0;
    if (v->visit == s->visit)
        return v->place;
    v->visit = s->visit;
    const bool is_result = is_among(v, s->results, s->result_count);
    const bool can_be_kept = v->owner || v->uses > 1;
    const int enough = is_result || (s->result_count && can_join(s->results[0], v)) ? 1 : 2;
    int most = v->computations;
    const bool needs_no_more = can_be_kept && most >= enough;
    for (int a = 0; !needs_no_more && a < v->program->input_count; a++) {
        const int before = seek_repeats(s, v->arguments[a]);
        if (before > most && v->arguments[a]->shape.count >= v->shape.count)
            most = before;
    }
    const bool is_kept = !is_result && can_be_kept && most >= enough;
    if (is_kept)
        (s->repeated[s->found++] = v)->references++;
    v->place = is_result || is_kept ? 0 : most;
    return v->place;
}

int find_repeated(value *const *values, int count, bool has_outs, value **repeated)
{
    search s = {new_visit(), values, has_outs ? 0 : count, 0, repeated};
    for (int i = 0; i < count; i++)
        seek_repeats(&s, values[i]);
    return s.found;
}
