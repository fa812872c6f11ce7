/* Reduce and Scan steps, in the order that src/math/folds.h fixes.
 *
 * A fold is a class with a type `partial` and the functions start, take, join and finish. floats.h has
 * those of floats. One that is not ORDERED gives the same bits in any order. */

/* Integers arrive in the dtype of the result. Bools are combined as numbers; see prelude.cuh. */
template <class T> struct integer_fold {
    typedef decltype(as_number(T())) partial;
    static const bool SIGNED = (T)-1 < (T)0;
    static const T HIGHEST = (T)(UINT64_MAX >> (64 - 8 * sizeof(T) + SIGNED));
    static const T LOWEST = SIGNED ? (T)(-HIGHEST - 1) : (T)0;
    INLINE T finish(as<T>, partial p, F64) { return (T)p; }
};
#define INTEGER_FOLD(Name, identity, joined)                                                 \
    template <class T> struct Name##_of_integers : integer_fold<T> {                         \
        typedef typename integer_fold<T>::partial partial;                                   \
        INLINE partial start() { return identity; }                                          \
        INLINE partial join(partial p, partial q) { return (partial)(joined); }              \
        INLINE partial take(partial p, T x, F64, F64, F64) { return join(p, as_number(x)); } \
    };
INTEGER_FOLD(Sum, 0, (uint64_t)p + (uint64_t)q)
INTEGER_FOLD(Prod, 1, (uint64_t)p *(uint64_t)q)
INTEGER_FOLD(Max, integer_fold<T>::LOWEST, p > q ? p : q)
INTEGER_FOLD(Min, integer_fold<T>::HIGHEST, p < q ? p : q)

/* All folds use the same shared memory, so each waits at a barrier before it writes there. */
enum { BLOCK_ELEMENTS = THREADS * CHUNKS };
__shared__ uint64_t
    shared_stretches[(BLOCK_ELEMENTS + BLOCK_ELEMENTS / GROUP) * (FOLDS_COMPLEX ? 2 : 1)];
__shared__ uint64_t shared_partials[THREADS * PARTIAL_BYTES / 8];

/* The crews' stretches lie end to end. A gap after each group spreads the groups over the banks. */
template <class T> INLINE T &staged(int i) { return ((T *)shared_stretches)[i + i / GROUP]; }

template <class T, class In> INLINE void stage(const worker &w, const In &x)
{
    __syncthreads();
    UNROLLED
    for (int k = 0; k < CHUNKS; k++)
        staged<T>(w.crew * STRETCH + own(w, k)) = (T)as_number(x[k]);
    __syncthreads();
}

/* Joins the carry with each partial in turn, and leaves in each one's place the carry that it met. */
template <class Fold, class Partial>
INLINE Partial join_in_turn(Partial carry, Partial *partials, int count)
{
    _Pragma("unroll 4") for (int i = 0; i < count; i++)
    {
        const Partial next = partials[i];
        partials[i] = carry;
        carry = Fold::join(carry, next);
    }
    return carry;
}

