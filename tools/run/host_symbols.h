// Functions and lines in the files of the host's code, which need not be loaded.
#pragma once

#include "tilescope/symbols.h"

// Adds the frames at an address of the file, from the innermost inlined one. There is at least one.
// A frame with no line has `path` as its file.
void ts_add_host_frames(const char *path, uint64_t address, ts_frames *frames);
