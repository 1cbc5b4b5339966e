#include "model/host_faults.h"

#include <inttypes.h>
#include <stdio.h>

void ts_describe_host_fault(const ts_host_fault *fault, char text[TS_HOST_FAULT_TEXT]) {
    const char *place = fault->place ?: "", *made_at = fault->made_at ?: "";
    snprintf(text, TS_HOST_FAULT_TEXT,
             "The host %s device memory%s%s, which only kernels can reach.\n"
             "  It is offset %" PRIu64 " of the %s%" PRIu64 "-byte allocation at 0x%" PRIx64
             "%s%s.\n  Copy the data with cudaMemcpy, or allocate it with cudaMallocManaged.",
             fault->verb, *place ? " at " : "", place, fault->address - fault->start,
             fault->is_freed ? "freed " : "", fault->size, fault->start,
             *made_at ? ", made at " : "", made_at);
}
