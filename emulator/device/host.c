// The host's side of running the device, and of waiting for it.
#include "emulator/checks/protection.h"
#include "emulator/device/device.h"
#include "emulator/execution/cores.h"
#include "emulator/execution/light.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// Another host thread or process may be about to write what the device waits for.
enum { MILLISECONDS_FOR_OTHER_THREADS = 10000 };

static ts_emulator *const device = &tilescope_emulator;
static uint32_t stalls; // In a row, with no progress between.

static void enter_device(void) {
    static __thread int32_t thread_id;
    device->thread_id = thread_id = thread_id ?: (int32_t)syscall(SYS_gettid);
    device->is_running = true;
    tsrt_scheduler = tsrt_schedule;
    // A debugger can hand the CPU back to the host at any time.
    for (tsrt_last_outcome = TSRT_INTERRUPTED; tsrt_last_outcome == TSRT_INTERRUPTED;)
        tsrt_enter_device();
    device->is_running = false;
}

bool tsrt_run(void) {
    if (tsrt_reap())
        return true;
    if (!device->slots)
        return false;
    // The host may have changed memory, so each spin has to be proved again.
    uint64_t progress = ++tsrt_progress;
    tsrt_reopen_memory();
    if (tsrt_run_lightly())
        tsrt_last_outcome = TSRT_LAUNCH_ENDED;
    else
        enter_device();
    tsrt_enforce_time_limit();
    if (tsrt_progress != progress || tsrt_last_outcome != TSRT_STALLED)
        stalls = 0;
    return tsrt_reap();
}

static bool has_other_threads(void) {
    struct stat tasks;
    return !stat("/proc/self/task", &tasks) && tasks.st_nlink > 3 + tsrt_helper_count();
}

static bool anything_frozen(void) {
    TSRT_EACH_TILE (tile)
        for (uint32_t warp = 0; warp < tsrt_warps(tile); warp++)
            if (tile->frozen.warp[warp] & tile->live.warp[warp])
                return true;
    return false;
}

static uint64_t milliseconds(void) {
    return tsrt_microseconds() / 1000;
}

void tsrt_wait_in_vain(void (*let_others_in)(void)) {
    static uint64_t since;
    static bool is_alone;
    let_others_in();
    if (tsrt_last_outcome != TSRT_STALLED)
        return;
    // A thread that has just ended may have written what the device waits for, so it runs again.
    bool was_alone = is_alone;
    is_alone = !has_other_threads() && !tsrt_shares;
    if (!stalls++) {
        since = milliseconds();
        return;
    }
    bool is_frozen = anything_frozen();
    if (!is_frozen && !was_alone && milliseconds() - since < MILLISECONDS_FOR_OTHER_THREADS) {
        usleep(1000);
        return;
    }
    stalls = 0;
    if (!device->is_debugged) {
        tsrt_hide_progress();
        tsrt_print_deadlock();
        fflush(NULL);
        _exit(EXIT_FAILURE);
    }
    tsrt_request_stop(is_frozen ? TS_STOP_ONLY_FROZEN : TS_STOP_DEADLOCK, NULL);
    tsrt_reopen_memory();
    enter_device();
}

void tsrt_launch_failed(const char *error_name, int error) {
    if (device->stops_at_launch)
        snprintf(device->launch_error, sizeof device->launch_error, "%s (%d)", error_name, error);
}
