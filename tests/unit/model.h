// A model of the GPU driver and of cuda-gdb, with the behaviour that docs/internals/driver.md
// records. It runs one kernel, written in the machine's real encodings, one warp at a time.
#pragma once

#include "targets/cuda/driver/api.h"
#include "tilescope/host.h"

typedef enum {
    WORK,           // Changes a register, and needs the last barrier to have opened.
    COMPUTE,        // Does not need that.
    BARRIER,        // Number `target`, for `count` warps or else all that are live.
    BARRIER_ARRIVE, // The same, but it does not wait.
    POLL,           // A volatile load.
    // Each of these branches to `target`.
    REPEAT,     // `count` times.
    UNTIL_FLAG, // While the flag is down.
    IF_TILE,    // In tile `count`.
    IF_FIRST_WARP,
    IF_WARP, // In warp `count`.
    RETRY,   // If the last TRY_WAIT failed.
    JUMP,
    // Each of these names mbarrier `target`.
    INIT,     // For `count` arrivals.
    TRY_WAIT, // For the phase of the warp's round, or with `count` 1 the phase before.
    ARRIVE,
    ARRIVE_IN_CLUSTER, // In each of its tiles.
    COPY,              // Arrives, and begins a copy for which the phase waits too.
    CLUSTER_ARRIVE,
    CLUSTER_WAIT,
    RAISE_FLAG,
    FAULT,
    TRAP, // The program's own breakpoint.
    EXIT,
    END, // Follows the last instruction.
} model_operation;

typedef struct {
    model_operation operation;
    uint32_t target, count;
} model_instruction;

enum { MODEL_SMS = 3, MODEL_TILES_PER_SM = 2, MODEL_WARPS = 2 };
enum { MODEL_MOST_SMS = 160, MODEL_MOST_TILES = 1024, MODEL_MOST_WARPS = 3, MODEL_BARRIERS = 3 };

typedef struct {
    uint32_t line, rounds, work;
    uint32_t earlier_rounds; // Those of the loops that it has left.
    bool has_exited, is_waiting, is_broken;
    bool has_waited;  // It was left waiting, and has not run since. The barrier may have opened.
    bool has_hit;     // A breakpoint, which the driver will step it over.
    bool has_jumped;  // To where it stands.
    bool has_passed;  // Its last TRY_WAIT.
    bool is_shut_out; // It was left waiting at the cluster barrier.
    uint32_t cluster_arrivals;
    const model_instruction *barrier; // The one that it waits at.
} model_warp;

typedef struct {
    uint32_t expected, arrived, phase;
    uint32_t copy_runs; // If a copy is under way, the calls that it has yet to outlast, plus 1.
} model_mbarrier;

typedef struct {
    model_warp warps[MODEL_MOST_WARPS];
    bool has_begun;
    uint32_t sm, first_slot;
    uint32_t arrivals[MODEL_BARRIERS]; // Of the warps that do not wait.
    model_mbarrier mbarriers[MODEL_BARRIERS];
} model_tile;

extern struct model_state {
    const model_instruction *program;
    uint32_t tile_count, sm_count, tile_warps, cluster_tiles;
    uint32_t stop_delay; // The turns that the other warps get after one has stopped.
    model_tile tiles[MODEL_MOST_TILES];
    bool flag, has_faulted;
    uint64_t planted;           // The driver's breakpoints, by line.
    uint32_t runs, resumptions; // Calls to resume_until and to resume_device.
    uint32_t interrupt_after;   // Ctrl-C comes after this many runs.
    uint32_t vain_polls;        // For an event, when there was none.
    bool sees_traps_at_once;    // Before a call to suspend_device that follows the resumption.
    uint32_t interrupt_at_stop; // Ctrl-C comes while this many-th resumption's stop is handled.
    uint64_t false_conditions;  // The ordinary breakpoints at which cuda-gdb goes on, by line.
    bool uses_handles;          // As cuda-gdb does with a driver of revision 176 or later.
    cuda_api debuggers;         // The table that cuda-gdb calls.

    // No recording settles these, so tests of pipelines try each both ways.
    uint32_t copy_runs;        // The calls of resume_until that a copy outlasts.
    bool refuses_shut_out;     // A warp at the cluster barrier is refused until that opens.
    bool has_uniform_counters; // The compiler keeps a warp's counts in uniform registers.
    uint32_t stalled_runs;     // The slow calls, in which no warp stopped.

    // Failures come only while Tilescope has control. Each counts down, and fails at 1.
    bool may_fail;
    uint32_t failing_call, failing_allocation;
} model;

// An instruction's index is also its source line.
uint64_t model_address(uint32_t line);
uint32_t model_line(uint64_t address);
void model_assemble(const model_instruction *program);
void model_start_driver(const model_instruction *program, uint32_t tiles, uint32_t sms);
// Changes the launch's shape, before it has run. All its clusters must be resident.
void model_reshape(uint32_t tile_warps, uint32_t cluster_tiles);
uint32_t model_tiles_finished(void);
// Which SM a tile gets is the GPU's choice. This makes a resident tile trade places with whatever
// is in one of an SM's places.
void model_move_tile(uint32_t tile, uint32_t sm, uint32_t place);
// The tile in one of an SM's places, or -1.
int model_tile_in(uint32_t sm, uint32_t place);
// Counts one of the model's failures down, and tells whether it is due.
bool model_fails(uint32_t *countdown);

// What an instruction that this warp has just run does to the barriers of every kind.
void model_synchronise(uint32_t tile, model_warp *warp, const model_instruction *instruction);
bool model_waits_for_cluster(uint32_t tile, const model_warp *warp);
void model_advance_copies(void);

// Stops a new launch at its first instruction, with the focus in tile 0.
void model_launch(const model_instruction *program, uint32_t tiles);
// Runs a tile command, and returns its output or its error.
const char *model_command(const char *name, const char *arguments);
// Sets a breakpoint, or deletes the one that is there.
void model_break(uint32_t line);
// As cuda-gdb's commands do. They return what the user sees: "exited", "breakpoint", "fault",
// "SIGTRAP" or "SIGINT", and then anything that Tilescope adds.
const char *model_continue(void);
const char *model_step(uint32_t instructions);
