// The transitions of the state machine that state.h describes. A wrapper that needs memory is an
// entry like any other. Those that put things back need none, and so cannot fail to.
#include "targets/cuda/control/wrappers.h"

#include "targets/cuda/control/break_filter.h"
#include "targets/cuda/control/events.h"
#include "targets/cuda/control/frozen_steps.h"
#include "targets/cuda/control/gate_steps.h"
#include "targets/cuda/control/handles.h"
#include "targets/cuda/control/parking.h"
#include "targets/cuda/control/resume.h"
#include "targets/cuda/control/step_over.h"
#include "targets/cuda/control/tile_run.h"
#include "targets/cuda/control/watchdog.h"
#include "targets/cuda/driver/linkage.h"

#include <string.h>

// cuda-gdb has one table for all its inferiors, and gives a call no context. While this is NULL,
// every call goes straight to the driver.
static cuda_control *installed;

typedef struct driver_call {
    void (*work)(struct driver_call *call);
    bool catches_interrupts;
    ts_slot at;
    uint64_t warps, address, handle;
    uint32_t steps, step_flags;
    const void *bytes;
    uint32_t size;
    bool is_handled;
    cuda_result result;
} driver_call;

static void work_in_session(void *context) {
    driver_call *call = context;
    ts_use_session(installed->session->inferior);
    if (!call->catches_interrupts) {
        call->work(call);
        return;
    }
    cuda_catch_interrupts();
    TS_ON_EXIT(cuda_release_interrupts, &installed->program);
    cuda_watchdog watchdog = {&installed->program, .seconds_to_warn = 5, .seconds_to_give_up = 60};
    cuda_start_watchdog(&watchdog);
    TS_ON_EXIT(cuda_stop_watchdog, &watchdog);
    call->work(call);
}

// False if memory ran out.
static bool enter(driver_call *call) {
    return ts_enter(work_in_session, call);
}

static void explain_lack_of_memory(void) {
    cuda_explain_next_stop(installed, "Tilescope ran out of memory, and has stopped the program.");
}

static void note_motion(void) {
    installed->motions++;
    installed->arrivals.warps = 0;
}

static void end_waves(void) {
    installed->waves_to_skip.count = 0;
    cuda_end_wave(installed);
}

static void try_judging(driver_call *call) {
    call->is_handled = cuda_only_gates_stopped(installed);
    if (cuda_interrupted(&installed->program))
        cuda_interrupt_program(&installed->program);
}

static bool stop_is_only_ours(void) {
    driver_call call = {try_judging, .catches_interrupts = true};
    if (!installed->has_gated_code)
        return cuda_stop_is_only_ours(installed);
    return enter(&call) && call.is_handled;
}

static void try_end_parking(driver_call *call) {
    (void)call;
    ts_error error = cuda_end_parking(installed);
    if (error)
        cuda_explain_next_stop(installed, error->message);
}

// The stop will be seen, by cuda-gdb at least.
static void show_stop(void) {
    end_waves();
    if (installed->parking.is_active)
        enter(&(driver_call){try_end_parking});
}

static void try_resume(driver_call *call) {
    call->is_handled = cuda_prepare_resumption(installed, call->at.device);
}

static cuda_result resume_device(uint32_t device) {
    if (!installed)
        return cuda.resume_device(device);
    if (installed->is_making_proxy)
        return CUDA_OK;
    driver_call call = {try_resume, .catches_interrupts = true, .at.device = device};
    if (installed->has_unannounced_hit) {
        // The agent's stops on the host are over at once, and would take that hit with them.
        installed->has_unannounced_hit = false;
        installed->has_unread_stop = call.is_handled = true;
        cuda_report_stop(installed, device, false);
    } else if ((installed->frozen_set || installed->break_filter || installed->has_gated_code) &&
               !enter(&call)) {
        call.is_handled = true;
        explain_lack_of_memory();
        cuda_interrupt_soon(&installed->program);
    }
    if (call.is_handled) {
        installed->arrivals.warps = 0;
        installed->never_resumed |= 1ULL << device;
        return CUDA_OK;
    }
    note_motion();
    cuda_result result = cuda.resume_device(device);
    installed->is_running = !result || result == CUDA_DEVICE_RUNNING;
    if (!installed->is_running)
        end_waves();
    return result;
}

