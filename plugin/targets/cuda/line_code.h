// Where a source line begins in optimised code. cuda-gdb drops a line that holds only calls to
// functions inlined from other files, and takes the next line that it knows instead. The cubin's
// line table still has it, as the caller of the inlined rows.
#pragma once

#include "tilescope/host.h"

// Corrects the addresses that the debugger gave for a line. False, leaving them alone, when no
// optimised code has that line.
bool cuda_correct_line(const char *file, uint32_t line, ts_addresses *addresses);
void cuda_forget_line_code(void);
