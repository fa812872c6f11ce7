/* dlopen, a threaded call and dlclose, over and over, from threads that come and go. Neither threads
 * nor memory may pile up. */
#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_sin.h"

enum { LENGTH = 1 << 19, ROUNDS = 300 };
static float values[2 * LENGTH];

#define CALL(name, ...) ((__typeof__(&(name)))dlsym(library, #name))(__VA_ARGS__)

static void *load_and_call(void *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return dlerror();
    values[2 * LENGTH - 2] = 1;
    aclOpExecutor *e = NULL;
    aclTensor *x = CALL(aclCreateTensor, (int64_t[]){LENGTH}, 1, ACL_FLOAT, (int64_t[]){2}, 0,
                        ACL_FORMAT_ND, (int64_t[]){2L * LENGTH}, 1, values);
    bool failed =
        CALL(aclInit, NULL) || CALL(aclnnInplaceSinGetWorkspaceSize, x, &(uint64_t){0}, &e) ||
        CALL(aclnnInplaceSin, NULL, 0, e, NULL) || CALL(aclDestroyTensor, x) || CALL(aclFinalize, );
    return dlclose(library) || failed || values[2 * LENGTH - 2] != 0.841470957F ? "a call failed"
                                                                                : NULL;
}

static int thread_count(void)
{
    int count = -2;
    DIR *tasks = opendir("/proc/self/task");
    while (tasks && readdir(tasks))
        count++;
    return tasks && !closedir(tasks) ? count : INT32_MAX;
}

int main(int argc, char **argv)
{
    size_t settled = 0;
    setenv("LANEWISE_THREADS", "3", 1);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        void *fault = "no thread";
        if (argc < 2 || pthread_create(&thread, NULL, load_and_call, argv[1]) ||
            pthread_join(thread, &fault) || fault)
            return fprintf(stderr, "round %d: %s\n", round, (char *)fault), 1;
        settled = round == ROUNDS / 3 ? mallinfo2().uordblks : settled;
    }
    const int threads = thread_count();
    const long growth = (long)(mallinfo2().uordblks - settled);
    printf("%d threads; the heap grew by %ld bytes\n", threads, growth);
    return threads > 4 ||
           growth > 100000; /* the last caller may not be quite gone; a worker may start late */
}
