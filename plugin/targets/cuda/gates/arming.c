// Each address of each request gets the cheapest way of finding its hits that misses none:
//
//   1. nothing, while the program has made no launch that the request wants;
//   2. the line's gate, which writes the trace, or traps for the chosen tiles or the condition;
//   3. the entry gates of the kernels that can reach it, and a real breakpoint for what they
//   choose;
//   4. the real breakpoint, with whatever control/break_filter.c can do for it.
//
// An address gets the dearest way that any breakpoint there needs. The gates stay armed even then,
// because a warp that is already inside one has passed the real breakpoint.
#include "targets/cuda/gates/arming.h"

#include "code/sass.h"
#include "modules/modules.h"
#include "targets/cuda/gates/marks.h"
#include "targets/cuda/gates/rules.h"
#include "tilescope/session.h"

typedef enum { NEEDS_NOTHING, NEEDS_ENTRY_GATE, NEEDS_BREAKPOINT } need;

typedef struct {
    uint64_t address;
    need most;
    TS_LIST(int) numbers;
} address_need;

typedef struct {
    uint32_t device;
    cuda_arming_options options;
    cuda_arming *result;
    cuda_steerings steerings; // Empty with gates off.
    ts_map by_address;
    TS_LIST(address_need *) needs;
} arming_job;

// One request at one address.
typedef struct {
    const ts_gate_request *request;
    int slot;
    uint64_t address;
    const cuda_function *function;
    cuda_gate_place gate;
    ts_strings kernels; // Those that can reach it.
    cuda_launch_window window;
} placement;

TS_DEFINE_PART(bool, has_been_armed, &ts_this_session()->process)

bool cuda_gates_may_trap(void) {
    return *has_been_armed();
}

static cuda_launch_window window_of_function(const ts_gated_module *module, uint32_t function,
                                             const ts_gate_request *request) {
    cuda_launch_window window = {0};
    TS_EACH (kernel, module->functions.items[function].kernels)
        window = cuda_join_windows(window,
                                   cuda_window_for(request, module->functions.items[*kernel].name));
    return window;
}

static void arm_catch(cuda_steering *steering, const ts_gate_request *request, uint32_t slot) {
    const ts_gated_module *module = &steering->build->module;
    ts_site_kind kind = TS_SITE_FLOAT;
    if (request->kind == TS_GATE_WRITE || request->kind == TS_GATE_READ)
        kind = request->kind == TS_GATE_WRITE ? TS_SITE_WRITE : TS_SITE_READ;
    if (!(module->kinds >> request->kind & 1) || (kind != TS_SITE_FLOAT && !request->size))
        return;
    cuda_launch_window window = {0};
    int64_t function = -1;
    TS_EACH (site, module->sites)
        if (site->kind == kind) {
            if (site->function != function)
                window = window_of_function(module, site->function, request);
            function = site->function;
            cuda_arm_site(steering, request, slot, site - module->sites.items, window);
        }
}

static bool writes_trace(const cuda_steering *steering, uint32_t site, int number) {
    const ts_site_code *code = cuda_code_at(steering, site, number);
    return code && code->is_trace;
}

// In optimised code a breakpoint's address need not be at a gate, so the module's gates do all of a
// trace, or none of it.
static bool traces_whole_module(const cuda_steering *steering, int number) {
    const ts_gated_module *module = &steering->build->module;
    const ts_site *traced = NULL;
    TS_EACH (site, module->sites)
        if (writes_trace(steering, site - module->sites.items, number))
            traced = site;
    TS_EACH (site, module->sites)
        if (traced && site->kind == TS_SITE_LINE && site->line == traced->line &&
            ts_equal(site->file, traced->file) &&
            !writes_trace(steering, site - module->sites.items, number))
            return false;
    return traced;
}

static bool is_traced(const cuda_gate_place *gate, uint64_t address, int number) {
    if (!gate->steering || ts_gates->mode() == TS_GATES_OFF)
        return false;
    if (!gate->steering->build->module.is_debug)
        return traces_whole_module(gate->steering, number);
    return cuda_is_line_gate(gate) && gate->at.begin == address &&
           writes_trace(gate->steering, gate->at.site, number);
}

bool ts_is_traced_by_gate(int number, uint64_t address) {
    cuda_gate_place gate;
    return cuda_has_agent() && !cuda_find_gate(address, &gate) && is_traced(&gate, address, number);
}

static void arm_optimised_trace(cuda_steering *steering, const ts_gate_request *request,
                                uint32_t slot) {
    const ts_gated_module *module = &steering->build->module;
    if (module->is_debug || !traces_whole_module(steering, request->number))
        return;
    for (uint32_t site = 0; site < module->sites.count; site++)
        if (writes_trace(steering, site, request->number))
            cuda_arm_site(steering, request, slot, site,
                          window_of_function(module, module->sites.items[site].function, request));
}

