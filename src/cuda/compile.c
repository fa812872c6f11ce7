/* Runs NVRTC. The headers that it sees are inside the library: the build preprocesses src/math once
 * for each precision and each integer type. */
#include <stdlib.h>

#include "cuda/form.h"
#include "cuda/gpu.h"
#include "runtime/fp_state.h"

#define HEADERS(X) \
    X(prelude)     \
    X(kernel)      \
    X(grid)        \
    X(rows)        \
    X(product)     \
    X(folding) X(casts) X(32) X(64) X(BOOL) X(U8) X(I8) X(U16) X(I16) X(U32) X(I32) X(U64) X(I64)

#define EMBED(name)                                                                  \
    extern const char lw_cuda_##name##_text[] __attribute__((visibility("hidden"))); \
    __asm__(".pushsection .rodata\nlw_cuda_" #name "_text:\n.incbin \"" #name        \
            ".cuh\"\n.byte 0\n.popsection");
HEADERS(EMBED)

#define TEXT(name) lw_cuda_##name##_text,
#define FILE_NAME(name) #name ".cuh",
static const char *const TEXTS[] = {HEADERS(TEXT)}, *const NAMES[] = {HEADERS(FILE_NAME)};

enum { MOST_ARCHITECTURES = 256, OLDEST_ARCHITECTURE = 75 };

/* The newest that this NVRTC knows and the GPU can run; 0 if there is none. */
static int target_for(int architecture)
{
    int known[MOST_ARCHITECTURES], count = 0, best = 0;
    if (lw_cuda.nvrtcGetNumSupportedArchs(&count) || count > MOST_ARCHITECTURES ||
        lw_cuda.nvrtcGetSupportedArchs(known))
        return architecture;
    for (int i = 0; i < count; i++)
        best = known[i] <= architecture && known[i] > best ? known[i] : best;
    return best;
}

static char *fetch(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                   nvrtcResult (*get)(nvrtcProgram, char *))
{
    size_t size = 0;
    char *bytes = measure(program, &size) ? NULL : calloc(1, size + 1);
    if (bytes && get(program, bytes)) {
        free(bytes);
        return NULL;
    }
    return bytes;
}

aclError lw_compile(const char *where, const char *source, int architecture, char **image,
                    char **log)
{
    const char *why = lw_load_nvrtc();
    if (why)
        return LW_FAIL(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, where, "%s", why);
    const int target = target_for(architecture);
    if (target < OLDEST_ARCHITECTURE)
        return LW_FAIL(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, where,
                       "the GPU is an sm_%d; accepted: sm_%d or later, and no older than this "
                       "NVRTC allows",
                       architecture, OLDEST_ARCHITECTURE);

    /* A GPU that is newer than NVRTC gets PTX, which its driver finishes. */
    const bool exact = target == architecture;
    const lw_text machine = lw_format("--gpu-architecture=%s_%d", exact ? "sm" : "compute", target);
    const char *const options[] = {machine.text, "--std=c++17",
                                   "--device-as-default-execution-space", "--disable-warnings",
                                   /* The CPU's bits need these. */
                                   "--fmad=false", "--ftz=false", "--prec-div=true",
                                   "--prec-sqrt=true", "--ptxas-options=--verbose"};
    nvrtcProgram program = NULL;
    lw_fp_state caller = lw_enter_default_fp();
    nvrtcResult result = lw_cuda.nvrtcCreateProgram(
        &program, source, "lanewise.cu", (int)(sizeof TEXTS / sizeof *TEXTS), TEXTS, NAMES);
    if (!result)
        result = lw_cuda.nvrtcCompileProgram(
            program, (int)(sizeof options / sizeof *options) - !log, options);
    lw_restore_fp(caller);

    char *said = program && (log || result)
                     ? fetch(program, lw_cuda.nvrtcGetProgramLogSize, lw_cuda.nvrtcGetProgramLog)
                     : NULL;
    *image = result  ? NULL
             : exact ? fetch(program, lw_cuda.nvrtcGetCUBINSize, lw_cuda.nvrtcGetCUBIN)
                     : fetch(program, lw_cuda.nvrtcGetPTXSize, lw_cuda.nvrtcGetPTX);
    if (program)
        lw_cuda.nvrtcDestroyProgram(&program);
    aclError status =
        result    ? LW_FAIL(ACL_ERROR_RT_INTERNAL_ERROR, where, "NVRTC gave %s: %.700s",
                            lw_cuda.nvrtcGetErrorString(result), said ? said : "")
        : !*image ? LW_FAIL(ACL_ERROR_RT_MEMORY_ALLOCATION, where, "out of memory for the kernel")
                  : ACL_SUCCESS;
    if (log)
        *log = said;
    else
        free(said);
    return status;
}
