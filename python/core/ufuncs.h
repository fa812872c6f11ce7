/* lanewise._core, under lanewise.accelerate(): loops for NumPy's ufuncs, which replacement.c installs. */
#ifndef LW_PYTHON_UFUNCS_H
#define LW_PYTHON_UFUNCS_H

#include "core.h"

#define PY_UFUNC_UNIQUE_SYMBOL lw_ufunc_api
#ifndef IMPORTS_UFUNCS
#define NO_IMPORT_UFUNC
#endif
#include <numpy/ufuncobject.h>

#include "cpu/flagged.h"

/* loops.c. Only NumPy's float and complex dtypes have loops, and NumPy's number for the dtype. */
extern const PyUFuncGenericFunction LOOPS[LW_OPS][LW_DTYPES];
extern const int TYPE_NUMBERS[LW_DTYPES];
extern atomic_bool loops_reached[LW_OPS][LW_DTYPES]; /* each loop sets its own */
/* Before a loop is first used. A few leave some elements to the one that they replace. */
void keep_numpys_loop(lw_op op, lw_dtype type, PyUFuncGenericFunction loop, void *data);
/* What a loop does, but it returns its flags, as NPY_FPE_INVALID and the like. */
int run_for_errors(const lw_flagged *call);

/* short_calls.c. Whether the ufunc's short calls on this dtype bypass NumPy's dispatch. */
void set_short_cut(PyUFuncObject *ufunc, lw_op op, lw_dtype type, bool is_open);

#endif
