/* How threads share the rows of a plan, and run its steps on them. form.h explains the words.
 *
 * Every thread of a block reaches every barrier. So a thread with no element to work on repeats the
 * nearest one that exists, and only keeps it out of the folds and the stores. */
enum { CREWS = THREADS / CREW, STRETCH = CREW * CHUNKS };

/* A value of the plan: one for each of a thread's elements, or if N is 1, one for them all. */
template <class T, int N> struct values {
    T at[N];
    __forceinline__ T operator[](int k) const { return at[N > 1 ? k : 0]; }
};

/* One step. The hurried copies have no branch between them, so they overlap. */
template <class Step, class Out, int N, class... In> INLINE values<Out, N> each(const In &...in)
{
    values<Out, N> y;
    care c = {false, OUTLINED};
    UNROLLED
    for (int k = 0; k < (OUTLINED ? 0 : N); k++)
        y.at[k] = take<Step, Out>(c, in[k]...);
    if (c.rare) {
        UNROLLED
        for (int k = 0; k < N; k++)
            y.at[k] = call<Step, Out>(in[k]...);
    }
    return y;
}

/* Sets the coordinates from axis FIRST up to END to those of their nth element. */
template <int FIRST, int END> INLINE void locate(const arguments &a, index_type n, place &p)
{
    UNROLLED
    for (int axis = FIRST; axis < END; axis++) {
        const index_type rest = axis + 1 < END ? divided(a, n, axis) : 0;
        p.at[axis] = n - rest * (index_type)a.axes[axis].count;
        n = rest;
    }
}

/* A thread's place in the work. */
struct worker {
    const arguments &a;
    int crew, member;
    bool idle;                  /* its crew is past the last row */
    index_type row, leg, first; /* first: the index of the leg's first element */
    place start;                /* of the row */
    char *scratch;              /* what no fold has claimed yet */
};

INLINE worker worker_of(const arguments &a)
{
    const int thread = (int)threadIdx.x;
    const index_type rows = (index_type)a.rows, legs = SPLIT ? (index_type)a.legs : 1;
    worker w = {a, ACROSS ? thread % CREWS : thread / CREW,
                ACROSS ? thread / CREWS : thread % CREW};
    index_type job = (index_type)blockIdx.x * CREWS + w.crew;
    w.idle = job >= rows * legs;
    job = w.idle ? rows * legs - 1 : job;
    w.row = SPLIT && ACROSS ? job % rows : job / legs;
    w.leg = SPLIT && ACROSS ? job / rows : job % legs;
    w.first = w.leg * (index_type)a.leg_length;
    if (SPLIT && a.launch % 2) { /* the whole block joins one row's partials */
        w.row = (index_type)blockIdx.x;
        w.member = thread;
        w.idle = false;
    }
    locate<ROW_RANK, RANK>(a, w.row, w.start);
    w.scratch = a.scratch;
    return w;
}

/* In a split form, whether this launch runs that sweep, and whether it joins that sweep's partials. */
INLINE bool runs(const worker &w, int sweep) { return w.a.launch == 2 * sweep; }
INLINE bool joins(const worker &w, int sweep) { return w.a.launch == 2 * sweep + 1; }

#define END_OF_LAUNCH(number)            \
    if (SPLIT && w.a.launch == (number)) \
    return

/* A loop over a leg's stretches, of equal length for all threads. `done` counts the elements before one. */
#define SWEEP(sweep) for (index_type done = 0; done < extent_of(w, sweep); done += STRETCH)

INLINE index_type extent_of(const worker &w, int sweep)
{
    if (SPLIT && !runs(w, sweep))
        return 0;
    return SHORT_ROWS ? STRETCH : (index_type)w.a.leg_length;
}

/* The index in its row of the stretch's element i; and which of those is the thread's kth. */
INLINE index_type index_of(const worker &w, index_type done, int i) { return w.first + done + i; }
INLINE int own(const worker &w, int k) { return k * CREW + w.member; }

INLINE bool exists(const worker &w, index_type index) { return index < (index_type)w.a.length; }

INLINE place place_in_row(const worker &w, index_type index)
{
    place p = w.start;
    locate<0, ROW_RANK>(w.a, exists(w, index) ? index : (index_type)w.a.length - 1, p);
    return p;
}

template <class T, access how>
INLINE values<T, CHUNKS> load_stretch(const worker &w, index_type done, int number)
{
    values<T, CHUNKS> x;
    UNROLLED
    for (int k = 0; k < CHUNKS; k++)
        load<T, how, 1>(w.a.operands[number], place_in_row(w, index_of(w, done, own(w, k))),
                        &x.at[k]);
    return x;
}

template <class T, access how, int N>
INLINE void store_stretch(const worker &w, index_type done, int number, const values<T, N> &y)
{
    UNROLLED
    for (int k = 0; k < CHUNKS; k++) {
        const index_type index = index_of(w, done, own(w, k));
        const T element = y[k];
        if (!w.idle && exists(w, index))
            store<T, how, 1>(w.a.operands[number], place_in_row(w, index), &element);
    }
}

template <class T, access how> INLINE values<T, 1> load_for_row(const worker &w, int number)
{
    values<T, 1> x;
    load<T, how, 1>(w.a.operands[number], w.start, x.at);
    return x;
}

/* The output may be an input too, which the rest of the crew must have read. */
template <class T, access how>
INLINE void store_for_row(const worker &w, int number, const values<T, 1> &y)
{
    if (CREW > 1 || SPLIT)
        __syncthreads();
    if (!w.idle && w.member == 0)
        store<T, how, 1>(w.a.operands[number], w.start, y.at);
}
