// Turns a request into the rule of its slot, and says at which launches it applies.
#pragma once

#include "targets/cuda/gates/steering.h"

// The launches that a request wants, among those that the program has made.
typedef struct {
    enum { CUDA_NONE_WANTED, CUDA_WANTED_QUEUED, CUDA_WANTED_NOW } state;
    uint32_t from_sequence; // Of the first that is queued.
    bool has_others;        // A breakpoint would stop launches that are not wanted, too.
} cuda_launch_window;

cuda_launch_window cuda_window_for(const ts_gate_request *request, const char *kernel);
cuda_launch_window cuda_join_windows(cuda_launch_window a, cuda_launch_window b);

// Whether its set of tiles can be tested without the engine.
bool cuda_names_tiles(const ts_gate_request *request);
// False only if the launch, which is resident, is known not to be among the request's.
ts_error cuda_may_want_launch(const ts_gate_request *request, const ts_launch *launch,
                              bool *answer);
// The launch has trapped. The requests that do not want it will let the rest of it pass.
ts_error cuda_skip_unwanted_launch(const ts_gate_requests *requests, const ts_launch *launch);

// Makes the request apply at one site.
void cuda_arm_site(cuda_steering *steering, const ts_gate_request *request, uint32_t slot,
                   uint32_t site, cuda_launch_window window);
// The compiled code that the request has at the site, or NULL.
const ts_site_code *cuda_code_at(const cuda_steering *steering, uint32_t site, int number);
// The request that last had this slot armed.
int cuda_request_in(uint32_t slot);
