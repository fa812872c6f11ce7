/* Where the trace and the dump go. python/tests/test_reports.py checks what is in them. */
#include <fcntl.h>

#include "support/apart.h"

static void compute(const char *name)
{
    view x = VIEW_OF(T_F32, 1);
    assert_ok(call_entry(entry_named(name), (argument[]){T(x)}, NULL));
    drop(&x);
}

APART(words_for_no_turn_the_reports_off)
{
    char folder[] = "/tmp/lanewise-XXXXXX";
    assert_true(mkdtemp(folder) && !chdir(folder));
    const char *const words[] = {"0", "off", "false", "no", " OFF\r", "False", ""};
    for (size_t i = 0; i < COUNT(words); i++) {
        setenv("LANEWISE_TRACE", words[i], 1);
        setenv("LANEWISE_DUMP", words[(i + 1) % COUNT(words)], 1);
        assert_ok(aclInit(NULL));
        compute("InplaceSin");
        assert_ok(aclFinalize());
    }
    assert_ok(rmdir(folder)); /* which has to be empty */
}

static struct {
    const char *path;
    int descriptor, file;
} destination;

static void trace_among_own_lines(void)
{
    assert_int_equal(dup2(destination.file, destination.descriptor), destination.descriptor);
    setenv("LANEWISE_TRACE", destination.path, 1);
    compute("InplaceSin");
    dprintf(destination.descriptor, "between\n");
    if (!fork()) {
        compute("InplaceCos");
        _exit(0);
    }
    wait(NULL);
    dprintf(destination.descriptor, "after\n");
}

static void assert_traced_in_order(FILE *file)
{
    const char *const starts[] = {"before\n",
                                  "[\n",
                                  "{\"name\":\"aclnnInplaceSin\"",
                                  "between\n",
                                  "{\"name\":\"aclnnInplaceCos\"",
                                  "after\n"};
    char line[1024];
    for (size_t i = 0; i < COUNT(starts); i++) {
        assert_non_null(fgets(line, sizeof line, file));
        assert_memory_equal(line, starts[i], strlen(starts[i]));
        assert_true(line[0] != '{' || strstr(line, "}},\n"));
    }
    assert_null(fgets(line, sizeof line, file));
    fclose(file);
}

static void trace_to(const char *path, int descriptor, int file)
{
    destination.path = path;
    destination.descriptor = descriptor;
    destination.file = file;
    dprintf(file, "before\n");
    outcome o = run_apart(trace_among_own_lines);
    assert_exited_well(&o);
    close(file);
}

TEST(a_trace_joins_the_programs_own_output)
{
    char log[] = "/tmp/lanewise-XXXXXX";
    close(mkstemp(log));
    const struct {
        const char *path;
        int descriptor;
    } names[] = {{"/dev/stdout", 1},
                 {"/dev/stderr", 2},
                 {"/dev/fd/19", 19},
                 {"/proc/self/fd/19", 19},
                 {log, 1}};
    for (size_t i = 0; i < COUNT(names); i++) {
        const int modes[] = {O_APPEND, 0}; /* the shell's >> and > */
        for (size_t mode = 0; mode < COUNT(modes); mode++) {
            trace_to(names[i].path, names[i].descriptor,
                     open(log, O_WRONLY | O_TRUNC | modes[mode]));
            assert_traced_in_order(fopen(log, "r"));
        }
    }
    assert_ok(unlink(log));

    int ends[2];
    assert_ok(pipe(ends));
    trace_to("/dev/stdout", 1, ends[1]);
    assert_traced_in_order(fdopen(ends[0], "r"));
}

static void trace_to_a_closed_pipe(void)
{
    int ends[2];
    signal(SIGPIPE, SIG_DFL);
    assert_true(!pipe(ends) && !close(ends[0]) && dup2(ends[1], 19) == 19);
    setenv("LANEWISE_TRACE", "/dev/fd/19", 1);
    compute("InplaceSin");
    compute("InplaceCos");
}

TEST(a_reader_that_leaves_only_stops_the_trace)
{
    outcome o = run_apart(trace_to_a_closed_pipe);
    assert_exited_well(&o);
    assert_string_equal(
        o.err, "lanewise: the trace /dev/fd/19 cannot be written: Broken pipe; tracing stops\n");
}

MAIN(RUN(words_for_no_turn_the_reports_off), RUN(a_trace_joins_the_programs_own_output),
     RUN(a_reader_that_leaves_only_stops_the_trace))
