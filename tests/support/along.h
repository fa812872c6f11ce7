/* Every L0 operation along axes, behind one signature. Reduced axes are kept or dropped as asked. */
#ifndef TESTS_ALONG_H
#define TESTS_ALONG_H

#include "lanewise/l0.h"

#define KEEPS_REDUCED , keeps
#define KEEPS_KEPT
#define NUMBER_none
#define NUMBER_correction , parameter
#define NUMBER_order , parameter
#define NUMBER_eps , parameter
#define LW_ALONG(Name, name, shape, rule, takes, number, doc)                         \
    static lwValue along_##Name(lwValue x, lwAxes axes, bool keeps, double parameter) \
    {                                                                                 \
        (void)keeps, (void)parameter;                                                 \
        return lw##Name(x, axes KEEPS_##shape NUMBER_##number);                       \
    }
#include "l0/along.def"

enum {
#define LW_ALONG(Name, ...) ALONG_##Name,
#include "l0/along.def"
    ALONG_COUNT
};

#define REDUCES_REDUCED true
#define REDUCES_KEPT false
static const struct along {
    const char *name;
    bool reduces;
    lwValue (*apply)(lwValue x, lwAxes axes, bool keeps, double parameter);
} ALONGS[] = {
#define LW_ALONG(Name, name, shape, ...) {#Name, REDUCES_##shape, along_##Name},
#include "l0/along.def"
};

#endif
