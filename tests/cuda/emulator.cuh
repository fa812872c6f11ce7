/* Lets a host compiler build a kernel, and runs its grid one thread after another. */
#include <math.h>
#include <stddef.h>
#include <string.h>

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
static unsigned started;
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

static inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }

/* The next thread runs inside this one's wait, so all arrive before any goes on. That serves for a
 * kernel with one barrier. */
static inline void __syncthreads(void)
{
    const unsigned self = threadIdx.x;
    if (started < blockDim.x) {
        threadIdx.x = started++;
        run_thread();
    }
    threadIdx.x = self;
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
    for (blockIdx.x = blocks; blockIdx.x-- > 0;)
        for (started = 0; started < threads; run_thread())
            threadIdx.x = started++;
}
