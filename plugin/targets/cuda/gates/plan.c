#include "targets/cuda/gates/plan.h"

#include "tilescope/host.h"
#include "tilescope/session.h"

typedef struct {
    int numbers[TS_GATE_SLOTS];
} slot_table;

TS_DEFINE_PART(slot_table, slots, &ts_this_session()->process)

static bool exists(const ts_gate_requests *requests, int number) {
    TS_EACH (request, *requests)
        if (request->number == number)
            return true;
    return false;
}

static int slot_with(int number) {
    for (int slot = 0; slot < TS_GATE_SLOTS; slot++)
        if (slots()->numbers[slot] == number)
            return slot;
    return -1;
}

int cuda_slot_of(const ts_gate_requests *requests, int number) {
    int own = slot_with(number);
    for (int slot = 0; own < 0 && slot < TS_GATE_SLOTS; slot++)
        if (!slots()->numbers[slot] || !exists(requests, slots()->numbers[slot])) {
            slots()->numbers[slot] = number;
            own = slot;
        }
    return own;
}

bool cuda_needs_gate(const ts_gate_request *request) {
    return request->kind != TS_GATE_BREAK || request->tiles.given || request->threads.given ||
           request->launches.given || request->has_condition;
}

bool cuda_concerns_kernel(const ts_gate_request *request, const char *kernel) {
    return !request->kernel || ts_gates->names_kernel(request->kernel, kernel);
}

static bool concerns_any(const ts_gate_request *request, ts_strings kernels) {
    TS_EACH (kernel, kernels)
        if (cuda_concerns_kernel(request, *kernel))
            return true;
    return false;
}

static ts_error compile(void *context, uint32_t slot, const ts_gate_place *place,
                        ts_gate_code *code) {
    TS_TRY(ts_host->check_interrupt());
    return ts_gates->compile(((const cuda_plan *)context)->numbers[slot], place, code);
}

ts_error cuda_plan_for(ts_strings kernels, cuda_plan **plan) {
    ts_gate_requests requests = {0};
    TS_TRY(ts_gates->requests(&requests));
    cuda_plan *made = *plan = TS_NEW(ts_scratch, cuda_plan, 1);
    made->gates = (ts_gate_plan){.compile = compile, .context = made};
    TS_EACH (request, requests) {
        if (!cuda_needs_gate(request) || !concerns_any(request, kernels))
            continue;
        int slot = cuda_slot_of(&requests, request->number);
        if (slot < 0)
            continue;
        made->numbers[slot] = request->number;
        *TS_PUSH(ts_scratch, made->gates.wishes) = (ts_gate_wish){
            .slot = slot,
            .kind = request->kind,
            .file = request->file,
            .function = request->function,
            .line = request->line,
            .value_size = request->value_size,
            .is_global = request->space != TS_SHARED,
            .has_code = request->has_code,
        };
    }
    return NULL;
}
