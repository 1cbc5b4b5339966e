// Decides what the program loads in place of each image of GPU code.
#pragma once

#include "code/cubin.h"
#include "tilescope/gates.h"

// One gated form of one image. It lasts as long as the process.
typedef struct {
    ts_gated_module module;
    int compiled_for[TS_GATE_SLOTS]; // The number of the request whose code each slot has, or 0.
} cuda_gated_build;

// Numbered from 1.
const cuda_gated_build *cuda_build_numbered(uint32_t number);
// A request keeps its slot until it is deleted. -1 when all are taken.
int cuda_slot_of(const ts_gate_requests *requests, int number);

// The agent asks in rounds, because only the program's own driver can compile.
typedef struct {
    cuda_section image; // A fatbin, a cubin or PTX, as the program gave it. Only round 0 reads it.
    uint32_t architecture; // Of the current context's device.
    uint32_t driver_version;
    uint32_t register_limit; // From the program's own options to the driver, or 0.
    bool has_debug_option, has_line_option;
    const char *options; // The rest of those, as ptxas would be given them, or NULL.
    int pid;
    // From the second round on: what came of the last answer.
    uint32_t round;
    cuda_section compiled;
    const char *failure; // The driver's log, if it could not compile or load.
    void *state;         // The answers' own. It is NULL at first, and then kept.
} cuda_load_question;

typedef struct {
    enum { CUDA_LOAD_PLAIN, CUDA_COMPILE, CUDA_LOAD_GATED } action;
    // The PTX to compile, with its NUL, or the cubin to load. If loading fails, there is another
    // round. They last until the entry ends.
    cuda_section bytes;
    uint32_t build;
    bool reads_memory; // Its control block needs the allocations.
    // For the compiler.
    bool is_debug;
    uint32_t optimisation, register_limit;
    uint32_t cache_mode; // For CU_JIT_CACHE_MODE.
} cuda_load_answer;

// It fails only for Ctrl-C. Whatever else goes wrong, the image is loaded plain.
ts_error cuda_answer_load(cuda_load_question *question, cuda_load_answer *answer);
