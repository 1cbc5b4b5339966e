#include "targets/cuda/control/wrappers.h"

#include "base/entry.h"
#include "base/system.h"
#include "targets/cuda/control/break_filter.h"
#include "targets/cuda/control/drive.h"
#include "targets/cuda/control/freeze.h"
#include "targets/cuda/control/frozen_steps.h"
#include "targets/cuda/control/handles.h"
#include "targets/cuda/control/signals.h"
#include "targets/cuda/control/tile_run.h"
#include "targets/cuda/control/traps.h"
#include "targets/cuda/driver/linkage.h"

#include <unistd.h>

// Devices that cuda-gdb believes it has resumed, and that are really still suspended.
static uint64_t never_resumed;
static cuda_event pending;
static bool is_running;
// The driver has stopped for a trap that cuda-gdb need not hear of.
static bool owes_resumption;
// It did so just before cuda-gdb suspended the device, and the event is still in its queue.
static bool has_unread_stop;

// A wrapper is an entry like any other. If memory runs out in it, no warp has been let go.
typedef struct {
    ts_slot at;
    uint64_t warps, address;
    uint32_t step_flags;
    bool is_inserted, handled;
    cuda_result result;
} driver_call;

static bool enter_interruptibly(void (*work)(void *context), driver_call *call) {
    cuda_catch_interrupts();
    bool finished = ts_enter(work, call);
    cuda_release_interrupts();
    return finished;
}

static void try_resume(void *context) {
    driver_call *call = context;
    cuda_end_wave();
    call->handled = (cuda_is_freezing() && cuda_resume_around_frozen(call->at.device)) ||
                    cuda_resume_filtered(call->at.device);
}

static cuda_result resume_device(uint32_t device) {
    driver_call call = {.at.device = device,
                        .handled = cuda_is_freezing() || cuda_has_break_filter()};
    if (call.handled && !enter_interruptibly(try_resume, &call))
        cuda_interrupt_program();
    cuda_forget_arrivals();
    if (call.handled) {
        never_resumed |= 1ULL << device;
        return CUDA_OK;
    }
    cuda_motions++;
    is_running = true;
    return cuda.resume_device(device);
}

static void end_round(void *result) {
    if (*(cuda_result *)result == CUDA_ALREADY_SUSPENDED)
        has_unread_stop = cuda_stop_is_only_ours();
    cuda_forget_waves_to_skip();
    cuda_end_wave();
}

static cuda_result suspend_device(uint32_t device) {
    cuda_note_host_stop();
    bool is_suspended = never_resumed >> device & 1;
    never_resumed &= ~(1ULL << device);
    is_running = false;
    cuda_result result = is_suspended ? CUDA_OK : cuda.suspend_device(device);
    ts_enter(end_round, &result);
    return result;
}

static void try_step(void *context) {
    driver_call *call = context;
    if (cuda_run_pending_tile_run())
        return;
    cuda_forget_arrivals();
    call->result = cuda_step_around_frozen(call->at, call->step_flags, &call->warps);
}

static cuda_result step_warp(CUDA_LANE, uint32_t steps, uint32_t flags, uint64_t *stepped) {
    cuda_motions++;
    if (!cuda_is_freezing() && !cuda_tile_run_is_pending()) {
        cuda_forget_arrivals();
        return cuda.step_warp(device, sm, warp, lane, steps, flags, stepped);
    }
    // With the stepped warp's own bit set, cuda-gdb reads the whole SM again, and warns of no
    // other.
    driver_call call = {{device, sm, warp, lane}, .warps = 1ULL << warp, .step_flags = flags};
    enter_interruptibly(try_step, &call);
    *stepped = call.warps;
    return call.result;
}

static void try_until(void *context) {
    driver_call *call = context;
    call->result =
        cuda_until_around_frozen(call->at.device, call->at.sm, call->warps, call->address);
}

static cuda_result resume_until(CUDA_SM, uint64_t warps, uint64_t pc) {
    cuda_motions++;
    cuda_forget_arrivals();
    if (!cuda_is_freezing())
        return cuda.resume_until(device, sm, warps, pc);
    driver_call call = {{device, sm}, warps, pc, .result = CUDA_RESUME_NOT_POSSIBLE};
    ts_enter(try_until, &call);
    return call.result;
}

// With anything frozen, cuda-gdb falls back on steps, which are checked one by one.
static cuda_result resume_until_with_flags(CUDA_SM, uint64_t warps, uint64_t pc, uint32_t flags) {
    if (cuda_is_freezing())
        return CUDA_RESUME_NOT_POSSIBLE;
    cuda_motions++;
    cuda_forget_arrivals();
    return cuda.resume_until_with_flags(device, sm, warps, pc, flags);
}

