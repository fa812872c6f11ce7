/* Asked to bind its threads, an OpenMP runtime binds the main thread as soon as it is loaded, and
 * every thread started from there inherits that one place. The process's real mask is then known
 * only to that runtime, as the union of its places. */
#include "runtime/affinity.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { MOST_CPUS = 8 * sizeof(lw_cpus) };

typedef struct {
    int (*count)(void);
    int (*size_of)(int place);
    void (*list)(int place, int *cpus);
} openmp_places;

/* Some runtimes start up when they are first asked, so none is unless binding was requested. */
static bool find_places(openmp_places *places)
{
    if (!getenv("OMP_PROC_BIND") && !getenv("OMP_PLACES") && !getenv("GOMP_CPU_AFFINITY"))
        return false;
    places->count = dlsym(RTLD_DEFAULT, "omp_get_num_places");
    places->size_of = dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    places->list = dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    return places->count && places->size_of && places->list;
}

static lw_cpus cpus_of(const openmp_places *places, int place)
{
    lw_cpus cpus = {0};
    const int size = places->size_of(place);
    if (size < 1 || size > MOST_CPUS)
        return cpus;
    int numbers[size];
    places->list(place, numbers);
    for (int i = 0; i < size; i++)
        CPU_SET_S((size_t)numbers[i], sizeof cpus, cpus.sets);
    return cpus;
}

bool lw_allowed_cpus(lw_cpus *cpus)
{
    if (sched_getaffinity(0, sizeof *cpus, cpus->sets))
        return false;
    openmp_places places;
    const int count = find_places(&places) ? places.count() : 0;
    lw_cpus all = {0};
    bool bound = false;
    for (int place = 0; place < count; place++) {
        const lw_cpus own = cpus_of(&places, place);
        bound |= CPU_EQUAL_S(sizeof own, own.sets, cpus->sets);
        CPU_OR_S(sizeof all, all.sets, all.sets, own.sets);
    }
    if (bound)
        *cpus = all;
    return true;
}
