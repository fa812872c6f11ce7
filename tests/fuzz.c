/* Reads its input as a sequence of API calls, with odd shapes, strides, offsets and dtypes. A tensor
 * gets exactly the memory that its view spans, or a place in another's, or none if that would be
 * too much. Every refusal must leave a message, and some calls are mended as theirs advise. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "acl/acl.h"
#include "lanewise/lanewise.h"
#include "runtime/acl_dtype.h"
#include "support/along.h"
#include "support/entries.h"
#include "support/isas.h"
#include "support/operations.h"
#include "support/views.h"

enum {
    SLOTS = 8,
    MOST_BUFFERS = 256,
    MOST_BYTES = 1 << 17,
    MOST_RANK = 18,
    MOST_CALLS = 200,
    MOST_MENDS = 15
};

static struct state {
    const uint8_t *next, *end;
    aclTensor *tensors[SLOTS];
    aclScalar *scalars[SLOTS];
    aclOpExecutor *executors[SLOTS];
    bool repeatable[SLOTS];
    aclrtStream streams[2];
    aclrtEvent event;
    struct buffer {
        char *data;
        int64_t size;
    } buffers[MOST_BUFFERS];
    int buffer_count, list_count;
    aclTensorList *lists[MOST_CALLS];
    int mended_count;
    aclTensor *mended[MOST_BUFFERS];
    int64_t dims[MOST_RANK];
    uint64_t rank;
    aclDataType type;
} s;
static bool checking;

static unsigned byte(void) { return s.next < s.end ? *s.next++ : 0; }

static int64_t odd_number(void)
{
    static const int64_t EDGES[] = {
        INT64_MIN,        INT64_MAX,        -((int64_t)1 << 32), (int64_t)1 << 31,
        (int64_t)1 << 32, (int64_t)1 << 59, (int64_t)1 << 62,    4097};
    const unsigned b = byte();
    return b < 160   ? b % 8
           : b < 224 ? (int64_t)byte() + 1
           : b < 248 ? 223 - (int64_t)b
                     : EDGES[b - 248];
}

static aclDataType any_dtype(void)
{
    const unsigned b = byte();
    return s.type = b < 128   ? s.type
                    : b < 240 ? FORMATS[b % TYPES].acl
                              : (aclDataType)((int)byte() % 48 - 2);
}

static int checked(int status)
{
    if (status && !aclGetRecentErrMsg())
        abort();
    return status;
}

/* Device memory in check mode. Otherwise malloc's, which has no spare bytes at its end. */
static struct buffer *new_buffer(int64_t size)
{
    char *contents = malloc((size_t)size);
    generator g = {byte()};
    if (!contents || s.buffer_count == MOST_BUFFERS) {
        free(contents);
        return NULL;
    }
    for (int64_t i = 0; i < size; i++)
        contents[i] =
            (char)(i < 1024 ? random_bits(&g) >> (g.state & 62) : (uint64_t)contents[i - 1021]);
    struct buffer *b = &s.buffers[s.buffer_count++];
    *b = (struct buffer){contents, size};
    if (checking) {
        if (aclrtMalloc((void **)&b->data, (size_t)size, ACL_MEM_MALLOC_HUGE_FIRST) ||
            aclrtMemcpy(b->data, (size_t)size, contents, (size_t)(size - (byte() == 255)),
                        ACL_MEMCPY_HOST_TO_DEVICE))
            abort();
        free(contents);
    }
    return b;
}

static __int128 bounded(__int128 x)
{
    const __int128 limit = (__int128)1 << 62;
    return x > limit ? limit : x < -limit ? -limit : x;
}

