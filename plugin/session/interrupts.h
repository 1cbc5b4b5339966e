// Ctrl-C fails whichever call of the debugger's comes next, which could leave a change half made.
#pragma once

#include "base/entry.h"

#include <signal.h>

typedef struct {
    sigset_t outer_mask;
    bool was_pressed;
} ts_deferral;

// `how` is SIG_BLOCK or SIG_UNBLOCK. It needs no entry, nor does ts_end_deferral.
ts_deferral ts_mask_ctrl_c(int how);
// Takes back a Ctrl-C that the debugger has heard but not yet acted on.
void ts_catch_up_deferral(ts_deferral *deferral);
void ts_end_deferral(void *deferral);

// Ctrl-C takes effect at the end of the block.
#define TS_DEFER_CTRL_C                                                                            \
    ts_deferral deferral = ts_mask_ctrl_c(SIG_BLOCK);                                              \
    TS_ON_EXIT(ts_end_deferral, &deferral);                                                        \
    ts_catch_up_deferral(&deferral)
// For a wait inside such a block.
#define TS_ALLOW_CTRL_C                                                                            \
    ts_deferral allowance = ts_mask_ctrl_c(SIG_UNBLOCK);                                           \
    TS_ON_EXIT(ts_end_deferral, &allowance)

// An entry remembers that Ctrl-C has failed one of its questions to the debugger. From then on it
// gives no answer, even if the error is dropped on the way up. It gives ts_interrupted.
ts_error ts_note_interrupt(void);
// ts_interrupted if that has happened, and else NULL.
ts_error ts_earlier_interrupt(void);
// For code that has acted on the Ctrl-C and has a true answer to give, such as where a tile
// stopped.
void ts_accept_interrupt(void);
