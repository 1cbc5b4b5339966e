#include "agent/failures.h"

#include "agent/debugger.h"
#include "agent/hooks.h"
#include "agent/waits.h"

#include <stdlib.h>
#include <unistd.h>

void agent_check_context(agent_context *context) {
    if (!shared->is_supervised)
        return;
    int error = agent_error_of(context);
    if (!error && !agent_wait_for_context(context))
        error = agent_error_of(context);
    if (error && !shared->gpu_error) {
        shared->gpu_error = error;
        agent_call_debugger(TS_AGENT_DRAIN);
    }
}

static void check_all(void) {
    AGENT_WORK;
    for (uint32_t slot = 0; is_at_work && slot < shared->context_count; slot++)
        if (agent_context_in(slot)->handle)
            agent_check_context(agent_context_in(slot));
}

static void add_handler(void) {
    atexit(check_all);
}

// The runtime has set its own handler by the first launch, so this one runs before that.
void agent_check_at_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (shared->is_supervised)
        pthread_once(&once, add_handler);
}

int agent_after_wait(int result) {
    enum { ASSERT_FAILED = 710 };
    bool has_dump = !result && shared && shared->is_supervised && !access(shared->dump_path, F_OK);
    return has_dump ? ASSERT_FAILED : result;
}

AGENT_HOOK(cuCtxSynchronize, void) {
    return agent_after_wait(AGENT_REAL(cuCtxSynchronize)());
}

AGENT_HOOK(cuCtxSynchronize_v2, cu_handle context) {
    return agent_after_wait(AGENT_REAL(cuCtxSynchronize_v2)(context));
}

AGENT_HOOK(cuEventSynchronize, cu_handle event) {
    return agent_after_wait(AGENT_REAL(cuEventSynchronize)(event));
}

AGENT_HOOK_PAIR(cuStreamSynchronize, _ptsz, (cu_handle stream), (stream)) {
    return agent_after_wait(real(stream));
}
