// What code that runs in a CUDA thread asks of the scheduler, which acts at the next safepoint.
#include "emulator/device/device.h"

static ts_emulator *const device = &tilescope_emulator;

struct tsrt_requests tsrt_requests;

void tsrt_yield(void) {
    if (tsrt_own_core)
        tsrt_own_core->must_park = true;
    else if (tsrt_on_device())
        device->attention = tsrt_requests.wants_to_yield = true;
}

void tsrt_request_stop(ts_stop_reason reason, ts_fiber *subject) {
    if (tsrt_requests.stop == TS_STOP_FAULT)
        return;
    tsrt_requests.stop = reason;
    tsrt_requests.subject = subject;
}

void tsrt_cancel_stop(void) {
    tsrt_requests.stop = TS_STOP_NONE;
}

void tsrt_stop_for_race(ts_fiber *thread) {
    if (!device->is_debugged)
        return;
    tsrt_request_stop(TS_STOP_RACE, thread);
    tsrt_yield();
}

void tsrt_after_access(ts_fiber *thread, void (*then)(ts_fiber *thread)) {
    tsrt_requests.after_access = then;
    thread->safepoints_to_access = 2;
    device->attention = true;
}
