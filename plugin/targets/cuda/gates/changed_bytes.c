// Tests the selectors of a write catch again, when the agent has seen its bytes change.
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/gates/launch_log.h"
#include "targets/cuda/gates/plan.h"
#include "targets/cuda/target.h"

static const ts_agent_kernel *kernel_of(const ts_agent_memory *memory,
                                        const ts_agent_launch *launch) {
    return &memory->kernels[launch->kernel % TS_AGENT_KERNELS];
}

static bool may_match(ts_agent_memory *memory, int number, cuda_logged_launches launches) {
    ts_gate_requests requests = {0};
    if (!launches.count || ts_gates->requests(&requests))
        return true;
    TS_EACH (request, requests)
        TS_EACH (launch, launches) {
            const ts_agent_kernel *kernel = kernel_of(memory, *launch);
            if (request->number == number &&
                cuda_concerns_kernel(request, cuda_symbol_of(memory, kernel)) &&
                (!cuda_is_counted(memory, kernel) ||
                 cuda_wants_launch(&request->launches, (*launch)->number)))
                return true;
        }
    return false;
}

bool cuda_take_changed_bytes(ts_changed_bytes *change) {
    ts_agent_memory *memory = cuda_agent_memory();
    if (!memory || !memory->change.is_pending)
        return false;
    memory->change.is_pending = false;
    ts_agent_change *seen = ts_copy(ts_scratch, &memory->change, sizeof *seen);
    seen->call[sizeof seen->call - 1] = 0;
    cuda_logged_launches launches = cuda_launches_at(memory, seen->sequence);
    *change = (ts_changed_bytes){
        .number = seen->number,
        .call = seen->call,
        .launch = UINT64_MAX,
        .offset = seen->offset,
        .size = TS_MIN(seen->size, sizeof seen->before),
        .before = seen->before,
        .after = seen->after,
    };
    if (seen->is_one_kernel && launches.count == 1) {
        const ts_agent_kernel *kernel = kernel_of(memory, launches.items[0]);
        change->kernel = cuda_symbol_of(memory, kernel);
        if (cuda_is_counted(memory, kernel))
            change->launch = launches.items[0]->number;
    }
    return memory->has_lost_count || may_match(memory, seen->number, launches);
}
