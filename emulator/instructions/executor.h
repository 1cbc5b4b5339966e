// What an instruction can ask of whichever executor runs its thread. None of these switches
// threads: a thread that has to wait does so at the safepoint after its instruction.
//
// Tiles of a kernel without `needs_scheduler` may run on several cores at once. So global memory
// needs the CPU's atomics, and an instruction keeps no state outside its tile.
#pragma once

#include "emulator/checks/async.h"
#include "emulator/instructions/instruction.h"

// Makes every check of an access to a generic address, and gives the address to use. That differs
// for another tile's shared memory, and holds only until the instruction returns. NULL after a
// fault. `how` has the TS_ACCESS flags, and its size is the alignment.
void *tsrt_access_memory(ts_ptx_thread *thread, uint64_t address, size_t size, uint32_t how);
// The same for the emulator's own bookkeeping, such as an mbarrier's word, which never races.
void *tsrt_access_unchecked_for_races(ts_ptx_thread *thread, uint64_t address, size_t size);

// The generic form of an address in .shared or .shared::cluster. All other spaces are generic.
static inline uint64_t tsrt_generic_of_shared(const ts_ptx_thread *thread, uint32_t address) {
    return (uint64_t)thread->tile->shared + address;
}

typedef enum {
    TSRT_ADD,
    TSRT_SWAP_IF,
    TSRT_EXCHANGE_WITH
} tsrt_update_kind; // Any other is an ADD.
// Computes the new bytes from the old ones. It may be called several times.
typedef void tsrt_update(void *value, const void *context);
// An atomic update of up to 16 bytes, with every check. `old` gets what was there.
void tsrt_update_atomically(ts_ptx_thread *thread, uint64_t address, uint32_t how,
                            tsrt_update_kind kind, tsrt_update *update, const void *context,
                            void *old);
// `how` says whether it acquires and releases, and gives its scope.
void tsrt_fence(ts_ptx_thread *thread, uint32_t how);

// For the race detector: what the thread has done so far comes before whatever follows a later
// acquisition of the same object, such as an mbarrier. It is named by its generic address.
void tsrt_release_at(ts_ptx_thread *thread, uint64_t address);
void tsrt_acquire_at(ts_ptx_thread *thread, uint64_t address);
// Whoever acquires it sees the asynchronous operation in hand as complete. Outside one, that holds
// for all the cp.async copies that the thread has begun. False without the race detector.
bool tsrt_complete_copies_at(ts_ptx_thread *thread, uint64_t address);
// The thread has arrived at an mbarrier, and has not dropped out.
void tsrt_note_signal(ts_ptx_thread *thread);
// All releases of one object so far count for another too. Both are in one tile's shared memory.
void tsrt_forward_releases(ts_ptx_thread *thread, uint64_t from, uint64_t to);

// Ends every launch with this cudaError_t. The words complete "A warp faulted with".
void tsrt_raise(ts_ptx_thread *thread, int error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// The thread has changed something that another may be waiting for.
void tsrt_note_progress(ts_ptx_thread *thread);
// It has looked in vain for another's progress, or has slept. That ends its turn.
void tsrt_note_poll(ts_ptx_thread *thread, bool reads_clock);
// What it has looked for has come, so the other lanes of its warp wait for it again.
void tsrt_note_end_of_polling(ts_ptx_thread *thread);

// One of the threads that have met for a collective instruction. They may be at different ones.
typedef struct {
    const ts_instruction *instruction;
    uint8_t *frame;
    ts_ptx_thread *thread;
} tsrt_member;

// `lanes` has the members that are there: those of the mask that have not exited. It writes the
// results into their cells.
typedef void tsrt_collective(const tsrt_member warp[TS_LANES], uint32_t lanes);
// Waits for the lanes of `mask` to call this with the same function, and calls that once. With
// `orders_memory` it is a __syncwarp to the race detector. A mask without its own lane faults.
void tsrt_meet_warp(tsrt_member self, uint32_t mask, tsrt_collective *perform, bool orders_memory);
// The same for whichever lanes come to this instruction together, as for activemask.
void tsrt_meet_active_lanes(tsrt_member self, tsrt_collective *perform);

typedef enum { TSRT_ONLY_WAIT, TSRT_ONLY_ARRIVE, TSRT_COUNT, TSRT_ALL, TSRT_ANY } tsrt_barrier_kind;
// One of the tile's 16 barriers, for `count` threads, or with 0 for all. The last three kinds write
// their result into the 8 bytes of `result`.
void tsrt_use_barrier(ts_ptx_thread *thread, uint32_t barrier, uint32_t count,
                      tsrt_barrier_kind kind, bool predicate, void *result);
void tsrt_arrive_at_cluster(ts_ptx_thread *thread);
void tsrt_wait_for_cluster(ts_ptx_thread *thread);
uint32_t tsrt_cluster_rank(const ts_ptx_tile *tile);
