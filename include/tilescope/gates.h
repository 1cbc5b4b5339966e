// What a target with gates needs to know of the tile breakpoints, traces and catches, and what it
// tells of them. A gate only narrows: the engine still tests each thread that it is told of.
#pragma once

#include "gates/gates.h"
#include "gates/records.h"
#include "model/set.h"
#include "tilescope/target.h"

typedef enum { TS_GATES_AUTO, TS_GATES_ON, TS_GATES_OFF } ts_gate_mode;

typedef struct {
    int number;
    ts_gate_kind kind;
    bool is_enabled;
    ts_set tiles, threads, launches;
    bool has_condition;
    bool has_code;      // A condition or columns.
    const char *kernel; // --in-kernel, or NULL.

    // Of a breakpoint or trace: as it was asked for, and where it stands in the loaded code.
    const char *file, *function;
    uint32_t line;
    ts_addresses addresses;

    // Of an access catch. The size is 0 while the code of its variable is not loaded.
    ts_space space; // TS_GLOBAL or TS_SHARED.
    uint64_t address, size;
    uint32_t value_size;
} ts_gate_request;

typedef TS_LIST(ts_gate_request) ts_gate_requests;

// One line of a trace that a gate has written.
typedef struct {
    int number;
    uint32_t device;
    const ts_site *site;
    const char *function; // Mangled.
    const void *layout;   // As `compile` gave it.
    const ts_gate_record *record;
    ts_launch_number launch;
} ts_traced_thread;

// The engine provides these. They may be asked in an entry that has no open target.
typedef struct {
    ts_gate_mode (*mode)(void);
    ts_error (*requests)(ts_gate_requests *requests);
    // Whether --in-kernel names the kernel with this symbol.
    bool (*names_kernel)(const char *name, const char *symbol);
    // The layout lasts as long as the process.
    ts_error (*compile)(int number, const ts_gate_place *place, ts_gate_code *code);
    // Takes the lines of one emptying of a ring, and then writes them.
    void (*add_trace)(const ts_traced_thread *line);
    ts_error (*write_traces)(void);
    // Makes the debugger ask about a stop at these addresses too, which follow the traps of
    // catches.
    ts_error (*expect_stop_at)(const ts_addresses *addresses);
} ts_gate_client;

// NULL until the engine has set it.
extern const ts_gate_client *ts_gates;

// A thread that stands at a catch's gate.
typedef struct ts_caught_thread {
    int number;
    const ts_tile *tile;
    uint32_t thread;
    const ts_site *site;
    const ts_gate_record *record;
    // The emulator gives an access as it is, in place of a record. If that has already happened,
    // `earlier` has the first bytes that it found.
    const struct ts_access *access;
    const uint8_t *earlier;
    uint32_t earlier_size;
} ts_caught_thread;

// A launch without gates, or a copy, has changed the bytes of a write catch.
typedef struct {
    int number;
    const char *call;   // Such as "cuMemsetD8".
    const char *kernel; // Mangled, or NULL.
    uint64_t launch;    // That kernel's, or UINT64_MAX when it is not known.
    // The first of the catch's elements that differs.
    uint64_t offset;
    uint32_t size;
    const uint8_t *before, *after;
} ts_changed_bytes;

// A kernel that has run, and in which a catch could not see everything.
typedef struct {
    const char *kernel; // Mangled.
    const char *reason; // A few words, such as "no PTX".
    bool run_would_help;
} ts_unseen_kernel;

typedef TS_LIST(ts_unseen_kernel) ts_unseen_kernels;

// These need no open target, and answer until the process's state is ended.

// Fails, saying why, if this process can have no gates and no launch numbers. Before `run` it fails
// only if it is already known that there will be none.
ts_error ts_require_gates(void);
ts_unseen_kernels ts_kernels_unseen_by(const ts_gate_request *request);
// Whether code that is loaded now would get a faster gate for it if it were loaded again.
bool ts_run_would_speed_up(const ts_gate_request *request);
// Whether the host has stopped because of one. It gives each once.
bool ts_take_changed_bytes(ts_changed_bytes *change);
// Writes what the gates have traced so far.
ts_error ts_drain_traces(void);
// Whether gates write the lines that this trace has at this address, so that a hit there has none.
bool ts_is_traced_by_gate(int number, uint64_t address);
// The user is resuming the program, and nothing has moved yet.
void ts_note_resumption(void);
// Leaves the program with no gate that could trap, before the debugger detaches.
void ts_release_gates(void);
