// The emulated device, as the rest of the runtime sees it. One OS thread runs it at a time,
// though the light executor (execution/light.c) calls on others to help it.
//
// Code that a CUDA thread calls never switches threads. It leaves a request here and returns, and
// the safepoint that follows each call in device code acts on that. So a thread always stands in
// the program's own code.
#pragma once

#include "emulator/device/abi.h"
#include "tilescope/emulator.h"
#include "tilescope/translated.h"

extern ts_emulator tilescope_emulator;

// What an OS thread has while it runs tiles for the light executor.
typedef struct {
    ts_ptx_thread *current; // Between threads, one with no owner.
    bool must_park, has_faulted;
} tsrt_core;
extern __thread tsrt_core *tsrt_own_core;

static inline ts_fiber *tsrt_thread(void) {
    return tsrt_own_core ? tsrt_own_core->current->owner : tilescope_emulator.current;
}

static inline bool tsrt_is_on_stack(const ts_fiber *fiber, uint64_t address) {
    return fiber && address >= fiber->stack_end && address < fiber->stack_top;
}

// Room below each thread's stack for the runtime's own calls.
enum { TSRT_STACK_RESERVE = 64 << 10 };
// From the top of a stack to the kernel's frame: a gap, the return address and the saved rbp.
enum { TSRT_KERNEL_FRAME = 32 };

// Tells the thread's fiber where its stack is.
static inline ts_fiber *tsrt_locate_stack(const ts_ptx_thread *thread) {
    ts_fiber *fiber = thread->owner;
    fiber->stack_end = thread->stack_low - TSRT_STACK_RESERVE;
    fiber->stack_top = thread->stack_low + thread->stack_size;
    fiber->kernel_frame = fiber->stack_top - TSRT_KERNEL_FRAME;
    return fiber;
}

// False on the host, also while another OS thread runs the device.
static inline bool tsrt_on_device(void) {
    if (tsrt_own_core)
        return tsrt_thread();
    return tsrt_is_on_stack(tilescope_emulator.current, (uintptr_t)__builtin_frame_address(0));
}

// For a CUDA thread.

// Count each write outside the thread's stack. Without one, a loop may be only waiting.
extern uint64_t tsrt_progress;
// The thread has read a volatile, done an atomic that changed nothing, or read a clock. That ends
// its turn.
void tsrt_poll(ts_poll what, uint64_t safepoint);
// Ends its turn, so that the lanes of a warp take volatile accesses in step.
void tsrt_yield(void);
// Stops at the thread, and then ends every launch with this cudaError_t. The first fault counts.
// "A warp faulted with NAME. It is a ACCESS, by thread 3, at ADDRESS." ACCESS may be NULL.
void tsrt_fault(int error, const char *name, const char *access, uint64_t address);
// The same for any thread, without ending its turn.
void tsrt_fault_in(ts_fiber *fiber, int error, const char *name, const char *access,
                   uint64_t address);
// Stops at the thread for a race, if a debugger is there.
void tsrt_stop_for_race(ts_fiber *thread);
// For an access hook. `then` runs once the access has happened, before any other thread does. It is
// always the same function.
void tsrt_after_access(ts_fiber *thread, void (*then)(ts_fiber *thread));
typedef struct {
    uint64_t safepoint, frame;
} tsrt_site;
// Where in translated code the thread is, whether it runs or waits.
tsrt_site tsrt_site_in(const ts_fiber *thread);
bool tsrt_is_in_library(uint64_t safepoint);
// For a safepoint in one of CUDA's headers, and its frame: that of the call which led there from
// the user's code, if there is one.
uint64_t tsrt_users_safepoint(const ts_fiber *thread, uint64_t safepoint, uint64_t frame);
// A safepoint's file and line. For 0, "??" and 0.
const char *tsrt_place(uint64_t safepoint, uint32_t *line);
enum { TSRT_SHARED_SIZE = TS_SHARED_WINDOW };
const struct tsrt_launch *tsrt_request_of(const ts_emulated_launch *launch);

// Returns once all earlier tiles of the launch have ended, if they run on other cores. The thread
// may then print, or use any other state of the runtime, without a lock. It must hold no lock,
// because this does not return if one of those tiles faults.
void tsrt_await_earlier_tiles(void);

// For the host. The caller sees to it that only one OS thread is inside these.

uint32_t tsrt_multiprocessors(void);
enum { TSRT_SM_THREADS = 2048, TSRT_SM_TILES = 8 };
// Counts a launch that the host has made, and says how many its kernel had before.
uint64_t tsrt_count_launch(const struct tsrt_launch *launch);
// Takes a valid launch, and its closure. Returns its number, or 0 if too many are in flight.
uint64_t tsrt_start(const struct tsrt_launch *launch, uint64_t ordinal);
bool tsrt_has_ended(uint64_t launch);
// Runs the device until a launch ends (true), or until nothing can go on without the host.
bool tsrt_run(void);
// tsrt_run gave false, and the host waits for the device. This waits a little for other host
// threads, or else stops in the debugger, or else reports the deadlock and exits. Call tsrt_run
// again afterwards. It calls `let_others_in`, which should drop the caller's lock for a moment.
void tsrt_wait_in_vain(void (*let_others_in)(void));
// Learns whether there is a debugger, and what it wants, even if no kernel has run yet.
void tsrt_consult_debugger(void);
// Stops a debugger, which shows the innermost frame of the user's.
void tsrt_stop_for_host_finding(void);
// Pieces of memory that other processes may write.
extern uint32_t tsrt_shares;
// Tells `tile enter` that a launch was refused.
void tsrt_launch_failed(const char *error_name, int error);
// The cudaError_t of the first fault, or 0. Clear it to reset the device.
extern int tsrt_sticky_error;
// Makes the exit status 1 if it would have been 0.
void tsrt_fail_at_exit(void);
// The module's variables become regions, and the debugger learns of its functions.
void tsrt_add_translated_module(const ts_translated_module *module);
// Tells the debugger which of the host's variables stands for this one. NULL takes that back.
void tsrt_set_shadow(const ts_translated_module *module, const ts_translated_variable *variable,
                     const void *shadow);
// None of its kernels may be running.
void tsrt_remove_translated_module(const ts_translated_module *module);
// Whether modules need a safepoint at each line: for a debugger, a seed or TILESCOPE_LINES=1.
bool tsrt_wants_lines(void);
// Reports that the emulator itself cannot go on, and exits.
void tsrt_die(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
