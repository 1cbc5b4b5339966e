// The flags, as lines of a saved file.
#pragma once

#include "base/text.h"

// Those that are placed, and then those that still wait for their kernel.
void ts_save_flags(ts_strings *lines);
