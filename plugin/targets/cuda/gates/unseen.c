// Tells what the code that is loaded can do for a request, and what loading it again would do.
#include "modules/modules.h"
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/gates/launch_numbers.h"
#include "targets/cuda/gates/loads.h"
#include "targets/cuda/gates/plan.h"

static const ts_unseen_kernel LOADED_BEFORE = {NULL, "loaded before the catch was set", true};

static bool was_planned(const cuda_load *load, int number) {
    TS_EACH (each, load->requests)
        if (*each == number)
            return load->build;
    return false;
}

static bool has_gates_for(const cuda_load *load, const ts_gate_request *request) {
    if (!load->build)
        return false;
    const ts_gated_module *module = &load->build->module;
    uint32_t kinds = request->space == TS_SHARED ? module->shared_kinds : module->kinds;
    return load->has_every_gate || was_planned(load, request->number) || kinds >> request->kind & 1;
}

static bool is_blind(const ts_gated_module *module, const char *kernel, ts_gate_kind kind) {
    TS_EACH (function, module->functions) {
        if (!(function->blind & 1U << kind))
            continue;
        if (ts_equal(function->name, kernel))
            return true;
        TS_EACH (caller, function->kernels)
            if (ts_equal(module->functions.items[*caller].name, kernel))
                return true;
    }
    return false;
}

// The reason is NULL if it is seen.
static ts_unseen_kernel sight_in(const cuda_load *load, const char *kernel,
                                 const ts_gate_request *request) {
    if (load->refusal)
        return (ts_unseen_kernel){.reason = load->refusal};
    if (!has_gates_for(load, request))
        return LOADED_BEFORE;
    bool is_hidden = is_blind(&load->build->module, kernel, request->kind);
    return (ts_unseen_kernel){.reason = is_hidden ? "instructions that no gate can test" : NULL};
}

// Which of the images with this name it ran from is not known, so all count.
static ts_unseen_kernel sight_of(const char *kernel, const ts_gate_request *request) {
    cuda_loads loads = cuda_loads_with(kernel);
    bool ran_unasked = cuda_ran_unasked(kernel);
    const cuda_load *nameless = cuda_nameless_load();
    if (!loads.count && !ran_unasked && nameless && nameless->refusal)
        return (ts_unseen_kernel){.reason = nameless->refusal};
    ts_unseen_kernel worst = ran_unasked || !loads.count ? LOADED_BEFORE : (ts_unseen_kernel){0};
    TS_EACH (load, loads) {
        ts_unseen_kernel sight = sight_in(*load, kernel, request);
        if (sight.reason && !sight.run_would_help)
            return sight;
        if (sight.reason)
            worst = sight;
    }
    return worst;
}

// NULL unless no gate at all serves it.
static const char *why_unserved(const ts_gate_request *request) {
    ts_gate_requests requests = {0};
    if (ts_gates->mode() == TS_GATES_OFF)
        return "gates are off";
    if (ts_gates->requests(&requests))
        return "could not be checked";
    if (cuda_slot_of(&requests, request->number) < 0)
        return ts_format("gates serve only %d breakpoints, traces and catches", TS_GATE_SLOTS);
    return NULL;
}

ts_unseen_kernels ts_kernels_unseen_by(const ts_gate_request *request) {
    ts_unseen_kernels unseen = {0};
    ts_strings kernels = cuda_launched_kernels();
    const char *reason = kernels.count ? why_unserved(request) : NULL;
    TS_EACH (kernel, kernels) {
        if (!cuda_concerns_kernel(request, *kernel))
            continue;
        ts_unseen_kernel sight =
            reason ? (ts_unseen_kernel){.reason = reason} : sight_of(*kernel, request);
        sight.kernel = *kernel;
        if (sight.reason)
            *TS_PUSH(ts_scratch, unseen) = sight;
    }
    return unseen;
}

static bool could_be_faster(const cuda_load *load, const ts_gate_request *request) {
    if (load->refusal || was_planned(load, request->number))
        return false;
    return request->has_code || !has_gates_for(load, request);
}

static bool could_kernel_be_faster(const char *kernel, const ts_gate_request *request) {
    cuda_loads loads = cuda_loads_with(kernel);
    TS_EACH (load, loads)
        if (could_be_faster(*load, request))
            return true;
    return false;
}

// An image that the agent did not ask about is optimised, and so can be gated if it holds its PTX.
static bool could_module_be_faster(const cuda_module *module, const ts_gate_request *request) {
    TS_EACH (function, module->functions) {
        if (!function->is_kernel || !cuda_concerns_kernel(request, function->symbol))
            continue;
        if (cuda_loads_with(function->symbol).count)
            return could_kernel_be_faster(function->symbol, request);
        return cuda_is_optimised(module) && module->ptx_texts.count == 1;
    }
    return false;
}

bool ts_run_would_speed_up(const ts_gate_request *request) {
    if (!cuda_needs_gate(request) || !cuda_has_agent() || why_unserved(request))
        return false;
    if (request->kind == TS_GATE_BREAK || request->kind == TS_GATE_TRACE) {
        const cuda_function *function;
        TS_EACH (address, request->addresses)
            if (!cuda_find_function(*address, &function) && function &&
                could_module_be_faster(function->module, request))
                return true;
        return false;
    }
    ts_strings kernels = cuda_launched_kernels();
    TS_EACH (kernel, kernels)
        if (cuda_concerns_kernel(request, *kernel) && could_kernel_be_faster(*kernel, request))
            return true;
    return false;
}