/* An address from which elements `low` up to `high` can be reached, or NULL. */
static char *memory_for(__int128 low, __int128 high, int64_t size)
{
    if (low < -MOST_BYTES || high > MOST_BYTES || (high - low) * size > MOST_BYTES || high <= low ||
        !size)
        return NULL;
    const int64_t span = (int64_t)(high - low) * size, shift = byte() % 4 ? 0 : byte();
    const struct buffer *b =
        s.buffer_count && byte() % 3 == 0 ? &s.buffers[byte() % s.buffer_count] : NULL;
    if (!b || b->size < span + shift)
        b = new_buffer(span + shift);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the start may be outside the buffer
    return b ? (char *)((uintptr_t)b->data + (uintptr_t)(shift - (int64_t)low * size)) : NULL;
}

static void describe_tensor(aclTensor **tensor)
{
    const unsigned how = byte();
    if (how & 1) {
        s.rank = byte() % (byte() < 240 ? 4 : MOST_RANK + 1);
        for (uint64_t axis = 0; axis < s.rank; axis++)
            s.dims[axis] = odd_number();
    }
    const uint64_t skipped = how & 2 && s.rank ? byte() % s.rank : 0, rank = s.rank - skipped;
    const aclDataType type = any_dtype();
    const aclFormat format = byte() < 232 ? ACL_FORMAT_ND : (aclFormat)((int)byte() % 56 - 1);
    int64_t dims[MOST_RANK], strides[MOST_RANK], storage[4] = {1, 1, 1, 1},
                                                 offset = how & 4 ? odd_number() : 0;
    __int128 count = 1, low = 0, high = 1;
    for (uint64_t i = 0; i < rank; i++) {
        const uint64_t axis = how & 8 ? i : rank - 1 - i;
        dims[axis] = how & 2 && byte() & 1 ? 1 : s.dims[skipped + axis];
        const int64_t step = how & 16 ? odd_number() : 1;
        strides[axis] = how & 32 ? step : (int64_t)bounded(bounded(high - low) * step);
        const __int128 span = bounded(strides[axis] * ((__int128)dims[axis] - 1));
        *(span < 0 ? &low : &high) += span;
        count = bounded(count * dims[axis]);
    }
    if (how & 64)
        offset = (int64_t)bounded(offset - low);
    storage[0] = how & 128 ? odd_number() : (int64_t)bounded(offset + high);
    /* A blocked format is taken as dense, and as large as its storage. */
    const bool plain = format == ACL_FORMAT_ND;
    high = !plain && count > high ? count : high;
    high = !plain && storage[0] > high ? storage[0] : high;
    /* With strides of 0, a few bytes could keep a reduction busy for years. */
    char *data = count > MOST_BYTES
                     ? NULL
                     : memory_for(offset + low, offset + high, (int64_t)aclDataTypeSize(type));
    const uint64_t storage_rank = byte() & 1 ? 4 : 1;
    if (*tensor && rank && byte() < 32) {
        if (!checked(aclInitTensor(*tensor, dims, rank, type, strides, offset, format, storage,
                                   storage_rank, data)))
            aclSetRawTensorAddr(*tensor, data);
        /* An executor would follow the new address with its old view. */
        for (int i = 0; i < SLOTS; i++)
            if (s.executors[i] && !aclDestroyAclOpExecutor(s.executors[i]))
                s.executors[i] = NULL;
        return;
    }
    for (int i = 0; *tensor && i < SLOTS;
         i++) /* only a repeatable one may outlive its handles and then be made so */
        if (s.executors[i] && !s.repeatable[i])
            s.repeatable[i] = !aclSetAclOpExecutorRepeatable(s.executors[i]);
    aclDestroyTensor(*tensor);
    *tensor =
        aclCreateTensor(dims, rank, type, strides, offset, format, storage, storage_rank, data);
}

static aclrtStream any_stream(void) { return byte() & 1 ? s.streams[byte() & 1] : NULL; }

static void launch(int slot)
{
    if (s.executors[slot])
        checked(lwRun(NULL, 0, s.executors[slot], any_stream()));
    if (!s.repeatable[slot])
        s.executors[slot] = NULL;
}

