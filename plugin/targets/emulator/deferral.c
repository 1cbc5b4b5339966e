#include "targets/emulator/deferral.h"

#include "tilescope/host.h"

emu_deferral emu_begin_deferral(void) {
    emu_deferral deferral;
    sigset_t ctrl_c;
    sigemptyset(&ctrl_c);
    sigaddset(&ctrl_c, SIGINT);
    pthread_sigmask(SIG_BLOCK, &ctrl_c, &deferral.outer_mask);
    deferral.was_pressed = ts_host->check_interrupt();
    return deferral;
}

void emu_end_deferral(emu_deferral *deferral) {
    if (deferral->was_pressed)
        raise(SIGINT);
    pthread_sigmask(SIG_SETMASK, &deferral->outer_mask, NULL);
}
