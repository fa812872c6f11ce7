/* Lets a host compiler build a kernel, and runs its grid one thread after another. */
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#undef INFINITY
#undef NAN
#define __global__
#define __constant__ static
#define __shared__ static
#define __grid_constant__
#define __launch_bounds__(threads)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
/* The C library has its own idea of these. */
#define int64_t gpu_int64_t
#define uint64_t gpu_uint64_t

/* A GPU's f32 arithmetic gives this one NaN, whatever it was given. */
static inline float as_on_gpu(float x) { return x == x ? x : __builtin_nanf("0x3fffff"); }
#define fmaf(a, b, c) as_on_gpu(fmaf(a, b, c))
#define sqrtf(x) as_on_gpu(sqrtf(x))
#define rintf(x) as_on_gpu(rintf(x))
#define floorf(x) as_on_gpu(floorf(x))
#define ceilf(x) as_on_gpu(ceilf(x))
#define truncf(x) as_on_gpu(truncf(x))

static struct {
    unsigned x;
} blockIdx, threadIdx, blockDim;
static void (*run_thread)(void);

static inline unsigned __umulhi(unsigned a, unsigned b)
{
    return (unsigned)((unsigned long long)a * b >> 32);
}
static inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
    return (unsigned long long)((unsigned __int128)a * b >> 64);
}

template <class T> static inline T __ldg(const T *address) { return *address; }

/* Threads take turns, and only at barriers. */
template <class T> static inline T atomicExch(T *address, T value)
{
    const T before = *address;
    *address = value;
    return before;
}

static inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }

/* A thread that waits at a barrier keeps its own stack, and the block goes on to its next thread. These
 * jumps, unlike swapcontext, make no system call. */
enum { MOST_THREADS = 1024, STACK_BYTES = 256 << 10 };
static void *scheduler[5], *waiting[MOST_THREADS][5];
static unsigned arrived;             /* at the barrier */
static bool has_barriers, has_stack; /* a block with no barriers runs on the caller's stack */

static __noinline__ void jump_to(void **place) { __builtin_longjmp(place, 1); }

static __noinline__ void switch_to(void **from, void **to)
{
    if (!__builtin_setjmp(from))
        jump_to(to);
}

static inline void __syncthreads(void)
{
    if (!has_stack) /* the block's first thread ended without reaching it */
        abort();
    has_barriers = true;
    arrived++;
    switch_to(waiting[threadIdx.x], scheduler);
}

static void serve_blocks(void)
{
    for (;; run_thread())
        switch_to(waiting[threadIdx.x], scheduler);
}

static __noinline__ void create_thread(char *stack)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = stack;
    context.uc_stack.ss_size = STACK_BYTES;
    context.uc_link = NULL;
    makecontext(&context, serve_blocks, 0);
    if (!__builtin_setjmp(scheduler))
        setcontext(&context);
}

/* Runs each thread up to its next barrier, which all must reach or none. Blocks take their threads in
 * rising and falling order by turns, so that a missing barrier shows. */
static void emulate_block(void)
{
    has_barriers = false;
    has_stack = true;
    do {
        arrived = 0;
        for (unsigned turn = 0; turn < blockDim.x; turn++) {
            threadIdx.x = blockIdx.x % 2 ? blockDim.x - 1 - turn : turn;
            if (has_stack)
                switch_to(scheduler, waiting[threadIdx.x]);
            else
                run_thread();
            has_stack = has_barriers;
        }
    } while (arrived == blockDim.x);
    if (arrived)
        abort();
}

#include "kernel.cu"

template <class Argument> static constexpr size_t size_of_argument(void (*)(Argument))
{
    return sizeof(Argument);
}

template <class Argument> static void call_with(void (*kernel)(Argument), const void *argument)
{
    kernel(*(const Argument *)argument);
}

extern "C" const size_t argument_size = size_of_argument(lanewise);

/* The last block goes first, since a kernel may count on no order. */
extern "C" void run_grid(unsigned blocks, unsigned threads, const void *argument)
{
    static const void *given;
    given = argument;
    run_thread = [] { call_with(lanewise, given); };
    blockDim.x = threads;
    const size_t size = (size_t)threads * STACK_BYTES;
    char *stacks = (char *)mmap(NULL, size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED || threads > MOST_THREADS)
        abort();
    madvise(stacks, size, MADV_NOHUGEPAGE);
    for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++)
        create_thread(stacks + (size_t)threadIdx.x * STACK_BYTES);
    for (blockIdx.x = blocks; blockIdx.x-- > 0;)
        emulate_block();
    munmap(stacks, size);
}
