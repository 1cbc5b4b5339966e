// This process's record of what has happened, which a supervisor may read.
#pragma once

#include "emulator/device/runtime.h"
#include "tilescope/emulated_events.h"

ts_emulated_record *tsrt_process_record(void);
bool tsrt_is_supervised(void);
void tsrt_tell_supervisor(ts_emulated_event event);

// Prints on standard error, and keeps the text for the next failure.
void tsrt_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Only keeps it.
void tsrt_say_to_supervisor(const char *format, ...) __attribute__((format(printf, 1, 2)));
// What has been said describes it. The thread stands at that safepoint and frame, or is NULL.
void tsrt_record_failure(ts_emulated_event event, const ts_fiber *thread, uint64_t safepoint,
                         uint64_t frame);
// The same for one in the host's code.
void tsrt_record_host_failure(ts_emulated_event event, uint32_t stack);
