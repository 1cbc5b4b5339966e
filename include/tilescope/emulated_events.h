// How the emulator tells `tilescope run` and `tilescope emulate` what has happened. Each process
// keeps its record in a mapped file, which is therefore up to date however the process ends.
#pragma once

#include "tilescope/hazards.h"

// The folder for those files.
#define TS_RECORDS_VARIABLE "TILESCOPE_RECORDS"
// The microseconds that a launch may take.
#define TS_TIME_LIMIT_VARIABLE "TILESCOPE_TIME_LIMIT"
// It is set if the first NaN is to end the program.
#define TS_NANS_VARIABLE "TILESCOPE_STOP_AT_NAN"

typedef enum {
    TS_EVENT_CALL, // It has called CUDA.
    TS_EVENT_BLAS,
    TS_EVENT_RACES,       // They are looked for.
    TS_EVENT_LOST_MODULE, // Its kernels cannot run.
    TS_EVENT_STATUS_REPLACED,
    TS_EVENT_EXIT,
    // The rest are failures.
    TS_EVENT_GAVE_UP, // The emulator could not go on.
    TS_EVENT_FAILED_CALL,
    TS_EVENT_DROPPED_ERROR, // The same, but the program may never look at the error.
    TS_EVENT_OVERDUE,
    TS_EVENT_DEADLOCK,
    TS_EVENT_FAULT,
    TS_EVENT_NAN,
    TS_EVENTS,
} ts_emulated_event;

enum { TS_MAX_FAILURES = 64, TS_MAX_RULES = 4096 };

typedef struct {
    uint32_t event;
    char message[4096];
    ts_hazard place; // Only its second side counts, and that may be none.
} ts_emulated_failure;

typedef struct {
    ts_hazards list;
    uint32_t events; // A bit for each.
    int32_t pid;
    uint64_t error_file[2]; // The device and inode of its standard error.
    uint64_t unseen_errors;
    uint32_t printed, failure_count;
    char program[4096];
    char job[1024]; // The variables that may give its rank, each with a NUL, and then another.
    bool is_rule_used[TS_MAX_RULES];
    ts_emulated_failure failures[TS_MAX_FAILURES];
    ts_hazard hazards[TS_MAX_HAZARDS];
} ts_emulated_record;
