// The state that all parts of the runtime share, and that the debugger finds by its name.
#include "emulator/device/device.h"

extern ts_dim3 threadIdx, blockIdx, blockDim, gridDim;

ts_emulator tilescope_emulator = {
    .version = TS_EMULATOR_VERSION,
    .current = &tilescope_emulator.host,
    .builtins = {&threadIdx, &blockIdx, &blockDim, &gridDim},
};

__thread tsrt_core *tsrt_own_core;
uint64_t tsrt_progress;
struct tsrt_launch tsrt_launch_requests[TS_MAX_LAUNCHES];

const struct tsrt_launch *tsrt_request_of(const ts_emulated_launch *launch) {
    return &tsrt_launch_requests[launch - tilescope_emulator.launches];
}
