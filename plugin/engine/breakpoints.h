// Tile breakpoints, traces and catches. Each is one of the debugger's breakpoints, with a filter
// kept here.
#pragma once

#include "engine/catch_bytes.h"
#include "engine/locations.h"
#include "engine/selection.h"
#include "tilescope/gates.h"

// The location of each catch: the agent calls it when a launch or a copy has changed watched bytes.
#define TS_CATCH_LOCATION "tilescope_bytes_changed"

typedef enum { TS_TO_DEBUGGER, TS_TO_TEXT, TS_TO_CSV, TS_TO_JSON_LINES } ts_destination;

typedef struct ts_tile_breakpoint {
    int number;
    ts_gate_kind kind;
    ts_destination destination; // Of a trace.
    const char *location, *arguments;
    const char *saved_arguments; // Those that set it again in another session.
    ts_named_line named;
    ts_selector selector;
    // For a trace, else NULL.
    const char *format;
    ts_strings expressions;
    const char *path;
    bool adds_to_file; // Until then, its first lines replace those of an earlier trace.
    // For a catch of writes or reads. The bytes are as they were found when it was set, or NULL.
    ts_catch_operand operand;
    const ts_catch_bytes *bytes;

    ts_arena memory; // It holds this struct too.
    struct ts_tile_breakpoint *next_deleted;
} ts_tile_breakpoint;

// What a tile breakpoint has met in one process.
typedef struct {
    uint64_t matches;   // Threads.
    uint64_t undecided; // Threads in which the condition could not be evaluated.
    uint64_t changes;   // Those that a catch has seen only from the host.
    bool has_met_kernel;
    bool has_doubtful_lines; // A trace has kept lines that may be of launches that were not chosen.
    ts_strings functions;    // Those that hold its GPU code. They are noted only for --launch.
    const ts_catch_bytes *bytes; // Of a catch, once they are known in this process.
    bool has_missed_bytes;       // Its operand could not be evaluated at its location.
    bool has_had_address;
    const char *blindness; // Why a catch can see nothing in this process, or NULL.
} ts_breakpoint_counts;

typedef TS_LIST(ts_tile_breakpoint *) ts_tile_breakpoints;

static inline bool ts_is_catch(const ts_tile_breakpoint *breakpoint) {
    return breakpoint && breakpoint->kind >= TS_GATE_WRITE;
}

static inline bool ts_is_access_catch(const ts_tile_breakpoint *breakpoint) {
    return breakpoint->kind == TS_GATE_WRITE || breakpoint->kind == TS_GATE_READ;
}

static inline const char *ts_breakpoint_noun(const ts_tile_breakpoint *breakpoint) {
    return ts_is_catch(breakpoint) ? "catch" : breakpoint->format ? "trace" : "breakpoint";
}

// One address of an enabled breakpoint, ours or ordinary.
typedef struct {
    int number;
    uint64_t address;
    const char *condition; // An ordinary one's, or NULL.
    bool is_misplaced;     // The debugger has put it on another line, where it must not match.
    bool needs_proxy;      // The debugger does not know of this address.
} ts_breakpoint_place;

typedef TS_LIST(ts_breakpoint_place) ts_breakpoint_places;

// Copies it, and gives it its number.
ts_error ts_add_tile_breakpoint(ts_tile_breakpoint *wanted, bool *is_pending);
// Those that the user has not deleted, by number. They last for this entry, whatever it deletes.
ts_error ts_list_tile_breakpoints(ts_tile_breakpoints *list);
// The same without asking the debugger, so one that has just been deleted may be among them.
ts_tile_breakpoints ts_known_tile_breakpoints(void);
// NULL for an ordinary breakpoint.
ts_tile_breakpoint *ts_tile_breakpoint_numbered(int number);
ts_error ts_list_breakpoint_places(ts_breakpoint_places *places);
// Call it whenever code has been loaded, or a breakpoint has changed.
ts_error ts_arm_breakpoints(void);
// Keeps a proxy at each of these GPU addresses, until its code is unloaded.
ts_error ts_expect_stop_at(const ts_addresses *addresses);
// What a catch watches now. The size is 0 while that is not known.
ts_error ts_bytes_of(const ts_tile_breakpoint *breakpoint, ts_catch_bytes *bytes);
// In this session's process.
ts_breakpoint_counts *ts_counts_of(const ts_tile_breakpoint *breakpoint);
