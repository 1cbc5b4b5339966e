// The checks of a program's GPU code.
#pragma once

#include "doctor/gpu.h"
#include "doctor/program.h"

// What the program is to run on and under. Any of it may be unknown.
typedef struct {
    ts_gpus gpus;
    ts_release driver, debugger;
} ts_platform;

// Adds `toolkit`, `architecture`, `device-debug-info` and `sources`. `files` may be empty.
ts_error ts_check_program(ts_checks *checks, const ts_strings *files, const ts_platform *platform);
