// What the race detector, inside the program, shares with `tile races`.
#pragma once

#include "tilescope/coord.h"

// Raise it when the layout or meaning of anything here changes, because a program outlives the
// Tilescope that built it.
enum { TS_HAZARDS_VERSION = 2 };

#define TS_HAZARDS_SYMBOL "tilescope_hazards"
#define TS_RACES_WANTED_SYMBOL "tilescope_races_wanted"
#define TS_RACE_DETECTION_SYMBOL "tilescope_race_detection"
#define TS_IGNORE_VARIABLE "TILESCOPE_RACES_IGNORE"
#define TS_SUPPRESS_VARIABLE "TILESCOPE_RACES_SUPPRESS"
#define TS_KERNELS_VARIABLE "TILESCOPE_RACES_KERNEL"
#define TS_TILES_VARIABLE "TILESCOPE_RACES_TILE"
#define TS_KEEP_GOING_VARIABLE "TILESCOPE_RACES_KEEP_GOING"
#define TS_CHOICE_SEPARATOR ";"

typedef enum {
    TS_READ_AFTER_WRITE,
    TS_WRITE_AFTER_READ,
    TS_WRITE_AFTER_WRITE,
    TS_UNINITIALISED_READ,
    TS_MIXED_ATOMIC,
    TS_DIVERGENT_BARRIER,
    TS_STREAM_RACE,
    TS_HOST_RACE,
    TS_ASYNC_COPY,
    TS_ABSENT_LANE,
    TS_BAD_ACCESS, // A bad read that the run went on past.
    TS_SAME_VALUE, // No finding has this kind, but it can be ignored like one.
    TS_HAZARD_KINDS,
} ts_hazard_kind;

typedef enum {
    TS_ACCESS_NONE, // The first side of an uninitialised read.
    TS_ACCESS_READ,
    TS_ACCESS_WRITE,
    TS_ACCESS_UPDATE,
    TS_ACCESS_BARRIER,
    TS_ACCESS_EXIT, // Its line is that of the thread's last access.
    TS_ACCESS_FREE,
    TS_ACCESS_ALLOCATE,
    TS_ACCESS_KINDS,
} ts_access_kind;

typedef enum {
    TS_BY_THREAD,
    TS_BY_CALL, // An operation that the host has asked for, such as a copy.
    TS_BY_HOST, // The host's own code.
    TS_ACTORS,
} ts_actor;

typedef enum {
    TS_NO_SPACE,
    TS_SHARED_SPACE,
    TS_GLOBAL_SPACE,
    TS_MANAGED_SPACE,
    TS_PINNED_SPACE,
    TS_HOST_SPACE,
    TS_HAZARD_SPACES,
} ts_hazard_space;

enum { TS_HAZARD_FRAMES = 16, TS_HAZARD_STRINGS = 12 << 10 };

// The place of a string among those of its hazard. 0 is the empty one.
typedef uint16_t ts_hazard_string;

typedef struct {
    ts_hazard_string function, path;
    uint32_t line; // Without one, the path is that of the host's program or library, if any.
} ts_hazard_frame;

// The user's frames, from the innermost on.
typedef struct {
    uint32_t count;
    ts_hazard_frame items[TS_HAZARD_FRAMES];
} ts_hazard_stack;

typedef struct {
    uint32_t kind, actor;
    ts_dim3 tile, thread, grid, block;
    ts_hazard_string name; // Of the kernel or the call.
    ts_hazard_string stream, action;
    ts_hazard_stack device, host;
} ts_hazard_side;

// It describes the first time that its two lines met, or the time that stopped the program.
typedef struct {
    uint32_t kind;
    uint32_t stop; // Which of the detector's stops was for it, or 0.
    uint64_t count;
    uint64_t identity; // Equal for findings that count as one.
    uint32_t space;
    bool is_one_launch;   // Its sides are threads of the same.
    bool wants_name;      // A debugger may find a better one.
    uint64_t address;     // Of the first byte in conflict. 0 for a barrier.
    uint64_t start, size; // Of the variable or allocation. 0 if there is none.
    char variable[128];   // With its indices. It may be empty.
    ts_hazard_side first, second;
    ts_hazard_stack allocation;
    ts_hazard_string detail, remedy, strings_used;
    char strings[TS_HAZARD_STRINGS];
} ts_hazard;

enum { TS_MAX_HAZARDS = 1024 };

typedef struct {
    uint16_t stops, overrides_environment;
    uint32_t ignored; // A bit for each kind.
} ts_hazard_choices;

typedef struct {
    uint32_t has_choice; // Of kernels or tiles.
    uint32_t suppressed; // Findings.
    uint64_t launches, checked_launches, tiles, checked_tiles;
} ts_hazard_tally;

typedef struct {
    uint32_t version;
    ts_hazard_choices choices; // The debugger's to write.
    uint32_t ignored_by_environment;
    uint32_t count, stops;
    uint64_t unlisted; // Hazards that were met when the list was full.
    ts_hazard *items;
    ts_hazard_tally tally;
} ts_hazards;
