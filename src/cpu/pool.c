#include "cpu/pool.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>

#include "runtime/affinity.h"
#include "runtime/fp_state.h"
#include "runtime/host.h"
#include "runtime/settings.h"

/* In nanoseconds. */
enum {
    LEAST_SHARE = 4000,      /* the least work that is worth one more thread */
    LONGEST_CLAIM = 20000,   /* work claimed at once; bounds the wait for the last thread */
    SPIN = 200000,           /* how long an idle worker spins before it sleeps */
    WORTH_A_WAKE = 60000,    /* the least work for which a sleeping worker is woken */
    WORTH_A_START = 1000000, /* the least work for which a thread is created */
    LEAST_TEAM_SHARE = LW_LEAST_SHARED / 2, /* a lent team's caches hold the data already */
    TEAM_SPIN = 2000000,                    /* about how long a lent team's idle threads spin */
    OUTLASTS_TEAM_SPIN = 10 * TEAM_SPIN     /* a job so long that their spinning hardly slows it */
};

/* Each thread starts on its own part of the items, the same in every job so that its cache stays
 * useful, and then steals work from the others' parts. */
typedef struct {
    _Alignas(128) _Atomic int64_t next;
    int64_t end;
} part;

struct lw_seat {
    part *parts;
    int count, current, untried; /* parts: in all, the one in use, and those not yet found empty */
    int64_t grain;               /* items claimed at once */
};

typedef struct {
    _Alignas(128) atomic_bool asleep;
    sem_t bell;
} worker;

/* The gate is one atomic word through which workers join a job. From its low bits up, it holds the
 * number of workers inside the job, the number of threads that the job wants (0 once no more may
 * join), and the job's serial number. */
enum { INSIDE_MASK = 0xffff, WANTED_SHIFT = 16, JOB_SHIFT = 32 };

static struct {
    _Alignas(128) _Atomic uint64_t gate;
    void (*work)(const void *job, lw_seat *seat);
    const void *job;
    int64_t grain;
    int team_seats;

    _Alignas(128) atomic_bool busy; /* a try-lock: the caller that sets it owns the pool */
    int started;                    /* workers created so far */
    int64_t last_finish, streak;    /* when the last job ended; see extend_streak */

    part parts[LW_MAX_THREADS];
    worker workers[LW_MAX_THREADS]; /* number 0 is the caller */
} pool;

const lw_team *_Atomic lw_lent_team;

static _Thread_local int most_helpers;

int lw_threads_used(void)
{
    int count = most_helpers + 1;
    most_helpers = 0;
    return count;
}

static int wanted_by(uint64_t gate) { return (int)(gate >> WANTED_SHIFT & INSIDE_MASK); }

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

bool lw_claim(lw_seat *seat, int64_t *first, int64_t *end)
{
    for (; seat->untried; seat->untried--, seat->current = (seat->current + 1) % seat->count) {
        part *p = &seat->parts[seat->current];
        if (atomic_load_explicit(&p->next, memory_order_relaxed) >= p->end)
            continue;
        *first = atomic_fetch_add_explicit(&p->next, seat->grain, memory_order_relaxed);
        *end = p->end - *first < seat->grain ? p->end : *first + seat->grain;
        if (*first < *end)
            return true;
    }
    return false;
}

/* Threads form a binary tree, and each wakes its two children before it starts work. So the caller
 * makes two system calls at most. */
static void take_part(int number, int count)
{
    for (int child = 2 * number + 1; child <= 2 * number + 2 && child < count; child++) {
        worker *w = &pool.workers[child];
        if (w->asleep && atomic_exchange(&w->asleep, false))
            sem_post(&w->bell);
    }
    pool.work(pool.job, &(lw_seat){pool.parts, count, number, count, pool.grain});
}

static bool calls_for(uint64_t gate, int number, uint64_t last_job)
{
    return wanted_by(gate) > number && gate >> JOB_SHIFT != last_job;
}

/* Spins, then sleeps. A worker sets `asleep` before its last look at the gate, so no wake-up is lost.
 * If another thread has cleared the flag, that thread posts the semaphore, and the post must be taken. */
static uint64_t await_job(worker *self, int number, uint64_t last_job)
{
    for (int64_t deadline = lw_nanoseconds() + SPIN, turn = 1;; turn++) {
        uint64_t gate = pool.gate;
        if (calls_for(gate, number, last_job))
            return gate;
        relax();
        if (turn % 64)
            continue;
        sched_yield(); /* a worker may have been woken on its caller's core */
        if (lw_nanoseconds() < deadline)
            continue;
        self->asleep = true;
        if (!calls_for(pool.gate, number, last_job) || !atomic_exchange(&self->asleep, false))
            while (sem_wait(&self->bell))
                ;
        deadline = lw_nanoseconds() + SPIN;
    }
}

static void *serve(void *self)
{
    int number = (int)((worker *)self - pool.workers);
    pthread_setname_np(pthread_self(), "lanewise");
    lw_enter_default_fp();
    for (uint64_t last_job = UINT64_MAX;;) {
        uint64_t gate = await_job(self, number, last_job);
        if (!atomic_compare_exchange_weak(&pool.gate, &gate, gate + 1))
            continue;
        last_job = gate >> JOB_SHIFT;
        take_part(number, wanted_by(gate));
        pool.gate--;
    }
    return NULL;
}

