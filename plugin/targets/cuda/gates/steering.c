#include "targets/cuda/gates/steering.h"

#include "code/sass.h"
#include "modules/modules.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/snapshot.h"
#include "tilescope/session.h"

#include <string.h>

typedef struct {
    ts_map by_number;
    cuda_steerings all;
} known_steerings;

TS_DEFINE_PART(known_steerings, known, &ts_this_session()->process)

static size_t site_bytes(const cuda_steering *steering) {
    return steering->build->module.sites.count * sizeof(uint32_t);
}

static cuda_steering *new_steering(ts_arena *memory, const cuda_gated_instance *instance) {
    cuda_steering *steering = TS_NEW(memory, cuda_steering, 1);
    steering->instance = *instance;
    steering->build = cuda_build_numbered(instance->build);
    steering->control = ts_alloc(memory, 1, sizeof(ts_gate_control) + site_bytes(steering));
    steering->written = ts_alloc(memory, 1, sizeof(ts_gate_control) + site_bytes(steering));
    const ts_gated_module *module = &steering->build->module;
    TS_EACH (site, module->sites)
        if (site->kind == TS_SITE_ENTRY) {
            const char *kernel = module->functions.items[site->function].name;
            *ts_map_at(memory, &steering->entry_sites, kernel, strlen(kernel)) = site;
        }
    *TS_PUSH(memory, known()->all) = steering;
    return steering;
}

cuda_steerings cuda_list_steerings(void) {
    ts_arena *memory = &ts_this_session()->process.memory;
    cuda_gated_instances instances = cuda_list_gated_instances();
    cuda_steerings loaded = {0};
    TS_EACH (instance, instances) {
        void **steering =
            ts_map_at(memory, &known()->by_number, &instance->number, sizeof instance->number);
        *steering = *steering ?: new_steering(memory, instance);
        *TS_PUSH(ts_scratch, loaded) = *steering;
    }
    return loaded;
}

cuda_steerings cuda_all_steerings(void) {
    return known()->all;
}

typedef struct {
    bool is_listed;
    ts_map by_control;
} stop_steerings;

TS_DEFINE_PART(stop_steerings, at_this_stop, &ts_this_stop()->owner)

cuda_steering *cuda_steering_of(const cuda_module *module) {
    if (!ts_is_gated(module))
        return NULL;
    ts_arena *memory = &ts_this_stop()->owner.memory;
    ts_map *by_control = &at_this_stop()->by_control;
    if (!at_this_stop()->is_listed) {
        cuda_steerings loaded = cuda_list_steerings();
        TS_EACH (each, loaded)
            *ts_map_at(memory, by_control, &(*each)->instance.control, sizeof(uint64_t)) = *each;
        at_this_stop()->is_listed = true;
    }
    uint64_t control = ts_gate_control_of(module);
    return *ts_map_at(memory, by_control, &control, sizeof control);
}

int64_t cuda_entry_site(cuda_steering *steering, const char *kernel) {
    const ts_site *site = *ts_map_at(&ts_this_session()->process.memory, &steering->entry_sites,
                                     kernel, strlen(kernel));
    return site ? site - steering->build->module.sites.items : -1;
}

void cuda_clear_steering(cuda_steering *steering) {
    ts_gate_control *control = steering->control;
    steering->switches = (ts_gate_switches){0};
    steering->ruled_slots = 0;
    // A thread that is already on its way to write a record still needs the ring.
    control->ring = steering->instance.ring_address;
    control->counters = control->ring + TS_GATE_RING_BYTES;
    control->instance = steering->instance.number;
    control->stream_count = cuda_stream_count();
    control->compiled = control->nan_slots = control->infinity_slots = control->marked_count = 0;
    control->timer_nanoseconds = 0;
    memset(control->rules, 0, sizeof control->rules);
    memset(control->sites, 0, site_bytes(steering));
}

static ts_error write_changed(uint64_t address, const void *wanted, void *written, size_t size) {
    if (!memcmp(wanted, written, size))
        return NULL;
    CUDA_TRY(cuda.write_global(address, wanted, size), "set the gates");
    memcpy(written, wanted, size);
    return NULL;
}

static ts_error write_part(cuda_steering *steering, size_t offset, size_t size) {
    return write_changed(steering->instance.control + offset, (char *)steering->control + offset,
                         (char *)steering->written + offset, size);
}

ts_error cuda_write_steering(cuda_steering *steering) {
    const ts_gate_control *control = steering->control;
    ts_complete_switches(&steering->switches, control, steering->build->module.sites.count);
    if (control->timer_nanoseconds)
        steering->written->timer_start = 1; // The gates have changed it.
    size_t first = offsetof(ts_gate_control, ring), rules = offsetof(ts_gate_control, rules);
    TS_TRY(write_part(steering, first, rules - first));
    for (size_t slot = 0; slot < TS_GATE_SLOTS; slot++)
        TS_TRY(write_part(steering, rules + slot * sizeof(ts_gate_rule), sizeof(ts_gate_rule)));
    TS_TRY(write_part(steering, offsetof(ts_gate_control, marked),
                      control->marked_count * sizeof(ts_gate_marked_tile)));
    TS_TRY(write_part(steering, offsetof(ts_gate_control, sites), site_bytes(steering)));
    return write_changed(steering->instance.switches, &steering->switches,
                         &steering->written_switches, sizeof steering->switches);
}

ts_error cuda_find_gate(uint64_t pc, cuda_gate_place *gate) {
    const cuda_function *function;
    *gate = (cuda_gate_place){0};
    TS_TRY(cuda_find_function(pc, &function));
    if (function && ts_is_gated(function->module))
        *gate = (cuda_gate_place){ts_gate_at(function, pc), cuda_steering_of(function->module)};
    return NULL;
}

ts_error cuda_gate_of_thread(const ts_tile *tile, uint32_t thread, cuda_gate_place *gate) {
    TS_TRY(cuda_find_gate(ts_thread_pc(tile, thread), gate));
    if (gate->at.where != TS_IN_GATE_FUNCTION)
        return NULL;
    ts_call_stack stack;
    TS_TRY(cuda_call_stack(tile, thread, &stack));
    for (uint32_t depth = 1; depth < stack.count && gate->at.where == TS_IN_GATE_FUNCTION; depth++)
        TS_TRY(cuda_find_gate(stack.pc[depth] - CUDA_INSTRUCTION_SIZE, gate));
    gate->at.is_after_trap = false;
    return NULL;
}
