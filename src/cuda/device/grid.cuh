/* The loops of every kernel. source.c defines the form (see form.h) before this, and the plan's
 * steps after it. INPUTS and OUTPUTS list X(number, dtype, access). */
#if INDEX_BITS == 32
typedef int32_t index_type;
#define HIGH_HALF_OF_PRODUCT(a, b) __umulhi((uint32_t)(a), (uint32_t)(b))
#else
typedef int64_t index_type;
#define HIGH_HALF_OF_PRODUCT(a, b) __umul64hi((uint64_t)(a), (uint64_t)(b))
#endif

struct operand {
    union {
        char *data;
        uint64_t constant[2];
    };
    int64_t strides[RANK]; /* in bytes */
};

struct arguments {
    int64_t pieces; /* whole chunks, or tiles */
    int64_t columns, rows;
    struct {
        uint64_t count, magic, shift; /* the pieces along this axis, and how to divide by that */
    } axes[RANK];
    operand operands[OPERANDS];
};

enum access { CONSTANT, COUNTED, RUN, SAME, STRIDED, LOOSE, TURNED };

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

struct place {
    index_type at[RANK]; /* in elements */
};

INLINE place place_of(const arguments &a, index_type piece)
{
    place p;
    UNROLLED
    for (int axis = 0; axis < RANK - 1; axis++) {
        const index_type rest =
            (index_type)((HIGH_HALF_OF_PRODUCT(piece, a.axes[axis].magic) + piece) >>
                         (int)a.axes[axis].shift);
        p.at[axis] = piece - rest * (index_type)a.axes[axis].count;
        piece = rest;
    }
    p.at[RANK - 1] = piece;
    p.at[0] *= TILE ? TILE : WIDTH;
    if (TILE)
        p.at[RANK > 1] *= TILE;
    return p;
}

template <class T, access how> INLINE char *address_of(const operand &o, const place &p)
{
    index_type offset =
        how == SAME ? 0 : p.at[0] * (index_type)(how == RUN ? sizeof(T) : o.strides[0]);
    UNROLLED
    for (int axis = 1; axis < RANK; axis++)
        offset += p.at[axis] * (index_type)o.strides[axis];
    return o.data + offset;
}

/* So many bytes, as the widest words that they allow. */
template <int SIZE> struct alignas(SIZE) block_of {
    uint32_t words[SIZE / 4];
};
template <> struct block_of<2> {
    uint16_t word;
};
template <> struct block_of<1> {
    uint8_t word;
};

template <class T> INLINE T element_from(const void *bytes)
{
    T x;
    memcpy(&x, bytes, sizeof x);
    return x;
}
template <> __forceinline__ BOOL element_from<BOOL>(const void *bytes)
{
    return *(const uint8_t *)bytes != 0;
}

template <class T, access how, int N> INLINE void load(const operand &o, const place &p, T *x)
{
    if (how == CONSTANT) {
        const uint64_t words[] = {o.constant[0], o.constant[1]};
        UNROLLED
        for (int i = 0; i < N; i++)
            x[i] = element_from<T>(words);
        return;
    }
    if (how == COUNTED) {
        UNROLLED
        for (int i = 0; i < N; i++) {
            const uint64_t words[] = {(uint64_t)(p.at[0] + i), 0};
            x[i] = element_from<T>(words);
        }
        return;
    }
    const char *from = address_of<T, how>(o, p);
    const int AT_ONCE = how == RUN ? N : 1;
    UNROLLED
    for (int i = 0; i < N; i += AT_ONCE, from += how == SAME ? 0 : (index_type)o.strides[0]) {
        block_of<AT_ONCE * sizeof(T)> bytes;
        if (how == LOOSE)
            memcpy(&bytes, from, sizeof bytes);
        else
            bytes = *(const block_of<sizeof bytes> *)from;
        UNROLLED
        for (int j = 0; j < AT_ONCE; j++)
            x[i + j] = element_from<T>((const char *)&bytes + j * sizeof(T));
    }
}

template <class T, access how, int N>
INLINE void store(const operand &o, const place &p, const T *y)
{
    char *to = address_of<T, how>(o, p);
    const int AT_ONCE = how == RUN ? N : 1;
    UNROLLED
    for (int i = 0; i < N; i += AT_ONCE, to += (index_type)o.strides[0]) {
        block_of<AT_ONCE * sizeof(T)> bytes;
        UNROLLED
        for (int j = 0; j < AT_ONCE; j++)
            memcpy((char *)&bytes + j * sizeof(T), &y[i + j], sizeof(T));
        if (how == LOOSE)
            memcpy(to, &bytes, sizeof bytes);
        else
            *(block_of<sizeof bytes> *)to = bytes;
    }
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

enum { PASS = THREADS / TILE }; /* lines of a tile that a block covers at once */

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
        T x[TILE / PASS] = {};                                             \
        UNROLLED                                                           \
        for (int k = 0; k < TILE / PASS; k++)                              \
            if (moved(a, corner, line + k * PASS, along, places[0]))       \
                load<T, STRIDED, 1>(a.operands[number], places[0], &x[k]); \
        UNROLLED                                                           \
        for (int k = 0; k < TILE / PASS; k++)                              \
            square##number.at[line + k * PASS][along] = x[k];              \
    }
    INPUTS(STAGE)
    __syncthreads();

    _Pragma("unroll 1") for (int down = line; down < TILE; down += CHUNKS * PASS)
    {
        inputs in[CHUNKS];
        bool inside[CHUNKS];
#define FETCH(number, T, how) \
    if (how == TURNED)        \
        in[k].v##number = square##number.at[along][down + k * PASS];
        UNROLLED
        for (int k = 0; k < CHUNKS; k++) {
            inside[k] = moved(a, corner, along, down + k * PASS, places[k]);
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

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)

#if INDIRECT
KERNEL lanewise(const arguments *a) { run_block(*a); }
#else
KERNEL lanewise(const __grid_constant__ arguments a) { run_block(a); }
#endif