static cuda_result suspend_device(uint32_t device) {
    if (!installed)
        return cuda.suspend_device(device);
    if (installed->is_making_proxy)
        return CUDA_OK;
    cuda_note_host_stop(installed);
    bool is_suspended = installed->never_resumed >> device & 1;
    installed->never_resumed &= ~(1ULL << device);
    bool was_running = installed->is_running;
    installed->is_running = false;
    cuda_result result = is_suspended ? CUDA_OK : cuda.suspend_device(device);
    if (result == CUDA_ALREADY_SUSPENDED) {
        installed->has_unread_stop = stop_is_only_ours();
        installed->has_unannounced_hit =
            was_running && installed->has_agent && !installed->has_unread_stop;
    }
    show_stop();
    return result;
}

static void try_keep_reading(driver_call *call) {
    __auto_type reading = &installed->reading;
    reading->memory = reading->memory ?: ts_arena_child(&installed->session->process.memory);
    ts_arena_clear(reading->memory);
    reading->bytes = ts_copy(reading->memory, call->bytes, call->size);
    reading->size = call->size;
    reading->device = call->at.device;
}

// The driver tells only what has changed, and cuda-gdb looks for hits only among those warps. It
// would never stop for one that it had read in passing, at a stop of the host. So it gets that
// answer again.
static cuda_result read_device(uint32_t device, uint32_t extent, void *into, uint32_t room,
                               uint32_t *size) {
    cuda_result result = cuda.read_device(device, extent, into, room, size);
    if (!installed || result)
        return result;
    __auto_type reading = &installed->reading;
    if (reading->motions != installed->motions || *size > reading->size) {
        reading->size = 0;
        reading->motions = installed->motions;
        enter(&(driver_call){try_keep_reading, .at.device = device, .bytes = into, .size = *size});
    } else if (reading->must_repeat && reading->device == device && reading->size <= room) {
        reading->must_repeat = false;
        *size = reading->size;
        memcpy(into, reading->bytes, *size);
    }
    return result;
}

static void try_step(driver_call *call) {
    if (installed->tile_run) {
        cuda_make_pending_run(installed);
        return;
    }
    installed->arrivals.warps = 0;
    if (installed->has_gated_code)
        call->result =
            cuda_step_over_gates(installed, call->at, call->steps, call->step_flags, &call->warps);
    else
        call->result = cuda_step_around_frozen(installed, call->at, call->step_flags, &call->warps);
}

static cuda_result take_step(CUDA_LANE, uint32_t steps, uint32_t flags, uint64_t *stepped) {
    if (!installed ||
        (!installed->frozen_set && !installed->tile_run && !installed->has_gated_code)) {
        if (installed)
            note_motion();
        return cuda.step_warp(device, sm, warp, lane, steps, flags, stepped);
    }
    installed->motions++;
    // With the stepped warp's own bit set, cuda-gdb reads the whole SM again, and warns of no
    // other.
    driver_call call = {try_step,
                        .catches_interrupts = true,
                        .at = {device, sm, warp, lane},
                        .warps = 1ULL << warp,
                        .steps = steps,
                        .step_flags = flags};
    // A tile run reports that by itself. `next` would try the same step for ever.
    if (!enter(&call) && !installed->tile_run) {
        explain_lack_of_memory();
        cuda_interrupt_program(&installed->program);
    }
    *stepped = call.warps;
    return call.result;
}

static cuda_result step_warp(CUDA_LANE, uint32_t steps, uint32_t flags, uint64_t *stepped) {
    bool hides_mask = installed && !installed->tile_run &&
                      cuda_step_returns_to_breakpoint(installed, (ts_slot){device, sm, warp});
    cuda_result result = take_step(device, sm, warp, lane, steps, flags, stepped);
    if (hides_mask)
        *stepped = 0;
    return result;
}

static void try_until(driver_call *call) {
    call->result = (installed->has_gated_code ? cuda_until_over_gates : cuda_until_around_frozen)(
        installed, call->at.device, call->at.sm, call->warps, call->address);
}

static cuda_result resume_until(CUDA_SM, uint64_t warps, uint64_t pc) {
    if (installed)
        note_motion();
    if (!installed || (!installed->frozen_set && !installed->has_gated_code))
        return cuda.resume_until(device, sm, warps, pc);
    driver_call call = {try_until, .at = {device, sm}, .warps = warps, .address = pc};
    return enter(&call) ? call.result : CUDA_RESUME_NOT_POSSIBLE;
}

// With anything frozen or gated, cuda-gdb falls back on steps, which are checked one by one.
static cuda_result resume_until_with_flags(CUDA_SM, uint64_t warps, uint64_t pc, uint32_t flags) {
    if (installed && (installed->frozen_set || installed->has_gated_code))
        return CUDA_RESUME_NOT_POSSIBLE;
    if (installed)
        note_motion();
    return cuda.resume_until_with_flags(device, sm, warps, pc, flags);
}

