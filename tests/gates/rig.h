// Loads gated PTX on a GPU and steers it, with no debugger. A trap would then end the kernel, so
// each one only counts the threads that come to it.
#pragma once

#include "gates/gates.h"
#include "gates/records.h"

#include <cuda.h>

// Ends the program if the driver's function fails.
#define DRIVER(name, ...)                                                                          \
    rig_check(((__typeof__(&name))rig_function(RIG_NAME(name)))(__VA_ARGS__), #name)
#define RIG_NAME(name) #name
void *rig_function(const char *name);
void rig_check(CUresult result, const char *name);

typedef struct {
    uint32_t matched, timer, ring_full;
} rig_traps;

typedef struct {
    ts_gated_module gated;
    CUmodule module;
    CUstream kernels, copies;
    ts_gate_switches switches;
    ts_gate_control *control;
    char *ring;
    ts_gate_counters *counters;
} rig;

const char *rig_read(const char *path);
void rig_start(void);
rig rig_load(const char *ptx, const ts_gate_plan *plan);
// Disarms all gates in the rig's own copy of the memory.
void rig_clear(rig *rig);
// These work while a kernel runs. The second sets the counts to 0.
void rig_write(rig *rig);
rig_traps rig_take_traps(rig *rig);
void rig_copy_out(const rig *rig, void *host, CUdeviceptr device, size_t size);
void rig_copy_in(const rig *rig, CUdeviceptr device, const void *host, size_t size);
CUdeviceptr rig_address(const rig *rig, const char *variable);
// It does not wait.
void rig_launch(const rig *rig, const char *kernel, ts_dim3 grid, ts_dim3 tile, CUdeviceptr first,
                CUdeviceptr second);
bool rig_is_running(const rig *rig);
