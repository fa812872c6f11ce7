#include "cpu/constants.h"

#include <link.h>
#include <pthread.h>
#include <stdint.h>

enum { SMALLEST_PAGE = 4096 };

/* The segment that holds the constants. */
static uintptr_t start, end;

static int find_segment(struct dl_phdr_info *object, size_t size, void *constant)
{
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uintptr_t first = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)constant - first < segment->p_memsz) {
            start = first - first % SMALLEST_PAGE;
            end = first + segment->p_memsz;
            return 1;
        }
    }
    return 0;
}

/* It reads between objects too. */
__attribute__((no_sanitize("address"))) static void touch_pages(void)
{
    for (uintptr_t page = start; page < end; page += SMALLEST_PAGE)
        (void)*(const volatile char *)page; // NOLINT(performance-no-int-to-ptr)
}

void lw_map_constants(void)
{
    static const char CONSTANT = 1;
    dl_iterate_phdr(find_segment, (void *)&CONSTANT);
    touch_pages();
    pthread_atfork(NULL, NULL, touch_pages);
}
