/* Partial vectors, for the instruction sets that cannot mask a load or store by byte. */
#ifndef LW_LANES_NO_BYTE_MASKS_H
#define LW_LANES_NO_BYTE_MASKS_H

INLINE void copy_to_vector(vf *to, const void *from, size_t size)
{
    *to = splat(0);
    memcpy(to, from, size);
}

INLINE void copy_from_vector(void *to, const vf *from, size_t size) { memcpy(to, from, size); }
INLINE void copy_from_part(void *to, const vf *from, size_t written, size_t size)
{
    (void)written, memcpy(to, from, size);
}

#endif
