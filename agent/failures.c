#include "agent/failures.h"

#include "agent/debugger.h"
#include "agent/waits.h"

#include <stdlib.h>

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
