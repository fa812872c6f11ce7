/* A program makes the same calls over and over, at other addresses. So a spent executor keeps its plans
 * under a key, and a later phase one with that key only puts its own tensors in the ports. */
#ifndef LW_ACLNN_MEMO_H
#define LW_ACLNN_MEMO_H

#include "aclnn/entry.h"

enum { LW_KEY_WORDS = 160, LW_KEY_TENSORS = 16 }; /* unless the call has long lists */

/* All that phase one may depend on: the entry, its arguments but for the tensors' addresses, and the mode
 * of the random entries. */
typedef struct lw_key {
    uint64_t hash;
    int length, tensor_count, most_words, most_tensors;
    uint64_t *words;
    const aclTensor **tensors; /* the distinct handles, as they first come */
    struct lw_long_key
        *heap; /* has those two if the lists are long; else NULL, and they are here: */
    uint64_t few_words[LW_KEY_WORDS];
    const aclTensor *few_tensors[LW_KEY_TENSORS];
} lw_key;

/* False if the call is too large to be remembered. Either way, the caller frees the key's `heap`. */
bool lw_make_key(const lw_entry *entry, const lw_argument *arguments, lw_key *key);

/* An executor that only needs handing over, or NULL. */
aclOpExecutor *lw_recall(const lw_key *key);

/* Stands in for lw_begin. Once lw_finish has succeeded, lw_remember files the executor under the key. */
aclnnStatus lw_begin_to_remember(const lw_key *key, const char *where, aclOpExecutor **created);
void lw_remember(const lw_key *key, aclOpExecutor *e);

#endif
