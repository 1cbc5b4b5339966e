// The words for a host that has touched device memory. The emulator's runtime uses them too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TS_HOST_FAULT_TEXT = 2048 };

typedef struct {
    const char *verb;
    const char *place, *made_at; // NULL or empty if unknown.
    uint64_t address;
    uint64_t start, size; // Of the allocation.
    bool is_freed;
} ts_host_fault;

void ts_describe_host_fault(const ts_host_fault *fault, char text[TS_HOST_FAULT_TEXT]);
