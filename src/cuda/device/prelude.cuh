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

#ifdef __CUDA_ARCH__
#define GPU_OR(instruction, portable) instruction
#define CONVERSION(name, To, to, From, from, instruction) \
    INLINE To name(From x)                                \
    {                                                     \
        To y;                                             \
        asm(instruction " %0, %1;" : to(y) : from(x));    \
        return y;                                         \
    }
CONVERSION(gpu_f16_to_f32, float, "=f", uint16_t, "h", "cvt.f32.f16")
CONVERSION(gpu_f32_to_f16, uint16_t, "=h", float, "f", "cvt.rn.f16.f32")
#else
#define GPU_OR(instruction, portable) portable
#endif

#if __CUDA_ARCH__ >= 800
#define AMPERE_OR(instruction, portable) instruction
CONVERSION(gpu_f32_to_bf16, uint16_t, "=h", float, "f", "cvt.rn.bf16.f32")
#else
#define AMPERE_OR(instruction, portable) portable
#endif
