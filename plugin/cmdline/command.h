// A command is one table entry. Parsing, help, completion and the reference all derive from it.
#pragma once

#include "engine/selection.h"
#include "render/json.h"
#include "render/table.h"

// Name in C, name for the user, what its value is called (NULL for a switch), and help.
#define TS_OPTIONS(X)                                                                              \
    X(TILE, "tile", "SET", "Choose these tiles. Repeat it for a union.")                           \
    X(THREAD, "thread", "SET", "Choose these threads of each tile. Repeat it for a union.")        \
    X(FLAGGED, "flagged", NULL, "Choose only flagged threads.")                                    \
    X(WHERE, "where", "E", "Choose only the threads in which E is true.")                          \
    X(KERNEL, "kernel", "N", "Choose this launch, as `info cuda kernels` numbers it.")             \
    X(LAUNCH, "launch", "SET", "Choose these launches of the kernel, counted from 0.")             \
    X(FRAME, "frame", "FUNC", "Evaluate in the innermost call of this function.")                  \
    X(SORT, "sort", "E", "Order the rows by E. Unavailable values come last.")                     \
    X(REVERSE, "reverse", NULL, "Reverse the order.")                                              \
    X(GROUP, "group", "E", "Show one row for each value of E.")                                    \
    X(SUMMARY, "summary", NULL, "Show range, NaNs, infinities and a sparkline instead of rows.")   \
    X(FORMAT, "format", "LETTER", "Show numbers as `print` does for x, o, t, d, u or c.")          \
    X(GROUP_BY, "group-by", "KEY", "Merge by line (the default), address, status or tile.")        \
    X(PIVOT, "pivot", "FUNC", "Show only this function's callers and callees.")                    \
    X(OTHERS, "others", NULL, "Act on everything but the chosen threads.")                         \
    X(TIMEOUT, "timeout", "SECONDS", "How long a loop that may be waiting gets. Initially 2.")     \
    X(SHAPE, "shape", "RxC", "Rows and columns, or more axes or one. One extent may be *.")        \
    X(TYPE, "type", "T", "Read the bytes as a C type, or as half, bf16, e4m3, i8 and so on.")      \
    X(SLICE, "slice", "RANGES", "Show a range of each axis: 0-7,* is the first eight rows.")       \
    X(SPACE, "space", "NAME", "Take a bare address as shared, local or global.")                   \
    X(PNG, "png", "FILE", "Write the matrix to this file as a picture.")                           \
    X(NPY, "npy", "FILE", "Write the matrix to this file for numpy.load.")                         \
    X(CSV, "csv", "FILE", "Write the whole table to this file.")                                   \
    X(OUTPUT, "output", "FILE", "Write the result to this file.")                                  \
    X(JSONL, "jsonl", "FILE", "Write one JSON object for each thread to this file.")               \
    X(HTML, "html", "FILE", "Write one self-contained page to this file.")                         \
    X(IGNORE, "ignore", "KINDS", "Do not look for these kinds of hazard, separated by commas.")    \
    X(IN_KERNEL, "in-kernel", "NAME", "Choose only launches of the kernel with this name.")        \
    X(BYTES, "bytes", "N", "Watch this many bytes, from where a pointer points.")                  \
    X(AT, "at", "LOCATION", "Evaluate E when the program first gets there.")                       \
    X(DISABLED, "disabled", NULL, "Leave it disabled.")                                            \
    X(DO, "do", "COMMAND", "Run this debugger command at each stop there. Repeat it for more.")    \
    X(SAVED, "saved", "FORMAT", "Marks a line that `tile save` wrote. It adds nothing twice.")     \
    X(ALL, "all", NULL, "Show every row and column in full.")                                      \
    X(JSON, "json", NULL, "Print one JSON object on one line.")

typedef enum {
#define TS_OPTION_NAME(id, name, value, help) TS_OPTION_##id,
    TS_OPTIONS(TS_OPTION_NAME)
#undef TS_OPTION_NAME
        TS_OPTION_COUNT
} ts_option;

typedef struct {
    const char *name, *value, *help;
} ts_option_spec;

extern const ts_option_spec ts_options[TS_OPTION_COUNT];

#define TS_TAKES(id) (1ULL << TS_OPTION_##id)
#define TS_SELECTORS                                                                               \
    (TS_TAKES(TILE) | TS_TAKES(THREAD) | TS_TAKES(FLAGGED) | TS_TAKES(WHERE) | TS_TAKES(KERNEL))
#define TS_TABLE_OPTIONS                                                                           \
    (TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(SORT) | TS_TAKES(REVERSE) | TS_TAKES(GROUP) |       \
     TS_TAKES(SUMMARY) | TS_TAKES(FORMAT) | TS_TAKES(CSV) | TS_TAKES(ALL))

typedef struct ts_call ts_call;
typedef ts_error ts_handler(ts_call *call);

typedef struct {
    const char *name;
    const char *usage; // Of what follows the options.
    enum { TS_NO_OPERAND, TS_WORDS, TS_SET, TS_LOCATION, TS_EXPRESSIONS } operand;
    const char *keywords;    // Words to complete in the operand, separated by spaces.
    uint64_t options;        // Beyond --json, which all take.
    bool whole_grid;         // Its default, instead of the focused tile.
    bool works_without_gpu;  // It calls ts_look itself, if it needs to.
    bool moves_program;      // So it is refused inside another command.
    const char *summary;     // One sentence.
    const char *details;     // Paragraphs, separated by newlines.
    const char *examples[5]; // What follows the command's name.
    const char *results[5];  // The $tile_ variables that it sets. A failure leaves them void.
    ts_handler *run;
    ts_error (*finish)(bool has_failed); // NULL, or told how each printing call ended.
} ts_command;

struct ts_call {
    const ts_command *command;
    const char *arguments; // As typed.
    ts_strings values[TS_OPTION_COUNT];
    const char *operand; // Empty when there is none.
    ts_selector selector;

    // A handler writes members to `json` if that is not NULL, and else text to `page`.
    ts_json *json;
    ts_page page;
    // Fails the command after its output has been printed.
    ts_error failure;
    // What to show after that output: nothing, the new focus, or also the debugger's displays.
    enum { TS_NOTHING_MOVED, TS_FOCUS_MOVED, TS_PROGRAM_MOVED } moved;
    ts_error (*draw_displays)(void); // Unless it is NULL, it is called last, but not for JSON.
    void *context;                   // The handler's own.
};

// The option's last value: "" for a switch, and NULL if it was not given.
static inline const char *ts_given(const ts_call *call, ts_option option) {
    const ts_strings *values = &call->values[option];
    return values->count ? values->items[values->count - 1] : NULL;
}
