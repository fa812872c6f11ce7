#include "support/entries.h"

#include <string.h>

#include "aclnn/parameters.h"
#include "math/macros.h"

/* An argument's place is its parameter's place in the row. */
#define PLACE(parameter) PLACE_ parameter
#define PLACE_(type, name, role, member, dtypes) place_of_##name
#define TAKE(parameter) TAKE_ parameter
#define TAKE_(type, name, role, member, dtypes) (type) arguments[place_of_##name].member
#define LW_ENTRY(Name, header, list, ...)                                          \
    static aclnnStatus prepare_##Name(const argument *arguments, uint64_t *size,   \
                                      aclOpExecutor **executor)                    \
    {                                                                              \
        enum { LW_EACH(PLACE, list) };                                             \
        return aclnn##Name##GetWorkspaceSize(LW_EACH(TAKE, list), size, executor); \
    }
#include "aclnn/entries.def"
#undef LW_ENTRY

const entry ENTRIES[] = {
#define NAME(parameter) NAME_ parameter
#define NAME_(type, name, role, member, dtypes) #name
#define ROLE(parameter) ROLE_ parameter
#define ROLE_(type, name, role, member, dtypes) #role
#define LW_ENTRY(Name, header, list, doc, how, rule, reads, writes, options) \
    {#Name,                                                                  \
     prepare_##Name,                                                         \
     aclnn##Name,                                                            \
     __FILE__,                                                               \
     #rule,                                                                  \
     #reads,                                                                 \
     #writes,                                                                \
     #options,                                                               \
     LW_LENGTH list,                                                         \
     {LW_EACH(NAME, list)},                                                  \
     {LW_EACH(ROLE, list)}},
#include "aclnn/entries.def"
};
const size_t ENTRY_COUNT = sizeof ENTRIES / sizeof ENTRIES[0];

bool has_word(const char *list, const char *word)
{
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word))
        if ((at == list || at[-1] == ' ') && (at[strlen(word)] == ' ' || !at[strlen(word)]))
            return true;
    return false;
}

bool has_reference(const entry *e)
{
    const char *const families[] = {"/functions.def", "/arithmetic.def", "/logic.def",
                                    "/selection.def", "/conversions.def"};
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (!strcmp(strrchr(e->file, '/'), families[i]))
            return true;
    return false;
}

const entry *entry_named(const char *name)
{
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        if (!strcmp(ENTRIES[i].name, name))
            return &ENTRIES[i];
    return NULL;
}

aclnnStatus call_entry(const entry *e, const argument *arguments, aclrtStream stream)
{
    uint64_t size = 0;
    aclOpExecutor *executor = NULL;
    aclnnStatus status = e->prepare(arguments, &size, &executor);
    return status ? status : e->launch(NULL, size, executor, stream);
}
