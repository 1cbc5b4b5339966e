// The runtime's part in `tile catch`. It only narrows: the debugger tests each thread again.
// For `tilescope run --nan` it reports the first NaN by itself.
#pragma once

#include "emulator/device/device.h"

#pragma GCC visibility push(hidden)

// Call it before the access. `bytes` is where the address leads. Unless it `is_pending`, the access
// will have happened when the thread comes to its safepoint.
void tsrt_test_access(ts_ptx_thread *thread, uint64_t canonical, const uint8_t *bytes, size_t size,
                      uint32_t how, bool is_pending);
// The hook.
void tsrt_test_floats(const struct ts_float_site *site, const uint8_t *frame,
                      ts_ptx_thread *thread);

#pragma GCC visibility pop
