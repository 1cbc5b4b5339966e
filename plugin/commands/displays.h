// The watch tables that are redrawn at each stop.
#pragma once

void ts_draw_displays(void);
// The displays stay, but their next values are not compared with the last.
void ts_forget_display_values(void);