static void keep(aclOpExecutor *e)
{
    const int slot = (int)(byte() % SLOTS);
    if (s.executors[slot])
        aclDestroyAclOpExecutor(s.executors[slot]);
    s.executors[slot] = e;
    s.repeatable[slot] = byte() > 200 && !aclSetAclOpExecutorRepeatable(e);
    if (byte() < 200)
        launch(slot);
}

static aclIntArray *any_array(void)
{
    int64_t items[MOST_RANK];
    const unsigned how = byte(), count = byte() % (how < 160 ? 3 : how < 240 ? 7 : MOST_RANK + 1);
    for (unsigned i = 0; i < count; i++)
        items[i] = how & 4 ? byte() % 3 : how & 1 ? odd_number() : (int64_t)i - count;
    if (how & 2 && count <= s.rank) /* a normalizedShape */
        memcpy(items, s.dims + s.rank - count, count * sizeof *items);
    return how == 255 ? NULL : aclCreateIntArray(items, count);
}

static aclBoolArray *any_mask(void)
{
    const unsigned bits = byte();
    const bool items[] = {bits & 1, bits & 2, bits & 4, bits & 8};
    return bits == 255 ? NULL : aclCreateBoolArray(items, bits < 224 ? 3 : bits % 5);
}

/* A list owns its members, so they are new. It lasts as long as any executor might. */
static aclTensorList *any_list(void)
{
    aclTensor *members[5] = {NULL};
    const unsigned count = byte() % (COUNT(members) + 1);
    if (s.list_count == MOST_CALLS)
        return NULL;
    for (unsigned i = 0; i < count; i++)
        if (byte() < 250)
            describe_tensor(&members[i]);
    return s.lists[s.list_count++] = aclCreateTensorList((const aclTensor **)members, count);
}

static argument any_argument(const char *role)
{
    static char *const STRINGS[] = {"none", "tanh", "", NULL};
    if (has_word(role, "LW_NUMBER"))
        return (argument){.number = byte() == 255 ? __builtin_nan("") : (double)odd_number() / 4};
    if (has_word(role, "LW_NAMES_DTYPE") && byte() < 224)
        return (argument){.integer = any_dtype()};
    if (has_word(role, "LW_WHOLE"))
        return (argument){.integer = odd_number()};
    if (has_word(role, "LW_ARRAY"))
        return (argument){.array = any_array()};
    if (has_word(role, "LW_TENSOR_LIST"))
        return (argument){.list = any_list()};
    if (has_word(role, "LW_OUTPUT_MASK"))
        return (argument){.mask = any_mask()};
    if (has_word(role, "LW_STRING"))
        return (argument){.string = STRINGS[byte() % COUNT(STRINGS)]};
    if (has_word(role, "LW_OPTIONAL") && byte() & 1)
        return (argument){NULL};
    if (has_word(role, "LW_SCALAR_HANDLE"))
        return (argument){.scalar = s.scalars[byte() % SLOTS]};
    return (argument){.tensor = s.tensors[byte() % SLOTS]};
}

static void destroy_argument(const char *role, argument a)
{
    if (has_word(role, "LW_ARRAY"))
        aclDestroyIntArray(a.array);
    if (has_word(role, "LW_OUTPUT_MASK"))
        aclDestroyBoolArray(a.mask);
}

typedef struct {
    int64_t dims[MOST_RANK];
    uint64_t rank;
    aclDataType type;
    aclFormat format;
} description;

static description description_of(const aclTensor *t)
{
    description d = {.format = ACL_FORMAT_ND};
    int64_t *dims = NULL;
    if (aclGetViewShape(t, &dims, &d.rank) || aclGetDataType(t, &d.type))
        abort();
    memcpy(d.dims, dims, d.rank * sizeof *dims);
    free(dims);
    return d;
}

/* Changes the description to the first thing that is accepted, in the rest of a message that begins
 * with a tensor's name. */