static cuda_result on_each_device(cuda_result (*call)(uint32_t device)) {
    uint32_t devices = 0;
    cuda_result result = cuda.device_count(&devices);
    for (uint32_t device = 0; device < devices; device++) {
        cuda_result own = call(device);
        result = result ?: own;
    }
    return result;
}

static cuda_result resume_all(void) {
    return on_each_device(resume_device);
}

static cuda_result suspend_all(uint32_t is_non_blocking) {
    if (!is_non_blocking || never_resumed)
        return on_each_device(suspend_device);
    return cuda.suspend_all(is_non_blocking);
}

static void note_insertion(void *context) {
    const driver_call *call = context;
    cuda_note_insertion(call->at.device, call->address, call->is_inserted);
    // New code arrives while the device runs, and its kernel begins before the next resumption.
    if (call->is_inserted && is_running && !cuda_is_freezing())
        cuda_divert_breakpoint(call->at.device, call->address);
}

static cuda_result set_breakpoint(uint32_t device, uint64_t address) {
    cuda_result result = cuda.set_breakpoint(device, address);
    ts_enter(note_insertion, &(driver_call){{device}, .address = address, .is_inserted = !result});
    return result;
}

static cuda_result unset_breakpoint(uint32_t device, uint64_t address) {
    ts_enter(note_insertion, &(driver_call){{device}, .address = address});
    return cuda.unset_breakpoint(device, address);
}

static void judge_stop(void *context) {
    cuda_event *event = context;
    if (has_unread_stop && !is_running && !event->faulted_devices) {
        has_unread_stop = false;
        event->kind = CUDA_EVENT_TIMEOUT; // cuda-gdb ignores it, but still acknowledges it.
        return;
    }
    // The event may be older than the latest resumption, and a search needs the device stopped.
    // If that has stopped by itself meanwhile, another event is on its way.
    if (has_unread_stop)
        has_unread_stop = on_each_device(cuda.suspend_device) == CUDA_ALREADY_SUSPENDED;
    is_running = false;
    owes_resumption = !event->faulted_devices && cuda_stop_is_only_ours();
    if (owes_resumption) {
        event->kind = CUDA_EVENT_TIMEOUT;
    } else {
        cuda_forget_waves_to_skip();
        cuda_end_wave();
    }
}

static cuda_result acknowledge_events(void) {
    cuda_result result = cuda.acknowledge_events();
    bool resumes = owes_resumption;
    owes_resumption = false;
    if (resumes)
        resume_all();
    return result;
}

static cuda_result next_event(uint32_t queue, cuda_event *event) {
    if (queue != CUDA_ASYNC_QUEUE || !pending.kind) {
        cuda_result result = cuda.next_event(queue, event);
        if (!result && queue == CUDA_SYNC_QUEUE && event->kind == CUDA_EVENT_SUSPENDED)
            ts_enter(judge_stop, event);
        return result;
    }
    // cuda-gdb takes this event to mean that every device has stopped.
    on_each_device(suspend_device);
    *event = pending;
    pending = (cuda_event){0};
    return CUDA_OK;
}

void cuda_report_stop(uint32_t device, bool faulted) {
    pending.kind = CUDA_EVENT_SUSPENDED;
    if (faulted)
        pending.faulted_devices |= 1ULL << device;
    else
        pending.broken_devices |= 1ULL << device;
    cuda_wake_debugger();
}

void cuda_install_wrappers(bool device_is_running) {
    is_running = device_is_running;
    cuda_api wrappers = {.resume_device = resume_device,
                         .suspend_device = suspend_device,
                         .step_warp = step_warp,
                         .resume_until = resume_until,
                         .set_breakpoint = set_breakpoint,
                         .unset_breakpoint = unset_breakpoint,
                         .next_event = next_event,
                         .acknowledge_events = acknowledge_events,
                         .resume_until_with_flags = resume_until_with_flags,
                         .suspend_all = suspend_all,
                         .resume_all = resume_all};
    cuda_wrap_handles(&wrappers);
    cuda_wrap(&wrappers);
}

void cuda_reset_wrappers(void) {
    never_resumed = 0;
    owes_resumption = has_unread_stop = false;
    cuda_forget_waves_to_skip();
    cuda_forget_wave();
    pending = (cuda_event){0};
    cuda_forget_insertions();
    cuda_forget_handles();
    cuda_forget_arrivals();
}

void cuda_discard_stop_event(double seconds_to_wait) {
    for (double deadline = ts_now() + seconds_to_wait; ts_now() < deadline; usleep(1000)) {
        cuda_event *event = ts_alloc(ts_scratch, 1, CUDA_EVENT_ROOM);
        if (!cuda.next_event(CUDA_SYNC_QUEUE, event) && event->kind == CUDA_EVENT_SUSPENDED) {
            cuda.acknowledge_events();
            return;
        }
    }
}
