// Ctrl-C fails whichever call of the debugger's comes next, which could leave a change half made.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef struct {
    sigset_t outer_mask;
    bool was_pressed;
} ts_deferral;

ts_deferral ts_begin_deferral(void);
ts_deferral ts_suspend_deferral(void);
void ts_end_deferral(ts_deferral *deferral);

#define TS_UNTIL_BLOCK_ENDS __attribute__((cleanup(ts_end_deferral), unused))
// Ctrl-C takes effect at the end of the block.
#define TS_DEFER_CTRL_C TS_UNTIL_BLOCK_ENDS ts_deferral deferral = ts_begin_deferral()
// For a wait inside such a block.
#define TS_ALLOW_CTRL_C TS_UNTIL_BLOCK_ENDS ts_deferral allowance = ts_suspend_deferral()
