// Where a source line begins in optimised code. cuda-gdb drops a line that holds only calls to
// functions inlined from other files, and takes the next line that it knows instead. The cubin's
// line table still has it, as the caller of the inlined rows.
#pragma once

#include "tilescope/symbols.h"

// Corrects the addresses that the debugger gave for a line. TS_ERROR_NOT_FOUND, leaving them alone,
// when no optimised code has that line. Needs no open target.
ts_error ts_correct_optimised_line(const char *file, uint32_t line, ts_addresses *addresses);
// Adds the addresses at which the line begins, in every cubin.
ts_error ts_find_line_starts(const char *file, uint32_t line, ts_addresses *starts);
