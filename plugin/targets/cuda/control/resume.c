#include "targets/cuda/control/resume.h"

#include "targets/cuda/control/break_filter.h"
#include "targets/cuda/control/events.h"
#include "targets/cuda/control/freeze.h"
#include "targets/cuda/control/frozen_steps.h"
#include "targets/cuda/control/gate_hits.h"
#include "targets/cuda/control/parking.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/gates/marks.h"
#include "targets/cuda/gates/rules.h"
#include "targets/cuda/snapshot.h"

#include <unistd.h>

static ts_error arm(const cuda_control *control, uint32_t device, cuda_arming *arming) {
    double seconds = control->parking.is_active ? control->parking.seconds : 0;
    return cuda_arm_gates(device, (cuda_arming_options){.timer_seconds = seconds}, arming);
}

static ts_error skip_unwanted_launches(cuda_control *control, uint32_t device,
                                       const cuda_arming *arming) {
    const cuda_gate_stop *stop;
    TS_TRY(cuda_read_gate_stop(control, device, &stop));
    TS_EACH (launch, stop->launches)
        TS_TRY(cuda_skip_unwanted_launch(&arming->requests, launch));
    return NULL;
}

static ts_error prepare_gates(cuda_control *control, uint32_t device, cuda_arming *arming,
                              bool *stays) {
    TS_TRY(cuda_begin_snapshot(false));
    TS_TRY(cuda_drop_stale_excuses(device));
    TS_TRY(arm(control, device, arming));
    cuda_instruct_agent(&arming->requests);
    if (!cuda_gates_may_trap())
        return NULL;
    TS_TRY(skip_unwanted_launches(control, device, arming));
    TS_TRY(cuda_update_entered_tiles(arming, device));
    TS_TRY(cuda_excuse_earlier_hits(control, device, arming));
    return cuda_deliver_gate_hits(control, device, arming, stays);
}

static ts_error prepare(cuda_control *control, uint32_t device, bool *stays) {
    cuda_arming arming = {0};
    cuda_parking_plan plan = CUDA_NOTHING_FROZEN;
    if (control->frozen_set)
        TS_TRY(cuda_restore_muted(control));
    if (cuda_has_agent())
        TS_TRY(prepare_gates(control, device, &arming, stays));
    if (*stays)
        return NULL;
    if (control->frozen_set)
        TS_TRY(cuda_plan_parking(control, device, &arming, &plan));
    if (plan == CUDA_ONLY_FROZEN_LEFT)
        cuda_hand_back_frozen(control, device, TS_REACHED);
    *stays = plan == CUDA_ONLY_FROZEN_LEFT ||
             (plan == CUDA_CANNOT_PARK && cuda_resume_around_frozen(control, device));
    if (plan == CUDA_PARKS)
        cuda_take_out_served(control, device, &arming);
    else if (!*stays)
        *stays = cuda_resume_filtered(control, device, &arming);
    if (*stays || !cuda_has_agent())
        return NULL;
    // Since the first arming, warps may have been excused or parked, and launches skipped.
    TS_TRY(arm(control, device, &arming));
    *stays = cuda_interrupted(&control->program);
    if (*stays) {
        cuda_end_wave(control);
        cuda_interrupt_soon(&control->program);
    }
    return NULL;
}

bool cuda_prepare_resumption(cuda_control *control, uint32_t device) {
    bool stays = false;
    cuda_end_wave(control);
    if (control->break_filter && control->break_filter->holds_stop()) {
        cuda_interrupt_soon(&control->program);
        return true;
    }
    ts_error error = prepare(control, device, &stays);
    if (!error)
        return stays;
    // Running on could miss a stop, or move a frozen warp.
    cuda_end_wave(control);
    cuda_explain_next_stop(control, error->message);
    cuda_interrupt_soon(&control->program);
    return true;
}

bool cuda_only_gates_stopped(cuda_control *control) {
    uint32_t devices = 0;
    if (!cuda_gates_may_trap())
        return cuda_stop_is_only_ours(control);
    control->waves_to_skip.motions = control->motions;
    bool is_ours = !cuda.device_count(&devices);
    for (uint32_t device = 0; device < devices; device++) {
        const cuda_gate_stop *stop;
        is_ours &= !cuda_read_gate_stop(control, device, &stop) && !stop->has_other_stop;
    }
    return is_ours;
}

// A trap halts one SM, and the driver may not have noticed that yet.
static bool has_stopped_warps(uint32_t device) {
    uint32_t sms = 0;
    uint64_t broken = 0;
    if (cuda.sm_count(device, &sms))
        return false;
    for (uint32_t sm = 0; sm < sms && !broken; sm++)
        if (cuda.broken_warps(device, sm, &broken))
            return false;
    return broken;
}

// A warp that has passed its gate's test will still trap, and with no debugger that is a fault. So
// the device runs for a moment, as it is about to anyway, until none does.
void cuda_release_gates(cuda_control *control) {
    enum { MOST_ROUNDS = 64, QUIET_MICROSECONDS = 50000 };
    static const double SETTLE_SECONDS = 2;
    uint32_t devices = 0;
    if (!cuda_gates_may_trap() || cuda_disarm_gates() || cuda.device_count(&devices))
        return;
    for (uint32_t device = 0; device < devices; device++) {
        ts_addresses inserted = cuda_inserted_on(&control->inserted, device);
        TS_EACH (address, inserted)
            (void)cuda.unset_breakpoint(device, *address);
        for (int round = 0; round < MOST_ROUNDS; round++) {
            (void)ts_drain_traces();
            if (cuda.resume_device(device))
                break;
            usleep(QUIET_MICROSECONDS);
            if (cuda.suspend_device(device) == CUDA_ALREADY_SUSPENDED)
                cuda_discard_stop_event(SETTLE_SECONDS);
            else if (!has_stopped_warps(device))
                break;
        }
    }
}
