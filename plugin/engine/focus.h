// Moving the user's focus. A failure leaves it where it was.
#pragma once

#include "engine/selection.h"

typedef enum { TS_STAY, TS_FORWARD, TS_BACKWARD } ts_direction;

// Focuses the first chosen thread, or the nearest one in a direction. `by_tile` leaves the focused
// tile; a condition makes every matching thread a stop.
ts_error ts_focus_chosen(ts_selector selector, ts_direction direction, bool by_tile);
ts_error ts_focus_thread(ts_thread thread);
ts_error ts_focus_back(void);

// Where a thread stands: its innermost frame.
ts_error ts_thread_frame(ts_thread thread, ts_frame *frame);
