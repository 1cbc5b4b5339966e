// The host functions of streams. They run one at a time on a thread of their own, as on a GPU,
// because they may wait for the thread that queued them.
#pragma once

#include "emulator/api/queue.h"

// Returns its number, or 0 while another is running. If the host has stopped waiting by the time it
// ends, its thread calls `go_on`.
uint64_t tsrt_begin_callback(const tsrt_task *task, void (*go_on)(void));
bool tsrt_callback_has_ended(uint64_t number);
bool tsrt_callback_is_running(void);
// Waits a moment for one that has just begun, which keeps most programs deterministic. That drops
// the lock. Returns whether it waited.
bool tsrt_give_callback_time(void);
