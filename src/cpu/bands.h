/* How a plan of rows is cut up. A *band* is some rows that are worked on together. A *tile* is a piece of
 * each row of a band, or all of them if the plan revisits its rows. If the bands are too few for the
 * threads, each is cut into *legs* of whole blocks, whose partials are joined afterwards.
 * No band crosses from one *sheet* to the next. A sheet is all the rows, or those along the first axis from
 * row to row, if that lets their tiles be worked on where they lie. */
#ifndef LW_CPU_BANDS_H
#define LW_CPU_BANDS_H

#include "cpu/kernels.h"
#include "plan/text.h"

/* Lines of up to so many elements are too short for a loop of their own. */
enum { LW_NARROW = LW_FEWEST_ACROSS };

typedef struct {
    const lw_plan *plan;
    const lw_kernels *kernels;
    bool across; /* a tile's lines run from row to row, not along the rows */
    bool narrow; /* and are short. They then lie end to end, and are taken LW_STRANDS at a time */
    bool revisits, near;
    bool streaming;     /* outputs bypass the caches, */
    bool streams_tiles; /* from a buffer, since their rows are too short to do so one by one */
    int64_t row_count, band_rows, band_count;
    int64_t sheet_rows, bands_in_sheet;
    bool
        deals_bands; /* they come from each sheet in turn, so that what sheets share stays in the cache */
    int64_t tile_length, leg_length, leg_count;
    int64_t nanoseconds;
} lw_banding;

/* Indices along the rows, or of the rows, in the order of the plan's axes. */
typedef struct {
    int64_t first, count;
} lw_range;

/* bands.c */
void lw_choose_banding(lw_banding *b, const lw_plan *plan, const lw_kernels *kernels);
bool lw_goes_across(const lw_plan *plan);
lw_range lw_rows_of_band(const lw_banding *b, int64_t band);
/* If not, as a weight does not, it stays in the cache from band to band. */
bool lw_varies_by_row(const lw_plan *plan, int operand);

/* gather.c. Whether the operand is an output that is written only when its tile is done. */
bool lw_is_held_back(const lw_banding *b, int operand);
/* Whether every tile of the operand can be worked on where it lies. */
bool lw_is_always_direct(const lw_banding *b, int operand);
char *lw_find_row(const lw_plan *plan, const lw_operand *o, int64_t row);
/* Where this tile of the operand lies, if it can be worked on there; else NULL. */
char *lw_find_tile(const lw_banding *b, int operand, lw_range along, lw_range rows, int64_t *pitch);
/* Copies a tile between the operand and a dense buffer. */
void lw_exchange_tile(const lw_banding *b, const lw_operand *o, lw_range along, lw_range rows,
                      char *buffer, bool inwards);

/* rows.c. False, with nothing written, if there is no memory. */
bool lw_run_rows(const lw_plan *plan, const lw_kernels *kernels);
lw_text lw_describe_rows(const lw_plan *plan, const lw_kernels *kernels);

#endif
