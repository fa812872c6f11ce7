/* The settings are apart from the code that reads them in, because errors and the log use them. */
#include "runtime/settings.h"

const char *const LW_ISA_NAMES[LW_ISAS] = {"scalar", "neon", "avx2", "avx512"};

struct lw_settings lw_settings = {.watch = LW_UNREAD, .log_level = LW_SILENT};
