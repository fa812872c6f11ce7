/* Copies between the caller's layouts and dense tiles. */
#include "cpu/kernels/copying.h"

/* With a constant size and constant strides, compilers turn this into shuffles of whole vectors. */
#define MOVE_AS(item)                                                                         \
    INDEPENDENT                                                                               \
    for (int64_t i = 0; i < count; i++)                                                       \
        for (int j = 0; j < copies; j++)                                                      \
            ((item *)to)[i * to_stride * copies + j] = ((const item *)from)[i * from_stride]; \
    break

INLINE void move_items(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                       int64_t count, int copies, int size)
{
    switch (size) {
    case 1: MOVE_AS(item_U8);
    case 2: MOVE_AS(item_U16);
    case 4: MOVE_AS(item_U32);
    case 8: MOVE_AS(item_U64);
    default: MOVE_AS(item_C128);
    }
}

INLINE void move_each(lw_area to, lw_area from, int64_t width, int64_t height, int size)
{
    for (int64_t row = 0; row < height; row++) {
        char *t = to.data + row * to.pitch;
        const char *f = from.data + row * from.pitch;
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < width; i++)
            memcpy(t + i * to.stride, f + i * from.stride, (size_t)size);
    }
}

INLINE lw_area from_item(lw_area rows, int64_t column, int64_t row)
{
    return (lw_area){rows.data + column * rows.stride + row * rows.pitch, rows.stride, rows.pitch};
}

INLINE lw_area turned(lw_area rows) { return (lw_area){rows.data, rows.pitch, rows.stride}; }

INLINE void fill_row(char *to, const char *from, int64_t count, int size)
{
    if (count * size < (int64_t)sizeof(vf) || size > (int)sizeof(vf)) {
        move_items(to, 1, from, 0, count, 1, size);
        return;
    }
    _Alignas(vf) char pattern[sizeof(vf) + 16];
    move_items(pattern, 1, from, 0, (int64_t)sizeof(vf) / size, 1, size);
    vf x = load(pattern);
    const int64_t last = count * size - (int64_t)sizeof(vf);
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < last; i += sizeof(vf)) store(to + i, x);
    store(to + last, x);
}

#if LANES_ARE_VECTORS
/* Each 16 bytes of n vectors hold an n by n square, which log n rounds of zips transpose. */
INLINE void transpose_squares(vu *x, int size)
{
    const int n = 16 / size;
    vu zipped[16];
    UNROLLED
    for (int round = 0; round < __builtin_ctz((unsigned)n); round++) {
        UNROLLED
        for (ptrdiff_t i = 0; i < n / 2; i++)
            zip(x[i], x[i + n / 2], size, &zipped[2 * i], &zipped[2 * i + 1]);
        UNROLLED
        for (int i = 0; i < n; i++)
            x[i] = zipped[i];
    }
}

/* One vector from each of `some` rows of `wide`, and 16 bytes from each of as many columns of `tall`. */
INLINE void turn_block(lw_area wide, lw_area tall, int64_t some, int size, bool into_wide)
{
    const int n = 16 / size;
    vu x[16];
    UNROLLED
    for (int i = 0; i < n; i++)
        x[i] = into_wide ? load_rows(from_item(tall, i, 0).data, n * tall.stride)
                         : bits_of(load(from_item(wide, 0, i < some ? i : 0).data));
    transpose_squares(x, size);
    if (into_wide) {
        UNROLLED
        for (int i = 0; i < n; i++)
            if (i < some)
                store(from_item(wide, 0, i).data, from_bits(x[i]));
        return;
    }
    UNROLLED
    for (ptrdiff_t square = 0; square < (ptrdiff_t)sizeof(vf) / 16; square++) {
        UNROLLED
        for (int i = 0; i < n; i++)
            memcpy(from_item(tall, square * n + i, 0).data, (const char *)&x[i] + 16 * square, 16);
    }
}
#endif

/* `wide` is contiguous along its rows, and `tall` down its columns. Blocks at the edges overlap the ones
 * before. Columns under 16 bytes must lie end to end: each access then runs on into the next column, and
 * the last columns are left for the plain loop. */
