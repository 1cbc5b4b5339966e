// A debug build keeps its PTX, and a table from addresses to lines of it. This reduces a function's
// PTX to what moves values and control, which is the same on every generation of GPU.
#pragma once

#include "base/map.h"
#include "code/cubin.h"
#include "ptx/parser.h"

// An instruction with several results or targets has a step for each. Gates have none.
typedef struct {
    uint32_t line, statement;
    uint32_t written, copied; // Registers, or 0. The second is the source of a plain move.
    uint32_t target;          // The step that it may jump to, or 0.
    bool is_guarded;          // It may do nothing.
    bool ends_path;           // The next step does not follow it.
    bool is_target;
} cuda_ptx_step;

typedef struct {
    const char *name;
    uint32_t writes;     // How many steps write it.
    uint32_t last_write; // One of those.
} cuda_ptx_register;

typedef struct {
    uint64_t address;
    uint32_t line;
} cuda_ptx_row;

// The first step and the first register are placeholders, so that 0 can mean none.
typedef struct cuda_ptx {
    TS_LIST(cuda_ptx_step) steps;
    TS_LIST(cuda_ptx_register) registers;
    TS_LIST(cuda_ptx_row) rows; // By address.
} cuda_ptx;

// Whether it writes its first operand, which it must have, unless that is an address.
bool ts_ptx_has_result(const ts_ptx_statement *instruction);

// It gives no rows. False if a jump has no target.
bool cuda_follow_ptx(ts_arena *arena, const ts_ptx_function *function, cuda_ptx *ptx);
// NULL when the cubin has none, or it cannot be followed. It lasts as long as the module.
const cuda_ptx *cuda_ptx_of(const cuda_function *function);

// The steps before `first` have run. Those from there to `past` may have.
typedef struct {
    uint32_t first, past;
} cuda_ptx_place;

cuda_ptx_place cuda_ptx_place_of(const cuda_ptx *ptx, uint64_t pc);
