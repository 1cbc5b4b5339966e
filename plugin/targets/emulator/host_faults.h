// The host's faults in memory that the runtime has closed to it.
#pragma once

#include "targets/emulator/link.h"

// Has the debugger hide SIGSEGV for as long as the runtime expects it.
ts_error emu_pass_faults(void);
// Sets the explanation only if the program has stopped because the host touched device memory.
ts_error emu_explain_host_fault(const char **explanation);
