/* The worker's answer to WORKER_CODE. */
#pragma once

#include "symbolizer/symbolizer.h"

/* The function that holds `address`, as function_code_pack() gives it. */
GBytes *read_code(Symbolizer *symbolizer, uint64_t address, GError **error);
