// The watch tables that are redrawn at each stop.
#pragma once

#include "cmdline/command.h"

extern const ts_command ts_display_command;

// A display that fails says so in its place. The only error is that of printing, or Ctrl-C.
ts_error ts_draw_displays(void);
// While the console keeps them on the screen, ts_draw_displays prints nothing.
void ts_pin_displays(bool are_pinned);
// Of each display, in order.
ts_strings ts_display_arguments(void);
