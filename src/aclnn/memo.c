#include "aclnn/memo.h"

#include <pthread.h>
#include <string.h>

#include "aclnn/seeds.h"

/* A hash picks a set of two memos, and a new key takes the one that was used earlier. */
enum { SET_BITS = 6, WAYS = 2, MOST_PORTS = 64, NO_TENSOR = UINT16_MAX };

/* Calls with long lists have one set to themselves, since each holds up to a few megabytes. */
enum {
    SETS = 1 << SET_BITS,
    LONG_KEY_WORDS = 16 * LW_MOST_TENSORS_KEPT,
    LONG_PORTS = 4 * LW_MOST_TENSORS_KEPT,
    SLOT_BITS = 11
};
_Static_assert(LW_MOST_TENSORS_KEPT < 1 << SLOT_BITS, "a search ends at a free slot");

struct lw_long_key {
    uint16_t slots[1 << SLOT_BITS]; /* a hash table of the tensors' places, or NO_TENSOR */
    const aclTensor *tensors[LW_MOST_TENSORS_KEPT];
    uint64_t words[];
};

/* Whoever takes the executor from the state LW_RELEASED owns the rest too. */
typedef struct {
    aclOpExecutor executor;
    _Atomic uint64_t hash;          /* lets a search pass a memo by without taking it */
    atomic_bool is_latest;          /* it was used after the others of its set */
    int length;                     /* of the key; 0 if it holds nothing */
    uint16_t tensor_of[MOST_PORTS]; /* each port's place among the key's tensors */
    uint64_t words[LW_KEY_WORDS];
} memo;

static memo memos[SETS + 1][WAYS];
static uint16_t long_tensor_of[WAYS][LONG_PORTS];
static uint64_t long_words[WAYS][LONG_KEY_WORDS];

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15U;

static uint16_t *places_in(memo *m, const lw_key *key)
{
    return key->heap ? long_tensor_of[m - memos[SETS]] : m->tensor_of;
}

static uint64_t *words_in(memo *m, const lw_key *key)
{
    return key->heap ? long_words[m - memos[SETS]] : m->words;
}

static bool add_word(lw_key *key, uint64_t word)
{
    if (key->length == key->most_words)
        return false;
    key->words[key->length++] = word;
    return true;
}

static bool add_bytes(lw_key *key, const void *bytes, uint64_t size)
{
    const uint64_t words = (size + 7) / 8;
    if (!add_word(key, size) || words > (uint64_t)(key->most_words - key->length))
        return false;
    if (words) {
        key->words[key->length + (int)words - 1] = 0;
        memcpy(&key->words[key->length], bytes, size);
    }
    key->length += (int)words;
    return true;
}

/* The slot that has the tensor's place, or the free one for it. */
static uint16_t *slot_of(const lw_key *key, const aclTensor *t)
{
    uint16_t *slots = key->heap->slots;
    size_t at = (size_t)((uintptr_t)t * GOLDEN_RATIO >> (64 - SLOT_BITS));
    while (slots[at] != NO_TENSOR && key->tensors[slots[at]] != t)
        at = (at + 1) % (1 << SLOT_BITS);
    return &slots[at];
}

static int place_of(const lw_key *key, const aclTensor *t)
{
    if (key->heap) {
        const int found = *slot_of(key, t);
        return found == NO_TENSOR ? key->tensor_count : found;
    }
    int place = 0;
    while (place < key->tensor_count && key->tensors[place] != t)
        place++;
    return place;
}

