// The checks of the machine: its driver, GPUs and kernel.
#pragma once

#include "doctor/gpu.h"

// Adds `driver`, `debugger-library`, `gpu` and `managed-memory`.
void ts_check_driver(ts_checks *checks, const ts_driver *driver);
void ts_check_ptrace(ts_checks *checks);

// "NVIDIA H200 (sm_90)", naming each kind once.
const char *ts_gpus_text(const ts_gpus *gpus);