INLINE void transpose(lw_area wide, lw_area tall, int64_t width, int64_t height, int size,
                      bool into_wide)
{
    int64_t done = 0;
#if LANES_ARE_VECTORS
    const int64_t n = 16 / size, block = (int64_t)sizeof(vf) / size, some = height < n ? height : n;
    const int64_t reach = height < n ? width - n : width;
    const bool is_short =
        tall.stride == height * size && tall.stride <= (int64_t)4 * LINE; /* and so one stream */
    if (reach >= block && (height >= n || tall.stride == height * size)) {
        for (; done < reach; done = done + block < reach ? done + block : reach) {
            const int64_t column = done + block <= reach ? done : reach - block;
            for (int64_t at = 0; is_short && at < block * tall.stride; at += LINE)
                read_ahead(from_item(tall, column, 0).data + at);
            for (int64_t next = 0; next < height; next += n) {
                const int64_t row = next + some <= height ? next : height - some;
                turn_block(from_item(wide, column, row), from_item(tall, column, row), some, size,
                           into_wide);
            }
        }
    }
#endif
    const lw_area rest_of_wide = from_item(wide, done, 0), rest_of_tall = from_item(tall, done, 0);
    const lw_area to = into_wide ? rest_of_wide : rest_of_tall,
                  from = into_wide ? rest_of_tall : rest_of_wide;
    if (width - done < height)
        move_each(turned(to), turned(from), height, width - done, size);
    else
        move_each(to, from, width - done, height, size);
}

/* Each item of a column becomes a row of at most `reach` bytes. The rows lie end to end, and each store
 * runs on into the next rows, so the last ones are left for the plain loop. */
INLINE void fill_short_rows(lw_area to, lw_area from, int64_t width, int64_t height, int size,
                            int64_t reach)
{
    const int64_t whole = lw_at_least(height - reach / to.pitch, 0);
    _Pragma("GCC unroll 4") for (int64_t row = 0; row < whole; row++)
    {
        _Alignas(16) char item[16];
        memcpy(item, from.data + row * from.pitch, (size_t)size);
        move_items(to.data + row * to.pitch, 1, item, 0, reach / size, 1, size);
    }
    move_each(from_item(to, 0, whole), from_item(from, 0, whole), width, height - whole, size);
}

/* A column repeated across a few dense columns, as in a broadcast over colour channels. */
INLINE bool repeat_items(lw_area to, lw_area from, int64_t width, int64_t height, int size)
{
    if (from.stride != 0 || from.pitch == 0 || to.stride != size || to.pitch != width * size ||
        to.pitch > LINE)
        return false;
    switch (from.pitch == size ? width : 0) {
    case 2: move_items(to.data, 1, from.data, 1, height, 2, size); return true;
    case 3: move_items(to.data, 1, from.data, 1, height, 3, size); return true;
    case 4: move_items(to.data, 1, from.data, 1, height, 4, size); return true;
    default: break;
    }
    if (to.pitch <= LINE / 4)
        fill_short_rows(to, from, width, height, size, LINE / 4);
    else if (to.pitch <= LINE / 2)
        fill_short_rows(to, from, width, height, size, LINE / 2);
    else
        fill_short_rows(to, from, width, height, size, LINE);
    return true;
}

/* Elements that lie a few places apart are taken in pieces, to read ahead in between. */
enum { PIECE_BYTES = 8 * LINE }; /* of one channel */

INLINE void read_piece_ahead(const char *pixels, int channels)
{
    UNROLLED
    for (int at = 0; at < channels * PIECE_BYTES; at += LINE)
        read_ahead(pixels + at);
}

#define WEAVE_AS(item)                                                             \
    INDEPENDENT                                                                    \
    for (int64_t i = 0; i < count; i++) {                                          \
        UNROLLED                                                                   \
        for (int c = 0; c < channels; c++) {                                       \
            item *apart = (item *)(planes.data + c * planes.pitch) + i;            \
            item *together = (item *)pixels + i * channels + c;                    \
            *(into_planes ? apart : together) = *(into_planes ? together : apart); \
        }                                                                          \
    }                                                                              \
    break

/* Between dense pixels of a few channels and a row for each channel. Compilers make shuffles of it. */
INLINE void weave_piece(lw_area planes, char *pixels, int64_t count, int channels, int size,
                        bool into_planes)
{
    switch (size) {
    case 1: WEAVE_AS(item_U8);
    case 2: WEAVE_AS(item_U16);
    case 4: WEAVE_AS(item_U32);
    default: WEAVE_AS(item_U64);
    }
}

