/* What every kernel has: its arguments, its loads and stores, and its entry. source.c defines the
 * form (see form.h) before this. */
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
#if ROW_RANK
    int64_t rows, length;
    int64_t leg_length, legs, groups; /* the last two count those of one row */
    int64_t launch;
    char *scratch;
#else
    int64_t pieces; /* whole chunks, or tiles */
    int64_t columns, rows;
#endif
    struct {
        uint64_t count, magic, shift; /* the pieces along this axis, and how to divide by that */
    } axes[RANK];
    operand operands[OPERANDS];
};

enum access { CONSTANT, COUNTED, RUN, SAME, STRIDED, LOOSE, TURNED };

struct place {
    index_type at[RANK]; /* in elements */
};

/* n over the count of this axis. */
INLINE index_type divided(const arguments &a, index_type n, int axis)
{
    return (index_type)((HIGH_HALF_OF_PRODUCT(n, a.axes[axis].magic) + n) >>
                        (int)a.axes[axis].shift);
}

template <class T, access how> INLINE index_type offset_of(const operand &o, const place &p)
{
    index_type offset =
        how == SAME ? 0 : p.at[0] * (index_type)(how == RUN ? sizeof(T) : o.strides[0]);
    UNROLLED
    for (int axis = 1; axis < RANK; axis++)
        offset += p.at[axis] * (index_type)o.strides[axis];
    return offset;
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
        const uint64_t first = o.constant[0] + (uint64_t)(int64_t)offset_of<T, how>(o, p);
        UNROLLED
        for (int i = 0; i < N; i++) {
            const uint64_t words[] = {first + (uint64_t)(i * o.strides[0]), 0};
            x[i] = element_from<T>(words);
        }
        return;
    }
    const char *from = o.data + offset_of<T, how>(o, p);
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
    char *to = o.data + offset_of<T, how>(o, p);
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

/* The steps of plan/indices.h. */
struct Gather {
    template <class T> INLINE T of(as<T>, care &, I64 address, I64 index, I64 pitch, I64 length)
    {
        const U64 from = (U64)address + (U64)index * (U64)pitch;
        block_of<sizeof(T)> bytes = {};
        if ((U64)index < (U64)length) {
            if (from % sizeof(T))
                memcpy(&bytes, (const char *)from, sizeof bytes);
            else
                bytes = *(const block_of<sizeof(T)> *)from;
        }
        return element_from<T>(&bytes);
    }
};

struct Check {
    enum { NO_NEGATIVES, FROM_THE_END, MINUS_ONE };
    struct fault {
        U64 seen;
        I64 index, least, length;
    };

    INLINE I64 of(as<I64>, care &, I64 index, I64 length, I64 rule, I64 address)
    {
        const I64 wrap = rule == FROM_THE_END ? length : 0, least = rule == MINUS_ONE ? -1 : -wrap;
        const U64 distance = (U64)index - (U64)least;
        fault *first = (fault *)address;
        if (distance >= (U64)(length - least) && !atomicExch(&first->seen, (U64)1)) {
            first->index = index;
            first->least = least;
            first->length = length;
        }
        return distance < (U64)wrap ? index + wrap : index;
    }
};

INLINE void run_block(const arguments &a);

#if INDIRECT
KERNEL lanewise(const arguments *a) { run_block(*a); }
#else
KERNEL lanewise(const __grid_constant__ arguments a) { run_block(a); }
#endif
