// All that Tilescope knows about who runs the GPU. cuda-gdb believes that it alone resumes and
// suspends the device, and the wrappers keep that belief true enough while they do otherwise.
//
// As cuda-gdb sees it, a device is stopped or resumed. Really it is in one of these states:
//
//   stopped        Both agree. cuda-gdb's breakpoints are as it left them, and no trap is planted.
//                  A step may make a `tile_run`, which plants and lifts its traps within that call.
//   running        Both agree: `is_running`. With a break filter this is a `wave`, in which some
//                  breakpoints are out and traps stand at the kernels' entries.
//   between waves  The device has stopped for those traps alone. cuda-gdb gets an event that it
//                  ignores, and its acknowledgement resumes the device: `owes_resumption`.
//   never resumed  cuda-gdb asked for a resumption, and Tilescope ran chosen warps instead: those
//                  that are not frozen, or a wanted tile. It ends when cuda-gdb takes the
//                  `pending_event`, or suspends the device because the program was interrupted.
//
// With gates, a stop for their traps alone is also one between waves. The resumption that follows
// turns those traps into hits (gate_hits.c), and frozen warps may park while the device runs.
//
//   stopped, between waves --resume--> running, never resumed
//   running --the driver's event--> between waves, stopped
//   any state --suspend--> stopped
#pragma once

#include "targets/cuda/control/signals.h"
#include "targets/cuda/control/traps.h"
#include "tilescope/session.h"

// A breakpoint that cuda-gdb names by handle.
typedef struct {
    uint32_t device;
    uint64_t address; // 0 once it is removed.
    bool is_enabled;
} cuda_handled_breakpoint;

// A part of the session's `process`.
typedef struct {
    ts_session *session;
    cuda_program program;
    bool has_agent, has_gated_code;
    bool is_tied; // The end of the process will take the wrappers off this state.

    // The device, and what cuda-gdb has been told of it.
    bool is_running;
    uint64_t never_resumed; // By device.
    bool owes_resumption;
    // It stopped for traps alone just before cuda-gdb suspended it, and the event is still queued.
    bool has_unread_stop;
    // It hit a breakpoint just before the host stopped, and the user has not heard of either.
    bool has_unannounced_hit;
    // cuda-gdb suspends and resumes a running device in order to insert a breakpoint. That means
    // nothing while a wrapper is having it make one.
    bool is_making_proxy;
    cuda_event pending_event;
    uint64_t motions; // Counts the calls that have run warps.
    struct {
        uint64_t motions; // When cuda-gdb last read the device.
        bool must_repeat; // It has seen the warps of a report already.
        // The driver's first answer since anything moved, which alone has those warps.
        ts_arena *memory;
        void *bytes;
        uint32_t size, device;
    } reading;
    struct {
        bool are_seen;
        uint64_t motions; // When they were.
    } hits;
    // The thread that had the focus when the user last resumed the program.
    struct {
        bool is_known;
        ts_slot slot;
        uint64_t grid;
        ts_dim3 block;
    } focus;

    // To be shown at the next stop: at any, or at one that the timer has caused.
    char explanation[400];
    const char *timer_explanation;

    // cuda-gdb's breakpoints.
    cuda_insertions inserted;
    TS_LIST(cuda_handled_breakpoint) by_handle;
    ts_addresses catch_stops; // One at such an address is only for cuda-gdb, and is never set.

    // Tile breakpoints.
    const ts_break_filter *break_filter;
    struct {
        ts_arena *memory;
        cuda_traps entries;    // On one device. On any other, the breakpoints simply stay in.
        ts_addresses diverted; // The breakpoints that are out.
        cuda_traps lent;       // At the lines to which gates have sent warps back.
        bool code_has_trap;
    } wave;
    // Waves that cannot bring a wanted tile, and so need no search. That holds only while nothing
    // else moves the device, and the user has had no chance to choose other tiles.
    struct {
        uint64_t count, motions;
    } waves_to_skip;

    // Freezing.
    const ts_frozen_set *frozen_set;
    uint32_t next_sm; // After a breakpoint, the SMs before the one that hit it have nothing to do.
    struct {
        bool happened;    // A step was refused, and the program has not been resumed since.
        uint64_t muted;   // The address of the breakpoints that are disabled because of that.
        uint64_t unmuted; // The same, from their restoring until the resumption is under way.
    } refusal;
    struct {
        bool is_active; // From a resumption until a stop that anyone can see.
        double seconds; // Until the parked warps next trap.
    } parking;

    // Tile runs.
    struct cuda_pending_run *tile_run; // Only while cuda_run_tile waits for its step.
    // The warps that the last tile run left at its goal without their hitting a breakpoint there,
    // if nothing has run since. Only such a warp is held by a breakpoint that is put under it.
    struct {
        ts_launch_id launch;
        uint64_t tile;
        uint32_t warps;
    } arrivals;
} cuda_control;

// That of the current session. The process may end whenever the debugger runs a command, so do not
// keep the pointer across one.
cuda_control *cuda_this_control(void);

// An empty set of traps that lasts for the current entry.
static inline cuda_traps cuda_no_traps(const cuda_control *control, uint32_t device) {
    return (cuda_traps){.device = device, .inserted = &control->inserted, .memory = ts_scratch};
}