/* A handle that comes twice is one value, so the key says which handles are the same. */
static bool add_tensor(lw_key *key, const aclTensor *t)
{
    if (!t || t->flaw == LW_DESTROYED)
        return false;
    const int place = place_of(key, t);
    if (place < key->tensor_count)
        return add_word(key, (uint64_t)place);
    if (place == key->most_tensors ||
        4 + 2 * t->rank + t->storage_rank > (uint64_t)(key->most_words - key->length))
        return false;
    if (key->heap)
        *slot_of(key, t) = (uint16_t)place;
    key->tensors[key->tensor_count++] = t;
    uint64_t *word = &key->words[key->length];
    *word++ = (uint64_t)place;
    *word++ = (uint64_t)(uint32_t)t->acl_type << 32 | (uint32_t)t->format;
    *word++ = t->rank << 32 | t->storage_rank;
    *word++ = (uint64_t)t->offset;
    for (uint64_t axis = 0; axis < t->rank; axis++) {
        *word++ = (uint64_t)t->dims[axis];
        *word++ = (uint64_t)t->strides[axis];
    }
    for (uint64_t axis = 0; axis < t->storage_rank; axis++)
        *word++ = (uint64_t)t->storage_dims[axis];
    key->length = (int)(word - key->words);
    return true;
}

static bool add_list(lw_key *key, const aclTensorList *list)
{
    uint64_t count = 0;
    const aclTensor *const *members = lw_items_of(list, &count);
    bool fits = add_word(key, count);
    for (uint64_t k = 0; fits && k < count; k++)
        fits = add_tensor(key, members[k]);
    return fits;
}

static bool add_array(lw_key *key, const void *array, size_t item_size)
{
    uint64_t count = 0;
    const void *items = lw_items_of(array, &count);
    return add_bytes(key, items, count * item_size);
}

/* A call with a kind of argument that is not here is never remembered. */
static bool add_argument(lw_key *key, unsigned role, lw_argument a)
{
    if (role & LW_BY_VALUE)
        return add_word(key, (uint64_t)a.integer); /* or the bits of a number */
    if (role & LW_TENSOR_LIST)
        return add_list(key, a.list);
    if (role & (LW_TENSOR | LW_UNUSED))
        return add_tensor(key, a.tensor);
    if (role & LW_SCALAR_HANDLE)
        return add_word(key, (uint64_t)a.scalar->acl_type) &&
               add_bytes(key, a.scalar->value, sizeof a.scalar->value);
    if (role & LW_ARRAY)
        return add_array(key, a.array, sizeof(int64_t));
    if (role & LW_OUTPUT_MASK)
        return add_array(key, a.mask, sizeof(bool));
    return role & LW_STRING && add_bytes(key, a.string, strlen(a.string));
}

/* Threads that make the same call hash it differently, so that they do not contend for one memo. */
static uint64_t hash_of(const lw_key *key)
{
    uint64_t hash = (uint64_t)pthread_self() * GOLDEN_RATIO;
    for (int i = 0; i < key->length; i++)
        hash = (hash << 7 | hash >> 57) + key->words[i] * GOLDEN_RATIO;
    return (hash ^ hash >> 32) * GOLDEN_RATIO;
}

static bool make_room(const lw_entry *entry, const lw_argument *arguments, lw_key *key)
{
    enum { MOST_SHORT_MEMBERS = 8, WORDS_FOR_A_MEMBER = LONG_KEY_WORDS / LW_MOST_TENSORS_KEPT };
    key->heap = NULL;
    key->words = key->few_words;
    key->tensors = key->few_tensors;
    key->most_words = LW_KEY_WORDS;
    key->most_tensors = LW_KEY_TENSORS;
    uint64_t members = 0;
    for (int i = 0; i < entry->count; i++) {
        uint64_t count = 0;
        if (entry->parameters[i].role & LW_TENSOR_LIST)
            lw_items_of(arguments[i].list, &count);
        members += count;
    }
    if (members <= MOST_SHORT_MEMBERS)
        return true;
    const uint64_t words = LW_KEY_WORDS + members * WORDS_FOR_A_MEMBER;
    key->heap =
        words > LONG_KEY_WORDS ? NULL : malloc(sizeof *key->heap + words * sizeof *key->words);
    if (!key->heap)
        return false;
    memset(key->heap->slots, 0xff, sizeof key->heap->slots);
    key->words = key->heap->words;
    key->tensors = key->heap->tensors;
    key->most_words = (int)words;
    key->most_tensors = LW_MOST_TENSORS_KEPT;
    return true;
}

