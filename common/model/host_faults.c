#include "model/host_faults.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Without a line, a place is a function or a file.
static const char *preposition_for(const char *place) {
    const char *colon = strrchr(place, ':');
    return !*place ? "" : colon && colon[1] >= '0' && colon[1] <= '9' ? " at " : " in ";
}

void ts_describe_host_fault(const ts_host_fault *fault, char text[TS_HOST_FAULT_TEXT]) {
    const char *place = fault->place ?: "", *made_at = fault->made_at ?: "";
    snprintf(text, TS_HOST_FAULT_TEXT,
             "The host %s device memory%s%s, which only kernels can reach.\n"
             "  It is offset %" PRIu64 " of the %s%" PRIu64 "-byte allocation at 0x%" PRIx64
             "%s%s%s.\n  Copy the data with cudaMemcpy, or allocate it with cudaMallocManaged.",
             fault->verb, preposition_for(place), place, fault->address - fault->start,
             fault->is_freed ? "freed " : "", fault->size, fault->start, *made_at ? ", made" : "",
             preposition_for(made_at), made_at);
}
