/* The loops of a map. source.c defines the plan's steps after this. INPUTS and OUTPUTS list
 * X(number, dtype, access). */
#define MEMBER(number, T, how) T v##number;
struct inputs {
    INPUTS(MEMBER)
};
struct outputs {
    OUTPUTS(MEMBER)
};

INLINE outputs compute(const inputs &in, care &c);

static __noinline__ outputs compute_carefully(inputs in)
{
    care c = {true, false};
    return compute(in, c);
}

/* The elements' hurried copies have no branch between them, so they overlap. */
template <int N> INLINE void compute_all(const inputs *in, outputs *out)
{
    bool rare[N], any = false;
    UNROLLED
    for (int i = 0; i < N; i++) {
        care c = {OUTLINED, false};
        out[i] = compute(in[i], c);
        any |= rare[i] = c.rare;
    }
    if (!OUTLINED && any) {
        UNROLLED
        for (int i = 0; i < N; i++)
            if (rare[i])
                out[i] = compute_carefully(in[i]);
    }
}

INLINE place place_of(const arguments &a, index_type piece)
{
    place p;
    UNROLLED
    for (int axis = 0; axis < RANK - 1; axis++) {
        const index_type rest = divided(a, piece, axis);
        p.at[axis] = piece - rest * (index_type)a.axes[axis].count;
        piece = rest;
    }
    p.at[RANK - 1] = piece;
    p.at[0] *= TILE ? TILE : WIDTH;
    if (TILE)
        p.at[RANK > 1] *= TILE;
    return p;
}

/* All but the turned inputs, of N elements in a row. */
template <int N> INLINE void load_inputs(const arguments &a, const place &p, inputs *in)
{
#define LOAD(number, T, how)                       \
    if (how != TURNED) {                           \
        T x[N];                                    \
        load<T, how, N>(a.operands[number], p, x); \
        UNROLLED                                   \
        for (int i = 0; i < N; i++)                \
            in[i].v##number = x[i];                \
    }
    INPUTS(LOAD)
}

template <int N> INLINE void store_outputs(const arguments &a, const place &p, const outputs *out)
{
#define STORE(number, T, how)                       \
    {                                               \
        T y[N];                                     \
        UNROLLED                                    \
        for (int i = 0; i < N; i++)                 \
            y[i] = out[i].v##number;                \
        store<T, how, N>(a.operands[number], p, y); \
    }
    OUTPUTS(STORE)
}

#if TILE == 0

/* A warp's chunks lie side by side. A thread asks for all of its own before it uses any. */
INLINE void run_block(const arguments &a)
{
    const index_type first = (index_type)blockIdx.x * (THREADS * CHUNKS) + (index_type)threadIdx.x;
    inputs in[CHUNKS][WIDTH];
    place places[CHUNKS];
    UNROLLED
    for (int k = 0; k < CHUNKS; k++) {
        places[k] = place_of(a, first + k * THREADS);
        if (first + k * THREADS < (index_type)a.pieces)
            load_inputs<WIDTH>(a, places[k], in[k]);
    }
    UNROLLED
    for (int k = 0; k < CHUNKS; k++) {
        if (first + k * THREADS < (index_type)a.pieces) {
            outputs out[WIDTH];
            compute_all<WIDTH>(in[k], out);
            store_outputs<WIDTH>(a, places[k], out);
        }
    }
    /* The few elements past the last whole chunk. */
    if (RANK == 1 && WIDTH > 1 && first < ((index_type)a.columns & (WIDTH - 1))) {
        const place p = {{(index_type)a.pieces * WIDTH + first}};
        load_inputs<1>(a, p, in[0]);
        const outputs out = compute_carefully(in[0][0]);
        store_outputs<1>(a, p, &out);
    }
}

#else

enum { LINES = THREADS / TILE }; /* lines of a tile that a block covers at once */

/* Each line is a little longer than the tile's side, so that a column spreads over all the banks. */
template <class T, access how> struct square {
    T at[how == TURNED ? TILE : 1][how == TURNED ? TILE + (sizeof(T) < 4 ? 4 / sizeof(T) : 1) : 1];
};

INLINE bool moved(const arguments &a, const place &corner, int across, int down, place &p)
{
    p = corner;
    p.at[0] += across;
    p.at[1] += down;
    return p.at[0] < (index_type)a.columns && p.at[1] < (index_type)a.rows;
}

/* Turned inputs are read with a warp along axis 1; all else has it along axis 0. */
INLINE void run_block(const arguments &a)
{
    const place corner = place_of(a, (index_type)blockIdx.x);
    const int along = (int)threadIdx.x % TILE, line = (int)threadIdx.x / TILE;
    place places[CHUNKS];
#define STAGE(number, T, how)                                              \
    __shared__ square<T, how> square##number;                              \
    if (how == TURNED) {                                                   \
        T x[TILE / LINES] = {};                                            \
        UNROLLED                                                           \
        for (int k = 0; k < TILE / LINES; k++)                             \
            if (moved(a, corner, line + k * LINES, along, places[0]))      \
                load<T, STRIDED, 1>(a.operands[number], places[0], &x[k]); \
        UNROLLED                                                           \
        for (int k = 0; k < TILE / LINES; k++)                             \
            square##number.at[line + k * LINES][along] = x[k];             \
    }
    INPUTS(STAGE)
    __syncthreads();

    _Pragma("unroll 1") for (int down = line; down < TILE; down += CHUNKS * LINES)
    {
        inputs in[CHUNKS];
        bool inside[CHUNKS];
#define FETCH(number, T, how) \
    if (how == TURNED)        \
        in[k].v##number = square##number.at[along][down + k * LINES];
        UNROLLED
        for (int k = 0; k < CHUNKS; k++) {
            inside[k] = moved(a, corner, along, down + k * LINES, places[k]);
            if (inside[k])
                load_inputs<1>(a, places[k], &in[k]);
            INPUTS(FETCH)
        }
        UNROLLED
        for (int k = 0; k < CHUNKS; k++) {
            if (inside[k]) {
                outputs out;
                compute_all<1>(&in[k], &out);
                store_outputs<1>(a, places[k], &out);
            }
        }
    }
}

#endif
