#include "tools/run/nans.h"

#include "commands/unhit.h"
#include "targets/cuda/gates/arming.h"
#include "targets/cuda/gates/steering.h"

static ts_gate_request request = {.number = 1, .kind = TS_GATE_NAN};

static ts_gate_mode mode(void) {
    return request.is_enabled ? TS_GATES_AUTO : TS_GATES_OFF;
}

static ts_error list_requests(ts_gate_requests *requests) {
    *requests = (ts_gate_requests){&request, request.is_enabled};
    return NULL;
}

const ts_gate_client *ts_nan_client(bool is_wanted) {
    static const ts_gate_client client = {.mode = mode, .requests = list_requests};
    request.is_enabled = is_wanted;
    return &client;
}

ts_error ts_arm_for_nans(uint32_t device) {
    cuda_arming arming;
    return ts_explain(cuda_arm_gates(device, (cuda_arming_options){0}, &arming),
                      "NaNs may have been missed. ");
}

typedef struct {
    cuda_steerings steerings;
    const ts_gated_module *module;
    ts_first_nan *first;
} search;

static bool is_same_place(const ts_gate_record *a, const ts_gate_record *b) {
    return a->instance == b->instance && a->site == b->site && a->sequence == b->sequence &&
           a->grid == b->grid && a->tile == b->tile;
}

// A kernel's stray write can reach the ring too.
static void take_record(const ts_gate_record *record, void *context) {
    search *job = context;
    if (job->module) {
        job->first->threads += is_same_place(record, &job->first->record);
        return;
    }
    TS_EACH (steering, job->steerings) {
        const ts_gated_module *module = &(*steering)->build->module;
        if ((*steering)->instance.number != record->instance ||
            record->site >= module->sites.count ||
            module->sites.items[record->site].kind != TS_SITE_FLOAT)
            continue;
        const ts_site *site = &module->sites.items[record->site];
        *job->first =
            (ts_first_nan){site, module->functions.items[site->function].name, *record, 1};
        job->module = module;
    }
}

bool ts_take_first_nan(ts_run_process *process, cuda_logged_launches *launches) {
    search job = {cuda_all_steerings(), NULL, &process->nan};
    TS_EACH (steering, job.steerings) {
        char *ring = (*steering)->instance.ring;
        ts_take_records(ring, (ts_gate_counters *)(ring + TS_GATE_RING_BYTES), take_record, &job);
    }
    if (!job.module)
        return false;
    const ts_gated_function *functions = job.module->functions.items;
    TS_EACH (kernel, functions[process->nan.site->function].kernels) {
        cuda_logged_launches its = cuda_launches_of_record(
            process->memory, cuda_agent_kernel(functions[*kernel].name), &process->nan.record);
        TS_EACH (launch, its)
            *TS_PUSH(ts_scratch, *launches) = *launch;
    }
    return true;
}

void ts_note_unseen_kernels(ts_run *run) {
    const char *unseen = NULL;
    ts_error error = ts_describe_unseen(&request, &unseen);
    if (error || unseen)
        ts_add_run_note(run,
                        ts_format("--nan may have missed one. %s", ts_message(error) ?: unseen));
}
