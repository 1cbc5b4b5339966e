// What Tilescope asks of the debugger that it runs in.
#pragma once

#include "tilescope/coord.h"
#include "tilescope/error.h"
#include "tilescope/symbols.h"

// Strings and arrays that a host returns last until the current entry returns.

typedef struct {
    bool has_program; // A process or a core dump.
    bool is_dump, is_remote, is_running;
    bool has_devices; // False until the program has started CUDA.
    int pid;
} ts_host_state;

typedef struct {
    uint32_t columns, rows; // 0 when unlimited.
    bool has_colour;
} ts_screen;

// One address of one of the user's enabled breakpoints.
typedef struct {
    int number;
    uint64_t address;
    const char *condition; // NULL when there is none.
} ts_breakpoint;

typedef struct {
    ts_breakpoint *items;
    size_t count;
} ts_breakpoints;

// Whether a breakpoint was bound to GPU code at any time in the latest run.
typedef enum { TS_HISTORY_UNKNOWN, TS_NEVER_ON_GPU, TS_WAS_ON_GPU } ts_gpu_history;

// A breakpoint as it was asked for, whether or not it has an address.
typedef struct {
    int number; // Below 0 for one that the user does not see.
    const char *location;
    bool is_enabled, is_pending;
    uint32_t hits;
    ts_gpu_history history;
} ts_request;

typedef struct {
    ts_request *items;
    size_t count;
} ts_requests;

// What a pointer points at.
typedef struct {
    const ts_type *type; // NULL when it is not known.
    uint64_t address;
    const char *symbol; // Of the variable that holds that address, or NULL.
    uint64_t offset;    // In that variable.
} ts_pointee_place;

typedef struct {
    ts_error (*state)(ts_host_state *state);
    ts_error (*screen)(ts_screen *answer);
    ts_error (*write)(const char *text);
    // Shows a line at once, apart from the command's output.
    ts_error (*notice)(const char *text);
    // ts_interrupted after Ctrl-C.
    ts_error (*check_interrupt)(void);
    // While a breakpoint decides, the debugger keeps a Ctrl-C to itself. This has it sent on to the
    // program.
    ts_error (*forward_interrupt)(void);
    // Runs a debugger command. With `output`, its text is captured there.
    ts_error (*execute)(const char *command, const char **output);

    // For the console. This fails, saying why, while an editor or a TUI has the terminal.
    ts_error (*lend_terminal)(void);
    // Runs a line as if it were typed at the prompt, but with no pager. It returns when the program
    // has stopped again and all output is on the terminal.
    ts_error (*obey)(const char *line);
    // The whole lines that the debugger would complete this one to.
    ts_error (*complete)(const char *line, ts_paths *lines);

    // False when the focus is on a host thread.
    ts_error (*focused)(ts_slot *slot, bool *answer);
    // Moves the user's focus; NULL means the host thread.
    ts_error (*focus)(const ts_slot *slot);

    ts_error (*kernel_number)(ts_slot slot, uint32_t *number);
    ts_error (*restore_focus)(void);

    ts_error (*breakpoints)(ts_breakpoints *breakpoints);
    ts_error (*requests)(ts_requests *requests);
    // Sets one of the user's breakpoints that leaves it to ts_should_stop whether to stop.
    ts_error (*add_breakpoint)(const char *location, int *number, bool *is_pending);
    // Keeps a hidden breakpoint at exactly these locations and GPU addresses. Each asks
    // ts_should_proxy_stop.
    ts_error (*set_proxies)(const ts_paths *locations, const ts_addresses *addresses);
    // cuda-gdb takes an address for the host's while it is still loading the code there. This makes
    // again the proxies that were set at such a time. It may be NULL.
    ts_error (*remake_early_proxies)(void);
    // For a hit that the debugger has not seen: uses up its ignore count, or else says to stop.
    ts_error (*count_hit)(int number, bool *stops);
    // The same for its commands. `goes_on` says that they ended in `continue`, which is not run.
    ts_error (*run_commands)(int number, bool *goes_on);
    // Evaluates a pointer in the selected frame, or with no program, and reads nothing behind it.
    // TS_ERROR_UNSUPPORTED when it is no pointer.
    ts_error (*follow_pointer)(const char *expression, ts_pointee_place *place);
    // Runs the host's line. If that launches a kernel, it stops when the kernel begins. Else it
    // gives the launch's error, or NULL if there was no launch.
    ts_error (*run_into_launch)(const char **failure);
    // Disables the user's breakpoints at this address and tells whether there were any. For 0, it
    // enables them again.
    ts_error (*mute_breakpoints)(uint64_t address, bool *answer);
    // Steps the focused thread by one instruction, unannounced and with no breakpoint in place.
    ts_error (*step_quietly)(void);
    // Moves the cursor to the focused thread and, unless `quietly`, shows where that stands.
    // After it has `moved`, the debugger's own displays are redrawn too. A front end is always
    // told.
    ts_error (*announce)(bool quietly, bool moved);
} ts_host_ops;

// The debugger of this process. The binding sets it before the first command.
extern const ts_host_ops *ts_host;
