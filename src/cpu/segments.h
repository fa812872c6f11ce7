/* What a prepared routine is made of. */
#ifndef LW_CPU_SEGMENTS_H
#define LW_CPU_SEGMENTS_H

#include "cpu/instructions.h"
#include "cpu/routine.h"

enum {
    NONE = -1,
    /* Elements in a strip. Each is a multiple of the least, which is whole lines in any dtype. */
    LEAST_STRIP = 64,
};

/* Memory that the segments use. Before each strip, its address goes into a table. */
typedef enum {
    GIVEN,   /* the caller's */
    PATTERN, /* a uniform value of the caller's, spread out for kernels */
    BUFFER,
    SLOT
} place_kind;

typedef struct {
    place_kind kind;
    int value;     /* of a given place or a pattern */
    int item_size; /* 0 for a given value that is uniform */
    size_t offset; /* in the scratch */
} place;

/* Where a place's first row is, and the bytes from one row to the next. */
typedef struct {
    char *first;
    int64_t pitch;
} track;

/* A bit for each place. It means nothing in a routine that has more. */
typedef uint64_t place_set;
enum { MOST_IN_SET = 64 };

static inline place_set only_place(int number) { return (place_set)1 << number % MOST_IN_SET; }

typedef struct {
    const lw_interpreter *interpreter; /* NULL for a kernel */
    lw_listing listing;
    lw_step step; /* the kernel's, with places for values */
    /* LW_STREAMING if it may stream. A kernel's has its uniform arguments too, and LW_NEAR if none is far. */
    lw_mode mode;
    int ahead;        /* the place that it reads ahead, under LW_READS_FOR_OTHERS */
    int cosines;      /* the place for those, if the step is a Sin that gives them too; else NONE */
    place_set places; /* all that it uses */
} segment;

struct lw_routine {
    const lw_kernels *kernels;
    segment *segments;
    place *places;
    int segment_count, place_count;
    int leading; /* the given place on whose lines long rows are cut, or NONE */
    bool may_stream;
    size_t strip; /* elements */
    size_t scratch;
};

#endif
