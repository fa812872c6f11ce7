/* The copy of a row that is in the caches. */
#ifndef LW_CPU_KERNELS_COPYING_H
#define LW_CPU_KERNELS_COPYING_H

#include "cpu/kernels/unit.h"

INLINE void copy_line(char *to, const char *from)
{
    UNROLLED
    for (size_t i = 0; i < LINE; i += sizeof(vf))
        store(to + i, load(from + i));
}

/* At least a line long. The stores at the ends overlap their neighbours, which are aligned. The loop is
 * not unrolled, since prefetchers follow one store better than several. */
INLINE void copy_row(char *to, const char *from, int64_t size)
{
    const int64_t last = size - LINE;
    int64_t done = (int64_t)(-(uintptr_t)to % LINE);
    if (done)
        copy_line(to, from);
    for (; done <= last; done += LINE)
        copy_line(to + done, from + done);
    if (done < size)
        copy_line(to + last, from + last);
}

#endif
