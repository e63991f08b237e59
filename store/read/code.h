/* The machine code that a store keeps of sampled functions. */
#pragma once

#include "store/read/profile.h"

/* The packed code (symbolizer/client/function_code.h) of the function of `module` that holds
 * `address`, from any of `recordings`. NULL without an error if none was kept. */
GBytes *store_read_code(Store *store, GPtrArray *recordings, const ProfileModule *module,
                        uint64_t address, GError **error);
