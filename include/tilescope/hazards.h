// What the race detector, inside the program, shares with `tile races`.
#pragma once

#include "tilescope/coord.h"

// Raise it when the layout or meaning of anything here changes, because a program outlives the
// Tilescope that built it.
enum { TS_HAZARDS_VERSION = 1 };

#define TS_HAZARDS_SYMBOL "tilescope_hazards"
#define TS_RACES_WANTED_SYMBOL "tilescope_races_wanted"
#define TS_RACE_DETECTION_SYMBOL "tilescope_race_detection"
#define TS_IGNORE_VARIABLE "TILESCOPE_RACES_IGNORE"

typedef enum {
    TS_READ_AFTER_WRITE,
    TS_WRITE_AFTER_READ,
    TS_WRITE_AFTER_WRITE,
    TS_UNINITIALISED_READ,
    TS_MIXED_ATOMIC,
    TS_DIVERGENT_BARRIER,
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
} ts_access_kind;

typedef struct {
    uint32_t kind, line;
    ts_dim3 tile, thread;
    char file[1024];
} ts_hazard_side;

// It describes the first time that its two lines met, or the time that stopped the program.
typedef struct {
    uint32_t kind;
    uint32_t stop; // Which of the detector's stops was for it, or 0.
    uint64_t count;
    ts_dim3 grid, block;
    bool is_shared;
    bool wants_name;      // A debugger may find a better one.
    uint64_t address;     // Of the first byte in conflict. 0 for a barrier.
    uint64_t start, size; // Of the variable or allocation.
    char variable[128];   // With its indices. It may be empty.
    ts_hazard_side first, second;
} ts_hazard;

enum { TS_MAX_HAZARDS = 1024 };

typedef struct {
    uint16_t stops, overrides_environment;
    uint32_t ignored; // A bit for each kind.
} ts_hazard_choices;

typedef struct {
    uint32_t version;
    ts_hazard_choices choices; // The debugger's to write.
    uint32_t ignored_by_environment;
    uint32_t count, stops;
    uint64_t unlisted; // Hazards that were met when the list was full.
    ts_hazard *items;
} ts_hazards;
