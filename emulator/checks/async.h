// What asynchronous copies and wgmma tell the race detector. Without it, these do nothing.
#pragma once

#include "tilescope/translated.h"

// How a thread learns that an operation is complete. It keeps the groups of each kind apart.
typedef enum {
    TSRT_COPY_GROUPS,
    TSRT_BULK_GROUPS,
    TSRT_WGMMA_GROUPS,
    TSRT_BY_MBARRIER,
} tsrt_completion;

// Names the operation that makes the accesses in hand. 0 for a thread's own.
extern uint32_t tsrt_ticket;

// These give the ticket.
uint32_t tsrt_begin_grouped(const ts_ptx_thread *thread, tsrt_completion groups);
// `mbarrier` is a shared address.
uint32_t tsrt_begin_signalling(const ts_ptx_thread *thread, uint32_t mbarrier, bool multicasts);
// For the first lane of a warp.
uint32_t tsrt_begin_wgmma(const ts_ptx_thread *thread, const ts_instruction *instruction,
                          const uint8_t *frame);

static inline void tsrt_drop_ticket(const uint32_t *ticket) {
    if (*ticket)
        tsrt_ticket = 0;
}

// Until the end of the block, all accesses belong to the operation that `begin` has begun.
#define TSRT_ASYNCHRONOUSLY(begin)                                                                 \
    const uint32_t ticket_ __attribute__((cleanup(tsrt_drop_ticket), unused)) = (begin)

void tsrt_commit_group(const ts_ptx_thread *thread, tsrt_completion groups);
// Completes all committed groups but the newest `pending`, or only their reads.
void tsrt_wait_for_groups(const ts_ptx_thread *thread, tsrt_completion groups, uint32_t pending,
                          bool only_reads);
// The thread is about to use the register in this slot of its frame.
void tsrt_use_accumulator(ts_ptx_thread *thread, const uint8_t *frame, int32_t slot);