static cuda_result on_each_device(cuda_result (*call)(uint32_t device)) {
    uint32_t devices = 0;
    cuda_result result = CUDA_INSIST(cuda.device_count(&devices));
    for (uint32_t device = 0; device < devices; device++) {
        cuda_result own = call(device);
        result = result ?: own;
    }
    return result;
}

static cuda_result resume_all(void) {
    return installed ? on_each_device(resume_device) : cuda.resume_all();
}

static cuda_result suspend_all(uint32_t is_non_blocking) {
    if (installed && (!is_non_blocking || installed->never_resumed))
        return on_each_device(suspend_device);
    return cuda.suspend_all(is_non_blocking);
}

// When the debugger cannot say, the breakpoint is set, which only makes the program slower.
static bool is_only_for_catches(uint64_t address) {
    ts_breakpoints users;
    cuda_gate_place gate;
    if (!ts_addresses_have(&installed->catch_stops, address) || cuda_find_gate(address, &gate) ||
        !gate.at.is_after_trap || ts_host->breakpoints(&users))
        return false;
    TS_EACH (each, users)
        if (each->address == address)
            return false;
    return true;
}

static void try_set_breakpoint(driver_call *call) {
    uint32_t device = call->at.device;
    call->result = CUDA_OK;
    if (is_only_for_catches(call->address))
        return;
    call->result = CUDA_NO_MEMORY;
    // It is noted first: lifting a trap would remove a breakpoint that Tilescope did not know of.
    cuda_note_insertion(&installed->inserted, device, call->address);
    call->result = cuda.set_breakpoint(device, call->address);
    // New code arrives while the device runs, and its kernel begins before the next resumption.
    if (call->result)
        cuda_note_removal(&installed->inserted, device, call->address);
    else if (installed->is_running && !installed->frozen_set)
        cuda_divert_breakpoint(installed, device, call->address);
}

static cuda_result set_breakpoint(uint32_t device, uint64_t address) {
    if (!installed)
        return cuda.set_breakpoint(device, address);
    driver_call call = {try_set_breakpoint, .at.device = device, .address = address,
                        .result = CUDA_NO_MEMORY};
    enter(&call);
    return call.result;
}

static cuda_result unset_breakpoint(uint32_t device, uint64_t address) {
    if (installed && ts_addresses_have(&installed->catch_stops, address) &&
        !cuda_is_inserted(&installed->inserted, device, address))
        return CUDA_OK;
    if (installed)
        cuda_note_removal(&installed->inserted, device, address);
    return cuda.unset_breakpoint(device, address);
}

// Hides the driver's event if the device has stopped only for Tilescope's traps. cuda-gdb ignores
// a timeout, but still acknowledges it.
static void judge_stop(cuda_event *event) {
    if (installed->has_unread_stop && !installed->is_running && !event->faulted_devices) {
        installed->has_unread_stop = false;
        event->kind = CUDA_EVENT_TIMEOUT;
        return;
    }
    // The event may be older than the latest resumption, and a search needs the device stopped.
    // If that has stopped by itself meanwhile, another event is on its way.
    if (installed->has_unread_stop)
        installed->has_unread_stop = on_each_device(cuda.suspend_device) == CUDA_ALREADY_SUSPENDED;
    installed->is_running = installed->has_unannounced_hit = false;
    installed->owes_resumption = !event->faulted_devices && stop_is_only_ours();
    if (installed->owes_resumption)
        event->kind = CUDA_EVENT_TIMEOUT;
    else
        show_stop();
}

static void try_remake_proxies(driver_call *call) {
    (void)call;
    ts_error error = ts_host->remake_early_proxies();
    if (!error)
        return;
    cuda_explain_next_stop(installed,
                           ts_format("A tile breakpoint could not be set. %s", error->message));
    cuda_interrupt_soon(&installed->program);
}

static cuda_result acknowledge_events(void) {
    // New code has been loaded by now, and cannot run before this.
    if (installed && installed->break_filter && ts_host->remake_early_proxies)
        enter(&(driver_call){try_remake_proxies, .catches_interrupts = true});
    cuda_result result = cuda.acknowledge_events();
    if (!installed || !installed->owes_resumption)
        return result;
    installed->owes_resumption = false;
    cuda_result resumed = resume_all();
    // cuda-gdb believes that the device runs, and would wait for ever.
    if (resumed && resumed != CUDA_DEVICE_RUNNING) {
        cuda_explain_next_stop(installed, "The driver would not resume the GPU.");
        cuda_interrupt_soon(&installed->program);
    }
    return result;
}

