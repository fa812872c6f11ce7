/* Works on PyTorch's threads, where it has some. They spin for milliseconds after each of its
 * operators, so threads of our own would find the cores taken. */
#include "core.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

/* GCC's entry points, which LLVM's and Intel's runtimes have too. */
static struct {
    void (*parallel)(void (*work)(void *), void *argument, unsigned threads, unsigned flags);
    int (*thread_number)(void), (*max_threads)(void), (*in_parallel)(void), (*pause)(int kind);
} omp;
static pthread_t main_thread;
static bool used;

/* Each thread that starts a region gets a team of its own, so only the main one does. */
static int team_size(void)
{
    return pthread_equal(pthread_self(), main_thread) && !omp.in_parallel() ? omp.max_threads() : 0;
}

static void run_member(void *member) { (*(void (**)(int))member)(omp.thread_number()); }

/* Always the whole team, since the runtime ends the threads that a smaller region leaves out. */
static void run_team(void (*member)(int number))
{
    used = true;
    omp.parallel(run_member, &member, 0, 0);
}

/* A child would wait for good for a team that was started for our sake. */
static void dismiss_team(void)
{
    enum { OMP_PAUSE_SOFT = 1 };
    if (used && team_size() && lw_lent_team)
        used = omp.pause(OMP_PAUSE_SOFT) != 0;
}

/* For the same reason, a process that was forked cannot use its parent's runtime. */
static bool may_be_forked(void)
{
    enum { PF_FORKNOEXEC = 0x40 };
    char line[512];
    FILE *file = fopen("/proc/self/stat", "re");
    const char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file)
        fclose(file);
    for (int skipped = 0; field && skipped < 7; skipped++)
        field = strchr(field + 1, ' ');
    return !field || strtoul(field, NULL, 10) & PF_FORKNOEXEC;
}

void join_pytorch_threads(void)
{
    static const lw_team TEAM = {team_size, run_team};
    static bool settled;
    if (settled || !PyDict_GetItemString(PyImport_GetModuleDict(), "torch._C") ||
        gettid() != getpid())
        return;
    settled = true;
    main_thread = pthread_self();
    if ((omp.parallel = dlsym(RTLD_DEFAULT, "GOMP_parallel")) &&
        (omp.thread_number = dlsym(RTLD_DEFAULT, "omp_get_thread_num")) &&
        (omp.max_threads = dlsym(RTLD_DEFAULT, "omp_get_max_threads")) &&
        (omp.in_parallel = dlsym(RTLD_DEFAULT, "omp_in_parallel")) &&
        (omp.pause = dlsym(RTLD_DEFAULT, "omp_pause_resource_all")) && !may_be_forked() &&
        !pthread_atfork(dismiss_team, NULL, NULL))
        lw_lent_team = &TEAM;
}
