/* cmocka, and the assertions that the tests share. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lanewise/l0.h"
#include "lanewise/lanewise.h"
#include "opdev/op_errno.h"
#include "support/entries.h"
#include "support/isas.h"
#include "support/views.h"

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN(name) cmocka_unit_test(name)
#define MAIN(...)                                         \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

/* For a file whose tests compare instruction sets. */
#define MAIN_ACROSS_ISAS(...)                                                    \
    __attribute__((constructor)) static void announce(void) { announce_isas(); } \
    MAIN(__VA_ARGS__)

/* Both phases of an entry point whose arguments are all handles. */
#define HANDLE(pointer)     \
    {                       \
        .tensor = (pointer) \
    }
#define CALL(Name, ...) call_entry(entry_named(#Name), (argument[]){__VA_ARGS__}, NULL)
#define T(v) HANDLE((v).tensor)

#define assert_ok(call)                                                       \
    do {                                                                      \
        int status_ = (call);                                                 \
        if (status_)                                                          \
            fail_msg("%s gave %d: %s", #call, status_, aclGetRecentErrMsg()); \
    } while (0)

/* The call fails so, and its message holds each of the words. */
#define assert_refused(call, status, ...)                                       \
    do {                                                                        \
        aclGetRecentErrMsg();                                                   \
        assert_int_equal(call, status);                                         \
        const char *words_[] = {__VA_ARGS__}, *message_ = aclGetRecentErrMsg(); \
        for (size_t i_ = 0; i_ < COUNT(words_); i_++)                           \
            if (!message_ || !strstr(message_, words_[i_]))                     \
                fail_msg("\"%s\" is not in \"%s\"", words_[i_],                 \
                         message_ ? message_ : "(no message)");                 \
    } while (0)

/* Ends a chain and runs it. */
static inline aclnnStatus run_chain(aclOpExecutor *chain)
{
    uint64_t size = 0;
    aclnnStatus status = lwFinish(chain, &size, &chain);
    return status ? status : lwRun(NULL, size, chain, NULL);
}

/* A view holds the bits of a dense one. */
#define assert_same(v, expected, ...)                                                           \
    do {                                                                                        \
        view copy_ = dense_copy(v, (v)->shape);                                                 \
        size_t at_ =                                                                            \
            first_difference(copy_.type, copy_.data, (expected)->data, (size_t)copy_.count);    \
        if (at_ < (size_t)copy_.count) {                                                        \
            number got_ = get(copy_.type, copy_.data, at_),                                     \
                   wanted_ = get(copy_.type, (expected)->data, at_);                            \
            print_error("%s element %zu is %La%+Lai, not %La%+Lai\n", FORMATS[copy_.type].name, \
                        at_, got_.re, got_.im, wanted_.re, wanted_.im);                         \
            fail_msg(__VA_ARGS__);                                                              \
        }                                                                                       \
        drop(&copy_);                                                                           \
    } while (0)

#define assert_holds(v, ...)                               \
    do {                                                   \
        view expected_ = VIEW_OF((v).type, __VA_ARGS__);   \
        assert_int_equal((v).count, expected_.count);      \
        assert_same(&(v), &expected_, "%s", #__VA_ARGS__); \
        drop(&expected_);                                  \
    } while (0)

#define DROP(...)                                     \
    do {                                              \
        view *views_[] = {__VA_ARGS__};               \
        for (size_t i_ = 0; i_ < COUNT(views_); i_++) \
            drop(views_[i_]);                         \
    } while (0)

#endif
