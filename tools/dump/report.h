// A dump's report, with no debugger. The engine and `tile report` do the work, on a driver, symbols
// and a host that the files here provide.
#pragma once

#include "base/text.h"

// The JSON of `tile report --output` for an unpacked dump, without tables and arrays. `damage` is
// NULL, or a sentence about what is already known to be wrong with it. Source is looked for in the
// folders too. It takes over the seams for good, so a program runs it in a process of its own.
ts_error dump_make_report(int file, const char *damage, ts_strings folders, const char **json);