static void heed(const char *complaint, description *d)
{
    const char *accepted = strstr(complaint, "accepted: "),
               *result = strstr(complaint, "result has shape ");
    char *at = (char *)(result     ? result + strlen("result has shape ")
                        : accepted ? accepted + strlen("accepted: ")
                                   : "");
    if (*at == '[') {
        for (d->rank = 0; *at && *at != ']' && at[1] != ']' && d->rank < MOST_RANK;)
            d->dims[d->rank++] = strtoll(at + 1, &at, 10);
    } else if (strstr(complaint, "has rank")) {
        d->rank = strtoull(at, NULL, 10) % MOST_RANK;
        for (uint64_t axis = 0; axis < d->rank; axis++)
            d->dims[axis] = 1 + byte() % 6;
    } else if (strstr(complaint, "has dtype")) {
        for (unsigned i = 0, first = byte(); i < TYPES; i++)
            if (strstr(at, lw_acl_dtype_text(FORMATS[(first + i) % TYPES].acl).text))
                d->type = FORMATS[(first + i) % TYPES].acl;
    } else if (strstr(complaint, "has format")) {
        d->format = strstr(at, "NCDHW")  ? ACL_FORMAT_NCDHW
                    : strstr(at, "NCHW") ? ACL_FORMAT_NCHW
                                         : ACL_FORMAT_NCL;
    }
}

/* Dense, in row-major or column-major order. Some hold only small numbers, which serve as indices. */
static aclTensor *tensor_like(const description *d)
{
    int64_t strides[MOST_RANK];
    __int128 count = 1;
    const unsigned how = byte();
    for (uint64_t i = 0; i < d->rank; i++) {
        const uint64_t axis = how & 1 ? i : d->rank - 1 - i;
        strides[axis] = (int64_t)count;
        count = bounded(count * d->dims[axis]);
    }
    const int64_t size = (int64_t)aclDataTypeSize(d->type);
    const struct buffer *b =
        count > 0 && size && count * size <= MOST_BYTES ? new_buffer((int64_t)count * size) : NULL;
    for (int64_t i = 0; b && !checking && how & 6 && i < b->size; i++)
        b->data[i] = (char)(i % size ? 0 : b->data[i] & how >> 6);
    return aclCreateTensor(d->dims, d->rank, d->type, strides, 0, d->format,
                           &(int64_t){(int64_t)count}, 1, b ? b->data : NULL);
}

/* Few calls drawn at random have shapes and dtypes that agree. This replaces the tensor that a refusal
 * names, or else draws its argument again. */
static void mend(const entry *row, argument *arguments, const char *message)
{
    const char *complaint = strstr(message, "GetWorkspaceSize: ");
    complaint = complaint ? complaint + strlen("GetWorkspaceSize: ") : message;
    for (int i = 0; i < row->count; i++) {
        const char *role = row->roles[i];
        const size_t length = strlen(row->names[i]);
        if (strncmp(complaint, row->names[i], length) != 0 || isalnum(complaint[length]))
            continue;
        const bool is_tensor = (has_word(role, "LW_READ") || has_word(role, "LW_WRITTEN")) &&
                               !has_word(role, "LW_TENSOR_LIST") && arguments[i].tensor;
        if (is_tensor && s.mended_count < MOST_BUFFERS) {
            description d = description_of(arguments[i].tensor);
            heed(complaint, &d);
            arguments[i].tensor = s.mended[s.mended_count++] = tensor_like(&d);
        } else {
            destroy_argument(role, arguments[i]);
            arguments[i] = any_argument(role);
        }
    }
}

static void call_entry_point(void)
{
    const unsigned low = byte(), high = byte();
    const entry *row = &ENTRIES[(high << 8 | low) % ENTRY_COUNT];
    argument arguments[MOST_PARAMETERS] = {{NULL}};
    for (int i = 0; i < row->count; i++)
        arguments[i] = any_argument(row->roles[i]);
    aclOpExecutor *e = NULL;
    bool refused = true;
    for (unsigned mends = byte() % (MOST_MENDS + 1);; mends--) {
        refused = row->prepare(arguments, &(uint64_t){0}, &e);
        const char *message = aclGetRecentErrMsg();
        if (refused && !message)
            abort();
        if (!refused || !mends)
            break;
        mend(row, arguments, message);
    }
    for (int i = 0; i < row->count; i++)
        destroy_argument(row->roles[i], arguments[i]);
    if (!refused)
        keep(e);
}

