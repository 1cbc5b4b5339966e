// Adds gates to a module's PTX. docs/internals/gates.md describes the design.
#pragma once

#include "gates/control.h"
#include "gates/site.h"

typedef enum {
    TS_GATE_BREAK,
    TS_GATE_TRACE,
    TS_GATE_WRITE,
    TS_GATE_READ,
    TS_GATE_NAN,
    TS_GATE_INFINITY,
} ts_gate_kind;

// A breakpoint, trace or catch that is known as the module loads.
typedef struct {
    uint32_t slot;
    ts_gate_kind kind;
    // Of a breakpoint or trace: a line, or else a function. The file may be the end of a path, and
    // is NULL for any file.
    const char *file, *function;
    uint32_t line;
    uint32_t value_size; // Of the elements that an access catch watches.
    bool is_global;      // That catch needs no gate on what can touch only shared memory.
    bool has_code;       // A condition or columns.
} ts_gate_wish;

// How many registers a kernel has without gates.
typedef struct {
    const char *kernel;
    uint32_t registers;
} ts_kernel_registers;

typedef struct {
    bool wants_every_gate; // Else only those for the wishes.
    TS_LIST(ts_gate_wish) wishes;
    TS_LIST(ts_kernel_registers) registers;
    // It leaves the code empty where the wish cannot be compiled. Its error ends the gating.
    ts_error (*compile)(void *context, uint32_t slot, const ts_gate_place *place,
                        ts_gate_code *code);
    void *context;
} ts_gate_plan;

typedef struct {
    const char *name;
    bool is_kernel;
    TS_LIST(uint32_t) kernels; // The functions that are kernels and may reach this one.
    uint32_t blind;            // By 1 << ts_gate_kind: it has instructions that no gate can test.
} ts_gated_function;

typedef struct {
    const char *ptx; // In ts_scratch. NULL when the plan asks for no gate in this module.
    bool is_debug;
    uint32_t kinds;        // By 1 << ts_gate_kind: the catches that have their gates.
    uint32_t shared_kinds; // Those of them that have them on shared memory too.
    bool reads_memory;     // Some code needs the allocations.
    TS_LIST(ts_gated_function) functions;
    TS_LIST(ts_site) sites;
} ts_gated_module;

// All but the text is kept in `arena`, and does not point into `module`.
ts_error ts_gate_module(ts_arena *arena, const ts_ptx_module *module, const ts_gate_plan *plan,
                        ts_gated_module *gated);
