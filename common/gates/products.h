// Keeps gates from changing which multiplications ptxas fuses into additions.
#pragma once

#include "gates/data_flow.h"

// ptxas may fuse this instruction's last multiplication into a sum.
bool ts_is_product(const ts_ptx_statement *instruction);
bool ts_is_sum(const ts_ptx_statement *instruction);
// A move or a negation of one register, through which ptxas follows a product.
bool ts_passes_product(const ts_ptx_statement *instruction);

// Call it once, after all gates have been added. It changes the gating's current function.
void ts_keep_products_fused(ts_gating *gating);
