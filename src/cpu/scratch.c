#include "cpu/scratch.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_key_t scratch_key;
static bool have_scratch_key;

__attribute__((constructor)) static void create_scratch_key(void)
{
    have_scratch_key = !pthread_key_create(&scratch_key, free);
}

/* The memory's first line holds its size. */
char *lw_scratch(size_t size)
{
    size_t *kept = have_scratch_key ? pthread_getspecific(scratch_key) : NULL;
    if (!kept || *kept < size) {
        size_t *larger = have_scratch_key ? aligned_alloc(LINE, lw_whole_lines(size) + LINE) : NULL;
        if (!larger || pthread_setspecific(scratch_key, larger)) {
            free(larger);
            return NULL;
        }
        free(kept);
        kept = larger;
        *kept = size;
    }
    return (char *)kept + LINE;
}