static ts_strings kernels_over(const cuda_function *function, const cuda_steering *steering) {
    ts_strings kernels = {0};
    if (steering && !function->is_kernel) {
        const ts_gated_module *module = &steering->build->module;
        TS_EACH (gated, module->functions)
            if (ts_equal(gated->name, function->symbol))
                TS_EACH (kernel, gated->kernels)
                    *TS_PUSH(ts_scratch, kernels) = module->functions.items[*kernel].name;
    }
    if (!kernels.count)
        TS_EACH (each, function->module->functions)
            if (each->is_kernel && (each == function || !function->is_kernel))
                *TS_PUSH(ts_scratch, kernels) = each->symbol;
    return kernels;
}

static bool is_selective_at(const placement *place, uint32_t site) {
    const ts_site_code *code = cuda_code_at(place->gate.steering, site, place->request->number);
    return cuda_names_tiles(place->request) || (code && code->has_condition);
}

// The compiler may move a line's first instructions above the entry gate.
static bool leads_to_entry_trap(const cuda_function *kernel, uint64_t address) {
    bool *is_seen = TS_NEW(ts_scratch, bool, (kernel->end - kernel->start) / CUDA_INSTRUCTION_SIZE);
    ts_addresses ahead = {0};
    *TS_PUSH(ts_scratch, ahead) = address;
    for (size_t next = 0; next < ahead.count; next++)
        for (uint64_t pc = ahead.items[next]; pc >= kernel->start && pc < kernel->end;
             pc += CUDA_INSTRUCTION_SIZE) {
            bool *seen = &is_seen[(pc - kernel->start) / CUDA_INSTRUCTION_SIZE];
            if (*seen)
                break;
            *seen = true;
            ts_gate_position at = ts_gate_at(kernel, pc);
            if (at.where == TS_IN_GATE && at.kind == TS_SITE_ENTRY && at.is_after_trap)
                return true;
            cuda_instruction instruction = cuda_decode(kernel, pc);
            if (instruction.kind == CUDA_BRANCH)
                *TS_PUSH(ts_scratch, ahead) = instruction.target;
            if (!cuda_goes_on(&instruction))
                break;
        }
    return false;
}

static need arm_entries(arming_job *job, const placement *place) {
    cuda_steering *steering = place->gate.steering;
    bool is_early =
        place->function->is_kernel && leads_to_entry_trap(place->function, place->address);
    // An entry gate that chooses every warp is much slower than a breakpoint.
    bool is_worthwhile = place->window.has_others && (place->window.state == CUDA_WANTED_QUEUED ||
                                                      (is_early && place->request->launches.given));
    TS_EACH (kernel, place->kernels) {
        int64_t site = cuda_entry_site(steering, *kernel);
        if (site < 0)
            return NEEDS_BREAKPOINT;
        is_worthwhile |= is_selective_at(place, site);
    }
    if (!is_worthwhile || (is_early && job->options.lets_lines_pass))
        return NEEDS_BREAKPOINT;
    TS_EACH (kernel, place->kernels) {
        cuda_launch_window window = cuda_window_for(place->request, *kernel);
        cuda_arm_site(steering, place->request, place->slot, cuda_entry_site(steering, *kernel),
                      window);
        if (!is_early && window.state != CUDA_NONE_WANTED)
            *TS_PUSH(ts_scratch, job->result->watches) =
                (cuda_entry_watch){place->request, *kernel};
    }
    if (!is_early)
        return NEEDS_ENTRY_GATE;
    *TS_PUSH(ts_scratch, job->result->early) = place->address;
    return NEEDS_NOTHING;
}

static need arm_place(arming_job *job, const placement *place) {
    const cuda_gate_place *gate = &place->gate;
    if (place->window.state == CUDA_NONE_WANTED)
        return NEEDS_NOTHING;
    if (!gate->steering || !job->steerings.count || place->slot < 0)
        return NEEDS_BREAKPOINT;
    bool is_debug = gate->steering->build->module.is_debug;
    if (is_traced(gate, place->address, place->request->number)) {
        if (is_debug)
            cuda_arm_site(gate->steering, place->request, place->slot, gate->at.site,
                          place->window);
        return NEEDS_NOTHING;
    }
    if (!is_debug || !cuda_is_line_gate(gate) || gate->at.begin != place->address ||
        !is_selective_at(place, gate->at.site))
        return arm_entries(job, place);
    if (job->options.lets_lines_pass)
        return NEEDS_BREAKPOINT;
    cuda_arm_site(gate->steering, place->request, place->slot, gate->at.site, place->window);
    *TS_PUSH(ts_scratch, job->result->stopping_lines) = place->address;
    return NEEDS_NOTHING;
}

