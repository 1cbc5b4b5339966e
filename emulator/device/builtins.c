// The only part of the runtime with debug information, so that debuggers can print these. To the
// program they are constants.
struct uint3 {
    unsigned x, y, z;
} threadIdx, blockIdx;

struct dim3 {
    unsigned x, y, z;
} blockDim, gridDim;

const int warpSize = 32;

// A debugger finds this by its debug information, which is quick.
const char tilescope_emulated = 1;
