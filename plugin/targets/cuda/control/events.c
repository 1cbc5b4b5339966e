#include "targets/cuda/control/events.h"

#include "base/system.h"
#include "base/text.h"
#include "targets/cuda/driver/linkage.h"

#include <stdio.h>
#include <unistd.h>

void cuda_report_stop(cuda_control *control, uint32_t device, bool faulted) {
    control->pending_event.kind = CUDA_EVENT_SUSPENDED;
    control->reading.must_repeat = control->reading.motions == control->motions;
    if (faulted)
        control->pending_event.faulted_devices |= 1ULL << device;
    else
        control->pending_event.broken_devices |= 1ULL << device;
    cuda_wake_debugger(&control->program);
}

void cuda_discard_stop_event(double seconds_to_wait) {
    for (double deadline = ts_now() + seconds_to_wait; ts_now() < deadline; usleep(1000)) {
        union {
            char room[CUDA_EVENT_ROOM];
            cuda_event event;
        } next = {0};
        if (!cuda.next_event(CUDA_SYNC_QUEUE, &next.event) &&
            next.event.kind == CUDA_EVENT_SUSPENDED) {
            cuda.acknowledge_events();
            return;
        }
    }
}

void cuda_explain_next_stop(cuda_control *control, const char *explanation) {
    snprintf(control->explanation, sizeof control->explanation, "%s", explanation);
}

const char *cuda_take_explanation(cuda_control *control) {
    const char *text = *control->explanation ? ts_keep(ts_scratch, control->explanation) : NULL;
    *control->explanation = '\0';
    return text;
}

void cuda_note_host_stop(cuda_control *control) {
    if (cuda_cancel_interrupt(&control->program) && control->timer_explanation)
        cuda_explain_next_stop(control, control->timer_explanation);
    control->timer_explanation = NULL;
}
