// Ctrl-C fails whichever call of the debugger's comes next, which could leave a thread half loaded.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef struct {
    sigset_t outer_mask;
    bool was_pressed;
} emu_deferral;

emu_deferral emu_begin_deferral(void);
void emu_end_deferral(emu_deferral *deferral);

// Until the end of the block. The program must not be resumed meanwhile.
#define EMU_DEFER_CTRL_C                                                                           \
    __attribute__((cleanup(emu_end_deferral), unused)) emu_deferral deferral = emu_begin_deferral()
