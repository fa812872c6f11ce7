#include "runtime/checker.h"

const lw_checks *lw_checker;
