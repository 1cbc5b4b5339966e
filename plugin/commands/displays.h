// The watch tables that are redrawn at each stop.
#pragma once

#include "base/text.h"

// While the console keeps them on the screen, ts_draw_displays prints nothing.
extern bool ts_displays_are_pinned;

void ts_draw_displays(void);
// Of each display, in order.
ts_strings ts_display_arguments(void);
// The displays stay, but their next values are not compared with the last.
void ts_forget_display_values(void);
