/* Tests that need a process of their own: for settings that are read once, and for crashes. */
#ifndef TESTS_APART_H
#define TESTS_APART_H

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/testing.h"

typedef struct {
    int status; /* as from waitpid */
    char out[1 << 14], err[1 << 14];
} outcome;

static inline void read_back(FILE *file, char *text, size_t size)
{
    rewind(file);
    text[fread(text, 1, size - 1, file)] = '\0';
    fclose(file);
}

/* A failed assertion in the child ends it, with the message on its stderr. */
static inline outcome run_apart(void (*program)(void))
{
    outcome o = {0};
    FILE *out = tmpfile(), *err = tmpfile();
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        signal(SIGILL, SIG_DFL);
        program();
        fflush(NULL);
        _exit(0);
    }
    assert_int_equal(waitpid(child, &o.status, 0), child);
    read_back(out, o.out, sizeof o.out);
    read_back(err, o.err, sizeof o.err);
    return o;
}

#define assert_exited_well(o)                                                                   \
    do {                                                                                        \
        if ((o)->status)                                                                        \
            fail_msg("the child ended with status %#x: %s%s", (o)->status, (o)->out, (o)->err); \
    } while (0)

#define APART(name)                          \
    static void name##_apart(void);          \
    TEST(name)                               \
    {                                        \
        outcome o = run_apart(name##_apart); \
        assert_exited_well(&o);              \
    }                                        \
    static void name##_apart(void)

#endif