static cuda_result next_event(uint32_t queue, cuda_event *event) {
    if (installed && queue == CUDA_ASYNC_QUEUE && installed->pending_event.kind) {
        // cuda-gdb takes this event to mean that every device has stopped.
        on_each_device(suspend_device);
        *event = installed->pending_event;
        installed->pending_event = (cuda_event){0};
        return CUDA_OK;
    }
    cuda_result result = cuda.next_event(queue, event);
    if (installed && !result && queue == CUDA_SYNC_QUEUE && event->kind == CUDA_EVENT_SUSPENDED)
        judge_stop(event);
    return result;
}

// A handle that Tilescope did not give out is the driver's, from before the wrappers were in place.

static cuda_result set_enabled(cuda_handled_breakpoint *chosen, bool is_enabled) {
    if (chosen->is_enabled == is_enabled)
        return CUDA_OK;
    cuda_result result = is_enabled ? set_breakpoint(chosen->device, chosen->address)
                                    : unset_breakpoint(chosen->device, chosen->address);
    if (!result)
        chosen->is_enabled = is_enabled;
    return result;
}

static void try_new_handle(driver_call *call) {
    call->handle = cuda_new_handle(installed, call->at.device, call->address);
}

static cuda_result insert_breakpoint(uint32_t device, uint64_t address, uint64_t *handle) {
    if (!installed)
        return cuda.insert_breakpoint(device, address, handle);
    driver_call call = {try_new_handle, .at.device = device, .address = address};
    if (!enter(&call))
        return CUDA_NO_MEMORY;
    cuda_handled_breakpoint *added = cuda_breakpoint_of(installed, call.handle);
    cuda_result result = set_enabled(added, true);
    if (result)
        added->address = 0;
    else
        *handle = call.handle;
    return result;
}

static cuda_result remove_breakpoint(uint64_t handle) {
    cuda_handled_breakpoint *ours = cuda_breakpoint_of(installed, handle);
    if (!ours)
        return cuda.remove_breakpoint(handle);
    cuda_result result = set_enabled(ours, false);
    *ours = (cuda_handled_breakpoint){0};
    return result;
}

static cuda_result enable_breakpoint(uint64_t handle) {
    cuda_handled_breakpoint *ours = cuda_breakpoint_of(installed, handle);
    return ours ? set_enabled(ours, true) : cuda.enable_breakpoint(handle);
}

static cuda_result disable_breakpoint(uint64_t handle) {
    cuda_handled_breakpoint *ours = cuda_breakpoint_of(installed, handle);
    return ours ? set_enabled(ours, false) : cuda.disable_breakpoint(handle);
}

static cuda_result is_breakpoint_enabled(uint64_t handle, uint32_t *is_enabled) {
    const cuda_handled_breakpoint *ours = cuda_breakpoint_of(installed, handle);
    if (!ours)
        return cuda.is_breakpoint_enabled(handle, is_enabled);
    *is_enabled = ours->is_enabled;
    return CUDA_OK;
}

static cuda_result warp_hit_breakpoint(CUDA_WARP, uint64_t *handle) {
    cuda_result result = cuda.warp_hit_breakpoint(device, sm, warp, handle);
    if (installed && !result && *handle == CUDA_HANDLE_BY_ADDRESS)
        *handle = cuda_handle_under(installed, device, sm, warp);
    return result;
}

static void uninstall(void *context) {
    cuda_control *control = context;
    if (installed == control)
        installed = NULL;
    cuda_cancel_interrupt(&control->program);
    (void)cuda_end_frozen_steps(control); // There is no command to fail.
}

void cuda_install_wrappers(cuda_control *control, bool device_is_running) {
    if (!control->is_tied)
        ts_on_release(&control->session->process, uninstall, control);
    control->is_tied = true;
    control->is_running = device_is_running;
    installed = control;
    cuda_wrap(&(cuda_api){.resume_device = resume_device,
                          .suspend_device = suspend_device,
                          .read_device = read_device,
                          .step_warp = step_warp,
                          .resume_until = resume_until,
                          .set_breakpoint = set_breakpoint,
                          .unset_breakpoint = unset_breakpoint,
                          .next_event = next_event,
                          .acknowledge_events = acknowledge_events,
                          .insert_breakpoint = insert_breakpoint,
                          .remove_breakpoint = remove_breakpoint,
                          .enable_breakpoint = enable_breakpoint,
                          .disable_breakpoint = disable_breakpoint,
                          .is_breakpoint_enabled = is_breakpoint_enabled,
                          .warp_hit_breakpoint = warp_hit_breakpoint,
                          .resume_until_with_flags = resume_until_with_flags,
                          .suspend_all = suspend_all,
                          .resume_all = resume_all});
}
