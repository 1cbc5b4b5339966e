// The operations of streams that the host has not yet waited for. An operation is a launch, a copy,
// a memset or a call of cuBLAS. What one host thread has waited for counts for all of them, and a
// stream's host function counts as a wait for all that came before it.
//
// The caller holds tsrt_api_lock. None of this does anything without the race detector.
#pragma once

#include "emulator/checks/findings.h"
#include "emulator/checks/operations.h"

#pragma GCC visibility push(hidden)

enum { TSRT_UNAWAITED_READ = 1, TSRT_UNAWAITED_WRITE = 2 };

// What such operations have done to these bytes of the area. It takes time in proportion to `size`.
unsigned tsrt_unawaited_accesses(tsrt_area *area, const uint8_t *start, size_t size);
// Whether any such operation has touched the area at all. It is quick, and may err towards true.
bool tsrt_may_be_unawaited(const tsrt_area *area);

typedef struct {
    tsrt_reported_access side;
    const uint8_t *address; // The first byte in conflict.
    bool is_strong;         // It was atomic or volatile.
    bool is_signal;         // It was also of a kind that the host may be meant to see early.
    uint32_t operation;
} tsrt_unawaited;

// Finds an access of theirs that conflicts with the host's. A write is preferred to a read.
bool tsrt_find_unawaited(tsrt_area *area, const uint8_t *start, size_t size, bool host_writes,
                         tsrt_unawaited *found);
// The host has waited for these.
void tsrt_host_learns(const tsrt_past *past);
// The host has seen that operation's signal, which counts as a wait for it.
void tsrt_host_follows(uint32_t operation);

extern struct tsrt_host_hooks {
    // The host has waited for an operation that it had not waited for before. It may be NULL.
    void (*after_wait)(void);
} tsrt_host_hooks;

#pragma GCC visibility pop
