/* Finds the driver and NVRTC, when they are first needed. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/gpu.h"

struct lw_cuda lw_cuda;
static lw_text driver_fault, nvrtc_fault;

typedef struct {
    const char *name;
    size_t offset;
} symbol;
#define SYMBOL(name, ...) {#name, offsetof(struct lw_cuda, name)},

static lw_text bind(void *library, const char *what, const symbol *symbols)
{
    for (const symbol *s = symbols; s->name; s++) {
        void *address = dlsym(library, s->name);
        if (!address)
            return lw_format("%s has no %s; CUDA 12 or later is needed", what, s->name);
        memcpy((char *)&lw_cuda + s->offset, &address, sizeof address);
    }
    return (lw_text){""};
}

lw_text lw_cuda_error_text(const char *call, CUresult result)
{
    const char *name = NULL, *meaning = NULL;
    lw_cuda.cuGetErrorName(result, &name);
    lw_cuda.cuGetErrorString(result, &meaning);
    return lw_format("%s gave %s (%s)", call, name ? name : lw_format("error %d", (int)result).text,
                     meaning ? meaning : "unknown");
}

aclError lw_cuda_failure(const char *where, const char *call, CUresult result)
{
    bool in_kernel = result >= CUDA_ERROR_ILLEGAL_ADDRESS && result <= CUDA_ERROR_LAUNCH_FAILED;
    aclError status = result == CUDA_ERROR_OUT_OF_MEMORY ? ACL_ERROR_RT_MEMORY_ALLOCATION
                      : in_kernel                        ? ACL_ERROR_RT_AICORE_EXCEPTION
                                                         : ACL_ERROR_RT_DRV_INTERNAL_ERROR;
    return LW_FAIL(
        status, where, "%s%s", lw_cuda_error_text(call, result).text,
        result == CUDA_ERROR_ILLEGAL_ADDRESS ? "; LANEWISE_CHECK=1 finds the tensor at fault" : "");
}

static void load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    driver_fault = library
                       ? bind(library, "libcuda.so.1", (symbol[]){LW_DRIVER_CALLS(SYMBOL){NULL, 0}})
                       : lw_format("the NVIDIA driver cannot be loaded: %s", dlerror());
    CUresult result = driver_fault.text[0] ? CUDA_SUCCESS : lw_cuda.cuInit(0);
    if (result)
        driver_fault = lw_cuda_error_text("cuInit", result);
}

enum { OLDEST_CUDA = 12 };

/* The newest whose code this driver loads. The folder is empty, or ends in a slash. */
static void *open_nvrtc(const char *folder, int driver_major)
{
    void *library = NULL;
    for (int major = driver_major; !library && major >= OLDEST_CUDA; major--)
        library = dlopen(lw_format("%slibnvrtc.so.%d", folder, major).text, RTLD_NOW);
    return library;
}

/* NVRTC asks for this library by name alone, so off the library path it must be loaded already. */
static lw_text load_builtins(const char *folder)
{
    int major = 0, minor = 0;
    lw_cuda.nvrtcVersion(&major, &minor);
    if (dlopen(lw_format("%slibnvrtc-builtins.so.%d.%d", folder, major, minor).text, RTLD_NOW))
        return (lw_text){""};
    return lw_format("NVRTC cannot be loaded: %s", dlerror());
}

static void load_nvrtc(void)
{
    int version = 0;
    if (lw_load_driver() || lw_cuda.cuDriverGetVersion(&version))
        version = 13000; /* with no driver, which only the tests compile for */
    const char *home = getenv("CUDA_HOME");
    const lw_text folder = lw_format("%s/lib64/", home && *home ? home : "/usr/local/cuda");
    void *on_path = open_nvrtc("", version / 1000);
    void *library = on_path ? on_path : open_nvrtc(folder.text, version / 1000);
    if (!library) {
        nvrtc_fault = lw_format("NVRTC cannot be loaded: there is no libnvrtc.so.%d, or older one "
                                "from %d on, on the library path or in $CUDA_HOME/lib64",
                                version / 1000, OLDEST_CUDA);
        return;
    }
    nvrtc_fault = bind(library, "NVRTC",
                       (symbol[]){LW_NVRTC_CALLS(SYMBOL) SYMBOL(nvrtcGetErrorString, ){NULL, 0}});
    if (!on_path && !nvrtc_fault.text[0])
        nvrtc_fault = load_builtins(folder.text);
}

const char *lw_load_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return driver_fault.text[0] ? driver_fault.text : NULL;
}

const char *lw_load_nvrtc(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_nvrtc);
    return nvrtc_fault.text[0] ? nvrtc_fault.text : NULL;
}
