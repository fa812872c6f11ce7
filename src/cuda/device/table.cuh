/* The loop of a kernel that looks its results up; table.c says when. Operand 0 is the input, 1 the
 * table's address and 2 the output. Each block copies the table into shared memory, and so there is only
 * one for each multiprocessor, which goes on until the work is done. */
#define FIRST_TYPE(number, T, how) T,
template <class First, class...> struct first_of {
    typedef First type;
};
typedef first_of<INPUTS(FIRST_TYPE) void>::type key;
typedef first_of<OUTPUTS(FIRST_TYPE) void>::type entry;

extern __shared__ block_of<16> shared_table[];

template <int N> INLINE void look_up(const arguments &a, const place &p, const key *x)
{
    entry y[N];
    UNROLLED
    for (int i = 0; i < N; i++)
        y[i] = ((const entry *)shared_table)[x[i]];
    store<entry, RUN, N>(a.operands[2], p, y);
}

INLINE void run_block(const arguments &a)
{
    const int64_t first = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    const int64_t stride = (int64_t)gridDim.x * THREADS;
    key next[WIDTH] = {};
    if (first < a.pieces)
        load<key, RUN, WIDTH>(a.operands[0], place_of(a, (index_type)first), next);
    const block_of<16> *table = (const block_of<16> *)a.operands[1].data;
    for (int i = threadIdx.x; i < (sizeof(entry) << 8 * sizeof(key)) / 16; i += THREADS)
        shared_table[i] = table[i];
    __syncthreads();

    /* The next chunk is on its way while this one is looked up. */
    for (int64_t piece = first; piece < a.pieces; piece += stride) {
        key x[WIDTH];
        memcpy(x, next, sizeof x);
        if (piece + stride < a.pieces)
            load<key, RUN, WIDTH>(a.operands[0], place_of(a, (index_type)(piece + stride)), next);
        look_up<WIDTH>(a, place_of(a, (index_type)piece), x);
    }
    if (first < (a.columns & (WIDTH - 1))) {
        const place p = {{(index_type)(a.pieces * WIDTH + first)}};
        load<key, RUN, 1>(a.operands[0], p, next);
        look_up<1>(a, p, next);
    }
}