static void start_workers(int count)
{
    lw_cpus cpus;
    const bool cpus_known = lw_allowed_cpus(&cpus);
    sigset_t all, previous; /* workers block all signals, which are the program's to handle */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (pthread_t thread; pool.started < count; pool.started++) {
        worker *w = &pool.workers[pool.started + 1];
        w->asleep = false;
        if (sem_init(&w->bell, 0, 0) || pthread_create(&thread, NULL, serve, w))
            break;
        if (cpus_known)
            pthread_setaffinity_np(thread, sizeof cpus, cpus.sets);
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

/* The streak is the total work of jobs that each began within `spin` of the last one's end. Workers
 * stay awake through such a series, so together its jobs can repay a wake-up that none would alone. */
static void extend_streak(int64_t nanoseconds, int64_t spin)
{
    pool.streak = nanoseconds + (lw_nanoseconds() - pool.last_finish < spin ? pool.streak : 0);
}

static void serve_in_team(int number)
{
    const int count = pool.team_seats;
    lw_fp_state own = lw_enter_default_fp();
    if (number < count)
        pool.work(pool.job, &(lw_seat){pool.parts, count, number, count, pool.grain});
    lw_restore_fp(own);
}

/* How many of `count` threads the job gets. Creates workers if that pays, and sets *team if the
 * threads are the lent team's and not the pool's own. */
static int threads_at_hand(int count, int64_t nanoseconds, const lw_team **team)
{
    const lw_team *lent = lw_lent_team;
    const int lent_size = lent ? lent->size() : 0;
    if (lent_size > 1 && (lent_size >= count || nanoseconds < OUTLASTS_TEAM_SPIN)) {
        *team = lent;
        extend_streak(nanoseconds, TEAM_SPIN);
        return pool.streak < WORTH_A_WAKE ? 1 : count < lent_size ? count : lent_size;
    }
    extend_streak(nanoseconds, SPIN);
    count = count < nanoseconds / LEAST_SHARE ? count : (int)(nanoseconds / LEAST_SHARE);
    if (count < 2)
        return 1;
    if (pool.started < count - 1 && pool.streak >= WORTH_A_START) {
        start_workers(count - 1);
        pool.streak = WORTH_A_WAKE;
    }
    if (pool.workers[1].asleep && pool.streak < WORTH_A_WAKE)
        return 1;
    return count <= pool.started ? count : pool.started + 1;
}

static void run_together(int count, int64_t first, int64_t items, int64_t nanoseconds,
                         const lw_team *team)
{
    for (int i = 0; i < count; i++) {
        atomic_store_explicit(&pool.parts[i].next, i ? pool.parts[i - 1].end : first,
                              memory_order_relaxed);
        pool.parts[i].end = first + items / count * (i + 1) + items % count * (i + 1) / count;
    }
    int64_t claims = nanoseconds / LONGEST_CLAIM + 2 * (int64_t)count;
    pool.grain = (items + claims - 1) / claims;

    if (team) {
        pool.team_seats = count;
        team->run(serve_in_team);
        return;
    }

    uint64_t wanted = (uint64_t)count << WANTED_SHIFT;
    pool.gate += ((uint64_t)1 << JOB_SHIFT) + wanted;
    take_part(0, count);
    pool.gate -= wanted;
    for (int turn = 0; pool.gate & INSIDE_MASK; turn < 2000 ? turn++, relax() : (void)sched_yield())
        ;
}

static _Thread_local const lw_manners *manners;

const lw_manners *lw_swap_manners(const lw_manners *new_manners)
{
    const lw_manners *before = manners;
    manners = new_manners;
    return before;
}

static void share_from(int64_t first, int64_t items, int64_t nanoseconds,
                       void (*work)(const void *job, lw_seat *seat), const void *job)
{
    int64_t count = atomic_load_explicit(&lw_settings.threads, memory_order_relaxed);
    const int64_t worth = lw_lent_team ? nanoseconds / LEAST_TEAM_SHARE : nanoseconds / LEAST_SHARE;
    count = count < worth ? count : worth;
    if (count > 1 && manners && manners->most_threads && manners->most_threads < count)
        count = manners->most_threads;
    count = count < items ? count : items;
    bool owner = count > 1 && !atomic_exchange(&pool.busy, true);
    const lw_team *team = NULL;
    count = owner ? threads_at_hand((int)count, nanoseconds, &team) : 1;
    if (count > 1) {
        most_helpers = count - 1 > most_helpers ? (int)count - 1 : most_helpers;
        pool.work = work;
        pool.job = job;
        run_together((int)count, first, items, nanoseconds, team);
    } else {
        part whole = {.next = first, .end = first + items};
        work(job, &(lw_seat){&whole, 1, 0, 1, items});
    }
    if (owner) {
        pool.last_finish = lw_nanoseconds();
        pool.busy = false;
    }
}

void lw_share(int64_t items, int64_t nanoseconds, void (*work)(const void *job, lw_seat *seat),
              const void *job)
{
    /* A long job runs in batches, and checks for cancellation after each. This is a batch's estimated
     * time in nanoseconds; inputs that need the slow path take several times as long. */
    enum { BETWEEN_QUESTIONS = 20000000 };
    if (nanoseconds < 2 * (int64_t)BETWEEN_QUESTIONS || !manners || !manners->is_called_off) {
        share_from(0, items, nanoseconds, work, job);
        return;
    }
    const int64_t batches = nanoseconds / BETWEEN_QUESTIONS,
                  batch = (items + batches - 1) / batches;
    for (int64_t first = 0; first < items && !manners->is_called_off(manners->context);
         first += batch)
        share_from(first, batch < items - first ? batch : items - first, nanoseconds / batches,
                   work, job);
}

/* Only the forking thread exists in a child: the workers are gone, as is any thread that held `busy`. */
static void forget_workers(void)
{
    pool.gate = 0;
    pool.started = 0;
    pool.busy = false;
    lw_lent_team = NULL;
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_workers);
}
