// Where the functions of entry_points.S lead.
#include "emulator/loading/entry_points.h"

cudaError_t tsrt_refuse_call(const char *name) {
    return tsrt_end_call(tsrt_begin_call_despite_fault(name) ?: tsrt_unsupported(name, ""));
}

// No function has more on the stack, and none of these has a floating-point parameter.
typedef struct {
    uint64_t words[8];
} stacked;

typedef cudaError_t any_function(long, long, long, long, long, long, stacked);

cudaError_t tsrt_call_per_thread(long a, long b, long c, long d, long e, long f,
                                 any_function *function, const void *return_address, stacked rest) {
    (void)return_address;
    tsrt_is_per_thread_call = true;
    cudaError_t result = function(a, b, c, d, e, f, rest);
    tsrt_is_per_thread_call = false;
    return result;
}
