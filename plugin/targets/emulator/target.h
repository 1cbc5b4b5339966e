// A program that `tilescope cc` built, as a target.
#pragma once

#include "tilescope/target.h"

ts_error emu_open(ts_target_ops *target);
// More code has been loaded, and breakpoints may have new addresses.
ts_error emu_notice_code(void);