/* One step's state in one thread. T is the dtype of its result. */
template <class Fold, class T, bool SCAN, bool ORDERED> struct folding {
    typedef typename Fold::partial partial;
    static_assert(sizeof(partial) <= PARTIAL_BYTES, "the host sets that much scratch aside");

    /* So many members of a crew each keep a strand. */
    static const int KEEPERS = !ORDERED ? CREW : SHORT_ROWS ? 1 : STRANDS;
    static const int GROUPS = (STRETCH + GROUP - 1) / GROUP; /* in a stretch */
    static const int GROUP_LENGTH = STRETCH < GROUP ? STRETCH : GROUP;
    static const bool BY_GROUP =
        SCAN && ORDERED; /* whether scratch has a partial for each group, or leg */

    const worker &w;
    partial strand, total; /* a scan's total is its carry */
    partial *saved;        /* the row's partials in scratch */

    __forceinline__ folding(worker &self) : w(self), strand(Fold::start()), total(Fold::start())
    {
        if (SPLIT) {
            saved = (partial *)self.scratch + w.row * saved_count();
            self.scratch += w.a.rows * saved_count() * PARTIAL_BYTES;
        }
    }

    __forceinline__ int64_t saved_count() const { return BY_GROUP ? w.a.groups : w.a.legs; }
    INLINE partial *held() { return (partial *)shared_partials; }

    /* Every member gets the crew's strands, joined. */
    __forceinline__ partial joined_strands() const
    {
        if (CREW == 1)
            return strand;
        const int apart = ACROSS ? CREWS : 1; /* from one member's thread to the next's */
        partial *mine = held() + threadIdx.x;
        __syncthreads();
        *mine = strand;
        __syncthreads();
        UNROLLED
        for (int half = KEEPERS / 2; half > 0; half /= 2) {
            if (w.member < half)
                *mine = Fold::join(*mine, mine[half * apart]);
            __syncthreads();
        }
        return mine[-w.member * apart];
    }

    /* Takes a stretch into the strands: from registers if each member keeps one, else from shared memory. */
    template <class In>
    __forceinline__ void reduce(index_type done, const In &x, values<F64, 1> scale = {},
                                values<F64, 1> centre = {})
    {
        if (KEEPERS == CREW) {
            UNROLLED
            for (int k = 0; k < CHUNKS; k++) {
                const index_type index = index_of(w, done, own(w, k));
                if (exists(w, index))
                    strand =
                        Fold::take(strand, (T)as_number(x[k]), (F64)index, scale[0], centre[0]);
            }
        } else {
            stage<T>(w, x);
            const index_type left = (index_type)w.a.length - index_of(w, done, 0);
            const int count = left < STRETCH ? (int)left : STRETCH;
            _Pragma("unroll 4") for (int i = w.member; w.member < KEEPERS && i < count;
                                     i += KEEPERS) strand =
                Fold::take(strand, staged<T>(w.crew * STRETCH + i), (F64)index_of(w, done, i),
                           scale[0], centre[0]);
        }
        const bool last = SHORT_ROWS || done + STRETCH >= (index_type)w.a.leg_length;
        if (last || (ORDERED && (done + STRETCH) % BLOCK == 0)) {
            const partial block = joined_strands();
            total = ORDERED && done >= BLOCK ? Fold::join(total, block) : block;
            strand = Fold::start();
        }
        if (SPLIT && last && !w.idle && w.member == 0)
            saved[w.leg] = total;
    }

    __forceinline__ values<T, 1> result() const
    {
        return {{Fold::finish(as<T>(), SPLIT ? saved[0] : total, (F64)w.a.length)}};
    }

    /* Thread g takes group g of the block's stretches, whichever crew's that is, into held()[g]. */
    template <class In> __forceinline__ void take_groups(const In &x) const
    {
        stage<T>(w, x);
        if (threadIdx.x < CREWS * GROUPS) {
            partial p = Fold::start();
            _Pragma("unroll 4") for (int i = 0; i < GROUP_LENGTH; i++) p =
                Fold::take(p, staged<T>((int)threadIdx.x * GROUP_LENGTH + i), 0, 0, 0);
            held()[threadIdx.x] = p;
        }
        __syncthreads();
    }

    /* A split scan's first sweep, which saves the partials that its carries are made of. */
    template <class In> __forceinline__ void prepare(index_type done, const In &x)
    {
        if (!ORDERED)
            return reduce(done, x);
        take_groups(x);
        const index_type group = index_of(w, done, 0) / GROUP + w.member;
        if (!w.idle && w.member < GROUPS && group < w.a.groups)
            saved[group] = held()[w.crew * GROUPS + w.member];
    }

    template <class In> __forceinline__ values<T, CHUNKS> scan(index_type done, const In &x)
    {
        if (SHORT_ROWS) { /* whose one group meets a fresh carry */
            stage<T>(w, x);
        } else {
            if (done == 0)
                total = SPLIT ? saved[BY_GROUP ? w.first / GROUP : w.leg] : Fold::start();
            take_groups(x);
            if (w.member == 0)
                total = join_in_turn<Fold>(total, held() + w.crew * GROUPS, GROUPS);
            __syncthreads();
        }
        if (threadIdx.x < CREWS * GROUPS) {
            const partial carry = SHORT_ROWS ? Fold::start() : held()[threadIdx.x];
            partial p = Fold::start();
            _Pragma("unroll 4") for (int i = 0; i < GROUP_LENGTH; i++)
            {
                T &element = staged<T>((int)threadIdx.x * GROUP_LENGTH + i);
                p = Fold::take(p, element, 0, 0, 0);
                element = Fold::finish(as<T>(), Fold::join(carry, p), 0);
            }
        }
        __syncthreads();
        values<T, CHUNKS> y;
        UNROLLED
        for (int k = 0; k < CHUNKS; k++)
            y.at[k] = staged<T>(w.crew * STRETCH + own(w, k));
        return y;
    }

    /* Turns a row's saved partials into a scan's carries, or leaves a reduction's total in the first.
     * The order allows only one thread to join them. The others fetch the next ones meanwhile. */
    __forceinline__ void join_saved(int sweep) const
    {
        if (!SPLIT || !joins(w, sweep))
            return;
        const int thread = (int)threadIdx.x;
        const int64_t count = saved_count();
        int64_t first = SCAN ? 0 : 1;
        partial carry = SCAN ? Fold::start() : saved[0];
        partial next = first + thread < count ? saved[first + thread] : carry;
        for (; first < count; first += THREADS) {
            __syncthreads();
            held()[thread] = next;
            __syncthreads();
            if (first + THREADS + thread < count)
                next = saved[first + THREADS + thread];
            if (thread == 0)
                carry = join_in_turn<Fold>(
                    carry, held(), count - first < THREADS ? (int)(count - first) : THREADS);
            __syncthreads();
            if (SCAN && first + thread < count)
                saved[first + thread] = held()[thread];
        }
        if (!SCAN && thread == 0)
            saved[0] = carry;
        __syncthreads();
    }
};