bool lw_make_key(const lw_entry *entry, const lw_argument *arguments, lw_key *key)
{
    _Static_assert(LW_MAX_PARAMETERS <= 64, "a bit for each");
    if (!make_room(entry, arguments, key))
        return false;
    uint64_t nulls = 0;
    key->length = 3;
    key->tensor_count = 0;
    for (int i = 0; i < entry->count; i++) {
        const unsigned role = entry->parameters[i].role;
        if (!(role & LW_BY_VALUE) && !arguments[i].pointer)
            nulls |= (uint64_t)1 << i;
        else if (!add_argument(key, role, arguments[i]))
            return false;
    }
    key->words[0] = (uintptr_t)entry;
    key->words[1] = nulls;
    key->words[2] = lw_mode_changes();
    key->hash = hash_of(key);
    return true;
}

static memo *set_of(const lw_key *key)
{
    return memos[key->heap ? SETS : key->hash >> (64 - SET_BITS)];
}

static bool take(memo *set, memo *m)
{
    if (!atomic_compare_exchange_strong(&m->executor.state, &(lw_state){LW_RELEASED}, LW_RECORDING))
        return false;
    for (memo *other = set; other < set + WAYS; other++)
        atomic_store_explicit(&other->is_latest, other == m, memory_order_relaxed);
    return true;
}

static bool holds(memo *m, const lw_key *key)
{
    return m->length == key->length &&
           !memcmp(words_in(m, key), key->words, (size_t)key->length * sizeof *key->words);
}

aclOpExecutor *lw_recall(const lw_key *key)
{
    memo *set = set_of(key);
    for (memo *m = set; m < set + WAYS; m++) {
        if (atomic_load_explicit(&m->hash, memory_order_relaxed) != key->hash || !take(set, m))
            continue;
        aclOpExecutor *e = &m->executor;
        if (!holds(m, key)) {
            lw_set_state(e, LW_RELEASED);
            continue;
        }
        const uint16_t *places = places_in(m, key);
        for (int i = 0; i < e->ports.count; i++) {
            if (places[i] == NO_TENSOR)
                continue;
            e->ports.at[i].handle = (aclTensor *)key->tensors[places[i]];
            e->ports.at[i].data = e->ports.at[i].handle->data;
        }
        lw_begin_again(e);
        return e;
    }
    return NULL;
}

aclnnStatus lw_begin_to_remember(const lw_key *key, const char *where, aclOpExecutor **created)
{
    memo *set = set_of(key);
    memo *m = &set[atomic_load_explicit(&set->is_latest, memory_order_relaxed)];
    if (!take(set, m))
        return lw_begin(where, created);
    m->length = 0;
    m->executor.keeps_room = key->heap;
    *created = &m->executor;
    lw_begin_taken(*created, where, 0);
    return ACLNN_SUCCESS;
}

void lw_remember(const lw_key *key, aclOpExecutor *e)
{
    memo *set = set_of(key), *m = &set[e != &set->executor];
    if (e != &m->executor || !lw_can_begin_again(e) ||
        e->ports.count > (key->heap ? LONG_PORTS : MOST_PORTS))
        return;
    for (int i = 0; i < e->ports.count; i++) {
        const aclTensor *handle = e->ports.at[i].handle;
        const int place = handle ? place_of(key, handle) : NO_TENSOR;
        if (place == key->tensor_count) /* the recipe made it */
            return;
        places_in(m, key)[i] = (uint16_t)place;
    }
    m->length = key->length;
    memcpy(words_in(m, key), key->words, (size_t)key->length * sizeof *key->words);
    atomic_store_explicit(&m->hash, key->hash, memory_order_relaxed);
}