static ts_error arm_address(arming_job *job, const ts_gate_request *request, int slot,
                            uint64_t address) {
    placement place = {request, slot, address};
    TS_TRY(cuda_find_function(address, &place.function));
    TS_TRY(cuda_find_gate(address, &place.gate));
    if (!place.function ||
        (place.gate.steering && place.gate.steering->instance.device != job->device))
        return NULL;
    place.kernels = kernels_over(place.function, place.gate.steering);
    if (!place.kernels.count)
        return NULL;
    TS_EACH (kernel, place.kernels)
        place.window = cuda_join_windows(place.window, cuda_window_for(request, *kernel));
    address_need **known =
        (address_need **)ts_map_at(ts_scratch, &job->by_address, &address, sizeof address);
    if (!*known) {
        *known = ts_copy(ts_scratch, &(address_need){address}, sizeof **known);
        *TS_PUSH(ts_scratch, job->needs) = *known;
    }
    need own = arm_place(job, &place);
    (*known)->most = TS_MAX((*known)->most, own);
    *TS_PUSH(ts_scratch, (*known)->numbers) = request->number;
    return NULL;
}

static ts_error arm_request(arming_job *job, const ts_gate_request *request) {
    int slot = cuda_slot_of(&job->result->requests, request->number);
    TS_EACH (steering, job->steerings)
        if (slot >= 0 && request->kind == TS_GATE_TRACE)
            arm_optimised_trace(*steering, request, slot);
        else if (slot >= 0 && request->kind != TS_GATE_BREAK)
            arm_catch(*steering, request, slot);
    if (request->kind == TS_GATE_BREAK || request->kind == TS_GATE_TRACE)
        TS_EACH (address, request->addresses)
            TS_TRY(arm_address(job, request, slot, *address));
    return NULL;
}

static ts_error classify_addresses(arming_job *job) {
    ts_breakpoints breakpoints = {0};
    if (job->needs.count)
        TS_TRY(ts_host->breakpoints(&breakpoints));
    TS_EACH (breakpoint, breakpoints) {
        address_need *known =
            *ts_map_at(ts_scratch, &job->by_address, &breakpoint->address, sizeof(uint64_t));
        if (!known)
            continue;
        bool is_request = false;
        TS_EACH (number, known->numbers)
            is_request |= *number == breakpoint->number;
        if (!is_request)
            known->most = NEEDS_BREAKPOINT;
    }
    TS_EACH (known, job->needs)
        if ((*known)->most == NEEDS_NOTHING)
            *TS_PUSH(ts_scratch, job->result->served) = (*known)->address;
        else if ((*known)->most == NEEDS_ENTRY_GATE)
            *TS_PUSH(ts_scratch, job->result->by_entry) = (*known)->address;
    return NULL;
}

static ts_error finish(cuda_steering *steering, cuda_arming_options options) {
    cuda_add_marks(steering);
    if (options.times_loops)
        steering->switches.armed |= TS_ARMED_LOOPS;
    steering->control->timer_nanoseconds = (uint64_t)(options.timer_seconds * 1e9);
    *has_been_armed() |= steering->switches.armed != 0;
    // With nothing armed so far, the zeros that the module began with will do.
    return *has_been_armed() ? cuda_write_steering(steering) : NULL;
}

ts_error cuda_arm_gates(uint32_t device, cuda_arming_options options, cuda_arming *arming) {
    *arming = (cuda_arming){0};
    if (!cuda_has_agent())
        return NULL;
    cuda_steerings loaded = cuda_list_steerings(), own = {0};
    TS_EACH (steering, loaded)
        if ((*steering)->instance.device == device) {
            TS_TRY(cuda_read_marks(*steering));
            cuda_clear_steering(*steering);
            *TS_PUSH(ts_scratch, own) = *steering;
        }
    arming_job job = {device, options, arming};
    if (ts_gates->mode() != TS_GATES_OFF)
        job.steerings = own;
    TS_TRY(ts_gates->requests(&arming->requests));
    TS_EACH (request, arming->requests)
        if (request->is_enabled)
            TS_TRY(arm_request(&job, request));
    TS_TRY(classify_addresses(&job));
    TS_EACH (steering, own)
        TS_TRY(finish(*steering, options));
    return NULL;
}

ts_error cuda_disarm_gates(void) {
    cuda_steerings loaded = cuda_list_steerings();
    ts_error first = NULL;
    TS_EACH (steering, loaded) {
        cuda_clear_steering(*steering);
        ts_error error = cuda_write_steering(*steering);
        first = first ?: error;
    }
    return first;
}
