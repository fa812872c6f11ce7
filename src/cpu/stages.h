/* A plan of rows, prepared to run. A *stage* is one fold, or a routine of consecutive steps that are alike
 * in being late and in having one value for each row. */
#ifndef LW_CPU_STAGES_H
#define LW_CPU_STAGES_H

#include "cpu/bands.h"
#include "cpu/routine.h"

enum { LW_BLOCKS_AT_ONCE = 16 }; /* of a lone row */

typedef struct {
    const lw_step *steps;
    int step_count;
    const lw_routine *routine; /* NULL for a fold */
    bool goes_by_lines;        /* it has arguments for each row, or for each line */
    const lw_folder *folder;
    int fold_number;
} lw_stage;

typedef struct {
    int size; /* of an element */
    bool per_row, constant;
    bool per_line; /* an input that has one element for each of a tile's lines across */
    bool buffered; /* it may need memory of a thread's own */
    size_t place;  /* of that, in the thread's scratch */
    const lw_step *first_reader;
} lw_value;

typedef struct {
    lw_banding banding;
    int stage_count, value_count, fold_count;
    lw_stage *stages;
    lw_value *values;
    /* Bytes: of one part of a band's partials, and of its strands'. */
    size_t plane, strand_plane;
    /* Places in a thread's scratch, which starts with its tables of addresses and pitches. */
    size_t folds_place, spare_places[2], routine_place, scratch_size;
    char *legs_partials; /* by band, fold and block, if there are legs */
    size_t legs_plane;
} lw_job;

/* The bytes that lw_prepare_stages needs. */
size_t lw_stages_size(const lw_plan *plan);
/* Fills in all of the job but for its banding, which is given, and what is for legs. */
void lw_prepare_stages(lw_job *job, char *memory);

/* A fold has the partials of whole rows, of a block, and of strands. A scan uses the first two. */
static inline size_t lw_fold_size(const lw_job *job)
{
    return 4 * job->plane + 2 * job->strand_plane;
}

#endif
