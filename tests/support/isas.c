#include "support/isas.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lanewise/lanewise.h"

#if defined(__x86_64__)
static const char *const NAMES[] = {"scalar", "avx2", "avx512"};
#elif defined(__aarch64__)
static const char *const NAMES[] = {"scalar", "neon"};
#else
static const char *const NAMES[] = {"scalar"};
#endif

int isa_count(void)
{
#if defined(ONLY_SCALAR)
    return 1;
#elif defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 1;
    /* Of the processors with AVX-512, only the Xeon Phi lacks this part. */
    return __builtin_cpu_supports("avx512vl") ? 3 : 2;
#else
    return COUNT(NAMES);
#endif
}

const char *isa_name(int number) { return NAMES[number]; }

void use_isa(int number)
{
    const char *used = lwSetIsa(NAMES[number]) ? aclGetRecentErrMsg() : lwGetIsa();
    if (strcmp(used, NAMES[number]) != 0) {
        fprintf(stderr, "This machine has %s, but asking for it gives: %s\n", NAMES[number], used);
        abort();
    }
}

void use_widest_isa(void) { use_isa(isa_count() - 1); }

void use_any_isa(generator *g) { use_isa((int)random_below(g, isa_count())); }

void announce_isas(void)
{
    fputs("Instruction sets compared:", stderr);
    for (int number = 0; number < (int)COUNT(NAMES); number++)
        fprintf(stderr, "%s %s", number == isa_count() ? "; not available, so NOT compared:" : "",
                NAMES[number]);
    fputs("\n", stderr);
}
