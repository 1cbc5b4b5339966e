// Write catches for what no thread writes: copies, memsets and calls of cuBLAS.
#pragma once

#include <stddef.h>

// The task in hand may be about to write these bytes, which are open.
void tsrt_expect_change(const void *start, size_t size);
// It is done. A debugger stops here for each catch whose bytes differ.
void tsrt_report_changes(const char *call);
