// What Tilescope asks about the program's code: its lines, functions, variables and types.
#pragma once

#include "tilescope/coord.h"
#include "tilescope/error.h"
#include "tilescope/type.h"

// The debugger provides these, and symbols/cubins.h provides some of them from cubins alone. One
// that a provider cannot do fails with TS_ERROR_UNSUPPORTED. Strings, arrays and types that they
// return last until the current entry returns.

typedef struct {
    const char *function, *file; // NULL when unknown.
    uint32_t line;               // 0 when unknown.
    uint64_t pc;
    uint32_t depth; // How many calls lie below it. Inlined frames share their caller's depth.
} ts_frame;

typedef struct {
    ts_frame *items; // Innermost first.
    size_t count;
} ts_frames;

// Where names are looked up: one frame of a thread, or else an address in the code.
typedef struct {
    ts_slot slot;
    uint32_t level;
    uint64_t pc;   // Unless it is 0 there is no thread, and only constants have a value.
    bool is_users; // In place of all that, the frame that the user has selected, also on the host.
} ts_viewpoint;

typedef enum {
    TS_HOME_COMPUTED, // Only the debugger can work it out.
    TS_HOME_NONE,     // The variable is optimised out.
    TS_HOME_REGISTER,
    TS_HOME_PIECES,   // Registers hold parts of it.
    TS_HOME_FRAME,    // At an offset from the frame's base.
    TS_HOME_ADDRESS,  // At one address in every thread.
    TS_HOME_INDIRECT, // Behind a pointer in memory. A number other than 0 is its offset.
} ts_home_kind;

// As Python names them. It ends with NULL.
static const char *const ts_home_kind_names[] = {"computed", "none",    "register", "pieces",
                                                 "frame",    "address", "indirect", NULL};

// Where a variable lives while the PC is from `first` to just before `past`.
typedef struct {
    uint64_t first, past;
    ts_home_kind kind;
    // A PTX register such as "%r6". For other kinds it only tells one home from another.
    const char *name;
    uint64_t number; // The offset, in two's complement, or the address.
} ts_home;

typedef struct {
    ts_home *items;
    size_t count;
} ts_homes;

// Where no range holds the PC, the variable is optimised out.
static inline ts_home ts_home_at(ts_homes homes, uint64_t pc) {
    for (size_t index = 0; index < homes.count; index++)
        if (pc >= homes.items[index].first && pc < homes.items[index].past)
            return homes.items[index];
    return (ts_home){.kind = TS_HOME_NONE, .name = ""};
}

typedef struct {
    const ts_type *type;
    ts_homes homes; // As the compiler lists them. ptx/homes.h says how far nvcc's can be trusted.
    bool is_constant, has_address;
    uint64_t address; // In the viewpoint's thread.
    // How many variables of that name its block has, as Triton's do. They are `x$1`, `x$2` and on.
    uint32_t namesakes;
} ts_variable;

typedef struct {
    uint64_t *items;
    size_t count;
} ts_addresses;

static inline bool ts_addresses_have(const ts_addresses *addresses, uint64_t address) {
    for (size_t index = 0; index < addresses->count; index++)
        if (addresses->items[index] == address)
            return true;
    return false;
}

typedef struct {
    const char **items;
    size_t count;
} ts_paths;

typedef struct {
    // The names of a frame's variables and parameters, innermost first. NULL is the selected frame.
    ts_error (*locals)(const ts_viewpoint *viewpoint, ts_paths *names);
    // Of the function at an address, in order. A provider that has no variables may leave it NULL.
    ts_error (*parameters)(uint64_t pc, ts_paths *names);
    // The user's selected function, or NULL.
    ts_error (*selected_function)(const char **answer);
    // Those that take a thread switch to it, and the host's `restore_focus` switches back.
    ts_error (*frames)(ts_slot slot, ts_frames *frames);
    ts_error (*is_local)(ts_viewpoint viewpoint, const char *name, bool *answer);
    // Only a target that can `locate` makes it safe to ask for the homes and the address.
    // TS_ERROR_NOT_FOUND when the name is no variable.
    ts_error (*variable)(ts_viewpoint viewpoint, const char *name, bool with_location,
                         ts_variable *variable);
    // Fails when the expression has no meaning there, whatever the thread's values.
    ts_error (*check)(ts_viewpoint viewpoint, const char *expression);
    // The error is the reason why the value is unavailable.
    ts_error (*evaluate)(ts_viewpoint viewpoint, const char *expression, ts_value *value);
    ts_error (*find_type)(ts_viewpoint viewpoint, const char *name, const ts_type **type);
    // The debugger's own reading of memory. With TS_ERROR_UNREADABLE, the message fits in a cell.
    ts_error (*read)(ts_slot slot, ts_space space, uint64_t address, void *into, uint32_t size);
    ts_error (*pointee)(const ts_type *pointer, const ts_type **type);
    // The function at an address, and those inlined into it there. For 0, the selected frame.
    ts_error (*describe)(uint64_t pc, ts_frames *frames);
    ts_error (*demangle)(const char *symbol, const char **answer);
    // Where a source file is on this machine, as far as the debugger knows.
    ts_error (*source_path)(const char *file, const char **answer);
    // The texts of `count` instructions. It borrows the focus.
    ts_error (*disassemble)(ts_slot slot, uint64_t pc, uint32_t count, const char **texts);
    // The file that holds the code at this address, or NULL. Only a cubin has to be told.
    ts_error (*code_file)(uint64_t pc, const char **answer);
    // The line that the user listed last, as a location.
    ts_error (*cursor)(const char **location);
    ts_error (*resolve)(const char *location, ts_addresses *addresses);
    // Where a breakpoint would go, with mangled names and whole paths. It sets none.
    ts_error (*decode)(const char *location, ts_frames *places);
    // The executable, and then all other files of code that the debugger has loaded.
    ts_error (*program_files)(ts_paths *paths);
} ts_symbols_ops;

extern const ts_symbols_ops *ts_symbols;
