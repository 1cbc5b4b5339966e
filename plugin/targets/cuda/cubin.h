// TEMPORARY: include modules/modules.h instead, and end the session's `code` to forget it.
#pragma once

#include "modules/modules.h"
#include "tilescope/session.h"

static inline void cuda_forget_code(void) {
    ts_end_owner(&ts_this_session()->code);
}