INLINE void weave(lw_area planes, char *pixels, int64_t count, int channels, int size,
                  bool into_planes)
{
    const int64_t piece = PIECE_BYTES / size;
    for (int64_t done = 0; done < count; done += piece) {
        char *first = pixels + done * channels * size;
        read_piece_ahead(first, channels);
        weave_piece(from_item(planes, done, 0), first, lw_at_most(count - done, piece), channels,
                    size, into_planes);
    }
}

INLINE bool move_channels(lw_area planes, lw_area pixels, int64_t count, int64_t channels, int size,
                          bool into_planes)
{
    if (size > 8 || planes.stride != size || pixels.pitch != size ||
        pixels.stride != channels * size)
        return false;
    switch (channels) {
    case 2: weave(planes, pixels.data, count, 2, size, into_planes); return true;
    case 3: weave(planes, pixels.data, count, 3, size, into_planes); return true;
    case 4: weave(planes, pixels.data, count, 4, size, into_planes); return true;
    default: return false;
    }
}

/* `to` is contiguous along its rows, and `from` across them. The longer way is taken in whole vectors. */
INLINE void move_turning(lw_area to, lw_area from, int64_t width, int64_t height, int size)
{
    if (move_channels(to, from, width, height, size, true) ||
        move_channels(turned(from), turned(to), height, width, size, false))
        return;
    if (width * size < (int64_t)sizeof(vf) && width < height)
        transpose(turned(from), turned(to), height, width, size, false);
    else
        transpose(to, from, width, height, size, true);
}

#define EACH_ROW(statement)                           \
    for (int64_t row = 0; row < height; row++) {      \
        char *t = to.data + row * to.pitch;           \
        const char *f = from.data + row * from.pitch; \
        statement;                                    \
    }

INLINE bool turns(lw_area to, lw_area from, int64_t height, int size)
{
    return to.stride == size && from.pitch == size && from.stride != size && from.stride != 0 &&
           height > 1;
}

/* Rows of `part` to twice as many bytes, each in two moves that may overlap. */
INLINE void copy_in_parts(lw_area to, lw_area from, int64_t bytes, int64_t height, int64_t part)
{
    if (bytes == part) {
        _Pragma("GCC unroll 4") EACH_ROW(memcpy(t, f, (size_t)part)) return;
    }
    _Pragma("GCC unroll 2") EACH_ROW(memcpy(t, f, (size_t)part);
                                     memcpy(t + bytes - part, f + bytes - part, (size_t)part))
}

/* Contiguous rows of 2 bytes or more. */
INLINE void copy_rows(lw_area to, lw_area from, int64_t bytes, int64_t height)
{
    if (bytes > 128)
        EACH_ROW(copy_row(t, f, bytes))
    else if (bytes >= 64)
        copy_in_parts(to, from, bytes, height, 64);
    else if (bytes >= 32)
        copy_in_parts(to, from, bytes, height, 32);
    else if (bytes >= 16)
        copy_in_parts(to, from, bytes, height, 16);
    else if (bytes >= 8)
        copy_in_parts(to, from, bytes, height, 8);
    else if (bytes >= 4)
        copy_in_parts(to, from, bytes, height, 4);
    else
        copy_in_parts(to, from, bytes, height, 2);
}

INLINE bool repeats_one_row(lw_area to, lw_area from, int64_t width, int64_t height, int size)
{
    return from.pitch == 0 && height > 2 && to.stride == size && to.pitch == width * size;
}

