// A model of the GPU driver and of cuda-gdb, with the behaviour that docs/driver.md records. It
// runs one kernel, written in the machine's real encodings, one warp at a time.
#pragma once

#include "targets/cuda/driver/api.h"
#include "tilescope/host.h"

typedef enum {
    WORK,    // Changes a register, and needs the last barrier to have opened.
    COMPUTE, // Does not need that.
    BARRIER, // All the tile's live warps.
    POLL,    // A volatile load.
    // Each of these four branches to `target`.
    REPEAT,     // `count` times.
    UNTIL_FLAG, // While the flag is down.
    IF_TILE,    // In tile `count`.
    IF_FIRST_WARP,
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
enum { MODEL_MOST_SMS = 160, MODEL_MOST_TILES = 1024 };

typedef struct {
    uint32_t line, rounds, work;
    uint32_t earlier_rounds; // Those of the loops that it has left.
    bool has_exited, is_waiting, is_broken;
    bool has_waited; // It was left waiting, and has not run since. The barrier may have opened.
    bool has_hit;    // A breakpoint, which the driver will step it over.
} model_warp;

typedef struct {
    bool has_begun;
    uint32_t sm, first_slot;
    model_warp warps[MODEL_WARPS];
} model_tile;

extern struct model_state {
    const model_instruction *program;
    uint32_t tile_count, sm_count;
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

    // Failures come only while Tilescope has control. Each counts down, and fails at 1.
    bool may_fail;
    uint32_t failing_call, failing_allocation;
} model;

// An instruction's index is also its source line.
uint64_t model_address(uint32_t line);
uint32_t model_line(uint64_t address);
void model_assemble(const model_instruction *program);
void model_start_driver(const model_instruction *program, uint32_t tiles, uint32_t sms);
uint32_t model_tiles_finished(void);
// Which SM a tile gets is the GPU's choice. This makes a resident tile trade places with whatever
// is in one of an SM's places.
void model_move_tile(uint32_t tile, uint32_t sm, uint32_t place);
// The tile in one of an SM's places, or -1.
int model_tile_in(uint32_t sm, uint32_t place);
// Counts one of the model's failures down, and tells whether it is due.
bool model_fails(uint32_t *countdown);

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
