/* Calls any entry point by name, with its arguments in an array. */
#ifndef TESTS_ENTRIES_H
#define TESTS_ENTRIES_H

#include "aclnnop/aclnn_ops_math.h"

typedef union {
    void *tensor, *list, *scalar, *array, *mask, *string;
    double number;
    int64_t integer;
} argument;

enum { MOST_PARAMETERS = 40 };

typedef struct {
    const char *name; /* without "aclnn" */
    aclnnStatus (*prepare)(const argument *arguments, uint64_t *size, aclOpExecutor **executor);
    aclnnStatus (*launch)(void *workspace, uint64_t size, aclOpExecutor *executor,
                          aclrtStream stream);

    /* The row's own words. */
    const char *file, *rule, *in, *out, *options;
    int count;
    const char *names[MOST_PARAMETERS], *roles[MOST_PARAMETERS];

} entry;

/* Whether a list such as "A | B" has the word. */
bool has_word(const char *list, const char *word);

extern const entry ENTRIES[];
extern const size_t ENTRY_COUNT;

/* Whether reference.c or functions.c knows its result. python/tests/test_entries.py has the others'. */
bool has_reference(const entry *e);

const entry *entry_named(const char *name); /* or NULL */

/* Both phases; the first status that is not zero. */
aclnnStatus call_entry(const entry *e, const argument *arguments, aclrtStream stream);

#endif