INLINE void move_rows(lw_area to, lw_area from, int64_t width, int64_t height, int size)
{
    if (height > 1 && turns(turned(to), turned(from), width, size)) {
        const int64_t columns = width;
        to = turned(to);
        from = turned(from);
        width = height;
        height = columns;
    }
    if (repeat_items(to, from, width, height, size))
        return;
    if (repeats_one_row(to, from, width, height, size)) {
        /* What is there already doubles. */
        move_each(to, from, width, 1, size);
        for (int64_t done = to.pitch, all = height * to.pitch; done < all; done *= 2)
            memcpy(to.data + done, to.data, (size_t)(done < all - done ? done : all - done));
    } else if (turns(to, from, height, size)) {
        move_turning(to, from, width, height, size);
    } else if (width < 8 && height > width && width * size < (int64_t)sizeof(vf)) {
        move_each(turned(to), turned(from), height, width, size);
    } else if (to.stride != size) {
        move_each(to, from, width, height, size);
    } else if (from.stride == 0) {
        EACH_ROW(fill_row(t, f, width, size))
    } else if (from.stride == 2 * (int64_t)size) {
        EACH_ROW(move_items(t, 1, f, 2, width, 1, size))
    } else if (from.stride == 3 * (int64_t)size) {
        EACH_ROW(move_items(t, 1, f, 3, width, 1, size))
    } else if (from.stride == 4 * (int64_t)size) {
        EACH_ROW(move_items(t, 1, f, 4, width, 1, size))
    } else if (from.stride == -size) {
        EACH_ROW(move_items(t, 1, f, -1, width, 1, size))
    } else {
        move_each(to, from, width, height, size);
    }
}

/* Apart, so that plain rows do not pay for the registers that it saves. */
__attribute__((noinline)) static void rearrange(const lw_area *to, const lw_area *from,
                                                int64_t width, int64_t height, int item_size)
{
    switch (item_size) {
    case 1: move_rows(*to, *from, width, height, 1); break;
    case 2: move_rows(*to, *from, width, height, 2); break;
    case 4: move_rows(*to, *from, width, height, 4); break;
    case 8: move_rows(*to, *from, width, height, 8); break;
    default: move_rows(*to, *from, width, height, 16); break;
    }
}

void IN_THIS_ISA(lw_move)(const lw_area *to, const lw_area *from, int64_t width, int64_t height,
                          int item_size)
{
    const int64_t bytes = width * item_size;
    if (to->stride == item_size && from->stride == item_size && width > 1 &&
        (bytes >= LINE || !repeats_one_row(*to, *from, width, height, item_size)))
        copy_rows(*to, *from, bytes, height);
    else
        rearrange(to, from, width, height, item_size);
}

void IN_THIS_ISA(lw_stream)(char *to, const char *from, size_t size)
{
    size_t done = -(uintptr_t)to % LINE;
    done = done < size ? done : size;
    if (done)
        memcpy(to, from, done);
    for (; done + LINE <= size; done += LINE) {
        UNROLLED
        for (size_t i = done; i < done + LINE; i += sizeof(vf))
            stream(to + i, from + i, sizeof(vf));
    }
    if (done < size)
        memcpy(to + done, from + done, size - done);
}

void IN_THIS_ISA(lw_stream_through)(lw_kernel kernel, char *out, const void *const *in,
                                    size_t count, lw_mode mode, lw_sizes sizes)
{
    _Alignas(LINE) char buffer[BLOCK * 16];
    const size_t whole = sizeof buffer / sizes.out, gap = -(uintptr_t)out % LINE / sizes.out;
    for (size_t done = 0, some = gap ? gap : whole; done < count; done += some, some = whole) {
        const void *from[LW_MAX_ARITY];
        some = some < count - done ? some : count - done;
        for (int a = 0; a < sizes.arity; a++)
            from[a] = (const char *)in[a] + place_in(mode, a, done) * sizes.in[a];
        kernel(buffer, from, some, mode & ~(lw_mode)LW_STREAMING);
        IN_THIS_ISA(lw_stream)(out + done * sizes.out, buffer, some * sizes.out);
    }
}

/* In whole lines: a load that met two overlapping stores would wait for both to reach the cache. */
INLINE void spread_as(void *pattern, const void *item, int size)
{
    fill_row(pattern, item, lw_ceiling_of((int64_t)LW_PATTERN * size, LINE) * LINE / size, size);
}

void IN_THIS_ISA(lw_spread)(void *pattern, const void *item, int item_size)
{
    switch (item_size) {
    case 1: spread_as(pattern, item, 1); break;
    case 2: spread_as(pattern, item, 2); break;
    case 4: spread_as(pattern, item, 4); break;
    case 8: spread_as(pattern, item, 8); break;
    default: spread_as(pattern, item, 16); break;
    }
}
