/* A stand-in for NVRTC that builds a kernel for the host, with emulator.cuh. The "cubin" is the path of
 * the shared library. Builds are kept by the hash of their text. */
#include <fcntl.h>
#include <nvrtc.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the header's name for it
struct _nvrtcProgram {
    char headers[512], source[600], image[600];
};

static uint64_t hash_of(uint64_t hash, const char *text)
{
    while (*text)
        hash = (hash ^ (unsigned char)*text++) * 0x100000001b3;
    return hash;
}

/* Other processes may be writing the same file. */
static void put(const char *folder, const char *name, const char *text)
{
    char path[700], draft[720];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    snprintf(draft, sizeof draft, "%s.%d", path, (int)gettid());
    mkdir(folder, 0777);
    FILE *file = access(path, F_OK) ? fopen(draft, "w") : NULL;
    if (file && (fputs(text, file) < 0 || fclose(file) || rename(draft, path)))
        abort();
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames)
{
    (void)name;
    struct stat emulator;
    nvrtcProgram p = *prog = calloc(1, sizeof *p);
    if (!p || stat(EMULATOR, &emulator))
        return NVRTC_ERROR_INTERNAL_ERROR;
    uint64_t hash = (uint64_t)emulator.st_mtime;
    for (int i = 0; i < numHeaders; i++)
        hash = hash_of(hash, headers[i]);
    mkdir(KERNELS, 0777);
    snprintf(p->headers, sizeof p->headers, "%s/%016llx", KERNELS, (unsigned long long)hash);
    for (int i = 0; i < numHeaders; i++)
        put(p->headers, includeNames[i], headers[i]);
    snprintf(p->source, sizeof p->source, "%s/%016llx", p->headers,
             (unsigned long long)hash_of(1, src));
    snprintf(p->image, sizeof p->image, "%.580s/kernel.so", p->source);
    put(p->source, "kernel.cu", src);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog)
{
    free(*prog);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options)
{
    int exact = 0;
    for (int i = 0; i < numOptions; i++)
        exact += !strcmp(options[i], "--fmad=false") || !strcmp(options[i], "--ftz=false");
    if (exact != 2 || getenv("FAKE_NVRTC_FAILS"))
        return NVRTC_ERROR_COMPILATION;
    if (!access(prog->image, F_OK))
        return NVRTC_SUCCESS;
    char draft[620];
    snprintf(draft, sizeof draft, "%s.%d", prog->image, (int)gettid());
    /* A misaligned access ends a real kernel, so it ends this one. */
    char *arguments[] = {HOST_CXX,
                         "-x",
                         "c++",
                         "-std=c++17",
                         "-w",
                         "-shared",
                         "-fPIC",
                         "-ffp-contract=off",
                         "-fno-strict-aliasing",
                         "-fsanitize=alignment,bounds",
                         "-fsanitize-undefined-trap-on-error",
                         "-nodefaultlibs",
                         "-fno-exceptions",
                         "-pipe",
                         "-I",
                         prog->headers,
                         "-I",
                         prog->source,
                         EMULATOR,
                         "-o",
                         draft,
                         NULL};
    pid_t child = 0;
    int status = 1;
    if (!posix_spawn(&child, HOST_CXX, NULL, NULL, arguments, environ))
        waitpid(child, &status, 0);
    return status || rename(draft, prog->image) ? NVRTC_ERROR_COMPILATION : NVRTC_SUCCESS;
}

#define GETTERS(What, size_name, text_name, text)                          \
    nvrtcResult nvrtcGet##What##Size(nvrtcProgram prog, size_t *size_name) \
    {                                                                      \
        (void)prog;                                                        \
        *size_name = strlen(text) + 1;                                     \
        return NVRTC_SUCCESS;                                              \
    }                                                                      \
    nvrtcResult nvrtcGet##What(nvrtcProgram prog, char *text_name)         \
    {                                                                      \
        (void)prog;                                                        \
        memcpy(text_name, text, strlen(text) + 1);                         \
        return NVRTC_SUCCESS;                                              \
    }
GETTERS(CUBIN, cubinSizeRet, cubin, prog->image)
GETTERS(PTX, ptxSizeRet, ptx, prog->image)
GETTERS(ProgramLog, logSizeRet, log, "the compiler's complaint")

const char *nvrtcGetErrorString(nvrtcResult result)
{
    return result ? "NVRTC_ERROR_COMPILATION" : "NVRTC_SUCCESS";
}

nvrtcResult nvrtcVersion(int *major, int *minor)
{
    *major = 13;
    *minor = 0;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs)
{
    *numArchs = 2;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs)
{
    memcpy(supportedArchs, (int[]){80, 90}, 2 * sizeof(int));
    return NVRTC_SUCCESS;
}
