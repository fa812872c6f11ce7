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

/* What a newer NVRTC than the driver makes does not load. */
static void load_nvrtc(void)
{
    enum { OLDEST = 12 };
    int version = 0;
    if (lw_load_driver() || lw_cuda.cuDriverGetVersion(&version))
        version = 13000; /* with no driver, which only the tests compile for */
    const char *home = getenv("CUDA_HOME");
    void *library = NULL;
    for (int major = version / 1000; !library && major >= OLDEST; major--) {
        library = dlopen(lw_format("libnvrtc.so.%d", major).text, RTLD_NOW);
        if (!library)
            library = dlopen(lw_format("%s/lib64/libnvrtc.so.%d",
                                       home && *home ? home : "/usr/local/cuda", major)
                                 .text,
                             RTLD_NOW);
    }
    nvrtc_fault =
        library ? bind(library, "NVRTC",
                       (symbol[]){LW_NVRTC_CALLS(SYMBOL) SYMBOL(nvrtcGetErrorString, ){NULL, 0}})
                : lw_format("NVRTC cannot be loaded: there is no libnvrtc.so.%d, or older one from "
                            "%d on, on the "
                            "library path or in $CUDA_HOME/lib64",
                            version / 1000, OLDEST);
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