/* The calls of L0 that take axes or shapes. */
static lwValue shaping_call(const lwValue *x)
{
    int64_t dims[4];
    const uint64_t rank = byte() % (COUNT(dims) + 1);
    for (uint64_t axis = 0; axis < COUNT(dims); axis++)
        dims[axis] = byte() % 8;
    const int64_t axis = (int64_t)(byte() % 6) - 3, number = odd_number();
    const bool flag = byte() & 1;
    switch (byte() % 19) {
    case 0: return lwReshape(x[0], flag ? dims : s.dims, flag ? rank : s.rank);
    case 1: return lwExpand(x[0], dims, rank);
    case 2: return lwPermute(x[0], (lwAxes){(int32_t)rank, {dims[0], dims[1], dims[2], dims[3]}});
    case 3: return lwSlice(x[0], axis, dims[0], dims[1], number);
    case 4: return lwSort(x[0], axis, flag).values;
    case 5: return lwTopK(x[0], number, axis, flag).indices;
    case 6: return lwSearchSorted(x[0], x[1], flag);
    case 7: return lwUniform(x[0], x[1], x[2], x[3], dims, rank, any_dtype());
    case 8: return lwNormal(x[0], x[1], x[2], x[3], dims, rank, any_dtype());
    case 9: return (flag ? lwTake : lwGather)(x[0], axis, lwCast(x[1], ACL_INT64));
    case 10: return lwIndex(x[0].executor, dims, rank);
    case 11: return lwMatmul(x[0], x[1]);
    case 12: return lwConcat(x[0].executor, x, rank, axis);
    case 13: return lwRoll(x[0], axis, number);
    case 14: return lwPad(x[0], axis, dims[0] - 2, dims[1] - 2, x[1]);
    case 15: return lwUnfold(x[0], axis, dims[0], number, dims[1]);
    default: return ALONGS[byte() % ALONG_COUNT].apply(x[0], lwAxis(axis), flag, (double)number);
    }
}

static void record_chain(void)
{
    aclOpExecutor *e = lwBegin();
    lwValue values[32] = {lwContiguous(e, s.tensors[byte() % SLOTS])};
    const unsigned length = 1 + byte() % COUNT(values);
    for (unsigned count = 1; count < length; count++) {
        lwValue x[4];
        for (int a = 0; a < 4; a++)
            x[a] = values[count - 1 - byte() % count];
        switch (byte() % 10) {
        case 0: values[count] = lwContiguous(e, s.tensors[byte() % SLOTS]); break;
        case 1:
            values[count] =
                byte() & 1 ? lwInt(e, odd_number()) : lwScalar(e, s.scalars[byte() % SLOTS]);
            break;
        case 2: values[count] = lwCast(x[0], any_dtype()); break;
        case 3: lwViewCopy(values[count] = x[0], s.tensors[byte() % SLOTS]); break;
        case 4:
        case 5: values[count] = shaping_call(x); break;
        default: values[count] = OPERATIONS[byte() % COUNT(OPERATIONS)].apply(x); break;
        }
    }
    const aclTensor *out = s.tensors[byte() % SLOTS];
    aclDataType type = ACL_FLOAT;
    aclGetDataType(out, &type);
    lwViewCopy(lwCast(values[length - 1], type), out);
    if (!checked(lwFinish(e, &(uint64_t){0}, &e)))
        keep(e);
}

