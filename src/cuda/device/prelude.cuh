/* What src/math needs of a C library, and the elements that kernels pass about. */
typedef unsigned char uint8_t;
typedef signed char int8_t;
typedef unsigned short uint16_t;
typedef short int16_t;
typedef unsigned uint32_t;
typedef int int32_t;
typedef unsigned long long uint64_t;
typedef long long int64_t;
#define INT32_MAX 0x7fffffff
#define INT64_MAX 0x7fffffffffffffffLL
#define UINT64_MAX 0xffffffffffffffffULL
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#ifndef NULL
#define NULL nullptr
#endif

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
#define INLINE static __forceinline__
#define UNROLLED _Pragma("unroll")

typedef bool BOOL; /* 0 or 1, whatever byte it was loaded from */
typedef uint8_t U8;
typedef int8_t I8;
typedef uint16_t U16;
typedef int16_t I16;
typedef uint32_t U32;
typedef int32_t I32;
typedef uint64_t U64;
typedef int64_t I64;
struct F16 {
    uint16_t bits;
};
struct BF16 {
    uint16_t bits;
};
typedef float F32;
typedef double F64;
template <class Part> struct pair_of_parts {
    Part re, im;
};
typedef pair_of_parts<F32> C64;
typedef pair_of_parts<F64> C128;

/* Chooses an overload by its result. */
template <class T> struct as {
};

/* The guard of src/math/basics.h, for a whole element: the hurried copy of the steps notes that it
 * met something rare, and the element is then done again by the careful one. */
struct care {
    const bool careful;
    bool rare;
};

/* A step is a class with a function `of`. */
template <class Step, class Out, class... In> INLINE Out take(care &c, In... in)
{
    return Step::of(as<Out>(), c, in...);
}

template <class Step, class Out, class... In> static __noinline__ Out call(In... in)
{
    care c = {true, false};
    return take<Step, Out>(c, in...);
}

template <class Entry> INLINE Entry look_up(uint32_t key, uint64_t table)
{
    return __ldg((const Entry *)table + key);
}

#ifdef __CUDA_ARCH__
#define GPU_OR(instruction, portable) instruction
#define INSTRUCTION(name, To, to, From, from, text) \
    INLINE To name(From x)                          \
    {                                               \
        To y;                                       \
        asm(text : to(y) : from(x));                \
        return y;                                   \
    }
INSTRUCTION(gpu_f16_to_f32, float, "=f", uint16_t, "h", "cvt.f32.f16 %0, %1;")
INSTRUCTION(gpu_f32_to_f16, uint16_t, "=h", float, "f", "cvt.rn.f16.f32 %0, %1;")

/* x, hidden from the optimiser. The assembler sees it, so this costs nothing. */
INSTRUCTION(concealed, uint32_t, "=r", uint32_t, "r", "mov.b32 %0, %1;")
INSTRUCTION(concealed, uint64_t, "=l", uint64_t, "l", "mov.b64 %0, %1;")
#else
#define GPU_OR(instruction, portable) portable
template <class Word> INLINE Word concealed(Word x) { return x; }
#endif

#if __CUDA_ARCH__ >= 800
#define AMPERE_OR(instruction, portable) instruction
/* Converting a pair is four times as fast as converting one. */
INSTRUCTION(gpu_f32_to_upper_bf16, uint32_t, "=r", float, "f",
            "cvt.rn.bf16x2.f32 %0, %1, 0f00000000;")

INLINE uint16_t gpu_f32_to_bf16(float x)
{
    const uint32_t pair = gpu_f32_to_upper_bf16(x);
    __builtin_assume((pair & 0xffff) == 0);
    return (uint16_t)(pair >> 16);
}
#else
#define AMPERE_OR(instruction, portable) portable
#endif

/* A truth value as 0 or 1, in a way that the assembler cannot see through either, since the host could
 * change `one`. Steps combine truth values only in this way, and so never in predicate registers.
 * There, the assemblers of CUDA 12.9 to 13.4 make one instruction of `a && b` and `a || b`, and when
 * they run short of registers they recompute the second as the first. */
__constant__ uint32_t one = 1;
INLINE uint32_t as_number(BOOL truth) { return concealed(truth ? one : 0); }
template <class Number> INLINE Number as_number(Number x) { return x; }
