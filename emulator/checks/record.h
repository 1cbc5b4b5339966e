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
// A check has had to leave something out. Each use says so once, and the run counts as incomplete.
#define TSRT_SAY_UNCHECKED(format, ...)                                                            \
    do {                                                                                           \
        static bool is_said_;                                                                      \
        if (!__atomic_exchange_n(&is_said_, true, __ATOMIC_RELAXED)) {                             \
            tsrt_say("tilescope: " format "\n", ##__VA_ARGS__);                                    \
            tsrt_record_failure(TS_EVENT_GAVE_UP, NULL, 0, 0);                                     \
        }                                                                                          \
    } while (0)
// What has been said describes it. The thread stands at that safepoint and frame, or is NULL.
void tsrt_record_failure(ts_emulated_event event, const ts_fiber *thread, uint64_t safepoint,
                         uint64_t frame);
// The same for one in the host's code.
void tsrt_record_host_failure(ts_emulated_event event, uint32_t stack);