static void use_runtime(void)
{
    const struct buffer *a = &s.buffers[byte() % MOST_BUFFERS % (s.buffer_count + !s.buffer_count)],
                        *b = s.buffers;
    const size_t size = (size_t)(a->size < b->size ? a->size : b->size) >> byte() % 4,
                 height = 1 + byte() % 4;
    switch (byte() % 8) {
    case 0:
        checked(aclrtMemcpyAsync(a->data, size, b->data, size, (aclrtMemcpyKind)(byte() % 8),
                                 any_stream()));
        break;
    case 1:
        checked(aclrtMemcpy2d(b->data, size / height, a->data, size / height, size / height / 2,
                              height, ACL_MEMCPY_DEVICE_TO_DEVICE));
        break;
    case 2: checked(aclrtMemsetAsync(a->data, size, (int32_t)byte(), size, any_stream())); break;
    case 3: checked(aclrtRecordEvent(s.event, any_stream())); break;
    case 4: checked(aclrtStreamWaitEvent(any_stream(), s.event)); break;
    case 5:
        use_isa((int)byte() % isa_count());
        checked(lwSetThreads((int32_t)byte() % 4));
        break;
    default: checked(aclrtSynchronizeStreamWithTimeout(any_stream(), (int32_t)byte() - 2)); break;
    }
}

static void make_scalar(aclScalar **scalar)
{
    _Alignas(16) int64_t value[2] = {odd_number(), odd_number()};
    aclDestroyScalar(*scalar);
    *scalar = aclCreateScalar(value, any_dtype());
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    s = (struct state){.next = data, .end = data + size};
    checking = getenv("LANEWISE_CHECK");
    if (aclrtSetDevice(0) || aclrtCreateStream(&s.streams[0]) || aclrtCreateStream(&s.streams[1]) ||
        aclrtCreateEvent(&s.event))
        abort();
    use_widest_isa();
    for (int i = 0; i < SLOTS; i++) {
        describe_tensor(&s.tensors[i]);
        make_scalar(&s.scalars[i]);
    }
    for (int calls = 0; s.next < s.end && calls < MOST_CALLS; calls++) {
        aclGetRecentErrMsg();
        const unsigned call = byte() % 16, slot = byte() % SLOTS;
        if (call < 7)
            call_entry_point();
        else if (call < 10)
            record_chain();
        else if (call < 13)
            describe_tensor(&s.tensors[slot]);
        else if (call == 13)
            make_scalar(&s.scalars[slot]);
        else if (call == 14)
            launch((int)slot);
        else
            use_runtime();
    }
    int status = aclrtSynchronizeDevice() || aclrtDestroyEvent(s.event) ||
                 aclrtDestroyStream(s.streams[0]) || aclrtDestroyStream(s.streams[1]);
    for (int i = 0; i < SLOTS; i++)
        status |= (s.executors[i] && aclDestroyAclOpExecutor(s.executors[i])) ||
                  aclDestroyTensor(s.tensors[i]) || aclDestroyScalar(s.scalars[i]);
    for (int i = 0; i < s.mended_count; i++)
        status |= aclDestroyTensor(s.mended[i]);
    for (int i = 0; i < s.list_count; i++)
        status |= aclDestroyTensorList(s.lists[i]);
    for (int i = 0; i < s.buffer_count; i++)
        status |= checking ? aclrtFree(s.buffers[i].data) : (free(s.buffers[i].data), 0);
    if (status || aclrtResetDevice(0))
        abort();
    return 0;
}

#ifndef HAS_LIBFUZZER
int main(void)
{
    if (getenv("LANEWISE_CHECK")) /* the findings; a sanitizer writes to the descriptor */
        stderr = fopen("/dev/null", "w");
    for (uint64_t seed = 0; seed < 4000; seed++) {
        generator g = {seed << 32};
        uint8_t data[1024];
        for (size_t i = 0; i < sizeof data; i++) /* small bytes make more calls valid */
            data[i] = (uint8_t)(random_bits(&g) >>
                                (56 + (i < 150 || seed % 2 ? random_below(&g, 8) : 0)));
        LLVMFuzzerTestOneInput(data, sizeof data);
    }
    return 0;
}
#endif
